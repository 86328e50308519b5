"""One round of bootstrapping, for any task that is grown.

    score (each shard) → select (each bucket) → collect (each shard) → retrain (each bucket)

Each stage reads files, writes files, and returns only their names and some counts. `transforms/stages/rounds.py` runs
the stages on Beam; a task supplies them as a `Growable`.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import pyarrow as pa

from ..core.arrays import Ints
from ..run.findings import FrozenWord, RuleFigures
from ..run.manifest import Figures, LabelSet
from ..run.state import RunState
from ..run.task import LoadTagger, task_of
from ..storage import files
from ..storage.parts import TablePart, write_parts
from ..tagging.tagger import Tagger
from .diagnostics import Tally
from .plan import RoundPlan
from .selection import COMPARED, TournamentMatch, read_selection

Plan = TypeVar("Plan", bound=RoundPlan)
Scorer = TypeVar("Scorer")
KeyedParts = list[
    tuple[int, TablePart]
]  # slices of a file, each with the number of the shard or bucket that it goes to


@dataclass(frozen=True)
class ScoredShard:
    """The result of scoring one shard."""

    candidates: KeyedParts  # its best rows, by bucket
    tally: Tally
    rules: list[RuleFigures] | None  # how each rule voted; None if there was nothing to vote on
    rejects: int = 0  # occurrences with no sense, or with one below the lowest confidence


@dataclass(frozen=True)
class Trained:
    """The result of retraining on one bucket's rows."""

    figures: Figures
    weights: str = ""  # the file of the weights trained on all its rows
    held_out: Sequence[str] = ()  # for each fold, the file of the weights trained without it
    labels: str = ""  # its Parquet file, if it has rows
    frozen: Sequence[FrozenWord] = ()  # the words that drifted in this round
    by_class: dict[str, int] = field(default_factory=dict)  # the rows of each class
    converged: bool = False  # whether the task finds that too few rows changed for another round to help


class Trainer(Protocol):
    """Retrains one bucket after another. A worker loads it once."""

    def retrain(self, bucket: int, parts: Sequence[TablePart]) -> Trained:
        """Write a bucket's rows as labels, and train on them."""


@dataclass(frozen=True)
class Growable(ABC, Generic[Plan, Scorer]):
    """A task's side of a round: how it scores its text, selects rows and trains on them."""

    plan: Plan
    shard_type: ClassVar[Any]  # of the plan's `shards`, by which a long list of them is stored
    selection_buckets: ClassVar[int] = 1  # that `score` partitions the candidates into
    needs_collecting: ClassVar[bool] = False  # whether candidates lack their text and features, to keep them small

    @staticmethod
    @abstractmethod
    def next_round(run: RunState, trust_rules: bool) -> RoundPlan:
        """Plan the next round of a run."""

    @abstractmethod
    def load_scorer(self, load_tagger: LoadTagger) -> Scorer:
        """Load all that scoring needs, once on each worker."""

    @abstractmethod
    def score(self, scorer: Scorer, shard: int, earlier: Sequence[TablePart]) -> ScoredShard:
        """Score a shard with models that have not trained on it. `earlier` has its rows of `earlier_selection`."""

    @abstractmethod
    def doubts(self, scorer: Scorer, shard: int) -> pa.Table | None:
        """Score a shard, and return its pool of questions for a teacher."""

    @abstractmethod
    def shortlist(self, candidates: Sequence[TablePart]) -> pa.Table | None:
        """Merge some shards' candidates, and drop those that cannot be selected whatever the others offer."""

    @abstractmethod
    def select(self, bucket: int, candidates: Sequence[TablePart]) -> KeyedParts:
        """Select a bucket's rows: by shard if they have yet to be collected, and else by bucket."""

    def collect(self, tagger: Tagger, shard: int, selected: Sequence[TablePart]) -> KeyedParts:
        """Add text and features to a shard's selected rows, and key them by bucket. Only if `needs_collecting`."""
        raise NotImplementedError

    def split(self, bucket_of_sense: Ints, number: int, rows: Sequence[TablePart]) -> KeyedParts:
        """Partition collected rows further. Only if the plan has more buckets than `selection_buckets`."""
        raise NotImplementedError

    @abstractmethod
    def load_trainer(self) -> Trainer:
        """Load all that retraining needs, once on each worker."""

    def thin(self, match: TournamentMatch, candidates: Sequence[TablePart]) -> pa.Table | None:
        """Shortlist the candidates of one match of the tournament. The first bucket's matches also sum the tallies."""
        if match.key == 0:
            self.plan.write_tally(self.plan.tally(match.level - 1, match.entrants), match.level, match.number)
        return self.shortlist(candidates)


def growable_of(plan: RoundPlan) -> Growable[Any, Any]:
    """Return the stages of a planned round, as its task does them."""
    growable: Growable[Any, Any] = pkgutil.resolve_name(task_of(plan.model).growable)(plan)
    return growable


def deal_earlier(plan: RoundPlan, path: str) -> KeyedParts:
    """Partition a file of the last round's selection by shard."""
    rows = read_selection(path)
    number = int(files.name_of(path).partition(".")[0])
    return write_parts(rows.select(COMPARED.names), rows["shard"].to_numpy(), plan.file("earlier", number))


def label_set(plan: RoundPlan, buckets: Sequence[Trained]) -> LabelSet:
    """Put the results of all the buckets together. Buckets with nothing to learn share one empty file of weights."""
    folds = zip(*(bucket.held_out for bucket in buckets), strict=True)
    return LabelSet(
        name=files.name_of(plan.folder),
        round=plan.number,
        files=tuple(bucket.labels for bucket in buckets if bucket.labels),
        figures=sum((bucket.figures for bucket in buckets), Figures()),
        held_out=tuple(tuple(dict.fromkeys(names)) for names in folds),
        buckets=plan.buckets,
    )
