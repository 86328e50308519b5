"""The two halves of self-training on whole texts: score the candidates, and train classifiers on selected rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.vectors import MAX_WORDS
from ...core.arrays import Floats, Ints, find, softmax
from ...core.hashing import mix, to_hex
from ...core.machine import release_memory
from ...evidence.model_parts import INVENTORY, ModelPart
from ...evidence.votes import LEARNED, TEACHER, Votes
from ...inventory.verdicts import BETWEEN_SIDES, ITEM_COLUMNS
from ...learners import calibration
from ...learners.calibration import PlattScaling, sigmoid
from ...rounds.diagnostics import Tally, rule_figures
from ...rounds.questions import IS_UNLISTED, POPULATION, PROBABILITIES, margin_uncertainty, pool_rows, sampling_keys
from ...run.findings import RuleFigures
from ...storage import bundles
from ...storage.parts import matrix_column
from ...tagging.decisions import CLASSIFIER, FIRST_RULE, ORIGINS, RECALIBRATION, Abstention, Decisions
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions, Precedents
from ..sentences.features import term_digests
from ..sentences.heads import MAX_KERNEL_ROWS, Scaling, TaskHead, chosen_head, fit_head
from ..sentences.sources import ADJUSTMENT, DESCRIPTIONS, FINAL_HEAD, STUDENT, TRAINING_TEXTS, Scheme, TrainingTexts
from ..sentences.tables import CLASSIFY
from .adapting import INVERSE_TEMPERATURE, teacher_labels
from .candidates import PARTNER, GivenFeatures, features_of, votes_of
from .given import GIVEN_TEXTS, Role
from .parts import BELIEFS, NARROWING, SEED_HEAD, Voters, classifier_weight, fit_adjustment

FOLDS = 2

_MOST_PRECEDENTS = 12_000
_MOST_TERM_WEIGHTS = 5_000_000  # terms times classes in a head, which bounds the memory
SMALL_SAMPLE_SIZE = 3000  # candidates, on which the scaling and the final calibration are fitted
# Chosen on the train and dev files of SST-2, AG News, Banking77 and TREC.
_DIMENSIONS_FOR_A_SEED = 0.6
_DIMENSIONS_FOR_A_CLASS = 3
_FEWEST_DIMENSIONS = 16
_FEWEST_SAMPLED_ROWS = 1500  # chosen on the corpus gold of Banking77
_FOLD_ROWS_OF_A_CLASS = 2  # with fewer on average, a fold's model is nothing like the final one

_Parts = dict[ModelPart[Any], TaskHead | Descriptions]  # of the final model, whose scores are summed


def fold_of(candidates: pa.Table) -> Ints:
    """Assign each candidate to a cross-validation fold by its deduplication key, so that equal texts share a fold."""
    return candidates["repeat"].to_numpy() % np.uint64(FOLDS)


def _display_text(candidates: pa.Table) -> pa.ChunkedArray:
    if PARTNER["text"] not in candidates.column_names:
        return candidates["text"]
    return pc.binary_join_element_wise(candidates["text"], candidates[PARTNER["text"]], BETWEEN_SIDES)


@dataclass(frozen=True)
class ScoredTexts:
    """Candidates with the scores and the decisions that one round gave them."""

    candidates: pa.Table
    vectors: Floats  # (candidates, dimensions) in the descriptions' space; a column of zeros for pairs
    probabilities: Floats  # (candidates, labels) before Platt scaling
    votes: Sequence[Votes]
    decided: Decisions
    if_listed: Floats  # (candidates,) the confidence, were it known that the text is of some class

    def calibrated(self) -> Floats:
        """Return (candidates, labels) probabilities: the best label's calibrated confidence, and shares of the rest.

        They assume that each candidate is of some listed class.
        """
        count, labels = self.probabilities.shape
        offsets = np.arange(count + 1) * labels
        odds = self.probabilities.ravel() ** INVERSE_TEMPERATURE
        shared = calibration.probabilities(odds, offsets, offsets[:-1] + self.decided.sense, self.if_listed)
        return shared.reshape(count, labels).astype(np.float32)


class ClassScorer:
    """Scores candidates by the descriptions, the neighbours' vote, a classifier, the rules and a teacher.

    `held_out` names, for each fold, the file of the classifier that was trained without it.
    """

    def __init__(self, model: Model, held_out: Sequence[Sequence[str]]) -> None:
        self.inventory = model.load(INVENTORY)
        voters = Voters.of(model)
        given = model.load(GIVEN_TEXTS)
        names = [name for group in held_out for name in group] or [*filter(None, [model.file(SEED_HEAD)])]
        self._heads = [bundles.load(TaskHead, model.path(name)) for name in names]
        self._descriptions = model.get(DESCRIPTIONS)
        self._beliefs = model.get(BELIEFS)
        self._head_weight = classifier_weight(len(self.inventory.sense)) if self._descriptions else 1
        self._fixed_keys = given.fixed_keys if given else np.zeros(0, np.uint64)
        self._teacher = teacher_labels(model)
        learned = model.get(LEARNED)
        recalibration = model.get(RECALIBRATION)
        self._rules = len(voters.names)
        self.weights = dict(zip(voters.names, voters.weights.tolist(), strict=True))
        if learned:
            self.weights |= learned.weight
        if len(self._teacher.label):
            self.weights[TEACHER.name] = self._teacher.log_odds
        self._adjustments = []
        if self._beliefs:
            self._adjustments.append(self._beliefs.signs.adjustment(self._head_weight if names else 0))
        if recalibration:
            self._adjustments.append(recalibration.of_senses(self.inventory))

    @property
    def origins(self) -> list[str]:
        return [*ORIGINS, *(f"rule:{name}" for name in self.weights)]

    def _votes(self, candidates: pa.Table) -> list[Votes]:
        """Return the votes of each rule and then of any teacher, in the order of `weights`."""
        votes = votes_of(candidates, self._rules)
        if len(self._teacher.label):
            index = find(self._teacher.dedup_keys, candidates["repeat"].to_numpy())
            votes.append(Votes.of(np.append(self._teacher.label, -1)[index]))
        return votes

    def _scores(self, candidates: pa.Table) -> tuple[Floats, Floats]:
        """Return the candidates' vectors, and their (candidates, labels) scores without the rules and the teacher."""
        features = features_of(candidates)
        fold = fold_of(candidates)
        vectors = np.zeros((len(candidates), 1), np.float32)
        scores = np.zeros((len(candidates), len(self.inventory.sense)), np.float32)
        if self._descriptions and self._beliefs:
            vectors = self._descriptions.space(features)
            dedup_keys = candidates["repeat"].to_numpy()
            scores += self._descriptions.of_vectors(vectors) + self._beliefs.of(dedup_keys, vectors)
        for number, head in enumerate(self._heads):
            rows = np.flatnonzero((fold % len(self._heads) == number) & (candidates["made"].to_numpy() == 0))
            scores[rows] += self._head_weight * head.scores(features.take(rows))
        return vectors, scores

    def score(self, candidates: pa.Table) -> ScoredTexts | None:
        """Score and label the candidates whose label no person has fixed. Return None if there are none."""
        candidates = candidates.filter(find(self._fixed_keys, candidates["repeat"].to_numpy()) < 0)
        if not len(candidates):
            return None
        vectors, scores = self._scores(candidates)
        votes = self._votes(candidates)
        weighted_votes = list(zip(votes, self.weights.values(), strict=True))
        made = candidates["made"].to_numpy()
        for cast, weight in weighted_votes:
            scores[cast.row, cast.sense] += weight
        probabilities = softmax(scores, axis=1)
        label = probabilities.argmax(axis=1)
        confidence = probabilities.max(axis=1)
        for adjustment in self._adjustments:
            confidence = adjustment.applied(confidence, label)
        if_listed = np.where(made > 0, np.maximum(made, 1 / scores.shape[1]), confidence)
        unlisted = self._descriptions.unlisted.log_odds(vectors) if self._descriptions else np.full(len(label), -np.inf)
        is_rejected = np.isin(candidates["repeat"].to_numpy(), self._teacher.unlisted_keys)
        unlisted[is_rejected] = np.maximum(unlisted[is_rejected], 0) + self._teacher.log_odds
        for cast, weight in weighted_votes:
            unlisted[cast.row[cast.sense == label[cast.row]]] -= weight
        confidence = (if_listed * sigmoid(-unlisted)).astype(np.float32).round(4)
        origin = np.full(len(label), CLASSIFIER, np.int16)
        for number, (cast, weight) in reversed(list(enumerate(weighted_votes))):
            origin[cast.row[(cast.sense == label[cast.row]) & (weight > 0)]] = FIRST_RULE + number
        decided = Decisions.of(label.astype(np.int32), confidence, origin)
        decided.abstention[unlisted > 0] = Abstention.NO_FIT
        return ScoredTexts(candidates, vectors, probabilities, votes, decided, if_listed)

    def tally(self, scored: ScoredTexts) -> Tally:
        """Count the decisions for each class."""
        return Tally.of(np.zeros(len(scored.candidates), np.int64), scored.decided, self.inventory)

    def rule_figures(self, scored: ScoredTexts) -> list[RuleFigures]:
        """Count each rule's votes on the scored candidates, and compare them with the decisions."""

        def quote(rows: Ints) -> tuple[list[str], list[int], list[int]]:
            texts = _display_text(scored.candidates.drop_columns("features").take(rows)).to_pylist()
            return texts, [0] * len(rows), [0] * len(rows)

        ids = scored.candidates["id"].to_numpy()
        return rule_figures(self.weights, scored.votes, quote, ids, scored.decided, self.inventory)

    def question_pool(self, scored: ScoredTexts, random_seed: int) -> pa.Table:
        """Return the pool of candidates that are worth asking about, which has no pair that a rule wrote."""
        decided = scored.decided
        group = np.zeros(len(scored.candidates), np.int32)
        probabilities = scored.calibrated()
        doubt = margin_uncertainty(probabilities) * (scored.candidates["made"].to_numpy() == 0)
        lot = sampling_keys(scored.candidates["repeat"].to_numpy(), random_seed)
        rows = pool_rows(group, doubt, lot, of_texts=True)
        texts = scored.candidates.drop_columns("features").take(rows)
        nothing = pa.repeat("", len(rows))
        columns = {
            "id": to_hex(texts["id"].to_numpy()),
            "text": _display_text(texts),
            "lemma": nothing,
            "pos": nothing,
            "start": group[rows],
            "end": pc.utf8_length(texts["text"]),
            "sense": self.inventory.sense.take(decided.sense[rows]),
            "confidence": decided.confidence[rows].astype(np.float64).round(4),
            "group": group[rows],
            "number": decided.sense[rows],
            "doubt": doubt[rows],
            "repeat": texts["repeat"],
            "topic": matrix_column(scored.vectors[rows].astype(np.float16)),
            PROBABILITIES: matrix_column(probabilities[rows]),
            IS_UNLISTED: decided.abstention[rows] == Abstention.NO_FIT,
            "lot": lot[rows],
            POPULATION: np.full(len(rows), np.count_nonzero(doubt)),
        }
        return pa.table({name: texts[name] for name in ITEM_COLUMNS if name not in columns} | columns)


