"""The one seam to storage. A path is a local path, or a URI that `pyarrow.fs` knows."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa
from pyarrow import fs

from bootstrap.errors import InputError

_LOCAL = fs.LocalFileSystem()


def is_partial(name: str) -> bool:
    """Whether `create` was cut off while it wrote this."""
    return name.startswith(".") and name.endswith(".partial")


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """A path that means the same to every worker."""
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


@lru_cache
def _store(scheme: str, bucket: str) -> fs.FileSystem:
    try:
        return fs.FileSystem.from_uri(f"{scheme}://{bucket}")[0]
    except pa.ArrowInvalid as error:
        raise InputError(f"cannot open {scheme}://{bucket}: {error}; use a local path, s3:// or gs://") from error


def _resolve(path: str) -> tuple[fs.FileSystem, str]:
    if is_local(path):
        return _LOCAL, absolute(path)
    scheme, rest = path.split("://", 1)
    return _store(scheme, rest.split("/")[0]), rest


def info(path: str) -> fs.FileInfo:
    system, inner = _resolve(path)
    return system.get_file_info(inner)


def exists(path: str) -> bool:
    return info(path).type != fs.FileType.NotFound


def is_folder(path: str) -> bool:
    return info(path).type == fs.FileType.Directory


def names(folder: str) -> list[str]:
    """What a folder holds, sorted; nothing if there is no such folder."""
    system, inner = _resolve(folder)
    if is_local(folder):  # Arrow fails on a name that is not UTF-8, and on a file that goes while it lists
        return sorted(os.listdir(inner)) if os.path.isdir(inner) else []
    found = system.get_file_info(fs.FileSelector(inner, allow_not_found=True))
    return sorted(child.base_name for child in found)


def open_file(path: str) -> pa.NativeFile:
    """A file to read at any place."""
    system, inner = _resolve(path)
    return system.open_input_file(inner)


@contextlib.contextmanager
def our_own(path: str) -> Iterator[None]:
    """Round the reading of a file that sensegrow wrote."""
    try:
        yield
    except (PermissionError, MemoryError):
        raise
    except (OSError, pa.ArrowException, KeyError, ValueError, TypeError) as error:
        raise damaged(path) from error


def damaged(path: str) -> InputError:
    state = "damaged" if exists(path) else "missing"
    return InputError(f"{path} is {state}; restore it from a backup, or grow the run again in a new folder")


def read(path: str) -> pa.Buffer:
    """A whole file: memory-mapped where it is local, so that processes share it."""
    with pa.memory_map(absolute(path)) if is_local(path) else open_file(path) as file:
        return file.read_buffer()


@contextlib.contextmanager
def create(path: str) -> Iterator[pa.NativeFile]:
    """Write a file that appears whole or not at all."""
    system, inner = _resolve(path)
    if not is_local(path):  # an object appears when its upload ends
        buffer = pa.BufferOutputStream()
        yield buffer
        with system.open_output_stream(inner, compression=None) as upload:
            upload.write(buffer.getvalue())
        return
    folder = os.path.dirname(inner)
    os.makedirs(folder, exist_ok=True)
    partial = join(folder, f".{uuid.uuid4().hex}.partial")  # Parquet readers pass over hidden files
    try:
        with system.open_output_stream(partial, compression=None) as stream:
            yield stream
        os.replace(partial, inner)
    finally:
        remove(partial)


def write(path: str, content: bytes | pa.Buffer) -> None:
    with create(path) as stream:
        stream.write(content)


def share(source: str, target: str) -> None:
    """Copy a file that never changes: as a hard link where that can be, which takes no time and no space."""
    if is_local(source) and is_local(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with contextlib.suppress(OSError):
            return os.link(source, target)
    with create(target) as stream, open_file(source) as original:
        stream.upload(original, buffer_size=1 << 22)


def same(one: str, other: str) -> bool:
    """Whether two Parquet files that we wrote are equal. Their ends give the size of every column, and suffice."""
    if not exists(other) or info(one).size != (size := info(other).size):
        return False
    with open_file(one) as first, open_file(other) as second:
        return first.read_at(1 << 16, max(size - (1 << 16), 0)) == second.read_at(1 << 16, max(size - (1 << 16), 0))


def move(source: str, target: str) -> None:
    """Replace one file by another of the same store."""
    system, inner = _resolve(target)
    if is_local(target):
        os.makedirs(os.path.dirname(inner), exist_ok=True)
    system.move(_resolve(source)[1], inner)


def remove(path: str) -> None:
    """Delete a file or a folder, if it is there."""
    system, inner = _resolve(path)
    if is_folder(path):
        system.delete_dir(inner)
    elif exists(path):
        system.delete_file(inner)
