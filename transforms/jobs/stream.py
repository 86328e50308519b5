"""Let the batch rounds take in what the stream has labelled.

Each intake is a child process that writes under the coordinator's lock: its memory is given back when it ends, and
it can be killed at any moment, as `grow` can.

`stream`: the coordinator. It holds the run's lock, feeds the pipeline, and says when to learn.
"""

import contextlib
import itertools
import logging
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import pyarrow.parquet as pq

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.forking import IMPORT_ROOT
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter, amount
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import check_files, open_run
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.lock import Claim, sole_writer
from sensegrow.bootstrap.storage.retrying import best_effort
from sensegrow.bootstrap.streaming.arrivals import SHARD, TAGGED, Arrival, Arrivals
from sensegrow.bootstrap.streaming.taking import Taken, Taker, Watcher
from sensegrow.bootstrap.streaming.tickets import Dispatcher, StreamSettings, TicketDesk

from ..runners.runner import Job, Runner
from ..stages.streaming import build_stream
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
        self, run: RunState, orders: StreamSettings, schedule: IntakeSchedule | None, claim: Claim, runner: Runner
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


_CLUSTER_LANES = 8
# Bytes, so that a backlog's first files do not wait for the copies of its last.
_COPIED_AT_FIRST = 4_000_000
_COPIED_AT_ONCE = 14_000_000
_WARNINGS_SHOWN = 5  # of one file
_STOP_SECONDS = 60.0


@dataclass
class Streamed:
    """The totals of one `stream` command."""

    files: int = 0
    rows: int = 0
    lost: int = 0
    intakes: int = 0


class _Coordinator:
    def __init__(
        self,
        run: RunState,
        orders: StreamSettings,
        desk: TicketDesk,
        watcher: Watcher,
        learner: IntakeScheduler,
        runner: Runner,
    ) -> None:
        self._watcher = watcher
        self._learner = learner
        self._strict = orders.options.strict
        self._arrivals = Arrivals(run.folder)
        self._dispatcher = Dispatcher(desk)
        self._reporter = runner.reporter
        self._arrivals.reading = orders.options
        self._taker = Taker(run, self._arrivals, orders.options, self._dispatcher.holds, runner.reporter.warn)
        self._ready: list[CorpusFile] = []
        self._losses: list[str] = []  # that the workers met
        self._streamed = Streamed()

    @property
    def streamed(self) -> Streamed:
        return replace(self._streamed, lost=self._streamed.lost + self._taker.lost + len(self._watcher.unreadable))

    @property
    def _has_backlog(self) -> bool:
        return bool(self._ready) or self._dispatcher.has_queue

    def resume(self) -> None:
        """Go on from wherever the last stream was cut off."""
        copied = self._arrivals.sweep()
        self._dispatcher.add(
            each for each in self._arrivals.by_digest.values() if each.rows is None and not each.replaced
        )
        self._learner.resume([each for each in copied if each.rows is not None])

    def _take_ready(self) -> None:
        taken = Taken()
        size = 0
        room = _COPIED_AT_ONCE if self._dispatcher.is_busy else _COPIED_AT_FIRST
        with files.deferred_flush():
            while self._ready and size < room and self._dispatcher.has_room:
                file = self._ready.pop()
                self._taker.take(file, taken)
                size += file.size
        self._arrivals.record(taken.arrivals, taken.seen)
        self._dispatcher.add(arrival for arrival in taken.arrivals if not arrival.replaced)
        self._learner.withdraw([arrival for arrival in taken.arrivals if arrival.replaced])

    def gather(self) -> None:
        done = []
        streamed = self._streamed
        for arrival, result in self._dispatcher.finished():
            for warning in result.warnings[:_WARNINGS_SHOWN]:
                self._reporter.warn(warning)
            streamed.lost += result.lost + result.failed
            if (result.lost or result.failed) and not self._losses:
                self._losses += result.warnings[:1]
            if not result.failed:
                done.append(replace(arrival, rows=result.rows, lost=result.lost))
                streamed.files, streamed.rows = streamed.files + 1, streamed.rows + result.rows
                self._reporter.say(f"{arrival.source}: {amount(result.rows, 'row')}")
        self._arrivals.record(done)
        self._learner.offer(done)

    def fault(self) -> SensegrowError | None:
        """The first loss or fault that `--strict` stops for, if any."""
        if not self._strict:
            return None
        losses = map(InputError, [*self._losses, *sorted(self._watcher.unreadable)])
        return next(itertools.chain(self._taker.faults, losses), None)

    def serve(self, job: Job, poll: float, stop: threading.Event) -> None:
        """Feed the job until `stop` is set. A fault ends it too, once the good files in hand are finished."""
        due = time.monotonic()
        pause = self._dispatcher.desk.pause
        while not stop.is_set():
            if self.fault() and not (self._ready or self._dispatcher.is_busy):
                return
            if time.monotonic() >= due and not self._has_backlog:  # a look at a full folder takes the workers' time
                due = time.monotonic() + poll
                if not self.fault():
                    self._ready = self._watcher.poll(self._arrivals.stamps)[::-1]
            self._take_ready()
            self._dispatcher.issue()
            until_due = pause if self._has_backlog else max(due - time.monotonic(), 0)
            if job.ends_within(min(until_due, pause if self._dispatcher.is_busy else 0.25)):
                raise SensegrowError(
                    "the streaming job was ended from outside; nothing is lost: start the stream again"
                )
            self.gather()
            self._streamed.intakes += self._learner.tend()


