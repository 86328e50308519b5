"""Label a ticket's files into `tagged/`.

A file's shards depend on its content alone, and each is written whole, so doing a ticket again repeats no row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core.arrays import contains_hash, distinct
from ..corpus.batches import Counts, ReadTask, read_batches
from ..corpus.documents import Document, DocumentSet
from ..corpus.paths import CorpusFile
from ..evidence.votes import failure_message
from ..storage import files
from ..tagging.labelling import Labelled
from ..tagging.labels import as_parquet, compact
from .arrivals import TAGGED, Arrival, entries_path, read_entries
from .tickets import Orders, Result, Ticket

SHARD_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class _Piece:
    """The documents of one shard."""

    path: str
    documents: list[Document]
    result: Result


def _pieces(
    arrival: Arrival,
    ticket: Ticket,
    orders: Orders,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    result: Result,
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
    orders: Orders,
    forgotten: DocumentSet,
    known: DocumentSet,
    language: str | None,
    label: Callable[[list[Document]], Labelled],
    goes_on: Callable[[], bool],
) -> list[Result] | None:
    """The result of each arrival, or None if `goes_on` said to stop first. Small files are labelled together.

    `known` is as `RunFolder.known_from_earlier` gives it.
    """
    results = [Result() for _ in ticket.arrivals]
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
