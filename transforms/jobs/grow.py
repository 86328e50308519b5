"""`grow`: prepare the corpus, seed a model, then run one pipeline for each round and commit it."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import apache_beam as beam

from bootstrap.corpus.batches import plan_tasks
from bootstrap.corpus.paths import CorpusFile, Input
from bootstrap.errors import InputError
from bootstrap.inventory.inventory import BUCKETS, Inventory
from bootstrap.inventory.occurrences import Found
from bootstrap.language import MIN_CHARACTERS, SAMPLE_CHARACTERS
from bootstrap.model import Model
from bootstrap.rounds.plan import RoundPlan
from bootstrap.rounds.retraining import Recipe
from bootstrap.storage import files
from bootstrap.storage.labels import schema, write_labels
from bootstrap.storage.run import Figures, Round, Run
from transforms.jobs.intake import read_intake
from transforms.plumbing import read_receipts, write_receipt
from transforms.rounds import CollectRows, Retrain, ScoreOccurrences, SelectTopK, ShareAcrossWords
from transforms.runner import Runner
from transforms.seeding import EstimatePrior, FitSeedModel
from transforms.survey import Survey
from transforms.text import LoadPrepared, Prepare, ReadCorpus, StorePrepared, spread_tasks

_MISSING_NAMED = 50


@dataclass(frozen=True)
class Start:
    model: Model  # WordNet's own
    inventory: Inventory | None  # None for every ambiguous word


@dataclass
class _Grower:
    run: Run
    runner: Runner
    workers: int

    def prepare(self, corpus: Sequence[CorpusFile]) -> None:
        run, options = self.run, self.run.settings.corpus
        read, hashed = run.path("work", "read"), run.path("work", "hashed")

        def build(pipeline: beam.Pipeline) -> None:
            _ = pipeline | ReadCorpus(corpus, options, read) | Prepare() | StorePrepared(run.path("prepared"))
            _ = spread_tasks(pipeline, corpus) | "Fingerprint" >> beam.Map(
                lambda task: write_receipt(
                    hashed, f"{task.number:06}", [vars(file.fingerprint()) for file in task.files]
                )
            )

        self.runner.run("Preparing text", build, self.workers, {read: len(plan_tasks(corpus))})
        run.inputs = [Input(**each) for receipt in read_receipts(hashed) for each in receipt]
        run.intake = read_intake(read, options, self.runner.reporter)
        if not run.intake.documents:
            raise InputError(
                "the corpus has no text that could be read; give plain text, WikiExtractor or JSON Lines files"
            )

    def _over_shards(self, title: str, stage: beam.PTransform, outputs: dict[str, int], read: bool = True) -> dict:
        """Run a stage that makes one small result of the prepared text."""
        shards, receipt = list(self.run.shards().items()) if read else [], self.run.path("work", stage.label)

        def build(pipeline: beam.Pipeline) -> None:
            result = pipeline | beam.Create(shards, reshuffle=False) | LoadPrepared() | stage
            _ = result | "Report" >> beam.Map(lambda value: write_receipt(receipt, "result", value.to_json()))

        self.runner.run(title, build, self.workers, outputs)
        return next(read_receipts(receipt))

    def seed(self, model: Model, inventory: Inventory | None) -> Model:
        """Keep of WordNet's own model what still holds for this corpus and inventory, and fit the rest."""
        run, settings, characters = self.run, self.run.settings, self.run.intake.characters
        model = dataclasses.replace(model, prior="", discourse=settings.discourse)
        if characters >= MIN_CHARACTERS:
            model = dataclasses.replace(model, language="", seeds="")
        if inventory is not None:
            model = dataclasses.replace(model, inventory="", seeds="")
        model = model.copied_to(run.path("models"))
        if inventory is not None:
            model = model.with_parts(inventory=inventory)
        fit = FitSeedModel(model, settings, run.path("work", "sample"), SAMPLE_CHARACTERS / characters)
        model = Model.from_json(
            model.folder, self._over_shards("Learning word vectors", fit, {}, read=not model.language)
        )
        if inventory is not None:
            self._check_targets(model)
        if settings.chosen_prior == "corpus":
            estimate = EstimatePrior(model, scratch := run.path("work", "evidence"))
            model = Model.from_json(
                model.folder, self._over_shards("Estimating the prior", estimate, {scratch: len(run.shards())})
            )
        return model

    def _check_targets(self, model: Model) -> None:
        inventory = model.load_inventory()
        found = Found(**self._over_shards("Finding the words", Survey(model), {}))
        if not found.groups:
            words = ", ".join(inventory.name(group) for group in range(min(len(inventory.lemma), 5)))
            raise InputError(f"none of the target words ({words}) occurs in the corpus; check the words, or add text")
        missing = found.missing(inventory)
        for name in missing[:_MISSING_NAMED]:
            self.runner.reporter.warn(f"{name} never occurs in the corpus")
        if len(missing) > _MISSING_NAMED:
            self.runner.reporter.warn(f"{len(missing) - _MISSING_NAMED:,} more words and forms never occur")

    def next_round(self) -> Round:
        started, plan, last = time.monotonic(), RoundPlan.after(self.run), self.run.rounds[-1]
        trained, counted, shared = (self.run.path("work", name) for name in ("trained", "counted", "shared"))
        files.remove(plan.folder)  # of an attempt that was never committed

        def build(pipeline: beam.Pipeline) -> None:
            scored = pipeline | ScoreOccurrences(plan)
            rows = scored.candidates | SelectTopK(plan) | CollectRows(plan)
            buckets = rows | Retrain(plan)
            _ = rows | ShareAcrossWords(plan) | "Name" >> beam.Map(lambda name: write_receipt(shared, "all", name))
            _ = buckets | "Report" >> beam.MapTuple(
                lambda bucket, result: write_receipt(trained, f"{bucket:02}", dataclasses.asdict(result))
            )
            _ = (
                scored.occurrences
                | beam.CombineGlobally(sum)
                | "Count" >> beam.Map(lambda total: write_receipt(counted, "all", total))
            )

        self.runner.run(f"Round {plan.quota.round}", build, self.workers, plan.outputs() | {trained: BUCKETS})
        results = list(read_receipts(trained))
        figures = sum((Figures(**result["figures"]) for result in results), Figures(next(read_receipts(counted))))
        figures = dataclasses.replace(figures, dropped=last.figures.rows + figures.added - figures.rows)
        # Buckets with nothing to learn share one empty table.
        weights, *held_out = (
            tuple(dict.fromkeys(names)) for names in zip(*(result["weights"] for result in results), strict=True)
        )
        model = dataclasses.replace(
            plan.model,
            weights=weights,
            shared=next(read_receipts(shared)),
            trust=Recipe.of(plan.settings).trust,
            round=plan.quota.round,
        )
        labels = tuple(result["labels"] for result in results if result["labels"])
        return Round(model, figures, round(time.monotonic() - started, 1), tuple(held_out), labels)

    def commit(self, finished: Round) -> Round:
        run, figures = self.run, finished.figures
        if not finished.labels:  # readers need a file to find the columns in
            finished = dataclasses.replace(finished, labels=("bucket-00.parquet",))
            path = files.join(run.round_folder(finished.model.round), "labels", *finished.labels)
            write_labels(schema(run.settings.corpus.keep).empty_table(), path)
        run.rounds.append(finished)
        if finished.model.round > 0 and figures.added == figures.dropped == 0:
            run.stopped = "no_change"
        elif finished.model.round == run.settings.rounds:
            run.stopped = "rounds"
        run.commit()
        run.publish()
        return finished


def grow(run: Run, corpus: Sequence[CorpusFile], start: Start | None, runner: Runner) -> Iterator[Round]:
    """Do what the run has left to do, and give each round once it is committed.

    With `start` the run begins anew; without, it goes on from its last round.
    """
    grower = _Grower(run, runner, runner.workers_for(corpus))
    if start is None:
        run.publish()
    try:
        if start is not None:
            run.clear()
            run.commit()
            started = time.monotonic()
            grower.prepare(corpus)
            model = grower.seed(start.model, start.inventory)
            yield grower.commit(Round(model, Figures(), round(time.monotonic() - started, 1)))
        while run.stopped is None:
            finished = grower.next_round()
            if finished.figures.occurrences == 0:
                raise InputError("no ambiguous WordNet word occurs in the corpus; it needs English text")
            yield grower.commit(finished)
    except InputError:
        if len(run.rounds) <= 1:  # nothing was labelled yet: leave the folder free for a mended command
            run.clear()
        raise
