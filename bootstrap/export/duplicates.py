"""Find duplicate and similar texts without comparing all pairs.

Texts are compared by their word bigrams, ignoring case, punctuation and the values of numbers. Candidate pairs come
from MinHash in bands (Broder 1997), which finds edits anywhere, and from sorting the texts forwards and backwards,
which finds a text inside a much longer one with the same start or end. Each candidate is then compared exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ..core.arrays import Array, distinct, offsets_of, ranges
from ..core.hashing import hash_rows, mix
from ..text.language import Language
from ..text.prepared import prepare_texts

# A similarity is the share of the shorter text's bigrams that the longer has too.
NEAR_DUPLICATE = 0.8  # one word of eleven is changed, or a greeting or signature is added
LOOSER_LEVELS = (0.7, 0.6, 0.5)  # down to one word of five
_LEAST_JACCARD = 0.4  # of near duplicates: a stock phrase is no duplicate of every text that holds it
_BANDS = 24  # of two hashes each. Texts with a Jaccard index of 0.4 share a band 98 times in 100
_SORTED_NEIGHBOURS = 2
_ANY_NUMBER = 1  # the hash of every word that starts with a digit
_CHARACTERS_AT_ONCE = 10_000_000
_BIGRAMS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class Similarities:
    """Which texts are alike. Duplicates have one number, and pairs refer to those numbers."""

    number: Array  # (texts,)
    first: Array  # (pairs,)
    second: Array  # (pairs,)
    similarity: Array  # (pairs,) from the last of `LOOSER_LEVELS` to 1


@dataclass(frozen=True)
class _Words:
    """The words of some texts, end to end."""

    hashes: Array  # (words,) uint32
    lengths: Array  # (texts,)

    def take(self, texts: Array) -> "_Words":
        starts = offsets_of(self.lengths)[texts]
        return _Words(self.hashes[ranges(starts, self.lengths[texts])], self.lengths[texts])

    def sorted_order(self) -> Array:
        """An order of the texts in which those that start with the same words are neighbours."""
        offsets = offsets_of(self.lengths).astype(np.int64) * self.hashes.itemsize
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(self.hashes))]
        as_bytes = pa.Array.from_buffers(pa.large_binary(), len(self.lengths), buffers)
        return pc.sort_indices(as_bytes).to_numpy().astype(np.int64)

    def bigrams(self) -> sparse.csr_array:
        """A boolean (texts, hash values) matrix of each text's bigrams."""
        following = np.roll(self.hashes, -1)
        hashes = (self.hashes * np.uint32(0x9E3779B1) + following) >> np.uint32(1)
        last_words = offsets_of(self.lengths)[1:][self.lengths > 0] - 1
        columns = np.delete(hashes, last_words).view(np.int32)
        offsets = offsets_of(np.maximum(self.lengths - 1, 0))
        matrix = sparse.csr_array((np.ones(len(columns), bool), columns, offsets), shape=(len(self.lengths), 2**31))
        matrix.sum_duplicates()
        return matrix


def _batches(sizes: Array, about: int) -> list[Array]:
    """Cut the indices of `sizes` into stretches whose sizes add up to roughly `about`."""
    batch = np.cumsum(sizes, dtype=np.int64) // about
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch)) + 1)


def _read_words(texts: pa.Array, language: Language) -> tuple[_Words, Array]:
    """Tokenise the texts. Also gives a hash of each, which is equal for texts with the same words."""
    hashes = []
    lengths = []
    keys = []
    for batch in _batches(pc.binary_length(texts).to_numpy(), _CHARACTERS_AT_ONCE):
        text = prepare_texts(texts.take(batch).cast(pa.string()), language)
        spelling = text.spelling
        type_hashes = mix(np.where(spelling.digit, np.uint64(_ANY_NUMBER), spelling.key))
        is_word = (spelling.letter | spelling.digit)[text.tokens.type]
        word_hashes = type_hashes[text.tokens.type[is_word]]
        word_counts = np.bincount(text.document[is_word], minlength=len(batch))
        hashes.append(word_hashes.astype(np.uint32))
        lengths.append(word_counts)
        keys.append(hash_rows(word_hashes, offsets_of(word_counts)))
    return _Words(np.concatenate(hashes), np.concatenate(lengths)), np.concatenate(keys)


def _minhash_candidates(bigrams: sparse.csr_array) -> Iterator[tuple[Array, Array]]:
    """For each band, pairs of texts that agree in it. A text meets only its neighbours, however many agree."""
    texts = np.flatnonzero(np.diff(bigrams.indptr))
    starts = bigrams.indptr[texts]
    hashes = bigrams.indices.astype(np.uint32)
    multipliers = mix(np.arange(2 * _BANDS)).astype(np.uint32) | np.uint32(1)
    # The last four minima, 16 bits of each. The older two order a band's texts, so that the most alike are neighbours.
    signature = np.zeros(len(texts), np.uint64)
    for band in multipliers.reshape(_BANDS, 2):
        for multiplier in band:
            minima = np.minimum.reduceat(hashes * multiplier, starts).astype(np.uint64)
            signature = (signature >> np.uint64(16)) | (minima << np.uint64(48))
        order = np.argsort(signature, kind="stable")
        agree = np.diff(signature[order] >> np.uint64(32)) == 0
        yield texts[order[:-1][agree]], texts[order[1:][agree]]


def _sorted_candidates(words: _Words) -> Iterator[tuple[Array, Array]]:
    """Pairs of texts that are close when sorted by their first words, or by their last."""
    backwards = _Words(words.hashes[::-1], words.lengths[::-1])
    for order in (words.sorted_order(), len(words.lengths) - 1 - backwards.sorted_order()):
        for distance in range(1, _SORTED_NEIGHBOURS + 1):
            yield order[:-distance], order[distance:]


def _similarity(bigrams: sparse.csr_array, first: Array, second: Array) -> Array:
    """The overlap coefficient of each pair of texts; held below `NEAR_DUPLICATE` if their Jaccard index is low."""
    sizes = np.diff(bigrams.indptr)
    total = sizes[first] + sizes[second]
    shared = np.zeros(len(first), np.int64)
    for batch in _batches(total, _BIGRAMS_AT_ONCE):
        common = bigrams[first[batch]].multiply(bigrams[second[batch]])
        shared[batch] = np.diff(common.indptr)
    overlap = shared / np.maximum(np.minimum(sizes[first], sizes[second]), 1)
    jaccard = shared / np.maximum(total - shared, 1)
    return np.where(jaccard >= _LEAST_JACCARD, overlap, np.minimum(overlap, LOOSER_LEVELS[0]))


def find_similar(texts: pa.ChunkedArray, language: Language) -> Similarities:
    """Number the distinct texts, of which there must be one or more, and list the pairs that are alike."""
    coded = texts.cast(pa.large_string()).combine_chunks().dictionary_encode()
    words, keys = _read_words(coded.dictionary, language)
    _, originals, number = np.unique(keys, return_index=True, return_inverse=True)
    words = words.take(originals)
    bigrams = words.bigrams()

    count = len(originals)
    pair_codes = []
    for candidates in (_minhash_candidates(bigrams), _sorted_candidates(words)):
        pair_codes += [np.minimum(one, other) * count + np.maximum(one, other) for one, other in candidates]
    first, second = np.divmod(distinct(np.concatenate(pair_codes)), count)
    similarity = _similarity(bigrams, first, second)
    alike = similarity >= LOOSER_LEVELS[-1]
    return Similarities(number[coded.indices.to_numpy()], first[alike], second[alike], similarity[alike])
