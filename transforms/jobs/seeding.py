"""Round 0 of `grow`: from prepared text to a seed model."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from bootstrap.errors import InputError
from bootstrap.inventory.occurrences import Found
from bootstrap.language import MIN_CHARACTERS, SAMPLE_CHARACTERS
from bootstrap.model import Model
from bootstrap.storage.run import Run
from transforms.encoding import TeachWithEncoder
from transforms.plumbing import read_receipts, write_receipt
from transforms.runner import Runner
from transforms.seeding import EstimatePrior, FitSeedModel
from transforms.survey import Survey
from transforms.text import LoadPrepared

_MISSING_NAMED = 50


@dataclass
class Seeder:
    run: Run
    runner: Runner
    workers: int

    def _over_shards(
        self, title: str, stage: beam.PTransform, scratch: str | None = None, read: bool = True
    ) -> dict[str, Any]:
        """Run a stage that makes one small result of the prepared text, and a file for each shard in `scratch`."""
        shards, receipt = list(self.run.shards().items()) if read else [], self.run.path("work", stage.label)

        def build(pipeline: beam.Pipeline) -> None:
            result = pipeline | beam.Create(shards, reshuffle=False) | LoadPrepared() | stage
            _ = result | "Report" >> beam.Map(lambda value: write_receipt(receipt, "result", value.to_json()))

        self.runner.run(title, build, self.workers, {scratch: len(shards)} if scratch else {})
        return next(read_receipts(receipt))

    def _model(self, title: str, stage: Any, scratch: str | None = None, read: bool = True) -> Model:
        return Model.from_json(stage.model.folder, self._over_shards(title, stage, scratch, read), stage.model.run_code)

    def fit(self, model: Model) -> Model:
        """Keep of WordNet's own model what still holds for this corpus and inventory, and fit the rest."""
        settings, characters = self.run.settings, self.run.intake.characters
        if characters >= MIN_CHARACTERS:
            model = dataclasses.replace(model, language="", seeds="")
        if model.examples or not settings.all_words:
            model = dataclasses.replace(model, seeds="")
        fit = FitSeedModel(model, settings, self.run.path("work", "sample"), SAMPLE_CHARACTERS / characters)
        model = self._model("Learning word vectors", fit, read=not model.language)
        if settings.all_words and not model.network:
            return model
        found = Found(**self._over_shards("Finding the words", Survey(model)))
        if not settings.all_words:
            self._check_targets(model, found)
        return self._consult_encoder(model, found.counts) if model.network else model

    def _check_targets(self, model: Model, found: Found) -> None:
        inventory = model.load_inventory()
        if not any(found.counts):
            words = ", ".join(inventory.name(group) for group in range(min(len(inventory.lemma), 5)))
            raise InputError(f"none of the target words ({words}) occurs in the corpus; check the words, or add text")
        missing = found.missing(inventory)
        for name in missing[:_MISSING_NAMED]:
            self.runner.reporter.warn(f"{name} never occurs in the corpus")
        if len(missing) > _MISSING_NAMED:
            self.runner.reporter.warn(f"{len(missing) - _MISSING_NAMED:,} more words and forms never occur")

    def _consult_encoder(self, model: Model, counts: Sequence[int]) -> Model:
        scratch = self.run.path("work", "encoded")
        return self._model(
            "Encoding a sample", TeachWithEncoder(model, counts, scratch, self.run.settings.random_seed), scratch
        )

    def estimate_prior(self, model: Model) -> Model:
        if self.run.settings.chosen_prior != "corpus":
            return model
        scratch = self.run.path("work", "evidence")
        return self._model("Estimating the prior", EstimatePrior(model, scratch), scratch)
