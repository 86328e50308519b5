"""Classify texts by the cosine of their vectors with those of the classes' descriptions."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, softmax, unit_rows
from ...core.kernels.classifying import largest_columns
from .features import LETTERS, Bag, LatentTopics, Terms, block_of, terms_of

# The share of each view in a cosine. Chosen on the dev files of AG News, Banking77, TREC and SST-2.
_ENCODER = "encoder.text"
_SHARES = {_ENCODER: 4.0, "network.text": 1.0, "vectors.text": 0.5}
_WORDS_SHARE = 0.35
_LETTERS_SHARE = 0.6
_TOPICS = 200
# The vote of the nearest labelled texts.
_VOTING_NEIGHBOURS = 20
_LOG_ODDS_PER_COSINE = 8.0
_UNANIMOUS_LOG_ODDS = 3.0
_BLOCK_TEXTS = 500  # whose cosines with all the labelled texts are held at once
_CENTRE_PSEUDOCOUNT = 5  # shrinks the mean of a small corpus towards zero


def _fit_topics(terms: Terms) -> LatentTopics:
    return LatentTopics.fit(Bag.fit(terms, fewest_rows=2), terms, _TOPICS, np.float16)


def _views(features: pa.Table, words: LatentTopics, letters: LatentTopics) -> list[tuple[float, Floats]]:
    views = [(share, block_of(features, name)) for name, share in _SHARES.items() if name in features.column_names]
    return [*views, (_WORDS_SHARE, words(terms_of(features))), (_LETTERS_SHARE, letters(terms_of(features, LETTERS)))]


def encoder_width(features: pa.Table) -> int:
    """Return how many leading dimensions of a `Space` come from an encoder: zero if the features have none."""
    return features[_ENCODER].type.list_size if _ENCODER in features.column_names else 0


@dataclass(frozen=True)
class Space:
    """Embeds a text by concatenating its views, each centred: dense representations, word topics and n-gram topics."""

    words: LatentTopics
    letters: LatentTopics
    centre: Floats  # (dimensions,) the corpus's mean of each view, end to end

    @staticmethod
    def fit(features: pa.Table) -> "Space":
        """Fit the topics and the means to the features of a sample of texts."""
        words = _fit_topics(terms_of(features))
        letters = _fit_topics(terms_of(features, LETTERS))
        sums = np.concatenate([view.sum(axis=0) for _, view in _views(features, words, letters)])
        return Space(words, letters, sums / np.float32(len(features) + _CENTRE_PSEUDOCOUNT))

    def widened(self) -> "Space":
        """Return a copy with float32 axes, which need no converting at each call."""
        return replace(self, words=self.words.widened(), letters=self.letters.widened())

    def __call__(self, features: pa.Table) -> Floats:
        """Return L2-normalised (texts, dimensions) vectors. A view that is zero for a text stays zero."""
        views = _views(features, self.words, self.letters)
        centres = np.split(self.centre, np.cumsum([view.shape[1] for _, view in views])[:-1])
        parts = [
            np.float32(np.sqrt(share)) * unit_rows(view - centre * view.any(axis=1, keepdims=True))
            for (share, view), centre in zip(views, centres, strict=True)
        ]
        return unit_rows(np.hstack(parts))


@dataclass(frozen=True)
class Precedents:
    """A k-nearest-neighbour classifier over the vectors of labelled texts."""

    vectors: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float16))  # (texts, dimensions)
    label: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # (texts,)

    def widened(self) -> "Precedents":
        """Return a copy with float32 vectors, which need no converting at each call."""
        return replace(self, vectors=self.vectors.astype(np.float32))

    def votes_of_nearest(self, nearest: Ints, cosines: Floats, classes: int) -> Floats:
        """Return the (texts, classes) log odds that (texts, neighbours) labelled texts add, given their cosines."""
        votes = np.zeros((len(nearest), classes), np.float32)
        shares = softmax(_LOG_ODDS_PER_COSINE * cosines, axis=1)
        cell = np.arange(len(nearest))[:, None] * classes + self.label[nearest]
        np.add.at(votes.ravel(), cell.ravel(), _UNANIMOUS_LOG_ODDS * shares.ravel())
        return votes

    def votes(self, vectors: Floats, classes: int) -> Floats:
        """Return the (texts, classes) log odds that each text's nearest labelled neighbours add."""
        votes = np.zeros((len(vectors), classes), np.float32)
        most = min(_VOTING_NEIGHBOURS, len(self.label))
        labelled = self.vectors.astype(np.float32, copy=False)
        for first in range(0, len(vectors) if most else 0, _BLOCK_TEXTS):
            block = slice(first, first + _BLOCK_TEXTS)
            cosines = vectors[block] @ labelled.T
            nearest = largest_columns(cosines, most)
            votes[block] = self.votes_of_nearest(nearest, np.take_along_axis(cosines, nearest, axis=1), classes)
        return votes


@dataclass(frozen=True)
class UnlistedTexts:
    """An open-set detector: a text is of no class if a linear model says so, or if it is far from every class."""

    weights: Floats = field(default_factory=lambda: np.zeros(0, np.float32))  # (dimensions,); empty for a closed set
    bias: float = 0.0
    meanings: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (classes, dimensions)
    floor: float = 0.0  # a text whose best product with `meanings` is below this is unlisted

    @property
    def is_open(self) -> bool:
        return bool(len(self.weights))

    def signals(self, vectors: Floats) -> Floats:
        """Return the linear model's log odds and then those of missing each class: (texts, 0) for a closed set."""
        if not self.is_open:
            return np.zeros((len(vectors), 0), np.float32)
        return np.column_stack([vectors @ self.weights + self.bias, self.floor - vectors @ self.meanings.T])

    @staticmethod
    def combined(signals: Floats) -> Floats:
        """Return the log odds that each text is of no listed class, given its `signals`."""
        if not signals.shape[1]:
            return np.full(len(signals), -np.inf)
        return np.maximum(signals[:, 0], signals[:, 1:].min(axis=1))

    def log_odds(self, vectors: Floats) -> Floats:
        """Return the log odds that each of these (texts, dimensions) vectors is of no listed class."""
        return self.combined(self.signals(vectors))


@dataclass(frozen=True)
class Descriptions:
    """A linear classifier on a `Space`, with a vector for each class that starts from its description."""

    space: Space
    vectors: Floats  # (classes, dimensions)
    bias: Floats  # (classes,) gives a score to `other`, which has no description to be near
    precedents: Precedents = field(default_factory=Precedents)
    unlisted: UnlistedTexts = field(default_factory=UnlistedTexts)

    def silent(self) -> "Descriptions":
        """Return a copy whose class vectors and biases are zero, to serve only as a detector of unlisted texts."""
        return replace(self, vectors=0 * self.vectors, bias=0 * self.bias)

    def widened(self) -> "Descriptions":
        """Return a copy whose arrays are all float32, and so need no converting at each call."""
        return replace(self, space=self.space.widened(), precedents=self.precedents.widened())

    def of_vectors(self, vectors: Floats) -> Floats:
        """Return the (texts, classes) log odds of texts that are already embedded in `space`."""
        return vectors @ self.vectors.T + self.bias + self.precedents.votes(vectors, len(self.bias))

    def scores(self, features: pa.Table) -> Floats:
        """Return the (texts, classes) log odds for a table of features."""
        return self.of_vectors(self.space(features))
