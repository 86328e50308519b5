"""Coarse categories of senses: abstract senses, concrete things, places, names, people and titles."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, Mask, to_numpy_mask
from .database import KnowledgeBase, Relation

# The numbers of WordNet's lexicographer files (supersenses).
PERSON_FILE = 18
GROUP_FILE = 14
DIRECTED_FILES = (38, 39)  # verbs of motion and of perception
# Animals, artifacts, foods and plants. Context reveals these senses, whereas an abstract one fits any topic.
_CONCRETE_FILES = (5, 6, 13, 20)
# Attributes, events, feelings, states and substances, which seldom have a plural.
MASS_FILES = (7, 11, 12, 26, 27)
_PLACES = (
    *("location.n.01", "structure.n.01", "way.n.06", "facility.n.01", "geological_formation.n.01"),
    *("body_of_water.n.01", "land.n.04", "vegetation.n.01"),
)
_OFFICES = (
    "leader.n.01",
    "official.n.01",
    "ruler.n.01",
    "head_of_state.n.01",
    "military_officer.n.01",
    "educator.n.01",
)


class SenseKind(IntEnum):
    """A coarse category of a sense, by how concrete it is and how it behaves in proper names."""

    ABSTRACT = 0
    THING = 1
    NAME = 2  # WordNet writes it with a capital
    PERSON = 3  # one person, whose name many others have
    TITLE = 4  # a body, an office or a kind of place, which keeps its meaning in a name: "Yale University"


def _hyponym_closure(wordnet: KnowledgeBase, names: Sequence[str]) -> Mask:
    """Return a (synsets,) mask of the named synsets and all their direct and indirect hyponyms."""
    is_a = wordnet.link_relation == Relation.HYPERNYM
    hyponym = wordnet.link_source[is_a]
    hypernym = wordnet.link_target[is_a]
    reached = to_numpy_mask(pc.is_in(wordnet.name, pa.array(names))).copy()
    while (frontier := reached[hypernym] & ~reached[hyponym]).any():
        reached[hyponym[frontier]] = True
    return reached


def are_places(wordnet: KnowledgeBase) -> Mask:
    """Return a (senses,) mask of the kinds of place that one can go into or along, such as buildings and roads."""
    return _hyponym_closure(wordnet, _PLACES)[wordnet.synset]


def are_people(wordnet: KnowledgeBase) -> Mask:
    """Return a (senses,) mask of the senses that name one particular person."""
    is_instance = np.zeros(len(wordnet.name), bool)
    is_instance[wordnet.link_source[wordnet.link_relation == Relation.INSTANCE_OF]] = True
    return (wordnet.supersense == PERSON_FILE) & is_instance[wordnet.synset] & wordnet.capitalised


def sense_kinds(wordnet: KnowledgeBase) -> Ints:
    """Return the `SenseKind` of each sense of a wordnet, as int8."""
    kinds = (
        (SenseKind.PERSON, are_people(wordnet)),
        (SenseKind.TITLE, _hyponym_closure(wordnet, _OFFICES)[wordnet.synset]),
        (SenseKind.NAME, wordnet.capitalised),
        (SenseKind.TITLE, (wordnet.supersense == GROUP_FILE) | are_places(wordnet)),
        # Not with gloss vectors borrowed from English, whose fit to a context is too rough.
        (SenseKind.THING, np.isin(wordnet.supersense, _CONCRETE_FILES) & (not wordnet.borrows)),
    )
    return np.select([mask for _, mask in kinds], [kind for kind, _ in kinds], SenseKind.ABSTRACT).astype(np.int8)
