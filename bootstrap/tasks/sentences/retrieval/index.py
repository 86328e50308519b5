"""A search index that ranks texts by BM25, by dense vectors or by both, and its training by a margin loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from ....core.arrays import Floats, Ints, first_occurrence_indices, runs, unit_rows
from ....learners.optimisers import OPTIMISERS
from ....storage import bundles, files
from ....storage.parts import matrix_column
from ....text.prepared import prepare_texts
from .. import folder
from ..features import TERMS, Bag, LatentTopics, Representation, Terms, block_of, stems, terms_of
from ..sources import BAG, Sources
from ..tables import Items

# BM25 has the usual `b`, and `k1` from its usual range; chosen on Cranfield's odd-numbered queries.
K1 = 2.0
B = 0.75

BM25, DENSE, HYBRID = METHODS = ("bm25", "dense", "hybrid")

# Chosen on Cranfield's odd-numbered queries.
_TOPICS = 100  # dimensions of the bag, after a truncated SVD
_SHARES = {"bag": 1.0, "vectors": 0.3, "encoder": 1.0, "network": 1.0}  # of the dense score
_BM25_SHARE = 0.2  # of the hybrid score
_FEEDBACK_TEXTS = 5
_FEEDBACK_WEIGHT = 1.0
_SIMILARITY_POWER = 4
_TOPIC_TERMS = 50_000
_MAX_SCORES = 1 << 24  # in memory at once

# The margin loss. Chosen by cross-validation on Cranfield's odd-numbered queries.
MARGIN_SCALE = 5.0  # a score in the loss is this times the dot product of the two vectors
_MOVE_PENALTY = 2.0  # on the squared moves
_NEGATIVES = 16  # for each positive: half from the texts that score best, and half from all
_HARD_NEGATIVES = 100  # how many texts count as scoring best
_ITERATIONS = 25
_MOST_LANDMARKS = 4000


@dataclass(frozen=True)
class Bm25:
    """An inverted index for Okapi BM25, in which each posting holds its term's whole weight in its text."""

    keys: Ints  # (terms,) sorted hashes
    offsets: Ints  # (terms + 1,)
    text: Ints  # (postings,)
    weight: Floats  # (postings,)
    texts: int

    @staticmethod
    def fit(terms: Terms) -> "Bm25":
        """Build the index from the terms of a collection's texts."""
        keys = np.unique(terms.key)
        lengths = np.bincount(terms.row, minlength=terms.rows)
        counts = terms.counts(keys).T.tocsr()
        frequency = np.diff(counts.indptr)
        idf = np.repeat(np.log1p((terms.rows - frequency + 0.5) / (frequency + 0.5)), frequency)
        damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1e-9))[counts.indices]
        weight = idf * counts.data * (K1 + 1) / (counts.data + damping)
        return Bm25(keys, counts.indptr, counts.indices, weight.astype(np.float32), terms.rows)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The postings as a sparse (terms, texts) matrix of weights."""
        return sparse.csr_array((self.weight, self.text, self.offsets), shape=(len(self.keys), self.texts))

    def scores(self, queries: Terms) -> Floats:
        """Return the (queries, texts) BM25 scores."""
        return (queries.counts(self.keys) @ self.matrix).toarray()


def read_texts(representations: dict[str, Representation], texts: list[str]) -> pa.Table:
    """Return a table with each text's stems, and its vector in each dense representation."""
    tables = []
    for chunk in Items((texts,)).chunks():
        text = prepare_texts(chunk.sides[0])
        vectors = {
            name: matrix_column(representation.encode(text).texts) for name, representation in representations.items()
        }
        tables.append(pa.table({TERMS: stems(text).as_lists(), **vectors}))
    return pa.concat_tables(tables)


class CollectionTopics(LatentTopics):
    """The latent topics of a collection's stems, which stand for the bag of words in its dense vectors."""

    def __call__(self, terms: Terms) -> Floats:
        """Return the texts' unit vectors, summed in order of the terms: their rounding decides a ranking's ties."""
        return unit_rows(self.bag.weigh(terms).sorted_indices() @ self.axes)

    def dense(self, read: pa.Table) -> Floats:
        """Return a unit vector per text in a table of stems and vectors: its vectors joined with its LSA topics."""
        blocks = {name: block_of(read, name) for name in read.column_names if name != TERMS}
        blocks[BAG] = self(terms_of(read))
        return unit_rows(np.hstack([np.float32(_SHARES[name] ** 0.5) * block for name, block in blocks.items()]))


def _numbered(strings: pa.Array) -> Ints:
    """Dictionary-encode strings as integers."""
    return strings.dictionary_encode().indices.to_numpy().astype(np.int64)


