"""Give a word's sample to the model of evidence: its seeds, its reviewed occurrences and a teacher's answers.

Fit one word to its sample: first by its neighbours' votes, and then by its answers.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....core.arrays import Array
from ....evidence.adaptation import Adaptation
from ....evidence.trust import TrustOfWord
from ....learners.calibration import ADAPTED
from ....learners.evidence_model import Answers, ScoreSource, fit_evidence_model
from ....learners.linear import fit_ridge_surrogate
from . import measures
from .measures import Neighbours, Presence
from .sample import WordSample

_SHARPNESS = ADAPTED.trained * ADAPTED.with_neighbours  # which makes log odds of a sample's scores
# Chosen on the corpora of four-words, coarse and names.
_OTHER_DEVIATION = 2.0  # of the log odds of `other`: nothing is known less than how common unlisted uses are
_ATTESTING = 3  # answers of a teacher, and this share of the word's, show that a sense is in use: one may be a slip
_MIN_ATTESTING_SHARE = 0.04


@dataclass(frozen=True)
class WordScores:
    """The (occurrences, senses) scores of a word's sample, by their sources."""

    described: Array  # the prior and the gloss model
    neighbours: Array
    evidence: dict[str, Array]  # each rule, and each other kind of evidence, by its name

    @property
    def total(self) -> Array:
        return np.sum([self.described, self.neighbours, *self.evidence.values()], axis=0)


@dataclass(frozen=True)
class WordLesson:
    """The factor of each of the `WordScores`, and what to add to them."""

    described: float
    neighbours: float
    evidence: TrustOfWord
    everywhere: Array  # (senses,)
    missed: Array  # (occurrences, senses)

    def applied(self, scores: WordScores) -> WordScores:
        return WordScores(
            self.described * scores.described + self.everywhere + self.missed,
            self.neighbours * scores.neighbours,
            {name: self.evidence[name][0] * own for name, own in scores.evidence.items()},
        )


def learn_word(scores: WordScores, kernels: list[Array], answers: Answers, is_other: Array) -> WordLesson:
    """Only `other` gets a bias of its own, since a weak teacher's favourite sense would take the others' rows."""
    sources = [
        ScoreSource(_SHARPNESS * own) for own in (scores.described, scores.neighbours, *scores.evidence.values())
    ]
    other = ScoreSource(np.broadcast_to(is_other * 1.0, scores.described.shape), 0, _OTHER_DEVIATION, least=None)
    lesson = fit_evidence_model([*sources, other], kernels, answers)
    described, neighbours, *factors, other_bias = lesson.trust.tolist()
    trusted = zip(factors, lesson.informed[2:-1].round(3).tolist(), strict=True)
    return WordLesson(
        described,
        neighbours,
        dict(zip(scores.evidence, trusted, strict=True)),
        np.float32(other_bias / _SHARPNESS) * is_other,
        lesson.missed / _SHARPNESS,
    )


def often_answered(answers: Answers, senses: int) -> Array:
    """Flags of the senses that the answers show to be in use."""
    counts = np.bincount(answers.label, answers.known(senses), senses)
    return counts.round() >= max(_ATTESTING, _MIN_ATTESTING_SHARE * len(answers))


# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_SHARES = 0.7  # the power of a sense's share of the sample, in the prior
# Log odds; and the occurrences among which a sense's absence means half of that.
_UNATTESTED = -2.0
_TELLING = 50
_BEST_FITTING = 0.9  # a quantile of the occurrences
_ONE_WAY = 6.0  # the least lead of those over a bare `other`
_OUTSIDE = 0.65  # the factor of what the sample has taught, outside it
_MANY = 300  # occurrences, whose votes are half worth carrying there


@dataclass(frozen=True)
class DescribedWord:
    """A word as descriptions, long forms and counts show it."""

    sample: WordSample
    contexts: Array  # (occurrences, dimensions): their product with a sense's vector is its gloss score
    presence: Presence
    vouched: Array  # (senses,) flags of those that an example, a long form or an encoder shows
    is_other: Array  # (senses,) flags
    is_bare: Array  # the same, where nothing shows that the word has another meaning
    prior: Array  # for round 0
    adaptation: Adaptation


