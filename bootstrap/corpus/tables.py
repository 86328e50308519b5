"""Read the tables that users write, such as inventories, seeds and gold data, with errors that name the row."""

import contextlib
import difflib
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.parts_of_speech import POS, POS_NAMES
from ..core.reporter import UnusedInput
from ..storage import files
from ..storage.sheets import unescape_cell, unescape_record
from .binary_tables import ClassNaming, binary_format, binary_records
from .decoding import text_blocks
from .delimited import delimited_records, delimited_rows, fasttext_records, looks_like_fasttext
from .file_names import named_format
from .json_files import json_records, looks_like_json
from .lines import split_lines
from .problems import Report, Unreadable
from .records import Record, as_text, column_name, table_rows

# A row that names one of these is the header.
_HEADER_COLUMNS = ("lemma", "sense", "text", "definition", "translation", "text_a", "query-id", "label", "regex")
TEXT_COLUMNS = (*_HEADER_COLUMNS, "text_b")  # bytes in these must be text; elsewhere they may be a picture
_POS_SPELLINGS = {"s": 2, "adj": 2, "adv": 3} | {
    name: pos for names in (POS, POS_NAMES) for pos, name in enumerate(names)
}
_MIN_SIMILARITY = 0.8  # difflib's ratio: one wrong letter in five
_MIN_NAME_LENGTH = 3  # for a name to count as misspelt: "idx" and "uid" are not typos for "id"
# Other names that users give a column, reduced to their letters.
_SYNONYMS = {
    "lemma": ("word", "headword", "term"),
    "pos": ("partofspeech",),
    "definition": ("gloss", "description", "meaning"),
    "description": ("definition", "gloss", "meaning"),
    "label": ("class", "category"),
    "regex": ("pattern", "regexp"),
    "cues": ("keyword", "keywords"),
    "forms": ("spelling", "spellings", "variants", "aliases"),
    "wordnet": ("synset", "synsets", "sensekey", "sensekeys"),
    "doc_id": ("documentid",),
}


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


@dataclass(frozen=True)
class Columns:
    """The columns that one kind of table may have."""

    read: tuple[str, ...]  # the columns that are used
    lists: tuple[str, ...] = ()  # those of `read` that hold several items. Their names may be written in the singular
    passed_over: tuple[str, ...] = ()  # ignored without a warning, since sensegrow itself writes them
    header: tuple[str, ...] = _HEADER_COLUMNS  # the row that names the most of these is the header

    @property
    def singulars(self) -> dict[str, str]:
        """A map from the singular form of each list column's name to the name itself."""
        return {name.removesuffix("s"): name for name in self.lists if name.endswith("s")}

    def knows(self, name: str) -> bool:
        """Return whether a column of this name is either read or deliberately ignored."""
        return name in (*self.read, *self.singulars, *self.passed_over)

    def closest_column(self, name: str) -> str | None:
        """Return the column of which an unknown name is a misspelling or a synonym, or None."""
        written = _letters(name)
        known = {_letters(column): column for column in self.read if len(column) >= _MIN_NAME_LENGTH}
        for letters, column in known.items():
            if sorted(written) == sorted(letters) or written in _SYNONYMS.get(column, ()):
                return column
        return next((known[match] for match in difflib.get_close_matches(written, known, 1, _MIN_SIMILARITY)), None)


class NoClass(str):
    """The value for a Hugging Face `ClassLabel` of -1. Unlike a "-" that somebody typed, it never names a class."""


class NoRows(InputError):
    """A table has no rows."""


