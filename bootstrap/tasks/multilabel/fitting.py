"""Fit a multi-label model to a sample of the corpus: first the descriptions, then the rules and the answers."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from ...core.arrays import Floats, Ints, find, unit_rows
from ...core.matrices import membership
from ...evidence.model_parts import INVENTORY
from ...evidence.votes import LEARNED, LearnedWeights, Votes
from ...storage.parts import write_whole
from ...tagging.model import Model
from ...text.languages import language_named
from ..classes.candidates import GivenFeatures, features_of, votes_of
from ..classes.given import Role, is_word_in
from ..classes.parts import Voters
from ..classes.plan import DOUBTS, ClassPlan, kept_path
from ..sentences.descriptions import Space
from ..sentences.sources import ENCODER, corpus_vectors, sources_of
from ..sentences.tables import CLASSIFY, Items
from .answers import BY_PEOPLE, BY_TEACHER
from .guesses import without_guesses
from .keywords import Keywords
from .labelling import CandidateLabeller
from .learning import (
    CORRECTION,
    RULE_SURROGATE,
    AnsweredTexts,
    Correction,
    RuleSurrogate,
    TaughtCentroids,
    first_rule_weight,
    fit_correction,
    rule_boosts,
)
from .prior import DESCRIBED, SELF_TRAINING_PASSES, DescribedClasses, Scored, without_common_part
from .questions import choose_questions

_FEW_TEXTS = 20  # with fewer, the descriptions join the sample, or a class might have no text that lacks it


def answered_keys(model: Model) -> Ints:
    """Return the sorted deduplication keys of the texts that a person or a teacher has answered about."""
    answered = filter(None, map(model.get, (BY_PEOPLE, BY_TEACHER)))
    return np.unique(np.concatenate([known.repeat[known.is_known.any(axis=1)] for known in answered]))


def describe_classes(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """Fit the part of the model that comes from the classes' names, descriptions and examples."""
    model = plan.model
    known = GivenFeatures.load(model, plan.given)
    given = known.texts
    inventory = model.load(INVENTORY)
    is_word = is_word_in(model)
    names = [re.sub(r"[_\W]+", " ", label).strip() for label in inventory.sense.to_pylist()]
    names = [name if is_word(name) else "" for name in names]
    cues = pc.binary_join(inventory.cues, " ").to_pylist()
    descriptions = [f"{text} {more}" for text, more in zip(inventory.description.to_pylist(), cues, strict=True)]

    corpus = features_of(sample) if sample else known.features
    corpus_and_known = pa.concat_tables([corpus, known.features])
    space = Space.fit(corpus_and_known)
    featuriser = sources_of(model).featuriser(CLASSIFY, spells=True)
    is_about = np.isin(given.role, (Role.DESCRIPTION, Role.EXAMPLE))
    about = membership(given.label[is_about], len(names)) @ space(known.features)[is_about]
    named = space(featuriser(Items((names,)))) * np.array([[bool(name)] for name in names])
    meanings = unit_rows(without_common_part(unit_rows(about)) + without_common_part(named)).astype(np.float32)

    texts = [*(sample["text"].to_pylist() if sample else []), *given.text.to_pylist()]
    representation = featuriser.representations.get(ENCODER) or corpus_vectors(model)
    keywords = Keywords.fit(names, descriptions, texts, language_named(model.language_name), representation)
    passes = min(plan.settings.rounds, SELF_TRAINING_PASSES)
    background = corpus_and_known if len(corpus) < _FEW_TEXTS else corpus
    return model.with_part(DESCRIBED, DescribedClasses.fit(space, keywords, meanings, background, passes))


def _votes_at(votes: Votes, rows: Ints) -> Votes:
    """Return a rule's votes on some rows of the sample, numbered by their place in `rows`. A row of -1 has none."""
    order = np.argsort(rows)
    index = find(rows[order], votes.row)
    return Votes(order[index[index >= 0]], votes.sense[index >= 0])


