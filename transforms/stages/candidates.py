"""From prepared text to files of candidates, with their features and the rules' votes. Only names are shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.run.manifest import CandidateFile, Shard
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.parts import TablePart, write_whole
from sensegrow.bootstrap.tasks.classes.candidates import with_columns, with_features, with_votes
from sensegrow.bootstrap.tasks.classes.featurising import Featurising, Waiting
from sensegrow.bootstrap.tasks.sentences.features import Featuriser
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme, sources_of
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.sentences.loading import load_text_rules
from sensegrow.rules.sentences.texts import TextRule, Texts

from .plumbing import Each, Spread, Stage, WithLoaded, write_receipt


@dataclass(frozen=True)
class ShardTask:
    shard: Shard
    path: str
    earlier: Sequence[CandidateFile] = ()


def _cut(number: int, task: ShardTask, plan: Featurising) -> tuple[ShardTask, pa.Table]:
    return task, plan.units(read_prepared(task.path))


@dataclass(eq=False)
class ReadTexts(Stage):
    """Gives each task with the table that `Units` makes of its shard. It starts a pipeline."""

    plan: Featurising
    tasks: Sequence[ShardTask]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        return begin | Each(self.tasks) | "Cut" >> beam.MapTuple(partial(_cut, plan=self.plan))


class _Featurer:
    """Loads the representations and the rules only if a piece needs them: `forget` runs no user's code."""

    def __init__(self, plan: Featurising) -> None:
        self._plan = plan

    @cached_property
    def _featuriser(self) -> Featuriser:
        return sources_of(self._plan.model).featuriser(Scheme.of(self._plan.model).name, spells=True)

    @cached_property
    def _rules(self) -> list[TextRule]:
        return load_text_rules(self._plan.model)

    def finish(self, waiting: Waiting) -> Iterator[CandidateFile]:
        plan = self._plan
        texts = waiting.part.read()
        errors = {}
        if "vote" not in texts.column_names:
            read = Texts(texts["text"].to_pylist(), texts["doc_id"].to_pylist())
            votes = [rule.votes(read) for rule in self._rules]
            errors = {rule.name: own.error for rule, own in zip(self._rules, votes, strict=True) if own.errors}
            texts = with_votes(texts, dict(enumerate(votes)))
        path = plan.path(waiting.name)
        if files.exists(path):  # from a job that was cut off
            texts = with_columns(texts, features=TablePart(path).read(["features"])["features"])
        elif "features" not in texts.column_names:
            texts = with_features(texts, self._featuriser)
        write_whole(texts.select(sorted(texts.column_names)), path)
        yield CandidateFile(waiting.name, waiting.shard, len(texts), plan.features, plan.votes, errors)


@dataclass(eq=False)
class Featurise(Stage):
    """Ask the rules and the representations once, for all the rounds. Each file leaves a receipt."""

    plan: Featurising
    receipts: str

    def expand(self, waiting: beam.PCollection) -> beam.PCollection:
        receipts = self.receipts
        spread = waiting | "Name" >> beam.Map(lambda each: (each.name, each)) | Spread()
        written = spread | beam.Values() | beam.ParDo(WithLoaded(partial(_Featurer, self.plan), _Featurer.finish))
        return written | "Report" >> beam.Map(lambda each: write_receipt(receipts, each.name, each))
