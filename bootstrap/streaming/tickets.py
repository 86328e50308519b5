"""Share the labelling of a stream's files among workers, through files that every runner's workers can reach.

The coordinator issues *tickets*, each a few files to label, into *lanes*: numbered queues that one worker at a time
follows. The worker writes the labels to `tagged/`, and answers with a *receipt*. Tickets and receipts last for one
session. A file's shards depend on its content alone and are written atomically, so redoing a ticket repeats no row.
"""

import contextlib
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import msgspec
import numpy as np

from ..core.arrays import contains_hash, distinct
from ..core.settings import CorpusOptions
from ..corpus.batches import Counts, ReadTask, read_batches
from ..corpus.documents import Document, DocumentSet
from ..corpus.paths import CorpusFile
from ..evidence.votes import failure_message
from ..storage import files, ownership
from ..tagging.labeller import LabelledBatch
from ..tagging.labels import as_parquet, prune_dictionaries
from .arrivals import FOLDER, TAGGED, Arrival, entries_path, read_entries

_SESSION_FILE = re.compile(r"/[0-9a-f]{32}/(open|done-\d+|(ticket|receipt)-\d+-\d+|tries-[\w-]+)$")
_TICKETS_AHEAD = 2  # tickets in a lane, so that its worker never waits for the next
_MAX_TICKET_FILES = 400
_SHARDS_PER_STRIPE = 4  # lanes share a file only if each gets this many shards' worth of text
_WORTH_A_LANE = 500_000  # characters; less text is not spread over several lanes
SHARD_CHARACTERS = 8_000_000  # of text, whose labels go into one file


@dataclass(frozen=True)
class StreamSettings:
    """The run's folder and the options with which a stream's workers label."""

    run: str
    options: CorpusOptions
    min_confidence: float = 0.0
    trust_rules: bool = False
    encoder: bool = True


@dataclass(frozen=True)
class Ticket:
    """A worker's unit of work: some small files, or every nth batch (a *stripe*) of a large file."""

    arrivals: list[Arrival]
    stripe: int = 0  # of a file's batches, this ticket takes one in every `stripes`
    stripes: int = 1


@dataclass
class ArrivalResult:
    """The outcome of labelling one streamed file. The results of workers that share a file add up."""

    rows: int = 0
    lost: int = 0  # places that could not be read
    warnings: list[str] = field(default_factory=list)
    failed: bool = False  # as a whole: it could not be opened, or labelling it raised an error

    def __add__(self, other: "ArrivalResult") -> "ArrivalResult":
        return ArrivalResult(
            self.rows + other.rows, self.lost + other.lost, self.warnings + other.warnings, self.failed or other.failed
        )


