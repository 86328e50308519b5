"""As earlier releases read it: a Markdown file as one document, with spaces for what is not prose."""

import io
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from ..delimited import Record
from ..source import Source
from ..streams import whole_text

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]+[\w-]+ ?[:=].*?[\r\n]\1[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
_NO_TEXT = re.compile(r"\s*<(?:script|style|pre|!--|\?)", re.IGNORECASE)  # other HTML is passed over as in any text


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def read(source: Source) -> Iterator[Record]:
    blocks = source.text()
    field = source.options.text_field
    text = whole_text(blocks)
    if front := _FRONT_MATTER.match(text):
        text = _blank(front[0]) + text[front.end() :]
    lines = list(io.StringIO(text, newline=""))
    for token in MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline").parse(text):
        is_code = token.type in ("fence", "code_block", "definition")
        if token.map and (is_code or (token.type == "html_block" and _NO_TEXT.match(token.content))):
            lines[slice(*token.map)] = map(_blank, lines[slice(*token.map)])
    yield 1, {field: "".join(lines)}
