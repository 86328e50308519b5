"""Adapt the classes to a sample of the corpus: from what is said of them, never from the chosen rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, find, first_occurrence_indices, rank_in_run, softmax, stable_order
from ...core.matrices import membership
from ...evidence.encoder.stored import ENCODER_FILES
from ...evidence.model_parts import INVENTORY
from ...evidence.teacher import TEACHER
from ...evidence.votes import LEARNED, LearnedWeights, Votes
from ...inventory.inventory import OTHER
from ...learners.evidence_model import CERTAIN, Answers, AnswerSampling
from ...learners.linear import fit_ridge_surrogate
from ...learners.rule_weights import Ballot
from ...tagging.model import Model
from ..sentences.descriptions import Descriptions, Space, encoder_width
from ..sentences.features import terms_of
from ..sentences.scheme import DESCRIPTIONS
from .answers import SHARPNESS, ClassEvidence
from .candidates import as_ballot, features_of, votes_of
from .confidence import Signs
from .describing import Describer
from .given import GivenTexts, Role
from .parts import BELIEFS, Beliefs, Known, Voters
from .spreading import Sample, neighbours_of, rest_score, spread
from .unlisted import find_unlisted

SAMPLE = 12_000  # texts. The work grows with the square of this.
_ABOUT = Role.DESCRIPTION, Role.NAME
_MOST_ANSWERS = 2000  # and with the cube of this. The rounds' classifiers train on all.
# Chosen on the dev files of AG News, Banking77, TREC and SST-2. Where neighbours agree little more than chance would
# have it, the classes are not topics, and the other texts' votes would only draw them towards topics.
_KINSHIP = (0.58, 0.7)
_TRUST = (0.0, 0.55)
_FEW = 5  # texts, among which neighbours may well agree by chance


def answered(model: Model) -> tuple[Array, Array, float]:
    """The sorted `repeat` of the texts that a teacher gave a class, those classes, and the log odds of an answer."""
    answers = model.get(TEACHER)
    if answers is None:
        return np.zeros(0, np.uint64), np.zeros(0, np.int64), 0.0
    label = answers.senses_in(model.load(INVENTORY))
    return answers.repeat[label >= 0], label[label >= 0], answers.weight


def sample_of(tables: Iterable[pa.Table], first: Array, most: int = SAMPLE) -> pa.Table | None:
    """Each text once: those whose `repeat` is among the sorted `first`, and then by hash."""
    sample = None
    for table in tables:
        sample = table if sample is None else pa.concat_tables([sample, table])
        repeat = sample["repeat"].to_numpy()
        order = np.lexsort((sample["id"].to_numpy(), repeat, find(first, repeat) < 0))
        sample = sample.take(order[first_occurrence_indices(repeat[order])][:most])
    return sample


def _trust(sample: Sample, label: Array) -> float:
    """The weight of the other texts' votes."""
    chance = np.square(np.bincount(label) / len(label)).sum()
    pairs = sample.neighbours.tocoo()
    alike = pairs.data[label[pairs.row] == label[pairs.col]].sum() / len(label)
    kinship = (alike - chance) / max(1 - chance, 1e-6) * len(label) / (len(label) + _FEW)
    return float(np.interp(kinship, _KINSHIP, _TRUST))


def _answers(model: Model, given: GivenTexts, repeat: Array) -> Answers:
    """The answers about a sample, in which a person's labelled texts follow the corpus's, whose `repeat` is given."""
    label = given.label[given.is_labelled]
    role = given.role[given.is_labelled]
    chosen = np.where(role == Role.REVIEWED, AnswerSampling.BY_TEXT, AnswerSampling.BY_LABEL)
    chosen[given.is_picked[given.is_labelled]] = AnswerSampling.BY_ERROR
    own = Answers(len(repeat) + np.arange(len(label)), label, np.full(len(label), CERTAIN), chosen)
    own = own[np.argsort(given.repeat[given.is_labelled], kind="stable")]
    asked, answer, log_odds = answered(model)
    taught = np.flatnonzero((find(asked, repeat) >= 0) & ~np.isin(repeat, given.settled) & (log_odds > 0))
    answers = own + Answers.asked(taught, answer[find(asked, repeat[taught])], log_odds)
    # Where there are too many, each label keeps as many as the others.
    order = stable_order(answers.label)
    return answers[np.sort(order[stable_order(rank_in_run(answers.label[order]))][:_MOST_ANSWERS])]


