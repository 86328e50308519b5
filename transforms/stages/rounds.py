"""The stages of a round. Rows stay in files: an element is a shard's or a bucket's number, with a part of a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.rounds import tournament
from sensegrow.bootstrap.storage.parts import Part
from sensegrow.bootstrap.tasks.senses import choosing
from sensegrow.bootstrap.tasks.senses.earlier import selection_files
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan
from sensegrow.bootstrap.tasks.senses.retraining import Retrainer, Trained
from sensegrow.bootstrap.tasks.senses.scoring import Scorer
from sensegrow.rules import load_tagger

from . import metrics
from .plumbing import Gather, Spread, Stage, WithLoaded
from .tournament import Tournament, enter_match


def _files_of(earlier_round: str) -> list[tuple[int, str]]:
    return list(enumerate(selection_files(earlier_round)))


def _score(scorer: Scorer, shard: tuple[int, list[Part]], plan: RoundPlan) -> Iterator[Any]:
    candidates, scored = choosing.score(plan, scorer, *shard)
    metrics.OCCURRENCES.inc(int(scored.tally.outcomes.sum()))
    metrics.REJECTS.inc(scored.rejects)
    yield from candidates
    yield beam.pvalue.TaggedOutput("rules", (shard[0], scored.rules))


def _retrain(retrainer: Retrainer, bucket: tuple[int, list[Part]]) -> Iterator[tuple[int, Trained]]:
    trained = retrainer.retrain(*bucket)
    metrics.LABELS.inc(trained.figures.rows)
    yield bucket[0], trained


@dataclass(eq=False)
class ScoreOccurrences(Stage):
    """Score every shard with the gloss model, the classifier, the rules and the discourse.

    It starts a pipeline, and has two outputs: `candidates`, by bucket, and `rules`, how they voted in each shard.
    """

    plan: RoundPlan

    def expand(self, begin: beam.Pipeline) -> Any:
        plan = self.plan
        score = WithLoaded(lambda: choosing.load_scorer(plan, load_tagger(plan.model)), partial(_score, plan=plan))
        earlier = begin | beam.Create([plan.earlier], reshuffle=False) | "Earlier rows" >> beam.FlatMap(_files_of)
        dealt = earlier | Spread() | "By shard" >> beam.FlatMapTuple(lambda _, path: choosing.deal_earlier(plan, path))
        shards = dealt | Gather(len(plan.shards))
        return shards | "Score" >> beam.ParDo(score).with_outputs("rules", main="candidates")


@dataclass(eq=False)
class SelectTopK(Stage):
    """Keep the earlier rows that still hold, and the K most confident new ones of each sense. Gives them by shard."""

    plan: RoundPlan

    def expand(self, candidates: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        return (
            candidates
            | Tournament(len(plan.shards), partial(choosing.thin, plan), plan.scratch)
            | Gather(BUCKETS)
            | "Select" >> beam.FlatMapTuple(partial(choosing.choose, plan))  # of a lambda, Beam would read all it calls
        )


@dataclass(eq=False)
class CollectRows(Stage):
    """Fetch the text and the features of the chosen rows. Gives them by bucket."""

    plan: RoundPlan

    def expand(self, chosen: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        collect = WithLoaded(
            partial(load_tagger, plan.model), lambda tagger, shard: choosing.collect(plan, tagger, *shard)
        )
        return chosen | Gather(len(plan.shards)) | "Collect" >> beam.ParDo(collect)


def _bucket_of_each_sense(plan: RoundPlan) -> Array:
    inventory = plan.model.load_inventory()
    return inventory.bucket_among(plan.buckets)[inventory.sense_group]


@dataclass(eq=False)
class SplitBuckets(Stage):
    """Deal rows into all the plan's buckets, many shards at a time. Each shard's would take a request for each."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        split = WithLoaded(
            partial(_bucket_of_each_sense, plan), lambda buckets, lot: choosing.split(plan, buckets, *lot)
        )
        lots = rows | "In lots" >> beam.Map(enter_match, fan_in=tournament.FAN_IN) | beam.GroupByKey()
        return lots | "Split" >> beam.ParDo(split)


@dataclass(eq=False)
class Retrain(Stage):
    """Write each bucket's labels and train its models. Gives the names of the files, and the figures."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        rows = rows | SplitBuckets(plan) if plan.buckets > BUCKETS else rows
        return rows | Gather(plan.buckets) | "Train" >> beam.ParDo(WithLoaded(partial(Retrainer, plan), _retrain))