def _is_filled(cell: Any) -> bool:
    return cell != [] and bool((as_text(cell) or "").strip())


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a user's table, with its file and number for error messages."""

    path: str
    number: int  # as a spreadsheet or an editor counts
    cells: dict[str, Any]  # by normalised column name
    header: tuple[str, ...] = ()  # the columns' names as written

    @property
    def place(self) -> str:
        """The row's file and number, as messages give them."""
        return f"{self.path}, row {self.number}"

    def error(self, problem: str) -> InputError:
        """Return an error to raise, whose message starts with the row's file and number."""
        return InputError(f"{self.place}: {problem}")

    def has(self, column: str) -> bool:
        """Return whether the row has a non-blank value in this column."""
        return column in self.cells and _is_filled(self.cells[column])

    def raw(self, column: str) -> str:
        """Return a cell as a string, with its white space; "" if it is missing."""
        return as_text(self.cells.get(column)) or ""

    def text(self, column: str) -> str:
        """Return a cell as a string, without surrounding white space; "" if it is missing."""
        cell = self.cells.get(column)
        if isinstance(cell, str) and cell.isascii():  # as most cells are, and they need no conversion
            return cell.strip()
        return self.raw(column).strip()

    def required(self, column: str) -> str:
        """Return a cell's text. Raises `InputError` if the column is missing or the cell is blank."""
        if column not in self.cells:
            raise self.error(f'there is no column "{column}"; the table has {", ".join(self.cells)}')
        text = self.text(column)
        if not text:
            raise self.error(f'"{column}" is empty; fill it in or delete the row')
        return text

    def items(self, column: str, separator: str | None = "|") -> tuple[str, ...]:
        """Return the non-blank items of a cell, which is either a list or text to split at `separator`."""
        value = self.cells.get(column)
        if value is None:
            return ()
        parts = map(str, value) if isinstance(value, list) else self.text(column).split(separator)
        return tuple(filter(None, map(str.strip, parts)))

    def pos(self) -> int | None:
        """Return the part of speech in the `pos` column as an index into `POS`, or None if the cell is blank."""
        written = self.text("pos")
        if written and written.lower() not in _POS_SPELLINGS:
            raise self.error(f'"{written}" is no part of speech; write n, v, a or r')
        return _POS_SPELLINGS.get(written.lower())


@contextlib.contextmanager
def strict_report(path: str, unit: str) -> Iterator[Report]:
    """Yield a problem callback that raises `InputError` at any lost text, so that a file is read whole or not at all.

    `unit` is "line" or "row". A missing file, and `Unreadable` inside the block, also become `InputError`.
    """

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
    """Read a whole text file that the user named, detecting its encoding. Raises `InputError` if any of it is lost."""
    with strict_report(path, "line") as report:
        return "".join(text_blocks(path, None, report))


def read_cells(path: str, wanted: Collection[str]) -> list[tuple[int, list[str]]]:
    """Return the numbered, non-blank rows of a CSV file, with any title rows and unnamed cells, for rewriting it.

    `wanted` has the expected column names, by which the separator is detected.
    """
    with strict_report(path, "row") as report:
        rows = delimited_rows(split_lines(text_blocks(path, None, report)), wanted, False, report)
        filled = [(number, cells) for number, cells in rows if "".join(cells).strip()]
    return [
        (number, list(map(unescape_cell, cells)))
        for number, cells in filled
        if not (number == 1 and cells[0].startswith("sep="))
    ]


def _json_rows(blocks: Iterator[str], header: Collection[str], report: Report) -> Iterator[Record]:
    """Return the objects of a JSON file; or, if it is one object that wraps the whole table, the rows in that."""
    objects = list(json_records(blocks, report))
    rows = table_rows(objects[0][1], header) if len(objects) == 1 else None
    return enumerate(rows, 1) if rows else iter(objects)


def _read_records(path: str, header: Collection[str], labels: Collection[str], whole: bool = False) -> Iterator[Record]:
    """Yield the numbered records of a table in any supported format. `labels` are the model's class names, if any."""
    with strict_report(path, "row") as report:
        kind = binary_format(path)
        if kind:
            naming = ClassNaming(NoClass("-"), labels)
            for number, record in binary_records(kind, path, header, report, naming=naming, whole=whole):
                yield number, unescape_record(record) if kind == "xlsx" else record
            return
        rest = text_blocks(path, None, report)
        start = next(rest)
        blocks = itertools.chain([start], rest)
        if looks_like_fasttext(start):
            yield from fasttext_records(blocks)
        elif looks_like_json(start) or named_format(path) == "json":
            yield from _json_rows(blocks, header, report)
        else:
            has_tabs = named_format(path) == "tsv"
            for number, record in delimited_records(split_lines(blocks), header, has_tabs, report, whole):
                yield number, unescape_record(record)


