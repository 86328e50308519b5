"""File operations on any store. A path is a local path, or a URI that `pyarrow.fs` knows.

Every operation is retried while the store fails, and then raises `StoreError`. An `OSError` from here means that the
path is missing or not permitted, or that the disk is full.
"""

import contextlib
import contextvars
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import pyarrow as pa

from ..core.errors import DamageError
from .buckets import open_bucket
from .disk import FLUSHED_LATER, IS_DURABLE, Disk, flush_folder
from .retrying import retried
from .store import REQUEST_BYTES, Block, Entry, OpenFile, Store

T = TypeVar("T")
_DISK = Disk()
_THREADS = 32
_PATHS_PER_BATCH = 8 * _THREADS  # so that few results wait in memory
_READ_ERRORS = (OSError, pa.ArrowException, KeyError, ValueError, TypeError)


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """Return a path in a form that means the same to every worker: absolute if local, and with no trailing slash."""
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def name_of(path: str) -> str:
    """Return the last component of a path or URI."""
    return path.rpartition("/")[2]


def _store_of(path: str) -> Store:
    if is_local(path):
        return _DISK
    scheme, _, rest = path.partition("://")
    return open_bucket(scheme, rest.partition("/")[0])


def entry(path: str) -> Entry:
    """Return the type, size and change stamp of a path. A missing path gives an entry whose `exists` is false."""
    full_path = path if path[:1] == "/" else absolute(path)  # a shortcut: `stream` polls every file
    return retried("look at", path, lambda: _store_of(path).entry(full_path))


def exists(path: str) -> bool:
    return entry(path).exists


def is_folder(path: str) -> bool:
    return entry(path).is_folder


def entries(folder: str) -> dict[str, Entry | None]:
    """Map the sorted names in a folder to their metadata, or to None where the listing does not include it.

    An object store's listing includes it, which saves a request for each file.
    """
    return retried("list", folder, lambda: _store_of(folder).entries(absolute(folder)))


def names(folder: str) -> list[str]:
    """Return the sorted names in a folder, or an empty list if it does not exist."""
    return list(entries(folder))


def sizes(folder: str) -> dict[str, int]:
    """Map the name of each file directly in a folder to its size in bytes."""
    children = {name: listed or entry(join(folder, name)) for name, listed in entries(folder).items()}
    return {name: child.size for name, child in children.items() if child.is_file}


def _map_in_threads(act: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    context = contextvars.copy_context()  # so that `without_retries` and `deferred_flush` reach the threads
    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(paths), _PATHS_PER_BATCH):
            yield from pool.map(lambda path: context.copy().run(act, path), paths[start : start + _PATHS_PER_BATCH])


