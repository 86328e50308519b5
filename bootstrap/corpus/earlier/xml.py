"""As earlier releases read it: the records of an XML file, and the prose outside them."""

import itertools
from collections.abc import Iterator
from typing import Any

from lxml import etree

from .. import limits
from ..delimited import Record
from ..limits import Unreadable
from ..markup.formats import PROSE
from ..source import Source
from ..streams import too_long
from .elements import BREAK, LEFT_OUT, name_of, prose

_RECORDS = {
    "doc",
    "document",
    "article",
    "record",
    "item",
    "entry",
    "page",
    "post",
    "pubmedarticle",
    "text",
    "instance",
}
_TOKENS = {"w", "wf", "instance", "token", "tok", "pc", "c"}
_NOT_PROSE = {
    *("id", "guid", "link", "url", "date", "pubdate", "lastbuilddate", "updated", "published", "timestamp", "author"),
    *("script", "style", "math", "teiheader", "journal-meta", "contrib-group", "ref-list", "answer"),
}
# Of these records, only these elements are prose.
_PROSE_OF = {"pubmedarticle": ("articletitle", "abstracttext"), "page": ("title", "text")}
_HOLDERS = {"corpus", "lexelt"}  # "text" and "instance" are records only in one of these


def _edge(element: Any) -> str:
    """An element with text beside it is part of a sentence."""
    name = name_of(element)
    parent = element.getparent()
    if name in _NOT_PROSE:
        return LEFT_OUT
    if name in _TOKENS:
        return " "
    before = element.getprevious()
    beside = element.tail, (None if parent is None else parent.text), (None if before is None else before.tail)
    return "" if name != "p" and any(each and not each.isspace() for each in beside) else BREAK


def _is_record(element: Any) -> bool:
    """Whether an element is one, if it is inside none. A plain `<item>` of a list is not."""
    name = name_of(element)
    parent = element.getparent()
    if parent is None or name not in _RECORDS:
        return False
    return name_of(parent) in _HOLDERS if name in ("text", "instance") else name != "item" or len(element) > 0


def _named(root: Any, path: str) -> list[Any]:
    """The elements below `root` whose names end in this path, such as `abstract.p`."""
    *above, last = path.lower().split(".")
    return [
        each
        for each in root.iter(etree.Element)
        if name_of(each) == last and [name_of(up) for up in each.iterancestors()][: len(above)] == above[::-1]
    ]


def _fields(record: Any, field: str) -> dict[str, Any]:
    """A record's attributes, the first of each element that holds only text, and its prose."""
    leaves = [each for each in record.iterdescendants(etree.Element) if not len(each) and each.text]
    fields = {name_of(leaf): leaf.text.strip() for leaf in reversed(leaves)}
    fields |= {name.rpartition("}")[2]: value for name, value in record.attrib.items()}
    if name_of(record) == "pubmedarticle":
        fields["id"] = fields.get("pmid")
    if field != PROSE:
        parts = _named(record, field)
        return fields | {field: [prose(part, _edge) for part in parts]} if parts else fields
    parts = [each for name in _PROSE_OF.get(name_of(record), ()) for each in _named(record, name)] or [record]
    return fields | {PROSE: [prose(part, _edge) for part in parts]}


def _ended(parser: Any, blocks: Iterator[str]) -> Iterator[tuple[Any, int]]:
    """Each element as it ends, the root last, with the number of characters that were read since the one before."""
    size = 0
    broken = None
    for block in itertools.chain(blocks, [None]):
        try:
            parser.close() if block is None else parser.feed(block.encode())
        except etree.XMLSyntaxError as error:
            broken = error
        size += len(block or "")
        for _, element in parser.read_events():
            yield element, size
            size = 0
        if broken is not None:
            advice = "mend it, or name it .html to have it read leniently"
            raise Unreadable(f"broken XML ({broken.msg}), and the rest of it is not read; {advice}")


def read(source: Source) -> Iterator[Record]:
    blocks = source.text()
    field = source.options.text_field
    # No entity is fetched, and libxml2 refuses those that expand without end.
    parser = etree.XMLPullParser(["end"], encoding="utf-8", resolve_entities=False, no_network=True)
    root = None
    waiting = 0
    records = 0
    for element, size in _ended(parser, blocks):
        waiting = waiting + size
        if waiting > limits.RECORD:
            raise too_long(element.sourceline)
        root = element
        if _is_record(root) and not any(map(_is_record, element.iterancestors())):
            yield element.sourceline, _fields(element, field)
            element.clear(keep_tail=True)
            waiting = 0
            records = records + 1
    if root is not None and (field in (rest := _fields(root, field)) or not records):
        yield 1, {name: value for name, value in rest.items() if name == field or not records}
