"""Occurrences that are alike mostly have one sense, so each is told what those most like it believe.

Two views say what is alike: the tokens beside the word, and the topic. The constants were chosen together on
four-words, senseval2, the acronyms and the coarse corpus.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ....analysis.features import SIDE, context_vectors, local_vectors
from ....analysis.vectors import WordVectors
from ....core.arrays import Array, softmax, unit_rows
from ....core.matrices import count_matrix, unit_sparse_rows
from .sample import WordSample

# The cosines of the local view; the topic's two count once each.
_TOKENS = 2.0
_NEAREST_WORDS = 0.5
_ENCODER = 5.0
_NEIGHBOURS = 30
_MOST_OF_SAMPLE = 0.25
_FEW = 10  # rows, whose mean is trusted by half

_ITERATIONS = 10
_VOICE = 3.0
_SMOOTHING = 0.05
# At 0 the commonest sense takes all, and at 1 every sense gets an equal share.
_BALANCE = 0.42


def wide_bags(sample: WordSample, vectors: WordVectors) -> sparse.csr_array:
    """(rows, words): the IDF of each word of the wide context."""
    row, place = np.nonzero(sample.wide)
    return (count_matrix(row, sample.wide[row, place], (len(sample), len(vectors.keys))).sign() * vectors.idf).tocsr()


def _sparse_cosines(rows: sparse.sparray) -> Array:
    unit = unit_sparse_rows(rows)
    return (unit @ unit.T).toarray()


def _centred_cosines(rows: Array) -> Array:
    unit = unit_rows(rows - rows.sum(axis=0) / np.float32(len(rows) + _FEW))
    return unit @ unit.T


def _local_likeness(sample: WordSample, vectors: WordVectors) -> Array:
    tokens = local_vectors(sample.contexts.local)
    beside = (unit_rows(vectors.vectors[sample.contexts.words[:, place]]) for place in (SIDE - 1, SIDE))
    nearest = unit_rows(np.hstack(list(beside)))
    return _TOKENS * _sparse_cosines(tokens) + _NEAREST_WORDS * (nearest @ nearest.T)


def _topic_likeness(sample: WordSample, vectors: WordVectors) -> Array:
    bags = wide_bags(sample, vectors)
    contexts = context_vectors(sample.contexts.words, vectors)
    return _sparse_cosines(bags * (bags.sign().sum(axis=0) > 1)) + _centred_cosines(contexts)


def _nearest(likeness: Array, sentence: Array) -> sparse.csr_array:
    """(rows, rows) weights that average over each row's nearest in other sentences, and those that it is nearest to."""
    rows = len(likeness)
    likeness = np.where(sentence[:, None] == sentence, 0, likeness)
    count = max(min(_NEIGHBOURS, int(_MOST_OF_SAMPLE * rows)), 1)
    nearest = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
    weights = np.maximum(np.take_along_axis(likeness, nearest, axis=1), 0)
    graph = sparse.csr_array((weights.ravel(), nearest.ravel(), np.arange(rows + 1) * count), (rows, rows))
    graph = graph + graph.T
    return (graph * (1 / np.maximum(graph.sum(axis=1), 1e-9))[:, None]).tocsr()


@dataclass(frozen=True)
class Neighbours:
    """The nearest neighbours of a word's occurrences, in each view; and in both, with an encoder's if there is one."""

    local: sparse.csr_array
    topic: sparse.csr_array
    both: sparse.csr_array
    kernels: list[Array]  # (rows, answered rows) likeness in all views, and in the local one

    @staticmethod
    def of(sample: WordSample, vectors: WordVectors, answered: Array) -> "Neighbours":
        local = _local_likeness(sample, vectors)
        topic = _topic_likeness(sample, vectors)
        both = local + topic
        read = np.flatnonzero(sample.encoded.any(axis=1))
        both[np.ix_(read, read)] += _ENCODER * _centred_cosines(sample.encoded[read])
        kernels = [view[:, answered] / max(view.diagonal().mean(), 1e-9) for view in (both, local)]
        local, topic, both = (_nearest(each, sample.sentence) for each in (local, topic, both))
        return Neighbours(local, topic, both, kernels)

    def votes(self, scores: Array) -> Array:
        """(rows, senses) log odds to add to the scores. Beliefs and votes are renewed in turn, as in a mean field."""
        votes = np.zeros_like(scores)
        has_neighbours = self.both.sum(axis=1)[:, None] > 0
        if _MOST_OF_SAMPLE * len(scores) < 1:  # among so few, the nearest is not near
            return votes.astype(np.float32)
        for _ in range(_ITERATIONS):
            beliefs = softmax(scores + votes, axis=1)
            expected = (beliefs.mean(axis=0) + _SMOOTHING) ** _BALANCE
            votes = _VOICE * np.log((self.both @ beliefs + _SMOOTHING) / expected) * has_neighbours
        return (votes - votes.mean(axis=1, keepdims=True)).astype(np.float32)

    def agreed(self, scores: Array, sense: Array) -> Array:
        """Flags of the rows whose own scores, local neighbours and neighbours in topic all choose their `sense`."""
        beliefs = softmax(scores, axis=1)
        views = beliefs, self.local @ beliefs, self.topic @ beliefs
        return np.all([view.argmax(axis=1) == sense for view in views], axis=0)
