"""The interface of a file store, and a seekable file that reads from any store."""

import errno
import io
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import pyarrow as pa

from ..core.errors import StoreError
from .retrying import retried

Block: TypeAlias = bytes | pa.Buffer
REQUEST_BYTES = 1 << 23  # the size of one read request


class Entry(NamedTuple):
    """The metadata of a path, after following symbolic links."""

    is_file: bool = False
    is_folder: bool = False
    size: int = 0
    stamp: str = ""  # changes whenever the content does
    is_link: bool = False
    written: float = 0.0  # the time of the last write, in seconds by the store's clock

    @property
    def exists(self) -> bool:
        return self.is_folder or bool(self.stamp)


class Store(Protocol):
    """A local file system or a bucket. Paths are absolute.

    Each method makes one attempt, raises `OSError` if that fails, and is safe to repeat.
    """

    def entry(self, path: str) -> Entry: ...

    def entries(self, folder: str) -> dict[str, Entry | None]:
        """Map a folder's sorted names to their metadata, or to None if the listing lacks it. Empty if no folder."""

    def open(self, path: str) -> pa.NativeFile: ...

    def read_at(self, file: pa.NativeFile, count: int, at: int) -> bytes:
        """Read up to `count` bytes at the offset `at` of a file that `open` returned."""

    def read(self, path: str) -> pa.Buffer: ...

    def write(self, path: str, blocks: Iterable[Block]) -> None:
        """Write a file atomically: any earlier file stays until the new one is complete and flushed."""

    def copy(self, source: str, target: str) -> None:
        """Copy a file that never changes to another path in this store, atomically."""

    def remove(self, path: str) -> None:
        """Delete a file if it exists. Never delete a folder."""

    def clear(self, folder: str, chosen: Callable[[str], bool]) -> None:
        """Delete the files at any depth whose paths satisfy `chosen`, and then the empty folders."""


class OpenFile(io.RawIOBase):
    """A seekable, read-only file with retries, for the libraries that parse a user's files.

    A read returns every requested byte within the file's size at opening, or raises `StoreError`. A library may wrap
    or swallow that error, so leaving the `with` block raises it again.
    """

    def __init__(self, store: Store, path: str) -> None:
        self._store = store
        self._path = path
        self._position = 0
        self._failure: StoreError | None = None
        self._file = retried("read", path, partial(store.open, path))
        self.size: int = self._file.size()

    def _attempt(self, count: int, at: int) -> bytes:
        block = self._store.read_at(self._file, count, at)
        if len(block) == count:
            return block
        if self._store.entry(self._path).size != self.size:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self._path)
        raise OSError(f"{len(block):,} of {count:,} bytes arrived")

    def read_at(self, count: int, at: int) -> bytes:
        """Read `count` bytes at the offset `at`, or fewer at the end of the file, without moving the position."""
        count = min(count, self.size - at)
        if count <= 0:  # Google refuses a read past the end
            return b""
        try:
            return retried("read", self._path, partial(self._attempt, count, at))
        except StoreError as error:
            self._failure = error
        except OSError:
            self._failure = StoreError(f"{self._path} was changed or moved while it was read")
        raise self._failure

    def read(self, size: int | None = -1) -> bytes:
        block = self.read_at(self.size if size is None or size < 0 else size, self._position)
        self._position += len(block)
        return block

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
        if at < 0:
            raise OSError("a place before the start of the file")
        self._position = at
        return at

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def check(self) -> None:
        """Raise the `StoreError` of an earlier read again, if one has failed."""
        if self._failure is not None:
            raise self._failure

    def __exit__(self, *_: Any) -> None:
        self._file.close()
        self.close()
        self.check()
