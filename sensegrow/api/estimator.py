"""Sentence classes as a scikit-learn estimator."""

import dataclasses
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path as LocalPath
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sensegrow.api import frames
from sensegrow.api.frames import Path, Table
from sensegrow.api.keywords import Head
from sensegrow.api.sentences import SentenceRun, grow_sentences
from sensegrow.api.texts import texts_of
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import folded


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


def _is_unlabelled(label: Any) -> bool:
    return label is None or label == -1 or label != label  # the last is NaN


def _key(label: Any) -> str:
    return folded(str(int(label) if isinstance(label, float) and label.is_integer() else label))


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
        self.classes, self.encoder, self.rules, self.model = classes, encoder, rules, model
        self.rounds, self.top_k, self.min_confidence, self.workers = rounds, top_k, min_confidence, workers

    def fit(self, X: Iterable[str], y: Iterable[Any] | None = None) -> Self:
        texts = texts_of(X)[0]
        labels = [None] * len(texts) if y is None else frames.values_of(y)
        if len(labels) != len(texts):
            raise InputError(
                f"X has {amount(len(texts), 'text')} and y {amount(len(labels), 'label')}; give None or -1 for no label"
            )
        seeds = [
            {"text": text, "label": label}
            for text, label in zip(texts, labels, strict=True)
            if not _is_unlabelled(label)
        ]
        options = self.get_params() | {"seeds": seeds or None, "unit": "document", "quiet": True}
        with tempfile.TemporaryDirectory() as folder:
            grown = grow_sentences({"text": texts}, os.path.join(folder, "run"), **options)
            self.model_ = _Packed(model := SentenceModel.open(grown.path), _Packed.contents(model))
        written = [*(self.classes if isinstance(self.classes, dict) else ()), *(each["label"] for each in seeds)]
        as_given = {_key(label): label for label in written}
        own = np.array([as_given.get(_key(name), name) for name in grown.classes])
        self.classes_, self._order = np.sort(own), np.argsort(own)
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        chances = [list(each.probabilities.values()) for each in self.model_.run.predict(texts_of(X)[0])]
        return np.reshape(chances, (-1, len(self.classes_)))[:, self._order]

    def predict(self, X: Iterable[str]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
