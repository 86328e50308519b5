"""How the stream's coordinator and its workers talk: through files, which every runner's workers can reach.

A *lane* is a numbered row of tickets, which one worker at a time follows. A ticket is some arrivals; its receipt says
what became of them. Both last for one session only.

Deal arrivals out to the lanes, and gather what became of them.

Label a ticket's files into `tagged/`.

A file's shards depend on its content alone, and each is written whole, so doing a ticket again repeats no row.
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
from ..tagging.labelling import Labelled
from ..tagging.labels import as_parquet, compact
from .arrivals import FOLDER, TAGGED, Arrival, entries_path, read_entries

_OF_A_SESSION = re.compile(r"/[0-9a-f]{32}/(open|done-\d+|(ticket|receipt)-\d+-\d+|tries-[\w-]+)$")


@dataclass(frozen=True)
class StreamSettings:
    """The run and the options that a worker labels with."""

    run: str
    options: CorpusOptions
    min_confidence: float = 0.0
    trust_rules: bool = False
    encoder: bool = True


@dataclass(frozen=True)
class Ticket:
    arrivals: list[Arrival]
    stripe: int = 0  # several lanes share a large file
    stripes: int = 1


@dataclass
class ArrivalResult:
    """What became of one arrival."""

    rows: int = 0
    lost: int = 0
    warnings: list[str] = field(default_factory=list)
    failed: bool = False  # for a reason that the readers do not know


@dataclass(frozen=True)
class TicketDesk:
    run: str
    session: str
    lanes: int

    @property
    def sessions(self) -> str:
        return files.join(self.run, FOLDER, "sessions")

    @property
    def pause(self) -> float:
        """Seconds between two looks for a ticket or a receipt. A store charges for each."""
        return 0.1 if files.is_local(self.run) else 0.5

    def _path(self, *name: object) -> str:
        return files.join(self.sessions, self.session, "-".join(map(str, name)))

    def open(self) -> None:
        """Start the session and clear earlier ones, which also ends the job of a coordinator that was killed."""
        self.clear()
        files.write(self._path("open"), b"")

    def clear(self) -> None:
        ownership.clear(self.sessions, _OF_A_SESSION.search)

    def close(self) -> None:
        files.remove(self._path("open"))

    def is_open(self) -> bool:
        return files.exists(self._path("open"))

    def issue(self, lane: int, number: int, ticket: Ticket) -> None:
        files.write(self._path("ticket", lane, number), msgspec.json.encode(ticket))

    def has_ticket(self, lane: int, number: int) -> bool:
        return files.exists(self._path("ticket", lane, number))

    def ticket(self, lane: int, number: int) -> Ticket:
        return msgspec.json.decode(files.read(self._path("ticket", lane, number)).to_pybytes(), type=Ticket)

    @contextlib.contextmanager
    def trying(self, *what: object) -> Iterator[int]:
        """Gives the number of earlier tries at something that did not end, because they raised or their worker died."""
        path = self._path("tries", *what)
        earlier = int(files.read(path).to_pybytes()) if files.exists(path) else 0
        files.write(path, str(earlier + 1).encode())
        yield earlier
        files.remove(path)

    def answer(self, lane: int, number: int, results: list[ArrivalResult]) -> None:
        files.write(self._path("receipt", lane, number), msgspec.json.encode(results))

    def collect(self, lane: int, number: int) -> list[ArrivalResult] | None:
        """A ticket's results, or None if its receipt has not come. A lane's receipts are collected in order."""
        path = self._path("receipt", lane, number)
        if not files.exists(path):
            return None
        results = msgspec.json.decode(files.read(path).to_pybytes(), type=list[ArrivalResult])
        files.write(self._path("done", lane), str(number + 1).encode())
        for done in (path, self._path("ticket", lane, number)):
            files.remove(done)
        return results

    def done(self, lane: int) -> int:
        """How many of a lane's tickets are gone. A runner that recovers from a failure may start a lane anew."""
        path = self._path("done", lane)
        return int(files.read(path).to_pybytes()) if files.exists(path) else 0


_AHEAD = 2  # tickets in a lane, so that its worker never waits for the next
_MOST_FILES = 400  # in a ticket
_LARGE = 4  # shards' worth of text for each lane that shares a file
_WORTH_A_LANE = 500_000  # characters


