"""Built-in rules that vote for the catch-all sense `other` where a word is part of a proper name."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.analysis.expressions import LONGEST_PHRASE, Neighbourhood
from sensegrow.bootstrap.analysis.names import NameCase
from sensegrow.bootstrap.analysis.written import Case
from sensegrow.bootstrap.core.arrays import Ints, Mask
from sensegrow.bootstrap.core.hashing import hash_pair
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import prepare_texts

from .scope import Scope


@dataclass(frozen=True)
class Names:
    """Vote for the catch-all sense on a word written as a name ("Mr Crane"), unless another sense may be that name."""

    scope: Scope
    weight: float = 8.0  # not tuned: enough to outweigh a context that fits a listed sense
    name: str = "names"

    @cached_property
    def _other(self) -> Ints:
        """The index of the catch-all sense to vote for, or -1 to abstain, for each (`NameCase`, inventory word).

        It is -1 where the word is not written as a name, or where one of its own senses could be written that way.
        """
        inventory = self.scope.inventory
        wordnet = self.scope.wordnet
        senses = len(inventory.sense)
        groups = len(inventory.lemma)
        in_wordnet = np.diff(inventory.member_offsets) > 0
        is_common_word = in_wordnet & (
            np.bincount(inventory.member_sense, wordnet.capitalised[inventory.member], senses) == 0
        )
        is_common_word &= ~inventory.is_proper
        table = np.full((len(NameCase), groups), -1)
        for name_case in set(NameCase) - {NameCase.PLAIN}:
            may_be_name = self.scope.is_person & ~is_common_word if name_case == NameCase.TITLED else ~is_common_word
            listed = np.bincount(inventory.sense_group, may_be_name & ~inventory.is_other, groups) > 0
            table[name_case] = np.where(listed, -1, inventory.other_of_group)
        return table

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        return Votes.of(self._other[occurrences.written(analysis), occurrences.group])


@dataclass(frozen=True)
class LongerNames:
    """Vote for the catch-all sense where a name in the inventory is part of a longer one, as in "Michael Jordan".

    It abstains if an adjoining capitalised word is a company suffix, or is in a listed sense's name or description.
    """

    scope: Scope
    weight: float = 8.0  # cancels the log odds that the capital letter gives the listed name
    name: str = "longer_names"

    @cached_property
    def _other(self) -> Ints:
        """For each inventory word, the index of its catch-all sense if one of its senses is a proper name, or -1."""
        inventory = self.scope.inventory
        has_name = np.isin(inventory.sense_group, inventory.sense_group[inventory.is_proper])
        senses = np.flatnonzero(inventory.is_other & has_name)
        other = np.full(len(inventory.lemma), -1)
        other[inventory.sense_group[senses]] = senses
        return other

    @cached_property
    def _described(self) -> Ints:
        """The hashes of (token, inventory word) for the tokens in the names and descriptions of each word's senses."""
        inventory = self.scope.inventory
        listed = np.flatnonzero(~inventory.is_other)
        columns = (column.take(listed).to_pylist() for column in (inventory.sense, inventory.description))
        descriptions = [f"{name.replace('_', ' ')} {description}" for name, description in zip(*columns, strict=True)]
        text = prepare_texts(descriptions, self.scope.lexicon.language)
        return hash_pair(text.spelling.key[text.tokens.type], inventory.sense_group[listed][text.document])

    @cached_property
    def _lists_person(self) -> Mask:
        """A mask of the inventory words with a sense that is a person, whose first name or title may precede them."""
        inventory = self.scope.inventory
        return np.bincount(inventory.sense_group, self.scope.is_person & ~inventory.is_other, len(inventory.lemma)) > 0

    def _adjoins_unknown_name(self, analysis: Analysis, occurrences: Occurrences, first: Ints, direction: int) -> Mask:
        """Mask the occurrences beside capitalised words that are neither a company suffix nor in a sense's text.

        Those words start at token `first` and run in `direction`. A sense's text is its name and its description.
        """
        text = analysis.text
        words = analysis.text.language.words
        has_beside = Neighbourhood(analysis.written, analysis.words, occurrences.start).has
        is_name_word = text.spelling.upper & ~text.spelling.among(words.closed)
        is_suffix = text.spelling.among(words.company_suffixes)
        adjoins = has_beside(first, is_name_word) & (analysis.written.case.take(first, mode="clip") == Case.CAPITAL)
        name_continues = adjoins.copy()
        fits = np.zeros(len(occurrences), bool)
        for distance in range(LONGEST_PHRASE):
            token = first + direction * distance
            name_continues &= has_beside(token, is_name_word)
            token_type = text.tokens.type.take(token, mode="clip")
            is_described = np.isin(hash_pair(text.spelling.key[token_type], occurrences.group), self._described)
            fits |= name_continues & (is_described | is_suffix[token_type])
        return adjoins & ~fits

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        after = self._adjoins_unknown_name(analysis, occurrences, occurrences.stop, 1)
        before = self._adjoins_unknown_name(analysis, occurrences, occurrences.start - 1, -1)
        before &= ~self._lists_person[occurrences.group]
        is_capitalised = analysis.text.spelling.upper[analysis.text.tokens.type[occurrences.start]]
        return Votes.of(np.where(is_capitalised & (before | after), self._other[occurrences.group], -1))