def _check(watch: str, run: RunState, orders: StreamSettings) -> None:
    run.model()
    check_files(run)
    if not files.is_folder(watch) and (files.is_local(watch) or files.exists(watch)):
        raise InputError(f"--watch {watch}: no such folder; make it first")
    if files.join(files.absolute(watch), "").startswith(run.path("")):
        raise InputError(f"--watch {watch} is the run or lies in it; give the folder that text arrives in")
    shards = [name for name in files.names(run.path(TAGGED)) if SHARD.fullmatch(name)]
    if shards:
        columns = files.parse_selectively(run.path(TAGGED, shards[0]), pq.read_schema).names
        if columns != task_of(run).label_schema(orders.options.keep).names:
            kept = ",".join(columns[len(task_of(run).label_schema(()).names) :])
            raise InputError(f'{run.path(TAGGED)} has the kept columns "{kept}"; give --keep "{kept}", or move it away')


def stream(
    watch: str,
    orders: StreamSettings,
    poll: float,
    settle: float,
    schedule: IntakeSchedule | None,
    runner: Runner,
    stop: threading.Event,
) -> Streamed:
    """Label the files that arrive in `watch` until `stop` is set. With no `schedule` the run does not learn."""
    runner.check_job([orders.run])
    open_run(orders.run)
    with sole_writer(orders.run) as claim:
        run = open_run(orders.run)
        _check(watch, run, orders)
        desk = TicketDesk(
            run.folder, uuid.uuid4().hex, runner.workers or (cores() if runner.is_local else _CLUSTER_LANES)
        )
        watcher = Watcher(watch, [run.folder, *run.given_places()], settle, runner.reporter.warn)
        with IntakeScheduler(run, orders, schedule, claim, runner) as learner:
            coordinator = _Coordinator(run, orders, desk, watcher, learner, runner)
            desk.open()
            coordinator.resume()
            if files.is_local(run.folder):
                os.makedirs(run.path(TAGGED), exist_ok=True)
            lenient = replace(
                orders, options=replace(orders.options, strict=False)
            )  # the coordinator does the stopping
            build = partial(build_stream, desk=desk, orders=lenient, local=runner.is_local)
            with runner.started("Streaming", build, desk.lanes, streaming=True) as job:
                runner.reporter.say(f"Watching {watch}; rows go to {run.path(TAGGED)}. Ctrl-C stops it.")
                try:
                    coordinator.serve(job, poll, stop)
                except BaseException:
                    with best_effort():
                        desk.close()
                    raise
                desk.close()
                learner.stop()
                if not job.ends_within(_STOP_SECONDS):
                    raise SensegrowError(
                        "the streaming job is slow to end; nothing is lost, and it takes no more files"
                    )
            lock.confirm_lease(run.folder)
            coordinator.gather()
        desk.clear()
    if fault := coordinator.fault():
        raise fault
    return coordinator.streamed
