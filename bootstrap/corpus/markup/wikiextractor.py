"""WikiExtractor's output: plain text between lines of `<doc ...>` and `</doc>`."""

import io
import re
from collections.abc import Iterator
from xml.sax.saxutils import unescape

from .. import limits
from ..delimited import Record
from ..source import Source
from ..streams import count_lines, too_long, whole_lines

_TAG = re.compile(r"<(?:doc[ >]|/doc>)[^\r\n]*(?:\r\n?|\n)?")
_ATTRIBUTE = re.compile(r'(\w{1,100})="(.*?)"(?= \w+="|>\s*$)')
_LONGEST_TAG = 10_000


def _attributes(tag: str) -> dict[str, str]:
    return {name: unescape(value, {"&quot;": '"'}) for name, value in _ATTRIBUTE.findall(tag[:_LONGEST_TAG])}


def _tags_and_text(blocks: Iterator[str]) -> Iterator[tuple[int, bool, str]]:
    """The lines that are tags, and the text between them: a line number, whether it is a tag, and the text.

    An empty tag ends the file.
    """
    number = 1
    for block in whole_lines(blocks):
        done = 0
        for tag in _TAG.finditer(block):
            if tag.start() == 0 or block[tag.start() - 1] in "\r\n":
                if text := block[done : tag.start()]:
                    yield number, False, text
                number += count_lines(text)
                yield number, True, tag[0]
                number += 1
                done = tag.end()
        if text := block[done:]:
            yield number, False, text
            number += count_lines(text)
    yield number, True, ""


def read(source: Source) -> Iterator[Record]:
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
            for place, line in enumerate(io.StringIO(text, newline=""), number):
                if not line.isspace():
                    source.report(place, "text outside any <doc> is skipped; move it to a file of its own", True)
