"""The tables of labels: their schemas, how they are built from decisions, and how they are written as Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..core.arrays import Ints, Mask
from ..core.errors import InputError
from ..core.hashing import hash_pair, to_hex
from ..core.kernels.indexing import gather, mark_used
from ..core.parts_of_speech import POS
from ..inventory.inventory import BUCKETS
from ..inventory.occurrences import Occurrences
from ..inventory.verdicts import BETWEEN_SIDES
from ..storage import files
from ..text.prepared import Prepared
from .decisions import Decisions

SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("source", pa.string()),
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("doc_start", pa.int64()),
        ("doc_end", pa.int64()),
        ("lemma", pa.string()),
        ("pos", pa.string()),
        ("sense", pa.string()),
        ("confidence", pa.float64()),
        ("round", pa.int32()),
        ("origin", pa.string()),
    ]
)
# The labels of whole texts, before the kept fields.
# A pair has `text_a` and `text_b`, and the source and id of its second.
TEXT_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.string()),
        ("label", pa.string()),
        ("confidence", pa.float32()),
        ("round", pa.int16()),
        ("origin", pa.string()),
        ("source", pa.string()),
        ("doc_id", pa.string()),
        ("doc_start", pa.int64()),
    ]
)
_DELTA_COLUMNS = ["start", "end", "doc_start", "doc_end"]
_PACKED_COLUMNS = [*_DELTA_COLUMNS, "lemma", "sense", "confidence"]  # packed already, so that zstd gains little


def bucket_name(bucket: int) -> str:
    """Format the number of a hash partition of lemmas: two digits below `BUCKETS`, or else six, as in a large run."""
    return f"{bucket:02}" if bucket < BUCKETS else f"{bucket:06}"


def bucket_file(bucket: int) -> str:
    """Return the name of the Parquet file that has the labels of one hash partition of lemmas."""
    return f"bucket-{bucket_name(bucket)}.parquet"


def text_schema(keep: Sequence[str]) -> pa.Schema:
    """Return the columns of the labels of whole texts, with the fields of `--keep` after them."""
    for name in keep:
        if name.lower() in (*TEXT_SCHEMA.names, "text_a", "text_b", "source_b", "doc_id_b"):
            raise InputError(f'--keep {name}: the labels have a column "{name}" of their own; rename the field')
    return pa.schema([*TEXT_SCHEMA, *(pa.field(name, pa.string()) for name in keep)])


def with_rounded_confidence(labels: pa.Table) -> pa.Table:
    """Return labels whose confidence is a double of four decimals, so that it prints as one."""
    confidence = pc.round(labels["confidence"].cast(pa.float64()), 4)
    return labels.set_column(labels.column_names.index("confidence"), "confidence", confidence)


def has_text_labels(labels: pa.Table) -> bool:
    """Tell whether a table of labels is of whole texts, and not of occurrences."""
    return "label" in labels.column_names[:4]  # a later one is a kept field


def as_occurrences(table: pa.Table) -> pa.Table:
    """Convert labels of texts to the schema of occurrences, with an empty lemma. The span is a pair's first text."""
    if not has_text_labels(table):
        return table
    columns = {name: table[name] for name in TEXT_SCHEMA.names if name in table.column_names}
    first_text = table.column(1)
    if "text_a" in table.column_names:
        columns["text"] = pc.binary_join_element_wise(first_text, table["text_b"], BETWEEN_SIDES)
    length = pc.utf8_length(first_text)
    blank = pa.repeat("", len(table))
    columns |= {
        "start": pa.repeat(0, len(table)),
        "end": length,
        "doc_end": pc.add(table["doc_start"], length),
        "lemma": blank,
        "pos": blank,
        "sense": table["label"],
        "confidence": pc.round(table["confidence"].cast(pa.float64()), 4),
    }
    return pa.table({name: columns[name] for name in SCHEMA.names}).cast(SCHEMA)


def occurrence_schema(keep: Sequence[str]) -> pa.Schema:
    """Return the schema of labelled occurrences plus the corpus fields `keep`, prefixed `record_` if a name clashes."""
    kept = [pa.field(f"record_{name}" if name.lower() in SCHEMA.names else name, pa.string()) for name in keep]
    if len({column.name.lower() for column in kept}) < len(kept):
        raise InputError(f"--keep {','.join(keep)}: two of these would get the same column; leave one out")
    return pa.schema([*SCHEMA, *kept])


@dataclass(frozen=True)
class OccurrencePositions:
    """Locates occurrences by document, sentence and character offset, and not by token. Arrays are (occurrences,)."""

    text: Prepared
    occurrences: Occurrences

    @cached_property
    def document(self) -> Ints:
        return self.text.document[self.occurrences.start]

    @cached_property
    def sentence(self) -> Ints:
        return self.text.sentence[self.occurrences.start]

    @cached_property
    def start(self) -> Ints:
        """Where each occurrence starts, in code points from the start of the batch."""
        return self.text.code_points(self.text.tokens.start[self.occurrences.start])

    def ends(self) -> Ints:
        """Return where each occurrence ends, in code points from the start of the batch."""
        return self.text.code_points(self.text.tokens.end[self.occurrences.stop - 1])

    @cached_property
    def doc_start(self) -> Ints:
        """Where each occurrence starts, in code points from the start of its original document."""
        shift = self.text.documents.offset - self.text.code_points(self.text.document_bytes[:-1])
        return self.start + shift[self.document]

    def in_sentences(self, rows: Ints) -> tuple[list[str], list[int], list[int]]:
        """Return the sentence of each occurrence in `rows`, and its start and end offsets there. Slow for many rows."""
        text = self.text
        tokens = self.text.tokens
        texts = []
        starts = []
        ends = []
        for start, stop in zip(self.occurrences.start[rows], self.occurrences.stop[rows], strict=True):
            sentence = text.sentence[start]
            base = tokens.start[text.sentence_offsets[sentence]]
            last = text.sentence_offsets[sentence + 1] - 1
            texts.append(text.data[base : tokens.end[last]].tobytes().decode())
            starts.append(len(text.data[base : tokens.start[start]].tobytes().decode()))
            ends.append(len(text.data[base : tokens.end[stop - 1]].tobytes().decode()))
        return texts, starts, ends

    def ids(self) -> Ints:
        """Return each occurrence's id: a hash of its document's key and of its token offset in the document."""
        token = self.occurrences.start - self.text.document_offsets[self.document]
        return hash_pair(self.text.documents.key[self.document], token)

    def dedup_keys(self) -> Ints:
        """Return each occurrence's deduplication key: a hash of its sentence and of its token offset there."""
        return self.text.dedup_keys(self.occurrences.start)


