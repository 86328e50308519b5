"""Add a model's predictions to the user's own table, for `sentences predict` and `SentenceRun.predict_table`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.records import column_name
from sensegrow.bootstrap.tasks.sentences.predictions import Predictions
from sensegrow.bootstrap.tasks.sentences.tables import SIMILARITY, Items, LabelScheme

_PROBABILITY = "probability_"  # before a class's name
_KEPT = "record_"  # before the name of a user's column that is also one of ours


def prediction_columns(
    task: LabelScheme, items: Items, predict: Callable[[Items], Predictions], probabilities: bool
) -> dict[str, list[Any]]:
    """Return `label` and `confidence`, or `score`, and on request each class's probability; None for a blank text."""
    if probabilities and task.name == SIMILARITY:
        raise InputError("--probabilities: this model gives a score, and has no classes; leave it out")
    rows = np.flatnonzero([all(map(str.strip, sides)) for sides in zip(*items.sides, strict=True)]).tolist()
    if not rows:
        raise InputError("the table has no text; give some, or name another column")
    predictions = predict(Items(tuple([side[row] for row in rows] for side in items.sides)))
    columns = predictions.columns()
    if probabilities:
        by_class = predictions.probabilities().round(4).T.tolist()
        columns |= {_PROBABILITY + label: values for label, values in zip(task.labels, by_class, strict=True)}
    index_of = {row: index for index, row in enumerate(rows)}
    indices = [index_of.get(row) for row in range(len(items))]
    return {name: [None if at is None else values[at] for at in indices] for name, values in columns.items()}


def free_names(own: Sequence[str], added: Collection[str]) -> Mapping[str, str]:
    """Map each of the user's columns to its name beside the `added` ones: `label` becomes `record_label`."""
    ours = set(map(column_name, added))
    taken = ours | set(map(column_name, own))
    names = {}
    for name in own:
        names[name] = name
        while column_name(name) in ours and column_name(names[name]) in taken:
            names[name] = _KEPT + names[name]
        taken.add(column_name(names[name]))
    return names
