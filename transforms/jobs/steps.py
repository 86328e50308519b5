"""A step in the update of a run: a Beam job, the reading of its result, and a pure function that updates the state."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import apache_beam as beam

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.run.manifest import Shard
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.teachers import Oracle

from ..runners.runner import JobPlan, Runner
from ..stages.plumbing import PREPARED_BATCH, Enumerate, read_receipt, write_receipt

T = TypeVar("T")
Result = TypeVar("Result")
_RESULT = "result"


def _build_from(start: beam.Pipeline | beam.PCollection, stage: beam.PTransform, receipts: str) -> None:
    _ = start | stage | "Report" >> beam.Map(lambda value: write_receipt(receipts, _RESULT, value))


def _build_over(pipeline: beam.Pipeline, paths: Sequence[str], stage: beam.PTransform, receipts: str) -> None:
    read = beam.MapTuple(lambda number, path: (f"{number:06}", read_prepared(path))).with_output_types(PREPARED_BATCH)
    _build_from(pipeline | Enumerate(paths) | "Read" >> read, stage, receipts)


class StepContext:
    """What a step needs besides the run's state: the runner, the user's teacher, scratch folders and a stopwatch."""

    def __init__(self, folder: str, runner: Runner, teacher: Oracle | None = None) -> None:
        self.runner = runner
        self.teacher = teacher  # None unless this command may run it
        self._folder = folder
        self._lap_start = time.monotonic()

    def scratch(self, *names: str) -> str:
        """Return the path of a folder that is empty when a step begins."""
        return files.join(self._folder, "work", "step", *names)

    @property
    def encoder_cache(self) -> str:
        """The cache folder of an encoder's vectors. It survives an interrupted step; the next commit clears it."""
        return files.join(self._folder, "work", "encoded")

    def lap(self) -> float:
        """Return the seconds since the last call, or since the driver began."""
        before = self._lap_start
        self._lap_start = time.monotonic()
        return round(self._lap_start - before, 1)

    def listed(self, items: Sequence[T], kind: Any) -> Sequence[T]:
        """Return the items as a sequence for a job. A long list is stored in a file, to keep the job's graph small."""
        return self.runner.listed(items, kind, self.scratch("lists"))

    def job_from(self, title: str, stage: beam.PTransform, characters: int, outputs: Mapping[str, int]) -> JobPlan:
        """Plan the job of a stage that starts a pipeline and gives one small value, which `job_result` then reads."""
        build = partial(_build_from, stage=stage, receipts=self.scratch(_RESULT))
        return JobPlan(title, build, self.runner.workers_for(characters), outputs)

    def job_over(
        self, title: str, paths: Sequence[str], stage: beam.PTransform, characters: int, progress: str = ""
    ) -> JobPlan:
        """Plan the job of a stage that reduces files of prepared text to one small value, for `job_result` to read.

        `progress` is a folder in which the stage leaves a file for each one that it has read.
        """
        build = partial(_build_over, paths=self.listed(paths, str), stage=stage, receipts=self.scratch(_RESULT))
        return JobPlan(title, build, self.runner.workers_for(characters), {progress: len(paths)} if progress else {})

    def job_over_shards(
        self, title: str, run: RunState, shards: Sequence[Shard], stage: beam.PTransform, progress: str = ""
    ) -> JobPlan:
        """Plan the job of a stage that reduces some of a run's shards to one small value, for `job_result` to read."""
        characters = run.progress.prepared_characters * len(shards) // max(len(run.shards), 1)
        return self.job_over(title, list(map(run.shard_path, shards)), stage, characters, progress)

    def has_job_result(self) -> bool:
        """Tell whether the current step ran a job that gave a value."""
        return bool(files.names(self.scratch(_RESULT)))

    def job_result(self, kind: type[T]) -> T:
        """Read the value that the current step's job gave."""
        return read_receipt(self.scratch(_RESULT), _RESULT, kind)


class Step(ABC, Generic[Result]):
    """One unit of work in the update of a run. The driver calls `job`, `result` and `apply`, and then commits."""

    name: str  # stored in the manifest once the step is done, and shown by `status` until then

    def needed(self, run: RunState) -> bool:
        """Tell, without reading any file, whether the run's current update needs this step."""
        return True

    def possible(self, settings: Settings) -> bool:
        """Tell whether a run with these settings may ever need this step, for a dry run."""
        return True

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        """Plan the step's Beam job, or return None if the driver does all the work."""
        return None

    @abstractmethod
    def result(self, run: RunState, context: StepContext) -> Result:
        """Read what the job made, and do the driver's share of the work. It may write files, but commits none."""

    @abstractmethod
    def apply(self, run: RunState, result: Result) -> RunState:
        """Return the run's state updated with the step's result. This is a pure function."""


class ModelStep(Step[Model]):
    """A step whose result replaces the model being trained. By default the result is the output of the step's job."""

    def result(self, run: RunState, context: StepContext) -> Model:
        return context.job_result(Model) if context.has_job_result() else run.working_model

    def apply(self, run: RunState, result: Model) -> RunState:
        return run.with_progress(model=result)
