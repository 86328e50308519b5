"""The journal of `stream`: which files have arrived in the watched folder, and which of them are labelled.

The run keeps a copy of each file until it has learned from it. The manifest's inputs then list it, as for `grow`.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from ..core.arrays import Ints
from ..core.settings import CorpusOptions
from ..corpus.paths import CorpusFile
from ..corpus.streams import Prefix
from ..storage import files, ownership

FOLDER = "stream"
TAGGED = "tagged"
# The names of the files that the stream writes: in its journal, as copies, and in `tagged/`.
_JOURNAL_FILE = re.compile(r"\d{12}\.json")
_COPY_FILE = re.compile(r"[0-9a-f]{32}-[A-Za-z0-9._-]*")
SHARD = re.compile(r"([A-Za-z0-9._-]+-[0-9a-f]{16})-\d{6}\.parquet")
_LONGEST_JOURNAL = 200  # files, before they are compacted into one
_ARRIVALS_PER_HEAD = 16  # of the arrivals whose first lines have the same checksum, only the latest are indexed


@dataclass(frozen=True)
class Arrival:
    """A file that appeared in the watched folder, identified by its content. The journal stores these fields."""

    source: str
    path: str
    size: int
    stamp: str  # changes whenever the content does
    sha256: str
    shard: str  # the prefix of the names of its label files in `tagged/`
    after: str = ""  # the digest of what was last read at its path, whose documents are left out
    rows: int | None = None  # None until it is labelled
    lost: int = 0  # the number of places in it that could not be read
    replaced: bool = False  # by a longer version, which took over its shards
    continues: str = ""  # the digest of a file that it starts with, whose documents are left out too
    heads: tuple[int, ...] = ()  # its `HeadChecksums.own` and `.opening`; none if it only repeats that file
    unpacked: Prefix | None = None  # the size and digest of its decompressed text, if it is compressed
    is_parsed: bool = False  # as in `CorpusFile`, of its copy

    @staticmethod
    def of(file: CorpusFile) -> "Arrival":
        """Return the stream's record of a corpus file whose digest is known."""
        shard = f"{_safe_name(file.path).lstrip('._-')[:80] or 'file'}-{file.sha256[:16]}"
        return Arrival(file.source, file.path, file.size, file.stamp, file.sha256, shard)

    def copy(self, run: str) -> str:
        """Return the path of the run's copy of the file. It keeps the end of the name, which tells the format."""
        name = _safe_name(self.path)[-40:]
        if self.is_parsed:
            name += ".parsed"
        return files.join(run, FOLDER, "waiting", f"{self.sha256[:32]}-{name}")

    def file(self, run: str) -> CorpusFile:
        """Return a `CorpusFile` that has this streamed file's path, but is read from the copy in the folder `run`."""
        original = self.path, self.source, self.size, self.stamp
        return CorpusFile(*original, sha256=self.sha256, copy=self.copy(run), is_parsed=self.is_parsed)


