"""What an edit of the inventory or the seeds changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bootstrap.arrays import Array
from bootstrap.inventory.inventory import Inventory
from bootstrap.teaching import Taught


@dataclass(frozen=True)
class Renumbering:
    """The new number of each old group and sense, by its name; -1 for one that is gone."""

    group: Array
    sense: Array

    @staticmethod
    def between(old: Inventory, new: Inventory) -> "Renumbering":
        numbers = [{name: at for at, name in enumerate(names)} for names in _names(new)]
        return Renumbering(
            *(
                np.array([own.get(name, -1) for name in names], np.int32)
                for own, names in zip(numbers, _names(old), strict=True)
            )
        )

    def unchanged(self, new: Inventory, changed: Sequence[int]) -> Array:
        """Which old senses are still there, in a group that is not one of `changed`."""
        return (self.sense >= 0) & ~np.isin(new.sense_group[self.sense], changed)


def _names(inventory: Inventory) -> tuple[list[object], list[object]]:
    groups: list[object] = list(zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True))
    return groups, [
        (groups[group], name) for group, name in zip(inventory.sense_group, inventory.sense.to_pylist(), strict=True)
    ]


def _descriptions(inventory: Inventory, taught: Taught | None) -> dict[object, list[object]]:
    """All that is said of each group, by its name."""
    said: dict[int, list[object]] = defaultdict(list)
    columns = (
        each.to_pylist() for each in (inventory.sense, inventory.description, inventory.examples, inventory.cues)
    )
    members = np.split(inventory.member, inventory.member_offsets[1:-1])
    for group, own, *words in zip(inventory.sense_group.tolist(), members, *columns, strict=True):
        said[group].append((own.tolist(), words))
    for forms in (inventory.inflected, inventory.exact):
        for phrase, pos in np.argwhere(forms.group >= 0).tolist():
            said[int(forms.group[phrase, pos])].append((forms.phrases.exact, int(forms.phrases.keys[phrase]), pos))
    if taught is not None:
        for sense, *place in zip(
            *(each.tolist() for each in (taught.sense, taught.sentence, taught.place, taught.length)), strict=True
        ):
            said[int(inventory.sense_group[sense])].append((place, str(inventory.sense[sense])))
    return {name: said[group] for group, name in enumerate(_names(inventory)[0])}


def changed_groups(old: Inventory, old_seeds: Taught | None, new: Inventory, new_seeds: Taught | None) -> list[int]:
    """The groups of the new inventory that the old one lacks, or says something else of."""
    before = _descriptions(old, old_seeds)
    return [
        group for group, (name, said) in enumerate(_descriptions(new, new_seeds).items()) if before.get(name) != said
    ]
