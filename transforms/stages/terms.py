"""The pass of a terminology's run over its corpus: link each shard, write its labels, and add up what it teaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.run.manifest import Figures
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.terms.linking import NAME_INDEX, Linker
from sensegrow.bootstrap.tasks.terms.sample import MatchSampler
from sensegrow.bootstrap.tasks.terms.similar import commonest, count_phrases
from sensegrow.bootstrap.tasks.terms.survey import SAMPLE, STATISTICS, CorpusSurvey, store_table
from sensegrow.bootstrap.text.prepared import Prepared

from .plumbing import Stage, Total, WithLoaded, count_rows, write_receipt


@dataclass(frozen=True)
class Surveyed:
    """The result of a pass: the figures of its labels, and the names of its files in the model's folder."""

    model: Model  # that it labelled with
    figures: Figures
    statistics: str
    sample: str


@dataclass(frozen=True)
class TermPass:
    """What the workers need for one pass."""

    model: Model
    answered: Sequence[int]  # the ids of the questions that have answers
    random_seed: int
    min_confidence: float
    keep: Sequence[str]
    labels: str  # the folder to write them to, or "" for none
    progress: str  # a folder that gets a file for each shard

    def load(self) -> tuple[Linker, MatchSampler]:
        linker = Linker.load(self.model, self.model.round)
        answered = np.array(list(self.answered), np.uint64)
        return linker, MatchSampler.of(linker.scorer.evidence.statistics, answered, self.random_seed)

    def survey(self, loaded: tuple[Linker, MatchSampler], shard: tuple[str, Prepared]) -> Iterator[CorpusSurvey]:
        linker, sampler = loaded
        name, text = shard
        links = linker.link(text)
        rows = np.flatnonzero(links.is_mention & (links.confidence.round(4) >= self.min_confidence))
        if self.labels:
            table = linker.table(links, rows, self.keep)
            count_rows(table)
            write_labels(table, files.join(self.labels, f"bucket-{name}.parquet"))
        write_receipt(self.progress, name, len(rows))
        yield CorpusSurvey.of(linker, links, rows, sampler)

    def store(self, survey: CorpusSurvey) -> Surveyed:
        folder = self.model.folder
        statistics = bundles.store(survey.statistics, folder, STATISTICS)
        return Surveyed(self.model, survey.figures, statistics, store_table(survey.sample, folder, SAMPLE))


@dataclass(eq=False)
class SurveyMentions(Stage):
    """Reduce shards of prepared text, of which there is at least one, to a `Surveyed`."""

    plan: TermPass

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        surveys = prepared | "Link" >> beam.ParDo(WithLoaded(self.plan.load, self.plan.survey))
        return surveys | beam.CombineGlobally(Total()) | "Store" >> beam.Map(self.plan.store)


@dataclass(eq=False)
class CountPhrases(Stage):
    """Reduce shards of prepared text to a sorted list of their commonest phrases that may be like a name."""

    model: Model

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        count = WithLoaded(partial(self.model.load, NAME_INDEX), lambda index, shard: [count_phrases(shard[1], index)])
        counts = prepared | "Count" >> beam.ParDo(count) | beam.CombineGlobally(Total())
        return counts | "Keep" >> beam.Map(lambda total: sorted(commonest(total)))
