"""Score every sense of every occurrence, straight from the tokens round it.

`features.Contexts` says the same in NumPy, for training and for explanations; a test holds the two together.
"""

from typing import NamedTuple

import numpy as np

from ..analysis.features import (
    DISTANCE_WEIGHTS,
    HASH_BITS,
    LOCAL,
    NEIGHBOURING,
    OFFSETS,
    PAIRS,
    SALTS,
    SIDE,
    WORDS,
)
from ..analysis.vectors import DIMENSIONS, MAX_WORDS
from ..core.arrays import Array
from ..core.kernels.compiling import U, aligned_zeros, inlined, without_refcounts
from ..core.kernels.simd import LANES, make_dot, make_repeats, make_row_sum, make_two_dots, prefetch
from .sharing import RANK

# The compiler unrolls loops whose lengths it knows, so narrower tables are padded to these.
WIDTH = DIMENSIONS + RANK
HEADS = 1 << 16
_SALTS = SALTS.ravel()
_PAIRS = np.array(PAIRS)
_OFFSETS = np.array(OFFSETS)
_REPEAT_GAIN = np.diff(np.log10(np.arange(1, WORDS + 1)) + 1, prepend=0).astype(np.float32)  # of 1 + log10(tf)
_ONES = np.ones(NEIGHBOURING, np.float32)
_dot = make_dot(DIMENSIONS)
_two_dots = make_two_dots(WIDTH)
_repeats = make_repeats(WORDS)
_context_sum = make_row_sum(WORDS, DIMENSIONS, unit=True)
_slot_sum = make_row_sum(NEIGHBOURING, RANK, unit=False)
_feature_sum = make_row_sum(LOCAL + WORDS, LANES, unit=False)
_AHEAD = 4  # occurrences


class Text(NamedTuple):
    tokens: Array  # hashes, padded between sentences
    word_row: Array  # rows of `idf` and `vectors`, padded between documents
    word_number: Array  # the same as their numbers among all the vectors
    idf: Array
    vectors: Array  # (words, DIMENSIONS) in 16 bits
    documents: Array  # (documents, DIMENSIONS)


class Senses(NamedTuple):
    offsets: Array  # (groups + 1,)
    vectors: Array  # (senses, DIMENSIONS)
    by_cue: Array  # (cues, senses)
    prior: Array
    context_weight: float
    document_weights: Array  # (groups,)
    shared: Array  # (senses, RANK), or empty
    embedding: Array  # (features + 1, RANK)
    shared_index: tuple[Array, Array, Array]


class Weights(NamedTuple):
    """The arrays of a `WeightTable`, as the kernel takes them."""

    weighted: bool
    feature_offsets: Array
    features: Array
    entries: Array
    weight_offsets: Array
    weights: Array  # with room to read `LANES` from any feature's row


# The columns of an occurrence's record.
FIRST_TOKEN, LAST_TOKEN, FIRST_WORD, WORD_AFTER, DOCUMENT, CASE, INITIAL, CUE = range(8)
RECORD = 8  # two fill a cache line


@without_refcounts
def index_features(features: Array, heads: Array, keys: Array, chain: Array) -> None:
    """A hash table from each feature to its place, from 1. `heads` must be all zero."""
    keys[0] = -1
    chain[0] = 0
    for place in range(len(features)):
        head = U(features[place]) & U(HEADS - 1)
        keys[place + 1] = features[place]
        chain[place + 1] = heads[head]
        heads[head] = place + 1


@inlined
def _place(feature: int, heads: Array, keys: Array, chain: Array) -> int:
    """A feature's place in the hash table, or 0 if it is unknown. Only a collision, which is rare, takes a branch."""
    place = U(heads[U(feature) & U(HEADS - 1)])
    if chain[place]:
        while keys[place] != feature and chain[place]:
            place = U(chain[place])
    return place * U(keys[place] == feature)  # type: ignore[return-value]


