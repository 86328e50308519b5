"""The compiled loop that scores every sense of every occurrence, straight from the tokens round it.

`ContextFeatures` computes the same features in NumPy, for training and for explanations; a test compares the two.
All arrays are flat, and the comments give their logical shapes.
"""

import threading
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
from ..core.arrays import Floats, Ints
from ..core.kernels.compiling import U, aligned_zeros, inlined, without_refcounts
from ..core.kernels.simd import LANES, make_dot, make_repeats, make_row_sum, make_two_dots, prefetch
from .sharing import RANK

# The compiler unrolls loops whose lengths it knows, so narrower tables are padded to these.
WIDTH = DIMENSIONS + RANK
HEADS = 1 << 16  # buckets of a hash table of features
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
_AHEAD = 4  # how many occurrences ahead to prefetch


class TextArrays(NamedTuple):
    """A batch of text, as the kernel takes it."""

    tokens: Ints  # hashes, padded between sentences
    word_row: Ints  # each context word's row of `idf` and `vectors`, padded between documents
    word_number: Ints  # the same words' indices in the whole vocabulary, which serve as their features
    idf: Floats  # (used words,)
    vectors: Ints  # (used words, DIMENSIONS) quantised to 16 bits
    documents: Floats  # (documents, DIMENSIONS)


class SenseArrays(NamedTuple):
    """The prior, the gloss model and the shared model, as the kernel takes them."""

    offsets: Ints  # (groups + 1,) into the senses
    vectors: Floats  # (senses, DIMENSIONS)
    by_cue: Floats  # (cues, senses)
    prior: Floats  # (senses,)
    context_weight: np.float32
    document_weights: Floats  # (groups,)
    shared: Floats  # (senses, RANK), or empty
    embedding: Floats  # (features + 1, RANK)
    shared_index: tuple[Ints, Ints, Ints]  # the shared features' hash table, from `index_features`


class ClassifierArrays(NamedTuple):
    """The arrays of a `WeightTable`, as the kernel takes them."""

    weighted: bool
    feature_offsets: Ints
    features: Ints
    entries: Ints
    weight_offsets: Ints
    weights: Floats  # with room to read `LANES` from any feature's row


# The columns of an occurrence's record.
FIRST_TOKEN, LAST_TOKEN, FIRST_WORD, WORD_AFTER, DOCUMENT, CASE, INITIAL, CUE = range(8)
RECORD = 8  # two fill a cache line


@without_refcounts
def index_features(features: Ints, heads: Ints, keys: Ints, chain: Ints) -> None:
    """Fill a chained hash table that maps each feature to its index plus one. `heads` must be all zero."""
    keys[0] = -1
    chain[0] = 0
    for slot in range(len(features)):
        head = U(features[slot]) & U(HEADS - 1)
        keys[slot + 1] = features[slot]
        chain[slot + 1] = heads[head]
        heads[head] = slot + 1


@inlined
def _find_slot(feature: int, heads: Ints, keys: Ints, chain: Ints) -> int:
    """Return a feature's slot in the hash table, or 0 if it is absent. Only a collision, which is rare, branches."""
    slot = U(heads[U(feature) & U(HEADS - 1)])
    if chain[slot]:
        while keys[slot] != feature and chain[slot]:
            slot = U(chain[slot])
    return slot * U(keys[slot] == feature)  # type: ignore[return-value]


@inlined
def _local_features(tokens: Ints, records: Ints, record: int, out: Ints) -> None:
    """Hash one occurrence's token pairs, nearby tokens, form, case and sentence position into `out`."""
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
def _near_word(words: Ints, records: Ints, record: int, at: int) -> int:
    """Return the id of context word `at` of the occurrence at offset `record`. The first `SIDE` are on its left."""
    index = records[record + U(FIRST_WORD)] + at - SIDE if at < SIDE else records[record + U(WORD_AFTER)] + at - SIDE
    return U(words[U(index)])  # type: ignore[return-value]


class Scratch(NamedTuple):
    """The kernel's working buffers. It leaves them fit for the next call."""

    weights: Floats  # (senses + 1, WIDTH) of the current group
    bias: Floats  # (senses,) the part of the score that is constant within a document
    by_features: Floats  # (senses + LANES,)
    by_vector: Floats  # (senses + 1,)
    heads: Ints  # these three are the hash table of the group's features
    keys: Ints
    chain: Ints
    slot_entry: Ints  # the decision list's entry for each slot of that table
    local: Ints  # (LOCAL,) the current occurrence's local features
    near: Ints  # the rows of its words; then where they start; then where its shared embeddings do
    slots: Ints  # its features' slots in the hash table; then where their weights start
    values: Floats  # its features' values
    context: Floats  # its context vector, followed by its shared embedding
    times: Ints  # how often each of its context words came before

    @staticmethod
    def of(senses: int) -> "Scratch":
        """Allocate the scoring kernel's buffers for words of up to `senses` senses."""
        return Scratch(
            weights=aligned_zeros((senses + 1) * WIDTH, "f4"),
            bias=aligned_zeros(senses, "f4"),
            by_features=aligned_zeros(senses + LANES, "f4"),
            by_vector=aligned_zeros(senses + 1, "f4"),
            heads=aligned_zeros(HEADS, "u2"),
            keys=aligned_zeros(HEADS, "i4"),
            chain=aligned_zeros(HEADS, "u2"),
            slot_entry=aligned_zeros(HEADS, "i4"),
            local=aligned_zeros(LOCAL, "u4"),
            near=aligned_zeros(WORDS, "u8"),
            slots=aligned_zeros(LOCAL + WORDS, "u8"),
            values=aligned_zeros(LOCAL + WORDS, "f4"),
            context=aligned_zeros(WIDTH, "f4"),
            times=aligned_zeros(LANES, "u2"),
        )


