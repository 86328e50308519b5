"""What a reader reports about a file: errors, text that it could not read, and text that it left out on purpose."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from . import limits

# A reader calls this with a line number (None for the whole file), a message, and whether any text was lost.
Report = Callable[[int | None, str, bool], None]


class Unreadable(Exception):
    """A file, or the rest of it, cannot be read. The message gives the cause and the fix."""


class NotText(Unreadable):
    """A file holds something other than text, such as a picture."""


class Damaged(Unreadable):
    """A compressed file is truncated or corrupt from the current position on."""


def too_long(line: int) -> Unreadable:
    """Return the error to raise for a record, starting at this line, that exceeds `limits.RECORD`."""
    return Unreadable(
        f"the record at line {line} is longer than {limits.RECORD:,} characters, and the rest of the file is not "
        "read; split it, or give it as plain text"
    )


class Harm(Enum):
    """The severity of a problem with a file: a remark, a skipped file, lost text, or a failure to open it."""

    NONE = "a remark"
    SKIPPED = "a file that holds no text"
    LOST = "text that could not be read"
    UNOPENED = "a file that may be readable another time"


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file. `str` gives the message for the user."""

    source: str
    line: int | None  # None for the whole file
    what: str  # the cause and the fix
    harm: Harm
    unit: str = "line"  # what `line` counts: "line", "row" or "record"

    def __str__(self) -> str:
        if self.line is None:
            return f"{self.source}: {self.what}"
        return f"{self.source}, {self.unit} {self.line}: {self.what}"


def visible_length(text: str) -> int:
    """Count the characters of a text other than spaces, tabs and line ends."""
    length = len(text)
    for space in " \n\t\r":
        if space in text:
            length -= text.count(space)
    return length


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"


@dataclass(frozen=True)
class LeftOut:
    """How much of one file was deliberately skipped as not being prose, in characters other than white space."""

    source: str
    read: int  # characters that were kept
    reasons: dict[str, int]  # characters left out for each reason, such as {"navigation": 120}

    @property
    def characters(self) -> int:
        """The number of characters left out, for all reasons."""
        return sum(self.reasons.values())

    @property
    def share(self) -> float:
        """The fraction of the file's text that was left out."""
        return self.characters / (self.characters + self.read)

    def __str__(self) -> str:
        whole = self.characters + self.read
        largest_first = sorted(self.reasons.items(), key=lambda reason: -reason[1])
        parts = ", ".join(f"{reason} {_percent(size / whole)}" for reason, size in largest_first)
        return f"{_percent(self.share)} of the text of {self.source} ({parts})"
