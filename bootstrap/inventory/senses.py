"""Find the sense of an inventory that a person means."""

from scipy import sparse

from ..core.matrices import count_matrix
from ..knowledge.database import KnowledgeBase, as_lemma
from .inventory import Inventory


def find_sense(inventory: Inventory, wordnet: KnowledgeBase, group: int, written: str) -> int | None:
    """A group's sense, by its name; or by a WordNet key or synset name, which gives the sense it is merged into."""
    senses = inventory.senses(group)
    names = inventory.sense[senses].to_pylist()
    if written in names:
        return senses.start + names.index(written)
    alike = [at for at, name in enumerate(names) if as_lemma(name) == as_lemma(written)]
    if len(alike) == 1:
        return senses.start + alike[0]
    key = wordnet.find_sense(written)
    if key is None:
        return None
    members = slice(inventory.member_offsets[senses.start], inventory.member_offsets[senses.stop])
    merged = inventory.member_sense[members][wordnet.synset[inventory.member[members]] == wordnet.synset[key]]
    return int(merged[0]) if len(merged) else None


def sense_hint(inventory: Inventory, group: int) -> str:
    """Advice, for a message, on where to find the names of a group's senses."""
    if inventory.custom:
        return f"the inventory has {', '.join(inventory.sense[inventory.senses(group)].to_pylist())}"
    return f'see "sensegrow senses {inventory.lemma[group]}", or define your own senses with --inventory'


def meaning(inventory: Inventory, wordnet: KnowledgeBase, sense: int) -> str:
    """The user's definition of a sense, or else WordNet's."""
    members = inventory.member[inventory.member_offsets[sense] : inventory.member_offsets[sense + 1]]
    listed = len(members) and not inventory.is_other[sense]
    defined = str(wordnet.definition[wordnet.synset[members[0]]]) if listed else ""
    return str(inventory.description[sense]).partition("\n")[0] or defined


def member_synsets(wordnet: KnowledgeBase, inventory: Inventory) -> sparse.csr_array:
    """(senses, synsets): what each sense of the inventory stands for, or is linked to."""
    sense, member = inventory.informants
    return count_matrix(sense, wordnet.synset[member], (len(inventory.sense), len(wordnet.name)))
