"""Word vectors: PPMI and truncated SVD (Levy, Goldberg and Dagan 2015) over WordNet and a corpus sample."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from ..core.arrays import Floats, Ints, unit_rows
from ..core.kernels.indexing import find_hashes
from ..core.machine import release_memory
from ..core.matrices import count_matrix, truncated_svd
from ..core.threads import run_in_parallel
from ..knowledge.database import NO_VERSION, KnowledgeBase
from ..knowledge.glosses import Glosses, build_relation_graph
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
_HALF_WEIGHT_FREQUENCY = 2e-4  # a word of this frequency has half the weight of a rare one (Arora, Liang and Ma 2017)
_CENTRE_SENTENCES = 20_000

# The step that a packed vector is rounded to, over its root mean square, by the word's rank in frequency.
# Chosen on the corpus gold of four-words and coarse, to change few answers.
_PACKING_RANKS = (3000, 12_000, 30_000, 100_000)
_PACKING_STEPS = (0.05, 0.25, 0.8, 1.4)


@dataclass(frozen=True)
class PackedVectors:
    """Word vectors as small integers, which compress well. The commonest words come first, and have finer steps."""

    word: Ints | None = None  # (words,) the index of each row's word
    step: Floats | None = None  # (words,) in half precision
    multiples: Ints | None = None  # (words, DIMENSIONS) of the step


@dataclass(frozen=True)
class WordVectors:
    """A vector and an IDF for each context word. Word 0 is padding: its vector is zero, and no text has it."""

    keys: Ints  # (words,) sorted hashes
    vectors: Floats  # (words, DIMENSIONS) centred, and shorter for common words
    idf: Floats  # (words,) log10(sentences / sentences with the word)
    centre: Floats | None = None  # (DIMENSIONS,) the mean of the corpus's L2-normalised sentence vectors
    stored: PackedVectors = field(default_factory=PackedVectors)  # in place of `vectors`, in an exported model's file

    def packed(self) -> "WordVectors":
        """Return a form of the vectors to store in little space. The rarer a word is, the more it is rounded."""
        order = np.argsort(self.idf, kind="stable")
        vectors = self.vectors[order]
        fineness = np.interp(np.arange(len(order)), _PACKING_RANKS, _PACKING_STEPS)
        step = (fineness * np.sqrt(np.mean(vectors**2, axis=1))).astype(np.float16)
        multiples = np.rint(vectors / np.maximum(step.astype(np.float32), 1e-12)[:, None]).clip(-127, 127)
        stored = PackedVectors(order.astype(np.int32), step, multiples.astype(np.int8))
        return replace(self, vectors=self.vectors[:0], stored=stored)

    def unpacked(self) -> "WordVectors":
        """Return the vectors ready for use, whether or not they were `packed`."""
        stored = self.stored
        if stored.word is None or stored.step is None or stored.multiples is None:
            return self
        row = np.argsort(stored.word)
        vectors = np.multiply(stored.multiples.take(row, axis=0), stored.step[row, None], dtype=np.float32)
        return replace(self, vectors=vectors, stored=PackedVectors())

    def words(
        self, text: Prepared, lexicon: Lexicon, type_form: Ints | None = None, excluded: Spans | None = None
    ) -> tuple[Ints, Ints]:
        """Return the vocabulary index and the token index of each context word outside `excluded`, in text order."""
        return words_among(self.keys, text, lexicon, type_form, excluded)

    def bags(self, text: Prepared, lexicon: Lexicon) -> sparse.csr_array:
        """Count each context word in each document, as a sparse (documents, words) matrix."""
        return _bags(self.keys, text, lexicon)


def words_among(
    keys: Ints, text: Prepared, lexicon: Lexicon, type_form: Ints | None = None, excluded: Spans | None = None
) -> tuple[Ints, Ints]:
    """Find the text's content words whose lemma hashes are in the sorted `keys`, outside the spans `excluded`.

    Return their indices in `keys` and their token indices.
    """
    hashes, is_context = context_words(text, lexicon, lexicon.forms_of(text) if type_form is None else type_form)
    word = text.tokens.per_token(np.where(is_context, find_hashes(keys, hashes), -1))
    if excluded:
        word[excluded.tokens()] = -1
    token = (word >= 0).nonzero()[0]
    return word[token], token


def _bags(keys: Ints, text: Prepared, lexicon: Lexicon) -> sparse.csr_array:
    word, token = words_among(keys, text, lexicon)
    return count_matrix(text.document[token], word, (len(text.documents), len(keys)))


def vocabulary(
    glosses: Glosses, sample: Prepared, lexicon: Lexicon, known: Ints | None = None, min_count: int = _MIN_COUNT
) -> Ints:
    """Choose the vocabulary: gloss words, `known` hashes, and sample words that occur at least `min_count` times.

    Return the sorted hashes of the most frequent of these, after a zero for padding, up to `MAX_WORDS` in all.
    """
    hashes = [] if known is None else [known]
    counts = [] if known is None else [np.full(len(known), _MIN_COUNT)]
    for text, weight in ((glosses.lemmas, _MIN_COUNT), (glosses.texts, _MIN_COUNT), (sample, 1)):
        keys, is_context = context_words(text, lexicon, lexicon.forms_of(text))
        hashes.append(keys[is_context])
        counts.append(weight * np.bincount(text.tokens.type, minlength=len(keys))[is_context])
    keys, inverse = np.unique(np.concatenate(hashes), return_inverse=True)
    count = np.bincount(inverse, np.concatenate(counts))
    commonest = np.argsort(-count, kind="stable")[: min(MAX_WORDS - 1, int((count >= min_count).sum()))]
    return np.concatenate([np.zeros(1, np.uint64), np.sort(keys[commonest])])


def window_counts(word: Ints, sentence: Ints, column: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """Count co-occurrences within a window of context words in one sentence, as a (words, columns) matrix.

    `word` and `sentence` are in text order. `column` maps each vocabulary index to its column, or to -1.
    """

    def count_part(words: Ints, sentences: Ints) -> sparse.csr_array:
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
    first, second = run_in_parallel(
        lambda: count_part(word[:middle], sentence[:middle]), lambda: count_part(word[middle:], sentence[middle:])
    )
    return first + second


def ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Convert co-occurrence counts to positive pointwise mutual information, with smoothed column frequencies."""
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
    """Count word co-occurrences within a gloss, and between a synset's lemmas and related synsets' glosses."""
    present = synsets.sign()
    within, across_links = run_in_parallel(
        lambda: present.T @ present, lambda: lemmas.T @ (build_relation_graph(wordnet) @ synsets)
    )
    return (within + 0.5 * (across_links + across_links.T)).tocsr()