def map_paths(act: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    """Yield `act(path)` for each path, lazily and in order, with threads if any is remote. Stop at the first error."""
    return map(act, paths) if all(map(is_local, paths)) else _map_in_threads(act, paths)


def open_file(path: str) -> OpenFile:
    """Open a file for random access. Use the result in a `with` block."""
    return OpenFile(_store_of(path), absolute(path))


def blocks(path: str, size: int | None = None) -> Iterator[bytes]:
    """Yield the content of a file, or its first `size` bytes, a block at a time."""
    with open_file(path) as file:
        size = file.size if size is None else min(size, file.size)
        for at in range(0, size, REQUEST_BYTES):
            yield file.read_at(min(size - at, REQUEST_BYTES), at)


def digest(path: str, size: int | None = None) -> str:
    """Return the hexadecimal SHA-256 of a file, or of its first `size` bytes."""
    sha256 = hashlib.sha256()
    for block in blocks(path, size):
        sha256.update(block)
    return sha256.hexdigest()


def read(path: str) -> pa.Buffer:
    """Return a whole file's content. A local file is memory-mapped, so that processes share it."""
    return retried("read", path, lambda: _store_of(path).read(absolute(path)))


def read_range(path: str, start: int, size: int) -> pa.Buffer:
    """Return `size` bytes of a file, from the byte offset `start`."""
    if is_local(path):
        return read(path).slice(start, size)
    with open_file(path) as file:
        return pa.py_buffer(file.read_at(size, start))


@contextlib.contextmanager
def reporting_damage(path: str) -> Iterator[None]:
    """Within the block, turn a failure to read or parse a file that sensegrow wrote into a `DamageError`."""
    try:
        yield
    except (PermissionError, MemoryError):
        raise
    except _READ_ERRORS as error:
        raise damaged(path) from error


def damaged(path: str) -> DamageError:
    """Return the error to raise for a file that sensegrow wrote and that is now damaged or missing."""
    state = "damaged" if exists(path) else "missing"
    return DamageError(f"{path} is {state}; restore it from a backup, or make it again in a new folder")


def parse_selectively(path: str, parse: Callable[[pa.NativeFile], T]) -> T:
    """Call `parse` on a file that sensegrow wrote, letting Arrow read only the bytes that it needs.

    If that fails, read the whole file with retries and parse it again, to tell a failing store from a damaged file.
    """
    with contextlib.suppress(*_READ_ERRORS), _store_of(path).open(absolute(path)) as file:
        return parse(file)
    with reporting_damage(path):
        return parse(pa.BufferReader(read(path)))


def write_blocks(path: str, make_blocks: Callable[[], Iterable[Block]]) -> None:
    """Write a file atomically and durably from blocks of bytes. `make_blocks` is called again for each retry."""
    retried("write", path, lambda: _store_of(path).write(absolute(path), make_blocks()))


def write(path: str, content: Block) -> None:
    """Write a file atomically and durably, replacing any earlier one."""
    write_blocks(path, lambda: [content])


@contextlib.contextmanager
def deferred_flush() -> Iterator[None]:
    """Within the block, put off syncing local folders until its end, so that each is synced once.

    Until then a power cut may undo any of the writes, but never part of one.
    """
    folders = set[str]()
    token = FLUSHED_LATER.set(folders)
    try:
        yield
    finally:
        FLUSHED_LATER.reset(token)
    for folder in folders:
        retried("write", folder, partial(flush_folder, folder))


@contextlib.contextmanager
def not_durable() -> Iterator[None]:
    """Within the block, do not wait for a disk to store a file. It is for files that no later command reads."""
    token = IS_DURABLE.set(False)
    try:
        yield
    finally:
        IS_DURABLE.reset(token)


def write_all(contents: Mapping[str, Block]) -> None:
    """Write many small files, given by path, concurrently so that a disk can flush them together."""
    with deferred_flush():
        list(_map_in_threads(lambda path: write(path, contents[path]), list(contents)))


@contextlib.contextmanager
def create(path: str) -> Iterator[pa.NativeFile]:
    """Yield an output stream, for a library that needs one, and atomically write its buffered content at the end."""
    buffer = pa.BufferOutputStream()
    yield buffer
    write(path, buffer.getvalue())


def link_or_copy(source: str, target: str) -> None:
    """Copy a file that never changes, as a hard link or a server-side copy where possible."""
    store = _store_of(source)
    if store is _store_of(target):
        retried("write", target, lambda: store.copy(absolute(source), absolute(target)))
    else:
        write_blocks(target, lambda: blocks(source))


def link_or_copy_all(sources: Mapping[str, str]) -> None:
    """Copy files that never change. `sources` maps each target path to its source path."""
    list(map_paths(lambda target: link_or_copy(sources[target], target), list(sources)))


def same_content(one: str, other: str) -> bool:
    """Return whether a file exists at `other` with the same content as the file `one`."""
    other_entry = entry(other)
    if not other_entry.is_file or other_entry.size != entry(one).size:
        return False
    with contextlib.suppress(OSError):
        if is_local(one) and os.path.samefile(one, other):
            return True
    return all(block == other_block for block, other_block in zip(blocks(one), blocks(other), strict=False))


def remove(path: str) -> None:
    """Delete a file if it exists. A folder is left alone."""
    retried("delete", path, lambda: _store_of(path).remove(absolute(path)))


def clear(folder: str, chosen: Callable[[str], bool]) -> None:
    """Delete the files at any depth whose paths satisfy `chosen`, and then the empty folders."""
    retried("tidy", folder, lambda: _store_of(folder).clear(absolute(folder), chosen))
