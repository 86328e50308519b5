"""Let the batch rounds take in what the stream has labelled.

Each intake is a child process that writes under the coordinator's lock: its memory is given back when it ends, and
it can be killed at any moment, as `grow` can.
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
from sensegrow.bootstrap.streaming.tickets import Orders

from ..runners.runner import Runner
from .grow import grow_locked
from .request import Request
from .workflow import workflow_of

_RETRY_SECONDS = 300.0
_START = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as child; child.main()"


@dataclass(frozen=True)
class IntakeSchedule:
    """An intake begins when this much text is waiting, or any has waited this long."""

    characters: float
    seconds: float


@dataclass(frozen=True)
class _Order:
    run: str
    corpus: list[CorpusFile]
    options: CorpusOptions
    trust_rules: bool
    lease: str
    beam: Sequence[str]
    workers: int | None


class IntakeScheduler:
    def __init__(
        self, run: RunState, orders: Orders, schedule: IntakeSchedule | None, claim: Claim, runner: Runner
    ) -> None:
        self._orders = orders
        self._schedule = schedule
        self._claim = claim
        self._runner = runner
        self._options = replace(orders.options, keep=run.settings.corpus.keep, strict=False)
        self._known = {each.sha256 for each in run.inputs}
        self._unfinished = run.pending is not None
        self._waiting: dict[str, Arrival] = {}
        self._characters = 0  # of those
        self._taken: dict[str, Arrival] = {}  # by the child
        self._child: subprocess.Popen[bytes] | None = None
        self._since = self._not_before = time.monotonic()
        if schedule and run.exported:
            raise InputError(f"{run.folder} is an exported model, which cannot learn; give --no-learn, or its run")
        if schedule and not orders.trust_rules and any(rule.is_code for rule in run.model().rules):
            raise InputError(f"{run.folder} has Python rules, which learning needs; give --trust-rules, or --no-learn")

    def __enter__(self) -> "IntakeScheduler":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def resume(self, arrivals: Sequence[Arrival]) -> None:
        """Offer the files that an earlier stream left waiting. One that does not learn leaves them to one that does."""
        self.offer([arrival for arrival in arrivals if self._schedule or arrival.sha256 in self._known])

    def offer(self, arrivals: Sequence[Arrival]) -> None:
        """Queue labelled files for the next intake, and remove the copies that are needed no more."""
        if not self._waiting:
            self._since = time.monotonic()
            self._characters = 0
        for arrival in arrivals:
            if arrival.sha256 in self._known or self._schedule is None:
                files.remove(arrival.copy(self._orders.run))
            else:
                self._waiting[arrival.sha256] = arrival
                self._characters += arrival.file(self._orders.run).characters

    def withdraw(self, arrivals: Sequence[Arrival]) -> None:
        for arrival in arrivals:
            if self._waiting.pop(arrival.sha256, None):
                self._characters -= arrival.file(self._orders.run).characters
                files.remove(arrival.copy(self._orders.run))

    def _is_due(self, schedule: IntakeSchedule) -> bool:
        now = time.monotonic()
        if now < self._not_before or not (self._waiting or self._unfinished):
            return False
        return self._unfinished or now - self._since >= schedule.seconds or self._characters >= schedule.characters

    def _listen(self, child: subprocess.Popen[bytes]) -> None:
        for line in child.stdout or ():
            self._runner.reporter.warn(line.decode(errors="replace").rstrip())

    def _begin(self) -> None:
        self._taken, self._waiting, runner, run = self._waiting, {}, self._runner, self._orders.run
        corpus = [each.file(run) for each in self._taken.values()]
        runner.reporter.say(f"Learning from {amount(len(corpus), 'file')}")
        order = _Order(
            run, corpus, self._options, self._orders.trust_rules, self._claim.lease, runner.arguments, runner.workers
        )
        self._child = child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, IMPORT_ROOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=self._claim.descriptors,
            start_new_session=True,
        )
        threading.Thread(target=self._listen, args=(child,), daemon=True).start()
        assert child.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(msgspec.json.encode(order) + b"\n")
            child.stdin.flush()

    def tend(self) -> int:
        """Begin an intake if one is due. Gives 1 when one has just ended well."""
        if self._child is None:
            if self._schedule and self._is_due(self._schedule):
                self._begin()
            return 0
        status = self._child.poll()
        if status is None:
            return 0
        self.stop()
        run = open_run(self._orders.run)
        self._known = {each.sha256 for each in run.inputs}
        self._unfinished = run.pending is not None
        if status:
            self._not_before = time.monotonic() + _RETRY_SECONDS
            self._runner.reporter.warn(
                f"learning failed; labelling goes on, and it is tried again in {_RETRY_SECONDS:.0f} s"
            )
        else:
            self._known |= self._taken.keys()
            name = f"model of round {run.model().round} serves" if task_of(run).growable else "new senses serve"
            self._runner.reporter.say(f"The {name} from now on")
        self.offer(list(self._taken.values()))
        return int(not status)

    def stop(self) -> None:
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
    """Run one intake, as the child. Its standard input stays open for as long as the coordinator lives."""
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=_Order)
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
