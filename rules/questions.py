"""Turn a run's items into the questions that a teacher is asked."""

from collections.abc import Sequence

from sensegrow.bootstrap.evidence.model_parts import INVENTORY, WORDNET
from sensegrow.bootstrap.inventory.inventory import OTHER
from sensegrow.bootstrap.inventory.senses import sense_definitions
from sensegrow.bootstrap.inventory.verdicts import Item
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tagging.model import Model

from .teachers import Question

_UNDEFINED = "any use that the other senses do not cover"


def _all_defined(definitions: dict[str, str]) -> dict[str, str]:
    return {name: text or (_UNDEFINED if name == OTHER else name) for name, text in definitions.items()}


def definitions_of(model: Model, group: int) -> dict[str, str]:
    """Return the definition of each sense of one word of a model's inventory, by the sense's name."""
    return _all_defined(sense_definitions(model.load(INVENTORY), model.load(WORDNET), group))


def questions_of(model: Model, items: Sequence[Item]) -> list[Question]:
    """Turn each item into a question that offers all the senses of its word, the classes, or its name's concepts."""
    task = task_of(model)
    choices = task.choices(model)
    return [
        Question(
            item.text,
            item.start,
            item.end,
            item.lemma,
            item.pos,
            item.doc_id,
            item.doc_start or 0,
            _all_defined(choices(item)),
            item.matches,
            task.multi_label,
        )
        for item in items
    ]
