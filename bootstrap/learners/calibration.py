"""Calibration: turn scores into the probability that the top-scoring sense is correct."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Floats, Ints, value_row_ids

_EPSILON = 1e-6  # keeps a probability away from 0 and 1, where its log odds are infinite


@dataclass(frozen=True)
class Calibration:
    """Temperature scaling of sense scores, followed by smoothing towards the uniform distribution.

    The sources of a score are correlated, so their sum is overconfident. It is therefore multiplied by an inverse
    temperature of at most one.
    """

    seeded: float  # the inverse temperature before a classifier is trained
    trained: float  # the inverse temperature once there is a classifier
    with_encoder: float  # a further factor where an encoder's score is in the sum
    surprise: float  # the smoothing weight: the share of occurrences on which every source is misled
    with_neighbours: float = 1.0  # a further factor where the neighbours' vote is in the sum

    def confidence(self, probability: Floats, sense_count: Floats) -> Floats:
        """Mix each temperature-scaled probability with the uniform distribution over its word's senses."""
        return (1 - self.surprise) * probability + self.surprise / sense_count


# Fitted by likelihood on semeval2007 and semeval2015. On the coarse corpus likelihood gives 0.85 and 0.53, but rare
# senses then get too few rows above the confidence floor: these cost 0.008 in calibration error, and gain 0.3 points.
FINE = Calibration(seeded=0.9, trained=0.87, with_encoder=0.87, surprise=0.0)
COARSE = Calibration(seeded=1.0, trained=0.65, with_encoder=0.55, surprise=0.02)

# For senses that are adapted to a corpus. These and the coefficients of `reliability_scaling` were fitted by likelihood
# on four-words, senseval2, the acronyms and the coarse corpus together, with and without an encoder.
ADAPTED = Calibration(seeded=0.55, trained=0.4, with_encoder=0.72, surprise=0.0, with_neighbours=0.7)
_SLOPE = 0.8
_INTERCEPT = -0.28
_PER_AGREEMENT = 0.82
_PER_LOG_COUNT = 0.12
_PER_SIMILARITY = -1.9


def log_odds(probability: Floats) -> Floats:
    """Return `log(p / (1 - p))` as float64, with `p` clipped so that the result is finite."""
    probability = np.minimum(np.maximum(probability, _EPSILON, dtype=np.float64), 1 - _EPSILON)
    return np.log(probability / (1 - probability))


def sigmoid(logits: Floats) -> Floats:
    """Convert log odds to probabilities."""
    return 1 / (1 + np.exp(-logits))


@dataclass(frozen=True)
class PlattScaling:
    """Platt scaling with an intercept for each sense: `sigmoid(slope * log_odds(confidence) + offset[sense])`."""

    slope: float
    offset: Floats  # (senses,)

    def applied(self, confidence: Floats, sense: Ints) -> Floats:
        """Return the recalibrated confidence of each predicted sense."""
        return sigmoid(self.slope * log_odds(confidence) + self.offset[sense])

    def undone(self, confidence: Floats, sense: Ints) -> Floats:
        """Invert the scaling: return the raw confidence that gave each recalibrated one."""
        return sigmoid((log_odds(confidence) - self.offset[sense]) / self.slope)


def reliability_scaling(agreement: Floats, count: Ints | Floats, similarity: Floats) -> PlattScaling:
    """Build a Platt scaling without labels, from three (senses,) statistics of a corpus sample.

    A sense's confidence rises with the `agreement` of independent views on it and with its `count` in the sample,
    and falls with its `similarity` to a competing sense.
    """
    offset = _PER_AGREEMENT * agreement + _PER_LOG_COUNT * np.log1p(count) + _PER_SIMILARITY * similarity
    return PlattScaling(_SLOPE, offset + _INTERCEPT)


def probabilities(odds: Floats, offsets: Ints, best: Ints, confidence: Floats) -> Array:
    """Normalise ragged rows of odds into distributions that agree with each row's calibrated confidence.

    `best` is the index in `odds` of each row's winner, which gets `confidence`. The other values of the row share
    the rest in proportion to their odds. However low the confidence, the winner stays the most probable, and a row
    of one value gets probability 1.
    """
    if not len(best):
        return np.zeros(0)
    rivals = np.maximum(odds.astype(np.float64), 1e-30)
    row = value_row_ids(offsets)
    rivals[best] = 0
    total = np.add.reduceat(rivals, offsets[:-1])
    shares = rivals / np.where(total > 0, total, 1)[row]
    runner_up = np.maximum.reduceat(shares, offsets[:-1])
    winner = np.where(total > 0, np.maximum(confidence, runner_up / (1 + runner_up) + 1e-4), 1)
    shares *= (1 - winner)[row]
    shares[best] = winner
    return shares
