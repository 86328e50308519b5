"""Turn the paths, folders and globs that a user gives into a list of files."""

import contextlib
import fnmatch
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.settings import CorpusOptions
from ..storage import files, ownership
from ..storage.store import Entry
from . import limits
from .file_names import COMPRESSED_ENDINGS, named_format
from .streams import Prefix, hash_prefixes, unpacked_blocks

# Hidden files, files that systems and office programs leave behind, and downloads that are under way.
_IGNORED_NAME = re.compile(
    rf"\..*|__MACOSX|~\$.*|Thumbs\.db|desktop\.ini|_SUCCESS|{ownership.WORK}|.*\.(part|partial|crdownload|filepart)",
    re.DOTALL,
)


@dataclass(frozen=True)
class CorpusFile:
    """One file of a corpus, as it was when it was listed."""

    path: str  # as workers open it
    source: str  # as the user would write it
    size: int  # no more is read, should the file grow meanwhile
    stamp: str = ""  # changes whenever the content does
    by_line: bool = False  # each line is a document, whatever `--documents` says
    sha256: str = ""  # empty until it has been computed
    copy: str = ""  # the path of a copy to read instead
    is_parsed: bool = False  # the copy was written by `parsed_lines`, without the documents that were forgotten

    @property
    def location(self) -> str:
        """The path to read: that of sensegrow's copy of the file if there is one, or else the original path."""
        return self.copy or self.path

    @property
    def is_compressed(self) -> bool:
        """Whether the file's name has the extension of a compression format."""
        return self.path.lower().endswith(COMPRESSED_ENDINGS)

    @property
    def characters(self) -> int:
        """An estimate of the length of the file's text, from its size and its name."""
        packed = self.is_compressed or named_format(self.path) in ("parquet", "xlsx")
        return self.size * (3 if packed else 1)

    def digest(self) -> str:
        """Compute the file's SHA-256. Return "" if it cannot be read, which the reader reports later."""
        try:
            return files.digest(self.location, self.size)
        except OSError:
            return ""

    def longest_known_prefix(self, contents: Collection[tuple[int, str]]) -> str | None:
        """Return the digest of the longest of `contents` that this file starts with, or None.

        Each content is the size and SHA-256 of an earlier file, which may have been appended to or compressed since.
        """
        shorter = [size for size, _ in contents if size < self.size]
        starts: list[Prefix] = []
        with contextlib.suppress(OSError):  # which the reader reports
            if shorter:
                starts += hash_prefixes(files.blocks(self.location, max(shorter)), shorter)
            if contents and self.is_compressed:
                starts += hash_prefixes(unpacked_blocks(self.location, self.size), [size for size, _ in contents])
        return next((start.sha256 for start in reversed(starts) if (start.size, start.sha256) in contents), None)

    def is_one_document(self, options: CorpusOptions) -> bool:
        """Return whether the whole file is one document, judging by its name and the options."""
        return named_format(self.path) is None and options.documents in ("auto", "file")


@dataclass
class CorpusListing:
    """The files found under the user's paths, and what was skipped."""

    files: list[CorpusFile] = field(default_factory=list)
    passed_over: int = 0  # hidden files, sensegrow's own output and the like; a folder counts once
    warnings: list[str] = field(default_factory=list)  # one for each path that cannot be read

    def warn_skipped(self, path: str, why: str) -> None:
        """Record that a path cannot be read, unless that repeats the last warning."""
        warning = f"{path.encode(errors='replace').decode()}: skipped: {why}"
        if warning not in self.warnings[-1:]:
            self.warnings.append(warning)


def _identity(path: str) -> str:
    """Return a canonical form of a path, with symbolic links resolved."""
    return os.path.realpath(files.absolute(path)) if files.is_local(path) else path.rstrip("/")


