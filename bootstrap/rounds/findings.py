"""What scoring notices beside the senses: how each rule votes, and where the tagger abstains."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bootstrap.arrays import Array
from bootstrap.decisions import Abstention, Decisions
from bootstrap.inventory.inventory import Inventory
from bootstrap.storage.labels import Places
from bootstrap.votes import Votes

_EXAMPLES = 3
# A word is listed if this share of its occurrences is withheld, and this many; the commonest words first.
_COMMON_SHARE, _FEWEST_WITHHELD, _MOST_LISTED = 0.2, 2, 500


@dataclass(frozen=True, order=True)
class Example:
    id: str
    text: str
    start: int
    end: int
    sense: str  # that the rule voted for
    decided: str


@dataclass(frozen=True)
class RuleFigures:
    name: str
    weight: float
    votes: int = 0
    overlap: int = 0  # of its votes, those where another rule votes too
    conflict: int = 0  # and for another sense
    followed: int = 0  # those that became the decision
    errors: int = 0
    error: str = ""  # one of them
    examples: Sequence[Example] = ()

    def __add__(self, other: "RuleFigures") -> "RuleFigures":
        counts = {
            name: getattr(self, name) + getattr(other, name)
            for name in ("votes", "overlap", "conflict", "followed", "errors")
        }
        examples = sorted({*self.examples, *other.examples})[:_EXAMPLES]
        return replace(self, **counts, error=self.error or other.error, examples=examples)


def _examples(votes: Votes, places: Places, ids: Array, decided: Decisions, inventory: Inventory) -> list[Example]:
    """Those with the lowest ids, which are a random sample."""
    own = ids[votes.row]
    chosen = np.sort(np.argpartition(own, min(_EXAMPLES, len(own)) - 1)[:_EXAMPLES])
    rows = votes.row[chosen]
    texts, start, end = places.in_sentences(rows)
    senses = (inventory.sense.take(each).to_pylist() for each in (votes.sense[chosen], decided.sense[rows]))
    return list(map(Example, (f"{each:016x}" for each in own[chosen].tolist()), texts, start, end, *senses))


def rule_figures(
    weights: dict[str, float],
    votes: Sequence[Votes],
    places: Places,
    ids: Array,
    decided: Decisions,
    inventory: Inventory,
) -> list[RuleFigures]:
    voters = np.zeros(len(ids), np.int32)
    lowest = np.full(len(ids), len(inventory.sense))
    highest = np.full(len(ids), -1)
    for each in votes:
        voters[each.row] += 1
        lowest[each.row] = np.minimum(lowest[each.row], each.sense)
        highest[each.row] = np.maximum(highest[each.row], each.sense)
    return [
        RuleFigures(
            name,
            weight,
            votes=len(each.row),
            overlap=int((voters[each.row] > 1).sum()),
            conflict=int((lowest[each.row] != highest[each.row]).sum()),
            followed=int((decided.sense[each.row] == each.sense).sum()),
            errors=each.errors,
            error=each.error,
            examples=_examples(each, places, ids, decided, inventory) if len(each.row) else [],
        )
        for (name, weight), each in zip(weights.items(), votes, strict=True)
    ]


@dataclass(frozen=True)
class Withheld:
    """A word that is often a name, or fits none of its senses."""

    word: str
    occurrences: int
    names: int
    no_fit: int


@dataclass(frozen=True)
class Tally:
    given: Array  # (senses,) how often each was the decision, however doubtful
    outcomes: Array  # (groups, kinds of `Abstention`)

    @staticmethod
    def of(groups: Array, decided: Decisions, inventory: Inventory) -> "Tally":
        given = np.bincount(decided.sense[decided.abstention == Abstention.NONE], minlength=len(inventory.sense))
        cells = groups.astype(np.int64) * len(Abstention) + decided.abstention
        return Tally(
            given, np.bincount(cells, minlength=len(inventory.lemma) * len(Abstention)).reshape(-1, len(Abstention))
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.given + other.given, self.outcomes + other.outcomes)

    def withheld(self, inventory: Inventory) -> list[Withheld]:
        total = self.outcomes.sum(axis=1)
        withheld = total - self.outcomes[:, Abstention.NONE]
        groups = np.flatnonzero(withheld >= np.maximum(_COMMON_SHARE * total, _FEWEST_WITHHELD))
        return [
            Withheld(inventory.name(group), int(total[group]), *self.outcomes[group, Abstention.NAME :].tolist())
            for group in groups[np.argsort(-withheld[groups], kind="stable")[:_MOST_LISTED]]
        ]


@dataclass(frozen=True)
class Findings:
    """Of the round that made the labels."""

    round: int = 0
    occurrences: int = 0
    rules: Sequence[RuleFigures] = field(default_factory=list)
    withheld: Sequence[Withheld] = field(default_factory=list)
