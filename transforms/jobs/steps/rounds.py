"""The steps that make labels and retrain: settle what an intake carries over, start from it, and run a round."""

import dataclasses
from functools import partial

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.evidence.sharing import SharedModel
from sensegrow.bootstrap.evidence.teacher import ANSWERED, TEACHER
from sensegrow.bootstrap.evidence.votes import LEARNED, LearnedWeights
from sensegrow.bootstrap.inventory.changes import Renumbering
from sensegrow.bootstrap.review import unlisted
from sensegrow.bootstrap.rounds.tally import Tally, add_figures, sum_of_figures
from sensegrow.bootstrap.rounds.weak_spots import Rivalry, find_weak_spots, still_listed
from sensegrow.bootstrap.run.findings import Findings, Frozen, RuleFigures, WeakSpot
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Figures, Round, State
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.tagging.labels import bucket_file, schema, write_labels
from sensegrow.bootstrap.tagging.recalibration import RECALIBRATION
from sensegrow.bootstrap.tasks.senses.drift import reverted_senses
from sensegrow.bootstrap.tasks.senses.plan import RoundPlan
from sensegrow.bootstrap.tasks.senses.retraining import Trained
from sensegrow.bootstrap.tasks.senses.rows import SENSE, read_rows
from sensegrow.bootstrap.tasks.senses.task import Changes, has_rounds

from ...runners.runner import JobPlan
from ...stages.plumbing import Total, read_receipt, read_receipts, write_receipt
from ...stages.rounds import CollectRows, Retrain, ScoreOccurrences, SelectTopK
from ...stages.sharing import ShareAcrossWords
from ..ledger import bound_prepared
from .judging import judge
from .work import Work

# Retraining every word takes most of a round. New text that is less than this share of a run's text barely moves
# the models, so one round admits the rows of all.
_LIGHT = 0.2
_CHARACTERS_OF_A_ROW = 20  # as much work as a row


def build_round(pipeline: beam.Pipeline, plan: RoundPlan) -> None:
    trained, voted, shared = (files.join(plan.scratch, name) for name in ("trained", "voted", "shared"))
    if plan.settling:
        rows = pipeline | beam.Create([])
    else:
        scored = pipeline | ScoreOccurrences(plan)
        rows = scored.candidates | SelectTopK(plan) | CollectRows(plan)
        votes = scored.rules | beam.Values() | beam.CombineGlobally(Total(add_figures))
        _ = votes | "Votes" >> beam.Map(lambda total: write_receipt(voted, "all", total or []))
    _ = rows | ShareAcrossWords(plan) | "Name" >> beam.Map(lambda name: write_receipt(shared, "all", name))
    _ = rows | Retrain(plan) | "Note" >> beam.MapTuple(lambda at, own: write_receipt(trained, f"{at:06}", own))


def _job(work: Work, title: str, plan: RoundPlan) -> JobPlan:
    run = work.run
    rows = run.published.figures.rows if run.published else 0
    text = run.characters_in(shard.number for shard in plan.shards)
    outputs = plan.outputs() | {files.join(plan.scratch, "trained"): plan.buckets}
    workers = work.runner.workers_for(text + _CHARACTERS_OF_A_ROW * rows)
    return JobPlan(title, partial(build_round, plan=work.sendable(plan)), workers, outputs)


def _trained_state(work: Work, plan: RoundPlan) -> State:
    """The labels and the model that a plan's job made. The words that it froze are added to the run's."""
    run = work.run
    model = work.model
    results = list(read_receipts(files.join(plan.scratch, "trained"), Trained))
    frozen = [*run.frozen, *(each for result in results for each in result.frozen)]
    run.frozen = list({each.group: each for each in frozen}.values())
    # Buckets with nothing to learn share one empty table.
    tables = [tuple(dict.fromkeys(names)) for names in zip(*(result.weights for result in results), strict=True)]
    weights, *held_out = tables
    shared = read_receipt(files.join(plan.scratch, "shared"), "all", str)
    model = dataclasses.replace(model, weights=weights, shared=shared, round=plan.number)
    if model.shared and run.frozen:
        reverted = reverted_senses(run.frozen, model.load_inventory())
        model = model.with_parts(shared=bundles.load(SharedModel, model.path(model.shared)).without(reverted))
    labels = tuple(result.labels for result in results if result.labels)
    figures = sum((result.figures for result in results), Figures())
    return _readable(run, State(files.name_of(plan.folder), model, labels, figures, tuple(held_out), plan.buckets))


