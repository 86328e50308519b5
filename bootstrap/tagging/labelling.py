"""From prepared text to its table of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..corpus.documents import Document
from ..text.language import Language
from ..text.prepared import Prepared, in_language, prepare
from .labels import Places, label_table
from .tagger import Tagger


@dataclass(frozen=True)
class Labelled:
    table: pa.Table  # a row for every occurrence, in text order
    offsets: Array  # (documents + 1,) among the rows
    failures: dict[str, tuple[int, str]]  # of each rule that failed: how often, and one of its errors


class Labeller(Protocol):
    """A loaded model that labels a corpus: its occurrences of words, or its whole texts."""

    @property
    def language(self) -> Language: ...

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> Labelled: ...

    def warm(self) -> None:
        """Do what only the first text would wait for. No rule of a user is asked."""


@dataclass(frozen=True)
class SenseLabeller:
    tagger: Tagger
    round: int

    @property
    def language(self) -> Language:
        return self.tagger.language

    def label(self, text: Prepared, keep: Sequence[str] = (), min_confidence: float = 0.0) -> Labelled:
        tagger = self.tagger
        text = in_language(text, tagger.language)
        reading = tagger.read(text)
        occurrences = tagger.find(reading)
        places = Places(text, occurrences)
        advice = tagger.advise(reading, occurrences)
        decisions = tagger.decide(reading, occurrences, advice)
        voted = zip(tagger.rules, advice.votes, strict=True)
        return Labelled(
            label_table(places, decisions, tagger.inventory, tagger.origins, self.round, keep, min_confidence),
            np.searchsorted(occurrences.start, text.document_offsets),
            {rule.name: (votes.errors, votes.error) for rule, votes in voted if votes.errors},
        )

    def warm(self) -> None:
        text = prepare([Document(f"The {self.tagger.inventory.lemma[0]} and the bank.")])
        SenseLabeller(replace(self.tagger, rules=()), 0).label(text)
