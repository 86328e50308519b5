"""Soft keyword matching: how closely the words of a text match those that name and describe each class.

A text that has several classes often shows each in one word, which the vector of the whole text blurs.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core.arrays import Floats, Ints, find, unit_rows
from ...core.hashing import hash_strings
from ...text.language import Language
from ...text.languages import ENGLISH
from ...text.prepared import prepare_texts
from ..sentences.features import Bag, Representation, Terms

_MOST_WORDS = 12_000  # of the corpus; each is read by the encoder
_READ_CHARACTERS = 2000  # of each text, to find those
_NEAR_KEYWORDS = 12  # that are kept for each word
_BLOCK_WORDS = 1000
_SOFT_MAX_POWER = 4  # the p-norm that stands in for a maximum, which a sparse product cannot take
# Chosen on the corpus gold of `several`, and on texts of Banking77 and AG News that were joined in twos and threes.
_COMMONEST_WORDS = 20
_NAME_WEIGHT = 2  # of a word of a class's name, where one of its description has 1
_WEIGHT_POWER = 1.5


def _words_of(texts: Sequence[str], language: Language) -> list[list[str]]:
    """Return the distinct words of each text, in lower case and without punctuation."""
    text = prepare_texts(list(texts), language)
    is_word = text.spelling.letter | text.spelling.digit
    folded = text.spelling.folded.to_pylist()
    by_text = np.split(text.tokens.type, text.document_offsets[1:-1])
    return [sorted({folded[word] for word in types[is_word[types]].tolist()}) for types in by_text]


def _class_keywords(
    names: Sequence[str], descriptions: Sequence[str], commonest: Collection[str], language: Language
) -> list[dict[str, float]]:
    """Weigh each class's words by how few classes have them.

    A function word counts only in a name, such as "why"; and one of the corpus's `commonest` only as all the name.
    """
    function_words = {*language.words.not_context, *ENGLISH.words.not_context}
    empty_words = function_words.intersection(commonest)
    counts = []
    for named, described in zip(_words_of(names, language), _words_of(descriptions, language), strict=True):
        words = {word for word in named if len(word) > 1 or not word.isascii()}
        in_name = dict.fromkeys(sorted(words - empty_words or words), _NAME_WEIGHT)
        in_description = [word for word in described if word in in_name or word not in function_words]
        counts.append(Counter(in_name) + Counter(in_description))
    classes_with = Counter(word for count in counts for word in count)
    return [{word: (times / classes_with[word]) ** _WEIGHT_POWER for word, times in count.items()} for count in counts]


def _nearest_keywords(
    words: list[str], keywords: Ints, language: Language, representation: Representation
) -> tuple[Ints, Floats]:
    """Return each word's nearest among the words at the indices `keywords`, and the squares of their similarities.

    A similarity is the larger of two cosines: of the words' vectors, and of their character n-grams.
    """
    text = prepare_texts(words, language)
    vectors = representation.encode(text).texts
    vectors = unit_rows(vectors - vectors.mean(axis=0) * vectors.any(axis=1, keepdims=True))
    letters = Terms.of_letters(text)
    spellings = Bag.fit(letters).weigh(letters)
    most = min(_NEAR_KEYWORDS, len(keywords))
    near = np.zeros((len(words), most), np.int32)
    closeness = np.zeros((len(words), most), np.float32)
    for first in range(0, len(words) if most else 0, _BLOCK_WORDS):
        block = slice(first, first + _BLOCK_WORDS)
        cosines = np.maximum(vectors[block] @ vectors[keywords].T, (spellings[block] @ spellings[keywords].T).toarray())
        cosines[np.arange(len(words))[block, None] == keywords] = 1
        near[block] = np.argpartition(cosines, -most, axis=1)[:, -most:]
        closeness[block] = np.square(np.take_along_axis(cosines, near[block], axis=1))
    return near, closeness


@dataclass(frozen=True)
class Keywords:
    """The weighted keywords of each class, and the corpus's common words with the keywords that are close to them."""

    words: Ints  # (words,) sorted hashes
    near: Ints  # (words, nearest) indices of keywords
    closeness: Floats  # (words, nearest) from 0 to 1
    keyword: Ints  # (entries,) these three give a keyword's weight in a class
    label: Ints
    weight: Floats

    @staticmethod
    def fit(
        names: Sequence[str],
        descriptions: Sequence[str],
        corpus: Sequence[str],
        language: Language,
        representation: Representation,
    ) -> "Keywords":
        """Take the keywords from each class's name and description, and compare them with the words of `corpus`."""
        excerpts = _words_of([text[:_READ_CHARACTERS] for text in corpus], language)
        frequency = Counter(word for words in excerpts for word in words)
        by_class = _class_keywords(names, descriptions, dict(frequency.most_common(_COMMONEST_WORDS)), language)
        keywords = sorted({word for weights in by_class for word in weights})
        words = sorted({*keywords, *dict(frequency.most_common(_MOST_WORDS))})
        index_of = {word: index for index, word in enumerate(words)}
        rows = np.array([index_of[word] for word in keywords], np.int64)
        near, closeness = _nearest_keywords(words or [""], rows, language, representation)
        keys = hash_strings(words or [""])
        order = np.argsort(keys)
        return Keywords(
            keys[order],
            near[order],
            closeness[order],
            find(rows, np.array([index_of[word] for weights in by_class for word in weights], np.int64)),
            np.repeat(np.arange(len(by_class)), list(map(len, by_class))),
            np.array([weight for weights in by_class for weight in weights.values()], np.float32),
        )

    def matches(self, terms: Terms, classes: int) -> tuple[Floats, Floats]:
        """Return (texts, classes) scores: the weighted share of a class's keywords that match, and the best match."""
        keywords = int(self.keyword.max(initial=-1)) + 1
        word = np.repeat(np.arange(len(self.words)), self.near.shape[1])
        powers = self.closeness.ravel() ** _SOFT_MAX_POWER
        by_word = sparse.csr_array((powers, (word, self.near.ravel())), shape=(len(self.words), keywords))
        matched = (terms.counts(self.words).sign() @ by_word).minimum(1)

        def weights(values: Floats) -> sparse.csr_array:
            return sparse.csr_array((values, (self.keyword, self.label)), shape=(keywords, classes), dtype=np.float32)

        highest = np.zeros(classes, np.float32)
        np.maximum.at(highest, self.label, self.weight)
        shares = weights(self.weight / np.bincount(self.label, self.weight)[self.label])
        coverage = matched.power(1 / _SOFT_MAX_POWER) @ shares
        best = (matched @ weights((self.weight / highest[self.label]) ** _SOFT_MAX_POWER)).minimum(1)
        return coverage.toarray().astype(np.float32), best.toarray().astype(np.float32) ** (1 / _SOFT_MAX_POWER)
