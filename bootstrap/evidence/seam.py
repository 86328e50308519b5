"""The seam for evidence: anything that adds log odds to a sense's base score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..core.reporter import Reporter
from ..inventory.occurrences import Occurrences
from .model_parts import StoredParts
from .reading import Reading
from .votes import Boosts, Rule, Votes

T = TypeVar("T")


class Evidence(Protocol):
    @property
    def name(self) -> str:
        """The evidence's name in an explanation."""

    @property
    def costly(self) -> bool:
        """Whether this is a teacher: too slow for a corpus, so the rounds use its stored scores on a sample."""

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        """The log odds to add to the senses of `found`, which is in text order."""


# It is given a number of threads, and whom to show long work to. It gives None if the model has no such evidence.
LoadEvidence = Callable[[StoredParts, int, Reporter], Evidence | None]


@dataclass(frozen=True)
class RuleEvidence:
    """A rule as evidence: each vote adds the rule's weight."""

    rule: Rule
    costly = False

    @property
    def name(self) -> str:
        return self.rule.name

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        votes = self.rule.votes(reading.analysis, found) if self.rule.weight else Votes()
        return Boosts.weighing(votes, self.rule.weight)
