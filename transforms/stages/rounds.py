"""The Beam stages of a round of self-training: score, select, collect and retrain.

Rows stay in files, and only references to their slices (`TablePart`s) go through Beam.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.machine import release_memory
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.evidence.sharing import SHARED, SharedCounts, common_features
from sensegrow.bootstrap.rounds import selection
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.questions import merge_pools
from sensegrow.bootstrap.rounds.round import Growable, Trained, Trainer, deal_earlier, growable_of
from sensegrow.bootstrap.rounds.selection import selection_files
from sensegrow.bootstrap.storage.parts import TablePart
from sensegrow.bootstrap.tasks.senses import sharing
from sensegrow.bootstrap.tasks.senses.plan import SensePlan
from sensegrow.rules import load_tagger

from .plumbing import (
    LABEL_COUNTER,
    OCCURRENCE_COUNTER,
    REJECT_COUNTER,
    Distribute,
    Enumerate,
    Gather,
    Pool,
    Stage,
    Total,
    Tournament,
    WithLoaded,
    enter_match,
    offered_to_pool,
)


def _selection_files(folder: str) -> list[tuple[int, str]]:
    return list(enumerate(selection_files(folder)))


def _score(scorer: Any, shard: tuple[int, list[TablePart]], growable: Growable[Any, Any]) -> Iterator[Any]:
    number, earlier = shard
    scored = growable.score(scorer, number, earlier)
    growable.plan.write_tally(scored.tally, 0, number)
    OCCURRENCE_COUNTER.inc(int(scored.tally.outcomes.sum()))
    REJECT_COUNTER.inc(scored.rejects)
    yield from scored.candidates
    yield beam.pvalue.TaggedOutput("rules", (number, scored.rules))


def _retrain(trainer: Trainer, bucket: tuple[int, list[TablePart]]) -> Iterator[tuple[int, Trained]]:
    number, parts = bucket
    trained = trainer.retrain(number, parts)
    LABEL_COUNTER.inc(trained.figures.rows)
    yield number, trained


@dataclass(eq=False)
class ScoreOccurrences(Stage):
    """Score every shard with all the model's evidence: descriptions, classifier, rules and one sense per discourse.

    It starts a pipeline. The output `candidates` has scored rows, by bucket of words; `rules` has each shard's votes.
    """

    plan: RoundPlan

    def _shards(self, begin: beam.Pipeline) -> beam.PCollection:
        """Pair the number of each shard with the rows of that shard that the last round selected."""
        plan = self.plan
        if not plan.earlier_selection:
            shards = begin | Enumerate(range(len(plan.shards)))
            return shards | "No earlier rows" >> beam.MapTuple(lambda shard, _: (shard, []))
        folder = begin | beam.Create([plan.earlier_selection], reshuffle=False)
        paths = folder | "Earlier rows" >> beam.FlatMap(_selection_files) | Distribute()
        dealt = paths | "By shard" >> beam.FlatMapTuple(lambda _, path: deal_earlier(plan, path))
        return dealt | Gather(len(plan.shards))

    def expand(self, begin: beam.Pipeline) -> Any:
        growable = growable_of(self.plan)
        score = WithLoaded(partial(growable.load_scorer, load_tagger), partial(_score, growable=growable))
        return self._shards(begin) | "Score" >> beam.ParDo(score).with_outputs("rules", main="candidates")


@dataclass(eq=False)
class SelectTopK(Stage):
    """Select the earlier labels that are still valid, and the K most confident new ones of each sense or class."""

    plan: RoundPlan

    def expand(self, candidates: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        return (
            candidates
            | Tournament(len(self.plan.shards), growable.thin, self.plan.scratch)
            | Gather(growable.selection_buckets)
            # `partial` stops Beam's type inference, which would inspect everything that the method calls.
            | "Select" >> beam.FlatMapTuple(partial(growable.select))
        )


@dataclass(eq=False)
class CollectRows(Stage):
    """Fetch any missing text and features of the selected rows, and give the rows keyed by bucket (a set of words)."""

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
    """Repartition rows into the plan's finer buckets of words, many shards at a time, to save storage requests."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        load = partial(_bucket_of_each_sense, self.plan)
        split = WithLoaded(load, lambda buckets, group: growable.split(buckets, *group))
        groups = rows | "In lots" >> beam.Map(enter_match, fan_in=selection.FAN_IN) | beam.GroupByKey()
        return groups | "Split" >> beam.ParDo(split)


