"""What a sample of the corpus shows of a user's senses. The rounds start from it; round 0 is without it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..core.arrays import Array, find, offsets_of, ranges
from ..core.reporter import Reporter
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from .model_parts import INVENTORY, ModelPart, StoredParts
from .reading import Reading
from .votes import Boosts

# The names of the two parts of a model.
USUAL_AGREEMENT = 0.6


@dataclass(frozen=True)
class Adaptation:
    """Each array has a row for each sense."""

    vectors: Array  # the gloss model's, moved towards the contexts of the long forms
    prior: Array  # log odds, with what makes the senses' scores comparable
    encoder_weights: Array  # to add to an encoder's meanings; they have no columns where there is none
    encoder_bias: Array
    sampled: Array  # how many occurrences of the sample it was given
    agreement: Array  # the share of those on which the views agree
    attested: Array  # flags: whether there is any sign that the corpus uses it
    rival: Array  # the place, within the word, of the sense that it is most like
    likeness: Array  # from 0 to 1, where their scores rise and fall together

    @staticmethod
    def neutral(vectors: Array, prior: Array, encoder_weights: Array) -> "Adaptation":
        """For senses of whose occurrences nothing is known."""
        zeros = np.zeros(len(prior), np.float32)
        counts = np.zeros(len(prior), np.int32)
        return Adaptation(
            vectors, prior, encoder_weights, zeros, counts, zeros + USUAL_AGREEMENT, counts == 0, counts, zeros
        )

    @staticmethod
    def join(parts: Sequence["Adaptation"]) -> "Adaptation":
        return Adaptation(
            *(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Adaptation))
        )

    def __getitem__(self, senses: Array | slice) -> "Adaptation":
        return Adaptation(*(getattr(self, each.name)[senses] for each in fields(self)))

    def __setitem__(self, senses: Array | slice, other: "Adaptation") -> None:
        for each in fields(self):
            getattr(self, each.name)[senses] = getattr(other, each.name)


ADAPTATION = ModelPart("adaptation", Adaptation)


@dataclass(frozen=True)
class SampleVotes:
    """Log odds for each occurrence in a sample, such as what the occurrences most like it say of it."""

    key: Array  # (occurrences,) sorted `Prepared.repeats`
    group: Array
    first: Array  # (occurrences,) among the log odds, which are one for each sense of the group
    log_odds: Array

    @staticmethod
    def of(key: Array, group: int, log_odds: Array) -> "SampleVotes":
        """One group's votes, from (occurrences, senses) log odds."""
        order = np.argsort(key)
        first = order * log_odds.shape[1]
        return SampleVotes(key[order], np.full(len(key), group, np.int32), first, log_odds.astype(np.float32).ravel())

    @staticmethod
    def join(parts: Sequence["SampleVotes"]) -> "SampleVotes":
        bases = offsets_of(np.array([len(part.log_odds) for part in parts]))
        key, rows = np.unique(np.concatenate([part.key for part in parts]), return_index=True)
        first = np.concatenate([each.first + base for each, base in zip(parts, bases, strict=False)])
        group = np.concatenate([part.group for part in parts])
        return SampleVotes(key, group[rows], first[rows], np.concatenate([part.log_odds for part in parts]))


NEIGHBOURS = ModelPart("neighbours", SampleVotes)
SUBSTITUTES = ModelPart("substitutes", SampleVotes)  # by which the sample of `induce` keeps its clusters


@dataclass(frozen=True)
class StoredVotes:
    """The `Evidence` of a sample's votes."""

    votes: SampleVotes
    inventory: Inventory
    name: str
    costly = False

    def boosts(self, reading: Reading, found: Occurrences) -> Boosts:
        place = find(self.votes.key, reading.analysis.text.repeats(found.start))
        rows = np.flatnonzero(np.append(self.votes.group, -1)[place] == found.group)
        sizes = self.inventory.sizes[found.group[rows]]
        senses = ranges(self.inventory.sense_offsets[found.group[rows]], sizes)
        log_odds = self.votes.log_odds[ranges(self.votes.first[place[rows]], sizes)]
        return Boosts(np.repeat(rows, sizes), senses, log_odds)


def load_substitutes(model: StoredParts, threads: int, reporter: Reporter) -> StoredVotes | None:
    votes = model.get(SUBSTITUTES)
    return None if votes is None else StoredVotes(votes, model.load(INVENTORY), SUBSTITUTES.name)
