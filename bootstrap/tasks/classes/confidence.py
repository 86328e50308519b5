"""How far a run's labels are to be trusted, as a sample shows it without any gold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...core.arrays import Array, unit_rows
from ...core.matrices import membership
from ...learners.calibration import PlattScaling, log_odds

# Texts that count as much as the agreement that is assumed without any.
_FEW = 20
_USUAL = 0.7
_FEW_CLASSES = 6

# Fitted by likelihood on 12 runs over the dev files of AG News, Banking77, TREC and SST-2: from descriptions, seeds
# or rules, with and without an encoder. A classifier that learns from its own rows is far too sure, hence the slopes.
_SLOPE_WITH_CLASSIFIER = 0.24
_SLOPE_WITHOUT = 0.73
_OFFSET = -3.35
_PER_AGREEMENT = 4.2
_ENCODER_PER_LOG_CLASSES = 0.17


def classifier_weight(classes: int) -> float:
    """What a round's classifier counts for. With many classes it has few rows of each, and mostly repeats them."""
    return min(_FEW_CLASSES / classes, 1.0)


@dataclass(frozen=True)
class Signs:
    agreement: float  # the share of the texts whose class the descriptions and the rules alone would give
    rival: Array  # (classes,) the class whose texts are most like its own
    likeness: Array  # (classes,) the cosine of their centres
    with_encoder: bool

    @staticmethod
    def of(vectors: Array, first: Array, last: Array, with_encoder: bool) -> "Signs":
        """`first` and `last` are the sample's scores without the other texts' votes, and with them."""
        label = last.argmax(axis=1)
        classes = last.shape[1]
        agreement = ((first.argmax(axis=1) == label).sum() + _FEW * _USUAL) / (len(label) + _FEW)
        centres = unit_rows(membership(label, classes) @ vectors)
        cosines = centres @ centres.T - 2 * np.eye(classes)
        return Signs(float(agreement), cosines.argmax(axis=1), np.maximum(cosines.max(axis=1), 0), with_encoder)

    def with_answers(self, vectors: Array, chances: Array, share: float) -> "Signs":
        """The signs of a model that has learned from answers, whose own `chances` make this share of the agreement."""
        agreement = (1 - share) * self.agreement + share * float(chances.max(axis=1).mean())
        return replace(Signs.of(vectors, chances, chances, self.with_encoder), agreement=agreement)

    def adjustment(self, weight: float) -> PlattScaling:
        """For scores in which a classifier has this weight."""
        classes = len(self.rival)
        slope = float(np.interp(weight, (0, 1), (_SLOPE_WITHOUT, _SLOPE_WITH_CLASSIFIER)))
        encoder = _ENCODER_PER_LOG_CLASSES * np.log(classes) * self.with_encoder
        return PlattScaling(slope, np.full(classes, _OFFSET + _PER_AGREEMENT * self.agreement + encoder))


def fit_adjustment(confidence: Array, label: Array, right: Array, classes: int) -> PlattScaling:
    """The adjustment that takes a classifier's confidence in its labels to the chances that these are `right`."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    inputs = sparse.hstack([log_odds(confidence)[:, None], membership(label, classes).T], "csr")
    outcomes = np.repeat([1, 0], len(label))
    weights = np.concatenate([right, 1 - right])
    fitted = LogisticRegression(max_iter=300).fit(sparse.vstack([inputs, inputs]), outcomes, weights)
    slope, *offsets = fitted.coef_[0].round(4).tolist()
    return PlattScaling(max(slope, 0.01), np.array(offsets) + fitted.intercept_[0].round(4))
