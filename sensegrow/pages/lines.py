"""The lines that the report quotes."""

from dataclasses import dataclass, field

SIDE = 44  # characters
UNLISTED_LINES = 8
_WHOLE = 300  # characters of a text that has no marked word

# Before, the occurrence, after, the confidence, and the row's id if it can be corrected.
Line = tuple[str, str, str, float, str]


def sides(text: str, start: int, end: int, width: int = SIDE) -> tuple[str, str, str]:
    """The text before an occurrence, the occurrence, and the text after it, cut between words."""
    before = text[max(start - width, 0) : start]
    after = text[end : end + width]
    before = before.partition(" ")[2] if start > width and " " in before else before
    after = after.rpartition(" ")[0] or after if end + width < len(text) else after
    return before, text[start:end], after


def whole(text: str) -> tuple[str, str, str]:
    return text if len(text) <= _WHOLE else text[:_WHOLE] + "…", "", ""


@dataclass
class SenseDetail:
    name: str
    gloss: str
    rows: int
    seen: int  # occurrences in the scanned text
    keywords: list[str] = field(default_factory=list)
    high: list[Line] = field(default_factory=list)
    low: list[Line] = field(default_factory=list)


@dataclass
class Confused:
    """Two senses of a word. By gold, `sense` was given where `rival` is right; otherwise the model wavers."""

    sense: str
    rival: str
    count: int
    by_gold: bool
    lines: list[Line]


@dataclass
class WordDetail:
    lemma: str
    senses: list[SenseDetail]
    estimate: float | None = None  # of its accuracy: the mean confidence of the occurrences that were seen
    confused: list[Confused] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)  # by which a search finds it too
    unlisted: list[Line] = field(default_factory=list)  # that fit none of a user's senses
