"""The stages that grow whole texts. Each starts a pipeline from a plan, and gives one small result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.rounds.asking.pool import merge_pools
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.parts import Part, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing import adapting, rounds
from sensegrow.bootstrap.tasks.sentences.growing.judge import Judge
from sensegrow.bootstrap.tasks.sentences.growing.plan import ClassPlan

from .plumbing import Each, Stage, WithLoaded
from .tournament import Pool, offered_to_pool

OFFERED = "offered"  # the folder of the plan's scratch in which each task leaves a file


@dataclass(eq=False)
class _Tasks(Stage):
    """`offer(loaded, number)` gives a table for each task. `last` gets few parts that are merged of them all."""

    plan: ClassPlan
    load: Callable[[], Any]
    offer: Callable[[Any, int], pa.Table | None]
    merge: Callable[[Iterable[pa.Table]], pa.Table | None]
    last: Callable[[list[Part]], Any]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        offer = self.offer
        last = self.last
        folder = files.join(self.plan.scratch, OFFERED)
        count = len(self.plan.tasks)
        tasks = begin | Each(range(count))
        work = WithLoaded(self.load, lambda loaded, task: offered_to_pool(offer(loaded, task[0]), folder, task[0]))
        merged = tasks | "Offer" >> beam.ParDo(work) | Pool(count, self.merge, self.plan.scratch)
        return merged | "Conclude" >> beam.ParDo(WithLoaded(lambda: None, lambda _, parts: [last(parts)]))


def on_a_sample(plan: ClassPlan, most: int, work: Callable[[ClassPlan, pa.Table | None], Model]) -> Stage:
    """Gives what one worker makes of at most so many candidates. Those that a teacher has answered come first."""
    merge = partial(adapting.sample_of, first=adapting.answered(plan.model)[0], most=most)

    def offer(_: None, number: int) -> pa.Table | None:
        return merge(read_parts(plan.tasks[number]))

    return _Tasks(plan, lambda: None, offer, merge, lambda parts: work(plan, merge(read_parts(parts))))


def one_round(plan: ClassPlan) -> Stage:
    """Gives the round's `Concluded`."""
    return _Tasks(plan, plan.judge, partial(rounds.offer, plan), plan.chooser.merge, partial(rounds.conclude, plan))


def find_doubts(plan: ClassPlan) -> Stage:
    """Score the candidates as the round would, and give the parts of a pool of those that it doubts most."""

    def offer(judge: Judge, number: int) -> pa.Table | None:
        files_judged = rounds.judged_files(judge, plan.tasks[number])
        return merge_pools(judge.doubted(judged, plan.random_seed) for judged in files_judged)

    return _Tasks(plan, plan.judge, offer, merge_pools, list)
