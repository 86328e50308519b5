"""A trained sentence model: opening it, reusing its representations, and predicting for tables and corpora."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, find, softmax
from ...core.errors import InputError
from ...core.hashing import to_hex
from ...core.machine import cores
from ...core.reporter import Reporter
from ...core.settings import CorpusOptions
from ...evidence.model_parts import WORDNET
from ...learners.calibration import PlattScaling, sigmoid
from ...run.folder import open_run
from ...run.task import task_of
from ...storage import bundles
from ...tagging.encoder_setup import with_network
from ...tagging.labeller import LabelledBatch
from ...tagging.labels import text_schema
from ...tagging.model import Model
from ...text.languages import language_named
from ...text.prepared import Prepared, in_language, prepare_texts
from . import folder
from .descriptions import Descriptions
from .features import CorpusVectors, term_digests
from .heads import TaskHead
from .predictions import ItemScores, Predictions
from .scores import LabelScores, SimilarityScores, score_answers
from .sections import SECTION_CHARACTERS
from .sources import (
    ADJUSTMENT,
    DESCRIPTIONS,
    FINAL_HEAD,
    STUDENT,
    TRAINING_TEXTS,
    Scheme,
    Sources,
    TrainingTexts,
    corpus_vectors,
    language_of,
    sources_of,
)
from .student import Student
from .tables import CLASSIFY, SIMILARITY, Items, LabelledItems, LabelScheme, read_labelled
from .units import Units

T = TypeVar("T")


@dataclass(frozen=True)
class Curve:
    """A monotonic piecewise-linear map from the Manhattan LSTM's output to a score, or a paraphrase's probability."""

    inputs: tuple[float, ...] = ()
    outputs: tuple[float, ...] = ()


def _scored(features: pa.Table, head: TaskHead | None, descriptions: Descriptions | None) -> ItemScores:
    scores = [head.scores(features)] if head else []
    if descriptions is None:
        return ItemScores.closed(scores[0])
    vectors = descriptions.space(features)
    return ItemScores(
        np.sum([*scores, descriptions.of_vectors(vectors)], axis=0), descriptions.unlisted.log_odds(vectors)
    )


def _cascade(
    student: Student, vectors: CorpusVectors, in_full: Callable[[Items], ItemScores], items: Items
) -> ItemScores:
    """Score texts by the student, and by the whole model those that it doubts or that are too long for it."""
    (texts,) = items.sides
    short_texts = [text if len(text) <= SECTION_CHARACTERS else "" for text in texts]
    text = prepare_texts(short_texts, vectors.lexicon.language)
    scored = student.scores(student.vocabulary.inputs(text, vectors))
    is_sure = scored.is_distilled & (np.diff(text.document_offsets) > 0)
    was_trained_on = np.zeros(len(texts), bool)
    doubted = np.flatnonzero(~is_sure)
    if len(doubted):
        reread = in_full(Items(([texts[row] for row in doubted.tolist()],)))
        scored.values[doubted] = reread.values
        scored.unlisted[doubted] = reread.unlisted
        was_trained_on[doubted] = reread.was_trained_on
    return ItemScores(scored.values, scored.unlisted, was_trained_on, is_sure)


@dataclass(frozen=True)
class SentenceModel:
    """A trained model of texts or pairs, as the manifest in its folder describes it."""

    task: LabelScheme
    model: str  # as --model names it
    rows: int  # that it was trained on
    sources: Sources
    head: str = ""  # the head's file; empty if a network predicts by itself
    curve: Curve = field(default_factory=Curve)
    stopped: str = ""  # why a network's training ended
    descriptions: str = ""  # the file of a run's `Descriptions`, if they take part in predicting
    adjustment: str = ""  # the file of the Platt scaling, for a head that was trained on self-labelled rows
    training_texts: str = ""  # the file of its `TrainingTexts`
    student: str = ""  # the file of the `Student` that answers for the texts that it is sure of

    @staticmethod
    def of_run(model: Model) -> "SentenceModel":
        """Return the final text classifier of a `sentences grow` run, given the run's model."""
        classifier: SentenceModel = pkgutil.resolve_name(task_of(model).classifier).from_parts(model)
        return classifier

    @staticmethod
    def from_parts(model: Model) -> "SentenceModel":
        """Return the classifier whose files are parts of a run's model."""
        head = model.file(FINAL_HEAD)
        return replace(
            SentenceModel(Scheme.of(model).task, "", 0, sources_of(model), head),
            descriptions=model.file(DESCRIPTIONS),
            adjustment=model.file(ADJUSTMENT),
            training_texts=model.file(TRAINING_TEXTS),
            student=model.file(STUDENT),
        )

    @staticmethod
    def open(path: str) -> "SentenceModel":
        """Open the folder that `sentences train` or `sentences grow` wrote."""
        if folder.is_run_of_texts(path):
            return SentenceModel.of_run(open_run(path).model())
        model = folder.read_folder(path, SentenceModel, folder.MODEL, folder.RUN)
        return dataclasses.replace(model, sources=model.sources.located(folder.models_of(path)))

    def names(self) -> list[str]:
        """Return the names of the files in `models/` that the model needs."""
        return [
            *self.sources.names(),
            *filter(None, [self.head, self.descriptions, self.adjustment, self.training_texts, self.student]),
        ]

    def _load(self, kind: type[T], name: str) -> T | None:
        return bundles.load(kind, self.sources.language.path(name)) if name else None

    def feature_scorer(self) -> Callable[[pa.Table], ItemScores]:
        """Return a function that scores a table of features. A network that predicts by itself has none."""
        head = self._load(TaskHead, self.head)
        descriptions = self._load(Descriptions, self.descriptions)
        head = head.widened() if head else None
        descriptions = descriptions.widened() if descriptions else None
        trained_on = self._load(TrainingTexts, self.training_texts)

        def score(features: pa.Table) -> ItemScores:
            is_known = find(trained_on.digests, term_digests(features)) >= 0 if trained_on else False
            return replace(_scored(features, head, descriptions), was_trained_on=is_known)

        return score

    def _reads_letters(self) -> bool:
        return bool(self.descriptions)

    def scorer(self, threads: int = 1) -> Callable[[Items], ItemScores]:
        """Return a function that scores items. It keeps the head and its representations loaded between calls."""
        if not (self.head or self._reads_letters()):
            return lambda items: ItemScores.closed(self._by_network(items, threads))
        score_features = self.feature_scorer()
        featuriser = self.sources.featuriser(self.task.name, threads, spells=self._reads_letters())

        student = self._load(Student, self.student)
        vectors = corpus_vectors(self.sources.language)

        def in_full(items: Items) -> ItemScores:
            return score_features(featuriser(items))

        score_chunk = partial(_cascade, student, vectors, in_full) if student else in_full
        return lambda items: ItemScores.joined([score_chunk(chunk) for chunk in items.chunks()])

    def scores(self, items: Items, threads: int = 1) -> Floats:
        """Load the model and return (items, labels) log odds, or (items, 1) similarity scores."""
        return self.scorer(threads)(items).values

    def _by_network(self, items: Items, threads: int) -> Floats:
        network = self.sources.load_network(threads)
        scores = np.concatenate([network.answer(chunk) for chunk in items.chunks()])
        if not self.curve.inputs:
            return scores
        scores = np.interp(scores, self.curve.inputs, self.curve.outputs)
        if self.task.name == SIMILARITY:
            return scores
        agrees = np.array([label == self.task.positive for label in self.task.labels])
        return np.log(np.where(agrees, scores, 1 - scores) + 1e-3)

    def answer(self, items: Items, threads: int = 1) -> Predictions:
        """Load the model and predict a label or a score for each item."""
        return self.decided(self.scorer(threads)(items))

    def decided(self, scored: ItemScores) -> Predictions:
        """Turn raw outputs into predictions, with each confidence discounted by the probability of having no label."""
        scores = scored.values
        if self.task.name == SIMILARITY:
            return Predictions(self.task, scores, scores[:, 0].clip(self.task.low, self.task.high))
        label = scores.argmax(axis=1)
        probability = softmax(scores, axis=1).max(axis=1)
        adjustment = self._load(PlattScaling, self.adjustment)
        confidence = adjustment.applied(probability, label) if adjustment else probability
        trained_on = self._load(TrainingTexts, self.training_texts)
        if trained_on:
            confidence = np.where(scored.was_trained_on, trained_on.adjustment.applied(probability, label), confidence)
        student = self._load(Student, self.student)
        if student:
            confidence = np.where(scored.is_distilled, student.adjustment.applied(probability, label), confidence)
        return Predictions(self.task, scores, label, confidence * sigmoid(-scored.unlisted))

    def evaluate(self, gold: str, reporter: Reporter) -> tuple[Predictions, LabelScores | SimilarityScores]:
        """Predict for the rows of a gold table, and return the predictions with their scores."""
        rows = read_labelled(gold, reporter.warn, self.task.labels)
        task = self.task.widened(rows)
        labelled = LabelledItems.of(rows, task)
        unknown = task.labels[len(self.task.labels) :]
        if unknown:
            reporter.warn(f"{gold}: the model has no label {', '.join(unknown[:20])}; such rows count as wrong")
        predictions = self.answer(labelled.items, cores())
        return predictions, score_answers(replace(predictions, task=task), labelled.targets)


