"""An encoder's scores of WordNet's senses. A word's senses are encoded when it is first met."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, offsets_of, ranges, runs
from .contexts import Views, apart
from .head import Head
from .meanings import WHOLE, SenseReader, Synsets


@dataclass(frozen=True)
class _Weights:
    word: float
    sentence: float
    document: float
    nearest: float  # of the sense's gloss and examples, to what stands near the word
    related: float  # the soft maximum of the word's cosines with the glosses of the sense and its neighbours
    head: float = 0.0


# Chosen on semeval2007 and semeval2015: without a head for MiniLM and mpnet together, and with one for MiniLM.
_PLAIN = _Weights(8.2, 4.3, 1.7, 2.6, 6.6)
_WITH_HEAD = _Weights(0.0, 2.0, 1.2, 3.7, 4.0, 7.4)
_SOFTNESS = 10.0
# A soft maximum grows with the number of neighbours. A prior knows that already; with none, it may count for more.
_WITHOUT_PRIOR = 2.8


@dataclass(frozen=True)
class _Word:
    """A word's senses, in half precision."""

    bare: Array  # (dimensions,) the word with no context
    senses: Array  # (senses, dimensions) apart from the bare word; then, in as many columns, what a head makes of that
    passages: Array  # (passages, dimensions) the senses' glosses and examples
    first_passage: Array  # (senses,)
    related: Array  # (glosses, dimensions) of the senses and their neighbours
    links: Array  # (glosses, senses) weights


class DictionaryScorer:
    def __init__(self, reader: SenseReader, head: Head | None, has_prior: bool) -> None:
        self._reader = reader
        self._head = head
        self._weights = _WITH_HEAD if head else _PLAIN
        self._related = self._weights.related * (1 if has_prior else _WITHOUT_PRIOR)
        self._words: dict[int, _Word] = {}

    def _word(self, synsets: Synsets, own: Array, bare: Array) -> _Word:
        """The word whose senses have these places among the synsets."""
        senses = apart(synsets.vectors[own], np.tile(bare, (len(own), 1)))
        senses = np.hstack([senses, self._head.of_senses(senses)]) if self._head else senses
        offsets = synsets.entries.offsets
        vectors = synsets.entries.vectors
        links = synsets.links[own]
        lengths = offsets[own + 1] - offsets[own]
        glosses = np.append(own, links.indices)
        weights = np.zeros((len(glosses), len(own)), np.float32)
        sense = np.append(np.arange(len(own)), np.repeat(np.arange(len(own)), np.diff(links.indptr)))
        weights[np.arange(len(glosses)), sense] = np.append(np.ones(len(own)), links.data)
        passages = vectors[ranges(offsets[own], lengths), WHOLE]
        related = vectors[offsets[glosses], WHOLE]
        return _Word(bare, senses.astype(np.float16), passages, offsets_of(lengths)[:-1], related, weights)

    def prepare(self, groups: Array) -> None:
        reader = self._reader
        new = np.array([each for each in np.unique(groups).tolist() if each not in self._words])
        if len(new):
            synsets = reader.synsets(new)
            for group, bare in zip(new.tolist(), reader.words(new), strict=True):
                own = np.searchsorted(synsets.numbers, reader.members.indices[reader.inventory.senses(group)])
                self._words[group] = self._word(synsets, own, bare)

    def meanings(self, groups: Array) -> Array:
        """(the groups' senses, dimensions): the vectors whose product with `contexts` is most of a score."""
        self.prepare(groups)
        return np.vstack([self._words[group].senses for group in groups.tolist()])

    def contexts(self, views: Views, groups: Array) -> Array:
        self.prepare(groups)
        weights = self._weights
        plain = views.scale * (weights.word * views.word_alone + weights.sentence * views.sentence)
        plain += weights.document * views.document
        if self._head is None:
            return plain
        bare = np.array([self._words[group].bare for group in groups.tolist()]).reshape(plain.shape)
        in_context = apart(views.word_alone, apart(bare, views.sentence))
        return np.hstack([plain, views.scale * weights.head * self._head.of_words(in_context)])

    def scores(self, views: Views, groups: Array) -> Array:
        contexts = self.contexts(views, groups)
        offsets = offsets_of(self._reader.inventory.sizes[groups])
        scores = np.zeros(offsets[-1], np.float32)
        order = np.argsort(groups, kind="stable")
        alone = views.scale * views.word_alone
        around = views.scale * views.around
        for group, place in runs(groups[order]):
            word = self._words[group]
            rows = order[place]
            nearest = np.maximum.reduceat(around[rows] @ word.passages.T, word.first_passage, axis=1)
            related = np.log(np.exp(_SOFTNESS * alone[rows] @ word.related.T) @ word.links) / _SOFTNESS
            own = contexts[rows] @ word.senses.T + self._weights.nearest * nearest + self._related * related
            scores[offsets[rows, None] + np.arange(own.shape[1])] = own
        return scores
