"""Adapt the classes to a sample of the corpus, from descriptions, rules and answers, but never from selected rows.

`adapt` runs label propagation, fits a detector of unlisted texts, and reweights the evidence by stacking on the
answers: the seeds, the reviewed texts and a teacher's labels.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from ...core.arrays import Floats, Ints, Mask, find, first_occurrence_indices, rank_in_run, softmax, stable_order
from ...core.machine import release_memory
from ...core.matrices import membership
from ...evidence.encoder.runtimes import ENCODER_FILES
from ...evidence.model_parts import INVENTORY
from ...evidence.votes import LEARNED, TEACHER, LearnedWeights, Votes
from ...inventory.inventory import OTHER
from ...learners.evidence_model import (
    CERTAIN,
    TRUST_DEVIATION,
    Answers,
    AnswerSampling,
    KernelRidge,
    ScoreSource,
    fit_evidence_model,
)
from ...learners.linear import LinearModel, fit_ridge_surrogate
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions, Space, UnlistedTexts, encoder_width
from ..sentences.features import terms_of
from ..sentences.sources import DESCRIPTIONS, Scheme
from .candidates import GivenFeatures, features_of, votes_of
from .given import GivenTexts, Role
from .parts import BELIEFS, ConfidenceSigns, PropagatedVotes, Voters
from .propagation import SCORE_DEVIATION, Describer, Sample, SelfTrainer, neighbour_graph, propagate, rest_score
from .rule_votes import RuleVotes

# Learning from answers. Chosen on the corpus gold of Banking77, TREC and AG News.
INVERSE_TEMPERATURE = 2.0  # turns a round's scores into log odds
_KERNEL_PRECISION = 2.0  # of the Gaussian kernel
# At so many answers for each class, the discriminant has half replaced the neighbours' votes. Those ignore the answers,
# and would let a whole cluster of texts outvote one.
_HALF_TRUST_ANSWERS = 0.5
_HALF_TRUST_TEXTS = 5  # with so many texts for each class, the discriminant is trusted half as much
_ANSWER_FOLDS = 4

# Unlisted texts. Chosen on the corpora of AG News and Banking77, with and without some of their classes.
_GOOD_FIT = 0.75  # a text's fit is its neighbourhood's best score, divided by this quantile of such scores
_LEAST_FIT = 0.12
_LOG_ODDS_PER_FIT = 25.0
_UNLISTED_RANGE = -7.0, 4.0  # the log odds that the detector is fitted to
_OUTLIER_QUANTILE = 0.003  # a text is unlisted by itself if so few of the sample score lower
_MIN_TEXTS = 100  # in a smaller sample, neighbourhoods mean nothing

_SAMPLE_SIZE = 12_000  # texts. The work grows with the square of this.
_MOST_SAMPLE_CELLS = 5_000_000  # texts times classes, which bounds the memory
_DESCRIBING_ROLES = Role.DESCRIPTION, Role.NAME
_MOST_ANSWERS = 2000  # the work grows with the cube of this. The rounds' classifiers train on all.
# Chosen on the dev files of AG News, Banking77, TREC and SST-2. The neighbours' vote gains weight as their agreement
# beyond chance rises over this range. Below it the classes are not topics, and the vote would pull them towards topics.
_HOMOPHILY = (0.58, 0.7)
_VOTE_WEIGHTS = (0.0, 0.55)
_HOMOPHILY_PSEUDOCOUNT = 5  # in a sample of so few texts, neighbours may well agree by chance


def gaussian_similarity(vectors: Floats, rows: Ints) -> Floats:
    """Return the (texts, rows) Gaussian kernel between all the unit vectors and those at `rows`."""
    return np.exp(_KERNEL_PRECISION * (vectors @ vectors[rows].T - 1))


@dataclass(frozen=True)
class StackedWeights:
    """What stacking learned from the answers: a factor for each source of scores, and two terms to add to their sum."""

    described: float  # the factor of the descriptions' scores
    others: float  # the factor of the neighbours' votes
    rules: Floats  # (rules,) the factor of each rule's weight
    discriminant: LinearModel
    missed: Floats  # (texts, classes) the kernel regression on the residuals
    tested: float  # how far the answers have tested these scores, from 0 to 1


@dataclass(frozen=True)
class ClassEvidence:
    """A text sample's sources of scores (descriptions, neighbours, rules), to be weighted by stacking on answers."""

    sample: Sample
    describer: Describer
    bias: Floats  # (classes,) of the descriptions
    others: Floats  # (texts, classes) the neighbours' votes
    ballot: RuleVotes  # of all the rules
    weights: Floats  # (rules,)
    bags: sparse.csr_array  # (texts, terms) L2-normalised TF-IDF
    width: int  # of the sample's best view, which comes first in its vectors

    def _described(self, answers: Answers) -> Floats:
        return self.sample.vectors @ self.describer.vectors(answers).T + self.bias

    def _cross_fitted(self, trainer: SelfTrainer, kernel: Floats, answers: Answers) -> tuple[Floats, Floats]:
        """Return the cross-validated (answers, classes) scores of the descriptions, and those of the discriminant."""
        order = stable_order(answers.label)
        fold = np.argsort(order) % _ANSWER_FOLDS
        described, discriminated = np.zeros((2, len(answers), len(self.bias)), np.float32)
        for number in np.unique(fold):
            in_fold = fold == number
            scores = self._described(answers[~in_fold])
            linear = trainer.fit(scores, self.ballot.boosts(self.weights), kernel[:, ~in_fold], answers[~in_fold])
            described[in_fold] = scores[answers.row[in_fold]]
            discriminated[in_fold] = self.sample.vectors[answers.row[in_fold]] @ linear.dense + linear.bias
        return described, discriminated

    def _tested_rules(self, answers: Answers) -> Ints:
        """Return the indices of the rules that vote on an answered text. The other rules keep their weights."""
        is_answered = np.isin(self.ballot.row, answers.row)
        return np.unique(self.ballot.rule[is_answered])

    def _rule(self, rule: int, answers: Answers) -> ScoreSource:
        """Return one rule's votes as an input to stacking. Only labelled texts are scored: there may be 1,000 rules."""
        votes = self.ballot.boosts(self.weights * (np.arange(len(self.weights)) == rule))[answers.row]
        return ScoreSource(np.broadcast_to(np.float32(0), self.others.shape), held_out=INVERSE_TEMPERATURE * votes)

    def learn(self, answers: Answers) -> StackedWeights:
        """Self-train a linear discriminant, and stack it with the descriptions, neighbours and rules on the answers."""
        vectors = self.sample.vectors
        classes = len(self.bias)
        # Without its only text nothing would describe a class, so that text tests nothing.
        is_alone = (self.describer.is_undescribed & (np.bincount(answers.label, minlength=classes) == 1))[answers.label]
        answers = replace(answers, chosen=np.where(is_alone, AnswerSampling.BY_ERROR, answers.chosen))
        similarity = gaussian_similarity(vectors, answers.row)
        kernels = similarity, (self.bags @ self.bags[answers.row].T).toarray()

        described = self.sample.described
        ruled = self.ballot.boosts(self.weights)
        trainer = SelfTrainer(self.sample, self.width)
        linear = trainer.fit(described, ruled, similarity, answers)
        held_described, held_discriminated = self._cross_fitted(trainer, similarity, answers)
        answers_per_class = answers.known(classes).sum() / classes
        taught = (
            answers_per_class
            / (answers_per_class + _HALF_TRUST_ANSWERS)
            * len(vectors)
            / (len(vectors) + _HALF_TRUST_TEXTS * classes)
        )
        # `other` has no centre, so beside it the discriminant must earn all its trust.
        replaced = 0 if self.sample.is_rest.any() else taught
        tested = self._tested_rules(answers)
        sources = [
            ScoreSource(
                INVERSE_TEMPERATURE * described, 1 - replaced / 2, held_out=INVERSE_TEMPERATURE * held_described
            ),
            ScoreSource(INVERSE_TEMPERATURE * self.others, 1 - replaced, TRUST_DEVIATION * (1 - replaced)),
            ScoreSource(
                SCORE_DEVIATION * (vectors @ linear.dense + linear.bias),
                replaced,
                TRUST_DEVIATION * taught,
                SCORE_DEVIATION * held_discriminated,
            ),
            *(self._rule(rule, answers) for rule in tested),
        ]
        fit = fit_evidence_model(sources, kernels, answers)
        described_trust, others_trust, discriminant_trust, *rule_trust = fit.trust.tolist()
        rules = np.ones(len(self.weights))
        rules[tested] = rule_trust
        linear = linear.scaled(discriminant_trust * SCORE_DEVIATION / INVERSE_TEMPERATURE)
        return StackedWeights(
            described_trust,
            others_trust,
            rules,
            linear,
            fit.missed / INVERSE_TEMPERATURE,
            float(taught * fit.informed[0]),
        )


