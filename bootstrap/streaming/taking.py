"""Find the files of a folder that are new, and are no longer being written.

Follow a file that grows, is renamed and is compressed, so that none of its documents is labelled twice.

Take the files that are ready into the stream. One that cannot be taken is named, and holds up no other.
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
from ..run.new_files import ForgottenStarts
from ..run.state import RunState
from ..storage import files
from ..storage.retrying import retry_seconds, without_retries
from .arrivals import Arrival, Arrivals

# A log stays open for good, so a file that is open is waited for only so long after its last change.
_OPEN_SECONDS = 60.0


def _is_being_written(path: str) -> bool:
    """Whether a file is open for writing: Linux then refuses a read lease. It tells only the owner, or root."""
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
    folder: str
    exclude: Sequence[str]
    settle: float  # seconds for which a file must stay as it is
    warn: Callable[[str], None]
    _since: dict[str, tuple[str, float]] = field(default_factory=dict)  # of each new file: its stamp, first seen when
    _trouble: str = ""  # why the folder could not be listed last time
    unreadable: set[str] = field(default_factory=set)  # a warning for each such path that it has met

    def _list(self) -> list[CorpusFile]:
        try:
            with without_retries():  # the next poll is the next try
                listing = list_corpus([self.folder], self.exclude)
        except (InputError, StoreError, OSError) as error:  # a folder may be gone for a while
            if not self._trouble:
                self.warn(f"{error}; still watching")
            self._trouble = str(error)
            return []
        for warning in sorted(set(listing.warnings) - self.unreadable):
            self.warn(warning)
        self.unreadable.update(listing.warnings)
        self._trouble = ""
        return listing.files

    def poll(self, known: Mapping[str, str]) -> list[CorpusFile]:
        """The files that are ready to be taken. `known` has the stamp of each path that needs nothing more."""
        now = time.monotonic()
        new = [file for file in self._list() if file.size and known.get(file.path) != file.stamp]
        before = self._since
        self._since = {}
        ready = []
        for file in new:
            stamp, since = before.get(file.path, ("", now))
            self._since[file.path] = file.stamp, since if stamp == file.stamp else now
            settled = stamp == file.stamp and now - since >= self.settle
            if settled and (now - since > _OPEN_SECONDS or not _is_being_written(file.path)):
                ready.append(file)
        return ready


def _text_of(arrival: Arrival) -> tuple[int, str]:
    """The size and the digest of an arrival's text, once it is decompressed."""
    text = arrival.unpacked or arrival
    return text.size, text.sha256


def _candidates(file: CorpusFile, head: HeadChecksums, arrivals: Arrivals) -> dict[tuple[int, str], Arrival]:
    """The arrivals that the file may start with, by their text. Of two with one text, the one that has the rows."""
    by_name = [arrivals.last_at(path) for path in earlier_names(file.path)]
    by_head = [arrival for checksum in (*head.shorter, head.own) for arrival in arrivals.with_head(checksum)]
    return {_text_of(arrival): arrival for arrival in (*by_name, *by_head) if arrival}


def _is_in_place(arrival: Arrival, arrivals: Arrivals) -> bool:
    """Whether its file is still as it was. A longer file is then a copy of it that has grown, and not the same file."""
    is_last = arrivals.last_at(arrival.path) == arrival
    return is_last and files.entry(arrival.path).stamp == arrivals.stamps[arrival.path]


def _is_start_of(text: Prefix, arrival: Arrival, run: str) -> bool:
    """Whether an arrival is this text with more added, as far as its copy or its file still shows."""
    places = [arrival.path] if arrival.is_parsed else [arrival.copy(run), arrival.path]
    path = next(filter(files.exists, places), None) if _text_of(arrival)[0] > text.size else None
    return path is not None and next(hash_prefixes(unpacked_blocks(path, arrival.size), [text.size])) == text


def with_lineage(file: CorpusFile, arrivals: Arrivals, options: CorpusOptions) -> tuple[Arrival, Arrival | None] | None:
    """The arrival of a new file whose digest is known; and the longest earlier one that it starts with, if any.

    If that one ended within a document, the new arrival takes over its shards, and labels their text again. None for
    a file that is only the start of an earlier one, and so brings nothing.
    """
    last = arrivals.last_at(file.path)
    head = HeadChecksums.of(file.path, file.size)
    heads = tuple({head.own, head.opening or head.own})
    new = replace(Arrival.of(file), after=last.sha256 if last else "", heads=heads)
    candidates = _candidates(file, head, arrivals)
    if not (candidates or file.is_compressed):
        return new, None
    *starts, whole = hash_prefixes(unpacked_blocks(file.path, file.size), [size for size, _ in candidates])
    longer = arrivals.with_head(head.opening) if head.opening else []
    if any(_is_start_of(whole, arrival, arrivals.run) for arrival in longer if arrival.path != file.path):
        return None
    if whole.sha256 != file.sha256:
        new = replace(new, unpacked=whole)
    shared: list[Prefix] = [start for start in starts if (start.size, start.sha256) in candidates]
    if not shared:
        return new, None
    start = shared[-1]
    parent = candidates[start.size, start.sha256]
    if start.size == whole.size:
        return replace(new, continues=parent.sha256, heads=()), parent
    is_cut_short = file.is_one_document(options) or not start.ends_line
    if is_cut_short and not parent.replaced and not _is_in_place(parent, arrivals):
        return replace(new, shard=parent.shard, after=parent.after, continues=parent.continues), parent
    return replace(new, continues=parent.sha256), parent


