"""Find quoted texts in prepared text."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Array
from ...inventory.verdicts import Quote, QuoteLocation
from ...text.prepared import Prepared, prepare_texts
from .units import Units, repeat_keys


@dataclass(frozen=True)
class TextLocator:
    """A `Locator` of whole texts."""

    keys: Array  # (quotes,) their `repeat`
    units: Units

    @staticmethod
    def of(quotes: Sequence[Quote], units: Units) -> "TextLocator":
        return TextLocator(repeat_keys(prepare_texts([quote.text for quote in quotes])), units)

    def find(self, text: Prepared) -> dict[int, QuoteLocation]:
        texts = self.units(text)
        rows = pc.index_in(pa.array(self.keys), texts["repeat"].combine_chunks())
        places = {}
        for quote, row in enumerate(texts.take(rows).to_pylist()):
            if row["id"] is not None:
                in_corpus = f"{row['id']:016x}", row["source"], row["doc_id"], row["doc_start"]
                places[quote] = QuoteLocation(*in_corpus, row["text"], 0, len(row["text"]))
        return places
