"""A word's contexts as vectors to cluster: their topic, the tokens beside the word, and an encoder's view.

The constants were chosen as those of `clustering` were.
"""

import numpy as np

from ...analysis.features import DISTANCE_WEIGHTS, SIDE, ContextFeatures, local_vectors
from ...analysis.vectors import WordVectors
from ...core.arrays import Array, unit_rows
from ...core.matrices import count_matrix
from ...evidence.encoder.network import Embedded
from .clustering import Views

DOCUMENT = 0.3
_ASSOCIATION_POWER = 0.7
_LEAST_ASSOCIATION = 0.1
_CHANCE_MEETINGS = 2.0
_TOKENS = 0.8
_NEAREST_WORDS = 0.7
_SECOND_NEAREST = 0.4
_ENCODER = 1.5
_COMMONEST_FEATURES = 400


def topics(words: Array, document: Array, vectors: WordVectors) -> Array:
    """Context vectors in which a word counts by how much more often it stands near the target than by chance."""
    rows = np.repeat(np.arange(len(words)), words.shape[1])
    shape = (len(words), len(vectors.keys))
    met = count_matrix(rows, words.ravel(), shape).sign().sum(axis=0)
    chance = 10.0 ** -vectors.idf.astype(np.float64)
    expected = chance * met[1:].sum() / max(chance[1:].sum(), 1e-9)
    association = np.maximum(np.log((met + _CHANCE_MEETINGS) / (expected + _CHANCE_MEETINGS)), 0)
    weights = DISTANCE_WEIGHTS * ((_LEAST_ASSOCIATION + association) ** _ASSOCIATION_POWER)[words]
    near = np.einsum("rw,rwd->rd", weights.astype(np.float32), vectors.vectors[words])
    return unit_rows(unit_rows(near) + DOCUMENT * document)


def with_neighbours(topical: Array, contexts: ContextFeatures, vectors: WordVectors) -> Array:
    """The topics, and what stands beside the word. That tells the senses of a verb, which fit any topic."""
    features = local_vectors(contexts.local)
    rows_with = features.sign().sum(axis=0)
    shared = np.argsort(-rows_with, kind="stable")[: min(_COMMONEST_FEATURES, (rows_with > 1).sum())]
    tokens = unit_rows(features[:, shared].toarray().astype(np.float32))

    def at(place: int) -> Array:
        return unit_rows(vectors.vectors[contexts.words[:, place]])

    nearest = np.hstack([at(SIDE - 1) + _SECOND_NEAREST * at(SIDE - 2), at(SIDE) + _SECOND_NEAREST * at(SIDE + 1)])
    parts = topical, _TOKENS * unit_rows(tokens - tokens.mean(axis=0)), _NEAREST_WORDS * unit_rows(nearest)
    return unit_rows(np.hstack(parts))


def with_encoder(own: Array, embedded: Embedded) -> Views:
    """Our own vectors decide how many senses there are, and an encoder's help to draw the borders."""
    encoded = embedded.spans + embedded.passages / 2
    return Views(own, unit_rows(np.hstack([own, _ENCODER * unit_rows(encoded - encoded.mean(axis=0))])))
