"""What an edit of the inventory or the seeds changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from .examples import ExampleIndex
from .inventory import Inventory


@dataclass(frozen=True)
class Renumbering:
    """The new number of each old group and sense, by its name; -1 for one that is gone."""

    group: Array
    sense: Array

    @staticmethod
    def between(old: Inventory, new: Inventory) -> "Renumbering":
        """Match two inventories. A renamed sense with the same description is the same; so is a word with a new pos."""
        group = _match(_words(old), _words(new), old.lemma.to_pylist(), new.lemma.to_pylist())
        owners = group[old.sense_group].tolist(), new.sense_group.tolist()
        names, meanings = (
            [list(zip(own, said(each), strict=True)) for own, each in zip(owners, (old, new), strict=True)]
            for said in (lambda each: each.sense.to_pylist(), _meanings)
        )
        return Renumbering(group, _match(*names, *meanings))

    def unchanged(self, new: Inventory, changed: Sequence[int]) -> Array:
        """Which old senses are still there, in a group that is not one of `changed`."""
        return (self.sense >= 0) & ~np.isin(new.sense_group[self.sense], changed)


def _match(
    old: Sequence[object], new: Sequence[object], old_hints: Sequence[object], new_hints: Sequence[object]
) -> Array:
    """The place of each old name among the new. Of those left over, two that alone have the same hint match too."""
    places = {name: at for at, name in enumerate(new)}
    found = np.array([places.get(name, -1) for name in old], np.int32)
    spare: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for at in np.flatnonzero(found < 0).tolist():
        spare[old_hints[at]][0].append(at)
    for at in np.setdiff1d(np.arange(len(new)), found).tolist():
        spare[new_hints[at]][1].append(at)
    for before, after in spare.values():
        if len(before) == len(after) == 1:
            found[before] = after
    return found


def _words(inventory: Inventory) -> list[object]:
    return list(zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True))


def _meanings(inventory: Inventory) -> list[object]:
    members = (tuple(each.tolist()) for each in np.split(inventory.member, inventory.member_offsets[1:-1]))
    return list(zip(members, inventory.description.to_pylist(), strict=True))


def _descriptions(inventory: Inventory, seeds: ExampleIndex | None) -> dict[object, list[object]]:
    """All that is said of each group, by its name."""
    said: dict[int, list[object]] = defaultdict(list)
    columns = (each.to_pylist() for each in (inventory.sense, inventory.examples, inventory.cues))
    for group, *words in zip(inventory.sense_group.tolist(), _meanings(inventory), *columns, strict=True):
        said[group].append(words)
    for sense in np.flatnonzero(inventory.is_proper).tolist():
        said[int(inventory.sense_group[sense])].append(("proper", str(inventory.sense[sense])))
    for sense, informant in zip(*(each.tolist() for each in inventory.informants), strict=True):
        said[int(inventory.sense_group[sense])].append(informant)
    for forms in (inventory.inflected, inventory.exact):
        for phrase, pos in np.argwhere(forms.group >= 0).tolist():
            said[int(forms.group[phrase, pos])].append((forms.phrases.exact, int(forms.phrases.keys[phrase]), pos))
    if seeds is not None:
        for sense, *place in zip(
            *(each.tolist() for each in (seeds.sense, seeds.sentence, seeds.place, seeds.length, seeds.origins)),
            strict=True,
        ):
            said[int(inventory.sense_group[sense])].append((place, str(inventory.sense[sense])))
    return {name: said[group] for group, name in enumerate(_words(inventory))}


def changed_groups(
    old: Inventory, old_seeds: ExampleIndex | None, new: Inventory, new_seeds: ExampleIndex | None
) -> list[int]:
    """The groups of the new inventory that the old one lacks, or says something else of."""
    before = _descriptions(old, old_seeds)
    return [
        group for group, (name, said) in enumerate(_descriptions(new, new_seeds).items()) if before.get(name) != said
    ]
