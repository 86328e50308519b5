"""Test a text's token types against all the word lists that the analysis uses, in one pass.

There are some hundred short lists, such as the determiners. Looking each up by itself would take a tenth of the time of
tagging a sentence. So a list is remembered when it is first used, and later texts are tested against all known ones.
"""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints, Mask
from ..core.hashing import hash_strings
from ..core.kernels.compiling import flat
from ..core.kernels.indexing import mark_members

WordList = Collection[str]  # a hashable one, of lower-case words
_MAX_KNOWN = 256  # lists; each costs a byte for every token type of a text


@dataclass(frozen=True)
class _Index:
    """Some word lists, with the hashes of all their words."""

    row: dict[WordList, int]  # each list's number
    keys: Ints  # (words,) sorted, and repeated for a word in several lists
    list_of_key: Ints  # (words,)

    @staticmethod
    def of(lists: Sequence[WordList]) -> "_Index":
        keys = hash_strings([word for words in lists for word in words]) if lists else np.zeros(0, np.uint64)
        order = keys.argsort()
        numbers = np.arange(len(lists)).repeat([len(words) for words in lists])
        return _Index({words: row for row, words in enumerate(lists)}, keys[order], numbers[order])

    def members(self, type_keys: Ints) -> Mask:
        """Return a (lists, types) mask of the token types that each list has."""
        is_member = np.zeros((len(self.row), len(type_keys)), bool)
        mark_members(self.keys, self.list_of_key, flat(type_keys, np.uint64), is_member)
        return is_member


_known = _Index.of([])
_REMEMBERING = threading.Lock()


def _remember(words: WordList) -> None:
    global _known
    with _REMEMBERING:
        if words not in _known.row and len(_known.row) < _MAX_KNOWN:
            _known = _Index.of([*_known.row, words])


class Membership:
    """Which of one text's token types are in each word list."""

    def __init__(self, type_keys: Ints) -> None:
        self._type_keys = type_keys
        self._index = _known
        self._is_member = self._index.members(type_keys)
        self._of_new_lists: dict[WordList, Mask] = {}

    def of(self, words: WordList) -> Mask:
        """Return a new (types,) mask of the types that are among these words."""
        row = self._index.row.get(words)
        if row is not None:
            return self._is_member[row].copy()
        if words not in self._of_new_lists:
            self._of_new_lists[words] = _Index.of([words]).members(self._type_keys)[0]
            _remember(words)
        return self._of_new_lists[words].copy()
