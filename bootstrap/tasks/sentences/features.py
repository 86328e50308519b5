"""Representations of texts as terms and vectors, and the features that are built from them for a text or a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from scipy import sparse

from ...analysis.lexicon import Lexicon
from ...analysis.vectors import MAX_WORDS, WordVectors
from ...core.arrays import Floats, Ints, find, offsets_of, ranges, strings_from, unit_rows, value_row_ids
from ...core.hashing import hash_pair, hash_strings
from ...core.matrices import count_matrix
from ...core.parts_of_speech import ADJECTIVE, ADVERB
from ...evidence.encoder.network import Network
from ...storage.parts import column_matrix, matrix_column
from ...text.prepared import Prepared, prepare_texts
from .comparison import Relations, TextWords, align, overlap_measures, word_weights
from .tables import CLASSIFY, ENTAILMENT, Items

_MAX_WORD_LETTERS = 30  # a longer word is truncated before its character n-grams are taken

# Features are a table with a row for each item. `TERMS` and `LETTERS` list hashes; other columns are dense blocks.
TERMS = "terms"
LETTERS = "letters"
MEASURES = "measures"  # the block of a pair's scalar similarities
_ONLY_FIRST, _ONLY_SECOND, _SECOND = range(1, 4)  # hash salts, for the side of a pair that has a term


@dataclass(frozen=True)
class Encoded:
    """The vectors of documents and of their tokens: L2-normalised, or zero if unknown. A `Bag` gives sparse ones."""

    texts: Any  # (documents, dimensions)
    words: Any  # (tokens, dimensions)


class Representation(Protocol):
    """A way to turn texts into vectors."""

    def encode(self, text: Prepared) -> Encoded:
        """Encode each document of `text`, independently of the other documents."""


def token_keys(text: Prepared) -> Ints:
    """Return the hash of each token's case-folded spelling."""
    return text.tokens.per_token(text.spelling.key)


def sum_by_document(text: Prepared, words: Floats, weights: Floats | None = None) -> Floats:
    """Sum the (tokens, dimensions) vectors `words` within each document, with optional weights for the tokens."""
    values = np.ones(len(words), np.float32) if weights is None else weights.astype(np.float32)
    shape = len(text.documents), len(words)
    return sparse.csr_array((values, np.arange(len(words)), text.document_offsets), shape=shape) @ words


def max_by_document(text: Prepared, words: Floats) -> Floats:
    """Max-pool the (tokens, dimensions) vectors `words` within each document. An empty document gets zeros."""
    pooled = np.zeros((len(text.documents), words.shape[1]), np.float32)
    for document, (first, stop) in enumerate(pairwise(text.document_offsets.tolist())):
        if stop > first:
            pooled[document] = words[first:stop].max(axis=0)
    return pooled


@dataclass(frozen=True)
class Terms:
    """The hashed terms of some texts, as parallel arrays of (text, term) occurrences. A term may recur in a text."""

    row: Ints  # (occurrences,) the index of the text
    key: Ints  # (occurrences,) the hash of the term
    rows: int  # the number of texts

    @staticmethod
    def of(text: Prepared) -> "Terms":
        """Return the unigrams and bigrams of each document."""
        keys = token_keys(text)
        document = text.document
        inner = np.flatnonzero(document[1:] == document[:-1])
        pairs = Terms(document[inner], hash_pair(keys[inner], keys[inner + 1]), len(text.documents))
        return Terms(document, keys, len(text.documents)) + pairs

    @staticmethod
    def of_letters(text: Prepared) -> "Terms":
        """Return the character 3-grams and 4-grams of each document's words, which relate "declined" to "decline"."""
        words = [f" {word[:_MAX_WORD_LETTERS]} " for word in text.spelling.folded.to_pylist()]
        ngrams = [[word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1)] for word in words]
        counts = np.array([len(grams) for grams in ngrams], np.int64) * text.spelling.letter
        keys = hash_strings([gram for grams, count in zip(ngrams, counts, strict=True) if count for gram in grams])
        token_counts = text.tokens.per_token(counts)
        indices = ranges(text.tokens.per_token(offsets_of(counts)[:-1]), token_counts)
        return Terms(np.repeat(text.document, token_counts), keys[indices], len(text.documents))

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(np.concatenate([self.row, other.row]), np.concatenate([self.key, other.key]), self.rows)

    def counts(self, keys: Ints) -> sparse.csr_array:
        """Return the (texts, keys) matrix of term frequencies for a sorted vocabulary of hashes."""
        column = find(keys, self.key)
        return count_matrix(self.row[column >= 0].astype(np.int32), column[column >= 0], (self.rows, len(keys)))


