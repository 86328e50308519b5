"""A MediaWiki dump. A document is an article's title and the prose of its last revision."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

from ..delimited import Record
from ..source import Source
from .formats import PROSE
from .prose import single_spaced
from .xml_fields import first_value, own_value
from .xml_parsing import Element, GrowingTree

_NOT_PROSE = {
    "ref": "references",
    "references": "references",
    "table": "tables",
    **dict.fromkeys(("gallery", "imagemap", "timeline"), "files and categories"),
    **dict.fromkeys(("math", "chem", "score", "pre", "source", "syntaxhighlight"), "code"),
}
_LIST_ITEMS = ("li", "dt", "dd")
_ENGLISH_NAMESPACES = ("file", "image", "category")  # every wiki knows these too
_FILES_AND_CATEGORIES = ("6", "14")  # the keys of these namespaces
_EMPHASIS = re.compile(r"'{2,}|__[A-Z]+__")
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=\0)")
_MARK = re.compile(r"\{\{|\}\}|\{\||\|\}(?!\})|\[|\]|<!--|-->|<\w[^<>]*+(?<=/)>|</?\w+")
_HALF_A_TAG = re.compile(r"<\w[^<>]*+(?!>)")
_CLOSES = {"}}": "{{", "|}": "{|", "]": "[", "-->": "<!--"}
_NEED_NO_END = ("<br", "<hr", "<wbr", "<li", "<dt", "<dd", "<td", "<th", "<tr")
_MOST_UNCLOSED = 100
_ITEM = "\0"  # marks a line that is an item of a list; XML cannot hold it


def _unclosed(wikitext: str) -> int:
    """How many brackets, tags and comments are never closed. The parser reads on to the page's end for each."""
    depths = Counter[str]()
    for mark in _MARK.findall(wikitext):
        if mark in _CLOSES or mark.startswith("</"):
            opening = _CLOSES.get(mark) or mark.replace("/", "").lower()
            depths[opening] = max(depths[opening] - 1, 0)
        elif not mark.endswith("/>"):
            depths[mark.lower()] += 1
    return len(_HALF_A_TAG.findall(wikitext)) + sum(
        depth for opening, depth in depths.items() if opening not in _NEED_NO_END
    )


class _Prose:
    """Turns wikitext into prose, and counts what it leaves out."""

    def __init__(self, source: Source, root: Element) -> None:
        self._source = source
        own = (space.text for space in root.iter("{*}namespace") if space.get("key") in _FILES_AND_CATEGORIES)
        self._hidden_links = tuple(f"{name.lower()}:" for name in (*_ENGLISH_NAMESPACES, *own) if name)

    def _left_out(self, reason: str, node: nodes.Node) -> str:
        self._source.leave_out(reason, str(node))
        return " " if reason == "templates" else ""

    def _of_tag(self, tag: nodes.Tag) -> str:
        name = str(tag.tag).strip().lower()
        if name in _NOT_PROSE:
            return self._left_out(_NOT_PROSE[name], tag)
        if name in _LIST_ITEMS:
            return _ITEM + self._of(tag.contents)
        return self._of(tag.contents) or " "

    def _of_node(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.Text):
            return node.value
        if isinstance(node, nodes.Wikilink):
            if str(node.title).strip().lower().startswith(self._hidden_links):
                return self._left_out("files and categories", node)
            return self._of(node.text or node.title)
        if isinstance(node, nodes.Tag):
            return self._of_tag(node)
        if isinstance(node, nodes.Heading):
            return f"\n\n{self._of(node.title)}\n\n"
        if isinstance(node, nodes.ExternalLink):
            return self._of(node.title)
        if isinstance(node, nodes.HTMLEntity):
            return node.normalize()
        return self._left_out("comments" if isinstance(node, nodes.Comment) else "templates", node)

    def _of(self, code: Wikicode | None) -> str:
        return "".join(map(self._of_node, code.nodes)) if code is not None else ""

    def paragraphs(self, wikitext: str) -> list[str]:
        text = _EMPHASIS.sub("", self._of(mwparserfromhell.parse(wikitext, skip_style_tags=True)))
        return [single_spaced(paragraph.replace(_ITEM, " ")) for paragraph in _PARAGRAPH_END.split(text)]


def _article(page: Element, prose: _Prose, source: Source) -> dict[str, Any] | None:
    """The fields of a page that is an article; None for any other."""
    *older, wikitext = [revision.text or "" for revision in page.iter("{*}text")] or [""]
    source.leave_out("older revisions", "".join(older))
    if (own_value(page, "ns") or "0") != "0" or page.find("{*}redirect") is not None:
        source.leave_out("redirects and pages that are no articles", wikitext)
        return None
    if _unclosed(wikitext) > _MOST_UNCLOSED:
        problem = f"a page with over {_MOST_UNCLOSED} brackets or tags that are never closed is not read; close them"
        source.report(page.sourceline, problem, True)
        return None
    options = source.options
    fields = {name: first_value(page, name) for name in ("title", options.text_field, options.id_field, *options.keep)}
    try:
        return fields | {"id": own_value(page, "id"), PROSE: [fields["title"], *prose.paragraphs(wikitext)]}
    except (ParserError, RecursionError):
        source.report(page.sourceline, "a page whose wikitext cannot be parsed is not read; remove it", True)
        return None


def read(source: Source) -> Iterator[Record]:
    tree = GrowingTree()
    prose = None
    for _ in tree.grow(source.text()):
        prose = prose or _Prose(source, tree.root)
        pages = tree.root.findall("{*}page")
        for page in pages if tree.is_whole else pages[:-1]:
            if fields := _article(page, prose, source):
                yield page.sourceline, fields
            tree.root.remove(page)
            tree.waiting = 0
