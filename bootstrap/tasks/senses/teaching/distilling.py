"""Teach the gloss model what an encoder knows of every sense.

A ridge regression on a sample predicts the encoder's context from the fast one. The encoder's vector of a sense, taken
back through that map, is the fast vector whose scores come nearest to the encoder's.
"""

import dataclasses

import numpy as np

from ....core.arrays import Array, unit_rows
from ....evidence.gloss_model import GlossModel

SAMPLE = 40_000  # occurrences, in some 5,000 sentences
# Chosen on semeval2007 and semeval2015.
_PENALTY = 0.1  # as a share of the mean variance
# The weight of the new vector, and what the old one loses.
_TAUGHT = 0.72
_FORGOTTEN = 0.45
_FEW = 2000  # occurrences, which move a sense half as far as many do


def distilled(glosses: GlossModel, fast: Array, slow: Array, meanings: Array) -> GlossModel:
    """`fast` and `slow` are the two vectors of each occurrence in the sample, and `meanings` the encoder's senses."""
    fast = fast - fast.mean(axis=0)
    gram = (fast.T @ fast).astype(np.float64)
    penalty = (_PENALTY * np.trace(gram) / len(gram) + 1e-6) * np.eye(len(gram))
    to_slow = np.linalg.solve(gram + penalty, fast.T @ slow.astype(np.float32)).astype(np.float32)
    taught = unit_rows(meanings.astype(np.float32) @ to_slow.T)
    trust = len(fast) / (len(fast) + _FEW)
    vectors = (1 - trust * _FORGOTTEN) * glosses.described + trust * _TAUGHT * taught
    return dataclasses.replace(glosses, vectors=vectors.astype(np.float32), untaught=glosses.described)
