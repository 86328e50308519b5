"""What a sentence model says of some items: raw scores, and the labels that are chosen from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array, Floats, Mask, softmax
from ...learners import calibration
from .tables import LabelScheme


@dataclass(frozen=True)
class ItemScores:
    """A sentence model's raw outputs, before labels are chosen."""

    values: Floats  # (items, labels) log odds, or (items, 1) scores
    unlisted: Floats  # (items,) the log odds of having none of the labels
    was_trained_on: Mask | bool = False  # (items,)
    is_distilled: Mask | bool = False  # (items,) whether the scores are a `Student`'s

    @staticmethod
    def closed(values: Floats) -> "ItemScores":
        """Wrap the outputs of a closed-set model, for which every item has some label."""
        return ItemScores(values, np.full(len(values), -np.inf))

    @staticmethod
    def joined(parts: Sequence["ItemScores"]) -> "ItemScores":
        """Concatenate the scores of consecutive batches of items."""
        return ItemScores(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.unlisted for part in parts]),
            np.concatenate([np.broadcast_to(part.was_trained_on, len(part.values)) for part in parts]),
            np.concatenate([np.broadcast_to(part.is_distilled, len(part.values)) for part in parts]),
        )


@dataclass(frozen=True)
class Predictions:
    """A sentence model's predicted label or similarity score for each item."""

    task: LabelScheme
    scores: Floats  # (items, labels) that the labels were chosen from
    values: Array  # (items,) similarity scores, or label indices
    confidence: Floats | None = None  # (items,); None for similarity

    def cells(self) -> list[str]:
        """Return each item's label as a table has it."""
        return list(map(self.task.labels.__getitem__, self.values.tolist()))

    def probabilities(self) -> Floats:
        """Return the (items, labels) probabilities. The chosen label has its confidence, or enough to lead."""
        assert self.confidence is not None
        offsets = np.arange(len(self.scores) + 1) * self.scores.shape[1]
        odds = softmax(self.scores, axis=1).ravel()
        confidence = self.confidence.astype(np.float64).round(4)
        shares = calibration.probabilities(odds, offsets, offsets[:-1] + self.values, confidence)
        return shares.reshape(self.scores.shape)

    def columns(self) -> dict[str, list[Any]]:
        """Return the column `score`, or the columns `label` and `confidence`."""
        if self.confidence is None:
            return {"score": [round(score, 4) for score in self.values.tolist()]}
        return {"label": self.cells(), "confidence": self.confidence.astype(np.float64).round(4).tolist()}

    def rows(self) -> list[dict[str, Any]]:
        """Return a record for each item, with its `score`, or with its `label` and `confidence`."""
        columns = self.columns()
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
