"""Run a Beam pipeline on the chosen runner: show its progress, pass on its errors, and cancel it on Ctrl-C."""

import argparse
import contextlib
import queue
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import apache_beam as beam
import grpc
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions, TestOptions
from apache_beam.portability.api import beam_provision_api_pb2
from apache_beam.runners.portability.fn_api_runner import fn_runner
from apache_beam.runners.portability.portable_runner import JobServiceHandle
from apache_beam.transforms.environments import SubprocessSDKEnvironment

from sensegrow.bootstrap.core.errors import DamageError, InputError, SensegrowError, StoreError
from sensegrow.bootstrap.core.machine import cores, release_memory
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import check_device
from sensegrow.bootstrap.evidence.encoder.gpu_server import sharing_gpu
from sensegrow.bootstrap.evidence.encoder.runtimes import load_on_gpu, may_use_gpu
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.parts import stored_list
from sensegrow.bootstrap.storage.retrying import best_effort

from ..stages.plumbing import log_counters
from . import clusters
from .patches import QuickOptions, as_in_a_script, guarded, option_parser, remember_signatures, remember_states

T = TypeVar("T")
Build = Callable[[beam.Pipeline], object]  # adds a job's steps to a pipeline

# A worker's error reaches the driver as text.
_OUR_ERRORS = {kind.__name__: kind for kind in (InputError, DamageError, StoreError, SensegrowError)}
_WORKER_ERROR = re.compile(
    rf"\b{re.escape(InputError.__module__)}\.({'|'.join(_OUR_ERRORS)}): (.*?)(?: \[while running .*)?$", re.MULTILINE
)

# Below this many characters of input, starting worker processes costs more than it saves.
_SMALL_INPUT = 4_000_000
_MAX_READERS = 8  # of one file; each reads all of it, which is some ten times as quick as working on it
_CANCEL_SECONDS = 120
_LOCAL_RUNNERS = ("direct", "switchingdirect", "fnapi")


@dataclass(frozen=True)
class Job:
    """A handle on a pipeline that runs in another thread, to wait for it or cancel it."""

    title: str
    outcome: queue.Queue[Any] = field(default_factory=queue.Queue)  # Beam's result, or an error
    pipelines: list[beam.Pipeline] = field(default_factory=list)  # empty until its pipeline is built
    ended: threading.Event = field(default_factory=threading.Event)
    given_up: threading.Event = field(default_factory=threading.Event)  # set if the cluster refuses to cancel it

    def ends_within(self, seconds: float) -> bool:
        """Wait up to this many seconds, and tell whether the job ended. If it failed, raise its error."""
        lock.raise_if_lease_lost()
        try:
            outcome = self.outcome.get(timeout=seconds)
        except queue.Empty:
            return False
        if not isinstance(outcome, BaseException):
            log_counters(self.title, outcome)
            return True
        cause = _WORKER_ERROR.search(f"{type(outcome).__module__}.{type(outcome).__name__}: {outcome}")
        if cause:
            raise _OUR_ERRORS[cause[1]](cause[2]) from outcome
        if isinstance(outcome, grpc.FutureTimeoutError):
            raise SensegrowError("the job server does not answer; start it, or check --job_endpoint") from outcome
        raise outcome

    def _ask_to_cancel(self, reporter: Reporter) -> None:
        """Repeat the request to cancel until the cluster takes it. A job still being submitted has no result yet."""
        while not self.ended.wait(0.2):
            for pipeline in self.pipelines:
                try:
                    if hasattr(pipeline, "result") and clusters.try_to_cancel(pipeline.options, pipeline.result):
                        return
                except Exception as error:
                    reporter.warn(f"the cluster did not take the request ({type(error).__name__}: {error!s:.200})")
                    self.given_up.set()
                    return

    def cancel(self, reporter: Reporter) -> None:
        """Stop the job on its cluster, unless it has ended, and wait for that."""
        if self.ended.is_set():
            return
        reporter.say(f'Cancelling "{self.title}" on the cluster; a second Ctrl-C leaves it running')
        threading.Thread(target=self._ask_to_cancel, args=(reporter,), daemon=True).start()
        deadline = time.monotonic() + _CANCEL_SECONDS
        while not (self.ended.wait(0.1) or self.given_up.is_set()) and time.monotonic() < deadline:
            pass
        for options in (pipeline.options for pipeline in self.pipelines):
            advice = f"the job {clusters.job_name(options)} may still be running; cancel it on the cluster"
            if clusters.may_outlive_cancel(options):
                reporter.warn(f"{advice}. With --flink_master HOST:PORT, Ctrl-C does that")
            elif not self.ended.is_set():
                reporter.warn(advice)


def local_runner(options: PipelineOptions, workers: int) -> fn_runner.FnApiRunner:
    """Return Beam's local runner. One worker runs in this process; more are subprocesses, and need `guarded`.

    The name `DirectRunner` first tries to download Prism, so this is the runner that it falls back on.
    """
    direct = options.view_as(DirectOptions)
    direct.direct_num_workers = workers
    direct.direct_running_mode = None
    encoded = JobServiceHandle.encode_pipeline_options(options.get_all_options(drop_default=True))
    provision = fn_runner.ExtendedProvisionInfo(beam_provision_api_pb2.ProvisionInfo(pipeline_options=encoded))
    environment = SubprocessSDKEnvironment.from_command_string("sensegrow.transforms.worker") if workers > 1 else None
    return fn_runner.FnApiRunner(environment, provision_info=provision)


def _count_files(folders: Mapping[str, int]) -> int:
    done = 0
    for folder in folders:
        with best_effort():
            done += sum(not name.startswith(".") for name in files.names(folder))
    return done


