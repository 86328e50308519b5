"""Find the files of a folder that are new, and are no longer being written."""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError, StoreError
from ..corpus.paths import CorpusFile, list_corpus
from ..storage import files
from ..storage.retrying import without_retries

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
