"""Find sentences that share most of their words without comparing all pairs, by MinHash with banding (Broder 1997)."""

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, run_offsets
from ...core.hashing import hash_pair, hash_rows, mix
from ...storage.parts import column_matrix, matrix_column
from ..sentences.features import Terms

# Two sentences with half of their stems in common meet in some band 19 times in 20, and with a tenth, once in 40.
_BANDS = 24
_HASHES_IN_A_BAND = 3
_LEAST_OVERLAP = 0.35  # the Jaccard similarity, as the signatures estimate it
_FEWEST_STEMS = 3
_NEIGHBOURS = 8  # that a sentence is compared with in one band, however many share its key


def band_rows(stems: Terms, repeat: Ints, batch: int) -> pa.Table:
    """Return a row for each sentence and MinHash band, given stems that are sorted by sentence.

    `repeat` has the sentences' deduplication keys. The column `place` packs `batch` with the sentence's index in it.
    """
    offsets = run_offsets(stems.row)
    rows = stems.row[offsets[:-1]]
    enough = np.diff(offsets) >= _FEWEST_STEMS
    salts = mix(np.arange(_BANDS * _HASHES_IN_A_BAND))
    minhashes = np.column_stack([np.minimum.reduceat(mix(stems.key ^ salt), offsets[:-1])[enough] for salt in salts])
    keys = hash_rows(minhashes.ravel(), np.arange(0, minhashes.size + 1, _HASHES_IN_A_BAND))
    sentence = np.repeat(np.arange(len(minhashes)), _BANDS)
    return pa.table(
        {
            "key": hash_pair(keys, np.tile(np.arange(_BANDS), len(minhashes))),
            "repeat": repeat[rows[enough]][sentence],
            "place": (rows[enough].astype(np.int64) | batch << 32)[sentence],
            "signature": matrix_column(minhashes.astype(np.uint8)[sentence]),
        }
    )


def pair_dedup_keys(one: Ints, other: Ints) -> Ints:
    """Combine two texts' deduplication keys into a key for the pair, which does not depend on their order."""
    return hash_pair(np.minimum(one, other), np.maximum(one, other))


def sample_pairs(pairs: pa.Table, most: int) -> pa.Table:
    """Deduplicate pairs and keep the `most` with the lowest hashes, so that samples can be merged by resampling."""
    pairs = pairs.sort_by([(name, "ascending") for name in ("repeat", "first", "second")])
    return pairs.take(run_offsets(pairs["repeat"].to_numpy())[:-1][:most])


def neighbours(bands: pa.Table, most: int) -> pa.Table:
    """Find at most `most` pairs of sentences that share a band's key and have similar MinHash signatures.

    `bands` is from `band_rows`. The result has each pair's key `repeat`, and the `place` of its `first` and `second`.
    """
    key = bands["key"].to_numpy()
    dedup_key = bands["repeat"].to_numpy()
    location = bands["place"].to_numpy()
    signature = column_matrix(bands["signature"])
    order = np.lexsort((location, hash_pair(key, dedup_key), key))
    order = order[run_offsets(key[order], dedup_key[order])[:-1]]  # a repeated sentence is no paraphrase of itself
    pairs = []
    for step in range(1, _NEIGHBOURS + 1):
        together = key[order[step:]] == key[order[:-step]]
        one = order[:-step][together]
        other = order[step:][together]
        is_similar = (signature[one] == signature[other]).mean(axis=1) >= _LEAST_OVERLAP
        one = one[is_similar]
        other = other[is_similar]
        first = np.minimum(location[one], location[other])
        second = np.maximum(location[one], location[other])
        pairs.append(
            pa.table({"repeat": pair_dedup_keys(dedup_key[one], dedup_key[other]), "first": first, "second": second})
        )
    return sample_pairs(pa.concat_tables(pairs), most)
