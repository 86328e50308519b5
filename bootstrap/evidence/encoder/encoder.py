"""An encoder as evidence."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ...core.arrays import Array, offsets_of, ranges, run_aligned_chunks, value_row_ids
from ...core.reporter import Reporter
from ...inventory.occurrences import Occurrences
from ..adaptation import ADAPTATION
from ..model_parts import INVENTORY, WORDNET, StoredParts
from ..priors import PRIOR
from ..reading import Reading
from ..votes import Boosts
from .cache import PassageCache
from .contexts import Sentences, Views
from .dictionary_scores import DictionaryScorer
from .gloss_scores import GlossScorer
from .head import HEAD
from .meanings import SenseReader
from .network import Network
from .stored import ENCODER_FILES, EncoderFiles
from .stored_scores import MEANINGS, Meanings, StoredScorer

_AT_ONCE = 1000  # occurrences, which bounds the memory


class SenseScorer(Protocol):
    """Scores the senses of occurrences, from their views and their groups."""

    def prepare(self, groups: Array) -> None:
        """Encode these groups' senses now, and not one by one as they come."""

    def contexts(self, views: Views, groups: Array) -> Array:
        """One vector for each occurrence."""

    def scores(self, views: Views, groups: Array) -> Array:
        """The log odds of each sense of each occurrence, end to end."""


@dataclass(frozen=True)
class Encoder:
    """Nothing is loaded until it is needed."""

    model: StoredParts
    files: EncoderFiles
    threads: int
    reporter: Reporter
    name = "encoder"
    costly = True

    @cached_property
    def network(self) -> Network:
        return Network(self.files, self.threads, self.model.device)

    @cached_property
    def reader(self) -> SenseReader:
        cache = PassageCache(self.network, self.reporter)
        return SenseReader(cache, self.model.load(WORDNET), self.model.load(INVENTORY))

    @cached_property
    def scorer(self) -> SenseScorer:
        meanings = self.model.get(MEANINGS)
        if meanings is None:
            if self.reader.wordnet.borrows:
                return GlossScorer(self.reader)
            has_prior = bool(self.model.load(PRIOR).log_odds.any())
            return DictionaryScorer(self.reader, self.model.get(HEAD), has_prior)
        if adapted := self.model.get(ADAPTATION):
            vectors = meanings.vectors + adapted.encoder_weights
            bias = meanings.bias + adapted.encoder_bias
            meanings = Meanings(vectors, bias, meanings.word_alone)
        return StoredScorer(meanings, self.reader.inventory)

    def _shown(self, occurrences: int) -> AbstractContextManager[Callable[[int], None]]:
        is_long = occurrences > _AT_ONCE
        return self.reporter.stage("Encoding the text", occurrences) if is_long else nullcontext(lambda _: None)

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        text = reading.analysis.text
        inventory = self.reader.inventory
        scores = [np.zeros(0, np.float32)]
        self.scorer.prepare(found.group)
        with self._shown(len(found)) as advance:
            for first, stop in run_aligned_chunks(text.document[found.start], _AT_ONCE):
                some = found[first:stop]
                scores.append(self.scorer.scores(Views.of(self.network, Sentences.of(text, some)), some.group))
                advance(stop)
        sizes = inventory.sizes[found.group]
        senses = ranges(inventory.sense_offsets[found.group], sizes)
        return Boosts(value_row_ids(offsets_of(sizes)), senses, np.concatenate(scores))


def load_encoder(model: StoredParts, threads: int, reporter: Reporter) -> Encoder | None:
    files = model.get(ENCODER_FILES)
    return None if files is None else Encoder(model, files, threads, reporter)