@dataclass
class _Walker:
    """Walks folders and adds each file to a listing once."""

    excluded: tuple[str, ...]  # each with a slash at its end
    listing: CorpusListing = field(default_factory=CorpusListing)
    seen: set[str] = field(default_factory=set)

    def _pass_over(self) -> None:
        self.listing.passed_over += 1

    def walk(
        self, source: str, path: str, identity: str, entry: Entry | None, depth: int, is_tagged: bool = False
    ) -> None:
        """Add the files at or under `path` to the listing, at one system call per file, since `stream` polls often.

        `source` is the path as the user would write it, and `identity` its canonical form. `is_tagged` marks the folder
        that the `tag` command writes its labels to.
        """
        if source.encode(errors="replace").decode() != source:
            return self.listing.warn_skipped(source, "its name is not UTF-8; rename it")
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
                return self.listing.warn_skipped(source, "a broken link, a pipe or a device; give a file")
            children = files.entries(path)
            if depth and ownership.is_run_or_model(path, children):
                return self._pass_over()
            has_tagged = ownership.has_tagged(path, children) and bool(depth or children.keys() - ownership.TAG_OUTPUTS)
        except OSError as error:
            return self.listing.warn_skipped(source, f"{error.strerror or error}; check its permissions")
        if depth > limits.NESTING:
            return self.listing.warn_skipped(source, f"more than {limits.NESTING} folders deep; move it up")
        source = files.join(source, "")
        path = files.join(path, "")
        identity = files.join(identity, "")
        for name, child in children.items():
            if _IGNORED_NAME.fullmatch(name) or (is_tagged and ownership.TAG_PART.fullmatch(name)):
                self._pass_over()
            else:
                is_labels = has_tagged and name == ownership.LABELS
                self.walk(source + name, path + name, identity + name, child, depth + 1, is_labels)
        return None


def _expand(pattern: str, listing: CorpusListing) -> list[str]:
    """Return the paths that a path or a glob names. Raises `InputError` if there are none."""
    if files.exists(pattern):  # first, because "a[1].txt" is a name
        return [pattern]
    if not re.search(r"[*?[]", pattern):
        raise InputError(f"{pattern}: no such file or folder")
    warnings_before = len(listing.warnings)
    paths = _glob(os.path.expanduser(pattern), listing)
    paths = [path for path in paths if "__MACOSX" not in path.split("/")]
    if not paths and len(listing.warnings) == warnings_before:
        raise InputError(f"{pattern}: this glob matches no file; check the folder and the ending")
    return paths


def _glob(pattern: str, listing: CorpusListing) -> list[str]:
    """Expand a glob, and warn in `listing` of unreadable folders.

    Python's `glob` would follow loops of links, and cannot list an object store.
    """
    steps = pattern.split("/")
    fixed = next(
        index
        for index, step in enumerate(steps)
        if re.search(r"[*?[]", step) and not files.exists("/".join(steps[: index + 1]))
    )
    matches: list[str] = []
    seen: set[tuple[str, int]] = set()

    def visit(folder: str, rest: Sequence[str]) -> None:
        if not rest:
            return matches.append(folder)
        try:
            state = (_identity(folder or "."), len(rest))
            if state in seen or not files.is_folder(folder or "."):
                return None
            names = files.names(folder or ".")
        except PermissionError as error:
            return listing.warn_skipped(folder, f"{error.strerror}; check its permissions")
        seen.add(state)
        if rest[0] in ("**", "", ".", ".."):
            visit(folder if rest[0] in ("**", "") else files.join(folder, rest[0]), rest[1:])
        for name in names:
            if fnmatch.fnmatchcase(name, rest[0]) and (name[0] != "." or rest[0][0] == "."):
                visit(files.join(folder, name) if folder else name, rest if rest[0] == "**" else rest[1:])
        return None

    visit("/".join(steps[:fixed]) or ("/" if pattern.startswith("/") else ""), steps[fixed:])
    return sorted(path or "." for path in matches)


def list_corpus(patterns: Sequence[str], exclude: Sequence[str] = ()) -> CorpusListing:
    """List each file under these paths and globs once, skipping hidden files and everything under `exclude`."""
    walker = _Walker(tuple(f"{_identity(path)}/" for path in exclude))
    for pattern in patterns:
        matches = _expand(pattern, walker.listing)
        for path in matches:
            walker.walk(path, files.absolute(path), _identity(path), None, depth=int(matches != [pattern]))
    return walker.listing


def require_files(listing: CorpusListing, patterns: Sequence[str]) -> None:
    """Raise `InputError`, with the likely cause, if the listing has no files."""
    if listing.files:
        return
    if listing.warnings:
        raise InputError(listing.warnings[0])
    others = ", but for hidden ones, our own output and those of other options" if listing.passed_over else ""
    raise InputError(f"{', '.join(patterns)}: no files to read{others}; give a folder or files that hold text")
