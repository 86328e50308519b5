"""The task of `sentences grow --multi-label`: give each text any number of classes."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.hashing import hash_text
from ...inventory.verdicts import TeacherAnswer
from ...run.state import RunState
from ...run.task import LoadTagger, RunSummary, Task
from ...tagging.labeller import CorpusLabeller
from ...tagging.model import Model
from ..classes.task import ClassTask

_MOST_EXTRA_CLASSES = 4
_COLUMNS = """\
Each row gives a text one of its classes, so a text has as many rows as classes, all with its `id`. `confidence` is the
estimated probability that it has that class. `source`, `doc_id` and `doc_start` place it in the corpus. `origin` says
what decided."""


class MultiLabelTask(ClassTask):
    """Multi-label text classification, from descriptions of the classes, rules and answers."""

    workflow = "sensegrow.transforms.tasks.multilabel:MultiLabelWorkflow"
    growable = ""
    views = "sensegrow.views.tasks:MultiLabelViews"
    classifier = "sensegrow.bootstrap.tasks.multilabel.model:MultiLabelModel"
    supervision = "sensegrow.bootstrap.tasks.multilabel.supervision:SeveralClassesEach"
    auditor = "sensegrow.bootstrap.audit.multilabel:MultiLabelAudit"

    multi_label = True
    asking_rounds = 5

    def describe(self, run: RunState) -> RunSummary:
        summary = super().describe(run)
        settings = {name: value for name, value in summary.settings.items() if name not in ("model", "top_k")}
        return replace(summary, settings={"multi_label": True} | settings, is_selection=False, columns=_COLUMNS)

    def no_rows_warning(self) -> str:
        return "no text was given a class; describe the classes by the words that show them, or give some answers"

    def is_label_file(self, name: str) -> bool:
        return Task.is_label_file(self, name)

    def load_labeller(self, model: Model, load_tagger: LoadTagger) -> CorpusLabeller:
        from .model import MultiLabelLabeller  # slow to import

        return MultiLabelLabeller(model)

    def comparable(self, answers: Sequence[TeacherAnswer]) -> Sequence[TeacherAnswer]:
        """Reduce each answer to one class: one of the model's, drawn by hash, if the teacher gave it too.

        A teacher that gives far more classes than the model would agree by chance, so one of its own is drawn instead.
        """
        from ..sentences.label_sets import NO_CLASS, split_cell  # slow to import

        reduced = []
        for answer in answers:
            said = split_cell(answer.sense or "") or [NO_CLASS]
            predicted = split_cell(answer.item.sense) or [NO_CLASS]
            draw = hash_text(answer.repeat)
            probe = predicted[draw % len(predicted)]
            agrees = probe in said and len(said) <= len(predicted) + _MOST_EXTRA_CLASSES
            sense = probe if agrees else said[draw % len(said)]
            item = replace(answer.item, sense=probe)
            reduced.append(replace(answer, item=item, sense=sense) if answer.is_decided else answer)
        return reduced
