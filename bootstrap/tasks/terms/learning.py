"""Learn from answers about names and about single matches.

What names share is learned by the evidence model: a change to each feature's weight, and a kernel regression over
names of the same concept. What is left of each answer then corrects its own form.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, Mask, first_occurrence_indices
from ...core.hashing import hash_pair
from ...learners.calibration import log_odds
from ...learners.evidence_model import CERTAIN, Answers, AnswerSampling, ScoreSource, fit_evidence_model
from .linking import NO_CONCEPT
from .sample import FEATURES, SampledForms
from .scoring import TermEvidence
from .statistics import CorpusStatistics, KeyedSums
from .weights import DEFAULT_WEIGHTS

# These were chosen with a simulated teacher, on three folds of the dev and train files of four terminologies.
_MAX_SHARED = 1000  # answers that the evidence model is fitted to; the work grows with the cube of this
_SCALE_DEVIATION = 0.1  # of the prior on the weight of the default score
_WEIGHT_DEVIATION = 0.5  # of the prior on each feature's change of weight
_SAME_CONCEPT = 0.1  # the kernel between two names of one concept
_FORM_VARIANCE = 2.0  # of the prior on a form's own log odds
_COUNTS = 0.7  # the probability of a match, at least, once its name is said to count
_DOES_NOT_COUNT = 0.1  # and at most, once a teacher says that it does not
_TRUSTED = 0.5  # a teacher that is estimated to know a smaller share of its answers moves a name only part of the way
_CONCEPT_VOTES = 1.0  # the odds that one answer adds to its concept, against a name's other concepts
_NEWTON_STEPS = 8


@dataclass(frozen=True)
class TermAnswers:
    """Answers about rows of a sample, the latest last. Arrays are (answers,)."""

    row: Ints
    concept: Ints  # or `NO_CONCEPT`
    is_of_name: Mask
    strength: Floats  # in log odds; `CERTAIN` for a person's
    chosen: Ints  # an `AnswerSampling`

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: Ints | Mask) -> "TermAnswers":
        return TermAnswers(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "TermAnswers") -> "TermAnswers":
        return TermAnswers(*map(np.append, vars(self).values(), vars(other).values()))

    @property
    def is_mention(self) -> Mask:
        return self.concept != NO_CONCEPT

    @property
    def known(self) -> Floats:
        """The probability that each answer is no guess."""
        return np.tanh(self.strength / 2)


def _two_labels(mention_log_odds: Floats) -> Floats:
    """Convert log odds to (texts, 2) scores: of no mention, and of a mention."""
    return np.stack([-mention_log_odds, mention_log_odds], axis=1) / 2


def _shared_evidence(
    forms: SampledForms, default: Floats, concept: Ints, answers: TermAnswers
) -> tuple[Floats, Floats]:
    """Fit the evidence model. Return each feature's weight, and each form's correction from other forms.

    `default` has each row's log odds under the default weights, and `concept` its likeliest concept. The model's texts
    are the forms, and then the matches that have answers.
    """
    answers = answers[answers.strength > 0]
    latest_first = np.arange(len(answers))[::-1]
    kinds = 4 * forms.of_row[answers.row] + 2 * answers.is_of_name + forms.is_nested[answers.row]
    answers = answers[latest_first[first_occurrence_indices(kinds[latest_first])][:_MAX_SHARED]]
    weights = np.array(list(DEFAULT_WEIGHTS.values()))
    if not len(answers):
        return weights, np.zeros(len(forms.form))

    answer_form = forms.of_row[answers.row]
    text = np.where(answers.is_of_name, answer_form, len(forms.form) + np.arange(len(answers)))
    features = np.vstack([forms.means(forms.features, forms.is_typical), forms.features[answers.row]])
    scores = np.append(forms.means(default, forms.is_typical), default[answers.row])
    sources = [ScoreSource(_two_labels(scores), deviation=_SCALE_DEVIATION)]
    sources += [ScoreSource(_two_labels(column), 0.0, _WEIGHT_DEVIATION, least=None) for column in features.T]

    form_concept = np.zeros(len(forms.form), np.int64)
    form_concept[forms.of_row] = concept
    text_concept = np.append(form_concept, np.where(forms.is_nested, NO_CONCEPT, concept)[answers.row])
    kernel = _SAME_CONCEPT * ((text_concept[:, None] == text_concept[text]) & (text_concept[text] != NO_CONCEPT))
    kernel[text, np.arange(len(answers))] = 1
    given = Answers(text, answers.is_mention.astype(np.int64), answers.strength, answers.chosen)
    fit = fit_evidence_model(sources, [kernel.astype(np.float32)], given)
    correction = (fit.missed[:, 1] - fit.missed[:, 0])[: len(forms.form)]
    correction[answer_form] = 0
    return fit.trust[0] * weights + fit.trust[1:], correction


def _form_effects(forms: SampledForms, scores: Floats, answers: TermAnswers) -> Floats:
    """Fit each form's own log odds to the answers about its matches: a logistic regression with a Gaussian prior."""
    form = forms.of_row[answers.row]
    effect = np.zeros(len(forms.form))
    curvature = np.bincount(form, answers.known / 4, len(effect)) + 1 / _FORM_VARIANCE  # a bound, so no step overshoots
    for _ in range(_NEWTON_STEPS):
        probability = 1 / (1 + np.exp(-scores[answers.row] - effect[form]))
        gradient = np.bincount(form, answers.known * (answers.is_mention - probability), len(effect))
        effect += (gradient - effect / _FORM_VARIANCE) / curvature
    return effect


