"""The step that runs one round of bootstrapping, for senses and classes alike."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.evidence.votes import LEARNED
from sensegrow.bootstrap.rounds.diagnostics import add_figures, sum_of_figures
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.round import Plan, Trained, growable_of, label_set
from sensegrow.bootstrap.run.findings import Findings, FrozenWord, RuleFigures
from sensegrow.bootstrap.run.manifest import Figures, LabelSet, Round
from sensegrow.bootstrap.run.state import ROUND, RunState
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.tagging.model import Model

from ..runners.runner import Build, JobPlan
from ..stages.plumbing import Total, read_receipts, write_receipt
from ..stages.rounds import CollectRows, Retrain, ScoreOccurrences, SelectTopK
from .calibrating import calibrate
from .steps import Step, StepContext

# Scratch folders of a round's receipts.
_TRAINED = "trained"
_VOTES = "votes"


@dataclass(frozen=True)
class Retrained:
    """The labels and the model that result from retraining all the words or classes."""

    labels: LabelSet
    model: Model
    frozen: tuple[FrozenWord, ...] = ()  # all the words that are frozen now


@dataclass(frozen=True)
class RoundResult:
    """All that a finished round adds to the run."""

    retrained: Retrained
    record: Round
    is_best: bool  # on `--dev`, among the intake's rounds; without that option, always
    findings: Findings | None  # only of a round whose labels are worth publishing
    drift_baseline: str
    converged: bool


def sendable(plan: Plan, context: StepContext) -> Plan:
    """Return the plan with a long list of shards moved to a file, to keep the job's graph small."""
    return replace(plan, shards=context.listed(plan.shards, growable_of(plan).shard_type))


def build_retraining(rows: beam.PCollection, plan: RoundPlan) -> None:
    """Add the stages that retrain on rows keyed by bucket (a set of words), and store results for `read_trained`."""
    receipts = files.join(plan.scratch, _TRAINED)
    note = beam.MapTuple(lambda bucket, trained: write_receipt(receipts, f"{bucket:06}", trained))
    _ = rows | Retrain(plan) | "Note" >> note


def read_trained(plan: RoundPlan) -> list[Trained]:
    """Read the retraining result of each bucket of words, once the plan's job has run."""
    return list(read_receipts(files.join(plan.scratch, _TRAINED), Trained))


def training_job(title: str, plan: RoundPlan, build: Build, characters: int, context: StepContext) -> JobPlan:
    """Plan a job whose `build` ends in retraining. `characters`, its work as a length of text, sets the workers."""
    outputs = plan.outputs() | {files.join(plan.scratch, _TRAINED): plan.buckets}
    return JobPlan(title, build, context.runner.workers_for(characters), outputs)


class RoundStep(Step[RoundResult]):
    """One round of self-training as a single job: score, select, collect and retrain. Each task has a subclass."""

    name = ROUND
    publishes = True  # whether each round's labels and model serve at once, and not only after a later step

    @abstractmethod
    def findings(self, run: RunState, plan: Any, retrained: Retrained, rules: list[RuleFigures]) -> Findings:
        """Return the round's diagnostics, such as the rules' statistics and the words with unreliable labels."""

    @abstractmethod
    def has_converged(self, run: RunState, figures: Figures, buckets: Sequence[Trained], context: StepContext) -> bool:
        """Tell whether this round is to be the last, though `--rounds` allows more."""

    def retrained(self, run: RunState, plan: Any, buckets: Sequence[Trained]) -> Retrained:
        """Combine the retraining results of all the buckets of words into one label set and one model."""
        return Retrained(label_set(plan, buckets), replace(run.working_model, round=plan.number))

    def work_size(self, run: RunState, plan: RoundPlan) -> int:
        """Say how much work the round is, as a length of text, to choose the number of workers."""
        return plan.characters

    def build_training(self, rows: beam.PCollection, plan: Any) -> None:
        """Add the stages that learn from the round's rows."""
        build_retraining(rows, plan)

    def _build(self, pipeline: beam.Pipeline, plan: RoundPlan) -> None:
        receipts = files.join(plan.scratch, _VOTES)
        scored = pipeline | ScoreOccurrences(plan)
        votes = scored.rules | beam.Values() | beam.CombineGlobally(Total(add_figures)).without_defaults()
        _ = votes | "Votes" >> beam.Map(lambda total: write_receipt(receipts, "all", total or []))
        self.build_training(scored.candidates | SelectTopK(plan) | CollectRows(plan), plan)

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        plan = RoundPlan.after(run, trust_rules=True)
        build = partial(self._build, plan=sendable(plan, context))
        return training_job(f"Round {plan.number}", plan, build, self.work_size(run, plan), context)

    def result(self, run: RunState, context: StepContext) -> RoundResult:
        plan = RoundPlan.after(run, trust_rules=True)
        progress = run.progress
        buckets = read_trained(plan)
        retrained = self.retrained(run, plan, buckets)
        tally = plan.tally()
        figures = retrained.labels.figures
        rows_before = progress.latest.figures.rows if progress.latest else 0
        dropped = rows_before + figures.added - figures.rows
        figures = replace(figures, occurrences=int(tally.outcomes.sum()), dropped=dropped)
        calibrated = calibrate(run, retrained.model)
        retrained = replace(retrained, labels=replace(retrained.labels, figures=figures), model=calibrated.model)

        is_best = (calibrated.dev_accuracy or 0) >= (progress.best_dev or 0)
        findings = None
        # The first round's labels are good whatever its model scores, since the model before it gave them.
        if is_best or plan.number == run.intake.first_round:
            votes = read_receipts(files.join(plan.scratch, _VOTES), list[RuleFigures])
            findings = self.findings(run, plan, retrained, sum_of_figures(votes, retrained.model.get(LEARNED)))
        by_class = {label: rows for bucket in buckets for label, rows in bucket.by_class.items()}
        model = retrained.model if self.publishes else None
        return RoundResult(
            retrained,
            Round(plan.number, figures, context.lap(), calibrated.dev_accuracy, model, by_class),
            is_best,
            findings,
            drift_baseline=progress.drift_baseline or bundles.store(tally, run.path("models"), "tally"),
            converged=self.has_converged(run, figures, buckets, context),
        )

    def apply(self, run: RunState, result: RoundResult) -> RunState:
        retrained = result.retrained
        run = run.with_progress(model=retrained.model, latest=retrained.labels, drift_baseline=result.drift_baseline)
        run = replace(run, rounds=(*run.rounds, result.record), frozen=retrained.frozen)
        if result.converged:
            run = run.with_progress(last_round=result.record.round)
        if result.findings is not None:
            run = replace(run, findings=result.findings)
        if self.publishes and result.findings is not None:
            run = _with_labels_published(run, retrained.labels)
        if self.publishes and result.is_best:
            run = replace(run, kept=retrained.model).with_progress(best_dev=result.record.dev)
        return run


def _with_labels_published(run: RunState, labels: LabelSet) -> RunState:
    """Make these labels the run's output, and count the rows added and dropped since the previous output."""
    first = max(run.published.round + 1 if run.published else 1, run.intake.first_round)
    since = [record.figures for record in run.rounds[first:]]
    admitted = run.intake.admitted + sum(figures.added for figures in since)
    dropped = run.intake.dropped + sum(figures.dropped for figures in since)
    return replace(run, published=labels).with_intake(admitted=admitted, dropped=dropped)
