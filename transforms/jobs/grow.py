"""How `grow`, `sentences grow` and `induce` update a run: resume unfinished work, then process whatever is new."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sensegrow.bootstrap.audit.learning import has_unlearned_answers
from sensegrow.bootstrap.core.errors import DamageError, InputError, LlmSetupError
from sensegrow.bootstrap.core.settings import ON_CHANGE, OnChange
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.rounds.teachers import function_budget
from sensegrow.bootstrap.run.edits import Edits, find_edits
from sensegrow.bootstrap.run.folder import (
    check_files,
    clear_run,
    commit,
    foreign_labels,
    open_run,
    publish,
    save,
    sweep,
)
from sensegrow.bootstrap.run.formats import has_manifest
from sensegrow.bootstrap.run.inputs import NewFiles, find_new_files
from sensegrow.bootstrap.run.manifest import Intake, Pending, TeacherReport
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules.llm.teacher import LlmTeacher
from sensegrow.rules.teachers import Oracle

from ..runners.runner import Runner
from ..stages.text import no_text_error, warn_of_foreign_labels, warn_of_ids, warn_of_reading
from .asking import AskTeacher, remembered_teacher, teacher_has_changed, teacher_version, with_teaching
from .driver import finished, run_steps, steps_left, with_new_intake
from .locating import quotations_of
from .preparing import bound_prepared, digest_corpus, take_in_files
from .request import Request, require_consent
from .workflow import Knowledge, Workflow, workflow_of


@dataclass(frozen=True)
class Changes:
    """The settings, new files and edits that a command brings to a run. It is truthy if the run needs an update."""

    run: RunState  # with the command's settings; not committed
    new_files: NewFiles
    edits: Edits

    def __bool__(self) -> bool:
        run = self.run
        has_waiting_text = run.settings.rounds > 0 and any(shard.number in run.unscored for shard in run.shards)
        return run.kept is None or bool(self.new_files.new or self.edits.changed) or has_waiting_text


@dataclass(frozen=True)
class Outcome:
    """What one command did to a run."""

    run: RunState
    intakes: Sequence[Intake]  # that it finished: none if nothing was new
    seen: Counts  # the files that it had no need to read


def grow(request: Request, command: Workflow, runner: Runner) -> Outcome:
    """Lock the output folder, and bring the run in it up to date. The workflow `command` sets a new run's task."""
    command.check_request(request)
    runner.check_job([request.out, *request.corpus, *(request.overrides.aligned or ())[:1]])
    request = request.with_loaded_teacher()
    with sole_writer(request.out):
        return grow_locked(request, command, runner)


def grow_locked(request: Request, command: Workflow, runner: Runner) -> Outcome:
    """Bring a run up to date, for a caller who holds its lock."""
    run = command.open(request, runner)
    workflow = command if command.task == run.task else workflow_of(run)
    workflow.check_overrides(run, request.overrides)
    run = workflow.without_outdated_intake(run, request)
    publish(run)

    is_resumed = run.pending is not None
    earlier_intakes = len(run.intakes) - 1 if is_resumed else len(run.intakes)
    if is_resumed:
        run = _checked_for_resuming(run, request, workflow, runner)
    with _tidied_after_refusal(run, workflow):
        if is_resumed:
            run = _resume(run, request, runner)
        if changes := _find_changes(run, request, workflow, runner):
            run = _take_in(changes, request, workflow, runner)
        else:
            run = _store_free_settings(run, changes, is_resumed, runner)

    warn_of_foreign_labels(foreign_labels(run), runner.reporter)
    return Outcome(run, run.intakes[earlier_intakes:], Counts() if changes else changes.new_files.counts)


@contextlib.contextmanager
def _tidied_after_refusal(opened: RunState, workflow: Workflow) -> Iterator[None]:
    """If bad input stops a run before its first round, leave its folder free for the next try."""
    try:
        yield
    except (DamageError, LlmSetupError):
        raise
    except InputError:
        run = open_run(opened.folder) if has_manifest(opened.folder) else opened
        if len(run.intakes) <= 1 and len(run.rounds) <= 1 and not run.stopped:
            clear_run(run)
        elif not workflow.commits_before_steps:
            sweep(run)
        raise


def _teacher(run: RunState, request: Request, runner: Runner) -> Oracle | None:
    """Return the teacher that this command may ask. An LLM's address and key are checked now, before the long work."""
    if isinstance(request.teacher, LlmTeacher) and function_budget(run.settings):
        request.teacher.check_server()
    return request.teacher or remembered_teacher(run.settings, request.trust_rules, runner.reporter)


def _checked_for_resuming(run: RunState, request: Request, workflow: Workflow, runner: Runner) -> RunState:
    """Return the run ready to resume. Refuse a damaged run, or one whose Python rules the user has not allowed."""
    edits = find_edits(run, request.overrides.named_files())
    require_consent(run, edits, request)
    check_files(run, content=True)
    run = workflow.before_resuming(run, edits, runner)
    runner.reporter.say(f"Resuming after round {len(run.rounds) - 1}" if run.rounds else "Resuming")
    return run


def _resume(run: RunState, request: Request, runner: Runner) -> RunState:
    """Finish the run's interrupted update, using this command's teacher and budget for any remaining questions."""
    report = run.intake.teacher
    if report is None or AskTeacher.name not in steps_left(run):
        return run_steps(run, runner)
    run = replace(run, settings=with_teaching(run.settings, request.overrides))
    teacher = _teacher(run, request, runner)
    version = teacher_version(teacher, run.settings) if teacher else ""
    return run_steps(run.with_intake(teacher=replace(report, version=version)), runner, teacher)


