"""Draw an audit's sample: systematic sampling with unequal, known probabilities, stratified by label and confidence.

The rows are sorted by word, label and confidence, and laid along the interval from 0 to 1, each as wide as its
probability. The points `start + t * golden ratio`, modulo 1, then hit them. Any first so many of those points are
spread almost evenly, so an audit is stratified wherever it stops, and can be extended.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints, first_occurrence_indices
from .strata import NO_SENSE, Strata

_GOLDEN_STEP = (5**0.5 - 1) / 2
# This share of the draws is divided equally among the labels, for the rare senses' sake, and the rest by their rows.
# It at most doubles the variance of the overall precision. Chosen on the corpus gold of four-words, names, the coarse
# corpus, Banking77, AG News and TREC.
_EQUAL_SHARE = 0.5
MANY_LABELS = 200  # with more, a usual audit cannot measure each, and all draws go by the rows
_POINTS_PER_DRAW = 8  # enough to hit every row of a population that is no larger than the sample
_MAX_INCLUSION = 0.9  # the points leave gaps, so no row is sure to be drawn


@dataclass(frozen=True)
class Draws:
    """The rows of a subsample in the order of asking. Each array is (draws,)."""

    row: Ints
    probability: Floats  # that one point hits the row, among the whole population
    points: Ints  # how many had been used when it was hit, with those that hit a row again

    def weights(self, count: int) -> Floats:
        """Return how many rows outside the sample each of the first `count` draws stands for."""
        inclusion = self.probability[:count] * self.points[:count].max(initial=0)
        return 1 / np.minimum(inclusion, _MAX_INCLUSION) - 1


def _stratum_keys(word: Ints, label: Ints) -> Ints:
    """Give each label a number of its own, and so also the rows of each word that have none."""
    return np.where(label == NO_SENSE, -1 - word, label)


def relative_probabilities(strata: Strata, word: Ints, label: Ints) -> Floats:
    """Return the probability of drawing each of some rows, as a multiple of that in a plain random sample."""
    strata = strata[strata.rows > 0]
    keys, stratum = np.unique(_stratum_keys(strata.word, strata.label), return_inverse=True)
    if len(keys) > MANY_LABELS:
        return np.ones(len(word))
    sizes = np.bincount(stratum, strata.rows)
    own_size = sizes[np.searchsorted(keys, _stratum_keys(word, label))]
    return 1 - _EQUAL_SHARE + _EQUAL_SHARE * sizes.mean() / own_size


def draw_rows(strata: Strata, word: Ints, label: Ints, confidence: Floats, most: int, seed: int) -> Draws:
    """Draw up to `most` rows of a simple random subsample of a population, which is given in random order."""
    widths = relative_probabilities(strata, word, label)
    widths /= widths.sum()
    order = np.lexsort((confidence, label, word))
    start = np.random.default_rng(seed).random()
    points = (start + _GOLDEN_STEP * np.arange(_POINTS_PER_DRAW * most)) % 1
    hit = order[np.searchsorted(np.cumsum(widths[order])[:-1], points, side="right")]
    first_hits = np.sort(first_occurrence_indices(hit))[:most]
    rows = hit[first_hits]
    return Draws(rows, widths[rows] * len(word) / strata.rows.sum(), first_hits + 1)
