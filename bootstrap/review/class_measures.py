"""Measure a text classifier on texts whose right class is known: from an audit's random sample, or from gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..audit.results import AuditResult, Precision
from ..evidence.model_parts import INVENTORY
from ..inventory.verdicts import Verdict
from ..run.quotations import read_answers
from ..run.state import RunState
from ..tagging.decisions import RECALIBRATION
from .class_predictions import NO_CLASS


@dataclass(frozen=True)
class JudgedText:
    """A text with the model's prediction and the right answer. Either may be `NO_CLASS`."""

    text: str
    predicted: str
    confidence: float
    truth: str
    probability: float = 1.0  # of being drawn, up to a constant factor


def precision_of(judged: Sequence[JudgedText]) -> Precision:
    """Estimate the share of right predictions with a 95% interval, weighting each text for its draw."""
    return Precision.of([text.predicted == text.truth for text in judged], [text.probability for text in judged])


def precision_by_class(judged: Sequence[JudgedText]) -> dict[str, Precision]:
    """Return the precision of each class that some judged text was predicted to have."""
    by_class = defaultdict(list)
    for text in judged:
        by_class[text.predicted].append(text)
    return {label: precision_of(texts) for label, texts in by_class.items()}


def recall_by_class(judged: Sequence[JudgedText]) -> dict[str, float]:
    """Return the unweighted recall of each class that is the right answer for some judged text."""
    truths = Counter(text.truth for text in judged)
    found = Counter(text.truth for text in judged if text.predicted == text.truth)
    return {label: found[label] / count for label, count in truths.items()}


def audit_of_model(audits: Sequence[AuditResult]) -> AuditResult | None:
    """Return the audit of the current model that has the most answers. An audit of `labels/` is not of the model."""
    of_model = [audit for audit in audits if audit.current and not audit.labels]
    return max(of_model, key=lambda audit: audit.precision.judged, default=None)


def _judged_by_teacher(run: RunState, audit: AuditResult) -> Iterator[JudgedText]:
    for answer in read_answers(run.folder):
        if answer.audit == audit.name and answer.is_decided:
            item = answer.item
            yield JudgedText(item.text, item.sense, item.confidence, answer.sense or NO_CLASS, answer.probability or 1)


def _judged_by_person(run: RunState, audit: AuditResult, verdicts: Sequence[Verdict]) -> Iterator[JudgedText]:
    model = run.model()
    recalibration = model.get(RECALIBRATION)
    scaling = recalibration.of_senses(model.load(INVENTORY)) if recalibration else None
    for verdict in verdicts:
        for draw in verdict.draws:
            if draw.audit != audit.name:
                continue
            confidence = draw.confidence
            if scaling:  # a draw stores the confidence with the recalibration undone
                confidence = round(float(scaling.applied(np.array(confidence), np.array(0))), 4)
            truth = verdict.sense or NO_CLASS
            yield JudgedText(verdict.item.text, draw.sense, confidence, truth, draw.probability or 1)


def judged_in_audit(run: RunState, audit: AuditResult, verdicts: Sequence[Verdict]) -> list[JudgedText]:
    """Return the texts that an audit drew at random and got an answer about. `verdicts` are the run's decisions."""
    if audit.answered_by is None:
        return list(_judged_by_person(run, audit, verdicts))
    return list(_judged_by_teacher(run, audit))
