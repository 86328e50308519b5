"""Weighted sums of a table's rows, such as word vectors."""

import numpy as np

from ..arrays import Array
from .compiling import U, compiled, flat
from .simd import prefetch


@compiled
def _sums(offsets: Array, rows: Array, weights: Array, table: Array, out: Array, unit: bool) -> None:
    width = U(out.shape[1])
    total = np.empty(out.shape[1], np.float32)
    for item in range(len(out)):
        total[:] = 0
        for at in range(offsets[item], offsets[item + 1]):
            ahead = U(rows[min(at + 4, len(rows) - 1)]) * width
            for place in range(U(0), width, U(16)):
                prefetch(table, ahead + U(place))
            row = U(rows[at]) * width
            weight = weights[at]
            for place in range(width):
                total[U(place)] += weight * table[row + U(place)]
        square = np.float32(1e-20)
        for place in range(width):
            square += total[U(place)] * total[U(place)]
        scale = np.float32(1) / np.sqrt(square) if unit else np.float32(1)
        for place in range(width):
            out[item, U(place)] = total[U(place)] * scale


def weighted_sums(offsets: Array, rows: Array, weights: Array, table: Array, unit: bool = False) -> Array:
    """For each `i`, the weighted sum of the table's rows `rows[offsets[i]:offsets[i + 1]]`; of length one if `unit`."""
    out = np.empty((len(offsets) - 1, table.shape[1]), np.float32)
    _sums(flat(offsets, np.int64), flat(rows, np.int32), flat(weights, np.float32), flat(table, np.float32), out, unit)
    return out
