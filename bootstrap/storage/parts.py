"""Bulk rows change hands as files, cut into parts that are read one at a time. Only names are shuffled.

Long lists reach the workers as files, so that a job's graph does not grow with its work.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from ..core.arrays import Array, offsets_of, runs
from . import files, ownership
from .ownership import scratch_file

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_WHOLE = -1


def _only(columns: Sequence[str], schema: pa.Schema) -> pa.ipc.IpcReadOptions:
    fields = [schema.get_field_index(name) for name in columns]
    return pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields or None)


@dataclass(frozen=True, order=True)
class TablePart:
    """A stretch of a file that is an Arrow stream by itself, so that one request reads it; or a whole Arrow file."""

    path: str
    start: int = 0
    size: int = _WHOLE

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        """The part's rows, with only `columns` if any are given."""

        def parse(file: pa.NativeFile) -> pa.Table:
            return pa.ipc.open_file(file, options=_only(columns, pa.ipc.open_file(file).schema)).read_all()

        if self.size == _WHOLE:
            return files.parse_selectively(self.path, parse)
        with files.reporting_damage(self.path):
            return _parse_stream(files.read_range(self.path, self.start, self.size), columns)


def _parse_stream(content: pa.Buffer, columns: Sequence[str]) -> pa.Table:
    return pa.ipc.open_stream(content, options=_only(columns, pa.ipc.open_stream(content).schema)).read_all()


def write_parts(table: pa.Table, keys: Array, path: str) -> list[tuple[int, TablePart]]:
    """Write the rows of each key as one part."""
    order = np.argsort(keys, kind="stable")
    parts = []
    with files.create(path) as stream:
        for key, place in runs(keys[order]):
            start = stream.tell()
            with pa.ipc.new_stream(stream, table.schema, options=_WRITING) as writer:
                writer.write_table(table.take(order[place]).combine_chunks())
            parts.append((key, TablePart(path, start, stream.tell() - start)))
    return parts


def write_whole(table: pa.Table, path: str) -> TablePart:
    """Write a table as a file that can be read by its name alone."""
    with files.create(path) as stream, pa.ipc.new_file(stream, table.schema, options=_WRITING) as writer:
        writer.write_table(table.combine_chunks())
    return TablePart(path)


def list_whole_parts(folder: str) -> list[TablePart]:
    """What `write_whole` wrote to a folder's scratch files."""
    return list(map(TablePart, ownership.scratch_files(folder)))


def read_parts(parts: Iterable[TablePart], columns: Sequence[str] = ()) -> Iterator[pa.Table]:
    """The parts' tables, in an order that does not depend on how the parts arrived."""
    return (part.read(columns) for part in sorted(parts))


def read_together(parts: Sequence[TablePart], columns: Sequence[str] = ()) -> pa.Table:
    """All the parts of one file of `write_parts`, in one request."""
    with files.reporting_damage(parts[0].path):
        content = files.read(parts[0].path)
        return pa.concat_tables(_parse_stream(content.slice(part.start, part.size), columns) for part in sorted(parts))


def list_column(values: Array, sizes: Array) -> pa.Array:
    """A column with a list of so many floats in each row."""
    return pa.LargeListArray.from_arrays(offsets_of(sizes), values.astype(np.float32))


def matrix_column(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def column_matrix(column: pa.ChunkedArray) -> Array:
    return column.combine_chunks().flatten().to_numpy().reshape(-1, column.type.list_size)


T = TypeVar("T")
_SHORT = 1000  # bytes of a list that needs no file


@lru_cache(2)
def _loaded(path: str, kind: Any) -> list[Any]:
    with files.reporting_damage(path):
        return msgspec.json.decode(files.read(path).to_pybytes(), type=list[kind])


@dataclass(frozen=True)
class StoredList(Sequence[T]):
    """A list in a file that is named by its content. A process reads it when it first needs an item."""

    path: str
    kind: Any  # of the items
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, place: Any) -> Any:
        return _loaded(self.path, self.kind)[place]

    def __iter__(self) -> Iterator[T]:
        return iter(_loaded(self.path, self.kind))


def stored_list(items: Sequence[T], kind: Any, folder: str) -> Sequence[T]:
    """The same items, kept in a scratch file of the folder unless they are few."""
    content = msgspec.json.encode(list(items))
    if len(content) <= _SHORT:
        return items
    path = scratch_file(folder, f"list-{hashlib.sha256(content).hexdigest()[:16]}", "json")
    files.write(path, content)
    return StoredList(path, kind, len(items))
