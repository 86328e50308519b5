"""A multilingual encoder's scores of borrowed senses: a sentence in one language against glosses in another."""

import numpy as np

from ...core.arrays import Array, offsets_of, runs
from .contexts import Views
from .meanings import WHOLE, WORD, SenseReader

# Each weighs a view of the occurrence against a passage of the sense. That of the sentence against its own words
# takes off what a mere topic would add. Chosen on the Spanish and French dev sets of XL-WSD together.
_WORD_AND_GLOSS = 5.2
_WORD_AND_EXAMPLE = 2.4
_AROUND_AND_RELATIVES = 6.0
_SENTENCE_AND_GLOSS = 3.5
_SENTENCE_AND_WORDS = -6.2


class GlossScorer:
    """A word's senses are encoded when it is first met."""

    def __init__(self, reader: SenseReader) -> None:
        self._reader = reader
        self._senses: dict[int, Array] = {}  # (senses, 3 * dimensions) in half precision

    def _meanings(self, synsets: Array) -> Array:
        entries = self._reader.entries(synsets, examples=1)
        gloss = entries.vectors[entries.offsets[:-1]]
        example = entries.vectors[entries.offsets[1:] - 1, WORD]
        example = np.where(np.count_nonzero(example, axis=1)[:, None] > 0, example, gloss[:, WORD])
        return np.hstack(
            [
                _WORD_AND_GLOSS * gloss[:, WHOLE] + _WORD_AND_EXAMPLE * example,
                _AROUND_AND_RELATIVES * self._reader.relatives(synsets),
                _SENTENCE_AND_GLOSS * gloss[:, WHOLE] + _SENTENCE_AND_WORDS * gloss[:, WORD],
            ]
        )

    def prepare(self, groups: Array) -> None:
        reader = self._reader
        new = [each for each in np.unique(groups).tolist() if each not in self._senses]
        if new:
            synsets = np.unique(reader.members[reader.senses_of(np.array(new))].indices)
            meanings = self._meanings(synsets)
            for group in new:
                own = reader.members.indices[reader.inventory.senses(group)]
                self._senses[group] = meanings[np.searchsorted(synsets, own)]

    def contexts(self, views: Views, groups: Array) -> Array:
        return views.scale * np.hstack([views.word, views.around, views.sentence])

    def scores(self, views: Views, groups: Array) -> Array:
        self.prepare(groups)
        contexts = self.contexts(views, groups)
        offsets = offsets_of(self._reader.inventory.sizes[groups])
        scores = np.zeros(offsets[-1], np.float32)
        order = np.argsort(groups, kind="stable")
        for group, place in runs(groups[order]):
            rows = order[place]
            senses = self._senses[group]
            scores[offsets[rows, None] + np.arange(len(senses))] = contexts[rows] @ senses.T
        return scores
