"""Decision lists (Yarowsky 1993, 1995): of the listed features that an occurrence has, the strongest picks its class.

Each feature has one int32 *entry*, which sorts by strength: hundredths of log odds in the high bits, and the class in
the low bits. A feature that is not in the list has the entry 0.
"""

import numpy as np

from ..core.arrays import Floats, Ints, Mask
from ..core.kernels.compiling import flat, without_refcounts
from .linear import DesignMatrix

# Strict, so that a list is short enough to read. They were not tuned.
_MIN_ROWS = 6
_MIN_STRENGTH = 3.5  # log odds
_SMOOTHING = 0.25
_MIN_PURITY = 0.97  # the share of a feature's rows that have its majority class

_CLASS_BITS = 16


@without_refcounts
def _fill_entries(counts: Ints, totals: Ints, class_sizes: Ints, eligible: Mask, entries: Ints) -> None:
    rows = class_sizes.sum()
    for feature in range(len(entries)):
        if not eligible[feature] or totals[feature] < _MIN_ROWS:
            continue
        for label in range(len(class_sizes)):
            in_class = counts[feature, label]
            if in_class >= _MIN_PURITY * totals[feature]:
                odds = (in_class + _SMOOTHING) / (totals[feature] - in_class + _SMOOTHING)
                # Divide by the class's prior odds only above one: a rare class's rows are no stronger for being few.
                strength = np.log(odds * min((rows - class_sizes[label]) / class_sizes[label], 1))
                if strength >= _MIN_STRENGTH:
                    entries[feature] = int(100 * strength) << _CLASS_BITS | label


def learn_decision_list(design: DesignMatrix, eligible: Mask) -> Ints:
    """Return each feature's decision-list entry: its majority class, and the smoothed log odds of that class.

    The entry is 0 for a feature that is rare, weak, impure, or outside the (features,) mask `eligible`.
    """
    class_sizes = np.bincount(design.label, minlength=design.classes)
    entries = np.zeros(len(eligible), np.int32)
    _fill_entries(design.presence, design.frequency, class_sizes, flat(eligible, np.bool_), entries)
    return entries


def entry_class(entries: Ints) -> Ints:
    """Unpack the class that each decision-list entry predicts."""
    return entries & ((1 << _CLASS_BITS) - 1)


def entry_strength(entries: Ints) -> Floats:
    """Unpack the log odds of each decision-list entry."""
    return (entries >> _CLASS_BITS) / 100
