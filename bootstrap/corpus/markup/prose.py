"""What the readers of HTML and XML both need to know about prose."""

import re

from ..scripts import UNSPACED

_SENTENCE_END = re.compile(r"(?<!\.)[.!?।؟][\"'”’»)\]]*$")
_WORDS_LOOKED_AT = 40
_LETTERS_IN_A_WORD = 2  # of a script without spaces
_LETTER_MARK = re.compile(r"[a-zA-Z]{1,2}|[ivx]{3,5}")
_OTHER_MARK = re.compile(r"\[[^\[\]]{0,20}\]|(?:[\W\d]|[a-z](?![a-z]))*+")  # "[note 2]", "12a", "*", "a,b"
# What a raised ending belongs to: "4th", "Mme", "XIXe".
_TAKES_A_RAISED_ENDING = re.compile(r"(?:\d|(?<!\w)(?:[A-Z]|[IVX]+|n))$")


def single_spaced(text: str) -> str:
    """The text with one space for each run of white space, and none at its ends."""
    for space in "\n\t\r\xa0":
        if space in text:
            text = text.replace(space, " ")
    text = text.strip()
    return " ".join(filter(None, text.split(" "))) if "  " in text else text


def reads_as_prose(text: str, fewest_words: int) -> bool:
    """Whether a text is a sentence of two words or more; or, without a final stop, has at least `fewest_words`."""
    words = sum(word.isalpha() for word in text.split(maxsplit=_WORDS_LOOKED_AT))
    if words >= fewest_words or (words and " " in text and _SENTENCE_END.search(text[-8:])):
        return True
    if text.isascii():
        return False
    letters = len(UNSPACED.findall(text[:200]))
    return letters > fewest_words * _LETTERS_IN_A_WORD or (letters > 0 and text[-1] in "。！？")


def ends_in_word(before: str) -> bool:
    """Whether what comes next would join a word, or the punctuation after one."""
    return before[-1:].isalnum() or before.endswith(tuple(".,;:!?)]”"))


def is_note_mark(before: str, raised: str) -> bool:
    """Whether a superscript or a link after the text `before` points to a note, and is no part of the sentence."""
    mark = raised.strip()
    if _LETTER_MARK.fullmatch(mark):
        return not _TAKES_A_RAISED_ENDING.search(before[-8:])
    return _OTHER_MARK.fullmatch(mark) is not None