@inlined
def _local_features(tokens: Array, records: Array, record: int, out: Array) -> None:
    first = records[record + U(FIRST_TOKEN)]
    last = records[record + U(LAST_TOKEN)]
    for at in range(len(_PAIRS)):
        left = _PAIRS[at, 0]
        right = _PAIRS[at, 1]
        one = tokens[U((first if left < 0 else last) + left)]
        other = tokens[U((first if right < 0 else last) + right)]
        out[at] = one * _SALTS[0] + other
    for at in range(len(_OFFSETS)):
        out[len(_PAIRS) + at] = tokens[U((first if _OFFSETS[at] < 0 else last) + _OFFSETS[at])]
    out[LOCAL - 3] = tokens[U(first)]
    out[LOCAL - 2] = records[record + U(CASE)]
    out[LOCAL - 1] = records[record + U(INITIAL)]
    for at in range(LOCAL):
        out[at] = (np.uint32((out[at] + _SALTS[at]) * _SALTS[at]) >> np.uint32(32 - HASH_BITS)) + MAX_WORDS


@inlined
def _near_word(words: Array, records: Array, record: int, at: int) -> int:
    place = records[record + U(FIRST_WORD)] + at - SIDE if at < SIDE else records[record + U(WORD_AFTER)] + at - SIDE
    return U(words[U(place)])  # type: ignore[return-value]


class Scratch(NamedTuple):
    weights: Array  # (senses, WIDTH) of the group in hand
    bias: Array
    by_features: Array
    by_vector: Array
    heads: Array  # these three are its `index_features`
    keys: Array
    chain: Array
    listed: Array  # the decision list's entry at each place of that
    local: Array  # the rest are of the occurrence in hand
    near: Array  # the rows of its words; then where they start; then where its shared embeddings do
    found: Array  # the places of its features; then where their weights start
    values: Array
    seen: Array  # its context vector, then its shared embedding
    times: Array  # how often each of its words came before

    @staticmethod
    def of(senses: int) -> "Scratch":
        of_senses = (aligned_zeros(size, "f4") for size in ((senses + 1) * WIDTH, senses, senses + LANES, senses + 1))
        index = (aligned_zeros(HEADS, kind) for kind in ("u2", "i4", "u2", "i4"))
        features = (
            aligned_zeros(LOCAL, "u4"),
            aligned_zeros(WORDS, "u8"),
            aligned_zeros(LOCAL + WORDS, "u8"),
            aligned_zeros(LOCAL + WORDS, "f4"),
        )
        return Scratch(*of_senses, *index, *features, aligned_zeros(WIDTH, "f4"), aligned_zeros(LANES, "u2"))  # type: ignore[call-arg]


