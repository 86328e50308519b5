"""The two loops that tagging spends most of its time in, compiled by Numba.

Both add up rows picked from tables. NumPy would first copy every picked row, and memory is what limits it.
"""

import numpy as np
from numba import njit

from bootstrap.arrays import Array

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


# Between the two loops a context vector is held as 16-bit integers, in these units.
UNIT = 32_000
_SIEVE = 1 << 15


@_compiled
def unit_sums(rows: Array, weights: Array, table: Array, length: float, out: Array) -> None:
    """Set `out[i]` to `weights @ table[rows[i]]`, scaled to this length. `rows` has a multiple of six columns."""
    total = np.empty(table.shape[1], np.float32)
    for item in range(len(rows)):
        total[:] = 0
        for at in range(0, len(weights), 6):  # six at a time, so that the total is stored less often
            a, b, c = rows[item, at], rows[item, at + 1], rows[item, at + 2]
            d, e, f = rows[item, at + 3], rows[item, at + 4], rows[item, at + 5]
            u = weights[at]
            v = weights[at + 1]
            w = weights[at + 2]
            x = weights[at + 3]
            y = weights[at + 4]
            z = weights[at + 5]
            for place in range(len(total)):
                half = u * table[a, place] + v * table[b, place] + w * table[c, place]
                total[place] += half + x * table[d, place] + y * table[e, place] + z * table[f, place]
        square = np.float32(1e-20)
        for place in range(len(total)):
            square += total[place] * total[place]
        scale = np.float32(length) / np.sqrt(square)
        for place in range(len(total)):
            out[item, place] = total[place] * scale


@_compiled
def score_group(
    rows: Array,
    seen: tuple[Array, Array, Array, Array, Array],
    seeds: tuple[Array, float, Array, float],
    classifier: tuple[Array, Array, Array, Array],
    shared: tuple[Array, Array],
    out: Array,
    strongest: Array,
) -> None:
    """Set `out`, which is (rows, senses), to the scores of these occurrences of one group, and `strongest` to the
    best entry of the decision list that each matches.

    seen: of all occurrences, the context vectors in `UNIT`s, features, the features' values (no rows for all ones),
        the seven rows of each in the shared embedding, and documents.
    seeds: the senses' vectors, the context's weight, the documents' vectors, their weight.
    classifier: the known features, the matrix of `WeightTable` (no rows for none), their entries in the decision
        list, and a table of zeros with a place for every feature, which is used for look-up and left as it was.
    shared: the embedding, and the senses' weights (no rows for none).

    Tables are indexed in full throughout, because a view of a row would be reference-counted each time.
    """
    dense, features, values, neighbours, document = seen
    meanings, context_weight, documents, document_weight = seeds
    known, matrix, entries, slots = classifier
    embedding, shared_weights = shared
    senses, dimensions = meanings.shape
    rank = embedding.shape[1] if len(shared_weights) else 0

    # The seeds and the classifier both multiply the context vector: one product serves the two.
    weights = np.empty((senses, dimensions), np.float32)
    for sense in range(senses):
        for place in range(dimensions):
            own = matrix[len(known) + 1 + place, sense] if len(matrix) else np.float32(0)
            weights[sense, place] = (context_weight * meanings[sense, place] + own) / UNIT
    # Most features are unknown. A small sieve turns them away without a visit to the large table.
    sieve = np.zeros(_SIEVE if len(matrix) else 0, np.uint8)
    for place in range(len(known)):
        slots[known[place]] = place + 1
        sieve[known[place] & (_SIEVE - 1)] = 1

    by_document, context = np.empty(senses, np.float32), np.empty(dimensions, np.float32)
    around, last = np.empty(rank, np.float32), -1
    found, found_values = np.empty(features.shape[1], np.uint32), np.ones(features.shape[1], np.float32)
    for item in range(len(rows)):
        row, count = np.uint32(rows[item]), 0
        if len(matrix):
            for place in range(features.shape[1]):  # with no branch on what is found, so that look-ups overlap
                feature = np.uint32(features[row, place])
                found[count] = slots[feature * sieve[feature & np.uint32(_SIEVE - 1)]]
                if len(values):
                    found_values[count] = values[row, place]
                count += found[count] > 0
        if document[row] != last:
            last = document[row]
            for sense in range(senses):
                total = np.float32(0)
                for place in range(dimensions):
                    total += documents[last, place] * meanings[sense, place]
                by_document[sense] = document_weight * total + (matrix[-1, sense] if len(matrix) else 0)
        for place in range(dimensions):
            context[place] = dense[row, place]
        if rank:
            a, b, c, d = neighbours[row, 0], neighbours[row, 1], neighbours[row, 2], neighbours[row, 3]
            e, f, g = neighbours[row, 4], neighbours[row, 5], neighbours[row, 6]
            for place in range(rank):
                half = embedding[a, place] + embedding[b, place] + embedding[c, place] + embedding[d, place]
                around[place] = half + embedding[e, place] + embedding[f, place] + embedding[g, place]
        best = np.int32(0)
        for place in range(count):
            best = max(best, entries[found[place] - np.uint32(1)])
        strongest[item] = best
        for sense in range(senses):
            total = by_document[sense]
            for place in range(dimensions):
                total += context[place] * weights[sense, place]
            for place in range(rank):
                total += around[place] * shared_weights[sense, place]
            for place in range(count):
                total += found_values[place] * matrix[found[place], sense]
            out[item, sense] = total

    for place in range(len(known)):
        slots[known[place]] = 0
