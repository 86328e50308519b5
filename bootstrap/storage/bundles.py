"""Dataclasses of arrays as Arrow files that are memory-mapped when read.

A bundle has one row. Each array is a list column, named by its path among the fields; shapes and plain
values are JSON in the schema's metadata. Nothing is pickled.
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
_NAMED_BY_CONTENT = re.compile(r".*://.*-[0-9a-f]{16}\.arrow")
# Local files are mapped at no cost, but a model's part in a store would be fetched at each use.
_fetched = lru_cache(48)(files.read)
_field_types: Callable[[type], dict[str, Any]] = lru_cache(None)(typing.get_type_hints)


def _leaves(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(value):
        child = getattr(value, field.name)
        if dataclasses.is_dataclass(child):
            yield from _leaves(child, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, child


def encode(value: Any) -> pa.Buffer:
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
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def _build(kind: type[T], leaves: dict[str, Any], prefix: str = "") -> T:
    fields, missing = dataclasses.fields(kind), dataclasses.MISSING  # type: ignore[arg-type]
    required = {field.name for field in fields if field.default is missing and field.default_factory is missing}
    values = {
        name: _build(hint, leaves, f"{prefix}{name}.")
        if hasattr(hint, "__dataclass_fields__")
        else leaves[prefix + name]
        for name, hint in _field_types(kind).items()
        # A field that is newer than the file has a default.
        if prefix + name in leaves or name in required or hasattr(hint, "__dataclass_fields__")
    }
    return kind(**values)


def load(kind: type[T], path: str) -> T:
    with files.reporting_damage(path):
        batch = pa.ipc.open_file((_fetched if _NAMED_BY_CONTENT.fullmatch(path) else files.read)(path)).get_batch(0)
        leaves = json.loads(batch.schema.metadata[b"plain"])
        shapes = json.loads(batch.schema.metadata[b"shapes"])
        for name in batch.schema.names:
            values = batch[name].values
            leaves[name] = values.to_numpy(zero_copy_only=False).reshape(shapes[name]) if name in shapes else values
        return _build(kind, leaves)


def compressed(path: str) -> pa.Buffer:
    """A bundle's file with zstd. `load` reads it, but cannot map it."""
    with files.reporting_damage(path):
        batch = pa.ipc.open_file(files.read(path)).get_batch(0)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def verify(path: str) -> None:
    """Raise unless a file of `store_file` still has the content that it is named for."""
    with files.reporting_damage(path):
        if f"-{hashlib.sha256(files.read(path)).hexdigest()[:16]}." not in path.rpartition("/")[2]:
            raise files.damaged(path)


def content_name(content: bytes | pa.Buffer, stem: str, ending: str) -> str:
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:16]}.{ending}"


def store_file(content: bytes | pa.Buffer, folder: str, stem: str, ending: str) -> str:
    """Save under a name made from the content, which is returned. Such a file never changes."""
    name = content_name(content, stem, ending)
    path = files.join(folder, name)
    found = files.entry(path)
    if not found.is_file or found.size != len(content):
        files.write(path, content)
    return name


def store(value: Any, folder: str, stem: str) -> str:
    return store_file(encode(value), folder, stem, "arrow")
