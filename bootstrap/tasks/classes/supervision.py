"""How a run of classes reads the labels that its user writes: in the table of classes, the seeds and the sheet."""

import pkgutil
from collections.abc import Callable, Sequence

from ...core.reporter import UnusedInput
from ...corpus.tables import Row
from ...run.state import RunState
from ...run.task import task_of
from ...tagging.model import Model
from ..sentences.sources import Scheme
from ..sentences.tables import LabelScheme, read_labelled
from .given import GIVEN_TEXTS, ClassEntry, ClassSupervision, is_word_in, read_classes, with_catch_all
from .task import ClassTask


class OneClassEach:
    """Reads the labels of a run in which each text or pair has one class."""

    def read_classes(self, path: str, unused: UnusedInput) -> list[ClassEntry]:
        """Read a table of classes, sorted by label."""
        return with_catch_all(read_classes(path, unused))

    def read_seeds(self, path: str, warn: Callable[[str], None], known: Sequence[str]) -> list[Row]:
        """Read a table of labelled texts or pairs. `known` has the labels in the table of classes, if there is one."""
        return read_labelled(path, warn, known)

    def scheme_of_seeds(self, task: str, seeds: Sequence[Row], positive: str | None) -> LabelScheme:
        """Infer the classes from the seeds, for a run that has no table of them."""
        return LabelScheme.of(task, seeds, positive)

    def decision(self, row: Row, task: LabelScheme) -> str | None:
        """Return the label of a row of `review.csv` as a review decision stores it. Refuse an unknown class."""
        return task.labels[task.targets([row])[0]]

    def with_classes_noted(self, run: RunState, task: LabelScheme) -> RunState:
        """Return the run with whatever it has to remember of the classes that an update begins with."""
        return run

    def with_given(self, run: RunState, model: Model, supervision: ClassSupervision, unused: UnusedInput) -> Model:
        """Store the seeds, the review decisions and the descriptions in the model."""
        return model.with_part(GIVEN_TEXTS, supervision.texts(Scheme.of(model).task, is_word_in(model), unused))


def supervision_of(run: RunState) -> OneClassEach:
    """Return what reads the labels that the user of a run of classes writes."""
    task = task_of(run)
    assert isinstance(task, ClassTask)
    supervision: OneClassEach = pkgutil.resolve_name(task.supervision)()
    return supervision
