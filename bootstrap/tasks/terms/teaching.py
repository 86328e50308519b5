"""Gather what a run has been told (seeds, review decisions and a teacher's answers), and fit its model to that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, find
from ...core.hashing import from_hex
from ...evidence.model_parts import WORDNET
from ...evidence.votes import TEACHER
from ...inventory.inventory import OTHER
from ...inventory.verdicts import Item
from ...learners.evidence_model import CERTAIN, AnswerSampling
from ...run.quotations import read_answers
from ...run.state import RunState
from ...tagging.model import Model
from ...terminology.terminology import Terminology
from .candidates import MatchOrigin
from .concepts import ConceptTraits
from .evaluation import gold_places
from .gold import GoldDocument, GoldText
from .index import build_index
from .learning import TermAnswers, learn
from .linking import (
    CONCEPT_TRAITS,
    GIVEN_MENTIONS,
    NAME_INDEX,
    NO_CONCEPT,
    TERM_EVIDENCE,
    TERMINOLOGY,
    GivenMentions,
    Linker,
)
from .positions import with_match_ids
from .sample import match_rows
from .statistics import CorpusStatistics
from .variants import Variant, Wording

SEEDS = "seed_documents"  # their key in a run's `stored`
NETWORK = "term_encoder"  # likewise; the model needs no encoder to tag


@dataclass(frozen=True)
class Told:
    """One answer of a person or a teacher."""

    item: Item
    sense: str | None  # a concept's id, `other`, or None for "do not know"
    strength: float  # in log odds
    is_correction: bool = False  # whether the person picked the match, and was not asked


def told_to(run: RunState, model: Model) -> list[Told]:
    """Return a teacher's answers and then the review decisions that a run learns from, each oldest first."""
    votes = model.get(TEACHER)
    strength = max(votes.weight, 0.0) if votes else 0.0
    answers = [answer for answer in read_answers(run.folder) if not answer.failure or answer.llm]
    told = [Told(answer.item, OTHER if answer.none_of_them else answer.sense, strength) for answer in answers]
    for verdict in sorted(run.learned_verdicts(), key=lambda verdict: verdict.time):
        told.append(Told(verdict.item, verdict.sense or OTHER, CERTAIN, verdict.drawn == "picked"))
    return told


def _seeds(run: RunState) -> list[GoldDocument]:
    return run.load_stored(SEEDS, list[GoldDocument]) if SEEDS in run.stored else []


def question_ids(told: Sequence[Told]) -> Ints:
    """Return the id of each answer's question, as a number."""
    return from_hex(pa.array([answer.item.id for answer in told], pa.string()))


def lost_concepts(told: Sequence[Told], terminology: Terminology) -> list[str]:
    """Return the concepts that answers name, and that the terminology neither has nor has merged into another."""
    senses = sorted({answer.sense for answer in told if answer.sense} - {OTHER})
    concepts = terminology.concepts_of(pa.array(senses, pa.string()))
    return [sense for sense, concept in zip(senses, concepts, strict=True) if concept == NO_CONCEPT]


def _answers_in(sample: pa.Table, told: Sequence[Told], terminology: Terminology) -> TermAnswers:
    """Find the answers' matches in the sample. Leave out those whose match or concept an edit has removed."""
    order = np.argsort(sample["key"].to_numpy())
    found = find(sample["key"].to_numpy()[order], with_match_ids(question_ids(told))).reshape(2, -1).max(axis=0)
    concept = terminology.concepts_of(pa.array([answer.sense or "" for answer in told], pa.string()))
    answers = TermAnswers(
        np.append(order, -1)[found],
        concept,
        np.array([answer.item.matches > 0 for answer in told], bool),
        np.array([answer.strength for answer in told]),
        np.array([AnswerSampling.BY_ERROR if answer.is_correction else AnswerSampling.BY_TEXT for answer in told], int),
    )
    is_other = np.array([answer.sense == OTHER for answer in told], bool)
    return answers[(found >= 0) & (is_other | (concept != NO_CONCEPT))]


def seeded_wordings(seeds: GoldText, terminology: Terminology) -> list[Wording]:
    """Return the phrases that seeds mark as a concept, and that are not among its names."""
    wordings = {}
    for (number, start, end), concepts in seeds.concepts.items():
        written = " ".join(seeds.documents[number].text[start:end].split())
        for concept in concepts[:1]:
            first, stop = terminology.name_offsets[concept : concept + 2].tolist()
            if written.lower() not in map(str.lower, terminology.name[first:stop].to_pylist()):
                wordings[written, concept] = Wording(written, first, Variant.SEEDED)
    return list(wordings.values())


def indexed(run: RunState, model: Model, similar: Sequence[Wording] = ()) -> Model:
    """Return the model with an index of its terminology's names, of the seeds' phrases, and of `similar` ones."""
    terminology = model.load(TERMINOLOGY)
    documents = _seeds(run)
    seeded = seeded_wordings(GoldText.of(documents, terminology, run.language), terminology) if documents else []
    index = build_index(terminology, model.load(WORDNET), [*seeded, *similar])
    return model.with_part(NAME_INDEX, index).with_part(CONCEPT_TRAITS, ConceptTraits.of(terminology, index.vocabulary))


def _seed_rows(linker: Linker, documents: Sequence[GoldDocument]) -> tuple[pa.Table, Ints]:
    """Return a sample's row for every match in the seeds, and the concept that they give it: most give none."""
    seeds = GoldText.of(documents, linker.terminology, linker.language)
    links = linker.link(seeds.text)
    spans = np.flatnonzero(~links.is_twin)
    concepts = []
    for place, predicted in zip(gold_places(seeds, links, spans), links.concept[spans].tolist(), strict=True):
        right = seeds.concepts.get(place) or [NO_CONCEPT]
        concepts.append(predicted if predicted in right else right[0])
    return match_rows(linker, links, spans, np.zeros(len(spans), np.uint64)), np.array(concepts, np.int64)


def _given_mentions(sample: pa.Table, answers: TermAnswers, first_seed: int) -> GivenMentions:
    """Index people's answers about single matches; the latest stands. The rows from `first_seed` on are seeds."""
    answers = answers[(answers.strength >= CERTAIN) & ~answers.is_of_name]
    answers = answers[np.arange(len(answers))[::-1]]
    key, latest = np.unique(sample["repeat"].to_numpy()[answers.row], return_index=True)
    origin = np.where(answers.row[latest] >= first_seed, MatchOrigin.SEED, MatchOrigin.REVIEW)
    return GivenMentions(key, answers.concept[latest].astype(np.int32), origin.astype(np.int8))


def fitted(run: RunState, model: Model, sample: pa.Table, statistics: CorpusStatistics) -> Model:
    """Return the model with a pass's statistics, and with all that the run has been told about that pass's sample."""
    linker = replace(Linker.load(model), given=GivenMentions())
    answers = _answers_in(sample, told_to(run, model), linker.terminology)
    first_seed = len(sample)
    if documents := _seeds(run):
        rows, concept = _seed_rows(linker, documents)
        count = len(rows)
        sampling = np.full(count, AnswerSampling.BY_TEXT)
        seeds = TermAnswers(
            first_seed + np.arange(count), concept, np.zeros(count, bool), np.full(count, CERTAIN), sampling
        )
        answers = seeds + answers
        sample = pa.concat_tables([sample, rows])
    model = model.with_part(TERM_EVIDENCE, learn(sample, answers, statistics))
    return model.with_part(GIVEN_MENTIONS, _given_mentions(sample, answers, first_seed))
