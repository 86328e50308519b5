"""The table of labelled occurrences, and its Parquet form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.hashing import hash_pair, to_hex
from ..core.kernels.indexing import gather, mark_used
from ..core.parts_of_speech import POS
from ..inventory.inventory import BUCKETS, Inventory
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
# Of a whole text, before the kept fields. A pair has `text_a` and `text_b`, and the source and id of its second.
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
_CODES = [*_DELTA_COLUMNS, "lemma", "sense", "confidence"]  # packed already, so that zstd gains little


def bucket_name(bucket: int) -> str:
    """Two digits for the first buckets, and six for those that only a large run has."""
    return f"{bucket:02}" if bucket < BUCKETS else f"{bucket:06}"


def bucket_file(bucket: int) -> str:
    return f"bucket-{bucket_name(bucket)}.parquet"


def text_schema(keep: Sequence[str]) -> pa.Schema:
    """Return the columns of the labels of whole texts, with the fields of `--keep` after them."""
    for name in keep:
        if name.lower() in (*TEXT_SCHEMA.names, "text_a", "text_b", "source_b", "doc_id_b"):
            raise InputError(f'--keep {name}: the labels have a column "{name}" of their own; rename the field')
    return pa.schema([*TEXT_SCHEMA, *(pa.field(name, pa.string()) for name in keep)])


def is_of_texts(labels: pa.Table) -> bool:
    return "label" in labels.column_names[:4]  # a later one is a kept field


def as_occurrences(table: pa.Table) -> pa.Table:
    """Any labels with the columns of occurrences. A text is an occurrence of no word; a pair is its first text."""
    if not is_of_texts(table):
        return table
    own = {name: table[name] for name in TEXT_SCHEMA.names if name in table.column_names}
    first = table.column(1)
    if "text_a" in table.column_names:
        own["text"] = pc.binary_join_element_wise(first, table["text_b"], BETWEEN_SIDES)
    own |= {"start": pa.repeat(0, len(table)), "end": pc.utf8_length(first), "sense": table["label"]}
    own |= {
        "doc_end": pc.add(table["doc_start"], own["end"]),
        **dict.fromkeys(("lemma", "pos"), pa.repeat("", len(table))),
    }
    own["confidence"] = pc.round(table["confidence"].cast(pa.float64()), 4)
    return pa.table({name: own[name] for name in SCHEMA.names}).cast(SCHEMA)


def schema(keep: Sequence[str]) -> pa.Schema:
    """The fixed columns, then the kept fields. Beside a word's, one with a fixed name gets the prefix `record_`."""
    kept = [pa.field(f"record_{name}" if name.lower() in SCHEMA.names else name, pa.string()) for name in keep]
    if len({each.name.lower() for each in kept}) < len(kept):
        raise InputError(f"--keep {','.join(keep)}: two of these would get the same column; leave one out")
    return pa.schema([*SCHEMA, *kept])


@dataclass(frozen=True)
class Places:
    """Where occurrences are, in the user's terms."""

    text: Prepared
    occurrences: Occurrences

    @cached_property
    def document(self) -> Array:
        return self.text.document[self.occurrences.start]

    @cached_property
    def sentence(self) -> Array:
        return self.text.sentence[self.occurrences.start]

    @cached_property
    def start(self) -> Array:
        """Where each occurrence starts, in code points from the start of the batch."""
        return self.text.code_points(self.text.tokens.start[self.occurrences.start])

    @cached_property
    def doc_start(self) -> Array:
        return (
            self.start
            + (self.text.documents.offset - self.text.code_points(self.text.document_bytes[:-1]))[self.document]
        )

    def in_sentences(self, rows: Array) -> tuple[list[str], list[int], list[int]]:
        """For a few occurrences: the sentence, and the span in it."""
        text = self.text
        tokens = self.text.tokens
        texts = []
        starts = []
        ends = []
        for start, stop in zip(self.occurrences.start[rows], self.occurrences.stop[rows], strict=True):
            first, last = text.sentence_offsets[text.sentence[start] :][:2] - (0, 1)
            edges = tokens.start[start], tokens.end[stop - 1], tokens.end[last]
            before, through, whole = (text.data[tokens.start[first] : edge].tobytes().decode() for edge in edges)
            texts.append(whole)
            starts.append(len(before))
            ends.append(len(through))
        return texts, starts, ends

    def ids(self) -> Array:
        return hash_pair(
            self.text.documents.key[self.document], self.occurrences.start - self.text.document_offsets[self.document]
        )

    def repeats(self) -> Array:
        """A hash of the sentence and the place in it."""
        return self.text.repeats(self.occurrences.start)


