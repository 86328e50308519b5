"""The ledger: which documents a run has read, identified by hashes of their content.

It has one line for each window of each document in each file. A run "holds" a document that it labels and learns
from, as opposed to a duplicate, a replaced version or a forgotten one. A large ledger is stored in parts, and no
process loads the lines of more than one part.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import msgspec
import numpy as np

from ..core.arrays import (
    Array,
    Ints,
    Mask,
    distinct,
    doubled_until,
    find,
    first_occurrence_indices,
    mask_at,
    rank_in_run,
)
from ..core.hashing import hash_pair, mix
from ..storage import bundles, files

NO_SHARD = -1
LEDGER = "ledger"  # the stem of its files' names
PART_BYTES = 6_000_000  # some 130,000 lines
_COLUMN_DTYPES = (np.int32, np.uint64, np.uint64, np.uint64, np.int32, bool, np.int32, np.int8)
_NO_ENTRIES = np.zeros(0, np.uint64)


class Standing(IntEnum):
    """The status of a line of the ledger. The numbers are stored."""

    HELD = 0  # the run uses this document
    COPY = 1  # a duplicate of a held document, or already outdated when it was read
    REPLACED = 2  # by a record with the same id, or by the whole of a document that was cut short
    FORGOTTEN = 3  # removed at the user's request, and never to be taken in again
    STILL_THERE = 4  # a copy that was also in every version read at its path since its previous line there


@dataclass(frozen=True)
class LedgerInputs:
    """What the ledger needs to know about a run's input files. Each array has the shape (files,)."""

    path: Ints  # a hash of the path
    content: Ints  # a hash of the content
    previous: Ints  # the `content` of the file last read at the same path before this intake
    extends: Ints  # for a file of this intake, the `content` of an earlier file that is a prefix of it; or 0

    @cached_property
    def turn(self) -> Ints:
        """For each file, the number of files that were read at the same path before it."""
        order = np.argsort(self.path, kind="stable")
        turn = np.empty(len(order), np.int64)
        turn[order] = rank_in_run(self.path[order])
        return turn


