"""A user's teacher as a rule: it votes where it has answered, with the weight that its answers have earned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..analysis.analysis import Analysis
from ..core.arrays import Array, find
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .model_parts import ModelPart, StoredParts
from .votes import Votes

# The parts of a model: the votes, and the sentences that they are on.


@dataclass(frozen=True)
class TeacherVotes:
    """Senses are named and not numbered, so that an answer outlasts an edit of the inventory."""

    repeat: Array  # (answers,) sorted `Prepared.repeats`
    lemma: pa.Array
    pos: Array
    sense: pa.Array  # null for "do not know"
    weight: float

    def senses_in(self, inventory: Inventory) -> Array:
        """The number of each answer's sense; -1 if it names none that its word has now."""
        senses = np.full(len(self.repeat), -1)
        for row, (lemma, pos, name) in enumerate(
            zip(self.lemma.to_pylist(), self.pos.tolist(), self.sense.to_pylist(), strict=True)
        ):
            for own in map(inventory.senses, inventory.groups(lemma, pos)[:1]):
                names = inventory.sense[own].to_pylist()
                senses[row] = own.start + names.index(name) if name in names else -1
        return senses


TEACHER = ModelPart("teacher", TeacherVotes)


def is_taught(model: StoredParts) -> bool:
    """Whether the model has answers of a teacher that does better than guessing."""
    votes = model.get(TEACHER)
    return votes is not None and votes.weight > 0


@dataclass(frozen=True)
class AnsweredSentences:
    """In the order of the votes."""

    text: pa.Array
    start: Array
    end: Array


ANSWERED = ModelPart("answered", AnsweredSentences)


@dataclass(frozen=True)
class TeacherRule:
    answers: TeacherVotes
    inventory: Inventory
    weight: float
    name: str = TEACHER.name

    @cached_property
    def _senses(self) -> Array:
        return np.append(self.answers.senses_in(self.inventory), -1)

    def votes(self, analysis: Analysis, occurrences: Occurrences) -> Votes:
        sense = self._senses[find(self.answers.repeat, analysis.text.repeats(occurrences.start))]
        return Votes.of(np.where(self.inventory.sense_group[sense] == occurrences.group, sense, -1))
