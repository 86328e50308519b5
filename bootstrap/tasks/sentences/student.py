"""A fast model that is distilled from a run's classifier, and answers in its place for the texts that it is sure of.

It is linear in a text's words, their character n-grams and their mean vector, so it needs no encoder and no kernel.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ...core.arrays import Floats, Ints, Mask, mask_at, unit_rows
from ...core.kernels.classifying import largest_columns, search_cells
from ...core.matrices import product
from ...learners.calibration import PlattScaling
from ...text.prepared import Prepared
from .descriptions import Precedents, UnlistedTexts
from .features import Bag, CorpusVectors, Terms
from .predictions import ItemScores

# Chosen on the corpus gold of Banking77, with parts of the corpus held out of the run.
_PROBED_CELLS = 12
_VOTING_NEIGHBOURS = 10
_COSINE_SCALE = 1.4  # sharpens the vote


def margins(scores: Floats) -> Floats:
    """Return the lead of the best score over the second best, in each row of (texts, classes) scores."""
    best = np.take_along_axis(scores, largest_columns(scores, 2), axis=1)
    return best[:, 0] - best[:, 1]


@dataclass(frozen=True)
class StudentWeights:
    """A linear map from `StudentInputs` to some outputs."""

    terms: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (terms, outputs)
    letters: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (n-grams, outputs)
    vector: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (dimensions, outputs)
    bias: Floats = field(default_factory=lambda: np.zeros(0, np.float32))  # (outputs,)

    def stretched(self, factors: Floats) -> "StudentWeights":
        """Return a map whose outputs are further from their biases by these (outputs,) factors."""
        return StudentWeights(factors * self.terms, factors * self.letters, factors * self.vector, self.bias)


@dataclass(frozen=True)
class StudentInputs:
    """The design matrix of some texts. Its n-grams are kept as `types @ spellings`, so a word is spelled only once."""

    terms: sparse.csr_array  # (texts, terms) L2-normalised TF-IDF
    types: sparse.csr_array  # (texts, types) each token, scaled so that a text's n-grams have a norm of about 1
    spellings: sparse.csr_array  # (types, n-grams) TF-IDF
    vector: Floats  # (texts, dimensions)

    def take(self, rows: Mask) -> "StudentInputs":
        """Return the inputs of some of the texts."""
        types = self.types[rows]
        is_used = mask_at(types.indices, types.shape[1])
        used = np.flatnonzero(is_used)
        column = (np.cumsum(is_used) - 1)[types.indices]
        types = sparse.csr_array((types.data, column, types.indptr), shape=(types.shape[0], len(used)))
        return StudentInputs(self.terms[rows], types, self.spellings[used], self.vector[rows])

    def times(self, weights: StudentWeights) -> Floats:
        """Return the (texts, outputs) values of a linear map."""
        outputs = self.vector @ weights.vector
        outputs += product(self.terms, weights.terms)
        outputs += product(self.types, product(self.spellings, weights.letters))
        outputs += weights.bias
        return outputs


@dataclass(frozen=True)
class StudentVocabulary:
    """The terms and character n-grams that a student knows, and the mean of the word vectors that it has seen."""

    terms: Bag
    letters: Bag
    centre: Floats  # (dimensions,)

    def inputs(self, text: Prepared, vectors: CorpusVectors) -> StudentInputs:
        """Build the design matrix of a batch's documents."""
        spellings = Terms.of_spellings(text).counts(self.letters.keys)
        spellings.data *= self.letters.idf[spellings.indices]
        squares = sparse.csr_array((np.square(spellings.data), spellings.indices, spellings.indptr), spellings.shape)
        token_squares = text.tokens.per_token(squares.sum(axis=1))
        norms = np.sqrt(np.bincount(text.document, token_squares, len(text.documents)) + 1e-9)
        cells = (1 / norms).astype(np.float32)[text.document], text.tokens.type, text.document_offsets
        types = sparse.csr_array(cells, shape=(len(text.documents), spellings.shape[0]))
        terms = self.terms.weigh(Terms.of(text))
        vector = vectors.of_documents(text)
        np.subtract(vector, self.centre, out=vector, where=vector.any(axis=1, keepdims=True))
        return StudentInputs(terms, types, spellings, vector)


@dataclass(frozen=True)
class NeighbourVote:
    """Scores a text again by its nearest labelled texts, which a linear model cannot imitate near a class boundary."""

    below: float = 0.0  # the margin under which it is worth its cost; zero if the classifier has no such vote
    # Gives a text's scores without the vote, and then its place among `precedents`.
    weights: StudentWeights = field(default_factory=StudentWeights)
    # An inverted file index: the labelled texts are sorted into cells, and only the nearest cells are searched.
    precedents: Precedents = field(default_factory=Precedents)
    centroids: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # (cells, dimensions)
    offsets: Ints = field(default_factory=lambda: np.zeros(1, np.int64))  # (cells + 1,) among `precedents`

    def scores(self, inputs: StudentInputs, classes: int) -> Floats:
        """Return the (texts, classes) log odds, with the vote."""
        outputs = inputs.times(self.weights)
        places = unit_rows(np.ascontiguousarray(outputs[:, classes:]))
        cells = largest_columns(places @ self.centroids.T, min(_PROBED_CELLS, len(self.centroids)))
        nearest, cosines = search_cells(places, cells, self.offsets, self.precedents.vectors, _VOTING_NEIGHBOURS)
        return outputs[:, :classes] + self.precedents.votes_of_nearest(nearest, _COSINE_SCALE * cosines, classes)


@dataclass(frozen=True)
class Student:
    """A distilled classifier, with the thresholds that say when to trust it and its own calibration."""

    vocabulary: StudentVocabulary
    classes: int
    weights: StudentWeights  # give the classes' scores, and then the signals of `UnlistedTexts`
    vote: NeighbourVote
    adjustment: PlattScaling
    least_margin: float = 0.0  # of the texts that it answers for
    most_unlisted: float | None = None  # the highest log odds of being of no class among those, if there is a limit

    def scores(self, inputs: StudentInputs) -> ItemScores:
        """Score some texts, and mark as distilled those whose scores are to be trusted."""
        outputs = inputs.times(self.weights)
        scores = np.ascontiguousarray(outputs[:, : self.classes])
        unlisted = UnlistedTexts.combined(outputs[:, self.classes :])
        margin = margins(scores)
        is_close = margin < self.vote.below
        if is_close.any():
            scores[is_close] = self.vote.scores(inputs.take(is_close), self.classes)
            margin[is_close] = margins(scores[is_close])
        is_sure = margin >= self.least_margin
        if self.most_unlisted is not None:
            is_sure &= unlisted <= self.most_unlisted
        return ItemScores(scores, unlisted, is_distilled=is_sure)
