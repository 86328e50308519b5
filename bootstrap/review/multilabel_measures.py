"""Measure a multi-label model on texts whose right classes are known: from gold, an audit, or review decisions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.machine import cores
from ..inventory.verdicts import Verdict
from ..tagging.model import Model
from ..tasks.sentences.label_sets import join_cell, split_cell
from ..tasks.sentences.model import SentenceModel
from ..tasks.sentences.predictions import Predictions
from ..tasks.sentences.tables import Items
from .class_confusions import ConfusedPair, ranked_pairs
from .class_examples import Example
from .class_measures import JudgedText
from .class_predictions import NO_CLASS


@dataclass(frozen=True)
class JudgedSet:
    """A text with the classes that the model gave it, and its right ones."""

    text: str
    given: dict[str, float]  # with the probability of each
    truth: frozenset[str]


def judged_sets(texts: Sequence[str], predictions: Predictions, truths: Iterable[Iterable[str]]) -> list[JudgedSet]:
    """Join some texts to a multi-label model's predictions for them, and to their right classes."""
    labels = predictions.task.labels
    judged = []
    for text, has, probability, truth in zip(
        texts, predictions.values, predictions.probabilities().round(4), truths, strict=True
    ):
        given = {labels[label]: float(probability[label]) for label in np.flatnonzero(has)}
        judged.append(JudgedSet(text, given, frozenset(truth)))
    return judged


def audited_sets(audited: Sequence[JudgedText], model: Model) -> list[JudgedSet]:
    """Predict all the classes of an audit's answered texts, since an answer records only the class that was drawn."""
    if not audited:
        return []
    texts = [judged.text for judged in audited]
    predictions = SentenceModel.of_run(model).answer(Items((texts,)), cores())
    return judged_sets(texts, predictions, (split_cell(judged.truth) for judged in audited))


def reviewed_sets(verdicts: Iterable[Verdict]) -> list[JudgedSet]:
    """Return the decisions about questions and picked lines, with the classes that the model had given until then.

    A decision keeps only the confidence of the whole set, so that stands for each class's.
    """
    judged = []
    for verdict in verdicts:
        if verdict.drawn in ("question", "picked") and not verdict.draws:  # an audit's item has only the drawn class
            given = dict.fromkeys(split_cell(verdict.item.sense), verdict.item.confidence)
            judged.append(JudgedSet(verdict.item.text, given, frozenset(split_cell(verdict.sense or ""))))
    return judged


def drawn_labels(audited: Iterable[JudgedText]) -> list[JudgedText]:
    """Reduce each answer of an audit to the class that was drawn: its `truth` is that class, or else `NO_CLASS`."""
    return [
        replace(judged, truth=judged.predicted if judged.predicted in split_cell(judged.truth) else NO_CLASS)
        for judged in audited
    ]


def given_labels(judged: Iterable[JudgedSet]) -> list[JudgedText]:
    """List each class that was given to a text. Its `truth` is that class if it is right, or else `NO_CLASS`."""
    return [
        JudgedText(text.text, label, probability, label if label in text.truth else NO_CLASS)
        for text in judged
        for label, probability in text.given.items()
    ]


def recall_in_sets(judged: Sequence[JudgedSet]) -> dict[str, float]:
    """Return the recall of each class that some judged text truly has."""
    truths = Counter(label for text in judged for label in text.truth)
    found = Counter(label for text in judged for label in text.truth if label in text.given)
    return {label: found[label] / count for label, count in truths.items()}


def swapped_pairs(judged: Iterable[JudgedSet]) -> list[ConfusedPair]:
    """Count the texts that wrongly got one class of a pair, and missed the other. Sharing a text is no confusion."""
    return ranked_pairs(
        (wrong, missed, Example.of(text.text, text.given[wrong], classes=join_cell(text.given)))
        for text in judged
        for wrong in text.given.keys() - text.truth
        for missed in text.truth - text.given.keys()
    )