@dataclass(frozen=True)
class SourceOptions:
    """The representations that a command's options ask for."""

    words: Model  # whose dictionary and word vectors are to be used
    encoder: str | None  # as `--encoder` names it
    network: str | None  # the folder of a model whose trained network is to be reused
    offline: bool
    device: str = "auto"

    def gather(self, folder: str) -> Sources:
        """Copy the representations' files into a folder, which then needs nothing outside it."""
        if self.words.load(WORDNET).is_partial:
            raise InputError("--run: an exported model of chosen words has only a part of WordNet; give the run itself")
        language = replace(language_of(self.words).copied_to(folder), device=self.device)
        sources = Sources(language if self.encoder is None else with_network(language, self.encoder, self.offline))
        if self.network is None:
            return sources
        other = SentenceModel.open(self.network).sources
        if not other.trained:
            raise InputError(
                f"--network {self.network} holds no network; train it with --model cnn, malstm or skip-thought"
            )
        return sources.with_network(other.load_trained(), other.trained_on)


def require_single_texts(model: Model) -> None:
    """Raise `InputError` if a run's model labels pairs, and so cannot tag a corpus."""
    task = Scheme.of(model).name
    if task != CLASSIFY:
        raise InputError(
            f'this run is for --task {task}, and a corpus holds no pairs; use "sensegrow sentences predict"'
        )


