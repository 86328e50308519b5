"""The parts of a model that only the rounds over whole texts need: rules' weights, votes and calibration."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ...core.arrays import Floats, Ints, find, unit_rows
from ...core.matrices import membership
from ...evidence.model_parts import ModelPart
from ...learners.calibration import PlattScaling, log_odds
from ...run.formats import current_model
from ...run.state import RunState
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions
from ..sentences.heads import Scaling, TaskHead

# The agreement of a small sample is shrunk towards a prior.
_AGREEMENT_PSEUDOCOUNT = 20
_PRIOR_AGREEMENT = 0.7
_FEW_CLASSES = 6  # up to which a round's classifier has its full weight

# Fitted by likelihood on 12 runs over the dev files of AG News, Banking77, TREC and SST-2: from descriptions, seeds
# or rules, with and without an encoder. A classifier that learns from its own rows is overconfident, hence the slopes.
_SLOPE_WITH_CLASSIFIER = 0.24
_SLOPE_WITHOUT = 0.73
_OFFSET = -3.15
_PER_AGREEMENT = 4.2
_ENCODER_PER_LOG_CLASSES = 0.17

NARROWING = ModelPart("narrowing", Scaling)  # the reduced dimensions in which the rounds' classifiers work
SEED_HEAD = ModelPart("seed_head", TaskHead)  # the classifier of the seeds alone
# The `shard` of the files of candidates that come from no shard: pairs, and the texts that a person gave.
PAIRS = -1
GIVEN = -2
REWRITER = "rewriter"  # among a run's stored files


def classifier_weight(classes: int) -> float:
    """Return the weight of the self-trained classifier's scores: 1 for few classes, and less for many.

    With many classes it has few training rows for each, and mostly repeats their labels.
    """
    return min(_FEW_CLASSES / classes, 1.0)


@dataclass(frozen=True)
class ConfidenceSigns:
    """Statistics of a sample that predict, without any gold, how accurate a run's labels are."""

    agreement: float  # the share of the texts whose class label propagation leaves unchanged
    rival: Ints  # (classes,) the other class with the nearest centroid
    likeness: Floats  # (classes,) the cosine with that centroid, or zero if it is negative
    with_encoder: bool

    @staticmethod
    def of(vectors: Floats, before: Floats, after: Floats, with_encoder: bool) -> "ConfidenceSigns":
        """Measure a sample, given its (texts, classes) scores before and after label propagation."""
        label = after.argmax(axis=1)
        classes = after.shape[1]
        agreement = ((before.argmax(axis=1) == label).sum() + _AGREEMENT_PSEUDOCOUNT * _PRIOR_AGREEMENT) / (
            len(label) + _AGREEMENT_PSEUDOCOUNT
        )
        centres = unit_rows(membership(label, classes) @ vectors)
        cosines = centres @ centres.T - 2 * np.eye(classes)
        return ConfidenceSigns(
            float(agreement), cosines.argmax(axis=1), np.maximum(cosines.max(axis=1), 0), with_encoder
        )

    def with_answers(self, vectors: Floats, probabilities: Floats, share: float) -> "ConfidenceSigns":
        """Recompute the predictors of accuracy from a sample's class probabilities after stacking on known labels.

        The new `agreement` mixes the old with the mean top probability, which has the weight `share`.
        """
        agreement = (1 - share) * self.agreement + share * float(probabilities.max(axis=1).mean())
        return replace(
            ConfidenceSigns.of(vectors, probabilities, probabilities, self.with_encoder), agreement=agreement
        )

    def adjustment(self, weight: float) -> PlattScaling:
        """Return the Platt scaling of the confidence, for scores in which the classifier has this weight."""
        classes = len(self.rival)
        slope = float(np.interp(weight, (0, 1), (_SLOPE_WITHOUT, _SLOPE_WITH_CLASSIFIER)))
        encoder = _ENCODER_PER_LOG_CLASSES * np.log(classes) if self.with_encoder else 0.0
        return PlattScaling(slope, np.full(classes, _OFFSET + _PER_AGREEMENT * self.agreement + encoder))


def fit_adjustment(confidence: Floats, label: Ints, right: Floats, classes: int) -> PlattScaling:
    """Fit Platt scaling with an offset for each class, where `right` is the probability that each label is correct."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    inputs = sparse.hstack([log_odds(confidence)[:, None], membership(label, classes).T], "csr")
    outcomes = np.repeat([1, 0], len(label))
    weights = np.concatenate([right, 1 - right])
    fitted = LogisticRegression(max_iter=300).fit(sparse.vstack([inputs, inputs]), outcomes, weights)
    slope, *offsets = fitted.coef_[0].round(4).tolist()
    return PlattScaling(max(slope, 0.01), np.array(offsets) + fitted.intercept_[0].round(4))


def with_rewriter(run: RunState, model: Model | None) -> RunState:
    """Give the run its own copy of the model that tags WordNet's senses for the rules that write pairs."""
    run = replace(run, stored={key: name for key, name in run.stored.items() if not key.startswith(REWRITER)})
    if model is None:
        return run
    model = model.for_tagging(run_code=False, encoder=False).copied_to(run.path("models"))
    for number, name in enumerate(model.names()):
        run = run.with_stored_file(f"{REWRITER}.{number}", name)
    return run.with_stored(REWRITER, model.to_json())


def rewriter_of(run: RunState) -> Model:
    """Load a run's copy of the model that tags WordNet's senses for the rules that write pairs."""
    return Model.from_json(run.path("models"), current_model(run.load_stored(REWRITER, dict[str, Any])))


@dataclass(frozen=True)
class Voters:
    """The names and weights of a run's rules, which can be read without running the rules' code."""

    names: list[str]
    weights: Floats  # (rules,) NaN where the weight is to be learned
    makers: dict[str, int]  # the label of each rule that writes pairs

    @staticmethod
    def of(model: Model) -> "Voters":
        return model.get(VOTERS) or Voters([], np.zeros(0), {})

    @property
    def unweighted(self) -> list[int]:
        """The indices of the rules whose weights are to be learned."""
        return np.flatnonzero(np.isnan(self.weights)).tolist()


VOTERS = ModelPart("voters", Voters)


@dataclass(frozen=True)
class PropagatedVotes:
    """The log odds that label propagation adds to each sampled text, and a linear model of them for other texts."""

    repeat: Ints  # (sampled,) sorted deduplication keys
    votes: Floats  # (sampled, classes) log odds
    weights: Floats  # (dimensions + 1, classes) the linear model; the last row is its bias
    signs: ConfidenceSigns
    is_taught: bool = False  # whether the votes include corrections learned from answers

    def served(self, descriptions: Descriptions) -> Descriptions:
        """Add the linear model of the votes to the description classifier, if the votes were fitted to known labels."""
        if not self.is_taught:
            return descriptions
        vectors = descriptions.vectors + self.weights[:-1].T
        bias = descriptions.bias + self.weights[-1]
        return replace(descriptions, vectors=vectors, bias=bias)

    def of(self, dedup_keys: Ints, vectors: Floats) -> Floats:
        """Return the (texts, classes) log odds: as stored for sampled texts, and by the linear model for others."""
        votes = vectors @ self.weights[:-1] + self.weights[-1]
        index = find(self.repeat, dedup_keys)
        votes[index >= 0] = self.votes[index[index >= 0]]
        return votes


BELIEFS = ModelPart("beliefs", PropagatedVotes)