def fit_vectors(wordnet: KnowledgeBase, lexicon: Lexicon, sample: Prepared, random_seed: int) -> WordVectors:
    """Fit word vectors by truncated SVD of the PPMI of co-occurrences in the glosses and in a corpus sample."""
    glosses = Glosses.of(wordnet)
    keys = vocabulary(
        glosses, sample, lexicon, min_count=_MIN_COUNT_ALONE if wordnet.version == NO_VERSION else _MIN_COUNT
    )
    lemmas = _bags(keys, glosses.lemmas, lexicon)
    synsets = lemmas + _bags(keys, glosses.texts, lexicon)
    word, token = words_among(keys, sample, lexicon)
    sentence = sample.sentence[token]
    del glosses, token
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

    relative_frequency = frequency / frequency.sum()
    weight = _HALF_WEIGHT_FREQUENCY / (_HALF_WEIGHT_FREQUENCY + relative_frequency)
    vectors = unit_rows(np.ascontiguousarray(left * singular**_SINGULAR_POWER, np.float32))
    vectors -= np.average(vectors, axis=0, weights=relative_frequency * weight).astype(np.float32)
    vectors *= weight.astype(np.float32)[:, None]
    return with_frequencies(
        keys, vectors, by_sentence(word, sentence, sample, len(keys)), synsets.sign().sum(axis=0), synsets.shape[0]
    )


def by_sentence(word: Ints, sentence: Ints, sample: Prepared, vocabulary_size: int) -> sparse.csr_array:
    """Return a (sentences, words) indicator matrix of the context words in each sentence of the sample."""
    return count_matrix(sentence, word, (len(sample.sentence_offsets) - 1, vocabulary_size)).sign()


def with_frequencies(
    keys: Ints, vectors: Floats, present: sparse.csr_array, extra_counts: Floats, extra_texts: float
) -> WordVectors:
    """Package vectors with each word's IDF and the mean sentence vector. Row 0 of `vectors` is zeroed in place.

    `present` is the sample's (sentences, words) indicator matrix. The IDF also counts `extra_texts` texts from outside
    the sample, in which the words have the document frequencies `extra_counts`.
    """
    vectors[0] = 0
    sentences = present.shape[0]
    idf = np.log10((sentences + extra_texts) / np.maximum(extra_counts + present.sum(axis=0), 1))
    subsample = present[:: sentences // _CENTRE_SENTENCES + 1]
    centre = unit_rows(subsample @ vectors).mean(axis=0).astype(np.float32) if sentences else None
    return WordVectors(keys, vectors, idf.astype(np.float32), centre)
