"""The tagger's decisions, and the corrections of their confidence: abstention, unlisted uses and recalibration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.expressions import Neighbourhood
from ..analysis.names import NameCase
from ..analysis.written import Case
from ..core.arrays import Array, Floats, Ints, Mask, find
from ..core.hashing import hash_strings
from ..evidence.adaptation import MIN_UNLISTED_LOG_ODDS
from ..evidence.model_parts import ModelPart
from ..evidence.scoring import Reading
from ..evidence.votes import Boosts, Rule, Votes, failure_message
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..inventory.verdicts import Item
from ..knowledge.kinds import SenseKind
from ..learners.calibration import PlattScaling, log_odds, sigmoid
from ..text.language import Inflection

ORIGINS = ("classifier", "discourse", "seed", "review")  # what can decide a label; the rules are numbered after these
CLASSIFIER, DISCOURSE, SEED, REVIEW, FIRST_RULE = range(len(ORIGINS) + 1)

# The probability that a word has its best WordNet sense and is not an unlisted name, by its capitalisation and by the
# `SenseKind` of that sense. Set by reading labels of Wikipedia and of news. A person's is at `_USUAL_FIT_OF_PERSON`.
_LISTED = {
    # abstract, thing, name, person, title
    NameCase.PLAIN: (1.0, 1.0, 1.0, 0.35, 1.0),
    NameCase.CAPITALISED: (0.0, 0.0, 1.0, 0.35, 0.8),
    NameCase.TITLED: (0.0, 0.0, 0.0, 0.0, 0.0),
    NameCase.SURNAME: (0.0, 0.0, 0.0, 0.0, 0.0),
    NameCase.KNOWN: (0.0, 0.0, 0.6, 0.98, 0.0),
    NameCase.IN_NAME: (0.0, 0.0, 0.4, 0.0, 0.8),
    NameCase.IN_DESCRIPTION: (0.75, 0.0, 0.8, 0.05, 0.85),
    NameCase.ALSO_SMALL: (0.8, 0.6, 0.8, 0.05, 0.9),
}
_LISTED_TABLE = np.array([_LISTED[name_case] for name_case in NameCase], np.float32)
# A sense's fit is its cosine with the context plus that with the document. For things, chosen on the company in the
# coarse corpus's "apple" against the loss on semeval2007 and semeval2015.
_MIN_FIT_OF_THING = 0.18
_USUAL_FIT_OF_PERSON = 0.7
_LOG_ODDS_PER_FIT = 5.0
_ONLY_BEARER = 2.0  # log odds: a name with one sense is mostly a rare one

# Of the Gaussian priors on a recalibration's slope, offset and word offsets, so that a few answers move it little.
_PRIOR_DEVIATIONS = 0.3, 0.5, 0.5
_MIN_SLOPE = 0.1


class Abstention(IntEnum):
    """The reason why an occurrence gets no sense, or `NONE` if it gets one."""

    NONE = 0
    NAME = 1
    NO_FIT = 2


ABSTENTIONS = {Abstention.NONE: None, Abstention.NAME: "it is written as a name", Abstention.NO_FIT: "no sense fits"}


@dataclass(frozen=True)
class Decisions:
    """The sense chosen for each occurrence, with its confidence and origin. Each array is (occurrences,)."""

    sense: Ints  # index into the inventory: the best one, even where the tagger abstains
    confidence: Floats
    origin: Ints  # index into `Tagger.origins`
    abstention: Ints  # an `Abstention`
    collocation: Ints  # the sense that the decision list votes for, or -1

    @staticmethod
    def of(sense: Ints, confidence: Floats, origin: Ints) -> "Decisions":
        """Build decisions with no abstentions and no votes of the decision list."""
        return Decisions(sense, confidence, origin, np.zeros(len(sense), np.int8), np.full(len(sense), -1, np.int32))

    @staticmethod
    def blank(count: int) -> "Decisions":
        """Allocate placeholder decisions for so many occurrences."""
        return Decisions.of(np.zeros(count, np.int32), np.zeros(count, np.float32), np.zeros(count, np.int16))

    @property
    def by_person(self) -> Mask:
        """A mask of the decisions that come from a seed or a review."""
        return (self.origin == SEED) | (self.origin == REVIEW)

    def __getitem__(self, chosen: Array | slice) -> "Decisions":
        return Decisions(*(column[chosen] for column in vars(self).values()))

    def __setitem__(self, chosen: Array, other: "Decisions") -> None:
        for name, column in vars(self).items():
            column[chosen] = getattr(other, name)


@dataclass(frozen=True)
class Advice:
    """The log odds that evidence sources, rules and seeds add to some occurrences' senses. All folds share them."""

    boosts: Sequence[Boosts]  # one for each of `Tagger.all_evidence`
    first_rule: int  # the index in `boosts` at which the rules start
    examples: Boosts  # the senses of the occurrences that a person labelled, with log odds that nothing outweighs
    example_origins: Ints  # the `ExampleOrigin` of each of those
    unlisted: Floats  # (occurrences,) the summed weights of the rules that say that no listed sense is right

    @property
    def votes(self) -> Sequence[Votes]:
        """The votes of each rule."""
        return self.boosts[self.first_rule :]

    def among(self, chosen: Mask) -> "Advice":
        """Keep the added log odds of the occurrences in the mask `chosen`, renumbered to index that subset."""
        boosts = [source.among(chosen) for source in self.boosts]
        origins = self.example_origins[chosen[self.examples.row]]
        return Advice(boosts, self.first_rule, self.examples.among(chosen), origins, self.unlisted[chosen])

    def failures(self, rules: Sequence[Rule]) -> list[str]:
        """Return a warning for each rule that raised an exception."""
        voted = zip(rules, self.votes, strict=True)
        return [failure_message(rule.name, votes.errors, votes.error) for rule, votes in voted if votes.errors]


