"""Read the user's tables of texts that may have several classes: seeds and gold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...corpus.records import column_name
from ...corpus.tables import Row, read_table
from ..sentences.label_sets import ClassNames, join_cell, split_cell
from ..sentences.tables import CLASSIFY, Items, LabelledItems, joined_labels, listed_labels, normalise_label
from .answers import class_matrix

_YES = ("1", "true", "yes")
_NO = ("0", "false", "no", "")


def classes_in(row: Row, classes: ClassNames) -> list[str]:
    """Return the names in a row's label cell, which has them between bars or in a list."""
    listed = None if classes.find(row.text("label")) else listed_labels(row)
    if listed and len(listed) > len(set(listed)) and set(map(normalise_label, listed)) <= {*_YES, *_NO}:
        raise row.error("the label is a list of 0 and 1; list the names of the classes, or give each a column")
    return classes.in_cell(row.text("label") if listed is None else join_cell(listed))


def require_known(row: Row, classes: ClassNames) -> None:
    """Refuse a row whose label cell names anything but these classes."""
    unknown = classes.unknown(classes_in(row, classes))
    if unknown:
        listed = ", ".join(classes.labels[:20])
        raise row.error(f'the run has no class "{unknown[0]}"; write some of {listed}, with | between them')


def _classes_as_columns(rows: Sequence[Row], classes: ClassNames) -> list[str]:
    """Return the columns, as written, that have only 0 and 1 and are named for a class; any, if none is known."""
    names = dict.fromkeys(name for row in rows for name in row.header)
    named = [name for name in names if classes.find(name) or not (classes.labels or column_name(name) == "id")]
    cells = {name: {normalise_label(row.text(column_name(name))) for row in rows} for name in named}
    return [name for name in named if cells[name] - {""} and cells[name] <= {*_YES, *_NO}]


def _with_label_cells(rows: Sequence[Row], classes: ClassNames) -> Sequence[Row]:
    """Give a table the column `label`, if it has `labels` instead, or a column of 0 and 1 for each class."""
    if any("label" in row.cells for row in rows):
        return rows
    if any("labels" in row.cells for row in rows):
        return [replace(row, cells=row.cells | {"label": row.cells.get("labels")}) for row in rows]
    columns = _classes_as_columns(rows, classes)
    if not columns:
        rows[0].required("label")
    marked = ([name for name in columns if normalise_label(row.text(column_name(name))) in _YES] for row in rows)
    return [replace(row, cells=row.cells | {"label": names}) for row, names in zip(rows, marked, strict=True)]


def read_sets(path: str, warn: Callable[[str], None], known: Sequence[str] = ()) -> list[Row]:
    """Read a table of texts with their classes, and write each label cell as `join_cell` does.

    In a table with at most one class in a row, such as `labels/` or an export, the rows of a text are joined.
    """
    classes = ClassNames(known)
    rows = _with_label_cells(read_table(path, labels=known), classes)
    names_by_row = [classes_in(row, classes) for row in rows]
    has_row_for_each = all(len(names) < 2 for names in names_by_row)
    joined: dict[object, Row] = {}
    for place, (row, names) in enumerate(zip(rows, names_by_row, strict=True)):
        key = (row.text("id"), row.required("text")) if has_row_for_each else place
        first = joined.get(key)
        cell = join_cell([*(split_cell(first.text("label")) if first else ()), *names])
        joined[key] = replace(first or row, cells=(first or row).cells | {"label": cell})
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