@dataclass(eq=False)
class Retrain(Stage):
    """For each bucket (a set of words), write its labels and train its models. Give its file names and statistics."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        growable = growable_of(self.plan)
        if self.plan.buckets > growable.selection_buckets:
            rows = rows | SplitBuckets(self.plan)
        return rows | Gather(self.plan.buckets) | "Train" >> beam.ParDo(WithLoaded(growable.load_trainer, _retrain))


@dataclass(eq=False)
class FindDoubts(Stage):
    """Start a pipeline that scores every shard, and collects the items most worth asking about in active learning."""

    plan: RoundPlan
    scratch: str

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        growable = growable_of(self.plan)
        scratch = self.scratch
        shards = len(self.plan.shards)

        def offer(scorer: Any, shard: tuple[int, int]) -> list[tuple[int, TablePart]]:
            return offered_to_pool(growable.doubts(scorer, shard[0]), scratch, shard[0])

        doubt = WithLoaded(partial(growable.load_scorer, load_tagger), offer)
        return begin | Enumerate(range(shards)) | "Doubt" >> beam.ParDo(doubt) | Pool(shards, merge_pools, scratch)


def _common_features(frequency: Any) -> Any:
    return None if frequency is None else common_features(frequency)


def _count_features(surveyed: TablePart, features: Any, plan: SensePlan) -> SharedCounts:
    release_memory()  # what retraining freed
    return sharing.count(len(plan.model.load(INVENTORY).sense), surveyed, features)


def _fit_shared_model(counted: Any, features: Any, plan: SensePlan) -> str:
    release_memory()
    with ONE_BLAS_THREAD:
        return sharing.share(plan, features, counted)


@dataclass(eq=False)
class ShareAcrossWords(Stage):
    """Fit, on all the labelled rows, a model of the features that related senses of different words share.

    It gives the name of the model's file, or "" if there is none. Only a run over all words fits one.
    """

    plan: SensePlan

    def _surveyed(self, rows: beam.PCollection) -> beam.PCollection:
        """Pair each file of labelled rows, newly selected or from earlier updates, with its feature frequencies."""
        plan = self.plan
        by_file = rows | "By file" >> beam.MapTuple(lambda _, part: (part.path, part)) | beam.GroupByKey()
        chosen = by_file | "Survey" >> beam.FlatMapTuple(partial(sharing.survey_chosen, plan))
        if plan.source is None:
            return chosen
        survey = WithLoaded(plan.carried, lambda carried, bucket: sharing.survey_carried(plan, carried, bucket[0]))
        carried = rows.pipeline | Enumerate(range(plan.source.buckets)) | "Survey carried" >> beam.ParDo(survey)
        return (chosen, carried) | beam.Flatten()

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        if not self.plan.settings.all_words:
            return rows.pipeline | beam.Create([self.plan.model.file(SHARED)], reshuffle=False)
        surveyed = self._surveyed(rows)
        frequency = surveyed | beam.Values() | "Sum frequencies" >> beam.CombineGlobally(Total())
        features = beam.pvalue.AsSingleton(frequency | "Common" >> beam.Map(_common_features))
        waiting = surveyed | "Names" >> beam.MapTuple(lambda part, _: (part.path, part)) | Distribute()
        counted = waiting | "Files" >> beam.Values() | "Count" >> beam.Map(_count_features, features, self.plan)
        total = counted | "Sum counts" >> beam.CombineGlobally(Total())
        return total | "Fit" >> beam.Map(_fit_shared_model, features, self.plan)
