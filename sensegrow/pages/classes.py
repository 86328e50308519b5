"""The report of a run of classes. `bootstrap/review/` gathers its figures, and this lays them out for the scripts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import pyarrow as pa

from sensegrow.api.evaluating_classes import answer_texts
from sensegrow.bootstrap.audit.results import AuditResult, Interval, Precision, audits_of
from sensegrow.bootstrap.core.reporter import Reporter, Silent, amount
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.inventory.verdicts import BETWEEN_SIDES, Verdict, read_verdicts
from sensegrow.bootstrap.review.class_confusions import ConfusedPair, mistaken_pairs, pairs_by_class
from sensegrow.bootstrap.review.class_examples import Example
from sensegrow.bootstrap.review.class_measures import (
    JudgedText,
    audit_of_model,
    judged_in_audit,
    precision_by_class,
    recall_by_class,
)
from sensegrow.bootstrap.review.class_survey import ClassSurvey, correctable_texts, survey_classes
from sensegrow.bootstrap.review.cutoffs import Cutoff, cutoff_table
from sensegrow.bootstrap.rounds.selection import SURE
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.sources import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, read_labelled, text_columns
from sensegrow.pages.assembly import report_page
from sensegrow.pages.report import ReportOptions, gold_summary, in_brief, round_points
from sensegrow.rules.reports import analyse_rules

CLASS_SCRIPTS = ("rules.js", "class_pairs.js", "class_table.js", "class_page.js", "cutoffs.js", "classes.js")
_PAIRS = 100  # of each kind, in the report's list
_PAIRS_OF_A_CLASS = 4


@dataclass(frozen=True)
class _ClassEntry:
    """A row of the table of classes."""

    label: str
    description: str
    rows: int
    texts: int
    estimated: float | None
    audited: Interval | None  # the precision that the audit of the model has measured
    gold: Precision | None
    gold_recall: float | None
    rival: str | None  # the class that it is most often confused with


@dataclass(frozen=True)
class ClassDetail:
    """What the page of a class shows besides its row of the table."""

    keywords: list[str]
    typical: list[Example]
    doubtful: list[Example]
    doubted: list[ConfusedPair]
    mistaken: list[ConfusedPair]


@dataclass(frozen=True)
class Mistakes:
    """The pairs of classes that the model is known to take for each other, and the answers that show it."""

    source: Literal["gold", "audit", "review"]
    answers: int
    pairs: list[ConfusedPair]


def _judged_gold(answers: list[Answer], path: str, model: Model) -> list[JudgedText]:
    """Join the model's answers about a gold table to the table's texts."""
    task = Scheme.of(model).task
    judged = []
    for answer, row in zip(answers, read_labelled(path, Silent().warn, task.labels), strict=True):
        text = BETWEEN_SIDES.join(map(row.text, text_columns(task.name)))
        judged.append(JudgedText(text, answer.senses[0], answer.confidence or 0.0, answer.gold[0]))
    return judged


def _audited_precisions(audit: AuditResult | None) -> dict[str, Interval]:
    """Return the precision of each class about whose texts the audit has an answer."""
    senses = audit.senses if audit else ()
    return {sense.sense: sense.precision for sense in senses if sense.group is None and sense.answers}


def _rival(label: str, pairs: list[ConfusedPair]) -> str | None:
    """Return the other class of the first of a class's pairs, if it has any."""
    others = (side.label for pair in pairs for side in pair.sides if side.label != label)
    return next(others, None)


