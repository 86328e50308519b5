"""Fit one word to its sample: first by label propagation, and then by stacking on its answers if it has any."""

from dataclasses import dataclass, replace

import numpy as np

from ....core.arrays import Floats, Ints, Mask
from ....evidence.adaptation import Adaptation
from ....evidence.votes import TrustOfWord
from ....learners.calibration import ADAPTED
from ....learners.evidence_model import Answers, ScoreSource, fit_evidence_model
from ....learners.linear import fit_ridge_surrogate
from .measures import PSEUDOCOUNT, Neighbours, Presence, rare_sense_boosts, with_measures
from .sample import WordSample

_INVERSE_TEMPERATURE = ADAPTED.trained * ADAPTED.with_neighbours  # turns a sample's scores into log odds

# Chosen on the corpora of four-words, coarse and names.
_OTHER_DEVIATION = 2.0  # of the prior on the bias of `other`: wide, since unlisted uses may be rare or common
_MIN_ATTESTING_ANSWERS = 3  # so many answers show that a sense is in use, since one may be a slip,
_MIN_ATTESTING_SHARE = 0.04  # if they are also this share of the word's

# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_COUNT_POWER = 0.7  # of the number of occurrences that a sense wins, in its prior
_UNATTESTED_PENALTY = -2.0  # log odds
_HALF_PENALTY_SAMPLE = 50  # occurrences, at which half of that penalty applies
_BEST_FITTING = 0.9  # the quantile of the occurrences at which the listed senses must lead a bare `other`,
_MONOSEMY_MARGIN = 6.0  # and by how much
_OUT_OF_SAMPLE_FACTOR = 0.65  # scales down scores outside the sample, which are less certain
_HALF_DISTILLED_SAMPLE = 300  # occurrences, at which half of the votes are distilled into the sense vectors


@dataclass(frozen=True)
class WordScores:
    """The (occurrences, senses) scores of a word's sample, split by their source."""

    described: Floats  # the prior and the gloss model
    neighbours: Floats  # label propagation, and all else that exists only for the sample
    evidence: dict[str, Floats]  # each rule, and each other kind of evidence, by its name

    @property
    def total(self) -> Floats:
        return np.sum([self.described, self.neighbours, *self.evidence.values()], axis=0)


@dataclass(frozen=True)
class _Stacking:
    """The weight that a word's answers give each source of `WordScores`, and the corrections to add."""

    described: float
    neighbours: float
    evidence: TrustOfWord
    bias: Floats  # (senses,)
    correction: Floats  # (occurrences, senses) the kernel regressions on the residuals

    def applied(self, scores: WordScores) -> WordScores:
        return WordScores(
            self.described * scores.described + self.bias + self.correction,
            self.neighbours * scores.neighbours,
            {name: self.evidence[name][0] * log_odds for name, log_odds in scores.evidence.items()},
        )


def _fit_stacking(scores: WordScores, kernels: list[Floats], answers: Answers, is_other: Mask) -> _Stacking:
    """Fit a weight for each source of a word's scores to the known labels, by stacking.

    Only the catch-all sense gets a bias, or the sense that a weak teacher favours would take over.
    """
    sources = [
        ScoreSource(_INVERSE_TEMPERATURE * source)
        for source in (scores.described, scores.neighbours, *scores.evidence.values())
    ]
    other = ScoreSource(np.broadcast_to(is_other * 1.0, scores.described.shape), 0, _OTHER_DEVIATION, least=None)
    fit = fit_evidence_model([*sources, other], kernels, answers)
    described, neighbours, *weights, other_bias = fit.trust.tolist()
    trusted = zip(weights, fit.informed[2:-1].round(3).tolist(), strict=True)
    return _Stacking(
        described,
        neighbours,
        dict(zip(scores.evidence, trusted, strict=True)),
        np.float32(other_bias / _INVERSE_TEMPERATURE) * is_other,
        fit.missed / _INVERSE_TEMPERATURE,
    )


def _often_answered(answers: Answers, senses: int) -> Mask:
    """Return a mask of the senses that the answers show to be in use."""
    counts = np.bincount(answers.label, answers.known(senses), senses)
    return counts.round() >= max(_MIN_ATTESTING_ANSWERS, _MIN_ATTESTING_SHARE * len(answers))


@dataclass(frozen=True)
class DescribedWord:
    """A word's sample, and what descriptions, long forms and counts say of its senses before label propagation."""

    sample: WordSample
    contexts: Floats  # (occurrences, dimensions): their product with a sense's vector is its gloss score
    presence: Presence
    vouched: Mask  # (senses,) attested by an example, a long form or an encoder
    is_other: Mask  # (senses,)
    is_bare: Mask  # (senses,) an `other` of a word for which nothing shows a second meaning
    prior: Floats  # (senses,) for round 0
    adaptation: Adaptation


@dataclass(frozen=True)
class WordFit:
    """The result of fitting one word to its sample."""

    adaptation: Adaptation
    votes: Floats  # (occurrences, senses) log odds that are added for the sampled occurrences only
    trust: TrustOfWord


