"""The steps that grow the labels of whole texts. What the run serves changes only with the last."""

import dataclasses

from sensegrow.bootstrap.evidence.teacher import TEACHER
from sensegrow.bootstrap.rounds.asking import budgets
from sensegrow.bootstrap.rounds.asking.pool import items_of
from sensegrow.bootstrap.run.findings import Findings
from sensegrow.bootstrap.run.folder import TEXT_LABELS, RunFolder
from sensegrow.bootstrap.run.manifest import Round, State
from sensegrow.bootstrap.run.sheet_decisions import refill_sheet
from sensegrow.bootstrap.storage import files, lease
from sensegrow.bootstrap.storage.parts import Part
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing import adapting, learning, rounds
from sensegrow.bootstrap.tasks.sentences.growing.plan import DOUBTS, ClassPlan, quota_of, read_kept, state_name
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import text_columns
from sensegrow.bootstrap.text.shards import read_parquet

from ...runners.runner import JobPlan
from ...stages import classes
from ...stages.plumbing import Stage
from .judging import judge
from .work import Work

_CHARACTERS_OF_A_CANDIDATE = 100  # as much work as scoring one
_SHEET_ROWS = 400  # that wait for a label


def _plan(work: Work) -> ClassPlan:
    return ClassPlan.of(work.run, work.model, work.pending.latest)


def _sendable_plan(work: Work) -> ClassPlan:
    plan = _plan(work)
    return dataclasses.replace(plan, tasks=work.listed(plan.tasks, tuple[Part, ...]))


def _job(work: Work, title: str, stage: Stage) -> JobPlan:
    characters = _CHARACTERS_OF_A_CANDIDATE * sum(candidate.rows for candidate in work.run.candidates)
    return work.job_from(title, stage, characters, {work.scratch(classes.OFFERED): len(_plan(work).tasks) + 1})


def adapt_job(work: Work) -> JobPlan:
    return _job(
        work, "Adapting the classes", classes.on_a_sample(_sendable_plan(work), adapting.SAMPLE, rounds.adapted)
    )


def readapt_job(work: Work) -> JobPlan | None:
    return adapt_job(work)._replace(title="Learning from the answers") if TEACHER in dict(work.model.more) else None


def start(work: Work) -> None:
    run = work.run
    (model, _) = judge(work.run, work.model)
    figures, by_class = rounds.before_rounds(model)
    work.pending.latest = State(state_name(run, 0), model, figures=figures)
    run.rounds = [Round(0, figures, work.lap(), None, None, by_class)]
    run.findings = Findings()


def ask_job(work: Work) -> JobPlan | None:
    title = f"Choosing questions for round {work.model.round + 1}"
    return _job(work, title, classes.find_doubts(_sendable_plan(work))) if work.teacher else None


def round_job(work: Work) -> JobPlan:
    return _job(work, f"Round {work.model.round + 1}", classes.one_round(_sendable_plan(work)))


def apply_round(work: Work) -> None:
    run = work.run
    pending = work.pending
    done = work.result(rounds.Concluded)
    figures = done.state.figures
    number = done.state.model.round
    errors = {rule: error for candidate in run.candidates for rule, error in candidate.errors.items()}
    rules = [dataclasses.replace(each, error=errors.get(each.name, "")) for each in done.findings.rules]
    pending.latest = dataclasses.replace(done.state, model=judge(run, done.state.model)[0])
    run.findings = dataclasses.replace(done.findings, rules=rules)
    run.rounds.append(Round(number, figures, work.lap(), None, None, done.by_class))
    has_questions = (
        work.teacher is not None and budgets.for_questions(run, pending) > 0 and number < budgets.ASKING_ROUNDS
    )
    if done.is_settled and not has_questions:
        pending.last_round = number


def train_job(work: Work) -> JobPlan:
    return _job(work, "Training the model", classes.on_a_sample(_sendable_plan(work), learning.TYPICAL, rounds.train))


def _write_sheet(run: RunFolder, model: Model, folder: str) -> int:
    """Put the most doubtful texts that are no rows in the run's sheet, and give their number."""
    floor = quota_of(run.settings, 0).sure
    doubts = read_kept(folder, DOUBTS)
    items = (
        [each for each, is_row in zip(items_of(doubts), doubts["is_row"].to_pylist(), strict=True) if not is_row]
        if doubts
        else []
    )
    items = sorted((item for item in items if item.confidence < floor), key=lambda each: (each.confidence, each.id))
    items = items[:_SHEET_ROWS]
    lease.confirm(run.folder)
    refill_sheet(run, items, text_columns(Scheme.of(model).name))
    return len(items)


def _why_it_stopped(run: RunFolder) -> str:
    last = run.rounds[-1]
    if last.round >= run.settings.rounds:
        return "rounds"
    return "settled" if last.figures.added or last.figures.dropped else "no_change"


def publish(work: Work) -> None:
    run = work.run
    intake = work.intake
    model = work.result(Model)
    folder = _plan(work).folder
    before, after = (
        read_parquet(run.path("rounds", name, "labels", TEXT_LABELS)) if name else None
        for name in (run.published and run.published.name, files.name_of(folder))
    )
    intake.admitted, intake.dropped = rounds.changes(before, after, "label")
    run.findings = dataclasses.replace(run.findings, to_review=_write_sheet(run, model, folder))
    run.rounds[-1] = dataclasses.replace(run.rounds[-1], model=model)
    run.kept, run.published = model, State(files.name_of(folder), model, (TEXT_LABELS,), run.rounds[-1].figures)
    run.fitted_characters = run.characters if intake.refitted else run.fitted_characters
    intake.stopped = _why_it_stopped(run)
    run.pending = None
