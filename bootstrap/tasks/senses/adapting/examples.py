"""What a person's examples teach of a word.

Moving a sense towards a few contexts of its word brings it nearer to all of them, and it then takes the others' rows.
So examples teach only what the scores get wrong, and leave each sense's mean score where it was.
"""

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, softmax
from sensegrow.bootstrap.learners.residual import fit_residual
from sensegrow.bootstrap.tasks.senses.adapting.sample import NOT_GIVEN

# Chosen over random draws of seeds, on four-words and the coarse corpus.
_VARIANCE, _FEW = 0.03, 10.0  # of the weights, for many examples; half of it for so many of each sense
_SHARPNESS = 0.6
_EVENED = 0.5  # people give examples of the senses more evenly than a corpus uses them
_CERTAIN = 50.0  # log odds


def from_examples(contexts: Array, scores: Array, given: Array) -> Array:
    """(senses, dimensions) weights for contexts less their mean. `given` has places among the word's senses."""
    rows, senses = np.flatnonzero(given != NOT_GIVEN), scores.shape[1]
    if not len(rows):
        return np.zeros((senses, contexts.shape[1]), np.float32)
    deviation = np.sqrt(_VARIANCE * len(rows) / (len(rows) + _FEW * senses))
    start = scores[rows] - _EVENED * np.log(softmax(scores, axis=1).mean(axis=0) + 0.01)
    fitted = fit_residual(_SHARPNESS * start, deviation * (contexts[rows] - contexts.mean(axis=0)), given[rows])
    return (deviation / _SHARPNESS * fitted.weights.T).astype(np.float32)


def with_certainty(scores: Array, given: Array) -> Array:
    """The scores, where each example is sure of its sense, and so tells its neighbours."""
    return scores + _CERTAIN * (given[:, None] == np.arange(scores.shape[1]))
