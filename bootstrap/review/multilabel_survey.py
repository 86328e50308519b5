"""Gather what a multi-label run says about itself: each class's counts and texts, and the texts with no class."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..evidence.model_parts import INVENTORY
from ..run.state import RunState
from ..tagging.model import Model
from ..tasks.multilabel.prior import THRESHOLD
from ..tasks.sentences.label_sets import split_cell
from .class_examples import (
    Example,
    distinct_examples,
    keywords_by_class,
    random_examples,
)
from .class_predictions import NO_CLASS
from .class_survey import EXAMPLES, UNLISTED_EXAMPLES, ClassSurvey, SurveyedClass, UnlistedSurvey
from .lines import senses_by_id
from .multilabel_predictions import PredictedSets, predict_sets, published_labels

_COMPANIONS = 6
_NEAR_MISS_CANDIDATES = 50  # from which texts that differ are quoted
_LEAST_NEAR_MISS = 0.05  # the probability below which a text is not close to having a class


@dataclass(frozen=True)
class ClassNeighbourhood:
    """What lies around one class: the texts that nearly got it, and the classes that its texts also have."""

    near_misses: list[Example]
    companions: list[tuple[str, int]]  # with the number of shared texts, the commonest first


@dataclass(frozen=True)
class SetSurvey(ClassSurvey):
    """The figures of a multi-label run that need no right answers.

    It has no `doubted_pairs`: two classes that are both likely may both be right, so only answers show confusion.
    """

    predictions: PredictedSets
    neighbourhoods: list[ClassNeighbourhood]  # of each of `classes`


def _examples(rows: pa.Table) -> list[Example]:
    """Quote each row of a table whose `sense` has all of a text's classes."""
    return list(map(Example.of, *(rows[name].to_pylist() for name in ("text", "confidence", "id", "sense"))))


def _examples_by_class(given: pa.Table) -> dict[str, list[Example]]:
    by_class = defaultdict(list)
    for label, example in zip(given["label"].to_pylist(), _examples(given), strict=True):
        by_class[label].append(example)
    return by_class


def _near_misses(predictions: PredictedSets, label: int) -> list[Example]:
    """Quote the texts that come closest to getting a class without getting it, with their probability of it."""
    probability = predictions.probabilities[:, label]
    near = np.flatnonzero((probability < THRESHOLD) & (probability >= _LEAST_NEAR_MISS))
    nearest = near[np.argsort(-probability[near], kind="stable")[:_NEAR_MISS_CANDIDATES]]
    shown = np.floor(probability[nearest].astype(np.float64) * 100) / 100  # rounding up could reach the threshold
    texts = predictions.table.take(nearest).drop_columns("confidence").append_column("confidence", pa.array(shown))
    return distinct_examples(_examples(texts), EXAMPLES)


def _companions(label: str, examples: list[Example]) -> list[tuple[str, int]]:
    others = Counter(name for example in examples for name in split_cell(example.classes) if name != label)
    return others.most_common(_COMPANIONS)


def _keywords(given: pa.Table, without_class: pa.Table, model: Model) -> dict[str, list[str]]:
    """Return the keywords of each class, and those of the texts with none under `NO_CLASS`."""
    columns = ["id", "text", "sense"]
    by_label = given.select(["id", "text", "label"]).rename_columns(columns)
    return keywords_by_class(pa.concat_tables([by_label, without_class.select(columns)]), model)


def survey_sets(run: RunState, model: Model) -> SetSurvey:
    """Predict a multi-label run's texts with its final model, and sum them up by class.

    A class that is given none of them is shown by its rows of `labels/`, such as its seeds.
    """
    predictions = predict_sets(run, model)
    given = predictions.given()
    predicted = _examples_by_class(given)
    stand_ins = published_labels(run, pa.array(sorted(set(predictions.labels) - set(predicted)), pa.string()))
    quotable = _examples_by_class(stand_ins) | predicted
    without_class = predictions.table.filter(pc.field("sense") == NO_CLASS)
    keywords = _keywords(pa.concat_tables([given, stand_ins]), without_class, model)
    row_counts = Counter(senses_by_id(run)["sense"].to_pylist())

    descriptions = model.load(INVENTORY).description.to_pylist()
    classes = []
    neighbourhoods = []
    for index, (label, description) in enumerate(zip(predictions.labels, descriptions, strict=True)):
        own = predicted.get(label, [])
        surveyed = SurveyedClass.of(
            label=label,
            description=description,
            rows=row_counts[label],
            predicted=own,
            quotable=quotable.get(label, []),
            keywords=keywords.get(label, []),
        )
        classes.append(surveyed)
        neighbourhoods.append(ClassNeighbourhood(_near_misses(predictions, index), _companions(label, own)))
    unlisted = UnlistedSurvey(
        is_detected=True,
        texts=len(without_class),
        keywords=keywords.get(NO_CLASS, []),
        examples=random_examples(_examples(without_class), UNLISTED_EXAMPLES),
    )
    return SetSurvey(
        predictions=predictions,
        is_calibrated=True,
        classes=classes,
        doubted_pairs=[],
        unlisted=unlisted,
        neighbourhoods=neighbourhoods,
    )
