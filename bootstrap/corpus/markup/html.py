"""Read HTML. Resiliparse extracts a page's main content, and the sentences that it would drop are put back."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from .. import limits
from ..decoding import SourceFile
from ..lines import whole_text
from ..problems import visible_length
from ..records import Record
from .prose import ends_in_word, is_note_mark, reads_as_prose, single_spaced

_MIN_WORDS = 10  # for a line with no final stop to be prose; a teaser's headline has fewer
_LONGEST_ENDING = 3  # superscript letters that are part of a word, as in "Mlle"
_LONGEST_NOTICE = 500  # characters of a cookie notice
_MAX_CODE_SIGNS = 0.02  # a <pre> with a greater share of `_SIGN_OF_CODE` is code
_SIGN_OF_CODE = re.compile(r"[{}=<>\[\]_$|\\/#(]")
_USUAL_DEPTH = 40
_BOILERPLATE = "navigation and boilerplate"
_NAVIGATION = ("nav", "footer")
_HOLD_NO_PROSE = ("title", "textarea", "iframe", "noscript", "select", "button", "template", "svg")
_WATCHED = "|".join((*_NAVIGATION, *_HOLD_NO_PROSE, "script", "style"))
_TAG = re.compile(rf"<(/?+)({_WATCHED}|{_WATCHED.upper()})(?=[\s/>])[^<>]*>")
_NOTES = "sup, a[href^='#'], a[role=doc-noteref], span[class*=note], rt, rp"
_INSIDE_A_SENTENCE = re.compile(r"<(?:br|BR)\s*+/?>(?=\s*+[a-zß-ÿа-я])|</?ruby>")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_COOKIE_NOTICES = "div[class*=cookie], div[id*=cookie], div[class*=consent], div[id*=consent]"


@dataclass(frozen=True)
class Page:
    """The prose extracted from a web page."""

    title: str
    text: str  # the title and the paragraphs, with blank lines between


@dataclass(frozen=True)
class _RepairedHtml:
    html: str
    unclosed: set[str]  # the names of the elements that were never closed


def _drop_unclosed_tags(html: str) -> _RepairedHtml:
    """Remove opening tags, such as `<textarea>`, that are never closed and so would hide all the text after them."""
    open_tags: dict[str, list[re.Match[str]]] = {}
    dropped = []
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        if tag[0].endswith("/>"):  # XHTML's empty element, which HTML takes for an opening tag
            dropped.append(tag.span())
        elif not tag[1]:
            open_tags.setdefault(name, []).append(tag)
        elif name in _NAVIGATION:
            del open_tags.get(name, [])[-1:]
        else:
            open_tags[name] = []
    unclosed = {name for name, tags in open_tags.items() if tags}
    dropped += [tag.span() for name in unclosed.intersection(_HOLD_NO_PROSE) for tag in open_tags[name]]
    edges = [0, *(edge for span in sorted(dropped) for edge in span), len(html)]
    kept = (html[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return _RepairedHtml(" ".join(kept), unclosed)


def _select_all(tree: Any, selector: str) -> list[Any]:
    """List the elements that match a CSS selector. Iterating over the library's own list takes quadratic time."""
    return tree.document.query_selector_all(selector).values()


def _unclosed_to_end(tree: Any, page: _RepairedHtml) -> str | None:
    """Name the script, style or comment that is never closed and swallows the rest of the page; or return None."""
    for name in page.unclosed.intersection(("script", "style")):
        ending = page.html[-1000:].split()[-3:]
        if any(element.text.split()[-3:] == ending for element in _select_all(tree, name)):
            return f"<{name}>"
    last_comment = page.html.rfind("<!--")
    if last_comment > page.html.rfind("-->") and "</script" not in page.html[last_comment:].lower():
        return "comment"
    return None


