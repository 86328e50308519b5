"""The two loops that tagging spends most of its time in, compiled by Numba.

Both add up rows picked from tables. NumPy would first copy every picked row, and memory is what limits it.
"""

import numpy as np
from numba import njit

from bootstrap.arrays import Array

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


# These take a table and a row's number, because a view of the row would be reference-counted each time.
@_compiled
def _add(total: Array, weight: np.float32, table: Array, row: int) -> None:
    for place in range(len(total)):
        total[place] += weight * table[row, place]


@_compiled
def _dot(vector: Array, table: Array, row: int) -> np.float32:
    total = np.float32(0)
    for place in range(len(vector)):
        total += vector[place] * table[row, place]
    return total


@_compiled
def unit_sums(rows: Array, weights: Array, table: Array, out: Array) -> None:
    """Set `out[i]` to `weights @ table[rows[i]]`, scaled to length one. Row 0 of the table must be zero."""
    total = np.empty(table.shape[1], np.float32)
    for item in range(len(rows)):
        total[:] = 0
        for place in range(len(weights)):
            if rows[item, place]:
                _add(total, weights[place], table, rows[item, place])
        square = np.float32(1e-20)
        for place in range(len(total)):
            square += total[place] * total[place]
        scale = np.float32(1) / np.sqrt(square)
        for place in range(len(total)):
            out[item, place] = total[place] * scale


@_compiled
def score_group(
    seen: tuple[Array, Array, Array, Array],
    seeds: tuple[Array, float, Array, float],
    classifier: tuple[Array, Array, Array, Array],
    shared: tuple[Array, Array, Array, int],
    out: Array,
    strongest: Array,
) -> None:
    """Add the scores of one group's occurrences to `out`, which is (occurrences, senses), and set `strongest` to
    the best entry of the decision list that each matches.

    seen: their context vectors, features, the features' values (no rows for all ones) and documents.
    seeds: the senses' vectors, the context's weight, the documents' vectors, their weight.
    classifier: the known features, the matrix of `WeightTable` (no rows for none), their entries in the decision
        list, and a table of zeros with a place for every feature, which is used for look-up and left as it was.
    shared: each feature's row in the embedding, the embedding, the senses' weights (no rows for none), and how
        many of the features it sees.
    """
    dense, features, values, document = seen
    meanings, context_weight, documents, document_weight = seeds
    known, matrix, entries, slots = classifier
    embedding_row, embedding, shared_weights, neighbouring = shared
    senses, dimensions = meanings.shape

    # The seeds and the classifier both multiply the context vector: one product serves the two.
    dense_weights = np.float32(context_weight) * meanings
    if len(matrix):
        for dimension in range(dimensions):
            for sense in range(senses):
                dense_weights[sense, dimension] += matrix[len(known) + 1 + dimension, sense]
    for place in range(len(known)):
        slots[known[place]] = place + 1

    by_document, slot_vector = np.empty(senses, np.float32), np.empty(embedding.shape[1], np.float32)
    found, found_values = np.empty(features.shape[1], np.uint32), np.ones(features.shape[1], np.float32)
    for item in range(len(out)):
        if item == 0 or document[item] != document[item - 1]:
            for sense in range(senses):
                by_document[sense] = document_weight * _dot(documents[document[item]], meanings, sense)
        context = dense[item]
        for sense in range(senses):
            out[item, sense] += by_document[sense] + _dot(context, dense_weights, sense)
        if len(matrix):
            count = 0
            for place in range(features.shape[1]):  # with no branch on what is found, so that look-ups overlap
                found[count] = slots[np.uint32(features[item, place])]
                if len(values):
                    found_values[count] = values[item, place]
                count += found[count] > 0
            best = np.int32(0)
            for place in range(count):
                best = max(best, entries[found[place] - 1])
            strongest[item] = best
            for sense in range(senses):
                total = matrix[-1, sense]
                for place in range(count):
                    total += found_values[place] * matrix[found[place], sense]
                out[item, sense] += total
        if len(shared_weights):
            slot_vector[:] = 0
            for place in range(neighbouring):
                _add(slot_vector, np.float32(1), embedding, embedding_row[np.uint32(features[item, place])])
            for sense in range(senses):
                out[item, sense] += _dot(slot_vector, shared_weights, sense)

    for place in range(len(known)):
        slots[known[place]] = 0