@dataclass(frozen=True)
class TicketDesk:
    """The folder through which a stream's coordinator sends work (*tickets*) and its workers return results."""

    run: str
    session: str
    lanes: int

    @property
    def _sessions(self) -> str:
        return files.join(self.run, FOLDER, "sessions")

    @property
    def pause(self) -> float:
        """Seconds between polls for work or for a result. An object store charges for each request."""
        return 0.1 if files.is_local(self.run) else 0.5

    def _path(self, *name: object) -> str:
        return files.join(self._sessions, self.session, "-".join(map(str, name)))

    def open(self) -> None:
        """Start the session and clear earlier ones, which also ends the job of a coordinator that was killed."""
        self.clear()
        files.write(self._path("open"), b"")

    def clear(self) -> None:
        """Delete the files that coordinators and workers have exchanged in any of this run's stream sessions."""
        ownership.clear(self._sessions, _SESSION_FILE.search)

    def close(self) -> None:
        """Tell the workers to stop."""
        files.remove(self._path("open"))

    def is_open(self) -> bool:
        return files.exists(self._path("open"))

    def issue(self, lane: int, number: int, ticket: Ticket) -> None:
        """Write a unit of work into a worker's queue (`lane`), in which the units are numbered from 0."""
        files.write(self._path("ticket", lane, number), msgspec.json.encode(ticket))

    def has_ticket(self, lane: int, number: int) -> bool:
        return files.exists(self._path("ticket", lane, number))

    def ticket(self, lane: int, number: int) -> Ticket:
        """Read the unit of work with this number in a worker's queue (`lane`). Its result must be uncollected."""
        return msgspec.json.decode(files.read(self._path("ticket", lane, number)).to_pybytes(), type=Ticket)

    @contextlib.contextmanager
    def counting_tries(self, *what: object) -> Iterator[int]:
        """Record a try at the named work, and yield how many earlier tries raised an error or killed their worker."""
        path = self._path("tries", *what)
        earlier = int(files.read(path).to_pybytes()) if files.exists(path) else 0
        files.write(path, str(earlier + 1).encode())
        yield earlier
        files.remove(path)

    def answer(self, lane: int, number: int, results: list[ArrivalResult]) -> None:
        """Write the results, one per file, of the unit of work with this number in a worker's queue (`lane`)."""
        files.write(self._path("receipt", lane, number), msgspec.json.encode(results))

    def collect(self, lane: int, number: int) -> list[ArrivalResult] | None:
        """Return the results of a unit of work, and delete its files; None if the worker has not finished it.

        Collect the units of one worker's queue (`lane`) in the order of `number`.
        """
        path = self._path("receipt", lane, number)
        if not files.exists(path):
            return None
        results = msgspec.json.decode(files.read(path).to_pybytes(), type=list[ArrivalResult])
        files.write(self._path("done", lane), str(number + 1).encode())
        for done in (path, self._path("ticket", lane, number)):
            files.remove(done)
        return results

    def done(self, lane: int) -> int:
        """Return how many results were collected from a worker's queue, so that a restarted worker can resume there."""
        path = self._path("done", lane)
        return int(files.read(path).to_pybytes()) if files.exists(path) else 0


