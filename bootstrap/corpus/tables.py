"""Read the tables that people write."""

import contextlib
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.parts_of_speech import POS, POS_NAMES
from ..core.unused import Unused
from ..storage import files
from ..storage.sheets import as_meant, record_as_meant
from .class_labels import ClassNaming
from .columns import Columns
from .delimited import Record, column_name, delimited_records, delimited_rows
from .fasttext import fasttext_records, looks_like_fasttext
from .json_files import json_records, looks_like_json
from .limits import Unreadable
from .listed_records import table_rows
from .problems import Report
from .records import as_text, binary_format, binary_records, named_format
from .streams import lines, text_blocks

# A row that names one of these is the header.
_COLUMNS = ("lemma", "sense", "text", "definition", "translation", "text_a", "query-id", "label", "regex")
TEXT_COLUMNS = (*_COLUMNS, "text_b")  # bytes in these must be text; in another column they may be a picture
_POS_SPELLINGS = {"s": 2, "adj": 2, "adv": 3} | {
    name: pos for names in (POS, POS_NAMES) for pos, name in enumerate(names)
}


class NoClass(str):
    """What a `ClassLabel` of -1 becomes. Unlike a "-" that somebody typed, it is never a class."""


class NoRows(InputError):
    """The table is empty."""


def _is_filled(cell: Any) -> bool:
    return cell != [] and bool((as_text(cell) or "").strip())


@dataclass(frozen=True)
class Row:
    """A row that knows where it came from, so that it can say what is wrong with it."""

    path: str
    number: int  # as a spreadsheet or an editor counts
    cells: dict[str, Any]
    header: tuple[str, ...] = ()  # the columns' names as written

    @property
    def place(self) -> str:
        return f"{self.path}, row {self.number}"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}")

    def has(self, column: str) -> bool:
        return _is_filled(self.cells.get(column))

    def raw(self, column: str) -> str:
        return as_text(self.cells.get(column)) or ""

    def text(self, column: str) -> str:
        return self.raw(column).strip()

    def required(self, column: str) -> str:
        if column not in self.cells:
            raise self.error(f'there is no column "{column}"; the table has {", ".join(self.cells)}')
        if not self.text(column):
            raise self.error(f'"{column}" is empty; fill it in or delete the row')
        return self.text(column)

    def items(self, column: str, separator: str | None = "|") -> tuple[str, ...]:
        value = self.cells.get(column)
        parts = map(str, value) if isinstance(value, list) else self.text(column).split(separator)
        return tuple(part.strip() for part in parts if part.strip())

    def pos(self) -> int | None:
        written = self.text("pos")
        if written and written.lower() not in _POS_SPELLINGS:
            raise self.error(f'"{written}" is no part of speech; write n, v, a or r')
        return _POS_SPELLINGS.get(written.lower())


@contextlib.contextmanager
def refusing(path: str, unit: str) -> Iterator[Report]:
    """Gives a `Report` that raises at any loss: a person's file is read whole or not at all."""

    def report(number: int | None, problem: str, lost: bool) -> None:
        if lost:
            raise InputError(f"{path}, {unit} {number}: {problem.replace('set --encoding', 'save it as UTF-8')}")

    if not files.exists(path) or files.is_folder(path):
        raise InputError(f"{path}: no such file")
    try:
        yield report
    except Unreadable as error:
        raise InputError(f"{path}: {error}") from error


def read_text(path: str) -> str:
    """A whole file that the user named."""
    with refusing(path, "line") as report:
        return "".join(text_blocks(path, None, report))


def read_cells(path: str, wanted: Collection[str]) -> list[tuple[int, list[str]]]:
    """The numbered rows of a CSV file that is to be written back: also its title, and the cells under no heading."""
    with refusing(path, "row") as report:
        rows = delimited_rows(lines(text_blocks(path, None, report)), wanted, False, report)
        filled = [(number, cells) for number, cells in rows if "".join(cells).strip()]
    return [
        (number, list(map(as_meant, cells)))
        for number, cells in filled
        if not (number == 1 and cells[0].startswith("sep="))
    ]


