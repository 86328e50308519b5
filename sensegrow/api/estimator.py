"""`SentenceClassifier`: text classification by bootstrapping, as a scikit-learn estimator.

A run names its classes with strings, while the labels of a scikit-learn user may be numbers. They are converted here.
"""

import contextlib
import dataclasses
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path as LocalPath
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sensegrow.api import frames
from sensegrow.api.frames import Frame, Path, Records, Table, items_of, texts_of
from sensegrow.api.growing import Head
from sensegrow.api.indicators import LabelSets, is_indicator_matrix
from sensegrow.api.sentences import grow_sentences
from sensegrow.api.spooling import private_folder
from sensegrow.bootstrap.core.arrays import Array, Floats
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.corpus.records import as_text, column_name
from sensegrow.bootstrap.corpus.tables import read_table
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.tasks.multilabel.prior import THRESHOLD
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.predictions import ItemScores
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items, normalise_label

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


def _declared_labels(classes: Table | None) -> list[Any]:
    """Return the labels of a table of classes in its order, with their Python types; [] for None."""
    if classes is None:
        return []
    if isinstance(classes, str | os.PathLike):
        return [row.text("label") for row in read_table(os.fspath(classes))]
    rows = frames.records_of(classes, "classes", frames.class_rows)
    return [value for row in rows for name, value in row.items() if column_name(name) == "label"]


def _read_label_sets(y: Any, text_count: int, columns: Sequence[Any]) -> LabelSets:
    """Validate a multi-label `y`. `columns` are the classes of a matrix that does not name its own."""
    sets = LabelSets.of_matrix(y, columns) if is_indicator_matrix(y) else LabelSets.of_cells(_read_y(y, text_count))
    if len(sets.by_text) != text_count:
        raise InputError(f"X has {amount(text_count, 'text')} and y {amount(len(sets.by_text), 'row')}; give one each")
    return sets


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

    @cached_property
    def _score(self) -> Callable[[Items], ItemScores]:
        return self._model.scorer(cores())

    def probabilities(self, texts: list[str]) -> Floats:
        """Return the (texts, classes) probabilities, with the classes in the model's order."""
        if not texts:
            return np.zeros((0, len(self._model.task.labels)))
        return self._model.decided(self._score(items_of(texts, CLASSIFY))).probabilities()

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
        declared = _declared_labels(self.classes)
        if self.multi_label:
            sets = _read_label_sets(y, len(texts), [label for label in declared if _label_key(label) != OTHER])
            labels: list[Any] = sets.by_text
            user_labels = [*sets.columns, *(label for of_text in labels for label in of_text or ())]
            leading = sets.columns or [label for label in declared if _label_key(label) != OTHER]
        else:
            labels = _read_y(y, len(texts))
            _check_labels(labels, self.classes, y)
            user_labels = labels
            leading = []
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
        self._order_classes(grown.classes, leading, [*declared, *user_labels])
        return self

    def _order_classes(self, names: Sequence[str], leading: Sequence[Any], user_labels: Sequence[Any]) -> None:
        """Set `classes_` to the `leading` labels and then the rest of the run's `names`, sorted.

        `_order` gets the index of each among `names`, or -1 for a matrix's column that has no 1.
        """
        classes = _to_user_labels(names, user_labels)
        index_of = {_label_key(name): index for index, name in enumerate(names)}
        order = [index_of.get(_label_key(label), -1) for label in leading]
        ranked = np.argsort(classes.astype(str) if classes.dtype == object else classes).tolist()
        rest = [index for index in ranked if index not in order]
        self._order = np.array(order + rest)
        self.classes_ = _to_user_labels([*map(str, leading), *(names[index] for index in rest)], user_labels)

    @_as_value_errors()
    def predict_proba(self, X: Iterable[str] | Frame | Records) -> Floats:
        """Return the probabilities of shape (texts, classes), with columns in the order of `classes_`."""
        check_is_fitted(self)
        return self.model_.probabilities(_texts(X))[:, self._order] * (self._order >= 0)

    def predict(self, X: Iterable[str] | Frame | Records) -> Array:
        """Return the most probable class of each text; with `multi_label`, a 0/1 matrix of shape (texts, classes)."""
        if self.multi_label:
            return (self.predict_proba(X) >= THRESHOLD).astype(np.int64)
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @_as_value_errors()
    def score(self, X: Iterable[str] | Frame | Records, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. With `multi_label` it is of whole sets, and `y` is in any form that `fit` takes."""
        if not self.multi_label:
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        by_text = _read_label_sets(y, len(predicted), self.classes_.tolist()).by_text
        keys = np.array(list(map(_label_key, self.classes_.tolist())))
        is_right = [
            set(keys[row > 0]) == set(map(_label_key, own or ())) for row, own in zip(predicted, by_text, strict=True)
        ]
        weights = np.array([own is not None for own in by_text]) * (1 if sample_weight is None else sample_weight)
        return float(np.average(is_right, weights=weights))
