"""A prior over the senses of another language's words, estimated from English WordNet's counts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array, Floats, Ints, ranges
from ...text.tokens import fold
from ..database import KnowledgeBase

# The weights of a log-linear prior, fitted on the Spanish and French dev sets of XL-WSD together.
_SYNSET_COUNT_WEIGHT = 0.3
_LINKS_WEIGHT = 0.36
_TRANSLATIONS_WEIGHT = 0.38
_SHARED_WEIGHT = 0.52
_COGNATE_WEIGHT = 1.38
_SYNONYMS_WEIGHT = -1.12
_SMOOTHING = 0.4  # added to each English count
_SENSE_COUNT_WEIGHT = 0.66  # for the wordnet's own counts; the same as for English


def synset_counts(english: KnowledgeBase, size: int) -> Array:
    """Return each English synset's corpus count, summed over its senses and padded with zeros to `size` synsets."""
    return np.bincount(english.synset, english.count, size)


def _translations(english: KnowledgeBase, synset: Ints, size: int) -> tuple[Ints, Ints]:
    """Pair each foreign sense with every English sense of its synset. Return the two arrays of sense indices."""
    order = np.argsort(english.synset, kind="stable")
    sizes = np.bincount(english.synset, minlength=size)
    first = np.cumsum(sizes) - sizes
    return np.repeat(np.arange(len(synset)), sizes[synset]), order[ranges(first[synset], sizes[synset])]


def _word_pair_ids(english: KnowledgeBase, entry: Ints, sense: Ints, translation: Ints) -> Ints:
    """Give each (foreign `sense`, English `translation`) pair an id, which pairs of the same two words share."""
    words = entry[sense].astype(np.int64) << 32 | english.sense_entry[translation]
    return np.unique(words, return_inverse=True)[1]


def _translated_uses(english: KnowledgeBase, translation: Ints, pair: Ints) -> Floats:
    """Return each English sense's smoothed count, times the share of its word's uses that the foreign word covers.

    `translation` holds the English senses, and `pair` an id for each one's (foreign word, English word) pair.
    """
    uses = english.count + _SMOOTHING
    share = (uses / np.add.reduceat(uses, english.sense_offsets[:-1])[english.sense_entry])[translation]
    return np.bincount(pair, share)[pair] * uses[translation]


def _letter_bigrams(words: pa.Array) -> list[set[str]]:
    return [{word[at : at + 2] for at in range(len(word) - 1)} for word in fold(words).to_pylist()]


def _cognate_similarity(english: KnowledgeBase, lemmas: Sequence[str], entry: Ints, synset: Ints) -> Floats:
    """Return the Dice coefficient of letter bigrams between each sense's lemma and its synset's English headword."""
    lemma_bigrams = _letter_bigrams(pa.array(lemmas, pa.string()))
    headword_bigrams = _letter_bigrams(pc.list_element(english.words, 0))
    similarity = np.zeros(len(entry))
    for sense in np.flatnonzero(synset < len(headword_bigrams)).tolist():
        foreign = lemma_bigrams[entry[sense]]
        headword = headword_bigrams[synset[sense]]
        similarity[sense] = 2 * len(foreign & headword) / (len(foreign) + len(headword) or 1)
    return similarity


def borrowed_prior(
    english: KnowledgeBase, links: Ints, size: int, lemmas: Sequence[str], entry: Ints, synset: Ints, count: Ints
) -> Floats:
    """Return the prior log odds of each sense of a non-English wordnet, shifted so that each word's lowest is zero.

    `entry`, `synset` and `count` are per sense, and `lemmas` is per entry. `links` has a (source, target, relation)
    row for each link among the `size` synsets.
    """
    sense, translation = _translations(english, synset, size)
    pair = _word_pair_ids(english, entry, sense, translation)
    uses = np.bincount(sense, _translated_uses(english, translation, pair), len(entry))
    shared = np.ones(len(entry))  # the most senses that the word shares with one of the synset's English words
    np.maximum.at(shared, sense, np.bincount(pair)[pair])
    inverse_polysemy = 1 / np.bincount(entry)[entry]  # a synonym with few senses is the likelier word for the synset
    synonyms = np.bincount(synset, inverse_polysemy)[synset] - inverse_polysemy
    log_odds = (
        _SYNSET_COUNT_WEIGHT * np.log1p(synset_counts(english, size)[synset])
        + _LINKS_WEIGHT * np.log1p(np.bincount(links[:, 0], minlength=size)[synset])
        + _TRANSLATIONS_WEIGHT * np.log(np.where(uses > 0, uses, _SMOOTHING))
        + _SHARED_WEIGHT * np.log(shared)
        + _COGNATE_WEIGHT * _cognate_similarity(english, lemmas, entry, synset)
        + _SYNONYMS_WEIGHT * np.log1p(synonyms)
        + _SENSE_COUNT_WEIGHT * np.log1p(count)
    )
    lowest = np.full(len(lemmas), np.inf)
    np.minimum.at(lowest, entry, log_odds)
    return (log_odds - lowest[entry]).astype(np.float32)
