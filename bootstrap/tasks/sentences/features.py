"""What the linear and kernel models see of a text or a pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, offsets_of, unit_rows, value_row_ids
from ...core.hashing import hash_pair
from ...core.parts_of_speech import ADJECTIVE, ADVERB
from ...storage.parts import column_matrix, matrix_column
from ...text.prepared import Prepared, prepare_texts
from .alignment import align, word_weights
from .overlap import Written, compare
from .relations import Relations
from .representations import (
    CorpusVectors,
    Encoded,
    Representation,
    Terms,
    maxima,
    sums,
)
from .tables import CLASSIFY, ENTAILMENT, Items

# Features are a table with a row for each item. `TERMS` and `LETTERS` list hashes; the rest are blocks of numbers.
TERMS = "terms"
LETTERS = "letters"
MEASURES = "measures"
_ONLY_FIRST, _ONLY_SECOND, _SECOND = range(1, 4)


def block_names(features: pa.Table) -> list[str]:
    return [name for name in features.column_names if name not in (TERMS, LETTERS)]


def terms_of(features: pa.Table, column: str = TERMS) -> Terms:
    lists = features[column].combine_chunks()
    return Terms(value_row_ids(offsets_of(lists.value_lengths().to_numpy())), lists.flatten().to_numpy(), len(features))


def block_of(features: pa.Table, name: str) -> Array:
    return column_matrix(features[name]).astype(np.float32, copy=False)


def as_lists(rows: Sequence[Array]) -> pa.Array:
    offsets = offsets_of(np.array([len(row) for row in rows], np.int64))
    return pa.LargeListArray.from_arrays(offsets, np.concatenate(rows))


def by_row(terms: Terms) -> list[Array]:
    order = np.argsort(terms.row, kind="stable")
    return np.split(terms.key[order], np.cumsum(np.bincount(terms.row, minlength=terms.rows))[:-1])


def _differences(one: Written, other: Written, directed: bool) -> Array:
    """The words that only one text has, alone and crossed with those that only the other has."""
    first, second = (np.array(this.lacking_in(that), np.uint64) for this, that in ((one, other), (other, one)))
    left = np.repeat(first, len(second))
    right = np.tile(second, len(first))
    crossed = hash_pair(left, right) if directed else hash_pair(np.minimum(left, right), np.maximum(left, right))
    return np.concatenate(
        [hash_pair(first, _ONLY_FIRST), hash_pair(second, _ONLY_SECOND if directed else _ONLY_FIRST), crossed]
    )


@dataclass(frozen=True)
class Featuriser:
    """Makes the features of items. Those of a paraphrase or a similarity stay the same if the texts are swapped."""

    task: str
    representations: dict[str, Representation]  # the dense ones, by name
    bag: bool  # whether to use the words themselves, and for pairs their overlap
    vectors: CorpusVectors  # for the weights of words
    relations: Relations
    spells: bool = False  # whether single texts get `LETTERS`, which only descriptions read

    def __call__(self, items: Items) -> pa.Table:
        return pa.concat_tables(map(self._chunk, items.chunks()))

    def _chunk(self, items: Items) -> pa.Table:
        texts, places = items.distinct()
        text = prepare_texts(texts)
        encoded = {name: each.encode(text) for name, each in self.representations.items()}
        terms, blocks = (self._single if self.task == CLASSIFY else self._paired)(text, places, encoded)
        columns = {name: matrix_column(np.ascontiguousarray(each, np.float32)) for name, each in blocks.items()}
        hashed = {TERMS: terms}
        if self.spells:
            letters = by_row(Terms.of_letters(text))
            hashed[LETTERS] = [letters[place] for place in places[0]]
        nothing = [np.zeros(0, np.uint64)] * len(items)
        return pa.table({name: as_lists(each if self.bag else nothing) for name, each in hashed.items()} | columns)

    def _single(
        self, text: Prepared, places: Array, encoded: dict[str, Encoded]
    ) -> tuple[list[Array], dict[str, Array]]:
        blocks = {}
        terms = by_row(Terms.of(text))
        lexicon = self.vectors.lexicon
        form = lexicon.forms_of(text)[text.tokens.type]
        modifies = lexicon.prior[:, [ADJECTIVE, ADVERB]].sum(axis=1)[form] * (form >= 0)
        weights = modifies * word_weights(text, lexicon, self.vectors.vectors)
        for name, each in encoded.items():
            blocks[f"{name}.text"] = each.texts[places[0]]
            # Either extreme alone would mostly tell the text's length.
            blocks[f"{name}.extremes"] = (maxima(text, each.words) - maxima(text, -each.words))[places[0]]
            blocks[f"{name}.modifiers"] = unit_rows(sums(text, each.words, weights))[places[0]]
        return [terms[place] for place in places[0]], blocks

    def _paired(
        self, text: Prepared, places: Array, encoded: dict[str, Encoded]
    ) -> tuple[list[Array], dict[str, Array]]:
        directed = self.task == ENTAILMENT
        blocks = {}
        sided = []
        plain = []
        terms = []
        weights = word_weights(text, self.vectors.lexicon, self.vectors.vectors)
        for name, each in encoded.items():
            one, other = each.texts[places]
            blocks[f"{name}.difference"] = np.abs(one - other)
            blocks[f"{name}.product"] = one * other
            plain += [np.vecdot(one, other), np.linalg.norm(one - other, axis=1)]
            if directed:
                blocks[f"{name}.change"] = other - one
            if self.bag:
                measures, left_over = align(text, each.words, weights, places)
                first, second = left_over / np.sqrt(1 + np.vecdot(left_over, left_over))[..., None]
                sided.append(measures)
                plain.append(np.vecdot(first, second))
                blocks[f"{name}.unmatched"] = np.hstack([first, second]) if directed else first + second
                blocks[f"{name}.swapped"] = first * second
        if self.bag:
            written = Written.of(text, self.relations)
            own = by_row(Terms.of(text))
            sided.append(np.array([compare(written[one], written[other], self.relations) for one, other in places.T]))
            terms = [_differences(written[one], written[other], directed) for one, other in places.T]
            if directed:
                terms = [
                    np.append(each, hash_pair(own[other], _SECOND))
                    for each, other in zip(terms, places[1], strict=True)
                ]
        sided = [(each if directed else np.sort(each, axis=2)).reshape(len(each), -1) for each in sided]
        return terms, blocks | {MEASURES: np.column_stack([*sided, *plain])}
