"""Score predicted sets of classes against gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...core.arrays import Floats, Mask
from ...core.reporter import amount
from ..sentences.predictions import Predictions
from ..sentences.scores import LabelScores, OneLabel

_BINS = 10


@dataclass(frozen=True)
class OneOfSeveral(OneLabel):
    """The scores of one class, where a text may have several."""

    calibration_error: float  # of its probability, over all the texts


@dataclass(frozen=True)
class SetScores(LabelScores):
    """The scores of predicted sets of classes.

    `accuracy` is the share of the texts whose whole set is right, and `f1` the micro average. `calibration_error` is of
    the classes that were given. `confusion` counts each missed class with each that its text got wrongly.
    """

    precision: float
    recall: float

    def __str__(self) -> str:
        return (
            f"{amount(self.instances, 'row')}: micro F1 {self.f1:.1%} (precision {self.precision:.1%}, recall "
            f"{self.recall:.1%}), macro F1 {self.macro_f1:.1%}; all the classes are right for {self.accuracy:.1%}"
        )


def calibration_error(probabilities: Floats, is_true: Mask) -> float:
    """Return the expected calibration error of some probabilities, in ten equal ranges."""
    bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, probabilities - is_true)).sum() / max(len(bins), 1))


def _measures(given: Mask, gold: Mask) -> tuple[float, float, float]:
    """Return the precision, the recall and the F1 of one mask against another."""
    right = int((given & gold).sum())
    given_count = int(given.sum())
    gold_count = int(gold.sum())
    return right / max(given_count, 1), right / max(gold_count, 1), 2 * right / max(given_count + gold_count, 1)


def score_sets(predictions: Predictions, gold: Mask, names: Sequence[str]) -> SetScores:
    """Score predictions against (texts, names) gold. The model's own classes come first among `names`."""
    padding = [(0, 0), (0, len(names) - len(predictions.task.labels))]
    given = np.pad(predictions.values, padding)
    probabilities = np.pad(predictions.probabilities(), padding)
    labels: dict[str, OneLabel] = {}
    for label in np.flatnonzero((given | gold).any(axis=0)).tolist():
        error = calibration_error(probabilities[:, label], gold[:, label])
        labels[names[label]] = OneOfSeveral(
            int(gold[:, label].sum()), *_measures(given[:, label], gold[:, label]), error
        )
    swaps = (gold & ~given).T.astype(np.float32) @ (given & ~gold)
    confusion: dict[str, dict[str, float]] = {}
    for missed, wrong in np.argwhere(swaps):
        confusion.setdefault(names[missed], {})[names[wrong]] = int(swaps[missed, wrong])
    precision, recall, f1 = _measures(given, gold)
    return SetScores(
        instances=len(gold),
        accuracy=float((given == gold).all(axis=1).mean()),
        f1=f1,
        macro_f1=fmean([scores.f1 for scores in labels.values()] or [0]),
        positive=None,
        calibration_error=calibration_error(probabilities[given], gold[given]),
        labels=labels,
        confusion=confusion,
        precision=precision,
        recall=recall,
    )
