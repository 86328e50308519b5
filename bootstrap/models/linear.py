"""What every classifier is trained on and what it returns."""

from dataclasses import dataclass
from typing import Protocol

from scipy.sparse import csr_array

from bootstrap.arrays import Array


@dataclass(frozen=True)
class Design:
    """The training rows of one group."""

    sparse: csr_array  # (rows, features)
    dense: Array  # (rows, dimensions)
    label: Array  # (rows,) below `classes`; a class may have no rows
    classes: int


@dataclass(frozen=True)
class Linear:
    """Scores classes by the evidence alone. A prior is added later: the rows' shares are no guide to it."""

    sparse: Array  # (features, classes)
    dense: Array  # (dimensions, classes)
    bias: Array  # (classes,)

    def scores(self, sparse_rows: csr_array, dense_rows: Array) -> Array:
        return sparse_rows @ self.sparse + dense_rows @ self.dense + self.bias


class Learner(Protocol):
    @property
    def weighted(self) -> bool:
        """Whether it takes the features' values, and not just their presence."""

    def fit(self, design: Design) -> Linear: ...
