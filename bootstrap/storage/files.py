"""The one seam to storage. A path is a local path, or a URI that `pyarrow.fs` knows.

Every operation is tried again while the store fails, and then raises `StoreError`. An `OSError` from here is about the
path (it is missing, or closed to us) or about a full disk.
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
from .disk import FLUSHED_LATER, Disk, flush_folder
from .retrying import retried
from .store import REQUEST_BYTES, Block, Entry, OpenFile, Store

T = TypeVar("T")
_DISK = Disk()
_AT_ONCE = 32
_NOT_PARSED = (OSError, pa.ArrowException, KeyError, ValueError, TypeError)


def is_local(path: str) -> bool:
    return "://" not in path


def absolute(path: str) -> str:
    """A path that means the same to every worker."""
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def _store_of(path: str) -> Store:
    if is_local(path):
        return _DISK
    scheme, _, rest = path.partition("://")
    return open_bucket(scheme, rest.partition("/")[0])


def entry(path: str) -> Entry:
    whole = path if path[:1] == "/" else absolute(path)  # a stream asks this of every file at every poll
    return retried("look at", path, lambda: _store_of(path).entry(whole))


def exists(path: str) -> bool:
    return entry(path).exists


def is_folder(path: str) -> bool:
    return entry(path).is_folder


def entries(folder: str) -> dict[str, Entry | None]:
    """A folder's names, each with its entry where the listing gives that: a store would need a request for each."""
    return retried("list", folder, lambda: _store_of(folder).entries(absolute(folder)))


def names(folder: str) -> list[str]:
    """What a folder holds, sorted; nothing if there is no such folder."""
    return list(entries(folder))


def sizes(folder: str) -> dict[str, int]:
    """The size of each file in a folder, by name."""
    found = {name: own or entry(join(folder, name)) for name, own in entries(folder).items()}
    return {name: own.size for name, own in found.items() if own.is_file}


def _in_threads(act: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    context = contextvars.copy_context()  # such as whether to be patient
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for start in range(0, len(paths), 8 * _AT_ONCE):  # so that few results wait
            yield from pool.map(lambda path: context.copy().run(act, path), paths[start : start + 8 * _AT_ONCE])


def map_paths(act: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    """`map`, with many requests to a store under way at once. The first error ends it."""
    return map(act, paths) if all(map(is_local, paths)) else _in_threads(act, paths)


def open_file(path: str) -> OpenFile:
    """A file to read at any place, within a `with` block."""
    return OpenFile(_store_of(path), absolute(path))


def blocks(path: str, size: int | None = None) -> Iterator[bytes]:
    """The content of a file, or its first `size` bytes, a block at a time."""
    with open_file(path) as file:
        size = file.size if size is None else min(size, file.size)
        for at in range(0, size, REQUEST_BYTES):
            yield file.read_at(min(size - at, REQUEST_BYTES), at)


def digest(path: str, size: int | None = None) -> str:
    """The SHA-256 of a file, or of its first bytes."""
    total = hashlib.sha256()
    for block in blocks(path, size):
        total.update(block)
    return total.hexdigest()


def read(path: str) -> pa.Buffer:
    """A whole file: memory-mapped where it is local, so that processes share it."""
    return retried("read", path, lambda: _store_of(path).read(absolute(path)))


def read_range(path: str, start: int, size: int) -> pa.Buffer:
    """A stretch of a file."""
    if is_local(path):
        return read(path).slice(start, size)
    with open_file(path) as file:
        return pa.py_buffer(file.read_at(size, start))


@contextlib.contextmanager
def reporting_damage(path: str) -> Iterator[None]:
    """Turn a failure to read or parse a file that sensegrow wrote into a `DamageError`."""
    try:
        yield
    except (PermissionError, MemoryError):
        raise
    except _NOT_PARSED as error:
        raise damaged(path) from error


def damaged(path: str) -> DamageError:
    state = "damaged" if exists(path) else "missing"
    return DamageError(f"{path} is {state}; restore it from a backup, or make it again in a new folder")


def parse_selectively(path: str, parse: Callable[[pa.NativeFile], T]) -> T:
    """Let Arrow read only what it needs of a file that sensegrow wrote. If that fails, the whole file tells why."""
    with contextlib.suppress(*_NOT_PARSED), _store_of(path).open(absolute(path)) as file:
        return parse(file)
    with reporting_damage(path):
        return parse(pa.BufferReader(read(path)))


def write_blocks(path: str, make_blocks: Callable[[], Iterable[Block]]) -> None:
    """The file takes its name once it is whole and flushed. Each attempt makes the blocks anew."""
    retried("write", path, lambda: _store_of(path).write(absolute(path), make_blocks()))


def write(path: str, content: Block) -> None:
    write_blocks(path, lambda: [content])


@contextlib.contextmanager
def deferred_flush() -> Iterator[None]:
    """Flush each folder once, at the end. Until then a power cut may undo any of the writes, each as a whole."""
    folders = set[str]()
    token = FLUSHED_LATER.set(folders)
    try:
        yield
    finally:
        FLUSHED_LATER.reset(token)
    for folder in folders:
        retried("write", folder, partial(flush_folder, folder))


def write_all(contents: Mapping[str, Block]) -> None:
    """`write` many small files at once: a disk can flush them together."""
    with deferred_flush():
        list(_in_threads(lambda path: write(path, contents[path]), list(contents)))


@contextlib.contextmanager
def create(path: str) -> Iterator[pa.NativeFile]:
    """`write`, for a library that wants a stream. The content is held in memory until it is whole."""
    buffer = pa.BufferOutputStream()
    yield buffer
    write(path, buffer.getvalue())


def link_or_copy(source: str, target: str) -> None:
    """Copy a file that never changes."""
    store = _store_of(source)
    if store is _store_of(target):
        retried("write", target, lambda: store.copy(absolute(source), absolute(target)))
    else:
        write_blocks(target, lambda: blocks(source))


def link_or_copy_all(sources: Mapping[str, str]) -> None:
    """Copy files that never change. `sources` has the source of each target."""
    list(map_paths(lambda target: link_or_copy(sources[target], target), list(sources)))


def same_content(one: str, other: str) -> bool:
    """Whether there is a file at `other`, with the content of `one`."""
    found = entry(other)
    if not found.is_file or found.size != entry(one).size:
        return False
    with contextlib.suppress(OSError):
        if is_local(one) and os.path.samefile(one, other):
            return True
    return all(mine == theirs for mine, theirs in zip(blocks(one), blocks(other), strict=False))


def remove(path: str) -> None:
    """Delete a file, if it is there. A folder is left alone."""
    retried("delete", path, lambda: _store_of(path).remove(absolute(path)))


def clear(folder: str, chosen: Callable[[str], bool]) -> None:
    """Delete the files at any depth whose paths are chosen, and the folders that are then empty."""
    retried("tidy", folder, lambda: _store_of(folder).clear(absolute(folder), chosen))
