"""What people and teachers have said of texts' classes, as matrices.

An answer lists all of a text's classes, so it also says which the text lacks; but only among those that the run had
at the time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...core.arrays import Ints, Mask
from ...evidence.model_parts import ModelPart
from ...evidence.votes import TEACHER
from ...run.quotations import read_answers
from ...run.state import RunState
from ...tagging.model import Model
from ..sentences.label_sets import ClassNames, split_cell
from ..sentences.sources import Scheme

_ADDED = "added"  # the key in `stored` of the time at which each class was added; "" for those of the first `grow`


def with_class_times(run: RunState, labels: Sequence[str]) -> RunState:
    """Record that the classes which are new to the run were added when its current update began."""
    if _ADDED not in run.stored:
        return run.with_stored(_ADDED, dict.fromkeys(labels, ""))
    times = run.load_stored(_ADDED, dict[str, str])
    earlier = ClassNames(list(times))
    return run.with_stored(
        _ADDED, {label: times.get(earlier.find(label) or "", run.intake.started) for label in labels}
    )


def class_matrix(cells: Sequence[str], labels: Sequence[str]) -> Mask:
    """Return which of the classes each of some label cells names, as (cells, classes). Other names are ignored."""
    names = ClassNames(labels)
    column = {label: index for index, label in enumerate(labels)}
    has = np.zeros((len(cells), len(labels)), bool)
    for row, cell in enumerate(cells):
        has[row, [column[label] for label in filter(None, map(names.find, split_cell(cell)))]] = True
    return has


@dataclass(frozen=True)
class KnownClasses:
    """The classes that some texts were said to have."""

    repeat: Ints  # (texts,) deduplication keys
    has: Mask  # (texts, classes)
    is_known: Mask  # (texts, classes) whether the answer says anything of the class
    accuracy: float = 1.0  # of whoever answered

    @staticmethod
    def of(
        run: RunState,
        labels: Sequence[str],
        keys: Ints,
        cells: Sequence[str],
        times: Sequence[str],
        accuracy: float = 1,
    ) -> "KnownClasses":
        """Read label cells that were answered at these times, which start as `Verdict.time` does."""
        has = class_matrix(cells, labels)
        added = run.load_stored(_ADDED, dict[str, str])
        seconds = "U19"  # the length of a time without its fraction and zone
        was_offered = np.array(times, seconds)[:, None] >= np.array([added[label] for label in labels], seconds)
        return KnownClasses(keys, has, has | was_offered, accuracy)


BY_PEOPLE = ModelPart("decided", KnownClasses)  # a row for each of the `GivenTexts`
BY_TEACHER = ModelPart("taught", KnownClasses)  # sorted by key


def with_teacher_classes(run: RunState, model: Model) -> Model:
    """Store a teacher's latest answer about each text in the model, unless it seems only to guess."""
    votes = model.get(TEACHER)
    if votes is None or not votes.weight:
        return model.without(BY_TEACHER)
    labels = Scheme.of(model).task.labels
    latest = {answer.repeat: answer for answer in read_answers(run.folder) if answer.is_decided}
    answers = [latest[key] for key in sorted(latest)]
    accuracy = float(expit(np.array(votes.weight - np.log(max(len(labels) - 1, 1)))))
    keys = np.array([int(answer.repeat, 16) for answer in answers], np.uint64)
    cells = [answer.sense or "" for answer in answers]
    times = [answer.intake for answer in answers]
    return model.with_part(BY_TEACHER, KnownClasses.of(run, labels, keys, cells, times, round(accuracy, 2)))
