"""The sentence tasks: grow, train, predict and evaluate."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Unpack

import numpy as np
import pyarrow as pa

from sensegrow.api import display, frames, progress, stored
from sensegrow.api.frames import Corpus, Frame, Path, Records, Table
from sensegrow.api.growing import teaching
from sensegrow.api.keywords import (
    Classifying,
    Device,
    Head,
    Reading,
    Representation,
    as_overrides,
    require_known,
    text_of,
)
from sensegrow.api.spooling import corpus_files, kept_in_run, table_file
from sensegrow.api.texts import items_of
from sensegrow.bootstrap.core.arrays import softmax
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.learners.calibration import probabilities
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.tasks.sentences.folder import is_run_of_texts
from sensegrow.bootstrap.tasks.sentences.model import Scored, SentenceModel
from sensegrow.bootstrap.tasks.sentences.scores import LabelScores, SimilarityScores, answer_gold, score_answers
from sensegrow.bootstrap.tasks.sentences.tables import Items
from sensegrow.config import split
from sensegrow.rules.teachers import Ask
from sensegrow.sentences.representing import Representing
from sensegrow.sentences.training import Training

_TABLES = {"classes": frames.class_rows, "seeds": frames.label_rows}


@dataclass(frozen=True)
class Prediction:
    """For similarity there is only the `score`; for the other tasks, all but that."""

    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = dataclasses.field(default_factory=dict)
    score: float | None = None


class SentenceRun:
    """A model of whole texts or pairs. Get one from `load_sentences`, `grow_sentences` or `train_sentences`."""

    def __init__(self, path: str, model: SentenceModel) -> None:
        self.path = path
        self._model = model
        self.task = model.task.name
        self.classes = list(model.task.labels)

    def __repr__(self) -> str:
        return f"sensegrow.load_sentences({self.path!r})"

    def _repr_html_(self) -> str:
        return (
            stored.summary_html(self.path) if is_run_of_texts(self.path) else display.note(f"{self.path}: {self.task}")
        )

    @cached_property
    def _score(self) -> Callable[[Items], Scored]:
        return self._model.scorer(cores())

    def predict(self, texts: Iterable[str] | Iterable[tuple[str, str]] | Frame | Records) -> list[Prediction]:
        """A prediction for each text or pair: of a list, a column, or a table with `text` or `text_a` and `text_b`."""
        items = items_of(texts, self.task)
        if not len(items):
            return []
        scored = self._score(items)
        answers = self._model.decided(scored)
        scores = scored.values
        if answers.confidence is None:
            return [Prediction(score=round(value, 4)) for value in answers.values.tolist()]
        offsets = np.arange(len(items) + 1) * scores.shape[1]
        confidence = answers.confidence.astype(np.float64).round(4)
        chances = probabilities(softmax(scores, axis=1).ravel(), offsets, offsets[:-1] + answers.values, confidence)
        return [
            Prediction(self.classes[label], sure, dict(zip(self.classes, own, strict=True)))
            for label, sure, own in zip(
                answers.values.tolist(), confidence.tolist(), chances.reshape(scores.shape).tolist(), strict=True
            )
        ]

    def evaluate(self, gold: Table) -> LabelScores | SimilarityScores:
        """The fields are those of `sentences evaluate --json`."""
        with table_file(gold, "gold", frames.label_rows) as path:
            return score_answers(*answer_gold(self._model, path, Reporter()))

    def _grown(self) -> str:
        if not is_run_of_texts(self.path):
            raise InputError(f"{self.path} was trained, and not grown; it has no labels")
        return self.path

    def labels(self) -> pa.Table:
        """The rows of `labels/`."""
        return stored.labels_of(self._grown())

    def weak_spots(self) -> list[WeakSpot]:
        return stored.weak_spots_of(self._grown())


def load_sentences(model: Path) -> SentenceRun:
    """Open what `sentences train` or `sentences grow` wrote."""
    path = os.fspath(model)
    return SentenceRun(path, SentenceModel.open(path))


def names_of(names: Sequence[str] | None) -> tuple[str, ...] | None:
    return split(names if names is None or isinstance(names, str) else ",".join(names))


def grow_sentences(
    corpus: Corpus,
    out: Path,
    *,
    classes: Table | None = None,
    task: Literal["classify", "paraphrase", "entailment"] | None = None,
    model: Head | None = None,
    unit: Literal["auto", "sentence", "document"] | None = None,
    pair_rules: Sequence[str] | None = None,
    representation: Sequence[Representation] | None = None,
    positive: str | None = None,
    run: Path | None = None,
    network: Path | None = None,
    teacher: Path | Ask | None = None,
    trust_rules: bool = False,
    workers: int | None = None,
    beam: Sequence[str] = (),
    device: Device = "auto",
    wordnet: Path | None = None,
    offline: bool = False,
    quiet: bool = False,
    **settings: Unpack[Classifying],
) -> SentenceRun:
    """Grow labelled texts or pairs, as `sensegrow sentences grow` does. `classes` may be `{label: description}`."""
    from sensegrow.transforms.jobs.grow import grow
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.classes import ClassOverrides, SentencesGrow

    require_known(settings, Classifying, "grow_sentences()")
    options = ClassOverrides(
        task=task,
        model=model,
        unit=unit,
        pair_rules=names_of(pair_rules),
        representation=names_of(representation),
        positive=positive,
        run=text_of(run),
        network=text_of(network),
        wordnet=text_of(wordnet),
    )
    out = os.fspath(out)
    (named, function) = teaching(teacher)
    with kept_in_run(out, {**settings, "classes": classes}, _TABLES) as kept:
        given = as_overrides({"inventory": kept.pop("classes"), **kept}, "grow_sentences()") | named
        with corpus_files(corpus, given, out) as paths:
            request = Request(paths, out, given, None, offline, trust_rules, teacher=function)
            grow(request, SentencesGrow(options), Runner(beam, workers, progress.reporter(quiet), device))
    return load_sentences(out)


def train_sentences(
    table: Table,
    out: Path,
    *,
    task: Literal["classify", "paraphrase", "entailment", "similarity"],
    model: Head | Literal["cnn", "malstm", "skip-thought"] = "auto",
    encoder: Path | None = None,
    run: Path | None = None,
    network: Path | None = None,
    representation: Sequence[Representation] | None = None,
    positive: str | None = None,
    dev: Table | None = None,
    corpus: Corpus = (),
    minutes: float | None = None,
    random_seed: int = 0,
    wordnet: Path | None = None,
    offline: bool = False,
    quiet: bool = False,
    **reading: Unpack[Reading],
) -> SentenceRun:
    """Train on labelled texts or pairs, as `sensegrow sentences train` does."""
    require_known(reading, Reading, "train_sentences()")
    held_out = contextlib.nullcontext() if dev is None else table_file(dev, "dev", frames.label_rows)
    given = as_overrides(reading, "train_sentences()")
    with (
        table_file(table, "train", frames.label_rows) as path,
        held_out as dev_path,
        corpus_files(corpus, given, os.fspath(out)) as paths,
    ):
        representing = Representing(
            text_of(encoder), text_of(run), text_of(network), names_of(representation), text_of(wordnet), offline
        )
        training = Training(task, model, representing, positive, dev_path, paths, given, minutes, random_seed)
        reporter = progress.reporter(quiet)
        with reporter.stage("Training", None):
            training.write(path, os.fspath(out), reporter)
    return load_sentences(out)
