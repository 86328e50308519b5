"""Read WikiExtractor's output: plain text between lines of `<doc ...>` and `</doc>`."""

import io
import re
from collections.abc import Iterator
from xml.sax.saxutils import unescape

from .. import limits
from ..decoding import SourceFile
from ..lines import count_lines, whole_lines
from ..problems import too_long
from ..records import Record

_TAG = re.compile(r"<(?:doc[ >]|/doc>)[^\r\n]*(?:\r\n?|\n)?")
_ATTRIBUTE = re.compile(r'(\w{1,100})="(.*?)"(?= \w+="|>\s*$)')
_LONGEST_TAG = 10_000


def _attributes(tag: str) -> dict[str, str]:
    return {name: unescape(value, {"&quot;": '"'}) for name, value in _ATTRIBUTE.findall(tag[:_LONGEST_TAG])}


def _tags_and_text(blocks: Iterator[str]) -> Iterator[tuple[int, bool, str]]:
    """Yield (line number, is a tag, text) for each `<doc>` or `</doc>` line, and for the text between them.

    An empty tag marks the end of the file.
    """
    number = 1
    for block in whole_lines(blocks):
        done = 0
        for tag in _TAG.finditer(block):
            if tag.start() == 0 or block[tag.start() - 1] in "\r\n":
                text = block[done : tag.start()]
                if text:
                    yield number, False, text
                number += count_lines(text)
                yield number, True, tag[0]
                number += 1
                done = tag.end()
        text = block[done:]
        if text:
            yield number, False, text
            number += count_lines(text)
    yield number, True, ""


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each `<doc>` as a record, with the tag's attributes as its fields."""
    fields: dict[str, str] | None = None  # of the open <doc>
    body: list[str] = []
    size = 0
    first_line = 0
    for number, is_tag, text in _tags_and_text(source.text()):
        if is_tag:
            if fields is not None:
                if not text.startswith("</doc>"):
                    problem = "a <doc> is never closed, so its end may be missing; extract it again"
                    source.report(number - 1, problem, True)
                yield first_line, fields | {source.options.text_field: "".join(body)}
            fields = _attributes(text) if text.startswith("<doc") else None
            body = []
            size = 0
            first_line = number
        elif fields is not None:
            body.append(text)
            size += len(text)
            if size > limits.RECORD:
                raise too_long(first_line)
        elif not text.isspace():
            for line_number, line in enumerate(io.StringIO(text, newline=""), number):
                if not line.isspace():
                    source.report(line_number, "text outside any <doc> is skipped; move it to a file of its own", True)
