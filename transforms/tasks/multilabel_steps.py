"""The steps that update a multi-label run. Its labels and its model change only in the last."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa

from sensegrow.bootstrap.rounds.questions import items_of
from sensegrow.bootstrap.run.findings import Findings
from sensegrow.bootstrap.run.manifest import Figures, LabelSet, Round
from sensegrow.bootstrap.run.sheet import refill_sheet
from sensegrow.bootstrap.run.state import ROUND, RunState
from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.parts import write_whole
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes.adapting import sample_size
from sensegrow.bootstrap.tasks.classes.plan import DOUBTS, ClassPlan, kept_path, read_kept, round_name
from sensegrow.bootstrap.tasks.multilabel.answers import with_teacher_classes
from sensegrow.bootstrap.tasks.multilabel.fitting import answered_keys, describe_classes, learn
from sensegrow.bootstrap.tasks.multilabel.labelling import LabelCounts

from ..jobs.asking import AskTeacher
from ..jobs.steps import ModelStep, Step, StepContext
from ..runners.runner import JobPlan
from ..stages.classes import LearnFromSample
from ..stages.multilabel import LabelCandidates, label_files
from .class_steps import SHEET_ROWS, rule_errors


def _plan(run: RunState, context: StepContext, folder: str = "") -> ClassPlan:
    """Plan a job over the run's candidates, with the teacher's answers so far. It writes to `folder` of `rounds/`."""
    plan = ClassPlan.of(run)
    return replace(
        plan,
        model=with_teacher_classes(run, plan.model),
        shards=context.listed(plan.shards, ClassPlan.SHARD),
        folder=run.path("rounds", folder),
    )


def _job_on_sample(
    title: str, fit: Callable[[ClassPlan, pa.Table | None], Model], plan: ClassPlan, context: StepContext
) -> JobPlan:
    scratch = context.scratch("offered")
    stage = LearnFromSample(plan, sample_size(plan.model), fit, scratch, answered_keys)
    return context.job_from(title, stage, plan.characters, {scratch: len(plan.shards) + 1})


class DescribeClasses(ModelStep):
    """Fit the classes' descriptions and keywords to a sample of the corpus."""

    name = "describe"

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        return _job_on_sample("Adapting the classes", describe_classes, _plan(run, context), context)


class LearnFromAnswers(Step[Model]):
    """Fit the model to the rules and all the answers so far, and choose the next questions."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _number(self, run: RunState) -> int:
        return run.rounds_done + 1 if self.name == ROUND else 0

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        plan = _plan(run, context, round_name(run, self._number(run)))
        return _job_on_sample("Learning from rules and answers", learn, plan, context)

    def result(self, run: RunState, context: StepContext) -> Model:
        return replace(context.job_result(Model), round=self._number(run))

    def apply(self, run: RunState, result: Model) -> RunState:
        return run.with_progress(model=result, latest=LabelSet(round_name(run, result.round)))


def _latest_questions(run: RunState) -> pa.Table | None:
    assert run.progress.latest is not None
    return read_kept(run.path("rounds", run.progress.latest.name), DOUBTS)


class AskAboutTexts(AskTeacher):
    """Ask the teacher the questions that the last fit has chosen."""

    def job(self, run: RunState, context: StepContext) -> JobPlan | None:
        return None

    def candidates(self, run: RunState, context: StepContext) -> pa.Table | None:
        return _latest_questions(run)


@dataclass(frozen=True)
class _Labelled:
    labels: LabelSet
    by_class: dict[str, int]
    findings: Findings
    stored: Mapping[str, str]  # the run's, with the record of what its sheet shows
    seconds: float


class LabelAndPublish(Step[_Labelled]):
    """Label all the run's texts, and output the labels and the model, with doubtful texts in `review.csv`.

    This is round 1 of the run's history, however often the model was fitted.
    """

    name = "label"

    def _plan(self, run: RunState, context: StepContext) -> ClassPlan:
        plan = _plan(run, context, round_name(run, run.working_model.round + 1))
        return replace(plan, model=replace(plan.model, round=1))

    def job(self, run: RunState, context: StepContext) -> JobPlan:
        plan = self._plan(run, context)
        outputs = {context.scratch("labelled"): len(plan.shards) + 1}
        return context.job_from("Labelling the texts", LabelCandidates(plan), plan.characters, outputs)

    def result(self, run: RunState, context: StepContext) -> _Labelled:
        plan = self._plan(run, context)
        counts = context.job_result(LabelCounts)
        questions = _latest_questions(run)
        items = items_of(questions[:SHEET_ROWS]) if questions else []
        if questions:
            write_whole(questions, kept_path(plan.folder, DOUBTS))
        lock.confirm_lease(run.folder)
        stored = refill_sheet(run, items, ("text",)).stored

        findings = counts.findings(plan.model)
        findings = replace(findings, rules=rule_errors(run, findings.rules), to_review=len(items))
        labels = LabelSet(files.name_of(plan.folder), plan.model.round, label_files(plan), counts.total_figures())
        by_class = {figures.label: figures.rows for figures in findings.classes}
        return _Labelled(labels, by_class, findings, stored, context.lap())

    def apply(self, run: RunState, result: _Labelled) -> RunState:
        model = replace(run.progress.model, round=1)
        figures = result.labels.figures
        record = Round(model.round, replace(figures, added=figures.rows), result.seconds, None, model, result.by_class)
        return replace(
            run.with_published(result.labels, model),
            rounds=(Round(0, Figures(), 0, None, None), record),
            findings=result.findings,
            fitted_characters=run.characters if run.intake.refitted else run.fitted_characters,
            stored=result.stored,
        )
