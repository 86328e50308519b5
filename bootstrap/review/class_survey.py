"""Gather what a run of classes says about itself: each class's counts and texts, and the texts that fit no class."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from ..evidence.model_parts import INVENTORY
from ..run.state import RunState
from ..tagging.model import Model
from ..tasks.sentences.sources import ADJUSTMENT, DESCRIPTIONS
from .class_confusions import ConfusedPair, doubted_pairs
from .class_examples import (
    Example,
    doubtful_examples,
    examples_of,
    keywords_by_class,
    random_examples,
    typical_examples,
)
from .class_predictions import NO_CLASS, CorpusPredictions, predict_corpus
from .lines import as_items, label_items

EXAMPLES = 6  # typical ones of a class, and as many doubtful ones
UNLISTED_EXAMPLES = 12


@dataclass(frozen=True)
class SurveyedClass:
    """The counts, keywords and quoted texts of one class."""

    label: str
    description: str
    rows: int  # in `labels/`
    texts: int  # of the predicted texts, those that the model gives this class
    estimated: float | None  # their mean confidence, which estimates their precision
    keywords: list[str]
    typical: list[Example]
    doubtful: list[Example]

    @staticmethod
    def of(
        label: str, description: str, rows: int, predicted: list[Example], quotable: list[Example], keywords: list[str]
    ) -> "SurveyedClass":
        """Sum up a class: count the texts that are `predicted` to have it, and quote some of the `quotable` ones."""
        typical = typical_examples(quotable, EXAMPLES)
        return SurveyedClass(
            label=label,
            description=description,
            rows=rows,
            texts=len(predicted),
            estimated=round(fmean(example.confidence for example in predicted), 3) if predicted else None,
            keywords=keywords,
            typical=typical,
            doubtful=doubtful_examples(quotable, EXAMPLES, shown=typical),
        )


@dataclass(frozen=True)
class UnlistedSurvey:
    """The texts that fit no class, or that the model is least sure of if it finds none."""

    is_detected: bool  # whether the model can tell at all that a text fits no class
    texts: int  # of the predicted texts, those that fit none
    keywords: list[str]
    examples: list[Example]


@dataclass(frozen=True)
class ClassSurvey:
    """The figures of a run of classes that need no right answers."""

    predictions: CorpusPredictions
    is_calibrated: bool  # whether the model's confidence was fitted to stand for a probability
    classes: list[SurveyedClass]
    doubted_pairs: list[ConfusedPair]
    unlisted: UnlistedSurvey


def _examples_by_class(rows: pa.Table) -> dict[str, list[Example]]:
    by_class = defaultdict(list)
    for label, example in zip(rows["sense"].to_pylist(), examples_of(rows), strict=True):
        by_class[label].append(example)
    return by_class


def _unlisted(model: Model, predicted: dict[str, list[Example]], keywords: list[str]) -> UnlistedSurvey:
    descriptions = model.get(DESCRIPTIONS)
    is_detected = descriptions is not None and descriptions.unlisted.is_open
    unlisted = predicted.get(NO_CLASS, [])
    if unlisted:
        examples = random_examples(unlisted, UNLISTED_EXAMPLES)
    else:
        examples = doubtful_examples([text for texts in predicted.values() for text in texts], UNLISTED_EXAMPLES)
    return UnlistedSurvey(is_detected, len(unlisted), keywords, examples)


def survey_classes(run: RunState, model: Model) -> ClassSurvey:
    """Predict a run's texts with its final model, and sum them up by class.

    A class that is given none of them is shown by its rows of `labels/`, such as its seeds.
    """
    predictions = predict_corpus(run, model)
    rows = pa.concat_tables(label_items(run))
    row_counts = Counter(rows["sense"].to_pylist())
    predicted = _examples_by_class(predictions.table)
    stand_ins = rows.filter(~pc.field("sense").isin(pa.array(list(predicted), pa.string())))
    quotable = _examples_by_class(stand_ins) | predicted
    keywords = keywords_by_class(pa.concat_tables([as_items(predictions.table), stand_ins]), model)

    inventory = model.load(INVENTORY)
    classes = []
    for label, description in zip(inventory.sense.to_pylist(), inventory.description.to_pylist(), strict=True):
        surveyed = SurveyedClass.of(
            label=label,
            description=description,
            rows=row_counts[label],
            predicted=predicted.get(label, []),
            quotable=quotable.get(label, []),
            keywords=keywords.get(label, []),
        )
        classes.append(surveyed)
    return ClassSurvey(
        predictions=predictions,
        is_calibrated=bool(model.has(ADJUSTMENT)),
        classes=classes,
        doubted_pairs=doubted_pairs(predictions.table),
        unlisted=_unlisted(model, predicted, keywords.get(NO_CLASS, [])),
    )


def correctable_texts(run: RunState, predictions: pa.Table) -> pa.Table:
    """Return the predicted texts and any other rows of `labels/`, as `Item`s' columns, the least confident first."""
    rows = pa.concat_tables(label_items(run))
    other_rows = rows.filter(~pc.field("id").isin(predictions["id"].combine_chunks()))
    texts = pa.concat_tables([as_items(predictions), other_rows])
    return texts.sort_by([("confidence", "ascending"), ("id", "ascending")])