def _coded(values: pa.Array, codes: Array, valid: Array | None = None) -> pa.Array:
    """`values[codes]`, dictionary-encoded: Parquet then writes each sentence and name once."""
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
    places: Places,
    decisions: Decisions,
    inventory: Inventory,
    origins: Sequence[str],
    rounds: Array | int,
    keep: Sequence[str] = (),
    min_confidence: float = 0.0,
) -> pa.Table:
    """A row for each occurrence, with a null sense for an abstention or below `min_confidence`.

    Text columns are dictionary-encoded.
    """
    text = places.text
    occurrences = places.occurrences
    documents = places.text.documents
    length = text.code_points(text.tokens.end[occurrences.stop - 1]) - places.start
    start = places.start - text.code_points(text.tokens.start[text.sentence_offsets[:-1]])[places.sentence]
    answered = decisions.abstention == 0
    confidence = decisions.confidence.astype(np.float64).round(4) * answered
    columns = [
        to_hex(places.ids()),
        _coded(documents.source, places.document),
        _coded(documents.doc_id, places.document),
        _coded(text.sentence_texts(np.arange(len(text.sentence_offsets) - 1)), places.sentence),
        start.astype(np.int32),
        (start + length).astype(np.int32),
        places.doc_start,
        places.doc_start + length,
        _coded(inventory.lemma, occurrences.group),
        _coded(pa.array(list(POS)), occurrences.pos),
        _coded(inventory.sense, decisions.sense, answered & (confidence >= min_confidence)),
        confidence,
        np.full(len(occurrences), rounds, np.int32),
        _coded(pa.array(origins), decisions.origin),
        *(_coded(pc.list_element(documents.kept, field), places.document) for field in range(len(keep))),
    ]
    return pa.table(columns, names=schema(keep).names)


def plain(table: pa.Table) -> pa.Table:
    """The table with strings in place of dictionaries."""
    fields = [(each.name, pa.string() if pa.types.is_dictionary(each.type) else each.type) for each in table.schema]
    return table.cast(pa.schema(fields))


def compact(table: pa.Table) -> pa.Table:
    """Some rows of a label table, without the dictionaries' other values."""
    columns = [column.chunk(0) for column in table.columns]
    for at, column in enumerate(columns):
        if pa.types.is_dictionary(column.type):
            own = column.indices.dictionary_encode()
            columns[at] = pa.DictionaryArray.from_arrays(
                own.indices, column.dictionary.take(own.dictionary), safe=False
            )
    return pa.table(columns, names=table.column_names)


def as_parquet(table: pa.Table) -> pa.Buffer:
    stream = pa.BufferOutputStream()
    pq.write_table(
        table,
        stream,
        compression="zstd",
        compression_level={name: -3 if name in _CODES else 1 for name in table.column_names},
        use_dictionary=[name for name in table.column_names if name not in ("id", *_DELTA_COLUMNS)],
        column_encoding=dict.fromkeys(_DELTA_COLUMNS, "DELTA_BINARY_PACKED") | {"id": "DELTA_LENGTH_BYTE_ARRAY"},
        max_rows_per_page=1 << 20,
        dictionary_pagesize_limit=1 << 26,
        write_statistics=["confidence", "round"],
        store_schema=False,  # readers then see plain strings, whatever the encoding here
    )
    return stream.getvalue()


def write_labels(table: pa.Table, path: str) -> None:
    files.write(path, as_parquet(table))
