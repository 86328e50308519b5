"""The text in XML elements, as paragraphs."""

import html
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from lxml import etree

from ..source import Source
from .prose import ends_in_word, is_note_mark, reads_as_prose, single_spaced
from .xml_parsing import Element, plain_name

# These names only decide where spaces go.
_WORDS = frozenset({"w", "wf", "instance", "token", "tok", "pc", "c"})
_MARK = re.compile(r"sup|superscript|.*ref")
_NOTE = re.compile(r"fn|.*note")
_FEWEST_WORDS = 3  # of an attribute that is prose, and has no final stop
_ESCAPED_TAG = re.compile(r"</?\w[^<>]*>")
_BREAK = "\0"  # between paragraphs; XML cannot hold it


def is_blank(text: str | None) -> bool:
    return not text or text.isspace()


def _is_running_text(element: Element) -> bool:
    """Whether an element's children are parts of a sentence: they have text or a mere space between them."""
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
def _role(tag: Any) -> str:
    """What an element is inside a sentence; empty for one that only styles its text."""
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


def _join(pieces: list[str], text: str | None) -> None:
    """Add the text after a tag. Markup may cut a word, but a capital or digit after a small letter starts another."""
    if not text:
        return
    if pieces and (text[0].isupper() or text[0].isdigit()) and (pieces[-1][-1].islower() or pieces[-1][-1] in ".!?"):
        pieces.append(" ")
    pieces.append(text)


def _is_joined_mark(pieces: list[str], element: Element) -> bool:
    follows_word = bool(pieces) and ends_in_word(pieces[-1])
    return follows_word and is_note_mark(pieces[-1], "".join(element.itertext()))


class Paragraphs:
    """Collects paragraphs. What it leaves out is counted in `source`."""

    def __init__(self, source: Source, metadata: Collection[str] = ()) -> None:
        self._source = source
        self._metadata = metadata
        self.texts: list[str] = []

    def add_text(self, text: str | None) -> None:
        if text and (paragraph := single_spaced(text)):
            self.texts.append(paragraph)

    def _prose_attributes(self, attributes: list[tuple[str, str]]) -> list[str]:
        prose = []
        others = 0
        for name, value in attributes:
            may_be_prose = " " in value or not value.isascii()
            if name.lower() == "text" or (
                may_be_prose and reads_as_prose(_ESCAPED_TAG.sub(" ", value).strip(), _FEWEST_WORDS)
            ):
                prose.append(value)
            elif plain_name(name) != "id":
                others += len(value)
        self._source.leave_out("attributes", others)
        return prose

    def add_attributes(self, element: Element) -> None:
        """Add those of an element's attributes that are prose."""
        for value in self._prose_attributes(element.items()):
            self.texts += filter(None, map(single_spaced, value.split("\n\n")))

    def _add_inline(self, element: Element, pieces: list[str], asides: list[str]) -> None:
        """Add the text of an element in a sentence to `pieces`, and what would interrupt the sentence to `asides`."""
        role = _role(element.tag)
        if role == "entity":  # one that is not expanded, such as "&nbsp;" from a DTD elsewhere
            pieces.append(html.unescape(element.text))
            return
        if attributes := element.items():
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
        _join(pieces, element.text)
        for child in element:
            self._add_inline(child, pieces, asides)
            _join(pieces, child.tail)

    def add(self, element: Element) -> None:
        """Add all the text of an element that is not inside a sentence."""
        if self._metadata and plain_name(element.tag) in self._metadata:
            self._source.leave_out("metadata", "".join(element.itertext()))
            return
        if element.keys():
            self.add_attributes(element)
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
