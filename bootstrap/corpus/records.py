"""Records from JSON, CSV, TSV, Parquet and .xlsx files. Corpora and the tables that people write are both read so."""

import itertools
import json
import math
import os
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sensegrow.bootstrap.core.errors import SensegrowError
from sensegrow.bootstrap.corpus import limits
from sensegrow.bootstrap.corpus.delimited import (
    TITLE_ROWS,
    Record,
    column_name,
    delimited_records,
    is_header,
    under_header,
)
from sensegrow.bootstrap.corpus.limits import Unreadable
from sensegrow.bootstrap.corpus.streams import Report, lines, too_long
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.reading import OpenFile

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_FORMATS = {"json": "jsonl ndjson json", "csv": "csv", "tsv": "tsv tab", "parquet": "parquet pq", "xlsx": "xlsx xlsm"}
_ROTATION = re.compile(r"[._-]\d[\d_-]*$")  # a number or a date
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPREAD_JSON = re.compile(r"\s*(\[\s*(\{|\]\s*$)|\{[ \t]*[\r\n]+\s*\")")
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
_JSON = json.JSONDecoder(strict=False)
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep; flatten the record"


def unrotated(path: str) -> str:
    """The path without what rotating and compressing a file add to its name: "a.csv.1.gz" was "a.csv"."""
    unpacked = path.rpartition(".")[0] if path.lower().endswith(COMPRESSED_ENDINGS) else path
    return _ROTATION.sub("", unpacked)


def earlier_names(path: str) -> list[str]:
    """The paths that a file may have had before it was rotated: also "a.csv" for "a-2026-01-02.csv"."""
    stem, ending = os.path.splitext(unrotated(path))
    return list(dict.fromkeys([path, stem + ending, _ROTATION.sub("", stem) + ending]))


def file_ending(path: str) -> str:
    """The ending in lower case, before that of any rotation or compression."""
    return unrotated(path).lower().rpartition(".")[2]


def named_format(path: str) -> str | None:
    ending = file_ending(path)
    return next((kind for kind, endings in _FORMATS.items() if ending in endings.split()), None)


def binary_format(path: str) -> str | None:
    with files.open_file(path) as file:
        start = file.read(5)
    if start[:4] == b"PAR1" and start[4:] < b" ":
        return "parquet"
    return kind if (kind := named_format(path)) in ("parquet", "xlsx") else None


def looks_like_json(start: str) -> bool:
    return bool(_JSON_START.match(start))


