"""Match abbreviations to their long forms, such as "estrogen receptor" for one sense of "ER"."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import value_row_ids
from ..core.matrices import count_matrix
from ..text.phrases import Phrases
from ..text.prepared import Prepared
from ..text.tokens import Spans
from .inventory import Inventory

# An initialism may skip these.
_FUNCTION_WORDS = frozenset(["of", "and", "the", "for", "in", "on", "to", "a", "an", "with", "by"])
_ARTICLE = re.compile(r"^(an?|the) ", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[:;,(\n]|\. | [-\u2013\u2014] ")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
_MAX_EXTRA_WORDS = 3  # that a long form may have beyond one for each letter


def has_capitals(form: str) -> bool:
    """Return whether a form has two capitals or more, as an abbreviation does."""
    return sum(map(str.isupper, form)) >= 2


def is_long_form(phrase: str, short: str) -> bool:
    """Return whether `short` abbreviates `phrase`.

    If `short` has two capitals or more, its letters must occur in the phrase in order, starting with the first
    (Schwartz and Hearst 2003). Otherwise it must be the phrase's initials.
    """
    words = re.findall(r"[^\W_]+", phrase.lower())
    letters = "".join(re.findall(r"[^\W_]", short.lower()))
    if len(letters) < 2 or not words or letters in words or len(words) > len(letters) + _MAX_EXTRA_WORDS:
        return False
    if not has_capitals(short):
        initials = "".join(word[0] for word in words)
        content_initials = "".join(word[0] for word in words if word not in _FUNCTION_WORDS)
        return letters in (initials, content_initials)
    unread = iter("".join(words))
    initial = "e" if words[0].startswith("oe") and letters[0] == "e" else words[0][0]  # "oestrogen receptor"
    return initial == letters[0] and all(letter in unread for letter in letters)


def _group_spellings(inventory: Inventory) -> list[list[str]]:
    """List the spellings of each group: its lemma, the lemma as the user wrote it, and its case-sensitive forms."""
    written = inventory.lemma if inventory.written is None else inventory.written
    spellings = [list(pair) for pair in zip(inventory.lemma.to_pylist(), written.to_pylist(), strict=True)]
    for form, group in inventory.exact.with_groups():
        spellings[group].append(form)
    return spellings


def _singular_and_plural(phrase: str) -> list[str]:
    if phrase.endswith("ies"):
        return [phrase, phrase[:-3] + "y"]
    if phrase.endswith("s"):
        return [phrase, phrase[:-1]]
    return [phrase, re.sub("(?<=[^aeiou])y$", "ie", phrase) + "s"]


def _variants(phrase: str) -> list[str]:
    """Return a phrase in the singular and the plural, each with and without its possessive endings."""
    return [*_singular_and_plural(phrase), *_singular_and_plural(_POSSESSIVE.sub("", phrase))]


def _listed_long_forms(inventory: Inventory) -> list[tuple[str, int]]:
    """Return (long form, sense) for each sense whose name, or whose definition's first clause, expands its word."""
    spellings = _group_spellings(inventory)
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
    """A matcher for the long forms of an inventory's abbreviations, taken from its sense names and definitions."""

    listed: list[tuple[str, int]]  # each long form in lower case, and its sense
    phrases: Phrases  # the long forms, singular and plural, with and without possessives
    senses: sparse.csr_array  # (phrases, senses) the senses that each phrase expands

    @staticmethod
    def of(inventory: Inventory) -> "LongForms | None":
        """Index the long forms of a user's inventory. Return None if it has none, or if it is WordNet's."""
        listed = _listed_long_forms(inventory) if inventory.custom else []
        if not listed:
            return None
        variants = {(variant, sense) for phrase, sense in listed for variant in _variants(phrase)}
        written, senses = zip(*sorted(variants), strict=True)
        phrases, phrase_index, _ = Phrases.build(list(written), inventory.exact.phrases.language)
        shape = (len(phrases.keys), len(inventory.sense))
        return LongForms(listed, phrases, count_matrix(phrase_index, np.array(senses), shape))

    def find(self, text: Prepared) -> Spans:
        """Return the spans of the long forms in a text, in text order. A span's value is its sense."""
        matches = self.phrases.match(text)
        matches = matches[np.lexsort((matches.stop, matches.start))]
        senses = self.senses[matches.value]
        match = value_row_ids(senses.indptr)
        return Spans(matches.start[match], matches.stop[match], senses.indices)
