"""The texts that an item quotes, and where they stand in a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..text.prepared import Prepared
from .verdicts import Item

BETWEEN_SIDES = "\n\n"  # where a pair is shown as one text


@dataclass(frozen=True)
class Quote:
    """A sentence and the span of an occurrence in it; or a whole text, which is all span."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Place:
    """Where a quote stands, and how it is written there. The fields are those of a row of the labels."""

    id: str
    source: str
    doc_id: str | None
    doc_start: int
    text: str
    start: int
    end: int


class Locator(Protocol):
    """Looks for some quotes, whatever their case and spacing."""

    def find(self, text: Prepared) -> dict[int, Place]:
        """The first place in the text of each quote that it has, by the quote's number."""


def sides_of(item: Item) -> tuple[str, ...]:
    """The text of an item that is a whole text, or the two of its pair."""
    return tuple(filter(None, (item.text[: item.end], item.text[item.end :].removeprefix(BETWEEN_SIDES))))


def quotes_of(item: Item) -> list[Quote]:
    if item.lemma:
        return [Quote(item.text, item.start, item.end)]
    return [Quote(side, 0, len(side)) for side in sides_of(item)]


def text_ids(item: Item) -> tuple[str, ...]:
    """The id of each of an item's quotes, which tells its document; "" where that is not known."""
    if item.text_ids:
        return item.text_ids
    count = len(quotes_of(item))
    return (item.id,) if count == 1 and item.doc_start is not None else ("",) * count


def placed(item: Item, places: Sequence[Place | None]) -> Item:
    """The item with its quotes at these places. One with None stays where it was."""
    first = places[0]
    if len(places) == 1:
        return replace(item, **vars(first), text_ids=()) if first else item
    ids = tuple(place.id if place else old for place, old in zip(places, text_ids(item), strict=True))
    if first:
        item = replace(item, source=first.source, doc_id=first.doc_id, doc_start=first.doc_start)
    return replace(item, text_ids=ids) if any(ids) else item
