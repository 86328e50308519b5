"""An index of texts, and its three ways to score them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ....core.arrays import Array, first_occurrence_indices, unit_rows
from ....storage import bundles, files
from ....storage.parts import matrix_column
from ....text.prepared import prepare_texts
from .. import folder
from ..features import TERMS, as_lists, block_of, by_row, terms_of
from ..representations import Bag, Representation, Terms
from ..sources import BAG, Sources
from ..tables import Items
from .bm25 import Bm25, stems

BM25, DENSE, HYBRID = METHODS = ("bm25", "dense", "hybrid")

# Chosen on Cranfield's odd-numbered queries.
_TOPICS = 100  # dimensions of the bag, after a truncated SVD
_SHARES = {"bag": 1.0, "vectors": 0.3, "encoder": 1.0, "network": 1.0}  # of the dense score
_BM25_SHARE = 0.2  # of the hybrid score
_FEEDBACK_TEXTS = 5
_FEEDBACK = 1.0
_SHARPNESS = 4
_TOPIC_TERMS = 50_000
_CELLS = 1 << 24  # scores that are held at once


def read_texts(representations: dict[str, Representation], texts: list[str]) -> pa.Table:
    """The stems of each text, and its vector in each representation."""
    tables = []
    for chunk in Items((texts,)).chunks():
        text = prepare_texts(chunk.sides[0])
        vectors = {name: matrix_column(each.encode(text).texts) for name, each in representations.items()}
        tables.append(pa.table({TERMS: as_lists(by_row(stems(text))), **vectors}))
    return pa.concat_tables(tables)


@dataclass(frozen=True)
class Topics:
    """Latent semantic analysis: the bag of words as a dense vector."""

    bag: Bag
    axes: Array  # (terms, topics)

    @staticmethod
    def fit(terms: Terms, wanted: bool) -> "Topics":
        bag = Bag.fit(terms, most=_TOPIC_TERMS)
        return Topics(bag, np.ascontiguousarray(bag.topics(terms, _TOPICS if wanted else 0), np.float32))

    def dense(self, read: pa.Table) -> Array:
        """One vector of length one for each row of `read_texts`."""
        blocks = {name: block_of(read, name) for name in read.column_names if name != TERMS}
        blocks[BAG] = unit_rows(self.bag.weigh(terms_of(read)) @ self.axes)
        return unit_rows(np.hstack([np.float32(_SHARES[name] ** 0.5) * each for name, each in blocks.items()]))


def _numbered(strings: pa.Array) -> Array:
    """A number for each string, equal for equal strings."""
    return strings.dictionary_encode().indices.to_numpy().astype(np.int64)


def _openings(texts: pa.Table) -> Array:
    """For each text, a number for the first text of its record. The windows of a record follow each other."""
    numbers = [_numbered(texts[name].combine_chunks()) for name in ("id", "source", "text")]
    goes_on = (np.diff(numbers[0]) == 0) & (np.diff(numbers[1]) == 0) & (np.diff(texts["doc_start"].to_numpy()) > 0)
    opens = np.concatenate([[True], ~goes_on])
    return numbers[2][opens][np.cumsum(opens) - 1]


@dataclass(frozen=True)
class Collection:
    id: pa.Array  # the windows of a long document share theirs
    text: pa.Array
    source: pa.Array
    bm25: Bm25
    topics: Topics
    vectors: Array  # (texts, dimensions)
    opening: Array | None = None  # tells apart the records of a file that have one id

    @staticmethod
    def of(texts: pa.Table, read: pa.Table, with_bag: bool) -> "Collection":
        terms = terms_of(read)
        topics = Topics.fit(terms, with_bag)
        ids, text, source = (texts[name].cast(pa.large_string()).combine_chunks() for name in ("id", "text", "source"))
        return Collection(ids, text, source, Bm25.fit(terms), topics, topics.dense(read), _openings(texts))

    def _names(self) -> Array:
        """A number for each text's id. Files may use the same ids for different documents."""
        return np.unique(_numbered(self.source) << 32 | _numbered(self.id), return_inverse=True)[1]

    def documents(self) -> Array:
        """A number for each text's document."""
        return np.unique(self._names() << 32 | (0 if self.opening is None else self.opening), return_inverse=True)[1]

    def repeated_ids(self) -> list[str]:
        """The ids that one file gives to different documents."""
        firsts = first_occurrence_indices(self.documents())
        names = self._names()[firsts]
        return sorted(set(self.id.take(firsts[np.bincount(names)[names] > 1]).to_pylist()))

    def ids_besides(self, rows: Array, query_id: str, query: str) -> list[str]:
        """The ids of some texts, but for the query itself: some of BEIR's corpora hold their queries."""
        found = zip(rows.tolist(), self.id.take(rows).to_pylist(), strict=True)
        return [name for row, name in found if name != query_id or query not in self.text[row].as_py()]


