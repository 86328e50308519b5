"""What a rule or any other evidence says about occurrences."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

import numpy as np

from ..analysis.analysis import Analysis
from ..core.arrays import Array
from ..core.reporter import amount
from ..inventory.occurrences import Occurrences
from .model_parts import ModelPart


def _none() -> Array:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Votes:
    """One rule's votes, at most one for an occurrence. Where it has none, it abstains."""

    row: Array = field(default_factory=_none)  # index into the occurrences
    sense: Array = field(default_factory=_none)  # index into the inventory
    _: KW_ONLY
    unlisted: Array = field(default_factory=_none)  # the occurrences that it says have none of the listed senses
    errors: int = 0  # the occurrences on which the rule failed
    error: str = ""  # one of those failures

    @staticmethod
    def of(senses: Array) -> "Votes":
        """Votes from a sense for each occurrence, which is negative where the rule abstains."""
        row = np.flatnonzero(senses >= 0)
        return Votes(row, senses[row])


@dataclass(frozen=True)
class Boosts(Votes):
    """Log odds to add to single senses of single occurrences. An occurrence may have one for each of its senses."""

    log_odds: Array = field(default_factory=_none)

    @staticmethod
    def weighing(votes: Votes, weight: float) -> "Boosts":
        return Boosts(**vars(votes), log_odds=np.full(len(votes.row), weight, np.float32))

    @staticmethod
    def join(parts: Sequence["Boosts"]) -> "Boosts":
        """The boosts of all the parts, sorted by row."""
        row, sense, log_odds = (
            np.concatenate([_none(), *(getattr(part, name) for part in parts)]) for name in ("row", "sense", "log_odds")
        )
        order = np.argsort(row, kind="stable")
        return Boosts(row[order], sense[order], log_odds[order].astype(np.float32))

    def among(self, chosen: Array) -> "Boosts":
        """The boosts of the occurrences that these flags choose, with the rows counted among those."""
        kept = chosen[self.row]
        return Boosts(np.searchsorted(np.flatnonzero(chosen), self.row[kept]), self.sense[kept], self.log_odds[kept])


@dataclass(frozen=True)
class LearnedWeights:
    """What was learned of the rules that the user gave no weight, by their names."""

    weight: dict[str, float]
    right: dict[str, float]  # the estimated share of the votes, for those that had any

    @staticmethod
    def of(names: Sequence[str], weights: Array, right: Array) -> "LearnedWeights":
        shares = zip(names, right.round(2).tolist(), strict=True)
        return LearnedWeights(
            dict(zip(names, weights.round(1).tolist(), strict=True)),
            {name: share for name, share in shares if not np.isnan(share)},
        )


LEARNED = ModelPart("learned", LearnedWeights)


def failure_message(rule: str, errors: int, error: str) -> str:
    return f'the rule "{rule}" failed on {amount(errors, "occurrence")}, and abstained there ({error})'


class Rule(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float:
        """The log odds that a vote adds."""

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes: ...
