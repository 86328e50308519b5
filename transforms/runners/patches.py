"""All that sensegrow changes in Beam and gRPC, and all the private names of theirs that it uses.

`tests/transforms/test_patches.py` says which of them a new release has moved.
"""

import argparse
import contextlib
import logging
import os
import sys
import threading
import types
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any

import grpc._server
from apache_beam import pipeline
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability import local_job_service
from apache_beam.transforms import core, userstate
from apache_beam.utils import interactive_utils

from sensegrow.bootstrap.core import forking
from sensegrow.bootstrap.core.errors import SensegrowError

WORKER_THREAD = "run_worker"  # Beam's name for the thread that waits for a worker's process
POOL_COMMAND = "import SdkHarness; "  # part of the code with which Beam's worker pool starts a worker
_DEATH_CALLBACKS: list[Callable[[BaseException], None]] = []  # of the jobs that run in this process
_IS_OURS = ContextVar("is_ours", default=False)  # whether this thread builds or runs one of our pipelines
_PATCHES = contextlib.ExitStack()
_PATCHING = threading.Lock()


@cache
def option_parser() -> argparse.ArgumentParser:
    """Return a parser of all Beam's command-line options."""
    parser = argparse.ArgumentParser(conflict_handler="resolve", add_help=False, exit_on_error=False)
    for group in PipelineOptions.__subclasses__():
        if "_add_argparse_args" in vars(group) and group.__module__.startswith("apache_beam.options"):
            group._add_argparse_args(parser)
    return parser


def beam_flags() -> dict[str, bool]:
    """Map each of Beam's command-line flags to whether it takes a value."""
    return {flag: action.nargs != 0 for action in option_parser()._actions for flag in action.option_strings}


class QuickOptions(PipelineOptions):
    """Pipeline options that cache `view_as`. Beam parses the flags again for each view, hundreds of times a job."""

    def view_as(self, cls: type) -> Any:
        views = self.__dict__.setdefault("_views", {})
        if cls not in views:
            views[cls] = super().view_as(cls)
        return views[cls]


@cache
def _hide_ipython() -> None:
    is_in_ipython = interactive_utils.is_in_ipython
    interactive_utils.is_in_ipython = pipeline.is_in_ipython = lambda: not _IS_OURS.get() and is_in_ipython()


@contextlib.contextmanager
def as_in_a_script() -> Iterator[None]:
    """Hide IPython from Beam, whose interactive runner fails to import without pandas and with pandas 3."""
    _hide_ipython()
    token = _IS_OURS.set(True)
    try:
        yield
    finally:
        _IS_OURS.reset(token)


def unblock_printing() -> None:
    """In a process of Beam's worker pool, print to standard error. Its standard output is a pipe that nobody reads."""
    if any(POOL_COMMAND in argument for argument in sys.orig_argv[1:3]):
        os.dup2(2, 1)


@cache
def remember_signatures() -> None:
    """Cache the signatures of Beam's own `DoFn` methods: inspecting them again is a quarter of a small job."""
    inspect = core.get_function_args_defaults
    cached = {}

    def remembered(function: Any) -> tuple[list[str], list[Any]]:
        if not (isinstance(function, types.MethodType) and function.__module__.startswith("apache_beam.")):
            return inspect(function)
        if function.__func__ not in cached:
            cached[function.__func__] = inspect(function)
        names, defaults = cached[function.__func__]
        return list(names), list(defaults)

    core.get_function_args_defaults = remembered


@cache
def remember_states() -> None:
    """Cache the states and timers of our jobs' `DoFn`s. Beam would search their methods for them many times."""
    search = userstate.get_dofn_specs
    cached = weakref.WeakKeyDictionary[Any, Any]()

    def remembered(dofn: Any) -> Any:
        if not _IS_OURS.get():
            return search(dofn)
        if dofn not in cached:
            cached[dofn] = search(dofn)
        return cached[dofn]

    userstate.get_dofn_specs = remembered


class _ForkedProcess:
    """Stands in for the `Popen` of a local worker, and forks it from a process that has done its imports."""

    returncode: int | None = None

    def __init__(self, module: str, shell: bool, env: Mapping[str, str]) -> None:
        self._module = module
        self._variables = dict(env)
        if not logging.getLogger().isEnabledFor(logging.INFO):  # a worker prints errors when the log service ends
            self._variables.pop("LOGGING_API_SERVICE_DESCRIPTOR", None)

    def wait(self) -> None:
        self.returncode = int(not forking.call(self._module, self._variables))

    def poll(self) -> int:
        return self.returncode or 0


@contextlib.contextmanager
def _patched_for_local_workers() -> Iterator[None]:
    """Patch Beam, within the block, to work round three faults of its local workers.

    Beam listens on every interface, waits for ever for a dead worker, and imports itself anew for each pipeline.
    """
    listen = grpc._server._Server.add_insecure_port
    hook = threading.excepthook
    variables = dict(os.environ)
    starter = local_job_service.subprocess

    def on_loopback(server: Any, address: str) -> int:
        return listen(server, address.replace("[::]", "localhost"))

    def watch(failure: threading.ExceptHookArgs) -> None:
        if failure.thread is not None and failure.thread.name == WORKER_THREAD:
            advice = "if memory ran out, use fewer --workers; nothing is lost, and the same command goes on from here"
            for on_dead_worker in list(_DEATH_CALLBACKS):
                on_dead_worker(SensegrowError(f"a worker died; {advice}"))
        else:
            hook(failure)

    grpc._server._Server.add_insecure_port = on_loopback
    threading.excepthook = watch
    local_job_service.subprocess = types.SimpleNamespace(Popen=_ForkedProcess)
    # For a portable runner Beam starts the workers itself, with whichever `python` it finds.
    roots = [forking.IMPORT_ROOT, *filter(None, [variables.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(roots)
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), variables.get("PATH", os.defpath)])
    try:
        yield
    finally:
        grpc._server._Server.add_insecure_port = listen
        threading.excepthook = hook
        local_job_service.subprocess = starter
        del os.environ["PYTHONPATH"]
        os.environ.update({name: variables[name] for name in ("PYTHONPATH", "PATH") if name in variables})


@contextlib.contextmanager
def guarded(on_dead_worker: Callable[[BaseException], None]) -> Iterator[None]:
    """Keep Beam patched for local worker processes while a job runs, and call back if a worker dies.

    A dead worker cannot be traced to its job, so the callbacks of all running jobs are called.
    """
    with _PATCHING:
        if not _DEATH_CALLBACKS:
            _PATCHES.enter_context(_patched_for_local_workers())
        _DEATH_CALLBACKS.append(on_dead_worker)
    try:
        yield
    finally:
        with _PATCHING:
            _DEATH_CALLBACKS.remove(on_dead_worker)
            if not _DEATH_CALLBACKS:
                _PATCHES.close()
