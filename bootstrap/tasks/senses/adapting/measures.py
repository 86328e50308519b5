"""Occurrences that are alike mostly have one sense, so each is told what those most like it believe.

Two views say what is alike: the tokens beside the word, and the topic. The constants were chosen together on
four-words, senseval2, the acronyms and the coarse corpus.

How much a corpus uses each sense, judged by the sense's own vocabulary beside the word.

The scores cannot tell: some definitions lie near every context. But where a sense is in use, the words that are near
to its meaning stand beside the target more often than they stand elsewhere.

What the (occurrences, senses) scores of a word's sample say of each sense.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ....analysis.features import SIDE, context_vectors, local_vectors
from ....analysis.vectors import WordVectors
from ....core.arrays import Array, softmax, unit_rows
from ....core.matrices import count_matrix, unit_sparse_rows
from ....evidence.adaptation import USUAL_AGREEMENT, Adaptation
from ....evidence.encoder.stored_scores import CONTEXT_LENGTH
from .sample import WordSample

# The cosines of the local view; the topic's two count once each.
_TOKENS = 2.0
_NEAREST_WORDS = 0.5
_ENCODER = 5.0
_NEIGHBOURS = 30
_MOST_OF_SAMPLE = 0.25
_CENTRING_PSEUDOCOUNT = 10  # rows, whose mean is trusted by half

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
    unit = unit_rows(rows - rows.sum(axis=0) / np.float32(len(rows) + _CENTRING_PSEUDOCOUNT))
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


# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_BESIDE = 3  # context words on either side
_OWN_WORD = 0.3  # the least cosine with the sense
_PRIOR_POWER = 0.3
_FEWEST = 3.0
_PRIOR_PSEUDOSHARE = 0.02
_CHANCE = 2.0  # added to both counts of a lift
_TOPICALITY_WORDS = 200
_BEST_SHARE = 0.005
_FEWEST_BEST = 3
# From logistic regressions that tell rare senses from decoys, on four-words, senseval2 and the coarse corpus. The bias
# errs towards rows: a rare sense that is taken for unused is lost.
_PER_LIFT = 3.2
_PER_BEST_FIT = 0.27
_PER_AGREED = 4.0
_PER_TOPICALITY = -10.4
_BIAS = 3.6


@dataclass(frozen=True)
class Vocabulary:
    directions: Array  # (words, dimensions) of length one
    share: Array  # (words,) of all the words in the corpus and WordNet

    @staticmethod
    def of(vectors: WordVectors) -> "Vocabulary":
        frequency = np.append(0, 10.0 ** -vectors.idf[1:])
        return Vocabulary(unit_rows(vectors.vectors.copy()), frequency / frequency.sum())


def _mean_of_highest(values: Array, count: int) -> Array:
    return np.sort(values, axis=0)[-count:].sum(axis=0) / max(min(count, len(values)), 1)


@dataclass(frozen=True)
class Presence:
    """Each array has a value for each sense."""

    occurrences: int
    seen: Array  # how many of its words stand beside the target
    by_chance: Array  # how many would, in any text
    best_fit: Array  # the gloss score of its best occurrences
    topicality: Array  # the cosine with its nearest words: high for a sense with a vocabulary of its own

    @staticmethod
    def of(sample: WordSample, meanings: Array, fits: Array, vocabulary: Vocabulary, target: Array) -> "Presence":
        """`fits` are the gloss scores. `target` has the words that the word is made of, which speak for no sense."""
        cosines = vocabulary.directions @ meanings.T
        own = (cosines > _OWN_WORD) & (cosines == cosines.max(axis=1, keepdims=True))
        own[target] = False
        beside = sample.contexts.words[:, SIDE - _BESIDE : SIDE + _BESIDE]
        beside = beside[beside > 0]
        return Presence(
            len(sample),
            own[beside].sum(axis=0),
            len(beside) * (vocabulary.share @ own),
            _mean_of_highest(fits, max(int(_BEST_SHARE * len(sample)), _FEWEST_BEST)),
            _mean_of_highest(cosines, _TOPICALITY_WORDS),
        )

    def attested(self, agreed: Array) -> Array:
        """Flags of the senses that there is a sign of. One with a vocabulary of its own must show more.

        `agreed` is the share of each sense's occurrences on which the views agree.
        """
        lift = np.log((self.seen + _CHANCE) / (self.by_chance + _CHANCE))
        shown = _PER_LIFT * lift + _PER_BEST_FIT * self.best_fit + _PER_AGREED * agreed
        return shown + _PER_TOPICALITY * self.topicality + _BIAS > 0

    @property
    def log_prior(self) -> Array:
        excess = np.maximum(self.seen - self.by_chance, 0)
        return _PRIOR_POWER * np.log(excess + _FEWEST + _PRIOR_PSEUDOSHARE * self.occurrences)


# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
FEW = 5.0  # occurrences, which count as much as what is assumed without any
# Of its word's occurrences that an attested sense wins, and by what log odds.
_LEAST_SHARE = 0.02
_LEAD = 3.0
# A share of the occurrences; log odds.
_OFTEN = 0.05
_CLEAR_LEAD = 0.5
_PRECISION = 70.0  # of the linear discriminant in an encoder's space


def _agreement(agreed: Array, sense: Array, senses: int) -> Array:
    """For each sense, the share of its occurrences that the views agree on; for a rare one, nearer to the word's."""
    of_word = (agreed.sum() + FEW * USUAL_AGREEMENT) / (len(agreed) + FEW)
    return (np.bincount(sense, agreed, senses) + FEW * of_word) / (np.bincount(sense, minlength=senses) + FEW)


