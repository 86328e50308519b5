"""The loop that carries out an intake (one update of a run): plan the steps, run the first, commit, and repeat."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.run.folder import clear_uncommitted_rounds, save
from sensegrow.bootstrap.run.manifest import Intake, Round
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import ownership
from sensegrow.bootstrap.tagging.labels import bucket_file, write_labels
from sensegrow.rules.teachers import Oracle

from ..runners.runner import Runner
from .preparing import bound_prepared
from .steps import Step, StepContext
from .workflow import workflow_of

_OLD_WARNINGS = 20  # that are kept of each earlier intake


def with_new_intake(run: RunState) -> RunState:
    """Return the run with a record of an update that begins now added to its history."""
    earlier = [
        replace(intake, read=replace(intake.read, warnings=intake.read.warnings[:_OLD_WARNINGS]))
        for intake in run.intakes
    ]
    intake = Intake(datetime.now(UTC).isoformat(timespec="seconds"), workflow_of(run).first_round(run))
    return replace(run, intakes=(*earlier, intake))


def finished(run: RunState, reason: str) -> RunState:
    """Mark the run's current update as ended for `reason`, and drop the tokenised text beyond `--max-prepared`."""
    return bound_prepared(replace(run.with_intake(stopped=reason), pending=None))


def steps_left(run: RunState) -> list[str]:
    """Return the names of the remaining steps of the run's unfinished update, if it has one."""
    return [step.name for step in workflow_of(run).plan(run)] if run.pending else []


def _with_a_label_file(run: RunState) -> RunState:
    """Write an empty file for published labels that have no rows: readers need one to find the columns in."""
    labels = run.published
    if labels is None or labels.files:
        return run
    empty = task_of(run).label_schema(run.settings.corpus.keep).empty_table()
    write_labels(empty, run.path("rounds", labels.name, "labels", bucket_file(0)))
    return replace(run, published=replace(labels, files=(bucket_file(0),)))


def _run_step(step: Step[Any], run: RunState, context: StepContext) -> RunState:
    # Whoever began or resumed the intake has checked the user's consent to its Python rules.
    run = run.with_progress(model=replace(run.working_model, run_code=True, device=context.runner.device))
    ownership.clear(context.scratch())
    if job := step.job(run, context):
        clear_uncommitted_rounds(run)
        context.runner.run(*job)
    run = _with_a_label_file(step.apply(run, step.result(run, context)))
    return run.with_progress(done=(*run.progress.done, step.name))


def _round_line(record: Round) -> str:
    figures = record.figures
    rows = f"{amount(figures.rows, 'row')} (+{figures.added:,}, -{figures.dropped:,})"
    dev = "" if record.dev is None else f", {record.dev:.1%} right on --dev"
    return (
        f"Round {record.round}: {rows if record.round else 'the seed model is ready'}{dev}, in {record.seconds:.1f} s"
    )


def run_steps(run: RunState, runner: Runner, teacher: Oracle | None = None) -> RunState:
    """Run the remaining steps of the run's current update, and return the committed state.

    Unless the update only removes labels, this executes the user's Python rules.
    """
    workflow = workflow_of(run)
    context = StepContext(run.folder, runner, teacher)
    while run.pending is not None:
        rounds_before = len(run.rounds)
        if steps := workflow.plan(run):
            run = _run_step(steps[0], run, context)
        if not workflow.plan(run):
            run = finished(run, workflow.stop_reason(run))
        if run.pending is None or workflow.commits_each_step:
            save(run)
        if workflow.each_round and len(run.rounds) > rounds_before:
            runner.reporter.say(_round_line(run.rounds[-1]))
    return run
