"""Find sentences that share most of their words, without comparing all pairs: MinHash in bands (Broder 1997)."""

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, run_offsets
from ...core.hashing import hash_pair, hash_rows, mix
from ...storage.parts import column_matrix, matrix_column
from ..sentences.representations import Terms

# Two sentences with half of their stems in common meet in some band 19 times in 20, and with a tenth, once in 40.
_BANDS = 24
_HASHES_IN_A_BAND = 3
_LEAST_OVERLAP = 0.35  # Jaccard's, as the signatures estimate it
_FEWEST_STEMS = 3
_NEIGHBOURS = 8  # that a sentence meets in one band, however many share its key


def band_rows(stems: Terms, repeat: Array, batch: int) -> pa.Table:
    """A row for each sentence and band. The stems are in the order of their rows."""
    offsets = run_offsets(stems.row)
    rows = stems.row[offsets[:-1]]
    enough = np.diff(offsets) >= _FEWEST_STEMS
    salts = mix(np.arange(_BANDS * _HASHES_IN_A_BAND))
    least = np.column_stack([np.minimum.reduceat(mix(stems.key ^ salt), offsets[:-1])[enough] for salt in salts])
    keys = hash_rows(least.ravel(), np.arange(0, least.size + 1, _HASHES_IN_A_BAND))
    sentence = np.repeat(np.arange(len(least)), _BANDS)
    return pa.table(
        {
            "key": hash_pair(keys, np.tile(np.arange(_BANDS), len(least))),
            "repeat": repeat[rows[enough]][sentence],
            "place": (rows[enough].astype(np.int64) | batch << 32)[sentence],
            "signature": matrix_column(least.astype(np.uint8)[sentence]),
        }
    )


def pair_repeat(one: Array, other: Array) -> Array:
    """A key for each pair, equal for the same two texts in either order."""
    return hash_pair(np.minimum(one, other), np.maximum(one, other))


def sample_pairs(pairs: pa.Table, most: int) -> pa.Table:
    """Each pair once; of too many, a sample by hash. Sampling parts and then their samples gives the same."""
    pairs = pairs.sort_by([(name, "ascending") for name in ("repeat", "first", "second")])
    return pairs.take(run_offsets(pairs["repeat"].to_numpy())[:-1][:most])


def neighbours(bands: pa.Table, most: int) -> pa.Table:
    """The `repeat`, and the places `first` and `second`, of the pairs that share a key and look alike."""
    key, repeat, place = (bands[name].to_numpy() for name in ("key", "repeat", "place"))
    signature = column_matrix(bands["signature"])
    order = np.lexsort((place, hash_pair(key, repeat), key))
    order = order[run_offsets(key[order], repeat[order])[:-1]]  # a repeated sentence is no paraphrase of itself
    found = []
    for step in range(1, _NEIGHBOURS + 1):
        together = key[order[step:]] == key[order[:-step]]
        one = order[:-step][together]
        other = order[step:][together]
        alike = (signature[one] == signature[other]).mean(axis=1) >= _LEAST_OVERLAP
        one = one[alike]
        other = other[alike]
        first = np.minimum(place[one], place[other])
        second = np.maximum(place[one], place[other])
        found.append(pa.table({"repeat": pair_repeat(repeat[one], repeat[other]), "first": first, "second": second}))
    return sample_pairs(pa.concat_tables(found), most)