@dataclass
class Dispatcher:
    desk: TicketDesk
    _queue: deque[Ticket] = field(default_factory=deque)
    _unfinished: dict[str, tuple[int, ArrivalResult]] = field(
        default_factory=dict
    )  # by digest: stripes left, and the sum

    def __post_init__(self) -> None:
        self._lanes: list[deque[Ticket]] = [deque() for _ in range(self.desk.lanes)]
        self._collected = [0] * self.desk.lanes

    @property
    def is_busy(self) -> bool:
        return bool(self._unfinished)

    @property
    def has_room(self) -> bool:
        return len(self._queue) < _AHEAD * self.desk.lanes

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    def holds(self, arrival: Arrival | None) -> bool:
        return arrival is not None and arrival.sha256 in self._unfinished

    def add(self, arrivals: Iterable[Arrival]) -> None:
        sized = [(each, each.file(self.desk.run).characters) for each in arrivals]
        even = max(sum(size for _, size in sized) // self.desk.lanes + 1, _WORTH_A_LANE)
        group: list[Arrival] = []
        room = 0
        for arrival, size in sized:
            stripes = max(min(size // (_LARGE * SHARD_CHARACTERS), self.desk.lanes), 1)
            self._unfinished[arrival.sha256] = stripes, ArrivalResult()
            if stripes > 1:
                self._queue.extend(Ticket([arrival], stripe, stripes) for stripe in range(stripes))
                continue
            if room <= 0 or len(group) == _MOST_FILES:
                group = []
                self._queue.append(Ticket(group))
                room = min(even, SHARD_CHARACTERS)
            group.append(arrival)
            room -= size

    def issue(self) -> None:
        for depth in range(_AHEAD):
            for lane, held in enumerate(self._lanes):
                if self._queue and len(held) == depth:
                    self.desk.issue(lane, self._collected[lane] + depth, self._queue[0])
                    held.append(self._queue.popleft())

    def finished(self) -> Iterator[tuple[Arrival, ArrivalResult]]:
        for lane, held in enumerate(self._lanes):
            while held and (results := self.desk.collect(lane, self._collected[lane])) is not None:
                self._collected[lane] += 1
                for arrival, part in zip(held.popleft().arrivals, results, strict=True):
                    left, total = self._unfinished.pop(arrival.sha256)
                    total = ArrivalResult(
                        total.rows + part.rows,
                        total.lost + part.lost,
                        total.warnings + part.warnings,
                        total.failed or part.failed,
                    )
                    if left > 1:
                        self._unfinished[arrival.sha256] = left - 1, total
                    else:
                        yield arrival, total


SHARD_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class _Piece:
    """The documents of one shard."""

    path: str
    documents: list[Document]
    result: ArrivalResult


def _pieces(
    arrival: Arrival,
    ticket: Ticket,
    orders: StreamSettings,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    result: ArrivalResult,
    entries: list[int],
) -> Iterator[_Piece]:
    """`result` and `entries` are filled in as the file is read."""
    earlier = [read_entries(orders.run, digest) for digest in {arrival.after, arrival.continues} - {""}]
    counts = Counts()

    def is_new(_file: CorpusFile, document: Document, _batch: str) -> bool:
        entries.extend((document.entry, document.key))
        return document not in forgotten and not any(contains_hash(hashes, document.entry) for hashes in earlier)

    task = ReadTask(0, (arrival.file(orders.run),), SHARD_CHARACTERS, ticket.stripe, ticket.stripes)
    known = known.with_hashes(earlier) if known and earlier else known
    for name, documents in read_batches(task, orders.options, counts, is_new, language, known):
        yield _Piece(files.join(orders.run, TAGGED, f"{arrival.shard}-{name[-6:]}.parquet"), documents, result)
    result.failed = bool(counts.unopened)
    if ticket.stripe == 0:
        result.lost = counts.lost
        result.warnings[:0] = counts.warnings


def _write(pieces: list[_Piece], label: Callable[[list[Document]], Labelled]) -> None:
    labelled = label([document for piece in pieces for document in piece.documents])
    done = 0
    pieces[0].result.warnings += [failure_message(rule, *failure) for rule, failure in labelled.failures.items()]
    shards = {}
    for piece in pieces:
        first, stop = labelled.offsets[[done, done + len(piece.documents)]].tolist()
        done += len(piece.documents)
        piece.result.rows += stop - first
        if first == stop:
            files.remove(piece.path)  # a shorter version may have had rows here
        else:
            shards[piece.path] = as_parquet(labelled.table if len(pieces) == 1 else compact(labelled.table[first:stop]))
    files.write_all(shards)


def label_ticket(
    ticket: Ticket,
    orders: StreamSettings,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    label: Callable[[list[Document]], Labelled],
    goes_on: Callable[[], bool],
) -> list[ArrivalResult] | None:
    """The result of each arrival, or None if `goes_on` said to stop first. Small files are labelled together.

    `known` is as `RunFolder.known_from_earlier` gives it.
    """
    results = [ArrivalResult() for _ in ticket.arrivals]
    size = 0
    waiting: list[_Piece] = []
    entries = {entries_path(orders.run, each.sha256): list[int]() for each in ticket.arrivals}
    for arrival, result, own in zip(ticket.arrivals, results, entries.values(), strict=True):
        for piece in _pieces(arrival, ticket, orders, forgotten, known, language, result, own):
            waiting.append(piece)
            size = size + sum(len(document.text) for document in piece.documents)
            if size >= SHARD_CHARACTERS:
                if not goes_on():
                    return None
                _write(waiting, label)
                waiting = []
                size = 0
    if waiting:
        _write(waiting, label)
    if ticket.stripe == 0:
        files.write_all({path: distinct(np.array(own, "<u8")).tobytes() for path, own in entries.items()})
    return results
