"""The log-linear model: p(class | x) is proportional to exp(weights · f(x, class))."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.kernels.likelihood import add_surprise
from .linear import Design, Linear
from .optimisers import OPTIMISERS


class Likelihood:
    """The log-likelihood of the rows, less `penalty / 2` times the squared weights.

    Every class weighs the same in all, so that the model learns no prior from how many rows it was given.
    """

    def __init__(self, design: Design, penalty: float) -> None:
        self._design = design
        self._penalty = penalty
        self.rows, self._features = design.sparse.shape
        self._shape = (self._features + design.dense.shape[1] + 1, design.classes)
        self.size = self._shape[0] * self._shape[1]
        sizes = np.bincount(design.label)
        self._row_weight = (self.rows / np.count_nonzero(sizes) / sizes[design.label]).astype(design.dense.dtype)

    def model(self, weights: Array) -> Linear:
        table = weights.reshape(self._shape).astype(self._design.dense.dtype)
        return Linear(table[: self._features], table[self._features : -1], table[-1])

    def __call__(self, weights: Array, rows: Array | None = None) -> tuple[float, Array]:
        """The value and the gradient; given `rows`, their share of both."""
        sparse = self._design.sparse
        dense = self._design.dense
        label = self._design.label
        weight = self._row_weight
        if rows is not None:
            sparse = sparse[rows]
            dense = dense[rows]
            label = label[rows]
            weight = weight[rows]
        model = self.model(weights)
        gradient = np.zeros(self._shape, dense.dtype)
        surprise = dense @ model.dense + model.bias
        matrix = (sparse.indptr, sparse.indices, sparse.data)
        value = add_surprise(matrix, label, weight, model.sparse, surprise, gradient)
        gradient[self._features : -1] = dense.T @ surprise
        gradient[-1] = np.ones(len(label), dense.dtype) @ surprise
        penalty = self._penalty * len(label) / self.rows
        return float(value - penalty / 2 * (weights @ weights)), gradient.ravel() - penalty * weights


@dataclass(frozen=True)
class LogLinear:
    penalty: float = 10.0
    dense_scale: float = 3.0  # a context vector has length one, and would be drowned by the sparse features
    optimiser: str = "lbfgs"
    iterations: int = 30
    random_seed: int = 0

    weighted = True

    def fit(self, design: Design) -> Linear:
        seen, label = np.unique(design.label, return_inverse=True)
        likelihood = Likelihood(Design(design.sparse, design.dense * self.dense_scale, label, len(seen)), self.penalty)
        fitted = likelihood.model(OPTIMISERS[self.optimiser](likelihood, self.iterations, self.random_seed))
        return Linear(fitted.sparse, self.dense_scale * fitted.dense, fitted.bias).spread(seen, design.classes)
