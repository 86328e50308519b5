"""The trained weights of many groups, packed so that they can be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bootstrap.arrays import Array, offsets_of
from bootstrap.models.linear import Linear


@dataclass(frozen=True)
class GroupWeights:
    group: int
    features: Array  # the feature of each row of `linear.sparse`
    linear: Linear


@dataclass(frozen=True)
class WeightTable:
    """A group's matrix has a row of zeros, one row for each feature and each dimension, then the bias."""

    weighted: bool  # whether features count by their values, or by presence
    group: Array  # (groups,)
    classes: Array  # (groups,)
    feature_offsets: Array  # (groups + 1,)
    features: Array
    weight_offsets: Array  # (groups + 1,)
    weights: Array

    @staticmethod
    def pack(groups: Sequence[GroupWeights], weighted: bool) -> "WeightTable":
        linears = [each.linear for each in groups]
        matrices = [
            np.vstack([0 * each.bias, each.sparse, each.dense, each.bias], dtype=np.float32) for each in linears
        ]
        return WeightTable(
            weighted=weighted,
            group=np.array([each.group for each in groups], np.int32),
            classes=np.array([len(each.bias) for each in linears], np.int32),
            feature_offsets=offsets_of(np.array([len(each.features) for each in groups], np.int64)),
            features=np.concatenate([np.zeros(0, np.int32), *(each.features for each in groups)], dtype=np.int32),
            weight_offsets=offsets_of(np.array([matrix.size for matrix in matrices], np.int64)),
            weights=np.concatenate([np.zeros(0, np.float32), *(matrix.ravel() for matrix in matrices)]),
        )

    def matrix(self, place: int) -> tuple[Array, Array]:
        """The features and the matrix of the group at this place."""
        features = self.features[self.feature_offsets[place] : self.feature_offsets[place + 1]]
        weights = self.weights[self.weight_offsets[place] : self.weight_offsets[place + 1]]
        return features, weights.reshape(-1, self.classes[place])


@dataclass(frozen=True)
class Classifier:
    """One linear model for each trained group, in one or more tables."""

    tables: Sequence[WeightTable] = ()

    @cached_property
    def _places(self) -> dict[int, tuple[WeightTable, int]]:
        return {group: (table, place) for table in self.tables for place, group in enumerate(table.group.tolist())}

    @property
    def weighted(self) -> bool:
        return any(table.weighted for table in self.tables)

    def __contains__(self, group: int) -> bool:
        return group in self._places

    def scores(self, group: int, features: Array, values: Array | None, dense: Array, slots: Array) -> Array:
        """(rows, classes), from (rows, any) features and values, and (rows, dimensions) vectors.

        `slots` has a zero for every possible feature, and is left so: it is the look-up table of each group in turn.
        """
        table, place = self._places[group]
        known, matrix = table.matrix(place)
        known = known.astype(np.intp)
        slots[known] = np.arange(1, len(known) + 1, dtype=slots.dtype)
        weights = matrix.take(slots.take(features.T), axis=0)  # (any, rows, classes)
        slots[known] = 0
        scores = weights.sum(axis=0) if values is None else np.einsum("frc,rf->rc", weights, values)
        return scores + dense @ matrix[len(known) + 1 : -1] + matrix[-1]
