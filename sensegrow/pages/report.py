"""The report of a run of words, and the parts that the reports of all tasks share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.api.evaluating import answer, score_answers
from sensegrow.bootstrap.audit.results import AuditResult, audits_of
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import Reporter, Silent, amount
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.evaluation.metrics import (
    Accuracy,
    CalibrationBin,
    Clustering,
    ConfusionCell,
    calibration_bins,
    score,
)
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review.lines import word_rows
from sensegrow.bootstrap.run.findings import FrozenWord, WeakSpot, WithheldWord
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import word_groups
from sensegrow.bootstrap.tasks.induction.stored import InducedWord, load_words
from sensegrow.pages.assembly import report_page
from sensegrow.pages.concordance import Line
from sensegrow.pages.details import WordDetail
from sensegrow.pages.words import WordSurvey, gold_confusions, gold_lines
from sensegrow.rules import load_tagger
from sensegrow.rules.reports import RuleReport, analyse_rules

_SCRIPTS = ("rules.js", "words.js", "report.js")
_FEW = 5  # a word's accuracy is ranked after smoothing with so many occurrences at the mean accuracy
_AUDITS_IN_DETAIL = 5


@dataclass(frozen=True)
class ReportOptions:
    """What a report is to cover."""

    words: Sequence[str] = ()  # none stands for all
    gold: str | None = None  # the file to score on
    keys: str | None = None  # the key file of that gold
    live: bool = False  # whether `review` serves it


class ReportPage(Protocol):
    """The report of a run of any task."""

    def html(self) -> str: ...

    def rows_of(self, word: str) -> pa.Table:
        """Return the lines of one of the report's words or concepts, with the columns of `Item`, for a reviewer."""


@dataclass(frozen=True)
class _RoundPoint:
    round: int
    rows: int
    senses: int
    confidence: float
    dev: float | None
    gold: float | None


class _WordEntry(msgspec.Struct, array_like=True):
    name: str
    rows: int
    senses: int
    empty: int  # senses with no rows
    accuracy: float | None
    gold: int  # instances that the accuracy is of; with none it is estimated
    forms: list[str]


@dataclass(frozen=True)
class _GoldSummary:
    instances: int
    accuracy: float
    mean_accuracy_per_word: float
    calibration_error: float | None
    ranges: list[CalibrationBin]
    confusion: list[ConfusionCell]
    clustering: Clustering | None


@dataclass(frozen=True)
class _Overview:
    """The data that the page loads first. Its scripts read the fields by name."""

    name: str
    about: str
    occurrences: int
    rounds: list[_RoundPoint]
    words: list[_WordEntry]  # from worst to best
    rules: list[RuleReport]
    frozen: Sequence[FrozenWord]
    withheld: Sequence[WithheldWord]
    weak_spots: Sequence[WeakSpot]
    induced: list[InducedWord]
    english: bool
    audits: list[AuditResult]
    gold: _GoldSummary | None


def in_brief(audits: Sequence[AuditResult]) -> list[AuditResult]:
    """Return the audits, of which only the few that are current or newest keep their figures for each sense."""
    detailed = sorted(audits, key=lambda audit: (audit.current, audit.time), reverse=True)[:_AUDITS_IN_DETAIL]
    return [audit if audit in detailed else replace(audit, senses=()) for audit in audits]


def gold_summary(answers: list[Answer], has_named_senses: bool) -> _GoldSummary:
    """Score a model's answers about gold, for the report's section on it."""
    scores = score_answers(answers, has_named_senses)
    return _GoldSummary(
        instances=scores.instances,
        accuracy=scores.accuracy,
        mean_accuracy_per_word=scores.mean_accuracy_per_word,
        calibration_error=scores.reliability.calibration_error if scores.reliability else None,
        ranges=calibration_bins(answers) if has_named_senses else [],
        confusion=scores.confusion,
        clustering=scores.clustering,
    )


def _accuracies(run: RunState, model: Model, gold: Gold, answers: list[Answer]) -> dict[int, float]:
    """Return the accuracy on gold, by round, of each model that the run still stores.

    `answers` are the predictions that `model` has already made, which are reused for its round.
    """
    accuracy = {model.round: score_answers(answers, model.has_named_senses).accuracy}
    for record in run.rounds:
        if record.model and record.round not in accuracy:
            earlier = run.model(record.round).for_tagging(model.run_code, bool(model.has(ENCODER_FILES)))
            accuracy[record.round] = score(answer(earlier, gold, Silent())).accuracy
    return accuracy


def round_points(run: RunState, accuracy: dict[int, float]) -> list[_RoundPoint]:
    """Return the growth curve of a run. `accuracy` has the score on gold of some of its rounds."""
    return [
        _RoundPoint(
            record.round,
            record.figures.rows,
            record.figures.senses,
            record.figures.mean_confidence,
            record.dev,
            accuracy.get(record.round),
        )
        for record in run.rounds
    ]


def _rounds_of_rows(run: RunState, rows: pa.Table, accuracy: dict[int, float]) -> list[_RoundPoint]:
    """Return the growth curve of these label `rows`: for each round, the figures of those admitted by then."""

    def point(number: int) -> _RoundPoint:
        so_far = rows.filter(pc.field("round") <= number)
        confidence = pc.mean(so_far["confidence"]).as_py() or 0.0
        return _RoundPoint(number, len(so_far), len(so_far["sense"].unique()), confidence, None, accuracy.get(number))

    return [point(record.round) for record in run.rounds]


