"""The part of a log-linear model's likelihood that goes row by row."""

import numpy as np

from ..arrays import Array
from .compiling import U, uncounted

SparseRows = tuple[Array, Array, Array]  # the offsets, columns and values of a CSR matrix


@uncounted
def add_surprise(rows: SparseRows, label: Array, weight: Array, table: Array, scores: Array, gradient: Array) -> float:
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
