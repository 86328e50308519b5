"""How far a user's teacher is to be believed, judged with no gold, and the evidence that its answers then are."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.teacher import ANSWERED, TEACHER, AnsweredSentences, TeacherVotes
from sensegrow.bootstrap.learners import calibration
from sensegrow.bootstrap.run.answers import Answer
from sensegrow.bootstrap.tagging.model import Model

_EXPECTED, _AS_MANY = 0.9, 6  # a teacher starts as if this share of so many answers had been right
_LEVELS = np.linspace(0.02, 0.96, 48)


def reliability(answers: Sequence[Answer]) -> float:
    """The share of right answers that best explains how often they agree with the model, given its confidence."""
    given = [(each.item.confidence, each.choices - 1, each.sense == each.item.sense) for each in answers if each.sense]
    confidence, rivals, agrees = np.array(given, float).reshape(-1, 3).T[:, :, None]
    chance = confidence * _LEVELS + (1 - confidence) * (1 - _LEVELS) / rivals
    likelihood = np.log(np.where(agrees, chance, 1 - chance)).sum(axis=0)
    prior = _AS_MANY * (_EXPECTED * np.log(_LEVELS) + (1 - _EXPECTED) * np.log(1 - _LEVELS))
    return round(float(_LEVELS[(likelihood + prior).argmax()]), 2)


def _weight(answers: Sequence[Answer], model: Model) -> float:
    """The log odds of an answer, on the scale of the scores. One that is no better than a guess has none."""
    right, rivals = reliability(answers), np.mean([each.choices - 1 for each in answers])
    of_senses = calibration.ADAPTED if model.load_inventory().custom else calibration.FINE
    sharpness = 1 if model.traits.labels_texts else of_senses.trained
    return round(max(float(np.log(right * rivals / (1 - right))), 0) / sharpness, 1)


def with_answers(model: Model, answers: Sequence[Answer]) -> Model:
    """The model with these answers as its teacher's. Of two about one occurrence, the later stands."""
    latest = {each.repeat: each for each in answers if not each.failure}
    if not (kept := [latest[repeat] for repeat in sorted(latest)]):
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
    return model.with_parts(**{TEACHER: votes, ANSWERED: sentences})
