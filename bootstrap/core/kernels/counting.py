"""The loops that turn a group's features into a sparse matrix."""

import numpy as np

from ..arrays import Array
from .compiling import U, compiled


@compiled
def frequent(ordered: Array, least: int) -> tuple[Array, Array]:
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
def cells_of(features: Array, kept: Array, slots: Array) -> tuple[Array, Array, Array]:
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
