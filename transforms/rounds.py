"""The stages of a round. Rows stay in files: an element is a shard's or a bucket's number, with a part of a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam

from bootstrap.inventory.inventory import BUCKETS
from bootstrap.rounds.plan import RoundPlan, Trained
from bootstrap.storage.parts import Part
from bootstrap.tagger import Tagger
from bootstrap.training import TrainingRows, dictionary_rows
from rules import load_tagger
from transforms.plumbing import Gather, Stage, WithLoaded

__all__ = ["CollectRows", "Retrain", "RoundPlan", "ScoreOccurrences", "SelectTopK", "ShareAcrossWords"]


def _score(taggers: list[Tagger], shard: tuple[int, list[Part]], plan: RoundPlan) -> Iterator[Any]:
    candidates, count = plan.score(taggers, *shard)
    yield from candidates
    yield beam.pvalue.TaggedOutput("occurrences", count)


@dataclass(eq=False)
class ScoreOccurrences(Stage):
    """Score every shard with the seeds, the classifier, the rules and the discourse.

    It starts a pipeline, and has two outputs: `candidates`, by bucket, and `occurrences`, a count for each shard.
    """

    plan: RoundPlan

    def expand(self, begin: beam.Pipeline) -> Any:
        plan = self.plan
        score = WithLoaded(lambda: plan.by_fold(load_tagger(plan.model)), partial(_score, plan=plan))
        shards = begin | "Earlier rows" >> beam.Create(plan.earlier_rows(), reshuffle=False) | Gather(len(plan.shards))
        return shards | "Score" >> beam.ParDo(score).with_outputs("occurrences", main="candidates")


@dataclass(eq=False)
class SelectTopK(Stage):
    """Keep the earlier rows that still hold, and the K most confident new ones of each sense. Gives them by shard."""

    plan: RoundPlan

    def expand(self, candidates: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        return (
            candidates
            | Gather(BUCKETS)
            | "Select" >> beam.FlatMapTuple(lambda bucket, parts: plan.select(bucket, parts))
        )


@dataclass(eq=False)
class CollectRows(Stage):
    """Fetch the text and the features of the chosen rows. Gives them by bucket."""

    plan: RoundPlan

    def expand(self, chosen: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        collect = WithLoaded(partial(load_tagger, plan.model), lambda tagger, shard: plan.collect(tagger, *shard))
        return chosen | Gather(len(plan.shards)) | "Collect" >> beam.ParDo(collect)


def _load_for_training(plan: RoundPlan) -> tuple[Tagger, TrainingRows]:
    tagger = plan.model.load_tagger()
    return tagger, dictionary_rows(plan.model.load_wordnet(), tagger.lexicon, tagger.language, tagger.inventory)


def _retrain(
    loaded: tuple[Tagger, TrainingRows], bucket: tuple[int, list[Part]], plan: RoundPlan
) -> Iterator[tuple[int, Trained]]:
    yield bucket[0], plan.retrain(*loaded, *bucket)


@dataclass(eq=False)
class Retrain(Stage):
    """Write each bucket's labels and train its models. Gives the names of the files, and the figures."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        retrain = WithLoaded(partial(_load_for_training, self.plan), partial(_retrain, plan=self.plan))
        return rows | Gather(BUCKETS) | "Train" >> beam.ParDo(retrain)


@dataclass(eq=False)
class ShareAcrossWords(Stage):
    """Fit, from all the rows, what related senses of different words have in common. Gives the file's name, or ""."""

    plan: RoundPlan

    def expand(self, rows: beam.PCollection) -> beam.PCollection:
        plan = self.plan
        share = WithLoaded(lambda: plan, lambda plan, together: [plan.share(together[1])])
        return rows | "As one" >> beam.MapTuple(lambda _, part: (0, part)) | Gather(1) | "Fit" >> beam.ParDo(share)
