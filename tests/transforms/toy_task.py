"""A whole task in one file, as docs/architecture.md describes it: label every occurrence, and learn nothing."""

from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.run.manifest import Figures, LabelSet
from sensegrow.bootstrap.run.task import RunSummary, Task
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.serving import load_labeller
from sensegrow.transforms.jobs.steps import Step
from sensegrow.transforms.jobs.workflow import Workflow
from sensegrow.transforms.stages.plumbing import Enumerate, WithLoaded


class LabelAll(Step[LabelSet]):
    name = "label"

    def job(self, run, context):
        folder = run.path("rounds", f"{len(run.intakes):04}", "labels")

        def label(labeller, shard):
            number, path = shard
            table = labeller.label(read_prepared(path), run.settings.corpus.keep).table
            write_labels(table, f"{folder}/bucket-{number:06}.parquet")
            return [len(table)]

        def build(pipeline):
            paths = pipeline | Enumerate(list(map(run.shard_path, run.shards)))
            return (
                paths
                | beam.ParDo(WithLoaded(partial(load_labeller, run.working_model), label))
                | beam.CombineGlobally(sum)
            )

        return context.job_from("Labelling", beam.ptransform_fn(build)(), run.characters, {})

    def result(self, run, context):
        names = tuple(f"bucket-{number:06}.parquet" for number in range(len(run.shards)))
        return LabelSet(f"{len(run.intakes):04}", files=names, figures=Figures(rows=context.job_result(int)))

    def apply(self, run, result):
        return run.with_published(result, run.progress.model)


class ToyWorkflow(Workflow):
    task = "toy"
    setup = (LabelAll(),)


class ToyTask(Task):
    workflow = f"{__name__}:ToyWorkflow"

    def describe(self, run):
        return RunSummary("WordNet's glosses alone", {}, is_selection=False)