class Dispatcher:
    """Packs a stream's files into units of work, puts those in the workers' queues, and gathers each file's result."""

    def __init__(self, desk: TicketDesk) -> None:
        self.desk = desk
        self._queue: deque[Ticket] = deque()  # not yet issued
        self._lanes: list[deque[Ticket]] = [deque() for _ in range(desk.lanes)]  # issued, and not yet collected
        self._collected = [0] * desk.lanes
        self._unfinished: dict[str, tuple[int, ArrivalResult]] = {}  # by digest: stripes left, and the sum so far

    @property
    def is_busy(self) -> bool:
        return bool(self._unfinished)

    @property
    def has_room(self) -> bool:
        return len(self._queue) < _TICKETS_AHEAD * self.desk.lanes

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    def is_labelling(self, arrival: Arrival | None) -> bool:
        return arrival is not None and arrival.sha256 in self._unfinished

    def add(self, arrivals: Iterable[Arrival]) -> None:
        """Queue files for labelling. Small ones share a unit of work, and a large one is divided among several."""
        sized = [(arrival, arrival.file(self.desk.run).characters) for arrival in arrivals]
        fair_share = max(sum(size for _, size in sized) // self.desk.lanes + 1, _WORTH_A_LANE)
        group: list[Arrival] = []
        room = 0
        for arrival, size in sized:
            stripes = max(min(size // (_SHARDS_PER_STRIPE * SHARD_CHARACTERS), self.desk.lanes), 1)
            self._unfinished[arrival.sha256] = stripes, ArrivalResult()
            if stripes > 1:
                self._queue.extend(Ticket([arrival], stripe, stripes) for stripe in range(stripes))
                continue
            if room <= 0 or len(group) == _MAX_TICKET_FILES:
                group = []
                self._queue.append(Ticket(group))
                room = min(fair_share, SHARD_CHARACTERS)
            group.append(arrival)
            room -= size

    def issue(self) -> None:
        """Hand waiting units of work to the workers' queues that have room, the emptiest first."""
        for depth in range(_TICKETS_AHEAD):
            for lane, issued in enumerate(self._lanes):
                if self._queue and len(issued) == depth:
                    self.desk.issue(lane, self._collected[lane] + depth, self._queue[0])
                    issued.append(self._queue.popleft())

    def finished(self) -> Iterator[tuple[Arrival, ArrivalResult]]:
        """Collect the workers' new results, and yield each file that is now fully labelled, with its summed result."""
        for lane, issued in enumerate(self._lanes):
            while issued and (results := self.desk.collect(lane, self._collected[lane])) is not None:
                self._collected[lane] += 1
                for arrival, result in zip(issued.popleft().arrivals, results, strict=True):
                    stripes_left, total = self._unfinished.pop(arrival.sha256)
                    if stripes_left > 1:
                        self._unfinished[arrival.sha256] = stripes_left - 1, total + result
                    else:
                        yield arrival, total + result


@dataclass(frozen=True)
class _Shard:
    """The documents whose labels go into one file, and the running result of the streamed file that they are from."""

    path: str
    documents: list[Document]
    result: ArrivalResult


def _read_shards(
    arrival: Arrival,
    ticket: Ticket,
    settings: StreamSettings,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    result: ArrivalResult,
    entries: list[int],
) -> Iterator[_Shard]:
    """Yield a streamed file's new documents, in one batch per label file.

    Read errors are noted in `result`, and the hashes of all documents, new or not, are added to `entries`.
    """
    earlier = [read_entries(settings.run, digest) for digest in {arrival.after, arrival.continues} - {""}]
    counts = Counts()

    def is_new(_file: CorpusFile, document: Document, _batch: str) -> bool:
        entries.extend((document.entry, document.key))
        return document not in forgotten and not any(contains_hash(hashes, document.entry) for hashes in earlier)

    task = ReadTask(0, (arrival.file(settings.run),), SHARD_CHARACTERS, ticket.stripe, ticket.stripes)
    known = known.with_hashes(earlier) if known and earlier else known
    for name, documents in read_batches(task, settings.options, counts, is_new, language, known):
        yield _Shard(files.join(settings.run, TAGGED, f"{arrival.shard}-{name[-6:]}.parquet"), documents, result)
    result.failed = bool(counts.unopened)
    if ticket.stripe == 0:
        result.lost = counts.lost
        result.warnings[:0] = counts.warnings


def _label_and_write(shards: list[_Shard], label: Callable[[list[Document]], LabelledBatch]) -> None:
    labelled = label([document for shard in shards for document in shard.documents])
    done = 0
    shards[0].result.warnings += [failure_message(rule, *failure) for rule, failure in labelled.failures.items()]
    contents = {}
    for shard in shards:
        first, stop = labelled.offsets[[done, done + len(shard.documents)]].tolist()
        done += len(shard.documents)
        shard.result.rows += stop - first
        if first == stop:
            files.remove(shard.path)  # a shorter version may have had rows here
        else:
            rows = labelled.table if len(shards) == 1 else prune_dictionaries(labelled.table[first:stop])
            contents[shard.path] = as_parquet(rows)
    files.write_all(contents)


def label_ticket(
    ticket: Ticket,
    settings: StreamSettings,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    label: Callable[[list[Document]], LabelledBatch],
    should_continue: Callable[[], bool],
) -> list[ArrivalResult] | None:
    """Label the files of a unit of work into `tagged/`. Return their results, or None if `should_continue` is false.

    Small files are labelled in one batch. `known` has the hashes by which readers recognise a file whose text must be
    extracted as an older release did.
    """
    results = [ArrivalResult() for _ in ticket.arrivals]
    size = 0
    waiting: list[_Shard] = []
    entries: dict[str, list[int]] = {entries_path(settings.run, arrival.sha256): [] for arrival in ticket.arrivals}
    for arrival, result, arrival_entries in zip(ticket.arrivals, results, entries.values(), strict=True):
        for shard in _read_shards(arrival, ticket, settings, forgotten, known, language, result, arrival_entries):
            waiting.append(shard)
            size += sum(len(document.text) for document in shard.documents)
            if size >= SHARD_CHARACTERS:
                if not should_continue():
                    return None
                _label_and_write(waiting, label)
                waiting = []
                size = 0
    if waiting:
        _label_and_write(waiting, label)
    if ticket.stripe == 0:
        files.write_all({path: distinct(np.array(hashes, "<u8")).tobytes() for path, hashes in entries.items()})
    return results
