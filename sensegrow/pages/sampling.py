"""Choose the few rows of each sense, word or pair of senses that a report quotes."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Floats, Ints, Mask, order_by, rank_in_run
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.pages.concordance import Line, as_lines

FULL_WORDS = 300  # the commonest words, which are shown in more detail than the others


def of_commonest_words(inventory: Inventory, counts: Ints, wanted: Mask) -> Mask:
    """Mask the senses of the `FULL_WORDS` words whose senses have the highest `counts`, or all if few are `wanted`."""
    commonest = np.argsort(-np.bincount(inventory.sense_group, counts), kind="stable")[:FULL_WORDS]
    return np.isin(inventory.sense_group, commonest) | (wanted.sum() <= FULL_WORDS)


def confidence_keys(confidence: Floats) -> Ints:
    """Convert confidences, which have four decimals, to integers that sort alike and much faster."""
    return np.rint(confidence * 10_000).astype(np.uint16)


def lowest_per_key(key: Ints, value: Ints, most: Ints | int) -> Ints:
    """Return the indices of the `most` rows with the lowest values for each key, sorted by key and then by value.

    `most` may be an array that the keys index.
    """
    order = order_by(key, value)
    return order[rank_in_run(key[order]) < (most if isinstance(most, int) else most[key[order]])]


def lines_by_key(quoted: Iterable[pa.Table], with_ids: bool) -> dict[int, list[Line]]:
    """Convert tables of quotes to lines, grouped by their column `key`. A key that is absent has an empty list."""
    by_key = defaultdict(list)
    for table in quoted:
        for key, line in zip(table["key"].to_pylist(), as_lines(table, with_ids), strict=True):
            by_key[key].append(line)
    return by_key
