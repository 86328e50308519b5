"""A multilingual encoder's scores of borrowed senses: a sentence in one language against glosses in another."""

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, offsets_of, runs
from sensegrow.bootstrap.evidence.encoder.contexts import Views
from sensegrow.bootstrap.evidence.encoder.meanings import WHOLE, WORD, SenseReader

# The weights of the word, the word apart from its sentence, the sentence and the document against a whole gloss, and
# of the word against the gloss's English words. Chosen on the Spanish and French dev sets of XL-WSD together.
_WORD, _WORD_ALONE, _SENTENCE, _DOCUMENT, _TRANSLATION = 5.0, 5.0, 1.0, 1.0, 1.0


class GlossScorer:
    """A word's senses are encoded when it is first met."""

    def __init__(self, reader: SenseReader) -> None:
        self._reader = reader
        self._senses: dict[int, Array] = {}  # (senses, 2 * dimensions) in half precision

    def prepare(self, groups: Array) -> None:
        reader, new = self._reader, [each for each in np.unique(groups).tolist() if each not in self._senses]
        if new:
            synsets = np.unique(reader.members[reader.senses_of(np.array(new))].indices)
            glosses = reader.glosses(synsets)
            for group in new:
                own = glosses[np.searchsorted(synsets, reader.members.indices[reader.inventory.senses(group)])]
                self._senses[group] = np.hstack([own[:, WHOLE], own[:, WORD]])

    def contexts(self, views: Views, groups: Array) -> Array:
        whole = _WORD * views.word + _WORD_ALONE * views.word_alone + _SENTENCE * views.sentence
        return np.hstack(
            [views.scale * whole + _DOCUMENT * views.document, views.scale * _TRANSLATION * views.word_alone]
        )

    def scores(self, views: Views, groups: Array) -> Array:
        self.prepare(groups)
        contexts, offsets = self.contexts(views, groups), offsets_of(self._reader.inventory.sizes[groups])
        scores, order = np.zeros(offsets[-1], np.float32), np.argsort(groups, kind="stable")
        for group, place in runs(groups[order]):
            rows, senses = order[place], self._senses[group]
            scores[offsets[rows, None] + np.arange(len(senses))] = contexts[rows] @ senses.T
        return scores
