"""One sense per collocation (Yarowsky 1993, 1995): a list of features, of which the strongest match decides."""

import numpy as np

from ..core.arrays import Array
from .linear import Design

# Strict, so that a list is short enough to read. They were not tuned.
_MIN_ROWS = 6
_MIN_STRENGTH = 3.5  # log odds
_SMOOTHING = 0.25
_PURITY = 0.97

# An entry is one number that sorts by strength: hundredths of log odds, then the class. 0 is no entry.
_CLASS_BITS = 16


def learn_list(design: Design, eligible: Array) -> Array:
    """The entry of each feature. Its strength is how much likelier it is with its class than without."""
    counts = design.presence
    sizes = np.bincount(design.label, minlength=design.classes)
    total = design.frequency
    entries = np.zeros(len(counts), np.int32)
    common = np.flatnonzero(eligible & (total >= _MIN_ROWS))
    label = counts[common].argmax(axis=1)
    own = counts[common, label]
    odds = (own + _SMOOTHING) / (total[common] - own + _SMOOTHING)
    # The rows of a rare class are no stronger evidence for being few, so only a common class is corrected.
    strength = np.log(odds * np.minimum((len(design.label) - sizes[label]) / sizes[label], 1))
    listed = (strength >= _MIN_STRENGTH) & (own >= _PURITY * total[common])
    entries[common[listed]] = (100 * strength[listed]).astype(np.int32) << _CLASS_BITS | label[listed]
    return entries


def entry_class(entries: Array) -> Array:
    return entries & ((1 << _CLASS_BITS) - 1)


def entry_strength(entries: Array) -> Array:
    return (entries >> _CLASS_BITS) / 100
