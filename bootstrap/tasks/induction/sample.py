"""A bounded sample of each word's contexts. It is taken by hash, so neither order nor workers change it."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ...core.arrays import rank_in_run, run_offsets
from ...core.hashing import hash_pair
from ...evidence.reading import Reading
from ...inventory.occurrences import Occurrences
from ...storage.parts import matrix_column
from ...tagging.labels import Places

SAMPLE = 2000  # contexts of a word


def _chosen(group: np.ndarray, key: np.ndarray, ids: np.ndarray) -> np.ndarray:
    order = np.lexsort((ids, key, group))
    order = order[run_offsets(group[order], key[order])[:-1]]  # a repeated sentence counts once
    return order[rank_in_run(group[order]) < SAMPLE]


def sample_contexts(reading: Reading, found: Occurrences, random_seed: int, preferred: bool = False) -> pa.Table:
    """Sample the contexts of occurrences, which must be in text order. `preferred` ones come before all others."""
    text = reading.analysis.text
    places = Places(text, found)
    key = hash_pair(places.repeats(), random_seed) >> np.uint64(1) | np.uint64((not preferred) << 63)
    ids = places.ids()
    rows = np.sort(_chosen(found.group, key, ids))
    sentences, start, end = places.in_sentences(rows)
    contexts = reading.reader.contexts(found.start[rows], found.stop[rows])
    return pa.table(
        {
            "group": found.group[rows].astype(np.int32),
            "key": key[rows],
            "id": ids[rows],
            "pos": found.pos[rows].astype(np.int8),
            "repeat": places.repeats()[rows],
            "text": pa.array(sentences, pa.string()),
            "start": pa.array(start, pa.int32()),
            "end": pa.array(end, pa.int32()),
            "local": matrix_column(contexts.local),
            "words": matrix_column(contexts.words),
            "document": matrix_column(reading.reader.document_vectors[places.document[rows]].astype(np.float32)),
        }
    )


def merge_samples(samples: Iterable[pa.Table]) -> pa.Table | None:
    """One bounded sample from several, sorted by group and key."""
    merged = None
    for table in samples:
        both = table if merged is None else pa.concat_tables([merged, table])
        merged = both.take(_chosen(*(both[name].to_numpy() for name in ("group", "key", "id"))))
    return merged
