"""Revise a run's ledger, a part at a time: add an intake's lines, or forget files."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..corpus.batches import Counts
from ..corpus.ledger import LEDGER, NO_SHARD, Ledger, LedgerInputs, Standing, StoredLedger
from ..storage import bundles, files
from ..storage.ownership import scratch_file
from ..storage.parts import TablePart, read_parts, write_parts, write_whole

_NO_ENTRIES = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Lines:
    """A file of new lines, with the numbers that its first input and its first shard have in the run."""

    path: str
    size: int
    first_file: int = 0
    first_shard: int = 0

    def load(self) -> Ledger:
        own = bundles.load(Ledger, self.path)
        shard = np.where(own.shard == NO_SHARD, NO_SHARD, own.shard + self.first_shard).astype(np.int32)
        return dataclasses.replace(own, file=own.file + self.first_file, shard=shard)


@dataclass(frozen=True)
class Revised:
    """What became of some parts. These add up in any order."""

    parts: dict[int, str] = field(default_factory=dict)  # their files, by number
    counts: Counts = field(default_factory=Counts)  # of the new lines
    characters: dict[int, int] = field(default_factory=dict)  # that are held, by shard; NO_SHARD for the unprepared
    outdated: frozenset[int] = frozenset()  # the shards with documents that are not held

    def __add__(self, other: "Revised") -> "Revised":
        characters = Counter(self.characters)
        characters.update(other.characters)
        parts = self.parts | other.parts
        outdated = self.outdated | other.outdated
        return Revised(parts, self.counts + other.counts, dict(characters), outdated)


def _intake_counts(before: Ledger, after: Ledger) -> Counts:
    old = after[np.arange(len(before.entry))]
    new = after[np.arange(len(before.entry), len(after.entry))]
    return Counts(
        documents=int((new.first & new.held).sum()),
        characters=int(new.characters[new.held].sum()),
        known_documents=int((new.first & ~new.held).sum()),
        replaced_documents=int((before.first & before.held & (old.standing == Standing.REPLACED)).sum()),
        repeated_ids=int((new.first & new.held & (new.name > 0) & np.isin(new.name, old.name[old.held])).sum()),
    )


def _held_characters(ledger: Ledger) -> dict[int, int]:
    shards, place = np.unique(ledger.shard[ledger.held], return_inverse=True)
    totals = np.bincount(place, ledger.characters[ledger.held], len(shards)).astype(np.int64)
    return dict(zip(shards.tolist(), totals.tolist(), strict=True))


@dataclass(frozen=True)
class Revision:
    ledger: StoredLedger
    parts: int  # that it is to have
    inputs: str  # the file of the run's `Inputs`
    scratch: str
    has_forgotten: bool
    replace_by_id: bool = False
    forgets: Sequence[int] = ()  # inputs. The new lines are then those of their documents that the ledger may lack
    forgotten_lines: Lines | None = None  # those lines together

    @cached_property
    def _forgotten(self) -> Array:
        """Of all the parts, since a line that only the stream has read has no name to be dealt by."""
        return self.ledger.forgotten() if self.has_forgotten else _NO_ENTRIES

    def deal(self, number: int, some: Sequence[Lines]) -> list[tuple[int, TablePart]]:
        """Hand some of the new lines to their parts. They arrive in the order of `number`."""
        lines = Ledger.join([each.load() for each in some])
        path = scratch_file(self.scratch, f"lines-{number:06}")
        columns = {each.name: getattr(lines, each.name) for each in dataclasses.fields(lines)}
        return write_parts(pa.table(columns), lines.spread % np.uint64(self.parts), path)

    def revise(self, number: int, dealt: Sequence[TablePart]) -> Revised:
        """Store a part anew. Its lines that shards must lose are left in a scratch file."""
        before = self.ledger.part(number, self.parts)
        new = Ledger.join([Ledger(*(column.to_numpy() for column in each.columns)) for each in read_parts(dealt)])
        inputs = bundles.load(LedgerInputs, self.inputs)
        if self.forgets:
            entries = self.forgotten_lines.load().entry if self.forgotten_lines else _NO_ENTRIES
            after = Ledger.join([before, new]).forgetting(self.forgets, inputs, entries)
            counts = Counts()
        else:
            after = before.with_new(new, inputs, self._forgotten, self.replace_by_id)
            counts = _intake_counts(before, after)
        lost = after[~after.held & (after.shard != NO_SHARD)]
        if len(lost.entry):
            write_whole(pa.table({"shard": lost.shard, "entry": lost.entry}), scratch_file(self.lost, f"{number:06}"))
        name = bundles.store(after.unprepared(~after.held).without_old_copies(inputs), self.ledger.folder, LEDGER)
        return Revised({number: name}, counts, _held_characters(after), frozenset(lost.shard.tolist()))

    @property
    def lost(self) -> str:
        return files.join(self.scratch, "lost")
