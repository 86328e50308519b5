"""How much a corpus uses each sense, judged by the sense's own vocabulary beside the word.

The scores cannot tell: some definitions lie near every context. But where a sense is in use, the words that are near
to its meaning stand beside the target more often than they stand elsewhere.
"""

from dataclasses import dataclass

import numpy as np

from ....analysis.features import SIDE
from ....analysis.vectors import WordVectors
from ....core.arrays import Array, unit_rows
from .sample import WordSample

# Chosen together on four-words, senseval2, the acronyms and the coarse corpus.
_BESIDE = 3  # context words on either side
_OWN_WORD = 0.3  # the least cosine with the sense
_PRIOR_POWER = 0.3
_FEWEST = 3.0
_LEAST_SHARE = 0.02
_CHANCE = 2.0  # added to both counts of a lift
_NEAREST_WORDS = 200
_BEST_SHARE = 0.005
_FEWEST_BEST = 3
# From logistic regressions that tell rare senses from decoys, on four-words, senseval2 and the coarse corpus. The bias
# errs towards rows: a rare sense that is taken for unused is lost.
_PER_LIFT = 3.2
_PER_BEST_FIT = 0.27
_PER_AGREED = 4.0
_PER_TOPICALITY = -10.4
_BIAS = 3.6


@dataclass(frozen=True)
class Vocabulary:
    directions: Array  # (words, dimensions) of length one
    share: Array  # (words,) of all the words in the corpus and WordNet

    @staticmethod
    def of(vectors: WordVectors) -> "Vocabulary":
        frequency = np.append(0, 10.0 ** -vectors.idf[1:])
        return Vocabulary(unit_rows(vectors.vectors.copy()), frequency / frequency.sum())


def _mean_of_highest(values: Array, count: int) -> Array:
    return np.sort(values, axis=0)[-count:].sum(axis=0) / max(min(count, len(values)), 1)


@dataclass(frozen=True)
class Presence:
    """Each array has a value for each sense."""

    occurrences: int
    seen: Array  # how many of its words stand beside the target
    by_chance: Array  # how many would, in any text
    best_fit: Array  # the gloss score of its best occurrences
    topicality: Array  # the cosine with its nearest words: high for a sense with a vocabulary of its own

    @staticmethod
    def of(sample: WordSample, meanings: Array, fits: Array, vocabulary: Vocabulary, target: Array) -> "Presence":
        """`fits` are the gloss scores. `target` has the words that the word is made of, which speak for no sense."""
        cosines = vocabulary.directions @ meanings.T
        own = (cosines > _OWN_WORD) & (cosines == cosines.max(axis=1, keepdims=True))
        own[target] = False
        beside = sample.contexts.words[:, SIDE - _BESIDE : SIDE + _BESIDE]
        beside = beside[beside > 0]
        return Presence(
            len(sample),
            own[beside].sum(axis=0),
            len(beside) * (vocabulary.share @ own),
            _mean_of_highest(fits, max(int(_BEST_SHARE * len(sample)), _FEWEST_BEST)),
            _mean_of_highest(cosines, _NEAREST_WORDS),
        )

    def attested(self, agreed: Array) -> Array:
        """Flags of the senses that there is a sign of. One with a vocabulary of its own must show more.

        `agreed` is the share of each sense's occurrences on which the views agree.
        """
        lift = np.log((self.seen + _CHANCE) / (self.by_chance + _CHANCE))
        shown = _PER_LIFT * lift + _PER_BEST_FIT * self.best_fit + _PER_AGREED * agreed
        return shown + _PER_TOPICALITY * self.topicality + _BIAS > 0

    @property
    def log_prior(self) -> Array:
        excess = np.maximum(self.seen - self.by_chance, 0)
        return _PRIOR_POWER * np.log(excess + _FEWEST + _LEAST_SHARE * self.occurrences)
