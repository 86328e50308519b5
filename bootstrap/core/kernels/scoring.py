"""Weighted sums of a table's rows, such as word vectors.

From ragged scores to decisions. Occurrence `i` has `scores[starts[i]:starts[i + 1]]`.
"""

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


@compiled
def subtract_row_max(scores: Array, starts: Array, sharpness: Array, out: Array, best: Array) -> None:
    """Set `out` to each score less its occurrence's best, times the sharpness; and `best` to that one's place."""
    for item in range(len(best)):
        first = U(starts[item])
        stop = U(starts[item + 1])
        top = scores[first]
        place = first
        for at in range(first + U(1), stop):
            higher = scores[U(at)] > top
            top, place = (scores[U(at)], U(at)) if higher else (top, place)
        best[item] = place - first
        for at in range(first, stop):
            out[U(at)] = (scores[U(at)] - top) * sharpness[item]


@compiled
def sum_ragged_rows(values: Array, starts: Array, out: Array) -> None:
    for item in range(len(out)):
        total = np.float32(0)
        for at in range(U(starts[item]), U(starts[item + 1])):
            total += values[U(at)]
        out[item] = total


@compiled
def add_discourse_votes(odds: Array, total: Array, starts: Array, runs: Array, strength: Array, scores: Array) -> None:
    """Add to each occurrence what the others of its run believe. Their beliefs are `odds / total`."""
    belief = np.zeros(np.diff(starts).max(), np.float32)
    for run in range(len(runs) - 1):
        first = runs[run]
        stop = runs[run + 1]
        if stop - first < 2:
            continue
        size = U(starts[first + 1] - starts[first])
        for sense in range(size):
            belief[U(sense)] = 0
        for item in range(first, stop):
            at = U(starts[item])
            scale = np.float32(1) / total[item]
            for sense in range(size):
                belief[U(sense)] += odds[at + U(sense)] * scale
        for item in range(first, stop):
            at = U(starts[item])
            scale = np.float32(1) / total[item]
            voice = strength[item] / np.float32(stop - first)
            for sense in range(size):
                scores[at + U(sense)] += voice * (belief[U(sense)] - odds[at + U(sense)] * scale)