@dataclass(frozen=True)
class Ledger:
    """A table with a line for each window of each document in each file read. Each array has the shape (lines,).

    No shard has the same entry twice.
    """

    file: Ints  # index into the run's inputs
    entry: Ints  # `Document.entry`
    name: Ints  # a hash of the record's own id, or 0
    version: Ints  # `Document.version`
    characters: Ints  # the window's length
    first: Mask  # whether it is its document's first window
    shard: Ints  # the shard that has its prepared text, or NO_SHARD
    standing: Ints  # a `Standing`

    @staticmethod
    def of(columns: Sequence[Sequence[int]]) -> "Ledger":
        """Build a ledger from one sequence of values for each field."""
        return Ledger(*(np.array(column, dtype) for column, dtype in zip(columns, _COLUMN_DTYPES, strict=True)))

    @staticmethod
    def empty() -> "Ledger":
        return Ledger.of([[]] * len(_COLUMN_DTYPES))

    @staticmethod
    def of_forgotten(hashes: Ints, file: int) -> "Ledger":
        """Build a ledger that marks the documents with these entries or keys as forgotten, all in one file."""
        count = len(hashes)
        zeros = [0] * count
        shards = [NO_SHARD] * count
        standings = [Standing.FORGOTTEN] * count
        return Ledger.of([[file] * count, hashes.tolist(), zeros, zeros, zeros, zeros, shards, standings])

    @staticmethod
    def join(parts: Sequence["Ledger"]) -> "Ledger":
        """Concatenate the lines of any number of ledgers."""
        columns_by_part = [part._columns() for part in [Ledger.empty(), *parts]]
        return Ledger(*map(np.concatenate, zip(*columns_by_part, strict=True)))

    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in dataclasses.fields(self)]

    def __getitem__(self, chosen: Ints | Mask) -> "Ledger":
        return Ledger(*(column[chosen] for column in self._columns()))

    @cached_property
    def held(self) -> Mask:
        """A mask of the lines whose documents the run uses."""
        return self.standing == Standing.HELD

    @cached_property
    def key(self) -> Ints:
        """Each line's `Document.key`, which stays the same when only a record's other fields change."""
        return self.entry ^ self.version

    def marked(self, lines: Mask, standing: Standing) -> "Ledger":
        """Return a copy in which the masked lines have this standing."""
        return dataclasses.replace(self, standing=np.where(lines, standing, self.standing).astype(np.int8))

    def unprepared(self, lines: Mask) -> "Ledger":
        """Return a copy in which the masked lines have no shard."""
        return dataclasses.replace(self, shard=np.where(lines, NO_SHARD, self.shard).astype(np.int32))

    @property
    def spread(self) -> Ints:
        """Each line's partitioning hash, which all the versions and copies of a document share."""
        return mix(np.where(self.name > 0, self.name, self.entry))

    def is_among(self, hashes: Ints) -> Mask:
        """Return a mask of the lines whose entry or key is one of `hashes`."""
        return np.isin(self.entry, hashes) | np.isin(self.key, hashes)

    def with_new(self, new: "Ledger", inputs: LedgerInputs, forgotten: Ints, replace_by_id: bool) -> "Ledger":
        """Append the lines of newly read files, and decide which are held, which are copies, and what they replace.

        A new line has a shard only if its document was unknown. `forgotten` has entries and keys. A record that its
        file already had when it was last read does not count as new, even if another has replaced it since.
        """
        seen_here = np.isin(
            hash_pair(new.entry, inputs.previous[new.file]), hash_pair(self.entry, inputs.content[self.file])
        )
        is_fresh = ~seen_here & ~new.is_among(forgotten)
        has_held_id = replace_by_id & (new.name > 0) & np.isin(new.name, self.name[self.held])
        winners = self._last_versions(new[has_held_id & is_fresh])
        replaced = np.isin(self.name, winners.name) | self._cut_short(new, inputs)
        old = self.marked(self.held & replaced, Standing.REPLACED)

        versions = np.concatenate([winners.version, old._new_versions(new[~has_held_id & is_fresh])])
        wanted = (new.shard != NO_SHARD) & ((new.name == 0) | np.isin(new.version, versions))
        held = np.flatnonzero(wanted)[first_occurrence_indices(new.entry[wanted])]
        return Ledger.join([old, new.marked(~mask_at(held, len(wanted)), Standing.COPY)])

    def _last_versions(self, new: "Ledger") -> "Ledger":
        """Return the last of the `new` lines with each record id, unless that version is already held."""
        backwards = new[np.arange(len(new.entry))[::-1]]
        last = backwards[first_occurrence_indices(backwards.name)]
        return last[~np.isin(last.version, self.version[self.held])]

    def _new_versions(self, new: "Ledger") -> Ints:
        """Return the versions in `new` that bring new text. One that differs only in kept fields is a copy."""
        first = new[first_occurrence_indices(new.key)]
        return first.version[~np.isin(first.key, self.key[self.held])]

    def _cut_short(self, new: "Ledger", inputs: LedgerInputs) -> Mask:
        """Return a mask of the lines read from the unfinished end of a file that a new file extends.

        They are the lines that the longer file lacks. A document that some other file also has is taken to be whole.
        """
        extended = np.isin(inputs.content[self.file], inputs.extends[inputs.extends > 0])
        return extended & ~np.isin(self.entry, new.entry) & ~np.isin(self.entry, self.entry[~extended])

    def _order_by_entry_and_path(self, inputs: LedgerInputs) -> tuple[Ints, Mask]:
        """Return the order by entry, path and file, and a mask in that order of lines that repeat an entry and path."""
        path = inputs.path[self.file]
        order = np.lexsort((~self.held, self.file, path, self.entry))
        return order, rank_in_run(hash_pair(self.entry, path)[order]) > 0

    def without_old_copies(self, inputs: LedgerInputs) -> "Ledger":
        """Drop redundant lines, so that a document which stays in a file has two however often the file is reread.

        The first line and the last stand for all the versions of the file between them.
        """
        order, follows = self._order_by_entry_and_path(inputs)
        standing = self.standing[order]
        gap = np.diff(inputs.turn[self.file[order]], prepend=0)
        is_copy = follows & (standing == Standing.COPY) & (self.shard[order] == NO_SHARD)
        still_there = (is_copy & (gap <= 1)) | (standing == Standing.STILL_THERE)
        redundant = still_there & np.append(still_there[1:] & follows[1:], False)
        marked = self.marked(mask_at(order[still_there], len(order)), Standing.STILL_THERE)
        return marked[~mask_at(order[redundant], len(order))]

    def _in_files(self, files: Sequence[int], inputs: LedgerInputs) -> Mask:
        """Return a mask of the lines whose documents were in any of these files, also where that line was dropped."""
        in_files = np.isin(self.file, files)
        order, _ = self._order_by_entry_and_path(inputs)
        spans = np.flatnonzero(self.standing[order] == Standing.STILL_THERE)
        first = order[spans - 1]
        last = order[spans]
        by_path = np.argsort(inputs.path, kind="stable")
        running_count = np.empty(len(by_path), np.int64)  # of the given files, in order of path and then of reading
        running_count[by_path] = np.cumsum(np.isin(by_path, files))
        in_files[last] |= running_count[self.file[last]] > running_count[self.file[first]]
        return in_files

    def forgetting(self, files: Sequence[int], inputs: LedgerInputs, hashes: Ints) -> "Ledger":
        """Mark as forgotten every copy of the documents that have these entries or keys, or were in these files."""
        hashes = np.concatenate([hashes, self.key[self._in_files(files, inputs)]])
        return self.marked(self.is_among(hashes), Standing.FORGOTTEN)


