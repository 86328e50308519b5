"""Find the new files in a watched folder, and copy them into the run for `stream` to label.

A file may grow, be renamed or be compressed, as logs do. It is matched to its earlier versions by content, so that
no document is labelled twice. A file that cannot be taken gets a warning, and holds up no other.
"""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.errors import InputError, SensegrowError, StoreError
from ..core.settings import CorpusOptions
from ..corpus.file_names import earlier_names
from ..corpus.paths import CorpusFile, list_corpus
from ..corpus.readers import read_documents
from ..corpus.streams import HeadChecksums, Prefix, hash_prefixes, unpacked_blocks
from ..run.inputs import ForgottenStarts
from ..run.state import RunState
from ..storage import files
from ..storage.retrying import retry_seconds, without_retries
from .arrivals import Arrival, Arrivals

# A log stays open for good, so a file that is open is waited for only so long after its last change.
_OPEN_SECONDS = 60.0
# Seconds between tries at a file that the store fails on. The pause doubles each time.
_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 60.0


def _is_being_written(path: str) -> bool:
    """Tell whether a file is open for writing: Linux then refuses a read lease. Only its owner or root can ask."""
    if not (files.is_local(path) and hasattr(fcntl, "F_SETLEASE")):
        return False
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, descriptor)
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # if a writer comes meanwhile; SIGIO would be fatal
        try:
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
    return False


@dataclass
class Watcher:
    """Polls a folder for files that are new or changed, and are no longer being written."""

    folder: str
    exclude: Sequence[str]
    settle: float  # seconds for which a file must stay unchanged
    warn: Callable[[str], None]
    _first_seen: dict[str, tuple[str, float]] = field(default_factory=dict)  # by path: a stamp, and since when
    _listing_error: str = ""  # why the folder could not be listed last time
    unreadable: set[str] = field(default_factory=set)  # the warnings given about paths that cannot be listed

    def _list(self) -> list[CorpusFile]:
        try:
            with without_retries():  # the next poll is the next try
                listing = list_corpus([self.folder], self.exclude)
        except (InputError, StoreError, OSError) as error:  # a folder may be gone for a while
            if not self._listing_error:
                self.warn(f"{error}; still watching")
            self._listing_error = str(error)
            return []
        for warning in sorted(set(listing.warnings) - self.unreadable):
            self.warn(warning)
        self.unreadable.update(listing.warnings)
        self._listing_error = ""
        return listing.files

    def poll(self, known: Mapping[str, str]) -> list[CorpusFile]:
        """Return the new or changed files that are no longer being written.

        `known` maps each path already dealt with to its stamp, the metadata that changes when a file does.
        """
        now = time.monotonic()
        new = [file for file in self._list() if file.size and known.get(file.path) != file.stamp]
        before = self._first_seen
        self._first_seen = {}
        ready = []
        for file in new:
            stamp, since = before.get(file.path, ("", now))
            self._first_seen[file.path] = file.stamp, since if stamp == file.stamp else now
            is_stable = stamp == file.stamp and now - since >= self.settle
            if is_stable and (now - since > _OPEN_SECONDS or not _is_being_written(file.path)):
                ready.append(file)
        return ready


def _text_digest(arrival: Arrival) -> tuple[int, str]:
    """Return the size and the digest of a streamed file's decompressed text."""
    text = arrival.unpacked or arrival
    return text.size, text.sha256


def _possible_prefixes(file: CorpusFile, head: HeadChecksums, arrivals: Arrivals) -> dict[tuple[int, str], Arrival]:
    """Return the earlier streamed files that `file` may start with, keyed by the size and digest of their text.

    Of several with the same text, the one that holds the labels is returned.
    """
    by_name = [arrivals.last_at(path) for path in earlier_names(file.path)]
    by_head = [arrival for checksum in (*head.shorter, head.own) for arrival in arrivals.with_head(checksum)]
    return {_text_digest(arrival): arrival for arrival in (*by_name, *by_head) if arrival}


def _is_unchanged(arrival: Arrival, arrivals: Arrivals) -> bool:
    """Tell whether a streamed file still lies at its path as it was read. A longer file is then a separate copy."""
    is_last = arrivals.last_at(arrival.path) == arrival
    return is_last and files.entry(arrival.path).stamp == arrivals.stamps[arrival.path]


def _is_prefix_of(text: Prefix, arrival: Arrival, run: str) -> bool:
    """Tell whether a streamed file is `text` with more appended. False if both it and the run's copy are gone."""
    if _text_digest(arrival)[0] <= text.size:
        return False
    paths = [arrival.path] if arrival.is_parsed else [arrival.copy(run), arrival.path]
    path = next(filter(files.exists, paths), None)
    return path is not None and next(hash_prefixes(unpacked_blocks(path, arrival.size), [text.size])) == text


