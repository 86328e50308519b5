"""Words of a sentence that speak for a sense."""

import numpy as np

from bootstrap.arrays import Array, find, run_offsets
from bootstrap.inventory.inventory import Inventory
from bootstrap.inventory.occurrences import Occurrences
from bootstrap.text.prepared import Prepared
from bootstrap.votes import Votes


def unanimous(place: Array, sense: Array) -> tuple[Array, Array]:
    """The places, sorted, for which only one sense is given, and those senses."""
    if len(place) == 0:
        return place, sense
    order = np.argsort(place)
    place, sense = place[order], sense[order]
    first = run_offsets(place)[:-1]
    lowest = np.minimum.reduceat(sense, first)
    agreed = lowest == np.maximum.reduceat(sense, first)
    return place[first[agreed]], lowest[agreed]


def by_sentence(text: Prepared, inventory: Inventory, occurrences: Occurrences, token: Array, sense: Array) -> Votes:
    """Each token speaks for a sense. Vote where those of an occurrence's sentence agree."""
    groups = np.int64(len(inventory.lemma))
    places, senses = unanimous(text.sentence[token] * groups + inventory.sense_group[sense], sense)
    found = find(places, text.sentence[occurrences.start] * groups + occurrences.group)
    return Votes.of(np.append(senses, -1)[found])
