"""Word vectors: PPMI and truncated SVD (Levy, Goldberg and Dagan 2015) over WordNet and a corpus sample."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import Array, ranges, unit_rows
from ..core.kernels.indexing import find_hashes
from ..core.machine import release_memory
from ..core.matrices import count_matrix, truncated_svd
from ..core.threads import side_by_side
from ..knowledge.database import NO_VERSION, KnowledgeBase
from ..knowledge.glosses import Glosses, related
from ..text.prepared import Prepared
from ..text.tokens import Spans
from .lexicon import Lexicon, context_words

DIMENSIONS = 160  # on the tuning data as good as 200, and tagging pays for each
MAX_WORDS = 1 << 18

# Chosen on semeval2007, semeval2015 and the coarse corpus.
_MIN_COUNT = 5  # in the corpus, for a word that WordNet does not use
_MIN_COUNT_ALONE = 2  # with no dictionary, where a definition's rare words have no other source
_CONTEXT_WORDS = 20_000  # the commonest words are the columns of the matrix
_WINDOW = 5
_CONTEXT_SMOOTHING = 0.75
_SINGULAR_POWER = 0.25
_COMMON = 2e-4  # a word of this frequency has half the weight of a rare one (Arora, Liang and Ma 2017)
_CENTRE_SENTENCES = 20_000


@dataclass(frozen=True)
class WordVectors:
    """A vector and an IDF for each context word. Word 0 is padding: its vector is zero, and no text has it."""

    keys: Array  # (words,) sorted hashes
    vectors: Array  # (words, DIMENSIONS) centred, and shorter for common words
    idf: Array  # (words,) log10(sentences / sentences with the word)
    centre: Array | None = None  # (DIMENSIONS,) the mean of the corpus's sentences, each of length one

    def words(
        self, text: Prepared, lexicon: Lexicon, type_form: Array | None = None, but: Spans | None = None
    ) -> tuple[Array, Array]:
        """The context words of a text outside these spans, in order, and the token of each."""
        return words_among(self.keys, text, lexicon, type_form, but)

    def bags(self, text: Prepared, lexicon: Lexicon) -> sparse.csr_array:
        """(documents, words): how often each document has each context word."""
        return _bags(self.keys, text, lexicon)


def words_among(
    keys: Array, text: Prepared, lexicon: Lexicon, type_form: Array | None = None, but: Spans | None = None
) -> tuple[Array, Array]:
    hashes, useful = context_words(text, lexicon, lexicon.forms_of(text) if type_form is None else type_form)
    word = text.tokens.each(np.where(useful, find_hashes(keys, hashes), -1))
    if but is not None:
        word[ranges(but.start, but.stop - but.start)] = -1
    token = np.flatnonzero(word >= 0)
    return word[token], token


def _bags(keys: Array, text: Prepared, lexicon: Lexicon) -> sparse.csr_array:
    word, token = words_among(keys, text, lexicon)
    return count_matrix(text.document[token], word, (len(text.documents), len(keys)))


def vocabulary(
    glosses: Glosses, sample: Prepared, lexicon: Lexicon, known: Array | None = None, least: int = _MIN_COUNT
) -> Array:
    """The sorted hashes of the words of the glosses, the `known` ones, and those that the sample has `least` times."""
    hashes, counts = ([], []) if known is None else ([known], [np.full(len(known), _MIN_COUNT)])
    for text, weight in ((glosses.lemmas, _MIN_COUNT), (glosses.texts, _MIN_COUNT), (sample, 1)):
        keys, useful = context_words(text, lexicon, lexicon.forms_of(text))
        hashes.append(keys[useful])
        counts.append(weight * np.bincount(text.tokens.type, minlength=len(keys))[useful])
    keys, inverse = np.unique(np.concatenate(hashes), return_inverse=True)
    count = np.bincount(inverse, np.concatenate(counts))
    commonest = np.argsort(-count, kind="stable")[: min(MAX_WORDS - 1, int((count >= least).sum()))]
    return np.concatenate([np.zeros(1, np.uint64), np.sort(keys[commonest])])


def window_counts(word: Array, sentence: Array, column: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each word has each column's word near it in a sentence. The words are in text order."""

    def of_stretch(words: Array, sentences: Array) -> sparse.csr_array:
        counts = sparse.csr_array(shape, dtype=np.float32)
        for step in range(1, _WINDOW + 1):
            together = sentences[step:] == sentences[:-step]
            left = words[:-step][together]
            right = words[step:][together]
            rows = np.concatenate([left, right])
            columns = column[np.concatenate([right, left])]
            counts += count_matrix(rows[columns >= 0], columns[columns >= 0], shape)
        return counts

    middle = np.searchsorted(sentence, sentence[len(sentence) // 2]) if len(sentence) else 0
    first, second = side_by_side(
        lambda: of_stretch(word[:middle], sentence[:middle]), lambda: of_stretch(word[middle:], sentence[middle:])
    )
    return first + second


def ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Positive pointwise mutual information, with smoothed column frequencies."""
    row_sums = counts.sum(axis=1)
    column_weights = counts.sum(axis=0) ** _CONTEXT_SMOOTHING
    values = np.repeat(row_sums / column_weights.sum(), np.diff(counts.indptr))
    values *= column_weights[counts.indices]  # the expected counts. The rest is in place too, to save memory
    np.log(np.divide(counts.data, values, out=values), out=values).clip(0, out=values)
    cells = values.astype(np.float32, copy=False), counts.indices.copy(), counts.indptr.copy()
    result = sparse.csr_array(cells, shape=counts.shape)
    result.eliminate_zeros()
    return result


def _gloss_counts(wordnet: KnowledgeBase, lemmas: sparse.csr_array, synsets: sparse.csr_array) -> sparse.csr_array:
    """How often two words are in one gloss, or one names a synset that is linked to a gloss with the other."""
    present = synsets.sign()
    within, across_links = side_by_side(lambda: present.T @ present, lambda: lemmas.T @ (related(wordnet) @ synsets))
    return (within + 0.5 * (across_links + across_links.T)).tocsr()


def fit_vectors(wordnet: KnowledgeBase, lexicon: Lexicon, sample: Prepared, random_seed: int) -> WordVectors:
    glosses = Glosses.of(wordnet)
    keys = vocabulary(glosses, sample, lexicon, least=_MIN_COUNT_ALONE if wordnet.version == NO_VERSION else _MIN_COUNT)
    lemmas = _bags(keys, glosses.lemmas, lexicon)
    synsets = lemmas + _bags(keys, glosses.texts, lexicon)
    word, token = words_among(keys, sample, lexicon)
    sentence = sample.sentence[token]
    frequency = synsets.sum(axis=0) + np.bincount(word, minlength=len(keys))
    columns = np.argsort(-frequency, kind="stable")[:_CONTEXT_WORDS]
    column = np.full(len(keys), -1, np.int32)
    column[columns] = np.arange(len(columns))

    counts = _gloss_counts(wordnet, lemmas, synsets)[:, columns]
    counts += window_counts(word, sentence, column, counts.shape)
    release_memory()  # this is the peak of a whole `grow`
    dimensions = min(DIMENSIONS, len(columns))
    counts = ppmi(counts)
    left, singular, _ = truncated_svd(counts, dimensions, 2, random_seed)

    share = frequency / frequency.sum()
    weight = _COMMON / (_COMMON + share)
    vectors = unit_rows(np.ascontiguousarray(left * singular**_SINGULAR_POWER, np.float32))
    vectors -= np.average(vectors, axis=0, weights=share * weight).astype(np.float32)
    vectors *= weight.astype(np.float32)[:, None]
    return with_frequencies(
        keys, vectors, by_sentence(word, sentence, sample, len(keys)), synsets.sign().sum(axis=0), synsets.shape[0]
    )


def by_sentence(word: Array, sentence: Array, sample: Prepared, words: int) -> sparse.csr_array:
    """(sentences, words) flags."""
    return count_matrix(sentence, word, (len(sample.sentence_offsets) - 1, words)).sign()


def with_frequencies(
    keys: Array, vectors: Array, present: sparse.csr_array, in_others: Array, others: float
) -> WordVectors:
    """The vectors with their IDF and centre. `present` is `by_sentence`; `in_others` counts in so many other texts."""
    vectors[0] = 0
    sentences = present.shape[0]
    idf = np.log10((sentences + others) / np.maximum(in_others + present.sum(axis=0), 1))
    spread = present[:: sentences // _CENTRE_SENTENCES + 1]
    centre = unit_rows(spread @ vectors).mean(axis=0).astype(np.float32) if sentences else None
    return WordVectors(keys, vectors, idf.astype(np.float32), centre)
