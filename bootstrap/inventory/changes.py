"""Compare an inventory and its seeds before and after the user edits them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints, Mask
from .examples import ExampleIndex
from .inventory import Inventory


@dataclass(frozen=True)
class Renumbering:
    """A map from the group and sense indices of an old inventory to those of a new one."""

    group: Ints  # (old groups,) the new index, or -1 if it was removed
    sense: Ints  # (old senses,) the new index, or -1 if it was removed

    @staticmethod
    def between(old: Inventory, new: Inventory) -> "Renumbering":
        """Match the groups and senses of two inventories by name.

        A group whose part of speech changed still matches, and so does a renamed sense with the same description.
        """
        group = _match(_group_keys(old), _group_keys(new), old.lemma.to_pylist(), new.lemma.to_pylist())
        old_groups = group[old.sense_group].tolist()
        new_groups = new.sense_group.tolist()
        sense = _match(
            list(zip(old_groups, old.sense.to_pylist(), strict=True)),
            list(zip(new_groups, new.sense.to_pylist(), strict=True)),
            list(zip(old_groups, _meanings(old), strict=True)),
            list(zip(new_groups, _meanings(new), strict=True)),
        )
        return Renumbering(group, sense)

    def unchanged(self, new: Inventory, changed: Sequence[int]) -> Mask:
        """Return a mask of the old senses that exist in `new`, except those of `changed`, its edited groups."""
        return (self.sense >= 0) & ~np.isin(new.sense_group[self.sense], changed)


def _match(
    old: Sequence[object], new: Sequence[object], old_fallbacks: Sequence[object], new_fallbacks: Sequence[object]
) -> Ints:
    """Return the index in `new` of each key in `old`, or -1.

    Unmatched keys pair up when exactly one on each side has the same fallback key.
    """
    index_of = {key: index for index, key in enumerate(new)}
    new_index = np.array([index_of.get(key, -1) for key in old], np.int32)
    unmatched: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index in np.flatnonzero(new_index < 0).tolist():
        unmatched[old_fallbacks[index]][0].append(index)
    for index in np.setdiff1d(np.arange(len(new)), new_index).tolist():
        unmatched[new_fallbacks[index]][1].append(index)
    for before, after in unmatched.values():
        if len(before) == len(after) == 1:
            new_index[before] = after
    return new_index


def _group_keys(inventory: Inventory) -> list[object]:
    """Return each group's (lemma, part of speech)."""
    return list(zip(inventory.lemma.to_pylist(), inventory.pos.tolist(), strict=True))


def _meanings(inventory: Inventory) -> list[object]:
    """Return each sense's (WordNet senses, description), which identify it apart from its name."""
    members = (tuple(senses.tolist()) for senses in np.split(inventory.member, inventory.member_offsets[1:-1]))
    return list(zip(members, inventory.description.to_pylist(), strict=True))


def _group_contents(inventory: Inventory, seeds: ExampleIndex | None) -> dict[object, list[object]]:
    """Map each (lemma, part of speech) to a comparable list of its senses, forms and seeds."""
    contents: dict[int, list[object]] = defaultdict(list)
    group_of = inventory.sense_group.tolist()
    names = inventory.sense.to_pylist()
    columns = [_meanings(inventory), names, inventory.examples.to_pylist(), inventory.cues.to_pylist()]
    for group, *values in zip(group_of, *columns, strict=True):
        contents[group].append(values)
    for sense in np.flatnonzero(inventory.is_proper).tolist():
        contents[group_of[sense]].append(("proper", names[sense]))
    senses, wordnet_senses = inventory.wordnet_pairs
    for sense, wordnet_sense in zip(senses.tolist(), wordnet_senses.tolist(), strict=True):
        contents[group_of[sense]].append(wordnet_sense)
    for forms in (inventory.inflected, inventory.exact):
        for phrase, pos in np.argwhere(forms.group >= 0).tolist():
            contents[int(forms.group[phrase, pos])].append((forms.phrases.exact, int(forms.phrases.keys[phrase]), pos))
    if seeds is not None:
        columns = [column.tolist() for column in (seeds.sentence, seeds.place, seeds.length, seeds.origins)]
        for sense, *values in zip(seeds.sense.tolist(), *columns, strict=True):
            contents[group_of[sense]].append((values, names[sense]))
    return {key: contents[group] for group, key in enumerate(_group_keys(inventory))}


def changed_groups(
    old: Inventory, old_seeds: ExampleIndex | None, new: Inventory, new_seeds: ExampleIndex | None
) -> list[int]:
    """Return the groups of the new inventory that were added, or whose senses, forms or seeds were edited."""
    before = _group_contents(old, old_seeds)
    after = _group_contents(new, new_seeds)
    return [group for group, key in enumerate(after) if before.get(key) != after[key]]