def _openings(texts: pa.Table) -> Ints:
    """Return for each window of text an integer that identifies the content of its record's first window.

    A record's windows must be consecutive.
    """
    numbers = [_numbered(texts[name].combine_chunks()) for name in ("id", "source", "text")]
    continues = (np.diff(numbers[0]) == 0) & (np.diff(numbers[1]) == 0) & (np.diff(texts["doc_start"].to_numpy()) > 0)
    opens = np.concatenate([[True], ~continues])
    return numbers[2][opens][np.cumsum(opens) - 1]


@dataclass(frozen=True)
class Collection:
    """The indexed texts, with their BM25 postings and their dense vectors."""

    id: pa.Array  # the windows of a long document share theirs
    text: pa.Array
    source: pa.Array
    bm25: Bm25
    topics: CollectionTopics
    vectors: Floats  # (texts, dimensions)
    opening: Ints | None = None  # (texts,) tells apart the records of a file that have the same id

    @staticmethod
    def of(texts: pa.Table, read: pa.Table, with_bag: bool) -> "Collection":
        """Index a table of texts. `read` is the result of `read_texts` for them."""
        terms = terms_of(read)
        latent = LatentTopics.fit(Bag.fit(terms, most=_TOPIC_TERMS), terms, _TOPICS if with_bag else 0, np.float32)
        topics = CollectionTopics(latent.bag, latent.axes)
        ids, text, source = (texts[name].cast(pa.large_string()).combine_chunks() for name in ("id", "text", "source"))
        return Collection(ids, text, source, Bm25.fit(terms), topics, topics.dense(read), _openings(texts))

    def _names(self) -> Ints:
        """Return a code for each text's pair of source and id, since two files may use the same ids."""
        return np.unique(_numbered(self.source) << 32 | _numbered(self.id), return_inverse=True)[1]

    def documents(self) -> Ints:
        """Return the index of each text's document. The windows of a long document share one."""
        return np.unique(self._names() << 32 | (0 if self.opening is None else self.opening), return_inverse=True)[1]

    def repeated_ids(self) -> list[str]:
        """Return the sorted ids that a single file gives to more than one document."""
        firsts = first_occurrence_indices(self.documents())
        names = self._names()[firsts]
        return sorted(set(self.id.take(firsts[np.bincount(names)[names] > 1]).to_pylist()))

    def ids_besides(self, rows: Ints, query_id: str, query: str) -> list[str]:
        """Return the ids of the texts at `rows`, except the query itself: some of BEIR's corpora hold their queries."""
        results = zip(rows.tolist(), self.id.take(rows).to_pylist(), strict=True)
        return [name for row, name in results if name != query_id or query not in self.text[row].as_py()]


@dataclass(frozen=True)
class QueryMap:
    """Shifts a query's vector by the learned shifts of similar training queries.

    On Cranfield's odd-numbered queries, a matrix or a weight for each dimension gained nothing on unseen ones.
    """

    landmarks: Floats  # (landmarks, dimensions) training queries
    moves: Floats  # (landmarks, dimensions)

    def similarity(self, vectors: Floats) -> Floats:
        """Return the (queries, landmarks) weight that each training query's shift has for each query."""
        return np.maximum(vectors @ self.landmarks.T, 0) ** _SIMILARITY_POWER

    def __call__(self, vectors: Floats) -> Floats:
        return vectors + self.similarity(vectors) @ self.moves


@dataclass(frozen=True)
class IndexManifest:
    """The manifest of a search index's folder."""

    texts: int
    sources: Sources
    collection: str  # the file of the `Collection`
    query_map: str = ""  # the file of the `QueryMap`, if one was trained
    trained_queries: int = 0

    def names(self) -> list[str]:
        return [*self.sources.names(), self.collection, *filter(None, [self.query_map])]


@dataclass(frozen=True)
class Ranking:
    """The results of one query."""

    rows: Ints  # (results,) indices in the collection, best first
    scores: Floats  # (results,)


def _z_scores(scores: Floats) -> Floats:
    return (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-9)


def best_first(scores: Floats, count: int) -> Ints:
    """Return the indices of the `count` highest scores, in descending order. Ties go to the lower index."""
    rows = np.flatnonzero(scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))])
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


