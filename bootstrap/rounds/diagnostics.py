"""Compute the diagnostics of a bootstrapping round, which the manifest stores as `Findings`.

They are how each rule votes, where the tagger abstains, and the weak spots: senses with too few rows, words that
collapsed into one sense, and senses that cannot be told apart.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from ..analysis.keywords import keywords_of_senses
from ..core.arrays import Floats, Ints, Mask
from ..core.reporter import amount
from ..evidence.model_parts import LEXICON, WORD_STATISTICS
from ..evidence.votes import LearnedWeights, Votes
from ..inventory.inventory import OTHER, Inventory
from ..run.findings import EXAMPLES_OF_A_RULE, RuleExample, RuleFigures, WeakSpot, WithheldWord
from ..run.manifest import WELL_COVERED
from ..tagging.decisions import Abstention, Decisions
from ..tagging.model import Model

# A word is reported if the tagger abstains on this share of its occurrences, and on this many.
_WITHHELD_SHARE = 0.2
_MIN_WITHHELD = 2
# The same for a user's inventory, which can be mended.
_CUSTOM_WITHHELD_SHARE = 0.05
_CUSTOM_MIN_WITHHELD = 5
_MAX_WITHHELD_WORDS = 500
_KEYWORDS = 5  # of a word's unlisted uses
_KEYWORD_WINDOW = 150  # characters on either side

_KINDS = "collapsed", "confused", "starved", "doubtful"  # of weak spot, the worst first
_MANY_ROWS = 100  # if a word has so many, a sense with only a few is starved too
_COLLAPSED_SHARE = 0.95  # of a word's rows, in one sense
_DOUBTFUL_PRECISION = 0.6
_CONFUSED_SIMILARITY = 0.55  # chosen on four-words and the coarse corpus

Quoter = Callable[[Ints], tuple[list[str], list[int], list[int]]]  # gives some occurrences' texts, starts and ends


def _examples(votes: Votes, quote: Quoter, ids: Ints, decided: Decisions, inventory: Inventory) -> list[RuleExample]:
    """Return a few occurrences that a rule voted on, with their text. Taking the lowest ids samples at random."""
    vote_ids = ids[votes.row]
    chosen = np.sort(np.argpartition(vote_ids, min(EXAMPLES_OF_A_RULE, len(vote_ids)) - 1)[:EXAMPLES_OF_A_RULE])
    rows = votes.row[chosen]
    texts, start, end = quote(rows)
    hex_ids = [f"{vote_id:016x}" for vote_id in vote_ids[chosen].tolist()]
    voted_senses = inventory.sense.take(votes.sense[chosen]).to_pylist()
    decided_senses = inventory.sense.take(decided.sense[rows]).to_pylist()
    return list(map(RuleExample, hex_ids, texts, start, end, voted_senses, decided_senses))


def rule_figures(
    weights: dict[str, float],
    votes: Sequence[Votes],
    quote: Quoter,
    ids: Ints,
    decided: Decisions,
    inventory: Inventory,
) -> list[RuleFigures]:
    """Count each rule's votes in one text, and its overlaps and conflicts with other rules.

    `votes` are in the order of `weights`, which is keyed by rule name. `ids` and `decided` have each occurrence's id
    and final decision, and `quote` fetches the text of examples.
    """
    voters = np.zeros(len(ids), np.int32)
    lowest = np.full(len(ids), len(inventory.sense))
    highest = np.full(len(ids), -1)
    for rule_votes in votes:
        voters[rule_votes.row] += 1
        lowest[rule_votes.row] = np.minimum(lowest[rule_votes.row], rule_votes.sense)
        highest[rule_votes.row] = np.maximum(highest[rule_votes.row], rule_votes.sense)
    return [
        RuleFigures(
            name,
            weight,
            votes=len(rule_votes.row),
            overlap=int((voters[rule_votes.row] > 1).sum()),
            conflict=int((lowest[rule_votes.row] != highest[rule_votes.row]).sum()),
            followed=int((decided.sense[rule_votes.row] == rule_votes.sense).sum()),
            errors=rule_votes.errors,
            error=rule_votes.error,
            examples=_examples(rule_votes, quote, ids, decided, inventory) if len(rule_votes.row) else [],
        )
        for (name, weight), rule_votes in zip(weights.items(), votes, strict=True)
    ]


def add_figures(some: Sequence[RuleFigures], others: Sequence[RuleFigures]) -> list[RuleFigures]:
    """Add the rules' vote counts in one text to those in another, rule by rule."""
    return [one + other for one, other in zip(some, others, strict=True)]


