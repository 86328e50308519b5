"""Words of a sentence that speak for a sense."""

import numpy as np

from sensegrow.bootstrap.core.arrays import Array, run_offsets
from sensegrow.bootstrap.core.kernels.compiling import flat
from sensegrow.bootstrap.core.kernels.text import agreed_senses
from sensegrow.bootstrap.evidence.votes import Votes
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.text.prepared import Prepared


def unanimous(place: Array, sense: Array) -> tuple[Array, Array]:
    """The places, sorted, for which only one sense is given, and those senses."""
    if len(place) == 0:
        return place, sense
    order = np.argsort(place)
    place = place[order]
    sense = sense[order]
    first = run_offsets(place)[:-1]
    lowest = np.minimum.reduceat(sense, first)
    agreed = lowest == np.maximum.reduceat(sense, first)
    return place[first[agreed]], lowest[agreed]


def by_sentence(text: Prepared, inventory: Inventory, occurrences: Occurrences, token: Array, sense: Array) -> Votes:
    """Vote where the tokens of a sentence agree on the sense they speak for. The occurrences are in text order."""
    order = np.argsort(token, kind="stable")
    agreed = np.empty(len(occurrences), np.int32)
    spoken = text.sentence.take(token[order]), sense[order], inventory.sense_group
    agreed_senses(
        *(flat(each, np.int32) for each in (*spoken, text.sentence.take(occurrences.start), occurrences.group)), agreed
    )
    return Votes.of(agreed)
