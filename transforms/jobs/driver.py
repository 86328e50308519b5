"""The driver: plan, run the first step, commit, and plan again."""

from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Round
from sensegrow.bootstrap.storage import ownership
from sensegrow.bootstrap.tasks.registry import steps_left, task_of
from sensegrow.rules.teachers import Teacher

from ..runners.runner import Runner
from .steps.table import code_of
from .steps.work import Work


def _round_line(finished: Round) -> str:
    number = finished.round
    figures = finished.figures
    done = (
        f"{amount(figures.rows, 'row')} (+{figures.added:,}, -{figures.dropped:,})"
        if number
        else "the seed model is ready"
    )
    dev = "" if finished.dev is None else f", {finished.dev:.1%} right on --dev"
    return f"Round {number}: {done}{dev}, in {finished.seconds:.1f} s"


def finish_intake(run: RunFolder, runner: Runner, teacher: Teacher | None = None) -> None:
    """Do what is left of the run's last intake. Unless that only removes rows, this runs the Python rules."""
    if run.pending is None:
        return
    work = Work(run, run.pending, runner, teacher)
    while steps := steps_left(run):
        code = code_of(steps[0], run)
        rounds_before = len(run.rounds)
        ownership.clear(work.scratch())
        if job := code.job(work):
            run.clear_uncommitted_rounds()
            runner.run(*job)
        code.apply(work)
        work.pending.done.append(steps[0])
        if run.pending is None or task_of(run).commits_each_step:
            run.save()
        if run.traits.has_rounds and len(run.rounds) > rounds_before:
            runner.reporter.say(_round_line(run.rounds[-1]))
