"""fastText's format for labelled texts: one on each line, with its labels as words such as `__label__billing`."""

import re
from collections.abc import Iterator

from .delimited import Record
from .streams import bare_lines

_PREFIX = "__label__"
_LABEL = re.compile(rf"{_PREFIX}(?<!\S{_PREFIX})(\S+)[ \t]*(?:, )?")  # fastText's own scripts put a comma after it
_LABEL_AT_AN_END = re.compile(rf"^{_PREFIX}\S+\s|\s{_PREFIX}\S+$")
_LINES_LOOKED_AT = 5


def looks_like_fasttext(start: str) -> bool:
    """Whether the first line starts or ends with a label, as do most of the first few."""
    if _PREFIX not in start:
        return False
    first_lines = [line.strip() for line in start.splitlines() if line.strip()][:_LINES_LOOKED_AT]
    labelled = [bool(_LABEL_AT_AN_END.search(line)) for line in first_lines]
    return labelled[0] and 2 * sum(labelled) > len(labelled)


def fasttext_records(blocks: Iterator[str]) -> Iterator[Record]:
    """Each line's `text` and `label`. That is a list where the line has several labels, and None where it has none."""
    for number, line in enumerate(bare_lines(blocks), 1):
        parts = _LABEL.split(line)
        labels = parts[1::2]
        text = "".join(parts[::2]).strip()
        if text or labels:
            yield number, {"text": text, "label": labels if len(labels) > 1 else next(iter(labels), None)}
