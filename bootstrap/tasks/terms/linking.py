"""Decide which matches are mentions, and of which concepts; and label text with them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, Mask, first_occurrence_indices
from ...core.kernels.indexing import find_hashes
from ...core.settings import MENTION_THRESHOLD
from ...corpus.documents import Document
from ...evidence.model_parts import ModelPart, StoredParts
from ...inventory.inventory import OTHER
from ...tagging.decisions import Abstention, Decisions
from ...tagging.labeller import LabelledBatch
from ...tagging.labels import label_table
from ...terminology.terminology import Terminology
from ...text.language import Language
from ...text.prepared import Prepared, in_language, prepare
from .candidates import Candidates, MatchOrigin
from .concepts import ConceptTraits
from .context_features import INSIDE
from .index import NameIndex
from .positions import MentionPositions
from .scoring import MatchScorer, ScoredText, TermEvidence

NO_CONCEPT = -1
ORIGINS = [origin.name.lower() for origin in MatchOrigin]
_NEGLIGIBLE = 0.02  # a match with a lower probability of being any mention gets no row


@dataclass(frozen=True)
class GivenMentions:
    """The matches that a seed or a reviewer has decided, wherever their sentences recur. Arrays are (matches,)."""

    key: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # its deduplication key; sorted
    concept: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # or `NO_CONCEPT`
    origin: Ints = field(default_factory=lambda: np.zeros(0, np.int8))  # a `MatchOrigin`


TERMINOLOGY = ModelPart("terminology", Terminology)
NAME_INDEX = ModelPart("name_index", NameIndex)
CONCEPT_TRAITS = ModelPart("concept_traits", ConceptTraits)
TERM_EVIDENCE = ModelPart("term_evidence", TermEvidence)
GIVEN_MENTIONS = ModelPart("given_mentions", GivenMentions)


@dataclass(frozen=True)
class Links:
    """The decision on each span of a scored text. Arrays are (spans,)."""

    scored: ScoredText
    probability: Floats  # (candidates,)
    best: Ints  # its likeliest candidate
    concept: Ints  # that candidate's, or the one that a person gave
    confidence: Floats  # that it is a mention of that concept
    origin: Ints  # a `MatchOrigin`
    is_twin: Mask  # whether the same tokens matched in a likelier way too
    is_mention: Mask
    is_shown: Mask  # whether `tag` gives it a row: a mention, or a match that is neither hopeless nor nested

    def positions(self, spans: Ints) -> MentionPositions:
        """Locate the spans with these ascending indices."""
        candidates = self.scored.candidates
        name = candidates.name[self.best[spans]]
        return MentionPositions.at(self.scored.words.text, candidates.start[spans], candidates.stop[spans], name)


def _weaker_twins(candidates: Candidates, confidence: Floats) -> Mask:
    """Mask the spans that have the same tokens as a span of higher confidence, or as an equal one before them."""
    extent = candidates.start.astype(np.int64) << 32 | candidates.stop
    is_twin = np.zeros(len(candidates), bool)
    is_twin[1:] = extent[1:] == extent[:-1]
    is_twin[:-1] |= is_twin[1:]
    twins = np.flatnonzero(is_twin)
    twins = twins[np.argsort(-confidence[twins], kind="stable")]
    is_twin[twins[first_occurrence_indices(extent[twins])]] = False
    return is_twin


@dataclass(frozen=True)
class _LabelNames:
    lemma: pa.Array
    sense: pa.Array


@dataclass(frozen=True)
class Linker:
    """A `CorpusLabeller` that links the matches of a terminology's names to its concepts."""

    scorer: MatchScorer
    given: GivenMentions = field(default_factory=GivenMentions)
    round: int = 0  # the value of the labels' `round` column

    @staticmethod
    def load(model: StoredParts, round_number: int = 0) -> "Linker":
        evidence = model.get(TERM_EVIDENCE) or TermEvidence()
        scorer = MatchScorer(model.load(TERMINOLOGY), model.load(NAME_INDEX), model.load(CONCEPT_TRAITS), evidence)
        return Linker(scorer, model.get(GIVEN_MENTIONS) or GivenMentions(), round_number)

    @property
    def terminology(self) -> Terminology:
        return self.scorer.terminology

    @cached_property
    def language(self) -> Language:
        return self.scorer.index.vocabulary.language

    def link(self, text: Prepared) -> Links:
        """Find a text's matches, and decide each. A span that matched in several ways is decided once."""
        scored = self.scorer.score(in_language(text, self.language))
        candidates = scored.candidates
        probability = candidates.probabilities(scored.log_odds)
        best = candidates.best(probability)
        concept = candidates.concept[best]
        confidence = probability[best]
        origin = candidates.origin[best]
        is_mention = confidence >= MENTION_THRESHOLD
        is_shown = (candidates.sums(probability) >= _NEGLIGIBLE) & (scored.of_spans[INSIDE] < MENTION_THRESHOLD)

        is_twin = _weaker_twins(candidates, confidence)

        if len(self.given.key):
            places = MentionPositions.at(scored.words.text, candidates.start, candidates.stop, best)
            row = find_hashes(self.given.key, places.dedup_keys())
            spans = np.flatnonzero(row >= 0)
            given = self.given.concept[row[spans]]
            is_mention[spans] = given != NO_CONCEPT
            concept[spans] = np.where(given != NO_CONCEPT, given, concept[spans])
            confidence[spans] = given != NO_CONCEPT
            origin[spans] = self.given.origin[row[spans]]
        is_mention &= ~is_twin
        is_shown = is_mention | is_shown & ~is_twin
        return Links(scored, probability, best, concept, confidence, origin, is_twin, is_mention, is_shown)

    def table(self, links: Links, spans: Ints, keep: Sequence[str] = (), min_confidence: float = 0.0) -> pa.Table:
        """Build the rows of the spans with these ascending indices. One that is no mention has no sense."""
        decisions = Decisions.of(links.concept[spans], links.confidence[spans], links.origin[spans])
        decisions.abstention[~links.is_mention[spans]] = Abstention.NO_FIT
        names = _LabelNames(self.terminology.name, self.terminology.id)
        return label_table(links.positions(spans), decisions, names, ORIGINS, self.round, keep, min_confidence)

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> LabelledBatch:
        links = self.link(text)
        spans = np.flatnonzero(links.is_shown)
        offsets = np.searchsorted(links.scored.candidates.document[spans], np.arange(len(text.documents) + 1))
        return LabelledBatch(self.table(links, spans, keep, min_confidence), offsets, {})

    def warm(self) -> None:
        self.label(prepare([Document(f"The {self.terminology.name[0]} (TN).")], self.language))

    def choices(self, written: str, name: str, sense: str) -> dict[str, str]:
        """Describe the concepts that a match may mean, by id, and then `other`.

        The match is `written` in its text, matched the terminology's `name`, and was given `sense`.
        """
        given = self.terminology.concepts_of(pa.array([sense])).tolist()
        as_written, by_name = self.scorer.concepts_named([written, name])
        concepts = [concept for concept in dict.fromkeys([*given, *as_written, *by_name]) if concept != NO_CONCEPT]
        described = {str(self.terminology.id[concept]): describe(self.terminology, concept) for concept in concepts}
        return described | {OTHER: "it names none of these concepts"}


def describe(terminology: Terminology, concept: int) -> str:
    """Return a concept's preferred name with its definition or, for want of one, the names of its parents."""
    parents = terminology.parent[terminology.parent_offsets[concept] : terminology.parent_offsets[concept + 1]]
    above = "; ".join(terminology.preferred_name.take(parents).to_pylist())
    about = str(terminology.definition[concept]) or (above and f"under {above}")
    name = str(terminology.preferred_name[concept])
    return f"{name}: {about}" if about else name
