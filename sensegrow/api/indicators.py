"""The forms in which scikit-learn's users give several classes for a text: collections, or a matrix of 0 and 1."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.tasks.sentences.label_sets import split_cell


def _as_matrix(y: Any) -> Any:
    return np.asarray(y.toarray() if hasattr(y, "toarray") else y)


def is_indicator_matrix(y: Any) -> bool:
    """Tell whether `y` is an array, a DataFrame or a list of equal lists with a column of numbers for each class."""
    if len(getattr(y, "shape", ())) == 2:
        return not any(isinstance(cell, str | Collection) for cell in _as_matrix(y)[:, 0])
    rows = y if isinstance(y, list) and all(isinstance(row, list) for row in y) else [[]]
    is_binary = all(type(cell) in (int, bool) and cell in (-1, 0, 1) for row in rows for cell in row)
    return is_binary and len(set(map(len, rows))) == 1 and len(rows[0]) > 1


@dataclass(frozen=True)
class LabelSets:
    """The classes of some texts, as the user's own values."""

    by_text: list[list[Any] | None]  # None for a text that is not labelled
    columns: Sequence[Any] = ()  # the classes in the order of a matrix's columns

    @staticmethod
    def of_matrix(y: Any, columns: Sequence[Any]) -> "LabelSets":
        """Read a 0/1 matrix, in which a row of -1 is not labelled. A DataFrame's own columns outrank `columns`."""
        matrix = _as_matrix(y)
        names = list(getattr(y, "columns", ())) or list(columns) or list(range(matrix.shape[1]))
        is_unlabelled = (matrix == -1).all(axis=1)
        if len(names) != matrix.shape[1] or not np.isin(matrix[~is_unlabelled], (0, 1)).all():
            raise InputError(f"y must have {len(names)} columns of 0 and 1, one for each class; a row of -1 is unknown")
        present = ([names[label] for label in np.flatnonzero(row)] for row in matrix)
        return LabelSets([None if skip else own for own, skip in zip(present, is_unlabelled, strict=True)], names)

    @staticmethod
    def of_cells(cells: Sequence[Any]) -> "LabelSets":
        """Read a collection of classes, a string with bars between them, one class or None for each text."""

        def as_list(cell: Any) -> list[Any]:
            if isinstance(cell, str):
                return split_cell(cell)
            return list(cell) if isinstance(cell, Collection) else [cell]

        return LabelSets([None if cell is None else as_list(cell) for cell in cells])
