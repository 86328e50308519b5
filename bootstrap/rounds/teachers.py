"""How an intake's `--teacher-budget` is shared out. A user's own teacher has it, or else the encoder.

How many of a teacher's answers are right, judged with no gold, by whether answers to like texts are alike.

Each answer is predicted without itself: from the other answers about its word, and from the model's label. Either may
be what predicts it, so a model that has yet to learn convicts nobody. A teacher knows the sense, or else guesses in its
own habitual way (Hovy et al. 2013); one that always gives the first option only guesses.

A teacher's answers as evidence, with the weight that their reliability earns.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, softmax
from ..core.parts_of_speech import POS
from ..core.settings import Settings
from ..evidence.teacher import ANSWERED, TEACHER, AnsweredSentences, TeacherVotes
from ..learners import calibration
from ..learners.calibration import log_odds
from ..run.quotations import TeacherAnswer
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.model import Model

# By default.
_OF_AN_ENCODER = 30_000
_OF_A_FUNCTION = 200


def function_budget(settings: Settings) -> int:
    return _OF_A_FUNCTION if settings.teacher_budget is None else settings.teacher_budget


def encoder_budget(settings: Settings) -> int:
    return _OF_AN_ENCODER if settings.teacher_budget is None or settings.teacher else settings.teacher_budget


def sample_budget(settings: Settings) -> int:
    """What an encoder reads of a user's words before the rounds. The rest is for checking rows."""
    return encoder_budget(settings) * 2 // 3


def _share(left: int, rounds: int) -> int:
    """Divide what is left of a budget evenly among so many rounds, rounding up."""
    return max(-(-left // max(rounds, 1)), 0)


def check_budget(run: RunState) -> int:
    """Return how many rows the encoder may check before the next round."""
    return _share(encoder_budget(run.settings) - run.intake.encoded, run.rounds_left)


def question_budget(run: RunState) -> int:
    """Return how many questions the user's teacher may be asked before the next round."""
    if run.intake.teacher is None:
        return 0
    rounds = min(run.rounds_left, task_of(run).asking_rounds - run.rounds_done)
    return _share(function_budget(run.settings) - run.intake.teacher.asked, rounds)


_MOST = 1000  # answers that are compared; the work grows with the cube of this
# Every combination of these three is weighed by its prior, and by how well it predicts the answers.
_KNOWN = np.linspace(0, 0.98, 50)  # the share of the questions at which the teacher does not guess
_OF_MODEL = np.array([0, 0.1, 0.25, 0.5, 0.75, 1, 1.5])  # the factor of the model's log odds
_OF_ANSWERS = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])  # and of the other answers' votes
# Chosen on gold answers, with some made wrong, about names, four-words, the coarse corpus, Banking77 and TREC.
_TELLING_MODEL = 0.75  # the least factor at which the model alone tells knowing from guessing
_OF_HABIT = 0.75  # the power of a sense's share of the answers, in the chance that it is the right one
_AS_MANY = 6  # a teacher starts as if it had known so many answers
_GUESSERS = 0.1  # the share of teachers that know none
_FAINT = 0.02  # a range of votes that is little more than noise


@dataclass(frozen=True)
class _Predictions:
    """The probabilities of the answers about one word."""

    if_known: Array  # (factors of the model, factors of the answers, answers)
    if_guessed: Array  # (answers,)


