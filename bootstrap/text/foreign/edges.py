"""Where words meet with no space between them. Each function takes UTF-8 bytes, and gives offsets into them."""

from functools import lru_cache

import numpy as np

from ...core.arrays import Array
from .libraries import library

_HAN_LEAD_BYTES = range(0xE3, 0xEA)
_SHORTEST_COMPOUND = 4  # characters


def after_apostrophes(data: Array) -> Array:
    """The ends of elided words, as in "l'avocat"."""
    curly = np.flatnonzero(data == 0x99)
    curly = curly[(data[curly - 1] == 0x80) & (data.take(curly - 2, mode="clip") == 0xE2)]  # U+2019
    return np.append(np.flatnonzero(data == ord("'")), curly) + 1


@lru_cache(1 << 16)
def _widths(word: str) -> tuple[int, ...]:
    """The bytes of each part of a word. A compound is cut before its head, so that 苹果 is found in 苹果公司."""
    if len(word) >= _SHORTEST_COMPOUND and word[-2:] in library("rjieba").cut_for_search(word):
        return *_widths(word[:-2]), len(word[-2:].encode())
    return (len(word.encode()),)


def between_chinese_words(data: Array, minds_case: bool) -> Array:
    """The edges that jieba finds beside a Chinese character. Latin words and numbers are cut as anywhere.

    jieba knows "T恤" only with its capital. Unless `minds_case`, it is shown capitals, so that "t恤" is cut alike.
    """
    text = data.tobytes() if minds_case else data.tobytes().upper()
    words = library("rjieba").cut(text.decode())
    edges = np.cumsum([width for word in words for width in _widths(word)], dtype=np.int64)[:-1]
    before = data.take(edges - 3, mode="clip")
    after = data[edges]
    return edges[np.isin(before, _HAN_LEAD_BYTES) | np.isin(after, _HAN_LEAD_BYTES)]
