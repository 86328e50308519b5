"""The Beam stage that writes a multi-label run's labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.parts import read_parts
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.tasks.classes.candidates import GivenFeatures
from sensegrow.bootstrap.tasks.classes.plan import ClassPlan
from sensegrow.bootstrap.tasks.multilabel.labelling import CandidateLabeller, LabelCounts

from .plumbing import Enumerate, Stage, Total, WithLoaded, write_receipt


def label_files(plan: ClassPlan) -> tuple[str, ...]:
    """Return the names of the Parquet files: one for each shard, and the last for the texts that a person decided."""
    return tuple(f"bucket-{number:06}.parquet" for number in range(len(plan.shards) + 1))


def _label_shard(labeller: CandidateLabeller, shard: tuple[int, int], plan: ClassPlan) -> Iterator[LabelCounts]:
    number = shard[0]
    keep = plan.settings.corpus.keep
    is_given = number == len(plan.shards)
    if is_given:
        parts = iter([labeller.label_given(GivenFeatures.load(plan.model, plan.given))])
    else:
        parts = map(labeller.label, read_parts(plan.shards[number]))
    tables = []
    for labelled in parts:
        tables.append(labeller.table(labelled, plan.settings.min_confidence, keep))
        yield labeller.counts(labelled, tables[-1], 0 if is_given else len(labelled.texts))
    write_labels(pa.concat_tables(tables), files.join(plan.folder, "labels", label_files(plan)[number]))
    write_receipt(files.join(plan.scratch, "labelled"), f"{number:06}", number)


@dataclass(eq=False)
class LabelCandidates(Stage):
    """Start a pipeline that labels all a run's texts, writes the rows to the plan's folder, and gives their counts."""

    plan: ClassPlan

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        plan = self.plan
        label = WithLoaded(partial(CandidateLabeller, plan.model), partial(_label_shard, plan=plan))
        counts = begin | Enumerate(range(len(plan.shards) + 1)) | "Label" >> beam.ParDo(label)
        return counts | beam.CombineGlobally(Total())
