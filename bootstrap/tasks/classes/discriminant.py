"""A linear discriminant that starts from the descriptions and the answers, and trains itself on the whole sample."""

import numpy as np

from ...core.arrays import Array, softmax
from ...learners.evidence_model import Answers, KernelRidge
from ...learners.linear import LinearModel
from .spreading import Sample, balance

# Chosen on the corpus gold of Banking77, TREC and AG News.
SPREAD = 2.5  # the standard deviation, in log odds, of the discriminant's scores and of the descriptions'
_PASSES = 3
_ANCHOR = 0.35  # the weight that the descriptions keep in each pass
_OF_NEIGHBOURS = 0.7  # their share in a text's beliefs
# As many texts, but no more than this share of a class of usual size.
_OF_AN_ANSWER = 15.0
_OF_A_CLASS = 0.12


def _centres(vectors: Array, beliefs: Array) -> Array:
    return beliefs.T @ vectors / (beliefs.sum(axis=0)[:, None] + np.float32(1e-3))


def _precision(covariance: Array, vectors: Array, beliefs: Array) -> Array:
    """The inverse of the covariance within the classes, which is first shrunk halfway to a sphere."""
    centres = _centres(vectors, beliefs)
    within = covariance - (centres.T * beliefs.mean(axis=0)) @ centres
    return np.linalg.inv(within + np.eye(len(within), dtype=np.float32) * (within.diagonal().mean() + 1e-6))


class SelfTrainer:
    """It reads the first `width` dimensions of the sample's vectors."""

    def __init__(self, sample: Sample, width: int) -> None:
        self._sample = sample
        self._vectors = np.ascontiguousarray(sample.vectors[:, :width])
        self._covariance = self._vectors.T @ self._vectors / len(self._vectors)

    def _beliefs(self, scores: Array, answers: Answers) -> Array:
        """Soft labels that are smoothed over the neighbours and then sharpened."""
        labels = scores.shape[1]
        is_rest = self._sample.is_rest
        known = answers.known(labels).astype(np.float32)[:, None]
        beliefs = softmax(scores + balance(scores, is_rest), axis=1)
        answered = known * answers.one_hot(labels) + (1 - known) * beliefs[answers.row]
        for _ in range(2):
            beliefs[answers.row] = answered
            beliefs = (1 - _OF_NEIGHBOURS) * beliefs + _OF_NEIGHBOURS * (self._sample.neighbours @ beliefs)
        beliefs = np.square(beliefs, dtype=np.float32)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        beliefs[answers.row] = answered
        return beliefs

    def fit(self, described: Array, ruled: Array, kernel: Array, answers: Answers) -> LinearModel:
        """A discriminant whose scores have a deviation of one. `kernel` is the likeness of each text to each answer."""
        vectors = self._vectors
        counts = np.ones((len(described), 1), np.float32)
        of_an_answer = min(_OF_AN_ANSWER, _OF_A_CLASS * len(described) / described.shape[1])
        counts[answers.row, 0] += of_an_answer * answers.known(described.shape[1]) ** 2
        means = described.mean(axis=0)
        is_listed = ~self._sample.is_rest
        described = described - np.where(is_listed, means, means[is_listed].mean())
        described *= SPREAD / (described.std() + 1e-6)
        ridge = KernelRidge(kernel, answers, described.shape[1])
        scores = described + ruled
        for _ in range(_PASSES):
            beliefs = self._beliefs(scores + kernel @ ridge.correction_coefficients(scores[answers.row]), answers)
            centres = _centres(vectors, counts * beliefs)
            weights = _precision(self._covariance, vectors, beliefs) @ centres.T
            bias = -np.vecdot(centres, weights.T) / 2
            own = vectors @ weights + bias
            deviation = np.sqrt(own.var(axis=1).mean()) + np.float32(1e-6)
            scores = _ANCHOR * described + ruled + SPREAD * own / deviation
        weights = np.pad(weights, [(0, self._sample.vectors.shape[1] - len(weights)), (0, 0)])
        return LinearModel(weights[:0], weights / deviation, bias / deviation)
