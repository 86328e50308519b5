"""What a word's unlabelled sample shows about its senses.

`Neighbours` does label propagation between similar occurrences. `Presence` estimates how much the corpus uses each
sense. The functions after them measure each sense from the sample's (occurrences, senses) scores.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ....analysis.features import SIDE, context_vectors, local_vectors
from ....analysis.vectors import WordVectors
from ....core.arrays import Floats, Ints, Mask, softmax, unit_rows
from ....core.matrices import count_matrix, unit_sparse_rows
from ....evidence.adaptation import USUAL_AGREEMENT, Adaptation
from ....evidence.encoder.encoder import CONTEXT_LENGTH
from .sample import WordSample

# Unless noted, the constants were chosen together on four-words, senseval2, the acronyms and the coarse corpus.
PSEUDOCOUNT = 5.0  # occurrences, by which an estimate for a rare sense is shrunk

# The weights of cosines in the similarity of two occurrences. The two cosines of the topic count once each.
_TOKEN_WEIGHT = 2.0
_ADJACENT_WORD_WEIGHT = 0.5
_ENCODER_WEIGHT = 5.0
_CENTRING_PSEUDOCOUNT = 10  # of so few rows, only half the mean is subtracted
# Label propagation.
_NEIGHBOURS = 30
_MAX_NEIGHBOUR_SHARE = 0.25  # of a small sample
_ITERATIONS = 10
_VOTE_WEIGHT = 3.0
_SMOOTHING = 0.05
_BALANCE = 0.42  # at 0 the commonest sense takes all, and at 1 every sense gets an equal share

# Presence.
_WINDOW = 3  # context words on either side
_RELATED_COSINE = 0.3  # above this, a word is related to the sense that it is nearest to
_PRIOR_POWER = 0.3
_PRIOR_PSEUDOCOUNT = 3.0
_PRIOR_PSEUDOSHARE = 0.02  # a further pseudocount for each occurrence in the sample
_LIFT_PSEUDOCOUNT = 2.0
_TOPICALITY_WORDS = 200
_BEST_SHARE = 0.005  # of the occurrences, over which a sense's best fit is averaged
_MIN_BEST = 3
# From logistic regressions that tell rare senses from decoys, on four-words, senseval2 and the coarse corpus. The bias
# errs towards rows: a rare sense that is taken for unused is lost.
_PER_LIFT = 3.2
_PER_BEST_FIT = 0.27
_PER_AGREED = 4.0
_PER_TOPICALITY = -10.4
_BIAS = 3.6

_RARE_SHARE = 0.02  # an attested sense wins at least this share of its word's sample,
_RARE_MARGIN = 3.0  # by at least these log odds
_OFTEN_SHARE = 0.05  # an encoder attests a sense by choosing it for this share of the occurrences,
_CLEAR_MARGIN = 0.5  # by these log odds
_PRECISION = 70.0  # the inverse variance of the linear discriminant in an encoder's space


def wide_bags(sample: WordSample, vectors: WordVectors) -> sparse.csr_array:
    """Return the (rows, vocabulary) bags of words of the wide contexts: a word's IDF where it is present."""
    row, position = np.nonzero(sample.wide)
    return (
        count_matrix(row, sample.wide[row, position], (len(sample), len(vectors.keys))).sign() * vectors.idf
    ).tocsr()


def _sparse_cosines(rows: sparse.sparray) -> Floats:
    unit = unit_sparse_rows(rows)
    return (unit @ unit.T).toarray()


def _centred_cosines(rows: Floats) -> Floats:
    unit = unit_rows(rows - rows.sum(axis=0) / np.float32(len(rows) + _CENTRING_PSEUDOCOUNT))
    return unit @ unit.T


def _local_similarity(sample: WordSample, vectors: WordVectors) -> Floats:
    tokens = local_vectors(sample.contexts.local)
    beside = (unit_rows(vectors.vectors[sample.contexts.words[:, position]]) for position in (SIDE - 1, SIDE))
    nearest = unit_rows(np.hstack(list(beside)))
    return _TOKEN_WEIGHT * _sparse_cosines(tokens) + _ADJACENT_WORD_WEIGHT * (nearest @ nearest.T)


def _topic_similarity(sample: WordSample, vectors: WordVectors) -> Floats:
    bags = wide_bags(sample, vectors)
    contexts = context_vectors(sample.contexts.words, vectors)
    return _sparse_cosines(bags * (bags.sign().sum(axis=0) > 1)) + _centred_cosines(contexts)


def _neighbour_graph(similarity: Floats, sentence: Ints) -> sparse.csr_array:
    """Build the symmetrised, row-normalised graph of each row's nearest neighbours in other sentences."""
    rows = len(similarity)
    similarity = np.where(sentence[:, None] == sentence, 0, similarity)
    count = max(min(_NEIGHBOURS, int(_MAX_NEIGHBOUR_SHARE * rows)), 1)
    nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
    weights = np.maximum(np.take_along_axis(similarity, nearest, axis=1), 0)
    graph = sparse.csr_array((weights.ravel(), nearest.ravel(), np.arange(rows + 1) * count), (rows, rows))
    graph = graph + graph.T
    return (graph * (1 / np.maximum(graph.sum(axis=1), 1e-9))[:, None]).tocsr()


