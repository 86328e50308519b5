"""What a reader tells of a file: the text that it could not read, and the text that it left out on purpose."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

# A line number, what is wrong there, and whether text is lost by it.
Report = Callable[[int | None, str, bool], None]


class Harm(Enum):
    NONE = "a remark"
    SKIPPED = "a file that holds no text"
    LOST = "text that could not be read"
    UNOPENED = "a file that may be readable another time"


@dataclass(frozen=True)
class Problem:
    source: str
    line: int | None  # None for the whole file
    what: str
    harm: Harm
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.source}{'' if self.line is None else f', {self.unit} {self.line}'}: {self.what}"


def visible_length(text: str) -> int:
    """The number of characters, without spaces, tabs and line ends. Shares of a file's text are measured so."""
    length = len(text)
    for space in " \n\t\r":
        if space in text:
            length -= text.count(space)
    return length


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


@dataclass(frozen=True)
class LeftOut:
    """How much of one file's text is no prose, and was left out on purpose. All counts are of `visible_length`."""

    source: str
    read: int
    reasons: dict[str, int]  # such as {"navigation": 120}

    @property
    def characters(self) -> int:
        return sum(self.reasons.values())

    @property
    def share(self) -> float:
        return self.characters / (self.characters + self.read)

    def __str__(self) -> str:
        whole = self.characters + self.read
        largest_first = sorted(self.reasons.items(), key=lambda reason: -reason[1])
        parts = ", ".join(f"{reason} {_percent(size / whole)}" for reason, size in largest_first)
        return f"{_percent(self.share)} of the text of {self.source} ({parts})"
