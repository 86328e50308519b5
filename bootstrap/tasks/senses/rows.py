"""Labelled rows with the columns that rounds need of them, and their files."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.features import ContextFeatures
from ...core.arrays import Array
from ...evidence.training import NO_FOLD, TrainingRows, folds
from ...inventory.examples import Examples
from ...inventory.occurrences import Occurrences
from ...storage import files
from ...storage.parts import TablePart, column_matrix, matrix_column, write_whole
from ...tagging.decisions import REVIEW, SEED, Decisions
from ...tagging.labels import (
    SCHEMA,
    Places,
    bucket_file,
    bucket_name,
    label_table,
    plain,
    schema,
    write_labels,
)
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared
from ...text.shards import read_parquet

# These ride along with the labels. No kept field has such a name.
ID, REPEAT, ENTRY, SENSE, FOLD, LOCAL, WORDS = _OWN = (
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
