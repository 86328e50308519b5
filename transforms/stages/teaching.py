"""Pick what a teacher is to be shown. The driver does the showing, so one machine needs the teacher."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.storage.parts import TablePart
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.senses.plan import SensePlan
from sensegrow.bootstrap.tasks.senses.teaching.checking import rows_to_check
from sensegrow.bootstrap.tasks.senses.teaching.excerpts import merge_excerpts
from sensegrow.bootstrap.tasks.senses.teaching.sampling import sample_sentences
from sensegrow.bootstrap.text.prepared import Prepared

from .plumbing import Gather, Stage, WithLoaded
from .rounds import ScoreOccurrences, SelectTopK
from .tournament import Pool, offered_to_pool


@dataclass(eq=False)
class SampleSentences(Stage):
    """Draw at most so many occurrences of prepared text, whose batches are named by the numbers below `shards`."""

    model: Model
    rates: Array | None
    most: int
    random_seed: int
    shards: int
    scratch: str

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        rates = self.rates
        most = self.most
        seed = self.random_seed
        scratch = self.scratch

        def sample(tagger: Tagger, batch: tuple[str, Prepared]) -> list[tuple[int, TablePart]]:
            return offered_to_pool(sample_sentences(tagger, batch[1], rates, most, seed), scratch, int(batch[0]))

        offered = prepared | "Sample" >> beam.ParDo(WithLoaded(self.model.without_encoder().load_tagger, sample))
        return offered | Pool(self.shards, partial(merge_excerpts, most=most), scratch)


@dataclass(eq=False)
class ProposeRows(Stage):
    """Choose rows as the round would, and give at most so many of them to check. It starts a pipeline."""

    plan: SensePlan
    most: int
    scratch: str

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        plan = self.plan
        most = self.most
        scratch = self.scratch

        def propose(tagger: Tagger, shard: tuple[int, list[TablePart]]) -> Iterator[tuple[int, TablePart]]:
            if shard[1]:
                yield from offered_to_pool(rows_to_check(plan, tagger, *shard, most), scratch, shard[0])

        chosen = (begin | ScoreOccurrences(plan)).candidates | SelectTopK(plan) | Gather(len(plan.shards))
        offered = chosen | "Propose" >> beam.ParDo(WithLoaded(plan.model.load_tagger, propose))
        return offered | Pool(len(plan.shards), partial(merge_excerpts, most=most), scratch)
