"""The stages of round 0. All take pairs of a name and prepared text, and give one `Model`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.evidence.priors import PRIOR, Prior
from sensegrow.bootstrap.inventory.inventory import BUCKETS, Inventory
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.senses import round_zero
from sensegrow.bootstrap.text.prepared import Prepared

from .plumbing import Gather, Stage, WithLoaded
from .tournament import Tournament


def _sample(batch: tuple[str, Prepared], share: float, random_seed: int, folder: str) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = round_zero.sample_sentences(text, share, random_seed)
    return write_parts(sample, np.zeros(len(sample), np.int8), scratch_file(folder, name))


@dataclass(eq=False)
class FitSeedModel(Stage):
    """Fit word vectors and part of speech on a `share` of the sentences, then the inventory's gloss model.

    The parts that the model names already are kept. The sample is handed over under `scratch`.
    """

    model: Model
    settings: Settings
    scratch: str
    share: float = 1.0

    @staticmethod
    def fit(model: Model, samples: tuple[int, list[TablePart]], settings: Settings) -> Iterator[Model]:
        yield round_zero.fit_seed_model(model, read_parts(samples[1]), settings.chosen_prior, settings.random_seed)

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        model = self.model
        samples = prepared | "Sample" >> beam.FlatMap(_sample, self.share, self.settings.random_seed, self.scratch)
        return (
            samples
            | Gather(1)
            | "Fit" >> beam.ParDo(WithLoaded(lambda: model, partial(self.fit, settings=self.settings)))
        )


@dataclass(eq=False)
class FitWordStatistics(FitSeedModel):
    """Fit only the word vectors and part of speech, in place of the model's."""

    @staticmethod
    def fit(model: Model, samples: tuple[int, list[TablePart]], settings: Settings) -> Iterator[Model]:
        yield round_zero.with_word_statistics(model, read_parts(samples[1]), settings.random_seed)


def _evidence(tagger: Tagger, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = round_zero.sample_evidence(tagger, text)
    return write_parts(sample, tagger.inventory.bucket[sample["group"].to_numpy()], scratch_file(folder, name))


def _load_senses(model: Model) -> tuple[Inventory, Array]:
    return model.load(INVENTORY), round_zero.counted_prior(model)


def _estimate(senses: tuple[Inventory, Array], bucket: tuple[int, list[TablePart]]) -> Iterator[Array]:
    yield round_zero.estimate_prior(read_parts(bucket[1]), *senses)


def _add(arrays: Iterable[Array]) -> Array:
    return sum(arrays, np.zeros(1, np.float32))  # exact: a sense is non-zero in one bucket only


@dataclass(eq=False)
class EstimatePrior(Stage):
    """Replace the model's prior by one estimated on the corpus. Samples are handed over under `scratch`.

    If the batches are named by the numbers below `shards`, many workers merge their samples.
    """

    model: Model
    scratch: str
    shards: int = 0

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        model = self.model
        return (
            prepared
            | "Sample" >> beam.ParDo(WithLoaded(model.load_tagger, partial(_evidence, folder=self.scratch)))
            | Tournament(self.shards, lambda _, parts: round_zero.merge_evidence(read_parts(parts)), self.scratch)
            | Gather(BUCKETS)
            | "Estimate" >> beam.ParDo(WithLoaded(partial(_load_senses, model), _estimate))
            | beam.CombineGlobally(_add)
            | "Store" >> beam.Map(lambda added: model.with_part(PRIOR, Prior(round_zero.counted_prior(model) + added)))
        )
