"""Learn from labelled texts ("answers") how to weight each source of scores, and how to correct their errors.

The log odds of a label are a weighted sum of the sources' scores, plus a kernel ridge regression on the residuals at
the answers. The weights ("trust") are fitted by stacking (Wolpert 1992), on leave-one-out predictions. Senses and
classes both learn in this way. The constants were chosen together on the corpus gold of four-words, coarse, names,
Banking77, TREC and AG News.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Floats, Ints, Mask, softmax

CERTAIN = 30.0  # the log odds of a person's answer
TRUST_DEVIATION = 0.5  # the standard deviation of the Gaussian prior on a source's weight
_RIDGE = 0.3
_RIDGE_OF_GUESSES = 6.0  # added to the ridge, times the squared odds that the answer is a guess
_AMPLITUDES = (6.0, 2.0)  # for the first kernel and the second: the prior mean of the log odds per unit of residual
_AMPLITUDE_DEVIATION = 1.0
_SELECTION_CORRECTION = 0.5  # the seeds' selection bias is corrected only in part, since label shares are estimates
_LABEL_NOISE = 0.02  # the share of answers that no source could have predicted


class AnswerSampling(IntEnum):
    """What the choice of a text for labelling depended on. Only a choice by the text alone has no selection bias."""

    BY_TEXT = 0  # a question
    BY_LABEL = 1  # a seed: people give examples of the labels more evenly than a corpus uses them
    BY_ERROR = 2  # a correction, which is no fair test of the sources


@dataclass(frozen=True)
class Answers:
    """Labels that a person or a teacher gave to some of the scored texts."""

    row: Ints  # (answers,) the index among the scored texts
    label: Ints  # (answers,)
    log_odds: Floats  # (answers,) the strength of the evidence for that label; above zero
    chosen: Ints  # (answers,) an `AnswerSampling`

    @staticmethod
    def asked(row: Ints, label: Ints, log_odds: float) -> "Answers":
        """Build the answers that give each text in `row` its `label`, all with the evidence strength `log_odds`."""
        return Answers(row, label, np.full(len(row), log_odds), np.full(len(row), AnswerSampling.BY_TEXT))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Ints | Mask | slice) -> "Answers":
        return Answers(self.row[index], self.label[index], self.log_odds[index], self.chosen[index])

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*map(np.append, vars(self).values(), vars(other).values()))

    def known(self, labels: int) -> Floats:
        """For each answer, return the probability that its annotator knew the label, rather than guessing.

        A guess is uniform over `labels` choices. The probability grows with the answer's `log_odds`.
        """
        gain = np.expm1(np.minimum(self.log_odds, CERTAIN, dtype=np.float64))
        return gain / (gain + labels)

    def one_hot(self, labels: int) -> Floats:
        return np.eye(labels, dtype=np.float32)[self.label]

    def errors(self, scores: Floats) -> Floats:
        """Return each one-hot answer minus its expected value under `scores`, the model's (answers, labels) log odds.

        The expectation allows for the probability that the annotator guessed uniformly.
        """
        labels = scores.shape[1]
        known = self.known(labels)[:, None]
        return self.one_hot(labels) - known * softmax(scores, axis=1) - (1 - known) / labels


@dataclass(frozen=True)
class ScoreSource:
    """One input to the stacked model: its scores, and the Gaussian prior on its weight."""

    scores: Floats  # (texts, labels) log odds
    trust: float = 1.0  # the mean of the prior
    deviation: float = TRUST_DEVIATION
    held_out: Floats | None = None  # (answers, labels) leave-one-out scores, if `scores` were trained on the answers
    least: float | None = 0.0  # the lower bound of the weight, if any

    def at(self, answers: Answers) -> Floats:
        """Return the (answers, labels) scores of the answered texts, using the held-out ones if there are any."""
        return self.scores[answers.row] if self.held_out is None else self.held_out


@dataclass(frozen=True)
class EvidenceFit:
    """The fitted weight of each source of scores, and the correction to add to their weighted sum."""

    trust: Floats  # (sources,) the weights
    informed: Floats  # (sources,) from 0 to 1: the share of each weight's posterior precision that is due to answers
    missed: Floats  # (texts, labels) the correction in log odds: the sum of the kernel regressions


class KernelRidge:
    """Kernel ridge regression, which spreads the residuals at answered texts to similar texts.

    An answer that may be a guess gets a larger ridge, and so less influence.
    """

    def __init__(self, kernel: Floats, answers: Answers, labels: int) -> None:
        """`kernel` is the (texts, answers) similarity, which is about 1 for a text with itself."""
        known = answers.known(labels)
        ridge = _RIDGE + _RIDGE_OF_GUESSES * np.square((1 - known) / known)
        self._kernel = kernel
        self._answers = answers
        self._inverse = np.linalg.inv(kernel[answers.row] + np.diag(ridge)).astype(np.float32)

    def coefficients(self, errors: Floats) -> Floats:
        """Return the dual coefficients of the regression on (answers, labels) residuals."""
        return self._inverse @ errors.astype(np.float32)

    def source(self, errors: Floats, amplitude: float) -> ScoreSource:
        """Regress on (answers, labels) residuals; return the fit as a stacking input of prior weight `amplitude`."""
        coefficients = self.coefficients(errors)
        held_out = errors - coefficients / self._inverse.diagonal()[:, None]  # leave-one-out, in closed form
        return ScoreSource(self._kernel @ coefficients, amplitude, _AMPLITUDE_DEVIATION, held_out)

    def correction_coefficients(self, scores: Floats) -> Floats:
        """Return dual coefficients `c` such that adding `kernel @ c` to all texts' log odds corrects their errors.

        `scores` is the (answers, labels) log odds of the labelled texts. The correction has a fixed default weight.
        """
        return _AMPLITUDES[0] * self.coefficients(self._answers.errors(scores))


def _selection_offsets(sources: Sequence[ScoreSource], answers: Answers) -> Floats:
    """Return (answers, labels) log odds that allow for labels being commoner among the seeds than among the texts.

    The row of an answer that is not a seed is zero.
    """
    scores = sum((source.trust * source.scores for source in sources), np.zeros_like(sources[0].scores))
    shares = softmax(scores, axis=1).mean(axis=0) + _LABEL_NOISE / 2
    is_seed = answers.chosen == AnswerSampling.BY_LABEL
    counts = np.bincount(answers.label[is_seed], minlength=len(shares))
    return np.outer(is_seed, _SELECTION_CORRECTION * np.log1p(counts / shares))


def _fit_trust(sources: Sequence[ScoreSource], answers: Answers, offsets: Floats) -> tuple[Floats, Floats]:
    """Return each score source's MAP stacking weight, and the share of its posterior precision due to the answers."""
    from scipy.optimize import minimize  # slow to import, and tagging never needs it

    is_seed = answers.chosen == AnswerSampling.BY_LABEL
    is_used = answers.chosen == AnswerSampling.BY_TEXT
    if len(np.unique(answers.label[is_seed])) > 1:  # seeds of one label would only reward any source that leans to it
        is_used |= is_seed
    scores = np.stack([source.at(answers)[is_used] for source in sources])  # (sources, answers, labels)
    mean = np.array([source.trust for source in sources])
    deviation = np.array([source.deviation for source in sources])
    labels = scores.shape[2]
    known = (1 - _LABEL_NOISE) * answers.known(labels)[is_used, None]
    likelihood = known * answers.one_hot(labels)[is_used] + (1 - known) / labels  # P(answer | true label)

    def predict(trust: Floats) -> Floats:
        return softmax(np.tensordot(trust, scores, 1) + offsets[is_used], axis=1)

    def loss(z_scores: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior and its gradient, for weights given as z-scores under their prior."""
        predicted = predict(mean + deviation * z_scores)
        joint = predicted * likelihood
        marginal = joint.sum(axis=1, keepdims=True)
        gradient = deviation * np.tensordot(scores, predicted - joint / marginal)
        return z_scores @ z_scores / 2 - np.log(marginal).sum(), z_scores + gradient

    bounds = [
        (None if source.least is None else (source.least - source.trust) / source.deviation, None) for source in sources
    ]
    # Where a source is confidently wrong, the answers look like label noise. So the fit also starts from zero weights.
    starts = [0 * mean, -mean / deviation]
    fits = [minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds) for start in starts]
    trust = mean + deviation * min(fits, key=lambda fit: fit.fun).x
    fitted = predict(trust)
    centred = scores - (scores * fitted).sum(axis=2, keepdims=True)
    information = deviation**2 * (known * fitted * centred**2).sum(axis=(1, 2))  # Fisher's, over the prior precision
    return trust.round(3), information / (1 + information)


def fit_evidence_model(sources: Sequence[ScoreSource], kernels: Sequence[Floats], answers: Answers) -> EvidenceFit:
    """Fit the score sources' stacking weights, and a kernel regression on the residuals, to at least one labelled text.

    `kernels` are one or two (texts, answers) similarity matrices, the better first.
    """
    labels = sources[0].scores.shape[1]
    offsets = _selection_offsets(sources, answers)
    trust, _ = _fit_trust(sources, answers, offsets)
    predicted = np.tensordot(trust, np.stack([source.at(answers) for source in sources]), 1)
    errors = answers.errors(predicted + offsets)

    ridges = [KernelRidge(kernel, answers, labels) for kernel in kernels]
    residuals = [ridge.source(errors, amplitude) for ridge, amplitude in zip(ridges, _AMPLITUDES, strict=False)]
    trust, informed = _fit_trust([*sources, *residuals], answers, offsets)
    correction = np.zeros_like(residuals[0].scores)
    is_seed = answers.chosen == AnswerSampling.BY_LABEL
    for amplitude, kernel, ridge, residual in zip(trust[len(sources) :], kernels, ridges, residuals, strict=True):
        # Seeds do not say how common a label is, so they must leave its mean score as it was.
        seed_shift = kernel[:, is_seed].mean(axis=0) @ ridge.coefficients(errors)[is_seed]
        correction += float(amplitude) * (residual.scores - seed_shift)
    return EvidenceFit(trust[: len(sources)], informed[: len(sources)], correction)
