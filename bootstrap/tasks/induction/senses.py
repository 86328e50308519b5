"""What induction found, as a run stores it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Snippet:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Nearest:
    """The WordNet sense that is nearest to a cluster."""

    key: str
    definition: str
    cosine: float


@dataclass(frozen=True)
class InducedSense:
    name: str
    words: list[str] = field(default_factory=list)  # its keywords, the best first
    typical: list[Snippet] = field(default_factory=list)
    nearest: Nearest | None = None  # None for a sense that is new
    rows: int = 0
    substitutes: list[str] = field(default_factory=list)  # what could stand in the word's place, the best first

    @property
    def naming_words(self) -> list[str]:
        """The words that it is named by."""
        return self.substitutes or self.words

    @property
    def definition(self) -> str:
        return ", ".join(dict.fromkeys([*self.substitutes, *self.words]))


@dataclass(frozen=True)
class Point:
    """A sampled context on the word's map, which runs from 0 to 1."""

    x: float
    y: float
    sense: int
    snippet: Snippet


@dataclass(frozen=True)
class InducedWord:
    lemma: str
    pos: str  # empty for any
    forms: list[str]  # empty for the lemma's inflections
    senses: list[InducedSense]
    points: list[Point] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.lemma}.{self.pos}" if self.pos else self.lemma

    @property
    def rows(self) -> int:
        return sum(sense.rows for sense in self.senses)
