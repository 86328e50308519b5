"""What the tagger makes of occurrences."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..core.arrays import Array

ORIGINS = ("classifier", "discourse", "seed", "review")  # the rules follow
CLASSIFIER, DISCOURSE, SEED, REVIEW, FIRST_RULE = range(len(ORIGINS) + 1)


class Abstention(IntEnum):
    NONE = 0
    NAME = 1
    NO_FIT = 2


ABSTENTIONS = {Abstention.NONE: None, Abstention.NAME: "it is written as a name", Abstention.NO_FIT: "no sense fits"}


@dataclass(frozen=True)
class Decisions:
    sense: Array  # index into the inventory: the best one, even where it abstains
    confidence: Array
    origin: Array  # index into `Tagger.origins`
    abstention: Array
    collocation: Array  # the sense that the decision list votes for, or -1

    @staticmethod
    def of(sense: Array, confidence: Array, origin: Array) -> "Decisions":
        return Decisions(sense, confidence, origin, np.zeros(len(sense), np.int8), np.full(len(sense), -1, np.int32))

    @staticmethod
    def blank(count: int) -> "Decisions":
        return Decisions.of(np.zeros(count, np.int32), np.zeros(count, np.float32), np.zeros(count, np.int16))

    @property
    def by_person(self) -> Array:
        """Flags of the decisions that a person made."""
        return (self.origin == SEED) | (self.origin == REVIEW)

    def __getitem__(self, chosen: Array | slice) -> "Decisions":
        return Decisions(*(column[chosen] for column in vars(self).values()))

    def __setitem__(self, chosen: Array, other: "Decisions") -> None:
        for name, column in vars(self).items():
            column[chosen] = getattr(other, name)
