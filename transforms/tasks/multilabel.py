"""The workflow of `sentences grow --multi-label`, and the choice between it and that of one class for a text."""

from dataclasses import dataclass

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import Overrides
from sensegrow.bootstrap.rounds.teachers import question_budget
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.manifest import ClassOptions
from sensegrow.bootstrap.run.state import ROUND, RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.tasks.multilabel.prior import THRESHOLD
from sensegrow.bootstrap.tasks.sentences.folder import is_run_of_texts
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY

from ..jobs.request import Request
from . import class_steps, multilabel_steps
from .classes import ClassOverrides, ClassWorkflow, SentencesGrow


class MultiLabelWorkflow(ClassWorkflow):
    """The workflow of multi-label classification. A round asks a teacher, and fits the model again."""

    task = "multilabel"
    setup = (
        class_steps.FitWordVectors(),
        class_steps.FeaturiseTexts(),
        multilabel_steps.DescribeClasses(),
        multilabel_steps.LearnFromAnswers("start"),
    )
    each_round = (multilabel_steps.AskAboutTexts(), multilabel_steps.LearnFromAnswers(ROUND))
    wrap_up = (multilabel_steps.LabelAndPublish(),)

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        if overrides.top_k is not None:
            raise InputError("--top-k: with --multi-label, every text is labelled; leave it out")
        if overrides.closed:
            raise InputError("--closed: with --multi-label, a text may have no class; leave it out")
        if overrides.min_confidence is not None and overrides.min_confidence < THRESHOLD:
            raise InputError(
                f"--min-confidence {overrides.min_confidence}: a text has a class only from {THRESHOLD}; "
                "give that or more"
            )
        super().check_overrides(run, overrides)

    def rounds_left(self, run: RunState) -> int:
        rounds = min(run.rounds_left, task_of(run).asking_rounds - run.rounds_done)
        has_asked = multilabel_steps.AskAboutTexts.name in run.done_this_round
        return rounds if has_asked or question_budget(run) else 0

    def stop_reason(self, run: RunState) -> str:
        return "labelled"


@dataclass(frozen=True)
class MultiLabelGrow(MultiLabelWorkflow, SentencesGrow):
    """The workflow of the command `sentences grow`, for a multi-label run."""

    def check_request(self, request: Request) -> None:
        given = self.overrides
        if given.task not in (None, CLASSIFY):
            raise InputError(f"--multi-label is for single texts, and --task {given.task} for pairs; give one")
        if given.model not in (None, "auto") or given.positive is not None:
            option = "--positive" if given.positive is not None else "--model"
            raise InputError(f"{option} is for one class a text; with --multi-label, leave it out")
        super().check_request(request)

    def default_floor(self, overrides: Overrides, options: ClassOptions) -> Overrides:
        return Overrides(min_confidence=THRESHOLD, by_rank=False)


def sentences_grow(overrides: ClassOverrides, out: str, multi_label: bool) -> SentencesGrow:
    """Return the workflow of a `sentences grow` command. A run that is multi-label stays so without the option."""
    is_multi_label = multi_label or (is_run_of_texts(out) and task_of(open_run(out)).multi_label)
    return MultiLabelGrow(overrides) if is_multi_label else SentencesGrow(overrides)
