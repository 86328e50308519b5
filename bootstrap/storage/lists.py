"""Long lists reach the workers as files, so that a job's graph does not grow with its work."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from . import files
from .ownership import scratch_file

T = TypeVar("T")
_SHORT = 1000  # bytes of a list that needs no file


@lru_cache(2)
def _loaded(path: str, kind: Any) -> list[Any]:
    with files.our_own(path):
        return msgspec.json.decode(files.read(path).to_pybytes(), type=list[kind])


@dataclass(frozen=True)
class StoredList(Sequence[T]):
    """A list in a file that is named by its content. A process reads it when it first needs an item."""

    path: str
    kind: Any  # of the items
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, place: Any) -> Any:
        return _loaded(self.path, self.kind)[place]

    def __iter__(self) -> Iterator[T]:
        return iter(_loaded(self.path, self.kind))


def stored_list(items: Sequence[T], kind: Any, folder: str) -> Sequence[T]:
    """The same items, kept in a scratch file of the folder unless they are few."""
    content = msgspec.json.encode(list(items))
    if len(content) <= _SHORT:
        return items
    path = scratch_file(folder, f"list-{hashlib.sha256(content).hexdigest()[:16]}", "json")
    files.write(path, content)
    return StoredList(path, kind, len(items))
