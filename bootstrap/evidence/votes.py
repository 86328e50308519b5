"""The votes of rules and of a user's teacher, the log odds that votes become, and the weights learned for them."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..analysis.analysis import Analysis
from ..core.arrays import Array, Floats, Ints, Mask, find, ranges
from ..core.reporter import amount
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .model_parts import ModelPart, StoredParts


def _empty() -> Array:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Votes:
    """One rule's votes for senses, at most one for each occurrence. The rule abstains on the other occurrences."""

    row: Ints = field(default_factory=_empty)  # (votes,) index into the occurrences
    sense: Ints = field(default_factory=_empty)  # (votes,) index into the inventory's senses
    _: KW_ONLY
    unlisted: Ints = field(default_factory=_empty)  # the occurrences that it says have none of the listed senses
    errors: int = 0  # the number of occurrences on which the rule failed
    error: str = ""  # the message of one of those failures

    @staticmethod
    def of(senses: Ints) -> "Votes":
        """Build votes from one sense for each occurrence, where a negative sense means that the rule abstains."""
        row = np.flatnonzero(senses >= 0)
        return Votes(row, senses[row])


@dataclass(frozen=True)
class Boosts(Votes):
    """Sparse additions to scores: each adds log odds to one sense of one occurrence, which may have several."""

    log_odds: Floats = field(default_factory=_empty)  # (boosts,)

    @staticmethod
    def weighing(votes: Votes, weight: float) -> "Boosts":
        """Turn each vote into a boost of `weight` log odds."""
        return Boosts(**vars(votes), log_odds=np.full(len(votes.row), weight, np.float32))

    @staticmethod
    def of_all_senses(inventory: Inventory, rows: Ints, groups: Ints, log_odds: Floats) -> "Boosts":
        """Boost every sense of the occurrences `rows`, which are of `groups`. `log_odds` lists them row by row."""
        sizes = inventory.sizes[groups]
        return Boosts(np.repeat(rows, sizes), ranges(inventory.sense_offsets[groups], sizes), log_odds)

    @staticmethod
    def join(parts: Sequence["Boosts"]) -> "Boosts":
        """Concatenate several sources' boosts of the same occurrences, and sort them by row."""
        row = np.concatenate([_empty(), *(part.row for part in parts)])
        sense = np.concatenate([_empty(), *(part.sense for part in parts)])
        log_odds = np.concatenate([_empty(), *(part.log_odds for part in parts)])
        order = np.argsort(row, kind="stable")
        return Boosts(row[order], sense[order], log_odds[order].astype(np.float32))

    def among(self, chosen: Mask) -> "Boosts":
        """Keep the boosts of the occurrences in the mask `chosen`, and renumber the rows to index that subset."""
        kept = chosen[self.row]
        return Boosts(np.searchsorted(np.flatnonzero(chosen), self.row[kept]), self.sense[kept], self.log_odds[kept])


class Rule(Protocol):
    """A labelling function: it votes for one sense of an occurrence, or abstains."""

    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float:
        """The log odds that a vote adds."""

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes: ...


def failure_message(rule: str, errors: int, error: str) -> str:
    """Return the warning for a rule that failed on `errors` occurrences, quoting one `error`."""
    return f'the rule "{rule}" failed on {amount(errors, "occurrence")}, and abstained there ({error})'


@dataclass(frozen=True)
class TeacherVotes:
    """The labels that a user's teacher function gave. Senses are stored by name, so inventory edits keep them valid."""

    repeat: Ints  # (answers,) the sorted deduplication keys of the answered occurrences
    lemma: pa.Array  # (answers,)
    pos: Ints  # (answers,)
    sense: pa.Array  # (answers,) null for "do not know" and "none of them"
    weight: float  # the log odds that an answer adds, from the teacher's estimated reliability
    none_of_them: Mask | None = None  # (answers,) those that say that no sense fits; None if there are none

    @property
    def unlisted_keys(self) -> Ints:
        """The sorted deduplication keys of the occurrences that the teacher says have none of the listed senses."""
        return self.repeat[:0] if self.none_of_them is None else self.repeat[self.none_of_them]

    def senses_in(self, inventory: Inventory) -> Ints:
        """Return the inventory's index of each answer's sense, or -1 if the word has no sense of that name."""
        indices = np.full(len(self.repeat), -1)
        answers = zip(self.lemma.to_pylist(), self.pos.tolist(), self.sense.to_pylist(), strict=True)
        for row, (lemma, pos, name) in enumerate(answers):
            for group in inventory.groups(lemma, pos)[:1]:
                senses = inventory.senses(group)
                names = inventory.sense[senses].to_pylist()
                indices[row] = senses.start + names.index(name) if name in names else -1
        return indices


