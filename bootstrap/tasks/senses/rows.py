"""Labelled rows with the columns that rounds need of them, and their files.

The rows and weights that an intake carries over from before it.

A carried row is *settled*: it stays, and is trained on, but is not scored again. The exception is a row of a
*reopened* word whose text the run still has, which the rounds treat as they do their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.features import ContextFeatures
from ...core.arrays import Array, find
from ...corpus.ledger import NO_SHARD, StoredLedger
from ...evidence.model_parts import INVENTORY, WORD_STATISTICS
from ...evidence.training import NO_FOLD, TrainingRows, folds
from ...inventory.changes import Renumbering
from ...inventory.examples import Examples
from ...inventory.occurrences import Occurrences
from ...learners.linear import GroupWeights
from ...storage import files
from ...storage.parts import TablePart, column_matrix, matrix_column, write_whole
from ...tagging.decisions import REVIEW, SEED, Decisions
from ...tagging.labels import SCHEMA, Places, bucket_file, bucket_name, label_table, plain, schema, write_labels
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared
from ...text.shards import read_parquet

# These ride along with the labels. No kept field has such a name.
ID, DEDUP_KEY, ENTRY, SENSE, FOLD, LOCAL, WORDS = _OWN = (
    ",id",
    ",repeat",
    ",entry",
    ",sense",
    ",fold",
    ",local",
    ",words",
)


def _rows(
    tagger: Tagger, places: Places, decisions: Decisions, rounds: Array | int, fold: Array, keep: Sequence[str]
) -> pa.Table:
    table = plain(label_table(places, decisions, tagger.inventory, tagger.origins, rounds, keep))
    contexts = tagger.read(places.text).reader.contexts(places.occurrences.start, places.occurrences.stop)
    own = places.ids(), places.repeats(), places.text.documents.entry[places.document], decisions.sense, fold
    for name, values in zip(
        _OWN, [*map(pa.array, own), matrix_column(contexts.local), matrix_column(contexts.words)], strict=True
    ):
        table = table.append_column(name, values)
    return table


def collect_rows(tagger: Tagger, text: Prepared, chosen: pa.Table, keep: Sequence[str], random_seed: int) -> pa.Table:
    column = {
        name: values.to_numpy()
        for name, values in zip(chosen.column_names, chosen.sort_by("start").columns, strict=True)
    }
    group = tagger.inventory.sense_group[column["sense"]]
    places = Places(text, Occurrences(column["start"], column["stop"], group, column["pos"]))
    decisions = Decisions.of(column["sense"], column["confidence"], column["origin"])
    return _rows(
        tagger, places, decisions, column["round"], folds(text.documents.key, random_seed)[places.document], keep
    )


def seed_rows(tagger: Tagger, examples: Examples, keep: Sequence[str]) -> pa.Table:
    places = Places(*examples.read(tagger.inventory, tagger.language, len(keep)))
    count = len(examples.sense)
    decisions = Decisions.of(examples.sense, np.ones(count), np.where(examples.origins, REVIEW, SEED).astype(np.int16))
    rows = _rows(tagger, places, decisions, 0, np.full(count, NO_FOLD, np.int8), keep)
    start = examples.label_doc_start
    end = pc.add(examples.label_doc_start, pc.subtract(rows["end"], rows["start"]))
    for name, known in (
        ("id", examples.label_id),
        ("source", examples.label_source),
        ("doc_start", start),
        ("doc_end", end),
    ):
        rows = rows.set_column(rows.column_names.index(name), name, pc.coalesce(known, rows[name]))
    if examples.label_kept is not None:
        for place, name in enumerate(schema(keep).names[len(SCHEMA) :]):
            rows = rows.set_column(rows.column_names.index(name), name, pc.list_element(examples.label_kept, place))
    return rows


def training_rows(rows: pa.Table) -> TrainingRows:
    """The rows as a learner takes them, in the order of their ids."""
    contexts = ContextFeatures(column_matrix(rows[LOCAL]), column_matrix(rows[WORDS]))
    return TrainingRows(rows[SENSE].to_numpy(), rows[FOLD].to_numpy(), contexts)[np.argsort(rows[ID].to_numpy())]


def _features(folder: str, bucket: int) -> str:
    return files.join(folder, "features", f"{bucket_name(bucket)}.arrow")


def write_rows(rows: pa.Table, folder: str, bucket: int) -> str:
    """Write the labels and their features as two files with the rows in one order. Gives the name of the labels."""
    write_labels(rows.drop_columns(list(_OWN)), files.join(folder, "labels", name := bucket_file(bucket)))
    write_whole(rows.select(_OWN), _features(folder, bucket))
    return name


def read_rows(folder: str, bucket: int, columns: Sequence[str] = ()) -> pa.Table:
    """Whole rows, or only these of the columns that ride along."""
    own = TablePart(_features(folder, bucket)).read(columns)
    if columns:
        return own
    labels = read_parquet(files.join(folder, "labels", bucket_file(bucket)))
    if len(labels) != len(own):
        raise files.damaged(files.join(folder, "labels", bucket_file(bucket)))
    return pa.table([*labels.columns, *own.columns], names=[*labels.column_names, *own.column_names])


@dataclass(frozen=True)
class CarriedSource:
    """Where the carried rows and weights are stored."""

    folder: str
    labels: tuple[str, ...]
    buckets: int
    model: Model  # whose numbers for senses and words they use
    ledger: str  # its name; "" where no row can have lost its document or be reopened
    reopened: tuple[int, ...] = ()  # groups


@dataclass(frozen=True)
class CarriedRows:
    table: pa.Table
    reopened_in: Array  # the shard of each row that is not settled, or NO_SHARD
    thinned: Array  # the groups that lost rows

    @property
    def settled(self) -> pa.Table:
        return self.table if (self.reopened_in == NO_SHARD).all() else self.table.filter(self.reopened_in == NO_SHARD)


@dataclass(frozen=True)
class Carried:
    """The carried rows and weights, renumbered for `model`."""

    source: CarriedSource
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

    def rows(self, bucket: int, columns: Sequence[str] = (), groups: Array | None = None) -> CarriedRows | None:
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
        return CarriedRows(table if kept.all() else table.filter(kept), reopened_in, np.unique(group[machine & ~held]))

    def every_bucket(self, columns: Sequence[str]) -> Iterator[CarriedRows]:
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
