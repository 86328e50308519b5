"""Spans of a text with the concepts that each may mean, and the probabilities that their scores give."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Ints, Mask, value_row_ids


class MatchOrigin(IntEnum):
    """How a mention was found. In lower case, these are the values of the labels' `origin`."""

    NAME = 0  # a listed name, in any case and number
    VARIANT = 1  # other words, or the same in another order
    ABBREVIATION = 2  # that the document defines
    ENCODER = 3
    SEED = 4
    REVIEW = 5


@dataclass(frozen=True)
class Candidates:
    """Spans in text order, the longer first. A *candidate* is a span with one concept; each span has at least one."""

    start: Ints  # (spans,) the first token
    stop: Ints  # (spans,)
    document: Ints  # (spans,)
    form: Ints  # (spans,) the hash of the name as it is written, up to case and number
    is_capitalised: Mask  # (spans,)
    offsets: Ints  # (spans + 1,) into the candidates

    concept: Ints  # (candidates,)
    name: Ints  # (candidates,) the terminology's name that matched
    origin: Ints  # (candidates,) a `MatchOrigin`
    pairing: Ints  # (candidates,) the row of the features of that name

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def span(self) -> Ints:
        """(candidates,) the span of each."""
        return value_row_ids(self.offsets)

    def sums(self, values: Floats) -> Floats:
        """Sum (candidates,) values by span."""
        return np.bincount(self.span, values, len(self)).astype(np.float64, copy=False)

    def maxima(self, values: Floats) -> Floats:
        """Return the largest of each span's (candidates,) values."""
        return np.maximum.reduceat(values, self.offsets[:-1]) if len(self) else values

    def probabilities(self, log_odds: Floats) -> Floats:
        """Convert each candidate's log odds against "no mention" to its probability."""
        odds = np.exp(np.clip(log_odds, -60, 60), dtype=np.float64)
        return odds / (1 + self.sums(odds))[self.span]

    def best(self, values: Floats) -> Ints:
        """Return each span's candidate with the largest value; of equals, the first."""
        leaders = np.flatnonzero(values == self.maxima(values)[self.span])
        return leaders[np.searchsorted(self.span[leaders], np.arange(len(self)))]
