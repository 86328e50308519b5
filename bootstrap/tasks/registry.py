"""The task of a run."""

from ..core.traits import CLASSIFIED, GROWN, INDUCED, Traits
from ..rounds.steps import Inputs, Step, Task, plan_intake
from ..run.manifest import Manifest
from .induction.task import InductionTask
from .senses.task import SenseTask
from .sentences.growing.task import ClassTask

_TASKS: dict[Traits, Task] = {GROWN: SenseTask(), INDUCED: InductionTask(), CLASSIFIED: ClassTask()}


def task_of(manifest: Manifest) -> Task:
    return _TASKS[manifest.traits]


def steps_left(manifest: Manifest) -> list[Step]:
    """The plan of a run's unfinished intake; empty if there is none."""
    return plan_intake(task_of(manifest), manifest, Inputs()) if manifest.pending else []
