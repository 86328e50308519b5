"""The report: one HTML file that holds its data, and draws it with a script."""

import base64
import gzip
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.reporter import Reporter, Silent, amount
from sensegrow.bootstrap.evaluation.answers import Answer
from sensegrow.bootstrap.evaluation.clusters import Clustering
from sensegrow.bootstrap.evaluation.metrics import Accuracy, Cell, calibration_ranges, score
from sensegrow.bootstrap.evidence.encoder.stored import ENCODER_FILES
from sensegrow.bootstrap.inventory.instances import Gold
from sensegrow.bootstrap.inventory.verdicts import read_verdicts
from sensegrow.bootstrap.review import audit
from sensegrow.bootstrap.run.findings import FrozenWord, WeakSpot, WithheldWord
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.targets import word_groups
from sensegrow.bootstrap.tasks.induction.senses import InducedWord
from sensegrow.bootstrap.tasks.induction.stored import load_words
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme
from sensegrow.bootstrap.tasks.sentences.tables import read_labelled
from sensegrow.evaluating import CLASSES, answer, answer_texts, score_answers
from sensegrow.pages.assets import page
from sensegrow.pages.classes import class_details, class_doubts
from sensegrow.pages.confusions import by_gold
from sensegrow.pages.lines import WordDetail, sides, whole
from sensegrow.pages.words import Words
from sensegrow.rules import load_tagger
from sensegrow.rules.analysis import RuleReport, analyse

_WORDS_IN_A_PART = 500  # a part is unpacked when one of its words is first shown
_FEW = 5  # occurrences, which count in a word's rank as if it had them at the mean accuracy
_PACKED = 200_000  # bytes of JSON


@dataclass(frozen=True)
class _RoundPoint:
    round: int
    rows: int
    senses: int
    confidence: float
    dev: float | None
    gold: float | None


class _Word(msgspec.Struct, array_like=True):
    name: str
    rows: int
    senses: int
    empty: int  # senses with no rows
    accuracy: float | None
    gold: int  # instances that the accuracy is of; with none it is estimated
    forms: list[str]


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
    words: list[_Word]  # from worst to best
    part: int
    rules: list[RuleReport]
    frozen: Sequence[FrozenWord]
    withheld: Sequence[WithheldWord]
    weak_spots: Sequence[WeakSpot]
    induced: list[InducedWord]
    english: bool
    audits: list[audit.Audit]
    gold: _Judged | None
    of_texts: bool
    live: bool  # whether `review` serves it


def _data(name: str, value: object) -> str:
    """A script element that holds a value. No "<" is left in the value, so no text can end the element."""
    content = msgspec.json.encode(value)
    if len(content) > _PACKED:
        content = base64.b64encode(gzip.compress(content, 6, mtime=0))
    return f'<script type="application/json" id="data-{name}">' + content.decode().replace("<", "\\u003c") + "</script>"


def _judged(answers: list[Answer], has_named_senses: bool) -> _Judged:
    scores = score_answers(answers, has_named_senses)
    figures = scores.instances, scores.accuracy, scores.mean_accuracy_per_word
    error = scores.reliability.calibration_error if scores.reliability else None
    return _Judged(
        *figures,
        error,
        calibration_ranges(answers) if has_named_senses else [],
        scores.confusion,
        scores.clustering,
    )


def _accuracies(run: RunState, model: Model, gold: Gold, answers: list[Answer]) -> dict[int, float]:
    """That of each round whose model is kept. `answers` are those of `model`."""
    accuracy = {model.round: score_answers(answers, model.has_named_senses).accuracy}
    for each in run.rounds:
        if each.model and each.round not in accuracy:
            earlier = run.model(each.round).for_tagging(model.run_code, bool(model.has(ENCODER_FILES)))
            accuracy[each.round] = score(answer(earlier, gold, Silent())).accuracy
    return accuracy


def _rounds(run: RunState, accuracy: dict[int, float]) -> list[_RoundPoint]:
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


def _rounds_of_rows(run: RunState, rows: pa.Table, accuracy: dict[int, float]) -> list[_RoundPoint]:
    """The growth of some words, as far as the rows that they have now show it."""

    def point(number: int) -> _RoundPoint:
        own = rows.filter(pc.field("round") <= number)
        confidence = pc.mean(own["confidence"]).as_py() or 0.0
        return _RoundPoint(number, len(own), len(own["sense"].unique()), confidence, None, accuracy.get(number))

    return [point(each.round) for each in run.rounds]


def _ranked(details: dict[str, WordDetail], by_word: dict[str, Accuracy]) -> list[_Word]:
    """The words that have gold, then those with an estimate, then the rest."""
    words = []
    seen = {name: sum(sense.seen for sense in own.senses) for name, own in details.items()}
    for name, own in details.items():
        rows = [sense.rows for sense in own.senses]
        gold = by_word.get(name)
        accuracy, instances = (round(gold.accuracy, 3), gold.instances) if gold else (own.estimate, 0)
        words.append(_Word(name, sum(rows), len(rows), rows.count(0), accuracy, instances, own.forms))
    known = [each.accuracy for each in words if each.accuracy is not None]
    usual = sum(known) / max(len(known), 1)

    def rank(word: _Word) -> tuple[bool, bool, float]:
        count = word.gold or seen[word.name]
        return not word.gold, word.accuracy is None, ((word.accuracy or 0) * count + usual * _FEW) / (count + _FEW)

    return sorted(words, key=rank)