def kept_columns(texts: pa.Table, keep: Sequence[str]) -> dict[str, pa.Array]:
    """Split the list column `kept` into a column for each field that `--keep` names."""
    return {name: pc.list_element(texts["kept"], index) for index, name in enumerate(keep)}


def class_rows(texts: pa.Table, columns: Mapping[str, Any], keep: Sequence[str]) -> pa.Table:
    """Build rows of labels from a table of `Units`, and the `label`, `confidence`, `round` and `origin` of each."""
    schema = text_schema(keep)
    added = {"id": to_hex(texts["id"].to_numpy()), **columns, **kept_columns(texts, keep)}
    table = pa.table({name: added[name] if name in added else texts[name] for name in schema.names})
    return table.cast(schema).combine_chunks()


@dataclass(frozen=True)
class TextChoices:
    """The rows that some texts get. Each array is (rows,)."""

    text: Ints  # sorted indices
    label: Ints  # -1 for none
    confidence: Floats


class TextLabeller:
    """Labels every text of a corpus with a run's classifier, for `tag` and `stream`."""

    def __init__(self, model: Model) -> None:
        require_single_texts(model)
        self._model = model
        self._classifier = SentenceModel.of_run(model)
        self._score = self._classifier.scorer()
        self.language = language_named(model.language_name)
        self._units = Units(Scheme.of(model).unit, CorpusOptions(model.corpus_documents), joins_windows=True)

    def choose(self, scored: ItemScores, min_confidence: float) -> TextChoices:
        """Give each text one row. It has no label if it is of no class, or below `min_confidence`."""
        predictions = self._classifier.decided(scored)
        assert predictions.confidence is not None
        confidence = predictions.confidence.round(4) * (scored.unlisted <= 0)
        abstains = (confidence < min_confidence) | (scored.unlisted > 0)
        return TextChoices(np.arange(len(confidence)), np.where(abstains, -1, predictions.values), confidence)

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> LabelledBatch:
        """Return the rows of a batch's texts, as `choose` gives them."""
        text = in_language(text, self.language)
        texts, document = self._units.with_documents(text)
        documents = np.arange(len(text.documents) + 1)
        if not len(texts):
            return LabelledBatch(text_schema(keep).empty_table(), 0 * documents, {})
        chosen = self.choose(self._score(Items((texts["text"].to_pylist(),))), min_confidence)
        columns = {
            "label": pa.array(self._classifier.task.labels).take(pa.array(chosen.label, mask=chosen.label < 0)),
            "confidence": chosen.confidence.astype(np.float32),
            "round": np.full(len(chosen.text), self._model.round),
            "origin": pa.repeat("classifier", len(chosen.text)),
        }
        offsets = np.searchsorted(document[chosen.text], documents)
        return LabelledBatch(class_rows(texts.take(chosen.text), columns, keep), offsets, {})

    def warm(self) -> None:
        """Score one short text, so that the first real call does not pay for lazy loading."""
        self._score(Items((["The bank."],)))