def _readable(run: RunFolder, state: State) -> State:
    """The state with at least one label file: readers need one to find the columns in, even with no rows."""
    if state.labels:
        return state
    empty = schema(run.settings.corpus.keep).empty_table()
    write_labels(empty, run.path("rounds", state.name, "labels", bucket_file(0)))
    return dataclasses.replace(state, labels=(bucket_file(0),))


def _stop(run: RunFolder, why: str) -> None:
    run.intakes[-1].stopped = why
    run.pending = None
    bound_prepared(run)


def _still_frozen(work: Work) -> list[Frozen]:
    """The words that stay frozen. A word gets another chance when its senses or the vectors change."""
    if work.intake.refitted or not work.run.frozen:
        return []
    group = Renumbering.between(work.run.model().load_inventory(), work.model.load_inventory()).group
    frozen = (dataclasses.replace(each, group=int(group[each.group])) for each in work.run.frozen)
    return [each for each in frozen if each.group not in (-1, *work.pending.changed)]


def _settle_plan(work: Work) -> RoundPlan:
    plan = RoundPlan.settle(work.run, work.pending, work.model)
    return dataclasses.replace(plan, frozen=tuple(_still_frozen(work)))


def settle_job(work: Work) -> JobPlan:
    return _job(work, "Retraining", _settle_plan(work))


def apply_settled(work: Work) -> None:
    plan = _settle_plan(work)
    work.run.frozen = list(plan.frozen)
    work.pending.base = _trained_state(work, plan)


def start(work: Work) -> None:
    """Publish the state that the rounds start from. In the first intake that is round 0."""
    run = work.run
    pending = work.pending
    intake = work.intake
    before = work.run.published
    model = work.model
    if Changes.of(run, pending).doubled:
        run.fitted_characters = run.characters
    state = pending.base or (
        dataclasses.replace(before, held_out=()) if before else _readable(run, State("0000", model))
    )
    goes_on = has_rounds(run, pending)
    serving = model if model.round else model.unadapted()  # the adaptation serves once a round has learned with it
    serving, pending.best = judge(run, serving) if goes_on or before is None else (serving, None)
    scoring = judge(run, model)[0] if goes_on and serving.is_adapted != model.is_adapted else serving
    pending.base = pending.latest = dataclasses.replace(state, model=scoring)
    if before is None and goes_on and model.is_adapted:
        # Adapting has learned from the seeds. A classifier of those few alone would count them twice, and worse.
        pending.latest = dataclasses.replace(state, model=dataclasses.replace(scoring, weights=()), held_out=())
    run.published = dataclasses.replace(state, model=serving)
    run.kept = serving
    seconds = work.lap()
    if before is None:
        run.rounds = [Round(0, state.figures, seconds, pending.best, serving)]
    else:
        untrained = dataclasses.replace(
            model.unadapted().without_samples().without(RECALIBRATION, TEACHER, ANSWERED),
            weights=(),
            shared="",
            round=0,
        )
        run.rounds = [dataclasses.replace(each, model=None if each.round else untrained) for each in run.rounds]
        little_is_new = run.characters_in(pending.new) < _LIGHT * run.characters
        if goes_on and run.settings.all_words and not pending.changed and little_is_new:
            pending.rounds_at_once = pending.last_round - intake.first_round + 1
            pending.last_round = intake.first_round
    if pending.removes:  # their sentences may be among the examples
        rules = [dataclasses.replace(rule, examples=(), error="") for rule in run.findings.rules]
        withheld = [dataclasses.replace(word, keywords=()) for word in run.findings.withheld]
        run.findings = dataclasses.replace(run.findings, rules=rules, withheld=withheld)
    if "inventory" in intake.edited:
        weak_spots = still_listed(run.findings.weak_spots, model.load_inventory())
        run.findings = dataclasses.replace(run.findings, weak_spots=weak_spots)
    gained = state.figures.rows - (before.figures.rows if before else 0)
    intake.admitted = max(gained, 0)
    intake.dropped = max(-gained, 0)
    if "inventory" in intake.edited and not pending.removes:
        intake.orphaned = intake.dropped
    if not goes_on:
        _stop(run, "rounds" if pending.new else "no_new_text")


