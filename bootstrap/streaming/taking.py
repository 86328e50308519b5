"""Take the files that are ready into the stream. One that cannot be taken is named, and holds up no other."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..core.errors import InputError, SensegrowError, StoreError
from ..core.settings import CorpusOptions
from ..corpus.paths import CorpusFile
from ..corpus.readers import read_documents
from ..run.new_files import ForgottenStarts
from ..run.state import RunState
from ..storage import files
from ..storage.retrying import retry_seconds, without_retries
from .arrivals import Arrival, Arrivals
from .lineage import with_lineage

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
