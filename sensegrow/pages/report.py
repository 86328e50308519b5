"""The report: one HTML file that holds its data, and draws it with a script."""

import base64
import gzip
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from sensegrow.bootstrap.core.reporter import Reporter, Silent, amount
from sensegrow.bootstrap.core.traits import Traits
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.evaluation.clusters import Clustering
from sensegrow.bootstrap.evaluation.metrics import Cell, calibration_ranges, score
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review import audit
from sensegrow.bootstrap.run.findings import Frozen, WeakSpot, Withheld
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import word_groups
from sensegrow.bootstrap.tasks.induction.senses import InducedWord
from sensegrow.bootstrap.tasks.induction.stored import load_words
from sensegrow.evaluating import CLASSES, answer, answer_texts, score_answers
from sensegrow.pages.assets import page
from sensegrow.pages.classes import class_details
from sensegrow.pages.words import SenseDetail, Words
from sensegrow.rules import load_tagger
from sensegrow.rules.analysis import RuleReport, analyse

_WORDS_IN_A_PART = 500  # a part is unpacked when one of its words is first shown
_PACKED = 200_000  # bytes of JSON


@dataclass(frozen=True)
class _RoundPoint:
    round: int
    rows: int
    senses: int
    confidence: float
    dev: float | None
    gold: float | None


@dataclass(frozen=True)
class _Judged:
    instances: int
    accuracy: float
    mean_accuracy_per_word: float
    calibration_error: float | None
    ranges: list[tuple[int, float, float]]
    confusion: list[Cell]
    clustering: Clustering | None


@dataclass(frozen=True)
class _Overview:
    name: str
    about: str
    occurrences: int
    rounds: list[_RoundPoint]
    words: list[tuple[str, int, int, int]]  # the name, rows, senses, and senses with no rows
    part: int
    rules: list[RuleReport]
    frozen: Sequence[Frozen]
    withheld: Sequence[Withheld]
    weak_spots: Sequence[WeakSpot]
    induced: list[InducedWord]
    english: bool
    audit: audit.Precision
    gold: _Judged | None
    of_texts: bool


def _data(name: str, value: object) -> str:
    """A script element that holds a value. No "<" is left in the value, so no text can end the element."""
    content = msgspec.json.encode(value)
    if len(content) > _PACKED:
        content = base64.b64encode(gzip.compress(content, 6, mtime=0))
    return f'<script type="application/json" id="data-{name}">' + content.decode().replace("<", "\\u003c") + "</script>"


def _judged(answers: list[Answer], traits: Traits) -> _Judged:
    scores = score_answers(answers, traits)
    figures = scores.instances, scores.accuracy, scores.mean_accuracy_per_word
    error = scores.reliability.calibration_error if scores.reliability else None
    return _Judged(
        *figures,
        error,
        calibration_ranges(answers) if traits.has_named_senses else [],
        scores.confusion,
        scores.clustering,
    )


def _accuracies(run: RunFolder, model: Model, gold: Gold | None, answers: list[Answer] | None) -> dict[int, float]:
    """That of each round whose model is kept. `answers` are those of `model`."""
    accuracy = {model.round: score_answers(answers, model.traits).accuracy} if answers else {}
    for each in run.rounds if gold else ():
        if gold and each.model and each.round not in accuracy:
            earlier = run.model(each.round).for_tagging(model.run_code, bool(model.network))
            accuracy[each.round] = score(answer(earlier, gold, Silent())).accuracy
    return accuracy


def _rounds(run: RunFolder, accuracy: dict[int, float]) -> list[_RoundPoint]:
    return [
        _RoundPoint(
            each.round,
            each.figures.rows,
            each.figures.senses,
            each.figures.mean_confidence,
            each.dev,
            accuracy.get(each.round),
        )
        for each in run.rounds
    ]


def write_report(
    run: RunFolder, model: Model, path: str, words: Sequence[str], gold: Gold | None, reporter: Reporter
) -> None:
    """Write a run's report to `path`. With no `gold`, it is scored on the run's `--dev`."""
    run.require_whole()
    gold, tagger = (
        gold or (run.load_stored("dev", Gold) if "dev" in run.stored else None),
        load_tagger(model.without_encoder()),
    )
    answers = answer(model, gold, reporter) if gold else None
    details = Words(run, tagger, word_groups(tagger.inventory, words) if words else None).details()
    _write(run, path, details, answers, _accuracies(run, model, gold, answers))


def write_class_report(run: RunFolder, model: Model, path: str, gold: str | None, reporter: Reporter) -> None:
    """The like for a run of whole texts. Its classes are shown as the senses of one word."""
    answers = answer_texts(model, gold, reporter) if gold else None
    spots = [replace(each, word=CLASSES) for each in run.findings.weak_spots]
    run = replace(run, findings=replace(run.findings, weak_spots=spots))
    _write(run, path, {CLASSES: class_details(run, model)}, answers, {})


def _write(
    run: RunFolder,
    path: str,
    details: dict[str, list[SenseDetail]],
    answers: list[Answer] | None,
    accuracy: dict[int, float],
) -> None:
    judged, read, kind = (
        _judged(answers, run.traits) if answers else None,
        run.read,
        "classes" if run.traits.labels_texts else "senses",
    )
    source, unfinished = files.name_of(run.senses_source), " · unfinished" if run.stopped is None else ""
    overview = _Overview(
        name=run.folder.rpartition("/")[2],
        about=f"{read.documents:,} documents in {amount(read.files, 'file')} · {kind} from {source}{unfinished}",
        occurrences=sum(each.seen for own in details.values() for each in own),
        rounds=_rounds(run, accuracy),
        words=[
            (name, sum(each.rows for each in own), len(own), sum(not each.rows for each in own))
            for name, own in details.items()
        ],
        part=_WORDS_IN_A_PART,
        rules=analyse(run.findings, answers),
        frozen=run.frozen,
        withheld=run.findings.withheld,
        weak_spots=[each for each in run.findings.weak_spots if each.word in details],
        induced=[each for each in load_words(run) if each.name in details],
        english=run.has_dictionary,
        audit=audit.precision(read_verdicts(run.folder), audit.audit_name(run)),
        gold=judged,
        of_texts=run.traits.labels_texts,
    )
    rows = [[list(vars(each).values()) for each in own] for own in details.values()]
    parts = [
        _data(str(at // _WORDS_IN_A_PART), rows[at : at + _WORDS_IN_A_PART])
        for at in range(0, len(rows), _WORDS_IN_A_PART)
    ]
    files.write(
        path,
        page(
            "report", ("charts.js", "words.js", "report.js"), "\n".join([_data("overview", overview), *parts])
        ).encode(),
    )
