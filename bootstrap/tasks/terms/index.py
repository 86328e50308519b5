"""The index that finds a terminology's names by their *bags*: the sums of their words' stem hashes, in any order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, Mask, distinct, find, first_occurrence_indices, run_offsets, value_row_ids
from ...core.hashing import hash_pair, mix
from ...core.kernels.indexing import find_hashes
from ...knowledge.database import KnowledgeBase
from ...terminology.terminology import NameScope, Terminology
from ...text.prepared import prepare_texts
from . import variants
from .phrase_keys import PhraseKeys, row_sums
from .variants import NameWords, Variant, Wording
from .vocabulary import NameVocabulary, StemmedText

_MIN_NAMES = 40_000  # in a smaller terminology, a word of a few names would seem to be in many
MAX_WORDS = 16  # in a name that can be matched


@dataclass(frozen=True)
class NameIndex:
    """Each *entry* is one wording of a name. Entries with the same bag are consecutive.

    The *strings* are the terminology's names, followed by the other wordings that are written out.
    """

    vocabulary: NameVocabulary
    stems: Ints  # of all the strings' words; sorted
    stem_share: Floats  # (stems,) how many names of several words have it, as a share of all names

    bags: Ints  # (bags,) sorted
    entry_offsets: Ints  # (bags + 1,)
    string: Ints  # (entries,) that it is, or that it differs from in one word
    variant: Ints  # (entries,) a `Variant`
    strength: Floats  # (entries,)

    keys: PhraseKeys  # (strings,) without any links at its ends
    name: Ints  # (strings,) the terminology's name that it stands for
    before: Ints  # (strings,) the hash of the link that it starts with, as in "The Hague"; or 0
    after: Ints  # (strings,) the hash of the link that it ends with, as in "U.S."; or 0

    def name_counts(self, words: StemmedText, types: Ints) -> Floats:
        """Return, for token types, the log of 1 plus how many of a thousand names have their stems."""
        stem = find_hashes(self.stems, mix(words.keys.stem[types]))
        return np.log1p(1000 * self.stem_share[stem] * (stem >= 0))

    def unmatchable(self, terminology: Terminology) -> Ints:
        """Return the concepts that no text can match, since each of their names has no word or too many."""
        words = self.keys.words[: len(terminology.name)]
        is_matchable = (words > 0) & (words <= MAX_WORDS)
        return np.flatnonzero(np.bincount(terminology.name_concept, is_matchable) == 0)


def _trimmed(words: StemmedText) -> tuple[Ints, Ints]:
    """Return the token span of each document from its first word to its last; one token if it has no word."""
    offsets = words.text.document_offsets
    word_tokens = np.append(words.word_tokens, offsets[-1])
    first = np.searchsorted(word_tokens, offsets[:-1])
    last = np.searchsorted(word_tokens, offsets[1:]) - 1
    has_word = first <= last
    start = np.where(has_word, word_tokens[first], offsets[:-1])
    return start, np.where(has_word, word_tokens[last] + 1, start + 1)


@dataclass(frozen=True)
class _Entries:
    """Entries of the index, in no order. Arrays are (entries,)."""

    bag: Ints
    string: Ints
    variant: Ints
    strength: Floats

    def __getitem__(self, rows: Ints | Mask) -> "_Entries":
        return _Entries(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "_Entries") -> "_Entries":
        return _Entries(*map(np.append, vars(self).values(), vars(other).values()))


def _name_words(words: StemmedText, bag: Ints, concept: Ints, is_source: Mask) -> NameWords:
    """List the words of the strings in the mask `is_source`."""
    string = value_row_ids(words.text.document_offsets)
    tokens = np.flatnonzero(~words.is_link & is_source[string])
    string = string[tokens]
    return NameWords(string, concept[string], words.stem[tokens], bag[string] - words.stem[tokens])


def _swapped_entries(words: NameWords, names: _Entries, concept: Ints) -> _Entries:
    """Make the entries that differ from `names` in one word. One that has the stems of a name is left out."""
    swaps = variants.swapped(words, names.bag, concept[names.string])
    variant = np.where(swaps.is_shortened, Variant.SHORTENED, Variant.SWAPPED)
    is_taken = find(distinct(names.bag), swaps.bag) >= 0
    return _Entries(swaps.bag, swaps.name, variant, swaps.strength)[~is_taken]


def _best_entries(entries: _Entries, keys: PhraseKeys, concept: Ints, scope: Ints) -> _Entries:
    """Sort entries by bag, and keep the best of those that are spelled alike for one concept.

    `keys`, `concept` and `scope` are those of the strings. Swapped wordings have no spelling, and so are all alike.
    """
    entries = entries[np.lexsort((-entries.strength, scope[entries.string], entries.variant, entries.bag))]
    spelling = np.where(entries.variant >= Variant.SWAPPED, 0, hash_pair(keys.cased, keys.exact)[entries.string])
    return entries[first_occurrence_indices(hash_pair(hash_pair(entries.bag, concept[entries.string]), spelling))]


def build_index(terminology: Terminology, wordnet: KnowledgeBase, more: Sequence[Wording] = ()) -> NameIndex:
    """Index a terminology's names and their other wordings, to which `more` are added."""
    names = terminology.name
    preferred = np.flatnonzero(terminology.scope == NameScope.PREFERRED)
    wordings = [*variants.respelled(names, wordnet.language), *variants.from_wordnet(names, preferred, wordnet), *more]
    strings = pa.concat_arrays([names, pa.array([wording.text for wording in wordings], pa.string())])
    name = np.append(np.arange(len(names)), [wording.name for wording in wordings]).astype(np.int32)
    variant = np.append(np.full(len(names), Variant.LISTED), [wording.variant for wording in wordings])
    strength = np.append(np.ones(len(names)), [wording.strength for wording in wordings])
    concept = terminology.name_concept[name]

    vocabulary = NameVocabulary.of(wordnet)
    with_a_token = pc.binary_join_element_wise(strings, ",", " ")
    words = vocabulary.read(prepare_texts(with_a_token, vocabulary.language))
    offsets = words.text.document_offsets
    start, stop = _trimmed(words)
    keys = PhraseKeys.of(words, start, stop)
    written = _Entries(row_sums(words.stem, offsets), np.arange(len(strings)), variant, strength)

    is_matchable = (keys.words > 0) & (keys.words <= MAX_WORDS)
    is_exact = is_matchable & (variant == Variant.LISTED) & (terminology.scope[name] <= NameScope.EXACT)
    name_words = _name_words(words, written.bag, concept, is_exact & (keys.words > 1) & ~keys.is_acronym)
    entries = written[is_matchable] + _swapped_entries(name_words, written[is_exact], concept)
    entries = _best_entries(entries, keys, concept, terminology.scope[name])

    entry_offsets = run_offsets(entries.bag)
    stems = distinct(words.stem)
    token_keys = words.text.tokens.per_token(words.text.spelling.key)
    return NameIndex(
        vocabulary=replace(vocabulary, stored=vocabulary.seen),
        stems=stems,
        stem_share=(
            np.bincount(find(stems, name_words.stem), minlength=len(stems)) / max(len(names), _MIN_NAMES)
        ).astype(np.float32),
        bags=entries.bag[entry_offsets[:-1]],
        entry_offsets=entry_offsets,
        string=entries.string.astype(np.int32),
        variant=entries.variant.astype(np.int8),
        strength=entries.strength.astype(np.float32),
        keys=keys,
        name=name,
        before=token_keys[start - 1] * (start > offsets[:-1]),
        after=token_keys.take(stop, mode="clip") * (stop < offsets[1:] - 1),
    )
