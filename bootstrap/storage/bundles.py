"""Bundles: dataclasses of arrays, stored as Arrow files that are memory-mapped when read.

A bundle has one row. Each array is a list column, named by the dotted path of its field. Shapes and other values are
JSON in the schema's metadata. Nothing is pickled.
"""

import dataclasses
import hashlib
import json
import re
import typing
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from . import files

T = TypeVar("T")
_IMMUTABLE_REMOTE_FILE = re.compile(r".*://.*-[0-9a-f]{16}\.arrow")
# Local files are memory-mapped at no cost, but a model's file in an object store would be downloaded at each use.
_read_cached = lru_cache(48)(files.read)
_field_types: Callable[[type], dict[str, Any]] = lru_cache(None)(typing.get_type_hints)


def _leaves(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted path and the value of each field of a nested dataclass."""
    for field in dataclasses.fields(value):
        child = getattr(value, field.name)
        if dataclasses.is_dataclass(child):
            yield from _leaves(child, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, child


def _as_file(batch: pa.RecordBatch, zstd_level: int | None) -> pa.Buffer:
    options = pa.ipc.IpcWriteOptions(compression=None if zstd_level is None else pa.Codec("zstd", zstd_level))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def encode(value: Any, zstd_level: int | None = None) -> pa.Buffer:
    """Serialise a dataclass of arrays, JSON values and other such dataclasses as the bytes of an Arrow file."""
    columns = {}
    shapes = {}
    plain = {}
    for name, leaf in _leaves(value):
        if isinstance(leaf, np.ndarray):
            shapes[name] = leaf.shape
            leaf = pa.array(leaf.ravel())
        if isinstance(leaf, pa.Array):
            columns[name] = pa.LargeListArray.from_arrays([0, len(leaf)], leaf)
        else:
            plain[name] = leaf
    batch = pa.record_batch(columns, metadata={"shapes": json.dumps(shapes), "plain": json.dumps(plain)})
    return _as_file(batch, zstd_level)


def _build(kind: Any, leaves: dict[str, Any], prefix: str = "") -> Any:
    """Rebuild a nested dataclass of type `kind` from its leaves, which are keyed by dotted path."""
    required = {
        field.name
        for field in dataclasses.fields(kind)
        if field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
    }
    values = {}
    for name, hint in _field_types(kind).items():
        if hasattr(hint, "__dataclass_fields__"):
            values[name] = _build(hint, leaves, f"{prefix}{name}.")
        elif prefix + name in leaves or name in required:  # a field that is newer than the file keeps its default
            values[name] = leaves[prefix + name]
    return kind(**values)


def load(kind: type[T], path: str) -> T:
    """Read a dataclass of type `kind` from its Arrow file. Raise `DamageError` if the file is missing or damaged."""
    read = _read_cached if _IMMUTABLE_REMOTE_FILE.fullmatch(path) else files.read
    with files.reporting_damage(path):
        batch = pa.ipc.open_file(read(path)).get_batch(0)
        leaves = json.loads(batch.schema.metadata[b"plain"])
        shapes = json.loads(batch.schema.metadata[b"shapes"])
        for name in batch.schema.names:
            values = batch[name].values
            leaves[name] = values.to_numpy(zero_copy_only=False).reshape(shapes[name]) if name in shapes else values
        return _build(kind, leaves)


def compressed(path: str) -> pa.Buffer:
    """Return a stored dataclass's Arrow file compressed with zstd, a form that can be loaded but not memory-mapped."""
    with files.reporting_damage(path):
        return _as_file(pa.ipc.open_file(files.read(path)).get_batch(0), zstd_level=1)


def verify(path: str) -> None:
    """Raise `DamageError` unless a file's content still matches the hash in its name."""
    with files.reporting_damage(path):
        if f"-{hashlib.sha256(files.read(path)).hexdigest()[:16]}." not in files.name_of(path):
            raise files.damaged(path)


def content_name(content: bytes | pa.Buffer, stem: str, ending: str) -> str:
    """Return the file name `stem-HASH.ending`, where HASH is 16 hexadecimal digits of the content's SHA-256."""
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:16]}.{ending}"


def store_file(content: bytes | pa.Buffer, folder: str, stem: str, ending: str) -> str:
    """Write content to a folder under a name that includes its hash, and return the name. The file never changes."""
    name = content_name(content, stem, ending)
    path = files.join(folder, name)
    existing = files.entry(path)
    if not existing.is_file or existing.size != len(content):
        files.write(path, content)
    return name


def store(value: Any, folder: str, stem: str) -> str:
    """Write a dataclass of arrays to a folder as an Arrow file named by its content's hash, and return the name."""
    return store_file(encode(value), folder, stem, "arrow")
