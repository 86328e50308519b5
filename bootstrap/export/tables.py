"""Rows as JSON Lines and CSV."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import pyarrow as pa

from ..storage.sheets import csv_bytes, needs_apostrophe
from ..tagging.labels import is_of_texts

_AT_ONCE = 20_000


def jsonl_blocks(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for batch in (batch for table in tables for batch in table.to_batches(_AT_ONCE)):
        lines = msgspec.json.Encoder().encode_lines(batch.to_pylist())
        for end in ("\x85", "\u2028", "\u2029"):  # some readers end a line at these
            lines = lines.replace(end.encode(), f"\\u{ord(end):04x}".encode())
        yield lines


def _cells(row: dict[str, Any]) -> list[object]:
    shift = needs_apostrophe(row["text"])  # `text[start:end]` must stay the occurrence
    return list((row | {"start": row["start"] + shift, "end": row["end"] + shift}).values())


def csv_blocks(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for number, table in enumerate(tables):
        if number == 0:
            yield csv_bytes([table.column_names])
        for batch in table.to_batches(_AT_ONCE):
            yield csv_bytes([*row.values()] if is_of_texts(table) else _cells(row) for row in batch.to_pylist())
