"""The user's teacher, a function that labels examples: when a command may call one, and the step that does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Overrides, Settings
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.evidence.votes import TEACHER
from sensegrow.bootstrap.rounds import teachers
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.questions import BATCH, Interview, items_of, merge_pools
from sensegrow.bootstrap.rounds.teachers import reliability, with_answers
from sensegrow.bootstrap.run.manifest import TeacherReport
from sensegrow.bootstrap.run.quotations import TeacherAnswer, read_answers, save_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.parts import TablePart, read_parts
from sensegrow.bootstrap.tagging.decisions import RECALIBRATION
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules.questions import questions_of
from sensegrow.rules.teachers import Teacher, load_teacher

from ..runners.runner import JobPlan
from ..stages.rounds import FindDoubts
from .rounds import sendable
from .steps import Step, StepContext

_GIVE_UP = 3  # batches in a row that fail whole, after which the teacher rests until the next round
_CAUSES = 5  # of failures, that are named


def check_teaching(settings: Settings, overrides: Overrides) -> None:
    """Refuse `--teacher-budget` without a teacher or an encoder, and `--teacher` with zero rounds."""
    has_teacher = overrides.teacher is not None or settings.teacher
    if overrides.teacher_budget is not None and not (has_teacher or settings.encoder):
        raise InputError("--teacher-budget goes with --teacher or --encoder; give one of those, or leave it out")
    rounds = settings.rounds if overrides.rounds is None else overrides.rounds
    if overrides.teacher is not None and rounds == 0:
        raise InputError("--teacher is asked before each round, and there is none; give --rounds 1 or more")


def with_teaching(settings: Settings, overrides: Overrides) -> Settings:
    """Apply the command's teacher and budget to the settings. A first teacher never inherits an encoder's budget."""
    if overrides.teacher and not settings.teacher:
        settings = replace(settings, teacher_budget=None)
    return settings.updated(Overrides(teacher=overrides.teacher, teacher_budget=overrides.teacher_budget))


def remembered_teacher(settings: Settings, trust_rules: bool, reporter: Reporter) -> Teacher | None:
    """Load the teacher file that the settings name, or return None. It needs `trust_rules`: its code may cost money."""
    name = settings.teacher
    if name is None or not teachers.function_budget(settings):
        return None
    if trust_rules and name.lower().endswith(".py") and files.exists(name):
        return load_teacher(name)
    reporter.warn(f"the teacher {name} is not asked, and its earlier answers stand; to ask it, give it again")
    return None


def teacher_version(teacher: Teacher, settings: Settings) -> str:
    """Hash a teacher's source code, or else its name, together with its budget."""
    described = f"{teacher.source or teacher.name} {teachers.function_budget(settings)}"
    return f"{hash_text(described):016x}"


def teacher_has_changed(teacher: Teacher, run: RunState) -> bool:
    """Tell whether to ask a teacher again: it or its budget is new to the run, or all its last questions failed."""
    if not teachers.function_budget(run.settings):
        return False
    last = next((intake.teacher for intake in reversed(run.intakes) if intake.teacher), None)
    return last is None or last.version != teacher_version(teacher, run.settings) or last.failed == last.asked > 0


def _intake_name(run: RunState) -> str:
    return f"{run.intake.started} {len(run.intakes):04}"


def _paid_by_intake(run: RunState, answers: Sequence[TeacherAnswer]) -> list[TeacherAnswer]:
    return [answer for answer in answers if answer.intake == _intake_name(run)]


def _closed_keys(run: RunState, answers: Sequence[TeacherAnswer]) -> Ints:
    """Return the deduplication keys of the occurrences that the teacher is not to be asked about again.

    These were asked in this update of the run, or answered earlier with "unknown" or a sense still in the inventory.
    """
    model = run.working_model
    keys = [int(key, 16) for key in run.progress.asked]
    earlier = [answer for answer in answers if answer.intake != _intake_name(run)]
    if votes := with_answers(model, earlier).get(TEACHER):
        keys += votes.repeat[(votes.senses_in(model.load(INVENTORY)) >= 0) | np.array(votes.sense.is_null())].tolist()
    return np.array(keys, np.uint64)