def _safe_name(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", path.rpartition("/")[2])


def entries_path(run: str, sha256: str) -> str:
    """Return the path where the run stores the document hashes of the streamed file with this digest."""
    return files.join(run, FOLDER, "documents", sha256[:32])


def read_entries(run: str, sha256: str) -> Ints:
    """Read the sorted hashes (`Document.entry` and `.key`) of a streamed file's documents; none until labelled."""
    path = entries_path(run, sha256)
    is_stored = sha256 and files.exists(path)
    return np.frombuffer(files.read(path).to_pybytes() if is_stored else b"", "<u8")


class _ContentChanged(Exception):
    """A file no longer has the content of its digest."""


def _checked_blocks(file: Arrival) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for block in files.blocks(file.path, file.size):
        digest.update(block)
        yield block
    if digest.hexdigest() != file.sha256:
        raise _ContentChanged


@dataclass
class _JournalEntry:
    arrivals: list[Arrival] = field(default_factory=list)
    paths: dict[str, tuple[str, str]] = field(default_factory=dict)
    reading: CorpusOptions | None = None


class Arrivals:
    """The journal of the files that `stream` has accepted for a run. It is append-only: a file costs constant time."""

    def __init__(self, run: str) -> None:
        self.run = run
        self._folder = files.join(run, FOLDER, "journal")
        self.by_digest: dict[str, Arrival] = {}
        self.stamps: dict[str, str] = {}  # of what was last seen at each path
        self._paths: dict[str, tuple[str, str]] = {}  # the stamp and the digest of what was last read there
        self._by_head: dict[int, list[str]] = {}  # digests, by the checksum of their first lines
        self.reading: CorpusOptions | None = None  # how the last stream read its files
        self._journal = [name for name in files.names(self._folder) if _JOURNAL_FILE.fullmatch(name)]
        for name in self._journal:
            path = files.join(self._folder, name)
            with files.reporting_damage(path):
                self._apply(msgspec.json.decode(files.read(path).to_pybytes(), type=_JournalEntry))

    def _apply(self, changes: _JournalEntry) -> None:
        for arrival in changes.arrivals:
            self.add(arrival)
        self.reading = changes.reading or self.reading
        self._paths |= changes.paths
        self.stamps |= {path: stamp for path, (stamp, _) in changes.paths.items()}

    def add(self, arrival: Arrival) -> None:
        """Add or update the record of a streamed file in memory, without writing to the journal."""
        if arrival.sha256 not in self.by_digest:
            for head in arrival.heads:
                digests = self._by_head.setdefault(head, [])
                digests.append(arrival.sha256)
                del digests[:-_ARRIVALS_PER_HEAD]
        self.by_digest[arrival.sha256] = arrival

    def record(self, arrivals: Sequence[Arrival], seen: Sequence[CorpusFile] = ()) -> None:
        """Append these streamed files to the journal, and note the current version of each `seen` file at its path."""
        if not (arrivals or seen):
            return
        changes = _JournalEntry(list(arrivals), {file.path: (file.stamp, file.sha256) for file in seen}, self.reading)
        self._apply(changes)
        older = self._journal if len(self._journal) >= _LONGEST_JOURNAL else []
        if older:
            changes = _JournalEntry(list(self.by_digest.values()), self._paths, self.reading)
        number = int(self._journal[-1].removesuffix(".json")) + 1 if self._journal else 0
        name = f"{number:012}.json"
        files.write(files.join(self._folder, name), msgspec.json.encode(changes))
        self._journal = [*self._journal[len(older) :], name]
        for compacted in older:
            files.remove(files.join(self._folder, compacted))

    def pass_over(self, file: CorpusFile) -> None:
        """Ignore a file until it changes, or the stream starts again."""
        self.stamps[file.path] = file.stamp

    def last_at(self, path: str) -> Arrival | None:
        """Return the record of the file that the stream last read at this path, if any."""
        return self.by_digest.get(self._paths.get(path, ("", ""))[1])

    def with_head(self, head: int) -> list[Arrival]:
        """Return the most recent streamed files whose first lines have this checksum."""
        return [self.by_digest[digest] for digest in self._by_head.get(head, ())]

    def current(self) -> list[Arrival]:
        """Return the streamed files, except those that an extended version has replaced."""
        return [arrival for arrival in self.by_digest.values() if not arrival.replaced]

    def sightings(self) -> list[Arrival]:
        """Return the record of every streamed file, and a duplicate for each other path last seen with its content."""
        elsewhere = [
            replace(self.by_digest[digest], path=path, source=path)
            for path, (_, digest) in self._paths.items()
            if digest in self.by_digest and self.by_digest[digest].path != path
        ]
        return [*self.by_digest.values(), *elsewhere]

    def take_copy(self, arrival: Arrival) -> bool:
        """Copy a streamed file into the run. Return False if it has changed or gone since it was hashed."""
        try:
            files.write_blocks(arrival.copy(self.run), lambda: _checked_blocks(arrival))
        except (_ContentChanged, FileNotFoundError):
            return False
        return True

    def sweep(self) -> list[Arrival]:
        """Remove stale copies of streamed files and half-written labels. Return the files that still have a copy."""
        waiting = files.join(self.run, FOLDER, "waiting")
        copies = {files.name_of(arrival.copy(self.run)): arrival for arrival in self.current()}
        ownership.remove_ours(waiting, lambda name: _COPY_FILE.fullmatch(name) and name not in copies)
        ownership.remove_ours(files.join(self.run, TAGGED), ownership.is_partial)
        present = set(files.names(waiting))
        return [arrival for name, arrival in copies.items() if name in present]
