"""One round of bootstrapping, for any task. A *bucket* is a share of the lemmas, which one worker retrains.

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
    """The result of retraining on the rows of one bucket, which is one worker's share of the lemmas."""

    figures: Figures
    weights: str = ""  # the file of the weights trained on all its rows
    held_out: Sequence[str] = ()  # for each fold, the file of the weights trained without it
    labels: str = ""  # its Parquet file, if it has rows
    frozen: Sequence[FrozenWord] = ()  # the words that drifted in this round
    by_class: dict[str, int] = field(default_factory=dict)  # the rows of each class
    converged: bool = False  # whether the task finds that too few rows changed for another round to help


class Trainer(Protocol):
    """Retrains the classifiers of one bucket of lemmas after another. A worker loads it once."""

    def retrain(self, bucket: int, parts: Sequence[TablePart]) -> Trained:
        """Write the selected rows of one bucket of lemmas, read from `parts`, as labels, and train on them."""


@dataclass(frozen=True)
class Growable(ABC, Generic[Plan, Scorer]):
    """The stages that a task implements for a round: scoring its text, selecting rows and training on them."""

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
        """Score a shard with models that have not trained on it, and return its candidate rows and counts.

        `earlier` has the rows that the last round selected from this shard, which are scored again.
        """

    @abstractmethod
    def doubts(self, scorer: Scorer, shard: int) -> pa.Table | None:
        """Score a shard, and return a table of the candidate questions that a teacher could be asked about it."""

    @abstractmethod
    def shortlist(self, candidates: Sequence[TablePart]) -> pa.Table | None:
        """Merge some shards' candidate rows, and drop those that cannot be selected whatever other shards offer."""

    @abstractmethod
    def select(self, bucket: int, candidates: Sequence[TablePart]) -> KeyedParts:
        """Select the round's rows for one bucket of lemmas, and return them as slices of a file.

        The slices are keyed by shard if the rows still lack their text and features, and else by bucket.
        """

    def collect(self, tagger: Tagger, shard: int, selected: Sequence[TablePart]) -> KeyedParts:
        """Add text and features to a shard's selected rows, and return them keyed by bucket of lemmas.

        It is called only if `needs_collecting`.
        """
        raise NotImplementedError

    def split(self, bucket_of_sense: Ints, number: int, rows: Sequence[TablePart]) -> KeyedParts:
        """Repartition selected rows into the buckets that retrain them, which `bucket_of_sense` gives.

        It is called only if the plan has more buckets than `selection_buckets`. `number` names the output file.
        """
        raise NotImplementedError

    @abstractmethod
    def load_trainer(self) -> Trainer:
        """Load all that retraining needs, once on each worker."""

    def thin(self, match: TournamentMatch, candidates: Sequence[TablePart]) -> pa.Table | None:
        """Merge and prune the candidate rows at one node of the tree that merges the shards' results.

        The nodes of the first bucket's tree also sum and store their children's counts of the tagger's decisions.
        """
        if match.key == 0:
            self.plan.write_tally(self.plan.tally(match.level - 1, match.entrants), match.level, match.number)
        return self.shortlist(candidates)


def growable_of(plan: RoundPlan) -> Growable[Any, Any]:
    """Return the object that implements the stages of a planned round for the plan's task."""
    growable: Growable[Any, Any] = pkgutil.resolve_name(task_of(plan.model).growable)(plan)
    return growable


def deal_earlier(plan: RoundPlan, path: str) -> KeyedParts:
    """Split one file of the rows that the last round selected by corpus shard, and return the parts keyed by shard."""
    rows = read_selection(path)
    number = int(files.name_of(path).partition(".")[0])
    return write_parts(rows.select(COMPARED.names), rows["shard"].to_numpy(), plan.file("earlier", number))


def label_set(plan: RoundPlan, buckets: Sequence[Trained]) -> LabelSet:
    """Combine the results of retraining each bucket of lemmas into one record of the round's labels and weights.

    Buckets with nothing to learn share one empty file of weights, which is listed once.
    """
    folds = zip(*(bucket.held_out for bucket in buckets), strict=True)
    return LabelSet(
        name=files.name_of(plan.folder),
        round=plan.number,
        files=tuple(bucket.labels for bucket in buckets if bucket.labels),
        figures=sum((bucket.figures for bucket in buckets), Figures()),
        held_out=tuple(tuple(dict.fromkeys(names)) for names in folds),
        buckets=plan.buckets,
    )
