"""What the rounds learn of a corpus without labels. All are sums, so those of two texts add up."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Floats, Ints, Mask
from ...core.kernels.indexing import find_hashes

FEW_MATCHES = 2  # the prior count by which a form's means are shrunk
_STEPS = 1024  # in a unit of a sum
# Between these shares of capitals, names count as partly proper. Headings alone give up to the first.
_COMMON_SHARE = 0.4
_PROPER_SHARE = 0.8


@dataclass(frozen=True)
class KeyedSums:
    """A sum for each of some 64-bit hashes."""

    key: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # sorted
    total: Floats = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def of(keys: Ints, values: Floats | Ints | Mask) -> "KeyedSums":
        """Sum values by their keys. The values are rounded to binary fractions, whose sums are exact in any order."""
        rounded = np.round(values * float(_STEPS)) / _STEPS
        key, index = np.unique(keys[rounded != 0], return_inverse=True)
        return KeyedSums(key, np.bincount(index, rounded[rounded != 0], len(key)).astype(np.float64))

    def __add__(self, other: "KeyedSums") -> "KeyedSums":
        return KeyedSums.of(np.append(self.key, other.key), np.append(self.total, other.total))

    @cached_property
    def grand_total(self) -> float:
        return float(self.total.sum())

    def at(self, keys: Ints) -> Floats:
        """Return the sum for each key, or 0."""
        index = find_hashes(self.key, keys)
        return np.where(index >= 0, self.total[index], 0) if len(self.key) else np.zeros(len(keys))


@dataclass(frozen=True)
class CorpusStatistics:
    """Counts of matches, and expected counts of mentions. A *form* is a name as written, up to case and number."""

    # Matches that start no sentence, by the singulars of their words.
    in_lower_case: KeyedSums = field(default_factory=KeyedSums)
    capitalised: KeyedSums = field(default_factory=KeyedSums)
    # The distinct ones that are listed names and no ordinary words, and how many of those have capitals.
    clear_names: int = 0
    clear_names_capitalised: int = 0

    # By form.
    matches: KeyedSums = field(default_factory=KeyedSums)
    after_capital: KeyedSums = field(default_factory=KeyedSums)
    defined_otherwise: KeyedSums = field(default_factory=KeyedSums)  # as the short form of something else
    lift_before: KeyedSums = field(default_factory=KeyedSums)  # see `context_features.word_lifts`
    lift_after: KeyedSums = field(default_factory=KeyedSums)
    lifts_known: KeyedSums = field(default_factory=KeyedSums)  # how far those rest on enough mentions, from 0 to 1

    documents_below: KeyedSums = field(default_factory=KeyedSums)  # that mention a child of a concept, and by form
    beside_mentions: KeyedSums = field(default_factory=KeyedSums)  # by word and side
    words: KeyedSums = field(default_factory=KeyedSums)

    def __add__(self, other: "CorpusStatistics") -> "CorpusStatistics":
        names = self.__dataclass_fields__
        return CorpusStatistics(**{name: getattr(self, name) + getattr(other, name) for name in names})

    @property
    def properness(self) -> float:
        """From 0 to 1: how far the corpus writes the terminology's names as proper names."""
        share = self.clear_names_capitalised / (self.clear_names + 0.5)
        return float(np.clip((share - _COMMON_SHARE) / (_PROPER_SHARE - _COMMON_SHARE), 0, 1))

    def mean(self, sums: KeyedSums, form: Ints) -> Floats:
        """Return one of the sums by form as a mean over the form's matches, shrunk towards 0 where they are few."""
        return sums.at(form) / (self.matches.at(form) + FEW_MATCHES)