def _parquet_shards(folder: str, unused: UnusedInput) -> list[str]:
    """List the Parquet files in a folder, and report any other files there as unread."""
    paths = [files.join(folder, name) for name in files.names(folder) if name[0] not in "._"]
    shards = [path for path in paths if named_format(path) == "parquet"]
    advice = "a folder gives only its Parquet files; move it out, or save it as Parquet"
    unused.lose([f"{path} is not read: {advice}" for path in paths if shards and path not in shards])
    return shards


def _is_blank(record: dict[str, Any]) -> bool:
    return not any(value is not None and str(value).strip() for value in record.values())


def _read_rows(path: str, header: Collection[str], unused: UnusedInput, labels: Collection[str]) -> list[Row]:
    """Read the non-empty rows of one file, and report values lost because two column names differ only in case."""
    rows = []
    shadowed = []
    written: tuple[str, ...] = ()
    names: list[str] = []
    for number, record in _read_records(path, header, labels):
        if _is_blank(record):
            continue
        if tuple(record) != written:  # rows with the same columns share the names, which saves time and memory
            written = tuple(record)
            names = [column_name(name) for name in written]
        row = Row(path, number, dict(zip(names, record.values(), strict=True)), written)
        rows.append(row)
        if len(row.cells) < len(record):
            shadowed += [
                f'{row.place}: "{name}" is not read, as a later column has that name but for case; merge them'
                for name, value in record.items()
                if _is_filled(value) and value != row.cells[column_name(name)]
            ]
    unused.lose(shadowed)
    return rows


def _report_unread_columns(path: str, rows: list[Row], columns: Columns, unused: UnusedInput) -> None:
    """Report the columns that are not read.

    A misspelt name counts as a loss only if its values could have filled the intended column: not `sense2` beside a
    filled `sense`.
    """
    misspelt = []
    unrelated = []
    for name in dict.fromkeys(name for row in rows for name in row.cells):
        if columns.knows(name):
            continue
        filled = [row for row in rows if row.has(name)]
        if not filled:
            continue
        meant = columns.closest_column(name)
        missed = [row for row in filled if meant in columns.lists or not row.has(meant)] if meant else []
        if missed:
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
    path: str, columns: Columns | None = None, unused: UnusedInput | None = None, labels: Collection[str] = ()
) -> list[Row]:
    """Read the non-empty rows of a table file, or of a folder of Parquet shards, reporting unread data to `unused`.

    `labels` are the classes of the model that the table is for, if there is one. They decide whether a Hugging Face
    `ClassLabel` is read as its name or its number.
    """
    unused = unused or UnusedInput()
    paths = _parquet_shards(path, unused) if files.is_folder(path) else [path]
    header = columns.header if columns else _HEADER_COLUMNS
    rows = [row for file in paths for row in _read_rows(file, header, unused, labels)]
    if not rows:
        raise NoRows(f"{path}: the table has no rows; it needs a header and a row for each item")
    if columns is not None:
        _report_unread_columns(path, rows, columns, unused)
        for row, (singular, plural) in itertools.product(rows, columns.singulars.items()):
            if row.has(singular):
                row.cells[plural] = [*row.items(plural), *row.items(singular)]
    return rows


def read_whole_records(path: str, header: Collection[str]) -> list[dict[str, Any]]:
    """Read the records of a table, with their columns' names as written. `header` has some that it may have."""
    paths = _parquet_shards(path, UnusedInput()) if files.is_folder(path) else [path]
    wanted = [*map(column_name, header), *_HEADER_COLUMNS]
    records = [record for file in paths for _, record in _read_records(file, wanted, (), whole=True)]
    if not records:
        raise NoRows(f"{path}: the table has no rows; it needs a header and a row for each item")
    return records
