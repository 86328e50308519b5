"""What every classifier is trained on and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Array
from ..core.kernels.compiling import flat
from ..core.kernels.counting import count_by_class


@dataclass(frozen=True)
class Design:
    """The training rows of one group."""

    sparse: csr_array  # (rows, features)
    dense: Array  # (rows, dimensions)
    label: Array  # (rows,) below `classes`; a class may have no rows
    classes: int

    @cached_property
    def presence(self) -> Array:
        """(features, classes): in how many rows of each class a feature is."""
        counts = np.zeros((self.sparse.shape[1], self.classes), np.int32)
        count_by_class(
            *(flat(each, np.int32) for each in (self.sparse.indptr, self.sparse.indices, self.label)), counts
        )
        return counts

    @cached_property
    def frequency(self) -> Array:
        """(features,): in how many rows a feature is."""
        return self.presence @ np.ones(self.classes, np.int32)


@dataclass(frozen=True)
class Linear:
    """Scores classes by the evidence alone. A prior is added later: the rows' shares are no guide to it."""

    sparse: Array  # (features, classes)
    dense: Array  # (dimensions, classes)
    bias: Array  # (classes,)

    def scores(self, sparse_rows: csr_array, dense_rows: Array) -> Array:
        return sparse_rows @ self.sparse + dense_rows @ self.dense + self.bias

    def scaled(self, factor: float) -> "Linear":
        return Linear(factor * self.sparse, factor * self.dense, factor * self.bias)

    def spread(self, seen: Array, classes: int) -> "Linear":
        """This model of the classes `seen` as one of them all. The others score zero: the mean of those seen."""
        places = (seen[:, None] == np.arange(classes)).astype(self.dense.dtype)
        return Linear(self.sparse @ places, self.dense @ places, self.bias @ places)


class Learner(Protocol):
    @property
    def weighted(self) -> bool:
        """Whether the learner takes the features' values, and not just their presence."""

    def fit(self, design: Design) -> Linear: ...


def linear_stand_in(vectors: Array, scores: Array) -> tuple[Array, Array]:
    """The (dimensions, classes) weights and the biases that best give these texts' scores, by ridge regression.

    They carry what was found of a sample to the texts outside it. The vectors are of about length one.
    """
    centre = vectors.mean(axis=0)
    centred = vectors - centre
    weights = np.linalg.solve(centred.T @ centred + np.eye(len(centre), dtype=np.float32), centred.T @ scores)
    return weights, scores.mean(axis=0) - centre @ weights
