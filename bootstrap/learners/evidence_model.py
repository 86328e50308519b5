"""Learn from answers how far to trust each source of evidence, and what all the sources miss.

The log odds of a label are a weighted sum of the sources' scores, plus a kernel ridge regression on the errors at the
answers. The weights are fitted by stacking (Wolpert 1992): each answer is predicted without itself. Senses and classes
both learn in this way. The constants were chosen together on the corpus gold of four-words, coarse, names, Banking77,
TREC and AG News.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Array, softmax

CERTAIN = 30.0  # the log odds of a person's answer
TRUST_DEVIATION = 0.5  # of the factor of a source's scores, before any answer
# The second is multiplied by the squared odds that an answer is a guess.
_RIDGE = 0.3
_RIDGE_OF_GUESSES = 6.0
# Log odds of a whole error, for the first kernel and the second.
_AMPLITUDES = (6.0, 2.0)
_AMPLITUDE_DEVIATION = 1.0
_EVENED = 0.5  # the part of the seeds' evenness that is allowed for, since the model's shares are only estimates
_SLIPS = 0.02  # the share of answers that no source could have foreseen


class Chosen(IntEnum):
    """How a text came to be answered. Only a choice by its text leaves the answer unbiased."""

    BY_TEXT = 0  # a question
    BY_LABEL = 1  # a seed: people give examples of the labels more evenly than a corpus uses them
    BY_ERROR = 2  # a correction, which is no test of the sources


@dataclass(frozen=True)
class Answers:
    """Each array has a value for each answer."""

    row: Array  # among the scored texts
    label: Array
    log_odds: Array  # that the answer adds to its own label; above zero
    chosen: Array  # a `Chosen`

    @staticmethod
    def asked(row: Array, label: Array, log_odds: float) -> "Answers":
        """The answers of one teacher or person to questions."""
        return Answers(row, label, np.full(len(row), log_odds), np.full(len(row), Chosen.BY_TEXT))

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, kept: Array | slice) -> "Answers":
        return Answers(self.row[kept], self.label[kept], self.log_odds[kept], self.chosen[kept])

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*map(np.append, vars(self).values(), vars(other).values()))

    def known(self, labels: int) -> Array:
        """The probability that each answer is known, and not a guess among so many labels."""
        gain = np.expm1(np.minimum(self.log_odds, CERTAIN, dtype=np.float64))
        return gain / (gain + labels)

    def one_hot(self, labels: int) -> Array:
        return np.eye(labels, dtype=np.float32)[self.label]

    def errors(self, scores: Array) -> Array:
        """Each answer less what these (answers, labels) log odds expect of it, given that it may be a guess."""
        labels = scores.shape[1]
        known = self.known(labels)[:, None]
        return self.one_hot(labels) - known * softmax(scores, axis=1) - (1 - known) / labels


@dataclass(frozen=True)
class Source:
    """Scores, and the normal prior on the factor by which they count."""

    scores: Array  # (texts, labels) log odds
    trust: float = 1.0
    deviation: float = TRUST_DEVIATION
    held_out: Array | None = None  # (answers, labels) where the scores have learned from the answers themselves
    least: float | None = 0.0

    def at(self, answers: Answers) -> Array:
        return self.scores[answers.row] if self.held_out is None else self.held_out


@dataclass(frozen=True)
class Lesson:
    trust: Array  # (sources,)
    informed: Array  # (sources,) how far the answers decide each factor, from 0 to 1, and not its prior
    missed: Array  # (texts, labels) log odds: the kernel regressions together


class KernelRidge:
    """Carries errors at the answers to the texts that are like them. A doubtful answer carries less."""

    def __init__(self, kernel: Array, answers: Answers, labels: int) -> None:
        """`kernel` is (texts, answers) likeness, which is about 1 for a text with itself."""
        known = answers.known(labels)
        ridge = _RIDGE + _RIDGE_OF_GUESSES * np.square((1 - known) / known)
        self._kernel = kernel
        self._answers = answers
        self._inverse = np.linalg.inv(kernel[answers.row] + np.diag(ridge)).astype(np.float32)

    def coefficients(self, errors: Array) -> Array:
        return self._inverse @ errors.astype(np.float32)

    def source(self, errors: Array, amplitude: float) -> Source:
        """The regression on these (answers, labels) errors, with its leave-one-out predictions."""
        coefficients = self.coefficients(errors)
        held_out = errors - coefficients / self._inverse.diagonal()[:, None]
        return Source(self._kernel @ coefficients, amplitude, _AMPLITUDE_DEVIATION, held_out)

    def mending(self, answered: Array) -> Array:
        """The coefficients that mend these (answers, labels) scores at the usual amplitude, with no trust learned."""
        return _AMPLITUDES[0] * self.coefficients(self._answers.errors(answered))


def _selection_offsets(sources: Sequence[Source], answers: Answers) -> Array:
    """(answers, labels): the log of how much more often each label is among the seeds than in the texts."""
    scores = sum((source.trust * source.scores for source in sources), np.zeros_like(sources[0].scores))
    shares = softmax(scores, axis=1).mean(axis=0) + _SLIPS / 2
    is_seed = answers.chosen == Chosen.BY_LABEL
    counts = np.bincount(answers.label[is_seed], minlength=len(shares))
    return np.outer(is_seed, _EVENED * np.log1p(counts / shares))


def _fit_trust(sources: Sequence[Source], answers: Answers, offsets: Array) -> tuple[Array, Array]:
    """The most probable factor of each source, and how far the answers decide it."""
    from scipy.optimize import minimize  # slow to import, and tagging never needs it

    is_seed = answers.chosen == Chosen.BY_LABEL
    # Seeds that all have one label would only reward whichever source leans to it.
    tests = (answers.chosen == Chosen.BY_TEXT) | (is_seed & (len(np.unique(answers.label[is_seed])) > 1))
    scores = np.stack([source.at(answers)[tests] for source in sources])
    mean = np.array([source.trust for source in sources])
    deviation = np.array([source.deviation for source in sources])
    labels = scores.shape[2]
    known = (1 - _SLIPS) * answers.known(labels)[tests, None]
    likelihood = known * answers.one_hot(labels)[tests] + (1 - known) / labels  # of each answer, given each true label

    def chances(trust: Array) -> Array:
        return softmax(np.tensordot(trust, scores, 1) + offsets[tests], axis=1)

    def loss(steps: Array) -> tuple[float, Array]:
        before = chances(mean + deviation * steps)
        joint = before * likelihood
        evidence = joint.sum(axis=1, keepdims=True)
        gradient = deviation * np.tensordot(scores, before - joint / evidence)
        return steps @ steps / 2 - np.log(evidence).sum(), steps + gradient

    # Where a source is sure and wrong, its answers look like slips. So the fit also starts from no trust at all.
    bounds = [(None if own.least is None else (own.least - own.trust) / own.deviation, None) for own in sources]
    fits = [
        minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds) for start in (0 * mean, -mean / deviation)
    ]
    trust = mean + deviation * min(fits, key=lambda fit: fit.fun).x
    fitted = chances(trust)
    centred = scores - (scores * fitted).sum(axis=2, keepdims=True)
    information = deviation**2 * (known * fitted * centred**2).sum(axis=(1, 2))
    return trust.round(3), information / (1 + information)


def learn(sources: Sequence[Source], kernels: Sequence[Array], answers: Answers) -> Lesson:
    """Fit the model to one answer or more. `kernels` are one or two (texts, answers) likenesses, the better first."""
    labels = sources[0].scores.shape[1]
    offsets = _selection_offsets(sources, answers)
    trust, _ = _fit_trust(sources, answers, offsets)
    predicted = np.tensordot(trust, np.stack([source.at(answers) for source in sources]), 1)
    errors = answers.errors(predicted + offsets)

    ridges = [KernelRidge(kernel, answers, labels) for kernel in kernels]
    residuals = [ridge.source(errors, amplitude) for ridge, amplitude in zip(ridges, _AMPLITUDES, strict=False)]
    trust, informed = _fit_trust([*sources, *residuals], answers, offsets)
    missed = np.zeros_like(residuals[0].scores)
    is_seed = answers.chosen == Chosen.BY_LABEL
    for amplitude, kernel, ridge, residual in zip(trust[len(sources) :], kernels, ridges, residuals, strict=True):
        # Seeds do not say how common a label is, so they leave its mean score as it was.
        of_seeds = kernel[:, is_seed].mean(axis=0) @ ridge.coefficients(errors)[is_seed]
        missed += float(amplitude) * (residual.scores - of_seeds)
    return Lesson(trust[: len(sources)], informed[: len(sources)], missed)
