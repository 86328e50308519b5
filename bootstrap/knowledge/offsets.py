"""Match the synset offsets of one build of a WordNet release to those of another.

An offset is a byte position in a data file. Debian corrects a few lines, which moves thousands of later synsets by
some bytes but keeps their order. So the shift is piecewise constant, and can be inferred from the offsets alone.
"""

from collections.abc import Iterable

import numpy as np

from ..core.arrays import Ints, find
from ..core.parts_of_speech import POS
from .database import KnowledgeBase

_MAX_SHIFT = 32  # in bytes; every synset's line is at least twice as long
_SHIFTS = np.array(sorted(range(-_MAX_SHIFT, _MAX_SHIFT + 1), key=abs))
_CHANGE_COST = 0.4  # the cost of a change of shift; an unmatched offset costs 1
_MAX_UNMATCHED_SHARE = 0.05
_FREE_CHANGES = 3  # in each part of speech; further changes of shift count as unmatched offsets


def match_offsets(known: Ints, wanted: Ints) -> tuple[Ints, int]:
    """Align two sorted arrays of synset offsets that differ by a piecewise constant shift.

    Return the index in `known` of each `wanted` offset, or -1, and the number of times that the shift changes.
    """
    if len(wanted) == 0:
        return np.zeros(0, np.int32), 0
    matches = np.stack([find(known, wanted + shift) for shift in _SHIFTS], axis=1)
    cost = _CHANGE_COST * (_SHIFTS != 0)
    backpointers = []
    for missed in matches < 0:  # Viterbi's algorithm
        backpointers.append(np.where(cost <= cost.min() + _CHANGE_COST, np.arange(len(cost)), cost.argmin()))
        cost = np.minimum(cost, cost.min() + _CHANGE_COST) + missed
    path = [int(cost.argmin())]
    for earlier in reversed(backpointers[1:]):
        path.append(int(earlier[path[-1]]))
    return matches[np.arange(len(wanted)), path[::-1]], int(np.count_nonzero(np.diff(path)))


def in_file_order(wordnet: KnowledgeBase, pos: int) -> Ints:
    """Return the indices of the synsets of one part of speech, in the order of WordNet's data file."""
    synsets = np.unique(wordnet.synset[wordnet.pos[wordnet.sense_entry] == pos])
    return synsets[np.argsort(wordnet.offset[synsets])]


def synsets_at(wordnet: KnowledgeBase, names: Iterable[str]) -> dict[str, int] | None:
    """Map offset ids such as `00001740-a` to synset indices, leaving out those that match none.

    Return None if so many fail to match that the offsets must be from another release of WordNet.
    """
    distinct = sorted(set(names))
    mismatches = 0
    synset_of: dict[str, int] = {}
    for pos, letter in enumerate(POS):
        pos_names = [name for name in distinct if name[-1].replace("s", "a") == letter]
        synsets = in_file_order(wordnet, pos)
        wanted, inverse = np.unique([int(name[:-2]) for name in pos_names], return_inverse=True)
        index, changes = match_offsets(wordnet.offset[synsets].astype(np.int64), wanted)
        mismatches += int((index < 0).sum()) + max(changes - _FREE_CHANGES, 0)
        synset_of |= {
            name: int(synsets[at]) for name, at in zip(pos_names, index[inverse].tolist(), strict=True) if at >= 0
        }
    return synset_of if mismatches <= _MAX_UNMATCHED_SHARE * len(distinct) else None
