"""A teacher's answers as evidence, with the weight that their reliability earns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...core.parts_of_speech import POS
from ...evidence.teacher import ANSWERED, TEACHER, AnsweredSentences, TeacherVotes
from ...learners import calibration
from ...run.answers import TeacherAnswer
from ...run.task import task_of
from ...tagging.model import Model
from .consistency import by_chance, reliability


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
