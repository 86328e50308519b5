"""Match the synset offsets of one build of a WordNet release to those of another.

An offset is a place in a file. Debian mends a few lines, which moves thousands of later synsets by some bytes and
keeps their order. So the shift is constant over long stretches, and can be read from the offsets themselves.
"""

from collections.abc import Iterable

import numpy as np

from ..core.arrays import Array, find
from ..core.parts_of_speech import POS
from .database import KnowledgeBase

_REACH = 32  # bytes; no synset's line is twice as short
_SHIFTS = np.array(sorted(range(-_REACH, _REACH + 1), key=abs))
_CHANGE = 0.4  # what a change of shift costs, where an offset that matches nothing costs 1
_MOST_UNMATCHED = 0.05
_SHIFTS_ALLOWED = 3  # changes of shift in a part of speech that need no explaining


def match_offsets(known: Array, wanted: Array) -> tuple[Array, int]:
    """The place in `known` of each wanted offset, or -1, and how often the shift changes. Both are sorted."""
    if len(wanted) == 0:
        return np.zeros(0, np.int32), 0
    places = np.stack([find(known, wanted + shift) for shift in _SHIFTS], axis=1)
    cost = _CHANGE * (_SHIFTS != 0)
    came_from = []
    for missed in places < 0:  # Viterbi's algorithm
        came_from.append(np.where(cost <= cost.min() + _CHANGE, np.arange(len(cost)), cost.argmin()))
        cost = np.minimum(cost, cost.min() + _CHANGE) + missed
    path = [int(cost.argmin())]
    for earlier in reversed(came_from[1:]):
        path.append(int(earlier[path[-1]]))
    return places[np.arange(len(wanted)), path[::-1]], int(np.count_nonzero(np.diff(path)))


def in_file_order(wordnet: KnowledgeBase, pos: int) -> Array:
    """The synsets of a part of speech, as its data file has them."""
    synsets = np.unique(wordnet.synset[wordnet.pos[wordnet.sense_entry] == pos])
    return synsets[np.argsort(wordnet.offset[synsets])]


def synsets_at(wordnet: KnowledgeBase, names: Iterable[str]) -> dict[str, int] | None:
    """The synset of each name such as 00001740-a that has one. None if the offsets are those of another release."""
    distinct = sorted(set(names))
    odd = 0
    found: dict[str, int] = {}
    for pos, letter in enumerate(POS):
        own = [name for name in distinct if name[-1].replace("s", "a") == letter]
        synsets = in_file_order(wordnet, pos)
        wanted, number = np.unique([int(name[:-2]) for name in own], return_inverse=True)
        place, changes = match_offsets(wordnet.offset[synsets].astype(np.int64), wanted)
        odd += int((place < 0).sum()) + max(changes - _SHIFTS_ALLOWED, 0)
        found |= {name: int(synsets[at]) for name, at in zip(own, place[number].tolist(), strict=True) if at >= 0}
    return found if odd <= _MOST_UNMATCHED * len(distinct) else None