@dataclass(frozen=True)
class Report:
    run: RunState
    details: dict[str, WordDetail]
    rounds: list[_RoundPoint]
    answers: list[Answer]
    quoted: dict[str, tuple[str, str, str]]  # the sides of each answer's instance
    others: pa.Table  # the lines that may be no labels, if they can be corrected
    live: bool  # whether `review` serves it, so that its lines have ids
    is_partial: bool = False  # whether it is of some words only

    def _overview(self, words: list[_Word]) -> _Overview:
        run = self.run
        details = self.details
        kind = task_of(run).label_plural
        about = [
            f"{amount(run.read.documents, 'document')} in {amount(run.read.files, 'file')}",
            f"{kind} from {files.name_of(task_of(run).describe(run).source)}",
            *[f"all figures are of {', '.join(details)}"] * self.is_partial,
            *["unfinished"] * (run.stopped is None),
        ]
        audits = audit.audits_of(run, read_verdicts(run.folder))
        lemmas = {each.lemma for each in details.values()}
        return _Overview(
            name=run.folder.rpartition("/")[2],
            about=" · ".join(about),
            occurrences=sum(sense.seen for own in details.values() for sense in own.senses),
            rounds=self.rounds,
            words=words,
            part=_WORDS_IN_A_PART,
            rules=[] if self.is_partial else analyse(run.findings, self.answers or None),
            frozen=[each for each in run.frozen if each.word in details],
            withheld=[each for each in run.findings.withheld if each.word in details or not self.is_partial],
            weak_spots=[spot for spot in run.findings.weak_spots if spot.word in details],
            induced=[each for each in load_words(run) if each.name in details],
            english=run.has_dictionary,
            audits=[each for each in audits if not self.is_partial or (each.words and lemmas >= set(each.words))],
            gold=_judged(self.answers, run.model().has_named_senses) if self.answers else None,
            of_texts=task_of(run).labels_texts,
            live=self.live,
        )

    def html(self) -> str:
        is_judged = bool(self.answers) and self.run.model().has_named_senses
        words = _ranked(self.details, score(self.answers).by_word if is_judged else {})
        mistakes = by_gold(self.answers, self.quoted) if is_judged else {}
        rows = [
            (
                [list(vars(sense).values()) for sense in self.details[word.name].senses],
                mistakes.get(word.name, []) if word.gold else self.details[word.name].confused,
                self.details[word.name].unlisted,
            )
            for word in words
        ]
        parts = [
            _data(str(at // _WORDS_IN_A_PART), rows[at : at + _WORDS_IN_A_PART])
            for at in range(0, len(rows), _WORDS_IN_A_PART)
        ]
        scripts = ("charts.js", "address.js", *("serving.js", "correcting.js") * self.live, "words.js", "report.js")
        return page("report", scripts, "\n".join([_data("overview", self._overview(words)), *parts]), self.live)

    def write(self, path: str) -> None:
        files.write(path, self.html().encode())


def word_report(
    run: RunState, model: Model, words: Sequence[str], gold: Gold | None, reporter: Reporter, live: bool = False
) -> Report:
    """With no `gold`, the run is scored on its `--dev`."""
    run.require_whole()
    gold = gold or (run.load_stored("dev", Gold) if "dev" in run.stored else None)
    tagger = load_tagger(model.without_encoder())
    found = Words(run, tagger, word_groups(tagger.inventory, words) if words else None, live)
    details = found.details()
    answers = []
    quoted = {}
    accuracy = {}
    if gold:
        gold = replace(gold, instances=[replace(each, id=str(at)) for at, each in enumerate(gold.instances)])
        answers = [each for each in answer(model, gold, reporter) if not words or each.word in details]
        gold = replace(gold, instances=[gold.instances[int(each.id)] for each in answers])
        quoted = {
            instance.id: sides(gold.documents[instance.document], instance.start, instance.end)
            for instance in gold.instances
        }
        accuracy = _accuracies(run, model, gold, answers) if answers else {}
    rounds = (
        _rounds_of_rows(run, pa.concat_tables(found.by_round), accuracy) if found.by_round else _rounds(run, accuracy)
    )
    is_partial = bool(words) and len(details) < len(tagger.inventory.lemma)
    return Report(run, details, rounds, answers, quoted, pa.concat_tables(found.scanned), live, is_partial)


def class_report(run: RunState, model: Model, gold: str | None, reporter: Reporter, live: bool = False) -> Report:
    """The like for a run of whole texts. Its classes are shown as the senses of one word."""
    answers, rows = (
        (answer_texts(model, gold, reporter), read_labelled(gold, Silent().warn, Scheme.of(model).task.labels))
        if gold
        else ([], [])
    )
    quoted = {
        str(at): whole(row.text("text") or f"{row.text('text_a')} ‖ {row.text('text_b')}")
        for at, row in enumerate(rows)
    }
    spots = [replace(spot, word=CLASSES) for spot in run.findings.weak_spots]
    withheld = [replace(each, word=CLASSES) for each in run.findings.withheld]
    run = replace(run, findings=replace(run.findings, weak_spots=spots, withheld=withheld))
    return Report(
        run, {CLASSES: class_details(run, model, live)}, _rounds(run, {}), answers, quoted, class_doubts(run), live
    )
