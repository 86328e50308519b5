"""Labelled rows with the internal columns that training needs, their files, and their reuse in later updates.

A row from an earlier update of the run (an *intake*) is *carried*. It is normally *fixed*: it stays and is trained on,
but is not scored again. The exception is a row of a *reopened* word (after an edit or new word vectors) whose text the
run still has, which the rounds treat as one of their own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.features import ContextFeatures
from ...core.arrays import Ints, Mask, find
from ...corpus.ledger import NO_SHARD, StoredLedger
from ...evidence.model_parts import INVENTORY, WORD_STATISTICS
from ...evidence.training import NO_FOLD, TrainingRows, document_folds
from ...inventory.changes import Renumbering
from ...inventory.examples import Examples
from ...inventory.occurrences import Occurrences
from ...learners.linear import GroupWeights
from ...storage import files
from ...storage.parts import TablePart, column_matrix, matrix_column, write_whole
from ...tagging.decisions import REVIEW, SEED, Decisions
from ...tagging.labels import (
    SCHEMA,
    OccurrencePositions,
    bucket_file,
    bucket_name,
    decode_dictionaries,
    label_table,
    occurrence_schema,
    write_labels,
)
from ...tagging.model import Model
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared
from ...text.shards import read_parquet

# Internal columns, stored apart from the labels. The comma keeps their names from clashing with a field of `--keep`.
ID = ",id"
DEDUP_KEY = ",repeat"
ENTRY = ",entry"  # the document's entry in the ledger
SENSE = ",sense"  # index into the inventory
FOLD = ",fold"  # NO_FOLD for a person's row
LOCAL = ",local"  # `ContextFeatures.local`
WORDS = ",words"  # `ContextFeatures.words`
_INTERNAL_COLUMNS = (ID, DEDUP_KEY, ENTRY, SENSE, FOLD, LOCAL, WORDS)


def _with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)


def _rows(
    tagger: Tagger,
    places: OccurrencePositions,
    decisions: Decisions,
    rounds: Ints | int,
    fold: Ints,
    keep: Sequence[str],
) -> pa.Table:
    table = decode_dictionaries(label_table(places, decisions, tagger.inventory, tagger.origins, rounds, keep))
    contexts = tagger.read(places.text).reader.contexts(places.occurrences.start, places.occurrences.stop)
    internal = {
        ID: pa.array(places.ids()),
        DEDUP_KEY: pa.array(places.dedup_keys()),
        ENTRY: pa.array(places.text.documents.entry[places.document]),
        SENSE: pa.array(decisions.sense),
        FOLD: pa.array(fold),
        LOCAL: matrix_column(contexts.local),
        WORDS: matrix_column(contexts.words),
    }
    for name, values in internal.items():
        table = table.append_column(name, values)
    return table


def collect_rows(tagger: Tagger, text: Prepared, chosen: pa.Table, keep: Sequence[str], random_seed: int) -> pa.Table:
    """Turn a shard's selected candidates into whole rows, with their sentences and context features."""
    chosen = chosen.sort_by("start")
    column = {name: chosen[name].to_numpy() for name in chosen.column_names}
    group = tagger.inventory.sense_group[column["sense"]]
    places = OccurrencePositions(text, Occurrences(column["start"], column["stop"], group, column["pos"]))
    decisions = Decisions.of(column["sense"], column["confidence"], column["origin"])
    fold = document_folds(text.documents.key, random_seed)[places.document]
    return _rows(tagger, places, decisions, column["round"], fold, keep)


def seed_rows(tagger: Tagger, examples: Examples, keep: Sequence[str]) -> pa.Table:
    """Turn a person's examples into rows. An example that was found in the corpus keeps its id and source there."""
    places = OccurrencePositions(*examples.read(tagger.inventory, tagger.language, len(keep)))
    count = len(examples.sense)
    decisions = Decisions.of(examples.sense, np.ones(count), np.where(examples.origins, REVIEW, SEED).astype(np.int16))
    rows = _rows(tagger, places, decisions, 0, np.full(count, NO_FOLD, np.int8), keep)
    start = examples.label_doc_start
    end = pc.add(examples.label_doc_start, pc.subtract(rows["end"], rows["start"]))
    for name, in_corpus in (
        ("id", examples.label_id),
        ("source", examples.label_source),
        ("doc_start", start),
        ("doc_end", end),
    ):
        rows = _with_column(rows, name, pc.coalesce(in_corpus, rows[name]))
    if examples.label_kept is not None:
        for index, name in enumerate(occurrence_schema(keep).names[len(SCHEMA) :]):
            rows = _with_column(rows, name, pc.list_element(examples.label_kept, index))
    return rows


def training_rows(rows: pa.Table) -> TrainingRows:
    """Convert a table of rows to a learner's input, sorted by id so that training is repeatable."""
    contexts = ContextFeatures(column_matrix(rows[LOCAL]), column_matrix(rows[WORDS]))
    return TrainingRows(rows[SENSE].to_numpy(), rows[FOLD].to_numpy(), contexts)[np.argsort(rows[ID].to_numpy())]


def _features_path(folder: str, bucket: int) -> str:
    return files.join(folder, "features", f"{bucket_name(bucket)}.arrow")


