"""Parse XML a part at a time, with no entity expanded and nothing fetched."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from lxml import etree

from .. import limits
from ..limits import Unreadable
from ..streams import too_long

Element: TypeAlias = Any  # lxml's
_STEP = 1 << 18  # characters that are parsed between two looks at the tree
_SAFELY = {"encoding": "utf-8", "resolve_entities": False, "no_network": True, "huge_tree": True}
_TOO_DEEP = etree.XPath(f"boolean({'/*' * (limits.XML_NESTING + 1)})")


@lru_cache(4096)
def plain_name(tag: Any) -> str:
    """The name of an element or attribute in lower case, without its namespace. Empty for an entity."""
    return tag.rpartition("}")[2].lower() if isinstance(tag, str) else ""


def _root_tag(start: str) -> str | None:
    """The root's tag, if it is in `start`. To report only the root's events is much the quicker."""
    parser = etree.XMLPullParser(["start"], recover=True, **_SAFELY)
    parser.feed(start[:4096].encode())
    return next((element.tag for _, element in parser.read_events()), None)


@dataclass
class GrowingTree:
    """A tree as far as it is parsed. Whoever reads it takes out the elements that are whole, so that it stays small."""

    root: Element = None
    is_whole: bool = False  # if not, the last element at each level may still grow
    is_broken: bool = False  # it grows no more
    waiting: int = 0  # characters parsed since the reader last took anything out, and set this to 0

    def _check(self) -> None:
        if _TOO_DEEP(self.root):
            problem = f"XML that is nested more than {limits.XML_NESTING} levels deep"
            raise Unreadable(f"{problem}, and the rest of it is not read; flatten it")

    def grow(self, blocks: Iterator[str]) -> Iterator[None]:
        """Parse the text, and pause whenever there is enough to look at: last at its end, or at a fault."""
        start = next(blocks, "").lstrip()
        tag = _root_tag(start)
        parser = etree.XMLPullParser(["start"], tag=tag, remove_comments=True, remove_pis=True, **_SAFELY)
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
            self.waiting += len(block or "")
            is_due = unseen >= max(_STEP, self.waiting // 2) or self.waiting > limits.RECORD
            if self.root is not None and (is_due or self.is_whole or self.is_broken):
                self._check()
                yield
                unseen = 0
            if fault is not None:
                advice = "mend it, or name it .html to have it read leniently"
                raise Unreadable(f"broken XML ({fault.msg.strip()}), and the rest of it is not read; {advice}")
            if self.waiting > limits.RECORD:
                raise too_long(1 if self.root is None else (self.root[-1] if len(self.root) else self.root).sourceline)
