"""Sentence classes as a scikit-learn estimator."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path as LocalPath
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sensegrow.api.estimator_labels import as_given, check_labels, declared_labels, labels_of_y
from sensegrow.api.frames import Frame, Path, Records, Table
from sensegrow.api.keywords import Head
from sensegrow.api.private_folders import private_folder
from sensegrow.api.sentences import SentenceRun, grow_sentences
from sensegrow.api.texts import texts_of
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel


class _Packed:
    """A model with its files' content, so that it can be pickled. It unpacks them into a temporary folder."""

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
    """Grows on the texts of `fit`, from `classes`, from the labels in `y`, or from both.

    As in scikit-learn's own semi-supervised estimators, -1 in `y` marks a text with no label; so does None. The
    parameters are those of `grow_sentences`.
    """

    def __init__(
        self,
        classes: Table | None = None,
        *,
        encoder: Path | None = None,
        rules: Path | Sequence[Path] | None = None,
        model: Head = "auto",
        rounds: int = 12,
        top_k: int = 200,
        min_confidence: float | None = None,
        workers: int | None = None,
    ) -> None:
        self.classes = classes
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
        tags.target_tags.required = self.classes is None
        return tags

    @_as_value_errors()
    def fit(self, X: Iterable[str] | Frame | Records, y: Iterable[Any] | None = None) -> Self:
        texts = _texts(X)
        labels = labels_of_y(y, len(texts))
        check_labels(labels, self.classes, y)
        # An unlabelled text gets an empty row, so that an error's row number is the text's.
        seeds = [
            {} if label is None else {"text": text, "label": label} for text, label in zip(texts, labels, strict=True)
        ]
        options = self.get_params() | {"seeds": seeds if any(seeds) else None, "unit": "document", "quiet": True}
        folder = tempfile.mkdtemp(prefix="sensegrow-")
        with private_folder(folder):
            grown = grow_sentences({"text": texts}, os.path.join(folder, "run"), **options)
            model = SentenceModel.open(grown.path)
            self.model_ = _Packed(model, _Packed.contents(model))
        classes = as_given(grown.classes, [*declared_labels(self.classes), *labels])
        self._order = np.argsort(classes.astype(str) if classes.dtype == object else classes)
        self.classes_ = classes[self._order]
        return self

    @_as_value_errors()
    def predict_proba(self, X: Iterable[str] | Frame | Records) -> Array:
        check_is_fitted(self)
        predictions = self.model_.run.predict(_texts(X))
        chances = [list(prediction.probabilities.values()) for prediction in predictions]
        return np.reshape(chances, (-1, len(self.classes_)))[:, self._order]

    def predict(self, X: Iterable[str] | Frame | Records) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