def find_unlisted(
    sample: Sample, meanings: Floats, answers: Answers, rejected: Floats, rejected_by_teacher: Answers
) -> UnlistedTexts:
    """Fit a detector of the texts of no class: those whose whole neighbourhood is far from every description.

    `meanings` has the classes' vectors, and `rejected` those of the texts that a person said are of no class.
    `rejected_by_teacher` has the rows of the sample of which a teacher said so, with the label 1.
    """
    vectors = sample.vectors
    smoothed = (sample.neighbours @ (sample.neighbours @ sample.described)).max(axis=1)
    unit = np.quantile(smoothed, _GOOD_FIT) if len(vectors) >= _MIN_TEXTS else 0
    if unit <= 0:
        return UnlistedTexts()
    log_odds = np.clip(_LOG_ODDS_PER_FIT * (_LEAST_FIT - smoothed / unit), *_UNLISTED_RANGE)
    is_rejected = np.repeat([0, 1], [len(answers), len(rejected)])
    if len(is_rejected) or len(rejected_by_teacher):
        vectors = np.vstack([vectors, rejected])
        log_odds = np.append(log_odds, np.zeros(len(rejected)))
        decisions = Answers.asked(np.append(answers.row, np.arange(len(smoothed), len(vectors))), is_rejected, np.inf)
        decisions += rejected_by_teacher
        kernel = gaussian_similarity(vectors, decisions.row)
        coefficients = KernelRidge(kernel, decisions, 2).correction_coefficients(
            np.outer(log_odds[decisions.row], [0, 1])
        )
        log_odds += kernel @ coefficients @ [-1, 1]
    weights, bias = fit_ridge_surrogate(vectors, log_odds[:, None].astype(np.float32))
    floor = np.quantile(sample.described.max(axis=1), _OUTLIER_QUANTILE)
    return UnlistedTexts(
        weights[:, 0],
        float(bias[0]),
        np.float32(_LOG_ODDS_PER_FIT / unit) * meanings,
        float(_LOG_ODDS_PER_FIT / unit * floor),
    )


