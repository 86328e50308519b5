"""Linear models: their training data, their weights, and the packed tables that store one model for each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Floats, Ints, offsets_of
from ..core.kernels.compiling import flat
from ..core.kernels.training import count_by_class


@dataclass(frozen=True)
class DesignMatrix:
    """The training rows of one classifier: sparse features, a dense vector and a label for each."""

    sparse: csr_array  # (rows, features)
    dense: Floats  # (rows, dimensions)
    label: Ints  # (rows,) below `classes`; a class may have no rows
    classes: int

    @cached_property
    def _counts(self) -> tuple[Ints, Ints]:
        by_class = np.zeros((self.sparse.shape[1], self.classes), np.int32)
        totals = np.zeros(self.sparse.shape[1], np.int32)
        offsets = flat(self.sparse.indptr, np.int32)
        features = flat(self.sparse.indices, np.int32)
        count_by_class(offsets, features, flat(self.label, np.int32), by_class, totals)
        return by_class, totals

    @property
    def presence(self) -> Ints:
        """(features, classes) the number of rows of each class that have each sparse feature."""
        return self._counts[0]

    @property
    def frequency(self) -> Ints:
        """(features,) the number of rows that have each sparse feature."""
        return self._counts[1]


@dataclass(frozen=True)
class LinearModel:
    """The weights of a linear classifier over sparse features and a dense vector.

    Its scores include no class prior. That is added later, since the training rows' class shares are no guide to it.
    """

    sparse: Floats  # (features, classes)
    dense: Floats  # (dimensions, classes)
    bias: Floats  # (classes,)

    def scores(self, sparse_rows: csr_array, dense_rows: Floats) -> Floats:
        """Return the (rows, classes) log odds of the rows."""
        return sparse_rows @ self.sparse + dense_rows @ self.dense + self.bias

    def scaled(self, factor: float) -> "LinearModel":
        """Return the model with its weights and biases multiplied by `factor`."""
        return LinearModel(factor * self.sparse, factor * self.dense, factor * self.bias)

    def expanded(self, seen: Ints, classes: int) -> "LinearModel":
        """Widen a model that was fitted on the classes `seen` to all classes.

        An unseen class scores zero, which is the mean score of the seen ones.
        """
        one_hot = (seen[:, None] == np.arange(classes)).astype(self.dense.dtype)
        return LinearModel(self.sparse @ one_hot, self.dense @ one_hot, self.bias @ one_hot)


class Learner(Protocol):
    """An algorithm that fits a linear classifier to training rows."""

    @property
    def weighted(self) -> bool:
        """Whether the learner uses the values of the sparse features, and not just their presence."""

    def fit(self, design: DesignMatrix) -> LinearModel: ...


def fit_ridge_surrogate(vectors: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Fit a ridge regression from (texts, dimensions) vectors to (texts, classes) scores; return weights and biases.

    It extends scores that were computed on a sample to the texts outside it. The penalty is 1, which assumes that
    the vectors are about L2-normalised.
    """
    centre = vectors.mean(axis=0)
    centred = vectors - centre
    weights = np.linalg.solve(centred.T @ centred + np.eye(len(centre), dtype=np.float32), centred.T @ scores)
    return weights, scores.mean(axis=0) - centre @ weights


@dataclass(frozen=True)
class GroupWeights:
    """The trained model and the decision list of one group (a lemma with its part of speech)."""

    group: int
    features: Ints  # (features,) the id of the feature in each row of `linear.sparse`
    linear: LinearModel
    entries: Ints  # (features,) each one's entry in the decision list


class PackedWeights(NamedTuple):
    """One group's model as a `WeightTable` stores it."""

    features: Ints  # (features,) their ids
    matrix: Floats  # (1 + features + dimensions + 1, classes): zeros, sparse weights, dense weights, bias
    entries: Ints  # (features,) each one's entry in the decision list


_UNTRAINED = PackedWeights(np.zeros(0, np.int32), np.zeros((0, 0), np.float32), np.zeros(0, np.int32))


@dataclass(frozen=True)
class WeightTable:
    """The linear models of many groups, concatenated into flat arrays that can be memory-mapped."""

    weighted: bool  # whether features count by their values, or only by presence
    group: Ints  # (groups,)
    classes: Ints  # (groups,) how many each has
    feature_offsets: Ints  # (groups + 1,) into `features` and `entries`
    features: Ints
    entries: Ints
    weight_offsets: Ints  # (groups + 1,) into `weights`
    weights: Floats  # each group's `PackedWeights.matrix`, flattened

    @staticmethod
    def pack(groups: Sequence[GroupWeights], weighted: bool) -> "WeightTable":
        """Concatenate the groups' models into one table."""
        linears = [group.linear for group in groups]
        matrices = [
            np.vstack([0 * linear.bias, linear.sparse, linear.dense, linear.bias], dtype=np.float32)
            for linear in linears
        ]
        return WeightTable(
            weighted=weighted,
            group=np.array([group.group for group in groups], np.int32),
            classes=np.array([len(linear.bias) for linear in linears], np.int32),
            feature_offsets=offsets_of(np.array([len(group.features) for group in groups], np.int64)),
            features=np.concatenate([np.zeros(0, np.int32), *(group.features for group in groups)], dtype=np.int32),
            entries=np.concatenate([np.zeros(0, np.int32), *(group.entries for group in groups)], dtype=np.int32),
            weight_offsets=offsets_of(np.array([matrix.size for matrix in matrices], np.int64)),
            weights=np.concatenate([np.zeros(0, np.float32), *(matrix.ravel() for matrix in matrices)]),
        )

    def unpack(self, index: int) -> PackedWeights:
        """Return the features, weights and decision list of the table's `index`-th model, without copying."""
        features = slice(*self.feature_offsets[index : index + 2])
        weights = slice(*self.weight_offsets[index : index + 2])
        matrix = self.weights[weights].reshape(-1, self.classes[index])
        return PackedWeights(self.features[features], matrix, self.entries[features])


@dataclass(frozen=True)
class Classifier:
    """One linear model for each trained group, looked up across one or more weight tables."""

    tables: Sequence[WeightTable] = ()

    @cached_property
    def _locations(self) -> Ints:
        """(groups + 1, 2): the table that has each group's model and its index there, or -1. The last row is -1."""
        last_group = max([table.group.max(initial=0) for table in self.tables], default=0)
        locations = np.full((last_group + 2, 2), -1)
        for number, table in enumerate(self.tables):
            locations[table.group, 0] = number
            locations[table.group, 1] = np.arange(len(table.group))
        return locations

    def places(self, groups: Ints) -> Ints:
        """Return (2, groups): the table that has each group's model, and its index there; -1 for an untrained group."""
        return self._locations.take(groups, axis=0, mode="clip").T

    @cached_property
    def weighted(self) -> bool:
        """Whether the models use the values of the sparse features, and not just their presence."""
        return any(table.weighted for table in self.tables)

    def weights(self, group: int) -> PackedWeights:
        """Return a group's model. Its arrays are empty if the group is untrained."""
        table, index = self._locations[min(group, len(self._locations) - 1)].tolist()
        return _UNTRAINED if table < 0 else self.tables[table].unpack(index)

    def renumbered(self, group: int, new_group: int) -> GroupWeights | None:
        """Return a group's model under a new group number, ready to be packed again; None if it is untrained."""
        features, matrix, entries = self.weights(group)
        if len(matrix) == 0:
            return None
        linear = LinearModel(matrix[1 : len(features) + 1], matrix[len(features) + 1 : -1], matrix[-1])
        return GroupWeights(new_group, features, linear, entries)
