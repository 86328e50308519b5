"""File access for Amazon S3 and Google Cloud Storage buckets, configured by environment variables."""

import contextlib
import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import pyarrow as pa
from pyarrow import fs

from ..core.errors import InputError
from .retrying import retried
from .store import Block, Entry

# Arrow's own retries are kept short: `retried` repeats the whole operation, and logs a warning.
_S3_ATTEMPTS = 2
_GCS_RETRIES = timedelta(seconds=2)
_DENIED = re.compile("ACCESS_DENIED|PERMISSION_DENIED")
_NOT_FOUND = re.compile(r"NO_SUCH_KEY|NO_SUCH_BUCKET|RESOURCE_NOT_FOUND|Status\(NOT_FOUND")


@contextlib.contextmanager
def _as_os_errors(path: str | None = None) -> Iterator[None]:
    """Turn Arrow's errors into `FileNotFoundError`, `PermissionError` or an `OSError` with no errno.

    Arrow's own numbers mislead: it reports too many requests as a full disk, for example.
    """
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        if isinstance(error, FileNotFoundError) or _NOT_FOUND.search(str(error)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from error
        if _DENIED.search(str(error)):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path) from error
        raise OSError(re.sub(r"\[Errno \d+\] |\.? Detail: \[errno.*", "", str(error))) from error


def _without_scheme(path: str) -> str:
    return path.partition("://")[2]


@dataclass(frozen=True)
class ObjectStore:
    """A `Store` on one bucket of an object store. A folder exists only while it holds something."""

    system: fs.FileSystem

    def _entry(self, info: fs.FileInfo) -> Entry:
        if not info.is_file:
            return Entry(is_folder=info.type == fs.FileType.Directory)
        written = info.mtime_ns
        if isinstance(self.system, fs.S3FileSystem):  # only its listings give fractions of a second, so drop them
            written -= written % 10**9
        return Entry(is_file=True, size=info.size, stamp=f"{info.size}:{written}:", written=info.mtime_ns / 1e9)

    def _list(self, folder: str, recursive: bool) -> list[fs.FileInfo]:
        with _as_os_errors(folder):
            selector = fs.FileSelector(_without_scheme(folder), allow_not_found=True, recursive=recursive)
            return self.system.get_file_info(selector)

    def entry(self, path: str) -> Entry:
        with _as_os_errors(path):
            return self._entry(self.system.get_file_info(_without_scheme(path)))

    def entries(self, folder: str) -> dict[str, Entry | None]:
        return dict(sorted((info.base_name, self._entry(info)) for info in self._list(folder, recursive=False)))

    def open(self, path: str) -> pa.NativeFile:
        with _as_os_errors(path):
            return self.system.open_input_file(_without_scheme(path))

    def read_at(self, file: pa.NativeFile, count: int, at: int) -> bytes:
        with _as_os_errors():
            return file.read_at(count, at)

    def read(self, path: str) -> pa.Buffer:
        with self.open(path) as file, _as_os_errors(path):
            size = file.size()
            content = file.read_buffer(size) if size else pa.py_buffer(b"")
        if len(content) != size:
            raise OSError(f"{len(content):,} of {size:,} bytes arrived")
        return content

    def _upload(self, path: str, blocks: list[Block]) -> None:
        with _as_os_errors(path), self.system.open_output_stream(_without_scheme(path), compression=None) as upload:
            upload.writelines(blocks)

    def write(self, path: str, blocks: Iterable[Block]) -> None:
        # Arrow cannot abandon an upload: an interrupted one is stored as a truncated object. So all blocks are made
        # first, and are sent from a thread that Ctrl-C does not reach.
        with ThreadPoolExecutor(1) as sender:
            sender.submit(self._upload, path, list(blocks)).result()

    def copy(self, source: str, target: str) -> None:
        with _as_os_errors(source):
            self.system.copy_file(_without_scheme(source), _without_scheme(target))

    def remove(self, path: str) -> None:
        if self.entry(path).is_file:
            with contextlib.suppress(FileNotFoundError), _as_os_errors(path):
                self.system.delete_file(_without_scheme(path))

    def clear(self, folder: str, chosen: Callable[[str], bool]) -> None:
        scheme = folder.partition("://")[0]
        listing = self._list(folder, recursive=True)
        paths = [f"{scheme}://{info.path}" for info in listing if info.is_file]
        to_remove = list(filter(chosen, paths))
        if to_remove != paths:
            for path in to_remove:
                self.remove(path)
        elif listing or self.entry(folder).is_folder:
            with contextlib.suppress(FileNotFoundError), _as_os_errors(folder):
                self._remove_folder(_without_scheme(folder))

    def _remove_folder(self, bare_path: str) -> None:
        self.system.delete_dir(bare_path)


