"""Documents, and the windows that long ones are cut into."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# The longest discourse, in characters: about ten pages.
WINDOW = 32_000
# Where a window ends, best first: after a paragraph, a sentence, a line or a word.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n|\r\r", r"[.!?][\r\n]+", r"[a-z]{4}[.!?] +", r"\n", r"\s")]


@dataclass(frozen=True)
class Document:
    """A text that is one discourse."""

    text: str
    source: str = ""
    doc_id: str | None = None
    kept: tuple[str | None, ...] = ()  # the record's values for the fields of `--keep`
    offset: int = 0  # of a window in its whole document, in code points


def _window_end(text: str, start: int) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, start + WINDOW // 2, start + WINDOW)]
        if ends:
            return ends[-1]
    return start + WINDOW


def windows(document: Document, more: Iterable[str] = ()) -> Iterator[Document]:
    """Cut a document, whose text goes on in `more`. The edges depend on the text alone."""
    pending, offset, blocks = document.text, document.offset, iter(more)
    while True:
        start = 0
        while len(pending) - start > WINDOW:
            end = _window_end(pending, start)
            yield dataclasses.replace(document, text=pending[start:end], offset=offset + start)
            start = end
        pending, offset = pending[start:], offset + start
        if (block := next(blocks, None)) is None:
            break
        pending += block
    yield document if pending is document.text else dataclasses.replace(document, text=pending, offset=offset)
