"""What scoring notices beside the senses: how each rule votes, and where the tagger abstains."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..core.arrays import Array
from ..evidence.votes import LearnedWeights, Votes
from ..inventory.inventory import Inventory
from ..run.findings import EXAMPLES_OF_A_RULE, RuleExample, RuleFigures, WithheldWord
from ..tagging.decisions import Abstention, Decisions

# A word is listed if this share of its occurrences is withheld, and this many; the commonest words first.
_COMMON_SHARE = 0.2
_FEWEST_WITHHELD = 2
_MOST_LISTED = 500
# The same for a user's list, which can be mended.
_OF_USERS_SHARE = 0.05
_FEWEST_OF_USERS = 5


Quote = Callable[[Array], tuple[list[str], list[int], list[int]]]  # gives some occurrences' texts, starts and ends


def _examples(votes: Votes, quote: Quote, ids: Array, decided: Decisions, inventory: Inventory) -> list[RuleExample]:
    """Examples of a rule's votes: those with the lowest ids, which are a random sample."""
    own = ids[votes.row]
    chosen = np.sort(np.argpartition(own, min(EXAMPLES_OF_A_RULE, len(own)) - 1)[:EXAMPLES_OF_A_RULE])
    rows = votes.row[chosen]
    texts, start, end = quote(rows)
    senses = (inventory.sense.take(each).to_pylist() for each in (votes.sense[chosen], decided.sense[rows]))
    return list(map(RuleExample, (f"{each:016x}" for each in own[chosen].tolist()), texts, start, end, *senses))


def rule_figures(
    weights: dict[str, float],
    votes: Sequence[Votes],
    quote: Quote,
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
            examples=_examples(each, quote, ids, decided, inventory) if len(each.row) else [],
        )
        for (name, weight), each in zip(weights.items(), votes, strict=True)
    ]


def add_figures(some: Sequence[RuleFigures], others: Sequence[RuleFigures]) -> list[RuleFigures]:
    """Each rule's figures in two texts together."""
    return [one + other for one, other in zip(some, others, strict=True)]


def sum_of_figures(by_shard: Iterable[Sequence[RuleFigures]], learned: LearnedWeights | None) -> list[RuleFigures]:
    """Each rule's figures in all the text, with its reliability if its weight is a learned one."""
    right = learned.right if learned else {}
    return [replace(each, reliability=right.get(each.name)) for each in reduce(add_figures, list(by_shard) or [[]])]


@dataclass(frozen=True)
class Tally:
    given: Array  # (senses,) how often each was the decision, however doubtful
    outcomes: Array  # (groups, kinds of `Abstention`)
    confidence: Array | int = 0  # (senses,) the sum over those decisions, in ten-thousandths: integers add up exactly

    @staticmethod
    def of(groups: Array, decided: Decisions, inventory: Inventory) -> "Tally":
        answered = decided.abstention == Abstention.NONE
        senses = len(inventory.sense)
        given = decided.sense[answered]
        sure = np.rint(decided.confidence[answered] * 10_000)
        cells = groups.astype(np.int64) * len(Abstention) + decided.abstention
        outcomes = np.bincount(cells, minlength=len(inventory.lemma) * len(Abstention)).reshape(-1, len(Abstention))
        return Tally(np.bincount(given, None, senses), outcomes, np.bincount(given, sure, senses).astype(np.int64))

    @staticmethod
    def empty(inventory: Inventory) -> "Tally":
        """Return the tally of no occurrences."""
        return Tally.of(np.zeros(0, np.int64), Decisions.blank(0), inventory)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.given + other.given, self.outcomes + other.outcomes, self.confidence + other.confidence)

    def withheld(self, inventory: Inventory) -> list[WithheldWord]:
        total = self.outcomes.sum(axis=1)
        withheld = total - self.outcomes[:, Abstention.NONE]
        share, fewest = (_OF_USERS_SHARE, _FEWEST_OF_USERS) if inventory.custom else (_COMMON_SHARE, _FEWEST_WITHHELD)
        groups = np.flatnonzero(withheld >= np.maximum(share * total, fewest))
        return [
            WithheldWord(inventory.name(group), int(total[group]), *self.outcomes[group, Abstention.NAME :].tolist())
            for group in groups[np.argsort(-withheld[groups], kind="stable")[:_MOST_LISTED]]
        ]
