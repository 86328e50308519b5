"""Read and write the label cell of a text that may have several classes: their names between vertical bars."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...inventory.inventory import OTHER
from .tables import normalise_label

SEPARATOR = "|"
NO_CLASS = "-"  # where an empty cell would mean "not answered"
_OTHER_SEPARATORS = ";,#\n"  # accepted where every part is a known class


def split_cell(cell: str, separator: str = SEPARATOR) -> list[str]:
    """Return the class names in a label cell, as they are written."""
    return [name for name in map(str.strip, cell.split(separator)) if name not in ("", NO_CLASS)]


def join_cell(names: Iterable[str]) -> str:
    """Return the label cell for some classes: their sorted names between bars, and "" for none."""
    return SEPARATOR.join(sorted(set(names)))


class ClassNames:
    """The classes of a run, for looking up the names that a user or a teacher writes, in any case."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {spell(label): label for spell in (normalise_label, str) for label in self.labels}

    def find(self, name: str) -> str | None:
        """Return the class that a name stands for, or None."""
        return self._by_spelling.get(name) or self._by_spelling.get(normalise_label(name))

    def in_cell(self, cell: str) -> list[str]:
        """Return the names in a label cell: a class's own spelling, or else as written. `other` stands for no class."""
        names = []
        for name in split_cell(cell):
            splits = [[name], *(split_cell(name, separator) for separator in _OTHER_SEPARATORS)]
            parts = next((parts for parts in splits if parts and all(map(self.find, parts))), [name])
            names += [self.find(part) or part for part in parts if part.casefold() != OTHER]
        return names

    def unknown(self, names: Iterable[str]) -> list[str]:
        """Return those of some names that are no class's."""
        return [name for name in names if self.find(name) is None]
