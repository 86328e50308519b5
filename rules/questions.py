"""Turn a run's items into the questions that a teacher is asked."""

from collections.abc import Sequence

from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.inventory import OTHER, Inventory
from sensegrow.bootstrap.inventory.senses import sense_definition
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.tagging.model import Model

from .teachers import Question

_UNDEFINED = "any use that the other senses do not cover"


def definitions_of(model: Model, group: int) -> dict[str, str]:
    """Return the definition of each sense of one word of a model's inventory, by the sense's name."""
    inventory = model.load(INVENTORY)
    wordnet = model.load(WORDNET)
    definitions = {}
    for sense in range(*inventory.sense_offsets[group : group + 2]):
        name = str(inventory.sense[sense])
        definitions[name] = sense_definition(inventory, wordnet, sense) or (_UNDEFINED if name == OTHER else name)
    return definitions


def _group_of(item: Item, inventory: Inventory) -> int:
    if not item.lemma:  # all the classes are one group
        return 0
    return (inventory.groups(item.lemma, POS.index(item.pos)) or inventory.groups(item.lemma))[0]


def questions_of(model: Model, items: Sequence[Item]) -> list[Question]:
    """Turn each occurrence or text into a question that offers all the senses of its word, or all the classes."""
    inventory = model.load(INVENTORY)
    groups = [_group_of(item, inventory) for item in items]
    senses = {group: definitions_of(model, group) for group in set(groups)}
    return [
        Question(item.text, item.start, item.end, item.lemma, item.pos, item.doc_id, item.doc_start or 0, senses[group])
        for item, group in zip(items, groups, strict=True)
    ]