@dataclass(frozen=True)
class Retriever:
    """Searches a collection by BM25, by dense vectors, or by a hybrid of both."""

    collection: Collection
    sources: Sources
    query_map: QueryMap | None = None

    @staticmethod
    def open(path: str) -> "Retriever":
        """Load the index in a folder."""
        index = folder.read_folder(path, IndexManifest, folder.INDEX)
        models = folder.models_of(path)
        learned = bundles.load(QueryMap, files.join(models, index.query_map)) if index.query_map else None
        collection = bundles.load(Collection, files.join(models, index.collection))
        return Retriever(collection, index.sources.located(models), learned)

    @cached_property
    def document(self) -> Ints:
        return self.collection.documents()

    def read(self, queries: list[str], method: str = DENSE) -> pa.Table:
        """Return the table of stems and vectors that `scores` needs for these queries."""
        return read_texts({} if method == BM25 else self.sources.load_dense(), queries)

    def scores(self, read: pa.Table, method: str) -> Floats:
        """Return (queries, texts) scores for the queries from `read`, with minus infinity for no match at all."""
        collection = self.collection
        exact = self.collection.bm25.scores(terms_of(read))
        if method == BM25:
            return np.where(exact > 0, exact, -np.inf)
        queries = collection.topics.dense(read)
        queries = queries if self.query_map is None else unit_rows(self.query_map(queries))
        scores = queries @ collection.vectors.T
        if method == HYBRID:
            # Rocchio's feedback: the query moves towards the texts that both scores put first.
            first = _BM25_SHARE * _z_scores(exact) + (1 - _BM25_SHARE) * _z_scores(scores)
            feedback = np.array([collection.vectors[best_first(row, _FEEDBACK_TEXTS)].mean(axis=0) for row in first])
            scores = (queries + _FEEDBACK_WEIGHT * feedback) @ collection.vectors.T
            scores = _BM25_SHARE * _z_scores(exact) + (1 - _BM25_SHARE) * _z_scores(scores)
        return np.where(queries.any(axis=1, keepdims=True) | exact.any(axis=1, keepdims=True), scores, -np.inf)

    def search(self, queries: list[str], method: str, count: int) -> Iterator[Ranking]:
        """Yield the best `count` documents for each query. A document counts once, by its best window."""
        read = self.read(queries, method)
        texts = len(self.document)
        step = max(_MAX_SCORES // texts, 1)
        extra_windows = texts - (self.document.max() + 1)
        for first in range(0, len(queries), step):
            for scores in self.scores(read.slice(first, step), method):
                rows = best_first(scores, count + extra_windows)
                rows = rows[first_occurrence_indices(self.document[rows])][:count]
                rows = rows[np.isfinite(scores[rows])]
                yield Ranking(rows, scores[rows])


def sample_triples(queries: Floats, texts: Floats, relevant: Sequence[Ints], random_seed: int) -> Ints:
    """Sample training triples, as a (3, triples) array of the indices of a query, a relevant text and another text."""
    random = np.random.default_rng(random_seed)
    triples = []
    for query, positives in enumerate(relevant):
        hard = best_first(texts @ queries[query], _HARD_NEGATIVES + len(positives))
        half = (len(positives), _NEGATIVES // 2)
        negatives = np.hstack([random.choice(hard, half), random.integers(len(texts), size=half)]).ravel()
        drawn = np.stack([np.full(len(negatives), query), np.repeat(positives, _NEGATIVES), negatives])
        triples.append(drawn[:, ~np.isin(negatives, positives)])
    return np.hstack(triples)


class Margins:
    """The objective of a `QueryMap`: minus the L2 penalty and the loss `sum(max(0, 1 + s(negative) - s(positive)))`."""

    def __init__(self, queries: Floats, texts: Floats, triples: Ints) -> None:
        self._queries = queries
        self._texts = texts
        self._triples = triples
        self._landmarks = queries[:: -(-len(queries) // _MOST_LANDMARKS)]
        self.rows = triples.shape[1]
        self.size = self._landmarks.size
        self._similarity = self.query_map(np.zeros(self.size)).similarity(queries)

    def query_map(self, weights: Floats) -> QueryMap:
        """Build the query map whose shifts are this flat vector of parameters."""
        return QueryMap(self._landmarks, weights.reshape(self._landmarks.shape).astype(self._texts.dtype))

    def __call__(self, weights: Floats, rows: Ints | None = None) -> tuple[float, Floats]:
        """Return the objective and its gradient, on all the triples or on those at `rows`."""
        triples = self._triples if rows is None else self._triples[:, rows]
        moved = self._queries + self._similarity @ self.query_map(weights).moves
        gradient = np.zeros_like(moved)
        loss = 0.0
        order = np.argsort(triples[0], kind="stable")
        for query, span in runs(triples[0, order]):
            _, positive, negative = triples[:, order[span]]
            gaps = MARGIN_SCALE * (self._texts[positive] - self._texts[negative])
            shortfall = np.maximum(1 - gaps @ moved[query], 0)
            loss = loss + float(shortfall.sum())
            gradient[query] = (shortfall > 0) @ gaps
        penalty = _MOVE_PENALTY * _NEGATIVES * triples.shape[1] / self.rows
        return -loss - penalty / 2 * float(weights @ weights), (
            self._similarity.T @ gradient
        ).ravel() - penalty * weights


def fit_query_map(queries: Floats, texts: Floats, relevant: Sequence[Ints], random_seed: int) -> QueryMap:
    """Learn to shift queries towards their relevant texts. `relevant` has the rows of `texts` for each query."""
    triples = sample_triples(queries, texts, relevant, random_seed)
    margins = Margins(queries, texts, triples)
    weights = OPTIMISERS["lbfgs"](margins, _ITERATIONS, random_seed) if triples.size else np.zeros(margins.size)
    return margins.query_map(weights)
