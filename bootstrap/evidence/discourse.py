"""One sense per discourse (Gale, Church and Yarowsky 1992), as a soft vote."""

import numpy as np

from ..core.arrays import Array
from ..core.kernels.compiling import flat
from ..core.kernels.scoring import add_discourse_votes
from .scores import Scores

# The log odds that a unanimous document adds, for nouns, verbs, adjectives and adverbs. Two occurrences in a
# document agree far more often for nouns and adjectives. Chosen on semeval2007, semeval2015 and the coarse corpus.
STRENGTH = np.array([2.5, 0.6, 2.5, 0.6], np.float32)


def add_vote(scores: Scores, pos: Array) -> Array:
    """Add what the other occurrences of the word in the document believe. Gives each place's best sense before that.

    The vote lifts a doubtful occurrence that the others agree with, and lowers the confidence of one that they
    dispute. It is divided by all the occurrences, and not only by the others, so a lone other has half a voice.
    """
    odds, total, best = scores.odds()
    places = flat(scores.starts, np.int64), flat(scores.runs, np.int64), flat(STRENGTH[pos[scores.order]], np.float32)
    if len(best):
        add_discourse_votes(flat(odds, np.float32), flat(total, np.float32), *places, scores.values)
    return best
