"""The loops that turn a group's features into a sparse matrix.

The part of a log-linear model's likelihood that goes row by row.
"""

import numpy as np

from ..arrays import Array
from .compiling import U, compiled, without_refcounts


@compiled
def frequent_features(ordered: Array, least: int) -> tuple[Array, Array]:
    """The features above zero that a sorted array has at least so often, and how often."""
    features = np.empty(len(ordered), np.int32)
    counts = np.empty(len(ordered), np.int32)
    found = U(0)
    first = 0
    for at in range(1, len(ordered) + 1):
        if at == len(ordered) or ordered[at] != ordered[first]:
            features[found] = ordered[first]
            counts[found] = at - first
            found += U((ordered[first] > 0) & (at - first >= least))
            first = at
    return features[:found], counts[:found]


@compiled
def build_csr_indices(features: Array, kept: Array, slots: Array) -> tuple[Array, Array, Array]:
    """For the (rows, templates) features that are `kept`: the rows' offsets, the columns, and the flat places.

    `slots` has a zero for every feature that can occur, before and after.
    """
    rows, templates = features.shape
    offsets = np.zeros(rows + 1, np.int32)
    columns = np.empty(features.size + 1, np.int32)
    places = np.empty(features.size + 1, np.int32)
    for column in range(len(kept)):
        slots[U(kept[column])] = column + 1
    found = U(0)
    for row in range(rows):
        for template in range(templates):
            slot = np.int32(slots[U(features[row, template])])
            columns[found] = slot - 1
            places[found] = row * templates + template
            found += U(slot > 0)
        offsets[row + 1] = found
    for column in range(len(kept)):
        slots[U(kept[column])] = 0
    return offsets, columns[:found], places[:found]


@compiled
def count_by_class(offsets: Array, columns: Array, label: Array, out: Array) -> None:
    """Add to the (columns, classes) table one for each cell of each row."""
    for row in range(len(label)):
        for at in range(offsets[row], offsets[row + 1]):
            out[U(columns[at]), U(label[row])] += 1


SparseRows = tuple[Array, Array, Array]  # the offsets, columns and values of a CSR matrix


@without_refcounts
def add_likelihood_gradient(
    rows: SparseRows, label: Array, weight: Array, table: Array, scores: Array, gradient: Array
) -> float:
    """The weighted log-likelihood of rows, whose `scores` lack only what `table` gives their sparse features.

    `scores` becomes each row's empirical less expected counts, and `gradient` gains those of each feature.
    """
    offsets, columns, values = rows
    classes = scores.shape[1]
    total = 0.0
    for row in range(len(label)):
        own = scores[row]
        first = U(offsets[row])
        stop = U(offsets[row + 1])
        best = -np.inf
        odds = 0.0
        for each in range(classes):
            score = own[each]
            for at in range(first, stop):
                score += values[at] * table[U(columns[at]), each]
            own[each] = score
            best = max(best, score)
        right = own[label[row]] - best
        for each in range(classes):
            own[each] = np.exp(own[each] - best)
            odds += own[each]
        total += weight[row] * (right - np.log(odds))
        for each in range(classes):
            own[each] = weight[row] * ((each == label[row]) - own[each] / odds)
            surprise = own[each]
            for at in range(first, stop):
                gradient[U(columns[at]), each] += values[at] * surprise
    return total
