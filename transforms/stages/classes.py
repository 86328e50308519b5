"""The stage that learns from a sample of the candidates of a run of classes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.storage.parts import TablePart, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes import adapting
from sensegrow.bootstrap.tasks.classes.plan import ClassPlan

from .plumbing import Each, Stage, WithLoaded
from .tournament import Pool, offered_to_pool


@dataclass(eq=False)
class LearnFromSample(Stage):
    """Draw at most `most` candidates, and give the model that one worker makes of them. It starts a pipeline.

    The candidates that a teacher has answered are drawn first.
    """

    plan: ClassPlan
    most: int
    learn: Callable[[ClassPlan, pa.Table | None], Model]
    scratch: str

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        plan = self.plan
        learn = self.learn
        scratch = self.scratch
        merge = partial(adapting.sample_of, first=adapting.answered(plan.model)[0], most=self.most)

        def offer(_: None, shard: tuple[int, int]) -> list[tuple[int, TablePart]]:
            return offered_to_pool(merge(read_parts(plan.shards[shard[0]])), scratch, shard[0])

        def conclude(_: None, parts: list[TablePart]) -> list[Model]:
            return [learn(plan, merge(read_parts(parts)))]

        offered = begin | Each(range(len(plan.shards))) | "Offer" >> beam.ParDo(WithLoaded(lambda: None, offer))
        sample = offered | Pool(len(plan.shards), merge, plan.scratch)
        return sample | "Conclude" >> beam.ParDo(WithLoaded(lambda: None, conclude))
