"""Label the texts of a run's own corpus, by its model, its rules and the answers about them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ...core.arrays import Floats, Ints, Mask, find, mask_at
from ...core.hashing import from_hex
from ...evidence.model_parts import INVENTORY
from ...evidence.votes import LEARNED, TEACHER, Votes
from ...rounds.diagnostics import Tally, add_figures, find_weak_spots
from ...run.findings import EXAMPLES_OF_A_RULE, ClassFigures, Findings, RuleExample, RuleFigures
from ...run.manifest import WELL_COVERED, Figures
from ...tagging.decisions import CLASSIFIER, FIRST_RULE, ORIGINS, REVIEW, SEED, Abstention
from ...tagging.model import Model
from ..classes.candidates import GivenFeatures, features_of, votes_of
from ..classes.given import GIVEN_TEXTS, Role
from ..classes.parts import Voters
from ..sentences.label_sets import NO_CLASS
from ..sentences.model import class_rows
from ..sentences.sources import Scheme
from .answers import BY_PEOPLE, BY_TEACHER
from .learning import CORRECTION, rule_boosts
from .prior import DESCRIBED, THRESHOLD, Scored


@dataclass(frozen=True)
class LabelledTexts:
    """Texts with the probability of each class, and what decided it."""

    texts: pa.Table  # with the columns of `Units`
    vectors: Floats  # (texts, dimensions)
    probabilities: Floats  # (texts, classes)
    origin: Ints  # (texts, classes) indices into the labeller's `origins`
    is_answered: Mask  # (texts,) by a teacher or a person, for every class
    votes: Sequence[Votes] = ()  # of each rule


@dataclass(frozen=True)
class LabelCounts:
    """Counts of the labels of some texts, which add up over shards. A list by class is in the model's order."""

    texts: int
    rows: list[int]  # by class
    predicted: list[int]  # by class: the texts that it was given without a person's word, however doubtful
    confidence: list[int]  # by class: the sum over those, in ten-thousandths
    figures: Figures
    rules: list[RuleFigures]

    def __add__(self, other: "LabelCounts") -> "LabelCounts":
        return LabelCounts(
            self.texts + other.texts,
            np.add(self.rows, other.rows).tolist(),
            np.add(self.predicted, other.predicted).tolist(),
            np.add(self.confidence, other.confidence).tolist(),
            self.figures + other.figures,
            add_figures(self.rules, other.rules),
        )

    def total_figures(self) -> Figures:
        """Return the figures with those counts of classes that do not add up."""
        rows = np.array(self.rows)
        well_covered = int((rows >= WELL_COVERED).sum())
        return replace(self.figures, senses=int((rows > 0).sum()), senses_with_ten_rows=well_covered)

    def findings(self, model: Model) -> Findings:
        """Return the rules' figures, each class's estimated precision, and the weak classes."""
        inventory = model.load(INVENTORY)
        outcomes = np.zeros((1, len(Abstention)), np.int64)
        outcomes[0, Abstention.NONE] = self.texts
        tally = Tally(np.array(self.predicted), outcomes, np.array(self.confidence))
        spots = find_weak_spots(inventory, np.array(self.rows), tally, None, ())
        by_class = zip(inventory.sense.to_pylist(), self.rows, self.predicted, self.confidence, strict=True)
        classes = [
            ClassFigures(label, rows, texts, round(total / texts / 10_000, 2) if texts else None)
            for label, rows, texts, total in by_class
        ]
        return Findings(model.round, self.texts, self.rules, (), spots, classes)