def _monosemy_penalty(scores: Floats, is_bare: Mask) -> Floats:
    """Return (senses,) log odds that stop an undescribed catch-all sense (`is_bare`) winning the best-fitting uses.

    So a word that is used in one way keeps its sense, even if its definition has little in common with the text.
    """
    if not is_bare.any() or is_bare.all():
        return np.zeros(len(is_bare), np.float32)
    margin = np.quantile(scores[:, ~is_bare].max(axis=1) - scores[:, is_bare][:, 0], _BEST_FITTING)
    return np.float32(min(margin - _MONOSEMY_MARGIN, 0)) * is_bare


def _distil_votes(adaptation: Adaptation, contexts: Floats, votes: Floats, share: float) -> tuple[Adaptation, Floats]:
    """Regress the sample's votes on its contexts, and move `share` of that into the senses' vectors and prior.

    Occurrences outside the sample then score much as those in it do. Return the new adaptation and the residual votes.
    """
    length = np.sqrt(np.square(contexts).sum(axis=1).mean()) + 1e-6
    weights, bias = fit_ridge_surrogate(contexts / length, votes)
    vectors = (1 - share) * adaptation.vectors + share * _OUT_OF_SAMPLE_FACTOR * (
        adaptation.vectors + weights.T / length
    )
    prior = (1 - share) * adaptation.prior + share * _OUT_OF_SAMPLE_FACTOR * (adaptation.prior + bias)
    gained = contexts @ (vectors - adaptation.vectors).T + prior - adaptation.prior
    return replace(adaptation, vectors=vectors, prior=prior), votes - gained


def fit_word(
    word: DescribedWord, scores: WordScores, neighbours: Neighbours, answers: Answers, estimates_prior: bool
) -> tuple[WordFit, Ints]:
    """Fit a word to its sample. Return the fit, and the likeliest sense of each sampled occurrence.

    Label propagation is not told the answers, so that they are a fair test of it.
    """
    names_a_sense = answers.label >= 0
    answers = answers[names_a_sense]
    kernels = [kernel[:, names_a_sense] for kernel in neighbours.kernels]
    occurrences, senses = scores.described.shape

    # A first pass of label propagation shows which senses the corpus uses.
    monosemy = _monosemy_penalty(scores.total, word.is_bare)
    unvoted = scores.total + monosemy
    sense = (unvoted + neighbours.votes(unvoted)).argmax(axis=1)
    agreed = np.bincount(sense, neighbours.agreed(unvoted, sense), senses)
    agreement = agreed / (np.bincount(sense, minlength=senses) + PSEUDOCOUNT)
    attested = word.presence.attested(agreement) | word.vouched | _often_answered(answers, senses)
    attested |= word.is_other | word.is_bare.any()
    penalty = _UNATTESTED_PENALTY * ~attested * occurrences / (occurrences + _HALF_PENALTY_SAMPLE)

    # A second pass, with the unattested senses penalised, gives the votes and the prior.
    unvoted += penalty
    votes = neighbours.votes(unvoted)
    votes += rare_sense_boosts(unvoted + votes, unvoted, attested & ~word.is_bare)
    sense = (unvoted + votes).argmax(axis=1)
    count_power = _COUNT_POWER if estimates_prior else 0.0
    count_prior = count_power * np.log1p(np.bincount(sense, minlength=senses))
    shift = monosemy + penalty + count_prior
    adaptation = replace(word.adaptation, prior=word.adaptation.prior + shift, attested=attested)
    # In the sample itself the votes cancel the prior from the counts, which came from them.
    scores = WordScores(scores.described + shift, scores.neighbours + votes - count_prior, scores.evidence)
    share = occurrences / (occurrences + _HALF_DISTILLED_SAMPLE)
    if not len(answers):
        adaptation = with_measures(adaptation, word.sample, neighbours, unvoted, unvoted + votes)
        adaptation, residual_votes = _distil_votes(adaptation, word.contexts, scores.neighbours, share)
        return WordFit(adaptation, residual_votes, {}), sense

    # The answers then weight the sources, and correct what those still get wrong.
    stacking = _fit_stacking(scores, kernels, answers, word.is_other)
    stacked = stacking.applied(scores).total
    stacked[answers.row, answers.label] += answers.log_odds / ADAPTED.trained
    adaptation = with_measures(adaptation, word.sample, neighbours, stacked - stacking.neighbours * votes, stacked)
    prior = stacking.described * adaptation.prior + stacking.bias
    adaptation = replace(adaptation, vectors=stacking.described * adaptation.vectors, prior=prior)
    share = max(share, len(answers) / (len(answers) + senses))
    sample_votes = stacking.neighbours * scores.neighbours + stacking.correction
    adaptation, residual_votes = _distil_votes(adaptation, word.contexts, sample_votes, share)
    return WordFit(adaptation, residual_votes, stacking.evidence), stacked.argmax(axis=1)
