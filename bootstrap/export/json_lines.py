"""Encode records, and Arrow tables, as JSON Lines.

A table is encoded a column at a time, and its lines are joined by Arrow. Every value but an integer or a string that
needs no escape goes through `json_lines`, so both give the same bytes.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Mask, mask_at, string_buffers
from ..core.threads import map_ahead

_BATCH_ROWS = 10_000
_TEXT = pa.large_string()  # a batch's lines may exceed the 2 GB of `pa.string()`
_OTHER_LINE_ENDS = ("\x85", "\u2028", "\u2029")  # some readers end a line at these


def json_lines(values: Sequence[Any]) -> bytes:
    """Encode each value, such as a record, as one line of JSON."""
    lines = msgspec.json.Encoder().encode_lines(values)
    for end in _OTHER_LINE_ENDS:
        lines = lines.replace(end.encode(), f"\\u{ord(end):04x}".encode())
    return lines


def _encode_each(values: pa.Array) -> pa.Array:
    """Return the JSON of each value, by way of Python's objects."""
    return pa.array(json_lines(values.to_pylist()).splitlines(), _TEXT)


def _may_need_escapes(strings: pa.Array) -> Mask:
    """Tell which strings have a control character, a quote, a backslash, or the last byte of another line end."""
    offsets, data = string_buffers(strings)
    is_special = data < ord(" ")
    for character in ('"', "\\", *_OTHER_LINE_ENDS):
        is_special |= data == character.encode()[-1]
    return mask_at(np.searchsorted(offsets, np.flatnonzero(is_special), side="right") - 1, len(strings))


class _EncodedColumn(NamedTuple):
    values: pa.Array  # the JSON of each value, less `quote` at either end
    quote: str = ""


def _encode_column(column: pa.Array) -> _EncodedColumn:
    if pa.types.is_integer(column.type):
        return _EncodedColumn(column.cast(_TEXT).fill_null("null"))
    if column.type == pa.string() and not column.null_count:
        is_special = _may_need_escapes(column)
        escaped = pc.utf8_slice_codeunits(_encode_each(column.filter(is_special)), 1, -1)
        return _EncodedColumn(pc.replace_with_mask(column.cast(_TEXT), is_special, escaped), '"')
    if column.type in (pa.string(), pa.float64()):  # such as a confidence, which has few distinct values
        coded = column.dictionary_encode(null_encoding="encode")
        return _EncodedColumn(_encode_each(coded.dictionary).take(coded.indices))
    return _EncodedColumn(_encode_each(column))


def _batch_lines(batch: pa.RecordBatch) -> bytes:
    pieces = []
    opening = "{"
    closing = ""
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        values, quote = _encode_column(column)
        key = json_lines([name]).decode().rstrip("\n")
        pieces += [pa.scalar(f"{closing}{opening}{key}:{quote}", _TEXT), values]
        opening = ","
        closing = quote
    lines = pc.binary_join_element_wise(*pieces, pa.scalar(closing + "}\n", _TEXT), pa.scalar("", _TEXT))
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines), min_count=0).as_py()].to_pybytes()


def jsonl_blocks(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """Yield the rows of some tables as JSON Lines, a batch at a time."""
    return map_ahead(_batch_lines, (batch for table in tables for batch in table.to_batches(_BATCH_ROWS) if len(batch)))
