"""The labels of a scikit-learn user, which may be numbers, and the names that a run has for them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sensegrow.api import frames
from sensegrow.api.frames import Table
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.corpus.records import as_text, column_name
from sensegrow.bootstrap.tasks.sentences.tables import folded

_INTEGER = re.compile(r"[+-]?[0-9]+")
_NO_LABEL = "as in scikit-learn, -1 means no label"


def _name(label: Any) -> str:
    """The spelling that a label shares with the run's name for it."""
    return folded((as_text(label) or "").strip())


def labels_of_y(y: Any, texts: int) -> list[Any]:
    """The label of each text, or None."""
    if y is None:
        return [None] * texts
    if isinstance(y, str) or frames.is_table(column := frames.flattened(y)):
        raise InputError("y must be one column, with a label for each text")
    labels = frames.text_values(column, "label", "y")
    if len(labels) != texts:
        raise InputError(
            f"X has {amount(texts, 'text')} and y {amount(len(labels), 'label')}; give None or -1 for no label"
        )
    if any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise InputError("y has continuous values; give a class for each text, as a name or a whole number")
    # NumPy makes a string of a -1 that stands among names. Among numerals, "-1" is a class like the others.
    others = [label for label in labels if label not in (None, "-1")]
    is_among_names = not any(_INTEGER.fullmatch(str(label)) for label in others)
    marks = (-1, "-1") if is_among_names else (-1,)
    return [None if label in marks else label for label in labels]


def declared_labels(classes: Table | None) -> list[Any]:
    """The labels of a table of classes in memory, as their own types."""
    if classes is None or frames.is_path(classes):
        return []
    rows = frames.records_of(classes, "classes", frames.class_rows)
    return [value for row in rows for name, value in row.items() if column_name(name) == "label"]


def check_labels(labels: Sequence[Any], classes: Table | None, y: Any) -> None:
    """Refuse labels that leave nothing to learn, or in which -1 could be meant as a class."""
    distinct = list({_name(label): label for label in labels if label is not None}.values())
    if classes is None and len(distinct) < 2:
        found = f"only the label {distinct[0]!r}" if distinct else "no labels"
        raise InputError(
            f"y has {found}, and two classes are needed; {_NO_LABEL}. "
            "Number the classes from 0, or describe them in `classes`"
        )
    if y is not None and -1 in declared_labels(classes):
        raise InputError(f"`classes` has the label -1, but in y, {_NO_LABEL}; number the classes from 0")


def as_given(names: Sequence[str], given: Sequence[Any]) -> Array:
    """The run's class names as the labels that the user gave. Among numbers, a numeral from a file is one too."""
    by_name = {_name(label): label for label in given if label is not None}
    has_numbers = any(type(label) in (int, float) for label in by_name.values())
    labels = []
    for name in names:
        label = by_name.get(_name(name), name)
        is_numeral = isinstance(label, str) and _INTEGER.fullmatch(label)
        labels.append(int(label) if has_numbers and is_numeral else label)
    is_mixed = len({isinstance(label, str) for label in labels}) > 1  # such as 1 and "other"
    return np.array(labels, object if is_mixed else None)
