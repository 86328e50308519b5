"""A sentence model: what its folder's manifest says, and its answers."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, softmax
from ...learners.calibration import PlattScaling, sigmoid
from ...run.folder import open_run
from ...storage import bundles
from ...tagging.model import Model
from . import folder
from .descriptions import Descriptions
from .heads import Head
from .scheme import ADJUSTMENT, CLASSIFIER, DESCRIPTIONS, Scheme, sources_of
from .sources import Sources
from .tables import SIMILARITY, Items, LabelScheme

T = TypeVar("T")


@dataclass(frozen=True)
class Curve:
    """A rising function from the Manhattan LSTM's similarity to the task's score, or to the chance of agreeing."""

    inputs: tuple[float, ...] = ()
    outputs: tuple[float, ...] = ()


@dataclass(frozen=True)
class Scored:
    values: Array  # (items, labels) log odds, or (items, 1) scores
    unlisted: Array  # (items,) the log odds of having none of the labels

    @staticmethod
    def closed(values: Array) -> "Scored":
        return Scored(values, np.full(len(values), -np.inf))


def _scored(features: pa.Table, head: Head | None, descriptions: Descriptions | None) -> Scored:
    scores = [head.scores(features)] if head else []
    if descriptions is None:
        return Scored.closed(scores[0])
    vectors = descriptions.space(features)
    return Scored(np.sum([*scores, descriptions.of_vectors(vectors)], axis=0), descriptions.unlisted.log_odds(vectors))


@dataclass(frozen=True)
class Answers:
    task: LabelScheme
    values: Array  # scores, or the numbers of labels
    confidence: Array | None = None

    def rows(self) -> list[dict[str, str | float]]:
        if self.confidence is None:
            return [{"score": round(score, 4)} for score in self.values.tolist()]
        pairs = zip(self.values.tolist(), self.confidence.tolist(), strict=True)
        return [{"label": self.task.labels[label], "confidence": round(sure, 4)} for label, sure in pairs]


@dataclass(frozen=True)
class SentenceModel:
    task: LabelScheme
    model: str  # as --model names it
    rows: int  # that it was trained on
    sources: Sources
    head: str = ""  # the file; none where a network gives the answers itself
    curve: Curve = field(default_factory=Curve)
    stopped: str = ""  # why a network's training ended
    descriptions: str = ""  # the file; of a run that has no rows yet, or many classes
    adjustment: str = ""  # the file that corrects the confidence of a head that was trained on machine-made rows

    @staticmethod
    def of_run(model: Model) -> "SentenceModel":
        head = model.file(CLASSIFIER)
        descriptions = model.file(DESCRIPTIONS)
        adjustment = model.file(ADJUSTMENT)
        task = Scheme.of(model).task
        sources = sources_of(model)
        return SentenceModel(task, "", 0, sources, head, descriptions=descriptions, adjustment=adjustment)

    @staticmethod
    def open(path: str) -> "SentenceModel":
        if folder.is_run_of_texts(path):
            return SentenceModel.of_run(open_run(path).model())
        model = folder.read_folder(path, SentenceModel, folder.MODEL, folder.RUN)
        return dataclasses.replace(model, sources=model.sources.located(folder.models_of(path)))

    def names(self) -> list[str]:
        return [*self.sources.names(), *filter(None, [self.head, self.descriptions, self.adjustment])]

    def _load(self, kind: type[T], name: str) -> T | None:
        return bundles.load(kind, self.sources.language.path(name)) if name else None

    def scorer(self, threads: int = 1) -> Callable[[Items], Scored]:
        """A function that holds the loaded model."""
        head = self._load(Head, self.head)
        descriptions = self._load(Descriptions, self.descriptions)
        if head is None and descriptions is None:
            return lambda items: Scored.closed(self._by_network(items, threads))
        featuriser = self.sources.featuriser(self.task.name, threads, spells=bool(self.descriptions))

        def score(items: Items) -> Scored:
            chunks = [_scored(featuriser(chunk), head, descriptions) for chunk in items.chunks()]
            values = np.concatenate([chunk.values for chunk in chunks])
            return Scored(values, np.concatenate([chunk.unlisted for chunk in chunks]))

        return score

    def scores(self, items: Items, threads: int = 1) -> Array:
        return self.scorer(threads)(items).values

    def _by_network(self, items: Items, threads: int) -> Array:
        network = self.sources.load_network(threads)
        scores = np.concatenate([network.answer(chunk) for chunk in items.chunks()])
        if not self.curve.inputs:
            return scores
        scores = np.interp(scores, self.curve.inputs, self.curve.outputs)
        if self.task.name == SIMILARITY:
            return scores
        agrees = np.array([label == self.task.positive for label in self.task.labels])
        return np.log(np.where(agrees, scores, 1 - scores) + 1e-3)

    def answer(self, items: Items, threads: int = 1) -> Answers:
        return self.decided(self.scorer(threads)(items))

    def decided(self, scored: Scored) -> Answers:
        """The best label of each item, with a confidence that allows for its having none."""
        scores = scored.values
        if self.task.name == SIMILARITY:
            return Answers(self.task, scores[:, 0].clip(self.task.low, self.task.high))
        label = scores.argmax(axis=1)
        confidence = softmax(scores, axis=1).max(axis=1)
        if adjustment := self._load(PlattScaling, self.adjustment):
            confidence = adjustment.applied(confidence, label)
        return Answers(self.task, label, confidence * sigmoid(-scored.unlisted))
