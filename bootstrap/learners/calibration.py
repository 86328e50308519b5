"""Turn scores into the probability that the best sense is right."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, owners

_NEARLY = 1e-6


@dataclass(frozen=True)
class Calibration:
    """The parts of a score overlap, so their sum overstates: it is multiplied by a sharpness of at most one."""

    seeded: float  # the sharpness with no classifier
    trained: float
    with_encoder: float  # a further factor where an encoder's score is in the sum
    surprise: float  # the share of occurrences that mislead every part
    with_neighbours: float = 1.0  # a further factor where the neighbours' vote is in the sum

    def confidence(self, chance: Array, senses: Array) -> Array:
        """The probability that a sense is right, from its share of the sharpened odds among so many senses."""
        return (1 - self.surprise) * chance + self.surprise / senses


def log_odds(chance: Array) -> Array:
    chance = np.clip(np.asarray(chance, np.float64), _NEARLY, 1 - _NEARLY)
    return np.log(chance / (1 - chance))


def chance_of(odds: Array) -> Array:
    return 1 / (1 + np.exp(-odds))


@dataclass(frozen=True)
class Adjustment:
    """Scales the log odds that the best sense is right, and adds what is known of that sense."""

    slope: float
    offset: Array  # (senses,)

    def applied(self, chance: Array, sense: Array) -> Array:
        return chance_of(self.slope * log_odds(chance) + self.offset[sense])

    def undone(self, chance: Array, sense: Array) -> Array:
        return chance_of((log_odds(chance) - self.offset[sense]) / self.slope)


# Fitted by likelihood on semeval2007 and semeval2015. On the coarse corpus likelihood gives 0.85 and 0.53, but rare
# senses then get too few rows above the floor: these cost 0.008 in calibration error, and gain 0.3 points.
FINE = Calibration(0.9, 0.87, 0.87, 0.0)
COARSE = Calibration(1.0, 0.65, 0.55, 0.02)

# For senses that are adapted to a corpus. Fitted by likelihood on four-words, senseval2, the acronyms and the coarse
# corpus together, with and without an encoder.
ADAPTED = Calibration(0.55, 0.4, 0.72, 0.0, 0.7)
_SLOPE = 0.8
_OFFSET = -0.28
_PER_AGREEMENT = 0.82
_PER_LOG_SAMPLED = 0.12
_PER_LIKENESS = -1.9


def by_reliability(agreement: Array, sampled: Array, likeness: Array) -> Adjustment:
    """Trust a sense as far as independent views agree on it, it has many occurrences, and no rival is like it."""
    offset = _PER_AGREEMENT * agreement + _PER_LOG_SAMPLED * np.log1p(sampled) + _PER_LIKENESS * likeness
    return Adjustment(_SLOPE, offset + _OFFSET)


def probabilities(odds: Array, offsets: Array, best: Array, confidence: Array) -> Array:
    """Ragged rows of odds as probabilities. The cell `best` of a row gets its confidence; its rivals share the rest.

    The best stays the most probable, and a lone cell is certain, however low the confidence.
    """
    if not len(best):
        return np.zeros(0)
    rivals = np.maximum(odds.astype(np.float64), 1e-30)
    row = owners(offsets)
    rivals[best] = 0
    total = np.add.reduceat(rivals, offsets[:-1])
    shares = rivals / np.where(total > 0, total, 1)[row]
    strongest = np.maximum.reduceat(shares, offsets[:-1])
    own = np.where(total > 0, np.maximum(confidence, strongest / (1 + strongest) + 1e-4), 1)
    shares *= (1 - own)[row]
    shares[best] = own
    return shares
