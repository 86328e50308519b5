"""From ragged scores to decisions. Occurrence `i` has `scores[starts[i]:starts[i + 1]]`."""

import numpy as np

from ..arrays import Array
from .compiling import U, compiled


@compiled
def below_best(scores: Array, starts: Array, sharpness: Array, out: Array, best: Array) -> None:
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
def totals(values: Array, starts: Array, out: Array) -> None:
    for item in range(len(out)):
        total = np.float32(0)
        for at in range(U(starts[item]), U(starts[item + 1])):
            total += values[U(at)]
        out[item] = total


@compiled
def add_votes(odds: Array, total: Array, starts: Array, runs: Array, strength: Array, scores: Array) -> None:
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
