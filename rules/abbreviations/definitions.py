"""Find the places where a text may define an abbreviation, by the punctuation and the words that link the two forms.

Array operations choose the few occurrences that have such a link nearby. Only those are read in Python, as their
lower-case tokens with a space after each.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.english import word_set
from sensegrow.bootstrap.text.prepared import Prepared

QUOTES = word_set("\" ' “ ” ‘ „ ‚ « » ‹ › 「 」 ` * _")  # and marks of emphasis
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
_LONGEST_LINK = 12  # tokens
_WINDOW = 32  # tokens on either side, for a link and a long form


def _any_of(tokens: frozenset[str]) -> str:
    return f"(?:(?:{'|'.join(map(re.escape, sorted(tokens)))}) )"


_QUOTED = f"{_any_of(QUOTES)}*"
_ARTICLE = f"{_any_of(_ARTICLES)}?"
_CLOSING = r"[)\]] "
_LINK_TOKENS = QUOTES | _OPENING | _SEPARATORS | _ARTICLES | _SHORTENING | _NAMING | _FILLERS | _DOCUMENTS

# Links between a long form and the short form after it.
_BRACKET = re.compile(f"{_any_of(_OPENING)}(?:{_ARTICLE}|.*{_any_of(QUOTES)})")  # or `(together, the "`
_SET_OFF = re.compile(f"{_QUOTED}{_any_of(_OPENING | _SEPARATORS)}")
_SENTENCE_END = re.compile(r"(?<!abbr )(?<!abbrev )(?<!\b\w )\. ")
_PREPOSITION = re.compile(f"(?:^| )(?P<word>in|by|for|from) {_ARTICLE}$")  # "motor symptoms (as in MS)"
# What follows a short form that is being defined. In "(MS, ALS)" it is only one of a list.
_ENDS_BRACKET = re.compile(
    rf"{_QUOTED}(?:, )?(?:for short |in short |{_CLOSING}|; |n = |\d|or {_any_of(QUOTES)}|also )"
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
    """The words that may spell out an occurrence of an abbreviation."""

    row: int  # among the occurrences
    short: str  # its letters and digits, in lower case
    words: tuple[str, ...]  # tokens in text order, which may go on beyond the long form
    comes_first: bool  # the long form ends `words`, and stands before the short form; or else it starts them
    is_explicit: bool  # the link alone shows a definition, even if the long form is an unknown one
    is_whole: bool = False  # the long form can only be all of `words`


def _spaced(tokens: list[str]) -> str:
    return "".join(f"{token} " for token in tokens)


def _link_start(before: list[str]) -> int:
    """Where the link that ends these tokens starts. A long form may end with a word of links: "annual report (AR)"."""
    start = len(before)
    while start and before[start - 1] in _LINK_TOKENS:
        start -= 1
    places = range(start, len(before))
    brackets = [place for place in places if before[place] in _OPENING]
    markers = [place for place in places if before[place] in _SEPARATORS | _SHORTENING | _NAMING]
    if brackets:
        return brackets[-1]
    if markers and before[markers[0]] in _SEPARATORS:
        return markers[0]
    while start < len(before) and before[start] in _DOCUMENTS:
        start += 1
    return start


def _long_form_first(row: int, short: str, before: list[str], after: str) -> Definition | None:
    """Read `intellectual property ("IP")`, `intellectual property, hereinafter IP` and the like."""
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
    """Read `IP (intellectual property)`, `IP stands for intellectual property` and `IP: intellectual property;`."""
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
    words = tuple(word for word in match["words"].split() if word not in QUOTES)
    return Definition(row, short, words, comes_first=False, is_explicit=is_explicit, is_whole=is_whole)


def _is_among(text: Prepared, token: Array, words: Iterable[str]) -> Array:
    return text.spelling.among(words)[text.tokens.type.take(token, mode="clip")]


def _may_follow_long_form(text: Prepared, start: Array, stop: Array) -> Array:
    """Flag the occurrences after a run of link tokens that has a bracket or a word of naming; and "(..., IP)"."""
    is_linked = _is_among(text, start - 1, _SEPARATORS) & _is_among(text, stop, [")", "]", "–", "—"])
    markers = _OPENING | _SHORTENING | _NAMING
    rows = np.arange(len(start))
    for distance in range(1, _LONGEST_LINK + 1):
        rows = rows[_is_among(text, start[rows] - distance, _LINK_TOKENS)]
        if not len(rows):
            break
        is_linked[rows] |= _is_among(text, start[rows] - distance, markers)
    return is_linked


def _may_precede_long_form(text: Prepared, start: Array, stop: Array) -> Array:
    """Flag the occurrences before a bracket or such as "stands for", and those that start an entry of a glossary."""
    following = stop + _is_among(text, stop, QUOTES)
    is_linked = _is_among(text, following, [*_OPENING, ":", "="])
    is_linked |= _is_among(text, following, [","]) & _is_among(text, start - 1, [";", ":"])
    for distance in range(4):  # ", which is short for"
        is_linked |= _is_among(text, following + distance, _EXPANDING)
    return is_linked


def find_definitions(text: Prepared, occurrences: Occurrences) -> Iterator[Definition]:
    """The possible definitions, in text order. An occurrence may have one on each side."""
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
        if may_follow[row] and (definition := _long_form_first(row, short, before, after)):
            yield definition
        if may_precede[row] and (definition := _short_form_first(row, short, before, after)):
            yield definition
