"""The record of a concept that the reader of each format yields, and the notes on what a reader leaves out."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import nan
from typing import NamedTuple

from .terminology import NameScope

_EXAMPLES = 3  # how many items a note lists
_OBO_IRI = re.compile(r"https?://purl\.obolibrary\.org/obo/([A-Za-z]\w*)_([A-Za-z0-9.-]+)")


class ConceptName(NamedTuple):
    """A preferred name or a synonym."""

    text: str
    scope: NameScope
    language: str = ""  # a tag such as "en" or "en-gb", or "" if none is stated


class ConceptDefinition(NamedTuple):
    """A definition in one language."""

    text: str
    language: str = ""


@dataclass(slots=True)
class ConceptRecord:
    """All that a file says of one concept, in any language. The ids that it refers to are not yet checked."""

    id: str
    line: int = 0  # its line or row, or 0 where the format spreads a concept over the file
    names: Sequence[ConceptName] = ()
    definitions: Sequence[ConceptDefinition] = ()  # the best first
    parents: Sequence[str] = ()
    weight: float = nan
    alternative_ids: Sequence[str] = ()
    obsolete: bool = False
    replaced_by: Sequence[str] = ()


@dataclass
class ReadingNotes:
    """One-line notes on what was left out of a file or changed while it was read."""

    path: str
    lines: list[str] = field(default_factory=list)

    def add(self, what: str, items: Collection[str]) -> None:
        """Note the number of `items` and the first few, if there are any. `what` says what they are."""
        if items:
            self.lines.append(f"{self.path}: {what} ({len(items):,}): {first_few(items)}")


RecordReader = Callable[[str, ReadingNotes], Sequence[ConceptRecord]]  # takes the file's path


def first_few(items: Collection[str]) -> str:
    """List the first few items for a message, with an ellipsis if there are more."""
    listed = ", ".join(islice(items, _EXAMPLES))
    return f"{listed}, ..." if len(items) > _EXAMPLES else listed


def short_id(iri: str) -> str:
    """Shorten an OBO Foundry IRI, such as `http://purl.obolibrary.org/obo/HP_0001156`, to `HP:0001156`.

    Any other IRI stays whole, since a file's prefixes may change between its releases and its syntaxes.
    """
    match = _OBO_IRI.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else iri
