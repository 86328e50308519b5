"""What matching knows of each word: its stem, and how ordinary a word it is according to the wordnet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Floats, Ints, Mask, is_all_ascii, to_numpy_mask
from ...core.hashing import hash_strings, mix
from ...core.kernels.indexing import find_hashes
from ...core.parts_of_speech import ADJECTIVE, NOUN
from ...knowledge.database import KnowledgeBase
from ...knowledge.kinds import PERSON_FILE
from ...text.language import Language
from ...text.languages import ENGLISH, language_named
from ...text.prepared import Prepared
from ...text.spelling import Shape
from ...text.tokens import DASHES, HYPHENS
from .stemming import regular_singular, singular_and_stem

_ENGLISH_LINKS = ("of", "the", "in", "'s")
_LINKING_MARKS = (",", "(", ")", "/", ".", "'", "’", *HYPHENS, *DASHES)
_VERBAL_ENDING = re.compile(r"...(?:ed|ing|ly)$")
_MAX_CACHED = 2_000_000  # words


@dataclass(frozen=True)
class WordnetWords:
    """The single words of a wordnet, with what makes each a poor or a good name. Arrays are (words,)."""

    key: Ints  # the hash of its spelling; sorted
    commonness: Floats  # log(1 + its senses in lower case + their counts)
    noun_share: Floats  # of those senses and counts
    is_adjective: Mask
    bearers: Ints  # how many of the wordnet's people have it in their names
    irregular_form: pa.Array  # (irregular plurals,)
    irregular_lemma: pa.Array  # (irregular plurals,)

    @staticmethod
    def of(wordnet: KnowledgeBase) -> "WordnetWords":
        lemma_keys = hash_strings(wordnet.lemma)[wordnet.sense_entry]  # (senses,)
        people = wordnet.lemma.take(wordnet.sense_entry[wordnet.capitalised & (wordnet.supersense == PERSON_FILE)])
        name_keys = hash_strings(pc.split_pattern(people, "_").flatten())
        key = np.unique(np.concatenate([lemma_keys, name_keys]))
        word = np.searchsorted(key, lemma_keys)
        pos = wordnet.pos[wordnet.sense_entry]
        uses = (wordnet.count + 1) * ~wordnet.capitalised
        total = np.bincount(word, uses, len(key))
        is_plural = wordnet.pos[wordnet.exception_entry] == NOUN
        return WordnetWords(
            key,
            commonness=np.log1p(total).astype(np.float32),
            noun_share=((np.bincount(word, uses * (pos == NOUN), len(key)) + 1) / (total + 1)).astype(np.float32),
            is_adjective=np.bincount(word, pos == ADJECTIVE, len(key)) > 0,
            bearers=np.bincount(np.searchsorted(key, name_keys), minlength=len(key)).astype(np.int32),
            irregular_form=wordnet.exception_form.filter(is_plural),
            irregular_lemma=wordnet.lemma.take(wordnet.exception_entry[is_plural]),
        )

    @cached_property
    def singulars(self) -> dict[str, str]:
        """The singular of each irregular plural."""
        return dict(zip(self.irregular_form.to_pylist(), self.irregular_lemma.to_pylist(), strict=True))


@dataclass(frozen=True)
class WordKeys:
    """The hashes of some words' singulars and stems. Arrays are (words,)."""

    key: Ints  # the hash of its spelling; sorted
    singular: Ints
    stem: Ints
    wordnet_word: Ints  # the index in `WordnetWords` of it or its singular, or -1
    is_verbal: Mask  # whether it looks like a participle or an adverb

    @staticmethod
    def of(words: Sequence[str], language: Language, wordnet: WordnetWords) -> "WordKeys":
        """Compute the keys of distinct lower-case words."""
        singulars = [wordnet.singulars.get(word, word) for word in words]
        reduced = [singular_and_stem(word, language.code) for word in singulars]
        key = hash_strings(list(words))
        as_written = find_hashes(wordnet.key, key)
        as_singular = find_hashes(wordnet.key, hash_strings(list(map(regular_singular, singulars))))
        return WordKeys(
            key,
            singular=hash_strings([singular for singular, _ in reduced]),
            stem=hash_strings([stem for _, stem in reduced]),
            wordnet_word=np.where(as_singular >= 0, as_singular, as_written),
            is_verbal=np.array([language is ENGLISH and bool(_VERBAL_ENDING.search(word)) for word in words], bool),
        )[np.argsort(key)]

    def __getitem__(self, rows: Ints) -> "WordKeys":
        return WordKeys(*(column[rows] for column in vars(self).values()))

    def merged(self, new: "WordKeys") -> "WordKeys":
        """Return these words and some new ones, still sorted."""
        places = np.searchsorted(self.key, new.key)
        return WordKeys(*(np.insert(column, places, getattr(new, name)) for name, column in vars(self).items()))