def stems(text: Prepared) -> Terms:
    """Return the Snowball stems of each document's words, leaving out function words unless they are in capitals."""
    from nltk.stem.snowball import EnglishStemmer  # slow to import

    spelling = text.spelling
    stemmer = EnglishStemmer()
    is_acronym = np.array([len(word) > 1 and word.isupper() for word in text.tokens.spellings.to_pylist()], bool)
    is_useful = (spelling.letter | spelling.digit) & (is_acronym | ~spelling.among(text.language.words.not_context))
    keys = hash_strings([stemmer.stem(word) for word in spelling.folded.to_pylist()])
    token = np.flatnonzero(is_useful[text.tokens.type])
    return Terms(text.document[token], keys[text.tokens.type[token]], len(text.documents))


@dataclass(frozen=True)
class Bag:
    """A bag-of-words vocabulary, with the TF-IDF weighting `(1 + log10 tf) · log10((1 + N) / df)`."""

    keys: Ints  # (terms,) sorted hashes
    idf: Floats  # (terms,)

    @staticmethod
    def fit(terms: Terms, fewest_rows: int = 1, most: int = MAX_WORDS) -> "Bag":
        """Keep the `most` terms of highest document frequency, among those in at least `fewest_rows` texts."""
        keys = np.unique(terms.key)
        frequency = np.bincount(terms.counts(keys).indices, minlength=len(keys))
        kept = np.sort(np.argsort(-frequency, kind="stable")[: min(most, np.count_nonzero(frequency >= fewest_rows))])
        return Bag(keys[kept], np.log10((1 + terms.rows) / frequency[kept]).astype(np.float32))

    def weigh(self, terms: Terms) -> sparse.csr_array:
        """Return the L2-normalised (texts, terms) TF-IDF matrix."""
        bags = terms.counts(self.keys)
        bags.data = (1 + np.log10(bags.data)) * self.idf[bags.indices]
        bags.data /= np.repeat(np.sqrt(bags.power(2).sum(axis=1)), np.diff(bags.indptr))
        return bags

    def encode(self, text: Prepared) -> Encoded:
        tokens = Terms(np.arange(len(text.tokens)), token_keys(text), len(text.tokens))
        return Encoded(self.weigh(Terms.of(text)), tokens.counts(self.keys))


@dataclass(frozen=True)
class LatentTopics:
    """Latent semantic analysis: a truncated SVD that maps TF-IDF vectors to dense ones."""

    bag: Bag
    axes: Floats  # (terms, topics)

    @staticmethod
    def fit(bag: Bag, terms: Terms, most: int, dtype: type[np.floating[Any]]) -> "LatentTopics":
        """Find at most `most` topics in these texts, and keep their axes as `dtype`."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        count = min(most, len(bag.keys), terms.rows)
        axes = randomized_svd(bag.weigh(terms), count, random_state=0)[2].T if count else np.zeros((len(bag.keys), 0))
        return LatentTopics(bag, np.ascontiguousarray(axes, dtype))

    def __call__(self, terms: Terms) -> Floats:
        """Return the L2-normalised (texts, topics) vectors."""
        return unit_rows(self.bag.weigh(terms) @ self.axes.astype(np.float32, copy=False))


@dataclass(frozen=True)
class CorpusVectors:
    """A representation by static word vectors, from a run's corpus or from WordNet. Function words have none."""

    lexicon: Lexicon
    vectors: WordVectors

    def rows(self, text: Prepared) -> Ints:
        """Return each token's row in the table of word vectors. Row 0 is the zero vector."""
        word, token = self.vectors.words(text, self.lexicon)
        rows = np.zeros(len(text.tokens), np.int32)
        rows[token] = word
        return rows

    def encode(self, text: Prepared) -> Encoded:
        words = self.vectors.vectors[self.rows(text)]
        return Encoded(unit_rows(sum_by_document(text, words)), unit_rows(words))


