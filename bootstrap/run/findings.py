"""The diagnostics of bootstrapping rounds, such as rule statistics and drifted words, as the manifest stores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

EXAMPLES_OF_A_RULE = 3


@dataclass(frozen=True)
class FrozenWord:
    """A word whose labels showed semantic drift, and which so keeps its first rows and gains no more."""

    group: int
    word: str
    round: int
    why: str
    reverted: bool  # to the gloss model, because its classifier is what drifted


@dataclass(frozen=True, order=True)
class RuleExample:
    """An occurrence that a rule voted on, quoted for the report."""

    id: str
    text: str
    start: int
    end: int
    sense: str  # that the rule voted for
    decided: str  # the sense that the tagger chose


@dataclass(frozen=True)
class RuleFigures:
    """How often one rule voted in some text, and how its votes compare with other rules' and the decisions."""

    name: str
    weight: float
    votes: int = 0
    overlap: int = 0  # of its votes, those where another rule votes too
    conflict: int = 0  # and for another sense
    followed: int = 0  # those that became the decision
    errors: int = 0
    error: str = ""  # one of them
    examples: Sequence[RuleExample] = ()
    reliability: float | None = None  # where its weight was learned: the estimated share of right votes

    def __add__(self, other: "RuleFigures") -> "RuleFigures":
        counts = {
            name: getattr(self, name) + getattr(other, name)
            for name in ("votes", "overlap", "conflict", "followed", "errors")
        }
        examples = sorted({*self.examples, *other.examples})[:EXAMPLES_OF_A_RULE]
        return replace(self, **counts, error=max(self.error, other.error), examples=examples)


@dataclass(frozen=True)
class WithheldWord:
    """A word on which the tagger often abstains, since it is a name or fits none of its senses."""

    word: str
    occurrences: int
    names: int
    no_fit: int
    keywords: Sequence[str] = ()  # of the uses that fit none of a user's senses

    @property
    def share(self) -> float:
        return (self.names + self.no_fit) / self.occurrences


@dataclass(frozen=True)
class WeakSpot:
    """Senses of one word whose labels are scarce or unreliable, with the problem and advice for the user."""

    kind: str  # collapsed, confused, starved or doubtful
    word: str
    senses: Sequence[str]
    rows: int  # of those senses
    precision: float | None  # estimated, of the predictions of those senses; None if there are none
    problem: str
    next_step: str


@dataclass(frozen=True)
class ClassFigures:
    """The counts and the estimated precision of one class, in a run of whole texts."""

    label: str
    rows: int
    texts: int  # of the corpus that it is the best class of, however doubtful
    precision: float | None  # estimated, of those


@dataclass(frozen=True)
class Findings:
    """The diagnostics of the round that made the labels: rule statistics, frequent abstentions and weak senses."""

    round: int = 0
    occurrences: int = 0
    rules: Sequence[RuleFigures] = field(default_factory=list)
    withheld: Sequence[WithheldWord] = field(default_factory=list)
    weak_spots: Sequence[WeakSpot] = field(default_factory=list)
    classes: Sequence[ClassFigures] = field(default_factory=list)  # of a run of whole texts
    to_review: int = 0  # the texts that wait in its sheet
