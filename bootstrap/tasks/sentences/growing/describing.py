"""A vector for each class, from its description and from the texts that are known to be of it."""

from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, softmax, unit_rows
from sensegrow.bootstrap.core.matrices import membership

# Chosen on the dev files of AG News, Banking77, TREC and SST-2, with and without seeds.
SPREAD = 0.45  # the standard deviation of the scores, in log odds
_EXPECTED, _STIFFNESS = (1.0, 0.5), 2.0  # the weights of the descriptions and of the known texts, until those tell
_SHARPNESS = 1.5


@dataclass(frozen=True)
class Labelled:
    vectors: Array  # (texts, dimensions)
    label: Array

    def sums(self, classes: int) -> Array:
        return membership(self.label, classes) @ self.vectors


def _spread(corpus: Array, vectors: Array) -> float:
    return float((corpus @ vectors.T).std()) + 1e-6


def _weights(scores: Array, label: Array) -> Array:
    """The weights of two (texts, classes) scores that best give the known texts their labels."""
    from scipy.optimize import minimize  # slow to import

    def loss(weights: Array) -> float:
        chances = softmax(_SHARPNESS * np.tensordot(weights, scores, 1), axis=1)[np.arange(len(label)), label]
        return -np.log(chances + 1e-12).sum() + _STIFFNESS * np.square(weights - _EXPECTED).sum()

    return minimize(loss, _EXPECTED, bounds=[(0, 5)] * 2).x.round(3) + 1e-3


def class_vectors(corpus: Array, about: Labelled, known: Labelled, classes: int) -> Array:
    """(classes, dimensions), whose products with a text's vector are log odds.

    Each known text is tried on the descriptions, and on the other known texts. That shows how far to trust each.
    """
    vectors = described = unit_rows(about.sums(classes))
    if len(known.label):
        sums = known.sums(classes) + described
        shown = unit_rows(sums.copy())
        spreads = _spread(corpus, described), _spread(corpus, shown - shown.mean(axis=0))
        others = known.vectors @ shown.T
        others[np.arange(len(others)), known.label] = np.vecdot(
            known.vectors, unit_rows(sums[known.label] - known.vectors)
        )
        weights = _weights(np.stack([known.vectors @ described.T / spreads[0], others / spreads[1]]), known.label)
        vectors = weights[0] * described / spreads[0] + weights[1] * (shown - shown.mean(axis=0)) / spreads[1]
    return (SPREAD * vectors / _spread(corpus, vectors)).astype(np.float32)
