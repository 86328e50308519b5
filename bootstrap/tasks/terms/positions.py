"""The ids and keys of mentions. Nested mentions may start at one token, so their length is a part of each."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Ints
from ...core.hashing import hash_pair, mix, unmix
from ...corpus.documents import ROW_NUMBERS
from ...inventory.occurrences import Occurrences
from ...tagging.labels import OccurrencePositions
from ...text.prepared import Prepared

_TOKEN_BITS = 15  # enough for a document's window
_MAX_LENGTH = 63  # tokens; longer spans share a number
_OF_NAME = np.uint64(ROW_NUMBERS // 2)  # added to the number of a match that stands for its name in a question


@dataclass(frozen=True)
class MentionPositions(OccurrencePositions):
    """Locates spans that may nest, and are sorted by their starts."""

    @staticmethod
    def at(text: Prepared, start: Ints, stop: Ints, name: Ints) -> "MentionPositions":
        """Locate token spans. `name` has the index of the name that each matched, which is its `lemma`."""
        return MentionPositions(text, Occurrences(start, stop, name, np.zeros(len(start), np.int32)))

    def ends(self) -> Ints:
        in_bytes = self.text.tokens.end[self.occurrences.stop - 1]
        order = np.argsort(in_bytes, kind="stable")
        ends = np.empty_like(in_bytes)
        ends[order] = self.text.code_points(in_bytes[order])
        return ends

    def ids(self) -> Ints:
        spans = self.occurrences
        token = spans.start - self.text.document_offsets[self.document]
        length = np.minimum(spans.stop - spans.start - 1, _MAX_LENGTH).astype(np.int64)
        return hash_pair(self.text.documents.key[self.document], token + (length << _TOKEN_BITS))

    def dedup_keys(self) -> Ints:
        return hash_pair(super().dedup_keys(), self.occurrences.stop - self.occurrences.start)


def name_question_ids(ids: Ints) -> Ints:
    """Return the id of the question about each match's name, so that its answer stands beside any about the match."""
    return mix(unmix(ids) + _OF_NAME)


def with_match_ids(ids: Ints) -> Ints:
    """Return the ids of some questions, and those that their matches have if the questions are about names."""
    return np.append(ids, mix(unmix(ids) - _OF_NAME))