def as_text(value: Any) -> str | None:
    """A value of any type as a string that can be stored. JSON can spell half a surrogate pair, which cannot."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, str):
        plain = isinstance(value, dict | list | int | float)
        value = json.dumps(_whole_number(value), ensure_ascii=False, default=str) if plain else str(value)
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def decoded(value: Any, errors: str = "strict") -> Any:
    """The value with its bytes as UTF-8 text, also inside lists and dictionaries."""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors=errors)
    if isinstance(value, list | tuple):
        return [decoded(item, errors) for item in value]
    if isinstance(value, dict):
        return {name: decoded(item, errors) for name, item in value.items()}
    return value


def undecodable(column: str) -> str:
    """What to say of a row whose bytes `decoded` refuses."""
    return f'the column "{column}" has bytes that are not UTF-8; decode them, and give the text'


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING):
        children = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True


def _json_lines(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines(blocks), 1):
        if line := line.strip("\ufeff\x1a \t\r\n"):
            try:
                yield number, _JSON.decode(line)
            except RecursionError:
                report(number, _TOO_DEEP, True)
            except ValueError as error:
                report(number, f"broken JSON ({getattr(error, 'msg', error)}); write one object a line", True)


def _json_values(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, Any]]:
    """The objects of an array, or objects that are spread over lines. A fault ends the reading."""
    text, at, line, ended, unclosed = "", 0, 1, False, 0
    while True:
        start = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        unclosed += text.count("[", at, start) - text.count("]", at, start)
        line, at = line + text.count("\n", at, start), start
        if ended and at == len(text):
            if unclosed > 0:
                report(line, "the JSON array is never closed, so its end may be missing; copy the file again", True)
            return
        try:
            value, end = _JSON.raw_decode(text, at)
        except RecursionError:
            return report(line, f"{_TOO_DEEP}; the rest of the file is not read", True)
        except ValueError as error:
            if ended:
                return report(
                    line, f"broken JSON ({getattr(error, 'msg', error)}); the rest of the file is not read", True
                )
            if len(text) - at > limits.RECORD:
                raise too_long(line) from None
            more = list(itertools.islice(blocks, 1 + (len(text) - at) // 50_000))  # twice as much each time
            text, at, ended = text[at:] + "".join(more), 0, not more
        else:
            yield line, value
            line, at = line + text.count("\n", at, end), end


def json_records(start: str, rest: Iterator[str], report: Report) -> Iterator[Record]:
    read = _json_values if _SPREAD_JSON.match(start) else _json_lines
    for number, value in read(itertools.chain([start], rest), report):
        if not isinstance(value, dict):
            report(number, "not a JSON object; write one object a line", True)
        elif _too_deep(value):
            report(number, _TOO_DEEP, True)
        else:
            yield number, value


def text_records(
    kind: str, start: str, rest: Iterator[str], wanted: Collection[str], report: Report
) -> Iterator[Record]:
    """The records of a JSON, CSV or TSV file, given its first block of text and the rest."""
    if kind == "json":
        return json_records(start, rest, report)
    return delimited_records(lines(itertools.chain([start], rest)), wanted, kind == "tsv", report)


def _holds_bytes(kind: pa.DataType) -> bool:
    return "binary" in str(kind)  # which names each kind of bytes, at any depth


def _parquet(file: OpenFile, columns: Collection[str], only_wanted: bool, report: Report) -> Iterator[Record]:
    """The records, with bytes as text. Bytes that are not UTF-8 are a loss in the wanted `columns` alone."""
    table = pq.ParquetFile(file, pre_buffer=False)
    groups = (table.metadata.row_group(number) for number in range(table.num_row_groups))
    if sum(group.total_byte_size for group in groups) > max(limits.EXPANDED, limits.EXPANSION * file.size):
        raise Unreadable(f"it expands more than {limits.EXPANSION} times, which text does not")
    names = table.schema_arrow.names
    wanted = [{each, each.partition(".")[0]} for each in columns]  # a path starts at a column
    wanted_names = [name for name in names if any(column_name(name) in paths for paths in wanted)]
    if only_wanted and wanted[0] & set(map(column_name, names)):
        names = wanted_names
    batches = table.iter_batches(256, columns=names, use_threads=False)
    binary = [field.name for field in table.schema_arrow if field.name in names and _holds_bytes(field.type)]
    for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
        for name in binary:
            try:
                record[name] = decoded(record[name])
            except UnicodeDecodeError:
                if name in wanted_names:
                    report(number, undecodable(name), True)
                record[name] = decoded(record[name], "replace")
        yield number, record


def _whole_number(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _workbook(file: OpenFile, wanted: Collection[str], report: Report) -> Iterator[Record]:
    """The records of every sheet with a wanted column, or else of the first sheet."""
    import openpyxl  # slow to import

    with warnings.catch_warnings(action="ignore"):  # of styles that it cannot read
        if sum(each.file_size for each in zipfile.ZipFile(file).infolist()) > max(limits.EXPANDED, 25 * file.size):
            raise Unreadable("it expands more than any sheet does; save it as CSV")
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        fitting = [
            sheet
            for sheet in sheets
            if any(is_header(row, wanted) for row in sheet.iter_rows(max_row=TITLE_ROWS, values_only=True))
        ]
        for sheet in fitting or sheets[:1]:
            rows = ([_whole_number(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
            yield from under_header(enumerate(rows, 1), wanted, report)


def binary_records(
    kind: str, path: str, wanted: Collection[str], report: Report, only_wanted: bool = False
) -> Iterator[Record]:
    """The records of Parquet or a workbook. With `only_wanted`, other columns may be left out if the first is there."""
    with files.open_file(path) as file:
        try:
            if kind == "parquet":
                yield from _parquet(file, wanted, only_wanted, report)
            else:
                yield from _workbook(file, wanted, report)
        except (Unreadable, SensegrowError, MemoryError):
            raise
        except Exception as error:  # both libraries raise errors of many kinds for a damaged file
            cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
            raise Unreadable(
                f"not a whole {'Parquet' if kind == 'parquet' else '.xlsx'} file ({cause}); write it again"
            ) from error
