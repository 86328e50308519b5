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
from ..sentences.tables import normalise_label

# The key in `stored` of the times at which each class was added, removed and so on; "" for the first `grow`.
_CHANGES = "added"
_SECONDS = "U19"  # a time without its fraction and zone


def with_class_times(run: RunState, labels: Sequence[str]) -> RunState:
    """Record which classes the run gains and loses, now that its current update begins."""
    if _CHANGES not in run.stored:
        return run.with_stored(_CHANGES, {normalise_label(label): [""] for label in labels})
    changes = run.load_stored(_CHANGES, dict[str, list[str]])
    current = set(map(normalise_label, labels))
    before = {label for label, times in changes.items() if len(times) % 2}
    for label in sorted(current ^ before):
        changes.setdefault(label, []).append(run.intake.started)
    return run.with_stored(_CHANGES, changes)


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
        changes = run.load_stored(_CHANGES, dict[str, list[str]])
        answered_at = np.array(times, _SECONDS)
        was_offered = np.zeros_like(has)
        for column, label in enumerate(labels):
            of_class = np.array(changes[normalise_label(label)], _SECONDS)
            was_offered[:, column] = np.searchsorted(of_class, answered_at, side="right") % 2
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
