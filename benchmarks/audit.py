"""How often an audit's intervals hold the truth, how narrow they are, and how much a certified threshold keeps.

Each simulated audit runs the product's own survey, sampling and estimates on the rows of `tag` that have gold, which
gives the answers. The widths stand beside Wilson's intervals from a plain random sample.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.answers import write_class_teacher
from benchmarks.harness import Bench, main, sensegrow
from benchmarks.inventories import grow_inventory
from benchmarks.sets import ENCODER, read_records
from sensegrow.bootstrap.audit.audit import AuditOptions, Judgement, sampled_audit
from sensegrow.bootstrap.audit.groups import ByColumn, OneGroup
from sensegrow.bootstrap.audit.population import survey
from sensegrow.bootstrap.audit.results import AuditResult, Precision
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.labels import as_occurrences

_AUDITS = 500
_ANSWERS = 200
_MEASURES = "precision", "recall", "count"
_Sense = tuple[str, str]  # a lemma, empty for a class, and a name
_Truths = dict[_Sense, dict[str, float]]  # without the measures that are undefined


@dataclass(frozen=True)
class _Tagged:
    """The rows of `tag` that have gold, with that in the column `truth`."""

    run: Path
    rows: pa.Table

    def audits(self, options: AuditOptions, count: int = _AUDITS) -> Iterator[AuditResult]:
        inventory = open_run(str(self.run)).model().load(INVENTORY)
        truth = dict(zip(self.rows["id"].to_pylist(), self.rows["truth"].to_pylist(), strict=True))
        grouping = ByColumn(options.by, options.by) if options.by else OneGroup()
        blank = AuditResult("", "", False, 0, [], Precision.of([], []))
        for seed in range(count):
            population = survey([self.rows], inventory, (), grouping, seed)
            assert population is not None
            audit = sampled_audit(population, inventory, options, blank, seed)
            yield audit.result({item.id: Judgement(truth[item.id]) for item in audit.items})

    def triples(self) -> list[tuple[str, str, str]]:
        """The lemma, the label and the truth of each row."""
        return list(zip(*(self.rows[name].to_pylist() for name in ("lemma", "sense", "truth")), strict=True))


def _tagged(bench: Bench, run: Path, data: Path) -> _Tagged:
    sensegrow("tag", data / "corpus.jsonl", "--run", run, "--out", out := bench.work / f"{run.name}-tags")
    rows = as_occurrences(pq.read_table(out / "labels"))
    gold = {
        (record["id"], record.get("start", 0)): record.get("sense") or record["label"]
        for record in read_records(data / "corpus-gold.jsonl")
    }
    places = zip(rows["doc_id"].to_pylist(), rows["doc_start"].to_pylist(), rows["lemma"].to_pylist(), strict=True)
    truth = pa.array([gold.get((doc_id, start if lemma else 0)) for doc_id, start, lemma in places])
    return _Tagged(run, rows.append_column("truth", truth).filter(truth.is_valid()))


def _of_senses(bench: Bench, name: str) -> _Tagged:
    return _tagged(bench, grow_inventory(bench, name, "audited"), bench.data / name)


def _of_banking(bench: Bench, name: str, *options: object) -> _Tagged:
    data = bench.data / "classes/banking"
    run = bench.work / f"banking-{name}"
    sensegrow("sentences", "grow", data / "corpus.jsonl", "--classes", data / "classes.csv", *options, "--out", run)
    return _tagged(bench, run, data)


@dataclass(frozen=True)
class _Counts:
    labelled: Counter[_Sense]
    true: Counter[_Sense]
    right: Counter[_Sense]

    @staticmethod
    def of(triples: Sequence[tuple[str, str, str]]) -> "_Counts":
        return _Counts(
            Counter((lemma, label) for lemma, label, _ in triples),
            Counter((lemma, truth) for lemma, _, truth in triples),
            Counter((lemma, truth) for lemma, label, truth in triples if label == truth),
        )

    def truths(self) -> _Truths:
        truths: _Truths = {}
        for sense, count in self.true.items():
            truths[sense] = {"count": count, "recall": self.right[sense] / count}
            if self.labelled[sense]:
                truths[sense]["precision"] = self.right[sense] / self.labelled[sense]
        return truths


def _wilson_width(hits: int, size: int) -> float:
    interval = Precision.of([True] * hits + [False] * (size - hits), [1.0] * size)
    return interval.high - interval.low


def _plain_widths(tagged: _Tagged, truths: _Truths, size: int) -> dict[str, float]:
    """The mean widths of Wilson's intervals from a simple random sample. A count is a share of its word's rows."""
    triples = tagged.triples()
    word_rows = Counter(lemma for lemma, _, _ in triples)
    widths: dict[str, list[float]] = {measure: [] for measure in _MEASURES}
    for seed in range(_AUDITS):
        drawn = [triples[row] for row in np.random.default_rng(seed).choice(len(triples), size, replace=False)]
        counts = _Counts.of(drawn)
        word_answers = Counter(lemma for lemma, _, _ in drawn)
        for sense, measures in truths.items():
            if "precision" in measures:
                widths["precision"].append(_wilson_width(counts.right[sense], counts.labelled[sense]))
            widths["recall"].append(_wilson_width(counts.right[sense], counts.true[sense]))
            widths["count"].append(word_rows[sense[0]] * _wilson_width(counts.true[sense], word_answers[sense[0]]))
    return {measure: fmean(values) for measure, values in widths.items()}


def _intervals(bench: Bench, title: str, tagged: _Tagged) -> None:
    truths = _Counts.of(tagged.triples()).truths()
    middle = median(measures["count"] for measures in truths.values())
    cells = [
        ((sense.lemma or "", sense.sense), sense)
        for result in tagged.audits(AuditOptions(_ANSWERS))
        for sense in result.senses
    ]
    plain = _plain_widths(tagged, truths, _ANSWERS)
    twice = _plain_widths(tagged, truths, 2 * _ANSWERS)
    for measure in _MEASURES:
        known = [(truths[key], getattr(sense, measure)) for key, sense in cells if measure in truths.get(key, ())]
        holds = [interval.low <= truth[measure] <= interval.high for truth, interval in known]
        of_rare = [held for held, (truth, _) in zip(holds, known, strict=True) if truth["count"] <= middle]
        width = fmean(interval.high - interval.low for _, interval in known)
        bench.figure(f"{title}, {measure}: intervals that hold the truth, %", 100 * fmean(holds), 93)
        bench.figure("    of the rarer half of the senses", 100 * fmean(of_rare), 93)
        bench.figure("    width over a plain sample's", width / plain[measure], most=1)
        bench.figure("    over that of a plain sample of twice the size", width / twice[measure])


def _threshold(
    bench: Bench, title: str, tagged: _Tagged, target: float, answers: int, least: float | None = None
) -> None:
    labelled = tagged.rows.filter(tagged.rows["sense"].is_valid())
    confidence = labelled["confidence"].to_numpy()
    is_right = np.array(labelled["sense"]) == np.array(labelled["truth"])
    results = list(tagged.audits(AuditOptions(answers, precision=target)))
    thresholds = [result.min_confidence for result in results if result.min_confidence is not None]
    failed = sum(is_right[confidence >= threshold].mean() < target for threshold in thresholds)
    bench.figure(f"{title}, {answers} answers: thresholds that fail {target}, %", 100 * failed / _AUDITS, most=6)
    bench.figure("    kept, %", 100 * fmean(result.kept or 0 for result in results), least)


def _by_group(bench: Bench, title: str, tagged: _Tagged, group: Sequence[object]) -> None:
    rows = tagged.rows.append_column("period", pa.array(list(map(str, group))))
    keys = zip(rows["period"].to_pylist(), tagged.triples(), strict=True)
    true = Counter((period, lemma, truth) for period, (lemma, _, truth) in keys)
    audits = _Tagged(tagged.run, rows).audits(AuditOptions(_ANSWERS, by="period"), _AUDITS // 10)
    cells = [
        (sense, sense.count, true[sense.group, sense.lemma or "", sense.sense])
        for result in audits
        for sense in result.senses
        if sense.group is not None and sense.count
    ]
    held = fmean(interval.low <= count <= interval.high for _, interval, count in cells)
    error = fmean(abs((interval.estimate or 0) - count) for _, interval, count in cells)
    bench.figure(f"{title}: counts by group that hold the truth, %", 100 * held, 93)
    bench.figure(
        "    their error over the model's own", error / fmean(abs(sense.labelled - count) for sense, _, count in cells)
    )


def _groups(bench: Bench, title: str, tagged: _Tagged) -> None:
    """Made-up groups: some among which the senses' shares differ widely, and some of like topics."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    random = np.random.default_rng(0)
    senses = [(lemma, truth) for lemma, _, truth in tagged.triples()]
    for count in (4, 40):
        shares = {sense: random.dirichlet(np.ones(count)) for sense in sorted(set(senses))}
        _by_group(bench, f"{title}, {count} periods", tagged, [random.choice(count, p=shares[key]) for key in senses])
    vectors = TfidfVectorizer(min_df=3).fit_transform(tagged.rows["text"].to_pylist())
    _by_group(bench, f"{title}, 12 topics", tagged, KMeans(12, random_state=0).fit_predict(vectors))


