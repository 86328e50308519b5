"""Grow, train, apply and evaluate models of whole texts and of pairs, from Python."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

import pyarrow as pa

from sensegrow.api import display, frames
from sensegrow.api.frames import Corpus, Frame, Path, Records, Table, items_of, optional_path
from sensegrow.api.growing import (
    GrowSentencesKeywords,
    Head,
    ReadingKeywords,
    Representation,
    as_overrides,
    opened_llm,
    require_known_keywords,
    split_teacher,
)
from sensegrow.api.predicting import free_names, prediction_columns
from sensegrow.api.run import Device, read_labels, summary_html
from sensegrow.api.spooling import corpus_files, table_file, tables_stored_in_run
from sensegrow.api.training import Representing, Training
from sensegrow.bootstrap.core.arrays import Floats
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import NO_ENCODER
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.sentences.folder import is_run_of_texts
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.predictions import ItemScores, Predictions
from sensegrow.bootstrap.tasks.sentences.scores import LabelScores, SimilarityScores
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items, text_columns
from sensegrow.config import split
from sensegrow.rules.teachers import Ask

_SHORTHANDS = {"classes": frames.class_rows, "seeds": frames.label_rows}


@dataclass(frozen=True)
class Prediction:
    """A model's output for one text or pair: a `score` for the similarity task, and otherwise the other fields.

    In a multi-label run, `label` has the classes between bars, and `confidence` is that exactly those are right.
    """

    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = dataclasses.field(default_factory=dict)
    score: float | None = None

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Build `probabilities` when it is first read: with many classes, that takes longer than predicting."""
            if name != "probabilities":
                raise AttributeError(f"'Prediction' object has no attribute {name!r}")
            batch, row = self._place
            return vars(self).setdefault(name, batch.probabilities_of(row))

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (self.label, self.confidence, self.probabilities, self.score)


class _PredictedBatch:
    """The labels of some texts or pairs, whose probabilities are computed when one of them is first asked for."""

    def __init__(self, answers: Predictions) -> None:
        self._answers = answers

    @cached_property
    def _probabilities(self) -> Floats:
        return self._answers.probabilities()

    def probabilities_of(self, row: int) -> dict[str, float]:
        return dict(zip(self._answers.task.labels, self._probabilities[row].tolist(), strict=True))

    def predictions(self) -> list[Prediction]:
        columns = self._answers.columns()
        predictions = []
        for row, (label, confidence) in enumerate(zip(columns["label"], columns["confidence"], strict=True)):
            prediction = object.__new__(Prediction)
            vars(prediction).update(label=label, confidence=confidence, score=None, _place=(self, row))
            predictions.append(prediction)
        return predictions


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
        return summary_html(self.path) if is_run_of_texts(self.path) else display.note(f"{self.path}: {self.task}")

    @cached_property
    def _score(self) -> Callable[[Items], ItemScores]:
        return self._model.scorer(cores())

    def _decide(self, items: Items) -> Predictions:
        return self._model.decided(self._score(items))

    def predict(self, texts: Iterable[str] | Iterable[tuple[str, str]] | Frame | Records) -> list[Prediction]:
        """Predict for each text or pair of a list, a column, or a table with `text` or with `text_a` and `text_b`."""
        items = items_of(texts, self.task)
        if not len(items):
            return []
        answers = self._decide(items)
        if answers.confidence is None:
            return [Prediction(**row) for row in answers.rows()]
        return _PredictedBatch(answers).predictions()

    def predict_table(
        self, table: Frame | Records | Mapping[str, Any], *, probabilities: bool = False, text_field: str = "text"
    ) -> Any:
        """Return a table with the columns of `sentences predict` added: a DataFrame for one, and else of Arrow."""
        columns = frames.columns_of(table, "predict_table")
        names = [text_field] if self.task == CLASSIFY else text_columns(self.task)
        items = frames.blank_or_filled_items(table, names, "predict_table")
        added = prediction_columns(self._model.task, items, self._decide, probabilities)
        return frames.with_added(table, free_names(list(columns), added), added)

    def evaluate(self, gold: Table) -> LabelScores | SimilarityScores:
        """Score the model on labelled texts or pairs. The result has the fields of `sentences evaluate --json`."""
        with table_file(gold, "gold", frames.label_rows) as path:
            return self._model.evaluate(path, Reporter())[1]

    def _run_folder(self) -> str:
        if not is_run_of_texts(self.path):
            raise InputError(f"{self.path} was trained, and not grown; it has no labels")
        return self.path

    def labels(self) -> pa.Table:
        """Read all the rows in the `labels/` folder of a grown model."""
        return read_labels(self._run_folder())

    def weak_spots(self) -> list[WeakSpot]:
        """List the classes whose labels are missing or not to be trusted, each with a next step."""
        return list(open_run(self._run_folder()).findings.weak_spots)