def _is_common_noun(analysis: Analysis, occurrences: Occurrences) -> Mask:
    """Tell whether grammar shows that a noun is no name: it is a plural, or ends a phrase such as "the nozzle exit"."""
    near = Neighbourhood(analysis.written, analysis.words, occurrences.start)
    before = occurrences.start - 1
    ends_phrase = near.starts_phrase(before) & ~near.is_pronoun(before) & ~near.is_noun(occurrences.stop)
    return ends_phrase | (analysis.words.tag[occurrences.stop - 1] == Inflection.PLURAL)


def abstain_on_names(
    decided: Decisions,
    reading: Reading,
    occurrences: Occurrences,
    group_sizes: Ints,
    kind: Ints,
    sense_vectors: Callable[[Ints], Floats],
) -> None:
    """Abstain, in place, on a probable proper name that WordNet lacks, or a concrete sense that misfits its context.

    If the occurrences have a `certainty` of their lemma, also multiply the confidence by it and by the probability that
    the word is no such name. `kind` is each decided sense's `SenseKind`; `sense_vectors(rows)` gives their vectors.
    """
    listed = _LISTED_TABLE.ravel().take(occurrences.written(reading.analysis) * np.int8(len(SenseKind)) + kind)
    people = np.flatnonzero((kind == SenseKind.PERSON) & (listed > 0))
    if len(people):
        fit = reading.fit(occurrences[people], sense_vectors(people)) - _USUAL_FIT_OF_PERSON
        fit = np.where(reading.has_topic(occurrences[people]), fit, np.maximum(fit, 0))
        has_one_sense = group_sizes[occurrences.group[people]] == 1
        listed[people] = sigmoid(log_odds(listed[people]) + _LOG_ODDS_PER_FIT * fit + _ONLY_BEARER * has_one_sense)
    is_name = listed < 0.5
    decided.abstention[is_name] = Abstention.NAME

    # A small letter shows that "coffee" is no company's name, whatever the topic.
    is_caseless = reading.reader.case(occurrences.start) == Case.UNKNOWN
    things = np.flatnonzero((kind == SenseKind.THING) & is_caseless & (listed > 0))
    things = things[reading.has_topic(occurrences[things]) & ~_is_common_noun(reading.analysis, occurrences[things])]
    if len(things):
        fit = reading.fit(occurrences[things], sense_vectors(things))
        decided.abstention[things[fit < _MIN_FIT_OF_THING]] = Abstention.NO_FIT
    if occurrences.certainty is not None:
        # A name keeps its confidence, since a rule may overrule the abstention.
        decided.confidence[:] *= occurrences.certainty * np.where(is_name, np.float32(1), listed)


