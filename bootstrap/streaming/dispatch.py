"""Deal arrivals out to the lanes, and gather what became of them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from . import shards
from .arrivals import Arrival
from .tickets import Desk, Result, Ticket

_AHEAD = 2  # tickets in a lane, so that its worker never waits for the next
_MOST_FILES = 400  # in a ticket
_LARGE = 4  # shards' worth of text for each lane that shares a file
_WORTH_A_LANE = 500_000  # characters


@dataclass
class Dispatcher:
    desk: Desk
    _queue: deque[Ticket] = field(default_factory=deque)
    _unfinished: dict[str, tuple[int, Result]] = field(default_factory=dict)  # by digest: stripes left, and the sum

    def __post_init__(self) -> None:
        self._lanes: list[deque[Ticket]] = [deque() for _ in range(self.desk.lanes)]
        self._collected = [0] * self.desk.lanes

    @property
    def is_busy(self) -> bool:
        return bool(self._unfinished)

    @property
    def has_room(self) -> bool:
        return len(self._queue) < _AHEAD * self.desk.lanes

    @property
    def has_queue(self) -> bool:
        return bool(self._queue)

    def holds(self, arrival: Arrival | None) -> bool:
        return arrival is not None and arrival.sha256 in self._unfinished

    def add(self, arrivals: Iterable[Arrival]) -> None:
        sized = [(each, each.file(self.desk.run).characters) for each in arrivals]
        even = max(sum(size for _, size in sized) // self.desk.lanes + 1, _WORTH_A_LANE)
        group: list[Arrival] = []
        room = 0
        for arrival, size in sized:
            stripes = max(min(size // (_LARGE * shards.SHARD_CHARACTERS), self.desk.lanes), 1)
            self._unfinished[arrival.sha256] = stripes, Result()
            if stripes > 1:
                self._queue.extend(Ticket([arrival], stripe, stripes) for stripe in range(stripes))
                continue
            if room <= 0 or len(group) == _MOST_FILES:
                group = []
                self._queue.append(Ticket(group))
                room = min(even, shards.SHARD_CHARACTERS)
            group.append(arrival)
            room -= size

    def issue(self) -> None:
        for depth in range(_AHEAD):
            for lane, held in enumerate(self._lanes):
                if self._queue and len(held) == depth:
                    self.desk.issue(lane, self._collected[lane] + depth, self._queue[0])
                    held.append(self._queue.popleft())

    def finished(self) -> Iterator[tuple[Arrival, Result]]:
        for lane, held in enumerate(self._lanes):
            while held and (results := self.desk.collect(lane, self._collected[lane])) is not None:
                self._collected[lane] += 1
                for arrival, part in zip(held.popleft().arrivals, results, strict=True):
                    left, total = self._unfinished.pop(arrival.sha256)
                    total = Result(
                        total.rows + part.rows,
                        total.lost + part.lost,
                        total.warnings + part.warnings,
                        total.failed or part.failed,
                    )
                    if left > 1:
                        self._unfinished[arrival.sha256] = left - 1, total
                    else:
                        yield arrival, total