def sum_of_figures(by_shard: Iterable[Sequence[RuleFigures]], learned: LearnedWeights | None) -> list[RuleFigures]:
    """Sum each rule's vote counts over the shards, and attach its estimated accuracy if its weight was learned."""
    right = learned.right if learned else {}
    return [replace(rule, reliability=right.get(rule.name)) for rule in reduce(add_figures, list(by_shard) or [[]])]


@dataclass(frozen=True)
class Tally:
    """Counts of the tagger's decisions in some text, which add up over shards."""

    given: Ints  # (senses,) the occurrences that each won, at any confidence
    outcomes: Ints  # (groups, kinds of `Abstention`)
    confidence: Ints | int = 0  # (senses,) the sum over those decisions, in ten-thousandths: integers add up exactly

    @staticmethod
    def of(groups: Ints, decided: Decisions, inventory: Inventory) -> "Tally":
        answered = decided.abstention == Abstention.NONE
        senses = len(inventory.sense)
        given = decided.sense[answered]
        confidence = np.rint(decided.confidence[answered] * 10_000)
        cells = groups.astype(np.int64) * len(Abstention) + decided.abstention
        outcomes = np.bincount(cells, minlength=len(inventory.lemma) * len(Abstention)).reshape(-1, len(Abstention))
        return Tally(
            np.bincount(given, None, senses), outcomes, np.bincount(given, confidence, senses).astype(np.int64)
        )

    @staticmethod
    def empty(inventory: Inventory) -> "Tally":
        """Return the tally of no occurrences."""
        return Tally.of(np.zeros(0, np.int64), Decisions.blank(0), inventory)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.given + other.given, self.outcomes + other.outcomes, self.confidence + other.confidence)

    def withheld(self, inventory: Inventory) -> list[WithheldWord]:
        """List the words on which the tagger often abstains, those with the most abstentions first."""
        total = self.outcomes.sum(axis=1)
        withheld = total - self.outcomes[:, Abstention.NONE]
        share, fewest = (
            (_CUSTOM_WITHHELD_SHARE, _CUSTOM_MIN_WITHHELD) if inventory.custom else (_WITHHELD_SHARE, _MIN_WITHHELD)
        )
        groups = np.flatnonzero(withheld >= np.maximum(share * total, fewest))
        return [
            WithheldWord(inventory.name(group), int(total[group]), *self.outcomes[group, Abstention.NAME :].tolist())
            for group in groups[np.argsort(-withheld[groups], kind="stable")[:_MAX_WITHHELD_WORDS]]
        ]


def with_keywords(withheld: Sequence[WithheldWord], lines: pa.Table, model: Model) -> list[WithheldWord]:
    """Give each word that the tagger often abstains on the keywords typical of its uses that fit no listed sense.

    `lines` has the `text`, `start` and `end` of some uses, their `word` as an index into `withheld`, and `is_unlisted`.
    """
    spans = zip(*(lines[name].to_pylist() for name in ("text", "start", "end")), strict=True)
    sides = [
        (text[:start][-_KEYWORD_WINDOW:], text[start:end], text[end : end + _KEYWORD_WINDOW])
        for text, start, end in spans
    ]
    kind = 2 * lines["word"].to_numpy() + lines["is_unlisted"].to_numpy()
    words = np.repeat(np.arange(len(withheld)), 2)
    vectors = model.load(WORD_STATISTICS).vectors
    keywords = keywords_of_senses(sides, kind, words, model.load(LEXICON), vectors, _KEYWORDS)
    return [replace(word, keywords=of_unlisted) for word, of_unlisted in zip(withheld, keywords[1::2], strict=True)]


@dataclass(frozen=True)
class Rivalry:
    """Whether the corpus uses each sense, and which other it is most confused with. Each array is (senses,)."""

    attested: Mask  # whether there is any sign that the corpus uses it
    rival: Ints  # the index, within its word, of the most similar sense
    similarity: Floats  # the similarity to that rival, from 0 to 1

    def __getitem__(self, senses: slice) -> "Rivalry":
        return Rivalry(self.attested[senses], self.rival[senses], self.similarity[senses])