def _answered_texts(
    plan: ClassPlan, sample: pa.Table | None, votes: Sequence[Votes], weights: Floats
) -> AnsweredTexts | None:
    """Gather the texts that a person has decided, and then those of the sample that only a teacher has answered."""
    model = plan.model
    known = GivenFeatures.load(model, plan.given)
    people = model.load(BY_PEOPLE)
    is_decided = people.is_known.any(axis=1)
    keys = sample["repeat"].to_numpy() if sample else np.zeros(0, np.uint64)
    features = known.features.filter(is_decided)
    rows = pc.index_in(pa.array(people.repeat[is_decided]), pa.array(keys)).fill_null(-1).to_numpy()
    has = people.has[is_decided]
    is_known = people.is_known[is_decided]

    teacher = model.get(BY_TEACHER)
    if teacher and sample:
        index = find(teacher.repeat, keys)
        taught = np.flatnonzero((index >= 0) & ~np.isin(keys, known.texts.fixed_keys))
        features = pa.concat_tables([features, features_of(sample).take(taught)])
        rows = np.append(rows, taught)
        has = np.vstack([has, teacher.has[index[taught]]])
        is_known = np.vstack([is_known, teacher.is_known[index[taught]]])
    if not len(rows):
        return None

    described = model.load(DESCRIBED)
    scored = described.score(features)
    votes = [_votes_at(cast, rows) for cast in votes]
    ruled = rule_boosts(votes, weights, has.shape)
    unweighted = [votes[rule] for rule in Voters.of(model).unweighted]
    answers = AnsweredTexts(features, scored, ruled, unweighted, has, is_known.astype(np.float32))
    is_taught = np.arange(len(rows)) >= is_decided.sum()
    if teacher and is_taught.any():
        return without_guesses(answers, is_taught, teacher.accuracy, described.keywords.words)
    return answers


def _fit_twice(
    model: Model, answers: AnsweredTexts, sample: pa.Table | None, scored: Scored | None
) -> tuple[Correction, Floats]:
    """Fit a correction to the answers, and again with the centroids that it gives to the sample's other texts."""
    described = model.load(DESCRIBED)
    correction, changes = fit_correction(answers, described.keywords.words)
    if not (sample and scored):
        return correction, changes
    is_open = ~np.isin(sample["repeat"].to_numpy(), answered_keys(model))
    if not is_open.any():
        return correction, changes
    features = features_of(sample.filter(is_open))
    scored = scored.filter(is_open)
    probabilities = expit(scored.log_odds + correction.log_odds(features, scored))
    return fit_correction(answers, described.keywords.words, TaughtCentroids.fit(scored.vectors, probabilities))


def learn(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """Weigh the rules, fit the model to the answers, and write the next questions to the plan's folder."""
    model = plan.model.without(CORRECTION, RULE_SURROGATE)
    described = model.load(DESCRIBED)
    voters = Voters.of(model)
    votes = votes_of(sample, len(voters.names)) if sample else [Votes()] * len(voters.names)
    weights = np.nan_to_num(voters.weights)
    scored = described.score(features_of(sample)) if sample else None
    if scored:
        weights[voters.unweighted] = [first_rule_weight(votes[rule], scored.log_odds) for rule in voters.unweighted]

    answers = _answered_texts(plan, sample, votes, weights)
    if answers:
        correction, changes = _fit_twice(model, answers, sample, scored)
        weights[voters.unweighted] = np.maximum(weights[voters.unweighted] + changes, 0)
        model = model.with_part(CORRECTION, correction)
    model = model.with_part(LEARNED, LearnedWeights.of(voters.names, weights, np.full(len(weights), np.nan)))
    if not sample:
        return model

    boosts = rule_boosts(votes, weights, (len(sample), len(described.meanings)))
    if boosts.any():
        model = model.with_part(RULE_SURROGATE, RuleSurrogate.fit(features_of(sample), boosts))
    labelled = CandidateLabeller(model).label(sample, scored)
    write_whole(choose_questions(labelled, model, plan.settings), kept_path(plan.folder, DOUBTS))
    return model
