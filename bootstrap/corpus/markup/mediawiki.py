"""Read the articles of a MediaWiki XML dump, and strip their wikitext to prose."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

from ..decoding import SourceFile
from ..records import Record
from .formats import PROSE
from .prose import single_spaced
from .xml_tree import Element, GrowingTree, direct_value, first_value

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
_MAX_UNCLOSED = 100
_ITEM = "\0"  # marks a line that is an item of a list; XML cannot hold it


def _count_unclosed(wikitext: str) -> int:
    """Count the brackets, tags and comments that are never closed. The parser scans to the page's end for each."""
    depths = Counter[str]()
    for mark in _MARK.findall(wikitext):
        if mark in _CLOSES or mark.startswith("</"):
            opening = _CLOSES.get(mark) or mark.replace("/", "").lower()
            depths[opening] = max(depths[opening] - 1, 0)
        elif not mark.endswith("/>"):
            depths[mark.lower()] += 1
    unclosed = sum(depth for opening, depth in depths.items() if opening not in _NEED_NO_END)
    return unclosed + len(_HALF_A_TAG.findall(wikitext))


class _WikitextStripper:
    """Turns wikitext into prose, and counts what it leaves out."""

    def __init__(self, source: SourceFile, root: Element) -> None:
        self._source = source
        local_names = (space.text for space in root.iter("{*}namespace") if space.get("key") in _FILES_AND_CATEGORIES)
        self._hidden_links = tuple(f"{name.lower()}:" for name in (*_ENGLISH_NAMESPACES, *local_names) if name)

    def _leave_out(self, reason: str, node: nodes.Node) -> str:
        """Count a node as left out, and return the text that replaces it."""
        self._source.leave_out(reason, str(node))
        return " " if reason == "templates" else ""

    def _tag_text(self, tag: nodes.Tag) -> str:
        name = str(tag.tag).strip().lower()
        if name in _NOT_PROSE:
            return self._leave_out(_NOT_PROSE[name], tag)
        if name in _LIST_ITEMS:
            return _ITEM + self._text(tag.contents)
        return self._text(tag.contents) or " "

    def _node_text(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.Text):
            return node.value
        if isinstance(node, nodes.Wikilink):
            if str(node.title).strip().lower().startswith(self._hidden_links):
                return self._leave_out("files and categories", node)
            return self._text(node.text or node.title)
        if isinstance(node, nodes.Tag):
            return self._tag_text(node)
        if isinstance(node, nodes.Heading):
            return f"\n\n{self._text(node.title)}\n\n"
        if isinstance(node, nodes.ExternalLink):
            return self._text(node.title)
        if isinstance(node, nodes.HTMLEntity):
            return node.normalize()
        return self._leave_out("comments" if isinstance(node, nodes.Comment) else "templates", node)

    def _text(self, code: Wikicode | None) -> str:
        return "".join(map(self._node_text, code.nodes)) if code is not None else ""

    def paragraphs(self, wikitext: str) -> list[str]:
        """Return the plain paragraphs of a page. Each heading and each list item is a paragraph."""
        text = _EMPHASIS.sub("", self._text(mwparserfromhell.parse(wikitext, skip_style_tags=True)))
        return [single_spaced(paragraph.replace(_ITEM, " ")) for paragraph in _PARAGRAPH_END.split(text)]


def _article(page: Element, stripper: _WikitextStripper, source: SourceFile) -> dict[str, Any] | None:
    """Return the fields of a page that is an article; None for a redirect, another namespace, or broken wikitext."""
    *older, wikitext = [revision.text or "" for revision in page.iter("{*}text")] or [""]
    source.leave_out("older revisions", "".join(older))
    if (direct_value(page, "ns") or "0") != "0" or page.find("{*}redirect") is not None:
        source.leave_out("redirects and pages that are no articles", wikitext)
        return None
    if _count_unclosed(wikitext) > _MAX_UNCLOSED:
        problem = f"a page with over {_MAX_UNCLOSED} brackets or tags that are never closed is not read; close them"
        source.report(page.sourceline, problem, True)
        return None
    options = source.options
    fields = {name: first_value(page, name) for name in ("title", options.text_field, options.id_field, *options.keep)}
    try:
        return fields | {"id": direct_value(page, "id"), PROSE: [fields["title"], *stripper.paragraphs(wikitext)]}
    except (ParserError, RecursionError):
        source.report(page.sourceline, "a page whose wikitext cannot be parsed is not read; remove it", True)
        return None


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each article as a record, with its title and the prose of its last revision as the text."""
    tree = GrowingTree()
    stripper = None
    for _ in tree.grow(source.text()):
        stripper = stripper or _WikitextStripper(source, tree.root)
        pages = tree.root.findall("{*}page")
        for page in pages if tree.is_whole else pages[:-1]:
            fields = _article(page, stripper, source)
            if fields:
                yield page.sourceline, fields
            tree.root.remove(page)
            tree.pending_characters = 0