def _json_rows(blocks: Iterator[str], report: Report) -> Iterator[Record]:
    """The objects of a JSON file; or if it is one object that holds the whole table, the rows in that."""
    objects = list(json_records(blocks, report))
    rows = table_rows(objects[0][1], _COLUMNS) if len(objects) == 1 else None
    return enumerate(rows, 1) if rows else iter(objects)


def _records(path: str, labels: Collection[str]) -> Iterator[Record]:
    with refusing(path, "row") as report:
        if kind := binary_format(path):
            for number, record in binary_records(
                kind, path, _COLUMNS, report, naming=ClassNaming(NoClass("-"), labels)
            ):
                yield number, record_as_meant(record) if kind == "xlsx" else record
            return
        rest = text_blocks(path, None, report)
        start = next(rest)
        blocks = itertools.chain([start], rest)
        if looks_like_fasttext(start):
            yield from fasttext_records(blocks)
        elif looks_like_json(start) or named_format(path) == "json":
            yield from _json_rows(blocks, report)
        else:
            for number, record in delimited_records(lines(blocks), _COLUMNS, named_format(path) == "tsv", report):
                yield number, record_as_meant(record)


def _shards(folder: str, unused: Unused) -> list[str]:
    paths = [files.join(folder, name) for name in files.names(folder) if name[0] not in "._"]
    shards = [path for path in paths if named_format(path) == "parquet"]
    advice = "a folder gives only its Parquet files; move it out, or save it as Parquet"
    unused.lose([f"{path} is not read: {advice}" for path in paths if shards and path not in shards])
    return shards


def _rows(path: str, unused: Unused, labels: Collection[str]) -> list[Row]:
    rows = []
    twice = []
    for number, record in _records(path, labels):
        if not any(value is not None and str(value).strip() for value in record.values()):
            continue
        cells = {column_name(name): value for name, value in record.items()}
        row = Row(path, number, cells, tuple(record))
        rows.append(row)
        if len(row.cells) < len(record):
            twice += [
                f'{row.place}: "{name}" is not read, as a later column has that name but for case; merge them'
                for name, value in record.items()
                if _is_filled(value) and value != row.cells[column_name(name)]
            ]
    unused.lose(twice)
    return rows


def _report_columns(path: str, rows: list[Row], columns: Columns, unused: Unused) -> None:
    """Tell of unread columns. A near miss is a loss if it could have filled its column: not `sense2` beside `sense`."""
    misspelt = []
    unrelated = []
    for name in dict.fromkeys(name for row in rows for name in row.cells):
        if columns.knows(name) or not (filled := [row for row in rows if row.has(name)]):
            continue
        meant = columns.likely(name)
        if meant and (missed := [row for row in filled if meant in columns.lists or not row.has(meant)]):
            fix = f'move its values to "{meant}"' if meant in missed[0].cells else f'rename it "{meant}"'
            misspelt.append(f'{missed[0].place}: the column "{name}" is not read; {fix}')
        else:
            unrelated.append(f'"{name}"')
    unused.lose(misspelt)
    if unrelated:
        unused.note(
            f"{path}: these columns are not read: {', '.join(unrelated)}; the table may have {', '.join(columns.read)}"
        )


def read_table(
    path: str, columns: Columns | None = None, unused: Unused | None = None, labels: Collection[str] = ()
) -> list[Row]:
    """The rows that are not empty, of a file or of a folder of Parquet shards. `unused` is told of all the rest.

    `labels` are those of the model that the table is for, if there is one: see `ClassNaming`.
    """
    unused = unused or Unused()
    paths = _shards(path, unused) if files.is_folder(path) else [path]
    rows = [row for file in paths for row in _rows(file, unused, labels)]
    if not rows:
        raise NoRows(f"{path}: the table has no rows; it needs a header and a row for each item")
    if columns is not None:
        _report_columns(path, rows, columns, unused)
        for row, (singular, plural) in itertools.product(rows, columns.singulars.items()):
            if row.has(singular):
                row.cells[plural] = [*row.items(plural), *row.items(singular)]
    return rows
