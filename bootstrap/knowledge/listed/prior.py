"""How likely each sense of another language's word is, from what English WordNet counted."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, ranges
from ...text.tokens import fold
from ..database import KnowledgeBase
from .assembling import MergedSynsets

# A log-linear prior, fitted on the Spanish and French dev sets of XL-WSD together.
_COUNT = 0.3
_LINKS = 0.36
_TRANSLATIONS = 0.38
_SHARED = 0.52
_COGNATE = 1.38
_SYNONYMS = -1.12
_UNSEEN = 0.4  # added to each English count
_OWN_COUNT = 0.66  # as for English


def synset_counts(english: KnowledgeBase, size: int) -> Array:
    return np.bincount(english.synset, english.count, size)


def _translations(english: KnowledgeBase, synset: Array, size: int) -> tuple[Array, Array]:
    """Pairs of a foreign sense and an English sense of its synset."""
    order = np.argsort(english.synset, kind="stable")
    sizes = np.bincount(english.synset, minlength=size)
    first = np.cumsum(sizes) - sizes
    return np.repeat(np.arange(len(synset)), sizes[synset]), order[ranges(first[synset], sizes[synset])]


def _word_pairs(english: KnowledgeBase, entry: Array, sense: Array, translation: Array) -> Array:
    """A number for each pair of senses, which is equal for those of the same foreign and the same English word."""
    words = entry[sense].astype(np.int64) << 32 | english.sense_entry[translation]
    return np.unique(words, return_inverse=True)[1]


def _translated_uses(english: KnowledgeBase, translation: Array, pair: Array) -> Array:
    """The uses of each English sense, as far as the foreign word shares the English word's meanings."""
    uses = english.count + _UNSEEN
    share = (uses / np.add.reduceat(uses, english.sense_offsets[:-1])[english.sense_entry])[translation]
    return np.bincount(pair, share)[pair] * uses[translation]


def _letter_pairs(words: pa.Array) -> list[set[str]]:
    return [{word[at : at + 2] for at in range(len(word) - 1)} for word in fold(words).to_pylist()]


def _cognates(english: KnowledgeBase, lemmas: Sequence[str], entry: Array, synset: Array) -> Array:
    """How alike each sense's word and the first English word of its synset are spelled, by Dice's coefficient."""
    own = _letter_pairs(pa.array(lemmas, pa.string()))
    headwords = _letter_pairs(pc.list_element(english.words, 0))
    similarity = np.zeros(len(entry))
    for sense in np.flatnonzero(synset < len(headwords)).tolist():
        foreign = own[entry[sense]]
        native = headwords[synset[sense]]
        similarity[sense] = 2 * len(foreign & native) / (len(foreign) + len(native) or 1)
    return similarity


def borrowed_prior(
    english: KnowledgeBase, synsets: MergedSynsets, lemmas: Sequence[str], entry: Array, synset: Array, count: Array
) -> Array:
    """(senses,) log odds; each entry's least is zero. `entry`, `synset` and its own `count` are each sense's."""
    size = len(synsets.name)
    sense, translation = _translations(english, synset, size)
    pair = _word_pairs(english, entry, sense, translation)
    uses = np.bincount(sense, _translated_uses(english, translation, pair), len(entry))
    shared = np.ones(len(entry))  # the most senses that the word shares with one of the synset's English words
    np.maximum.at(shared, sense, np.bincount(pair)[pair])
    devotion = 1 / np.bincount(entry)[entry]  # a synonym with few senses is the likelier way to say this one
    synonyms = np.bincount(synset, devotion)[synset] - devotion
    log_odds = (
        _COUNT * np.log1p(synset_counts(english, size)[synset])
        + _LINKS * np.log1p(np.bincount(synsets.links[:, 0], minlength=size)[synset])
        + _TRANSLATIONS * np.log(np.where(uses > 0, uses, _UNSEEN))
        + _SHARED * np.log(shared)
        + _COGNATE * _cognates(english, lemmas, entry, synset)
        + _SYNONYMS * np.log1p(synonyms)
        + _OWN_COUNT * np.log1p(count)
    )
    least = np.full(len(lemmas), np.inf)
    np.minimum.at(least, entry, log_odds)
    return (log_odds - least[entry]).astype(np.float32)
