"""The stages of a round, for any task. Rows stay in files: only their slices' names go through Beam."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.rounds import tournament
from sensegrow.bootstrap.rounds.asking.pool import merge_pools
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.round import Growable, Trained, Trainer, deal_earlier, growable_of
from sensegrow.bootstrap.rounds.selection import selection_files
from sensegrow.bootstrap.storage.parts import TablePart
from sensegrow.rules import load_tagger

from . import metrics
from .plumbing import Each, Gather, Spread, Stage, WithLoaded
from .tournament import Pool, Tournament, enter_match, offered_to_pool


def _selection_files(folder: str) -> list[tuple[int, str]]:
    return list(enumerate(selection_files(folder)))


def _score(scorer: Any, shard: tuple[int, list[TablePart]], growable: Growable[Any, Any]) -> Iterator[Any]:
    number, earlier = shard
    scored = growable.score(scorer, number, earlier)
    growable.plan.write_tally(scored.tally, 0, number)
    metrics.OCCURRENCES.inc(int(scored.tally.outcomes.sum()))
    metrics.REJECTS.inc(scored.rejects)
    yield from scored.candidates
    yield beam.pvalue.TaggedOutput("rules", (number, scored.rules))


def _retrain(trainer: Trainer, bucket: tuple[int, list[TablePart]]) -> Iterator[tuple[int, Trained]]:
    number, parts = bucket
    trained = trainer.retrain(number, parts)
    metrics.LABELS.inc(trained.figures.rows)
    yield number, trained


@dataclass(eq=False)
class ScoreOccurrences(Stage):
    """Score every shard with all the model's evidence: descriptions, the classifier, rules and the discourse.

    It starts a pipeline, and has two outputs: `candidates`, by bucket, and `rules`, how they voted in each shard.
    """

    plan: RoundPlan

    def _shards(self, begin: beam.Pipeline) -> beam.PCollection:
        """Pair the number of each shard with its rows of the last round's selection."""
        plan = self.plan
        if not plan.earlier_selection:
            return (
                begin | Each(range(len(plan.shards))) | "No earlier rows" >> beam.MapTuple(lambda shard, _: (shard, []))
            )
        folder = begin | beam.Create([plan.earlier_selection], reshuffle=False)
        paths = folder | "Earlier rows" >> beam.FlatMap(_selection_files) | Spread()
        dealt = paths | "By shard" >> beam.FlatMapTuple(lambda _, path: deal_earlier(plan, path))
        return dealt | Gather(len(plan.shards))

    def expand(self, begin: beam.Pipeline) -> Any:
        growable = growable_of(self.plan)
        score = WithLoaded(partial(growable.load_scorer, load_tagger), partial(_score, growable=growable))
        return self._shards(begin) | "Score" >> beam.ParDo(score).with_outputs("rules", main="candidates")


@dataclass(eq=False)
class SelectTopK(Stage):
    """Keep the earlier rows that still hold, and the K most confident new ones of each sense or class."""

    plan: RoundPlan

    def expand(self, candidates: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        return (
            candidates
            | Tournament(len(self.plan.shards), growable.thin, self.plan.scratch)
            | Gather(growable.selection_buckets)
            # Of a plain function or method, Beam would read all that it calls, to infer types.
            | "Select" >> beam.FlatMapTuple(partial(growable.select))
        )


@dataclass(eq=False)
class CollectRows(Stage):
    """Fetch the text and the features of the selected rows, if they lack them. Gives the rows by bucket."""

    plan: RoundPlan

    def expand(self, selected: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        if not growable.needs_collecting:
            return selected
        load = partial(load_tagger, self.plan.model)
        collect = WithLoaded(load, lambda tagger, shard: growable.collect(tagger, *shard))
        return selected | Gather(len(self.plan.shards)) | "Collect" >> beam.ParDo(collect)


def _bucket_of_each_sense(plan: RoundPlan) -> Ints:
    inventory = plan.model.load(INVENTORY)
    return inventory.bucket_among(plan.buckets)[inventory.sense_group]


@dataclass(eq=False)
class SplitBuckets(Stage):
    """Partition rows into all the plan's buckets, many shards at a time, to save requests to the store."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        load = partial(_bucket_of_each_sense, self.plan)
        split = WithLoaded(load, lambda buckets, lot: growable.split(buckets, *lot))
        lots = rows | "In lots" >> beam.Map(enter_match, fan_in=tournament.FAN_IN) | beam.GroupByKey()
        return lots | "Split" >> beam.ParDo(split)


@dataclass(eq=False)
class Retrain(Stage):
    """Write each bucket's labels and train its models. Gives the names of the files, and the figures."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        if self.plan.buckets > growable.selection_buckets:
            rows = rows | SplitBuckets(self.plan)
        return rows | Gather(self.plan.buckets) | "Train" >> beam.ParDo(WithLoaded(growable.load_trainer, _retrain))


@dataclass(eq=False)
class FindDoubts(Stage):
    """Score every shard as the round would, and give a pool of the most doubtful items. It starts a pipeline."""

    plan: RoundPlan
    scratch: str

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        growable = growable_of(self.plan)
        scratch = self.scratch
        shards = len(self.plan.shards)

        def offer(scorer: Any, shard: tuple[int, int]) -> list[tuple[int, TablePart]]:
            return offered_to_pool(growable.doubts(scorer, shard[0]), scratch, shard[0])

        doubt = WithLoaded(partial(growable.load_scorer, load_tagger), offer)
        return begin | Each(range(shards)) | "Doubt" >> beam.ParDo(doubt) | Pool(shards, merge_pools, scratch)