@dataclass(frozen=True)
class Neighbours:
    """Nearest-neighbour graphs of a word's sampled occurrences, each of shape (rows, rows)."""

    local: sparse.csr_array  # by the tokens beside the word
    topic: sparse.csr_array  # by the wider context
    both: sparse.csr_array  # by both views, and by an encoder's if there is one
    kernels: list[Floats]  # the (rows, answered rows) similarity in all views, and in the local one

    @staticmethod
    def of(sample: WordSample, vectors: WordVectors, answered: Ints) -> "Neighbours":
        local = _local_similarity(sample, vectors)
        topic = _topic_similarity(sample, vectors)
        both = local + topic
        encoded_rows = np.flatnonzero(sample.encoded.any(axis=1))
        both[np.ix_(encoded_rows, encoded_rows)] += _ENCODER_WEIGHT * _centred_cosines(sample.encoded[encoded_rows])
        kernels = [view[:, answered] / max(view.diagonal().mean(), 1e-9) for view in (both, local)]
        local, topic, both = (_neighbour_graph(view, sample.sentence) for view in (local, topic, both))
        return Neighbours(local, topic, both, kernels)

    def votes(self, scores: Floats) -> Floats:
        """Propagate the (rows, senses) scores by mean-field iterations, and return the log odds to add to them."""
        votes = np.zeros_like(scores)
        has_neighbours = self.both.sum(axis=1)[:, None] > 0
        if _MAX_NEIGHBOUR_SHARE * len(scores) < 1:  # among so few, the nearest is not near
            return votes.astype(np.float32)
        for _ in range(_ITERATIONS):
            probabilities = softmax(scores + votes, axis=1)
            expected = (probabilities.mean(axis=0) + _SMOOTHING) ** _BALANCE
            votes = _VOTE_WEIGHT * np.log((self.both @ probabilities + _SMOOTHING) / expected) * has_neighbours
        return (votes - votes.mean(axis=1, keepdims=True)).astype(np.float32)

    def agreed(self, scores: Floats, sense: Ints) -> Mask:
        """Return a mask of the rows whose scores, local neighbours and topic neighbours all choose `sense`."""
        probabilities = softmax(scores, axis=1)
        views = probabilities, self.local @ probabilities, self.topic @ probabilities
        return np.all([view.argmax(axis=1) == sense for view in views], axis=0)


@dataclass(frozen=True)
class Vocabulary:
    """The L2-normalised vector and the relative frequency of each context word."""

    directions: Floats  # (words, dimensions)
    share: Floats  # (words,) of all the words in the corpus and WordNet

    @staticmethod
    def of(vectors: WordVectors) -> "Vocabulary":
        frequency = np.append(0, 10.0 ** -vectors.idf[1:])
        return Vocabulary(unit_rows(vectors.vectors.copy()), frequency / frequency.sum())


def _mean_of_highest(values: Floats, count: int) -> Floats:
    return np.sort(values, axis=0)[-count:].sum(axis=0) / max(min(count, len(values)), 1)


@dataclass(frozen=True)
class Presence:
    """Signs of how much a corpus uses each sense of a word. Each array has the shape (senses,).

    The scores cannot tell, since some definitions lie near every context. But where a sense is in use, the words
    related to it stand beside the target more often than chance would have it.
    """

    occurrences: int
    seen: Ints  # how many of its related words stand beside the target
    by_chance: Floats  # how many would, in any text
    best_fit: Floats  # the mean gloss score of its best occurrences
    topicality: Floats  # the cosine with its nearest words: high for a sense with a vocabulary of its own

    @staticmethod
    def of(sample: WordSample, meanings: Floats, fits: Floats, vocabulary: Vocabulary, target: Ints) -> "Presence":
        """Measure the senses with the vectors `meanings`, given their (occurrences, senses) gloss scores `fits`.

        `target` holds the vocabulary indices of the target's own words, which count for no sense.
        """
        cosines = vocabulary.directions @ meanings.T
        is_related = (cosines > _RELATED_COSINE) & (cosines == cosines.max(axis=1, keepdims=True))
        is_related[target] = False
        beside = sample.contexts.words[:, SIDE - _WINDOW : SIDE + _WINDOW]
        beside = beside[beside > 0]
        return Presence(
            len(sample),
            is_related[beside].sum(axis=0),
            len(beside) * (vocabulary.share @ is_related),
            _mean_of_highest(fits, max(int(_BEST_SHARE * len(sample)), _MIN_BEST)),
            _mean_of_highest(cosines, _TOPICALITY_WORDS),
        )

    def attested(self, agreed: Floats) -> Mask:
        """Return a mask of the senses that the corpus seems to use. A topical sense needs more evidence.

        `agreed` is the share of each sense's occurrences whose scores and neighbours all choose that sense.
        """
        lift = np.log((self.seen + _LIFT_PSEUDOCOUNT) / (self.by_chance + _LIFT_PSEUDOCOUNT))
        shown = _PER_LIFT * lift + _PER_BEST_FIT * self.best_fit + _PER_AGREED * agreed
        return shown + _PER_TOPICALITY * self.topicality + _BIAS > 0

    @property
    def log_prior(self) -> Floats:
        excess = np.maximum(self.seen - self.by_chance, 0)
        return _PRIOR_POWER * np.log(excess + _PRIOR_PSEUDOCOUNT + _PRIOR_PSEUDOSHARE * self.occurrences)


