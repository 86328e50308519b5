"""`SentenceClassifier`: text classification by bootstrapping, as a scikit-learn estimator.

A run names its classes with strings, while the labels of a scikit-learn user may be numbers. They are converted here.
"""

import contextlib
import dataclasses
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path as LocalPath
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sensegrow.api import frames
from sensegrow.api.frames import Frame, Path, Records, Table, texts_of
from sensegrow.api.growing import Head
from sensegrow.api.sentences import SentenceRun, grow_sentences
from sensegrow.api.spooling import private_folder
from sensegrow.bootstrap.core.arrays import Array, Floats
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.corpus.records import as_text, column_name
from sensegrow.bootstrap.tasks.multilabel.model import THRESHOLD
from sensegrow.bootstrap.tasks.sentences.label_sets import split_cell
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import normalise_label

_INTEGER = re.compile(r"[+-]?[0-9]+")
_TOP_K = 200
_NO_LABEL = "as in scikit-learn, -1 means no label"


def _label_key(label: Any) -> str:
    """Normalise a label so that a user's value and the run's name for that class compare equal."""
    return normalise_label((as_text(label) or "").strip())


def _read_y(y: Any, text_count: int) -> list[Any]:
    """Validate scikit-learn's `y`, and return each text's label, or None where it is marked as unlabelled."""
    if y is None:
        return [None] * text_count
    column = frames.squeezed(y)
    if isinstance(y, str) or frames.is_table(column):
        raise InputError("y must be one column, with a label for each text; for several, give multi_label=True")
    labels = frames.text_values(column, "label", "y")
    if len(labels) != text_count:
        raise InputError(
            f"X has {amount(text_count, 'text')} and y {amount(len(labels), 'label')}; give None or -1 for no label"
        )
    if any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise InputError("y has continuous values; give a class for each text, as a name or a whole number")
    # NumPy makes a string of a -1 that stands among names. Among numerals, "-1" is a class like the others.
    has_numerals = any(_INTEGER.fullmatch(str(label)) for label in labels if label not in (None, "-1"))
    unlabelled = (-1,) if has_numerals else (-1, "-1")
    return [None if label in unlabelled else label for label in labels]


def _sets_of_matrix(y: Any, declared: Sequence[Any]) -> list[Any]:
    """Read a 0/1 matrix of shape (texts, classes), in which a row of -1 marks a text with no labels."""
    matrix = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    names = list(getattr(y, "columns", ())) or sorted(declared) or list(range(matrix.shape[1]))
    is_unlabelled = (matrix == -1).all(axis=1)
    if len(names) != matrix.shape[1] or not np.isin(matrix[~is_unlabelled], (0, 1)).all():
        raise InputError(f"y must have {len(names)} columns of 0 and 1, one for each class; a row of -1 has no labels")
    if not declared and not matrix[~is_unlabelled].any(axis=0).all():
        raise InputError("y has a column with no 1; give a text of each class, or describe them in `classes`")
    rows = zip(matrix, is_unlabelled, strict=True)
    return [None if skipped else [names[label] for label in np.flatnonzero(row)] for row, skipped in rows]


def _is_indicator_matrix(y: Any) -> bool:
    if len(getattr(y, "shape", ())) == 2:
        return hasattr(y, "toarray") or np.asarray(y).dtype.kind in "biuf"
    rows = y if isinstance(y, list) and all(isinstance(row, list) for row in y) else [[]]
    is_binary = all(type(cell) in (int, bool) and cell in (-1, 0, 1) for row in rows for cell in row)
    return is_binary and len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def _read_label_sets(y: Any, text_count: int, declared: Sequence[Any]) -> list[Any]:
    """Validate a multi-label `y`, and return each text's list of classes, or None where it is marked as unlabelled."""
    if y is None:
        return [None] * text_count
    cells = _sets_of_matrix(y, declared) if _is_indicator_matrix(y) else _read_y(y, text_count)
    if len(cells) != text_count:
        raise InputError(f"X has {amount(text_count, 'text')} and y {amount(len(cells), 'row')}; give one for each")

    def as_list(cell: Any) -> list[Any]:
        if isinstance(cell, str):
            return split_cell(cell)
        return list(cell) if isinstance(cell, Collection) else [cell]

    return [None if cell is None else as_list(cell) for cell in cells]


def _declared_labels(classes: Table | None) -> list[Any]:
    """Return the labels of an in-memory table of classes, with their Python types, or [] for a path or None."""
    if classes is None or frames.is_path(classes):
        return []
    rows = frames.records_of(classes, "classes", frames.class_rows)
    return [value for row in rows for name, value in row.items() if column_name(name) == "label"]


def _check_labels(labels: Sequence[Any], classes: Table | None, y: Any) -> None:
    """Refuse labels that give fewer than two classes, or in which -1 could be meant as a class."""
    distinct = list({_label_key(label): label for label in labels if label is not None}.values())
    if classes is None and len(distinct) < 2:
        content = f"only the label {distinct[0]!r}" if distinct else "no labels"
        raise InputError(
            f"y has {content}, and two classes are needed; {_NO_LABEL}. "
            "Number the classes from 0, or describe them in `classes`"
        )
    if y is not None and -1 in _declared_labels(classes):
        raise InputError(f"`classes` has the label -1, but in y, {_NO_LABEL}; number the classes from 0")


