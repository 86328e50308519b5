"""Decide the occurrences in some strings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.analysis.gloss_vectors import sense_vectors
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.inventory import Inventory, from_wordnet
from sensegrow.bootstrap.inventory.occurrences import Occurrences, find_occurrences
from sensegrow.bootstrap.tagging.abstention import add_doubt
from sensegrow.bootstrap.tagging.advice import Advice
from sensegrow.bootstrap.tagging.decisions import Decisions
from sensegrow.bootstrap.tagging.labels import Places
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.prepared import prepare
from sensegrow.rules import load_tagger


@dataclass(frozen=True)
class Decided:
    """The occurrences of one inventory's words."""

    places: Places
    decisions: Decisions
    inventory: Inventory
    advice: Advice | None = None  # None for words that have one sense


class TextTagger:
    """A loaded model that tags strings. Any number of threads may share one."""

    def __init__(self, model: Model, reporter: Reporter) -> None:
        self.model = model
        self.tagger = load_tagger(model, cores(), reporter=reporter)
        self._warn = reporter.warn
        self.wordnet = model.load(WORDNET)
        self._sizes = np.diff(self.wordnet.sense_offsets)
        inventory = self.tagger.inventory
        self._all_words = not inventory.custom and len(inventory.entry) == np.count_nonzero(self._sizes > 1)

    @cached_property
    def unambiguous(self) -> Inventory | None:
        """The words that have one sense. A model of every ambiguous word labels them too."""
        return from_wordnet(self.wordnet, np.flatnonzero(self._sizes == 1)) if self._all_words else None

    def read(self, texts: Sequence[str]) -> tuple[Reading, Array]:
        """The texts in windows, and the number of each window's text."""
        parts = [(at, part) for at, text in enumerate(texts) for part in windows(Document(encodable(text)))]
        reading = self.tagger.read(prepare([part for _, part in parts], self.tagger.language))
        return reading, np.array([at for at, _ in parts], np.int64)

    def decide(self, reading: Reading, found: Occurrences) -> Decided:
        tagger = self.tagger
        advice = self.tagger.advise(reading, found)
        for failure in advice.failures(tagger.rules):
            self._warn(failure)
        places = Places(reading.analysis.text, found)
        return Decided(places, tagger.decide(reading, found, advice), tagger.inventory, advice)

    def decide_unambiguous(self, reading: Reading, found: Occurrences) -> Decided:
        tagger = self.tagger
        own = self.unambiguous
        assert own is not None
        certain = Decisions.of(found.group, np.ones(len(found)), np.zeros(len(found), np.int16))

        def meanings(rows: Array) -> Array:
            senses = own.member[found.group[rows]]
            return sense_vectors(self.wordnet, tagger.lexicon, tagger.statistics.vectors, senses, linked=False)

        add_doubt(certain, reading, found, own.sizes, tagger.lexicon.entries.kind[own.entry[found.group]], meanings)
        return Decided(Places(reading.analysis.text, found), certain, own)

    def decide_all(self, reading: Reading) -> list[Decided]:
        found = self.tagger.find(reading)
        decided = [self.decide(reading, found)]
        if self.unambiguous is not None:
            others = find_occurrences(reading.analysis, self.unambiguous)
            others = others[~np.isin(others.start, found.start)]
            if len(others):  # a seed may stand there
                decided.append(self.decide_unambiguous(reading, others))
        return decided
