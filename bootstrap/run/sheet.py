"""`review.csv` in a run of whole texts: the doubtful ones, for a person to label. Whatever they add to it stays."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import msgspec

from sensegrow.bootstrap.corpus.delimited import column_name
from sensegrow.bootstrap.corpus.tables import NoRows, Row, read_table
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.sheets import as_meant, csv_bytes

SHEET = "review.csv"
_OWN, _TEXTS = ("label", "suggested", "confidence"), ("text", "text_a", "text_b")


def _rows(folder: str) -> list[Row]:
    try:
        rows = read_table(path) if files.exists(path := files.join(folder, SHEET)) else []
    except NoRows:
        return []
    return [replace(row, cells={name: as_meant(cell) for name, cell in row.cells.items()}) for row in rows]


def read_sheet(folder: str) -> list[Row]:
    """The rows that a person has labelled."""
    return [row for row in _rows(folder) if row.text("label")]


def said_in(rows: Sequence[Row]) -> bytes:
    """What labelled rows say, whatever their places in the sheet and its other columns."""
    return msgspec.json.encode(sorted([row.text(name) for name in ("label", *_TEXTS)] for row in rows))


def write_sheet(
    folder: str,
    texts: Sequence[str],
    waiting: Iterable[tuple[str, float, Sequence[str]]],
    stays: Callable[[Sequence[str]], bool] = lambda _: True,
) -> None:
    """Write the rows that a person has written in, with all their columns, and then those that wait.

    `texts` names the columns of text. A waiting row has a label, its confidence and those texts.
    """
    earlier, own = _rows(folder), [*_OWN, *texts]
    header = earlier[0].header if earlier else ()
    added = {column_name(name): name for name in header if column_name(name) not in own}
    touched = [row for row in earlier if any(map(row.text, ("label", *added))) and stays([*map(row.text, texts)])]
    rows = [[row.raw(name) for name in (*own, *added)] for row in touched]
    shown = {tuple(map(row.text, texts)) for row in touched}
    for label, sure, sides in waiting:
        if tuple(sides) not in shown:
            rows.append(["", label, f"{sure:.2f}", *sides, *[""] * len(added)])
    files.write(files.join(folder, SHEET), codecs.BOM_UTF8 + csv_bytes([[*own, *added.values()], *rows]))
