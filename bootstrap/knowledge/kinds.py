"""Whether a sense is a thing, a place, a name or a person."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Array, to_numpy_mask
from .database import KnowledgeBase, Relation

PERSON_FILE = 18
GROUP_FILE = 14
DIRECTED_FILES = (38, 39)  # verbs of motion and of perception
# Animals, artifacts, foods and plants. Their contexts show them, where an abstract sense fits any topic.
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
    ABSTRACT = 0
    THING = 1
    NAME = 2  # WordNet writes it with a capital
    PERSON = 3  # one person, whose name many others have
    TITLE = 4  # a body, an office or a kind of place, which keeps its meaning in a name: "Yale University"


def _kinds_of(wordnet: KnowledgeBase, names: Sequence[str]) -> Array:
    """Which synsets are these, or lie below one of them."""
    is_a = wordnet.link_relation == Relation.HYPERNYM
    below = wordnet.link_source[is_a]
    above = wordnet.link_target[is_a]
    found = to_numpy_mask(pc.is_in(wordnet.name, pa.array(names))).copy()
    while (new := found[above] & ~found[below]).any():
        found[below[new]] = True
    return found


def are_places(wordnet: KnowledgeBase) -> Array:
    """Which senses are kinds of place that one can go into or along."""
    return _kinds_of(wordnet, _PLACES)[wordnet.synset]


def are_people(wordnet: KnowledgeBase) -> Array:
    """Which senses are one person."""
    is_instance = np.zeros(len(wordnet.name), bool)
    is_instance[wordnet.link_source[wordnet.link_relation == Relation.INSTANCE_OF]] = True
    return (wordnet.supersense == PERSON_FILE) & is_instance[wordnet.synset] & wordnet.capitalised


def sense_kinds(wordnet: KnowledgeBase) -> Array:
    """The `SenseKind` of each sense."""
    kinds = (
        (SenseKind.PERSON, are_people(wordnet)),
        (SenseKind.TITLE, _kinds_of(wordnet, _OFFICES)[wordnet.synset]),
        (SenseKind.NAME, wordnet.capitalised),
        (SenseKind.TITLE, (wordnet.supersense == GROUP_FILE) | are_places(wordnet)),
        (
            SenseKind.THING,
            np.isin(wordnet.supersense, _CONCRETE_FILES) & (not wordnet.borrows),
        ),  # whose fit is too rough
    )
    return np.select([fits for _, fits in kinds], [kind for kind, _ in kinds], SenseKind.ABSTRACT).astype(np.int8)
