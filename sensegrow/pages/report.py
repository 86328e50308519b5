"""The report: one HTML file that holds its data, and draws it with a script."""

import base64
import gzip
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from typing import Protocol

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.api.evaluating import CLASSES, answer, answer_texts, score_answers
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
from sensegrow.bootstrap.tasks.sentences.sources import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import read_labelled
from sensegrow.pages.details import Sides, WordDetail, class_details, class_doubts, sides, whole
from sensegrow.pages.words import WordSurvey, gold_confusions
from sensegrow.rules import load_tagger
from sensegrow.rules.reports import RuleReport, analyse_rules

_WORDS_IN_A_PART = 500  # a part is unpacked when one of its words is first shown
_FEW = 5  # a word's accuracy is ranked after smoothing with so many occurrences at the mean accuracy
_AUDITS_IN_DETAIL = 5
_PACKED = 200_000  # bytes of JSON, above which it is compressed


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
    part: int
    rules: list[RuleReport]
    frozen: Sequence[FrozenWord]
    withheld: Sequence[WithheldWord]
    weak_spots: Sequence[WeakSpot]
    induced: list[InducedWord]
    english: bool
    audits: list[AuditResult]
    gold: _GoldSummary | None
    of_texts: bool  # whether the page speaks of texts and classes
    live: bool  # whether `review` serves it


def data_element(name: str, value: object) -> str:
    """Return a script element that holds a value as JSON. Every "<" is escaped, so no text can end the element."""
    content = msgspec.json.encode(value)
    if len(content) > _PACKED:
        content = base64.b64encode(gzip.compress(content, 6, mtime=0))
    return f'<script type="application/json" id="data-{name}">' + content.decode().replace("<", "\\u003c") + "</script>"


def _gold_summary(answers: list[Answer], has_named_senses: bool) -> _GoldSummary:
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
    """The gathered data of a run's report, which `html` renders."""

    run: RunState
    details: dict[str, WordDetail]
    rounds: list[_RoundPoint]
    answers: list[Answer]
    quoted: dict[str, Sides]  # the context of each answer's instance, by id
    others: pa.Table  # the lines that may be no labels, if they can be corrected
    live: bool  # whether `review` serves it, so that its lines have ids
    is_partial: bool = False  # whether it is of some words only
    of_texts: bool = False  # only passed on to the page, for its wording

    def _audits(self) -> list[AuditResult]:
        """Return the audits that are of the report's words. Only the first few keep their figures for each sense."""
        audits = audits_of(self.run, read_verdicts(self.run.folder))
        if self.is_partial:
            words = {*self.details, *(detail.lemma for detail in self.details.values())}
            audits = [audit for audit in audits if audit.words and words >= set(audit.words)]
        detailed = sorted(audits, key=lambda audit: (audit.current, audit.time), reverse=True)[:_AUDITS_IN_DETAIL]
        return [audit if audit in detailed else replace(audit, senses=()) for audit in audits]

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
            part=_WORDS_IN_A_PART,
            rules=[] if self.is_partial else analyse_rules(run.findings, self.answers or None),
            frozen=[word for word in run.frozen if word.word in details],
            withheld=[word for word in run.findings.withheld if word.word in details or not self.is_partial],
            weak_spots=[spot for spot in run.findings.weak_spots if spot.word in details],
            induced=[word for word in load_words(run) if word.name in details],
            english=run.has_dictionary,
            audits=self._audits(),
            gold=_gold_summary(self.answers, run.model().has_named_senses) if self.answers else None,
            of_texts=self.of_texts,
            live=self.live,
        )

    def html(self) -> str:
        is_judged = bool(self.answers) and self.run.model().has_named_senses
        words = _ranked(self.details, score(self.answers).by_word if is_judged else {})
        mistakes = gold_confusions(self.answers, self.quoted) if is_judged else {}
        rows = [
            (
                [list(vars(sense).values()) for sense in self.details[word.name].senses],
                mistakes.get(word.name, []) if word.gold else self.details[word.name].confused,
                self.details[word.name].unlisted,
            )
            for word in words
        ]
        parts = [
            data_element(str(start // _WORDS_IN_A_PART), rows[start : start + _WORDS_IN_A_PART])
            for start in range(0, len(rows), _WORDS_IN_A_PART)
        ]
        live_scripts = ("serving.js", "correcting.js") if self.live else ()
        scripts = ("charts.js", "address.js", *live_scripts, "words.js", "audits.js", "report.js")
        return page("report", scripts, "\n".join([data_element("overview", self._overview(words)), *parts]), self.live)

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
        quoted = {
            instance.id: sides(gold.documents[instance.document], instance.start, instance.end)
            for instance in gold.instances
        }
        accuracy = _accuracies(run, model, gold, answers) if answers else {}
    if survey.by_round:
        rounds = _rounds_of_rows(run, pa.concat_tables(survey.by_round), accuracy)
    else:
        rounds = round_points(run, accuracy)
    is_partial = bool(words) and len(details) < len(tagger.inventory.lemma)
    return Report(run, details, rounds, answers, quoted, pa.concat_tables(survey.scanned), live, is_partial)


def class_report(run: RunState, model: Model, gold: str | None, reporter: Reporter, live: bool = False) -> Report:
    """Build the report of a text classification run, showing its classes as the senses of one word.

    `live` is for the page that `review` serves.
    """
    answers = []
    quoted = {}
    if gold:
        answers = answer_texts(model, gold, reporter)
        for number, row in enumerate(read_labelled(gold, Silent().warn, Scheme.of(model).task.labels)):
            quoted[str(number)] = whole(row.text("text") or f"{row.text('text_a')} ‖ {row.text('text_b')}")
    spots = [replace(spot, word=CLASSES) for spot in run.findings.weak_spots]
    withheld = [replace(word, word=CLASSES) for word in run.findings.withheld]
    run = replace(run, findings=replace(run.findings, weak_spots=spots, withheld=withheld))
    details = {CLASSES: class_details(run, model, live)}
    return Report(run, details, round_points(run, {}), answers, quoted, class_doubts(run), live, of_texts=True)


def _asset(name: str) -> str:
    return (resources.files("sensegrow.pages") / name).read_text(encoding="utf-8")


def page(name: str, scripts: tuple[str, ...], data: str = "", connects: bool = False) -> str:
    """Assemble a page's HTML, with a security policy that lets only our script run, whatever the corpus holds.

    `scripts` names bundled files, `data` is HTML for the body, and `connects` allows requests to the page's server.
    """
    script = "\n".join(map(_asset, ("dom.js", *scripts)))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}{"; connect-src 'self'" if connects else ""}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>sensegrow {name}</title>
<style>{_asset("style.css")}</style>
</head>
<body class="{name}">
<noscript>This page needs JavaScript.</noscript>
{data}
<script>{script}</script>
</body>
</html>
"""
