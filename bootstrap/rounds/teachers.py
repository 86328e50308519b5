"""How much a teacher is asked, and how much weight its answers get.

In each update of a run, `--teacher-budget` goes to the user's own teacher, or else to the encoder.

A user's teacher either knows the sense or guesses in its own habitual way (Hovy et al. 2013); one that always gives the
first option only guesses. The share that it knows is estimated without gold, by predicting each answer from the other
answers about its word and from the model's label. Either may predict it, so a poor model does not discredit a teacher.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, softmax
from ..core.parts_of_speech import POS
from ..core.settings import Settings
from ..evidence.votes import ANSWERED, TEACHER, AnsweredSentences, TeacherVotes
from ..inventory.verdicts import TeacherAnswer
from ..learners import calibration
from ..learners.calibration import log_odds
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.model import Model

_DEFAULT_ENCODER_BUDGET = 30_000  # occurrences
_DEFAULT_FUNCTION_BUDGET = 200  # questions

_MAX_COMPARED = 1000  # answers; the work grows with the cube of this
# The posterior is computed on the grid of these three.
_KNOWN = np.linspace(0, 0.98, 50)  # the share of the questions at which the teacher does not guess
_MODEL_WEIGHTS = np.array([0, 0.1, 0.25, 0.5, 0.75, 1, 1.5])  # of the model's log odds
_ANSWER_WEIGHTS = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])  # of the other answers' votes
# Chosen on gold answers, with some made wrong, about names, four-words, the coarse corpus, Banking77 and TREC.
_MIN_MODEL_WEIGHT = 0.75  # at which the model alone tells knowing from guessing
_MIN_ANSWER_WEIGHT = 2  # likewise for the other answers; at less, their prediction is hardly more than the habit
_HABIT_POWER = 0.75  # of a sense's share of the answers, in the probability that it is the right one
_PRIOR_KNOWN_ANSWERS = 6  # a teacher starts as if it had known so many answers
_GUESSERS = 0.1  # the prior share of teachers that know none
# A teacher that seems to know a smaller share gets no weight. Any weight turns off the guards against drift.
_MIN_KNOWN = 0.15
_NOISE_RANGE = 0.02  # a range of votes that is little more than noise


def function_budget(settings: Settings) -> int:
    """Return how many questions a user's teacher function may be asked in one update of the run."""
    return _DEFAULT_FUNCTION_BUDGET if settings.teacher_budget is None else settings.teacher_budget


def encoder_budget(settings: Settings) -> int:
    """Return how many occurrences the encoder may read in one update of the run."""
    return _DEFAULT_ENCODER_BUDGET if settings.teacher_budget is None or settings.teacher else settings.teacher_budget


def sample_budget(settings: Settings) -> int:
    """Return how many occurrences the encoder reads before the rounds. The rest of its budget checks rows."""
    return encoder_budget(settings) * 2 // 3


