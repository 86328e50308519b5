"""Write the rows of a command to one file, in the format that its suffix names."""

import bz2
import contextlib
import csv
import gzip
import io
import lzma
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.file_names import file_ending, named_format
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.records import as_text
from sensegrow.bootstrap.export.json_lines import json_lines, jsonl_blocks
from sensegrow.bootstrap.export.tables import csv_blocks
from sensegrow.bootstrap.run.folder import OWN_NAMES, open_run
from sensegrow.bootstrap.run.tag_folder import TagFolder
from sensegrow.bootstrap.storage import files, ownership
from sensegrow.bootstrap.storage.ownership import LABELS, SUCCESS
from sensegrow.bootstrap.storage.retrying import best_effort
from sensegrow.bootstrap.storage.sheets import csv_bytes
from sensegrow.bootstrap.tagging.labels import decode_dictionaries, with_rounded_confidence
from sensegrow.bootstrap.text.shards import read_parquet

# Each of these formats may be a series of compressed blocks.
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gz": partial(gzip.compress, mtime=0),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
    "zstd": partial(pa.compress, codec="zstd", asbytes=True),
}
# JSON Lines under one of these names would mislead its reader.
_OTHER_FORMATS = ("xls", "xlsm", "ods", "arrow", "feather", "avro", "orc", "pkl", "sqlite", "xml", "html", "zip")
_SHEET_ROWS = 1_048_576  # Excel's limits
_CELL_CHARACTERS = 32_767


def _column(values: Sequence[Any], keeps_nested: bool) -> pa.Array:
    """Convert values to an array of their own type, or else of strings, in which a list or an object is JSON."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        array = pa.array(values)
        has_zone = pa.types.is_timestamp(array.type) and array.type.tz
        if keeps_nested or not (pa.types.is_nested(array.type) or has_zone):
            return array
    return pa.array(map(as_text, values), pa.string())


def _json_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    yield b""  # a compressed file of no rows is still an archive
    yield from blocks


def _json_array(blocks: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    separator = b"\n"
    for lines in filter(None, blocks):
        yield separator + b",\n".join(lines.splitlines())
        separator = b",\n"
    yield b"\n]\n"


def _csv(tables: Iterable[pa.Table], schema: pa.Schema, is_users: bool) -> Iterator[bytes]:
    if "start" in schema.names and not is_users:  # labels, whose offsets move where a text is escaped
        yield from csv_blocks(tables)
        return
    yield csv_bytes([schema.names])
    for table in tables:
        yield csv_bytes(list(row.values()) for row in table.to_pylist())


def _with_tabs(csv_block: bytes) -> bytes:
    """Convert whole rows of CSV to TSV."""
    rows = csv.reader(io.StringIO(csv_block.decode(), newline=""))
    sink = io.StringIO()
    csv.writer(sink, delimiter="\t").writerows(rows)
    return sink.getvalue().encode()


def _parquet(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table)
    yield sink.getvalue().to_pybytes()


@dataclass(frozen=True)
class TableFile:
    """A file to write rows to. If its suffix names no format, it gets JSON Lines."""

    option: str  # such as "--out", for error messages
    path: str
    is_users: bool = False  # whether the columns are the user's own, so that none means anything to us

    def __post_init__(self) -> None:
        is_packed_twice = self._compress is not None and named_format(self.path) in ("parquet", "xlsx")
        if is_packed_twice or ("." in self.path and file_ending(self.path) in _OTHER_FORMATS):
            raise InputError(
                f"{self.option} {self.path}: this format is not written; "
                "end the name in .jsonl, .json, .csv, .tsv, .parquet or .xlsx"
            )

    @property
    def is_parquet(self) -> bool:
        return named_format(self.path) == "parquet"

    @property
    def _compress(self) -> Callable[[bytes], bytes] | None:
        return _COMPRESSORS.get(self.path.lower().rpartition(".")[2])

    def write_rows(self, rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
        """Write these columns of some dictionaries. A missing key is an empty cell."""
        self.write_columns({name: [row.get(name) for row in rows] for name in columns})

    def write_columns(self, columns: Mapping[str, Sequence[Any]], typed: Mapping[str, Any] | None = None) -> None:
        """Write lists of values as columns. JSON keeps every value as it is; others need one type in a column.

        Parquet gets the Arrow arrays of `typed` for the columns that are among those.
        """
        if named_format(self.path) in (None, "json"):
            rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
            return self._write(lambda: self._json([json_lines(rows)]))
        arrays = {name: _column(values, keeps_nested=self.is_parquet) for name, values in columns.items()}
        table = pa.table({**arrays, **(typed or {})} if self.is_parquet else arrays)
        self.write_tables(lambda: [table], table.schema)

    def write_tables(self, read_tables: Callable[[], Iterable[pa.Table]], schema: pa.Schema) -> None:
        """Write the tables that `read_tables` gives. It is called again if a failed write is retried."""
        self._write(lambda: self._blocks(read_tables(), schema))

    def _write(self, plain_blocks: Callable[[], Iterator[bytes]]) -> None:
        def blocks() -> Iterable[bytes]:
            plain = plain_blocks()
            return plain if self._compress is None else map(self._compress, plain)

        files.write_blocks(self.path, blocks)

    def _blocks(self, tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
        match named_format(self.path):
            case "csv":
                return _csv(tables, schema, self.is_users)
            case "tsv":
                return map(_with_tabs, _csv(tables, schema, self.is_users))
            case "parquet":
                return _parquet(tables, schema)
            case "xlsx":
                return self._workbook(tables, schema)
            case _:
                return self._json(jsonl_blocks(tables))

    def _json(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        return _json_array(lines) if file_ending(self.path) == "json" else _json_lines(lines)

    def _workbook(self, tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
        import openpyxl  # slow to import
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, TYPE_STRING

        def refusal(problem: str) -> InputError:
            return InputError(f"{self.option} {self.path}: a workbook cannot hold {problem}; use .csv or .parquet")

        book = openpyxl.Workbook()
        sheet = book.active
        sheet.append(schema.names)
        rows = (row for table in tables for row in table.to_pylist())
        for number, row in enumerate(rows, 2):
            if number > _SHEET_ROWS:
                raise refusal(f"more than {_SHEET_ROWS:,} rows")
            for column, value in enumerate(row.values(), 1):
                if not isinstance(value, str):
                    sheet.cell(number, column, value)
                    continue
                if len(value) > _CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value):
                    raise refusal(f"row {number}, which has control codes or over {_CELL_CHARACTERS:,} characters")
                sheet.cell(number, column, value).data_type = TYPE_STRING  # and never a formula
        sink = io.BytesIO()
        book.save(sink)
        yield sink.getvalue()


def names_a_file(out: str) -> bool:
    """Tell whether `--out` has a table's suffix and is not an existing folder."""
    return "." in files.name_of(out) and named_format(out) is not None and not files.is_folder(out)


