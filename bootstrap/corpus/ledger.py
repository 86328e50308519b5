"""Which documents a run has met, known by their content."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..core.arrays import Array, first_of_each, flags_at, rank_in_run
from ..core.hashing import chain, mix

NO_SHARD = -1


class Standing(IntEnum):
    HELD = 0
    COPY = 1  # held under another line, or outdated when it came
    REPLACED = 2
    FORGOTTEN = 3
    STILL_THERE = 4  # a copy that was also in every version read at its path since its previous line there


_TYPES = (np.int32, np.uint64, np.uint64, np.uint64, np.int32, bool, np.int32, np.int8)


@dataclass(frozen=True)
class Inputs:
    """What the ledger needs to know of a run's files. Each array has a value for each of them."""

    path: Array  # a hash
    content: Array  # a hash
    previous: Array  # the content that was last read at its path before this intake
    extends: Array  # for a file of this intake, the content of an earlier one that it starts with; or 0

    @cached_property
    def turn(self) -> Array:
        """How many files were read at each one's path before it."""
        order = np.argsort(self.path, kind="stable")
        turn = np.empty(len(order), np.int64)
        turn[order] = rank_in_run(self.path[order])
        return turn


@dataclass(frozen=True)
class Ledger:
    """A line for each window of each document in each file. No shard has an entry twice."""

    file: Array  # index into the run's inputs
    entry: Array  # `Document.entry`
    name: Array  # a hash of the record's own id, or 0
    version: Array  # `Document.version`
    characters: Array
    first: Array  # whether it is its document's first window
    shard: Array  # that has its prepared text, or NO_SHARD
    standing: Array

    @staticmethod
    def of(columns: Sequence[Sequence[int]]) -> "Ledger":
        return Ledger(*(np.array(column, kind) for column, kind in zip(columns, _TYPES, strict=True)))

    @staticmethod
    def empty() -> "Ledger":
        return Ledger.of([[]] * len(_TYPES))

    @staticmethod
    def of_forgotten(hashes: Array, file: int) -> "Ledger":
        """A line for each of these entries or keys, of a document that is never to be taken in."""
        count = len(hashes)
        nothing = [0] * count
        marks = [NO_SHARD] * count, [Standing.FORGOTTEN] * count
        return Ledger.of([[file] * count, hashes.tolist(), nothing, nothing, nothing, nothing, *marks])

    @staticmethod
    def join(parts: Sequence["Ledger"]) -> "Ledger":
        return Ledger(*map(np.concatenate, zip(*(each._columns() for each in [Ledger.empty(), *parts]), strict=True)))

    def _columns(self) -> list[Array]:
        return [getattr(self, each.name) for each in dataclasses.fields(self)]

    def __getitem__(self, chosen: Array) -> "Ledger":
        return Ledger(*(column[chosen] for column in self._columns()))

    @cached_property
    def held(self) -> Array:
        return self.standing == Standing.HELD

    @cached_property
    def key(self) -> Array:
        """`Document.key`, which a record keeps when only its other fields change."""
        return self.entry ^ self.version

    def marked(self, lines: Array, standing: Standing) -> "Ledger":
        return dataclasses.replace(self, standing=np.where(lines, standing, self.standing).astype(np.int8))

    def unprepared(self, lines: Array) -> "Ledger":
        return dataclasses.replace(self, shard=np.where(lines, NO_SHARD, self.shard).astype(np.int32))

    @property
    def spread(self) -> Array:
        """A hash by which lines are dealt into parts. All the versions and copies of a document share it."""
        return mix(np.where(self.name > 0, self.name, self.entry))

    def is_among(self, hashes: Array) -> Array:
        """Flags of the lines whose entry or key is one of `hashes`."""
        return np.isin(self.entry, hashes) | np.isin(self.key, hashes)

    def with_new(self, new: "Ledger", inputs: Inputs, forgotten: Array, replace_by_id: bool) -> "Ledger":
        """Add an intake's lines. Those that have a shard were not known. `forgotten` has entries and keys.

        A record that its file had when it was last read is no news, even if another has replaced it since.
        """
        seen_here = np.isin(chain(new.entry, inputs.previous[new.file]), chain(self.entry, inputs.content[self.file]))
        is_news = ~seen_here & ~new.is_among(forgotten)
        contested = replace_by_id & (new.name > 0) & np.isin(new.name, self.name[self.held])
        winners = self._last_versions(new[contested & is_news])
        replaced = np.isin(self.name, winners.name) | self._cut_short(new, inputs)
        old = self.marked(self.held & replaced, Standing.REPLACED)

        versions = np.concatenate([winners.version, old._new_versions(new[~contested & is_news])])
        wanted = (new.shard != NO_SHARD) & ((new.name == 0) | np.isin(new.version, versions))
        held = np.flatnonzero(wanted)[first_of_each(new.entry[wanted])]
        return Ledger.join([old, new.marked(~flags_at(held, len(wanted)), Standing.COPY)])

    def _last_versions(self, new: "Ledger") -> "Ledger":
        """The last of the new lines with each id, unless that version is held already."""
        backwards = new[np.arange(len(new.entry))[::-1]]
        last = backwards[first_of_each(backwards.name)]
        return last[~np.isin(last.version, self.version[self.held])]

    def _new_versions(self, new: "Ledger") -> Array:
        """The versions that bring new text. One that differs from a held record only in kept fields is a copy of it."""
        first = new[first_of_each(new.key)]
        return first.version[~np.isin(first.key, self.key[self.held])]

    def _cut_short(self, new: "Ledger", inputs: Inputs) -> Array:
        """Flags of the lines that were read from the unfinished end of a file, which a new file completes.

        They are those that the longer file lacks. A document that some other file has too is whole there.
        """
        extended = np.isin(inputs.content[self.file], inputs.extends[inputs.extends > 0])
        return extended & ~np.isin(self.entry, new.entry) & ~np.isin(self.entry, self.entry[~extended])

    def _along_paths(self, inputs: Inputs) -> tuple[Array, Array]:
        """The lines in the order of their entry, path and file; and which have the entry and path of the one before."""
        path = inputs.path[self.file]
        order = np.lexsort((~self.held, self.file, path, self.entry))
        return order, rank_in_run(chain(self.entry, path)[order]) > 0

    def without_old_copies(self, inputs: Inputs) -> "Ledger":
        """The ledger with two lines for a document that stays in a file, however often the file is read again.

        The first line and the last stand for all the versions between them.
        """
        order, follows = self._along_paths(inputs)
        standing = self.standing[order]
        gap = np.diff(inputs.turn[self.file[order]], prepend=0)
        is_copy = follows & (standing == Standing.COPY) & (self.shard[order] == NO_SHARD)
        still_there = (is_copy & (gap <= 1)) | (standing == Standing.STILL_THERE)
        spare = still_there & np.append(still_there[1:] & follows[1:], False)
        marked = self.marked(flags_at(order[still_there], len(order)), Standing.STILL_THERE)
        return marked[~flags_at(order[spare], len(order))]

    def _in_files(self, files: Sequence[int], inputs: Inputs) -> Array:
        """Flags of the lines of documents that were in any of these files."""
        found = np.isin(self.file, files)
        order, _ = self._along_paths(inputs)
        spans = np.flatnonzero(self.standing[order] == Standing.STILL_THERE)
        first = order[spans - 1]
        last = order[spans]
        by_path = np.argsort(inputs.path, kind="stable")
        passed = np.empty(len(by_path), np.int64)  # how many of the files there are up to each, path by path
        passed[by_path] = np.cumsum(np.isin(by_path, files))
        found[last] |= passed[self.file[last]] > passed[self.file[first]]
        return found

    def forgetting(self, files: Sequence[int], inputs: Inputs, hashes: Array) -> "Ledger":
        """Mark as forgotten the documents with these entries or keys, and those of these files, in any file."""
        hashes = np.concatenate([hashes, self.key[self._in_files(files, inputs)]])
        return self.marked(self.is_among(hashes), Standing.FORGOTTEN)