def allow_for_unlisted(decided: Decisions, unlisted: Floats, advice: Advice, inventory: Inventory) -> None:
    """Adjust the decisions, in place, for `unlisted`: each occurrence's log odds that none of a user's senses is right.

    The confidence in a listed sense falls. Above even odds, a use gets the catch-all sense `other`, or an abstention if
    its word has none. A rule's vote for the decided sense lowers the log odds; a vote for no listed sense adds to them,
    from zero at least.
    """
    voted = advice.unlisted > 0
    unlisted[voted] = np.maximum(unlisted[voted], 0) + advice.unlisted[voted]
    for boosts in advice.boosts[advice.first_rule :]:
        if len(boosts.row):
            agrees = boosts.sense == decided.sense[boosts.row]
            unlisted[boosts.row[agrees]] -= boosts.log_odds[agrees]
    unlisted[advice.examples.row] = MIN_UNLISTED_LOG_ODDS
    probability = sigmoid(np.maximum(unlisted, MIN_UNLISTED_LOG_ODDS))
    is_other = inventory.is_other[decided.sense]
    decided.confidence[:] = (1 - probability) * decided.confidence + probability * is_other

    rows = ((unlisted > 0) & ~is_other).nonzero()[0]
    if not len(rows):
        return
    other = inventory.other_of_group[inventory.sense_group[decided.sense[rows]]]
    has_other = other >= 0
    decided.abstention[rows[~has_other]] = Abstention.NO_FIT
    rows = rows[has_other]
    decided.sense[rows] = other[has_other]
    decided.confidence[rows] = probability[rows]


@dataclass(frozen=True)
class JudgedLabel:
    """A label that was checked against an answer: the gold of `--dev`, an audit, or a question drawn at random."""

    lemma: str  # empty if the answer is to inform no word's offset
    confidence: float  # before any recalibration
    right: bool  # whether the answer agrees with the label
    word_was_picked: bool = False  # perhaps for being bad, so that the answer tells nothing of other words
    known: float = 1.0  # the probability that the answer is no guess
    choices: int = 1  # the number of labels that a guess is among


@dataclass(frozen=True)
class Recalibration:
    """Platt scaling of the confidence, with an offset for each word. Words are hashed, so it survives an edit."""

    slope: float
    offset: float
    lemma: Ints  # (words,) sorted hashes
    lemma_offset: Floats  # (words,)

    @staticmethod
    def fit(labels: Sequence[JudgedLabel]) -> "Recalibration":
        """Fit the MAP Platt scaling of the confidence to labels that were judged right or wrong.

        The shared slope and offset ignore words that were picked for checking, as they may be unusually bad. Each
        word's own offset is then fitted to all the labels.
        """
        from scipy.optimize import minimize  # slow to import, and tagging never needs it

        lemmas, word = np.unique(hash_strings([label.lemma for label in labels]), return_inverse=True)
        logits = log_odds(np.array([label.confidence for label in labels]))
        right = np.array([label.right for label in labels])
        variance = np.repeat(_PRIOR_DEVIATIONS, [1, 1, len(lemmas)]) ** 2
        known = np.array([label.known for label in labels])
        lucky_guess = (1 - known) / np.array([label.choices for label in labels])
        has_word = np.array([bool(label.lemma) for label in labels])

        def loss(change: Floats, weights: Array) -> tuple[float, Floats]:
            scaled = (1 + change[0]) * logits + change[1] + change[2:][word] * has_word
            probability = sigmoid(scaled.clip(-30, 30))
            agrees = known * probability + lucky_guess
            likelihood = np.where(right, agrees, 1 - agrees)
            error = np.where(right, -1, 1) * known * probability * (1 - probability) / likelihood * weights
            log_loss = -np.log(likelihood) @ weights
            gradient = np.concatenate([[error @ logits, error.sum()], np.bincount(word, error * has_word)])
            return log_loss + change @ (change / variance) / 2, gradient + change / variance

        def fitted(weights: Array, shared_bounds: list[tuple[float | None, float | None]]) -> Floats:
            bounds = [*shared_bounds, *[(None, None)] * len(lemmas)]
            return minimize(loss, np.zeros(len(variance)), (weights,), "L-BFGS-B", jac=True, bounds=bounds).x

        is_sample = np.array([not label.word_was_picked for label in labels])
        shared = fitted(is_sample, [(_MIN_SLOPE - 1, None), (None, None)])[:2]
        change = fitted(np.ones(len(labels)), [(value, value) for value in shared]).round(4)
        return Recalibration(1 + float(change[0]), float(change[1]), lemmas, change[2:])

    def _offsets(self, lemma_hashes: Ints) -> Floats:
        return self.offset + np.append(self.lemma_offset, 0)[find(self.lemma, lemma_hashes)]

    def estimated(self, item: Item) -> float:
        """Return a review item's confidence with this recalibration undone: what the model alone estimated."""
        scaling = PlattScaling(self.slope, self._offsets(hash_strings([item.lemma])))
        return round(float(scaling.undone(np.array(item.confidence), np.array(0))), 4)

    def of_senses(self, inventory: Inventory) -> PlattScaling:
        """Return this recalibration as a Platt scaling with an offset for each sense of the inventory."""
        return PlattScaling(self.slope, self._offsets(hash_strings(inventory.lemma))[inventory.sense_group])


RECALIBRATION = ModelPart("recalibration", Recalibration)
