"""Scores of a sentence model's answers. Labels are scored as senses are."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.machine import cores
from ...core.reporter import Reporter
from ...evaluation.answers import Answer
from ...evaluation.metrics import score
from .model import Answers, SentenceModel
from .tables import LabelledItems, read_labelled


@dataclass(frozen=True)
class OneLabel:
    support: float
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class LabelScores:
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
    instances: int
    pearson: float | None  # None where either side is constant
    spearman: float | None
    mean_squared_error: float


def score_answers(answers: Answers, gold: Array) -> LabelScores | SimilarityScores:
    if answers.confidence is None:
        from scipy import stats  # slow to import

        vary = np.ptp(gold) > 0 and np.ptp(answers.values) > 0
        pearson, spearman = (
            float(each(answers.values, gold).statistic) if vary else None for each in (stats.pearsonr, stats.spearmanr)
        )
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
    f1 = scores.macro.f_beta if positive is None else labels[positive].f1 if positive in labels else 0.0
    error = scores.reliability.calibration_error if scores.reliability else 0.0
    return LabelScores(len(gold), scores.accuracy, f1, scores.macro.f_beta, positive, error, labels, confusion)


def answer_gold(model: SentenceModel, gold: str, reporter: Reporter) -> tuple[Answers, Array]:
    """The model's answers to a table, and the right ones."""
    rows = read_labelled(gold, reporter.warn, model.task.labels)
    task = model.task.widened(rows)
    labelled = LabelledItems.of(rows, task)
    if unknown := task.labels[len(model.task.labels) :]:
        reporter.warn(f"{gold}: the model has no label {', '.join(unknown[:20])}; such rows count as wrong")
    return replace(model.answer(labelled.items, cores()), task=task), labelled.targets