class _Asker:
    """Puts batches of questions to the teacher, and stores each batch's answers at once."""

    def __init__(self, run: RunState, teacher: Teacher, interview: Interview, reporter: Reporter) -> None:
        paid = _paid_by_intake(run, read_answers(run.folder))
        self._run = run
        self._teacher = teacher
        self._interview = interview
        self._reporter = reporter
        self._paid = {answer.repeat: answer for answer in paid}
        self._budget_left = teachers.function_budget(run.settings) - len(paid)
        self._recalibration = run.working_model.get(RECALIBRATION)
        self._failures_shown: set[str] = set()

    def ask_round(self) -> None:
        """Ask the teacher one round's share of the questions, choosing each batch in view of the answers so far."""
        most = teachers.question_budget(self._run)
        with ONE_BLAS_THREAD:
            waiting = self._interview.initial_order(most, for_teacher=True) if most else []
        answers: dict[int, TeacherAnswer] = {}
        failed_batches = 0
        with self._reporter.stage("Asking the teacher", len(waiting)) as advance:
            while waiting and failed_batches < _GIVE_UP:
                batch = self._answers(waiting[:BATCH])
                answers |= batch
                advance(len(answers))
                failed_batches = failed_batches + 1 if all(answer.failure for answer in batch.values()) else 0
                senses = {row: answer.sense for row, answer in answers.items() if answer.sense}
                with ONE_BLAS_THREAD:
                    waiting = self._interview.revised(waiting[BATCH:], answers, senses, batch)

    def _answers(self, rows: Sequence[int]) -> dict[int, TeacherAnswer]:
        """Return the teacher's answers by candidate row, reusing saved ones. Rows beyond the budget are left out."""
        keys = {row: f"{self._interview.pool['repeat'][row].as_py():016x}" for row in rows}
        unpaid = [row for row in rows if keys[row] not in self._paid][: max(self._budget_left, 0)]
        if unpaid:
            self._ask(unpaid, [keys[row] for row in unpaid])
        return {row: self._paid[key] for row, key in keys.items() if key in self._paid}

    def _ask(self, rows: Sequence[int], keys: Sequence[str]) -> None:
        table = self._interview.pool.take(rows)
        items = items_of(table)
        questions = questions_of(self._run.working_model, items)
        answers = []
        for index, reply in self._teacher.ask_each(questions):
            answer = TeacherAnswer(
                item=items[index],
                repeat=keys[index],
                choices=len(questions[index].senses),
                intake=_intake_name(self._run),
                sense=reply.sense,
                failure=reply.failure,
                probability=self._interview.probability(rows[index]),
                estimated=self._recalibration.estimated(items[index]) if self._recalibration else None,
            )
            answers.append(answer)
            if reply.failure and reply.failure not in self._failures_shown and len(self._failures_shown) < _CAUSES:
                self._failures_shown.add(reply.failure)
                self._reporter.warn(f"the teacher failed with {reply.failure}: {reply.detail}")
        save_answers(self._run.folder, answers)
        self._paid |= {answer.repeat: answer for answer in answers}
        self._budget_left -= len(answers)


def _report(version: str, paid: Sequence[TeacherAnswer]) -> TeacherReport:
    causes = Counter(answer.failure for answer in paid if answer.failure)
    return TeacherReport(
        version,
        asked=len(paid),
        unknown=sum(answer.sense is None for answer in paid) - causes.total(),
        failed=causes.total(),
        causes=dict(causes.most_common(_CAUSES)),
        reliability=reliability(paid) if any(answer.sense for answer in paid) else None,
    )


@dataclass(frozen=True)
class _Asked:
    model: Model  # with all the answers that the run holds
    report: TeacherReport
    keys: tuple[str, ...]  # of all that the intake has asked about


class AskTeacher(Step[_Asked]):
    """Active learning before a round: a job finds the most uncertain items, and the driver asks the teacher."""

    name = "ask"

    def needed(self, run: RunState) -> bool:
        return teachers.question_budget(run) > 0

    def possible(self, settings: Settings) -> bool:
        return bool(settings.teacher)

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        if context.teacher is None and not context.runner.is_dry:
            return None
        plan = sendable(RoundPlan.after(run, trust_rules=True), context)
        scratch = context.scratch("doubts")
        title = f"Choosing questions for round {plan.number}"
        return context.job_from(title, FindDoubts(plan, scratch), plan.characters, {scratch: len(plan.shards)})

    def result(self, run: RunState, context: StepContext) -> _Asked:
        assert run.intake.teacher is not None
        pool = merge_pools(read_parts(context.job_result(list[TablePart]))) if context.teacher else None
        if context.teacher and pool:
            is_closed = np.isin(pool["repeat"].to_numpy(), _closed_keys(run, read_answers(run.folder)))
            interview = Interview(pool, run.working_model.load(INVENTORY), is_closed)
            _Asker(run, context.teacher, interview, context.runner.reporter).ask_round()
        answers = read_answers(run.folder)
        paid = _paid_by_intake(run, answers)
        report = _report(run.intake.teacher.version, paid)
        return _Asked(with_answers(run.working_model, answers), report, tuple(answer.repeat for answer in paid))

    def apply(self, run: RunState, result: _Asked) -> RunState:
        return run.with_intake(teacher=result.report).with_progress(model=result.model, asked=result.keys)


def asks_this_round(run: RunState) -> bool:
    """Tell whether the teacher is asked before the next round, or has been already."""
    return AskTeacher.name in run.done_this_round or AskTeacher().needed(run)
