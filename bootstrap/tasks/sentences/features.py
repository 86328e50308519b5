"""Representations of texts as terms and vectors, and the features that are built from them for a text or a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...analysis.lexicon import Lexicon
from ...analysis.vectors import MAX_WORDS, WordVectors
from ...core.arrays import (
    Floats,
    Ints,
    distinct,
    offsets_of,
    ranges,
    stable_order,
    string_buffers,
    strings_from,
    unit_rows,
    value_row_ids,
)
from ...core.hashing import hash_pair, hash_strings
from ...core.kernels.classifying import count_cells, hash_ngrams, look_up
from ...core.kernels.scoring import weighted_sums
from ...core.matrices import product
from ...core.parts_of_speech import ADJECTIVE, ADVERB
from ...evidence.encoder.network import Network
from ...storage.parts import column_matrix, matrix_column
from ...text.prepared import Prepared, prepare_texts
from .comparison import Relations, TextWords, align, overlap_measures, word_weights
from .sections import PooledVectors, Sections
from .tables import CLASSIFY, ENTAILMENT, Items

_MAX_WORD_LETTERS = 30  # a longer word is truncated before its character n-grams are taken
_NGRAM_SIZES = (3, 4)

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


@dataclass(frozen=True)
class Terms:
    """The hashed terms of some texts, as parallel arrays of (text, term) occurrences. A term may recur in a text."""

    row: Ints  # (occurrences,) the index of the text
    key: Ints  # (occurrences,) the hash of the term
    rows: int  # the number of texts

    @staticmethod
    def none(rows: int) -> "Terms":
        """Return so many texts with no terms."""
        return Terms(np.zeros(0, np.int32), np.zeros(0, np.uint64), rows)

    @staticmethod
    def of(text: Prepared) -> "Terms":
        """Return the unigrams and bigrams of each document."""
        keys = token_keys(text)
        document = text.document
        inner = np.flatnonzero(document[1:] == document[:-1])
        pairs = Terms(document[inner], hash_pair(keys[inner], keys[inner + 1]), len(text.documents))
        return Terms(document, keys, len(text.documents)) + pairs

    @staticmethod
    def of_spellings(text: Prepared) -> "Terms":
        """Return the character n-grams of each token type that is a word, with a row for each type and in its order."""
        words = np.flatnonzero(text.spelling.letter).astype(np.int32)
        truncated = pc.utf8_slice_codeunits(text.spelling.folded.take(words), 0, _MAX_WORD_LETTERS)
        padded = pc.binary_join_element_wise(" ", truncated, " ", "")
        word, keys = hash_ngrams(*string_buffers(padded), _NGRAM_SIZES)
        return Terms(words[word], keys, len(text.spelling.key))

    @staticmethod
    def of_letters(text: Prepared) -> "Terms":
        """Return the character 3-grams and 4-grams of each document's words, which relate "declined" to "decline"."""
        spellings = Terms.of_spellings(text)
        counts = np.bincount(spellings.row, minlength=spellings.rows)
        token_counts = text.tokens.per_token(counts)
        indices = ranges(text.tokens.per_token(offsets_of(counts)[:-1]), token_counts)
        return Terms(np.repeat(text.document, token_counts), spellings.key[indices], len(text.documents))

    def __add__(self, other: "Terms") -> "Terms":
        return Terms(np.concatenate([self.row, other.row]), np.concatenate([self.key, other.key]), self.rows)

    def counts(self, keys: Ints) -> sparse.csr_array:
        """Return the (texts, keys) matrix of term frequencies for a sorted vocabulary of hashes."""
        shape = self.rows, len(keys)
        return sparse.csr_array(count_cells(self.row, look_up(keys, self.key), shape), shape=shape)

    def as_lists(self) -> pa.Array:
        """Return an Arrow column with the list of each text's terms."""
        offsets = offsets_of(np.bincount(self.row, minlength=self.rows))
        return pa.LargeListArray.from_arrays(offsets, self.key[stable_order(self.row)])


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
        keys = distinct(terms.key)
        frequency = np.bincount(terms.counts(keys).indices, minlength=len(keys))
        kept = np.sort(np.argsort(-frequency, kind="stable")[: min(most, np.count_nonzero(frequency >= fewest_rows))])
        return Bag(keys[kept], np.log10((1 + terms.rows) / frequency[kept]).astype(np.float32))

    def weigh(self, terms: Terms) -> sparse.csr_array:
        """Return the L2-normalised (texts, terms) TF-IDF matrix."""
        bags = terms.counts(self.keys)
        bags.data = (1 + np.log10(bags.data)) * self.idf[bags.indices]
        row = value_row_ids(bags.indptr)
        bags.data /= np.sqrt(np.bincount(row, np.square(bags.data))).astype(np.float32)[row]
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

    def widened(self) -> "LatentTopics":
        """Return a copy with float32 axes, which need no converting at each call."""
        return replace(self, axes=self.axes.astype(np.float32))

    def __call__(self, terms: Terms) -> Floats:
        """Return the L2-normalised (texts, topics) vectors."""
        return unit_rows(product(self.bag.weigh(terms), self.axes))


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

    def _sums(self, text: Prepared, rows: Ints) -> Floats:
        return weighted_sums(text.document_offsets, rows, np.ones(len(rows)), self.vectors.vectors, unit=True)

    def of_documents(self, text: Prepared) -> Floats:
        """Return the L2-normalised sum of each document's word vectors."""
        return self._sums(text, self.rows(text))

    def encode(self, text: Prepared) -> Encoded:
        rows = self.rows(text)
        return Encoded(self._sums(text, rows), unit_rows(self.vectors.vectors[rows]))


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
    lists = features[column].chunk(0) if features[column].num_chunks == 1 else features[column].combine_chunks()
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