def _votes_of_others(texts: Sequence[str], given: Array) -> Array:
    """(answers, senses): how much more than usual the like texts have each sense, by leave-one-out ridge regression."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit_transform(texts)
    inverse = np.linalg.inv((vectors @ vectors.T).toarray() + np.eye(len(texts)))
    unusual = given - given.mean(axis=0)
    votes = unusual - inverse @ unusual / inverse.diagonal()[:, None]
    return np.log2(given.shape[1]) * votes / (np.ptp(votes, axis=1).mean() + _FAINT)


def _predictions(answers: Sequence[TeacherAnswer]) -> _Predictions:
    names = [answer.sense for answer in answers] + [answer.item.sense for answer in answers]
    numbers = np.unique(np.array(names, str), return_inverse=True)[1]
    senses = max(2, len(set(names)), *(answer.choices for answer in answers))
    given, labelled = np.split(np.eye(senses)[numbers], 2)

    lead = np.maximum(log_odds(np.array([answer.item.confidence for answer in answers])), 0) + np.log(senses - 1)
    by_model = np.multiply.outer(_OF_MODEL, lead[:, None] * labelled)
    by_answers = np.multiply.outer(_OF_ANSWERS, _votes_of_others([answer.item.text for answer in answers], given))
    habit = (given.sum(axis=0) - given + 1 / 2) / (len(answers) - 1 + senses / 2)
    chances = softmax(by_model[:, None] + by_answers + _OF_HABIT * np.log(habit), axis=3)
    return _Predictions((chances * given).sum(axis=3), (habit * given).sum(axis=1))


def known_share(answers: Sequence[TeacherAnswer]) -> float:
    """The posterior mean of the share that are no guesses, of answers that name a sense."""
    by_word = defaultdict(list)
    for answer in answers[-_MOST:]:
        by_word[answer.item.lemma, answer.item.pos].append(answer)
    of_knowers = _KNOWN**_AS_MANY / (_KNOWN**_AS_MANY).sum()
    prior = (1 - _GUESSERS) * of_knowers + _GUESSERS * (_KNOWN == 0)
    evidence = np.tile(np.log(prior), (len(_OF_MODEL), len(_OF_ANSWERS), 1))
    answers_vary = any(len({each.sense for each in own}) > 1 for own in by_word.values())
    others_tell = answers_vary & (_OF_ANSWERS > 0)
    evidence[(_OF_MODEL < _TELLING_MODEL)[:, None] & ~others_tell] = -np.inf  # nothing would tell knowing from guessing
    known = _KNOWN[:, None]
    for expected in map(_predictions, by_word.values()):
        evidence += np.log(known * expected.if_known[:, :, None] + (1 - known) * expected.if_guessed).sum(axis=3)
    posterior = softmax(evidence.ravel(), axis=0).reshape(evidence.shape)
    return float(posterior.sum(axis=(0, 1)) @ _KNOWN)


def by_chance(answers: Sequence[TeacherAnswer]) -> float:
    """The share of guesses that would be right, at the questions whose answers name a sense; or else at all."""
    named = [answer for answer in answers if answer.sense]
    return float(np.mean([1 / max(each.choices, 2) for each in named or answers]))


def reliability(answers: Sequence[TeacherAnswer]) -> float:
    """The share of right answers among those that name a sense."""
    named = [answer for answer in answers if answer.sense]
    known = known_share(named)
    return round(known + (1 - known) * by_chance(answers), 2)


def _weight(answers: Sequence[TeacherAnswer], model: Model) -> float:
    """The log odds of an answer, on the scale of the scores. One that is no better than a guess has none."""
    right, guessed = calibration.log_odds(np.array([reliability(answers), by_chance(answers)]))
    return round(max(float(right - guessed), 0) / task_of(model).inverse_temperature(model), 1)


def with_answers(model: Model, answers: Sequence[TeacherAnswer]) -> Model:
    """The model with these answers as its teacher's. Of two about one occurrence, the later stands."""
    latest = {answer.repeat: answer for answer in answers if not answer.failure}
    kept = [latest[repeat] for repeat in sorted(latest)]
    if not kept:
        return model.without(TEACHER, ANSWERED)
    votes = TeacherVotes(
        np.array([int(each.repeat, 16) for each in kept], np.uint64),
        pa.array([each.item.lemma for each in kept]),
        np.array([POS.index(each.item.pos) for each in kept], np.int8),
        pa.array([each.sense for each in kept], pa.string()),
        _weight(kept, model),
    )
    start, end = np.array([(each.item.start, each.item.end) for each in kept]).T
    sentences = AnsweredSentences(pa.array([each.item.text for each in kept]), start, end)
    return model.with_part(TEACHER, votes).with_part(ANSWERED, sentences)
