"""Occurrences for an encoder to read, as a table that needs nothing else of the corpus."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ....core.arrays import Array
from ....evidence.reading import Reading
from ....inventory.occurrences import Occurrences
from ....storage.parts import matrix_column
from ....tagging.labels import Places


def _first(priority: Array, ids: Array, most: int) -> Array:
    return np.lexsort((ids, -priority))[:most]


def excerpts(reading: Reading, found: Occurrences, priority: Array, most: int) -> pa.Table:
    """The `most` occurrences with the highest priority."""
    text = reading.analysis.text
    priority = priority.astype(np.float32)
    rows = np.sort(_first(priority, Places(text, found).ids(), most))
    found = found[rows]
    places = Places(text, found)
    sentences, start, end = places.in_sentences(np.arange(len(rows)))
    return pa.table(
        {
            "id": places.ids(),
            "priority": priority[rows],
            "group": found.group.astype(np.int32),
            "document": text.documents.key[places.document],
            "doc_start": places.doc_start,
            "text": pa.array(sentences, pa.string()),
            "start": pa.array(start, pa.int32()),
            "end": pa.array(end, pa.int32()),
            "words": matrix_column(reading.reader.words(found.start, found.stop)),
        }
    )


def merge_excerpts(tables: Iterable[pa.Table], most: int) -> pa.Table | None:
    merged = None
    for table in tables:
        merged = table if merged is None else pa.concat_tables([merged, table])
        merged = merged.take(_first(merged["priority"].to_numpy(), merged["id"].to_numpy(), most))
    return merged
