"""The local file system as a store."""

import contextlib
import errno
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

import pyarrow as pa

from .store import REQUEST_BYTES, Block, Entry

PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial")  # a file being written; Parquet readers skip hidden files
FLUSHED_LATER = ContextVar[set[str] | None]("folders that the caller will flush", default=None)
IS_DURABLE = ContextVar("whether writes must survive a power cut", default=True)
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_CANNOT_FLUSH = (errno.EINVAL, errno.ENOTSUP, errno.EACCES)  # a folder, on some network file systems
_CANNOT_REMOVE_FOLDER = (errno.ENOTEMPTY, errno.EEXIST, errno.EBUSY, errno.EACCES, errno.EPERM)


@contextlib.contextmanager
def _ignoring(*numbers: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in numbers:
            raise


def flush_folder(folder: str) -> None:
    """Fsync a folder, so that the file names in it survive a power cut."""
    with _ignoring(*_CANNOT_FLUSH):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        _make_folder(parent)
        os.makedirs(folder, exist_ok=True)
        flush_folder(parent)


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[str]:
    """Yield a hidden temporary path to write to, and on success atomically rename that file to `path`."""
    folder = os.path.dirname(path)
    _make_folder(folder)
    partial = os.path.join(folder, f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        os.replace(partial, path)
        deferred = FLUSHED_LATER.get()
        if deferred is None:
            flush_folder(folder)
        else:
            deferred.add(folder)
    except OSError as error:
        if error.filename is None or partial in (error.filename, error.filename2):
            raise OSError(error.errno, error.strerror or str(error), path) from error
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)


def _write_flushed(path: str, blocks: Iterable[Block]) -> None:
    with open(path, "xb") as file:
        file.writelines(blocks)
        file.flush()
        if IS_DURABLE.get():
            with _ignoring(*_CANNOT_FLUSH):
                os.fsync(file.fileno())


def _raise_unless_inaccessible(error: OSError) -> None:
    if error.errno not in (*_NOT_THERE, errno.EACCES):
        raise error


class Disk:
    """The `Store` for local paths."""

    def entry(self, path: str) -> Entry:
        is_link = False
        try:
            status = os.lstat(path)
            is_link = stat.S_ISLNK(status.st_mode)
            if is_link:
                status = os.stat(path)
        except OSError as error:
            if error.errno not in _NOT_THERE:
                raise
            return Entry(is_link=is_link)
        # The stamp includes the ctime, because a program can set the mtime.
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        mode = status.st_mode
        return Entry(stat.S_ISREG(mode), stat.S_ISDIR(mode), status.st_size, stamp, is_link, status.st_mtime)

    def entries(self, folder: str) -> dict[str, Entry | None]:
        with _ignoring(*_NOT_THERE):
            return dict.fromkeys(sorted(os.listdir(folder)))
        return {}

    def open(self, path: str) -> pa.NativeFile:
        if os.path.isdir(path):  # Arrow's own error has no errno, so it would be retried as transient
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        return pa.OSFile(path)

    def read_at(self, file: pa.NativeFile, count: int, at: int) -> bytes:
        return file.read_at(count, at)

    def read(self, path: str) -> pa.Buffer:
        """Return the whole file, memory-mapped so that processes share it."""
        self.open(path).close()
        with pa.memory_map(path) as file:
            return file.read_buffer()

    def write(self, path: str, blocks: Iterable[Block]) -> None:
        with _replacing(path) as partial:
            _write_flushed(partial, blocks)

    def copy(self, source: str, target: str) -> None:
        """Copy a file, as a hard link where possible, which takes no time and no space."""
        with _replacing(target) as partial:
            try:
                os.link(source, partial)
            except OSError:
                with open(source, "rb") as original:
                    _write_flushed(partial, iter(lambda: original.read(REQUEST_BYTES), b""))

    def remove(self, path: str) -> None:
        with _ignoring(*_NOT_THERE, errno.EISDIR):
            os.unlink(path)

    def clear(self, folder: str, chosen: Callable[[str], bool]) -> None:
        for subfolder, _, names in os.walk(folder, topdown=False, onerror=_raise_unless_inaccessible):
            for path in filter(chosen, (os.path.join(subfolder, name) for name in names)):
                self.remove(path)
            with _ignoring(*_NOT_THERE, *_CANNOT_REMOVE_FOLDER):
                os.rmdir(subfolder)