def _ranked(details: dict[str, WordDetail], by_word: dict[str, Accuracy]) -> list[_WordEntry]:
    """Return the report's word list: words scored on gold, then those with an estimated accuracy, then the rest.

    Each kind is sorted from the lowest accuracy up, smoothed towards the mean.
    """
    words = []
    seen = {name: sum(sense.seen for sense in detail.senses) for name, detail in details.items()}
    for name, detail in details.items():
        rows = [sense.rows for sense in detail.senses]
        gold = by_word.get(name)
        accuracy = round(gold.accuracy, 3) if gold else detail.estimate
        instances = gold.instances if gold else 0
        words.append(_WordEntry(name, sum(rows), len(rows), rows.count(0), accuracy, instances, detail.forms))
    known = [word.accuracy for word in words if word.accuracy is not None]
    mean = sum(known) / max(len(known), 1)

    def rank(word: _WordEntry) -> tuple[bool, bool, float]:
        count = word.gold or seen[word.name]
        return not word.gold, word.accuracy is None, ((word.accuracy or 0) * count + mean * _FEW) / (count + _FEW)

    return sorted(words, key=rank)


@dataclass(frozen=True)
class Report:
    """The gathered data of the report of a run of words, which `html` renders."""

    run: RunState
    details: dict[str, WordDetail]
    rounds: list[_RoundPoint]
    answers: list[Answer]
    quoted: dict[str, Line]  # the line of each answer, by id
    others: pa.Table  # the lines that may be no labels, if they can be corrected
    live: bool  # whether `review` serves it, so that its lines have ids
    is_partial: bool = False  # whether it is of some words only

    def _audits(self) -> list[AuditResult]:
        """Return the audits that are of the report's words."""
        audits = audits_of(self.run, read_verdicts(self.run.folder))
        if self.is_partial:
            words = {*self.details, *(detail.lemma for detail in self.details.values())}
            audits = [audit for audit in audits if audit.words and words >= set(audit.words)]
        return in_brief(audits)

    def _overview(self, words: list[_WordEntry]) -> _Overview:
        run = self.run
        details = self.details
        kind = task_of(run).label_plural
        about = [
            f"{amount(run.read.documents, 'document')} in {amount(run.read.files, 'file')}",
            f"{kind} from {files.name_of(task_of(run).describe(run).source)}",
        ]
        if self.is_partial:
            about.append(f"all figures are of {', '.join(details)}")
        if run.stopped is None:
            about.append("unfinished")
        return _Overview(
            name=run.folder.rpartition("/")[2],
            about=" · ".join(about),
            occurrences=sum(sense.seen for detail in details.values() for sense in detail.senses),
            rounds=self.rounds,
            words=words,
            rules=[] if self.is_partial else analyse_rules(run.findings, self.answers or None),
            frozen=[word for word in run.frozen if word.word in details],
            withheld=[word for word in run.findings.withheld if word.word in details or not self.is_partial],
            weak_spots=[spot for spot in run.findings.weak_spots if spot.word in details],
            induced=[word for word in load_words(run) if word.name in details],
            english=run.has_dictionary,
            audits=self._audits(),
            gold=gold_summary(self.answers, run.model().has_named_senses) if self.answers else None,
        )

    def html(self) -> str:
        is_judged = bool(self.answers) and self.run.model().has_named_senses
        words = _ranked(self.details, score(self.answers).by_word if is_judged else {})
        mistakes = gold_confusions(self.answers, self.quoted) if is_judged else {}
        rows = [
            (
                self.details[word.name].senses,
                mistakes.get(word.name, []) if word.gold else self.details[word.name].confused,
                self.details[word.name].unlisted,
            )
            for word in words
        ]
        return report_page(_SCRIPTS, self._overview(words), rows, self.live)

    def write(self, path: str) -> None:
        files.write(path, self.html().encode())

    def rows_of(self, word: str) -> pa.Table:
        detail = self.details.get(word)
        if detail is None:
            raise InputError(f'"{word:.80}" is no word of this report')
        return word_rows(self.run, detail.lemma, [sense.name for sense in detail.senses], self.others)


def word_report(
    run: RunState, model: Model, words: Sequence[str], gold: Gold | None, reporter: Reporter, live: bool = False
) -> Report:
    """Build the report of a word sense run, for `words` or, if that is empty, for all its words.

    With no `gold`, the model is scored on the run's `--dev` set, if any. `live` is for the page that `review` serves.
    """
    run.require_whole()
    gold = gold or (run.load_stored("dev", Gold) if "dev" in run.stored else None)
    tagger = load_tagger(model.without_encoder())
    survey = WordSurvey(run, tagger, word_groups(tagger.inventory, words) if words else None, live)
    details = survey.details()
    answers = []
    quoted = {}
    accuracy = {}
    if gold:
        numbered = [replace(instance, id=str(number)) for number, instance in enumerate(gold.instances)]
        gold = replace(gold, instances=numbered)
        answers = [given for given in answer(model, gold, reporter) if not words or given.word in details]
        gold = replace(gold, instances=[gold.instances[int(given.id)] for given in answers])
        quoted = gold_lines(gold, answers)
        accuracy = _accuracies(run, model, gold, answers) if answers else {}
    if survey.by_round:
        rounds = _rounds_of_rows(run, pa.concat_tables(survey.by_round), accuracy)
    else:
        rounds = round_points(run, accuracy)
    is_partial = bool(words) and len(details) < len(tagger.inventory.lemma)
    return Report(run, details, rounds, answers, quoted, survey.scanned, live, is_partial)