_per_thread = threading.local()


def scratch_for(senses: int) -> Scratch:
    """Return this thread's buffers for the scoring kernel, with room for words of up to `senses` senses."""
    scratch: Scratch | None = getattr(_per_thread, "scratch", None)
    if scratch is None or len(scratch.bias) < senses:
        scratch = Scratch.of(senses)
        _per_thread.scratch = scratch
    return scratch


@without_refcounts
def score_groups(
    work: Ints,
    records: Ints,
    starts: Ints,
    text: TextArrays,
    senses: SenseArrays,
    model: ClassifierArrays,
    scores: Floats,
    strongest: Ints,
    scratch: Scratch,
) -> None:
    """Write occurrence i's scores to `scores[starts[i]:starts[i + 1]]`, and its decision list match to `strongest[i]`.

    Each row of `work` is a group, its first occurrence, one past its last, and its index in `model` or -1.
    """
    tokens, words, word_number, idf, vectors, documents = text
    sense_offsets, sense_vectors, by_cue, prior, context_weight, topic_weight, shared, embedding, shared_index = senses
    weighted, feature_offsets, features, entries, weight_offsets, matrix = model
    shared_heads, shared_keys, shared_chain = shared_index
    (
        weights,
        bias,
        by_features,
        by_vector,
        heads,
        keys,
        chain,
        slot_entry,
        local,
        near,
        slots,
        values,
        context,
        times,
    ) = scratch
    for at in range(LOCAL):
        values[at] = 1
    for at in range(DIMENSIONS, WIDTH):  # the last call may have had a shared model
        context[at] = 0
    last_record = len(records) // RECORD - 1

    for task in range(len(work)):
        group = work[task, 0]
        first = work[task, 1]
        stop = work[task, 2]
        trained = work[task, 3]
        sense = U(sense_offsets[group])
        size = U(sense_offsets[group + 1] - sense_offsets[group])
        first_feature = cells = count = dense = U(0)
        if trained >= 0:
            first_feature = U(feature_offsets[trained])
            cells = U(weight_offsets[trained])
            count = U(feature_offsets[trained + 1]) - first_feature
            dense = cells + (count + U(1)) * size
            index_features(features[first_feature : first_feature + count], heads, keys, chain)
            for at in range(count):
                slot_entry[at + 1] = entries[first_feature + U(at)]
        dimensions = (U(weight_offsets[trained + 1]) - dense) // size - U(1) if trained >= 0 else U(0)
        # The gloss model and the classifier both multiply the context vector: one product serves the two.
        for k in range(size):
            by_features[k] = 0
            row = U(k) * U(WIDTH)
            vector_start = (sense + U(k)) * U(DIMENSIONS)
            for at in range(DIMENSIONS):
                weights[row + U(at)] = context_weight * sense_vectors[vector_start + U(at)]
            for at in range(dimensions):
                weights[row + U(at)] += matrix[dense + U(at) * size + U(k)]
            for at in range(RANK if len(shared) else 0):
                weights[row + U(DIMENSIONS + at)] = shared[(sense + U(k)) * U(RANK) + U(at)]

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
            # No store's address depends on a load here, so that the processor overlaps the look-ups.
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
                    slots[LOCAL + at] = _find_slot(_near_word(word_number, records, record, at), heads, keys, chain)

            best = np.int32(0)
            if trained >= 0:
                for at in range(LOCAL):
                    slots[at] = _find_slot(local[at], heads, keys, chain)
                _repeats(slots, LOCAL, times)
                for at in range(WORDS):
                    before = times[at]
                    values[LOCAL + at] = _REPEAT_GAIN[before] * idf[near[at]] if weighted else np.float32(before == 0)
                for at in range(LOCAL + WORDS):  # an unknown feature has the row of zeros
                    best = max(best, slot_entry[slots[at]])
                    slots[at] = cells + slots[at] * size
                    prefetch(matrix, slots[at])
            strongest[item] = best

            for at in range(WORDS):
                near[at] *= U(DIMENSIONS)
            _context_sum(vectors, near, DISTANCE_WEIGHTS, context, 0)
            if len(shared):
                for at in range(NEIGHBOURING):
                    near[at] = _find_slot(local[at], shared_heads, shared_keys, shared_chain) * U(RANK)
                _slot_sum(embedding, near, _ONES, context, DIMENSIONS)

            if records[record + U(DOCUMENT)] != document:
                document = records[record + U(DOCUMENT)]
                for k in range(size):
                    topic = _dot(documents, document * DIMENSIONS, sense_vectors, (sense + U(k)) * U(DIMENSIONS))
                    bias[U(k)] = topic_weight[group] * topic + prior[sense + U(k)]
                    if trained >= 0:
                        bias[U(k)] += matrix[dense + dimensions * size + U(k)]
            for lane in range(0, np.int64(size) if trained >= 0 else 0, LANES):
                _feature_sum(matrix, slots, values, by_features, lane)
                for at in range(LOCAL + WORDS):
                    slots[at] += U(LANES)
            for k in range(0, np.int64(size), 2):
                by_vector[U(k)], by_vector[U(k + 1)] = _two_dots(context, weights, k * WIDTH)
            cue = U(records[record + U(CUE)]) * U(len(prior)) + sense
            for k in range(size):
                scores[out + U(k)] = bias[U(k)] + by_cue[cue + U(k)] + by_features[U(k)] + by_vector[U(k)]
        for at in range(count):
            heads[U(features[first_feature + U(at)]) & U(HEADS - 1)] = 0
