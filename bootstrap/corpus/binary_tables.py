"""Read the records of Parquet files and Excel workbooks, for both corpora and the user's tables."""

import json
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..core.errors import SensegrowError
from ..storage import files
from ..storage.store import OpenFile
from . import limits
from .delimited import TITLE_ROWS, is_header, records_under_header
from .file_names import named_format
from .problems import Report, Unreadable
from .records import Record, column_name, decode_bytes, int_if_whole, undecodable_column_message


def _feature_class_names(feature: Any) -> list[str] | None:
    """Return the class names of a Hugging Face `ClassLabel` feature, or of a list of them; None for any other."""
    if isinstance(feature, list) and feature:
        return _feature_class_names(feature[0])
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel" and isinstance(feature.get("names"), list):
        return list(map(str, feature["names"]))
    return _feature_class_names(feature.get("feature"))


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    """Map each `ClassLabel` column to its class names, which Hugging Face stores in the Parquet metadata."""
    try:
        features = dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}
    names_by_column = {column: _feature_class_names(feature) for column, feature in features.items()}
    return {column: names for column, names in names_by_column.items() if names}


@dataclass(frozen=True)
class ClassNaming:
    """How to turn the integers in a Hugging Face `ClassLabel` column into class names."""

    no_class: str | None = None  # what a negative number becomes
    known: Collection[str] = ()  # a model's labels. If it was trained on the numbers, they are not converted

    def names(self, schema: pa.Schema) -> dict[str, Sequence[Any]]:
        """Map each `ClassLabel` column to a sequence that gives the label for each class number."""
        knows_numbers = bool(self.known) and all(label.lstrip("-").isdigit() for label in self.known)
        return {
            column: range(len(names)) if knows_numbers and set(names).isdisjoint(self.known) else names
            for column, names in _class_names(schema).items()
        }

    def name_classes(self, value: Any, names: Sequence[Any]) -> Any:
        """Replace a class number, or each one in a list, with its name. Any other value is returned unchanged."""
        if isinstance(value, list):
            return [self.name_classes(item, names) for item in value]
        if type(value) is not int or value >= len(names):
            return value
        return self.no_class if value < 0 else names[value]


def binary_format(path: str) -> str | None:
    """Return "parquet" or "xlsx" if the file is one, judging by its magic number or its name; otherwise None."""
    with files.open_file(path) as file:
        start = file.read(5)
    if start[:4] == b"PAR1" and start[4:] < b" ":
        return "parquet"
    kind = named_format(path)
    return kind if kind in ("parquet", "xlsx") else None


def _holds_bytes(kind: pa.DataType) -> bool:
    return "binary" in str(kind)  # which names each kind of bytes, at any depth


def _parquet_records(
    file: OpenFile, columns: Collection[str], only_wanted: bool, naming: ClassNaming, report: Report
) -> Iterator[Record]:
    """Yield the rows of a Parquet file, with bytes decoded and class numbers named.

    Bytes that are not UTF-8 are reported as a loss only in the wanted `columns`.
    """
    table = pq.ParquetFile(file, pre_buffer=False)
    groups = (table.metadata.row_group(number) for number in range(table.num_row_groups))
    if sum(group.total_byte_size for group in groups) > max(limits.EXPANDED, limits.EXPANSION * file.size):
        raise Unreadable(f"it expands more than {limits.EXPANSION} times, which text does not")
    names = table.schema_arrow.names
    wanted = [{column, column.partition(".")[0]} for column in columns]  # "meta.body" needs the column "meta"
    wanted_names = [name for name in names if any(column_name(name) in paths for paths in wanted)]
    if only_wanted and wanted[0] & set(map(column_name, names)):
        names = wanted_names
    batches = table.iter_batches(256, columns=names, use_threads=False)
    binary = [field.name for field in table.schema_arrow if field.name in names and _holds_bytes(field.type)]
    classes = {name: labels for name, labels in naming.names(table.schema_arrow).items() if name in names}
    for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
        for name, labels in classes.items():
            record[name] = naming.name_classes(record[name], labels)
        for name in binary:
            try:
                record[name] = decode_bytes(record[name])
            except UnicodeDecodeError:
                if name in wanted_names:
                    report(number, undecodable_column_message(name), True)
                record[name] = decode_bytes(record[name], "replace")
        yield number, record


def _workbook_records(file: OpenFile, wanted: Collection[str], report: Report, whole: bool) -> Iterator[Record]:
    """Yield the rows of each Excel sheet that has a `wanted` column; or, if none has, those of the first sheet."""
    import openpyxl  # slow to import

    with warnings.catch_warnings(action="ignore"):  # of styles that it cannot read
        unpacked_size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        if unpacked_size > max(limits.EXPANDED, 25 * file.size):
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
            rows = ([int_if_whole(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
            yield from records_under_header(enumerate(rows, 1), wanted, report, whole)


def binary_records(
    kind: str,
    path: str,
    wanted: Collection[str],
    report: Report,
    only_wanted: bool = False,
    naming: ClassNaming | None = None,
    whole: bool = False,
) -> Iterator[Record]:
    """Yield the numbered rows of a Parquet file or an Excel workbook. `kind` is "parquet" or "xlsx".

    `wanted` names the columns of interest. With `only_wanted`, a Parquet file's other columns are skipped, provided
    that it has the first of them. With `whole`, a workbook's columns that have no name of their own are kept too.
    """
    with files.open_file(path) as file:
        try:
            if kind == "parquet":
                yield from _parquet_records(file, wanted, only_wanted, naming or ClassNaming(), report)
            else:
                yield from _workbook_records(file, wanted, report, whole)
        except (Unreadable, SensegrowError, MemoryError):
            raise
        except Exception as error:  # both libraries raise errors of many kinds for a damaged file
            cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
            format_name = "Parquet" if kind == "parquet" else ".xlsx"
            raise Unreadable(f"not a whole {format_name} file ({cause}); write it again") from error