@dataclass(frozen=True)
class _Texts:
    """A sample of the corpus and a person's texts, in one space."""

    space: Space
    features: pa.Table  # of the corpus's texts, and then of all the given ones
    is_sampled: Array  # flags of those
    vectors: Array  # of the sampled
    given: Array  # the vectors of all the given ones

    @staticmethod
    def of(known: Known, candidates: pa.Table | None) -> "_Texts":
        """A person's labelled texts follow the corpus's in the sample. With neither, the descriptions stand in."""
        given = known.texts
        count = len(candidates or ())
        features = pa.concat_tables([*([features_of(candidates)] if candidates else []), known.features])
        space = Space.fit(features)
        vectors = space(features)
        of_given = given.is_labelled if count or given.is_labelled.any() else np.isin(given.role, _ABOUT)
        is_sampled = np.append(np.ones(count, bool), of_given)
        return _Texts(space, features, is_sampled, vectors[is_sampled], vectors[count:])

    def describer(self, given: GivenTexts, names: list[str]) -> Describer:
        is_about = np.isin(given.role, _ABOUT)
        about = membership(given.label[is_about], len(names)) @ self.given[is_about]
        return Describer(self.vectors, about, np.array([name.casefold() == OTHER for name in names]))


@dataclass(frozen=True)
class _Adapted:
    descriptions: Descriptions
    others: Array  # (texts, classes) what the sample's other texts add
    weights: Array  # (rules,)
    signs: Signs


def _taught(
    adapted: _Adapted, texts: _Texts, sample: Sample, describer: Describer, ballot: Ballot, answers: Answers
) -> _Adapted:
    """The same, once the model of evidence has learned from the answers."""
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
    scores = descriptions.of_vectors(texts.vectors) + others + evidence.ruled(weights)
    signs = adapted.signs.with_answers(texts.vectors, softmax(SHARPNESS * scores, axis=1), lesson.tested)
    return _Adapted(descriptions, others, weights, signs)


def adapt(model: Model, known: Known, candidates: pa.Table | None) -> Model:
    """The model with its descriptions, its beliefs, and the weights of its rules. `candidates` are the sample."""
    given = known.texts
    voters = Voters.of(model)
    names = model.load(INVENTORY).sense.to_pylist()
    repeat = candidates["repeat"].to_numpy() if candidates else np.zeros(0, np.uint64)
    votes = votes_of(candidates, len(voters.names)) if candidates else [Votes()] * len(voters.names)
    texts = _Texts.of(known, candidates)
    answers = _answers(model, given, repeat)
    vectors = texts.vectors
    describer = texts.describer(given, names)
    neighbours = neighbours_of(vectors, len(names))
    meanings = describer.vectors(answers)
    descriptions = Descriptions(texts.space, meanings, rest_score(vectors @ meanings.T, neighbours, describer.is_rest))

    shape = len(vectors), len(names)
    ballot = as_ballot(votes, *shape)
    weights = np.nan_to_num(voters.weights)
    told = ballot.boosts(weights).reshape(shape).astype(np.float32)
    # The votes know no answer, so that the answers can test them; but for those that alone describe a class.
    describing = answers[describer.is_undescribed[answers.label]]
    told[describing.row, describing.label] += describing.log_odds
    unweighted = as_ballot([votes[rule] for rule in voters.unweighted], *shape)
    sample = Sample(vectors, neighbours, descriptions.of_vectors(vectors), told, unweighted, describer.is_rest)
    found = spread(sample)
    weights[voters.unweighted] = found.rules.weight
    first = sample.described + found.ruled
    trust = _trust(sample, (first + found.votes).argmax(axis=1))

    # Only among topics that are all described does a poor fit mean anything.
    if not (model.closed or (describer.is_rest | describer.is_undescribed).any()) and trust >= max(_TRUST) / 2:
        unlisted = find_unlisted(sample, meanings, answers, texts.given[given.role == Role.REJECTED])
        descriptions = replace(descriptions, unlisted=unlisted)
    signs = Signs.of(vectors, first, first + found.votes, bool(model.has(ENCODER_FILES)))
    adapted = _Adapted(descriptions, np.float32(trust) * found.votes, weights, signs)
    if len(answers):
        adapted = _taught(adapted, texts, sample, describer, ballot, answers)

    order = np.argsort(repeat)
    outside = np.vstack(fit_ridge_surrogate(vectors, adapted.others))
    in_sample = adapted.others[order].astype(np.float16)
    beliefs = Beliefs(repeat[order], in_sample, outside, adapted.signs, is_taught=bool(len(answers)))
    right = np.full(len(weights), np.nan)
    right[voters.unweighted] = found.rules.right
    learned = LearnedWeights.of(voters.names, adapted.weights, right)
    return model.with_part(DESCRIPTIONS, adapted.descriptions).with_part(BELIEFS, beliefs).with_part(LEARNED, learned)