def with_lineage(file: CorpusFile, arrivals: Arrivals, options: CorpusOptions) -> tuple[Arrival, Arrival | None] | None:
    """Return the record of a new, hashed file, and its parent: the longest earlier streamed file that it starts with.

    If the parent ended within a document, the new file takes over its label files, and that text is labelled again.
    Return None for a file that is only a prefix of an earlier one, and so has nothing new.
    """
    last = arrivals.last_at(file.path)
    head = HeadChecksums.of(file.path, file.size)
    heads = tuple({head.own, head.opening or head.own})
    new = replace(Arrival.of(file), after=last.sha256 if last else "", heads=heads)
    candidates = _possible_prefixes(file, head, arrivals)
    if not (candidates or file.is_compressed):
        return new, None
    *prefixes, whole = hash_prefixes(unpacked_blocks(file.path, file.size), [size for size, _ in candidates])
    longer = arrivals.with_head(head.opening) if head.opening else []
    if any(_is_prefix_of(whole, arrival, arrivals.run) for arrival in longer if arrival.path != file.path):
        return None
    if whole.sha256 != file.sha256:
        new = replace(new, unpacked=whole)
    shared: list[Prefix] = [prefix for prefix in prefixes if (prefix.size, prefix.sha256) in candidates]
    if not shared:
        return new, None
    prefix = shared[-1]
    parent = candidates[prefix.size, prefix.sha256]
    if prefix.size == whole.size:
        return replace(new, continues=parent.sha256, heads=()), parent
    is_cut_short = file.is_one_document(options) or not prefix.ends_line
    if is_cut_short and not parent.replaced and not _is_unchanged(parent, arrivals):
        return replace(new, shard=parent.shard, after=parent.after, continues=parent.continues), parent
    return replace(new, continues=parent.sha256), parent


@dataclass
class _Backoff:
    since: float
    pause: float = _FIRST_PAUSE
    next_try: float = 0.0


@dataclass
class TakenFiles:
    """The files accepted in one poll of the watched folder, which the stream's journal has yet to record."""

    seen: list[CorpusFile] = field(default_factory=list)  # with their digests
    arrivals: list[Arrival] = field(default_factory=list)
    digests: set[str] = field(default_factory=set)  # of the new arrivals


class FileTaker:
    """Accepts new files for `stream`: hashes each, matches it to earlier versions, and copies it into the run."""

    def __init__(
        self,
        run: RunState,
        arrivals: Arrivals,
        options: CorpusOptions,
        is_being_labelled: Callable[[Arrival | None], bool],
        warn: Callable[[str], None],
    ) -> None:
        self._run = run
        self._arrivals = arrivals
        self._options = options
        self._warn = warn
        self._is_being_labelled = is_being_labelled
        self._forgotten = {file.sha256 for file in run.inputs if file.forgotten}
        self._forgotten_starts = ForgottenStarts(run)
        self._backoffs: dict[str, _Backoff] = {}  # by path
        self._refused = 0
        self.faults: list[SensegrowError] = []  # the errors at which `--strict` stops

    @property
    def lost(self) -> int:
        """The number of files that were refused, or that wait for a retry after a storage error."""
        return self._refused + len(self._backoffs)

    def take(self, file: CorpusFile, taken: TakenFiles) -> None:
        """Hash a file, copy it into the run if it has new text, and add it to `taken`.

        After a storage error, the file is tried again at a later poll, with growing pauses.
        """
        if file.path in self._backoffs and time.monotonic() < self._backoffs[file.path].next_try:
            return
        try:
            with without_retries():
                self._take(file, taken)
        except FileNotFoundError:
            pass
        except PermissionError as error:
            self._refuse(file, f"{file.source}: cannot be read or copied ({error.strerror}); check the permissions")
        except (StoreError, OSError) as error:
            self._retry_later(file, error)
            return
        self._backoffs.pop(file.path, None)

    def _refuse(self, file: CorpusFile, message: str) -> None:
        """Report a file as unusable, and ignore it until it changes or the stream starts again."""
        self._arrivals.pass_over(file)
        self._refused += 1
        self.faults.append(InputError(message))
        if not self._options.strict:
            self._warn(message)

    def _retry_later(self, file: CorpusFile, error: Exception) -> None:
        now = time.monotonic()
        message = f"{file.source}: it cannot be copied into the run: {error}"
        if file.path not in self._backoffs:
            self._warn(f"{message}; other files go on, and it is tried again")
        backoff = self._backoffs.setdefault(file.path, _Backoff(now))
        backoff.next_try = now + backoff.pause
        backoff.pause = min(2 * backoff.pause, _LONGEST_PAUSE)
        if not self.faults and (isinstance(error, OSError) or now - backoff.since >= retry_seconds()):
            self.faults.append(StoreError(message))

    def _take(self, file: CorpusFile, taken: TakenFiles) -> None:
        if self._is_being_labelled(self._arrivals.last_at(file.path)) or files.entry(file.path).stamp != file.stamp:
            return
        file = replace(file, sha256=files.digest(file.path, file.size))
        if file.sha256 in self._arrivals.by_digest or file.sha256 in self._forgotten:
            taken.seen.append(file)
            return
        if file in self._forgotten_starts:
            self._refuse(file, f"{file.source}: it starts with forgotten text, and is not read; remove that")
            return
        lineage = with_lineage(file, self._arrivals, self._options)
        if lineage is None:
            taken.seen.append(file)
            return
        new, parent = lineage
        if parent and (parent.sha256 in taken.digests or self._is_being_labelled(parent)):
            return  # until a later poll, when the documents to leave out are known
        if not self._arrivals.take_copy(new):
            return
        read_error = self._first_read_error(new) if self._options.strict else None
        if read_error:
            files.remove(new.copy(self._run.folder))
            self._refuse(file, read_error)
            return
        taken.seen.append(file)
        taken.arrivals.append(new)
        if parent and parent.shard == new.shard:
            taken.arrivals.append(replace(parent, replaced=True))
        self._arrivals.add(new)
        taken.digests.add(file.sha256)

    def _first_read_error(self, arrival: Arrival) -> str | None:
        """Read a streamed file through, and return the first error's message, or None.

        This comes before the journal records the file, so that mending or deleting a bad one is enough.
        """
        try:
            for _ in read_documents(arrival.file(self._run.folder), self._options, lambda _: None):
                pass
        except InputError as error:
            return str(error)
        return None
