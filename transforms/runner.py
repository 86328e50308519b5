"""Run a pipeline on the chosen runner, and report on it while it runs."""

import argparse
import contextlib
import queue
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.runner import create_runner

from bootstrap.errors import InputError
from bootstrap.machine import cores
from bootstrap.reporter import Reporter
from bootstrap.storage import files
from transforms.local import guarded, local_runner

# Below this many characters of input, starting worker processes costs more than it saves.
_SMALL_INPUT = 4_000_000
_MOST_READERS = 8  # each reads the whole file, which is some ten times as quick as working on it
_LOCAL_RUNNERS = ("direct", "switchingdirect", "fnapi")
_WORKER_INPUT_ERROR = re.compile(r"^bootstrap\.errors\.InputError: (.*?)(?: \[while running .*)?$", re.MULTILINE)


def _beam_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(conflict_handler="resolve", add_help=False, exit_on_error=False)
    for group in PipelineOptions.__subclasses__():
        if "_add_argparse_args" in vars(group) and group.__module__.startswith("apache_beam.options"):
            group._add_argparse_args(parser)
    return parser


def beam_flags() -> dict[str, bool]:
    """Each of Beam's own options, and whether it takes a value."""
    return {flag: action.nargs != 0 for action in _beam_parser()._actions for flag in action.option_strings}


def _count_files(folders: Mapping[str, int]) -> int:
    done = 0
    for folder in folders:
        with contextlib.suppress(OSError):  # a file was renamed while the folder was listed
            done += sum(not name.startswith(".") for name in files.names(folder))
    return done


@dataclass(frozen=True)
class Runner:
    arguments: Sequence[str] = ()  # Beam's own options
    workers: int | None = None  # by default all cores, or this process alone for a small input
    reporter: Reporter = field(default_factory=Reporter)

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers {self.workers}: must be 1 or more")
        try:
            _beam_parser().parse_known_args(self.arguments)
        except argparse.ArgumentError as error:
            raise InputError(str(error)) from error
        if not self.is_local:
            name = self._options().view_as(StandardOptions).runner
            try:
                create_runner(name)
            except (ValueError, ImportError) as error:
                raise InputError(f"--runner {name}: {str(error).splitlines()[0]}") from error

    def _options(self) -> PipelineOptions:
        return PipelineOptions(list(self.arguments))

    @property
    def is_local(self) -> bool:
        name = self._options().view_as(StandardOptions).runner or "DirectRunner"
        return name.lower().removesuffix("runner") in _LOCAL_RUNNERS

    def workers_for(self, characters: int) -> int:
        return self.workers or (cores() if characters > _SMALL_INPUT else 1)

    def readers_for(self, characters: int) -> int:
        """How many may share a large file."""
        return min(self.workers_for(characters) if self.is_local else self.workers or _MOST_READERS, _MOST_READERS)

    def run(
        self, title: str, build: Callable[[beam.Pipeline], object], workers: int, outputs: Mapping[str, int]
    ) -> None:
        """Build a pipeline and wait for it. Progress is the share of `outputs`, files by folder, that exist."""
        options = self._options()
        outcome: queue.Queue[BaseException | None] = queue.Queue()

        def execute() -> None:
            try:
                with beam.Pipeline(local_runner(options, workers) if self.is_local else None, options) as pipeline:
                    build(pipeline)
                outcome.put(None)
            except BaseException as error:
                outcome.put(error)

        guard = guarded(outcome.put) if self.is_local and workers > 1 else contextlib.nullcontext()
        with guard, self.reporter.stage(title, sum(outputs.values()) or None) as advance:
            threading.Thread(target=execute, name="pipeline", daemon=True).start()
            while True:
                try:
                    failure = outcome.get(timeout=0.25 if self.is_local else 5)
                    break
                except queue.Empty:
                    advance(_count_files(outputs))
        if failure is None:
            return
        if cause := _WORKER_INPUT_ERROR.search(f"{type(failure).__module__}.{type(failure).__name__}: {failure}"):
            raise InputError(cause[1]) from failure
        raise failure
