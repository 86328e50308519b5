"""What scoring notices beside the senses: how each rule votes, and where the tagger abstains.

Name the uses that fit no sense, so that the user can add one for them.

Find where growing did not work: senses that starved, words that collapsed, and senses that cannot be told apart.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from ..analysis.keywords import keywords_of_senses
from ..core.arrays import Array
from ..core.reporter import amount
from ..evidence.model_parts import LEXICON, WORD_STATISTICS
from ..evidence.votes import LearnedWeights, Votes
from ..inventory.inventory import OTHER, Inventory
from ..run.findings import EXAMPLES_OF_A_RULE, RuleExample, RuleFigures, WeakSpot, WithheldWord
from ..run.manifest import WELL_COVERED
from ..tagging.decisions import Abstention, Decisions
from ..tagging.model import Model

# A word is listed if this share of its occurrences is withheld, and this many; the commonest words first.
_COMMON_SHARE = 0.2
_FEWEST_WITHHELD = 2
_MOST_LISTED = 500
# The same for a user's list, which can be mended.
_OF_USERS_SHARE = 0.05
_FEWEST_OF_USERS = 5


Quote = Callable[[Array], tuple[list[str], list[int], list[int]]]  # gives some occurrences' texts, starts and ends


def _examples(votes: Votes, quote: Quote, ids: Array, decided: Decisions, inventory: Inventory) -> list[RuleExample]:
    """Examples of a rule's votes: those with the lowest ids, which are a random sample."""
    own = ids[votes.row]
    chosen = np.sort(np.argpartition(own, min(EXAMPLES_OF_A_RULE, len(own)) - 1)[:EXAMPLES_OF_A_RULE])
    rows = votes.row[chosen]
    texts, start, end = quote(rows)
    senses = (inventory.sense.take(each).to_pylist() for each in (votes.sense[chosen], decided.sense[rows]))
    return list(map(RuleExample, (f"{each:016x}" for each in own[chosen].tolist()), texts, start, end, *senses))


def rule_figures(
    weights: dict[str, float],
    votes: Sequence[Votes],
    quote: Quote,
    ids: Array,
    decided: Decisions,
    inventory: Inventory,
) -> list[RuleFigures]:
    voters = np.zeros(len(ids), np.int32)
    lowest = np.full(len(ids), len(inventory.sense))
    highest = np.full(len(ids), -1)
    for each in votes:
        voters[each.row] += 1
        lowest[each.row] = np.minimum(lowest[each.row], each.sense)
        highest[each.row] = np.maximum(highest[each.row], each.sense)
    return [
        RuleFigures(
            name,
            weight,
            votes=len(each.row),
            overlap=int((voters[each.row] > 1).sum()),
            conflict=int((lowest[each.row] != highest[each.row]).sum()),
            followed=int((decided.sense[each.row] == each.sense).sum()),
            errors=each.errors,
            error=each.error,
            examples=_examples(each, quote, ids, decided, inventory) if len(each.row) else [],
        )
        for (name, weight), each in zip(weights.items(), votes, strict=True)
    ]


def add_figures(some: Sequence[RuleFigures], others: Sequence[RuleFigures]) -> list[RuleFigures]:
    """Each rule's figures in two texts together."""
    return [one + other for one, other in zip(some, others, strict=True)]


def sum_of_figures(by_shard: Iterable[Sequence[RuleFigures]], learned: LearnedWeights | None) -> list[RuleFigures]:
    """Each rule's figures in all the text, with its reliability if its weight is a learned one."""
    right = learned.right if learned else {}
    return [replace(each, reliability=right.get(each.name)) for each in reduce(add_figures, list(by_shard) or [[]])]


@dataclass(frozen=True)
class Tally:
    given: Array  # (senses,) how often each was the decision, however doubtful
    outcomes: Array  # (groups, kinds of `Abstention`)
    confidence: Array | int = 0  # (senses,) the sum over those decisions, in ten-thousandths: integers add up exactly

    @staticmethod
    def of(groups: Array, decided: Decisions, inventory: Inventory) -> "Tally":
        answered = decided.abstention == Abstention.NONE
        senses = len(inventory.sense)
        given = decided.sense[answered]
        sure = np.rint(decided.confidence[answered] * 10_000)
        cells = groups.astype(np.int64) * len(Abstention) + decided.abstention
        outcomes = np.bincount(cells, minlength=len(inventory.lemma) * len(Abstention)).reshape(-1, len(Abstention))
        return Tally(np.bincount(given, None, senses), outcomes, np.bincount(given, sure, senses).astype(np.int64))

    @staticmethod
    def empty(inventory: Inventory) -> "Tally":
        """Return the tally of no occurrences."""
        return Tally.of(np.zeros(0, np.int64), Decisions.blank(0), inventory)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.given + other.given, self.outcomes + other.outcomes, self.confidence + other.confidence)

    def withheld(self, inventory: Inventory) -> list[WithheldWord]:
        total = self.outcomes.sum(axis=1)
        withheld = total - self.outcomes[:, Abstention.NONE]
        share, fewest = (_OF_USERS_SHARE, _FEWEST_OF_USERS) if inventory.custom else (_COMMON_SHARE, _FEWEST_WITHHELD)
        groups = np.flatnonzero(withheld >= np.maximum(share * total, fewest))
        return [
            WithheldWord(inventory.name(group), int(total[group]), *self.outcomes[group, Abstention.NAME :].tolist())
            for group in groups[np.argsort(-withheld[groups], kind="stable")[:_MOST_LISTED]]
        ]


_KEYWORDS = 5
_SIDE = 150  # characters


def with_keywords(withheld: Sequence[WithheldWord], lines: pa.Table, model: Model) -> list[WithheldWord]:
    """The words with what tells their unlisted uses from their others.

    `lines` has the `text`, `start` and `end` of some uses, their `word` as a place in `withheld`, and `is_unlisted`.
    """
    spans = zip(*(lines[name].to_pylist() for name in ("text", "start", "end")), strict=True)
    sides = [(text[:start][-_SIDE:], text[start:end], text[end : end + _SIDE]) for text, start, end in spans]
    kind = 2 * lines["word"].to_numpy() + lines["is_unlisted"].to_numpy()
    words = np.repeat(np.arange(len(withheld)), 2)
    vectors = model.load(WORD_STATISTICS).vectors
    keywords = keywords_of_senses(sides, kind, words, model.load(LEXICON), vectors, _KEYWORDS)
    return [replace(word, keywords=own) for word, own in zip(withheld, keywords[1::2], strict=True)]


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