def _to_user_labels(names: Sequence[str], user_labels: Sequence[Any]) -> Array:
    """Map a run's class names back to the user's label values. If any of those is a number, numerals become ints."""
    by_key = {_label_key(label): label for label in user_labels if label is not None}
    has_numbers = any(type(label) in (int, float) for label in by_key.values())
    labels = []
    for name in names:
        label = by_key.get(_label_key(name), name)
        is_numeral = isinstance(label, str) and _INTEGER.fullmatch(label)
        labels.append(int(label) if has_numbers and is_numeral else label)
    is_mixed = len({isinstance(label, str) for label in labels}) > 1  # such as 1 and "other"
    return np.array(labels, object if is_mixed else None)


class _Packed:
    """A model that pickles with the content of its files, and unpacks them into a temporary folder when loaded."""

    def __init__(self, model: SentenceModel, contents: dict[str, bytes]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="sensegrow-")
        for name, content in contents.items():
            LocalPath(self._folder.name, name).write_bytes(content)
        self._model = dataclasses.replace(model, sources=model.sources.located(self._folder.name))
        self.run = SentenceRun(self._folder.name, self._model)

    @staticmethod
    def contents(model: SentenceModel) -> dict[str, bytes]:
        return {name: LocalPath(model.sources.language.path(name)).read_bytes() for name in model.names()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Packed, (self._model, self.contents(self._model))


class _InvalidInput(InputError, ValueError):
    """Bad input to the estimator, for which scikit-learn's users expect a `ValueError`."""


@contextlib.contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _InvalidInput(str(error)) from None


def _texts(X: Any) -> list[str]:
    try:
        return texts_of(X, "SentenceClassifier").strings
    except TypeError as error:
        raise InputError(str(error)) from None


class SentenceClassifier(ClassifierMixin, BaseEstimator):
    """A semi-supervised text classifier, seeded by descriptions in `classes`, by the labels in `y`, or by both.

    As in scikit-learn's own semi-supervised estimators, -1 in `y` marks a text with no label; so does None. The
    parameters are those of `grow_sentences`. With `multi_label`, `y` has the classes of each text, or is a 0/1 matrix
    with a column for each of `classes_`; and `predict` gives such a matrix.
    """

    def __init__(
        self,
        classes: Table | None = None,
        *,
        multi_label: bool = False,
        language: str | None = None,
        encoder: Path | Literal[False] | None = None,
        rules: Path | Sequence[Path] | None = None,
        model: Head = "auto",
        rounds: int = 12,
        top_k: int = _TOP_K,
        min_confidence: float | None = None,
        workers: int | None = None,
    ) -> None:
        self.classes = classes
        self.multi_label = multi_label
        self.language = language
        self.encoder = encoder
        self.rules = rules
        self.model = model
        self.rounds = rounds
        self.top_k = top_k
        self.min_confidence = min_confidence
        self.workers = workers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = self.multi_label
        tags.target_tags.required = self.classes is None
        return tags

    @_as_value_errors()
    def fit(self, X: Iterable[str] | Frame | Records, y: Iterable[Any] | None = None) -> Self:
        """Bootstrap a classifier on the texts `X`, with any labels in `y` as seeds."""
        texts = _texts(X)
        if self.multi_label:
            labels = _read_label_sets(y, len(texts), _declared_labels(self.classes))
            user_labels = [label for of_text in labels for label in of_text or ()]
        else:
            labels = _read_y(y, len(texts))
            _check_labels(labels, self.classes, y)
            user_labels = labels
        # An unlabelled text gets an empty row, so that an error's row number is the text's.
        seeds = [
            {} if label is None else {"text": text, "label": label} for text, label in zip(texts, labels, strict=True)
        ]
        options = self.get_params() | {"seeds": seeds if any(seeds) else None, "unit": "document", "quiet": True}
        if self.multi_label and self.top_k == _TOP_K:
            del options["top_k"]
        folder = tempfile.mkdtemp(prefix="sensegrow-")
        with private_folder(folder):
            grown = grow_sentences({"text": texts}, os.path.join(folder, "run"), **options)
            model = SentenceModel.open(grown.path)
            self.model_ = _Packed(model, _Packed.contents(model))
        classes = _to_user_labels(grown.classes, [*_declared_labels(self.classes), *user_labels])
        self._order = np.argsort(classes.astype(str) if classes.dtype == object else classes)
        self.classes_ = classes[self._order]
        return self

    @_as_value_errors()
    def predict_proba(self, X: Iterable[str] | Frame | Records) -> Floats:
        """Return the probabilities of shape (texts, classes), with columns in the order of `classes_`."""
        check_is_fitted(self)
        predictions = self.model_.run.predict(_texts(X))
        probabilities = [list(prediction.probabilities.values()) for prediction in predictions]
        return np.reshape(probabilities, (-1, len(self.classes_)))[:, self._order]

    def predict(self, X: Iterable[str] | Frame | Records) -> Array:
        """Return the most probable class of each text; with `multi_label`, a 0/1 matrix of shape (texts, classes)."""
        if self.multi_label:
            return (self.predict_proba(X) >= THRESHOLD).astype(np.int64)
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
