"""When and how a stream learns from the files that it has labelled.

Each update of the run with labelled files is made by a child process that writes under the coordinator's lock. The
child's memory is given back when it ends, and it can safely be killed at any moment.
"""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.forking import IMPORT_ROOT
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.lock import Claim
from sensegrow.bootstrap.streaming.arrivals import Arrival
from sensegrow.bootstrap.streaming.tickets import StreamSettings

from ..runners.runner import Runner
from .grow import grow_locked
from .request import Request
from .workflow import workflow_of

_RETRY_SECONDS = 300.0  # after an intake fails
_CHILD_CODE = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as child; child.main()"


@dataclass(frozen=True)
class IntakeSchedule:
    """When a stream retrains: once `characters` of labelled text are waiting, or any has waited for `seconds`."""

    characters: float
    seconds: float


@dataclass(frozen=True)
class _IntakeOrder:
    """The files and options to learn from, which the stream sends to its child process as one line of JSON."""

    run: str
    corpus: list[CorpusFile]
    options: CorpusOptions
    trust_rules: bool
    lease: str
    beam: Sequence[str]
    workers: int | None


class IntakeScheduler:
    """Queues a stream's labelled files, and learns from them in a child process when the schedule says so."""

    def __init__(
        self, run: RunState, settings: StreamSettings, schedule: IntakeSchedule | None, claim: Claim, runner: Runner
    ) -> None:
        self._settings = settings
        self._schedule = schedule
        self._claim = claim
        self._runner = runner
        self._options = replace(settings.options, keep=run.settings.corpus.keep, strict=False)
        self._learned = {file.sha256 for file in run.inputs}
        self._unfinished = run.pending is not None
        self._waiting: dict[str, Arrival] = {}
        self._waiting_characters = 0
        self._in_intake: dict[str, Arrival] = {}
        self._child: subprocess.Popen[bytes] | None = None
        self._waiting_since = time.monotonic()
        self._not_before = self._waiting_since
        if schedule and run.exported:
            raise InputError(f"{run.folder} is an exported model, which cannot learn; give --no-learn, or its run")
        if schedule and not settings.trust_rules and any(rule.is_code for rule in run.model().rules):
            raise InputError(f"{run.folder} has Python rules, which learning needs; give --trust-rules, or --no-learn")

    def __enter__(self) -> "IntakeScheduler":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def resume(self, arrivals: Sequence[Arrival]) -> None:
        """Queue for learning the files that an earlier stream left. With learning off, their copies stay on disk."""
        self.offer([arrival for arrival in arrivals if self._schedule or arrival.sha256 in self._learned])

    def offer(self, arrivals: Sequence[Arrival]) -> None:
        """Queue labelled files for learning. Delete the copies of those already learned, or all if learning is off."""
        if not self._waiting:
            self._waiting_since = time.monotonic()
            self._waiting_characters = 0
        for arrival in arrivals:
            if arrival.sha256 in self._learned or self._schedule is None:
                files.remove(arrival.copy(self._settings.run))
            else:
                self._waiting[arrival.sha256] = arrival
                self._waiting_characters += arrival.file(self._settings.run).characters

    def withdraw(self, arrivals: Sequence[Arrival]) -> None:
        """Take these files, now replaced by longer versions, off the learning queue, and delete the run's copies."""
        for arrival in arrivals:
            if self._waiting.pop(arrival.sha256, None):
                self._waiting_characters -= arrival.file(self._settings.run).characters
                files.remove(arrival.copy(self._settings.run))

    def _is_due(self, schedule: IntakeSchedule) -> bool:
        now = time.monotonic()
        if now < self._not_before or not (self._waiting or self._unfinished):
            return False
        waited = now - self._waiting_since
        return self._unfinished or waited >= schedule.seconds or self._waiting_characters >= schedule.characters

    def _relay_warnings(self, child: subprocess.Popen[bytes]) -> None:
        for line in child.stdout or ():
            self._runner.reporter.warn(line.decode(errors="replace").rstrip())

    def _start_intake(self) -> None:
        runner = self._runner
        run = self._settings.run
        self._in_intake = self._waiting
        self._waiting = {}
        corpus = [arrival.file(run) for arrival in self._in_intake.values()]
        runner.reporter.say(f"Learning from {amount(len(corpus), 'file')}")
        order = _IntakeOrder(
            run, corpus, self._options, self._settings.trust_rules, self._claim.lease, runner.arguments, runner.workers
        )
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD_CODE, IMPORT_ROOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=self._claim.descriptors,
            start_new_session=True,
        )
        self._child = child
        threading.Thread(target=self._relay_warnings, args=(child,), daemon=True).start()
        assert child.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(msgspec.json.encode(order) + b"\n")
            child.stdin.flush()

    def advance(self) -> bool:
        """Start learning in a child process if due, or clean up after one that ended. Return True if it succeeded."""
        if self._child is None:
            if self._schedule and self._is_due(self._schedule):
                self._start_intake()
            return False
        status = self._child.poll()
        if status is None:
            return False
        self.stop()
        run = open_run(self._settings.run)
        self._learned = {file.sha256 for file in run.inputs}
        self._unfinished = run.pending is not None
        if status:
            self._not_before = time.monotonic() + _RETRY_SECONDS
            self._runner.reporter.warn(
                f"learning failed; labelling goes on, and it is tried again in {_RETRY_SECONDS:.0f} s"
            )
        else:
            self._learned |= self._in_intake.keys()
            name = f"model of round {run.model().round} serves" if task_of(run).growable else "new senses serve"
            self._runner.reporter.say(f"The {name} from now on")
        self.offer(list(self._in_intake.values()))
        return status == 0

    def stop(self) -> None:
        """Kill the child process that is learning, if there is one, and its workers."""
        child = self._child
        if child is not None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            with contextlib.suppress(OSError):
                if child.stdin is not None:
                    child.stdin.close()
            self._child = None


class _ToCoordinator(Reporter):
    def warn(self, message: str) -> None:
        print(f"while learning: {message}", flush=True)


def _die_with_coordinator() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    """Update the run once, as the stream's child process. The child dies when its standard input is closed."""
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=_IntakeOrder)
    reporter = _ToCoordinator()
    threading.Thread(target=_die_with_coordinator, daemon=True).start()
    logging.getLogger().addHandler(logging.NullHandler())
    os.nice(5)  # labelling comes first
    request = Request([], order.run, trust_rules=order.trust_rules, arrived=order.corpus, reading=order.options)
    try:
        with lock.inherit_lease(order.run, order.lease) if order.lease else contextlib.nullcontext():
            grow_locked(request, workflow_of(open_run(order.run)), Runner(order.beam, order.workers, reporter))
    except Exception as error:
        kind = "" if isinstance(error, SensegrowError) else f"{type(error).__name__}: "
        reporter.warn(kind + (str(error).strip().splitlines() or [""])[-1])
        os._exit(1)
    os._exit(0)
