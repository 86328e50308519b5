"""Which teacher a command may ask, and whether giving it is news to the run."""

import dataclasses
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.rounds.asking import budgets
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Taught
from sensegrow.bootstrap.storage import files
from sensegrow.rules.teachers import Teacher, load_teacher


def check_teaching(run: RunFolder, given: dict[str, Any]) -> None:
    """Refuse options about teachers that the run has no use for."""
    if "teacher" in given and not run.traits.has_named_senses:
        raise InputError(f"--teacher: {run.folder} has clusters, not senses; grow its inventory.csv in a new --out")
    if "teacher_budget" in given and run.traits.labels_texts and not ("teacher" in given or run.settings.teacher):
        raise InputError("--teacher-budget goes with --teacher; give that, or leave it out")
    if "teacher_budget" in given and not ("teacher" in given or run.settings.teacher or run.settings.encoder):
        raise InputError("--teacher-budget goes with --teacher or --encoder; give one of those, or leave it out")
    if "teacher" in given and given.get("rounds", run.settings.rounds) == 0:
        raise InputError("--teacher is asked before each round, and there is none; give --rounds 1 or more")


def with_teaching(settings: Settings, given: dict[str, Any]) -> Settings:
    """The settings with the given teacher and budget. A budget that was an encoder's is not handed to a function."""
    teacher = given.get("teacher", settings.teacher)
    budget = None if teacher and not settings.teacher else settings.teacher_budget
    return dataclasses.replace(settings, teacher=teacher, teacher_budget=given.get("teacher_budget", budget))


def remembered_teacher(settings: Settings, trust_rules: bool, reporter: Reporter) -> Teacher | None:
    """The run's teacher, for a command that names none. It is code and may cost money, so it needs consent."""
    name = settings.teacher
    if name is None or not budgets.of_function(settings):
        return None
    if trust_rules and name.lower().endswith(".py") and files.exists(name):
        return load_teacher(name)
    reporter.warn(f"the teacher {name} is not asked, and its earlier answers stand; to ask it, give it again")
    return None


def fresh_figures(teacher: Teacher, settings: Settings) -> Taught:
    return Taught(f"{hash_text(f'{teacher.source or teacher.name} {budgets.of_function(settings)}'):016x}")


def is_news(teacher: Teacher, run: RunFolder) -> bool:
    """Whether the teacher is worth an intake: it or its budget differs from the run's last, or that only failed."""
    if not budgets.of_function(run.settings):
        return False
    last = next((intake.teacher for intake in reversed(run.intakes) if intake.teacher), None)
    return last is None or last.version != fresh_figures(teacher, run.settings).version or last.failed == last.asked > 0