@dataclass(frozen=True)
class HeadTrainer:
    """Trains the classifiers of a run of classes: those that score its rounds, and the final one that predicts."""

    model: Model
    kind: str  # of head, as --model names it
    known: GivenFeatures

    @property
    def _classes(self) -> int:
        return len(Scheme.of(self.model).labels)

    @property
    def _is_seeded(self) -> bool:
        """Whether every class has a labelled text."""
        return len(np.unique(self.known.texts.label[self.known.texts.is_labelled])) == self._classes

    def _scaling(self, features: pa.Table) -> Scaling:
        most_terms = min(MAX_WORDS, _MOST_TERM_WEIGHTS // self._classes)
        return Scaling.fit(features, Scheme.of(self.model).task, most_terms)

    def _enough_rows(self, rows: pa.Table) -> pa.Table:
        """Sample the rows of a head that has little weight beside the descriptions: its cost grows with their cube."""
        weight = classifier_weight(self._classes)
        most = max(int(weight * MAX_KERNEL_ROWS), _FEWEST_SAMPLED_ROWS)
        if self.kind != "auto" or weight == 1 or len(rows) <= most or not self.model.has(DESCRIPTIONS):
            return rows
        return rows.take(np.sort(np.argsort(mix(rows["id"].to_numpy()))[:most]))

    def _fit(self, rows: pa.Table | None, scaling: Scaling | None) -> TaskHead:
        """Fit a head to these rows and a person's labelled texts.

        Descriptions count as training texts too, if there are rows or if some class has no labelled text.
        """
        given = self.known.texts
        task = Scheme.of(self.model).task
        release_memory()  # what the last head freed
        rows = self._enough_rows(rows) if rows else None
        used = given.is_labelled | ((given.role == Role.DESCRIPTION) & bool(rows or not self._is_seeded))
        features = pa.concat_tables([self.known.features.filter(used), *([features_of(rows)] if rows else [])])
        labels = np.concatenate([given.label[used], *([rows["sense"].to_numpy()] if rows else [])])
        scaling = scaling or self._scaling(features)
        return fit_head(chosen_head(self.kind, len(labels)), features, labels, task, scaling)

    def first(self, sample: pa.Table | None) -> Model:
        """Return the model with a feature scaling for the rounds, and a classifier of the seeds if each class has one.

        Few labels can place a boundary only in few dimensions, so features are reduced to the sample's main components.
        """
        features = pa.concat_tables(
            [self.known.features, *([features_of(sample[:SMALL_SAMPLE_SIZE])] if sample else [])]
        )
        task = Scheme.of(self.model).task
        scaling = self._scaling(features)
        if task.name == CLASSIFY:
            for_seeds = int(_DIMENSIONS_FOR_A_SEED * self.known.texts.is_labelled.sum())
            dimensions = max(for_seeds, _DIMENSIONS_FOR_A_CLASS * self._classes, _FEWEST_DIMENSIONS)
            scaling = scaling.narrowed(features, dimensions)
        model = self.model.with_part(NARROWING, scaling)
        return model.with_part(SEED_HEAD, self._fit(None, scaling)) if self._is_seeded else model

    def held_out(self, rows: pa.Table | None) -> tuple[str, ...]:
        """Train and store a classifier with each fold held out, and return the file names; none if a fold is empty."""
        if not rows:
            return ()
        fold = fold_of(rows)
        if len(np.unique(fold)) < FOLDS:
            return ()
        scaling = self.model.get(NARROWING)
        heads = (self._fit(rows.filter(fold != number), scaling) for number in range(FOLDS))
        return tuple(bundles.store(head, self.model.folder, "fold") for head in heads)

    def _serving(self, parts: _Parts) -> Model:
        """Build the final model from these parts, without what only the rounds need."""
        model = self.model.without(BELIEFS, NARROWING, SEED_HEAD, DESCRIPTIONS, STUDENT)
        for part, value in parts.items():
            model = model.with_part(part, value)
        return model

    def untrained(self, scored: ScoredTexts | None) -> Model:
        """Return the final model when no rows were selected: a classifier of the seeds, the descriptions, or both."""
        parts: _Parts = {}
        if self._is_seeded:
            parts[FINAL_HEAD] = self._fit(None, None)
        descriptions = self.model.get(DESCRIPTIONS)
        if not descriptions or (parts and Role.DESCRIPTION not in self.known.texts.role):
            return self._serving(parts)
        beliefs = self.model.get(BELIEFS)
        parts[DESCRIPTIONS] = beliefs.served(descriptions) if beliefs else descriptions
        if scored is None:
            return self._serving(parts)
        return self._serving(parts).with_part(ADJUSTMENT, fit_calibration(_scores_of(parts, scored.candidates), scored))

    def _with_precedents(self, descriptions: Descriptions, rows: pa.Table) -> Descriptions:
        given = self.known.texts
        rows = rows.sort_by("repeat")[:_MOST_PRECEDENTS]
        features = pa.concat_tables([self.known.features.filter(given.is_labelled), features_of(rows)])
        label = np.concatenate([given.label[given.is_labelled], rows["sense"].to_numpy()])
        return replace(descriptions, precedents=Precedents(descriptions.space(features).astype(np.float16), label))

    def _final_parts(self, rows: pa.Table) -> _Parts:
        """Fit the head that `sentences train` would fit to these rows, and choose what votes with it.

        With many classes, the descriptions and the nearest rows vote too. So do any corrections learned from answers.
        """
        head = self._fit(rows, None)
        descriptions = self.model.get(DESCRIPTIONS)
        beliefs = self.model.get(BELIEFS)
        weight = classifier_weight(self._classes)
        if not (descriptions and beliefs and (weight < 1 or beliefs.is_taught)):
            if descriptions and descriptions.unlisted.is_open:
                return {FINAL_HEAD: head, DESCRIPTIONS: descriptions.silent()}
            return {FINAL_HEAD: head}
        descriptions = self._with_precedents(descriptions, rows) if weight < 1 else descriptions
        head = replace(head, linear=head.linear.scaled(weight))
        return {FINAL_HEAD: head, DESCRIPTIONS: beliefs.served(descriptions)}

    def _cross_fitted(self, rows: pa.Table, candidates: pa.Table) -> Floats:
        """Score each of some candidates as the final model would score a new text: without the rows of its fold."""
        scores = np.zeros((len(candidates), self._classes), np.float32)
        fold = fold_of(candidates)
        for number in np.unique(fold):
            parts = self._final_parts(rows.filter(fold_of(rows) != number))
            scores[fold == number] = _scores_of(parts, candidates.filter(fold == number))
        return scores

    def trained(self, rows: pa.Table, scored: ScoredTexts | None) -> Model:
        """Return the final model for the selected rows, calibrated to the round's confidence on the `scored` texts."""
        parts = self._final_parts(rows)
        model = self._serving(parts)
        if scored is None or Scheme.of(model).name != CLASSIFY:
            return model
        in_sample = fit_calibration(_scores_of(parts, scored.candidates), scored)
        if np.bincount(fold_of(rows).astype(np.int64), minlength=FOLDS).min() < _FOLD_ROWS_OF_A_CLASS * self._classes:
            return model.with_part(ADJUSTMENT, in_sample)
        held_out = fit_calibration(self._cross_fitted(rows, scored.candidates), scored)
        digests = np.setdiff1d(term_digests(features_of(rows)), np.zeros(1, np.uint64))
        return model.with_part(ADJUSTMENT, held_out).with_part(TRAINING_TEXTS, TrainingTexts(digests, in_sample))


def _scores_of(parts: _Parts, candidates: pa.Table) -> Floats:
    features = features_of(candidates)
    return np.sum([classifier.scores(features) for classifier in parts.values()], axis=0)


def fit_calibration(scores: Floats, scored: ScoredTexts, rows: Ints | slice = slice(None)) -> PlattScaling:
    """Fit Platt scaling to a model's (rows, labels) scores, taking a round's probabilities of those rows for the truth.

    In those, the labels that the round did not choose share what its best one leaves.
    """
    probabilities = softmax(scores, axis=1)
    label = probabilities.argmax(axis=1)
    believed = scored.probabilities[rows]
    if_listed = scored.if_listed[rows]
    share = np.minimum(believed[np.arange(len(label)), label] / np.maximum(1 - believed.max(axis=1), 1e-6), 1)
    right = np.where(label == scored.decided.sense[rows], if_listed, (1 - if_listed) * share)
    return fit_adjustment(probabilities.max(axis=1), label, right, scores.shape[1])
