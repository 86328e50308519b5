"""The records that the HTML report holds for each word.

The page's scripts read these records by the names or the order of their fields.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

UNLISTED_LINES = 8  # quoted for a word, of its occurrences that fit no listed sense
_SIDE = 44  # characters of context on each side of an occurrence

Sides = tuple[str, str, str]  # the text before an occurrence, the occurrence, and the text after it


class Line(NamedTuple):
    """A concordance line of the report."""

    before: str
    occurrence: str
    after: str
    confidence: float
    id: str  # of its row, if the page can correct it; otherwise ""


def sides(text: str, start: int, end: int, width: int = _SIDE) -> Sides:
    """Return (left context, `text[start:end]`, right context), each context cut between words to fit `width`."""
    before = text[max(start - width, 0) : start]
    after = text[end : end + width]
    if start > width and " " in before:
        before = before.partition(" ")[2]
    if end + width < len(text):
        after = after.rpartition(" ")[0] or after
    return before, text[start:end], after


@dataclass
class SenseDetail:
    """The counts, keywords and concordance lines of one sense."""

    name: str
    gloss: str
    rows: int
    seen: int  # occurrences in the scanned text
    keywords: list[str] = field(default_factory=list)
    high: list[Line] = field(default_factory=list)  # the most confident
    low: list[Line] = field(default_factory=list)  # the least confident


@dataclass
class Confused:
    """Two senses that the model confuses, for the report.

    With `by_gold`, `sense` was predicted where `rival` is right. Otherwise they are the best and the second best sense
    of occurrences that the model is unsure of.
    """

    sense: str
    rival: str
    count: int
    by_gold: bool
    lines: list[Line]


@dataclass
class WordDetail:
    """A word's section of the report."""

    lemma: str
    senses: list[SenseDetail]
    estimate: float | None = None  # of its accuracy: the mean confidence of the occurrences that were seen
    confused: list[Confused] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)  # by which a search finds it too
    unlisted: list[Line] = field(default_factory=list)  # that fit none of a user's senses
