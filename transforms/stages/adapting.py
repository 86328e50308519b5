"""Adapt a user's senses to the corpus."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.evidence.model_parts import SEEDS
from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.adapting.fitting import Adapter
from sensegrow.bootstrap.tasks.senses.adapting.sample import Sampler, merge_samples
from sensegrow.bootstrap.tasks.senses.adapting.storing import AdaptedWords, with_adapted
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.rules import load_tagger

from .plumbing import Gather, Stage, WithLoaded
from .tournament import Tournament


def _sampler(model: Model, groups: Sequence[int] | None) -> Sampler:
    return Sampler.of(load_tagger(model.without_encoder()), model, groups)


def _sample(sampler: Sampler, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = sampler.sample(text)
    return write_parts(sample, sampler.tagger.inventory.bucket[sample["group"].to_numpy()], scratch_file(folder, name))


def _load(model: Model, groups: Sequence[int] | None, estimates_prior: bool) -> Adapter:
    examples = model.get(SEEDS)
    rows = None if examples is None else _sampler(model, groups).sample_examples(examples)
    return Adapter(model, estimates_prior, rows)


def _adapt(adapter: Adapter, bucket: tuple[int, list[TablePart]], folder: str) -> Iterator[tuple[int, str]]:
    words = list(adapter.adapt_all(bucket[0], read_parts(bucket[1])))
    if words:
        path = scratch_file(folder, f"{bucket[0]:02}")
        files.write(path, bundles.encode(AdaptedWords.join(words)))
        yield 0, path


def _store(model: Model, paths: tuple[int, list[str]]) -> Iterator[Model]:
    yield with_adapted(model, [bundles.load(AdaptedWords, path) for path in sorted(paths[1])])


@dataclass(eq=False)
class AdaptSenses(Stage):
    """Give the model an adaptation, and its neighbours' votes on a sample that is handed over under `scratch`.

    It takes batches that are named by the numbers below `shards`. `groups` limits the words that it adapts.
    """

    model: Model
    scratch: str
    shards: int
    groups: Sequence[int] | None
    estimates_prior: bool

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        model = self.model.unadapted()
        groups = self.groups
        untrained = dataclasses.replace(model, weights=())
        sample = WithLoaded(partial(_sampler, untrained, groups), partial(_sample, folder=self.scratch))
        load = partial(_load, untrained, groups, self.estimates_prior)
        adapt = WithLoaded(load, partial(_adapt, folder=files.join(self.scratch, "words")))
        return (
            prepared
            | "Sample" >> beam.ParDo(sample)
            | Tournament(self.shards, lambda _, parts: merge_samples(read_parts(parts)), self.scratch)
            | "By bucket" >> Gather(BUCKETS)
            | "Adapt" >> beam.ParDo(adapt)
            | "Together" >> Gather(1)
            | "Store" >> beam.ParDo(WithLoaded(lambda: model, _store))
        )
