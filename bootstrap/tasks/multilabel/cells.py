"""Read the user's tables of texts that may have several classes: seeds and gold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...corpus.tables import Row, read_table
from ..sentences.label_sets import ClassNames, join_cell, split_cell
from ..sentences.tables import CLASSIFY, Items, LabelledItems, joined_labels, listed_labels, normalise_label
from .answers import class_matrix


def classes_in(row: Row, classes: ClassNames) -> list[str]:
    """Return the names in a row's label cell, which has them between bars or in a list."""
    listed = None if classes.find(row.text("label")) else listed_labels(row)
    return classes.in_cell(row.text("label") if listed is None else join_cell(listed))


def require_known(row: Row, classes: ClassNames) -> None:
    """Refuse a row whose label cell names anything but these classes."""
    unknown = classes.unknown(classes_in(row, classes))
    if unknown:
        listed = ", ".join(classes.labels[:20])
        raise row.error(f'the run has no class "{unknown[0]}"; write some of {listed}, with | between them')


def read_sets(path: str, warn: Callable[[str], None], known: Sequence[str] = ()) -> list[Row]:
    """Read a table of texts with their classes, and write each label cell as `join_cell` does.

    Rows with the same `id` and text are joined, since `labels/` and an export have a row for each class.
    """
    rows = read_table(path, labels=known)
    if not any("label" in row.cells for row in rows):
        rows[0].required("label")
    classes = ClassNames(known)
    joined: dict[object, Row] = {}
    for place, row in enumerate(rows):
        key = (row.text("id"), row.required("text")) if row.text("id") else place
        first = joined.get(key)
        names = [*(split_cell(first.text("label")) if first else ()), *classes_in(row, classes)]
        joined[key] = replace(first or row, cells=row.cells | {"label": join_cell(names)})
    names_used = {name for row in joined.values() for name in split_cell(row.text("label"))}
    for name in sorted(joined_labels(names_used) - set(known))[:1]:
        warn(f'{path}: "{name}" looks like several classes, but counts as one; put | between them')
    return list(joined.values())


def names_in(rows: Sequence[Row]) -> list[str]:
    """Return the sorted classes in some rows of `read_sets`, each in the first of its spellings."""
    written = [name for row in rows for name in split_cell(row.text("label"))]
    return sorted({normalise_label(name): name for name in reversed(written)}.values())


def read_gold(path: str, labels: Sequence[str], warn: Callable[[str], None]) -> tuple[LabelledItems, list[str]]:
    """Read gold as texts with a (texts, names) mask, and those names: `labels`, and then any that only the gold has."""
    rows = read_sets(path, warn, labels)
    classes = ClassNames(labels)
    in_gold = names_in(rows)
    unknown = classes.unknown(in_gold)
    if len(unknown) == len(in_gold):  # so the table is another task's
        for row in rows:
            require_known(row, classes)
    if unknown:
        warn(f"{path}: the model has no class {', '.join(unknown[:20])}; those count as missed")
    names = [*labels, *unknown]
    return LabelledItems(Items.of(rows, CLASSIFY), class_matrix([row.text("label") for row in rows], names)), names
