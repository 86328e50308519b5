"""The Beam stages that learn about senses from a sample of the corpus, outside the rounds' own pipeline.

Most take pairs of a name and prepared text, write each batch's sample under `scratch`, and give one `Model`.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.core.arrays import Array, Floats
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.evidence.gloss_model import PRIOR, Prior
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, SEEDS
from sensegrow.bootstrap.evidence.votes import LEARNED
from sensegrow.bootstrap.inventory.inventory import BUCKETS, Inventory
from sensegrow.bootstrap.inventory.occurrences import OccurrenceCounts
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.sample_scores import with_stored_teacher
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.senses import round_zero
from sensegrow.bootstrap.tasks.senses.adapting.fitting import AdaptedWords, Adapter, with_adapted
from sensegrow.bootstrap.tasks.senses.adapting.sample import Sampler, merge_samples
from sensegrow.bootstrap.tasks.senses.plan import SensePlan
from sensegrow.bootstrap.tasks.senses.teaching import merge_excerpts, rows_to_check, sample_sentences
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.rules import load_tagger
from sensegrow.rules.loading import unweighted_rule_indices

from .plumbing import Gather, Pool, Stage, Tournament, WithLoaded, offered_to_pool
from .rounds import ScoreOccurrences, SelectTopK


def _sample_sentences(
    batch: tuple[str, Prepared], share: float, random_seed: int, folder: str
) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = round_zero.sample_sentences(text, share, random_seed)
    return write_parts(sample, np.zeros(len(sample), np.int8), scratch_file(folder, name))


@dataclass(eq=False)
class FitSeedModel(Stage):
    """Fit word vectors and part of speech on a `share` of the sentences, then the inventory's gloss model.

    Parts that the model already has are kept. The sample is written under `scratch`.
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
        samples = prepared | "Sample" >> beam.FlatMap(
            _sample_sentences, self.share, self.settings.random_seed, self.scratch
        )
        return (
            samples
            | Gather(1)
            | "Fit" >> beam.ParDo(WithLoaded(lambda: model, partial(self.fit, settings=self.settings)))
        )


@dataclass(eq=False)
class FitWordStatistics(FitSeedModel):
    """Refit only the model's word vectors and part-of-speech tagger, on a `share` of the sentences."""

    @staticmethod
    def fit(model: Model, samples: tuple[int, list[TablePart]], settings: Settings) -> Iterator[Model]:
        yield round_zero.with_word_statistics(model, read_parts(samples[1]), settings.random_seed)


