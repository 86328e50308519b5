"""The interface of a source of evidence, and the list of those that a model may have besides its rules."""

import pkgutil
from dataclasses import dataclass
from typing import Protocol

from ..core.reporter import Reporter
from ..inventory.occurrences import Occurrences
from .model_parts import StoredParts
from .scoring import Reading
from .votes import Boosts, Rule, Votes

# To add a source, add the line of its `EvidenceLoader` here. The sources' log odds are added in this order.
SOURCES = [
    "sensegrow.bootstrap.evidence.encoder.encoder:load_encoder",
    "sensegrow.bootstrap.evidence.proper:load_proper_names",
    "sensegrow.bootstrap.evidence.adaptation:load_substitutes",
]


class Evidence(Protocol):
    """A source of evidence: anything that adds log odds to the base scores of senses."""

    @property
    def name(self) -> str:
        """The source's name in explanations, and the key of its fitted weight in `Trust`."""

    @property
    def costly(self) -> bool:
        """Whether the source is too slow for a whole corpus, so that the rounds use its stored scores on a sample."""

    def boosts(self, reading: Reading, occurrences: Occurrences, /) -> Boosts:
        """Return the log odds to add to the senses of the occurrences, which are in text order."""


class EvidenceLoader(Protocol):
    """A function that loads one source of evidence from a model."""

    def __call__(self, model: StoredParts, threads: int, reporter: Reporter, /) -> Evidence | None:
        """Return the source, or None if the model lacks it. Slow work may use `threads`, and report its progress."""


def load_sources(model: StoredParts, threads: int, reporter: Reporter) -> list[Evidence]:
    """Load each registered source of evidence that the model has."""
    loaders: list[EvidenceLoader] = [pkgutil.resolve_name(name) for name in SOURCES]
    sources = [load(model, threads, reporter) for load in loaders]
    return [source for source in sources if source]


@dataclass(frozen=True)
class RuleEvidence:
    """Adapts a rule to the `Evidence` interface: each vote adds the rule's weight to its sense's log odds."""

    rule: Rule
    costly = False

    @property
    def name(self) -> str:
        return self.rule.name

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        votes = self.rule.votes(reading.analysis, occurrences) if self.rule.weight else Votes()
        return Boosts.weighing(votes, self.rule.weight)
