"""The readers of earlier releases, for the formats whose text is extracted differently today.

A stored run identifies its documents by their text, so the output of this module must never change.
"""

import codecs
import html
import io
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from . import limits
from .decoding import BOM_ENCODINGS, UTF_8, WINDOWS_1252, SourceFile
from .documents import SPACED_BREAKS
from .file_names import named_format
from .file_reader import FileReader
from .json_files import json_records, looks_like_json
from .lines import whole_text
from .markup.formats import PROSE, markup_format
from .problems import Damaged, Unreadable, too_long
from .records import Record

_BLOCK = 1 << 16  # bytes
_READ_AS_PLAIN_TEXT = ("warc", "mail", "captions", "tweets")
# Markers for a paragraph break and for an element to skip. Neither HTML nor XML can contain these characters.
_BREAK = "\0"
_LEFT_OUT = "\1"

_HTML_NOT_PROSE = {"script", "style", "noscript", "template", "pre", "svg", "math", "nav", "select", "textarea", "rt"}
_HTML_INLINE = (
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q ruby s samp small span strike "
    "strong sub time tt u var wbr"
)
_HTML_BOUNDARIES = (
    dict.fromkeys(_HTML_INLINE.split(), "") | dict.fromkeys(_HTML_NOT_PROSE, _LEFT_OUT) | {"br": " ", "img": " "}
)

_XML_RECORDS = {
    *("doc", "document", "article", "record", "item", "entry", "page", "post", "pubmedarticle", "text", "instance"),
}
_XML_TOKENS = {"w", "wf", "instance", "token", "tok", "pc", "c"}
_XML_NOT_PROSE = {
    *("id", "guid", "link", "url", "date", "pubdate", "lastbuilddate", "updated", "published", "timestamp", "author"),
    *("script", "style", "math", "teiheader", "journal-meta", "contrib-group", "ref-list", "answer"),
}
# Of these records, only these elements are prose.
_XML_PROSE_BY_RECORD = {"pubmedarticle": ("articletitle", "abstracttext"), "page": ("title", "text")}
_XML_CORPORA = {"corpus", "lexelt"}  # "text" and "instance" are records only in one of these

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*[\r\n]+[\w-]+ ?[:=].*?[\r\n]\1[ \t]*(?=[\r\n]|\Z)", re.DOTALL)
_HTML_WITHOUT_PROSE = re.compile(r"\s*<(?:script|style|pre|!--|\?)", re.IGNORECASE)  # other HTML stays in the text


def _is_windows_1252(block: bytes, as_utf_8: str) -> bool:
    """Return whether a block is valid Windows-1252, and has non-ASCII bytes of which none is valid UTF-8.

    `as_utf_8` is the block decoded as UTF-8 with replacement characters.
    """
    has_no_utf_8 = "\ufffd" in as_utf_8 and as_utf_8.replace("\ufffd", "").isascii()
    return has_no_utf_8 and "\ufffd" not in block.decode(WINDOWS_1252, "replace")