def load_sentences(model: Path) -> SentenceRun:
    """Open the model in a folder that `sentences train` or `sentences grow` wrote."""
    path = os.fspath(model)
    return SentenceRun(path, SentenceModel.open(path))


def _split_names(names: Sequence[str] | None) -> tuple[str, ...] | None:
    """Turn a list of names, or one string of names with commas between them, into a tuple."""
    return split(names if names is None or isinstance(names, str) else ",".join(names))


def representing_from(
    encoder: Path | None,
    run: Path | None,
    network: Path | None,
    names: Sequence[str] | None,
    wordnet: Path | None,
    offline: bool,
) -> Representing:
    """Bundle the API's keyword arguments that choose how texts are turned into vectors."""
    return Representing(
        optional_path(encoder),
        optional_path(run),
        optional_path(network),
        _split_names(names),
        optional_path(wordnet),
        offline,
    )


def grow_sentences(
    corpus: Corpus,
    out: Path,
    *,
    classes: Table | None = None,
    multi_label: bool = False,
    task: Literal["classify", "paraphrase", "entailment"] | None = None,
    model: Head | None = None,
    unit: Literal["auto", "sentence", "document"] | None = None,
    pair_rules: Sequence[str] | None = None,
    representation: Sequence[Representation] | None = None,
    positive: str | None = None,
    run: Path | None = None,
    network: Path | None = None,
    teacher: Path | Ask | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_concurrency: int | None = None,
    trust_rules: bool = False,
    workers: int | None = None,
    beam: Sequence[str] = (),
    device: Device = "auto",
    wordnet: Path | None = None,
    offline: bool = False,
    quiet: bool = False,
    **settings: Unpack[GrowSentencesKeywords],
) -> SentenceRun:
    """Grow labelled texts or pairs, as `sensegrow sentences grow` does. `classes` may be `{label: description}`."""
    from sensegrow.api.run_warnings import teacher_warnings
    from sensegrow.transforms.jobs.grow import grow
    from sensegrow.transforms.jobs.request import Request
    from sensegrow.transforms.runners.runner import Runner
    from sensegrow.transforms.tasks.classes import ClassOverrides
    from sensegrow.transforms.tasks.multilabel import sentences_grow

    require_known_keywords(settings, GrowSentencesKeywords, "grow_sentences()")
    options = ClassOverrides(
        task=task,
        model=model,
        unit=unit,
        pair_rules=_split_names(pair_rules),
        representation=_split_names(representation),
        positive=positive,
        run=optional_path(run),
        network=optional_path(network),
        wordnet=optional_path(wordnet),
    )
    if settings.get("encoder") is False:
        settings["encoder"] = NO_ENCODER
    out = os.fspath(out)
    teacher_setting, teacher_function = split_teacher(teacher, llm)
    with (
        opened_llm(llm, llm_url, llm_concurrency, quiet) as llm_teacher,
        tables_stored_in_run(out, {**settings, "classes": classes}, _SHORTHANDS) as keywords,
    ):
        overrides = (
            as_overrides({"inventory": keywords.pop("classes"), **keywords}, "grow_sentences()") | teacher_setting
        )
        with corpus_files(corpus, overrides, out) as paths:
            request = Request(
                paths, out, overrides, None, offline, trust_rules, teacher=llm_teacher or teacher_function
            )
            runner = Runner(beam, workers, display.reporter(quiet), device)
            outcome = grow(request, sentences_grow(options, out, multi_label), runner)
    if outcome.intakes and outcome.run.intake.teacher:
        for warning in teacher_warnings(outcome.run.intake.teacher):
            runner.reporter.warn(warning)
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
    **reading: Unpack[ReadingKeywords],
) -> SentenceRun:
    """Train on labelled texts or pairs, as `sensegrow sentences train` does."""
    require_known_keywords(reading, ReadingKeywords, "train_sentences()")
    dev_file = contextlib.nullcontext() if dev is None else table_file(dev, "dev", frames.label_rows)
    overrides = as_overrides(reading, "train_sentences()")
    with (
        table_file(table, "train", frames.label_rows) as path,
        dev_file as dev_path,
        corpus_files(corpus, overrides, os.fspath(out)) as paths,
    ):
        representing = representing_from(encoder, run, network, representation, wordnet, offline)
        training = Training(task, model, representing, positive, dev_path, paths, overrides, minutes, random_seed)
        reporter = display.reporter(quiet)
        with reporter.stage("Training", None):
            training.write(path, os.fspath(out), reporter)
    return load_sentences(out)
