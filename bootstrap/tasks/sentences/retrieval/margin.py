"""Train the dense score by the margin loss `sum(max(0, 1 + s(negative) - s(positive)))`."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import Array, runs
from ....learners.optimisers import OPTIMISERS
from .index import QueryMap, best_first

# Chosen by cross-validation on Cranfield's odd-numbered queries.
SCALE = 5.0  # s is this times the product of the two vectors
_PENALTY = 2.0  # on the squared moves
_NEGATIVES = 16  # for each positive: half from the texts that score best, and half from all
_HARD = 100
_ITERATIONS = 25
_MOST_LANDMARKS = 4000


def sample_triples(queries: Array, texts: Array, relevant: Sequence[Array], random_seed: int) -> Array:
    """(3, triples): a query, a text that answers it, and one that does not."""
    random = np.random.default_rng(random_seed)
    triples = []
    for query, positives in enumerate(relevant):
        hard = best_first(texts @ queries[query], _HARD + len(positives))
        half = (len(positives), _NEGATIVES // 2)
        negatives = np.hstack([random.choice(hard, half), random.integers(len(texts), size=half)]).ravel()
        drawn = np.stack([np.full(len(negatives), query), np.repeat(positives, _NEGATIVES), negatives])
        triples.append(drawn[:, ~np.isin(negatives, positives)])
    return np.hstack(triples)


class Margins:
    """Minus the margin loss and the penalty, as a function of the query map's moves."""

    def __init__(self, queries: Array, texts: Array, triples: Array) -> None:
        self._queries = queries
        self._texts = texts
        self._triples = triples
        self._landmarks = queries[:: -(-len(queries) // _MOST_LANDMARKS)]
        self.rows = triples.shape[1]
        self.size = self._landmarks.size
        self._likeness = self.query_map(np.zeros(self.size)).likeness(queries)

    def query_map(self, weights: Array) -> QueryMap:
        return QueryMap(self._landmarks, weights.reshape(self._landmarks.shape).astype(self._texts.dtype))

    def __call__(self, weights: Array, rows: Array | None = None) -> tuple[float, Array]:
        triples = self._triples if rows is None else self._triples[:, rows]
        moved = self._queries + self._likeness @ self.query_map(weights).moves
        pull = np.zeros_like(moved)
        loss = 0.0
        order = np.argsort(triples[0], kind="stable")
        for query, place in runs(triples[0, order]):
            _, positive, negative = triples[:, order[place]]
            gaps = SCALE * (self._texts[positive] - self._texts[negative])
            shortfall = np.maximum(1 - gaps @ moved[query], 0)
            loss = loss + float(shortfall.sum())
            pull[query] = (shortfall > 0) @ gaps
        penalty = _PENALTY * _NEGATIVES * triples.shape[1] / self.rows
        return -loss - penalty / 2 * float(weights @ weights), (self._likeness.T @ pull).ravel() - penalty * weights


def fit_query_map(queries: Array, texts: Array, relevant: Sequence[Array], random_seed: int) -> QueryMap:
    """Learn how to move queries towards their answers. `relevant` has the rows of `texts` that answer each query."""
    triples = sample_triples(queries, texts, relevant, random_seed)
    margins = Margins(queries, texts, triples)
    found = OPTIMISERS["lbfgs"](margins, _ITERATIONS, random_seed) if triples.size else np.zeros(margins.size)
    return margins.query_map(found)
