"""`audit`: have a teacher, an LLM or a person's earlier decisions answer about a random sample of a run's labels."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sensegrow.api import display
from sensegrow.api.frames import Path
from sensegrow.api.growing import opened_llm, split_teacher
from sensegrow.api.run import Device
from sensegrow.bootstrap.audit.audit import Audit, AuditOptions, Judge, Judgement, open_audit, person_judgements
from sensegrow.bootstrap.audit.results import AuditResult, save_result
from sensegrow.bootstrap.audit.threshold import fewest_answers
from sensegrow.bootstrap.core.errors import InputError, LlmOutageError
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.core.settings import check_device
from sensegrow.bootstrap.inventory.verdicts import (
    Item,
    TeacherAnswer,
    quotes_of,
    read_verdicts,
    verdict_lock,
    verdict_time,
)
from sensegrow.bootstrap.run.folder import despite_commits, open_run
from sensegrow.bootstrap.run.formats import MANIFEST
from sensegrow.bootstrap.run.quotations import read_answers, save_answers
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.decisions import RECALIBRATION
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.config import split
from sensegrow.rules import load_tagger
from sensegrow.rules.questions import questions_of
from sensegrow.rules.teachers import Ask, Oracle, Question, Reply, Teacher, load_teacher

_PASSES = 3  # over the questions that got no reply


def start_audit(run: RunState, model: Model, options: AuditOptions, judge: Judge, reporter: Reporter) -> Audit:
    """Survey a run and draw an audit's sample. Warn if it is too small to certify the target precision."""
    threads = max(cores() // max(len(run.shards), 1), 1)  # for an encoder; the shards are tagged side by side
    audit = open_audit(run, model, partial(load_tagger, threads=threads), options, judge, reporter)
    is_sample = len(audit.items) < audit.population.strata.rows.sum()
    if options.precision is not None and is_sample and options.answers < fewest_answers(options.precision):
        fewest = fewest_answers(options.precision)
        reporter.warn(f"--precision {options.precision} takes {fewest:,} answers even if all are right; give more")
    return audit


class TeacherAudit:
    """Puts an audit's questions to a teacher, and stores each reply in the run's `answers/` as it arrives."""

    def __init__(self, run: RunState, model: Model, audit: Audit, teacher: Oracle, reporter: Reporter) -> None:
        self._run = run
        self._audit = audit
        self._teacher = teacher
        self._reporter = reporter
        self._recalibration = model.get(RECALIBRATION)
        self._questions = questions_of(model, audit.items)
        self._dedup_keys = task_of(run).dedup_keys(run, [quotes_of(item)[0] for item in audit.items])
        self._manifest_stamp = ""
        self._failures_shown: set[str] = set()
        stored = [answer for answer in read_answers(run.folder) if answer.audit == audit.name]
        self._asking = stored[0].intake if stored else f"{verdict_time()} audit"
        # A function's error may have passed, whereas an LLM would be paid again for the same reply.
        kept = [answer for answer in stored if not (answer.failure and isinstance(teacher, Teacher))]
        self._answers = {answer.item.id: answer for answer in kept}

    def _check_not_forgetting(self) -> None:
        """Stop if `forget` has begun since the sample was drawn, since the questions may quote its text."""
        stamp = files.entry(self._run.path(MANIFEST)).stamp
        if stamp != self._manifest_stamp and open_run(self._run.folder).forgettings != self._run.forgettings:
            raise InputError(f"{self._run.folder} has forgotten text during the audit; run the audit again")
        self._manifest_stamp = stamp

    def _store(self, draw: int, item: Item, question: Question, reply: Reply) -> None:
        answer = TeacherAnswer(
            item=item,
            repeat=f"{self._dedup_keys[draw]:016x}",
            choices=len(question.senses),
            intake=self._asking,
            sense=reply.sense,
            failure=reply.failure,
            probability=float(self._audit.draws.probability[draw]),
            estimated=self._recalibration.estimated(item) if self._recalibration else None,
            none_of_them=reply.none_of_them,
            audit=self._audit.name,
        )
        with verdict_lock(self._run.folder):
            self._check_not_forgetting()
            save_answers(self._run.folder, [answer])
        self._answers[item.id] = answer
        if reply.failure and reply.failure not in self._failures_shown:
            self._failures_shown.add(reply.failure)
            self._reporter.warn(f"the teacher failed with {reply.failure}: {reply.detail}")

    def _waiting(self) -> list[int]:
        """Return the draws that have no answer. Of several draws of one text, only the first is asked."""
        first_draws: dict[str, int] = {}
        for draw, item in enumerate(self._audit.items):
            first_draws.setdefault(item.id, draw)
        return [draw for row, draw in first_draws.items() if row not in self._answers]

    def _ask(self) -> None:
        """Ask every question that has no stored reply. None may be left out, or the sample would not be random."""
        items = self._audit.items
        reason = ""
        with self._reporter.stage("Asking the teacher", len({item.id for item in items})) as advance:
            for _ in range(_PASSES):
                waiting = self._waiting()
                for index, reply in self._teacher.ask_each([self._questions[draw] for draw in waiting]):
                    draw = waiting[index]
                    if reply.arrived:
                        self._store(draw, items[draw], self._questions[draw], reply)
                        advance(len(self._answers))
                    else:
                        reason = reply.detail
                if not self._waiting():
                    return
        raise LlmOutageError(f"{len(self._waiting()):,} of the audit's questions got no reply ({reason})")

    def result(self) -> AuditResult:
        """Ask what is left to ask, and return the audit's result, which is stored in the run."""
        if self._waiting():
            self._ask()
        judgements = {key: Judgement(answer.sense, answer.is_decided) for key, answer in self._answers.items()}
        result = self._audit.result(judgements)
        if result.not_known == result.answers:
            raise InputError(f"{self._teacher.name} answered none of the audit's questions; mend it, or give another")
        with verdict_lock(self._run.folder):
            self._check_not_forgetting()
            save_result(self._run.folder, result)
        return result


def prepare_teacher_audit(
    run: RunState, model: Model, options: AuditOptions, teacher: Oracle, reporter: Reporter
) -> TeacherAudit:
    """Draw an audit's sample, and write its questions for a teacher. Asking them reads no more of the model."""
    judge = Judge(files.name_of(teacher.name) if isinstance(teacher, Teacher) else teacher.name, teacher.source)
    return TeacherAudit(run, model, start_audit(run, model, options, judge, reporter), teacher, reporter)


def _result_of_decisions(run: RunState, model: Model, options: AuditOptions, reporter: Reporter) -> AuditResult:
    started = start_audit(run, model, options, Judge(), reporter)
    result = started.result(person_judgements(read_verdicts(run.folder), started.name))
    if not result.answers:
        raise InputError('nobody has answered this audit; give teacher= or llm=, or answer with "sensegrow audit"')
    save_result(run.folder, result)
    return result


def audit(
    run: Path,
    *,
    teacher: Path | Ask | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_concurrency: int | None = None,
    answers: int = 200,
    labels: bool = False,
    words: Sequence[str] = (),
    precision: float | None = None,
    by: str | None = None,
    random_seed: int = 0,
    trust_rules: bool = False,
    encoder: bool = True,
    device: Device = "auto",
    quiet: bool = False,
) -> AuditResult:
    """Measure each sense's or class's precision, recall and true count in a run, as `sensegrow audit --json` does.

    With neither `teacher` nor `llm`, the result is of the answers that a person has given in that command's page.
    """
    check_device(device)
    folder = os.fspath(run)
    chosen_words = split(words) if isinstance(words, str) else words
    options = AuditOptions(answers, labels, chosen_words or (), precision, by, random_seed)
    teacher_setting, function = split_teacher(teacher, llm)
    reporter = display.reporter(quiet)

    def opened() -> tuple[RunState, Model]:
        state = open_run(folder)
        model = state.model()
        if not (trust_rules or labels) and any(rule.is_code for rule in model.rules):
            reporter.warn(f"the Python rules of {state.folder} are left out; allow them with trust_rules=True")
        return state, model.for_tagging(trust_rules, encoder, device)

    with opened_llm(llm, llm_url, llm_concurrency, quiet) as llm_teacher:
        if llm_teacher:
            llm_teacher.check_server()
        if function:
            function = replace(function, source=_identity(function))
        oracle = llm_teacher or function or (teacher_setting.teacher and load_teacher(teacher_setting.teacher))
        if not oracle:
            return despite_commits(folder, lambda: _result_of_decisions(*opened(), options, reporter))
        return despite_commits(folder, lambda: prepare_teacher_audit(*opened(), options, oracle, reporter)).result()


def _identity(function: Teacher) -> str:
    """Return a function's source code, which tells it from another of its name; or "" if Python does not have it."""
    try:
        return function.source or inspect.getsource(function.ask)
    except (OSError, TypeError):
        return ""
