"""Decide the sense of occurrences. One implementation serves a sentence, a round and a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import numpy as np

from bootstrap import discourse
from bootstrap.arrays import Array, run_offsets, runs, softmax
from bootstrap.features import FEATURES, ContextReader, context_vectors
from bootstrap.inventory.inventory import Inventory
from bootstrap.inventory.occurrences import Occurrences, find_occurrences
from bootstrap.language import Language
from bootstrap.models.table import Classifier
from bootstrap.priors import Prior
from bootstrap.seeds import SeedModel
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
class Tagger:
    """A sense's score is the sum of its prior, its seed score, the classifier's, the rules' votes and the document's."""

    lexicon: Lexicon
    language: Language
    inventory: Inventory
    seeds: SeedModel
    prior: Prior
    classifier: Classifier = field(default_factory=Classifier)
    trust: float = 0.0  # the classifier's weight
    rules: Sequence[Rule] = ()
    discourse: bool = True

    @property
    def origins(self) -> list[str]:
        return ["classifier", "discourse", *(f"rule:{rule.name}" for rule in self.rules)]

    def read(self, text: Prepared) -> Reading:
        analysis = Analysis(text, self.lexicon, self.language.pos)
        return Reading(analysis, ContextReader(analysis, self.language.vectors))

    def find(self, reading: Reading) -> Occurrences:
        return find_occurrences(reading.analysis, self.inventory)

    def evidence(self, reading: Reading, occurrences: Occurrences) -> Iterator[tuple[Array, Array]]:
        """Blocks of occurrences, as indices, with their (senses, occurrences) seed and classifier scores.

        The groups of a block have equally many senses. A block is sorted by group and then as the occurrences
        were, and never parts two occurrences of a group in one document.
        """
        sizes = self.inventory.sizes[occurrences.group]
        order = np.argsort(sizes * len(self.inventory.sizes) + occurrences.group, kind="stable")
        group, document = occurrences.group[order], reading.analysis.text.document[occurrences.start[order]]
        edges = run_offsets(group, document)
        cuts = np.union1d(edges[np.searchsorted(edges, np.arange(0, len(order), _BLOCK))], run_offsets(sizes[order]))
        slots = np.zeros(FEATURES, np.int32)
        for first, stop in pairwise(cuts.tolist()):
            yield order[first:stop], self._score_block(reading, occurrences[order[first:stop]], slots)

    def _score_block(self, reading: Reading, block: Occurrences, slots: Array) -> Array:
        reader, vectors = reading.reader, self.language.vectors
        if self.classifier.tables:
            contexts = reader.contexts(block.start, block.stop)
            features, values = contexts.sparse(vectors if self.classifier.weighted else None)
            dense = contexts.dense(vectors)
        else:
            dense = context_vectors(reader.words(block.start, block.stop), vectors)
        topics = self.seeds.topics(dense, reader.document_vectors[reading.analysis.text.document[block.start]])
        senses = self._senses(block)
        scores = self.seeds.by_case[reader.case(block.start), senses]
        for group, place in runs(block.group):
            score = topics[place] @ self.seeds.vectors[self.inventory.senses(group)].T
            if group in self.classifier:
                weights = None if values is None else values[place]
                score += self.trust * self.classifier.scores(group, features[place], weights, dense[place], slots)
            scores[:, place] += score.T
        return scores

    def _senses(self, block: Occurrences) -> Array:
        """(senses, occurrences): the candidates."""
        return self.inventory.sense_offsets[block.group] + np.arange(self.inventory.sizes[block.group[0]])[:, None]

    def votes(self, reading: Reading, occurrences: Occurrences) -> list[Array]:
        return [rule.votes(reading.analysis, occurrences) for rule in self.rules]

    def decide(self, reading: Reading, occurrences: Occurrences, votes: Sequence[Array] | None = None) -> Decisions:
        """The occurrences must be in text order. `votes` saves asking the rules again."""
        count = len(occurrences)
        sense, confidence, origin = (
            np.zeros(count, np.int32),
            np.zeros(count, np.float32),
            np.zeros(count, np.int8),
        )
        votes = self.votes(reading, occurrences) if votes is None else votes
        for rows, scores in self.evidence(reading, occurrences):
            block = occurrences[rows]
            senses = self._senses(block)
            scores += self.prior.log_odds[senses]
            for rule, vote in zip(self.rules, votes, strict=True):
                voted = np.flatnonzero(vote[rows] >= 0)
                scores[vote[rows[voted]] - senses[0, voted], voted] += rule.weight
            probabilities, alone = softmax(scores, axis=0), scores.argmax(axis=0)
            if self.discourse:
                together = run_offsets(block.group, reading.analysis.text.document[block.start])
                probabilities = softmax(scores + discourse.vote(probabilities, together, block.pos), axis=0)
            best = probabilities.argmax(axis=0)
            sense[rows], confidence[rows] = senses[0] + best, probabilities.max(axis=0)
            origin[rows] = np.where(best == alone, _CLASSIFIER, _DISCOURSE)
        for number, vote in reversed(list(enumerate(votes, _FIRST_RULE))):
            origin[vote == sense] = number
        return Decisions(sense, confidence.round(4), origin)