class JobPlan(NamedTuple):
    """A pipeline to run: its title, the function that builds it, its number of workers and its expected files."""

    title: str
    build: Build
    workers: int
    outputs: Mapping[str, int]  # how many files it will write in each folder, by which progress is shown


@dataclass(frozen=True)
class Runner:
    """Where and how a command runs its Beam jobs: on this machine by default, or on Flink or Dataflow."""

    arguments: Sequence[str] = ()  # Beam's command-line options
    workers: int | None = None  # by default all cores, or this process alone for a small input
    reporter: Reporter = field(default_factory=Reporter)
    device: str = "auto"  # for an encoder

    def __post_init__(self) -> None:
        check_device(self.device)
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers {self.workers}: must be 1 or more")
        try:
            option_parser().parse_known_args(self.arguments)
        except argparse.ArgumentError as error:
            raise InputError(str(error)) from error
        if "--no_wait_until_finish" in self.arguments:
            raise InputError("--no_wait_until_finish: a command needs each job's results; leave it out")
        if not self.is_local:
            clusters.check_options(self._options())
        if self.is_dry and clusters.runner_name(self._options()) != "dataflow":
            raise InputError("--dry_run goes with --runner DataflowRunner")

    def _options(self) -> PipelineOptions:
        return QuickOptions(list(self.arguments))

    @cached_property
    def is_local(self) -> bool:
        return clusters.runner_name(self._options()) in _LOCAL_RUNNERS

    @cached_property
    def is_dry(self) -> bool:
        """Whether `--dry_run` was given, so that jobs are built but not submitted."""
        return bool(self.arguments and self._options().view_as(TestOptions).dry_run)

    def check_paths(self, paths: Sequence[str]) -> None:
        """Refuse paths that the workers cannot reach."""
        if not self.is_local:
            clusters.check_paths(self._options(), paths)

    def check_job(self, paths: Sequence[str]) -> None:
        """Raise `InputError` on `--dry_run`, or on paths that the workers cannot reach. Call it before real work."""
        if self.is_dry:
            raise InputError("--dry_run goes only with the commands grow, induce, tag and stream")
        self.check_paths(paths)

    def listed(self, items: Sequence[T], kind: Any, folder: str) -> Sequence[T]:
        """Return the items as a sequence for a job. A long list is stored in `folder`, to keep the job's graph small.

        `kind` is the type of an item. The caller clears the folder afterwards.
        """
        return items if self.is_dry else stored_list(items, kind, folder)

    def workers_for(self, characters: int) -> int:
        """Return how many workers to use for this much text, unless the user chose a number."""
        return self.workers or (cores() if characters > _SMALL_INPUT else 1)

    def threads_for(self, characters: int) -> int:
        """Return how many threads a worker's encoder may use: all the cores, where a small input gets one worker."""
        is_alone = self.is_local and self.workers is None and characters <= _SMALL_INPUT
        return cores() if is_alone else 1

    def readers_for(self, characters: int) -> int:
        """Return how many workers may share the reading of one large file, in a corpus of this size."""
        workers = self.workers_for(characters) if self.is_local else self.workers
        return min(workers or _MAX_READERS, _MAX_READERS)

    def submit(self, title: str, build: Build, workers: int = 1, streaming: bool = False) -> Any:
        """Build a pipeline, run it to its end in this thread, and return Beam's result."""
        remember_signatures()
        remember_states()
        options = self._options()
        options.view_as(StandardOptions).streaming = streaming and not self.is_local
        with tempfile.TemporaryDirectory(prefix="sensegrow-") as scratch, as_in_a_script():
            if not self.is_local:
                clusters.complete_options(options, title, self.workers, scratch)
            pipeline = beam.Pipeline(local_runner(options, workers) if self.is_local else None, options)
            with pipeline:
                build(pipeline)
        return pipeline.result

    @contextlib.contextmanager
    def started(self, title: str, build: Build, workers: int, streaming: bool = False) -> Iterator[Job]:
        """Start a pipeline in another thread, and yield its `Job`. Leaving the block cancels a job on a cluster."""
        job = Job(title)

        def build_and_keep(pipeline: beam.Pipeline) -> None:
            build(pipeline)
            job.pipelines.append(pipeline)

        def execute() -> None:
            try:
                outcome = self.submit(title, build_and_keep, workers, streaming)
            except BaseException as error:
                outcome = error
            job.ended.set()
            job.outcome.put(outcome)

        on_this_machine = workers > 1 if self.is_local else clusters.has_loopback_workers(self._options())
        with contextlib.ExitStack() as stack:
            if on_this_machine:
                stack.enter_context(guarded(job.outcome.put))
            if on_this_machine and may_use_gpu(self.device):
                with contextlib.suppress(OSError):  # with no socket, each worker loads its own encoder
                    stack.enter_context(sharing_gpu(load_on_gpu))
            threading.Thread(target=execute, name="pipeline", daemon=True).start()
            try:
                yield job
            finally:
                if not self.is_local:  # local workers end with the driver
                    job.cancel(self.reporter)

    def run(self, title: str, build: Build, workers: int, outputs: Mapping[str, int]) -> None:
        """Run a pipeline to its end, and show progress. `outputs` says how many files it will write in each folder."""
        pause = 0.25 if all(map(files.is_local, outputs)) else 5
        with (
            self.started(title, build, workers) as job,
            self.reporter.stage(title, sum(outputs.values()) or None) as advance,
        ):
            while not job.ends_within(pause):
                advance(_count_files(outputs))
        release_memory()
