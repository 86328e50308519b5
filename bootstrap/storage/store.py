"""What sensegrow needs of a place that keeps files.

A user's file, open for the libraries that parse it.
"""

import errno
import io
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import pyarrow as pa

from ..core.errors import StoreError
from .retrying import retried
from .store import Store

Block: TypeAlias = bytes | pa.Buffer
REQUEST_BYTES = 1 << 23  # bytes to ask a store for at once


class Entry(NamedTuple):
    """What a path is, once links are followed."""

    is_file: bool = False
    is_folder: bool = False
    size: int = 0
    stamp: str = ""  # changes whenever the content does
    is_link: bool = False
    written: float = 0.0  # in seconds, by the store's clock

    @property
    def exists(self) -> bool:
        return self.is_folder or bool(self.stamp)


class Store(Protocol):
    """Each method makes one attempt, raises `OSError` if that fails, and is safe to repeat. Paths are absolute."""

    def entry(self, path: str) -> Entry: ...

    def entries(self, folder: str) -> dict[str, Entry | None]:
        """A folder's sorted names, each with its entry where the listing gives that. Empty for a missing folder."""

    def open(self, path: str) -> pa.NativeFile: ...

    def read_at(self, file: pa.NativeFile, count: int, at: int) -> bytes:
        """Some bytes of a file that `open` gave."""

    def read(self, path: str) -> pa.Buffer: ...

    def write(self, path: str, blocks: Iterable[Block]) -> None:
        """The file takes its name once it is whole and flushed. Until then, any earlier one stays."""

    def copy(self, source: str, target: str) -> None:
        """Copy a file of this store that never changes, with the guarantees of `write`."""

    def remove(self, path: str) -> None:
        """Delete a file, if it is there. Never a folder."""

    def clear(self, folder: str, chosen: Callable[[str], bool]) -> None:
        """Remove the files at any depth whose paths are chosen, and the folders that are then empty."""


class OpenFile(io.RawIOBase):
    """A read gives all the bytes that the file had there when it was opened, or raises `StoreError`.

    A library may turn that error into one of its own, or swallow it. Leaving the `with` block raises it again.
    """

    def __init__(self, store: Store, path: str) -> None:
        self._store = store
        self._path = path
        self._at = 0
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
        block = self.read_at(self.size if size is None or size < 0 else size, self._at)
        self._at += len(block)
        return block

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self.size}[whence]
        if at < 0:
            raise OSError("a place before the start of the file")
        self._at = at
        return at

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def check(self) -> None:
        """Raise the store's error, if a read has failed."""
        if self._failure is not None:
            raise self._failure

    def __exit__(self, *_: Any) -> None:
        self._file.close()
        self.close()
        self.check()
