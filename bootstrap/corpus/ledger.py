"""Which documents a run has met, known by their content."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.hashing import chain, mix

NO_SHARD = -1


class Standing(IntEnum):
    HELD = 0
    COPY = 1  # held under another line, or outdated when it came
    REPLACED = 2
    FORGOTTEN = 3


_TYPES = (np.int32, np.uint64, np.uint64, np.uint64, np.int32, bool, np.int32, np.int8)


@dataclass(frozen=True)
class Inputs:
    """Hashes for each of a run's files."""

    path: Array
    content: Array
    previous: Array  # the content that was last read at its path before this intake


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
    def join(parts: Sequence["Ledger"]) -> "Ledger":
        return Ledger(*map(np.concatenate, zip(*(each._columns() for each in [Ledger.empty(), *parts]), strict=True)))

    def _columns(self) -> list[Array]:
        return [getattr(self, each.name) for each in dataclasses.fields(self)]

    def __getitem__(self, chosen: Array) -> "Ledger":
        return Ledger(*(column[chosen] for column in self._columns()))

    @cached_property
    def held(self) -> Array:
        return self.standing == Standing.HELD

    def marked(self, lines: Array, standing: Standing) -> "Ledger":
        return dataclasses.replace(self, standing=np.where(lines, standing, self.standing).astype(np.int8))

    def unprepared(self, lines: Array) -> "Ledger":
        return dataclasses.replace(self, shard=np.where(lines, NO_SHARD, self.shard).astype(np.int32))

    @property
    def spread(self) -> Array:
        """A hash by which lines are dealt into parts. All the versions and copies of a document share it."""
        return mix(np.where(self.name > 0, self.name, self.entry))

    def with_new(self, new: "Ledger", inputs: Inputs, forgotten_entries: Array) -> "Ledger":
        """Add an intake's lines. Those that have a shard were not known.

        What a file had when it was last read at its path is no news. For an id that the run holds, the last version
        to arrive stands. For any other id all do, because files that each number their records from 1 are common.
        """
        forgotten = np.isin(new.entry, forgotten_entries)
        contested = (new.name > 0) & np.isin(new.name, self.name[self.held])
        stale = np.isin(chain(new.entry, inputs.previous[new.file]), chain(self.entry, inputs.content[self.file]))
        again = np.flatnonzero(contested & ~forgotten & ~stale)[::-1]
        last = again[np.unique(new.name[again], return_index=True)[1]]
        last = last[~np.isin(new.version[last], self.version[self.held])]
        wanted = (new.shard != NO_SHARD) & (~contested | np.isin(new.version, new.version[last]))
        held = np.zeros(len(wanted), bool)
        held[np.flatnonzero(wanted)[np.unique(new.entry[wanted], return_index=True)[1]]] = True
        replaced = self.held & np.isin(self.name, new.name[last])
        return Ledger.join([self.marked(replaced, Standing.REPLACED), new.marked(~held, Standing.COPY)])

    def without_old_copies(self, path_of_file: Array) -> "Ledger":
        """The ledger with one line for each copy at a path: a file that grows brings all its documents again."""
        spare = np.flatnonzero((self.standing == Standing.COPY) & (self.shard == NO_SHARD))[::-1]
        kept = np.ones(len(self.entry), bool)
        kept[spare] = False
        kept[spare[np.unique(chain(self.entry[spare], path_of_file[self.file[spare]]), return_index=True)[1]]] = True
        return self[kept]

    def forgetting(self, files: Sequence[int], entries: Array) -> "Ledger":
        """Mark these entries as forgotten, and every document of these files, whichever other file has it too."""
        entries = np.concatenate([entries, self.entry[np.isin(self.file, files)]])
        return self.marked(np.isin(self.entry, entries), Standing.FORGOTTEN)
