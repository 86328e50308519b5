"""Read the tables that people write: CSV, TSV, JSON Lines or Parquet."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bootstrap.errors import InputError
from bootstrap.storage import files
from bootstrap.wordnet.database import POS, POS_NAMES

_POS_SPELLINGS = {"s": 2, "adj": 2, "adv": 3} | {
    name: pos for names in (POS, POS_NAMES) for pos, name in enumerate(names)
}


@dataclass(frozen=True)
class Row:
    """A row that knows where it came from, so that it can say what is wrong with it."""

    path: str
    number: int  # as a spreadsheet or an editor counts
    cells: dict[str, Any]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, row {self.number}: {problem}")

    def raw(self, column: str) -> str:
        value = self.cells.get(column)
        return "" if value is None else str(value)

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


def read_text(path: str) -> str:
    """A whole file that the user named."""
    if not files.exists(path) or files.is_folder(path):
        raise InputError(f"{path}: no such file")
    content = files.read(path).to_pybytes()
    try:
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from error


def _json_lines(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except ValueError as error:
                raise InputError(f"{path}, row {number}: broken JSON ({error}); write one object a line") from error
            if not isinstance(record, dict):
                raise InputError(f"{path}, row {number}: not a JSON object; write one object a line")
            yield number, record


def _delimited(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    delimiter = max(",\t;", key=text.lstrip().partition("\n")[0].count)
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(
                f"{path}, row {len(rows) + 1}: {error}; close each quote, and double one inside a cell"
            ) from error
        rows = [line.split("\t") for line in re.split(r"\r\n?|\n", text)]  # many programs write TSV with no quoting
    header: list[str] = []
    for number, cells in enumerate(rows, 1):
        if not header:
            header = cells if any(cells) else []
        elif any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f'{path}, row {number}: more cells than columns; quote text that holds "{delimiter}"')
        else:
            yield number, dict.fromkeys(header) | dict(zip(header, cells, strict=False))


def _parquet(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    if not files.exists(path):
        raise InputError(f"{path}: no such file")
    shards = [files.join(path, name) for name in files.names(path)] if files.is_folder(path) else [path]
    try:
        tables = [pq.read_table(files.open_file(shard)) for shard in shards if shard.lower().endswith(".parquet")]
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a whole Parquet file ({error}); write it again") from error
    return enumerate((record for table in tables for record in table.to_pylist()), 1)


def read_table(path: str) -> list[Row]:
    """The rows that are not empty. Column names count without case or outer spaces."""
    suffix = path.lower().rpartition(".")[2]
    if suffix in ("xlsx", "xls", "ods"):
        raise InputError(f"{path}: spreadsheets are not read; save the sheet as CSV")
    reader = _json_lines if suffix in ("jsonl", "ndjson", "json") else _delimited
    rows = [
        Row(path, number, {name.strip().lower(): value for name, value in record.items()})
        for number, record in (_parquet if suffix == "parquet" or files.is_folder(path) else reader)(path)
        if any(value is not None and str(value).strip() for value in record.values())
    ]
    if not rows:
        raise InputError(f"{path}: the table has no rows; it needs a header and a row for each item")
    return rows
