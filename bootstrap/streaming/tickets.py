"""How the stream's coordinator and its workers talk: through files, which every runner's workers can reach.

A *lane* is a numbered row of tickets, which one worker at a time follows. A ticket is some arrivals; its receipt says
what became of them. Both last for one session only.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from ..core.settings import CorpusOptions
from ..storage import files, ownership
from .arrivals import FOLDER, Arrival

_OF_A_SESSION = re.compile(r"/[0-9a-f]{32}/(open|done-\d+|(ticket|receipt)-\d+-\d+|tries-[\w-]+)$")


@dataclass(frozen=True)
class Orders:
    """The run and the options that a worker labels with."""

    run: str
    options: CorpusOptions
    min_confidence: float = 0.0
    trust_rules: bool = False
    encoder: bool = True


@dataclass(frozen=True)
class Ticket:
    arrivals: list[Arrival]
    stripe: int = 0  # several lanes share a large file
    stripes: int = 1


@dataclass
class Result:
    """What became of one arrival."""

    rows: int = 0
    lost: int = 0
    warnings: list[str] = field(default_factory=list)
    failed: bool = False  # for a reason that the readers do not know


@dataclass(frozen=True)
class Desk:
    run: str
    session: str
    lanes: int

    @property
    def sessions(self) -> str:
        return files.join(self.run, FOLDER, "sessions")

    @property
    def pause(self) -> float:
        """Seconds between two looks for a ticket or a receipt. A store charges for each."""
        return 0.1 if files.is_local(self.run) else 0.5

    def _path(self, *name: object) -> str:
        return files.join(self.sessions, self.session, "-".join(map(str, name)))

    def open(self) -> None:
        """Start the session and clear earlier ones, which also ends the job of a coordinator that was killed."""
        self.clear()
        files.write(self._path("open"), b"")

    def clear(self) -> None:
        ownership.clear(self.sessions, _OF_A_SESSION.search)

    def close(self) -> None:
        files.remove(self._path("open"))

    def is_open(self) -> bool:
        return files.exists(self._path("open"))

    def issue(self, lane: int, number: int, ticket: Ticket) -> None:
        files.write(self._path("ticket", lane, number), msgspec.json.encode(ticket))

    def has_ticket(self, lane: int, number: int) -> bool:
        return files.exists(self._path("ticket", lane, number))

    def ticket(self, lane: int, number: int) -> Ticket:
        return msgspec.json.decode(files.read(self._path("ticket", lane, number)).to_pybytes(), type=Ticket)

    @contextlib.contextmanager
    def trying(self, *what: object) -> Iterator[int]:
        """Gives the number of earlier tries at something that did not end, because they raised or their worker died."""
        path = self._path("tries", *what)
        earlier = int(files.read(path).to_pybytes()) if files.exists(path) else 0
        files.write(path, str(earlier + 1).encode())
        yield earlier
        files.remove(path)

    def answer(self, lane: int, number: int, results: list[Result]) -> None:
        files.write(self._path("receipt", lane, number), msgspec.json.encode(results))

    def collect(self, lane: int, number: int) -> list[Result] | None:
        """A ticket's results, or None if its receipt has not come. A lane's receipts are collected in order."""
        path = self._path("receipt", lane, number)
        if not files.exists(path):
            return None
        results = msgspec.json.decode(files.read(path).to_pybytes(), type=list[Result])
        files.write(self._path("done", lane), str(number + 1).encode())
        for done in (path, self._path("ticket", lane, number)):
            files.remove(done)
        return results

    def done(self, lane: int) -> int:
        """How many of a lane's tickets are gone. A runner that recovers from a failure may start a lane anew."""
        path = self._path("done", lane)
        return int(files.read(path).to_pybytes()) if files.exists(path) else 0
