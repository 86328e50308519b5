"""`stream`: the coordinator. It holds the run's lock, feeds the pipeline, and says when to learn."""

import itertools
import os
import threading
import time
import uuid
from dataclasses import dataclass, replace
from functools import partial

import pyarrow.parquet as pq

from sensegrow.bootstrap.core.errors import InputError, SensegrowError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import check_files, open_run
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.retrying import best_effort
from sensegrow.bootstrap.streaming.arrivals import SHARD, TAGGED, Arrivals
from sensegrow.bootstrap.streaming.dispatch import Dispatcher
from sensegrow.bootstrap.streaming.taking import Taken, Taker
from sensegrow.bootstrap.streaming.tickets import Desk, Orders
from sensegrow.bootstrap.streaming.watching import Watcher

from ..runners.job import Job
from ..runners.runner import Runner
from ..stages.streaming import build_stream
from .stream_intakes import IntakeSchedule, IntakeScheduler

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
        self, run: RunState, orders: Orders, desk: Desk, watcher: Watcher, learner: IntakeScheduler, runner: Runner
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


def _check(watch: str, run: RunState, orders: Orders) -> None:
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
    orders: Orders,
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
        desk = Desk(run.folder, uuid.uuid4().hex, runner.workers or (cores() if runner.is_local else _CLUSTER_LANES))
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
