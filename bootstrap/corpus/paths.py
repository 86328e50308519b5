"""Turn the paths, folders and globs that a user gives into a list of files."""

import contextlib
import glob
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pyarrow import fs

from bootstrap.errors import InputError
from bootstrap.storage import files

COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")


@dataclass(frozen=True)
class Input:
    """What a run remembers of a file."""

    source: str
    size: int
    sha256: str


@dataclass(frozen=True)
class CorpusFile:
    path: str  # as workers open it
    source: str  # as the user would write it
    size: int
    by_line: bool = False  # each line is a document, whatever `--documents` says

    @property
    def characters(self) -> int:
        """A guess, made without opening the file."""
        return self.size * (3 if self.path.lower().endswith(COMPRESSED_ENDINGS) else 1)

    def fingerprint(self) -> Input:
        digest = hashlib.sha256()
        with contextlib.suppress(OSError), files.open_file(self.path) as file:  # the reader reports an unreadable file
            while block := file.read(1 << 22):
                digest.update(block)
        return Input(self.source, self.size, digest.hexdigest())


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _identity(path: str) -> str:
    return os.path.realpath(path) if files.is_local(path) else path.rstrip("/")


def _walk(path: str, seen: set[str]) -> Iterator[CorpusFile]:
    if (identity := _identity(files.absolute(path))) in seen:  # a link loop, a repeat, or the output
        return
    seen.add(identity)
    info = files.info(path)
    if info.type == fs.FileType.Directory:
        for name in files.names(path):
            if not _hidden(name):
                yield from _walk(files.join(path, name), seen)
    elif info.type == fs.FileType.File:
        yield CorpusFile(files.absolute(path), path, info.size)


def _matches(pattern: str) -> list[str]:
    if files.exists(pattern):  # first, because "a[1].txt" is a name
        return [pattern]
    if not re.search(r"[*?[]", pattern):
        raise InputError(f"{pattern}: no such file or folder")
    if not files.is_local(pattern):
        raise InputError(f"{pattern}: globs work on local files only; give the folder")
    found = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))
    if not found:
        raise InputError(f"{pattern}: this glob matches no file; check the folder and the ending")
    return found


def list_corpus(patterns: Sequence[str], exclude: Sequence[str] = (), may_be_empty: bool = False) -> list[CorpusFile]:
    """Each file once, without hidden files and whatever lies in the folders of `exclude`."""
    excluded = [_identity(files.absolute(folder)) for folder in exclude]
    seen = set(excluded)
    found = [file for pattern in patterns for path in _matches(pattern) for file in _walk(path, seen)]
    inside = tuple(f"{folder}/" for folder in excluded)
    found = [file for file in found if not _identity(file.path).startswith(inside)]
    if patterns and not found and not may_be_empty:
        raise InputError(f"{', '.join(patterns)}: no files to read, but for hidden ones and our own output")
    return found
