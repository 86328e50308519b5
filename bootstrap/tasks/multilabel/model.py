"""The model of a multi-label run, for `predict`, `evaluate`, `tag` and `stream`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ...core.arrays import Floats, Mask
from ...core.machine import cores
from ...core.reporter import Reporter
from ...tagging.model import Model
from ..sentences.label_sets import join_cell
from ..sentences.model import SentenceModel, TextChoices, TextLabeller
from ..sentences.predictions import ItemScores, Predictions
from ..sentences.scores import LabelScores
from ..sentences.sources import Scheme, sources_of
from ..sentences.tables import LabelScheme
from .cells import read_gold
from .learning import CORRECTION, RULE_SURROGATE, Correction, RuleSurrogate
from .prior import DESCRIBED, THRESHOLD, DescribedClasses
from .scores import score_sets


def confidence_of_sets(probabilities: Floats) -> Floats:
    """Return the probability that each text has exactly its likely classes, if those are independent."""
    return np.where(probabilities >= THRESHOLD, probabilities, 1 - probabilities).prod(axis=1)


@dataclass(frozen=True)
class ClassSets(Predictions):
    """The predicted classes of some texts. `scores` are probabilities, and `values` is a mask of the same shape."""

    @staticmethod
    def of(task: LabelScheme, probabilities: Floats) -> "ClassSets":
        return ClassSets(task, probabilities, probabilities >= THRESHOLD, confidence_of_sets(probabilities))

    def cells(self) -> list[str]:
        return [join_cell(self.task.labels[label] for label in np.flatnonzero(has)) for has in self.values]

    def probabilities(self) -> Floats:
        return self.scores.astype(np.float64)


@dataclass(frozen=True)
class MultiLabelModel(SentenceModel):
    """A trained model that gives each class of a text its own probability."""

    parts: Mapping[str, str] = field(default_factory=dict)  # the file of each of its `ModelPart`s, by name

    @staticmethod
    def from_parts(model: Model) -> "MultiLabelModel":
        parts = {part.name: model.file(part) for part in (DESCRIBED, CORRECTION, RULE_SURROGATE)}
        return MultiLabelModel(Scheme.of(model).task, "", 0, sources_of(model), parts=parts)

    def names(self) -> list[str]:
        return [*self.sources.names(), *filter(None, self.parts.values())]

    def _reads_letters(self) -> bool:
        return True

    def feature_scorer(self) -> Callable[[pa.Table], ItemScores]:
        described = self._load(DescribedClasses, self.parts[DESCRIBED.name])
        correction = self._load(Correction, self.parts[CORRECTION.name])
        surrogate = self._load(RuleSurrogate, self.parts[RULE_SURROGATE.name])

        def score(features: pa.Table) -> ItemScores:
            assert described is not None
            scored = described.score(features)
            taught = correction.log_odds(features, scored) if correction else 0
            ruled = surrogate.log_odds(features, len(self.task.labels)) if surrogate else 0
            return ItemScores.closed(scored.log_odds + taught + ruled)

        return score

    def decided(self, scored: ItemScores) -> ClassSets:
        return ClassSets.of(self.task, expit(scored.values))

    def evaluate(self, gold: str, reporter: Reporter) -> tuple[Predictions, LabelScores]:
        labelled, names = read_gold(gold, self.task.labels, reporter.warn)
        predictions = self.answer(labelled.items, cores())
        return predictions, score_sets(predictions, labelled.targets, names)


class MultiLabelLabeller(TextLabeller):
    """Gives a corpus a row for each text and class. A text with no class gets one row, whose label is null."""

    def choose(self, scored: ItemScores, min_confidence: float) -> TextChoices:
        probabilities = expit(scored.values)
        has: Mask = (probabilities >= THRESHOLD) & (probabilities.round(4) >= min_confidence)
        classes = has.shape[1]
        text, label = np.nonzero(np.column_stack([has, ~has.any(axis=1)]))
        is_none = label == classes
        return TextChoices(text, np.where(is_none, -1, label), probabilities[text, label % classes].round(4) * ~is_none)
