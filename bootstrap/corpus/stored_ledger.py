"""A ledger as files. A large one is in parts, and no process holds more than one part's lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from ..core.arrays import Array, distinct, doubled_until, find
from ..storage import bundles, files
from .ledger import NO_SHARD, Ledger, Standing

LEDGER = "ledger"
PART_BYTES = 6_000_000  # some 130,000 lines
_NO_ENTRIES = np.zeros(0, np.uint64)


def parts_for(size: int, at_least: int = 1) -> int:
    """How many parts a ledger of so many bytes has. A part is only ever halved."""
    return doubled_until(max(at_least, 1), size / PART_BYTES)


def store_index(parts: Sequence[str], folder: str) -> str:
    """The name of the file that stands for these parts: the only one, or a list of them."""
    return parts[0] if len(parts) == 1 else bundles.store_file(msgspec.json.encode(parts), folder, LEDGER, "json")


@dataclass(frozen=True)
class StoredLedger:
    folder: str
    name: str = ""  # of `store_index`; empty before the first text

    @cached_property
    def parts(self) -> list[str]:
        """The names of the parts' files. A line is in the one that its `spread` gives, modulo their number."""
        if not self.name.endswith(".json"):
            return [self.name] if self.name else []
        path = files.join(self.folder, self.name)
        with files.our_own(path):
            return msgspec.json.decode(files.read(path).to_pybytes(), type=list[str])

    def _load(self, name: str) -> Ledger:
        return bundles.load(Ledger, files.join(self.folder, name))

    def __iter__(self) -> Iterator[Ledger]:
        return map(self._load, self.parts)

    def part(self, number: int, count: int) -> Ledger:
        """The lines of one of `count` parts, which is a multiple of the number that there are."""
        if not self.parts:
            return Ledger.empty()
        lines = self._load(self.parts[number % len(self.parts)])
        return lines if count == len(self.parts) else lines[lines.spread % np.uint64(count) == number]

    def held(self) -> Array:
        """The sorted entries of the documents that the run holds."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.entry[part.held] for part in self)]))

    def forgotten(self) -> Array:
        """The entries and the keys of the forgotten documents, sorted together."""
        hashes = [_NO_ENTRIES]
        for part in self:
            lines = part[part.standing == Standing.FORGOTTEN]
            hashes += [lines.entry, lines.key]
        return distinct(np.concatenate(hashes))

    def keys(self) -> Array:
        """The sorted keys of all the documents that the run has met: held, replaced or forgotten."""
        return distinct(np.concatenate([_NO_ENTRIES, *(part.key for part in self)]))

    @cached_property
    def _held_shards(self) -> tuple[Array, Array]:
        """The sorted entries that are held; and their shards, then NO_SHARD for any other."""
        held = [(_NO_ENTRIES, np.zeros(0, np.int32)), *((own.entry[own.held], own.shard[own.held]) for own in self)]
        entry, shard = map(np.concatenate, zip(*held, strict=True))
        entries, line = np.unique(entry, return_index=True)
        return entries, np.append(shard[line], NO_SHARD)

    def shards_of(self, entries: Array) -> tuple[Array, Array]:
        """Whether each entry is held, and its shard."""
        held, shards = self._held_shards
        place = find(held, entries)
        return place >= 0, shards[place]
