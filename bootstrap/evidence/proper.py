"""Whether an occurrence is a name, for the senses that a user calls `proper`.

A name's definition cannot tell: "total" stands among oil and money as often as Total does. Capitals can; and where a
text has none, grammar and how common the ordinary word is. None of these says whose name it is.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..analysis.written import Case
from ..core.arrays import Array, offsets_of, ranges, to_numpy_mask, value_row_ids
from ..core.hashing import hash_strings
from ..core.parts_of_speech import ADJECTIVE, NOUN, VERB
from ..core.reporter import Reporter
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..knowledge.database import KnowledgeBase
from ..text.prepared import Prepared
from .model_parts import INVENTORY, WORDNET, StoredParts
from .reading import Reading
from .votes import Boosts

# Log odds of a name. Set by reading labels, and checked on news whose capitals were taken away.
_SMALL = -16.0
_CAPITAL = 8.0
_INFLECTED = -8.0  # "targets", "totalled"
_SUFFIXED = 8.0  # "gap inc."
_COMMON_NOUN = -8.0  # "the gap", "a total of"
_BARE_NOUN = 4.0  # "gap said", "a deal with target", "total's"
_OTHER_USE = -4.0  # "total sales", "to target", "sales target"
_PER_LOG_COUNT = -1.1  # of the ordinary word, in WordNet


@dataclass(frozen=True)
class _Beside:
    """The token on one side of each occurrence, within its sentence."""

    text: Prepared
    token: Array
    inside: Array
    pos: Array

    @staticmethod
    def of(reading: Reading, found: Occurrences, token: Array) -> "_Beside":
        text = reading.analysis.text
        within = token.clip(0, len(reading.analysis.text.tokens) - 1)
        inside = (token == within) & (text.sentence[within] == text.sentence[found.start])
        return _Beside(text, within, inside, np.where(inside, reading.analysis.reading[within], -1))

    def among(self, words: Collection[str]) -> Array:
        return self.inside & self.text.spelling.among(words)[self.text.tokens.type[self.token]]

    @property
    def is_number(self) -> Array:
        return self.inside & self.text.spelling.digit[self.text.tokens.type[self.token]]


def _by_grammar(reading: Reading, found: Occurrences) -> Array:
    """The log odds of a name, by the first of the patterns that fits."""
    words = reading.analysis.text.language.words
    before = _Beside.of(reading, found, found.start - 1)
    after = _Beside.of(reading, found, found.stop)
    modified = before.among(words.determiners) | before.is_number
    modified |= before.pos == ADJECTIVE
    modifies = np.isin(after.pos, [NOUN, ADJECTIVE]) | after.is_number
    patterns = [
        (after.among(words.company_suffixes), _SUFFIXED),
        ((modified & ~modifies) | after.among(["of"]), _COMMON_NOUN),
        (((after.pos == VERB) | after.among(["'s"])) & (before.pos != NOUN), _BARE_NOUN),
        (np.isin(reading.analysis.reading[found.start], [VERB, ADJECTIVE]), _OTHER_USE),
        ((before.pos == NOUN) & ~modifies & (after.pos != VERB), _OTHER_USE),
        (~modifies & (before.pos != NOUN), _BARE_NOUN),
    ]
    return np.select([fits for fits, _ in patterns], [log_odds for _, log_odds in patterns])


@dataclass(frozen=True)
class ProperNames:
    inventory: Inventory
    wordnet: KnowledgeBase
    name = "name"
    costly = False

    @cached_property
    def _wordnet_senses(self) -> dict[int, list[int]]:
        """Those of the word of each group that lists a name."""
        wordnet = self.wordnet
        inventory = self.inventory
        return {
            group: [each for entry in wordnet.entries(str(inventory.lemma[group])) for each in wordnet.senses(entry)]
            for group in np.unique(inventory.sense_group[inventory.is_proper]).tolist()
        }

    @cached_property
    def _commonness(self) -> Array:
        """For each group with a name, the log of WordNet's count of its ordinary senses; 0 if it has none."""
        wordnet = self.wordnet
        commonness = np.zeros(len(self.inventory.lemma))
        for group, senses in self._wordnet_senses.items():
            commonness[group] = np.log1p(
                sum(wordnet.count[sense] + 1 for sense in senses if not wordnet.capitalised[sense])
            )
        return commonness

    @cached_property
    def _has_namesakes(self) -> Array:
        """Flags of the senses `other` of names that WordNet gives an unlisted bearer, or several bearers."""
        inventory = self.inventory
        capitalised = self.wordnet.capitalised
        unlisted = np.bincount(inventory.member_sense, capitalised[inventory.member], len(inventory.sense))
        bearers = np.zeros(len(inventory.lemma))
        for group, senses in self._wordnet_senses.items():
            bearers[group] = capitalised[senses].sum()
        of_word = bearers[inventory.sense_group]
        return inventory.is_other & ((of_word > 1) | ((of_word > 0) & (unlisted > 0)))

    @cached_property
    def _lemma_keys(self) -> Array:
        return hash_strings(self.wordnet.language.orthography.fold(self.inventory.lemma))

    def _log_odds(self, reading: Reading, found: Occurrences) -> Array:
        text = reading.analysis.text
        inventory = self.inventory
        commonness = self._commonness[found.group]
        kind = text.tokens.type[found.start]
        case = reading.reader.case(found.start)
        inflects = (found.stop - found.start == 1) & ~np.isin(found.group, inventory.exact.group)
        inflected = inflects & (text.spelling.key[kind] != self._lemma_keys[found.group])
        # "eBay" has its capital inside, and "adidas", which is no ordinary word, has none.
        small = (case == Case.SMALL) & to_numpy_mask(pc.utf8_is_lower(text.tokens.spellings))[kind]
        capital = ((case == Case.SMALL) & ~small) | (case == Case.CAPITAL)
        unwritten = _by_grammar(reading, found) + _PER_LOG_COUNT * commonness
        written = np.select([capital, commonness == 0, small], [_CAPITAL, 0, _SMALL], unwritten)
        return written + _INFLECTED * inflected

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        if not len(found):
            return Boosts()
        inventory = self.inventory
        sizes = self.inventory.sizes[found.group]
        row = value_row_ids(offsets_of(sizes))
        sense = ranges(inventory.sense_offsets[found.group], sizes)
        log_odds = self._log_odds(reading, found)[row].astype(np.float32)
        boosted = inventory.is_proper[sense] | (self._has_namesakes[sense] & (log_odds > 0))
        return Boosts(row[boosted], sense[boosted], log_odds[boosted])


def load_proper_names(model: StoredParts, threads: int, reporter: Reporter) -> ProperNames | None:
    inventory = model.load(INVENTORY)
    return ProperNames(inventory, model.load(WORDNET)) if inventory.is_proper.any() else None