# Seconds.
_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 60.0


@dataclass
class _Trouble:
    since: float
    pause: float = _FIRST_PAUSE
    next_try: float = 0.0


@dataclass
class Taken:
    """What is to go into the journal."""

    seen: list[CorpusFile] = field(default_factory=list)  # with their digests
    arrivals: list[Arrival] = field(default_factory=list)
    digests: set[str] = field(default_factory=set)  # of those


class Taker:
    def __init__(
        self,
        run: RunState,
        arrivals: Arrivals,
        options: CorpusOptions,
        is_in_hand: Callable[[Arrival | None], bool],
        warn: Callable[[str], None],
    ) -> None:
        """`is_in_hand` tells whether an arrival is being labelled."""
        self._run = run
        self._arrivals = arrivals
        self._options = options
        self._warn = warn
        self._is_in_hand = is_in_hand
        self._forgotten = {each.sha256 for each in run.inputs if each.forgotten}
        self._forgotten_starts = ForgottenStarts(run)
        self._troubled: dict[str, _Trouble] = {}  # by path
        self._refused = 0
        self.faults: list[SensegrowError] = []  # what `--strict` is to stop for

    @property
    def lost(self) -> int:
        """The number of files that were not taken."""
        return self._refused + len(self._troubled)

    def take(self, file: CorpusFile, taken: Taken) -> None:
        """Add a file to `taken`. One that the store fails on is tried again at a later poll, with growing pauses."""
        if file.path in self._troubled and time.monotonic() < self._troubled[file.path].next_try:
            return
        try:
            with without_retries():
                self._take(file, taken)
        except FileNotFoundError:
            pass
        except PermissionError as error:
            self._refuse(file, f"{file.source}: cannot be read or copied ({error.strerror}); check the permissions")
        except (StoreError, OSError) as error:
            return self._put_off(file, error)
        self._troubled.pop(file.path, None)

    def _refuse(self, file: CorpusFile, why: str) -> None:
        """Count a file as lost, and ignore it until it changes or the stream starts again."""
        self._arrivals.pass_over(file)
        self._refused += 1
        self.faults.append(InputError(why))
        if not self._options.strict:
            self._warn(why)

    def _put_off(self, file: CorpusFile, error: Exception) -> None:
        now = time.monotonic()
        why = f"{file.source}: it cannot be copied into the run: {error}"
        if file.path not in self._troubled:
            self._warn(f"{why}; other files go on, and it is tried again")
        trouble = self._troubled.setdefault(file.path, _Trouble(now))
        trouble.next_try, trouble.pause = now + trouble.pause, min(2 * trouble.pause, _LONGEST_PAUSE)
        if not self.faults and (isinstance(error, OSError) or now - trouble.since >= retry_seconds()):
            self.faults.append(StoreError(why))

    def _take(self, file: CorpusFile, taken: Taken) -> None:
        if self._is_in_hand(self._arrivals.last_at(file.path)) or files.entry(file.path).stamp != file.stamp:
            return
        file = replace(file, sha256=files.digest(file.path, file.size))
        if file.sha256 in self._arrivals.by_digest or file.sha256 in self._forgotten:
            return taken.seen.append(file)
        if file in self._forgotten_starts:
            return self._refuse(file, f"{file.source}: it starts with forgotten text, and is not read; remove that")
        lineage = with_lineage(file, self._arrivals, self._options)
        if lineage is None:
            return taken.seen.append(file)
        new, parent = lineage
        if parent and (parent.sha256 in taken.digests or self._is_in_hand(parent)):
            return  # until a later poll, when the documents to leave out are known
        if not self._arrivals.take_copy(new):
            return
        if self._options.strict and (why := self._first_loss(new)):
            files.remove(new.copy(self._run.folder))
            return self._refuse(file, why)
        taken.seen.append(file)
        taken.arrivals.append(new)
        if parent and parent.shard == new.shard:
            taken.arrivals.append(replace(parent, replaced=True))
        self._arrivals.add(new)
        taken.digests.add(file.sha256)

    def _first_loss(self, arrival: Arrival) -> str | None:
        """The first error in reading a file. Sought before the journal has it, so mending or deleting it is enough."""
        try:
            for _ in read_documents(arrival.file(self._run.folder), self._options, lambda _: None):
                pass
        except InputError as error:
            return str(error)
        return None
