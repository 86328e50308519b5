"""Track what a run has read: find the files that are new to it, and revise its ledger of documents.

The ledger has a line for each document. It is stored in partitions (*parts*), which are revised one at a time to add
new documents or to forget files.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..core.settings import CorpusOptions
from ..corpus.batches import Counts
from ..corpus.file_names import earlier_names
from ..corpus.ledger import LEDGER, NO_SHARD, Ledger, LedgerInputs, Standing, StoredLedger
from ..corpus.paths import CorpusFile, CorpusListing
from ..storage import bundles, files
from ..storage.ownership import scratch_file
from ..storage.parts import TablePart, read_parts, write_parts, write_whole
from .manifest import InputFile
from .state import RunState

_DIGESTS_AT_ONCE = 8
_MIN_PREFIX_BYTES = 80  # an unrelated file may start with a shorter text, such as a greeting, by chance
_NO_ENTRIES = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class NewFiles:
    """The corpus files that a run has yet to read, and those whose content it has read under another name."""

    new: list[CorpusFile]
    moved: list[CorpusFile]  # known content under a new name or stamp
    counts: Counts
    options: CorpusOptions | None = None  # to read them with, if not the run's
    extended: dict[str, str] = field(default_factory=dict)  # by a new file's digest: that of the input it starts with

    def with_moved_inputs(self, run: RunState) -> RunState:
        """Record the moved files among the run's inputs, so that they need no digest next time."""
        inputs = list(run.inputs)
        latest = {file.path: index for index, file in enumerate(inputs)}
        forgotten = {file.sha256 for file in inputs if file.forgotten}
        for file in self.moved:
            index = latest.get(file.path)
            if index is not None and inputs[index].sha256 == file.sha256:
                inputs[index] = dataclasses.replace(inputs[index], stamp=file.stamp)
            else:
                inputs.append(run.as_input(file, file.sha256 in forgotten))
        return dataclasses.replace(run, inputs=tuple(inputs))


def latest_inputs(run: RunState) -> dict[str, InputFile]:
    """Map each path to the record of the corpus file that the run last read there."""
    return {path: file for file in run.inputs for path in run.places(file)}


class ForgottenStarts:
    """The single-document files that `forget` removed, kept to recognise one that comes back with text appended.

    Such a file would otherwise be a new document, and bring back all the forgotten text.
    """

    def __init__(self, run: RunState) -> None:
        self._options = run.settings.corpus
        forgotten = (file for file in run.inputs if file.forgotten)
        self._files = [file for file in forgotten if CorpusFile(file.path, "", 0).is_one_document(self._options)]
        self._by_path = {path: file for file in self._files for path in run.places(file)}

    def __contains__(self, file: CorpusFile) -> bool:
        """Tell whether a single-document file, under any name, starts with a file that `forget` removed."""
        if not (self._files and file.is_one_document(self._options)):
            return False
        named = filter(None, map(self._by_path.get, earlier_names(file.path)))
        starts = [*named, *(known for known in self._files if known.size >= _MIN_PREFIX_BYTES)]
        return file.longest_known_prefix({(known.size, known.sha256) for known in starts}) is not None


def digests(corpus: Sequence[CorpusFile]) -> list[str]:
    """Return the SHA-256 of each file, computing the missing ones in threads."""
    with ThreadPoolExecutor(_DIGESTS_AT_ONCE) as pool:
        return list(pool.map(lambda file: file.sha256 or file.digest(), corpus))


def _extended_input(file: CorpusFile, latest: dict[str, InputFile]) -> str | None:
    """Return the digest of an earlier version of this file that it starts with, if the run has read one.

    A file that still lies unchanged at another path does not count as an earlier version.
    """
    versions = {path: latest[path] for path in earlier_names(file.path) if path in latest}
    gone = [
        version for path, version in versions.items() if path == file.path or files.entry(path).stamp != version.stamp
    ]
    return file.longest_known_prefix({(version.size, version.sha256) for version in gone})


def find_new_files(
    listing: CorpusListing, run: RunState, digest_all: Callable[[Sequence[CorpusFile]], list[str]] = digests
) -> NewFiles:
    """Find the files of a corpus listing that are new or changed, and that the run must therefore read.

    A file whose metadata is unchanged is not opened. One that was restored to an earlier version is read again.
    """
    latest = latest_inputs(run)
    known = {file.sha256 for file in run.inputs}
    earlier = {(path, file.sha256) for file in run.inputs if not file.forgotten for path in run.places(file)}
    stamps = {path: file.stamp for path, file in latest.items() if file.sha256}
    unchecked = [file for file in listing.files if file.path not in stamps or stamps[file.path] != file.stamp]
    news = NewFiles([], [], Counts.of_listing(listing) + Counts(known_files=len(listing.files) - len(unchecked)))
    forgotten = ForgottenStarts(run)
    for file, digest in zip(unchecked, digest_all(unchecked), strict=True):
        last = latest.get(file.path)
        is_changed = last is not None and last.sha256 != digest
        start = _extended_input(file, latest) if is_changed or digest not in known else None
        if not digest or (digest not in known and file in forgotten):
            why = (
                "it starts with forgotten text, and is not read; remove that"
                if digest
                else "cannot be read; check its permissions"
            )
            news.counts.lost += 1
            news.counts.warnings.append(f"{file.source}: {why}")
        elif digest in known and not (is_changed and (start or (file.path, digest) in earlier)):
            news.counts.known_files += 1
            news.moved.append(dataclasses.replace(file, sha256=digest))
        else:
            news.new.append(dataclasses.replace(file, sha256=digest))
            known.add(digest)
            news.extended[digest] = start or ""
    return news


