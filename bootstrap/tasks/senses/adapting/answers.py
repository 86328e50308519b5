"""What a teacher's answers teach of a word's other occurrences.

They are asked where the scores are in doubt, and some are wrong. So a Gaussian process fits what the scores miss on
them, and carries that to the occurrences that are like them. The same fit learns how common `other` is. Listed
senses get no such freedom, since a weak teacher's favourite would take their rows.
The constants were chosen on the corpora of four-words, coarse and names.
"""

from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.learners.residual import fit_residual

_DEVIATION, _FULL_TRUST = 3.5, 8.0  # of the process, for answers with these log odds or more
_SHARPNESS = 0.5
_OTHER_DEVIATION = 4.0  # of the log odds of `other`: nothing is known less than how common unlisted uses are
_ATTESTING = 3  # answers, and this share of the word's, show that a sense is in use: one alone may be a slip
_LEAST_SHARE = 0.04


@dataclass(frozen=True)
class Answered:
    """The rows of a word's sample that a teacher answered."""

    rows: Array
    sense: Array  # places among the word's senses
    trust: Array  # log odds


def from_answers(likeness: Array, scores: Array, answered: Answered, is_other: Array) -> tuple[Array, Array]:
    """Log odds to add: (senses,) everywhere, and (occurrences, senses) beyond that.

    `likeness` has a column for each answer, and `is_other` flags senses.
    """
    if not len(rows := answered.rows):
        return np.zeros_like(scores[0]), np.zeros_like(scores)
    freedom = min(answered.trust.mean() / _FULL_TRUST, 1)
    spread, axes = np.linalg.eigh(likeness[rows])
    inputs = freedom * _DEVIATION * likeness @ (axes / np.sqrt(spread.clip(1e-3)))
    unlisted = freedom * _OTHER_DEVIATION * is_other
    fitted = fit_residual(_SHARPNESS * scores[rows], inputs[rows], answered.sense, np.tile(unlisted, (1, len(rows), 1)))
    everywhere = fitted.trust[0] * unlisted / _SHARPNESS
    return everywhere.astype(np.float32), (inputs @ fitted.weights / _SHARPNESS).astype(np.float32)


def often_answered(answered: Answered, senses: int) -> Array:
    """Flags of the senses that the answers show to be in use."""
    counts = np.bincount(answered.sense, np.minimum(answered.trust / _FULL_TRUST, 1), senses)
    return counts >= max(_ATTESTING, _LEAST_SHARE * len(answered.sense))
