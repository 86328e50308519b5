"""Heuristics that the markup readers share: what counts as prose, and what is a footnote's mark."""

import re

from ..languages import UNSPACED

_SENTENCE_END = re.compile(r"(?<!\.)[.!?।؟][\"'”’»)\]]*$")
_WORDS_LOOKED_AT = 40
_LETTERS_IN_A_WORD = 2  # of a script without spaces
_LETTER_MARK = re.compile(r"[a-zA-Z]{1,2}|[ivx]{3,5}")
_OTHER_MARK = re.compile(r"\[[^\[\]]{0,20}\]|(?:[\W\d]|[a-z](?![a-z]))*+")  # "[note 2]", "12a", "*", "a,b"
# What comes before a superscript that is part of the word: "4th", "Mme", "XIXe".
_TAKES_A_RAISED_ENDING = re.compile(r"(?:\d|(?<!\w)(?:[A-Z]|[IVX]+|n))$")


def single_spaced(text: str) -> str:
    """Collapse each run of white space to one space, and strip the ends."""
    for space in "\n\t\r\xa0":
        if space in text:
            text = text.replace(space, " ")
    text = text.strip()
    return " ".join(filter(None, text.split(" "))) if "  " in text else text


def reads_as_prose(text: str, min_words: int) -> bool:
    """Return whether a text looks like prose: two words or more with a final stop, or at least `min_words` words."""
    words = sum(word.isalpha() for word in text.split(maxsplit=_WORDS_LOOKED_AT))
    if words >= min_words or (words and " " in text and _SENTENCE_END.search(text[-8:])):
        return True
    if text.isascii():
        return False
    letters = len(UNSPACED.findall(text[:200]))
    return letters > min_words * _LETTERS_IN_A_WORD or (letters > 0 and text[-1] in "。！？")


def ends_in_word(before: str) -> bool:
    """Return whether a text ends in a letter, a digit or closing punctuation, so that what follows would join it."""
    return before[-1:].isalnum() or before.endswith(tuple(".,;:!?)]”"))


def is_note_mark(before: str, raised: str) -> bool:
    """Return whether the superscript or link `raised`, after the text `before`, marks a footnote (unlike "4th")."""
    mark = raised.strip()
    if _LETTER_MARK.fullmatch(mark):
        return not _TAKES_A_RAISED_ENDING.search(before[-8:])
    return _OTHER_MARK.fullmatch(mark) is not None
