"""Give a user's senses the model-written examples of the run's `examples.csv`.

They count as the examples of an inventory do: they describe a sense, and train its classifier. They are never rows.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...core.reporter import UnusedInput
from ...evidence.model_parts import INVENTORY, WORDNET
from ...inventory.senses import find_sense
from ...run.written_examples import EXAMPLES_FILE, WrittenExample
from ...tagging.model import Model
from ...tagging.targets import parse_word


def _by_sense(model: Model, examples: Sequence[WrittenExample], unused: UnusedInput) -> dict[int, list[WrittenExample]]:
    """Group examples by the index of their sense, and warn of those whose sense the inventory lacks."""
    inventory = model.load(INVENTORY)
    wordnet = model.load(WORDNET)
    by_sense = defaultdict(list)
    missing = []
    for row in examples:
        senses = (find_sense(inventory, wordnet, group, row.sense) for group in inventory.groups(*parse_word(row.word)))
        sense = next((sense for sense in senses if sense is not None), None)
        if sense is None:
            missing.append(f'{EXAMPLES_FILE}: the inventory has no sense "{row.sense}" of {row.word}; mend its rows')
        else:
            by_sense[sense].append(row)
    unused.note_some(list(dict.fromkeys(missing)))
    return by_sense


def with_written_examples(model: Model, examples: Sequence[WrittenExample], unused: UnusedInput) -> Model:
    """Return the model with these examples in its inventory, in place of any earlier model-written ones."""
    inventory = model.load(INVENTORY)
    by_sense = _by_sense(model, examples, unused)
    if not by_sense and inventory.model_written is None:
        return model
    sentences = {sense: [row.example for row in rows] for sense, rows in by_sense.items()}
    return model.with_part(INVENTORY, inventory.with_model_written(sentences))
