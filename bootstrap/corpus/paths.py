"""Turn the paths, folders and globs that a user gives into a list of files."""

import fnmatch
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pyarrow import fs

from bootstrap.corpus import limits
from bootstrap.corpus.records import COMPRESSED_ENDINGS, named_format
from bootstrap.errors import InputError
from bootstrap.storage import files

# Hidden files, what systems and office programs leave about, and downloads that are under way.
_NO_CORPUS = re.compile(
    r"\..*|__MACOSX|~\$.*|Thumbs\.db|desktop\.ini|_SUCCESS|.*\.(part|partial|crdownload|filepart)", re.DOTALL
)


@dataclass(frozen=True)
class CorpusFile:
    path: str  # as workers open it
    source: str  # as the user would write it
    size: int  # no more is read, should the file grow meanwhile
    stamp: str = ""  # changes whenever the content does
    by_line: bool = False  # each line is a document, whatever `--documents` says
    sha256: str = ""  # once it is known

    @property
    def characters(self) -> int:
        """A guess, made without opening the file."""
        packed = self.path.lower().endswith(COMPRESSED_ENDINGS) or named_format(self.path) in ("parquet", "xlsx")
        return self.size * (3 if packed else 1)

    def digest(self) -> str:
        """Empty for a file that cannot be read, which the reader reports."""
        digest = hashlib.sha256()
        try:
            with files.open_file(self.path) as file:
                stream = file.get_stream(0, self.size)
                while block := stream.read(1 << 22):
                    digest.update(block)
        except OSError:
            return ""
        return digest.hexdigest()


@dataclass
class Listing:
    files: list[CorpusFile] = field(default_factory=list)
    passed_over: int = 0  # hidden files, sensegrow's own output and the like; a folder counts once
    warnings: list[str] = field(default_factory=list)


def stamp(path: str, info: fs.FileInfo) -> str:
    """A program can set the time of the last write, but not that of the last change."""
    return f"{info.size}:{info.mtime_ns}:{os.stat(path).st_ctime_ns if files.is_local(path) else ''}"


def _identity(path: str) -> str:
    return os.path.realpath(files.absolute(path)) if files.is_local(path) else path.rstrip("/")


def _is_our_output(names: Sequence[str]) -> bool:
    run = "manifest.json" in names and "models" in names and ("labels" in names or "prepared" in names)
    return run or "_sensegrow_work" in names or set(names) == {"_SUCCESS", "labels"}


@dataclass
class _Walker:
    excluded: set[str]
    listing: Listing = field(default_factory=Listing)
    seen: set[str] = field(default_factory=set)

    def _pass_over(self, path: str = "", why: str = "") -> None:
        self.listing.passed_over += 1
        self.listing.warnings += [f"{path.encode(errors='replace').decode()}: skipped: {why}"] * bool(why)

    def walk(self, path: str, depth: int = 0) -> None:
        if path.encode(errors="replace").decode() != path:
            return self._pass_over(path, "its name is not UTF-8; rename it")
        if (identity := _identity(path)) in self.seen:  # a link loop, or a repeat
            return None
        self.seen.add(identity)
        if identity in self.excluded or any(identity.startswith(f"{folder}/") for folder in self.excluded):
            return self._pass_over()
        try:
            info = files.info(path)
            names = files.names(path) if info.type == fs.FileType.Directory else None
            if info.type == fs.FileType.File:
                return self.listing.files.append(
                    CorpusFile(files.absolute(path), path, info.size, stamp(files.absolute(path), info))
                )
        except OSError as error:
            return self._pass_over(path, f"{error.strerror or error}; check its permissions")
        if names is None:
            return self._pass_over(path, "a broken link, a pipe or a device; give a file")
        if depth > limits.NESTING:
            return self._pass_over(path, f"more than {limits.NESTING} folders deep; move it up")
        if depth and _is_our_output(names):
            return self._pass_over()
        for name in names:
            self._pass_over() if _NO_CORPUS.fullmatch(name) else self.walk(files.join(path, name), depth + 1)
        return None


def _matches(pattern: str) -> list[str]:
    if files.exists(pattern):  # first, because "a[1].txt" is a name
        return [pattern]
    if not re.search(r"[*?[]", pattern):
        raise InputError(f"{pattern}: no such file or folder")
    found = _glob(os.path.expanduser(pattern))
    if not (found := [path for path in found if "__MACOSX" not in path.split("/")]):
        raise InputError(f"{pattern}: this glob matches no file; check the folder and the ending")
    return found


def _glob(pattern: str) -> list[str]:
    """Python's own would follow link loops, and knows no object store."""
    steps = pattern.split("/")
    fixed = next(
        at for at, step in enumerate(steps) if re.search(r"[*?[]", step) and not files.exists("/".join(steps[: at + 1]))
    )
    found: list[str] = []
    seen: set[tuple[str, int]] = set()

    def visit(folder: str, rest: Sequence[str]) -> None:
        if not rest:
            return found.append(folder)
        if (place := (_identity(folder or "."), len(rest))) in seen or not files.is_folder(folder or "."):
            return None
        seen.add(place)
        if rest[0] in ("**", "", ".", ".."):
            visit(folder if rest[0] in ("**", "") else files.join(folder, rest[0]), rest[1:])
        for name in files.names(folder or "."):
            if (
                fnmatch.fnmatchcase(name, rest[0])
                and (name[0] != "." or rest[0][0] == ".")
                and name.encode(errors="replace").decode() == name
            ):
                visit(files.join(folder, name) if folder else name, rest if rest[0] == "**" else rest[1:])
        return None

    visit("/".join(steps[:fixed]) or "/" * pattern.startswith("/"), steps[fixed:])
    return sorted(path or "." for path in found)


def list_corpus(patterns: Sequence[str], exclude: Sequence[str] = ()) -> Listing:
    """Each file once, without hidden files, and without what is or lies in one of `exclude`."""
    walker = _Walker({_identity(path) for path in exclude})
    for pattern in patterns:
        for path in (matches := _matches(pattern)):
            walker.walk(path, depth=int(matches != [pattern]))
    return walker.listing


def require_files(listing: Listing, patterns: Sequence[str]) -> None:
    if not listing.files:
        why = (
            listing.warnings[0]
            if listing.warnings
            else "no files to read" + ", but for hidden ones and our own output" * bool(listing.passed_over)
        )
        raise InputError(
            why if listing.warnings else f"{', '.join(patterns)}: {why}; give a folder or files that hold text"
        )