def _sample_evidence(tagger: Tagger, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = round_zero.sample_evidence(tagger, text)
    return write_parts(sample, tagger.inventory.bucket[sample["group"].to_numpy()], scratch_file(folder, name))


def _load_senses(model: Model) -> tuple[Inventory, Floats]:
    return model.load(INVENTORY), round_zero.counted_prior(model)


def _estimate_bucket_prior(senses: tuple[Inventory, Floats], bucket: tuple[int, list[TablePart]]) -> Iterator[Floats]:
    yield round_zero.estimate_prior(read_parts(bucket[1]), *senses)


def _sum_priors(arrays: Iterable[Array]) -> Array:
    return sum(arrays, np.zeros(1, np.float32))  # exact: a sense is non-zero in one bucket only


@dataclass(eq=False)
class EstimatePrior(Stage):
    """Replace the model's prior over senses by one estimated on the corpus. Samples are written under `scratch`.

    Give `shards` if the input batches are named 0 to `shards - 1`; the samples are then merged in parallel.
    """

    model: Model
    scratch: str
    shards: int = 0

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        model = self.model
        return (
            prepared
            | "Sample" >> beam.ParDo(WithLoaded(model.load_tagger, partial(_sample_evidence, folder=self.scratch)))
            | Tournament(self.shards, lambda _, parts: round_zero.merge_evidence(read_parts(parts)), self.scratch)
            | Gather(BUCKETS)
            | "Estimate" >> beam.ParDo(WithLoaded(partial(_load_senses, model), _estimate_bucket_prior))
            | beam.CombineGlobally(_sum_priors)
            | "Store" >> beam.Map(lambda added: model.with_part(PRIOR, Prior(round_zero.counted_prior(model) + added)))
        )


def _count_occurrences(tagger: Tagger, batch: tuple[str, Prepared]) -> Iterator[OccurrenceCounts]:
    yield OccurrenceCounts.of(tagger.read(batch[1]).analysis, tagger.inventory)


def _sum_counts(parts: Iterable[OccurrenceCounts]) -> OccurrenceCounts:
    return sum(parts, OccurrenceCounts())


@dataclass(eq=False)
class Survey(Stage):
    """Count the occurrences of the model's words in prepared text, and give one `OccurrenceCounts`."""

    model: Model

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        count = WithLoaded(self.model.load_tagger, _count_occurrences)
        return prepared | "Look" >> beam.ParDo(count) | beam.CombineGlobally(_sum_counts)


def independent_tagger(model: Model) -> Tagger:
    """Load a model's tagger without what it learned from the rules' votes, so that it can judge the rules fairly."""
    plain = model.unadapted().without(LEARNED).without_classifier()
    return with_stored_teacher(load_tagger(plain.without_encoder()), plain)


def _sample_votes(tagger: Tagger, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    return offered_to_pool(
        round_zero.sample_votes(tagger, unweighted_rule_indices(tagger), batch[1]), folder, int(batch[0])
    )


def _weigh_rules(tagger: Tagger, samples: tuple[int, list[TablePart]], model: Model) -> Iterator[Model]:
    yield model.with_part(
        LEARNED, round_zero.learn_weights(tagger, unweighted_rule_indices(tagger), read_parts(samples[1]))
    )


@dataclass(eq=False)
class WeighRules(Stage):
    """Learn the vote weights of a user's rules, and give the model with them. Batches must be named by numbers."""

    model: Model
    scratch: str

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        load = partial(independent_tagger, self.model)
        samples = prepared | "Sample" >> beam.ParDo(WithLoaded(load, partial(_sample_votes, folder=self.scratch)))
        return samples | Gather(1) | "Weigh" >> beam.ParDo(WithLoaded(load, partial(_weigh_rules, model=self.model)))


def _load_sampler(model: Model, groups: Sequence[int] | None) -> Sampler:
    return Sampler.of(load_tagger(model.without_encoder()), model, groups)


def _sample_occurrences(sampler: Sampler, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    name, text = batch
    sample = sampler.sample(text)
    return write_parts(sample, sampler.tagger.inventory.bucket[sample["group"].to_numpy()], scratch_file(folder, name))


def _load_adapter(model: Model, groups: Sequence[int] | None, estimates_prior: bool) -> Adapter:
    examples = model.get(SEEDS)
    rows = None if examples is None else _load_sampler(model, groups).sample_examples(examples)
    return Adapter(model, estimates_prior, rows)


def _adapt_bucket(adapter: Adapter, bucket: tuple[int, list[TablePart]], folder: str) -> Iterator[tuple[int, str]]:
    words = list(adapter.adapt_all(bucket[0], read_parts(bucket[1])))
    if words:
        path = scratch_file(folder, f"{bucket[0]:02}")
        files.write(path, bundles.encode(AdaptedWords.join(words)))
        yield 0, path


def _store_adaptation(model: Model, paths: tuple[int, list[str]]) -> Iterator[Model]:
    yield with_adapted(model, [bundles.load(AdaptedWords, path) for path in sorted(paths[1])])


@dataclass(eq=False)
class AdaptSenses(Stage):
    """Give the model with a user's senses fitted, unsupervised, to a corpus sample, and with label propagation's votes.

    The input batches must be named 0 to `shards - 1`. `groups` has the indices of the words to adapt; None means all.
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
        sample = WithLoaded(
            partial(_load_sampler, untrained, groups), partial(_sample_occurrences, folder=self.scratch)
        )
        load = partial(_load_adapter, untrained, groups, self.estimates_prior)
        adapt = WithLoaded(load, partial(_adapt_bucket, folder=files.join(self.scratch, "words")))
        return (
            prepared
            | "Sample" >> beam.ParDo(sample)
            | Tournament(self.shards, lambda _, parts: merge_samples(read_parts(parts)), self.scratch)
            | "By bucket" >> Gather(BUCKETS)
            | "Adapt" >> beam.ParDo(adapt)
            | "Together" >> Gather(1)
            | "Store" >> beam.ParDo(WithLoaded(lambda: model, _store_adaptation))
        )


@dataclass(eq=False)
class SampleSentences(Stage):
    """Sample up to `most` occurrences, with their sentences, for the driver to pass to a teacher such as an encoder.

    The input batches must be named 0 to `shards - 1`. Workers only sample, so only the driver needs the teacher.
    """

    model: Model
    rates: Floats | None  # (groups,) each word's sampling rate; None samples evenly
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
    """Start a pipeline that selects the next round's labels, and gives up to `most` of them for a teacher to check."""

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
