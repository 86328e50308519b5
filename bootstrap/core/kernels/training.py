"""Kernels for training a classifier: select features, build their sparse matrix, count, and take gradients."""

import numpy as np

from ..arrays import Floats, Ints
from .compiling import U, compiled, without_refcounts

SparseRows = tuple[Ints, Ints, Floats]  # the offsets, columns and values of a CSR matrix
_MAX_COUNT = 65_535


@compiled
def frequent_features(features: Ints, min_count: int, slots: Ints) -> tuple[Ints, Ints]:
    """Return, unsorted, the positive feature ids that occur at least `min_count` times, and their counts.

    `slots` is 16-bit scratch space with an element per possible feature id. It must be all zeros, and is left so.
    """
    frequent = np.empty(len(features) + 1, np.int32)
    size = U(0)
    for feature in features:
        count = min(slots[U(feature)] + 1, _MAX_COUNT)
        slots[U(feature)] = count
        frequent[size] = feature
        size += U((count == min_count) & (feature > 0))
    counts = np.empty(size, np.int32)
    for at in range(size):
        counts[at] = slots[U(frequent[at])]
    for feature in features:
        slots[U(feature)] = 0
    return frequent[:size], counts


@compiled
def build_csr_indices(features: Ints, kept: Ints, slots: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Build the CSR indices for a (rows, templates) array of feature ids, with a column for each id in `kept`.

    Return the row offsets; for each cell its column, and its index in the flattened `features`; and for each column
    the first template that has it. `slots` is scratch space, as for `frequent_features`.
    """
    rows, templates = features.shape
    offsets = np.zeros(rows + 1, np.int32)
    columns = np.empty(features.size + 1, np.int32)
    sources = np.empty(features.size + 1, np.int32)
    first_template = np.full(len(kept) + 1, templates, np.int32)
    for column in range(len(kept)):
        slots[U(kept[column])] = column + 1
    size = U(0)
    for row in range(rows):
        for template in range(templates):
            slot = slots[U(features[row, template])]
            columns[size] = np.int32(slot) - 1
            sources[size] = row * templates + template
            first_template[slot] = min(first_template[slot], template)
            size += U(slot > 0)
        offsets[row + 1] = size
    for column in range(len(kept)):
        slots[U(kept[column])] = 0
    return offsets, columns[:size], sources[:size], first_template[1:]


@compiled
def count_by_class(offsets: Ints, columns: Ints, label: Ints, out: Ints, totals: Ints) -> None:
    """For each cell of a CSR matrix, add one to `out[column, label of its row]` and to `totals[column]`."""
    for row in range(len(label)):
        for at in range(U(offsets[row]), U(offsets[row + 1])):
            out[U(columns[at]), U(label[row])] += 1
            totals[U(columns[at])] += 1


@without_refcounts
def sum_by_class(vectors: Floats, label: Ints, out: Floats) -> None:
    """Add each row of `vectors` to the row of `out` that its label names."""
    for row in range(len(label)):
        for column in range(vectors.shape[1]):
            out[U(label[row]), U(column)] += vectors[U(row), U(column)]


@without_refcounts
def add_likelihood_gradient(
    rows: SparseRows, label: Ints, weight: Floats, table: Floats, scores: Floats, gradient: Floats
) -> float:
    """Return a log-linear model's weighted log-likelihood, and add the sparse features' gradient to `gradient`.

    `table` has those features' weights, and is (features, classes) like `gradient`. `scores` is (rows, classes). It
    comes in with the logits from everything else, and leaves as the residuals: weight * (one-hot label - probability).
    """
    offsets, columns, values = rows
    classes = scores.shape[1]
    total = 0.0
    for row in range(len(label)):
        row_scores = scores[row]
        first = U(offsets[row])
        stop = U(offsets[row + 1])
        best = -np.inf
        normaliser = 0.0
        for class_index in range(classes):
            score = row_scores[class_index]
            for at in range(first, stop):
                score += values[at] * table[U(columns[at]), class_index]
            row_scores[class_index] = score
            best = max(best, score)
        label_score = row_scores[label[row]] - best
        for class_index in range(classes):
            row_scores[class_index] = np.exp(row_scores[class_index] - best)
            normaliser += row_scores[class_index]
        total += weight[row] * (label_score - np.log(normaliser))
        for class_index in range(classes):
            row_scores[class_index] = weight[row] * ((class_index == label[row]) - row_scores[class_index] / normaliser)
            residual = row_scores[class_index]
            for at in range(first, stop):
                gradient[U(columns[at]), class_index] += values[at] * residual
    return total
