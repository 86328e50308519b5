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
    """The status of a document that a run has read: in use, duplicate, replaced or removed. The numbers are stored."""

    HELD = 0  # the run uses this document
    COPY = 1  # a duplicate of a held document, or already outdated when it was read
    REPLACED = 2  # by a record with the same id, or by the whole of a document that was cut short
    FORGOTTEN = 3  # removed at the user's request, and never to be taken in again
    STILL_THERE = 4  # a copy that was also in every version read at its path since its previous line there


@dataclass(frozen=True)
class LedgerInputs:
    """Hashes of the paths and contents of a run's input files, to track their versions. Each array is (files,)."""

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
    """The table of the documents that a run has read, with a line for each window of each document in each file.

    Each array has the shape (lines,). No shard has the same `entry` hash twice.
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
        """Build the table from one sequence of values for each field, in the order of the fields."""
        return Ledger(*(np.array(column, dtype) for column, dtype in zip(columns, _COLUMN_DTYPES, strict=True)))

    @staticmethod
    def empty() -> "Ledger":
        return Ledger.of([[]] * len(_COLUMN_DTYPES))

    @staticmethod
    def of_forgotten(hashes: Ints, file: int) -> "Ledger":
        """Build a table that marks the documents with these hashes as removed, all under input number `file`."""
        count = len(hashes)
        zeros = [0] * count
        shards = [NO_SHARD] * count
        standings = [Standing.FORGOTTEN] * count
        return Ledger.of([[file] * count, hashes.tolist(), zeros, zeros, zeros, zeros, shards, standings])

    @staticmethod
    def join(parts: Sequence["Ledger"]) -> "Ledger":
        """Concatenate any number of tables of read documents into one."""
        columns_by_part = [part._columns() for part in [Ledger.empty(), *parts]]
        return Ledger(*map(np.concatenate, zip(*columns_by_part, strict=True)))

    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in dataclasses.fields(self)]

    def __getitem__(self, chosen: Ints | Mask) -> "Ledger":
        return Ledger(*(column[chosen] for column in self._columns()))

    @cached_property
    def held(self) -> Mask:
        """A mask of the lines whose documents the run uses: not duplicates, replaced versions or removed ones."""
        return self.standing == Standing.HELD

    @cached_property
    def key(self) -> Ints:
        """Each line's hash of id and text (`Document.key`), which does not change with a record's other fields."""
        return self.entry ^ self.version

    def marked(self, lines: Mask, standing: Standing) -> "Ledger":
        """Return a copy in which the lines in the mask `lines` have the status `standing`."""
        return dataclasses.replace(self, standing=np.where(lines, standing, self.standing).astype(np.int8))

    def unprepared(self, lines: Mask) -> "Ledger":
        """Return a copy in which the lines in the mask `lines` point to no shard of preprocessed text."""
        return dataclasses.replace(self, shard=np.where(lines, NO_SHARD, self.shard).astype(np.int32))

    @property
    def spread(self) -> Ints:
        """Each line's partitioning hash, which all the versions and copies of a document share."""
        return mix(np.where(self.name > 0, self.name, self.entry))

    def is_among(self, hashes: Ints) -> Mask:
        """Return a mask of the lines whose document hash (`entry` or `key`) is one of `hashes`."""
        return np.isin(self.entry, hashes) | np.isin(self.key, hashes)

    def with_new(self, new: "Ledger", inputs: LedgerInputs, forgotten: Ints, replace_by_id: bool) -> "Ledger":
        """Return the table with the lines of newly read files appended, marking duplicates and replaced documents.

        In `new`, only a document that the run did not know has a shard of stored text. `forgotten` has the hashes of
        the documents that the user removed. With `replace_by_id`, a new record replaces the one in use with its id,
        unless its file already had it when that was last read.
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
        """Return the last line in `new` for each record id, unless the run already uses that version of the record."""
        backwards = new[np.arange(len(new.entry))[::-1]]
        last = backwards[first_occurrence_indices(backwards.name)]
        return last[~np.isin(last.version, self.version[self.held])]

    def _new_versions(self, new: "Ledger") -> Ints:
        """Return the version hashes of the records in `new` whose text is new; a change in `--keep` fields is not."""
        first = new[first_occurrence_indices(new.key)]
        return first.version[~np.isin(first.key, self.key[self.held])]

    def _cut_short(self, new: "Ledger", inputs: LedgerInputs) -> Mask:
        """Return a mask of the lines read from the unfinished end of a file that a new file extends.

        They are the lines that the longer file lacks. A document that some other file also has is taken to be whole.
        """
        extended = np.isin(inputs.content[self.file], inputs.extends[inputs.extends > 0])
        return extended & ~np.isin(self.entry, new.entry) & ~np.isin(self.entry, self.entry[~extended])

    def _order_by_entry_and_path(self, inputs: LedgerInputs) -> tuple[Ints, Mask]:
        """Return the argsort by document, path and file, and a mask in that order of repeated document-path pairs."""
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
        """Return a mask of the lines whose documents were in any of the input files with these numbers.

        A line that stands for several rereadings of a path counts for each of them.
        """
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
        """Return the table with documents marked as removed: all copies of those with `hashes` or in inputs `files`."""
        hashes = np.concatenate([hashes, self.key[self._in_files(files, inputs)]])
        return self.marked(self.is_among(hashes), Standing.FORGOTTEN)


def ledger_part_count(size: int, at_least: int = 1) -> int:
    """Return how many files to split a table of read documents into, given its `size` in bytes.

    The count is `at_least` doubled as often as needed, so that each existing file splits in two.
    """
    return doubled_until(max(at_least, 1), size / PART_BYTES)


def store_index(parts: Sequence[str], folder: str) -> str:
    """Return one file name for a table stored in the files `parts`: the only one, or a new JSON index in `folder`."""
    return parts[0] if len(parts) == 1 else bundles.store_file(msgspec.json.encode(parts), folder, LEDGER, "json")


@dataclass(frozen=True)
class StoredLedger:
    """The table of the documents that a run has read, as files in its folder. Iterating loads one file at a time."""

    folder: str
    name: str = ""  # from `store_index`; empty until the run has read some text

    @cached_property
    def parts(self) -> list[str]:
        """The names of the table's files. A line is in the file given by its hash `spread` modulo their number."""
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
        """Load hash partition `number` of `count` from the table. `count` must be a multiple of its number of files."""
        if not self.parts:
            return Ledger.empty()
        lines = self._load(self.parts[number % len(self.parts)])
        return lines if count == len(self.parts) else lines[lines.spread % np.uint64(count) == number]

    def held(self) -> Ints:
        """Return the sorted `entry` hashes of the documents in use: not duplicate, replaced or removed ones."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.entry[part.held] for part in self)]))

    def forgotten(self) -> Ints:
        """Return the `entry` and `key` hashes of the documents that the user removed from the run, sorted together."""
        hashes: list[Ints] = [_NO_ENTRIES]
        for part in self:
            lines = part[part.standing == Standing.FORGOTTEN]
            hashes += [lines.entry, lines.key]
        return distinct(np.concatenate(hashes))

    def keys(self) -> Ints:
        """Return the sorted `key` hashes of all documents that the run has read, even if since replaced or removed."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.key for part in self)]))

    @cached_property
    def _held_shards(self) -> tuple[Ints, Ints]:
        """The sorted hashes of the documents in use, and their shards with NO_SHARD appended for the index -1."""
        held = [
            (_NO_ENTRIES, np.zeros(0, np.int32)),
            *((part.entry[part.held], part.shard[part.held]) for part in self),
        ]
        entry, shard = map(np.concatenate, zip(*held, strict=True))
        entries, line = np.unique(entry, return_index=True)
        return entries, np.append(shard[line], NO_SHARD)

    def shards_of(self, entries: Ints) -> tuple[Mask, Ints]:
        """Return a mask of the document hashes `entries` that the run uses, and each one's shard number or NO_SHARD."""
        held, shards = self._held_shards
        index = find(held, entries)
        return index >= 0, shards[index]