@dataclass(frozen=True)
class EncoderVectors:
    """A representation by the hidden states of a Transformer encoder."""

    network: Network

    def encode(self, text: Prepared) -> Encoded:
        ends = text.tokens.end
        written = strings_from(offsets_of(np.diff(ends, prepend=0)), text.data).to_pylist()
        texts = [written[first:stop] for first, stop in pairwise(text.document_offsets.tolist())]
        embedded = self.network.embed_words([[words[0].lstrip(), *words[1:]] if words else [] for words in texts])
        return Encoded(embedded.passages, embedded.spans)


def block_names(features: pa.Table) -> list[str]:
    """Return the names of the dense columns of a table of features."""
    return [name for name in features.column_names if name not in (TERMS, LETTERS)]


def terms_of(features: pa.Table, column: str = TERMS) -> Terms:
    """Read a column of hashed terms from a table of features."""
    lists = features[column].combine_chunks()
    return Terms(value_row_ids(offsets_of(lists.value_lengths().to_numpy())), lists.flatten().to_numpy(), len(features))


def term_digests(features: pa.Table) -> Ints:
    """Return a hash of each text's terms, by which a table of features tells equal texts; zero if it has none."""
    terms = terms_of(features)
    digests = np.zeros(len(features), np.uint64)
    np.add.at(digests, terms.row, terms.key)
    return digests


def block_of(features: pa.Table, name: str) -> Floats:
    """Read a dense column from a table of features, as an (items, dimensions) float32 matrix."""
    return column_matrix(features[name]).astype(np.float32, copy=False)


def as_lists(rows: Sequence[Ints]) -> pa.Array:
    """Convert a sequence of arrays to an Arrow column of lists."""
    offsets = offsets_of(np.array([len(row) for row in rows], np.int64))
    return pa.LargeListArray.from_arrays(offsets, np.concatenate(rows))


def by_row(terms: Terms) -> list[Ints]:
    """Return an array of term hashes for each text."""
    order = np.argsort(terms.row, kind="stable")
    return np.split(terms.key[order], np.cumsum(np.bincount(terms.row, minlength=terms.rows))[:-1])


def _differences(one: TextWords, other: TextWords, directed: bool) -> Ints:
    """Hash the lemmas that only one text of a pair has, both singly and crossed with those that only the other has."""
    first = np.array(one.lacking_in(other), np.uint64)
    second = np.array(other.lacking_in(one), np.uint64)
    left = np.repeat(first, len(second))
    right = np.tile(second, len(first))
    crossed = hash_pair(left, right) if directed else hash_pair(np.minimum(left, right), np.maximum(left, right))
    return np.concatenate(
        [hash_pair(first, _ONLY_FIRST), hash_pair(second, _ONLY_SECOND if directed else _ONLY_FIRST), crossed]
    )


