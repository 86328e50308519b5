"""Deal whole groups of rows into train, dev and test."""

import re
import textwrap
from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, distinct, offsets_of
from ..core.errors import InputError
from ..core.hashing import mix
from .groups import Groups

SPLITS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(len(SPLITS))
_TOLERANCE = 0.25  # of a split's rows. Beyond it, and beyond one row, the split has missed its share


def parse_shares(written: str) -> tuple[float, ...]:
    """The shares of `--split`, scaled to add up to one."""
    parts = re.split("[,/:]", written)
    are_numbers = all(re.fullmatch(r"\s*\d*\.?\d+\s*", part) for part in parts)
    if len(parts) != len(SPLITS) or not are_numbers or not float(parts[TRAIN]):
        raise InputError(f"--split {written}: give the shares of train, dev and test, such as 80,10,10")
    return tuple(float(part) / sum(map(float, parts)) for part in parts)


class _Deal:
    """The split of each group. All start in train, and one may leave only if each of its senses stays there too."""

    def __init__(self, group: Array, sense: Array) -> None:
        sense_count = sense.max() + 1
        holder, self._senses = np.divmod(distinct(group.astype(np.int64) * sense_count + sense), sense_count)
        self._offsets = offsets_of(np.bincount(holder))  # of each group's distinct senses
        self._groups_in_train = np.bincount(self._senses)  # of each sense
        self.sizes = np.bincount(group)
        self.split = np.full(len(self.sizes), TRAIN, np.int8)
        self.rows = [len(group), 0, 0]  # of each split

    def try_move(self, group: int, split: int) -> None:
        senses = self._senses[self._offsets[group] : self._offsets[group + 1]]
        if self.split[group] != TRAIN or self._groups_in_train[senses].min() == 1:
            return
        self._groups_in_train[senses] -= 1
        self.split[group] = split
        self.rows[TRAIN] -= int(self.sizes[group])
        self.rows[split] += int(self.sizes[group])


def assign_splits(group: Array, sense: Array, lot: Array, shares: Sequence[float]) -> Array:
    """The split of each row, such that no group is in two and every sense is in train.

    `group` and `sense` number the rows' groups and senses from 0. `lot` is a random uint64 for each row.
    """
    deal = _Deal(group, sense)
    group_lot = np.zeros(len(deal.sizes), np.uint64)
    np.bitwise_xor.at(group_lot, group, lot)  # unlike a minimum, this does not favour large groups
    shuffled = np.argsort(group_lot, kind="stable")
    targets = [share * len(group) for share in shares]
    held_out = [split for split in (TEST, DEV) if shares[split]]

    def shortfall(split: int) -> float:
        return targets[split] - deal.rows[split]

    # Draw groups at random, for as long as they fit.
    for candidate in shuffled if held_out else ():
        neediest = max(held_out, key=shortfall)
        if shortfall(neediest) < 1:
            break
        if deal.sizes[candidate] <= shortfall(neediest):
            deal.try_move(candidate, neediest)

    # Then let a small group overshoot, if that comes nearer to the share or if the split would be empty.
    smallest_first = shuffled[np.argsort(deal.sizes[shuffled], kind="stable")]
    for split in held_out:
        for candidate in smallest_first:
            size = deal.sizes[candidate]
            comes_nearer = size < 2 * shortfall(split)
            fills_empty_split = not deal.rows[split] and 2 * size <= deal.rows[TRAIN]
            if not (comes_nearer or fills_empty_split):
                break
            deal.try_move(candidate, split)
    return deal.split[group]


def _percentages(shares: Array) -> str:
    return ",".join(f"{100 * share:.3g}" for share in shares)


def _meets_shares(split: Array, shares: Sequence[float]) -> bool:
    rows = np.bincount(split, minlength=len(SPLITS))
    targets = np.array(shares) * len(split)
    return bool((np.abs(rows - targets) <= np.maximum(_TOLERANCE * targets, 1)).all())


def explain_missed_shares(split: Array, groups: Groups, shares: Sequence[float], label_noun: str) -> str:
    """Say why the splits are far from their shares; or nothing, if they are near. `label_noun` is sense or class."""
    if _meets_shares(split, shares):
        return ""
    reached = np.bincount(split, minlength=len(SPLITS)) / len(split)
    missed = f"the split is {_percentages(reached)} and not {_percentages(np.array(shares))}"
    one_sense = np.zeros(len(split), np.int64)
    if _meets_shares(assign_splits(groups.of_row, one_sense, mix(np.arange(len(split))), shares), shares):
        return (
            f"{missed}: every {label_noun} keeps a row in train, with the rest of its document and any near "
            f"duplicates; grow on more text, so that each {label_noun} is in several documents"
        )
    if groups.boilerplate_documents > 2:
        excerpt = textwrap.shorten(groups.boilerplate, 80, placeholder="...")
        advice = f'{groups.boilerplate_documents:,} documents have "{excerpt}" or nearly; take it out of the corpus'
    else:
        advice = "grow on more documents (a plain file is one, unless grown with --documents)"
    return (
        f"{missed}: rows stay together if they share a document or nearly the same text, and the largest such group "
        f"has {np.bincount(groups.of_row).max():,} of the {len(split):,} rows; {advice}"
    )
