"""Decision lists (Yarowsky 1993, 1995): of the listed features that an occurrence has, the strongest picks its class.

Each feature has one int32 *entry*, which sorts by strength: hundredths of log odds in the high bits, and the class in
the low bits. A feature that is not in the list has the entry 0.
"""

import numpy as np

from ..core.arrays import Floats, Ints, Mask
from .linear import DesignMatrix

# Strict, so that a list is short enough to read. They were not tuned.
_MIN_ROWS = 6
_MIN_STRENGTH = 3.5  # log odds
_SMOOTHING = 0.25
_MIN_PURITY = 0.97  # the share of a feature's rows that have its majority class

_CLASS_BITS = 16


def learn_decision_list(design: DesignMatrix, eligible: Mask) -> Ints:
    """Return each feature's decision-list entry: its majority class, and the smoothed log odds of that class.

    The entry is 0 for a feature that is rare, weak, impure, or outside the (features,) mask `eligible`.
    """
    counts = design.presence
    class_sizes = np.bincount(design.label, minlength=design.classes)
    total = design.frequency
    entries = np.zeros(len(counts), np.int32)
    common = np.flatnonzero(eligible & (total >= _MIN_ROWS))
    label = counts[common].argmax(axis=1)
    in_class = counts[common, label]
    odds = (in_class + _SMOOTHING) / (total[common] - in_class + _SMOOTHING)
    # Divide by the class's prior odds only if they exceed one: a rare class's rows are no stronger for being few.
    strength = np.log(odds * np.minimum((len(design.label) - class_sizes[label]) / class_sizes[label], 1))
    listed = (strength >= _MIN_STRENGTH) & (in_class >= _MIN_PURITY * total[common])
    entries[common[listed]] = (100 * strength[listed]).astype(np.int32) << _CLASS_BITS | label[listed]
    return entries


def entry_class(entries: Ints) -> Ints:
    """Unpack the class that each decision-list entry predicts."""
    return entries & ((1 << _CLASS_BITS) - 1)


def entry_strength(entries: Ints) -> Floats:
    """Unpack the log odds of each decision-list entry."""
    return (entries >> _CLASS_BITS) / 100
