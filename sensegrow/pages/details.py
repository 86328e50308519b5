"""The records that the HTML report holds for each word.

The page's scripts read these records by the names or the order of their fields.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from sensegrow.pages.concordance import Line

FULL_LINES = 4  # the most sure lines, and unsure lines, that are quoted for a sense of a common word; others get one
UNLISTED_LINES = 8  # quoted for a word, of its occurrences that fit no listed sense
PAIRS = 2  # of confused senses, that are shown for a word
PAIR_LINES = 3


class SenseDetail(msgspec.Struct, array_like=True):
    """The counts, keywords and concordance lines of one sense."""

    name: str
    gloss: str
    rows: int
    seen: int  # occurrences in the scanned text
    keywords: Sequence[str] = ()
    high: Sequence[Line] = ()  # the most confident
    low: Sequence[Line] = ()  # the least confident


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