class _EarlierSource(SourceFile):
    """A file decoded the old way: block by block as UTF-8 or Windows-1252, ignoring any declared encoding."""

    def text(self) -> Iterator[str]:
        if self.options.encoding or self.encoding.startswith(BOM_ENCODINGS):
            return super().text()
        return self._utf_8_or_windows_1252()

    def _utf_8_or_windows_1252(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(UTF_8)("replace")
        blocks = (whole[start : start + _BLOCK] for whole in self.bytes() for start in range(0, len(whole), _BLOCK))
        try:
            for block in blocks:
                pending, _ = decoder.getstate()
                text = decoder.decode(block)
                if _is_windows_1252(pending + block, text):
                    decoder.reset()
                    text = (pending + block).decode(WINDOWS_1252)
                yield text
        except Damaged as error:
            self.report(None, str(error), True)
        else:
            yield decoder.getstate()[0].decode(WINDOWS_1252, "replace")


class Format2Reader(FileReader):
    """Extracts a file's text exactly as the releases that wrote version 2 of the run format did."""

    breaks = SPACED_BREAKS

    def open(self) -> SourceFile:
        return _EarlierSource(self.file.location, self.file.size, self.options, self.report)

    def format_of(self, source: SourceFile) -> str | None:
        named = named_format(source.path)
        kind = named or ("json" if looks_like_json(source.start) else markup_format(source))
        if kind == "mediawiki":
            return "xml"
        return None if kind in _READ_AS_PLAIN_TEXT else kind

    def records_of(self, source: SourceFile, kind: str) -> Iterator[Record]:
        if kind == "json":
            return json_records(source.text(), self.report)
        if kind == "html":
            return _read_html(source)
        if kind == "xml":
            return _read_xml(source)
        if kind == "markdown":
            return _read_markdown(source)
        return super().records_of(source, kind)


class PlainTextReader(Format2Reader):
    """Reads any text file as plain text, to reproduce the documents of earlier releases.

    Those of run format 1 read markup so, and those of formats 1 and 2 a file whose log-rotated name they did not know.
    """

    def format_of(self, source: SourceFile) -> str | None:
        return None


def _name_of(element: Any) -> str:
    """Return an element's name in lower case, without its namespace; "" for a comment or an entity."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def _pieces(root: Any, boundary: Callable[[Any], str]) -> Iterator[str]:
    """Yield the text under `root` in document order, with the separator `boundary(element)` in place of each tag."""
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        mark = boundary(element) if _name_of(element) else ""
        yield " " if mark == _LEFT_OUT else mark
        if event != "start":
            yield (element.tail or "") if element is not root else ""
        elif mark == _LEFT_OUT:
            walk.skip_subtree()
        elif isinstance(element, etree._Entity):  # one that is not expanded, such as "&nbsp;" from a DTD elsewhere
            yield html.unescape(element.text)
        else:
            yield element.text or ""


def _prose(root: Any, boundary: Callable[[Any], str]) -> str:
    """Extract an element's paragraphs, separated by blank lines.

    `boundary` returns the text that stands for an element's start and end tags, or `_LEFT_OUT` to skip the element.
    """
    paragraphs = (" ".join(paragraph.split()) for paragraph in "".join(_pieces(root, boundary)).split(_BREAK))
    return "\n\n".join(filter(None, paragraphs))


def _html_boundary(element: Any) -> str:
    """Return the text that replaces an HTML element's tags: "", a space, a break, or `_LEFT_OUT` to skip it."""
    name = _name_of(element)
    if name == "sup":  # a footnote's mark would join the word before it
        return "" if (element.text or "").isalpha() else _LEFT_OUT
    if name == "br" and not (element.tail or "").lstrip()[:1].islower():
        return _BREAK
    return _LEFT_OUT if "hidden" in element.attrib else _HTML_BOUNDARIES.get(name, _BREAK)


def _read_html(source: SourceFile) -> Iterator[Record]:
    """Read a web page as one record."""
    blocks = source.text()
    field = source.options.text_field
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(whole_text(blocks).encode(), parser)
    fatal = [error for error in parser.error_log if error.level_name == "FATAL"]
    if fatal:
        raise Unreadable(f"HTML that cannot be read, at line {fatal[0].line} ({fatal[0].message}); mend it")
    if root is not None:
        yield 1, {field: _prose(root, _html_boundary)} | {"title": " ".join((root.findtext(".//title") or "").split())}


def _xml_boundary(element: Any) -> str:
    """Return the text that replaces an XML element's tags: "" inside a sentence, a space, a break or `_LEFT_OUT`."""
    name = _name_of(element)
    parent = element.getparent()
    if name in _XML_NOT_PROSE:
        return _LEFT_OUT
    if name in _XML_TOKENS:
        return " "
    before = element.getprevious()
    beside = element.tail, (None if parent is None else parent.text), (None if before is None else before.tail)
    return "" if name != "p" and any(text and not text.isspace() for text in beside) else _BREAK


def _is_xml_record(element: Any) -> bool:
    """Return whether an element is a record, assuming that it is not inside one. A list's plain `<item>` is not."""
    name = _name_of(element)
    parent = element.getparent()
    if parent is None or name not in _XML_RECORDS:
        return False
    return _name_of(parent) in _XML_CORPORA if name in ("text", "instance") else name != "item" or len(element) > 0


def _elements_at_path(root: Any, path: str) -> list[Any]:
    """Return the elements under `root` whose path of names ends in `path`, such as `abstract.p`."""
    *above, last = path.lower().split(".")
    return [
        element
        for element in root.iter(etree.Element)
        if _name_of(element) == last
        and [_name_of(parent) for parent in element.iterancestors()][: len(above)] == above[::-1]
    ]


def _xml_fields(record: Any, field: str) -> dict[str, Any]:
    """Return an XML record's attributes, its first text-only element of each name, and its prose under `field`."""
    leaves = [element for element in record.iterdescendants(etree.Element) if not len(element) and element.text]
    fields = {_name_of(leaf): leaf.text.strip() for leaf in reversed(leaves)}
    fields |= {name.rpartition("}")[2]: value for name, value in record.attrib.items()}
    if _name_of(record) == "pubmedarticle":
        fields["id"] = fields.get("pmid")
    if field != PROSE:
        parts = _elements_at_path(record, field)
        return fields | {field: [_prose(part, _xml_boundary) for part in parts]} if parts else fields
    parts = [
        element
        for name in _XML_PROSE_BY_RECORD.get(_name_of(record), ())
        for element in _elements_at_path(record, name)
    ] or [record]
    return fields | {PROSE: [_prose(part, _xml_boundary) for part in parts]}


def _closed_elements(parser: Any, blocks: Iterator[str]) -> Iterator[tuple[Any, int]]:
    """Yield each element as it closes, the root last, with the number of characters read since the previous one."""
    size = 0
    broken = None
    for block in itertools.chain(blocks, [None]):
        try:
            if block is None:
                parser.close()
            else:
                parser.feed(block.encode())
        except etree.XMLSyntaxError as error:
            broken = error
        size += len(block or "")
        for _, element in parser.read_events():
            yield element, size
            size = 0
        if broken is not None:
            advice = "mend it, or name it .html to have it read leniently"
            raise Unreadable(f"broken XML ({broken.msg}), and the rest of it is not read; {advice}")


def _read_xml(source: SourceFile) -> Iterator[Record]:
    """Read the records of an XML file, and then the prose outside them as one more."""
    blocks = source.text()
    field = source.options.text_field
    # No entity is fetched, and libxml2 refuses those that expand without end.
    parser = etree.XMLPullParser(["end"], encoding="utf-8", resolve_entities=False, no_network=True)
    root = None
    waiting = 0
    records = 0
    for element, size in _closed_elements(parser, blocks):
        waiting += size
        if waiting > limits.RECORD:
            raise too_long(element.sourceline)
        root = element
        if _is_xml_record(root) and not any(map(_is_xml_record, element.iterancestors())):
            yield element.sourceline, _xml_fields(element, field)
            element.clear(keep_tail=True)
            waiting = 0
            records += 1
    if root is None:
        return
    rest = _xml_fields(root, field)
    if field in rest or not records:
        yield 1, {name: value for name, value in rest.items() if name == field or not records}


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def _read_markdown(source: SourceFile) -> Iterator[Record]:
    """Read a Markdown file as one record, with spaces in place of whatever is not prose."""
    from markdown_it import MarkdownIt  # slow to import

    blocks = source.text()
    field = source.options.text_field
    text = whole_text(blocks)
    front = _FRONT_MATTER.match(text)
    if front:
        text = _blank(front[0]) + text[front.end() :]
    lines = list(io.StringIO(text, newline=""))
    for token in MarkdownIt("commonmark", {"inline_definitions": True}).disable("inline").parse(text):
        is_code = token.type in ("fence", "code_block", "definition")
        if token.map and (is_code or (token.type == "html_block" and _HTML_WITHOUT_PROSE.match(token.content))):
            lines[slice(*token.map)] = map(_blank, lines[slice(*token.map)])
    yield 1, {field: "".join(lines)}
