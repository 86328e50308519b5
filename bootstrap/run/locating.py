"""Locate occurrences in the tokenised corpus, given only their sentences and character spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints
from ..core.hashing import to_hex
from ..inventory.occurrences import Occurrences
from ..inventory.verdicts import Quote, QuoteLocation
from ..tagging.labels import OccurrencePositions
from ..text.language import Language
from ..text.prepared import Prepared, prepare_texts


@dataclass(frozen=True)
class OccurrenceLocator:
    """Locates quotes (a sentence and a span in it) in tokenised text by sentence hash. Each array is (quotes,)."""

    sentence_key: Ints
    first: Ints  # the occurrence's first token, counted from the start of its sentence
    length: Ints  # in tokens
    positions: type[OccurrencePositions]  # which gives the ids

    @staticmethod
    def of(
        quotes: Sequence[Quote], language: Language, positions: type[OccurrencePositions] = OccurrencePositions
    ) -> "OccurrenceLocator":
        text = prepare_texts([quote.text for quote in quotes], language)
        spans = np.array([(quote.start, quote.end) for quote in quotes])
        start, stop = text.token_spans(np.arange(len(quotes)), spans[:, 0], spans[:, 1])
        sentence = text.sentence[start]
        length = np.minimum(stop, text.sentence_offsets[sentence + 1]) - start
        return OccurrenceLocator(
            text.sentence_keys[sentence], start - text.sentence_offsets[sentence], length, positions
        )

    def find(self, text: Prepared) -> dict[int, QuoteLocation]:
        """Map the index of each quote whose sentence is in this text to its first location there."""
        keys, first_sentence = np.unique(text.sentence_keys, return_index=True)
        quotes = np.flatnonzero(np.isin(self.sentence_key, keys))
        sentence = first_sentence[np.searchsorted(keys, self.sentence_key[quotes])]
        start = text.sentence_offsets[sentence] + self.first[quotes]
        order = np.argsort(start)
        quotes = quotes[order]
        start = start[order]
        no_word = np.zeros(len(start), np.int32)
        places = self.positions(text, Occurrences(start, start + self.length[quotes], no_word, no_word))
        columns = (
            to_hex(places.ids()).to_pylist(),
            text.documents.source.take(places.document).to_pylist(),
            text.documents.doc_id.take(places.document).to_pylist(),
            places.doc_start.tolist(),
            *places.in_sentences(np.arange(len(start))),
        )
        return dict(zip(quotes.tolist(), map(QuoteLocation, *columns), strict=True))
