"""What a teacher's answers teach of a word's other occurrences.

They are asked where the scores are in doubt, and some are wrong. So a Gaussian process fits what the scores miss on
them, and carries that to the occurrences that are like them. The same fit learns how far the word's scores are to be
trusted, and how common each sense is. The constants were chosen on the corpora of four-words, coarse and names.
"""

from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.learners.residual import fit_residual

_DEVIATION, _FULL_TRUST = 3.5, 8.0  # of the process, for answers with these log odds or more
_SHARPNESS = 0.5
_SCORES_DEVIATION = 0.3  # of the factor of the scores, which is 1 until answers tell
_OTHER_DEVIATION = 4.0  # of the log odds of `other`: nothing is known less than how common unlisted uses are
_ATTESTING = 3  # answers, and this share of the word's, show that a sense is in use: one alone may be a slip
_LEAST_SHARE = 0.04


@dataclass(frozen=True)
class Answered:
    """The rows of a word's sample that a teacher answered."""

    rows: Array
    sense: Array  # places among the word's senses
    trust: Array  # log odds


def from_answers(likeness: Array, scores: Array, answered: Answered, is_other: Array) -> Array:
    """(occurrences, senses) log odds to add. `likeness` has a column for each answer, and `is_other` flags senses."""
    if not len(rows := answered.rows):
        return np.zeros_like(scores)
    freedom = min(answered.trust.mean() / _FULL_TRUST, 1)
    spread, axes = np.linalg.eigh(likeness[rows])
    kernel_features = likeness @ (axes / np.sqrt(spread.clip(1e-3)))
    inputs = freedom * np.column_stack([_DEVIATION * kernel_features, np.ones(len(scores))])
    unlisted = np.broadcast_to(is_other, scores.shape)
    sources = freedom * np.stack([_SCORES_DEVIATION * _SHARPNESS * scores, _OTHER_DEVIATION * unlisted])
    fitted = fit_residual(_SHARPNESS * scores[rows], inputs[rows], answered.sense, sources[:, rows])
    added = inputs @ fitted.weights + np.tensordot(fitted.trust, sources, 1)
    return (added / _SHARPNESS).astype(np.float32)


def as_linear(added: Array, contexts: Array) -> tuple[Array, Array]:
    """The (senses, dimensions) weights and the biases that come nearest to these log odds, from the contexts alone."""
    centre = contexts.mean(axis=0)
    centred = contexts - centre
    scatter = centred.T @ centred
    ridge = (np.trace(scatter) / len(scatter) + 1e-6) * np.eye(len(scatter))
    weights = np.linalg.solve(scatter + ridge, centred.T @ added).T.astype(np.float32)
    return weights, added.mean(axis=0) - weights @ centre


def often_answered(answered: Answered, senses: int) -> Array:
    """Flags of the senses that the answers show to be in use."""
    counts = np.bincount(answered.sense, np.minimum(answered.trust / _FULL_TRUST, 1), senses)
    return counts >= max(_ATTESTING, _LEAST_SHARE * len(answered.sense))