def _rivals(scores: Array) -> tuple[Array, Array]:
    """For each sense, the one that is likeliest on the same occurrences, and the cosine of their probabilities."""
    beliefs = unit_rows(np.ascontiguousarray(softmax(scores, axis=1).T, np.float32))
    cosines = beliefs @ beliefs.T
    np.fill_diagonal(cosines, -1)
    return cosines.argmax(axis=1), cosines.max(axis=1).clip(0)


def leads(scores: Array) -> Array:
    """By how much each sense leads the best of the others; negative where it does not."""
    ordered = np.sort(scores, axis=1)
    return scores - np.where(scores == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def often_chosen(encoded: Array, meanings: Array) -> Array:
    """Flags of the senses that an encoder, on its own, clearly chooses for many of the occurrences that it read."""
    read = encoded[encoded.any(axis=1)]
    if len(meanings) < 2:
        return np.zeros(len(meanings), bool)
    return (leads(read @ meanings.T) > _CLEAR_LEAD).sum(axis=0) >= max(_OFTEN * len(read), FEW)


def for_rare_senses(scores: Array, ranking: Array, attested: Array) -> Array:
    """What to add to the scores so that each attested sense wins its least share: its best rows by `ranking`."""
    added = np.zeros_like(scores)
    least = int(_LEAST_SHARE * len(scores))
    rare = attested & (np.bincount(scores.argmax(axis=1), None, len(attested)) < least)
    if rare.any():
        merit = leads(ranking)
        lead = leads(scores)
        for sense in np.flatnonzero(rare):
            rows = np.argsort(-merit[:, sense], kind="stable")[:least]
            added[rows, sense] = np.maximum(_LEAD - lead[rows, sense], 0)
    return added


def _discriminant(encoded: Array, beliefs: Array) -> tuple[Array, Array]:
    """The weights and biases of a linear discriminant between senses, in the encoder's space."""
    read = encoded.any(axis=1)
    contexts = encoded[read] / CONTEXT_LENGTH
    beliefs = beliefs[read]
    centre = contexts.sum(axis=0) / max(len(contexts), 1)
    means = (beliefs.T @ (contexts - centre)) / (beliefs.sum(axis=0) + FEW)[:, None]
    return _PRECISION * means / CONTEXT_LENGTH, -_PRECISION * (means @ centre + np.vecdot(means, means) / 2)


def measured(
    adaptation: Adaptation, sample: WordSample, neighbours: Neighbours, own: Array, voted: Array
) -> Adaptation:
    """The adaptation with all these measures. `own` are the scores without the neighbours' votes, and `voted` with."""
    senses = own.shape[1]
    sense = voted.argmax(axis=1)
    weights, bias = _discriminant(sample.encoded, softmax(voted, axis=1))
    rival, likeness = _rivals(own)
    return replace(
        adaptation,
        encoder_weights=adaptation.encoder_weights + weights,
        encoder_bias=bias,
        sampled=np.bincount(sense, None, senses),
        agreement=_agreement(neighbours.agreed(own, sense), sense, senses),
        rival=rival,
        likeness=likeness,
    )
