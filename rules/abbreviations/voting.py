"""The two rules for abbreviations: by a document's definitions, and by any long form in it."""

from dataclasses import dataclass, replace

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.core.arrays import Array, find
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import Prepared

from ..sentence_votes import unanimous
from .meanings import UNDEFINED, UNLISTED, DefinedSenses


def _word_in_document(text: Prepared, token: Array, group: Array) -> Array:
    """A key for each pair of a token's document and a group."""
    return text.document[token].astype(np.int64) << 32 | group


def _has_capital(text: Prepared, occurrences: Occurrences) -> Array:
    return text.spelling.upper[text.tokens.type[occurrences.start]]


def _as_votes(meanings: Array, occurrences: Occurrences, inventory: Inventory, closed: bool) -> Votes:
    """Votes for these meanings. `UNLISTED` is a vote for the word's `other`; and, unless `closed`, for no sense."""
    unlisted = np.flatnonzero(meanings == UNLISTED)
    senses = meanings.copy()
    senses[unlisted] = inventory.other_of_group[occurrences.group[unlisted]]
    votes = Votes.of(senses)
    return votes if closed else replace(votes, unlisted=unlisted)


@dataclass(frozen=True)
class DefinedAbbreviations:
    """After "estrogen receptor (ER)" or another definition, vote for that sense until ER is defined anew."""

    defined: DefinedSenses
    closed: bool  # the user says that no use is unlisted
    weight: float = 10.0  # not tuned: the author says so
    name: str = "abbreviations"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        # "Milliseconds (ms)" does not define MS.
        word = 2 * _word_in_document(text, occurrences.start, occurrences.group) + _has_capital(text, occurrences)
        order = np.argsort(word, kind="stable")
        word = word[order]
        defined = self.defined.of(text, occurrences)[order]
        latest = np.maximum.accumulate(np.where(defined != UNDEFINED, np.arange(len(order)), 0))
        meanings = np.empty(len(order), np.int64)
        meanings[order] = np.where(word[latest] == word, defined[latest], UNDEFINED)
        return _as_votes(meanings, occurrences, self.defined.inventory, self.closed)


@dataclass(frozen=True)
class MentionedLongForms:
    """Vote for a meaning that is spelled out or defined anywhere in the document, if no other is."""

    defined: DefinedSenses
    closed: bool  # the user says that no use is unlisted
    weight: float = 4.0  # it is right 94% of the time on the acronyms' dev set
    name: str = "long_forms"

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        text = analysis.text
        inventory = self.defined.inventory
        word = _word_in_document(text, occurrences.start, occurrences.group)
        spelled = self.defined.long_forms.find(text)
        spelled_word = _word_in_document(text, spelled.start, inventory.sense_group[spelled.value])
        defined = self.defined.of(text, occurrences)
        # This vote is blind to case, so it leaves out such as "milliseconds (ms)".
        defines = (defined != UNDEFINED) & _has_capital(text, occurrences)
        agreed_word, meaning = unanimous(
            np.concatenate([spelled_word, word[defines]]), np.concatenate([spelled.value, defined[defines]])
        )
        meanings = np.append(meaning, UNDEFINED)[find(agreed_word, word)]
        return _as_votes(meanings, occurrences, inventory, self.closed)