TEACHER = ModelPart("teacher", TeacherVotes)


@dataclass(frozen=True)
class AnsweredSentences:
    """The sentence of each answer in `TeacherVotes`, in the same order, with the span of the target word."""

    text: pa.Array  # (answers,)
    start: Ints  # (answers,)
    end: Ints  # (answers,)


ANSWERED = ModelPart("answered", AnsweredSentences)


def is_taught(model: StoredParts) -> bool:
    """Tell whether the model has labels from a user's teacher function that does better than guessing."""
    votes = model.get(TEACHER)
    return votes is not None and votes.weight > 0


@dataclass(frozen=True)
class TeacherRule:
    """A `Rule` that repeats a teacher's answers: it votes on the occurrences that the teacher has labelled."""

    answers: TeacherVotes
    inventory: Inventory
    weight: float
    name: str = TEACHER.name
    closed: bool = False  # the user says that no use is unlisted, which overrules "none of them"

    @cached_property
    def _senses(self) -> Ints:
        return np.append(self.answers.senses_in(self.inventory), -1)  # the last is for an occurrence with no answer

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        keys = analysis.text.dedup_keys(occurrences.start)
        sense = self._senses[find(self.answers.repeat, keys)]
        votes = Votes.of(np.where(self.inventory.sense_group[sense] == occurrences.group, sense, -1))
        if self.closed:
            return votes
        return replace(votes, unlisted=np.flatnonzero(np.isin(keys, self.answers.unlisted_keys)))


@dataclass(frozen=True)
class LearnedWeights:
    """The weight and the accuracy that were estimated for each rule to which the user gave no weight, by its name."""

    weight: dict[str, float]
    right: dict[str, float]  # the estimated share of its votes that are correct, for each rule that voted

    @staticmethod
    def of(names: Sequence[str], weights: Floats, accuracies: Floats) -> "LearnedWeights":
        """Round the rules' estimates for storing. The accuracy of a rule that never voted is NaN, and is left out."""
        rounded = zip(names, accuracies.round(2).tolist(), strict=True)
        return LearnedWeights(
            dict(zip(names, weights.round(1).tolist(), strict=True)),
            {name: accuracy for name, accuracy in rounded if not np.isnan(accuracy)},
        )


LEARNED = ModelPart("learned", LearnedWeights)

# By the name of a source or a rule: the factor on its log odds, and how far the word's answers determine that (0 to 1).
TrustOfWord = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Trust:
    """The stacking weight of each rule and source of evidence, fitted to the answers about each word.

    Words and sources are keyed by name, so the weights stay valid when the inventory is edited.
    """

    by_word: dict[str, TrustOfWord] = field(default_factory=dict)

    @staticmethod
    def join(parts: Iterable["Trust"]) -> "Trust":
        """Merge the weights of several sets of words. For a word that is in two parts, the later wins."""
        by_word = {word: trust for part in parts for word, trust in part.by_word.items()}
        return Trust(dict(sorted(by_word.items())))

    def only(self, words: set[str]) -> "Trust":
        """Keep only the weights of these words."""
        return Trust({word: trust for word, trust in self.by_word.items() if word in words})

    def factors(self, inventory: Inventory) -> dict[str, Floats]:
        """Return, by source of evidence, the (groups,) factors on its log odds for each word, with partial pooling.

        As far as a word's labelled answers leave a factor undetermined, it follows the mean over the run's words.
        """
        if not self.by_word:
            return {}
        words = [self.by_word.get(inventory.name(group), {}) for group in range(len(inventory.lemma))]
        factors = {}
        for source in {name for trust in words for name in trust}:
            fitted, determined = np.array([trust.get(source, (1, 0)) for trust in words]).T
            pooled_shift = (fitted - 1).sum() / (determined.sum() + 1)
            factors[source] = np.maximum(fitted + (1 - determined) * pooled_shift, 0).astype(np.float32)
        return factors


TRUST = ModelPart("trust", Trust)