def has_changed(file: CorpusFile) -> bool:
    """Tell whether a file has changed in the part that its digest covers. It may grow while it is read."""
    now = files.entry(file.location)
    return not now.is_file or (not file.copy and now.stamp != file.stamp and file.digest() != file.sha256)


@dataclass(frozen=True)
class LedgerLines:
    """A file of new lines for the run's record of documents, with offsets that make its numbering the run's."""

    path: str
    size: int
    first_file: int = 0
    first_shard: int = 0

    def load(self) -> Ledger:
        lines = bundles.load(Ledger, self.path)
        shard = np.where(lines.shard == NO_SHARD, NO_SHARD, lines.shard + self.first_shard).astype(np.int32)
        return dataclasses.replace(lines, file=lines.file + self.first_file, shard=shard)


@dataclass(frozen=True)
class RevisedParts:
    """The result of revising some partitions of the run's record of documents. Results add up in any order."""

    parts: dict[int, str] = field(default_factory=dict)  # their files, by number
    counts: Counts = field(default_factory=Counts)  # of the new lines
    characters: dict[int, int] = field(default_factory=dict)  # that are held, by shard; NO_SHARD for the unprepared
    outdated: frozenset[int] = frozenset()  # the shards with documents that are not held

    def __add__(self, other: "RevisedParts") -> "RevisedParts":
        characters = Counter(self.characters)
        characters.update(other.characters)
        parts = self.parts | other.parts
        outdated = self.outdated | other.outdated
        return RevisedParts(parts, self.counts + other.counts, dict(characters), outdated)


def _intake_counts(before: Ledger, after: Ledger) -> Counts:
    old = after[np.arange(len(before.entry))]
    new = after[np.arange(len(before.entry), len(after.entry))]
    return Counts(
        documents=int((new.first & new.held).sum()),
        characters=int(new.characters[new.held].sum()),
        known_documents=int((new.first & ~new.held).sum()),
        replaced_documents=int((before.first & before.held & (old.standing == Standing.REPLACED)).sum()),
        repeated_ids=int((new.first & new.held & (new.name > 0) & np.isin(new.name, old.name[old.held])).sum()),
    )


def _held_characters(ledger: Ledger) -> dict[int, int]:
    shards, shard_index = np.unique(ledger.shard[ledger.held], return_inverse=True)
    totals = np.bincount(shard_index, ledger.characters[ledger.held], len(shards)).astype(np.int64)
    return dict(zip(shards.tolist(), totals.tolist(), strict=True))


@dataclass(frozen=True)
class LedgerRevision:
    """One change to the run's record of documents, applied to each partition by itself: add lines, or forget files."""

    ledger: StoredLedger
    parts: int  # that it is to have
    inputs: str  # the file of the run's `LedgerInputs`
    scratch: str
    has_forgotten: bool
    replace_by_id: bool = False
    forgets: Sequence[int] = ()  # inputs. The new lines are then those of their documents that the ledger may lack
    forgotten_lines: LedgerLines | None = None  # those lines together

    @cached_property
    def _forgotten(self) -> Ints:
        """The hashes of the forgotten documents of all partitions.

        All are needed, since a document that only `stream` has read has no name to be partitioned by.
        """
        return self.ledger.forgotten() if self.has_forgotten else _NO_ENTRIES

    def deal(self, number: int, batch: Sequence[LedgerLines]) -> list[tuple[int, TablePart]]:
        """Split a batch of new document records by ledger partition, and return the slices keyed by partition.

        Batches arrive in the order of `number`.
        """
        lines = Ledger.join([file.load() for file in batch])
        path = scratch_file(self.scratch, f"lines-{number:06}")
        columns = {column.name: getattr(lines, column.name) for column in dataclasses.fields(lines)}
        return write_parts(pa.table(columns), lines.spread % np.uint64(self.parts), path)

    def revise(self, number: int, dealt: Sequence[TablePart]) -> RevisedParts:
        """Apply the change to partition `number` of the record of documents, given its new lines `dealt`; store it.

        The documents that shards must now drop are listed in the folder `self.lost`.
        """
        before = self.ledger.part(number, self.parts)
        new = Ledger.join([Ledger(*(column.to_numpy() for column in table.columns)) for table in read_parts(dealt)])
        inputs = bundles.load(LedgerInputs, self.inputs)
        if self.forgets:
            entries = self.forgotten_lines.load().entry if self.forgotten_lines else _NO_ENTRIES
            after = Ledger.join([before, new]).forgetting(self.forgets, inputs, entries)
            counts = Counts()
        else:
            after = before.with_new(new, inputs, self._forgotten, self.replace_by_id)
            counts = _intake_counts(before, after)
        lost = after[~after.held & (after.shard != NO_SHARD)]
        if len(lost.entry):
            write_whole(pa.table({"shard": lost.shard, "entry": lost.entry}), scratch_file(self.lost, f"{number:06}"))
        name = bundles.store(after.unprepared(~after.held).without_old_copies(inputs), self.ledger.folder, LEDGER)
        return RevisedParts({number: name}, counts, _held_characters(after), frozenset(lost.shard.tolist()))

    @property
    def lost(self) -> str:
        """The scratch folder that lists the documents which each shard must drop."""
        return files.join(self.scratch, "lost")
