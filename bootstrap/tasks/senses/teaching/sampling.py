"""A bounded sample of the corpus's sentences, for an encoder to read before the rounds."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ....core.arrays import Array
from ....core.hashing import hash_pair
from ....tagging.tagger import Tagger
from ....text.prepared import Prepared
from .excerpts import excerpts

_OF_A_WORD = 2000


def sampling_rates(counts: Sequence[int], most: int) -> Array:
    """The share to read of each group's occurrences: all of a rare word's, and equally many of the common ones'."""
    found = np.array(counts)
    cap = float(_OF_A_WORD * (most > 0))
    while np.minimum(found, cap).sum() > most:
        cap *= 0.95
    return np.minimum(cap / np.maximum(found, 1), 1)


def sample_sentences(tagger: Tagger, text: Prepared, rates: Array | None, most: int, random_seed: int) -> pa.Table:
    """Every occurrence in sentences that are drawn by hash: at these rates for each group, or else evenly."""
    reading = tagger.read(text)
    found = tagger.find(reading)
    sentence = text.sentence[found.start]
    chance = hash_pair(hash_pair(text.sentence_keys, random_seed), 1)[sentence] / 2.0**64
    if rates is None:
        return excerpts(reading, found, -chance, most)
    luck = np.full(len(text.sentence_keys), np.inf)  # below 1 for a sentence that any of its words has drawn
    np.minimum.at(luck, sentence, chance / np.maximum(rates[found.group], 1e-12))
    drawn = luck[sentence] < 1
    return excerpts(reading, found[drawn], -luck[sentence[drawn]], most)