@dataclass(frozen=True)
class Fitted:
    adaptation: Adaptation
    votes: Array  # (occurrences, senses) log odds that the sample's own occurrences gain
    trust: TrustOfWord


def _for_one_way(scores: Array, is_bare: Array) -> Array:
    """(senses,) log odds that keep a bare `other` below the uses that fit best, however poorly those fit.

    So a word that is used in one way keeps its sense, even if its definition has little in common with the text.
    """
    if not is_bare.any() or is_bare.all():
        return np.zeros(len(is_bare), np.float32)
    lead = np.quantile(scores[:, ~is_bare].max(axis=1) - scores[:, is_bare][:, 0], _BEST_FITTING)
    return np.float32(min(lead - _ONE_WAY, 0)) * is_bare


def _served(adaptation: Adaptation, contexts: Array, votes: Array, share: float) -> tuple[Adaptation, Array]:
    """Move into the senses' vectors this share of what they can hold of the sample's votes.

    Other occurrences then score much as those do, though less surely. Gives what is left of the votes.
    """
    length = np.sqrt(np.square(contexts).sum(axis=1).mean()) + 1e-6
    weights, bias = fit_ridge_surrogate(contexts / length, votes)
    vectors = (1 - share) * adaptation.vectors + share * _OUTSIDE * (adaptation.vectors + weights.T / length)
    prior = (1 - share) * adaptation.prior + share * _OUTSIDE * (adaptation.prior + bias)
    gained = contexts @ (vectors - adaptation.vectors).T + prior - adaptation.prior
    return replace(adaptation, vectors=vectors, prior=prior), votes - gained


def fit_word(
    word: DescribedWord, scores: WordScores, neighbours: Neighbours, answers: Answers, estimates_prior: bool
) -> tuple[Fitted, Array]:
    """The fit, and the likeliest sense of each occurrence. The neighbours know no answer, so that those test them."""
    is_named = answers.label >= 0
    answers = answers[is_named]
    kernels = [kernel[:, is_named] for kernel in neighbours.kernels]
    count, size = scores.described.shape
    one_way = _for_one_way(scores.total, word.is_bare)
    own = scores.total + one_way
    sense = (own + neighbours.votes(own)).argmax(axis=1)
    agreed = np.bincount(sense, neighbours.agreed(own, sense), size) / (np.bincount(sense, None, size) + measures.FEW)
    attested = word.presence.attested(agreed) | word.vouched | often_answered(answers, size)
    attested |= word.is_other | word.is_bare.any()
    penalty = _UNATTESTED * ~attested * count / (count + _TELLING)

    own += penalty
    votes = neighbours.votes(own)
    votes += measures.for_rare_senses(own + votes, own, attested & ~word.is_bare)
    sense = (own + votes).argmax(axis=1)
    shares = _SHARES * np.log1p(np.bincount(sense, None, size)) * estimates_prior
    shift = one_way + penalty + shares
    adaptation = replace(word.adaptation, prior=word.adaptation.prior + shift, attested=attested)
    scores = WordScores(scores.described + shift, scores.neighbours + votes - shares, scores.evidence)
    share = count / (count + _MANY)
    if not len(answers):
        adaptation = measures.measured(adaptation, word.sample, neighbours, own, own + votes)
        return Fitted(*_served(adaptation, word.contexts, scores.neighbours, share), {}), sense

    lesson = learn_word(scores, kernels, answers, word.is_other)
    taught = lesson.applied(scores).total
    taught[answers.row, answers.label] += answers.log_odds / ADAPTED.trained
    adaptation = measures.measured(adaptation, word.sample, neighbours, taught - lesson.neighbours * votes, taught)
    prior = lesson.described * adaptation.prior + lesson.everywhere
    adaptation = replace(adaptation, vectors=lesson.described * adaptation.vectors, prior=prior)
    share = max(share, len(answers) / (len(answers) + size))
    served = _served(adaptation, word.contexts, lesson.neighbours * scores.neighbours + lesson.missed, share)
    return Fitted(*served, lesson.evidence), taught.argmax(axis=1)
