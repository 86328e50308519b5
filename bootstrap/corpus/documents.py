"""Documents, and the windows that long ones are cut into."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.hashing import hash_text

# The longest discourse, in characters: about ten pages.
WINDOW = 32_000
# Where a window ends, best first: after a paragraph, a sentence, a line or a word.
SPACED_BREAKS = tuple(map(re.compile, (r"\n[^\S\n]*\n", r"[.!?]\n+", r"[a-z]{4}[.!?] +", r"\n", r"\s")))
# The same, with the ends of sentences and clauses in scripts that have no spaces.
BREAKS = (*SPACED_BREAKS[:3], re.compile("[。！？។။།]+[」』”’）]*"), *SPACED_BREAKS[3:], re.compile("[，、；]"))
Breaks = Sequence[re.Pattern[str]]


def encodable(text: str) -> str:
    """The text with "?" for each lone surrogate, which UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def _line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@dataclass(frozen=True)
class Document:
    """A text that is one discourse."""

    text: str
    source: str = ""
    doc_id: str | None = None
    kept: tuple[str | None, ...] = ()  # the record's values for the fields of `--keep`
    offset: int = 0  # of a window in its whole document, in code points
    part: int = 0  # how many windows of that document come before it
    version: int = 0  # a hash of the whole record, if the record has an id of its own

    @cached_property
    def key(self) -> int:
        """A hash that the file's name, encoding and line ends do not change."""
        return hash_text(f"{self.doc_id or ''}\0{self.part}\0{_line_feeds(self.text)}")

    @property
    def entry(self) -> int:
        """The hash by which a run's ledger knows this document."""
        return self.key ^ self.version


def _window_end(text: str, breaks: Breaks) -> int | None:
    """Where the first window ends, or None if the whole text fits in one. CRLF counts as one character."""
    plain = _line_feeds(text)
    if len(plain) <= WINDOW:
        return None
    end = WINDOW
    for pattern in breaks:
        ends = [match.end() for match in pattern.finditer(plain, WINDOW // 2, WINDOW)]
        if ends:
            end = ends[-1]
            break
    for pair in re.finditer("\r\n", text) if "\r" in text else ():
        end += pair.start() < end
    return end


def windows(document: Document, more: Iterable[str] = (), breaks: Breaks = BREAKS) -> Iterator[Document]:
    """Cut a document, whose text goes on in `more`. The edges depend on the text alone."""
    pending = document.text
    offset = document.offset
    part = document.part
    enough = 2 * WINDOW + 2
    waiting: list[str] = []
    size = len(pending)
    for block in itertools.chain(more, [None]):
        waiting.append(block or "")
        size = size + len(waiting[-1])
        if size < 2 * enough and block is not None:
            continue
        pending = pending + "".join(waiting)
        start = 0
        while (block is None or len(pending) - start >= enough) and (
            length := _window_end(pending[start : start + enough], breaks)
        ):
            yield dataclasses.replace(document, text=pending[start : start + length], offset=offset + start, part=part)
            start = start + length
            part = part + 1
        pending = pending[start:]
        offset = offset + start
        waiting = []
        size = len(pending)
    yield (
        document if pending is document.text else dataclasses.replace(document, text=pending, offset=offset, part=part)
    )
