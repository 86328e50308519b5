"""Evidence on whether an occurrence is a proper name, for the senses that a user marks as `proper`.

A name's definition cannot tell: "total" occurs beside oil and money as often as Total does. Capitalisation can; and
in caseless text, so can grammar and the frequency of the ordinary word. None of these says whose name it is.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..analysis.written import Case
from ..core.arrays import Floats, Ints, Mask, offsets_of, ranges, to_numpy_mask, value_row_ids
from ..core.hashing import hash_strings
from ..core.parts_of_speech import ADJECTIVE, NOUN, VERB
from ..core.reporter import Reporter
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..knowledge.database import KnowledgeBase
from ..text.prepared import Prepared
from .model_parts import INVENTORY, WORDNET, StoredParts
from .scoring import Reading
from .votes import Boosts

# Log odds of a name. Set by reading labels, and checked on news whose capitals were taken away.
_LOWER_CASE = -16.0
_CAPITAL = 8.0
_INFLECTED = -8.0  # "targets", "totalled"
_SUFFIXED = 8.0  # "gap inc."
_COMMON_NOUN = -8.0  # "the gap", "a total of"
_BARE_NOUN = 4.0  # "gap said", "a deal with target", "total's"
_OTHER_USE = -4.0  # "total sales", "to target", "sales target"
_PER_LOG_COUNT = -1.1  # of the ordinary word, in WordNet


@dataclass(frozen=True)
class _AdjacentTokens:
    """The token on one side of each occurrence, within its sentence."""

    text: Prepared
    token: Ints  # (occurrences,)
    inside: Mask  # (occurrences,) false where the sentence has no such token
    pos: Ints  # (occurrences,) its part of speech, or -1

    @staticmethod
    def of(reading: Reading, occurrences: Occurrences, token: Ints) -> "_AdjacentTokens":
        text = reading.analysis.text
        within = token.clip(0, len(text.tokens) - 1)
        inside = (token == within) & (text.sentence[within] == text.sentence[occurrences.start])
        return _AdjacentTokens(text, within, inside, np.where(inside, reading.analysis.reading[within], -1))

    def among(self, words: Collection[str]) -> Mask:
        return self.inside & self.text.spelling.among(words)[self.text.tokens.type[self.token]]

    @property
    def is_number(self) -> Mask:
        return self.inside & self.text.spelling.digit[self.text.tokens.type[self.token]]


def _by_grammar(reading: Reading, occurrences: Occurrences) -> Floats:
    """Return the log odds that each occurrence is a name, from the first grammatical pattern that matches it."""
    words = reading.analysis.text.language.words
    before = _AdjacentTokens.of(reading, occurrences, occurrences.start - 1)
    after = _AdjacentTokens.of(reading, occurrences, occurrences.stop)
    modified = before.among(words.determiners) | before.is_number
    modified |= before.pos == ADJECTIVE
    modifies = np.isin(after.pos, [NOUN, ADJECTIVE]) | after.is_number
    patterns = [
        (after.among(words.company_suffixes), _SUFFIXED),
        ((modified & ~modifies) | after.among(["of"]), _COMMON_NOUN),
        (((after.pos == VERB) | after.among(["'s"])) & (before.pos != NOUN), _BARE_NOUN),
        (np.isin(reading.analysis.reading[occurrences.start], [VERB, ADJECTIVE]), _OTHER_USE),
        ((before.pos == NOUN) & ~modifies & (after.pos != VERB), _OTHER_USE),
        (~modifies & (before.pos != NOUN), _BARE_NOUN),
    ]
    return np.select([fits for fits, _ in patterns], [log_odds for _, log_odds in patterns])


@dataclass(frozen=True)
class ProperNames:
    """A source of evidence that adds the log odds of a proper name to the senses that are marked `proper`."""

    inventory: Inventory
    wordnet: KnowledgeBase
    name = "name"
    costly = False

    @cached_property
    def _wordnet_senses(self) -> dict[int, list[int]]:
        """The WordNet senses of the lemma of each group that has a proper name among its senses."""
        wordnet = self.wordnet
        inventory = self.inventory
        return {
            group: [sense for entry in wordnet.entries(str(inventory.lemma[group])) for sense in wordnet.senses(entry)]
            for group in np.unique(inventory.sense_group[inventory.is_proper]).tolist()
        }

    @cached_property
    def _commonness(self) -> Floats:
        """For each group with a proper name, the log of WordNet's count of its lower-case senses, or 0."""
        wordnet = self.wordnet
        commonness = np.zeros(len(self.inventory.lemma))
        for group, senses in self._wordnet_senses.items():
            commonness[group] = np.log1p(
                sum(wordnet.count[sense] + 1 for sense in senses if not wordnet.capitalised[sense])
            )
        return commonness

    @cached_property
    def _has_namesakes(self) -> Mask:
        """A mask of the catch-all senses `other` that may be proper names too.

        That is so if WordNet has several capitalised senses of the word, or one that the user did not list.
        """
        inventory = self.inventory
        capitalised = self.wordnet.capitalised
        unlisted = np.bincount(inventory.member_sense, capitalised[inventory.member], len(inventory.sense))
        bearers = np.zeros(len(inventory.lemma))
        for group, senses in self._wordnet_senses.items():
            bearers[group] = capitalised[senses].sum()
        word_bearers = bearers[inventory.sense_group]
        return inventory.is_other & ((word_bearers > 1) | ((word_bearers > 0) & (unlisted > 0)))

    @cached_property
    def _lemma_keys(self) -> Ints:
        return hash_strings(self.wordnet.language.orthography.fold(self.inventory.lemma))

    def _log_odds(self, reading: Reading, occurrences: Occurrences) -> Floats:
        text = reading.analysis.text
        inventory = self.inventory
        commonness = self._commonness[occurrences.group]
        token_type = text.tokens.type[occurrences.start]
        case = reading.reader.case(occurrences.start)
        can_inflect = (occurrences.stop - occurrences.start == 1) & ~np.isin(occurrences.group, inventory.exact.group)
        inflected = can_inflect & (text.spelling.key[token_type] != self._lemma_keys[occurrences.group])
        # "eBay" has its capital inside, and "adidas", which is no ordinary word, has none.
        is_lower = (case == Case.SMALL) & to_numpy_mask(pc.utf8_is_lower(text.tokens.spellings))[token_type]
        has_capital = ((case == Case.SMALL) & ~is_lower) | (case == Case.CAPITAL)
        caseless = _by_grammar(reading, occurrences) + _PER_LOG_COUNT * commonness
        by_case = np.select([has_capital, commonness == 0, is_lower], [_CAPITAL, 0, _LOWER_CASE], caseless)
        return by_case + _INFLECTED * inflected

    def boosts(self, reading: Reading, occurrences: Occurrences) -> Boosts:
        if not len(occurrences):
            return Boosts()
        inventory = self.inventory
        sizes = inventory.sizes[occurrences.group]
        row = value_row_ids(offsets_of(sizes))
        sense = ranges(inventory.sense_offsets[occurrences.group], sizes)
        log_odds = self._log_odds(reading, occurrences)[row].astype(np.float32)
        boosted = inventory.is_proper[sense] | (self._has_namesakes[sense] & (log_odds > 0))
        return Boosts(row[boosted], sense[boosted], log_odds[boosted])


def load_proper_names(model: StoredParts, threads: int, reporter: Reporter) -> ProperNames | None:
    """Load the evidence on proper names; None if no sense of the model is marked `proper`."""
    inventory = model.load(INVENTORY)
    return ProperNames(inventory, model.load(WORDNET)) if inventory.is_proper.any() else None