class _PageCleaner:
    """Empties the elements of a parsed page that are not prose, and counts their text as left out.

    They are not removed: removing an element, or asking for its neighbour, takes time linear in its siblings.
    """

    def __init__(self, tree: HTMLTree, source: SourceFile) -> None:
        self._tree: Any = tree
        self._source = source

    def _select(self, selector: str) -> Iterator[Any]:
        """Return the matching elements, innermost first, so that no text is counted twice."""
        return reversed(_select_all(self._tree, selector))

    def _leave_out(self, element: Any, reason: str, gap: str = " ") -> None:
        self._source.leave_out(reason, element.text)
        element.text = gap

    def remove_code(self) -> None:
        """Empty scripts, styles, formulas and code. A `<pre>` of prose stays, with its lines unwrapped."""
        for element in self._select("script, style, pre, math"):
            if element.tag in ("script", "style"):
                self._leave_out(element, "scripts and styles")
            elif element.tag == "math" or _is_code(element):
                self._leave_out(element, "code")
            else:
                element.text = "\n".join(map(single_spaced, _BLANK_LINE.split(element.text)))

    def remove_boilerplate(self, unclosed: set[str]) -> None:
        """Empty navigation, footers, hidden elements and cookie notices, unless they hold the main content.

        `unclosed` names the tags that the page never closes; navigation with those tags is spared.
        """
        closed = [name for name in _NAVIGATION if name not in unclosed]
        for element in self._select(", ".join([*closed, "body [hidden]", _COOKIE_NOTICES])):
            is_notice = element.tag == "div" and not element.hasattr("hidden")
            if element.query_selector("main, article, h1") or (is_notice and len(element.text) > _LONGEST_NOTICE):
                continue
            self._leave_out(element, _BOILERPLATE)

    def _separate_note(self, element: Any, before: str) -> None:
        is_joined = ends_in_word(before)
        if element.tag in ("rt", "rp"):  # ruby text: the pronunciation of the characters before it
            self._leave_out(element, "marks of notes", gap="")
        elif (is_joined or element.tag == "sup") and is_note_mark(before, element.text):
            self._leave_out(element, "marks of notes")
        elif is_joined and element.tag != "a" and (element.tag == "span" or len(element.text) > _LONGEST_ENDING):
            element.text = f" {element.text} "

    def separate_notes(self) -> None:
        """Keep footnotes and their marks from joining the word before them."""
        notes = list(self._select(_NOTES))
        is_note = set(notes).__contains__
        for parent in dict.fromkeys(note.parent for note in notes):
            for before, node in itertools.pairwise([None, *parent.child_nodes.values()]):
                if is_note(node):
                    self._separate_note(node, "" if before is None else before.text)


def _is_code(pre: Any) -> bool:
    text = pre.text.strip()
    has_signs = len(_SIGN_OF_CODE.findall(text)) > _MAX_CODE_SIGNS * len(text)
    return has_signs or pre.query_selector("code") is not None or not reads_as_prose(text, _MIN_WORDS)


def _extract_text(tree: HTMLTree, main_content: bool) -> str:
    """Extract text with Resiliparse, with a line for each block and each table cell."""
    text = extract_plain_text(tree, main_content=main_content, list_bullets=False, alt_texts=False)
    return text.replace("\t", "\n").replace("\xa0", " ")


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def _prose(tree: Any, unclosed: set[str], source: SourceFile) -> str:
    """Return the page's main content and any other line that reads as prose; or all its text, if it has neither."""
    size = visible_length(tree.body.text.replace("\xa0", " "))
    main = _extract_text(tree, main_content=True)
    if visible_length(main) >= size:
        return "\n\n".join(_lines(main))
    wanted = set(_lines(main))
    for name in unclosed.intersection(_NAVIGATION):
        swallowed = _select_all(tree, f"{name} p, {name} h1, {name} h2, {name} h3")
        wanted.update(single_spaced(element.text) for element in swallowed)
    lines = _lines(_extract_text(tree, main_content=False))
    text = "\n\n".join([line for line in lines if line in wanted or reads_as_prose(line, _MIN_WORDS)] or lines)
    source.leave_out(_BOILERPLATE, size - visible_length(text))
    return text


def _is_too_deep(tree: Any) -> bool:
    """Return whether a page is nested too deeply to extract, which takes time quadratic in the depth.

    A smaller depth than the limit is tested first, which is faster and settles most pages.
    """
    depths = (_USUAL_DEPTH, limits.HTML_NESTING)
    return all(tree.document.query_selector("* > " * depth + "*") for depth in depths)


def read_page(html: str, source: SourceFile, line: int | None = None) -> Page:
    """Extract the title and prose of an HTML page. Problems and whatever is left out are reported to `source`.

    `line` is the page's position in `source`, if that holds several.
    """
    repaired = _drop_unclosed_tags(html)
    tree: Any = HTMLTree.parse(_INSIDE_A_SENTENCE.sub(lambda tag: "" if "ruby" in tag[0] else " ", repaired.html))
    if _is_too_deep(tree):
        problem = f"HTML that is nested more than {limits.HTML_NESTING} levels deep is not read; close its elements"
        source.report(line, problem, True)
        return Page("", "")
    unclosed = _unclosed_to_end(tree, repaired)
    if unclosed:
        source.report(line, f"a {unclosed} is never closed, so the rest of the page is not read; close it", True)
    title = single_spaced(tree.title or "")
    if tree.body is None:  # a page of frames
        return Page(title, title)
    cleaner = _PageCleaner(tree, source)
    cleaner.remove_code()
    cleaner.remove_boilerplate(repaired.unclosed)
    cleaner.separate_notes()
    text = _prose(tree, repaired.unclosed, source)
    return Page(title, "\n\n".join(filter(None, [title, text])))


def read(source: SourceFile) -> Iterator[Record]:
    """Yield an HTML file as one record, with its text and its title."""
    page = read_page(whole_text(source.text()), source)
    yield 1, {source.options.text_field: page.text, "title": page.title}