def _all_figures(bench: Bench, title: str, tagged: _Tagged, targets: Sequence[float]) -> None:
    _intervals(bench, title, tagged)
    for target in targets:
        _threshold(bench, title, tagged, target, _ANSWERS)
    _groups(bench, title, tagged)


def four_words(bench: Bench) -> None:
    _all_figures(bench, "four-words", _of_senses(bench, "four-words"), (0.86, 0.9, 0.95))


def names(bench: Bench) -> None:
    _all_figures(bench, "names", _of_senses(bench, "names"), (0.93, 0.95))


def banking(bench: Bench) -> None:
    _all_figures(bench, "Banking77", _of_banking(bench, "untaught", "--no-encoder"), (0.6, 0.8))


def certified(bench: Bench) -> None:
    """Banking77 after 400 answers to teach. The last figure is of one audit through the command line."""
    teacher = write_class_teacher(bench, "banking")
    teaching = "--teacher", teacher, "--teacher-budget", 400
    _threshold(bench, "Banking77, taught", _of_banking(bench, "taught", *teaching, "--no-encoder"), 0.9, 400)
    tagged = _of_banking(bench, "encoded", *teaching, *ENCODER)
    _threshold(bench, "Banking77, taught, MiniLM", tagged, 0.9, 400, least=50)
    audited = sensegrow("audit", tagged.run, "--teacher", teacher, "--answers", 400, "--precision", 0.9, "--json")
    bench.figure("    kept by the command, %", 100 * (json.loads(audited.output)["kept"] or 0.0))


if __name__ == "__main__":
    main({part.__name__: part for part in (four_words, names, banking, certified)}, __doc__)
