"""Score a sentence model's predictions against gold."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.reporter import amount
from ...evaluation.answers import Answer
from ...evaluation.metrics import score
from .predictions import Predictions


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

    def __str__(self) -> str:
        kind = "the mean over the labels" if self.positive is None else f'of "{self.positive}"'
        return f"{amount(self.instances, 'row')}: accuracy {self.accuracy:.1%}, F1 {self.f1:.1%} ({kind})"


@dataclass(frozen=True)
class SimilarityScores:
    """The correlation and the error of predicted similarities against the gold."""

    instances: int
    pearson: float | None  # None where either side is constant
    spearman: float | None
    mean_squared_error: float

    def __str__(self) -> str:
        pearson, spearman = (
            "undefined" if value is None else f"{value:.3f}" for value in (self.pearson, self.spearman)
        )
        error = f"mean squared error {self.mean_squared_error:.3f}"
        return f"{amount(self.instances, 'pair')}: Pearson {pearson}, Spearman {spearman}, {error}"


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
