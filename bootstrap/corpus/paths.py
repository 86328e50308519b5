"""Turn the paths, folders and globs that a user gives into a list of files."""

import contextlib
import fnmatch
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.settings import CorpusOptions
from ..storage import files, outputs
from ..storage.store import Entry
from . import limits
from .prefixes import Prefix, prefixes
from .records import COMPRESSED_ENDINGS, named_format
from .streams import unpacked_blocks

# Hidden files, what systems and office programs leave about, and downloads that are under way.
_NO_CORPUS = re.compile(
    rf"\..*|__MACOSX|~\$.*|Thumbs\.db|desktop\.ini|_SUCCESS|{outputs.WORK}|.*\.(part|partial|crdownload|filepart)",
    re.DOTALL,
)


@dataclass(frozen=True)
class CorpusFile:
    path: str  # as workers open it
    source: str  # as the user would write it
    size: int  # no more is read, should the file grow meanwhile
    stamp: str = ""  # changes whenever the content does
    by_line: bool = False  # each line is a document, whatever `--documents` says
    sha256: str = ""  # once it is known
    copy: str = ""  # that is read in its place
    is_parsed: bool = False  # the copy is of `parsed.py`: the file's documents, but for some that were forgotten

    @property
    def location(self) -> str:
        return self.copy or self.path

    @property
    def is_compressed(self) -> bool:
        """Whether its name says so."""
        return self.path.lower().endswith(COMPRESSED_ENDINGS)

    @property
    def characters(self) -> int:
        """A guess at the length of the file's text, made without opening it."""
        packed = self.is_compressed or named_format(self.path) in ("parquet", "xlsx")
        return self.size * (3 if packed else 1)

    def digest(self) -> str:
        """The file's SHA-256. Empty if it cannot be read, which the reader reports."""
        try:
            return files.digest(self.location, self.size)
        except OSError:
            return ""

    def longest_start(self, contents: Collection[tuple[int, str]]) -> str | None:
        """The digest of the longest of these contents that the file is, with more added or compressed since.

        Each content is its size and its digest.
        """
        shorter = [size for size, _ in contents if size < self.size]
        starts: list[Prefix] = []
        with contextlib.suppress(OSError):  # which the reader reports
            if shorter:
                starts += prefixes(files.blocks(self.location, max(shorter)), shorter)
            if contents and self.is_compressed:
                starts += prefixes(unpacked_blocks(self.location, self.size), [size for size, _ in contents])
        return next((start.sha256 for start in reversed(starts) if (start.size, start.sha256) in contents), None)

    def is_one_document(self, options: CorpusOptions) -> bool:
        """Whether the whole file is one document, as far as its name tells."""
        return named_format(self.path) is None and options.documents in ("auto", "file")


@dataclass
class Listing:
    files: list[CorpusFile] = field(default_factory=list)
    passed_over: int = 0  # hidden files, sensegrow's own output and the like; a folder counts once
    warnings: list[str] = field(default_factory=list)  # one for each path that cannot be read

    def lose(self, path: str, why: str) -> None:
        warning = f"{path.encode(errors='replace').decode()}: skipped: {why}"
        if warning not in self.warnings[-1:]:
            self.warnings.append(warning)


def _identity(path: str) -> str:
    return os.path.realpath(files.absolute(path)) if files.is_local(path) else path.rstrip("/")