@without_refcounts
def score_groups(
    work: Array,
    records: Array,
    starts: Array,
    text: Text,
    senses: Senses,
    model: Weights,
    scores: Array,
    strongest: Array,
    scratch: Scratch,
) -> None:
    """Each row of `work` is a group, its first occurrence, one past its last, and its place in `model` or -1.

    Occurrence `i` gets `scores[starts[i]:starts[i + 1]]`, and the best entry of the decision list that it matches.
    """
    tokens, words, word_number, idf, vectors, documents = text
    sense_offsets, meanings, by_cue, prior, context_weight, of_document, shared, embedding, shared_index = senses
    weighted, feature_offsets, features, entries, weight_offsets, matrix = model
    shared_heads, shared_keys, shared_chain = shared_index
    weights, bias, by_features, by_vector, heads, keys, chain, listed, local, near, found, values, seen, times = scratch
    for at in range(LOCAL):
        values[at] = 1
    last_record = len(records) // RECORD - 1

    for task in range(len(work)):
        group = work[task, 0]
        first = work[task, 1]
        stop = work[task, 2]
        trained = work[task, 3]
        sense = U(sense_offsets[group])
        size = U(sense_offsets[group + 1] - sense_offsets[group])
        known = cells = count = dense = U(0)
        if trained >= 0:
            known = U(feature_offsets[trained])
            cells = U(weight_offsets[trained])
            count = U(feature_offsets[trained + 1]) - known
            dense = cells + (count + U(1)) * size
            index_features(features[known : known + count], heads, keys, chain)
            for at in range(count):
                listed[at + 1] = entries[known + U(at)]
        dimensions = (U(weight_offsets[trained + 1]) - dense) // size - U(1) if trained >= 0 else U(0)
        # The gloss model and the classifier both multiply the context vector: one product serves the two.
        for own in range(size):
            by_features[own] = 0
            row = U(own) * U(WIDTH)
            meaning = (sense + U(own)) * U(DIMENSIONS)
            for at in range(DIMENSIONS):
                weights[row + U(at)] = context_weight * meanings[meaning + U(at)]
            for at in range(dimensions):
                weights[row + U(at)] += matrix[dense + U(at) * size + U(own)]
            for at in range(RANK if len(shared) else 0):
                weights[row + U(DIMENSIONS + at)] = shared[(sense + U(own)) * U(RANK) + U(at)]

        document = -1
        for item in range(first, stop):
            record = U(item * RECORD)
            out = U(starts[item])
            ahead = U(min(item + _AHEAD, last_record) * RECORD)
            following = U(min(item + 1, last_record) * RECORD)
            for at in (-5, 5):
                prefetch(tokens, records[ahead + U(FIRST_TOKEN)] + at)
                prefetch(words, records[ahead + U(FIRST_WORD)] + at)
                prefetch(word_number, records[ahead + U(FIRST_WORD)] + at)
            # No store's place depends on a load here, so that the processor overlaps the look-ups.
            if trained >= 0 or len(shared):
                _local_features(tokens, records, record, local)
            for line in range(0, DIMENSIONS, 16):
                prefetch(documents, records[following + U(DOCUMENT)] * DIMENSIONS + line)
            for at in range(WORDS):
                near[at] = _near_word(words, records, record, at)
                coming = _near_word(words, records, following, at) * U(DIMENSIONS)
                for line in range(0, DIMENSIONS, 32):
                    prefetch(vectors, coming + U(line))
                if trained >= 0:
                    found[LOCAL + at] = _place(_near_word(word_number, records, record, at), heads, keys, chain)

            best = np.int32(0)
            if trained >= 0:
                for at in range(LOCAL):
                    found[at] = _place(local[at], heads, keys, chain)
                _repeats(found, LOCAL, times)
                for at in range(WORDS):
                    before = times[at]
                    values[LOCAL + at] = _REPEAT_GAIN[before] * idf[near[at]] if weighted else np.float32(before == 0)
                for at in range(LOCAL + WORDS):  # an unknown feature has the row of zeros
                    best = max(best, listed[found[at]])
                    found[at] = cells + found[at] * size
                    prefetch(matrix, found[at])
            strongest[item] = best

            for at in range(WORDS):
                near[at] *= U(DIMENSIONS)
            _context_sum(vectors, near, DISTANCE_WEIGHTS, seen, 0)
            if len(shared):
                for at in range(NEIGHBOURING):
                    near[at] = _place(local[at], shared_heads, shared_keys, shared_chain) * U(RANK)
                _slot_sum(embedding, near, _ONES, seen, DIMENSIONS)

            if records[record + U(DOCUMENT)] != document:
                document = records[record + U(DOCUMENT)]
                for own in range(size):
                    topic = _dot(documents, document * DIMENSIONS, meanings, (sense + U(own)) * U(DIMENSIONS))
                    bias[U(own)] = of_document[group] * topic + prior[sense + U(own)]
                    if trained >= 0:
                        bias[U(own)] += matrix[dense + dimensions * size + U(own)]
            for lane in range(0, np.int64(size) if trained >= 0 else 0, LANES):
                _feature_sum(matrix, found, values, by_features, lane)
                for at in range(LOCAL + WORDS):
                    found[at] += U(LANES)
            for own in range(0, np.int64(size), 2):
                by_vector[U(own)], by_vector[U(own + 1)] = _two_dots(seen, weights, own * WIDTH)
            cue = U(records[record + U(CUE)]) * U(len(prior)) + sense
            for own in range(size):
                scores[out + U(own)] = bias[U(own)] + by_cue[cue + U(own)] + by_features[U(own)] + by_vector[U(own)]
        for at in range(count):
            heads[U(features[known + U(at)]) & U(HEADS - 1)] = 0
