"""Certify a threshold of confidence for a target precision, by fixed-sequence testing.

Thresholds are tested from the highest down, each at the 5% level, and the first that fails ends the sequence. So the
probability of certifying any threshold that misses the target is at most 5% (Learn then Test, Angelopoulos et al.
2021). Which thresholds are tested depends on the sample's confidences, and never on its answers.
"""

import math

import numpy as np
from scipy.stats import betabinom, binom

from ..core.arrays import Floats, Ints
from .strata import CONFIDENCE_STEPS, NO_SENSE, AnsweredRows, effective_counts

_LEVEL = 0.05
# The sequence starts where this share of the sample is in, since one stray error would fail a test on a few answers;
# but no later than where so many errors would pass. Chosen on the corpus gold of four-words, coarse and Banking77.
_FIRST_SHARE = 0.25
_MAX_FIRST_ERRORS = 4


def fewest_answers(target: float) -> int:
    """Return how many answers, all of them right, it takes to certify a precision in a large population."""
    return math.ceil(math.log(_LEVEL) / math.log(target))


def _thresholds(steps: Ints, weight: Floats, target: float) -> list[int]:
    """Return the confidences, of a sample's falling ones, at which it has just grown enough to pass one more error."""
    if not len(steps):
        return []
    sizes = np.floor(np.cumsum(weight) ** 2 / np.cumsum(weight**2) + 1e-6)
    errors = np.maximum.accumulate(binom.ppf(_LEVEL, sizes, 1 - target) - 1)
    first = np.clip(errors[int(_FIRST_SHARE * len(errors))], 0, _MAX_FIRST_ERRORS)
    is_tested = (np.diff(errors, prepend=-1) > 0) & (errors >= first)
    return steps[is_tested].tolist()


def _is_certified(answers: AnsweredRows, rows: int, target: float) -> bool:
    """Test that at least the share `target` of so many rows is right, given the answers about a sample of them.

    With equal weights, this is the exact hypergeometric test.
    """
    is_wrong = answers.truth != answers.label
    spare_errors = math.floor(rows * (1 - target) + 1e-9) - is_wrong.sum()
    unanswered = rows - len(answers)
    if spare_errors >= unanswered:
        return True
    if is_wrong.all() or spare_errors < 0:
        return False
    of_wrong = answers.weight * is_wrong
    of_right = answers.weight * ~is_wrong
    wrong, right = effective_counts(of_wrong.sum(), of_wrong @ of_wrong, of_right.sum(), of_right @ of_right)
    return bool(betabinom.sf(spare_errors, unanswered, wrong + 1, right) <= _LEVEL)


def certified_threshold(answers: AnsweredRows, by_confidence: Ints, target: float) -> float | None:
    """Return the lowest confidence from which the labels' precision is certified to be `target`, or None.

    `by_confidence` counts the population's labelled rows at each confidence. An answer of "do not know" confirms no
    label, and so counts as an error.
    """
    if not by_confidence.any():
        return None
    answers = answers[answers.label != NO_SENSE]
    answers = answers[np.argsort(-answers.confidence, kind="stable")]
    steps = np.rint(answers.confidence * CONFIDENCE_STEPS).astype(np.int64)
    lowest = int(np.flatnonzero(by_confidence)[0])
    certified = None
    for threshold in [*_thresholds(steps, answers.weight, target), lowest]:
        if not _is_certified(answers[steps >= threshold], int(by_confidence[threshold:].sum()), target):
            break
        certified = threshold / CONFIDENCE_STEPS
    return certified
