"""The stream's part of a run's ledger: which files have come, and which of them are labelled.

Whether one has been learned from is in the manifest's inputs, as for `grow`. Until then the run keeps a copy of it.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from ..core.arrays import Array
from ..core.settings import CorpusOptions
from ..corpus.paths import CorpusFile
from ..corpus.streams import Prefix
from ..storage import files, ownership

FOLDER = "stream"
TAGGED = "tagged"
# The names that the stream gives, in its journal, to its copies, and in `tagged/`.
_ENTRY = re.compile(r"\d{12}\.json")
_COPY = re.compile(r"[0-9a-f]{32}-[A-Za-z0-9._-]*")
SHARD = re.compile(r"([A-Za-z0-9._-]+-[0-9a-f]{16})-\d{6}\.parquet")
_LONGEST_JOURNAL = 200  # files, before they are made one
_WITH_ONE_HEAD = 16  # the latest arrivals that are kept in view, of those that start alike


@dataclass(frozen=True)
class Arrival:
    """One content, as it was first seen."""

    source: str
    path: str
    size: int
    stamp: str
    sha256: str
    shard: str  # how the names of its shards start
    after: str = ""  # the digest of what was last read at its path, whose documents are left out
    rows: int | None = None  # once it is labelled
    lost: int = 0
    replaced: bool = False  # by a longer version, which took over its shards
    continues: str = ""  # the digest of a file that it starts with, whose documents are left out too
    heads: tuple[int, ...] = ()  # its `Head.own` and `Head.opening`, unless it only repeats that file
    unpacked: Prefix | None = None  # its whole text, if it is compressed
    is_parsed: bool = False  # as in `CorpusFile`, of its copy

    @staticmethod
    def of(file: CorpusFile) -> "Arrival":
        """The arrival of a file whose digest is known."""
        shard = f"{_plain(file.path).lstrip('._-')[:80] or 'file'}-{file.sha256[:16]}"
        return Arrival(file.source, file.path, file.size, file.stamp, file.sha256, shard)

    def copy(self, run: str) -> str:
        """The path of the run's copy. It ends as the file's name does, which tells the format."""
        name = _plain(self.path)[-40:] + ".parsed" * self.is_parsed
        return files.join(run, FOLDER, "waiting", f"{self.sha256[:32]}-{name}")

    def file(self, run: str) -> CorpusFile:
        place = self.path, self.source, self.size, self.stamp
        return CorpusFile(*place, sha256=self.sha256, copy=self.copy(run), is_parsed=self.is_parsed)


def _plain(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", path.rpartition("/")[2])


def entries_path(run: str, sha256: str) -> str:
    return files.join(run, FOLDER, "documents", sha256[:32])


def read_entries(run: str, sha256: str) -> Array:
    """The entries and the keys of a labelled file's documents, sorted together."""
    known = sha256 and files.exists(entries_path(run, sha256))
    return np.frombuffer(files.read(entries_path(run, sha256)).to_pybytes() if known else b"", "<u8")


class _Changed(Exception):
    """A file no longer has the content of its digest."""


def _checked_blocks(file: Arrival) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for block in files.blocks(file.path, file.size):
        digest.update(block)
        yield block
    if digest.hexdigest() != file.sha256:
        raise _Changed


@dataclass
class _Changes:
    arrivals: list[Arrival] = field(default_factory=list)
    paths: dict[str, tuple[str, str]] = field(default_factory=dict)
    reading: CorpusOptions | None = None


class Arrivals:
    """The files that have come, kept as a journal so that each costs the same however many came before it."""

    def __init__(self, run: str) -> None:
        self.run = run
        self._folder = files.join(run, FOLDER, "journal")
        self.by_digest: dict[str, Arrival] = {}
        self.stamps: dict[str, str] = {}  # of what was last seen at each path
        self._paths: dict[str, tuple[str, str]] = {}  # the stamp and the digest of what was last read there
        self._by_head: dict[int, list[str]] = {}  # digests
        self.reading: CorpusOptions | None = None  # how the last stream read its files
        self._journal = [name for name in files.names(self._folder) if _ENTRY.fullmatch(name)]
        for name in self._journal:
            path = files.join(self._folder, name)
            with files.reporting_damage(path):
                self._apply(msgspec.json.decode(files.read(path).to_pybytes(), type=_Changes))

    def _apply(self, changes: _Changes) -> None:
        for arrival in changes.arrivals:
            self.add(arrival)
        self.reading = changes.reading or self.reading
        self._paths |= changes.paths
        self.stamps |= {path: stamp for path, (stamp, _) in changes.paths.items()}

    def add(self, arrival: Arrival) -> None:
        """Know of an arrival from now on. Only `record` makes that last."""
        for head in arrival.heads if arrival.sha256 not in self.by_digest else ():
            alike = self._by_head.setdefault(head, [])
            alike.append(arrival.sha256)
            del alike[:-_WITH_ONE_HEAD]
        self.by_digest[arrival.sha256] = arrival

    def record(self, arrivals: Sequence[Arrival], seen: Sequence[CorpusFile] = ()) -> None:
        if not (arrivals or seen):
            return
        changes = _Changes(list(arrivals), {file.path: (file.stamp, file.sha256) for file in seen}, self.reading)
        self._apply(changes)
        older = self._journal if len(self._journal) >= _LONGEST_JOURNAL else []
        if older:
            changes = _Changes(list(self.by_digest.values()), self._paths, self.reading)
        name = f"{int(self._journal[-1].removesuffix('.json')) + 1 if self._journal else 0:012}.json"
        files.write(files.join(self._folder, name), msgspec.json.encode(changes))
        self._journal = [*self._journal[len(older) :], name]
        for each in older:
            files.remove(files.join(self._folder, each))

    def pass_over(self, file: CorpusFile) -> None:
        """Ignore a file until it changes, or the stream starts again."""
        self.stamps[file.path] = file.stamp

    def last_at(self, path: str) -> Arrival | None:
        return self.by_digest.get(self._paths.get(path, ("", ""))[1])

    def with_head(self, head: int) -> list[Arrival]:
        return [self.by_digest[digest] for digest in self._by_head.get(head, ())]

    def sightings(self) -> list[Arrival]:
        """Every arrival, and each again under any other path where it was last seen."""
        elsewhere = [
            replace(self.by_digest[digest], path=path, source=path)
            for path, (_, digest) in self._paths.items()
            if digest in self.by_digest and self.by_digest[digest].path != path
        ]
        return [*self.by_digest.values(), *elsewhere]

    def take_copy(self, arrival: Arrival) -> bool:
        """Copy an arrival's file into the run. False if it no longer has the content of its digest."""
        try:
            files.write_blocks(arrival.copy(self.run), lambda: _checked_blocks(arrival))
        except (_Changed, FileNotFoundError):
            return False
        return True

    def sweep(self) -> list[Arrival]:
        """Remove what a stream that was cut off left behind. Gives the arrivals that have a copy."""
        waiting = files.join(self.run, FOLDER, "waiting")
        copies = {files.name_of(each.copy(self.run)): each for each in self.by_digest.values() if not each.replaced}
        ownership.remove_ours(waiting, lambda name: _COPY.fullmatch(name) and name not in copies)
        ownership.remove_ours(files.join(self.run, TAGGED), ownership.is_partial)
        held = set(files.names(waiting))
        return [each for name, each in copies.items() if name in held]