class LemmasAndSenses(Protocol):
    """The strings that an occurrence's group and its sense index, as an `Inventory` has them."""

    @property
    def lemma(self) -> pa.Array: ...

    @property
    def sense(self) -> pa.Array: ...


def _dictionary_take(values: pa.Array, codes: Ints, valid: Mask | None = None) -> pa.Array:
    """Return `values[codes]` dictionary-encoded, so that Parquet writes each value once; null where not `valid`."""
    wanted = mark_used(codes, len(values))
    distinct = values.filter(wanted).dictionary_encode()
    number = np.full(len(values), -1, np.int32)
    number[wanted] = distinct.indices.fill_null(-1).to_numpy()
    indices = gather(number, codes)
    present = (indices >= 0) if valid is None else (indices >= 0) & valid
    bitmap = None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
    indices = pa.Array.from_buffers(pa.int32(), len(codes), [bitmap, pa.py_buffer(np.maximum(indices, 0, out=indices))])
    return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)


def label_table(
    positions: OccurrencePositions,
    decisions: Decisions,
    inventory: LemmasAndSenses,
    origins: Sequence[str],
    rounds: Ints | int,
    keep: Sequence[str] = (),
    min_confidence: float = 0.0,
) -> pa.Table:
    """Build the table of labels, with a row for each occurrence. An abstention, or a low confidence, has a null sense.

    Text columns are dictionary-encoded.
    """
    text = positions.text
    occurrences = positions.occurrences
    documents = positions.text.documents
    length = positions.ends() - positions.start
    start = positions.start - text.code_points(text.tokens.start[text.sentence_offsets[:-1]])[positions.sentence]
    answered = decisions.abstention == 0
    confidence = decisions.confidence.astype(np.float64).round(4) * answered
    columns = [
        to_hex(positions.ids()),
        _dictionary_take(documents.source, positions.document),
        _dictionary_take(documents.doc_id, positions.document),
        _dictionary_take(text.sentence_texts(np.arange(len(text.sentence_offsets) - 1)), positions.sentence),
        start.astype(np.int32),
        (start + length).astype(np.int32),
        positions.doc_start,
        positions.doc_start + length,
        _dictionary_take(inventory.lemma, occurrences.group),
        _dictionary_take(pa.array(list(POS)), occurrences.pos),
        _dictionary_take(inventory.sense, decisions.sense, answered & (confidence >= min_confidence)),
        confidence,
        np.full(len(occurrences), rounds, np.int32),
        _dictionary_take(pa.array(origins), decisions.origin),
        *(_dictionary_take(pc.list_element(documents.kept, field), positions.document) for field in range(len(keep))),
    ]
    return pa.table(columns, names=occurrence_schema(keep).names)


def decode_dictionaries(table: pa.Table) -> pa.Table:
    """Cast a table's dictionary-encoded columns to plain strings."""
    fields = [(field.name, pa.string() if pa.types.is_dictionary(field.type) else field.type) for field in table.schema]
    return table.cast(pa.schema(fields))


def prune_dictionaries(table: pa.Table) -> pa.Table:
    """Drop the unused values of each dictionary-encoded column of a table that has one chunk."""
    columns = [column.chunk(0) for column in table.columns]
    for at, column in enumerate(columns):
        if pa.types.is_dictionary(column.type):
            used = column.indices.dictionary_encode()
            columns[at] = pa.DictionaryArray.from_arrays(
                used.indices, column.dictionary.take(used.dictionary), safe=False
            )
    return pa.table(columns, names=table.column_names)


def as_parquet(table: pa.Table) -> pa.Buffer:
    """Serialise a table of labelled occurrences as Parquet, with encodings that suit its columns."""
    stream = pa.BufferOutputStream()
    pq.write_table(
        table,
        stream,
        compression="zstd",
        compression_level={name: -3 if name in _PACKED_COLUMNS else 1 for name in table.column_names},
        use_dictionary=[name for name in table.column_names if name not in ("id", *_DELTA_COLUMNS)],
        column_encoding=dict.fromkeys(_DELTA_COLUMNS, "DELTA_BINARY_PACKED") | {"id": "DELTA_LENGTH_BYTE_ARRAY"},
        max_rows_per_page=1 << 20,
        dictionary_pagesize_limit=1 << 26,
        write_statistics=["confidence", "round"],
        store_schema=False,  # readers then see plain strings, whatever the encoding here
    )
    return stream.getvalue()


def write_labels(table: pa.Table, path: str) -> None:
    """Write a table of labelled occurrences to a Parquet file."""
    files.write(path, as_parquet(table))