def _agreement(agreed: Mask, sense: Ints, senses: int) -> Floats:
    """Return the share of each sense's occurrences that are in the mask `agreed`, shrunk towards the word's share."""
    of_word = (agreed.sum() + PSEUDOCOUNT * USUAL_AGREEMENT) / (len(agreed) + PSEUDOCOUNT)
    return (np.bincount(sense, agreed, senses) + PSEUDOCOUNT * of_word) / (
        np.bincount(sense, minlength=senses) + PSEUDOCOUNT
    )


def _rivals(scores: Floats) -> tuple[Ints, Floats]:
    """Return, for each sense, the other whose probabilities over the sample are most similar, and their cosine."""
    probabilities = unit_rows(np.ascontiguousarray(softmax(scores, axis=1).T, np.float32))
    cosines = probabilities @ probabilities.T
    np.fill_diagonal(cosines, -1)
    return cosines.argmax(axis=1), cosines.max(axis=1).clip(0)


def _margins(scores: Floats) -> Floats:
    """Return each of the (rows, senses) scores minus the best score of another sense in its row."""
    ordered = np.sort(scores, axis=1)
    return scores - np.where(scores == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def often_chosen(encoded: Floats, meanings: Floats) -> Mask:
    """Return a mask of the senses that an encoder alone clearly chooses for many of the occurrences it read."""
    read = encoded[encoded.any(axis=1)]
    if len(meanings) < 2:
        return np.zeros(len(meanings), bool)
    return (_margins(read @ meanings.T) > _CLEAR_MARGIN).sum(axis=0) >= max(_OFTEN_SHARE * len(read), PSEUDOCOUNT)


def rare_sense_boosts(scores: Floats, ranking: Floats, attested: Mask) -> Floats:
    """Return the (rows, senses) boosts by which each attested sense wins a minimum share: its best by `ranking`."""
    added = np.zeros_like(scores)
    min_rows = int(_RARE_SHARE * len(scores))
    is_rare = attested & (np.bincount(scores.argmax(axis=1), None, len(attested)) < min_rows)
    if is_rare.any():
        ranking_margin = _margins(ranking)
        margin = _margins(scores)
        for sense in np.flatnonzero(is_rare):
            rows = np.argsort(-ranking_margin[:, sense], kind="stable")[:min_rows]
            added[rows, sense] = np.maximum(_RARE_MARGIN - margin[rows, sense], 0)
    return added


def _discriminant(encoded: Floats, probabilities: Floats) -> tuple[Floats, Floats]:
    """Fit a linear discriminant between the senses on an encoder's embeddings. Return its weights and biases."""
    is_encoded = encoded.any(axis=1)
    contexts = encoded[is_encoded] / CONTEXT_LENGTH
    probabilities = probabilities[is_encoded]
    centre = contexts.sum(axis=0) / max(len(contexts), 1)
    means = (probabilities.T @ (contexts - centre)) / (probabilities.sum(axis=0) + PSEUDOCOUNT)[:, None]
    return _PRECISION * means / CONTEXT_LENGTH, -_PRECISION * (means @ centre + np.vecdot(means, means) / 2)


def with_measures(
    adaptation: Adaptation, sample: WordSample, neighbours: Neighbours, unvoted: Floats, voted: Floats
) -> Adaptation:
    """Add to an adaptation each sense's count, agreement, rival and discriminant, as measured on the sample.

    `unvoted` and `voted` are the (occurrences, senses) scores without the neighbours' votes and with them.
    """
    senses = unvoted.shape[1]
    sense = voted.argmax(axis=1)
    weights, bias = _discriminant(sample.encoded, softmax(voted, axis=1))
    rival, similarity = _rivals(unvoted)
    return replace(
        adaptation,
        encoder_weights=adaptation.encoder_weights + weights,
        encoder_bias=bias,
        sampled=np.bincount(sense, None, senses),
        agreement=_agreement(neighbours.agreed(unvoted, sense), sense, senses),
        rival=rival,
        likeness=similarity,
    )
