"""Find which of a teacher's answers are guesses, so that they count for little.

A teacher either knows a text's classes, or gives each class at its usual rate. An answer is told to be one or the other
by how well it is predicted: by the descriptions, or by a fit to the other answers if that explains them better.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit, logit

from ...core.arrays import Floats, Ints, Mask
from .learning import AnsweredTexts, fit_correction

_FOLDS = 4
_EM_ITERATIONS = 50
_PRIOR_ANSWERS = 20  # for which the teacher's estimated accuracy counts
_LEAST_WEIGHT = 0.2  # of an answer in the fits that test the others, since the descriptions may be the ones that err


def _known_shares(answers: AnsweredTexts, log_odds: Floats, taught: Mask, accuracy: float) -> tuple[Floats, float]:
    """Return the probability that each of the `taught` answers is no guess, and their log likelihood over guessing.

    The share of such answers is estimated by expectation maximisation.
    """
    has = answers.has[taught]
    habit = (has.sum(axis=0) + 0.5) / (len(has) + 1)
    if_known = log_expit(np.where(has, log_odds[taught], -log_odds[taught]))
    ratio = ((if_known - np.log(np.where(has, habit, 1 - habit))) * answers.weights[taught]).sum(axis=1)
    prior = min(accuracy, 0.99)
    share = prior
    for _ in range(_EM_ITERATIONS):
        share = (expit(ratio + logit(share)).sum() + _PRIOR_ANSWERS * prior) / (len(has) + _PRIOR_ANSWERS)
    return expit(ratio + logit(share)), float(np.logaddexp(ratio + np.log(share), np.log(1 - share)).sum())


def _weighted(answers: AnsweredTexts, rows: Mask, factors: Floats) -> AnsweredTexts:
    weights = answers.weights.copy()
    weights[rows] *= factors[:, None]
    return replace(answers, weights=weights)


def without_guesses(answers: AnsweredTexts, taught: Mask, accuracy: float, vocabulary: Ints) -> AnsweredTexts:
    """Weigh each of the `taught` answers by the probability that it is no guess. `accuracy` is the teacher's."""
    described = answers.scored.log_odds + answers.ruled
    by_descriptions = _known_shares(answers, described, taught, accuracy)
    fold = np.cumsum(taught)[taught] % _FOLDS
    held_out = described.copy()
    for number in np.unique(fold):
        others = _weighted(answers, taught, np.maximum(by_descriptions[0], _LEAST_WEIGHT) * (fold != number))
        correction, _ = fit_correction(others, vocabulary)
        rows = np.flatnonzero(taught)[fold == number]
        held_out[rows] += correction.log_odds(answers.features, answers.scored)[rows]
    by_answers = _known_shares(answers, held_out, taught, accuracy)
    shares, _ = max(by_descriptions, by_answers, key=lambda fit: fit[1])
    return _weighted(answers, taught, shares)