def _per_round(left: int, rounds: int) -> int:
    """Divide what is left of a budget evenly among so many rounds, rounding up."""
    return max(-(-left // max(rounds, 1)), 0)


def check_budget(run: RunState) -> int:
    """Return how many rows the encoder may check before the next round."""
    return _per_round(encoder_budget(run.settings) - run.intake.encoded, run.rounds_left)


def question_budget(run: RunState) -> int:
    """Return how many questions the user's teacher may be asked before the next round."""
    if run.intake.teacher is None:
        return 0
    rounds = min(run.rounds_left, task_of(run).asking_rounds - run.rounds_done)
    return _per_round(function_budget(run.settings) - run.intake.teacher.asked, rounds)


@dataclass(frozen=True)
class _Predictions:
    """The leave-one-out probability of each answer about one word, if the teacher knew and if it guessed."""

    if_known: Floats  # (model weights, answer weights, answers)
    if_guessed: Floats  # (answers,)


def _votes_of_others(texts: Sequence[str], given: Floats) -> Floats:
    """Predict each answer from the answers about similar texts, by leave-one-out ridge regression.

    `given` has the answers, one-hot, as (answers, senses). The result has that shape, and is centred and scaled.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True).fit_transform(texts)
    inverse = np.linalg.inv((vectors @ vectors.T).toarray() + np.eye(len(texts)))
    centred = given - given.mean(axis=0)
    votes = centred - inverse @ centred / inverse.diagonal()[:, None]
    return np.log2(given.shape[1]) * votes / (np.ptp(votes, axis=1).mean() + _NOISE_RANGE)


def _predictions(answers: Sequence[TeacherAnswer]) -> _Predictions:
    names = [answer.sense for answer in answers] + [answer.item.sense for answer in answers]
    numbers = np.unique(np.array(names, str), return_inverse=True)[1]
    senses = max(2, len(set(names)), *(answer.choices for answer in answers))
    given, labelled = np.split(np.eye(senses)[numbers], 2)

    lead = np.maximum(log_odds(np.array([answer.item.confidence for answer in answers])), 0) + np.log(senses - 1)
    by_model = np.multiply.outer(_MODEL_WEIGHTS, lead[:, None] * labelled)
    by_answers = np.multiply.outer(_ANSWER_WEIGHTS, _votes_of_others([answer.item.text for answer in answers], given))
    habit = (given.sum(axis=0) - given + 1 / 2) / (len(answers) - 1 + senses / 2)
    probabilities = softmax(by_model[:, None] + by_answers + _HABIT_POWER * np.log(habit), axis=3)
    return _Predictions((probabilities * given).sum(axis=3), (habit * given).sum(axis=1))


def known_share(answers: Sequence[TeacherAnswer]) -> float:
    """Return the posterior mean of the share of a teacher's answers that are not guesses.

    All must be decided. "None of them" counts as one more sense, so that a habit of saying it is taken for guessing.
    """
    by_word = defaultdict(list)
    for answer in answers[-_MAX_COMPARED:]:
        by_word[answer.item.lemma, answer.item.pos].append(answer)
    of_knowers = _KNOWN**_PRIOR_KNOWN_ANSWERS / (_KNOWN**_PRIOR_KNOWN_ANSWERS).sum()
    prior = (1 - _GUESSERS) * of_knowers + _GUESSERS * (_KNOWN == 0)
    log_joint = np.tile(np.log(prior), (len(_MODEL_WEIGHTS), len(_ANSWER_WEIGHTS), 1))
    answers_vary = any(len({answer.sense for answer in of_word}) > 1 for of_word in by_word.values())
    others_tell = answers_vary & (_ANSWER_WEIGHTS >= _MIN_ANSWER_WEIGHT)
    # Rule out the weights at which nothing would tell knowing from guessing.
    log_joint[(_MODEL_WEIGHTS < _MIN_MODEL_WEIGHT)[:, None] & ~others_tell] = -np.inf
    known = _KNOWN[:, None]
    for expected in map(_predictions, by_word.values()):
        log_joint += np.log(known * expected.if_known[:, :, None] + (1 - known) * expected.if_guessed).sum(axis=3)
    posterior = softmax(log_joint.ravel(), axis=0).reshape(log_joint.shape)
    return float(posterior.sum(axis=(0, 1)) @ _KNOWN)


def _guess_accuracy(answers: Sequence[TeacherAnswer]) -> float:
    """Return the accuracy of uniform guessing on the questions that the teacher decided; on all if there is none."""
    named = [answer for answer in answers if answer.is_decided]
    return float(np.mean([1 / max(answer.choices, 2) for answer in named or answers]))


def reliability(answers: Sequence[TeacherAnswer]) -> float:
    """Estimate, without gold, the accuracy of those of a teacher's answers that name a sense or reject them all."""
    named = [answer for answer in answers if answer.is_decided]
    known = known_share(named)
    return round(known + (1 - known) * _guess_accuracy(answers), 2)


def _weight(answers: Sequence[TeacherAnswer], model: Model) -> float:
    """Return the vote weight of a teacher's answers: log odds over guessing, in the model's scale; 0 for a guesser."""
    accuracy = reliability(answers)
    by_chance = _guess_accuracy(answers)
    if accuracy < by_chance + _MIN_KNOWN * (1 - by_chance):
        return 0.0
    right, guessed = calibration.log_odds(np.array([accuracy, by_chance]))
    return round(float(right - guessed) / task_of(model).inverse_temperature(model), 1)


def with_answers(model: Model, answers: Sequence[TeacherAnswer]) -> Model:
    """Store a teacher's answers in a model as weighted votes. Of two about one occurrence, the later stands."""
    latest = {answer.repeat: answer for answer in answers if not answer.failure}
    kept = [latest[dedup_key] for dedup_key in sorted(latest)]
    if not kept:
        return model.without(TEACHER, ANSWERED)
    none_of_them = np.array([answer.none_of_them for answer in kept])
    votes = TeacherVotes(
        np.array([int(answer.repeat, 16) for answer in kept], np.uint64),
        pa.array([answer.item.lemma for answer in kept]),
        np.array([POS.index(answer.item.pos) for answer in kept], np.int8),
        pa.array([answer.sense for answer in kept], pa.string()),
        _weight(task_of(model).comparable(kept), model),
        none_of_them if none_of_them.any() else None,
    )
    start, end = np.array([(answer.item.start, answer.item.end) for answer in kept]).T
    sentences = AnsweredSentences(pa.array([answer.item.text for answer in kept]), start, end)
    return model.with_part(TEACHER, votes).with_part(ANSWERED, sentences)
