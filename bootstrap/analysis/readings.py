"""What a model of parts of speech makes of a text's tokens."""

from dataclasses import dataclass
from typing import Protocol

from ..core.arrays import Array


@dataclass(frozen=True)
class Words:
    """For each token, its likeliest reading."""

    pos: Array  # `CLOSED_READING` for a word with no sense, and -1 for a token that WordNet lacks
    entry: Array  # or -1
    tag: Array  # an `Inflection`; 0 too where there is none
    chance: Array  # of the entry


class Readings(Protocol):
    def words(self) -> Words:
        """In new arrays."""

    def chances(self, tokens: Array) -> Array:
        """(tokens, readings) probabilities, for tokens that the lexicon has."""
