"""The texts that a person gave: descriptions of classes, their examples, seeds, and what was reviewed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.hashing import to_hex
from ...core.reporter import UnusedInput, amount_is
from ...corpus.tables import Row
from ...evidence.model_parts import ModelPart
from ...inventory.verdicts import Item, Verdict, sides_of
from ...text.prepared import prepare_texts
from ..sentences.tables import CLASSIFY, Items, LabelScheme, text_columns
from ..sentences.units import repeat_keys
from .classes import Class
from .mining import pair_repeat


class Role(IntEnum):
    SEED = 0
    REVIEWED = 1
    EXAMPLE = 2  # from here on, they are no rows of the labels
    DESCRIPTION = 3
    NAME = 4  # a label, where nothing else describes the classes
    REJECTED = 5  # of none of the classes


@dataclass(frozen=True)
class _Given:
    sides: tuple[str, ...]
    label: int
    role: Role
    source: str = ""
    item: Item | None = None  # whose place in the corpus it keeps
    place: str = ""  # the file and the row, for messages
    picked: bool = False


def repeats(items: Items) -> Array:
    keys = [repeat_keys(prepare_texts(side)) for side in items.sides]
    return keys[0] if len(keys) == 1 else pair_repeat(*keys)


@dataclass(frozen=True)
class GivenTexts:
    """Each array has a value for each text or pair."""

    text: pa.Array
    text_b: pa.Array  # empty unless they are pairs
    label: Array
    role: Array
    repeat: Array
    id: pa.Array
    source: pa.Array
    doc_id: pa.Array
    doc_start: pa.Array
    kept: pa.Array | None = None  # lists of the values of `--keep`, null where they are not known
    picked: Array | None = None  # the stored name of `is_picked`

    @property
    def is_picked(self) -> Array:
        """Flags of the texts that a person saw and chose to review, mostly for being wrong."""
        return np.zeros(len(self.label), bool) if self.picked is None else self.picked

    @property
    def is_labelled(self) -> Array:
        """Flags of the texts that are of their class, and not about it."""
        return self.role <= Role.EXAMPLE

    @property
    def settled(self) -> Array:
        """The sorted `repeat` of the texts that a person has decided, which are no candidates."""
        return np.unique(self.repeat[(self.role <= Role.REVIEWED) | (self.role == Role.REJECTED)])

    @property
    def items(self) -> Items:
        return Items(tuple(side.to_pylist() for side in (self.text, self.text_b) if len(side)))


GIVEN_TEXTS = ModelPart("seeds", GivenTexts)


def _as_arrays(given: Sequence[_Given]) -> GivenTexts:
    sides = [[each.sides[side] for each in given] for side in range(len(given[0].sides))]
    own_ids = to_hex(repeat_keys(prepare_texts([" | ".join(each.sides) for each in given]))).to_pylist()
    return GivenTexts(
        pa.array(sides[0], pa.string()),
        pa.array(sides[1] if len(sides) > 1 else [], pa.string()),
        np.array([each.label for each in given], np.int64),
        np.array([each.role for each in given], np.int8),
        repeats(Items(tuple(sides))),
        pa.array([each.item.id if each.item else own for each, own in zip(given, own_ids, strict=True)]),
        pa.array([each.source for each in given], pa.string()),
        pa.array([each.item and each.item.doc_id for each in given], pa.string()),
        pa.array([each.item and each.item.doc_start for each in given], pa.int64()),
        picked=np.array([each.picked for each in given]),
    )


def _described(classes: Sequence[Class], is_word: Callable[[str], bool]) -> Iterator[_Given]:
    """What is said of each class. If nothing is said of any, labels that are all words say it."""
    for label, own in enumerate(classes):
        yield from (_Given((example,), label, Role.EXAMPLE) for example in own.examples)
        about = filter(None, () if own.is_rest else (own.description, ", ".join(own.cues)))
        yield from (_Given((each,), label, Role.DESCRIPTION) for each in about)
    names = {label: re.sub(r"[_\W]+", " ", own.label) for label, own in enumerate(classes) if not own.is_rest}
    if not any(own.description or own.cues for own in classes) and all(map(is_word, names.values())):
        yield from (_Given((name,), label, Role.NAME) for label, name in names.items())


def _of_seeds(rows: Sequence[Row], task: LabelScheme) -> Iterator[_Given]:
    for row, label in zip(rows, task.targets(rows).tolist(), strict=True):
        yield _Given(tuple(map(row.required, text_columns(task.name))), label, Role.SEED, row.path, place=row.place)


def _of_verdicts(verdicts: Sequence[Verdict], task: LabelScheme, unused: UnusedInput) -> list[_Given]:
    given = []
    for each in sorted(verdicts, key=lambda each: each.time):
        sides = sides_of(each.item)
        if each.sense in (None, *task.labels) and len(sides) == len(text_columns(task.name)):
            label, role = (task.labels.index(each.sense), Role.REVIEWED) if each.sense else (0, Role.REJECTED)
            given.append(_Given(sides, label, role, each.item.source, each.item, picked=each.drawn == "picked"))
    if left := len(verdicts) - len(given):
        unused.note(f"{amount_is(left, 'decision')} kept from review but not used, for classes that the run now lacks")
    return given


def _by_text(given: Sequence[_Given]) -> list[list[int]]:
    """The places in `given` of each text or pair, whatever its case and spacing. The order within a pair counts."""
    sides = zip(*(own.sides for own in given), strict=True)
    keys = [repeat_keys(prepare_texts(list(side))).tolist() for side in sides]
    groups: dict[tuple[int, ...], list[int]] = {}
    for place, key in enumerate(zip(*keys, strict=True)):
        groups.setdefault(key, []).append(place)
    return list(groups.values())


def _standing(seeds: Sequence[_Given], decisions: Sequence[_Given], unused: UnusedInput) -> list[_Given]:
    """What stands for each text: its last decision, or else its seed. Seeds that conflict do not count at all."""
    given = [*seeds, *decisions]
    standing = []
    disputed = []
    overruled = []
    for places in _by_text(given):
        last = given[places[-1]]
        earlier_seeds = [given[place] for place in places[:-1] if given[place].role == Role.SEED]
        others = [seed for seed in earlier_seeds if seed.label != last.label or last.role == Role.REJECTED]
        if last.role == Role.SEED and others:
            disputed.append(f"{last.place}: {others[0].place} gives the same text another label; keep one")
            continue
        standing.append(places[-1])
        overruled += [f"{seed.place}: review gave this text another label; correct the seed" for seed in others]
    unused.lose(disputed, "Both seeds are left out")
    unused.lose(overruled, "The seed is left out")
    return [given[place] for place in sorted(standing)]


@dataclass(frozen=True)
class Sayings:
    """All that a person has said of the classes."""

    classes: Sequence[Class]
    seeds: Sequence[Row]
    verdicts: Sequence[Verdict]

    def texts(self, task: LabelScheme, is_word: Callable[[str], bool], unused: UnusedInput) -> GivenTexts:
        seeds = list(_of_seeds(self.seeds, task))
        decisions = _of_verdicts(self.verdicts, task, unused)
        given = _standing(seeds, decisions, unused)
        given += _described(self.classes, is_word) if task.name == CLASSIFY else ()
        known = {own.label for own in given}
        if not decisions and (bare := next((seed for seed in seeds if seed.label not in known), None)):
            raise InputError(
                f'{bare.place}: every seed of "{task.labels[bare.label]}" has its text again with another label; '
                "give each text one"
            )
        return _as_arrays(given)
