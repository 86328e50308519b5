"""Extract the text of XML elements as paragraphs."""

import html
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from lxml import etree

from ..decoding import SourceFile
from .prose import ends_in_word, is_note_mark, reads_as_prose, single_spaced
from .xml_tree import Element, plain_name

# These names only decide where spaces go.
_WORDS = frozenset({"w", "wf", "instance", "token", "tok", "pc", "c"})
_MARK = re.compile(r"sup|superscript|.*ref")
_NOTE = re.compile(r"fn|.*note")
_MIN_WORDS = 3  # for an attribute with no final stop to be prose
_ESCAPED_TAG = re.compile(r"</?\w[^<>]*>")
_BREAK = "\0"  # between paragraphs; XML cannot hold it


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def _is_running_text(element: Element) -> bool:
    """Return whether an element's children are parts of a sentence, with text or a single space between them."""
    if not is_blank(element.text):
        return True
    for child in element:
        tail = child.tail
        if tail and (not tail.isspace() or (tail == " " and child.getnext() is not None)):
            return True
        if child.tag is etree.Entity:
            return True
    return plain_name(element[0].tag) in _WORDS


@lru_cache(4096)
def _inline_role(tag: Any) -> str:
    """Classify a tag inside a sentence as entity, word, paragraph, mark or note; "" if it only styles its text."""
    name = plain_name(tag)
    if not name:
        return "entity"
    if name in _WORDS:
        return "word"
    if name == "p":
        return "paragraph"
    if _MARK.fullmatch(name):
        return "mark"
    return "note" if _NOTE.fullmatch(name) else ""


def _append_text(pieces: list[str], text: str | None) -> None:
    """Append the text that follows a tag.

    Markup may cut a word, so no space is added, unless a capital or a digit follows a small letter or a final stop.
    """
    if not text:
        return
    if pieces and (text[0].isupper() or text[0].isdigit()) and (pieces[-1][-1].islower() or pieces[-1][-1] in ".!?"):
        pieces.append(" ")
    pieces.append(text)


def _is_joined_mark(pieces: list[str], element: Element) -> bool:
    """Return whether an element is a footnote's mark that would otherwise join the preceding word."""
    follows_word = bool(pieces) and ends_in_word(pieces[-1])
    return follows_word and is_note_mark(pieces[-1], "".join(element.itertext()))


class Paragraphs:
    """Collects the paragraphs of XML elements in `texts`. Whatever it leaves out is counted in `source`."""

    def __init__(self, source: SourceFile, metadata: Collection[str] = ()) -> None:
        self._source = source
        self._metadata = metadata
        self.texts: list[str] = []

    def add_text(self, text: str | None) -> None:
        """Add a text as one paragraph, unless it is blank."""
        paragraph = single_spaced(text) if text else ""
        if paragraph:
            self.texts.append(paragraph)

    def _prose_attributes(self, attributes: list[tuple[str, str]]) -> list[str]:
        """Return the attribute values that are prose, and count the others, except the id, as left out."""
        prose = []
        others = 0
        for name, value in attributes:
            may_be_prose = " " in value or not value.isascii()
            if name.lower() == "text" or (
                may_be_prose and reads_as_prose(_ESCAPED_TAG.sub(" ", value).strip(), _MIN_WORDS)
            ):
                prose.append(value)
            elif plain_name(name) != "id":
                others += len(value)
        self._source.leave_out("attributes", others)
        return prose

    def _add_attributes(self, element: Element) -> None:
        """Add those of an element's attributes that are prose."""
        for value in self._prose_attributes(element.items()):
            self.texts += filter(None, map(single_spaced, value.split("\n\n")))

    def _add_inline(self, element: Element, pieces: list[str], asides: list[str]) -> None:
        """Add the text of an element in a sentence to `pieces`, and what would interrupt the sentence to `asides`."""
        role = _inline_role(element.tag)
        if role == "entity":  # one that is not expanded, such as "&nbsp;" from a DTD elsewhere
            pieces.append(html.unescape(element.text))
            return
        attributes = element.items()
        if attributes:
            asides += self._prose_attributes(attributes)
            role = "mark" if "sup" in element.get("rend", "") else role
        if role == "mark" and _is_joined_mark(pieces, element):
            self._source.leave_out("marks of notes", "".join(element.itertext()))
            pieces.append(" ")
        elif role == "note":
            note: list[str] = []
            self._add_content(element, note, asides)
            asides.append("".join(note))
            if (element.tail or "")[:1].isalpha():
                pieces.append(" ")
        elif role in ("word", "paragraph"):
            edge = " " if role == "word" else _BREAK
            pieces.append(edge)
            self._add_content(element, pieces, asides)
            pieces.append(edge)
        elif element.text or len(element):
            self._add_content(element, pieces, asides)
        elif element.get("break") != "no":  # such as a line break
            pieces.append(" ")

    def _add_content(self, element: Element, pieces: list[str], asides: list[str]) -> None:
        _append_text(pieces, element.text)
        for child in element:
            self._add_inline(child, pieces, asides)
            _append_text(pieces, child.tail)

    def add(self, element: Element) -> None:
        """Add all the text of a block element, one that is not inside a sentence."""
        if self._metadata and plain_name(element.tag) in self._metadata:
            self._source.leave_out("metadata", "".join(element.itertext()))
            return
        if element.keys():
            self._add_attributes(element)
        if not len(element):
            self.add_text(element.text)
        elif _is_running_text(element):
            pieces: list[str] = []
            asides: list[str] = []
            self._add_content(element, pieces, asides)
            text = _BREAK.join(["".join(pieces), *asides])
            for paragraph in text.split(_BREAK) if _BREAK in text else [text]:
                self.add_text(paragraph)
        else:
            for child in element:
                self.add(child)
