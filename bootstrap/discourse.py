"""One sense per discourse (Gale, Church and Yarowsky 1992), as a soft vote."""

import numpy as np

from bootstrap.arrays import Array, owners

# The log odds that a unanimous document adds, for nouns, verbs, adjectives and adverbs. Two occurrences in a
# document agree far more often for nouns and adjectives. Chosen on semeval2007, semeval2015 and the coarse corpus.
STRENGTH = np.array([2.5, 0.6, 2.5, 0.6], np.float32)


def vote(probabilities: Array, offsets: Array, pos: Array) -> Array:
    """(senses, occurrences) log odds: what the other occurrences of the word in the document believe.

    `probabilities` has that shape too, and `offsets` marks the runs of one word in one document. The vote lifts a
    doubtful occurrence that the others agree with, and lowers the confidence of one that they dispute.
    """
    sizes = np.diff(offsets)
    others = np.add.reduceat(probabilities, offsets[:-1], axis=1).take(owners(offsets), axis=1) - probabilities
    # Dividing by all the occurrences, and not only by the others, gives a lone witness half a voice.
    return others * (STRENGTH[pos] / np.repeat(sizes, sizes).astype(np.float32))
