"""Look up an inventory's senses by name, and relate them to WordNet's."""

import numpy as np
from scipy import sparse

from ..core.arrays import Ints
from ..core.matrices import count_matrix
from ..knowledge.database import KnowledgeBase, as_lemma
from .inventory import Inventory


def find_sense(inventory: Inventory, wordnet: KnowledgeBase, group: int, written: str) -> int | None:
    """Return the index of the group's sense that a person wrote, or None.

    `written` is the sense's name, or a WordNet sense key or synset name, which selects the sense that includes it.
    """
    senses = inventory.senses(group)
    names = inventory.sense[senses].to_pylist()
    if written in names:
        return senses.start + names.index(written)
    loose_matches = [index for index, name in enumerate(names) if as_lemma(name) == as_lemma(written)]
    if len(loose_matches) == 1:
        return senses.start + loose_matches[0]
    wordnet_sense = wordnet.find_sense(written)
    if wordnet_sense is None:
        return None
    members = slice(inventory.member_offsets[senses.start], inventory.member_offsets[senses.stop])
    is_same_synset = wordnet.synset[inventory.member[members]] == wordnet.synset[wordnet_sense]
    matches = inventory.member_sense[members][is_same_synset]
    return int(matches[0]) if len(matches) else None


def sense_hint(inventory: Inventory, group: int) -> str:
    """Return advice for an error message on where to find the names of a group's senses."""
    if inventory.custom:
        return f"the inventory has {', '.join(inventory.sense[inventory.senses(group)].to_pylist())}"
    return f'see "sensegrow senses {inventory.lemma[group]}", or define your own senses with --inventory'


def definitions_of(inventory: Inventory, wordnet: KnowledgeBase, senses: Ints) -> list[str]:
    """Return the first line of the user's description of each sense, or else the gloss of its first WordNet sense."""
    first_member = inventory.member_offsets[senses]
    has_gloss = (inventory.member_offsets[senses + 1] > first_member) & ~inventory.is_other[senses]
    glosses = np.full(len(senses), "", object)
    glosses[has_gloss] = wordnet.definition.take(wordnet.synset[inventory.member[first_member[has_gloss]]]).to_pylist()
    descriptions = inventory.description.take(senses).to_pylist()
    return [description.partition("\n")[0] or gloss for description, gloss in zip(descriptions, glosses, strict=True)]


def sense_definition(inventory: Inventory, wordnet: KnowledgeBase, sense: int) -> str:
    """Return the definition of one sense, or "" if there is none."""
    return definitions_of(inventory, wordnet, np.array([sense]))[0]


def sense_definitions(inventory: Inventory, wordnet: KnowledgeBase, group: int) -> dict[str, str]:
    """Return the definition of each sense of one word, by the sense's name. It is "" if there is none."""
    senses = range(*inventory.sense_offsets[group : group + 2])
    return {str(inventory.sense[sense]): sense_definition(inventory, wordnet, sense) for sense in senses}


def member_synsets(wordnet: KnowledgeBase, inventory: Inventory) -> sparse.csr_array:
    """Return a (senses, synsets) count matrix of the synsets that each inventory sense includes or is linked to."""
    sense, wordnet_sense = inventory.wordnet_pairs
    return count_matrix(sense, wordnet.synset[wordnet_sense], (len(inventory.sense), len(wordnet.name)))