class GoogleObjectStore(ObjectStore):
    """A `Store` on a bucket of Google Cloud Storage.

    Folders are inferred from object names, because Arrow expects marker objects that most programs omit.
    """

    def entry(self, path: str) -> Entry:
        entry = super().entry(path)
        if not entry.is_file and "/" in _without_scheme(path):  # Arrow mistakes a failed listing for an empty one
            return Entry(is_folder=bool(self._list(path, recursive=True)))
        return entry

    def entries(self, folder: str) -> dict[str, Entry | None]:
        children: dict[str, Entry] = {}
        for info in self._list(folder, recursive=True):
            name, deeper, _ = info.path.removeprefix(f"{_without_scheme(folder)}/").partition("/")
            children[name] = Entry(is_folder=True) if deeper else self._entry(info)
        return dict(sorted(children.items()))

    def open(self, path: str) -> pa.NativeFile:
        """Open an object for reading. Raise `OSError` if it is marked as gzip.

        Google decompresses such an object but reports its compressed size, so its end would be lost.
        """
        file = super().open(path)
        advice = "remove the object's Content-Encoding"
        if file.closed:  # Arrow's only sign that the download did not start
            raise OSError(f"the download fails; if it is marked as gzip, {advice}")
        if file.metadata().get("Content-Encoding") == b"gzip":
            raise OSError(f"it is marked as gzip; {advice}")
        return file

    def _remove_folder(self, bare_path: str) -> None:
        self.system.delete_dir_contents(bare_path, missing_dir_ok=True)


def _connect_s3(name: str) -> ObjectStore:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    system = fs.S3FileSystem(
        # Only Amazon is asked where a bucket is.
        region=(region or "us-east-1") if endpoint else fs.resolve_s3_region(name),
        endpoint_override=endpoint,
        allow_delayed_open=True,  # a small object then takes one request
        request_timeout=60,
        connect_timeout=10,
        retry_strategy=fs.AwsStandardS3RetryStrategy(_S3_ATTEMPTS),
    )
    return ObjectStore(system)


def _connect(scheme: str, name: str) -> ObjectStore:
    try:
        if scheme in ("gs", "gcs"):
            return GoogleObjectStore(fs.GcsFileSystem(retry_time_limit=_GCS_RETRIES))
        if scheme == "s3":
            return _connect_s3(name)
        return ObjectStore(fs.FileSystem.from_uri(f"{scheme}://{name}")[0])
    except (pa.ArrowInvalid, OSError) as error:
        if scheme == "s3" and isinstance(error, OSError) and "not found" not in str(error):
            raise
        raise InputError(f"cannot open {scheme}://{name}: {error}; use a local path, s3:// or gs://") from error


@cache
def open_bucket(scheme: str, name: str) -> ObjectStore:
    """Connect to a bucket, once per process. Raise `InputError` if it cannot be opened or does not exist."""
    root = f"{scheme}://{name}"
    bucket = retried("reach", root, lambda: _connect(scheme, name))
    with contextlib.suppress(PermissionError):  # a user may have access to a folder but not to its bucket
        if scheme in ("s3", "gs", "gcs") and not retried("reach", root, lambda: bucket.entry(root)).exists:
            raise InputError(f"{root}: no such bucket; check the name, or make it")
    return bucket
