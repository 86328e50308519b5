"""`stream`: the coordinator, which holds the run's lock, feeds new files to the pipeline, and schedules learning."""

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
from sensegrow.bootstrap.streaming.taking import FileTaker, TakenFiles, Watcher
from sensegrow.bootstrap.streaming.tickets import Dispatcher, StreamSettings, TicketDesk

from ..runners.runner import Job, Runner
from ..stages.streaming import build_stream
from .stream_intake import IntakeSchedule, IntakeScheduler

_CLUSTER_LANES = 8
# Bytes copied in one pass while the workers are idle or busy, so that a backlog's first files start early.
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
        settings: StreamSettings,
        desk: TicketDesk,
        watcher: Watcher,
        scheduler: IntakeScheduler,
        runner: Runner,
    ) -> None:
        self._watcher = watcher
        self._scheduler = scheduler
        self._strict = settings.options.strict
        self._arrivals = Arrivals(run.folder)
        self._dispatcher = Dispatcher(desk)
        self._warn = runner.reporter.warn
        self._say = runner.reporter.say
        self._arrivals.reading = settings.options
        self._taker = FileTaker(run, self._arrivals, settings.options, self._dispatcher.is_labelling, self._warn)
        self._ready: list[CorpusFile] = []
        self._worker_losses: list[str] = []
        self._streamed = Streamed()

    @property
    def streamed(self) -> Streamed:
        return replace(self._streamed, lost=self._streamed.lost + self._taker.lost + len(self._watcher.unreadable))

    @property
    def _has_backlog(self) -> bool:
        return bool(self._ready) or self._dispatcher.has_queue

    def resume(self) -> None:
        """Queue the files that the last stream copied but did not label, or labelled but did not learn from."""
        copied = self._arrivals.sweep()
        self._dispatcher.add(arrival for arrival in self._arrivals.current() if arrival.rows is None)
        self._scheduler.resume([arrival for arrival in copied if arrival.rows is not None])

    def _take_ready(self) -> None:
        taken = TakenFiles()
        size = 0
        room = _COPIED_AT_ONCE if self._dispatcher.is_busy else _COPIED_AT_FIRST
        with files.deferred_flush():
            while self._ready and size < room and self._dispatcher.has_room:
                file = self._ready.pop()
                self._taker.take(file, taken)
                size += file.size
        self._arrivals.record(taken.arrivals, taken.seen)
        self._dispatcher.add(arrival for arrival in taken.arrivals if not arrival.replaced)
        self._scheduler.withdraw([arrival for arrival in taken.arrivals if arrival.replaced])

    def gather(self) -> None:
        """Report and record the files that the workers have finished, and queue them for learning."""
        done = []
        streamed = self._streamed
        for arrival, result in self._dispatcher.finished():
            for warning in result.warnings[:_WARNINGS_SHOWN]:
                self._warn(warning)
            streamed.lost += result.lost
            if (result.lost or result.failed) and not self._worker_losses:
                self._worker_losses += result.warnings[:1]
            if result.failed:
                streamed.lost += 1
            else:
                done.append(replace(arrival, rows=result.rows, lost=result.lost))
                streamed.files += 1
                streamed.rows += result.rows
                self._say(f"{arrival.source}: {amount(result.rows, 'row')}")
        self._arrivals.record(done)
        self._scheduler.offer(done)

    def fault(self) -> SensegrowError | None:
        """Return the first error at which `--strict` stops, if any."""
        if not self._strict:
            return None
        losses = map(InputError, [*self._worker_losses, *sorted(self._watcher.unreadable)])
        return next(itertools.chain(self._taker.faults, losses), None)

    def serve(self, job: Job, poll: float, stop: threading.Event) -> None:
        """Feed the job until `stop` is set, or until a `--strict` error has come and the files under way are done."""
        due = time.monotonic()
        pause = self._dispatcher.desk.pause
        while not stop.is_set():
            if self.fault() and not (self._ready or self._dispatcher.is_busy):
                return
            if time.monotonic() >= due and not self._has_backlog:  # listing a full folder slows the workers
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
            if self._scheduler.advance():
                self._streamed.intakes += 1


def _check_stream(watch: str, run: RunState, settings: StreamSettings) -> None:
    run.model()
    check_files(run)
    if not files.is_folder(watch) and (files.is_local(watch) or files.exists(watch)):
        raise InputError(f"--watch {watch}: no such folder; make it first")
    if files.join(files.absolute(watch), "").startswith(run.path("")):
        raise InputError(f"--watch {watch} is the run or lies in it; give the folder that text arrives in")
    shards = [name for name in files.names(run.path(TAGGED)) if SHARD.fullmatch(name)]
    if shards:
        columns = files.parse_selectively(run.path(TAGGED, shards[0]), pq.read_schema).names
        if columns != task_of(run).label_schema(settings.options.keep).names:
            kept = ",".join(columns[len(task_of(run).label_schema(()).names) :])
            raise InputError(f'{run.path(TAGGED)} has the kept columns "{kept}"; give --keep "{kept}", or move it away')


def stream(
    watch: str,
    settings: StreamSettings,
    poll: float,
    settle: float,
    schedule: IntakeSchedule | None,
    runner: Runner,
    stop: threading.Event,
) -> Streamed:
    """Label the files that arrive in `watch` until `stop` is set. With no `schedule` the run does not learn."""
    runner.check_job([settings.run])
    open_run(settings.run)
    with sole_writer(settings.run) as claim:
        run = open_run(settings.run)
        _check_stream(watch, run, settings)
        lanes = runner.workers or (cores() if runner.is_local else _CLUSTER_LANES)
        desk = TicketDesk(run.folder, uuid.uuid4().hex, lanes)
        watcher = Watcher(watch, [run.folder, *run.given_places()], settle, runner.reporter.warn)
        with IntakeScheduler(run, settings, schedule, claim, runner) as scheduler:
            coordinator = _Coordinator(run, settings, desk, watcher, scheduler, runner)
            desk.open()
            coordinator.resume()
            if files.is_local(run.folder):
                os.makedirs(run.path(TAGGED), exist_ok=True)
            # Under `--strict` the coordinator stops the stream, and the workers do not.
            lenient = replace(settings, options=replace(settings.options, strict=False))
            build = partial(build_stream, desk=desk, settings=lenient, local=runner.is_local)
            with runner.started("Streaming", build, desk.lanes, streaming=True) as job:
                runner.reporter.say(f"Watching {watch}; rows go to {run.path(TAGGED)}. Ctrl-C stops it.")
                try:
                    coordinator.serve(job, poll, stop)
                except BaseException:
                    with best_effort():
                        desk.close()
                    raise
                desk.close()
                scheduler.stop()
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
