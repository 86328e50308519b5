"""Pass bulk data between Beam workers as files, so that only file names go through the pipeline.

Tables are cut into parts that are read one at a time. Long lists are stored so that a job's graph stays small.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from ..core.arrays import Array, Ints, offsets_of, runs
from . import files, ownership

T = TypeVar("T")
_WRITE_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_WHOLE = -1  # the size of a part that is a whole file
_MAX_INLINE_BYTES = 1000  # a list with no more JSON than this needs no file


def _read_options(columns: Sequence[str], schema: pa.Schema) -> pa.ipc.IpcReadOptions:
    fields = [schema.get_field_index(name) for name in columns]
    return pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields or None)


@dataclass(frozen=True, order=True)
class TablePart:
    """A reference to stored rows: a whole Arrow file, or a byte range that is an Arrow stream by itself."""

    path: str
    start: int = 0
    size: int = _WHOLE

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        """Read the referenced rows, with only `columns` if any are given. A byte range takes one request."""

        def parse(file: pa.NativeFile) -> pa.Table:
            return pa.ipc.open_file(file, options=_read_options(columns, pa.ipc.open_file(file).schema)).read_all()

        if self.size == _WHOLE:
            return files.parse_selectively(self.path, parse)
        with files.reporting_damage(self.path):
            return _parse_stream(files.read_range(self.path, self.start, self.size), columns)


def _parse_stream(content: pa.Buffer, columns: Sequence[str]) -> pa.Table:
    return pa.ipc.open_stream(content, options=_read_options(columns, pa.ipc.open_stream(content).schema)).read_all()


def write_parts(table: pa.Table, keys: Ints, path: str) -> list[tuple[int, TablePart]]:
    """Write a table to one file, split by each row's key, and return (key, reference to its rows) in key order."""
    order = np.argsort(keys, kind="stable")
    parts = []
    with files.create(path) as stream:
        for key, rows in runs(keys[order]):
            start = stream.tell()
            with pa.ipc.new_stream(stream, table.schema, options=_WRITE_OPTIONS) as writer:
                writer.write_table(table.take(order[rows]).combine_chunks())
            parts.append((key, TablePart(path, start, stream.tell() - start)))
    return parts


def write_whole(table: pa.Table, path: str) -> TablePart:
    """Write a table as one Arrow file, which can be read given only its path, and return a reference to it."""
    with files.create(path) as stream, pa.ipc.new_file(stream, table.schema, options=_WRITE_OPTIONS) as writer:
        writer.write_table(table.combine_chunks())
    return TablePart(path)


def list_whole_parts(folder: str) -> list[TablePart]:
    """Return a table reference for each temporary file in a folder. Each must be a whole Arrow file."""
    return list(map(TablePart, ownership.scratch_files(folder)))


def read_parts(parts: Iterable[TablePart], columns: Sequence[str] = ()) -> Iterator[pa.Table]:
    """Yield each referenced table, in order of path and offset, whatever order Beam delivered them in."""
    return (part.read(columns) for part in sorted(parts))


def read_together(parts: Sequence[TablePart], columns: Sequence[str] = ()) -> pa.Table:
    """Read tables that are byte ranges of a single file in one request, and concatenate them in file order."""
    with files.reporting_damage(parts[0].path):
        content = files.read(parts[0].path)
        return pa.concat_tables(_parse_stream(content.slice(part.start, part.size), columns) for part in sorted(parts))


def list_column(values: Array, sizes: Ints) -> pa.Array:
    """Return an Arrow column of float32 lists, in which row `i` has the next `sizes[i]` values."""
    return pa.LargeListArray.from_arrays(offsets_of(sizes), values.astype(np.float32))


def matrix_column(matrix: Array) -> pa.Array:
    """Convert a matrix to an Arrow column of fixed-size lists, one for each row."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def column_matrix(column: pa.ChunkedArray) -> Array:
    """Convert an Arrow column of fixed-size lists to a (rows, list size) matrix."""
    return column.combine_chunks().flatten().to_numpy().reshape(-1, column.type.list_size)


@lru_cache(2)
def _load_list(path: str, kind: Any) -> list[Any]:
    with files.reporting_damage(path):
        return msgspec.json.decode(files.read(path).to_pybytes(), type=list[kind])


@dataclass(frozen=True)
class StoredList(Sequence[T]):
    """A read-only list that is kept in a JSON file, which each process loads when it first needs an item."""

    path: str
    kind: Any  # the type of the items
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return _load_list(self.path, self.kind)[index]

    def __iter__(self) -> Iterator[T]:
        return iter(_load_list(self.path, self.kind))


def stored_list(items: Sequence[T], kind: Any, folder: str) -> Sequence[T]:
    """Return the items as a sequence that is small to pickle: unless few, they go to a temporary file in `folder`.

    `kind` is the type of the items, for decoding them.
    """
    content = msgspec.json.encode(list(items))
    if len(content) <= _MAX_INLINE_BYTES:
        return items
    path = ownership.scratch_file(folder, f"list-{hashlib.sha256(content).hexdigest()[:16]}", "json")
    files.write(path, content)
    return StoredList(path, kind, len(items))
