"""`grow`: prepare the corpus, seed a model, then run one pipeline for each round and commit it."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import apache_beam as beam

from bootstrap.corpus.batches import plan_tasks
from bootstrap.corpus.paths import CorpusFile, Input
from bootstrap.errors import InputError
from bootstrap.evaluation.answers import Answerer
from bootstrap.evaluation.gold import read_gold
from bootstrap.evaluation.metrics import score
from bootstrap.inventory.inventory import BUCKETS
from bootstrap.machine import cores
from bootstrap.model import Model
from bootstrap.rounds.drift import Frozen, reverted_senses
from bootstrap.rounds.findings import Findings, RuleFigures
from bootstrap.rounds.plan import RoundPlan
from bootstrap.sharing import SharedModel
from bootstrap.storage import bundles, files
from bootstrap.storage.labels import bucket_file, schema, write_labels
from bootstrap.storage.run import Figures, Round, Run
from rules import load_tagger
from transforms.jobs.intake import read_intake
from transforms.jobs.knowledge import load_gold, store_gold, with_knowledge
from transforms.jobs.seeding import Seeder
from transforms.plumbing import read_receipts, write_receipt
from transforms.rounds import CollectRows, Retrain, ScoreOccurrences, SelectTopK, ShareAcrossWords
from transforms.runner import Runner
from transforms.text import Prepare, ReadCorpus, StorePrepared, spread_tasks


@dataclass(frozen=True)
class Start:
    model: Model  # WordNet's own
    offline: bool = False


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

    def _train(self, plan: RoundPlan) -> Round:
        """Run a round's pipeline. Round 0 chooses no rows, and trains on the seeds."""
        trained, voted, shared = (self.run.path("work", name) for name in ("trained", "voted", "shared"))
        files.remove(plan.folder)  # of an attempt that was never committed

        def build(pipeline: beam.Pipeline) -> None:
            rows = pipeline | beam.Create([]) if plan.number == 0 else None
            if rows is None:
                scored = pipeline | ScoreOccurrences(plan)
                rows = scored.candidates | SelectTopK(plan) | CollectRows(plan)
                _ = scored.rules | "Votes" >> beam.MapTuple(
                    lambda shard, rules: write_receipt(
                        voted, f"{shard:06}", [dataclasses.asdict(each) for each in rules]
                    )
                )
            _ = rows | ShareAcrossWords(plan) | "Name" >> beam.Map(lambda name: write_receipt(shared, "all", name))
            _ = (
                rows
                | Retrain(plan)
                | "Report"
                >> beam.MapTuple(
                    lambda bucket, result: write_receipt(trained, f"{bucket:02}", dataclasses.asdict(result))
                )
            )

        title = f"Round {plan.number}" if plan.number else "Learning from the seeds"
        self.runner.run(title, build, self.workers, (plan.outputs() if plan.number else {}) | {trained: BUCKETS})
        results = list(read_receipts(trained))
        frozen = [*self.run.frozen, *(Frozen(**each) for result in results for each in result["frozen"])]
        self.run.frozen = list({each.group: each for each in frozen}.values())
        # Buckets with nothing to learn share one empty table.
        weights, *held_out = (
            tuple(dict.fromkeys(names)) for names in zip(*(result["weights"] for result in results), strict=True)
        )
        model = dataclasses.replace(plan.model, weights=weights, shared=next(read_receipts(shared)), round=plan.number)
        figures = sum((Figures(**result["figures"]) for result in results), Figures())
        return Round(
            model, figures, 0, tuple(held_out), tuple(result["labels"] for result in results if result["labels"])
        )

    def first_round(self, corpus: Sequence[CorpusFile], start: Start) -> Round:
        run, seeder = self.run, Seeder(self.run, self.runner, self.workers)
        model = with_knowledge(start.model, run.settings, run.path("models"), start.offline, self.runner.reporter)
        if run.settings.dev is not None:
            run.dev = store_gold(read_gold(run.settings.dev), model.folder)
        self.prepare(corpus)
        finished = Round(model := seeder.fit(model), Figures(), 0)
        if model.examples:
            finished = self._train(RoundPlan(model, run.settings, 0, run.round_folder(0), run.path("work")))
        return dataclasses.replace(finished, model=seeder.estimate_prior(finished.model))

    def next_round(self) -> tuple[Round, Findings]:
        run, plan, last = self.run, RoundPlan.after(self.run, run_code=True), self.run.rounds[-1]
        finished, tally, inventory = self._train(plan), plan.tally(), plan.model.load_inventory()
        if not (occurrences := int(tally.outcomes.sum())):
            raise InputError("no ambiguous WordNet word occurs in the corpus; it needs English text")
        model = dataclasses.replace(finished.model, network=last.model.network, meanings=last.model.meanings)
        if model.shared and run.frozen:
            frozen = reverted_senses(run.frozen, inventory)
            model = model.with_parts(shared=bundles.load(SharedModel, model.path(model.shared)).without(frozen))
        figures = finished.figures
        figures = dataclasses.replace(
            figures, occurrences=occurrences, dropped=last.figures.rows + figures.added - figures.rows
        )
        by_shard = (
            [RuleFigures.from_json(each) for each in rules] for rules in read_receipts(run.path("work", "voted"))
        )
        findings = Findings(
            occurrences, [reduce(add, each) for each in zip(*by_shard, strict=True)], tally.withheld(inventory)
        )
        baseline = plan.baseline or bundles.store(tally, model.folder, "tally")
        return dataclasses.replace(finished, model=model, figures=figures, baseline=baseline), findings

    def _on_dev(self, model: Model) -> float | None:
        if not self.run.dev:
            return None
        warn = self.runner.reporter.warn if model.round == 0 else lambda _: None
        answerer = Answerer(load_tagger(model, cores()), model.load_wordnet(), warn=warn)
        return round(score(answerer.answer(load_gold(model.path(self.run.dev)))).accuracy, 6)

    def commit(self, finished: Round, findings: Findings, started: float) -> Round:
        run, number = self.run, finished.model.round
        if not finished.labels:  # readers need a file to find the columns in
            finished = dataclasses.replace(finished, labels=(bucket_file(0),))
            write_labels(
                schema(run.settings.corpus.keep).empty_table(),
                files.join(run.round_folder(number), "labels", *finished.labels),
            )
        dev = self._on_dev(finished.model)
        run.add(finished := dataclasses.replace(finished, dev=dev, seconds=round(time.monotonic() - started, 1)))
        if run.labelled == number:
            run.findings = findings
        run.commit()
        run.publish()
        return finished


def grow(run: Run, corpus: Sequence[CorpusFile], start: Start | None, runner: Runner) -> Iterator[Round]:
    """Do what the run has left to do, and give each round once it is committed. This runs its Python rules.

    With `start` the run begins anew; without, it goes on from its last round.
    """
    grower, existed = _Grower(run, runner, runner.workers_for(corpus)), files.exists(run.folder)
    if start is None:
        run.publish()
    try:
        if start is not None:
            run.clear()
            run.commit()
            started = time.monotonic()
            yield grower.commit(grower.first_round(corpus, start), Findings(), started)
        while run.stopped is None:
            started = time.monotonic()
            yield grower.commit(*grower.next_round(), started)
    except InputError:
        if len(run.rounds) <= 1:  # nothing was labelled yet: leave the folder free for a mended command
            run.clear() if existed else files.remove(run.folder)
        raise
