"""Baselines. Each gives a sense of the inventory for each occurrence."""

import numpy as np

from ..core.arrays import Array
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..knowledge.database import KnowledgeBase
from ..text.prepared import Prepared

BASELINES = ("first-sense", "lesk")


def first_sense(inventory: Inventory, occurrences: Occurrences) -> Array:
    """WordNet's first sense, or the first that the inventory lists."""
    return inventory.sense_offsets[occurrences.group]


def lesk(wordnet: KnowledgeBase, inventory: Inventory, text: Prepared, occurrences: Occurrences) -> Array:
    """The first sense whose definition shares the most words, as written, with the sentence (Lesk 1986)."""

    def definition(sense: int) -> list[str]:
        members = inventory.member[inventory.member_offsets[sense] : inventory.member_offsets[sense + 1]]
        texts = [str(inventory.description[sense]), *wordnet.definition.take(wordnet.synset[members]).to_pylist()]
        return " ".join(texts).split()

    spellings = text.tokens.spellings.to_pylist()
    chosen = []
    for sentence, group in zip(text.sentence[occurrences.start], occurrences.group, strict=True):
        context = {spellings[kind] for kind in text.tokens.type[slice(*text.sentence_offsets[sentence : sentence + 2])]}
        senses = range(*inventory.sense_offsets[group : group + 2])
        chosen.append(senses[int(np.argmax([len(context.intersection(definition(sense))) for sense in senses]))])
    return np.array(chosen, np.int64)
