"""The prose of a tree of elements, as paragraphs."""

import html
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

# Neither HTML nor XML can hold these.
BREAK = "\0"
LEFT_OUT = "\1"


def name_of(element: Any) -> str:
    """An element's name in lower case, without its namespace. Empty for a comment or an entity."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def _pieces(root: Any, edge: Callable[[Any], str]) -> Iterator[str]:
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        mark = edge(element) if name_of(element) else ""
        yield " " if mark == LEFT_OUT else mark
        if event != "start":
            yield (element.tail or "") if element is not root else ""
        elif mark == LEFT_OUT:
            walk.skip_subtree()
        elif isinstance(element, etree._Entity):  # one that is not expanded, such as "&nbsp;" from a DTD elsewhere
            yield html.unescape(element.text)
        else:
            yield element.text or ""


def prose(root: Any, edge: Callable[[Any], str]) -> str:
    """Paragraphs, with blank lines between. `edge` gives what stands at each end of an element, or `LEFT_OUT`."""
    paragraphs = (" ".join(each.split()) for each in "".join(_pieces(root, edge)).split(BREAK))
    return "\n\n".join(filter(None, paragraphs))