class TeacherLabels(NamedTuple):
    """The texts to which a teacher gave a class, and those that it rejected."""

    dedup_keys: Ints  # (answers,) sorted
    label: Ints  # (answers,)
    log_odds: float  # the weight of each answer
    unlisted_keys: Ints  # the sorted deduplication keys of the texts that it says are of no class


def teacher_labels(model: Model) -> TeacherLabels:
    """Return the teacher's answers that name one of the model's classes. There are none if it only guesses."""
    answers = model.get(TEACHER)
    if answers is None or not answers.weight:
        return TeacherLabels(np.zeros(0, np.uint64), np.zeros(0, np.int64), 0.0, np.zeros(0, np.uint64))
    label = answers.senses_in(model.load(INVENTORY))
    unlisted_keys = answers.repeat[:0] if model.closed else answers.unlisted_keys
    return TeacherLabels(answers.repeat[label >= 0], label[label >= 0], answers.weight, unlisted_keys)


def taught_keys(model: Model) -> Ints:
    """Return the sorted deduplication keys of the texts to which a teacher gave one of the model's classes."""
    return teacher_labels(model).dedup_keys


def sample_size(model: Model) -> int:
    """Return the most texts that a model's classes are fitted to: fewer if there are hundreds of classes."""
    return min(_SAMPLE_SIZE, _MOST_SAMPLE_CELLS // len(Scheme.of(model).labels))


def sample_candidates(tables: Iterable[pa.Table], first: Ints, most: int) -> pa.Table | None:
    """Draw up to `most` distinct candidates by hash, preferring those whose deduplication key is in sorted `first`."""
    sample = None
    for table in tables:
        sample = table if sample is None else pa.concat_tables([sample, table])
        dedup_keys = sample["repeat"].to_numpy()
        order = np.lexsort((sample["id"].to_numpy(), dedup_keys, find(first, dedup_keys) < 0))
        sample = sample.take(order[first_occurrence_indices(dedup_keys[order])][:most])
    return sample


def _neighbour_weight(sample: Sample, label: Ints) -> float:
    """Return the weight of the neighbours' vote, from how much more often than by chance neighbours share a label."""
    chance = np.square(np.bincount(label) / len(label)).sum()
    pairs = sample.neighbours.tocoo()
    alike = pairs.data[label[pairs.row] == label[pairs.col]].sum() / len(label)
    homophily = (alike - chance) / max(1 - chance, 1e-6) * len(label) / (len(label) + _HOMOPHILY_PSEUDOCOUNT)
    return float(np.interp(homophily, _HOMOPHILY, _VOTE_WEIGHTS))


def _sample_answers(model: Model, given: GivenTexts, dedup_keys: Ints) -> Answers:
    """Collect a person's and a teacher's labels for a sample, up to a limit that is shared evenly among classes.

    The sample's rows are the corpus's texts, which have these deduplication keys, and then a person's labelled texts.
    """
    label = given.label[given.is_labelled]
    role = given.role[given.is_labelled]
    chosen = np.where(role == Role.REVIEWED, AnswerSampling.BY_TEXT, AnswerSampling.BY_LABEL)
    chosen[given.is_picked[given.is_labelled]] = AnswerSampling.BY_ERROR
    by_person = Answers(len(dedup_keys) + np.arange(len(label)), label, np.full(len(label), CERTAIN), chosen)
    by_person = by_person[np.argsort(given.repeat[given.is_labelled], kind="stable")]
    teacher = teacher_labels(model)
    index = find(teacher.dedup_keys, dedup_keys)
    taught = np.flatnonzero((index >= 0) & ~np.isin(dedup_keys, given.fixed_keys) & (teacher.log_odds > 0))
    answers = by_person + Answers.asked(taught, teacher.label[index[taught]], teacher.log_odds)
    # Where there are too many, each label keeps as many as the others.
    order = stable_order(answers.label)
    return answers[np.sort(order[stable_order(rank_in_run(answers.label[order]))][:_MOST_ANSWERS])]


def _rejected_by_teacher(model: Model, given: GivenTexts, dedup_keys: Ints) -> Answers:
    """Return the teacher's "none of them" about the texts with these keys that no person has decided, as label 1."""
    teacher = teacher_labels(model)
    rows = np.flatnonzero(np.isin(dedup_keys, teacher.unlisted_keys) & ~np.isin(dedup_keys, given.fixed_keys))
    return Answers.asked(rows, np.ones_like(rows), INVERSE_TEMPERATURE * teacher.log_odds)


@dataclass(frozen=True)
class _EmbeddedSample:
    """A sample of the corpus and the texts that a person gave, embedded in one space."""

    space: Space
    features: pa.Table  # of the corpus's texts, and then of all the given ones
    is_sampled: Mask  # (features,) which of those are in the sample
    vectors: Floats  # (sampled, dimensions)
    given: Floats  # (given texts, dimensions)

    @staticmethod
    def of(known: GivenFeatures, candidates: pa.Table | None) -> "_EmbeddedSample":
        """Embed the candidates and then a person's labelled texts. With neither, the sample is the descriptions."""
        given = known.texts
        count = len(candidates or ())
        features = pa.concat_tables([*([features_of(candidates)] if candidates else []), known.features])
        space = Space.fit(features)
        vectors = space(features)
        of_given = given.is_labelled if count or given.is_labelled.any() else np.isin(given.role, _DESCRIBING_ROLES)
        is_sampled = np.append(np.ones(count, bool), of_given)
        return _EmbeddedSample(space, features, is_sampled, vectors[is_sampled], vectors[count:])

    def describer(self, given: GivenTexts, names: list[str]) -> Describer:
        is_about = np.isin(given.role, _DESCRIBING_ROLES)
        about = membership(given.label[is_about], len(names)) @ self.given[is_about]
        return Describer(self.vectors, about, np.array([name.casefold() == OTHER for name in names]))


@dataclass(frozen=True)
class _Adapted:
    descriptions: Descriptions
    others: Floats  # (texts, classes) the log odds that the neighbours' votes and any corrections add
    weights: Floats  # (rules,)
    signs: ConfidenceSigns


def _learn_from_answers(
    adapted: _Adapted,
    texts: _EmbeddedSample,
    sample: Sample,
    describer: Describer,
    ballot: RuleVotes,
    answers: Answers,
) -> _Adapted:
    """Reweight the descriptions, neighbours' votes and rules by stacking on known labels, and add corrections."""
    descriptions = adapted.descriptions
    bags = texts.space.words.bag.weigh(terms_of(texts.features))[texts.is_sampled]
    width = encoder_width(texts.features) or texts.vectors.shape[1]
    evidence = ClassEvidence(sample, describer, descriptions.bias, adapted.others, ballot, adapted.weights, bags, width)
    lesson = evidence.learn(answers)
    descriptions = replace(
        descriptions,
        vectors=lesson.described * descriptions.vectors + lesson.discriminant.dense.T,
        bias=lesson.described * descriptions.bias + lesson.discriminant.bias,
    )
    others = lesson.others * adapted.others + lesson.missed
    weights = lesson.rules * adapted.weights
    scores = descriptions.of_vectors(texts.vectors) + others + ballot.boosts(weights)
    signs = adapted.signs.with_answers(texts.vectors, softmax(INVERSE_TEMPERATURE * scores, axis=1), lesson.tested)
    return _Adapted(descriptions, others, weights, signs)


def adapt(model: Model, known: GivenFeatures, candidates: pa.Table | None) -> Model:
    """Fit a model's class vectors, neighbours' votes and rule weights to `candidates`, a sample of the corpus."""
    given = known.texts
    voters = Voters.of(model)
    names = model.load(INVENTORY).sense.to_pylist()
    dedup_keys = candidates["repeat"].to_numpy() if candidates else np.zeros(0, np.uint64)
    votes = votes_of(candidates, len(voters.names)) if candidates else [Votes()] * len(voters.names)
    texts = _EmbeddedSample.of(known, candidates)
    answers = _sample_answers(model, given, dedup_keys)
    vectors = texts.vectors
    describer = texts.describer(given, names)
    neighbours = neighbour_graph(vectors, len(names))
    release_memory()
    meanings = describer.vectors(answers)
    descriptions = Descriptions(texts.space, meanings, rest_score(vectors @ meanings.T, neighbours, describer.is_rest))

    shape = len(vectors), len(names)
    ballot = RuleVotes.of(votes, shape)
    weights = np.nan_to_num(voters.weights)
    told = ballot.boosts(weights)
    # Propagation sees no answers, so that they can test it, except for those of a class that has no description.
    describing = answers[describer.is_undescribed[answers.label]]
    told[describing.row, describing.label] += describing.log_odds
    unweighted = RuleVotes.of([votes[rule] for rule in voters.unweighted], shape)
    sample = Sample(vectors, neighbours, descriptions.of_vectors(vectors), told, unweighted, describer.is_rest)
    propagated = propagate(sample)
    weights[voters.unweighted] = propagated.rules.weight
    unpropagated = sample.described + propagated.ruled
    trust = _neighbour_weight(sample, (unpropagated + propagated.votes).argmax(axis=1))

    # A poor fit means that a text is unlisted only if the classes are topics, and all have descriptions.
    if not (model.closed or (describer.is_rest | describer.is_undescribed).any()) and trust >= max(_VOTE_WEIGHTS) / 2:
        rejected = texts.given[given.role == Role.REJECTED]
        unlisted = find_unlisted(sample, meanings, answers, rejected, _rejected_by_teacher(model, given, dedup_keys))
        descriptions = replace(descriptions, unlisted=unlisted)
    signs = ConfidenceSigns.of(vectors, unpropagated, unpropagated + propagated.votes, bool(model.has(ENCODER_FILES)))
    adapted = _Adapted(descriptions, np.float32(trust) * propagated.votes, weights, signs)
    right = np.full(len(weights), np.nan)
    right[voters.unweighted] = propagated.rules.right
    del propagated, unpropagated  # with a thousand classes, each of their matrices is large
    if len(answers):
        adapted = _learn_from_answers(adapted, texts, sample, describer, ballot, answers)

    order = np.argsort(dedup_keys)
    surrogate = np.vstack(fit_ridge_surrogate(vectors, adapted.others))
    in_sample = adapted.others[order].astype(np.float16)
    beliefs = PropagatedVotes(dedup_keys[order], in_sample, surrogate, adapted.signs, is_taught=bool(len(answers)))
    learned = LearnedWeights.of(voters.names, adapted.weights, right)
    return model.with_part(DESCRIPTIONS, adapted.descriptions).with_part(BELIEFS, beliefs).with_part(LEARNED, learned)
