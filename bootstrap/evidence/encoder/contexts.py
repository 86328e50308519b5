"""Occurrences as an encoder reads them: the word, what stands near it, its sentence and its document."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, run_offsets, runs, unit_rows
from ...core.matrices import membership
from ...inventory.occurrences import Occurrences
from ...text.prepared import Prepared
from .network import Network
from .pieces import Passage

_TARGETS = 24  # in one passage; a sentence with more is read in parts


@dataclass(frozen=True)
class Sentences:
    """Occurrences in their sentences, in text order."""

    passages: list[Passage]
    passage: Array  # (occurrences,)
    document: Array  # (occurrences,) any number that tells documents apart

    @staticmethod
    def of_spans(spans: Iterable[tuple[str, int, int]], document: Array) -> "Sentences":
        """From each occurrence's sentence, and its span there. Occurrences of one sentence share a passage."""
        passages: list[Passage] = []
        passage = np.zeros(len(document), np.int64)
        own = list[tuple[int, int]]()
        for row, (text, start, end) in enumerate(spans):
            same = row > 0 and document[row] == document[row - 1] and text == passages[-1].text
            if not same or len(own) == _TARGETS or start < own[-1][1]:
                own = []
                passages.append(Passage(text, own))
            own.append((start, end))
            passage[row] = len(passages) - 1
        return Sentences(passages, passage, document)

    @staticmethod
    def of(text: Prepared, occurrences: Occurrences) -> "Sentences":
        start = text.tokens.start[occurrences.start]
        end = text.tokens.end[occurrences.stop - 1]
        spans = []
        for number, place in runs(text.sentence[occurrences.start]):
            first, stop = text.sentence_offsets[number : number + 2]
            base = text.tokens.start[first]
            data = text.data[base : text.tokens.end[stop - 1]].tobytes()
            written = data.decode()
            edges = zip(start[place] - base, end[place] - base, strict=True)
            spans += [(written, len(data[:left].decode()), len(data[:right].decode())) for left, right in edges]
        return Sentences.of_spans(spans, text.document[occurrences.start])


def apart(vectors: Array, others: Array) -> Array:
    """What is left of each vector without the direction of another unit vector, at length one."""
    return unit_rows(vectors - np.vecdot(vectors, others)[:, None] * others)


@dataclass(frozen=True)
class Views:
    """Each is (occurrences, dimensions), of length one."""

    word: Array
    around: Array
    sentence: Array
    document: Array  # the mean of its sentences that are read

    @staticmethod
    def of(network: Network, sentences: Sentences) -> "Views":
        embedded = network.embed(sentences.passages)
        passage = sentences.passage
        _, document = np.unique(sentences.document, return_inverse=True)
        of_passage = document[run_offsets(passage)[:-1]] if len(passage) else document
        documents = unit_rows(membership(of_passage, document.max(initial=-1) + 1) @ embedded.passages)
        return Views(embedded.spans, embedded.around, embedded.passages[passage], documents[document])

    @property
    def word_alone(self) -> Array:
        """The word apart from its sentence. Encoders differ widely in how much of that they mix into each word."""
        return apart(self.word, self.sentence)

    @property
    def scale(self) -> float:
        """The factor of a cosine's weight: among more dimensions, one of the same size is less often chance."""
        return float(np.sqrt(self.word.shape[1] / 384))
