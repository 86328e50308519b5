"""How WordNet relates two words."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...analysis.lexicon import Lexicon
from ...knowledge.database import KnowledgeBase, Relation

_SENSES = 3  # of a word in each part of speech: the commonest
_LEVELS = 6  # of hypernyms


@dataclass(frozen=True)
class Meaning:
    """The synsets of a word, and those that are related to them."""

    own: frozenset[int]
    akin: frozenset[int]  # similar or derived
    parents: frozenset[int]
    ancestors: frozenset[int]
    opposites: frozenset[int]


class Relations:
    def __init__(self, wordnet: KnowledgeBase, lexicon: Lexicon) -> None:
        self.wordnet = wordnet
        self.lexicon = lexicon
        self._first_link = np.searchsorted(wordnet.link_source, np.arange(len(wordnet.name) + 1))
        self.meaning = lru_cache(1 << 15)(self._meaning)

    def linked(self, synsets: frozenset[int], *relations: Relation) -> frozenset[int]:
        places = (slice(*self._first_link[synset : synset + 2]) for synset in synsets)
        return frozenset(
            target
            for place in places
            for target, relation in zip(
                self.wordnet.link_target[place].tolist(), self.wordnet.link_relation[place].tolist(), strict=True
            )
            if relation in relations
        )

    def _meaning(self, form: int) -> Meaning:
        entries = (entry for entry in self.lexicon.entry[form].tolist() if entry >= 0)
        own = frozenset(
            int(self.wordnet.synset[each]) for entry in entries for each in self.wordnet.senses(entry)[:_SENSES]
        )
        parents = ancestors = level = self.linked(own, Relation.HYPERNYM, Relation.INSTANCE_OF)
        for _ in range(_LEVELS - 1):
            level = self.linked(level, Relation.HYPERNYM)
            ancestors |= level
        akin = self.linked(own, Relation.SIMILAR, Relation.DERIVED)
        return Meaning(own, akin, parents, ancestors, self.linked(own, Relation.ANTONYM))

    def between(self, one: int, other: int) -> tuple[bool, ...]:
        """Whether the other form is a synonym, akin, a hypernym, a hyponym, an antonym and a sister."""
        first = self.meaning(one)
        second = self.meaning(other)
        return (
            not first.own.isdisjoint(second.own),
            not first.akin.isdisjoint(second.own),
            not first.ancestors.isdisjoint(second.own),
            not first.own.isdisjoint(second.ancestors),
            not first.opposites.isdisjoint(second.own),
            not first.parents.isdisjoint(second.parents),
        )
