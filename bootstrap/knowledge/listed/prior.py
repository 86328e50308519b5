"""How likely each sense of another language's word is, from what English WordNet counted."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array, ranges
from sensegrow.bootstrap.knowledge.database import KnowledgeBase
from sensegrow.bootstrap.knowledge.listed.synsets import Synsets
from sensegrow.bootstrap.text.tokens import fold

# A log-linear prior, fitted on the Spanish and French dev sets of XL-WSD together.
_COUNT, _LINKS, _SYNONYMS, _COGNATE, _TRANSLATIONS = 0.25, 0.41, -0.67, 1.44, 0.4
_UNSEEN = 0.4  # added to each English count
_OWN_COUNT = 0.66  # as for English


def synset_counts(english: KnowledgeBase, size: int) -> Array:
    return np.bincount(english.synset, english.count, size)


def _translations(english: KnowledgeBase, synset: Array, size: int) -> tuple[Array, Array]:
    """Pairs of a foreign sense and an English sense of its synset."""
    order, sizes = np.argsort(english.synset, kind="stable"), np.bincount(english.synset, minlength=size)
    first = np.cumsum(sizes) - sizes
    return np.repeat(np.arange(len(synset)), sizes[synset]), order[ranges(first[synset], sizes[synset])]


def _translated_uses(english: KnowledgeBase, entry: Array, sense: Array, translation: Array) -> Array:
    """The English uses of each sense. An English word's count as far as the foreign word shares its meanings."""
    uses = english.count + _UNSEEN
    share = (uses / np.add.reduceat(uses, english.sense_offsets[:-1])[english.sense_entry])[translation]
    _, pair = np.unique(entry[sense].astype(np.int64) << 32 | english.sense_entry[translation], return_inverse=True)
    return np.bincount(sense, np.bincount(pair, share)[pair] * uses[translation], len(entry))


def _letter_pairs(words: pa.Array) -> list[set[str]]:
    return [{word[at : at + 2] for at in range(len(word) - 1)} for word in fold(words).to_pylist()]


def _cognates(english: KnowledgeBase, lemmas: Sequence[str], entry: Array, sense: Array, translation: Array) -> Array:
    """How alike each sense's word and the nearest of its English ones are spelled, by Dice's coefficient."""
    own, theirs = _letter_pairs(pa.array(lemmas, pa.string())), _letter_pairs(english.lemma)
    pairs = zip(entry[sense].tolist(), english.sense_entry[translation].tolist(), strict=True)
    likeness = [2 * len(own[one] & theirs[other]) / (len(own[one]) + len(theirs[other]) or 1) for one, other in pairs]
    np.maximum.at(best := np.zeros(len(entry)), sense, likeness)
    return best


def borrowed_prior(
    english: KnowledgeBase, synsets: Synsets, lemmas: Sequence[str], entry: Array, synset: Array, count: Array
) -> Array:
    """(senses,) log odds; each entry's least is zero. `entry`, `synset` and its own `count` are each sense's."""
    size = len(synsets.name)
    sense, translation = _translations(english, synset, size)
    uses = _translated_uses(english, entry, sense, translation)
    log_odds = (
        _COUNT * np.log1p(synset_counts(english, size)[synset])
        + _LINKS * np.log1p(np.bincount(synsets.links[:, 0], minlength=size)[synset])
        + _SYNONYMS * np.log(np.bincount(synset)[synset])
        + _COGNATE * _cognates(english, lemmas, entry, sense, translation)
        + _TRANSLATIONS * np.log(np.where(uses > 0, uses, _UNSEEN))
        + _OWN_COUNT * np.log1p(count)
    )
    np.minimum.at(least := np.full(len(lemmas), np.inf), entry, log_odds)
    return (log_odds - least[entry]).astype(np.float32)
