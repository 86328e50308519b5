"""Each class's probability from its name and description alone, before any rule or answer.

Four *signals* say how well a text fits a class: the cosine with its description, two matches of its keywords, and the
cosine with the centroid of its likely texts. Their weighted sum is cut where it falls into two groups.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.optimize import brentq
from scipy.special import expit, logit

from ...core.arrays import Floats, Ints, Mask, unit_rows
from ...evidence.model_parts import ModelPart
from ..sentences.descriptions import Space
from ..sentences.features import terms_of
from .keywords import Keywords

# The probability from which a text has a class. F1 is highest near half its own value (Lipton et al. 2014).
THRESHOLD = 0.4
# All constants were chosen on the corpus gold of `several`, on texts of Banking77 and AG News that were joined in twos
# and threes, and on each of those with only a few of its classes.
_SIGNAL_WEIGHTS = np.array([1, 0.35, 0.35, 1], np.float32)
_BACKGROUND = 0.25  # the quantile at which a signal is zero. Its mean would hold a common class down.
_DEVIATION = 2.2  # of the log odds
_SLOPES = 0.75, 0.65  # temper the log odds below and above the cut, since a description may mislead
_RIVALS = 5  # a class's nearest others, each of which takes from its score as far as it is alike and leads
_LEADER_SHARE = 0.15  # of the lead of a text's best class, which every other loses
_CUT = 0.55  # of the way from the mean score of the lower group to that of the upper
_CUT_ITERATIONS = 30
_MOST_CLASSES_OF_A_TEXT = 1.6  # on average
_CENTRE_PSEUDOCOUNT = 2  # classes, which shrink the mean of the descriptions towards zero
SELF_TRAINING_PASSES = 2


def without_common_part(descriptions: Floats) -> Floats:
    """Subtract the mean from (classes, dimensions) unit vectors, and normalise them. A zero row stays zero."""
    is_given = descriptions.any(axis=1, keepdims=True)
    return unit_rows(descriptions - is_given * descriptions.sum(axis=0) / (is_given.sum() + _CENTRE_PSEUDOCOUNT))


@dataclass(frozen=True)
class Scored:
    """Some texts with what the descriptions say of them."""

    vectors: Floats  # (texts, dimensions)
    signals: Floats  # (signals, texts, classes) standardised
    log_odds: Floats  # (texts, classes)

    def filter(self, is_kept: Mask) -> "Scored":
        """Return the texts that a (texts,) mask marks."""
        return (
            self if is_kept.all() else Scored(self.vectors[is_kept], self.signals[:, is_kept], self.log_odds[is_kept])
        )


def centroids_of(vectors: Floats, probabilities: Floats) -> Floats:
    """Return (classes, dimensions) unit vectors from the mean of some texts to that of each class's likely ones."""
    weights = np.square(probabilities)
    return unit_rows((weights - weights.mean(axis=0)).T @ vectors)


def _offset(scores: Floats) -> float:
    """Return the bias that puts zero between the two groups of some (texts, classes) scores.

    The groups are found by iterative selection (Ridler and Calvard 1978), from the top.
    """
    cut = float(np.quantile(scores, 0.99, method="lower")) - 1e-3
    for _ in range(_CUT_ITERATIONS):
        is_high = scores > cut
        if is_high.all():
            return -float(scores.max()) - _DEVIATION  # nothing tells the texts apart
        low = scores.mean(where=~is_high)
        cut = float(low + _CUT * (scores.mean(where=is_high) - low))

    def excess(offset: float) -> float:
        return float(expit(scores + offset).sum(axis=1).mean()) - _MOST_CLASSES_OF_A_TEXT

    return float(brentq(excess, -cut - 50, -cut, xtol=1e-3)) if excess(-cut) > 0 else -cut


@dataclass(frozen=True)
class DescribedClasses:
    """Scores texts for each class by its name and description, as adapted to a sample of the corpus."""

    space: Space
    keywords: Keywords
    meanings: Floats  # (classes, dimensions) of the names and descriptions
    centroids: Floats  # (classes, dimensions)
    rival: Ints  # (classes, rivals)
    likeness: Floats  # (classes, rivals)
    centre: Floats  # (signals, classes)
    deviation: Floats  # (signals,)
    scale: float = 1.0
    offset: float = 0.0

    @staticmethod
    def fit(space: Space, keywords: Keywords, meanings: Floats, sample: pa.Table, passes: int) -> "DescribedClasses":
        """Standardise the signals on the features of a sample, and self-train the centroids so many times."""
        classes = len(meanings)
        cosines = np.maximum(meanings @ meanings.T - 2 * np.eye(classes, dtype=np.float32), 0)
        rival = np.argsort(-cosines, axis=1, kind="stable")[:, :_RIVALS]
        likeness = np.take_along_axis(cosines, rival, axis=1)
        blank = np.zeros((len(_SIGNAL_WEIGHTS), classes), np.float32)
        described = DescribedClasses(space, keywords, meanings, 0 * meanings, rival, likeness, blank, blank[:, 0])
        vectors = space(sample)
        signals = described._raw_signals(sample, vectors)
        described = described._calibrated(signals)
        is_described = np.reshape(signals.any(axis=(0, 1)), (classes, 1))
        for _ in range(passes):
            probabilities = expit(described._log_odds(described._standardised(signals)))
            centroids = is_described * centroids_of(vectors, probabilities)
            signals[-1] = vectors @ centroids.T
            described = replace(described, centroids=centroids)._calibrated(signals)
        return described

    def _raw_signals(self, features: pa.Table, vectors: Floats) -> Floats:
        matches = self.keywords.matches(terms_of(features), len(self.meanings))
        return np.stack([vectors @ self.meanings.T, *matches, vectors @ self.centroids.T])

    def _standardised(self, signals: Floats) -> Floats:
        standardised = signals - self.centre[:, None]
        standardised /= self.deviation[:, None, None]
        return standardised

    def _calibrated(self, signals: Floats) -> "DescribedClasses":
        """Return a copy with the centres, the scales and the offset that suit a sample's raw signals."""
        deviation = np.sqrt([signal.var(axis=0).mean() for signal in signals], dtype=np.float32)
        centre = np.array([np.quantile(signal, _BACKGROUND, axis=0) for signal in signals], np.float32)
        described = replace(self, centre=centre, deviation=np.where(deviation > 1e-6, deviation, 1))
        signals = described._standardised(signals)
        spread = max(float(np.tensordot(_SIGNAL_WEIGHTS, signals, 1).std()), 1.0)
        described = replace(described, scale=_DEVIATION / spread, offset=0.0)
        return replace(described, offset=_offset(described._log_odds(signals)))

    def _log_odds(self, signals: Floats) -> Floats:
        scores = np.tensordot(_SIGNAL_WEIGHTS, signals, 1)
        lost = np.zeros_like(scores)
        for rival, likeness in zip(self.rival.T, self.likeness.T, strict=True):
            lost = np.maximum(lost, likeness * (scores[:, rival] - scores))
        lost += _LEADER_SHARE * (scores.max(axis=1, keepdims=True) - scores)
        return self.scale * (scores - lost) + self.offset

    def score(self, features: pa.Table) -> Scored:
        """Score the texts of a table of features."""
        vectors = self.space(features)
        signals = self._standardised(self._raw_signals(features, vectors))
        log_odds = self._log_odds(signals)
        tempered = log_odds * np.where(log_odds < 0, *np.array(_SLOPES, np.float32))
        return Scored(vectors, signals, tempered + np.float32(logit(THRESHOLD)))


DESCRIBED = ModelPart("described", DescribedClasses)
