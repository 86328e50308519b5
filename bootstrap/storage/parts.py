"""Bulk rows change hands as files, cut into parts that are read one at a time. Only names are shuffled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, offsets_of, runs
from . import files, ownership

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_WHOLE = -1


def _only(columns: Sequence[str], schema: pa.Schema) -> pa.ipc.IpcReadOptions:
    fields = [schema.get_field_index(name) for name in columns]
    return pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields or None)


@dataclass(frozen=True, order=True)
class Part:
    """A stretch of a file that is an Arrow stream by itself, so that one request reads it; or a whole Arrow file."""

    path: str
    start: int = 0
    size: int = _WHOLE

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        """The part's rows, with only `columns` if any are given."""

        def parse(file: pa.NativeFile) -> pa.Table:
            return pa.ipc.open_file(file, options=_only(columns, pa.ipc.open_file(file).schema)).read_all()

        if self.size == _WHOLE:
            return files.parse_some(self.path, parse)
        with files.our_own(self.path):
            return _parse_stream(files.read_some(self.path, self.start, self.size), columns)


def _parse_stream(content: pa.Buffer, columns: Sequence[str]) -> pa.Table:
    return pa.ipc.open_stream(content, options=_only(columns, pa.ipc.open_stream(content).schema)).read_all()


def write_parts(table: pa.Table, keys: Array, path: str) -> list[tuple[int, Part]]:
    """Write the rows of each key as one part."""
    order = np.argsort(keys, kind="stable")
    parts = []
    with files.create(path) as stream:
        for key, place in runs(keys[order]):
            start = stream.tell()
            with pa.ipc.new_stream(stream, table.schema, options=_WRITING) as writer:
                writer.write_table(table.take(order[place]).combine_chunks())
            parts.append((key, Part(path, start, stream.tell() - start)))
    return parts


def write_whole(table: pa.Table, path: str) -> Part:
    """Write a table as a file that can be read by its name alone."""
    with files.create(path) as stream, pa.ipc.new_file(stream, table.schema, options=_WRITING) as writer:
        writer.write_table(table.combine_chunks())
    return Part(path)


def wholes_in(folder: str) -> list[Part]:
    """What `write_whole` wrote to a folder's scratch files."""
    return list(map(Part, ownership.scratch_files(folder)))


def read_parts(parts: Iterable[Part], columns: Sequence[str] = ()) -> Iterator[pa.Table]:
    """The parts' tables, in an order that does not depend on how the parts arrived."""
    return (part.read(columns) for part in sorted(parts))


def read_together(parts: Sequence[Part], columns: Sequence[str] = ()) -> pa.Table:
    """All the parts of one file of `write_parts`, in one request."""
    with files.our_own(parts[0].path):
        content = files.read(parts[0].path)
        return pa.concat_tables(_parse_stream(content.slice(part.start, part.size), columns) for part in sorted(parts))


def list_column(values: Array, sizes: Array) -> pa.Array:
    """A column with a list of so many floats in each row."""
    return pa.LargeListArray.from_arrays(offsets_of(sizes), values.astype(np.float32))


def matrix_column(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def column_matrix(column: pa.ChunkedArray) -> Array:
    return column.combine_chunks().flatten().to_numpy().reshape(-1, column.type.list_size)
