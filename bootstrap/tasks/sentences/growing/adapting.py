"""Adapt the classes to a sample of the corpus: from what is said of them, never from the chosen rows."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array, find, first_of_each
from sensegrow.bootstrap.evidence.teacher import TEACHER, TeacherVotes
from sensegrow.bootstrap.evidence.votes import LEARNED, LearnedWeights, Votes
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.descriptions import Descriptions, Space
from sensegrow.bootstrap.tasks.sentences.growing.candidates import as_ballot, features_of, votes_of
from sensegrow.bootstrap.tasks.sentences.growing.confidence import Signs
from sensegrow.bootstrap.tasks.sentences.growing.describing import Labelled, class_vectors
from sensegrow.bootstrap.tasks.sentences.growing.given import Role
from sensegrow.bootstrap.tasks.sentences.growing.parts import BELIEFS, Beliefs, Known, Voters
from sensegrow.bootstrap.tasks.sentences.growing.spreading import Sample, neighbours_of, rest_score, spread
from sensegrow.bootstrap.tasks.sentences.scheme import DESCRIPTIONS

SAMPLE = 12_000  # texts. The work grows with the square of this.
_ABOUT = Role.DESCRIPTION, Role.NAME
_CERTAIN = 30.0  # log odds
_LEAST_TRUST = 1.0  # the log odds of a teacher whose answers may shape the classes
# Chosen on the dev files of AG News, Banking77, TREC and SST-2. Where neighbours agree little more than chance would
# have it, the classes are not topics, and the other texts' votes would only draw them towards topics.
_KINSHIP, _TRUST = (0.58, 0.7), (0.0, 0.55)
_PENALTY = 1.0  # of the regression that carries the votes to the texts outside the sample


def answered(model: Model) -> tuple[Array, Array, float]:
    """The sorted `repeat` of the texts that a teacher gave a class, those classes, and the log odds of an answer."""
    if (answers := model.load_part(TEACHER, TeacherVotes)) is None:
        return np.zeros(0, np.uint64), np.zeros(0, np.int64), 0.0
    label = answers.senses_in(model.load_inventory())
    return answers.repeat[label >= 0], label[label >= 0], answers.weight


def sample_of(tables: Iterable[pa.Table], first: Array, most: int = SAMPLE) -> pa.Table | None:
    """Each text once: those whose `repeat` is among the sorted `first`, and then by hash."""
    sample = None
    for table in tables:
        sample = table if sample is None else pa.concat_tables([sample, table])
        repeat = sample["repeat"].to_numpy()
        order = np.lexsort((sample["id"].to_numpy(), repeat, find(first, repeat) < 0))
        sample = sample.take(order[first_of_each(repeat[order])][:most])
    return sample


def _trust(sample: Sample, label: Array) -> float:
    """The weight of the other texts' votes."""
    chance = np.square(np.bincount(label) / len(label)).sum()
    pairs = sample.neighbours.tocoo()
    alike = pairs.data[label[pairs.row] == label[pairs.col]].sum() / len(label)
    return float(np.interp((alike - chance) / max(1 - chance, 1e-6), _KINSHIP, _TRUST))


def _regression(vectors: Array, votes: Array) -> Array:
    inputs = np.column_stack([vectors, np.ones(len(vectors), np.float32)])
    return np.linalg.solve(inputs.T @ inputs + _PENALTY * np.eye(inputs.shape[1], dtype=np.float32), inputs.T @ votes)


def adapt(model: Model, known: Known, candidates: pa.Table | None) -> Model:
    """The model with its descriptions, its beliefs, and the weights of its rules. `candidates` are the sample."""
    given, voters, names = known.texts, Voters.of(model), model.load_inventory().sense.to_pylist()
    is_rest, is_about = np.array([name.casefold() == OTHER for name in names]), np.isin(given.role, _ABOUT)
    features = pa.concat_tables([*([features_of(candidates)] if candidates else []), known.features])
    space, count = Space.fit(features), len(candidates or ())
    in_corpus, of_given = np.split(space(features), [count])
    repeat = candidates["repeat"].to_numpy() if candidates else np.zeros(0, np.uint64)
    votes = votes_of(candidates, len(voters.names)) if candidates else [Votes()] * len(voters.names)

    # A person's labelled texts follow the corpus's in the sample. With neither, the descriptions stand in.
    is_sampled = given.is_labelled if count or given.is_labelled.any() else is_about
    vectors, label = np.vstack([in_corpus, of_given[is_sampled]]), given.label[is_sampled]
    shape = len(vectors), len(names)
    told = as_ballot(votes, *shape).boosts(np.nan_to_num(voters.weights)).reshape(shape).astype(np.float32)
    told[np.arange(count, len(vectors)), label] += _CERTAIN
    asked, answer, trust = answered(model)
    taught = np.flatnonzero(find(asked, repeat) >= 0)
    told[taught, answer := answer[find(asked, repeat[taught])]] += trust

    shown = Labelled(of_given[given.is_labelled], given.label[given.is_labelled])
    if trust >= _LEAST_TRUST:
        shown = Labelled(np.vstack([shown.vectors, in_corpus[taught]]), np.append(shown.label, answer))
    meanings = class_vectors(vectors, Labelled(of_given[is_about], given.label[is_about]), shown, len(names))
    neighbours = neighbours_of(vectors, len(names))
    descriptions = Descriptions(space, meanings, rest_score(vectors @ meanings.T, neighbours, is_rest))

    ballot = as_ballot([votes[rule] for rule in voters.unweighted], *shape)
    found = spread(sample := Sample(vectors, neighbours, descriptions.of_vectors(vectors), told, ballot, is_rest))
    first = sample.described + found.ruled
    others = np.float32(_trust(sample, (first + found.votes).argmax(axis=1))) * found.votes
    signs, order = Signs.of(vectors, first, first + found.votes, bool(model.network)), np.argsort(repeat)
    beliefs = Beliefs(repeat[order], others[order].astype(np.float16), _regression(vectors, others), signs)
    learned = LearnedWeights.of(
        [voters.names[rule] for rule in voters.unweighted], found.rules.weight, found.rules.right
    )
    return model.with_parts(**{DESCRIPTIONS: descriptions, BELIEFS: beliefs, LEARNED: learned})