@dataclass(frozen=True)
class ClassReport:
    """The gathered data of the report of a run of texts or pairs, which `html` renders."""

    run: RunState
    survey: ClassSurvey
    answers: list[Answer]  # about the gold, if there is any
    gold: list[JudgedText]  # the same, with their texts
    of_pairs: bool
    live: bool  # whether `review` serves it

    @staticmethod
    def of(run: RunState, model: Model, options: ReportOptions, reporter: Reporter) -> "ClassReport":
        run.require_whole()
        answers = answer_texts(model, options.gold, reporter) if options.gold else []
        gold = _judged_gold(answers, options.gold, model) if options.gold else []
        of_pairs = Scheme.of(model).name != CLASSIFY
        return ClassReport(run, survey_classes(run, model), answers, gold, of_pairs, options.live)

    @cached_property
    def _correctable(self) -> pa.Table:
        return correctable_texts(self.run, self.survey.predictions.table)

    def rows_of(self, word: str) -> pa.Table:
        """Return the texts of all the classes, whatever `word` is, since a run of classes has no words."""
        return self._correctable

    def _recall(self) -> dict[str, float]:
        return recall_by_class(self.gold)

    def _mistakes(self, audited: list[JudgedText], verdicts: Sequence[Verdict]) -> Mistakes:
        """Find the confused pairs in the best answers at hand. `verdicts` are the run's review decisions."""
        judged = self.gold or audited
        return Mistakes("gold" if self.gold else "audit", len(judged), mistaken_pairs(judged))

    def _cutoffs(self, audited: list[JudgedText]) -> list[Cutoff]:
        return cutoff_table(self.survey.predictions.table, audited, self.gold)

    def _gold_summary(self) -> object:
        return gold_summary(self.answers, has_named_senses=True) if self.answers else None

    def _page(self, overview: dict[str, object], details: list[ClassDetail]) -> str:
        return report_page(("one_class.js", *CLASS_SCRIPTS), overview, details, self.live)

    def _entries(self, audit: AuditResult | None, mistakes: list[ConfusedPair]) -> list[_ClassEntry]:
        audited = _audited_precisions(audit)
        gold = precision_by_class(self.gold)
        recall = self._recall()
        confused = pairs_by_class(mistakes if self.gold else self.survey.doubted_pairs or mistakes)
        return [
            _ClassEntry(
                label=surveyed.label,
                description=surveyed.description,
                rows=surveyed.rows,
                texts=surveyed.texts,
                estimated=surveyed.estimated,
                audited=audited.get(surveyed.label),
                gold=gold.get(surveyed.label),
                gold_recall=recall.get(surveyed.label),
                rival=_rival(surveyed.label, confused[surveyed.label]),
            )
            for surveyed in self.survey.classes
        ]

    def _details(self, mistakes: list[ConfusedPair]) -> list[ClassDetail]:
        doubted = pairs_by_class(self.survey.doubted_pairs)
        mistaken = pairs_by_class(mistakes)
        return [
            ClassDetail(
                keywords=surveyed.keywords,
                typical=surveyed.typical,
                doubtful=surveyed.doubtful,
                doubted=doubted[surveyed.label][:_PAIRS_OF_A_CLASS],
                mistaken=mistaken[surveyed.label][:_PAIRS_OF_A_CLASS],
            )
            for surveyed in self.survey.classes
        ]

    def _about(self) -> str:
        run = self.run
        about = [
            f"{amount(run.read.documents, 'document')} in {amount(run.read.files, 'file')}",
            f"classes from {files.name_of(task_of(run).describe(run).source)}",
        ]
        if run.stopped is None:
            about.append("unfinished")
        return " · ".join(about)

    def html(self) -> str:
        run = self.run
        survey = self.survey
        verdicts = read_verdicts(run.folder)
        audits = audits_of(run, verdicts)
        audit = audit_of_model(audits)
        audited = judged_in_audit(run, audit, verdicts) if audit else []
        mistakes = self._mistakes(audited, verdicts)
        overview: dict[str, object] = {
            "name": run.folder.rpartition("/")[2],
            "about": self._about(),
            "of_pairs": self.of_pairs,
            "predicted": len(survey.predictions.table),
            "is_sample": survey.predictions.is_sample,
            "is_calibrated": survey.is_calibrated,
            "sure": SURE,
            "classes": self._entries(audit, mistakes.pairs),
            "doubted": survey.doubted_pairs[:_PAIRS],
            "mistaken": mistakes.pairs[:_PAIRS],
            "mistakes_from": {"source": mistakes.source, "answers": mistakes.answers},
            "unlisted": survey.unlisted,
            "cutoffs": self._cutoffs(audited),
            "audit": audit and replace(audit, senses=()),
            "audits": in_brief(audits),
            "gold": self._gold_summary(),
            "weak_spots": run.findings.weak_spots,
            "rules": analyse_rules(run.findings, self.answers or None),
            "rounds": round_points(run, {}),
        }
        return self._page(overview, self._details(mistakes.pairs))
