"""Find the words that spell out an abbreviation, with no list of long forms.

This is stricter than Schwartz and Hearst (2003), who would take "mysterious disease" for MS: a wrong find costs a
document its labels.
"""

from collections.abc import Sequence

from sensegrow.bootstrap.text.language import WordLists

from .definitions import QUOTES, Definition

_WITHIN_A_PHRASE = frozenset([*QUOTES, "'s", "-", "–", "/", "&"])


def _aligns(letters: str, words: Sequence[str], closed: frozenset[str], spare: int) -> bool:
    """Whether each word gives its initial, and perhaps later letters, so that they make up `letters`.

    Grammatical words may give none, and so may `spare` other words, but for the last.
    """
    if not words or not letters:
        return not words and not letters
    word = words[0]
    if (
        len(words) > 1
        and (word in closed or spare)
        and _aligns(letters, words[1:], closed, spare - (word not in closed))
    ):
        return True
    return _starts(letters, words, closed, spare)


def _starts(letters: str, words: Sequence[str], closed: frozenset[str], spare: int) -> bool:
    """Whether the words align with the letters, and the first word gives the first letter."""
    word = words[0]
    if word.startswith(("oe", "ae")) and letters[0] == "e":  # "oestrogen"
        word = word[1:]
    if word[0] != letters[0]:
        return False
    rest_of_word = iter(word[1:].removesuffix("s"))  # "methods" does not spell MS
    for given in range(1, len(letters) + 1):
        if _aligns(letters[given:], words[1:], closed, spare):
            return True
        if given == len(letters) or letters[given] not in rest_of_word:
            break
    return False


def spells(letters: str, tokens: Sequence[str], lists: WordLists) -> bool:
    """Whether these lower-case tokens, all of them, are a long form of the letters."""
    words = [token for token in tokens if token not in _WITHIN_A_PHRASE]
    if not words or not letters:
        return False
    if not all(word[:1].isalnum() for word in words) or letters in words or words[-1] in lists.closed:
        return False
    if len(words) == 1 and len(words[0]) <= 2 * len(letters):  # another abbreviation
        return False
    if len(letters) == 2 and words[0] in lists.not_context:  # "in patients (IP)" and "most subjects (MS)" are chance
        return False
    return _starts(letters, words, lists.closed, spare=1)


def spelled_out(definition: Definition, letters: str, lists: WordLists) -> Sequence[str]:
    """The shortest phrase beside the link that spells these letters; or no words."""
    words = [word for word in definition.words if word not in _WITHIN_A_PHRASE]
    longest = min(len(words), 2 * len(letters), len(letters) + 5)
    for count in range(1, longest + 1):
        phrase = words[-count:] if definition.comes_first else words[:count]
        if (count == len(words) or not definition.is_whole) and spells(letters, phrase, lists):
            return phrase
    return ()
