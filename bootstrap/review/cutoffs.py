"""The trade-off of a confidence cut-off: the share of the texts that it keeps, and the precision of those."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ..audit.results import Precision
from .class_measures import JudgedText, precision_of
from .class_predictions import NO_CLASS

CUTOFFS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Cutoff:
    """What is left of the model's predictions from one confidence up."""

    confidence: float
    texts: int  # of the predicted texts, those that keep their class
    kept: float | None  # their share; None if no text was predicted
    estimated: float | None  # their mean confidence, which estimates their precision
    audited: Precision  # measured on the audit's answers from this confidence up
    gold: Precision  # measured on the gold texts from this confidence up


def _measured(judged: Sequence[JudgedText], cutoff: float) -> Precision:
    return precision_of([text for text in judged if text.predicted != NO_CLASS and text.confidence >= cutoff])


def cutoff_table(predictions: pa.Table, audited: Sequence[JudgedText], gold: Sequence[JudgedText]) -> list[Cutoff]:
    """Return a row for each of `CUTOFFS` that keeps some text. A text that fits no class is never kept."""
    confidence = predictions.filter(pc.field("sense") != NO_CLASS)["confidence"].to_numpy()
    rows = []
    for cutoff in CUTOFFS:
        kept = confidence[confidence >= cutoff]
        row = Cutoff(
            confidence=cutoff,
            texts=len(kept),
            kept=len(kept) / len(predictions) if len(predictions) else None,
            estimated=float(kept.mean()) if len(kept) else None,
            audited=_measured(audited, cutoff),
            gold=_measured(gold, cutoff),
        )
        if row.texts or row.audited.judged or row.gold.judged:
            rows.append(row)
    return rows