def _as_terms(rows: Sequence[Ints]) -> Terms:
    lengths = np.array([len(row) for row in rows], np.int64)
    return Terms(value_row_ids(offsets_of(lengths)), np.concatenate(rows), len(rows))


class _GrowingLists:
    """Collects the terms of sections, batch by batch, in one buffer. Joining arrays would hold them all twice."""

    def __init__(self) -> None:
        self._keys = bytearray()
        self._lengths: list[Ints] = []

    def extend(self, terms: Terms) -> None:
        lists = terms.as_lists()
        self._keys += lists.values.to_numpy().tobytes()
        self._lengths.append(lists.value_lengths().to_numpy())

    def column(self, offsets: Ints) -> pa.Array:
        """Return the list of each text's terms, given the texts' `offsets` among the sections."""
        section_offsets = offsets_of(np.concatenate(self._lengths))
        return pa.LargeListArray.from_arrays(section_offsets[offsets], np.frombuffer(self._keys, np.uint64))


def _dense_columns(blocks: dict[str, Floats]) -> dict[str, pa.Array]:
    return {name: matrix_column(np.ascontiguousarray(block, np.float32)) for name, block in blocks.items()}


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
        return pa.concat_tables(map(self._single if self.task == CLASSIFY else self._paired, items.chunks()))

    def _modifier_weights(self, text: Prepared) -> Floats:
        """Return each token's weight as a word, times the probability that it is an adjective or an adverb."""
        lexicon = self.vectors.lexicon
        form = lexicon.forms_of(text)
        probability = (lexicon.prior[form, ADJECTIVE] + lexicon.prior[form, ADVERB]) * (form >= 0)
        return probability[text.tokens.type] * word_weights(text, lexicon, self.vectors.vectors)

    def _single(self, items: Items) -> pa.Table:
        texts, indices = items.distinct()
        sections = Sections.of(texts)
        extractors = {TERMS: Terms.of, LETTERS: Terms.of_letters} if self.spells else {TERMS: Terms.of}
        hashed = {name: _GrowingLists() for name in extractors}
        pooled: dict[str, list[PooledVectors]] = {name: [] for name in self.representations}
        for batch in sections.batches():
            text = prepare_texts(batch, self.vectors.lexicon.language)
            for name, extract in extractors.items():
                hashed[name].extend(extract(text) if self.bag else Terms.none(len(batch)))
            weights = self._modifier_weights(text)
            for name, representation in self.representations.items():
                encoded = representation.encode(text)
                pooled[name].append(PooledVectors.of(text.document_offsets, encoded.texts, encoded.words, weights))
        columns = {name: lists.column(sections.offsets) for name, lists in hashed.items()}
        for name, batches in pooled.items():
            columns |= _dense_columns(PooledVectors.joined(batches, sections.offsets).blocks(name))
        features = pa.table(columns)
        return features if len(texts) == len(items) else features.take(indices[0])

    def _paired(self, items: Items) -> pa.Table:
        texts, indices = items.distinct()
        text = prepare_texts(texts, self.vectors.lexicon.language)
        encoded = {name: representation.encode(text) for name, representation in self.representations.items()}
        directed = self.task == ENTAILMENT
        blocks = {}
        sided = []  # (pairs, measures, 2) blocks, with a value for each text of the pair
        symmetric = []
        terms = Terms.none(len(items))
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
            sided.append(
                np.array([overlap_measures(words[one], words[other], self.relations) for one, other in indices.T])
            )
            terms = _as_terms([_differences(words[one], words[other], directed) for one, other in indices.T])
            if directed:
                seconds = terms_of(pa.table({TERMS: Terms.of(text).as_lists().take(indices[1])}))
                terms += replace(seconds, key=hash_pair(seconds.key, _SECOND))
        sided = [(block if directed else np.sort(block, axis=2)).reshape(len(block), -1) for block in sided]
        blocks[MEASURES] = np.column_stack([*sided, *symmetric])
        return pa.table({TERMS: terms.as_lists()} | _dense_columns(blocks))
