"""Read Markdown. Whatever is not prose becomes spaces, so that offsets into the text are offsets into the file."""

import io
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..decoding import SourceFile
from ..lines import whole_text
from ..records import Record
from .prose import reads_as_prose

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]++[\w-]+ ?[:=].*?[\r\n]\1[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
# Any other HTML stays in the text, as it would in a plain text file.
_HTML_WITHOUT_PROSE = re.compile(
    r"<!--.*?(?:-->|(?P<open_comment>\Z))|<\?.*?(?:\?>|\Z)|<(?P<name>script|style|pre)\b.*?(?:</(?P=name)>|(?P<open>\Z))",
    re.IGNORECASE | re.DOTALL,
)
_NO_LINE_END = re.compile(r"[^\r\n]")
_INDENTED_PROSE = re.compile(r"[A-Z“\"][^{}=<>\[\]_$|\\#]*+")  # as a typist indents a paragraph
_MIN_WORDS = 10
_PARSER = MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline")


def _blanked(text: str, reason: str, source: SourceFile) -> str:
    """Replace everything but line ends with spaces, and count the text as left out for this reason."""
    source.leave_out(reason, text)
    return _NO_LINE_END.sub(" ", text)


def _is_code(block: Token) -> bool:
    """Return whether a block is code: fenced, or indented and not reading as prose."""
    if block.type != "code_block":
        return block.type == "fence"
    text = block.content.strip()
    return not (_INDENTED_PROSE.fullmatch(text) and reads_as_prose(text, _MIN_WORDS))


def _without_hidden_html(written: str, line: int, source: SourceFile) -> str:
    """Blank the comments, scripts, styles and `<pre>` in a block of HTML. Prose may follow them on the same line."""

    def blank(match: re.Match[str]) -> str:
        if match["open_comment"] is not None or match["open"] is not None:
            opened = f"<{match['name']}>" if match["name"] else "comment"
            source.report(line, f"a {opened} is never closed, so the text after it is not read; close it", True)
        return _blanked(match[0], "code" if match["name"] else "comments", source)

    return _HTML_WITHOUT_PROSE.sub(blank, written)


def read(source: SourceFile) -> Iterator[Record]:
    """Yield a Markdown file as one record, with its front matter, code, comments and link definitions blanked."""
    text = whole_text(source.text())
    front = _FRONT_MATTER.match(text)
    if front:
        text = _blanked(front[0], "metadata", source) + text[front.end() :]
    lines = list(io.StringIO(text, newline=""))
    for block in _PARSER.parse(text):
        is_link = block.type == "definition" and not block.meta["label"].startswith("^")  # "[^1]:" is a footnote
        if block.map is None or not (is_link or block.type == "html_block" or _is_code(block)):
            continue
        first, stop = block.map
        written = "".join(lines[first:stop])
        if block.type == "html_block":
            kept = _without_hidden_html(written, first + 1, source)
        else:
            kept = _blanked(written, "addresses of links" if is_link else "code", source)
        lines[first:stop] = [kept, *[""] * (stop - first - 1)]
    yield 1, {source.options.text_field: "".join(lines)}
