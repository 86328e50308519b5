"""The arrays that an audit's statistics work on: counts of the population, and the answers about a sample of it."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Floats, Ints

NO_SENSE = -1  # the label of a row that has none, and the answer "none of them"
NOT_KNOWN = -2  # the answer "do not know", and a failed reply
CONFIDENCE_STEPS = 10_000  # a confidence has four decimals


@dataclass(frozen=True)
class Strata:
    """A population's rows, counted by word, label and group. Each array is (strata,), and a stratum may repeat."""

    word: Ints  # index into the inventory's words
    label: Ints  # index into the inventory's senses, or NO_SENSE
    group: Ints  # index of the value of `--by`
    rows: Ints  # that are machine-made
    given: Ints  # rows that a person labelled, which are taken to be right
    confidence: Floats  # the sum over the machine-made rows

    def __getitem__(self, chosen: Array) -> "Strata":
        return Strata(*(column[chosen] for column in vars(self).values()))


@dataclass(frozen=True)
class AnsweredRows:
    """Randomly drawn rows, with the answer about each. Each array is (answers,)."""

    word: Ints
    label: Ints
    group: Ints
    confidence: Floats
    weight: Floats  # how many rows outside the sample each one stands for
    truth: Ints  # the sense that was answered, NO_SENSE or NOT_KNOWN

    def __len__(self) -> int:
        return len(self.word)

    def __getitem__(self, chosen: Array | slice) -> "AnsweredRows":
        return AnsweredRows(*(column[chosen] for column in vars(self).values()))


def effective_counts(hits: Array, hit_squares: Array, others: Array, other_squares: Array) -> tuple[Floats, Floats]:
    """Return the hits and non-hits of an unweighted sample that is as informative as a weighted one.

    The arguments are the sums of the weights, and of their squares, over the hits and over the other answers. The
    effective size matches the variance of the weighted share (Korn and Graubard 1998). Each side gets one more answer
    of a typical weight, so that a side with no answers has a variance too.
    """
    total = np.maximum(hits + others, 1e-9)
    typical = np.maximum(hit_squares + other_squares, 1e-9) / total
    hit_weight = (hit_squares + typical**2) / (hits + typical)
    other_weight = (other_squares + typical**2) / (others + typical)
    share = hits / total
    unit = (1 - share) * hit_weight + share * other_weight
    return hits / unit, others / unit