def _name_effects(forms: SampledForms, scores: Floats, answers: TermAnswers) -> Floats:
    """Return the log odds that move each form's typical match to what the latest answer about its name says."""
    typical = forms.means(scores, forms.is_typical)[forms.of_row[answers.row]]
    counts, does_not_count = log_odds(np.array([_COUNTS, _DOES_NOT_COUNT]))
    target = np.where(answers.is_mention, np.maximum(typical, counts), np.minimum(typical, does_not_count))
    target[~answers.is_mention & (answers.strength >= CERTAIN)] = -CERTAIN
    effect = np.zeros(len(forms.form))
    effect[forms.of_row[answers.row]] = np.minimum(answers.known / _TRUSTED, 1) * (target - typical)
    return effect


def _concept_effects(forms: SampledForms, sample: pa.Table, answers: TermAnswers) -> KeyedSums:
    """Favour, by form and concept, the concepts that answers chose where a name has rivals."""
    has_rivals = (sample["rivalry"].to_numpy() > 0)[answers.row]
    answers = answers[answers.is_mention & has_rivals]
    votes = KeyedSums.of(hash_pair(forms.form[forms.of_row[answers.row]], answers.concept), answers.known)
    return KeyedSums.of(votes.key, np.log1p(_CONCEPT_VOTES * votes.total))


def learn(sample: pa.Table, answers: TermAnswers, statistics: CorpusStatistics) -> TermEvidence:
    """Return the evidence of a corpus's statistics, with the weights and corrections that answers about it give."""
    if not len(answers):
        return TermEvidence(statistics=statistics)
    forms = SampledForms.of(sample)
    rivalry = sample["rivalry"].to_numpy()
    default = forms.features @ np.array(list(DEFAULT_WEIGHTS.values())) + rivalry
    fair = answers[answers.chosen == AnswerSampling.BY_TEXT]
    weights, correction = _shared_evidence(forms, default, sample["concept"].to_numpy(), fair)
    scores = forms.features @ weights + rivalry
    correction += _name_effects(forms, scores + correction[forms.of_row], answers[answers.is_of_name])
    correction += _form_effects(forms, scores + correction[forms.of_row], answers[~answers.is_of_name])
    corrections = KeyedSums.of(forms.form, correction) + _concept_effects(forms, sample, answers)
    return TermEvidence(dict(zip(FEATURES, weights.round(3).tolist(), strict=True)), statistics, corrections)