@dataclass(frozen=True)
class QueryMap:
    """What margin training learns: a query moves as the training queries that are like it should.

    On Cranfield's odd-numbered queries, a matrix or a weight for each dimension gained nothing on unseen ones.
    """

    landmarks: Array  # (landmarks, dimensions) training queries
    moves: Array  # (landmarks, dimensions)

    def likeness(self, vectors: Array) -> Array:
        return np.maximum(vectors @ self.landmarks.T, 0) ** _SHARPNESS

    def __call__(self, vectors: Array) -> Array:
        return vectors + self.likeness(vectors) @ self.moves


@dataclass(frozen=True)
class Index:
    """The manifest of an index's folder."""

    texts: int
    sources: Sources
    collection: str
    query_map: str = ""
    trained_queries: int = 0

    def names(self) -> list[str]:
        return [*self.sources.names(), self.collection, *filter(None, [self.query_map])]


@dataclass(frozen=True)
class Ranking:
    rows: Array  # of the collection, best first
    scores: Array


def _standard(scores: Array) -> Array:
    return (scores - scores.mean(axis=1, keepdims=True)) / (scores.std(axis=1, keepdims=True) + 1e-9)


def best_first(scores: Array, count: int) -> Array:
    """The rows of the `count` best scores. Of equal scores, the earlier text comes first."""
    rows = np.flatnonzero(scores >= np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))])
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


@dataclass(frozen=True)
class Retriever:
    collection: Collection
    sources: Sources
    query_map: QueryMap | None = None

    @staticmethod
    def open(path: str) -> "Retriever":
        index = folder.read_folder(path, Index, folder.INDEX)
        models = folder.models_of(path)
        learned = bundles.load(QueryMap, files.join(models, index.query_map)) if index.query_map else None
        return Retriever(
            bundles.load(Collection, files.join(models, index.collection)), index.sources.located(models), learned
        )

    @cached_property
    def document(self) -> Array:
        return self.collection.documents()

    def read(self, queries: list[str], method: str = DENSE) -> pa.Table:
        return read_texts({} if method == BM25 else self.sources.load_dense(), queries)

    def scores(self, read: pa.Table, method: str) -> Array:
        """(queries, texts) scores; minus infinity where nothing links the two."""
        collection = self.collection
        exact = self.collection.bm25.scores(terms_of(read))
        if method == BM25:
            return np.where(exact > 0, exact, -np.inf)
        queries = collection.topics.dense(read)
        queries = queries if self.query_map is None else unit_rows(self.query_map(queries))
        scores = queries @ collection.vectors.T
        if method == HYBRID:
            # Rocchio's feedback: the query moves towards the texts that both scores put first.
            first = _BM25_SHARE * _standard(exact) + (1 - _BM25_SHARE) * _standard(scores)
            found = np.array([collection.vectors[best_first(each, _FEEDBACK_TEXTS)].mean(axis=0) for each in first])
            scores = (queries + _FEEDBACK * found) @ collection.vectors.T
            scores = _BM25_SHARE * _standard(exact) + (1 - _BM25_SHARE) * _standard(scores)
        return np.where(queries.any(axis=1, keepdims=True) | exact.any(axis=1, keepdims=True), scores, -np.inf)

    def search(self, queries: list[str], method: str, count: int) -> Iterator[Ranking]:
        """The best `count` documents for each query. A document counts once, by its best window."""
        read = self.read(queries, method)
        texts = len(self.document)
        step = max(_CELLS // texts, 1)
        repeats = texts - (self.document.max() + 1)
        for first in range(0, len(queries), step):
            for scores in self.scores(read.slice(first, step), method):
                rows = best_first(scores, count + repeats)
                rows = rows[first_occurrence_indices(self.document[rows])][:count]
                rows = rows[np.isfinite(scores[rows])]
                yield Ranking(rows, scores[rows])