def ledger_part_count(size: int, at_least: int = 1) -> int:
    """Return the number of parts for a ledger of `size` bytes. It only ever doubles, so that parts split in two."""
    return doubled_until(max(at_least, 1), size / PART_BYTES)


def store_index(parts: Sequence[str], folder: str) -> str:
    """Return the name of the file that stands for a ledger: its only part, or a newly stored JSON list of its parts."""
    return parts[0] if len(parts) == 1 else bundles.store_file(msgspec.json.encode(parts), folder, LEDGER, "json")


@dataclass(frozen=True)
class StoredLedger:
    """A ledger in a run's folder. Iterating over it loads one part at a time."""

    folder: str
    name: str = ""  # from `store_index`; empty until the run has read some text

    @cached_property
    def parts(self) -> list[str]:
        """The file names of the parts. A line is in the part given by its `spread` modulo their number."""
        if not self.name.endswith(".json"):
            return [self.name] if self.name else []
        path = files.join(self.folder, self.name)
        with files.reporting_damage(path):
            return msgspec.json.decode(files.read(path).to_pybytes(), type=list[str])

    def _load(self, name: str) -> Ledger:
        return bundles.load(Ledger, files.join(self.folder, name))

    def __iter__(self) -> Iterator[Ledger]:
        return map(self._load, self.parts)

    def part(self, number: int, count: int) -> Ledger:
        """Load the lines of part `number` of `count`, which must be a multiple of the number of stored parts."""
        if not self.parts:
            return Ledger.empty()
        lines = self._load(self.parts[number % len(self.parts)])
        return lines if count == len(self.parts) else lines[lines.spread % np.uint64(count) == number]

    def held(self) -> Ints:
        """Return the sorted entries of the documents that the run uses: not copies, replaced or forgotten ones."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.entry[part.held] for part in self)]))

    def forgotten(self) -> Ints:
        """Return the entries and the keys of the forgotten documents, sorted together."""
        hashes: list[Ints] = [_NO_ENTRIES]
        for part in self:
            lines = part[part.standing == Standing.FORGOTTEN]
            hashes += [lines.entry, lines.key]
        return distinct(np.concatenate(hashes))

    def keys(self) -> Ints:
        """Return the sorted keys of all the documents that the run has read, even if replaced or forgotten since."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.key for part in self)]))

    @cached_property
    def _held_shards(self) -> tuple[Ints, Ints]:
        """The sorted entries of the held documents, and their shards with NO_SHARD appended for the index -1."""
        held = [
            (_NO_ENTRIES, np.zeros(0, np.int32)),
            *((part.entry[part.held], part.shard[part.held]) for part in self),
        ]
        entry, shard = map(np.concatenate, zip(*held, strict=True))
        entries, line = np.unique(entry, return_index=True)
        return entries, np.append(shard[line], NO_SHARD)

    def shards_of(self, entries: Ints) -> tuple[Mask, Ints]:
        """Return a mask of the document entries that the run holds, and the shard of each (or NO_SHARD)."""
        held, shards = self._held_shards
        index = find(held, entries)
        return index >= 0, shards[index]