def _check_not_tagged_input(out: str, corpus: Sequence[str], run: str | None) -> None:
    path = files.absolute(out)
    is_input = files.exists(path) and any(file.path == path for file in list_corpus(corpus).files)
    if run is not None:
        opened = open_run(run)
        inside = path.removeprefix(opened.path(""))
        is_input |= path in opened.given_places() or inside.partition("/")[0] in OWN_NAMES
    if is_input:
        raise InputError(f"--out {out} would overwrite or change an input; choose another name")


def _read_shard(path: str) -> pa.Table:
    """Read a shard of labels, with its strings decoded and its confidences rounded to four decimals."""
    return with_rounded_confidence(decode_dictionaries(read_parquet(path)))


@contextlib.contextmanager
def gathered_into(out: str, corpus: Sequence[str], run: str | None) -> Iterator[str]:
    """Yield a hidden folder for a tagging job's output; then merge its rows into the file `out`, and delete it.

    `corpus` and `run` are the job's inputs, which `out` is checked not to change.
    """
    file = TableFile("--out", out)
    _check_not_tagged_input(out, corpus, run)
    parent = files.absolute(out).rpartition("/")[0]
    folder = TagFolder(ownership.scratch_file(parent, f".{files.name_of(out)}", "tag"))
    yield folder.folder
    shards = [folder.path(LABELS, name) for name in folder.recorded()]
    try:
        file.write_tables(lambda: map(_read_shard, shards), _read_shard(shards[0]).schema)
    finally:
        with best_effort():
            ownership.clear(folder.folder, {*shards, folder.path(SUCCESS)}.__contains__)