@dataclass
class _Walker:
    excluded: tuple[str, ...]  # each with a slash at its end
    listing: Listing = field(default_factory=Listing)
    seen: set[str] = field(default_factory=set)

    def _pass_over(self) -> None:
        self.listing.passed_over += 1

    def walk(
        self, source: str, path: str, identity: str, entry: Entry | None, depth: int, is_tagged: bool = False
    ) -> None:
        """List the files at a path. A stream does so at every poll, so a file costs only one system call.

        `is_tagged` is for the folder that `tag` writes its labels to.
        """
        if source.encode(errors="replace").decode() != source:
            return self.listing.lose(source, "its name is not UTF-8; rename it")
        try:
            entry = entry or files.entry(path)
            identity = _identity(path) if entry.is_link else identity
            if identity in self.seen or not (entry.exists or entry.is_link):  # a link loop, a repeat, or just gone
                return None
            self.seen.add(identity)
            if f"{identity}/".startswith(self.excluded):
                return self._pass_over()
            if entry.is_file:
                return self.listing.files.append(CorpusFile(path, source, entry.size, entry.stamp))
            if not entry.is_folder:
                return self.listing.lose(source, "a broken link, a pipe or a device; give a file")
            inside = files.entries(path)
            if depth and outputs.is_run_or_model(path, inside):
                return self._pass_over()
            has_tagged = outputs.has_tagged(path, inside) and bool(depth or inside.keys() - outputs.OF_TAG)
        except OSError as error:
            return self.listing.lose(source, f"{error.strerror or error}; check its permissions")
        if depth > limits.NESTING:
            return self.listing.lose(source, f"more than {limits.NESTING} folders deep; move it up")
        source, path, identity = (files.join(each, "") for each in (source, path, identity))
        for name, child in inside.items():
            if _NO_CORPUS.fullmatch(name) or (is_tagged and outputs.PART.fullmatch(name)):
                self._pass_over()
            else:
                is_labels = has_tagged and name == outputs.LABELS
                self.walk(source + name, path + name, identity + name, child, depth + 1, is_labels)
        return None


def _matches(pattern: str, listing: Listing) -> list[str]:
    if files.exists(pattern):  # first, because "a[1].txt" is a name
        return [pattern]
    if not re.search(r"[*?[]", pattern):
        raise InputError(f"{pattern}: no such file or folder")
    lost = len(listing.warnings)
    found = _glob(os.path.expanduser(pattern), listing)
    found = [path for path in found if "__MACOSX" not in path.split("/")]
    if not found and len(listing.warnings) == lost:
        raise InputError(f"{pattern}: this glob matches no file; check the folder and the ending")
    return found


def _glob(pattern: str, listing: Listing) -> list[str]:
    """Expand a glob; `listing` is told of closed folders. Python's would follow link loops, and knows no bucket."""
    steps = pattern.split("/")
    fixed = next(
        at for at, step in enumerate(steps) if re.search(r"[*?[]", step) and not files.exists("/".join(steps[: at + 1]))
    )
    found: list[str] = []
    seen: set[tuple[str, int]] = set()

    def visit(folder: str, rest: Sequence[str]) -> None:
        if not rest:
            return found.append(folder)
        try:
            place = (_identity(folder or "."), len(rest))
            if place in seen or not files.is_folder(folder or "."):
                return None
            names = files.names(folder or ".")
        except PermissionError as error:
            return listing.lose(folder, f"{error.strerror}; check its permissions")
        seen.add(place)
        if rest[0] in ("**", "", ".", ".."):
            visit(folder if rest[0] in ("**", "") else files.join(folder, rest[0]), rest[1:])
        for name in names:
            if fnmatch.fnmatchcase(name, rest[0]) and (name[0] != "." or rest[0][0] == "."):
                visit(files.join(folder, name) if folder else name, rest if rest[0] == "**" else rest[1:])
        return None

    visit("/".join(steps[:fixed]) or ("/" if pattern.startswith("/") else ""), steps[fixed:])
    return sorted(path or "." for path in found)


def list_corpus(patterns: Sequence[str], exclude: Sequence[str] = ()) -> Listing:
    """List each file once, without hidden files, and without what is or lies in one of `exclude`."""
    walker = _Walker(tuple(f"{_identity(path)}/" for path in exclude))
    for pattern in patterns:
        matches = _matches(pattern, walker.listing)
        for path in matches:
            walker.walk(path, files.absolute(path), _identity(path), None, depth=int(matches != [pattern]))
    return walker.listing


def require_files(listing: Listing, patterns: Sequence[str]) -> None:
    if listing.files:
        return
    if listing.warnings:
        raise InputError(listing.warnings[0])
    others = ", but for hidden ones, our own output and those of other options" if listing.passed_over else ""
    raise InputError(f"{', '.join(patterns)}: no files to read{others}; give a folder or files that hold text")
