"""A linear support vector machine, with its margins scaled to log odds."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import Array, rank_in_run, softmax
from .linear import Design, Linear

_SCALES = np.geomspace(0.25, 4, 17)  # above 4, rows that a model chose for being easy would be believed too much
_UNCALIBRATED = 1.5  # for too few rows to hold any out
# Every fourth row of each class.
_HELD_OUT = 4
_FEWEST_HELD_OUT = 8


def best_scale(margins: Array, label: Array) -> float:
    """The factor under which held-out margins predict their classes best, with Platt's (1999) softened targets."""
    sizes = np.bincount(label)[label]
    classes = margins.shape[1]
    target = ((label[:, None] == np.arange(classes)) * sizes[:, None] + 1) / (sizes[:, None] + classes)
    fits = [(target / sizes[:, None] * np.log(softmax(scale * margins, axis=1) + 1e-12)).sum() for scale in _SCALES]
    return float(_SCALES[np.argmax(fits)])


@dataclass(frozen=True)
class Svm:
    cost: float = 0.01
    dense_scale: float = 3.0  # as in `LogLinear`
    random_seed: int = 0

    weighted = True

    def _margins(self, rows: sparse.csr_array, label: Array) -> Array:
        """(columns + 1, classes) weights, the bias last, summing to zero over the classes."""
        from sklearn.svm import LinearSVC  # slow to import, and tagging never needs it

        machine = LinearSVC(C=self.cost, class_weight="balanced", dual=True, tol=0.01, random_state=self.random_seed)
        with warnings.catch_warnings(action="ignore"):  # that it stopped at its limit of iterations
            machine.fit(rows, label)
        weights = np.vstack([machine.coef_.T, machine.intercept_])
        weights = np.hstack([-weights, weights]) if weights.shape[1] == 1 else weights
        return (weights - weights.mean(axis=1, keepdims=True)).astype(np.float32)

    def fit(self, design: Design) -> Linear:
        seen, label = np.unique(design.label, return_inverse=True)
        rows = sparse.hstack([design.sparse, sparse.csr_array(design.dense * self.dense_scale)], format="csr")
        order = np.argsort(label, kind="stable")
        held = np.zeros(len(label), bool)
        scale = _UNCALIBRATED
        held[order] = rank_in_run(label[order]) % _HELD_OUT == _HELD_OUT - 1
        if held.sum() >= _FEWEST_HELD_OUT:
            trial = self._margins(rows[~held], label[~held])
            scale = best_scale(rows[held] @ trial[:-1] + trial[-1], label[held])
        weights = scale * self._margins(rows, label)
        features = design.sparse.shape[1]
        fitted = Linear(weights[:features], self.dense_scale * weights[features:-1], weights[-1])
        return fitted.spread(seen, design.classes)
