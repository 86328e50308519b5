"""The vectors of a dictionary's passages, kept in the user's cache folder as they are made."""

import contextlib
import sqlite3
from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array
from ...core.hashing import hash_text
from ...core.machine import cache_folder
from ...core.reporter import Reporter
from .network import Network
from .pieces import Passage

_AT_ONCE = 500  # passages; a kill loses no more
_WAIT = 600  # seconds, for another process's write


class PassageCache:
    """Embeds passages that have at most one span. Long work is shown to the reporter."""

    def __init__(self, network: Network, reporter: Reporter) -> None:
        self._network = network
        self._reporter = reporter
        self._path = cache_folder() / "encoded" / f"{network.files.fingerprint}-{network.runtime.precision}.sqlite"
        self._in_memory: sqlite3.Connection | None = None  # stands in for a file that is read-only or damaged

    def _encoded(self, passages: Sequence[Passage]) -> Array:
        embedded = self._network.embed(passages)
        vectors = np.zeros((len(passages), 2, self._network.dimensions), np.float16)
        vectors[:, 0] = embedded.passages
        vectors[[bool(passage.spans) for passage in passages], 1] = embedded.spans
        return vectors

    def _fill(self, database: sqlite3.Connection, passages: Sequence[Passage]) -> Array:
        database.execute("CREATE TABLE IF NOT EXISTS passages (key INTEGER PRIMARY KEY, vectors BLOB)")
        vectors = np.zeros((len(passages), 2, self._network.dimensions), np.float16)
        missing = []
        keys = [hash_text(f"{passage.text} {list(passage.spans)}") >> 1 for passage in passages]
        for number, key in enumerate(keys):
            found = database.execute("SELECT vectors FROM passages WHERE key = ?", (key,)).fetchone()
            if found:
                vectors[number] = np.frombuffer(found[0], np.float16).reshape(2, -1)
            else:
                missing.append(number)
        if not missing:
            return vectors
        missing.sort(key=lambda number: len(passages[number].text))  # so that each batch has many of one length
        done = np.cumsum([len(passages[number].text) for number in missing])
        with self._reporter.stage("Encoding the senses", int(done[-1])) as advance:
            for first in range(0, len(missing), _AT_ONCE):
                some = missing[first : first + _AT_ONCE]
                vectors[some] = self._encoded([passages[number] for number in some])
                with database:
                    rows = [(keys[number], vectors[number].tobytes()) for number in some]
                    database.executemany("INSERT OR IGNORE INTO passages VALUES (?, ?)", rows)
                advance(int(done[first + len(some) - 1]))
        return vectors

    def embed(self, passages: Sequence[Passage]) -> Array:
        """(passages, 2, dimensions) in half precision: the vector of each, and of its span or else zeros."""
        if self._in_memory is None:
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.closing(sqlite3.connect(self._path, _WAIT)) as database:
                    return self._fill(database, passages)
            except (OSError, sqlite3.Error) as error:
                self._reporter.warn(
                    f"cannot use the cache {self._path} ({error}), so each command encodes the senses again; "
                    "delete that file, or set SENSEGROW_CACHE"
                )
                self._in_memory = sqlite3.connect(":memory:", check_same_thread=False)
        return self._fill(self._in_memory, passages)
