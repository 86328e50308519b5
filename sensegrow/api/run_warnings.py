"""The warnings to show after a run is updated, for the command line and for Python alike."""

from collections.abc import Iterator

from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.run.manifest import TeacherReport
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.rules.loading import BUILT_IN

_POOR_TEACHER = 0.6  # a lower estimated share of right answers gets a warning


def warnings(run: RunState) -> Iterator[str]:
    """Yield the warnings about a run's last update: on its teacher, the user's edits, its rules and its labels."""
    intake = run.intake
    if intake.teacher:
        yield from teacher_warnings(intake.teacher)
    if intake.orphaned:
        yield f"{amount_is(intake.orphaned, 'row')} dropped, for senses that the edited inventory no longer has"
    is_bounded_edit = intake.changed_words and run.settings.max_prepared
    if is_bounded_edit and any((part.shard[part.held] < 0).any() for part in run.ledger()):
        yield "the edit is not applied to the text that --max-prepared let go of; a new --out would read it again"
    if len(run.rounds) <= intake.first_round or run.kept is None:
        return
    yield from _rule_warnings(run)
    at_cap = run.published.figures.senses_at_cap if run.published else 0
    if len(run.intakes) > 1 and at_cap:
        yield (
            f"the cap of {CAP_IN_KS * run.settings.top_k:,} rows is reached by {amount(at_cap, 'sense')}, "
            "where new rows only take the place of worse ones; for more, grow in a new --out with a higher --top-k"
        )
    best = run.rounds[run.kept.round]
    last = run.rounds[-1]
    if best is not last:
        scores = f"{best.dev:.1%} in round {best.round}, and " if best.dev is not None else ""
        yield (
            f"growing made things worse on --dev: {scores}{last.dev:.1%} in round {last.round}; "
            f"the model of round {best.round} is kept"
        )
    if not run.published_rows:
        yield task_of(run).no_rows_warning()


def _rule_warnings(run: RunState) -> Iterator[str]:
    rules = run.findings.rules
    yield from (failure_message(rule.name, rule.errors, rule.error) for rule in rules if rule.errors)
    if len(run.intakes) == 1 or "rules" in run.intake.edited:
        for rule in rules:
            if rule.weight and not (rule.votes or rule.errors or rule.name in BUILT_IN):
                yield f'the rule "{rule.name}" never voted{task_of(run).silent_rule_hint}'


def _advice_on_failures(teacher: TeacherReport) -> str:
    if teacher.llm is None:
        again = "the same command" if teacher.failed == teacher.asked else "an edit of its file or another budget"
        return f"Once it is mended, {again} has it asked again"
    if teacher.failed > teacher.asked / 2:
        return f"For this task {teacher.llm} is weak, or its server is ill set up; try another model"
    return "Those were paid for, and this model is not asked them again"


def teacher_warnings(teacher: TeacherReport) -> Iterator[str]:
    """Yield the warnings about a teacher that failed on some questions, or that seems weak."""
    if teacher.failed:
        causes = "; ".join(f"{count:,} with {cause}" for cause, count in teacher.causes.items())
        questions = amount(teacher.asked, "question")
        yield f"the teacher failed on {teacher.failed:,} of {questions}: {causes}. {_advice_on_failures(teacher)}"
    if teacher.reliability is not None and teacher.reliability < _POOR_TEACHER:
        yield (
            "the teacher's answers fit neither each other nor the model, so it is weak: about "
            f"{teacher.reliability:.0%} are right, and they count for little. Read some in the run's answers/, and try "
            "a stronger model or clearer definitions. Then delete answers/, or the old ones stand"
        )
