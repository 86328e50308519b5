"""A user's table of classes, and the inventory that it makes: one group, of no word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.errors import InputError
from ...core.reporter import UnusedInput
from ...corpus.tables import Columns, read_table
from ...inventory.inventory import ANY_POS, OTHER, Forms, Inventory
from ...text.languages import ENGLISH
from ..sentences.tables import MOST_LABELS, folded

_COLUMNS = Columns(read=("label", "description", "examples", "cues"), lists=("examples", "cues"))
_LONGEST = 10_000  # characters of a description, an example or a cue


@dataclass(frozen=True)
class Class:
    label: str
    description: str = ""
    examples: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()

    @property
    def is_rest(self) -> bool:
        """Whether the class is for the texts that fit no other, whatever its description says."""
        return self.label.casefold() == OTHER


def read_classes(path: str, unused: UnusedInput) -> list[Class]:
    """The classes in the order of their labels. A lone one gets `other` beside it."""
    rows = read_table(path, _COLUMNS, unused)
    first_rows = dict[str, int]()
    classes = []
    if len(rows) > MOST_LABELS:
        raise InputError(f"{path} has {len(rows):,} classes, and a run takes at most {MOST_LABELS:,}; merge some")
    for row in rows:
        own = Class(row.required("label"), " ".join(row.text("description").split()), *map(row.items, _COLUMNS.lists))
        first = first_rows.setdefault(folded(own.label), row.number)
        if first != row.number:
            raise row.error(f'the label "{own.label}" is in row {first} too; merge the rows, or rename one')
        if not (own.description or own.examples or own.cues or own.is_rest):
            row.required("description")
        if max(map(len, (own.description, *own.examples, *own.cues))) > _LONGEST:
            raise row.error(f"a description, example or cue has over {_LONGEST:,} characters; shorten it")
        classes.append(own)
    if all(label.is_rest for label in classes):
        raise InputError(f'{path} has no class but "{OTHER}"; add a row for each class that you look for')
    return sorted(classes + [Class(OTHER)] * (len(classes) == 1), key=lambda each: each.label)


def as_inventory(classes: Sequence[Class]) -> Inventory:
    described = [label.description or "whatever fits no other class" * label.is_rest for label in classes]
    return Inventory(
        custom=True,
        lemma=pa.array([""]),
        pos=np.array([ANY_POS], np.int8),
        entry=np.array([-1], np.int32),
        sense_offsets=np.array([0, len(classes)]),
        sense=pa.array([label.label for label in classes]),
        description=pa.array(described),
        examples=pa.array([label.examples for label in classes], pa.list_(pa.string())),
        cues=pa.array([label.cues for label in classes], pa.list_(pa.string())),
        member_offsets=np.zeros(len(classes) + 1, np.int64),
        member=np.zeros(0, np.int32),
        inflected=Forms.of([], ENGLISH, exact=False),
        exact=Forms.of([], ENGLISH, exact=True),
    )
