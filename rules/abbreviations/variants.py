"""Tell whether two phrases are one long form: "Alzheimer disease" and "Alzheimer's disease"."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache

# Applied in turn to both words of a comparison, so the result need not be a word.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)(?:es|is|s)$", ""),  # "analyses" and "analysis" too
        (r"[ao]e(?=.)", "e"),  # haemo-, oestrogen
        (r"(?<=..)our", "or"),  # tumour
        (r"(?<=[bgt])re?$", "er"),  # centre
        (r"(?<=[iy])z", "s"),  # -ization
        (r"(?<=en)ce?$", "s"),  # defence
        (r"(?<=og)ue?$", ""),  # analogue
        (r"(.)\1", r"\1"),  # modelling, programme
        (r"ph", "f"),  # sulphate
        (r"^grey", "gray"),
        (r"k$", "c"),  # disk
        (r"(?<=...)[es]+$", ""),  # what a plural's ending would have taken with it
    )
]
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "one": "1", "two": "2", "three": "3", "four": "4"}
# Both were chosen on the definitions in the NCBI disease abstracts and the acronyms' corpus, without their labels.
_SHARED_START = 0.8  # of the shorter word: "convolution" and "convolutional" have it, "internet" and "internal" do not
_SIMILAR = 0.65  # difflib's ratio: "spectroscopy" and "spectrometry" have it
_SHORTEST_STEM = 4  # letters


class Match(IntEnum):
    """How well a phrase matches a long form. A greater one is better."""

    NONE = 0
    WIDER = 1  # it has one more word: "estrogen receptor alpha"
    DERIVED = 2  # other endings, or another order: "convolution neural network", "receptor for estrogen"
    RESPELLED = 3  # other spelling, number or spacing: "haemo-dialysis"
    EXACT = 4


@lru_cache(1 << 16)
def respelled(word: str) -> str:
    """One spelling for the British and the American, and for the singular and the plural, of a lower-case word."""
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    return _NUMERALS.get(word, word)


@lru_cache(1 << 16)
def is_same_word(one: str, other: str) -> bool:
    """Whether two words differ only in spelling or in their endings."""
    stems = [respelled(one), respelled(other)]
    if stems[0] == stems[1]:
        return True
    shorter, longer = sorted(map(len, stems))
    shared = next((place for place in range(shorter) if stems[0][place] != stems[1][place]), shorter)
    return shared >= max(_SHORTEST_STEM, _SHARED_START * shorter, longer / 2)


def is_similar_word(one: str, other: str) -> bool:
    """Whether two words are so alike that one may be a slip for the other, or its near synonym."""
    return is_same_word(one, other) or SequenceMatcher(None, one, other).ratio() >= _SIMILAR


def has_all(words: Sequence[str], wanted: Sequence[str], is_alike: Callable[[str, str], bool] = is_same_word) -> bool:
    """Whether each wanted word is like a different one of `words`, in any order."""
    unused = list(words)
    for word in wanted:
        twin = next((other for other in unused if is_alike(word, other)), None)
        if twin is None:
            return False
        unused.remove(twin)
    return True


def _nearest(words: Sequence[str], count: int, at_end: bool) -> Sequence[str]:
    """The last `count` words, or else the first."""
    return words[-count:] if at_end else words[:count]


def match(words: Sequence[str], long_form: Sequence[str], at_end: bool) -> Match:
    """How well the end of `words`, or else their start, matches a long form. Both are content words only."""
    size = len(long_form)
    if tuple(_nearest(words, size, at_end)) == tuple(long_form):
        return Match.EXACT
    joined = respelled("".join(long_form))
    for count in range(max(size - 2, 1), size + 3):
        if respelled("".join(_nearest(words, count, at_end))) == joined:
            return Match.RESPELLED
    if list(map(respelled, _nearest(words, size, at_end))) == list(map(respelled, long_form)):
        return Match.RESPELLED
    if has_all(_nearest(words, size, at_end), long_form):
        return Match.DERIVED
    is_beside_link = at_end or has_all(long_form, words[:1])  # and not "MS (excluding multiple sclerosis)"
    if is_beside_link and has_all(_nearest(words, size + 1, at_end), long_form):
        return Match.WIDER
    return Match.NONE
