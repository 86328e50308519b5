"""Induce senses: sample each word's contexts, cluster them, and assign every occurrence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.analysis.analysis import Analysis
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORD_STATISTICS
from sensegrow.bootstrap.evidence.scoring import Reading
from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.inventory.occurrences import Occurrences, find_occurrences
from sensegrow.bootstrap.inventory.table import SenseRow
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.induction.inducing import Clustered, Inducer, with_senses
from sensegrow.bootstrap.tasks.induction.stored import InducedWord
from sensegrow.bootstrap.tasks.induction.targets import merge_samples, sample_contexts
from sensegrow.bootstrap.text.prepared import Prepared

from .plumbing import Gather, Stage, Tournament, WithLoaded


def write_sample(
    model: Model, text: Prepared, marked: Occurrences | None, random_seed: int, path: str
) -> list[tuple[int, TablePart]]:
    """Write to `path` a sample of the contexts of the `marked` occurrences, or else of all the occurrences in `text`.

    Return the slices of that file, keyed by bucket (a set of lemmas).
    """
    word_statistics = model.load(WORD_STATISTICS)
    inventory = model.load(INVENTORY)
    analysis = Analysis(text, model.load(LEXICON), word_statistics)
    occurrences = find_occurrences(analysis, inventory) if marked is None else marked
    reading = Reading(analysis)
    sample = sample_contexts(reading, occurrences, random_seed, preferred=marked is not None)
    return write_parts(sample, inventory.bucket[sample["group"].to_numpy()], path)


def _sample(model: Model, batch: tuple[str, Prepared], random_seed: int, folder: str) -> list[tuple[int, TablePart]]:
    return write_sample(model, batch[1], None, random_seed, scratch_file(folder, batch[0]))


def _cluster(
    inducer: Inducer, bucket: tuple[int, list[TablePart]], marked: Sequence[tuple[int, TablePart]]
) -> Iterator[tuple[int, Clustered]]:
    number, parts = bucket
    examples = [part for part_bucket, part in marked if part_bucket == number]
    sample = merge_samples(read_parts([*parts, *examples]))
    if sample is not None:
        yield 0, inducer.bucket(sample)


@dataclass(eq=False)
class InduceSenses(Stage):
    """Cluster a sample of each word's contexts into senses. Give one pair: a model that tags them, and the senses.

    `model` must have `targets` as its inventory. Samples are written under `scratch`, and merged in parallel if the
    input batches are named 0 to `shards - 1`. `marked` is a sample of a user's examples to add.
    """

    model: Model
    targets: Sequence[SenseRow]
    scratch: str
    shards: int = 0
    senses: int | None = None  # for each word; None lets the clustering choose
    random_seed: int = 0
    marked: Sequence[tuple[int, TablePart]] = ()
    earlier: Sequence[InducedWord] = field(default_factory=list)  # whose names to keep
    progress: str = ""  # a folder that gets a file for each word that is clustered
    readings: str = ""  # a folder that caches a masked language model's output for each word

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        model = self.model
        targets = self.targets
        earlier = self.earlier
        sample = WithLoaded(lambda: model, partial(_sample, random_seed=self.random_seed, folder=self.scratch))
        inducer = partial(Inducer, model, self.senses, self.random_seed, self.progress, self.readings)
        cluster = WithLoaded(inducer, partial(_cluster, marked=self.marked))
        return (
            prepared
            | "Sample" >> beam.ParDo(sample)
            | Tournament(self.shards, lambda _, parts: merge_samples(read_parts(parts)), self.scratch)
            | "By bucket" >> Gather(BUCKETS)
            | "Cluster" >> beam.ParDo(cluster)
            | "Together" >> Gather(1)
            | "Name" >> beam.MapTuple(lambda _, buckets: with_senses(model, targets, buckets, earlier))
        )
