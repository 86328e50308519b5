"""What every step is given, and what it is made of."""

import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import apache_beam as beam

from sensegrow.bootstrap.inventory.table import Sense
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Intake, Pending, Shard
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.induction.senses import InducedWord
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan, ShardTask
from sensegrow.bootstrap.tasks.senses.task import Changes
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.teachers import Teacher

from ...runners.runner import JobPlan, Runner
from ...stages.coders import PREPARED_BATCH
from ...stages.plumbing import Each, read_receipt, write_receipt

T = TypeVar("T")
_RESULT = "result"


def _build_over(pipeline: beam.Pipeline, paths: Sequence[str], stage: Any, receipts: str) -> None:
    read = beam.MapTuple(lambda number, path: (f"{number:06}", read_prepared(path))).with_output_types(PREPARED_BATCH)
    _build_from(pipeline | Each(paths) | "Read" >> read, stage, receipts)


def _build_from(start: beam.Pipeline | beam.PCollection, stage: Any, receipts: str) -> None:
    _ = start | stage | "Report" >> beam.Map(lambda value: write_receipt(receipts, _RESULT, value))


@dataclass
class Work:
    """A run with an unfinished intake."""

    run: RunFolder
    pending: Pending
    runner: Runner
    teacher: Teacher | None = None  # the user's, if this command may run it
    started: float = field(default_factory=time.monotonic)  # the round under way
    # What `induce` hands from step to step. It commits only its last, so these need not outlive the driver.
    targets: Sequence[Sense] = ()
    clustered: list[InducedWord] | None = None

    @property
    def intake(self) -> Intake:
        return self.run.intakes[-1]

    @property
    def model(self) -> Model:
        """The intake's model, as the steps so far have left it. Its command has consent to the Python rules."""
        state = self.pending.latest or self.pending.base
        model = self.run.located(state.model if state else self.pending.target)
        return dataclasses.replace(model, run_code=True, device=self.runner.device)

    @property
    def encoded(self) -> str:
        """A folder for an encoder's work. It outlasts a step that is cut off, and the next commit sweeps it."""
        return self.run.path("work", "encoded")

    def take(self, model: Model) -> None:
        """Make this the intake's model."""
        pending = self.pending
        if pending.latest is not None:
            pending.latest = dataclasses.replace(pending.latest, model=model)
        elif pending.base is not None:
            pending.base = dataclasses.replace(pending.base, model=model)
        else:
            pending.target = model

    def scratch(self, *names: str) -> str:
        """A folder that is empty when a step begins."""
        return self.run.path("work", "step", *names)

    def listed(self, items: Sequence[T], kind: Any) -> Sequence[T]:
        """A list as this step's job should hold it."""
        return self.runner.listed(items, kind, self.scratch("lists"))

    def sendable(self, plan: RoundPlan) -> RoundPlan:
        """A plan as this step's job should hold it."""
        return dataclasses.replace(plan, shards=self.listed(plan.shards, ShardTask))

    def lap(self) -> float:
        """The seconds since the last call, or since the driver began."""
        before = self.started
        self.started = time.monotonic()
        return round(self.started - before, 1)

    def job_over(self, title: str, paths: Sequence[str], stage: Any, characters: int, progress: str = "") -> JobPlan:
        """The job of a stage that makes one small result of prepared text. It puts a file a shard in `progress`."""
        build = partial(_build_over, paths=self.listed(paths, str), stage=stage, receipts=self.scratch(_RESULT))
        return JobPlan(title, build, self.runner.workers_for(characters), {progress: len(paths)} if progress else {})

    def job_over_shards(self, title: str, shards: Sequence[Shard], stage: Any, progress: str = "") -> JobPlan:
        characters = Changes.of(self.run, self.pending).prepared * len(shards) // max(len(self.run.shards), 1)
        return self.job_over(title, list(map(self.run.shard_path, shards)), stage, characters, progress)

    def job_from(self, title: str, stage: Any, characters: int, outputs: dict[str, int]) -> JobPlan:
        """The like for a stage that starts a pipeline."""
        build = partial(_build_from, stage=stage, receipts=self.scratch(_RESULT))
        return JobPlan(title, build, self.runner.workers_for(characters), outputs)

    def job_of_round(self, title: str, plan: RoundPlan, stage: Any, progress: str) -> JobPlan:
        characters = self.run.characters_in(shard.number for shard in plan.shards)
        return self.job_from(title, stage, characters, {progress: len(plan.shards)})

    def has_result(self) -> bool:
        return bool(files.names(self.scratch(_RESULT)))

    def result(self, kind: type[T]) -> T:
        """What the job from `job_over` made."""
        return read_receipt(self.scratch(_RESULT), _RESULT, kind)


@dataclass(frozen=True)
class StepCode:
    job: Callable[[Work], JobPlan | None]  # None where the step needs no pipeline
    apply: Callable[[Work], None]  # takes the job's results into the manifest, and commits nothing


def no_job(work: Work) -> None:
    """The `job` of a step that the driver does alone."""
