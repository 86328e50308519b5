"""The user's teacher, an LLM or a function: when a command may call one, and the step that does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Overrides, Settings
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.evidence.votes import TEACHER
from sensegrow.bootstrap.inventory.verdicts import TeacherAnswer
from sensegrow.bootstrap.rounds import teachers
from sensegrow.bootstrap.rounds.plan import RoundPlan
from sensegrow.bootstrap.rounds.questions import merge_pools, question_order
from sensegrow.bootstrap.rounds.teachers import reliability, with_answers
from sensegrow.bootstrap.run.manifest import TeacherReport
from sensegrow.bootstrap.run.quotations import read_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.parts import TablePart, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.teachers import Oracle, Teacher, load_teacher

from ..runners.runner import JobPlan
from ..stages.rounds import FindDoubts
from .asker import NAMED_CAUSES, Asker, intake_name, paid_by_intake
from .rounds import sendable
from .steps import Step, StepContext


def check_teaching(settings: Settings, overrides: Overrides) -> None:
    """Refuse `--teacher-budget` without a teacher or an encoder, and `--teacher` with zero rounds."""
    has_teacher = overrides.teacher is not None or settings.teacher
    if overrides.teacher_budget is not None and not (has_teacher or settings.encoder):
        raise InputError(
            "--teacher-budget goes with --teacher or --encoder, or with --llm; give one of those, or leave it out"
        )
    rounds = settings.rounds if overrides.rounds is None else overrides.rounds
    if overrides.teacher is not None and rounds == 0:
        raise InputError("a teacher is asked before each round, and there is none; give --rounds 1 or more")


def with_teaching(settings: Settings, overrides: Overrides) -> Settings:
    """Apply the command's teacher and budget to the settings. A first teacher never inherits an encoder's budget."""
    if overrides.teacher and not settings.teacher:
        settings = replace(settings, teacher_budget=None)
    return settings.updated(Overrides(teacher=overrides.teacher, teacher_budget=overrides.teacher_budget))


def remembered_teacher(settings: Settings, trust_rules: bool, reporter: Reporter) -> Teacher | None:
    """Load the teacher file that the settings name, or return None. It needs `trust_rules`: its code may cost money.

    An LLM is never loaded so. The settings have only its model's name, and no address.
    """
    name = settings.teacher
    if name is None or not teachers.function_budget(settings):
        return None
    if trust_rules and name.lower().endswith(".py") and files.exists(name):
        return load_teacher(name)
    reporter.warn(f"the teacher {name} is not asked, and its earlier answers stand; to ask it, give it again")
    return None


def teacher_version(teacher: Oracle, settings: Settings) -> str:
    """Hash a teacher's source code, or else its name, together with its budget."""
    described = f"{teacher.source or teacher.name} {teachers.function_budget(settings)}"
    return f"{hash_text(described):016x}"


def teacher_has_changed(teacher: Oracle, run: RunState) -> bool:
    """Tell whether to ask a teacher again: it or its budget is new to the run, or a function failed on everything."""
    if not teachers.function_budget(run.settings):
        return False
    last = next((intake.teacher for intake in reversed(run.intakes) if intake.teacher), None)
    if last is None or last.version != teacher_version(teacher, run.settings):
        return True
    return last.failed == last.asked > 0 and last.llm is None  # an LLM would be paid again for the same failures


def _closed_keys(run: RunState, answers: Sequence[TeacherAnswer], teacher: Oracle) -> Ints:
    """Return the deduplication keys of the occurrences that the teacher is not to be asked about again.

    These were asked in this update of the run, or answered earlier with no sense or a sense still in the inventory.
    Nor is an LLM asked again what it has failed on.
    """
    model = run.working_model
    keys = [int(key, 16) for key in run.progress.asked]
    earlier = [answer for answer in answers if answer.intake != intake_name(run)]
    if isinstance(teacher, LlmTeacher):
        keys += [int(answer.repeat, 16) for answer in earlier if answer.failure and answer.llm == teacher.model]
    if votes := with_answers(model, earlier).get(TEACHER):
        keys += votes.repeat[(votes.senses_in(model.load(INVENTORY)) >= 0) | np.array(votes.sense.is_null())].tolist()
    return np.array(keys, np.uint64)


def _report(version: str, paid: Sequence[TeacherAnswer]) -> TeacherReport:
    causes = Counter(answer.failure for answer in paid if answer.failure)
    return TeacherReport(
        version,
        asked=len(paid),
        unknown=sum(not answer.is_decided for answer in paid) - causes.total(),
        none_of_them=sum(answer.none_of_them for answer in paid),
        failed=causes.total(),
        llm=next((answer.llm for answer in paid if answer.llm), None),
        causes=dict(causes.most_common(NAMED_CAUSES)),
        reliability=reliability(paid) if any(answer.is_decided for answer in paid) else None,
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

    def candidates(self, run: RunState, context: StepContext) -> pa.Table | None:
        """Return the table of candidate questions that the job has found."""
        return merge_pools(read_parts(context.job_result(list[TablePart])))

    def result(self, run: RunState, context: StepContext) -> _Asked:
        assert run.intake.teacher is not None
        pool = self.candidates(run, context) if context.teacher else None
        if context.teacher and pool:
            is_closed = np.isin(pool["repeat"].to_numpy(), _closed_keys(run, read_answers(run.folder), context.teacher))
            interview = question_order(pool, run.working_model.load(INVENTORY), is_closed)
            Asker(run, context.teacher, interview, context.runner.reporter).ask_round()
        answers = read_answers(run.folder)
        paid = paid_by_intake(run, answers)
        report = _report(run.intake.teacher.version, task_of(run).comparable(paid))
        return _Asked(with_answers(run.working_model, answers), report, tuple(answer.repeat for answer in paid))

    def apply(self, run: RunState, result: _Asked) -> RunState:
        return run.with_intake(teacher=result.report).with_progress(model=result.model, asked=result.keys)


def asks_this_round(run: RunState) -> bool:
    """Tell whether the teacher is asked before the next round, or has been already."""
    return AskTeacher.name in run.done_this_round or AskTeacher().needed(run)
