"""S3 and Google Cloud Storage as stores, reached as the environment says."""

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

# Arrow's own retries are kept short: `retried` repeats the whole operation, and says so.
_S3_ATTEMPTS = 2
_GCS_RETRIES = timedelta(seconds=2)
_DENIED = re.compile("ACCESS_DENIED|PERMISSION_DENIED")
_GONE = re.compile(r"NO_SUCH_KEY|NO_SUCH_BUCKET|RESOURCE_NOT_FOUND|Status\(NOT_FOUND")


@contextlib.contextmanager
def _plain_errors(path: str | None = None) -> Iterator[None]:
    """Turn a server's refusals into plain `OSError`s. Arrow's vary: too many requests, for one, is a full disk."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        if isinstance(error, FileNotFoundError) or _GONE.search(str(error)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from error
        if _DENIED.search(str(error)):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path) from error
        raise OSError(re.sub(r"\[Errno \d+\] |\.? Detail: \[errno.*", "", str(error))) from error


def _inner(path: str) -> str:
    return path.partition("://")[2]


@dataclass(frozen=True)
class Bucket:
    """A `Store` on a bucket of objects. A folder is there while it holds something."""

    system: fs.FileSystem

    def _entry(self, found: fs.FileInfo) -> Entry:
        if not found.is_file:
            return Entry(is_folder=found.type == fs.FileType.Directory)
        written = found.mtime_ns
        if isinstance(self.system, fs.S3FileSystem):  # its listings give fractions of a second, and nothing else does
            written -= written % 10**9
        return Entry(True, False, found.size, f"{found.size}:{written}:", written=found.mtime_ns / 1e9)

    def _list(self, folder: str, recursive: bool) -> list[fs.FileInfo]:
        with _plain_errors(folder):
            return self.system.get_file_info(fs.FileSelector(_inner(folder), True, recursive))

    def entry(self, path: str) -> Entry:
        with _plain_errors(path):
            return self._entry(self.system.get_file_info(_inner(path)))

    def entries(self, folder: str) -> dict[str, Entry | None]:
        return dict(sorted((each.base_name, self._entry(each)) for each in self._list(folder, recursive=False)))

    def open(self, path: str) -> pa.NativeFile:
        with _plain_errors(path):
            return self.system.open_input_file(_inner(path))

    def read_at(self, file: pa.NativeFile, count: int, at: int) -> bytes:
        with _plain_errors():
            return file.read_at(count, at)

    def read(self, path: str) -> pa.Buffer:
        with self.open(path) as file, _plain_errors(path):
            size = file.size()
            content = file.read_buffer(size) if size else pa.py_buffer(b"")
        if len(content) != size:
            raise OSError(f"{len(content):,} of {size:,} bytes arrived")
        return content

    def _upload(self, path: str, blocks: list[Block]) -> None:
        with _plain_errors(path), self.system.open_output_stream(_inner(path), compression=None) as upload:
            upload.writelines(blocks)

    def write(self, path: str, blocks: Iterable[Block]) -> None:
        # Arrow cannot abandon an upload: it ends one that is interrupted as a short object. So all the blocks are made
        # first, and are sent from a thread that Ctrl-C does not reach.
        with ThreadPoolExecutor(1) as sender:
            sender.submit(self._upload, path, list(blocks)).result()

    def copy(self, source: str, target: str) -> None:
        with _plain_errors(source):
            self.system.copy_file(_inner(source), _inner(target))

    def remove(self, path: str) -> None:
        if self.entry(path).is_file:
            with contextlib.suppress(FileNotFoundError), _plain_errors(path):
                self.system.delete_file(_inner(path))

    def clear(self, folder: str, chosen: Callable[[str], bool]) -> None:
        scheme = folder.partition("://")[0]
        found = self._list(folder, recursive=True)
        paths = [f"{scheme}://{each.path}" for each in found if each.is_file]
        doomed = list(filter(chosen, paths))
        if doomed != paths:
            for path in doomed:
                self.remove(path)
        elif found or self.entry(folder).is_folder:
            with contextlib.suppress(FileNotFoundError), _plain_errors(folder):
                self._remove_folder(_inner(folder))

    def _remove_folder(self, inner: str) -> None:
        self.system.delete_dir(inner)


class GoogleBucket(Bucket):
    """Google Cloud Storage. Folders are told from the names: Arrow wants a marker, which most programs omit."""

    def entry(self, path: str) -> Entry:
        found = super().entry(path)
        if not found.is_file and "/" in _inner(path):  # Arrow takes a listing that fails for an empty one
            return Entry(is_folder=bool(self._list(path, recursive=True)))
        return found

    def entries(self, folder: str) -> dict[str, Entry | None]:
        inside: dict[str, Entry] = {}
        for each in self._list(folder, recursive=True):
            name, deeper, _ = each.path.removeprefix(f"{_inner(folder)}/").partition("/")
            inside[name] = Entry(is_folder=True) if deeper else self._entry(each)
        return dict(sorted(inside.items()))

    def open(self, path: str) -> pa.NativeFile:
        """Refuses an object marked as gzip: Google unpacks it but gives its packed size, so its end would be lost."""
        file = super().open(path)
        advice = "remove the object's Content-Encoding"
        if file.closed:  # all that Arrow says when the download does not start
            raise OSError(f"the download fails; if it is marked as gzip, {advice}")
        if file.metadata().get("Content-Encoding") == b"gzip":
            raise OSError(f"it is marked as gzip; {advice}")
        return file

    def _remove_folder(self, inner: str) -> None:
        self.system.delete_dir_contents(inner, missing_dir_ok=True)


def _s3(name: str) -> Bucket:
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
    return Bucket(system)


def _connect(scheme: str, name: str) -> Bucket:
    try:
        if scheme in ("gs", "gcs"):
            return GoogleBucket(fs.GcsFileSystem(retry_time_limit=_GCS_RETRIES))
        return _s3(name) if scheme == "s3" else Bucket(fs.FileSystem.from_uri(f"{scheme}://{name}")[0])
    except (pa.ArrowInvalid, OSError) as error:
        if scheme == "s3" and isinstance(error, OSError) and "not found" not in str(error):
            raise
        raise InputError(f"cannot open {scheme}://{name}: {error}; use a local path, s3:// or gs://") from error


@cache
def open_bucket(scheme: str, name: str) -> Bucket:
    root = f"{scheme}://{name}"
    bucket = retried("reach", root, lambda: _connect(scheme, name))
    with contextlib.suppress(PermissionError):  # some may use a folder, and not ask about its bucket
        if scheme in ("s3", "gs", "gcs") and not retried("reach", root, lambda: bucket.entry(root)).exists:
            raise InputError(f"{root}: no such bucket; check the name, or make it")
    return bucket