def write_rows(rows: pa.Table, folder: str, bucket: int) -> str:
    """Write one partition's rows as a labels file and a file of training columns. Return the labels file's name.

    Both files have the rows in one order.
    """
    name = bucket_file(bucket)
    write_labels(rows.drop_columns(list(_INTERNAL_COLUMNS)), files.join(folder, "labels", name))
    write_whole(rows.select(_INTERNAL_COLUMNS), _features_path(folder, bucket))
    return name


def read_rows(folder: str, bucket: int, columns: Sequence[str] = ()) -> pa.Table:
    """Read one partition's rows from a round's folder: all their columns, or only these training `columns`."""
    internal = TablePart(_features_path(folder, bucket)).read(columns)
    if columns:
        return internal
    labels = read_parquet(files.join(folder, "labels", bucket_file(bucket)))
    if len(labels) != len(internal):
        raise files.damaged(files.join(folder, "labels", bucket_file(bucket)))
    return pa.table([*labels.columns, *internal.columns], names=[*labels.column_names, *internal.column_names])


@dataclass(frozen=True)
class CarriedSource:
    """Where the rows and weights from before this update of the run are stored."""

    folder: str
    labels: tuple[str, ...]
    buckets: int
    model: Model  # whose numbering of senses and context words they use
    ledger: str  # its name; "" where no row can have lost its document or be reopened
    reopened: tuple[int, ...] = ()  # groups


@dataclass(frozen=True)
class CarriedRows:
    """The labelled rows that one partition of the words has from the run's earlier updates."""

    table: pa.Table
    reopened_in: Ints  # (rows,) the shard in which each row is scored again, or NO_SHARD for a fixed row
    thinned: Ints  # the groups that lost rows, because their documents are gone

    @property
    def fixed(self) -> pa.Table:
        """The rows that stay as they are, and are not scored again."""
        is_fixed = self.reopened_in == NO_SHARD
        return self.table if is_fixed.all() else self.table.filter(is_fixed)


@dataclass(frozen=True)
class Carried:
    """Reads the rows and weights from before this update of the run, renumbered for the senses and words of `model`."""

    source: CarriedSource
    model: Model

    @cached_property
    def _ledger(self) -> StoredLedger:
        return StoredLedger(self.model.folder, self.source.ledger)

    def _shards_of(self, entries: Ints) -> tuple[Mask, Ints]:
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
    def _new_word_index(self) -> Ints:
        """The new index of each old context word, or 0 if it has left the vocabulary."""
        old_keys = self.source.model.load(WORD_STATISTICS).vectors.keys
        new_keys = self.model.load(WORD_STATISTICS).vectors.keys
        return np.maximum(find(new_keys, old_keys), 0)

    def rows(self, bucket: int, columns: Sequence[str] = (), groups: Mask | None = None) -> CarriedRows | None:
        """Read a partition's machine-made rows whose documents and senses still exist; None if it has no file.

        `columns` limits the reading to some internal columns, and the mask `groups` to some words.
        """
        if bucket_file(bucket) not in self.source.labels:
            return None
        old_model = self.source.model
        inventory = self.model.load(INVENTORY)
        table = read_rows(self.source.folder, bucket, columns and [*{*columns, SENSE, FOLD, ENTRY}])

        sense = self._renumbering.sense[table[SENSE].to_numpy()]
        table = _with_column(table, SENSE, pa.array(sense))
        if not columns and old_model.file(INVENTORY) != self.model.file(INVENTORY):  # a sense may have a new name
            table = _with_column(table, "sense", inventory.sense.take(np.maximum(sense, 0)))
        if WORDS in table.column_names and old_model.file(WORD_STATISTICS) != self.model.file(WORD_STATISTICS):
            words = self._new_word_index[column_matrix(table[WORDS])].astype(np.int32)
            table = _with_column(table, WORDS, matrix_column(words))

        group = inventory.sense_group[sense]
        is_wanted = (table[FOLD].to_numpy() != NO_FOLD) & (sense >= 0)
        if groups is not None:
            is_wanted &= groups[group]
        has_document, shard = self._shards_of(table[ENTRY].to_numpy())
        is_kept = is_wanted & has_document
        reopened_in = np.where(np.isin(group, self.source.reopened), shard, NO_SHARD)[is_kept]
        thinned = np.unique(group[is_wanted & ~has_document])
        return CarriedRows(table if is_kept.all() else table.filter(is_kept), reopened_in, thinned)

    def every_bucket(self, columns: Sequence[str]) -> Iterator[CarriedRows]:
        """Yield these training columns of the rows from earlier updates, one partition of the words at a time."""
        return filter(None, (self.rows(bucket, columns) for bucket in range(self.source.buckets)))

    def weights(self, wanted: Mask) -> list[GroupWeights]:
        """Return the old weights of the words in the mask, whose senses and context words must be unchanged."""
        classifier = self.source.model.load_classifier(self.source.model.weights)
        new_group = self._renumbering.group
        old_groups = np.flatnonzero((new_group >= 0) & wanted[new_group]).tolist()
        return list(filter(None, (classifier.renumbered(group, int(new_group[group])) for group in old_groups)))
