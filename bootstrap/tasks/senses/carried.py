"""The rows and weights that an intake carries over from before it.

A carried row is *settled*: it stays, and is trained on, but is not scored again. The exception is a row of a
*reopened* word whose text the run still has, which the rounds treat as they do their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, find
from ...corpus.ledger import NO_SHARD, StoredLedger
from ...evidence.model_parts import INVENTORY, WORD_STATISTICS
from ...evidence.training import NO_FOLD
from ...inventory.changes import Renumbering
from ...learners.linear import GroupWeights
from ...storage.parts import column_matrix, matrix_column
from ...tagging.labels import bucket_file
from ...tagging.model import Model
from .rows import ENTRY, FOLD, SENSE, WORDS, read_rows


@dataclass(frozen=True)
class Source:
    """Where the carried rows and weights are stored."""

    folder: str
    labels: tuple[str, ...]
    buckets: int
    model: Model  # whose numbers for senses and words they use
    ledger: str  # its name; "" where no row can have lost its document or be reopened
    reopened: tuple[int, ...] = ()  # groups


@dataclass(frozen=True)
class Rows:
    table: pa.Table
    reopened_in: Array  # the shard of each row that is not settled, or NO_SHARD
    thinned: Array  # the groups that lost rows

    @property
    def settled(self) -> pa.Table:
        return self.table if (self.reopened_in == NO_SHARD).all() else self.table.filter(self.reopened_in == NO_SHARD)


@dataclass(frozen=True)
class Carried:
    """The carried rows and weights, renumbered for `model`."""

    source: Source
    model: Model

    @cached_property
    def _ledger(self) -> StoredLedger:
        return StoredLedger(self.model.folder, self.source.ledger)

    def _shards_of(self, entries: Array) -> tuple[Array, Array]:
        if self.source.ledger:
            return self._ledger.shards_of(entries)
        return np.ones(len(entries), bool), np.full(len(entries), NO_SHARD)

    @cached_property
    def _renumbering(self) -> Renumbering:
        old = self.source.model.load(INVENTORY)
        new = self.model.load(INVENTORY)
        if self.source.model.file(INVENTORY) == self.model.file(INVENTORY):
            return Renumbering(np.arange(len(old.lemma), dtype=np.int32), np.arange(len(old.sense), dtype=np.int32))
        return Renumbering.between(old, new)

    @cached_property
    def _words(self) -> Array:
        """The new number of each old context word, or 0."""
        old, new = (each.load(WORD_STATISTICS).vectors.keys for each in (self.source.model, self.model))
        return np.maximum(find(new, old), 0)

    def rows(self, bucket: int, columns: Sequence[str] = (), groups: Array | None = None) -> Rows | None:
        """A stored bucket's machine-made rows, of the flagged groups, whose documents and senses are still there."""
        if bucket_file(bucket) not in self.source.labels:
            return None
        table = read_rows(self.source.folder, bucket, columns and [*{*columns, SENSE, FOLD, ENTRY}])
        sense = self._renumbering.sense[table[SENSE].to_numpy()]
        held, shard = self._shards_of(table[ENTRY].to_numpy())
        machine = (table[FOLD].to_numpy() != NO_FOLD) & (sense >= 0)
        table = table.set_column(table.column_names.index(SENSE), SENSE, pa.array(sense))
        if not columns and self.source.model.file(INVENTORY) != self.model.file(
            INVENTORY
        ):  # a sense may have a new name
            names = self.model.load(INVENTORY).sense.take(np.maximum(sense, 0))
            table = table.set_column(table.column_names.index("sense"), "sense", names)
        if WORDS in table.column_names and self.source.model.file(WORD_STATISTICS) != self.model.file(WORD_STATISTICS):
            words = matrix_column(self._words[column_matrix(table[WORDS])].astype(np.int32))
            table = table.set_column(table.column_names.index(WORDS), WORDS, words)
        group = self.model.load(INVENTORY).sense_group[sense]
        machine &= groups is None or groups[group]
        kept = machine & held
        reopened_in = np.where(np.isin(group, self.source.reopened), shard, NO_SHARD)[kept]
        return Rows(table if kept.all() else table.filter(kept), reopened_in, np.unique(group[machine & ~held]))

    def every_bucket(self, columns: Sequence[str]) -> Iterator[Rows]:
        return filter(None, (self.rows(bucket, columns) for bucket in range(self.source.buckets)))

    def weights(self, wanted: Array) -> list[GroupWeights]:
        """The weights of the flagged groups, whose senses and context words must be numbered as they were."""
        classifier = self.source.model.load_classifier(self.source.model.weights)
        new = self._renumbering.group
        return [
            own
            for group in np.flatnonzero((new >= 0) & wanted[new]).tolist()
            if (own := classifier.renumbered(group, int(new[group])))
        ]