@dataclass(frozen=True)
class _WordOutcome:
    """A round's counts for one word, with tests for scarce or unreliable labels. Each array is (senses,)."""

    name: str
    senses: list[str]
    rows: Ints
    given: Ints
    confidence: Floats  # summed over the occurrences that the sense won
    proper: Mask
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
        if total >= WELL_COVERED and self.rows[top] >= _COLLAPSED_SHARE * total:
            problem = f"{self.senses[top]} has {self.rows[top]:,} of its {total:,} rows"
            may_be_name = (
                bool(self.name) and OTHER in self.senses and self.senses[top] != OTHER and not self.proper[top]
            )
            next_step = "if it is a name, set proper to yes; or " if may_be_name else "unless the corpus is so, "
            yield self._spot("collapsed", [top], problem, next_step + self._review)

    def _confused(self) -> Iterator[WeakSpot]:
        if self.rivalry is not None and self.given.sum() >= WELL_COVERED:
            confused = np.flatnonzero(self.rivalry.similarity >= _CONFUSED_SIMILARITY).tolist()
            for one, other in sorted({tuple(sorted((sense, int(self.rivalry.rival[sense])))) for sense in confused}):
                if self.given[[one, other]].sum() >= WELL_COVERED:
                    problem = f"{self.senses[one]} and {self.senses[other]} cannot be told apart"
                    yield self._spot("confused", [one, other], problem, "give each a cue of its own, or merge them")

    def _starved_or_doubtful(self, sense: int) -> Iterator[WeakSpot]:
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
        elif precision is not None and precision < _DOUBTFUL_PRECISION and self.given[sense] >= WELL_COVERED:
            yield self._spot("doubtful", [sense], f"{name} is often wrong", self._review)

    def cannot_judge(self, spot: WeakSpot) -> bool:
        """Tell whether this round scored too few occurrences to confirm or clear an earlier round's warning."""
        given = sum(self.given[self.senses.index(name)] for name in spot.senses)
        return spot.kind in ("confused", "doubtful") and given < WELL_COVERED

    def spots(self) -> Iterator[WeakSpot]:
        yield from self._collapsed()
        yield from self._confused()
        for sense in range(len(self.senses)):
            yield from self._starved_or_doubtful(sense)


def still_listed(spots: Sequence[WeakSpot], inventory: Inventory) -> list[WeakSpot]:
    """Keep the warnings about weak labels whose word and senses are still in the inventory."""
    names = inventory.sense.to_pylist()
    senses = {inventory.name(group): set(names[inventory.senses(group)]) for group in range(len(inventory.lemma))}
    return [spot for spot in spots if senses.get(spot.word, set()).issuperset(spot.senses)]


def find_weak_spots(
    inventory: Inventory, rows: Ints, tally: Tally, rivalry: Rivalry | None, earlier: Sequence[WeakSpot]
) -> list[WeakSpot]:
    """List the senses whose labels are scarce or unreliable after a round, the worst first.

    `rows` counts each sense's labels. An `earlier` finding stays if the round saw too little of its word to judge it.
    """
    occurrences = tally.outcomes.sum(axis=1)
    names = inventory.sense.to_pylist()
    spots = list[WeakSpot]()
    earlier_by_word = defaultdict(list)
    for spot in still_listed(earlier, inventory):
        earlier_by_word[spot.word].append(spot)
    for group in np.argsort(-occurrences, kind="stable").tolist():
        name = inventory.name(group)
        senses = inventory.senses(group)
        if not occurrences[group]:
            spots += earlier_by_word[name]
        elif inventory.sizes[group] > 1:
            word = _WordOutcome(
                name=name,
                senses=names[senses],
                rows=rows[senses],
                given=tally.given[senses],
                confidence=np.broadcast_to(tally.confidence, len(names))[senses] / 10_000,
                proper=inventory.is_proper[senses],
                rivalry=rivalry[senses] if rivalry else None,
                can_be_described=inventory.custom,
            )
            spots += [*word.spots(), *filter(word.cannot_judge, earlier_by_word[name])]
    return sorted(spots, key=lambda spot: _KINDS.index(spot.kind))
