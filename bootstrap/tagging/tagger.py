"""Decide the senses of occurrences. One tagger serves a sentence, a round and a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..analysis.analysis import Analysis, WordStatistics
from ..analysis.lexicon import Lexicon
from ..analysis.written import WrittenText
from ..core.arrays import Floats, Ints, find, mask_at
from ..evidence.adaptation import NEIGHBOURS, OpenWorld
from ..evidence.encoder.gate import EncoderGate
from ..evidence.gloss_model import GlossModel, Prior
from ..evidence.registry import Evidence, RuleEvidence
from ..evidence.scoring import BaseScorer, Reading, Scores, apply_discourse_vote
from ..evidence.sharing import SharedModel
from ..evidence.votes import Boosts, Rule, Votes
from ..inventory.examples import ExampleIndex, ExampleOrigin
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences, find_occurrences
from ..learners.calibration import PlattScaling
from ..learners.decision_list import entry_class
from ..learners.linear import Classifier
from ..text.language import Language
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from .decisions import (
    CLASSIFIER,
    DISCOURSE,
    FIRST_RULE,
    ORIGINS,
    REVIEW,
    SEED,
    Abstention,
    Advice,
    Decisions,
    abstain_on_names,
    allow_for_unlisted,
)
from .screening import sentences_around

COLLOCATION = "collocation"  # the decision list's name among the rules
# The classifier has seen the same features, so the decision list adds little. Chosen on the coarse corpus.
COLLOCATION_WEIGHT = 0.5
_CERTAIN = 10_000.0  # log odds that nothing outweighs
_FEW_SENTENCES = 10  # which cost less to analyse than to choose among


@dataclass(frozen=True)
class Tagger:
    """Picks each occurrence's sense by summing the models' scores, other evidence and one sense per discourse."""

    lexicon: Lexicon
    statistics: WordStatistics
    inventory: Inventory
    glosses: GlossModel
    prior: Prior
    classifier: Classifier = field(default_factory=Classifier)
    shared: SharedModel | None = None
    examples: ExampleIndex | None = None  # the occurrences that a person has labelled
    evidence: Sequence[Evidence] = ()  # besides the rules
    rules: Sequence[Rule] = ()
    trust: Mapping[str, Floats] = field(default_factory=dict)  # (groups,) factors on a source's or a rule's log odds
    open_world: OpenWorld | None = None
    user_rules: int = 0  # how many of the rules, from the first, are the user's: they overrule an abstention
    collocation: float = COLLOCATION_WEIGHT  # the weight of the decision list's vote
    discourse: bool = True  # whether one sense per discourse applies
    has_named_senses: bool = True  # false for clusters
    reliability: PlattScaling | None = None  # scales the confidence; estimated without labels
    recalibration: PlattScaling | None = None  # scales it again; fitted to judged labels
    target_forms: Sequence[Phrases] = ()  # every spelling of the inventory's words; none if they are not worth listing
    gate: EncoderGate | None = None  # limits costly evidence to the sentences that the rest leaves in doubt

    @property
    def rule_weights(self) -> dict[str, float]:
        """The weight of every rule by its name, with the decision list last."""
        return {rule.name: float(rule.weight) for rule in self.rules} | {COLLOCATION: self.collocation}

    @property
    def origins(self) -> list[str]:
        """The values of the labels' `origin` column, which `Decisions.origin` indexes."""
        by_model = "classifier" if self.has_named_senses else "cluster"
        return [by_model, *ORIGINS[1:], *(f"rule:{name}" for name in self.rule_weights)]

    @property
    def all_evidence(self) -> list[Evidence]:
        """The sources of evidence, followed by the rules."""
        return [*self.evidence, *map(RuleEvidence, self.rules)]

    @property
    def language(self) -> Language:
        return self.lexicon.language

    @cached_property
    def _scorer(self) -> BaseScorer:
        return BaseScorer(self.inventory, self.glosses, self.classifier, self.shared, self.prior.log_odds)

    def read(self, text: Prepared) -> Reading:
        """Wrap prepared text for analysis with this tagger's lexicon and word statistics."""
        return Reading(Analysis(text, self.lexicon, self.statistics))

    def _possible_starts(self, written: WrittenText) -> Ints:
        """Return tokens that include the first of every occurrence that `find` would give."""
        starts = [written.possible_starts(forms) for forms in self.target_forms]
        if self.examples is not None:
            starts.append(self.examples.find(written.text, self.inventory)[0].start)
        return np.concatenate(starts)

    def read_for_targets(self, text: Prepared) -> Reading:
        """Like `read`, but analyse only the sentences that `find` and `decide` need for the inventory's words."""
        if not self.target_forms or len(text.sentence_offsets) <= _FEW_SENTENCES:
            return self.read(text)
        focus = sentences_around(text, self._possible_starts(WrittenText(text, self.lexicon)))
        return Reading(Analysis(text, self.lexicon, self.statistics, focus))

    def documents_to_read(self, text: Prepared) -> Ints:
        """Return the sorted indices of the documents in which `find` may find something. This analyses no sentence."""
        if not self.target_forms:
            return np.arange(len(text.documents))
        starts = self._possible_starts(WrittenText(text, self.lexicon))
        if not len(starts):
            return starts
        return mask_at(text.document_offsets.searchsorted(starts, "right") - 1, len(text.documents)).nonzero()[0]

    def find(self, reading: Reading) -> Occurrences:
        """Find the occurrences of the inventory's words, including those that a person has labelled."""
        occurrences = find_occurrences(reading.analysis, self.inventory)
        if self.examples is None:
            return occurrences
        return self.examples.among(reading.analysis.text, self.inventory, occurrences)

    def decide(self, reading: Reading, occurrences: Occurrences, advice: Advice | None = None) -> Decisions:
        """Decide the senses of occurrences that are in text order. `advice` is `self.advise`'s result, if known."""
        advice = advice or self.advise(reading, occurrences)
        return self.decide_by(self.weigh(reading, occurrences, advice), reading, occurrences, advice)

    def decide_by(self, scores: Scores, reading: Reading, occurrences: Occurrences, advice: Advice) -> Decisions:
        """Decide senses by the `scores` that `weigh` gave. One sense per discourse is applied to those in place."""
        decided = self._best_senses(scores, occurrences, advice)
        if not self.inventory.custom:
            kind = self.glosses.kind.take(decided.sense)

            def sense_vectors(rows: Ints) -> Floats:
                return self.glosses.described[decided.sense[rows]]

            abstain_on_names(decided, reading, occurrences, self.inventory.sizes, kind, sense_vectors)
        decided.confidence[:] = self._scaled_confidence(self.reliability, decided)
        if self.open_world is not None and len(occurrences):
            allow_for_unlisted(decided, self.open_world.log_odds(reading, occurrences), advice, self.inventory)
        elif advice.unlisted.any():
            allow_for_unlisted(decided, np.full(len(occurrences), -np.inf, np.float32), advice, self.inventory)
        decided.confidence[:] = self._scaled_confidence(self.recalibration, decided).round(4)
        self._credit_rules_and_people(decided, advice)
        return decided

    def advise(self, reading: Reading, occurrences: Occurrences) -> Advice:
        """Collect the log odds that each source, rule and person's label adds to occurrences that are in text order."""
        given, origins = self._given_senses(reading.analysis.text, occurrences)
        boosts = [
            Boosts() if self.gate and evidence.costly else self._trusted_boosts(evidence, reading, occurrences)
            for evidence in self.all_evidence
        ]
        unlisted = np.zeros(len(occurrences), np.float32)
        for rule, votes in zip(self.rules, boosts[len(self.evidence) :], strict=True):
            if len(votes.unlisted):
                unlisted[votes.unlisted] += rule.weight
        advice = Advice(boosts, len(self.evidence), Boosts.weighing(given, _CERTAIN), origins, unlisted)
        return self._with_costly_evidence(self.gate, reading, occurrences, advice) if self.gate else advice

    def _with_costly_evidence(
        self, gate: EncoderGate, reading: Reading, occurrences: Occurrences, advice: Advice
    ) -> Advice:
        """Add the costly sources' log odds for every occurrence in a sentence that has a doubtful one."""
        margins = self.with_discourse(self.weigh(reading, occurrences, advice), occurrences).margins()
        sentence = reading.analysis.text.sentence[occurrences.start]
        rows = np.flatnonzero(np.isin(sentence, sentence[margins <= gate.margin]))
        boosts = list(advice.boosts)
        for index, evidence in enumerate(self.evidence):
            if evidence.costly and len(rows):
                added = self._trusted_boosts(evidence, reading, occurrences[rows])
                boosts[index] = replace(added, row=rows[added.row])
        return replace(advice, boosts=boosts)

    def base_scores(self, reading: Reading, occurrences: Occurrences, with_prior: bool = True) -> Scores:
        """Score each sense by the prior, the gloss model, the classifier and the shared model alone."""
        return self._scorer.scores(reading, occurrences, with_prior)

    def weigh(self, reading: Reading, occurrences: Occurrences, advice: Advice, with_prior: bool = True) -> Scores:
        """Score each sense by the models, the decision list and `advice`'s log odds, before one sense per discourse."""
        scores = self.base_scores(reading, occurrences, with_prior)
        first_sense = self.inventory.sense_offsets
        matched = scores.entry.nonzero()[0]
        scores.values[scores.starts[matched] + entry_class(scores.entry[matched])] += self.collocation
        for boosts in (*advice.boosts, advice.examples):
            if not len(boosts.row):
                continue
            within_group = boosts.sense - first_sense[occurrences.group[boosts.row]]
            scores.values[scores.starts[scores.place[boosts.row]] + within_group] += boosts.log_odds
        return scores

    def with_discourse(self, scores: Scores, occurrences: Occurrences) -> Scores:
        """Return the scores with one sense per discourse applied, if it is enabled. `scores` is not changed."""
        if self.discourse:
            scores = scores.copy()
            apply_discourse_vote(scores, occurrences.pos)
        return scores

    def odds(self, scores: Scores, advice: Advice) -> Floats:
        """Return every sense's temperature-scaled odds against its occurrence's best, concatenated by occurrence.

        One sense per discourse must have been applied to the `scores`.
        """
        odds = scores.odds(self._inverse_temperatures(len(scores.order), advice).take(scores.order)).odds
        return replace(scores, values=odds).by_occurrence()

    def _given_senses(self, text: Prepared, occurrences: Occurrences) -> tuple[Votes, Ints]:
        """Return the senses that a person gave to some of the occurrences, and the `ExampleOrigin` of each."""
        if self.examples is None:
            return Votes(), np.zeros(0, np.int8)
        labelled, example = self.examples.find(text, self.inventory)
        match = find(*(spans.start.astype(np.int64) << 32 | spans.group for spans in (labelled, occurrences)))
        given = Votes.of(np.append(self.examples.sense[example], -1)[match])
        return given, self.examples.origins[example[match[given.row]]]

    def _trusted_boosts(self, evidence: Evidence, reading: Reading, occurrences: Occurrences) -> Boosts:
        boosts = evidence.boosts(reading, occurrences)
        factors = self.trust.get(evidence.name)
        if factors is None:
            return boosts
        return replace(boosts, log_odds=boosts.log_odds * factors[occurrences.group[boosts.row]])

    def _inverse_temperatures(self, count: int, advice: Advice) -> Floats:
        """Return each occurrence's inverse temperature. It is lower where more sources count, since they correlate."""
        calibration = self.glosses.calibration
        factors = np.full(count, calibration.trained if self.classifier.tables else calibration.seeded, np.float32)
        for evidence, boosts in zip(self.evidence, advice.boosts, strict=False):
            if evidence.costly:
                factors[boosts.row] *= calibration.with_encoder
            elif evidence.name == NEIGHBOURS.name:
                factors[boosts.row] *= calibration.with_neighbours
        return factors

    def _best_senses(self, scores: Scores, occurrences: Occurrences, advice: Advice) -> Decisions:
        """Apply one sense per discourse to `scores` in place; pick each occurrence's best sense and its probability."""
        count = len(occurrences)
        inverse_temperatures = self._inverse_temperatures(count, advice)
        best = np.empty(count, np.int32)
        probability = np.empty(count, np.float32)
        overturned = np.zeros(count, bool)  # by the document's vote
        for rows, part in scores.parts():
            best_before = apply_discourse_vote(part, occurrences.pos) if self.discourse else None
            softmax = part.odds(inverse_temperatures.take(part.order))
            best[rows] = softmax.best
            sense_counts = np.diff(part.starts).astype(np.float32)
            probability[rows] = self.glosses.calibration.confidence(1 / softmax.total, sense_counts)
            if best_before is not None:
                overturned[rows] = best_before != softmax.best
        first_sense = self.inventory.sense_offsets.astype(np.int32).take(occurrences.group)
        row = scores.place
        origin = np.array([CLASSIFIER, DISCOURSE], np.int16).take(overturned.view(np.int8).take(row))
        decided = Decisions.of(first_sense + best.take(row), probability.take(row), origin)
        if self.collocation:
            matched = scores.entry.nonzero()[0]
            voted = scores.order[matched]
            decided.collocation[voted] = first_sense[voted] + entry_class(scores.entry[matched])
        return decided

    def _scaled_confidence(self, scaling: PlattScaling | None, decided: Decisions) -> Floats:
        if scaling is None:
            return decided.confidence
        has_rivals = self.inventory.sizes[self.inventory.sense_group[decided.sense]] > 1
        scaled = scaling.applied(decided.confidence, decided.sense)
        return np.where(has_rivals, scaled, decided.confidence).astype(np.float32)

    def _credit_rules_and_people(self, decided: Decisions, advice: Advice) -> None:
        """Set each decision's origin, in place, to the person or the first rule that gave its sense.

        A person's label or a user's rule cancels an abstention; a reviewer's rejection of all senses causes one.
        """
        rule_votes = [*advice.votes, Votes.of(decided.collocation)]
        for origin, votes in reversed(list(enumerate(rule_votes, FIRST_RULE))):
            if len(votes.row):
                decided.origin[votes.row[votes.sense == decided.sense[votes.row]]] = origin
        given = advice.examples.row
        if not (len(given) or self.user_rules):
            return
        decided.origin[given] = np.where(advice.example_origins == ExampleOrigin.SEED, SEED, REVIEW)
        decided.confidence[given] = 1
        decided.abstention[(decided.origin >= SEED) & (decided.origin < FIRST_RULE + self.user_rules)] = Abstention.NONE
        decided.abstention[given[advice.example_origins == ExampleOrigin.REJECTED]] = Abstention.NO_FIT
