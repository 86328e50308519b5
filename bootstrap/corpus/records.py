"""The names of files of records, their values, and Parquet and .xlsx. Corpora and people's tables share these."""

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

from ..core.errors import SensegrowError
from ..storage import files
from ..storage.reading import OpenFile
from . import limits
from .class_labels import ClassNaming
from .delimited import (
    TITLE_ROWS,
    Record,
    column_name,
    is_header,
    under_header,
)
from .limits import Unreadable
from .problems import Report

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_FORMATS = {"json": "jsonl ndjson json", "csv": "csv", "tsv": "tsv tab", "parquet": "parquet pq", "xlsx": "xlsx xlsm"}
_ROTATION = re.compile(r"[._-]\d[\d_.:T-]*Z?$")  # a number, a date or a time
_SURROGATE = re.compile("[\ud800-\udfff]")


def _uncompressed(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(COMPRESSED_ENDINGS) else path


def unrotated(path: str) -> str:
    """The path without what rotating and compressing a file add to its name: "a.csv.1.gz" was "a.csv"."""
    return _uncompressed(_ROTATION.sub("", _uncompressed(path)))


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
    kind = named_format(path)
    return kind if kind in ("parquet", "xlsx") else None


def _without_surrogates(text: str) -> str:
    try:
        text.encode("utf-16")  # much quicker than a search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def as_text(value: Any) -> str | None:
    """A value of any type as a string that can be stored. JSON can spell half a surrogate pair, which cannot."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, str):
        plain = isinstance(value, dict | list | int | float)
        value = json.dumps(_whole_number(value), ensure_ascii=False, default=str) if plain else str(value)
    return value if value.isascii() else _without_surrogates(value)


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


def _holds_bytes(kind: pa.DataType) -> bool:
    return "binary" in str(kind)  # which names each kind of bytes, at any depth


def _parquet(
    file: OpenFile, columns: Collection[str], only_wanted: bool, naming: ClassNaming, report: Report
) -> Iterator[Record]:
    """The records, with bytes as text and classes by name.

    Bytes that are not UTF-8 are a loss in the wanted `columns` alone.
    """
    table = pq.ParquetFile(file, pre_buffer=False)
    groups = (table.metadata.row_group(number) for number in range(table.num_row_groups))
    if sum(group.total_byte_size for group in groups) > max(limits.EXPANDED, limits.EXPANSION * file.size):
        raise Unreadable(f"it expands more than {limits.EXPANSION} times, which text does not")
    names = table.schema_arrow.names
    wanted = [{column, column.partition(".")[0]} for column in columns]  # a path starts at a column
    wanted_names = [name for name in names if any(column_name(name) in paths for paths in wanted)]
    if only_wanted and wanted[0] & set(map(column_name, names)):
        names = wanted_names
    batches = table.iter_batches(256, columns=names, use_threads=False)
    binary = [field.name for field in table.schema_arrow if field.name in names and _holds_bytes(field.type)]
    classes = {name: own for name, own in naming.names(table.schema_arrow).items() if name in names}
    for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
        for name, own in classes.items():
            record[name] = naming.written(record[name], own)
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
    kind: str,
    path: str,
    wanted: Collection[str],
    report: Report,
    only_wanted: bool = False,
    naming: ClassNaming | None = None,
) -> Iterator[Record]:
    """The records of Parquet or a workbook. With `only_wanted`, other columns may be left out if the first is there."""
    with files.open_file(path) as file:
        try:
            if kind == "parquet":
                yield from _parquet(file, wanted, only_wanted, naming or ClassNaming(), report)
            else:
                yield from _workbook(file, wanted, report)
        except (Unreadable, SensegrowError, MemoryError):
            raise
        except Exception as error:  # both libraries raise errors of many kinds for a damaged file
            cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
            raise Unreadable(
                f"not a whole {'Parquet' if kind == 'parquet' else '.xlsx'} file ({cause}); write it again"
            ) from error
