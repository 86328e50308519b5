"""Kernels for scoring: weighted sums of word vectors, the steps of a ragged softmax, and one sense per discourse.

Scores are a ragged array with a row per occurrence: row `i` is `scores[starts[i]:starts[i + 1]]`.
"""

import numpy as np

from ..arrays import Floats, Ints
from .compiling import U, compiled, flat
from .simd import LANES, add_scaled, prefetch

_AHEAD = 8  # how many rows ahead to prefetch


@compiled
def _weighted_sums(offsets: Ints, rows: Ints, weights: Floats, table: Floats, out: Floats, unit: bool) -> None:
    width = U(out.shape[1])
    total = np.empty(out.shape[1], np.float32)
    in_vectors = width // U(LANES) * U(LANES)
    for item in range(len(out)):
        total[:] = 0
        for at in range(offsets[item], offsets[item + 1]):
            ahead = U(rows[min(at + _AHEAD, len(rows) - 1)]) * width
            row = U(rows[at]) * width
            weight = weights[at]
            for column in range(U(0), in_vectors, U(LANES)):
                prefetch(table, ahead + U(column))
                add_scaled(total, column, table, row + U(column), weight)
            for column in range(in_vectors, width):
                total[U(column)] += weight * table[row + U(column)]
        squared_norm = np.float32(1e-20)
        for column in range(width):
            squared_norm += total[U(column)] * total[U(column)]
        scale = np.float32(1) / np.sqrt(squared_norm) if unit else np.float32(1)
        for column in range(width):
            out[item, U(column)] = total[U(column)] * scale


def weighted_sums(offsets: Ints, rows: Ints, weights: Floats, table: Floats, unit: bool = False) -> Floats:
    """Return the float32 product of a CSR matrix and `table`, with its rows L2-normalised if `unit`.

    Row `i` of the result is the weighted sum of the table's rows `rows[offsets[i]:offsets[i + 1]]`.
    """
    out = np.empty((len(offsets) - 1, table.shape[1]), np.float32)
    _weighted_sums(
        flat(offsets, np.int64), flat(rows, np.int32), flat(weights, np.float32), flat(table, np.float32), out, unit
    )
    return out


@compiled
def subtract_row_max(scores: Floats, starts: Ints, inverse_temperature: Floats, out: Floats, best: Ints) -> None:
    """Set `out` to each ragged row of scores minus its maximum, times the row's inverse temperature.

    Set `best` to each row's argmax. No row may be empty.
    """
    for row in range(len(best)):
        first = U(starts[row])
        stop = U(starts[row + 1])
        top = scores[first]
        argmax = first
        for at in range(first + U(1), stop):
            is_higher = scores[U(at)] > top
            top = scores[U(at)] if is_higher else top
            argmax = U(at) if is_higher else argmax
        best[row] = argmax - first
        for at in range(first, stop):
            out[U(at)] = (scores[U(at)] - top) * inverse_temperature[row]


@compiled
def sum_ragged_rows(values: Floats, starts: Ints, out: Floats) -> None:
    """Set `out[i]` to the sum of `values[starts[i]:starts[i + 1]]`."""
    for row in range(len(out)):
        total = np.float32(0)
        for at in range(U(starts[row]), U(starts[row + 1])):
            total += values[U(at)]
        out[row] = total


@compiled
def add_discourse_votes(
    odds: Floats, total: Floats, starts: Ints, runs: Ints, strength: Floats, scores: Floats
) -> None:
    """Add to each occurrence's scores the sense probabilities of the word's other occurrences in its document.

    `runs` has the offsets of the sets of occurrences that vote together. `odds` is ragged like `scores`, and divided by
    the occurrence's `total` gives probabilities. Their sum is weighted by `strength` over the size of the set.
    """
    votes = np.zeros(np.diff(starts).max(), np.float32)
    for run in range(len(runs) - 1):
        first = runs[run]
        stop = runs[run + 1]
        if stop - first < 2:
            continue
        size = U(starts[first + 1] - starts[first])
        for sense in range(size):
            votes[U(sense)] = 0
        for occurrence in range(first, stop):
            at = U(starts[occurrence])
            scale = np.float32(1) / total[occurrence]
            for sense in range(size):
                votes[U(sense)] += odds[at + U(sense)] * scale
        for occurrence in range(first, stop):
            at = U(starts[occurrence])
            scale = np.float32(1) / total[occurrence]
            vote_weight = strength[occurrence] / np.float32(stop - first)
            for sense in range(size):
                scores[at + U(sense)] += vote_weight * (votes[U(sense)] - odds[at + U(sense)] * scale)
