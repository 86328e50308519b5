"""The trained weights of many groups, packed so that they can be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array, offsets_of
from .linear import Linear

_UNTRAINED = np.zeros(0, np.int32), np.zeros((0, 0), np.float32), np.zeros(0, np.int32)


@dataclass(frozen=True)
class GroupWeights:
    group: int
    features: Array  # the feature of each row of `linear.sparse`
    linear: Linear
    entries: Array  # of each feature, in the decision list


@dataclass(frozen=True)
class WeightTable:
    """Many groups' models. A group's matrix has a row of zeros, one for each feature and dimension, then the bias."""

    weighted: bool  # whether features count by their values, or by presence
    group: Array  # (groups,)
    classes: Array  # (groups,)
    feature_offsets: Array  # (groups + 1,)
    features: Array
    entries: Array
    weight_offsets: Array  # (groups + 1,)
    weights: Array

    @staticmethod
    def pack(groups: Sequence[GroupWeights], weighted: bool) -> "WeightTable":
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

    def unpack(self, place: int) -> tuple[Array, Array, Array]:
        """A group's features, its matrix and its decision list."""
        own, cells = (slice(*each[place : place + 2]) for each in (self.feature_offsets, self.weight_offsets))
        return self.features[own], self.weights[cells].reshape(-1, self.classes[place]), self.entries[own]


@dataclass(frozen=True)
class Classifier:
    """One linear model for each trained group, in one or more tables."""

    tables: Sequence[WeightTable] = ()

    @cached_property
    def _places(self) -> Array:
        """(groups + 1, 2): each group's table and place there. The last row stands for all later groups too."""
        places = np.full((max([each.group.max(initial=0) for each in self.tables], default=0) + 2, 2), -1)
        for number, table in enumerate(self.tables):
            places[table.group, 0] = number
            places[table.group, 1] = np.arange(len(table.group))
        return places

    def places(self, groups: Array) -> Array:
        """(2, groups): the table that has each group's model, and its place there; -1 for one that has none."""
        return self._places.take(groups, axis=0, mode="clip").T

    @cached_property
    def weighted(self) -> bool:
        return any(table.weighted for table in self.tables)

    def weights(self, group: int) -> tuple[Array, Array, Array]:
        """The group's features, matrix and decision list. All are empty if it has no model."""
        table, place = self._places[min(group, len(self._places) - 1)].tolist()
        return _UNTRAINED if table < 0 else self.tables[table].unpack(place)

    def renumbered(self, group: int, number: int) -> GroupWeights | None:
        """A group's model, to be packed again under another number."""
        features, matrix, entries = self.weights(group)
        if len(matrix) == 0:
            return None
        linear = Linear(matrix[1 : len(features) + 1], matrix[len(features) + 1 : -1], matrix[-1])
        return GroupWeights(number, features, linear, entries)