def _find_changes(run: RunState, request: Request, workflow: Workflow, runner: Runner) -> Changes:
    """Return how the command's settings, the user's files and the corpus differ from what the run has stored."""
    updated = workflow.apply_overrides(run, request, runner)
    # Forgotten text may have come back, as in a sheet that was open during `forget`.
    requoted = quotations_of(updated, runner).drop_forgotten()
    updated = requoted.run
    edits = workflow.find_edits(updated, request).with_changed(*requoted.outdated)
    if request.teacher and teacher_has_changed(request.teacher, updated):
        edits = edits.with_changed("teacher")
    if has_unlearned_answers(updated):
        edits = edits.with_changed("answers")
    listing = workflow.list_corpus(run, request, edits)
    new_files = find_new_files(listing, run, lambda corpus: digest_corpus(corpus, run, runner))
    new_files.counts.raise_if_strict(updated.settings.corpus.strict)
    return Changes(updated, replace(new_files, options=request.reading), edits)


def _store_free_settings(before: RunState, changes: Changes, is_resumed: bool, runner: Runner) -> RunState:
    """End a command that found nothing new: store only settings that need no retraining, such as --max-prepared."""
    run = changes.run
    if run.settings.rounds != before.settings.rounds and not is_resumed:
        raise InputError(
            f"--rounds {run.settings.rounds} (the run has {before.settings.rounds}): rounds are run on new text, and "
            "there is none; leave it out, add files, or give a new --out"
        )
    for warning in changes.new_files.counts.warnings:
        runner.reporter.warn(warning)
    committed = open_run(run.folder)
    if run.settings.max_prepared != committed.settings.max_prepared:
        run = bound_prepared(run)
    free = [name for name, effect in ON_CHANGE.items() if effect is OnChange.STORE]
    has_new_setting = any(getattr(run.settings, name) != getattr(committed.settings, name) for name in free)
    if has_new_setting or run.stored != committed.stored:
        commit(run)
    sweep(run)
    return run


def _take_in(changes: Changes, request: Request, workflow: Workflow, runner: Runner) -> RunState:
    """Update the run: read the user's edited files into the model, tokenise the new text, and run the task's steps."""
    run = changes.run
    edits = changes.edits
    require_consent(run, edits, request)
    for path in edits.gone:
        runner.reporter.warn(f"{path} is gone; the run goes on with what it read from it")
    run, model = _starting_model(replace(run, given=edits.given), request, workflow)
    teacher = _teacher(run, request, runner)
    report = TeacherReport(teacher_version(teacher, run.settings)) if teacher else None
    run = with_new_intake(run).with_intake(teacher=report, edited=tuple(sorted(edits.changed)) if run.kept else ())

    knowledge = workflow.build_model(run, replace(model, device=runner.device), edits, request, runner)
    run = _prepare_text(knowledge, changes.new_files, model, workflow, request.teacher, runner)
    if run.pending is None or workflow.commits_before_steps:
        save(run)
    return run_steps(run, runner, teacher)


def _starting_model(run: RunState, request: Request, workflow: Workflow) -> tuple[RunState, Model]:
    """Return the run and its model. A new run is first committed, and gets a copy of its task's base model."""
    if run.kept is not None:
        check_files(run, content=True)
        return run, run.model()
    base = workflow.base_model(run, request)
    run = replace(run, language_name=base.language_name or run.language_name)
    commit(run)
    return run, replace(base.copied_to(run.path("models")), task=run.task, discourse=run.settings.discourse)


def _prepare_text(
    knowledge: Knowledge,
    new_files: NewFiles,
    old_model: Model,
    workflow: Workflow,
    teacher: Oracle | None,
    runner: Runner,
) -> RunState:
    """Tokenise the new files, and return the run with its update pending, or finished if no step is needed."""
    had_inputs = bool(knowledge.run.inputs)
    prepared = take_in_files(knowledge.run, new_files, runner)
    knowledge = replace(knowledge, run=prepared.run)
    if prepared.new_shards:
        knowledge = workflow.after_new_text(knowledge, runner)
    if isinstance(teacher, LlmTeacher) and function_budget(knowledge.run.settings):
        knowledge = workflow.with_llm_examples(knowledge, teacher, runner)
    run = knowledge.run.with_intake(read=knowledge.unused + prepared.read, changed_words=len(knowledge.changed_groups))
    warn_of_reading(prepared.read, new_files.options or run.settings.corpus, runner.reporter)
    warn_of_ids(run, runner.reporter)
    if not (had_inputs or prepared.new_shards or workflow.has_own_text(run)):
        raise no_text_error(prepared.read)

    waiting = {*prepared.new_shards, *run.unscored} if run.settings.rounds else set(prepared.new_shards)
    new_shards = tuple(shard.number for shard in run.shards if shard.number in waiting)
    run = replace(run, unscored=() if run.settings.rounds else (*run.unscored, *new_shards))
    pending = Pending(
        knowledge.model,
        last_round=run.intake.first_round + run.settings.rounds - 1,
        new_shards=new_shards,
        changed_groups=tuple(knowledge.changed_groups),
        removes_rows=prepared.read.replaced_documents > 0,
    )
    has_new_inventory = knowledge.model.file(INVENTORY) != old_model.file(INVENTORY)
    if new_shards or pending.changed_groups or pending.removes_rows or has_new_inventory:
        return run.with_pending(pending)
    return finished(run, "no_new_text")
