"""As earlier releases read it: a web page as one document."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from ..delimited import Record
from ..limits import Unreadable
from ..source import Source
from ..streams import whole_text
from .elements import BREAK, LEFT_OUT, name_of, prose

_NOT_PROSE = {"script", "style", "noscript", "template", "pre", "svg", "math", "nav", "select", "textarea", "rt"}
_INLINE = (
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q ruby s samp small span strike "
    "strong sub time tt u var wbr"
)
_EDGES = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_NOT_PROSE, LEFT_OUT) | {"br": " ", "img": " "}


def _edge(element: Any) -> str:
    name = name_of(element)
    if name == "sup":  # a footnote's mark would join the word before it
        return "" if (element.text or "").isalpha() else LEFT_OUT
    if name == "br" and not (element.tail or "").lstrip()[:1].islower():
        return BREAK
    return LEFT_OUT if "hidden" in element.attrib else _EDGES.get(name, BREAK)


def read(source: Source) -> Iterator[Record]:
    blocks = source.text()
    field = source.options.text_field
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(whole_text(blocks).encode(), parser)
    fatal = [each for each in parser.error_log if each.level_name == "FATAL"]
    if fatal:
        raise Unreadable(f"HTML that cannot be read, at line {fatal[0].line} ({fatal[0].message}); mend it")
    if root is not None:
        yield 1, {field: prose(root, _edge)} | {"title": " ".join((root.findtext(".//title") or "").split())}
