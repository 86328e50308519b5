"""Learn which occurrences an encoder need read: those whose best sense leads so narrowly that it may be overturned."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Mask
from ...learners.calibration import sigmoid
from ..model_parts import ModelPart

MIN_SAMPLE = 500  # occurrences that the encoder has read
# The share of all occurrences whose sense the encoder would change, and that it may leave unread. About one such change
# in four is a net gain. Chosen on the corpora of four-words and the coarse set, and the acronyms' dev set.
_MISSED_CHANGES = 0.005
# The classifier was trained on the run's own text, so new text has more changes. Reading this share costs little.
_MIN_SHARE_READ = 0.1
_PRIOR_DEVIATION = 1.0  # of a Gaussian prior on the regression's weights, so that little evidence reads more


@dataclass(frozen=True)
class EncoderGate:
    """The margin, in log odds of the best sense over the second best, up to which the encoder reads an occurrence."""

    margin: float

    @staticmethod
    def fit(margins: Floats, is_sampled: Mask, is_changed: Mask) -> "EncoderGate":
        """Choose the lowest margin above which the encoder is expected to change few senses.

        Each array is (occurrences,). `margins` are the fast model's, and `is_changed` tells whether the encoder changes
        the sense of a sampled occurrence. The sample may favour some margins, so the probability of a change is
        regressed on the margin, and then summed over all the occurrences.
        """
        intercept, slope = _logistic_regression(margins[is_sampled], is_changed[is_sampled])
        descending = np.sort(margins)[::-1].astype(np.float64)
        missed = np.cumsum(sigmoid((intercept + slope * descending).clip(-30, 30)))
        is_read = missed > _MISSED_CHANGES * len(margins)
        least = np.quantile(descending, _MIN_SHARE_READ)
        return EncoderGate(float(descending[is_read].max(initial=least).round(2)))


ENCODER_GATE = ModelPart("encoder_gate", EncoderGate)


def _logistic_regression(values: Floats, outcomes: Mask) -> Floats:
    """Return the MAP intercept and slope of the log odds of an outcome, given one value."""
    from scipy.optimize import minimize  # slow to import, and tagging never needs it

    inputs = np.column_stack([np.ones(len(values)), values])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = inputs @ weights
        log_loss = np.logaddexp(0, logits).sum() - logits @ outcomes
        errors = sigmoid(logits.clip(-30, 30)) - outcomes
        return log_loss + weights @ weights / (2 * _PRIOR_DEVIATION**2), errors @ inputs + weights / _PRIOR_DEVIATION**2

    return minimize(loss, np.zeros(2), method="L-BFGS-B", jac=True).x
