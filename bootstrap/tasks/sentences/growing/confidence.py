"""How far each class's labels are to be trusted, as a sample shows it without any gold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.core.arrays import Array, unit_rows
from sensegrow.bootstrap.core.matrices import membership
from sensegrow.bootstrap.learners.calibration import Adjustment, log_odds

_FEW = 5  # texts, which count as much as what is assumed without any
_USUAL = 0.7

# Fitted by likelihood on 20 runs over the dev files of AG News, Banking77, TREC and SST-2: from descriptions, seeds
# or rules, with and without an encoder. A classifier that learns from its own rows is far too sure, hence the slope.
_SLOPE, _SLOPE_PER_LOG_CLASSES = 0.2, 0.034
_OFFSET, _PER_AGREEMENT, _PER_MEAN_AGREEMENT, _WITH_ENCODER = -3.15, 0.97, 2.67, 0.3


@dataclass(frozen=True)
class Signs:
    """Each array has a value for each class."""

    agreement: Array  # the share of its texts that the descriptions and the rules alone would give it
    mean_agreement: float  # the same of all texts
    rival: Array  # the class whose texts are most like its own
    likeness: Array  # the cosine of their centres
    with_encoder: bool

    @staticmethod
    def of(vectors: Array, first: Array, last: Array, with_encoder: bool) -> "Signs":
        """`first` and `last` are the sample's scores without the other texts' votes, and with them."""
        label, classes = last.argmax(axis=1), last.shape[1]
        members = membership(label, classes)
        agreement = (members @ (first.argmax(axis=1) == label) + _FEW * _USUAL) / (members.sum(axis=1) + _FEW)
        centres = unit_rows(members @ vectors)
        cosines = centres @ centres.T - 2 * np.eye(classes)
        rival, likeness = cosines.argmax(axis=1), np.maximum(cosines.max(axis=1), 0)
        return Signs(agreement, float(agreement[label].mean()), rival, likeness, with_encoder)

    def adjustment(self) -> Adjustment:
        offset = _PER_AGREEMENT * self.agreement + _PER_MEAN_AGREEMENT * self.mean_agreement
        slope = _SLOPE + _SLOPE_PER_LOG_CLASSES * np.log(len(offset))
        return Adjustment(slope, _OFFSET + offset + _WITH_ENCODER * self.with_encoder)


def fit_adjustment(confidence: Array, label: Array, right: Array, classes: int) -> Adjustment:
    """The adjustment that takes a classifier's confidence in its labels to the chances that these are `right`."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    inputs = sparse.hstack([log_odds(confidence)[:, None], membership(label, classes).T], "csr")
    outcomes, weights = np.repeat([1, 0], len(label)), np.concatenate([right, 1 - right])
    fitted = LogisticRegression(max_iter=300).fit(sparse.vstack([inputs, inputs]), outcomes, weights)
    slope, *offsets = fitted.coef_[0].round(4).tolist()
    return Adjustment(max(slope, 0.01), np.array(offsets) + fitted.intercept_[0].round(4))