@dataclass(frozen=True)
class Featuriser:
    """Computes the features of texts or pairs. Those for paraphrase and similarity are symmetric in the two texts."""

    task: str
    representations: dict[str, Representation]  # the dense ones, by name
    bag: bool  # whether to use the words themselves, and for pairs their overlap
    vectors: CorpusVectors  # for the weights of words
    relations: Relations
    spells: bool = False  # whether single texts get the character n-grams `LETTERS`, which only `Descriptions` read

    def __call__(self, items: Items) -> pa.Table:
        return pa.concat_tables(map(self._chunk, items.chunks()))

    def _chunk(self, items: Items) -> pa.Table:
        texts, indices = items.distinct()
        text = prepare_texts(texts, self.vectors.lexicon.language)
        encoded = {name: representation.encode(text) for name, representation in self.representations.items()}
        terms, blocks = (self._single if self.task == CLASSIFY else self._paired)(text, indices, encoded)
        columns = {name: matrix_column(np.ascontiguousarray(block, np.float32)) for name, block in blocks.items()}
        hashed = {TERMS: terms}
        if self.spells:
            letters = by_row(Terms.of_letters(text))
            hashed[LETTERS] = [letters[index] for index in indices[0]]
        nothing = [np.zeros(0, np.uint64)] * len(items)
        return pa.table({name: as_lists(rows if self.bag else nothing) for name, rows in hashed.items()} | columns)

    def _single(
        self, text: Prepared, indices: Ints, encoded: dict[str, Encoded]
    ) -> tuple[list[Ints], dict[str, Floats]]:
        blocks = {}
        terms = by_row(Terms.of(text))
        lexicon = self.vectors.lexicon
        form = lexicon.forms_of(text)[text.tokens.type]
        modifier_probability = lexicon.prior[:, [ADJECTIVE, ADVERB]].sum(axis=1)[form] * (form >= 0)
        weights = modifier_probability * word_weights(text, lexicon, self.vectors.vectors)
        for name, vectors in encoded.items():
            blocks[f"{name}.text"] = vectors.texts[indices[0]]
            # Either extreme alone would mostly tell the text's length.
            blocks[f"{name}.extremes"] = (max_by_document(text, vectors.words) - max_by_document(text, -vectors.words))[
                indices[0]
            ]
            blocks[f"{name}.modifiers"] = unit_rows(sum_by_document(text, vectors.words, weights))[indices[0]]
        return [terms[index] for index in indices[0]], blocks

    def _paired(
        self, text: Prepared, indices: Ints, encoded: dict[str, Encoded]
    ) -> tuple[list[Ints], dict[str, Floats]]:
        directed = self.task == ENTAILMENT
        blocks = {}
        sided = []  # (pairs, measures, 2) blocks, with a value for each text of the pair
        symmetric = []
        terms = []
        weights = word_weights(text, self.vectors.lexicon, self.vectors.vectors)
        for name, vectors in encoded.items():
            one, other = vectors.texts[indices]
            blocks[f"{name}.difference"] = np.abs(one - other)
            blocks[f"{name}.product"] = one * other
            symmetric += [np.vecdot(one, other), np.linalg.norm(one - other, axis=1)]
            if directed:
                blocks[f"{name}.change"] = other - one
            if self.bag:
                measures, unmatched = align(text, vectors.words, weights, indices)
                first, second = unmatched / np.sqrt(1 + np.vecdot(unmatched, unmatched))[..., None]
                sided.append(measures)
                symmetric.append(np.vecdot(first, second))
                blocks[f"{name}.unmatched"] = np.hstack([first, second]) if directed else first + second
                blocks[f"{name}.swapped"] = first * second
        if self.bag:
            words = TextWords.of(text, self.relations)
            text_terms = by_row(Terms.of(text))
            sided.append(
                np.array([overlap_measures(words[one], words[other], self.relations) for one, other in indices.T])
            )
            terms = [_differences(words[one], words[other], directed) for one, other in indices.T]
            if directed:
                with_second = zip(terms, indices[1], strict=True)
                terms = [np.append(keys, hash_pair(text_terms[other], _SECOND)) for keys, other in with_second]
        sided = [(block if directed else np.sort(block, axis=2)).reshape(len(block), -1) for block in sided]
        return terms, blocks | {MEASURES: np.column_stack([*sided, *symmetric])}
