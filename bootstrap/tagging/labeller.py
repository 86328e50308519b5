"""Label batches of prepared text as tables: the interface that every task has, and that of word senses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..corpus.documents import Document
from ..text.language import Language
from ..text.prepared import Prepared, in_language, prepare, select_documents
from .labels import OccurrencePositions, label_table
from .tagger import Tagger


@dataclass(frozen=True)
class LabelledBatch:
    """The labels of a batch of documents."""

    table: pa.Table  # a row for every occurrence or text, in text order
    offsets: Ints  # (documents + 1,) into the rows
    failures: dict[str, tuple[int, str]]  # by the name of each rule that failed: how often, and one of its errors


class CorpusLabeller(Protocol):
    """A loaded model that labels a corpus: its occurrences of words, or its whole texts."""

    @property
    def language(self) -> Language: ...

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> LabelledBatch:
        """Label a batch of text, with a column for each field in `keep`. A label below `min_confidence` is null."""

    def warm(self) -> None:
        """Do all lazy loading and compiling now, so that the first text does not wait. No user's rule is run."""


@dataclass(frozen=True)
class SenseLabeller:
    """A `CorpusLabeller` that labels occurrences of words with a `Tagger`."""

    tagger: Tagger
    round: int  # the value of the labels' `round` column

    @property
    def language(self) -> Language:
        return self.tagger.language

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> LabelledBatch:
        tagger = self.tagger
        whole = in_language(text, tagger.language)
        chosen = tagger.documents_to_read(whole)
        text = select_documents(whole, chosen)
        reading = tagger.read_for_targets(text)
        occurrences = tagger.find(reading)
        positions = OccurrencePositions(text, occurrences)
        advice = tagger.advise(reading, occurrences)
        decisions = tagger.decide(reading, occurrences, advice)
        voted = zip(tagger.rules, advice.votes, strict=True)
        return LabelledBatch(
            label_table(positions, decisions, tagger.inventory, tagger.origins, self.round, keep, min_confidence),
            np.searchsorted(chosen[positions.document], np.arange(len(whole.documents) + 1)),
            {rule.name: (votes.errors, votes.error) for rule, votes in voted if votes.errors},
        )

    def warm(self) -> None:
        text = prepare([Document(f"The {self.tagger.inventory.lemma[0]} and the bank.")])
        SenseLabeller(replace(self.tagger, rules=(), gate=None), 0).label(text)
