"""A listed name that is part of a longer one mostly names something else: "Michael Jordan", "Saturn Award"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.analysis.expressions import LONGEST_PHRASE, Neighbourhood
from sensegrow.bootstrap.analysis.written import Case
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.hashing import hash_pair
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import prepare_texts

from .scope import Scope


@dataclass(frozen=True)
class LongerNames:
    """Vote for `other` beside capitalised words of which no listed sense's name or description has any."""

    scope: Scope
    weight: float = 8.0  # that of the capital, which it takes back
    name: str = "longer_names"

    @cached_property
    def _other(self) -> Array:
        """For each group with a listed name, its sense `other`; else -1."""
        inventory = self.scope.inventory
        has_name = np.isin(inventory.sense_group, inventory.sense_group[inventory.is_proper])
        senses = np.flatnonzero(inventory.is_other & has_name)
        other = np.full(len(inventory.lemma), -1)
        other[inventory.sense_group[senses]] = senses
        return other

    @cached_property
    def _described(self) -> Array:
        """A hash of each group with each word that describes one of its listed senses."""
        inventory = self.scope.inventory
        listed = np.flatnonzero(~inventory.is_other)
        columns = (column.take(listed).to_pylist() for column in (inventory.sense, inventory.description))
        descriptions = [f"{name.replace('_', ' ')} {description}" for name, description in zip(*columns, strict=True)]
        text = prepare_texts(descriptions, self.scope.lexicon.language)
        return hash_pair(text.spelling.key[text.tokens.type], inventory.sense_group[listed][text.document])

    @cached_property
    def _lists_person(self) -> Array:
        """Flags of the groups that list a person, whose first name or title may stand before the word."""
        inventory = self.scope.inventory
        return np.bincount(inventory.sense_group, self.scope.is_person & ~inventory.is_other, len(inventory.lemma)) > 0

    def _is_foreign(self, analysis: Analysis, found: Occurrences, first: Array, step: int) -> Array:
        """Whether capitalised words run from `first` in this direction, and none of them fits a listed sense."""
        text = analysis.text
        words = analysis.text.language.words
        beside = Neighbourhood(analysis.written, analysis.words, found.start).has
        in_names = text.spelling.upper & ~text.spelling.among(words.closed)
        is_suffix = text.spelling.among(words.company_suffixes)
        adjoins = beside(first, in_names) & (analysis.written.case.take(first, mode="clip") == Case.CAPITAL)
        goes_on = adjoins.copy()
        fits = np.zeros(len(found), bool)
        for distance in range(LONGEST_PHRASE):
            token = first + step * distance
            goes_on &= beside(token, in_names)
            kind = text.tokens.type.take(token, mode="clip")
            is_described = np.isin(hash_pair(text.spelling.key[kind], found.group), self._described)
            fits |= goes_on & (is_described | is_suffix[kind])
        return adjoins & ~fits

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        after = self._is_foreign(analysis, occurrences, occurrences.stop, 1)
        before = self._is_foreign(analysis, occurrences, occurrences.start - 1, -1)
        before &= ~self._lists_person[occurrences.group]
        is_capitalised = analysis.text.spelling.upper[analysis.text.tokens.type[occurrences.start]]
        return Votes.of(np.where(is_capitalised & (before | after), self._other[occurrences.group], -1))
