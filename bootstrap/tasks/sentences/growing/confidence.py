"""How far each class's labels are to be trusted, as a sample shows it without any gold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sensegrow.bootstrap.core.arrays import Array, unit_rows
from sensegrow.bootstrap.core.matrices import membership
from sensegrow.bootstrap.learners.calibration import Adjustment, log_odds

_FEW = 5  # texts, which count as much as what is assumed without any
_USUAL = 0.7

_SLOPE, _OFFSET = 0.6, 0.0
_PER_AGREEMENT, _PER_COHESION, _PER_LIKENESS, _PER_LOG_CLASSES, _WITH_ENCODER = 0.0, 0.0, 0.0, 0.0, 0.0


@dataclass(frozen=True)
class Signs:
    """Each array has a value for each class."""

    agreement: Array  # the share of its texts that the descriptions and the rules alone would give it
    cohesion: Array  # the share of their neighbours that it has too
    rival: Array  # the class whose texts are most like its own
    likeness: Array  # the cosine of their centres
    with_encoder: bool

    @staticmethod
    def of(vectors: Array, neighbours: sparse.csr_array, first: Array, last: Array, with_encoder: bool) -> "Signs":
        """`first` and `last` are the sample's scores without the other texts' votes, and with them."""
        label, classes = last.argmax(axis=1), last.shape[1]
        members = membership(label, classes)
        sizes, alike = members.sum(axis=1), (neighbours @ members.T)[np.arange(len(label)), label]
        agreement, cohesion = (
            (members @ each + _FEW * _USUAL) / (sizes + _FEW) for each in (first.argmax(axis=1) == label, alike)
        )
        centres = unit_rows(members @ vectors)
        cosines = centres @ centres.T - 2 * np.eye(classes)
        return Signs(agreement, cohesion, cosines.argmax(axis=1), np.maximum(cosines.max(axis=1), 0), with_encoder)

    def adjustment(self) -> Adjustment:
        offset = _PER_AGREEMENT * self.agreement + _PER_COHESION * self.cohesion + _PER_LIKENESS * self.likeness
        offset += _PER_LOG_CLASSES * np.log(len(offset)) + _WITH_ENCODER * self.with_encoder
        return Adjustment(_SLOPE, offset + _OFFSET)


def fit_adjustment(confidence: Array, label: Array, right: Array, classes: int) -> Adjustment:
    """The adjustment that takes a classifier's confidence in its labels to the chances that these are `right`."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    inputs = sparse.hstack([log_odds(confidence)[:, None], membership(label, classes).T], "csr")
    outcomes, weights = np.repeat([1, 0], len(label)), np.concatenate([right, 1 - right])
    fitted = LogisticRegression(max_iter=300).fit(sparse.vstack([inputs, inputs]), outcomes, weights)
    slope, *offsets = fitted.coef_[0].round(4).tolist()
    return Adjustment(max(slope, 0.01), np.array(offsets) + fitted.intercept_[0].round(4))
