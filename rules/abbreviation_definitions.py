"""Find where a text may define an abbreviation, and which words there spell it out.

A *link* is the punctuation and the words between the long form and the short form, such as ", hereinafter". Ints
operations choose the few occurrences that have one nearby. Only those are read in Python, as their lower-case tokens
with a space after each.

The matching of initials is stricter than Schwartz and Hearst (2003), who would take "mysterious disease" for MS: a
false definition costs a document its labels.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Ints, Mask
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.english import word_set
from sensegrow.bootstrap.text.language import WordLists
from sensegrow.bootstrap.text.prepared import Prepared

_QUOTES = word_set("\" ' “ ” ‘ „ ‚ « » ‹ › 「 」 ` * _")  # and marks of emphasis
_OPENING = word_set("( [")
_SEPARATORS = word_set(", ; - – —")
_ARTICLES = word_set("the a an el la le il o der die das de het")
# These say that a short form follows.
_SHORTENING = word_set(
    """hereinafter hereafter herein henceforth henceforward abbreviated abbreviate abbreviation abbr abbrev acronym
    shortened denoted abreviado abreviada abrégé abrégée abgekürzt afgekort abbreviato doravante hierna"""
)
# These only say that some name follows: "a rare syndrome called MS" does not spell it out. Some are parts of "a.k.a.",
# "from now on", "en adelante", "ci-après", "im Folgenden" and "di seguito".
_NAMING = word_set(
    """called known termed named dubbed designated referred refer written or short aka k now adelante après folgenden
    nachfolgend kurz seguito"""
)
# The other tokens of such links as ", which we will hereafter refer to simply as".
_FILLERS = word_set(
    """as to by for in it its is are be which that we will shall also simply just often usually commonly generally
    sometimes better otherwise here below from on each collectively together this i e ie en ci im di denominada
    denominado dénommé dénommée . :"""
)
_DOCUMENTS = word_set("paper article agreement document report")  # "called in this paper"
# These say that the long form follows.
_EXPANDING = word_set("stands stand short abbreviation acronym abbreviates denotes means mean refers")
_WITHIN_A_PHRASE = frozenset([*_QUOTES, "'s", "-", "–", "/", "&"])  # tokens that give no initial
_LONGEST_LINK = 12  # tokens
_WINDOW = 32  # tokens on either side, for a link and a long form


def _any_of(tokens: frozenset[str]) -> str:
    return f"(?:(?:{'|'.join(map(re.escape, sorted(tokens)))}) )"


_QUOTED = f"{_any_of(_QUOTES)}*"
_ARTICLE = f"{_any_of(_ARTICLES)}?"
_CLOSING = r"[)\]] "
_LINK_TOKENS = _QUOTES | _OPENING | _SEPARATORS | _ARTICLES | _SHORTENING | _NAMING | _FILLERS | _DOCUMENTS

# Links between a long form and the short form after it.
_BRACKET = re.compile(f"{_any_of(_OPENING)}(?:{_ARTICLE}|.*{_any_of(_QUOTES)})")  # or `(together, the "`
_SET_OFF = re.compile(f"{_QUOTED}{_any_of(_OPENING | _SEPARATORS)}")
_SENTENCE_END = re.compile(r"(?<!abbr )(?<!abbrev )(?<!\b\w )\. ")
_PREPOSITION = re.compile(f"(?:^| )(?P<word>in|by|for|from) {_ARTICLE}$")  # "motor symptoms (as in MS)"
# What follows a short form that is being defined. In "(MS, ALS)" it is only one of a list.
_ENDS_BRACKET = re.compile(
    rf"{_QUOTED}(?:, )?(?:for short |in short |{_CLOSING}|; |n = |\d|or {_any_of(_QUOTES)}|also )"
)
_ENDS_PHRASE = re.compile(rf"{_QUOTED}(?:for short |in short |[,.;:)\]–—] |$)")

# Links between a short form and the long form after it.
_STANDS_FOR = (
    "(?:(?:which |here )?(?:stands? for|(?:is )?(?:short|an abbreviation|an acronym) (?:for|of)|abbreviates) )"
)
_MEANS = "(?:(?:shall )?(?:means?|denotes|refers to) )"
_THAT_IS = r"(?:(?:i \. e \.|ie|that is|or) (?:, )?)"
_IN_BRACKETS = re.compile(
    f"{_QUOTED}{_any_of(_OPENING)}(?:{_STANDS_FOR}|{_THAT_IS})?{_ARTICLE}(?P<words>.+? )(?P<end>{_CLOSING}|[,;] )"
)
_EXPANDED = re.compile(f"(?P<quote>{_QUOTED})(?:, )?(?:(?P<sure>{_STANDS_FOR})|{_MEANS}){_ARTICLE}(?P<words>.+)")
_IN_GLOSSARY = re.compile(r"(?P<link>[:=,]) (?P<words>.+? )(?P<end>[,;.)] |$)")


@dataclass(frozen=True)
class Definition:
    """A candidate definition: the words beside an occurrence of an abbreviation that may be its long form."""

    row: int  # index into the occurrences
    short: str  # the abbreviation's letters and digits, in lower case
    words: tuple[str, ...]  # tokens in text order, which may go on beyond the long form
    comes_first: bool  # the long form ends `words`, and stands before the short form; or else it starts them
    is_explicit: bool  # the link alone shows a definition, even if the long form is an unknown one
    is_whole: bool = False  # the long form can only be all of `words`


def _spaced(tokens: list[str]) -> str:
    return "".join(f"{token} " for token in tokens)


def _link_start(before: list[str]) -> int:
    """Return the index in `before`, the tokens before an abbreviation, where its long form would end.

    The tokens from there on link the two, as ", hereinafter" does. A long form may itself end with a linking word:
    "annual report (AR)".
    """
    start = len(before)
    while start and before[start - 1] in _LINK_TOKENS:
        start -= 1
    indices = range(start, len(before))
    brackets = [index for index in indices if before[index] in _OPENING]
    markers = [index for index in indices if before[index] in _SEPARATORS | _SHORTENING | _NAMING]
    if brackets:
        return brackets[-1]
    if markers and before[markers[0]] in _SEPARATORS:
        return markers[0]
    while start < len(before) and before[start] in _DOCUMENTS:
        start += 1
    return start


def _long_form_first(row: int, short: str, before: list[str], after: str) -> Definition | None:
    """Parse a definition such as `intellectual property ("IP")` or `intellectual property, hereinafter IP`."""
    link_start = _link_start(before)
    link = _spaced(before[link_start:])
    says_short = not _SHORTENING.isdisjoint(before[link_start:])
    preposition = _PREPOSITION.search(link)
    if preposition and not (says_short and preposition["word"] == "by"):
        return None
    if not link or _SENTENCE_END.search(link):
        return None
    if says_short:
        is_explicit = True
    elif not _NAMING.isdisjoint(before[link_start:]):
        is_explicit = bool(_SET_OFF.match(link) and _ENDS_PHRASE.match(after))
    else:
        is_explicit = bool(_BRACKET.fullmatch(link) and _ENDS_BRACKET.match(after))
    return Definition(row, short, tuple(before[:link_start]), comes_first=True, is_explicit=is_explicit)


def _short_form_first(row: int, short: str, before: list[str], after: str) -> Definition | None:
    """Parse a definition such as `IP (intellectual property)`, `IP stands for ...` or `IP: intellectual property;`."""
    starts_entry = not (before and before[-1].isalpha())
    if match := _IN_BRACKETS.match(after):
        is_explicit = match["end"] != ", "  # "MS (median survival, 30 years)"
        is_whole = True
    elif match := _EXPANDED.match(after):
        is_explicit = bool(match["sure"] or match["quote"])  # "MS means missed shifts"
        is_whole = False
    elif starts_entry and (match := _IN_GLOSSARY.match(after)):
        is_explicit = match["link"] == "=" or match["end"] == "; " or before[-1:] == [";"]  # "MS: mixed signals"
        is_whole = True
    else:
        return None
    words = tuple(word for word in match["words"].split() if word not in _QUOTES)
    return Definition(row, short, words, comes_first=False, is_explicit=is_explicit, is_whole=is_whole)


def _is_among(text: Prepared, token: Ints, words: Iterable[str]) -> Mask:
    return text.spelling.among(words)[text.tokens.type.take(token, mode="clip")]


def _may_follow_long_form(text: Prepared, start: Ints, stop: Ints) -> Mask:
    """Mask the abbreviations that may follow their long form: after a bracket or "called", say, or in "(..., IP)"."""
    is_linked = _is_among(text, start - 1, _SEPARATORS) & _is_among(text, stop, [")", "]", "–", "—"])
    markers = _OPENING | _SHORTENING | _NAMING
    rows = np.arange(len(start))
    for distance in range(1, _LONGEST_LINK + 1):
        rows = rows[_is_among(text, start[rows] - distance, _LINK_TOKENS)]
        if not len(rows):
            break
        is_linked[rows] |= _is_among(text, start[rows] - distance, markers)
    return is_linked


def _may_precede_long_form(text: Prepared, start: Ints, stop: Ints) -> Mask:
    """Mask the abbreviations that may precede their long form: before a bracket or "stands for", or in a glossary."""
    following = stop + _is_among(text, stop, _QUOTES)
    is_linked = _is_among(text, following, [*_OPENING, ":", "="])
    is_linked |= _is_among(text, following, [","]) & _is_among(text, start - 1, [";", ":"])
    for distance in range(4):  # ", which is short for"
        is_linked |= _is_among(text, following + distance, _EXPANDING)
    return is_linked


def find_definitions(text: Prepared, occurrences: Occurrences) -> Iterator[Definition]:
    """Yield the candidate definitions of abbreviations, in text order. An occurrence may have one on each side."""
    may_follow = _may_follow_long_form(text, occurrences.start, occurrences.stop)
    may_precede = _may_precede_long_form(text, occurrences.start, occurrences.stop)
    for row in np.flatnonzero(may_follow | may_precede).tolist():
        start = int(occurrences.start[row])
        stop = int(occurrences.stop[row])
        first = max(start - _WINDOW, int(text.document_offsets[text.document[start]]))
        last = min(stop + _WINDOW, int(text.document_offsets[text.document[start] + 1]))
        tokens = text.spelling.folded.take(text.tokens.type[first:last]).to_pylist()
        short = "".join(filter(str.isalnum, "".join(tokens[start - first : stop - first])))
        before = tokens[: start - first]
        after = _spaced(tokens[stop - first :])
        preceding = _long_form_first(row, short, before, after) if may_follow[row] else None
        following = _short_form_first(row, short, before, after) if may_precede[row] else None
        yield from filter(None, (preceding, following))


def _aligns(letters: str, words: Sequence[str], closed: frozenset[str], spare: int) -> bool:
    """Tell whether the words' initials, each perhaps with later letters of its word, make up `letters`.

    The function words in `closed` may be skipped, and so may `spare` other words, but never the last word.
    """
    if not words or not letters:
        return not words and not letters
    word = words[0]
    if len(words) > 1 and (word in closed or spare):
        spare_left = spare if word in closed else spare - 1
        if _aligns(letters, words[1:], closed, spare_left):
            return True
    return _aligns_from_first(letters, words, closed, spare)


def _aligns_from_first(letters: str, words: Sequence[str], closed: frozenset[str], spare: int) -> bool:
    """Tell whether the words' initials, and perhaps later letters, spell `letters`, starting with the first word.

    After that word, the function words in `closed` and up to `spare` other words may be skipped, but never the last.
    """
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
    """Tell whether these lower-case tokens, taken whole, are a long form of the abbreviation `letters`."""
    words = [token for token in tokens if token not in _WITHIN_A_PHRASE]
    if not words or not letters:
        return False
    if not all(word[:1].isalnum() for word in words) or letters in words or words[-1] in lists.closed:
        return False
    if len(words) == 1 and len(words[0]) <= 2 * len(letters):  # another abbreviation
        return False
    if len(letters) == 2 and words[0] in lists.not_context:  # "in patients (IP)" and "most subjects (MS)" are accidents
        return False
    return _aligns_from_first(letters, words, lists.closed, spare=1)


def spelled_out(definition: Definition, letters: str, lists: WordLists) -> Sequence[str]:
    """Return the shortest phrase of a definition, next to the abbreviation, that spells its `letters`, or ()."""
    words = [word for word in definition.words if word not in _WITHIN_A_PHRASE]
    longest = min(len(words), 2 * len(letters), len(letters) + 5)
    for count in range(1, longest + 1):
        phrase = words[-count:] if definition.comes_first else words[:count]
        if (count == len(words) or not definition.is_whole) and spells(letters, phrase, lists):
            return phrase
    return ()
