"""Find where growing did not work: senses that starved, words that collapsed, and senses that cannot be told apart."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.reporter import amount
from ..inventory.inventory import OTHER, Inventory
from ..run.findings import WeakSpot
from ..run.manifest import WELL_COVERED
from .tally import Tally

_KINDS = "collapsed", "confused", "starved", "doubtful"  # the worst first
_MANY_ROWS = 100  # of a word, beside which a sense with a few is starved too
_NEARLY_ALL = 0.95
_DOUBTFUL = 0.6
_ALIKE = 0.55  # chosen on four-words and the coarse corpus


@dataclass(frozen=True)
class Rivalry:
    """What adapting found of each sense."""

    attested: Array  # flags: whether there is any sign that the corpus uses it
    rival: Array  # the place, within its word, of the sense that it is most like
    likeness: Array  # from 0 to 1

    def __getitem__(self, senses: slice) -> "Rivalry":
        return Rivalry(self.attested[senses], self.rival[senses], self.likeness[senses])


@dataclass(frozen=True)
class _Word:
    """What a round made of one word. The arrays are by its senses."""

    name: str
    senses: list[str]
    rows: Array
    given: Array
    confidence: Array  # summed over the given
    proper: Array
    rivalry: Rivalry | None
    can_be_described: bool

    def _precision(self, senses: Sequence[int]) -> float | None:
        given = self.given[list(senses)].sum()
        return round(float(self.confidence[list(senses)].sum() / given), 2) if given else None

    def _spot(self, kind: str, senses: Sequence[int], problem: str, next_step: str) -> WeakSpot:
        names = [self.senses[sense] for sense in senses]
        rows = int(self.rows[list(senses)].sum())
        return WeakSpot(kind, self.name, names, rows, self._precision(senses), problem, next_step)

    @property
    def _review(self) -> str:
        only = f" --words {shlex.quote(self.name)}" if self.name else ""  # the classes of whole texts are of no word
        return f'give ten answers in "sensegrow review RUN{only}"'

    def _collapsed(self) -> Iterator[WeakSpot]:
        top = int(self.rows.argmax())
        total = int(self.rows.sum())
        if total >= WELL_COVERED and self.rows[top] >= _NEARLY_ALL * total:
            problem = f"{self.senses[top]} has {self.rows[top]:,} of its {total:,} rows"
            may_be_name = (
                bool(self.name) and OTHER in self.senses and self.senses[top] != OTHER and not self.proper[top]
            )
            next_step = "if it is a name, set proper to yes; or " if may_be_name else "unless the corpus is so, "
            yield self._spot("collapsed", [top], problem, next_step + self._review)

    def _confused(self) -> Iterator[WeakSpot]:
        if self.rivalry is not None and self.given.sum() >= WELL_COVERED:
            alike = np.flatnonzero(self.rivalry.likeness >= _ALIKE).tolist()
            for one, other in sorted({tuple(sorted((each, int(self.rivalry.rival[each])))) for each in alike}):
                if self.given[[one, other]].sum() >= WELL_COVERED:
                    problem = f"{self.senses[one]} and {self.senses[other]} cannot be told apart"
                    yield self._spot("confused", [one, other], problem, "give each a cue of its own, or merge them")

    def _of_sense(self, sense: int) -> Iterator[WeakSpot]:
        rows = int(self.rows[sense])
        name = self.senses[sense]
        precision = self._precision([sense])
        is_few = rows < (WELL_COVERED if self.rows.sum() >= _MANY_ROWS else 1)
        if is_few and name != OTHER:  # which is rightly empty where the listed senses cover the corpus
            problem = f"{name} has {amount(rows, 'row') if rows else 'no rows'}"
            example = "add an example or a cue for it" if self.can_be_described else "give an example of it in --seeds"
            if self.rivalry is not None and not self.rivalry.attested[sense]:
                problem = f"{problem}, and the corpus shows no sign of it"
                example = f"if it is there, {example}"
            yield self._spot("starved", [sense], problem, example)
        elif precision is not None and precision < _DOUBTFUL and self.given[sense] >= WELL_COVERED:
            yield self._spot("doubtful", [sense], f"{name} is often wrong", self._review)

    def cannot_judge(self, spot: WeakSpot) -> bool:
        """Whether the round gave too few answers to say if an earlier spot is still there."""
        given = sum(self.given[self.senses.index(name)] for name in spot.senses)
        return spot.kind in ("confused", "doubtful") and given < WELL_COVERED

    def spots(self) -> Iterator[WeakSpot]:
        yield from self._collapsed()
        yield from self._confused()
        for sense in range(len(self.senses)):
            yield from self._of_sense(sense)


def still_listed(spots: Sequence[WeakSpot], inventory: Inventory) -> list[WeakSpot]:
    """Those of the spots whose word and senses the inventory has."""
    names = inventory.sense.to_pylist()
    senses = {inventory.name(group): set(names[inventory.senses(group)]) for group in range(len(inventory.lemma))}
    return [spot for spot in spots if senses.get(spot.word, set()).issuperset(spot.senses)]


def find_weak_spots(
    inventory: Inventory, rows: Array, tally: Tally, rivalry: Rivalry | None, earlier: Sequence[WeakSpot]
) -> list[WeakSpot]:
    """The weak spots, the worst first. `rows` are by sense. What the round saw too little of keeps its `earlier`."""
    met = tally.outcomes.sum(axis=1)
    names = inventory.sense.to_pylist()
    spots = list[WeakSpot]()
    before = defaultdict(list)
    for each in still_listed(earlier, inventory):
        before[each.word].append(each)
    for group in np.argsort(-met, kind="stable").tolist():
        name = inventory.name(group)
        own = inventory.senses(group)
        if not met[group]:
            spots += before[name]
        elif inventory.sizes[group] > 1:
            counts = rows[own], tally.given[own], np.broadcast_to(tally.confidence, len(names))[own] / 10_000
            adapted = rivalry and rivalry[own]
            word = _Word(name, names[own], *counts, inventory.is_proper[own], adapted, inventory.custom)
            spots += [*word.spots(), *filter(word.cannot_judge, before[name])]
    return sorted(spots, key=lambda each: _KINDS.index(each.kind))