class CandidateLabeller:
    """Labels candidates, which carry their features and the rules' votes, and the texts that a person has decided."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._labels = Scheme.of(model).task.labels
        self._described = model.load(DESCRIBED)
        self._correction = model.get(CORRECTION)
        self._teacher = model.get(BY_TEACHER)
        self._fixed_keys = model.load(GIVEN_TEXTS).fixed_keys
        learned = model.load(LEARNED).weight
        self._weights = {name: learned[name] for name in Voters.of(model).names}
        self.origins = [*ORIGINS, *(f"rule:{name}" for name in (*self._weights, TEACHER.name))]

    def _by_model(
        self, texts: pa.Table, features: pa.Table, votes: Sequence[Votes], scored: Scored | None = None
    ) -> LabelledTexts:
        scored = scored or self._described.score(features)
        weights = np.array(list(self._weights.values()))
        log_odds = scored.log_odds + rule_boosts(votes, weights, scored.log_odds.shape)
        if self._correction:
            log_odds += self._correction.log_odds(features, scored)
        origin = np.full(log_odds.shape, CLASSIFIER, np.int16)
        for number in np.flatnonzero(weights > 0)[::-1]:
            origin[votes[number].row, votes[number].sense] = FIRST_RULE + number
        return LabelledTexts(texts, scored.vectors, expit(log_odds), origin, np.zeros(len(texts), bool), votes)

    def label(self, candidates: pa.Table, scored: Scored | None = None) -> LabelledTexts:
        """Label some candidates. Those that a person has decided get no class here, and count as answered.

        `scored` is what the descriptions say of them, if the caller has that already.
        """
        votes = votes_of(candidates, len(self._weights))
        labelled = self._by_model(candidates.drop_columns("features"), features_of(candidates), votes, scored)
        keys = candidates["repeat"].to_numpy()
        teacher = self._teacher
        if teacher:
            index = find(teacher.repeat, keys)
            rows = np.flatnonzero(index >= 0)
            has = teacher.has[index[rows]]
            is_known = teacher.is_known[index[rows]]
            trust = teacher.accuracy * is_known
            labelled.probabilities[rows] += trust * (has - labelled.probabilities[rows])
            labelled.origin[rows] = np.where(has, len(self.origins) - 1, labelled.origin[rows])
            labelled.is_answered[rows] = is_known.all(axis=1)
        is_fixed = find(self._fixed_keys, keys) >= 0
        labelled.probabilities[is_fixed] = 0
        labelled.is_answered[is_fixed] = True
        return labelled

    def label_given(self, known: GivenFeatures) -> LabelledTexts:
        """Label the seeds and the reviewed texts as a person did. The model decides a class that was added since."""
        given = known.texts
        people = self._model.load(BY_PEOPLE)
        is_decided = (given.role <= Role.REVIEWED) | (given.role == Role.REJECTED)
        columns = {name: getattr(given, name) for name in ("text", "source", "doc_id", "doc_start")}
        kept = pa.nulls(len(given.id), pa.list_(pa.string())) if given.kept is None else given.kept
        texts = pa.table({"id": from_hex(given.id), **columns, "kept": kept})
        labelled = self._by_model(texts, known.features, [Votes()] * len(self._weights))
        probabilities = np.where(people.is_known, people.has, labelled.probabilities) * is_decided[:, None]
        by_person = np.where(given.role == Role.SEED, SEED, REVIEW)[:, None]
        return replace(labelled, probabilities=probabilities, origin=np.where(people.is_known, by_person, CLASSIFIER))

    def table(self, labelled: LabelledTexts, min_confidence: float, keep: Sequence[str]) -> pa.Table:
        """Return a row of `labels/` for each text and class of at least this confidence."""
        text, label = np.nonzero(labelled.probabilities.round(4) >= min_confidence)
        origin = labelled.origin[text, label]
        columns = {
            "label": pa.array(self._labels).take(label),
            "confidence": labelled.probabilities[text, label].round(4),
            "round": np.where(np.isin(origin, (SEED, REVIEW)), 0, self._model.round),
            "origin": pa.array(self.origins).take(origin),
        }
        return class_rows(labelled.texts.take(text), columns, keep)

    def _rule_figures(self, labelled: LabelledTexts) -> list[RuleFigures]:
        """Count each rule's votes. Rules for different classes do not conflict, since a text may have both."""
        has = labelled.probabilities >= THRESHOLD
        count = len(has)
        voters = sum((mask_at(cast.row, count) for cast in labelled.votes), np.zeros(count, np.int64))
        ids = labelled.texts["id"].to_numpy()
        figures = []
        for (name, weight), cast in zip(self._weights.items(), labelled.votes, strict=True):
            examples = []
            for vote in np.argsort(ids[cast.row], kind="stable")[:EXAMPLES_OF_A_RULE].tolist():
                row = cast.row[vote]
                voted = self._labels[cast.sense[vote]]
                decided = voted if has[row, cast.sense[vote]] else NO_CLASS
                text = labelled.texts["text"][row].as_py()
                examples.append(RuleExample(f"{ids[row]:016x}", text, 0, 0, voted, decided))
            overlap = int((voters[cast.row] > 1).sum())
            followed = int(has[cast.row, cast.sense].sum())
            figures.append(RuleFigures(name, weight, len(cast.row), overlap, 0, followed, cast.errors, "", examples))
        return figures

    def counts(self, labelled: LabelledTexts, rows: pa.Table, texts: int) -> LabelCounts:
        """Count the `rows` that were made of some labelled texts, of which so many `texts` are the corpus's."""
        is_predicted = (labelled.probabilities >= THRESHOLD) & ~np.isin(labelled.origin, (SEED, REVIEW))
        confidence = np.rint(labelled.probabilities * 10_000 * is_predicted).astype(np.int64)
        by_class = Counter(rows["label"].to_pylist())
        figures = Figures(
            occurrences=texts,
            rows=len(rows),
            confidence=int(np.rint(rows["confidence"].to_numpy() * 10_000.0).sum()),
            origins=dict(Counter(rows["origin"].to_pylist())),
        )
        return LabelCounts(
            texts,
            [by_class[label] for label in self._labels],
            is_predicted.sum(axis=0).tolist(),
            confidence.sum(axis=0).tolist(),
            figures,
            self._rule_figures(labelled),
        )
