"""Encode label rows as CSV. Several commands use this, so it imports nothing else of the export."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from ..storage.sheets import csv_bytes, needs_apostrophe
from ..tagging.labels import has_text_labels

_BATCH_ROWS = 20_000


def _occurrence_cells(row: dict[str, Any]) -> list[object]:
    # A text that a spreadsheet would read as a formula gets an apostrophe in front, which moves the occurrence.
    shift = 1 if needs_apostrophe(row["text"]) else 0
    return list((row | {"start": row["start"] + shift, "end": row["end"] + shift}).values())


def csv_blocks(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """Yield tables of labels as CSV: one header, and then the rows a batch at a time."""
    for number, table in enumerate(tables):
        if number == 0:
            yield csv_bytes([table.column_names])
        for batch in table.to_batches(_BATCH_ROWS):
            yield csv_bytes(
                [*row.values()] if has_text_labels(table) else _occurrence_cells(row) for row in batch.to_pylist()
            )