@dataclass(frozen=True)
class StemmedText:
    """A text with the keys and traits of its token types.

    A *link* is a function word or a mark that may stand between the words of a name, such as "of" or a comma.
    """

    text: Prepared
    keys: WordKeys  # (types,)
    wordnet: WordnetWords

    @property
    def shape(self) -> Ints:
        """(types,) the `Shape` of each."""
        return self.text.spelling.shape

    @cached_property
    def cased_key(self) -> Ints:
        """(types,) the hash of each spelling with its case."""
        return hash_strings(self.text.tokens.spellings)

    def _matches(self, pattern: str, in_ascii: str) -> Mask:
        """Search each type for a regex. A Unicode class takes longer to compile than a sentence does to tag."""
        spellings = self.text.tokens.spellings
        return to_numpy_mask(pc.match_substring_regex(spellings, in_ascii if is_all_ascii(spellings) else pattern))

    @cached_property
    def is_mixed_case(self) -> Mask:
        """(types,) whether it has a capital after its first character, as acronyms and symbols do."""
        return self._matches(r".\p{Lu}", in_ascii=".[A-Z]")

    @cached_property
    def has_small_letters(self) -> Mask:
        """(types,) whether it has three small letters in a row, as no acronym does."""
        return self._matches(r"\p{Ll}{3}", in_ascii="[a-z]{3}")

    @cached_property
    def is_link(self) -> Mask:
        """(tokens,) mask of the links. A function word in capitals is none, unless a word beside it has them too."""
        text = self.text
        lists = text.language.words
        words = _ENGLISH_LINKS if text.language.code == ENGLISH.code else sorted(lists.prepositions | lists.determiners)
        is_link_type = text.spelling.among([*words, *_LINKING_MARKS])
        is_link = text.tokens.per_token(is_link_type)
        shouted = text.tokens.where(is_link_type & (self.shape == Shape.CAPITALS))
        is_link[shouted] = False
        for step in (-1, 1):
            beside = np.clip(shouted + step, 0, len(text.tokens) - 1)
            is_beside = (text.sentence[beside] == text.sentence[shouted]) & (beside != shouted)
            is_link[shouted] |= is_beside & (self.shape[text.tokens.type[beside]] == Shape.CAPITALS)
        return is_link

    @cached_property
    def word_tokens(self) -> Ints:
        """The tokens that are no links."""
        return np.flatnonzero(~self.is_link)

    @cached_property
    def is_content(self) -> Mask:
        """(types,) whether it starts with a letter, and is no stop word."""
        spelling = self.text.spelling
        return spelling.letter & ~spelling.among(sorted(self.text.language.words.not_context))

    @cached_property
    def stem(self) -> Ints:
        """(tokens,) the hash of each token's stem, or 0 for a link. A phrase's *bag* is the sum of these."""
        return self.text.tokens.per_token(mix(self.keys.stem)) * ~self.is_link

    def trait(self, values: Floats | Ints | Mask, types: Ints, default: float) -> Floats:
        """Look up token types in a column of `WordnetWords`, with `default` for words that the wordnet lacks."""
        word = self.keys.wordnet_word[types]
        known = values[word] if len(values) else default
        return np.where(word >= 0, known, default).astype(np.float32)


@dataclass(frozen=True)
class NameVocabulary:
    """The words of a terminology and of the wordnet. Their stems are stored, so a newer stemmer changes no match."""

    language_name: str
    wordnet: WordnetWords
    stored: WordKeys

    @staticmethod
    def of(wordnet: KnowledgeBase) -> "NameVocabulary":
        words = WordnetWords.of(wordnet)
        return NameVocabulary(wordnet.language.name, words, WordKeys.of([], wordnet.language, words))

    @property
    def language(self) -> Language:
        return language_named(self.language_name)

    @property
    def seen(self) -> WordKeys:
        """The stored words, and those that `read` has met since in this process."""
        return vars(self).get("_seen", self.stored)

    def read(self, text: Prepared) -> StemmedText:
        """Look up the token types of a text. Only words that this process has not met are stemmed."""
        seen = self.seen if len(self.seen.key) < _MAX_CACHED else self.stored
        is_new = find_hashes(seen.key, text.spelling.key) < 0
        if is_new.any():
            new_words = pc.unique(text.spelling.folded.filter(is_new)).to_pylist()
            seen = seen.merged(WordKeys.of(new_words, self.language, self.wordnet))
            vars(self)["_seen"] = seen
        return StemmedText(text, seen[find_hashes(seen.key, text.spelling.key)], self.wordnet)
