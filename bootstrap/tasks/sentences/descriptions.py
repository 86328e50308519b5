"""Score texts by how near they are to what a person said of each class."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array, unit_rows
from sensegrow.bootstrap.tasks.sentences.features import block_of, terms_of
from sensegrow.bootstrap.tasks.sentences.representations import Bag

# The share of each view in a cosine. Chosen on the dev files of AG News, Banking77, TREC and SST-2.
_SHARES, _TOPICS_SHARE = {"encoder.text": 4.0, "network.text": 1.0, "vectors.text": 0.5}, 0.5
_TOPICS = 200
_FEW = 5  # texts, whose mean is taken off by half


def _views(features: pa.Table, bag: Bag, topics: Array) -> list[tuple[float, Array]]:
    views = [(share, block_of(features, name)) for name, share in _SHARES.items() if name in features.column_names]
    return [*views, (_TOPICS_SHARE, unit_rows(bag.weigh(terms_of(features)) @ topics.astype(np.float32)))]


@dataclass(frozen=True)
class Space:
    """Gives a text one vector: its representations' and its latent topics', each without the corpus's mean."""

    bag: Bag
    topics: Array  # (terms, topics)
    centre: Array

    @staticmethod
    def fit(features: pa.Table) -> "Space":
        from sklearn.utils.extmath import randomized_svd  # slow to import

        bag = Bag.fit(terms := terms_of(features), fewest_rows=2)
        count = min(_TOPICS, len(bag.keys), len(features))
        topics = randomized_svd(bag.weigh(terms), count, random_state=0)[2].T if count else np.zeros((0, 0))
        topics = np.ascontiguousarray(topics, np.float16)
        sums = np.concatenate([view.sum(axis=0) for _, view in _views(features, bag, topics)])
        return Space(bag, topics, sums / np.float32(len(features) + _FEW))

    def __call__(self, features: pa.Table) -> Array:
        """(texts, dimensions) vectors of length one. A view that knows nothing of a text stays zero."""
        views = _views(features, self.bag, self.topics)
        centres = np.split(self.centre, np.cumsum([view.shape[1] for _, view in views])[:-1])
        parts = [
            np.float32(np.sqrt(share)) * unit_rows(view - centre * view.any(axis=1, keepdims=True))
            for (share, view), centre in zip(views, centres, strict=True)
        ]
        return unit_rows(np.hstack(parts))


@dataclass(frozen=True)
class Descriptions:
    """The gloss model of classes."""

    space: Space
    vectors: Array  # (classes, dimensions)
    bias: Array  # (classes,) what `other` scores, which is near to nothing

    def of_vectors(self, vectors: Array) -> Array:
        """(texts, classes) log odds."""
        return vectors @ self.vectors.T + self.bias

    def scores(self, features: pa.Table) -> Array:
        return self.of_vectors(self.space(features))
