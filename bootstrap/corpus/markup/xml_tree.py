"""Parse XML incrementally, with no entity expanded and nothing fetched; and look up the fields of its elements.

Names are compared without case or namespace.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from lxml import etree

from .. import limits
from ..problems import Unreadable, too_long

Element: TypeAlias = Any  # lxml's
_STEP = 1 << 18  # characters that are parsed between two looks at the tree
_SAFE_OPTIONS = {"encoding": "utf-8", "resolve_entities": False, "no_network": True, "huge_tree": True}
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (limits.XML_NESTING + 1)})")


@lru_cache(4096)
def plain_name(tag: Any) -> str:
    """Return the name of an element or attribute in lower case, without its namespace; "" for an entity."""
    return tag.rpartition("}")[2].lower() if isinstance(tag, str) else ""


def _root_tag(start: str) -> str | None:
    """Return the root's tag if it is in the file's `start`, or None. A parser that reports only it is much faster."""
    parser = etree.XMLPullParser(["start"], recover=True, **_SAFE_OPTIONS)
    parser.feed(start[:4096].encode())
    return next((element.tag for _, element in parser.read_events()), None)


@dataclass
class GrowingTree:
    """A partly parsed XML tree. The caller removes complete elements as it reads them, so that the tree stays small."""

    root: Element = None
    is_whole: bool = False  # if not, the last element at each level may still grow
    is_broken: bool = False  # a syntax error has ended the parsing
    pending_characters: int = 0  # parsed since the caller last removed elements, and reset this to 0

    def _check_depth(self) -> None:
        if _TOO_DEEP(self.root):
            problem = f"XML that is nested more than {limits.XML_NESTING} levels deep"
            raise Unreadable(f"{problem}, and the rest of it is not read; flatten it")

    def grow(self, blocks: Iterator[str]) -> Iterator[None]:
        """Parse blocks of XML into the tree, yielding after each sizeable stretch, and at the end or a syntax error."""
        start = next(blocks, "").lstrip()
        tag = _root_tag(start)
        parser = etree.XMLPullParser(["start"], tag=tag, remove_comments=True, remove_pis=True, **_SAFE_OPTIONS)
        unseen = 0
        for block in itertools.chain([start], blocks, [None]):
            fault = None
            try:
                if block is None:
                    parser.close()
                    self.is_whole = True
                else:
                    parser.feed(block.encode())
            except etree.XMLSyntaxError as error:
                fault = error
                self.is_broken = True
            for _, element in parser.read_events():
                self.root = element if self.root is None else self.root
            unseen += len(block or "")
            self.pending_characters += len(block or "")
            is_due = unseen >= max(_STEP, self.pending_characters // 2) or self.pending_characters > limits.RECORD
            if self.root is not None and (is_due or self.is_whole or self.is_broken):
                self._check_depth()
                yield
                unseen = 0
            if fault is not None:
                advice = "mend it, or name it .html to have it read leniently"
                raise Unreadable(f"broken XML ({fault.msg.strip()}), and the rest of it is not read; {advice}")
            if self.pending_characters > limits.RECORD:
                raise too_long(self._pending_line())

    def _pending_line(self) -> int:
        """Return the line number of the root's last child, or of the root if it has none, for error messages."""
        if self.root is None:
            return 1
        return (self.root[-1] if len(self.root) else self.root).sourceline


def _attribute(element: Element, name: str) -> str | None:
    for written, value in element.items():
        if plain_name(written) == name:
            return value
    return None


def text_child(element: Element, name: str) -> Element | None:
    """Return the first child of this name that holds only text, or None."""
    for child in element:
        if plain_name(child.tag) == name and not len(child):
            return child
    return None


def direct_value(element: Element, name: str) -> str | None:
    """Return an element's attribute of this name, or else the text of its child of this name, or None."""
    value = _attribute(element, name)
    if value is not None:
        return value
    child = text_child(element, name)
    return None if child is None else (child.text or "").strip()


def _path_ends_in(element: Element, names: list[str]) -> bool:
    """Return whether the last of `names` is the element's, the one before is its parent's, and so on."""
    for name in reversed(names):
        if element is None or plain_name(element.tag) != name:
            return False
        element = element.getparent()
    return True


def find_by_path(holder: Element, path: str) -> Iterator[Element | str]:
    """Yield the outermost elements and the attribute values in `holder` that match a path such as `abstract.p`."""
    *above, last = path.lower().split(".")
    if plain_name(holder.tag) == last and _path_ends_in(holder.getparent(), above):
        yield holder
        return
    value = _attribute(holder, last)
    if value is not None and _path_ends_in(holder, above):
        yield value
    for child in holder.iterchildren(etree.Element):
        yield from find_by_path(child, path)


def first_value(record: Element, path: str) -> str | None:
    """Return the text of a record's attribute or child with this name, or else of the first match at any depth."""
    value = direct_value(record, path.lower())
    if value is not None:
        return value
    match = next(find_by_path(record, path), None)
    return match if match is None or isinstance(match, str) else "".join(match.itertext()).strip()


def field_names(record: Element) -> list[str]:
    """List a record's attributes and text-only descendants by name, as choices for `--text-field`."""
    leaves = (element.tag for element in record.iterdescendants(etree.Element) if element.text and not len(element))
    return list(dict.fromkeys(map(plain_name, [*record.keys(), *leaves])))
