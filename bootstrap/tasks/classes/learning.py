"""Train the heads of a run: those that judge its rounds, and the one that serves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, softmax
from ...evidence.model_parts import ModelPart
from ...storage import bundles
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions, Precedents
from ..sentences.heads import Head, Scaling, chosen_head, fit_head
from ..sentences.scheme import ADJUSTMENT, CLASSIFIER, DESCRIPTIONS, Scheme
from ..sentences.tables import CLASSIFY
from .candidates import features_of
from .confidence import classifier_weight, fit_adjustment
from .given import Role
from .parts import BELIEFS, NARROWING, SEED_HEAD, Known
from .scoring import FOLDS, ScoredTexts, fold_of

_MOST_PRECEDENTS = 12_000
TYPICAL = 3000  # candidates that say what the corpus is like
# Chosen on the train and dev files of SST-2, AG News, Banking77 and TREC.
_DIMENSIONS_FOR_A_SEED = 0.6
_DIMENSIONS_FOR_A_CLASS = 3
_FEWEST_DIMENSIONS = 16


@dataclass(frozen=True)
class Learning:
    model: Model
    kind: str  # of head, as --model names it
    known: Known

    @property
    def _classes(self) -> int:
        return len(Scheme.of(self.model).labels)

    @property
    def _is_seeded(self) -> bool:
        """Whether every class has a labelled text."""
        return len(np.unique(self.known.texts.label[self.known.texts.is_labelled])) == self._classes

    def _fit(self, rows: pa.Table | None, scaling: Scaling | None) -> Head:
        """Fit a head to these rows and a person's texts. Descriptions count too, once there are rows beside them."""
        given = self.known.texts
        task = Scheme.of(self.model).task
        used = given.is_labelled | ((given.role == Role.DESCRIPTION) & bool(rows or not self._is_seeded))
        features = pa.concat_tables([self.known.features.filter(used), *([features_of(rows)] if rows else [])])
        labels = np.concatenate([given.label[used], *([rows["sense"].to_numpy()] if rows else [])])
        return fit_head(chosen_head(self.kind, len(labels)), features, labels, task, scaling)

    def first(self, sample: pa.Table | None) -> Model:
        """The model with the scaling of the rounds' heads, and with the seeds' head if every class has a seed.

        Few labels can place a boundary only among few dimensions, and the corpus says which ones matter.
        """
        features = pa.concat_tables([self.known.features, *([features_of(sample[:TYPICAL])] if sample else [])])
        task = Scheme.of(self.model).task
        scaling = Scaling.fit(features, task)
        if task.name == CLASSIFY:
            for_seeds = int(_DIMENSIONS_FOR_A_SEED * self.known.texts.is_labelled.sum())
            scaling = scaling.narrowed(
                features, max(for_seeds, _DIMENSIONS_FOR_A_CLASS * self._classes, _FEWEST_DIMENSIONS)
            )
        model = self.model.with_part(NARROWING, scaling)
        return model.with_part(SEED_HEAD, self._fit(None, scaling)) if self._is_seeded else model

    def held_out(self, rows: pa.Table | None) -> tuple[str, ...]:
        """For each fold, the stored head that has not seen it. There are none until both folds have rows."""
        if not rows or len(np.unique(fold := fold_of(rows))) < FOLDS:
            return ()
        scaling = self.model.get(NARROWING)
        heads = (self._fit(rows.filter(fold != number), scaling) for number in range(FOLDS))
        return tuple(bundles.store(head, self.model.folder, "fold") for head in heads)

    def _serving(self, parts: dict[ModelPart[Any], Head | Descriptions], judged: ScoredTexts | None) -> Model:
        """The model that answers by these parts. Its confidence is matched to the round's on some `judged` texts."""
        model = self.model.without(BELIEFS, NARROWING, SEED_HEAD, DESCRIPTIONS)
        for part, value in parts.items():
            model = model.with_part(part, value)
        if judged is None or Scheme.of(model).name != CLASSIFY:
            return model
        scores = np.sum([each.scores(features_of(judged.candidates)) for each in parts.values()], axis=0)
        chances = softmax(scores, axis=1)
        label = chances.argmax(axis=1)
        adjustment = fit_adjustment(chances.max(axis=1), label, _chance_of(label, judged), self._classes)
        return model.with_part(ADJUSTMENT, adjustment)

    def untrained(self, judged: ScoredTexts | None) -> Model:
        """The model that serves with no rows: the seeds' own, and any descriptions."""
        parts: dict[ModelPart[Any], Head | Descriptions] = (
            {CLASSIFIER: self._fit(None, None)} if self._is_seeded else {}
        )
        descriptions = self.model.get(DESCRIPTIONS)
        if descriptions and (not parts or Role.DESCRIPTION in self.known.texts.role):
            beliefs = self.model.get(BELIEFS)
            return self._serving(
                parts | {DESCRIPTIONS: beliefs.served(descriptions) if beliefs else descriptions}, judged
            )
        return self._serving(parts, None)

    def _with_precedents(self, descriptions: Descriptions, rows: pa.Table) -> Descriptions:
        given = self.known.texts
        rows = rows.sort_by("repeat")[:_MOST_PRECEDENTS]
        features = pa.concat_tables([self.known.features.filter(given.is_labelled), features_of(rows)])
        label = np.concatenate([given.label[given.is_labelled], rows["sense"].to_numpy()])
        return replace(descriptions, precedents=Precedents(descriptions.space(features).astype(np.float16), label))

    def trained(self, rows: pa.Table, judged: ScoredTexts | None) -> Model:
        """The model that `train` would make of the rows. Among many classes, descriptions and like rows vote too.

        So does whatever answers have taught.
        """
        head = self._fit(rows, None)
        descriptions = self.model.get(DESCRIPTIONS)
        beliefs = self.model.get(BELIEFS)
        weight = classifier_weight(self._classes)
        if not (descriptions and beliefs and (weight < 1 or beliefs.is_taught)):
            if descriptions and descriptions.unlisted.is_open:
                return self._serving({CLASSIFIER: head, DESCRIPTIONS: descriptions.silent()}, judged)
            return self._serving({CLASSIFIER: head}, judged)
        descriptions = self._with_precedents(descriptions, rows) if weight < 1 else descriptions
        head = replace(head, linear=head.linear.scaled(weight))
        return self._serving({CLASSIFIER: head, DESCRIPTIONS: beliefs.served(descriptions)}, judged)


def _chance_of(label: Array, judged: ScoredTexts) -> Array:
    """The round's probability of these labels. What its own lacks of certainty is shared out by the scores."""
    sure = judged.if_listed
    own = judged.chances[np.arange(len(label)), label]
    share = np.minimum(own / np.maximum(1 - judged.chances.max(axis=1), 1e-6), 1)
    return np.where(label == judged.decided.sense, sure, (1 - sure) * share)
