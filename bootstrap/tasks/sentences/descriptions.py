"""Score texts by how near they are to what a person said of each class."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, softmax, unit_rows
from .features import LETTERS, block_of, terms_of
from .representations import Bag, Terms

# The share of each view in a cosine. Chosen on the dev files of AG News, Banking77, TREC and SST-2.
_ENCODER = "encoder.text"
_SHARES = {_ENCODER: 4.0, "network.text": 1.0, "vectors.text": 0.5}
_WORDS_SHARE = 0.35
_LETTERS_SHARE = 0.6
_TOPICS = 200
# Of precedents: the log odds of a cosine, and of voters that all agree.
_VOTERS = 20
_NEARNESS = 8.0
_VOTE = 3.0
_FEW = 5  # texts, whose mean is taken off by half


@dataclass(frozen=True)
class Topics:
    """The latent topics of a column of terms."""

    bag: Bag
    axes: Array  # (terms, topics)

    @staticmethod
    def fit(terms: Terms) -> "Topics":
        bag = Bag.fit(terms, fewest_rows=2)
        return Topics(bag, np.ascontiguousarray(bag.topics(terms, _TOPICS), np.float16))

    def __call__(self, terms: Terms) -> Array:
        return unit_rows(self.bag.weigh(terms) @ self.axes.astype(np.float32))


def _views(features: pa.Table, words: Topics, letters: Topics) -> list[tuple[float, Array]]:
    views = [(share, block_of(features, name)) for name, share in _SHARES.items() if name in features.column_names]
    return [*views, (_WORDS_SHARE, words(terms_of(features))), (_LETTERS_SHARE, letters(terms_of(features, LETTERS)))]


def encoder_width(features: pa.Table) -> int:
    """How many of the first dimensions of a `Space` are an encoder's."""
    return features[_ENCODER].type.list_size if _ENCODER in features.column_names else 0


@dataclass(frozen=True)
class Space:
    """Gives a text one vector: its representations' and its latent topics', each without the corpus's mean."""

    words: Topics
    letters: Topics
    centre: Array

    @staticmethod
    def fit(features: pa.Table) -> "Space":
        words = Topics.fit(terms_of(features))
        letters = Topics.fit(terms_of(features, LETTERS))
        sums = np.concatenate([view.sum(axis=0) for _, view in _views(features, words, letters)])
        return Space(words, letters, sums / np.float32(len(features) + _FEW))

    def __call__(self, features: pa.Table) -> Array:
        """(texts, dimensions) vectors of length one. A view that knows nothing of a text stays zero."""
        views = _views(features, self.words, self.letters)
        centres = np.split(self.centre, np.cumsum([view.shape[1] for _, view in views])[:-1])
        parts = [
            np.float32(np.sqrt(share)) * unit_rows(view - centre * view.any(axis=1, keepdims=True))
            for (share, view), centre in zip(views, centres, strict=True)
        ]
        return unit_rows(np.hstack(parts))


@dataclass(frozen=True)
class Precedents:
    """Labelled texts, of which those nearest to a new one vote on it."""

    vectors: Array = field(default_factory=lambda: np.zeros((0, 0), np.float16))
    label: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def votes(self, vectors: Array, classes: int) -> Array:
        """(texts, classes) log odds."""
        votes = np.zeros((len(vectors), classes), np.float32)
        if most := min(_VOTERS, len(self.label)):
            cosines = vectors @ self.vectors.T.astype(np.float32)
            nearest = np.argpartition(cosines, -most, axis=1)[:, -most:]
            shares = softmax(_NEARNESS * np.take_along_axis(cosines, nearest, axis=1), axis=1)
            np.add.at(votes, (np.arange(len(vectors))[:, None], self.label[nearest]), _VOTE * shares)
        return votes


@dataclass(frozen=True)
class UnlistedTexts:
    """Detects a text of no class: it is like such texts of the corpus, or further from every class than its own are."""

    weights: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # (dimensions,) or none, if it is closed
    bias: float = 0.0
    meanings: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (classes, dimensions)
    floor: float = 0.0

    @property
    def is_open(self) -> bool:
        return bool(len(self.weights))

    def log_odds(self, vectors: Array) -> Array:
        if not self.is_open:
            return np.full(len(vectors), -np.inf)
        return np.maximum(vectors @ self.weights + self.bias, self.floor - (vectors @ self.meanings.T).max(axis=1))


@dataclass(frozen=True)
class Descriptions:
    """The gloss model of classes."""

    space: Space
    vectors: Array  # (classes, dimensions)
    bias: Array  # (classes,) what `other` scores, which is near to nothing
    precedents: Precedents = field(default_factory=Precedents)
    unlisted: UnlistedTexts = field(default_factory=UnlistedTexts)

    def silent(self) -> "Descriptions":
        """These descriptions with no vote, and only their test for unlisted texts."""
        return replace(self, vectors=0 * self.vectors, bias=0 * self.bias)

    def of_vectors(self, vectors: Array) -> Array:
        """(texts, classes) log odds."""
        return vectors @ self.vectors.T + self.bias + self.precedents.votes(vectors, len(self.bias))

    def scores(self, features: pa.Table) -> Array:
        return self.of_vectors(self.space(features))
