"""Notice a word whose senses move away from where they started."""

from collections.abc import Iterable

import numpy as np

from ...analysis.features import context_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Array, runs
from ...inventory.inventory import Inventory
from ...run.findings import FrozenWord

# Not tuned. On Wikipedia they freeze about one word in 600.
_FEWEST = 30  # occurrences or rows on either side of a comparison
_SHARE_GAIN = 0.3
_SHARE_FACTOR = 2.0
_LEAST_COSINE = 0.2
_LEAST_TOPIC = 0.04  # the squared length of the mean context, below which rows have no topic to leave


def reverted_senses(frozen: Iterable[FrozenWord], inventory: Inventory) -> Array:
    return np.isin(inventory.sense_group, [each.group for each in frozen if each.reverted])


def share_drift(before: Array, now: Array, inventory: Inventory, senses: Array) -> dict[int, str]:
    """Those of the senses that have taken over much of their word, from how often each was given."""
    group = inventory.sense_group[senses]
    totals = [np.add.reduceat(each, inventory.sense_offsets[:-1])[group] for each in (before, now)]
    old, new = (each[senses] / np.maximum(total, 1) for each, total in zip((before, now), totals, strict=True))
    moved = (np.minimum(*totals) >= _FEWEST) & (new >= old + _SHARE_GAIN) & (new >= _SHARE_FACTOR * old)
    return {
        int(senses[at]): f"went from {old[at]:.0%} to {new[at]:.0%} of the occurrences" for at in np.flatnonzero(moved)
    }


def _topic(contexts: Array) -> tuple[Array, float]:
    """The mean of unit vectors, and its squared length without the part that is due to their being few."""
    mean = contexts.mean(axis=0)
    count = len(contexts)
    return mean, float(count * mean @ mean - 1) / (count - 1)


def meaning_drift(sense: Array, words: Array, first: Array, newest: Array, vectors: WordVectors) -> dict[int, str]:
    """The senses whose `newest` rows are about something else than their `first`. `words` are the rows' contexts."""
    order = np.argsort(sense, kind="stable")
    drifted = {}
    for number, place in runs(sense[order]):
        old, new = (order[place][flags[order[place]]] for flags in (first, newest))
        if min(len(old), len(new)) >= _FEWEST:
            (one, one_square), (other, other_square) = (
                _topic(context_vectors(words[rows], vectors)) for rows in (old, new)
            )
            if min(one_square, other_square) >= _LEAST_TOPIC and one @ other < _LEAST_COSINE * np.sqrt(
                one_square * other_square
            ):
                drifted[number] = "gained rows that are unlike its first ones"
    return drifted
