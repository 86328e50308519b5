"""Under WordNet, withhold the sense of a name, and of a use that is far from the sense that it would get."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from bootstrap.arrays import Array
from bootstrap.decisions import Abstention
from bootstrap.text.names import Written
from bootstrap.wordnet.database import Relation, WordNet

PERSON_FILE = 18
# Animals, artifacts, foods and plants. Their contexts show them, where an abstract sense fits any topic.
_CONCRETE_FILES = (5, 6, 13, 20)
# The least cosine with the context plus that with the document. For things, chosen on the company in the coarse
# corpus's "apple" against the loss on semeval2007 and semeval2015; for people, by reading labels.
_LEAST_FIT_OF_THING, _LEAST_FIT_OF_PERSON = 0.12, 0.6


class Kind(IntEnum):
    """Of a sense."""

    ABSTRACT = 0
    THING = 1
    NAME = 2  # WordNet writes it with a capital
    PERSON = 3  # one person, whose name many others have


def sense_kinds(wordnet: WordNet, senses: Array) -> Array:
    instances = wordnet.link_source[wordnet.link_relation == Relation.INSTANCE_OF]
    file = wordnet.supersense[senses]
    tests = (
        (file == PERSON_FILE) & np.isin(wordnet.synset[senses], instances),
        wordnet.capitalised[senses],
        np.isin(file, _CONCRETE_FILES),
    )
    return np.select(tests, [Kind.PERSON, Kind.NAME, Kind.THING], Kind.ABSTRACT).astype(np.int8)


def abstain(written: Array, kind: Array, fit: Callable[[Array], Array]) -> Array:
    """An `Abstention` for occurrences, from the kind of their best sense. `fit` measures it for some of them."""
    abstention = np.zeros(len(kind), np.int8)
    abstention[(written == Written.PERSON) | (written == Written.CAPITALISED) & (kind < Kind.NAME)] = Abstention.NAME
    things, people = (
        np.flatnonzero((kind == each) & (abstention == Abstention.NONE)) for each in (Kind.THING, Kind.PERSON)
    )
    # Where too little text stands round it to tell, a thing has the benefit of the doubt, and a person has not.
    abstention[things[fit(things) < _LEAST_FIT_OF_THING]] = Abstention.NO_FIT
    abstention[people[~(fit(people) >= _LEAST_FIT_OF_PERSON)]] = Abstention.NAME
    return abstention
