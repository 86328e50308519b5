"""Train a sentence model on labelled rows, and evaluate it against gold."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.machine import cores
from ...core.reporter import Reporter
from ...evaluation.answers import Answer
from ...evaluation.metrics import score
from ...storage import bundles
from ...text.prepared import Prepared
from .heads import HEADS, chosen_head, fit_head
from .model import Curve, Predictions, SentenceModel
from .neural import require_torch
from .sources import NETWORK, Sources, corpus_vectors, word_source
from .tables import CLASSIFY, PARAPHRASE, SIMILARITY, TASKS, LabelledItems, LabelScheme, read_labelled, require_positive

CNN, MALSTM, SKIP_THOUGHT = NETWORKS = ("cnn", "malstm", "skip-thought")
SKIP_THOUGHT_MINUTES = 20.0
_NETWORK_TASKS = {CNN: (CLASSIFY,), MALSTM: (SIMILARITY, PARAPHRASE)}


def check_choice(task: str, model: str) -> None:
    """Raise `InputError` unless `--task` and `--model` exist and suit each other, and a network has PyTorch."""
    if task not in TASKS:
        raise InputError(f"--task {task}: must be one of {', '.join(TASKS)}")
    if model not in (*HEADS, *NETWORKS):
        raise InputError(f"--model {model}: must be one of {', '.join([*HEADS, *NETWORKS])}")
    tasks = _NETWORK_TASKS.get(model, TASKS)
    if task not in tasks:
        raise InputError(f"--model {model} is for --task {' or '.join(tasks)}; choose another model for {task}")
    if model in NETWORKS:
        require_torch(model)


@dataclass(frozen=True)
class SentenceTrainer:
    """Trains a sentence model, and stores it beside the files of its representations."""

    task: LabelScheme
    sources: Sources
    minutes: float | None  # the time limit of a network's training
    random_seed: int
    threads: int
    say: Callable[[str], None]

    def with_skip_thought(self, corpus: Prepared, used: tuple[str, ...] | None) -> "SentenceTrainer":
        """Train a skip-thought encoder on a corpus, and return a trainer that has it as a representation."""
        from .neural.fitting import fit_skip_thought

        words = self.sources.language.without_encoder()
        minutes = SKIP_THOUGHT_MINUTES if self.minutes is None else self.minutes
        self.say(f"Training skip-thought vectors for at most {minutes:g} minutes")
        network = fit_skip_thought(corpus, corpus_vectors(words), minutes, self.random_seed, self.say)
        return dataclasses.replace(self, sources=self.sources.with_network(network, words).using(used))

    def _supervised(self, kind: str, labelled: LabelledItems, dev: LabelledItems | None) -> SentenceModel:
        """Train the CNN, or the Manhattan LSTM with an isotonic regression from its output to the targets."""
        from sklearn.isotonic import IsotonicRegression

        from .neural.fitting import fit_network

        task = self.task
        words = self.sources.language
        classes = len(self.task.labels) if kind == CNN else 0

        def as_unit_range(rows: LabelledItems) -> LabelledItems:
            if classes:
                return rows
            targets = rows.targets == require_positive(task) if task.labels else rows.targets - task.low
            return LabelledItems(rows.items, targets / (task.high - task.low))

        labelled = as_unit_range(labelled)
        source = word_source(words, self.threads)
        network = fit_network(
            kind, labelled, dev and as_unit_range(dev), classes, source, self.minutes, self.random_seed, self.say
        )
        sources = self.sources.with_network(network, words).using((NETWORK,))
        model = SentenceModel(task, kind, len(labelled.items), sources, stopped=network.stopped)
        if classes:
            return model
        fitted = IsotonicRegression().fit(model.scores(labelled.items, self.threads)[:, 0], labelled.targets)
        outputs = task.low + (task.high - task.low) * np.asarray(fitted.y_thresholds_)
        return dataclasses.replace(model, curve=Curve((*fitted.X_thresholds_.tolist(),), (*outputs.tolist(),)))

    def train(self, model: str, labelled: LabelledItems, dev: LabelledItems | None = None) -> SentenceModel:
        """Train the model that `--model` names. For skip-thought, call `with_skip_thought` first."""
        if model in (CNN, MALSTM):
            return self._supervised(model, labelled, dev)
        rows = len(labelled.items)
        kind = chosen_head("auto" if model == SKIP_THOUGHT else model, rows)
        self.say(f"Reading {rows:,} rows")
        features = self.sources.featuriser(self.task.name, self.threads)(labelled.items)
        self.say(f"Fitting the {kind} model")
        fitted = fit_head(kind, features, labelled.targets, self.task)
        head = bundles.store(fitted, self.sources.language.folder, "head")
        if model == SKIP_THOUGHT:
            stopped = self.sources.load_trained().stopped
            return SentenceModel(self.task, model, rows, self.sources, head, stopped=stopped)
        return SentenceModel(self.task, kind, rows, self.sources, head)


@dataclass(frozen=True)
class OneLabel:
    """The scores of one label against the gold."""

    support: float
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class LabelScores:
    """The scores of predicted labels against the gold."""

    instances: int
    accuracy: float
    f1: float  # of the positive label, or without one the mean over the labels
    macro_f1: float
    positive: str | None
    calibration_error: float
    labels: dict[str, OneLabel]
    confusion: dict[str, dict[str, float]]  # by the gold label, and then the predicted


@dataclass(frozen=True)
class SimilarityScores:
    """The correlation and the error of predicted similarities against the gold."""

    instances: int
    pearson: float | None  # None where either side is constant
    spearman: float | None
    mean_squared_error: float


def score_answers(answers: Predictions, gold: Array) -> LabelScores | SimilarityScores:
    """Score predictions against (items,) gold targets. Labels get the same metrics as word senses."""
    if answers.confidence is None:
        from scipy import stats  # slow to import

        pearson = None
        spearman = None
        if np.ptp(gold) > 0 and np.ptp(answers.values) > 0:
            pearson = float(stats.pearsonr(answers.values, gold).statistic)
            spearman = float(stats.spearmanr(answers.values, gold).statistic)
        return SimilarityScores(len(gold), pearson, spearman, float(np.square(answers.values - gold).mean()))
    names = answers.task.labels
    positive = answers.task.positive
    rows = zip(gold.tolist(), answers.values.tolist(), answers.confidence.tolist(), strict=True)
    scores = score([Answer("", "sentence", (names[wanted],), (names[given],), sure) for wanted, given, sure in rows])
    labels = {
        sense.sense: OneLabel(sense.support, sense.precision, sense.recall, sense.f_beta) for sense in scores.senses
    }
    confusion: dict[str, dict[str, float]] = {}
    for cell in scores.confusion:
        confusion.setdefault(cell.gold, {})[str(cell.predicted)] = cell.count
    f1 = scores.macro.f_beta
    if positive is not None:
        f1 = labels[positive].f1 if positive in labels else 0.0
    error = scores.reliability.calibration_error if scores.reliability else 0.0
    return LabelScores(len(gold), scores.accuracy, f1, scores.macro.f_beta, positive, error, labels, confusion)


def answer_gold(model: SentenceModel, gold: str, reporter: Reporter) -> tuple[Predictions, Array]:
    """Predict for the rows of a gold table, and return the predictions with the gold targets."""
    rows = read_labelled(gold, reporter.warn, model.task.labels)
    task = model.task.widened(rows)
    labelled = LabelledItems.of(rows, task)
    unknown = task.labels[len(model.task.labels) :]
    if unknown:
        reporter.warn(f"{gold}: the model has no label {', '.join(unknown[:20])}; such rows count as wrong")
    return replace(model.answer(labelled.items, cores()), task=task), labelled.targets
