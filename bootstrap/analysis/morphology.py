"""Word class probabilities ("shares") for the forms of a language other than English, stored with the lexicon."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints, find, to_numpy_mask
from ..core.hashing import hash_strings
from ..text.language import Analyses, Language, WordClass
from ..text.spelling import Spelling

VERB_CLASSES = [WordClass.FINITE, WordClass.INFINITIVE, WordClass.PARTICIPLE, WordClass.GERUND]
_QUANTISED_ONE = 255  # the stored value of a probability of one
_ENDING_LENGTHS = (5, 3, 2)  # longest first
_MIN_ENDING_FORMS = 10  # rarer endings are dropped
# A word that a dictionary lacks is seldom a verb, though most of its forms are verbs. Tuned with the transitions.
_UNKNOWN_ODDS = np.array([1, 1, 1, 0.1, 0.3, 0.3, 0.3, 1], np.float32)
_UNKNOWN_NOMINAL = np.array([0.2, 0.03, 0, 0, 0, 0, 0, 0.1], np.float32)  # added to the shares of its ending


def _no_keys() -> Ints:
    return np.zeros(0, np.uint64)


def _no_shares() -> Ints:
    return np.zeros((0, len(WordClass)), np.uint8)


def _normalised(weights: Floats) -> Floats:
    return weights / np.einsum("ij->i", weights)[:, None]


@dataclass(frozen=True)
class ClassTable:
    """A map from string hashes to `WordClass` probabilities, quantised to bytes."""

    keys: Ints = field(default_factory=_no_keys)  # (strings,) sorted hashes
    shares: Ints = field(default_factory=_no_shares)  # (strings, classes) in 255ths

    @staticmethod
    def of(keys: Ints, weights: Floats) -> "ClassTable":
        """Build the table from hashes and their unnormalised (strings, classes) weights."""
        order = np.argsort(keys)
        quantised = np.ceil(_normalised(weights[order]) * _QUANTISED_ONE).clip(max=_QUANTISED_ONE)
        return ClassTable(keys[order], quantised.astype(np.uint8))

    def look_up(self, keys: Ints) -> Floats:
        """Return the (keys, classes) probabilities of these hashes. An unknown hash gets a row of zeros."""
        row = find(self.keys, keys)
        shares = np.zeros((len(keys), len(WordClass)), np.float32)
        shares[row >= 0] = self.shares[row[row >= 0]] / np.float32(_QUANTISED_ONE)
        return shares


def _ending_keys(words: pa.Array, length: int) -> Ints:
    return hash_strings(pc.utf8_slice_codeunits(words, -length))


def _fit_endings(analyses: Analyses) -> ClassTable:
    """Estimate class probabilities for each common word ending, from the forms that have it."""
    forms = pa.array(analyses.forms, pa.string())
    shares = _normalised(analyses.weights)
    keys = []
    sums = []
    for length in _ENDING_LENGTHS:
        is_longer = pc.utf8_length(forms).to_numpy() > length
        endings, ending, counts = np.unique(
            _ending_keys(forms, length)[is_longer], return_inverse=True, return_counts=True
        )
        totals = np.column_stack([np.bincount(ending, column, len(endings)) for column in shares[is_longer].T])
        keys.append(endings[counts >= _MIN_ENDING_FORMS])
        sums.append(totals[counts >= _MIN_ENDING_FORMS])
    return ClassTable.of(np.concatenate(keys), np.concatenate(sums) * _UNKNOWN_ODDS)


@dataclass(frozen=True)
class Morphology:
    """Word class probabilities by form and by ending. Empty for a language with no tag set or clitics, like English."""

    forms: ClassTable = field(default_factory=ClassTable)
    endings: ClassTable = field(default_factory=ClassTable)  # for the words that `forms` lacks

    @staticmethod
    def of(language: Language) -> "Morphology":
        analyses = language.analyses()
        if not analyses.forms:
            return Morphology()
        return Morphology(ClassTable.of(hash_strings(list(analyses.forms)), analyses.weights), _fit_endings(analyses))

    def __bool__(self) -> bool:
        return len(self.forms.keys) > 0

    def shares(self, words: pa.Array, keys: Ints) -> Floats:
        """Return (words, classes) probabilities for folded words and their hashes. Unknown words go by their ending."""
        shares = self.forms.look_up(keys)
        unknown = np.flatnonzero(~shares.any(axis=1))
        guessed = np.zeros((len(unknown), len(WordClass)), np.float32)
        for length in _ENDING_LENGTHS:
            missing = ~guessed.any(axis=1)
            guessed[missing] = self.endings.look_up(_ending_keys(words.take(unknown[missing]), length))
        shares[unknown] = guessed + _UNKNOWN_NOMINAL
        return _normalised(shares)

    def host_keys(self, spelling: Spelling, clitics: Mapping[str, str]) -> Ints:
        """Return each type's hash without its clitics: that of "prendere" for "prenderlo". Most types are unchanged.

        Clitics are removed only if the dictionary lacks the type and lists the host as a verb. Where the dictionary has
        no word classes, any of its words counts as a verb.
        """
        if not clitics or not self:
            return spelling.key
        types = np.flatnonzero(to_numpy_mask(pc.match_substring_regex(spelling.folded, f"^(?:{'|'.join(clitics)})$")))
        types = types[find(self.forms.keys, spelling.key[types]) < 0]
        keys = spelling.key.copy()
        for pattern, replacement in clitics.items():
            words = spelling.folded.take(types)
            hosts = hash_strings(pc.replace_substring_regex(words, f"^(?:{pattern})$", replacement))
            is_verb = self.forms.look_up(hosts)[:, VERB_CLASSES].any(axis=1)
            keys[types[is_verb]] = hosts[is_verb]
            types = types[~is_verb]
        return keys