def round_job(work: Work) -> JobPlan:
    plan = RoundPlan.after(work.run, trust_rules=True)
    return _job(work, f"Round {plan.number}", plan)


def _weak_spots(run: RunFolder, state: State, tally: Tally) -> list[WeakSpot]:
    """None are sought in a run of all words, where most senses have no rows because no corpus uses them all."""
    if run.settings.all_words:
        return []
    inventory = state.model.load_inventory()
    folder = run.path("rounds", state.name)
    rows = np.zeros(len(inventory.sense), np.int64)
    for bucket in range(state.buckets):
        if state.figures.rows and bucket_file(bucket) in state.labels:
            rows += np.bincount(read_rows(folder, bucket, [SENSE])[SENSE].to_numpy(), None, len(rows))
    adapted = state.model.load_adaptation()
    rivalry = Rivalry(adapted.attested, adapted.rival, adapted.likeness) if adapted else None
    return find_weak_spots(inventory, rows, tally, rivalry, run.findings.weak_spots)


def _publish(work: Work, state: State, plan: RoundPlan, tally: Tally) -> None:
    run = work.run
    intake = work.intake
    voted = read_receipt(files.join(plan.scratch, "voted"), "all", list[RuleFigures])
    rules = sum_of_figures([voted], state.model.load_part(LEARNED, LearnedWeights))
    withheld = unlisted.named(tally.withheld(state.model.load_inventory()), run, state.model)
    weak_spots = _weak_spots(run, state, tally)
    run.findings = Findings(plan.number, state.figures.occurrences, rules, withheld, weak_spots)
    unpublished = run.rounds[(run.published.model.round if run.published else 0) + 1 :]
    intake.admitted += sum(each.figures.added for each in unpublished if each.round >= intake.first_round)
    intake.dropped += sum(each.figures.dropped for each in unpublished if each.round >= intake.first_round)
    run.published = state


def apply_round(work: Work) -> None:
    run = work.run
    pending = work.pending
    intake = work.intake
    plan = RoundPlan.after(run, trust_rules=True)
    rows_before = pending.latest.figures.rows if pending.latest else 0
    state = _trained_state(work, plan)
    tally = plan.tally()
    occurrences = int(tally.outcomes.sum())
    if not occurrences and len(run.intakes) == 1:
        raise InputError("no ambiguous WordNet word occurs in the corpus; it needs English text")
    dropped = rows_before + state.figures.added - state.figures.rows
    figures = dataclasses.replace(state.figures, occurrences=occurrences, dropped=dropped)
    model, dev = judge(run, state.model)
    pending.latest = state = dataclasses.replace(state, model=model, figures=figures)
    pending.baseline = pending.baseline or bundles.store(tally, state.model.folder, "tally")
    run.rounds.append(Round(plan.number, figures, work.lap(), dev, state.model))
    if best := (dev or 0) >= (pending.best or 0):
        run.kept = state.model
        pending.best = dev
    if best or plan.number == intake.first_round:  # whose labels the model before it gave
        _publish(work, pending.latest, plan, tally)
    if figures.added == figures.dropped == 0:
        _stop(run, "no_change")
    elif plan.number >= pending.last_round:
        _stop(run, "rounds")
