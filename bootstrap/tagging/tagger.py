"""Decide the sense of occurrences. One implementation serves a sentence, a round and a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..analysis.analysis import Analysis, WordStatistics
from ..analysis.lexicon import Lexicon
from ..core.arrays import Array, find
from ..evidence import discourse
from ..evidence.adaptation import NEIGHBOURS
from ..evidence.base_scores import base_scores
from ..evidence.gloss_model import GlossModel
from ..evidence.priors import Prior
from ..evidence.reading import Reading
from ..evidence.scores import Scores
from ..evidence.seam import Evidence, RuleEvidence
from ..evidence.sharing import SharedModel
from ..evidence.unlisted import OpenWorld
from ..evidence.votes import Boosts, Rule, Votes
from ..inventory.examples import ExampleIndex, ExampleOrigin
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences, find_occurrences
from ..learners.calibration import PlattScaling
from ..learners.decision_list import entry_class
from ..learners.linear import Classifier
from ..text.language import Language
from ..text.prepared import Prepared
from .abstention import add_doubt, allow_for_unlisted
from .advice import Advice
from .decisions import (
    CLASSIFIER,
    DISCOURSE,
    FIRST_RULE,
    ORIGINS,
    REVIEW,
    SEED,
    Abstention,
    Decisions,
)

COLLOCATION = "collocation"
# The classifier has seen the same features, so the decision list adds little. Chosen on the coarse corpus.
COLLOCATION_WEIGHT = 0.5
_CERTAIN = 10_000.0  # log odds that nothing outweighs


@dataclass(frozen=True)
class Tagger:
    """A sense's score is a sum: its base score, the boosts of all the evidence, and the vote of its document."""

    lexicon: Lexicon
    statistics: WordStatistics
    inventory: Inventory
    glosses: GlossModel
    prior: Prior
    classifier: Classifier = field(default_factory=Classifier)
    shared: SharedModel | None = None
    examples: ExampleIndex | None = None
    evidence: Sequence[Evidence] = ()  # besides the rules
    rules: Sequence[Rule] = ()
    trust: Mapping[str, Array] = field(default_factory=dict)  # by the name of evidence or a rule: each group's factor
    open_world: OpenWorld | None = None
    user_rules: int = 0  # so many of the rules, the first, are a person's: it never abstains against them
    collocation: float = COLLOCATION_WEIGHT  # of the decision list's vote
    discourse: bool = True
    has_named_senses: bool = True  # false for clusters
    reliability: PlattScaling | None = None  # of the confidence, as estimated without labels
    recalibration: PlattScaling | None = None  # and then by what people have judged

    @property
    def rule_weights(self) -> dict[str, float]:
        """The weight of every rule, the decision list last."""
        return {rule.name: float(rule.weight) for rule in self.rules} | {COLLOCATION: self.collocation}

    @property
    def origins(self) -> list[str]:
        by_model = "classifier" if self.has_named_senses else "cluster"
        return [by_model, *ORIGINS[1:], *(f"rule:{name}" for name in self.rule_weights)]

    @property
    def all_evidence(self) -> list[Evidence]:
        return [*self.evidence, *map(RuleEvidence, self.rules)]

    @property
    def language(self) -> Language:
        return self.lexicon.language

    def read(self, text: Prepared) -> Reading:
        return Reading(Analysis(text, self.lexicon, self.statistics))

    def find(self, reading: Reading) -> Occurrences:
        found = find_occurrences(reading.analysis, self.inventory)
        return found if self.examples is None else self.examples.among(reading.analysis.text, self.inventory, found)

    def base_scores(self, reading: Reading, occurrences: Occurrences, with_prior: bool = True) -> Scores:
        """What the prior, the gloss model and the rounds say."""
        models = self.glosses, self.classifier, self.shared
        prior = self.prior.log_odds if with_prior else np.zeros_like(self.prior.log_odds)
        return base_scores(reading, occurrences, self.inventory, models, prior)

    def _examples_among(self, text: Prepared, occurrences: Occurrences) -> tuple[Votes, Array]:
        """The senses that a person gave to some of the occurrences, and the `ExampleOrigin` of each."""
        if self.examples is None:
            return Votes(), np.zeros(0, np.int8)
        own, number = self.examples.find(text, self.inventory)
        example = find(*(each.start.astype(np.int64) << 32 | each.group for each in (own, occurrences)))
        given = Votes.of(np.append(self.examples.sense[number], -1)[example])
        return given, self.examples.origins[number[example[given.row]]]

    def _trusted(self, evidence: Evidence, reading: Reading, occurrences: Occurrences) -> Boosts:
        boosts = evidence.boosts(reading, occurrences)
        factors = self.trust.get(evidence.name)
        if factors is None:
            return boosts
        return replace(boosts, log_odds=boosts.log_odds * factors[occurrences.group[boosts.row]])

    def advise(self, reading: Reading, occurrences: Occurrences) -> Advice:
        """Ask all the evidence, and look for a person's examples. The occurrences must be in text order."""
        given, origins = self._examples_among(reading.analysis.text, occurrences)
        boosts = [self._trusted(evidence, reading, occurrences) for evidence in self.all_evidence]
        unlisted = np.zeros(len(occurrences), np.float32)
        for rule, votes in zip(self.rules, boosts[len(self.evidence) :], strict=True):
            unlisted[votes.unlisted] += rule.weight
        return Advice(boosts, len(self.evidence), Boosts.weighing(given, _CERTAIN), origins, unlisted)

    def weigh(self, reading: Reading, occurrences: Occurrences, advice: Advice, with_prior: bool = True) -> Scores:
        """The whole score of each sense, but for the discourse."""
        scores = self.base_scores(reading, occurrences, with_prior)
        first_sense = self.inventory.sense_offsets
        listed = np.flatnonzero(scores.entry)
        scores.values[scores.starts[listed] + entry_class(scores.entry[listed])] += self.collocation
        for boosts in (*advice.boosts, advice.examples):
            within = boosts.sense - first_sense[occurrences.group[boosts.row]]
            scores.values[scores.starts[scores.place[boosts.row]] + within] += boosts.log_odds
        return scores

    def with_discourse(self, scores: Scores, occurrences: Occurrences) -> Scores:
        if self.discourse:
            scores = scores.copy()
            discourse.add_vote(scores, occurrences.pos)
        return scores

    def _sharpness(self, count: int, advice: Advice) -> Array:
        """The factor of each occurrence's scores. It is lower where more evidence is in them, since that overlaps."""
        calibration = self.glosses.calibration
        sharpness = np.full(count, calibration.trained if self.classifier.tables else calibration.seeded, np.float32)
        for evidence, boosts in zip(self.evidence, advice.boosts, strict=False):
            if evidence.costly:
                sharpness[boosts.row] *= calibration.with_encoder
            elif evidence.name == NEIGHBOURS.name:
                sharpness[boosts.row] *= calibration.with_neighbours
        return sharpness

    def odds(self, reading: Reading, occurrences: Occurrences, advice: Advice) -> Array:
        """The odds of every sense against its word's best, one occurrence after another."""
        scores = self.with_discourse(self.weigh(reading, occurrences, advice), occurrences)
        odds = scores.odds(self._sharpness(len(occurrences), advice).take(scores.order))[0]
        return replace(scores, values=odds).by_occurrence()

    def _adjusted(self, adjustment: PlattScaling | None, decided: Decisions) -> Array:
        if adjustment is None:
            return decided.confidence
        has_rivals = self.inventory.sizes[self.inventory.sense_group[decided.sense]] > 1
        return np.where(has_rivals, adjustment.applied(decided.confidence, decided.sense), decided.confidence).astype(
            np.float32
        )

    def _best(self, scores: Scores, occurrences: Occurrences, advice: Advice) -> Decisions:
        count = len(occurrences)
        calibration = self.glosses.calibration
        sharpness = self._sharpness(count, advice)
        best = np.empty(count, np.int32)
        chance = np.empty(count, np.float32)
        turned = np.zeros(count, bool)
        for places, part in scores.parts():
            before = discourse.add_vote(part, occurrences.pos) if self.discourse else None
            _, total, best[places] = part.odds(sharpness.take(part.order))
            chance[places] = calibration.confidence(1 / total, np.diff(part.starts).astype(np.float32))
            turned[places] = before is not None and before != best[places]
        first = self.inventory.sense_offsets.astype(np.int32).take(occurrences.group)
        place = scores.place
        origin = np.array([CLASSIFIER, DISCOURSE], np.int16).take(turned.view(np.int8).take(place))
        sense = first + best.take(place)
        listed = np.flatnonzero(scores.entry)
        decided = Decisions.of(sense, chance.take(place), origin)
        if self.collocation:
            decided.collocation[scores.order[listed]] = first[scores.order[listed]] + entry_class(scores.entry[listed])
        return decided

    def decide(self, reading: Reading, occurrences: Occurrences, advice: Advice | None = None) -> Decisions:
        """Decide the senses of occurrences, which must be in text order. `advice` saves asking for it again."""
        advice = advice or self.advise(reading, occurrences)
        decided = self._best(self.weigh(reading, occurrences, advice), occurrences, advice)
        if not self.inventory.custom:
            kind = self.glosses.kind.take(decided.sense)

            def meanings(rows: Array) -> Array:
                return self.glosses.described[decided.sense[rows]]

            add_doubt(decided, reading, occurrences, self.inventory.sizes, kind, meanings)
        decided.confidence[:] = self._adjusted(self.reliability, decided)
        if self.open_world is not None and len(occurrences):
            allow_for_unlisted(decided, self.open_world.log_odds(reading, occurrences), advice, self.inventory)
        elif advice.unlisted.any():
            allow_for_unlisted(decided, np.full(len(occurrences), -np.inf, np.float32), advice, self.inventory)
        decided.confidence[:] = self._adjusted(self.recalibration, decided).round(4)
        for number, votes in reversed(list(enumerate([*advice.votes, Votes.of(decided.collocation)], FIRST_RULE))):
            decided.origin[votes.row[votes.sense == decided.sense[votes.row]]] = number
        decided.origin[advice.examples.row] = np.where(advice.example_origins == ExampleOrigin.SEED, SEED, REVIEW)
        decided.confidence[advice.examples.row] = 1
        decided.abstention[(decided.origin >= SEED) & (decided.origin < FIRST_RULE + self.user_rules)] = Abstention.NONE
        decided.abstention[advice.examples.row[advice.example_origins == ExampleOrigin.REJECTED]] = Abstention.NO_FIT
        return decided
