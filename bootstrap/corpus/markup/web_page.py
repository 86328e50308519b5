"""The main text of a web page. Resiliparse chooses it, and the sentences that it would drop are put back."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from .. import limits
from ..problems import visible_length
from ..source import Source
from .prose import ends_in_word, is_note_mark, reads_as_prose, single_spaced

_FEWEST_WORDS = 10  # of a line with no final stop that is prose; a teaser's headline has fewer
_LONGEST_ENDING = 3  # raised letters, as in "Mlle"
_LONGEST_NOTICE = 500  # characters about cookies
_MOST_SIGNS_IN_PROSE = 0.02  # the share of `_SIGN_OF_CODE` in a <pre>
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
    title: str
    text: str  # the title and the paragraphs, with blank lines between


@dataclass(frozen=True)
class _Mended:
    html: str
    unclosed: set[str]  # the names of elements


def _mended(html: str) -> _Mended:
    """The page without the tags that are never closed, and so would hide all the text after them."""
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
    return _Mended(" ".join(kept), unclosed)


def _matches(tree: Any, selector: str) -> list[Any]:
    """The elements that a CSS selector matches. To iterate over the library's own list would take quadratic time."""
    return tree.document.query_selector_all(selector).values()


def _endless(tree: Any, page: _Mended) -> str | None:
    """The script, style or comment that is never closed, and so takes in the rest of the page."""
    for name in page.unclosed.intersection(("script", "style")):
        ending = page.html[-1000:].split()[-3:]
        if any(element.text.split()[-3:] == ending for element in _matches(tree, name)):
            return f"<{name}>"
    last_comment = page.html.rfind("<!--")
    if last_comment > page.html.rfind("-->") and "</script" not in page.html[last_comment:].lower():
        return "comment"
    return None


class _Cleaner:
    """Empties the elements of a parsed page that are no prose, and counts their text.

    To remove an element, or to ask for its neighbour, takes time in proportion to the number of its siblings.
    """

    def __init__(self, tree: HTMLTree, source: Source) -> None:
        self._tree: Any = tree
        self._source = source

    def _select(self, selector: str) -> Iterator[Any]:
        """The matching elements, the innermost first, so that no text is counted twice."""
        return reversed(_matches(self._tree, selector))

    def _leave_out(self, element: Any, reason: str, gap: str = " ") -> None:
        self._source.leave_out(reason, element.text)
        element.text = gap

    def remove_code(self) -> None:
        for element in self._select("script, style, pre, math"):
            if element.tag in ("script", "style"):
                self._leave_out(element, "scripts and styles")
            elif element.tag == "math" or _is_code(element):
                self._leave_out(element, "code")
            else:
                element.text = "\n".join(map(single_spaced, _BLANK_LINE.split(element.text)))

    def remove_boilerplate(self, unclosed: set[str]) -> None:
        closed = [name for name in _NAVIGATION if name not in unclosed]
        for element in self._select(", ".join([*closed, "body [hidden]", _COOKIE_NOTICES])):
            is_notice = element.tag == "div" and not element.hasattr("hidden")
            if element.query_selector("main, article, h1") or (is_notice and len(element.text) > _LONGEST_NOTICE):
                continue
            self._leave_out(element, _BOILERPLATE)

    def _separate_note(self, element: Any, before: str) -> None:
        is_joined = ends_in_word(before)
        if element.tag in ("rt", "rp"):  # how to say the characters before it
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
    has_signs = len(_SIGN_OF_CODE.findall(text)) > _MOST_SIGNS_IN_PROSE * len(text)
    return has_signs or pre.query_selector("code") is not None or not reads_as_prose(text, _FEWEST_WORDS)


def _extracted(tree: HTMLTree, main_content: bool) -> str:
    """The library's text, with a line for each block and each cell of a table."""
    text = extract_plain_text(tree, main_content=main_content, list_bullets=False, alt_texts=False)
    return text.replace("\t", "\n").replace("\xa0", " ")


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split("\n"))))


def _prose(tree: Any, unclosed: set[str], source: Source) -> str:
    """The main content, and any other line that is prose. A page that has neither is taken whole."""
    size = visible_length(tree.body.text.replace("\xa0", " "))
    main = _extracted(tree, main_content=True)
    if visible_length(main) >= size:
        return "\n\n".join(_lines(main))
    wanted = set(_lines(main))
    for name in unclosed.intersection(_NAVIGATION):
        swallowed = _matches(tree, f"{name} p, {name} h1, {name} h2, {name} h3")
        wanted.update(single_spaced(element.text) for element in swallowed)
    lines = _lines(_extracted(tree, main_content=False))
    text = "\n\n".join([line for line in lines if line in wanted or reads_as_prose(line, _FEWEST_WORDS)] or lines)
    source.leave_out(_BOILERPLATE, size - visible_length(text))
    return text


def _is_too_deep(tree: Any) -> bool:
    """Extracting takes time that is quadratic in the depth. The first test is the quicker, and settles most pages."""
    depths = (_USUAL_DEPTH, limits.HTML_NESTING)
    return all(tree.document.query_selector("* > " * depth + "*") for depth in depths)


def read_page(html: str, source: Source, line: int | None = None) -> Page:
    """The prose of a page. `source` is told of the rest; `line` is the page's place in it, if it has several."""
    mended = _mended(html)
    tree: Any = HTMLTree.parse(_INSIDE_A_SENTENCE.sub(lambda tag: "" if "ruby" in tag[0] else " ", mended.html))
    if _is_too_deep(tree):
        problem = f"HTML that is nested more than {limits.HTML_NESTING} levels deep is not read; close its elements"
        source.report(line, problem, True)
        return Page("", "")
    if endless := _endless(tree, mended):
        source.report(line, f"a {endless} is never closed, so the rest of the page is not read; close it", True)
    title = single_spaced(tree.title or "")
    if tree.body is None:  # a page of frames
        return Page(title, title)
    cleaner = _Cleaner(tree, source)
    cleaner.remove_code()
    cleaner.remove_boilerplate(mended.unclosed)
    cleaner.separate_notes()
    text = _prose(tree, mended.unclosed, source)
    return Page(title, "\n\n".join(filter(None, [title, text])))
