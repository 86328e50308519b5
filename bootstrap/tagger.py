"""Decide the sense of occurrences. One implementation serves a sentence, a round and a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np

from bootstrap import discourse
from bootstrap.arrays import Array, run_offsets, runs, softmax
from bootstrap.features import FEATURES, LOCAL, NEIGHBOURING, WORDS, ContextReader, context_vectors
from bootstrap.inventory.inventory import Inventory
from bootstrap.inventory.occurrences import Occurrences, find_occurrences
from bootstrap.kernels import score_group
from bootstrap.language import Language
from bootstrap.models.table import Classifier
from bootstrap.priors import Prior
from bootstrap.seeds import SeedModel
from bootstrap.sharing import NOTHING_SHARED, SharedModel
from bootstrap.text.analysis import Analysis
from bootstrap.text.lexicon import Lexicon
from bootstrap.text.prepared import Prepared

# Occurrences scored at once: few enough for their vectors to stay in the cache.
_BLOCK = 4096
_CLASSIFIER, _DISCOURSE, _FIRST_RULE = range(3)


class Rule(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> float:
        """The log odds that a vote adds."""

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Array:
        """For each occurrence a sense of the inventory, or a negative number to abstain."""


@dataclass(frozen=True)
class Decisions:
    sense: Array  # index into the inventory
    confidence: Array
    origin: Array  # index into `Tagger.origins`

    def __getitem__(self, chosen: Array | slice) -> "Decisions":
        return Decisions(self.sense[chosen], self.confidence[chosen], self.origin[chosen])


@dataclass(frozen=True)
class Reading:
    """A text with what every scoring of it shares."""

    analysis: Analysis
    reader: ContextReader


@dataclass(frozen=True)
class _Seen:
    """What the models see of some occurrences."""

    document: Array
    case: Array
    dense: Array  # (occurrences, dimensions)
    features: Array  # (occurrences, LOCAL + WORDS), or no columns for a seed model
    values: Array  # of the features; no rows unless the classifier weighs them


@dataclass(frozen=True)
class Tagger:
    """A sense's score is a sum: the prior, the seed score, what the rounds learned, and the votes."""

    lexicon: Lexicon
    language: Language
    inventory: Inventory
    seeds: SeedModel
    prior: Prior
    classifier: Classifier = field(default_factory=Classifier)
    trust: float = 0.0  # the classifier's weight
    shared: SharedModel | None = None
    rules: Sequence[Rule] = ()
    discourse: bool = True
    # The context vectors' memory, between batches: fresh pages are slow to get.
    _spare: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)

    @property
    def origins(self) -> list[str]:
        return ["classifier", "discourse", *(f"rule:{rule.name}" for rule in self.rules)]

    def read(self, text: Prepared) -> Reading:
        analysis = Analysis(text, self.lexicon, self.language.pos)
        return Reading(analysis, ContextReader(analysis, self.language.vectors))

    def find(self, reading: Reading) -> Occurrences:
        return find_occurrences(reading.analysis, self.inventory)

    def evidence(self, reading: Reading, occurrences: Occurrences) -> Iterator[tuple[Array, Array]]:
        """Blocks of occurrences, as indices, with their (senses, occurrences) scores from the seeds and the rounds.

        The groups of a block have equally many senses. A block is sorted by group and then as the occurrences
        were, and never parts two occurrences of a group in one document.
        """
        size = len(occurrences) * self.seeds.vectors.shape[1]
        memory = self._spare.pop("memory", np.empty(0, np.float32))
        memory = memory if len(memory) >= size else np.empty(size + size // 8, np.float32)
        seen, sizes = self._see(reading, occurrences, memory[:size]), self.inventory.sizes
        rank = np.argsort(np.argsort(sizes, kind="stable")).astype(np.min_scalar_type(len(sizes)))  # narrow sorts fast
        order = np.argsort(rank[occurrences.group], kind="stable")
        group = occurrences.group[order]
        edges = run_offsets(group, seen.document[order])
        cuts = np.union1d(edges[np.searchsorted(edges, np.arange(0, len(order), _BLOCK))], run_offsets(sizes[group]))
        slots = np.zeros(FEATURES, np.uint16)
        for first, stop in pairwise(cuts.tolist()):
            yield order[first:stop], self._score_block(reading, seen, order[first:stop], group[first:stop], slots)
        self._spare["memory"] = memory

    def _see(self, reading: Reading, occurrences: Occurrences, memory: Array) -> _Seen:
        """In text order neighbours share their context words, which makes this twice as fast as in blocks."""
        reader, vectors, count = reading.reader, self.language.vectors, len(occurrences)
        width = (LOCAL + WORDS) * bool(self.classifier.tables or self.shared)
        seen = _Seen(
            document=reading.analysis.text.document[occurrences.start],
            case=reader.case(occurrences.start),
            dense=memory.reshape(count, vectors.vectors.shape[1]),
            features=np.empty((count, width), np.int32),
            values=np.empty((count * self.classifier.weighted, width), np.float32),
        )
        for first in range(0, count, _BLOCK):
            place = slice(first, first + _BLOCK)
            start, stop = occurrences.start[place], occurrences.stop[place]
            if not width:
                context_vectors(reader.words(start, stop), vectors, seen.dense[place])
                continue
            contexts = reader.contexts(start, stop)
            context_vectors(contexts.words, vectors, seen.dense[place])
            seen.features[place] = contexts.features()
            if self.classifier.weighted:
                seen.values[place] = contexts.values(vectors)
        return seen

    def _score_block(self, reading: Reading, seen: _Seen, rows: Array, groups: Array, slots: Array) -> Array:
        scores = np.zeros((len(rows), self.inventory.sizes[groups[0]]), np.float32)
        dense, features, document = (each.take(rows, axis=0) for each in (seen.dense, seen.features, seen.document))
        values = seen.values.take(rows, axis=0) if self.classifier.weighted else seen.values
        documents = reading.reader.document_vectors
        similarity, shared = self.seeds.similarity, self.shared or NOTHING_SHARED
        for group, place in runs(groups):
            senses = self.inventory.senses(group)
            seeds = self.seeds.vectors[senses], similarity.context, documents, similarity.document
            classifier = *self.classifier.weights(group), float(self.trust), slots
            sharing = shared.rows, shared.embedding, shared.weights[senses], NEIGHBOURING
            own = dense[place], features[place], values[place], document[place]
            score_group(own, seeds, classifier, sharing, scores[place])
        return self.seeds.by_case.take(self._senses(groups) + seen.case[rows] * len(self.inventory.sense)) + scores.T

    def _senses(self, groups: Array) -> Array:
        """(senses, occurrences): the candidates, for groups with equally many."""
        return self.inventory.sense_offsets[groups] + np.arange(self.inventory.sizes[groups[0]])[:, None]

    def votes(self, reading: Reading, occurrences: Occurrences) -> list[Array]:
        return [rule.votes(reading.analysis, occurrences) for rule in self.rules]

    def decide(self, reading: Reading, occurrences: Occurrences, votes: Sequence[Array] | None = None) -> Decisions:
        """The occurrences must be in text order. `votes` saves asking the rules again."""
        count = len(occurrences)
        sense, confidence, origin = (np.zeros(count, np.int32), np.zeros(count, np.float32), np.zeros(count, np.int8))
        votes = self.votes(reading, occurrences) if votes is None else votes
        document = reading.analysis.text.document[occurrences.start]
        for rows, scores in self.evidence(reading, occurrences):
            groups = occurrences.group[rows]
            senses = self._senses(groups)
            scores += self.prior.log_odds.take(senses)
            for rule, vote in zip(self.rules, votes, strict=True):
                voted = np.flatnonzero(vote[rows] >= 0)
                scores[vote[rows[voted]] - senses[0, voted], voted] += rule.weight
            probabilities, alone = softmax(scores, axis=0), scores.argmax(axis=0)
            if self.discourse:
                scores += discourse.vote(probabilities, run_offsets(groups, document[rows]), occurrences.pos[rows])
                probabilities = softmax(scores, axis=0)
            best = probabilities.argmax(axis=0)
            sense[rows], confidence[rows] = senses[0] + best, probabilities.max(axis=0)
            origin[rows] = np.where(best == alone, _CLASSIFIER, _DISCOURSE)
        for number, vote in reversed(list(enumerate(votes, _FIRST_RULE))):
            origin[vote == sense] = number
        return Decisions(sense, confidence.round(4), origin)
