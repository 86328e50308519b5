"""The long forms of abbreviations: "estrogen receptor" for a sense of ER."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import owners
from ..core.matrices import count_matrix
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from ..text.spans import Spans
from .inventory import Inventory

_LEFT_OUT = frozenset(["of", "and", "the", "for", "in", "on", "to", "a", "an", "with", "by"])  # of initials
_ARTICLE = re.compile(r"^(an?|the) ", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[:;,(\n]|\. | [-\u2013\u2014] ")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
_SPARE_WORDS = 3  # that a long form may have beyond one for each letter


def has_capitals(form: str) -> bool:
    """Whether a form is written as an abbreviation."""
    return sum(map(str.isupper, form)) >= 2


def is_long_form(phrase: str, short: str) -> bool:
    """Whether `short` abbreviates the phrase: by initials; or, with capitals, as Schwartz and Hearst (2003) have it."""
    words = re.findall(r"[^\W_]+", phrase.lower())
    letters = "".join(re.findall(r"[^\W_]", short.lower()))
    if len(letters) < 2 or not words or letters in words or len(words) > len(letters) + _SPARE_WORDS:
        return False
    if not has_capitals(short):
        return letters in ("".join(word[0] for word in words if word not in out) for out in ((), _LEFT_OUT))
    rest = iter("".join(words))
    initial = "e" if words[0].startswith("oe") and letters[0] == "e" else words[0][0]  # "oestrogen receptor"
    return initial == letters[0] and all(letter in rest for letter in letters)


def _spellings(inventory: Inventory) -> list[list[str]]:
    """The lemma, also as the user wrote it, and the exact forms of each group."""
    written = inventory.lemma if inventory.written is None else inventory.written
    spellings = [list(pair) for pair in zip(inventory.lemma.to_pylist(), written.to_pylist(), strict=True)]
    for form, groups in zip(inventory.exact.written.to_pylist(), inventory.exact.group.tolist(), strict=True):
        for group in set(groups) - {-1}:
            spellings[group].append(form)
    return spellings


def _in_either_number(phrase: str) -> list[str]:
    if phrase.endswith("ies"):
        return [phrase, phrase[:-3] + "y"]
    return [phrase, phrase[:-1] if phrase.endswith("s") else re.sub("(?<=[^aeiou])y$", "ie", phrase) + "s"]


def _variants(phrase: str) -> list[str]:
    return [*_in_either_number(phrase), *_in_either_number(_POSSESSIVE.sub("", phrase))]


def _listed(inventory: Inventory) -> list[tuple[str, int]]:
    """Each name, or first clause of a definition, that spells its word out; and the sense."""
    spellings = _spellings(inventory)
    listed = set()
    described = zip(inventory.sense.to_pylist(), inventory.description.to_pylist(), strict=True)
    for sense, (name, description) in enumerate(described):
        clause = _CLAUSE_END.split(description)[0].strip()
        for phrase in (name.replace("_", " "), clause, _ARTICLE.sub("", clause)):
            if any(is_long_form(phrase, short) for short in spellings[inventory.sense_group[sense]]):
                listed.add((phrase.lower(), sense))
    return sorted(listed)


@dataclass(frozen=True)
class LongForms:
    """The senses whose names, or the first clauses of whose definitions, spell their word out."""

    listed: list[tuple[str, int]]  # each long form in lower case, and its sense
    phrases: Phrases  # those, in either number and without a possessive
    senses: sparse.csr_array  # (phrases, senses)

    @staticmethod
    def of(inventory: Inventory) -> "LongForms | None":
        """The inventory's long forms, if it has any."""
        listed = _listed(inventory) if inventory.custom else []
        if not listed:
            return None
        found = {(variant, sense) for phrase, sense in listed for variant in _variants(phrase)}
        written, senses = zip(*sorted(found), strict=True)
        phrases, number, _ = Phrases.build(list(written), inventory.exact.phrases.language)
        shape = (len(phrases.keys), len(inventory.sense))
        return LongForms(listed, phrases, count_matrix(number, np.array(senses), shape))

    def find(self, text: Prepared) -> Spans:
        """Where a text spells a sense out, in text order. The value is the sense."""
        matches = self.phrases.match(text)
        matches = matches[np.lexsort((matches.stop, matches.start))]
        meant = self.senses[matches.value]
        match = owners(meant.indptr)
        return Spans(matches.start[match], matches.stop[match], meant.indices)
