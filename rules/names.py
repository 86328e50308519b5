"""In a user's inventory, names belong to `other`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.analysis.names import NameCase
from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.occurrences import Occurrences

from .scope import Scope


@dataclass(frozen=True)
class Names:
    """Vote for `other` after a title ("Mr Crane"), and for a capital that no listed sense has in WordNet."""

    scope: Scope
    weight: float = 8.0  # not tuned: enough to outweigh a context that fits a listed sense
    name: str = "names"

    @cached_property
    def _other(self) -> Array:
        """The sense to vote for, or -1, shaped (kinds of `NameCase`, groups)."""
        inventory = self.scope.inventory
        wordnet = self.scope.wordnet
        senses = len(inventory.sense)
        groups = len(inventory.lemma)
        in_wordnet = np.diff(inventory.member_offsets) > 0
        plain = in_wordnet & (np.bincount(inventory.member_sense, wordnet.capitalised[inventory.member], senses) == 0)
        plain &= ~inventory.is_proper
        table = np.full((len(NameCase), groups), -1)
        for written in set(NameCase) - {NameCase.PLAIN}:
            may_be = self.scope.is_person & ~plain if written == NameCase.TITLED else ~plain
            listed = np.bincount(inventory.sense_group, may_be & ~inventory.is_other, groups) > 0
            table[written] = np.where(listed, -1, inventory.other_of_group)
        return table

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        return Votes.of(self._other[occurrences.written(analysis), occurrences.group])
