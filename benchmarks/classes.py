"""Classes from descriptions and rules, with no labelled row. The part `snorkel` needs that package."""

import csv
import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import Bench, main, sensegrow
from benchmarks.sets import read_records
from sensegrow.bootstrap.audit.audit import AuditOptions, Judgement
from sensegrow.bootstrap.audit.groups import OneGroup
from sensegrow.bootstrap.audit.multilabel import MultiLabelAudit
from sensegrow.bootstrap.audit.results import AuditResult, Precision
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.evidence.encoder.network import Network, Passage
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.sentences.features import block_of
from sensegrow.bootstrap.tasks.sentences.label_sets import split_cell
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items

_MUST = {"agnews": 88.5, "banking": 72.5}  # with default settings
_AUDITS = 200
_MOST_ERROR = 0.08  # of calibration
_TEACHER = """\
import json
from sensegrow import teacher

with open({gold!r}) as lines:
    GOLD = {{row["text"].strip(): row["label"] for row in map(json.loads, lines)}}

@teacher
def from_gold(questions):
    return [GOLD.get(question.text) for question in questions]
"""


def _file(bench: Bench, name: str, file: str) -> Path:
    return bench.data / "classes" / name / file


def _grown(bench: Bench, name: str, title: str, *options: object) -> Path:
    run, classes = bench.work / f"{name}, {title}", _file(bench, name, "classes.csv")
    corpus = _file(bench, name, "corpus.jsonl")
    grown = sensegrow("sentences", "grow", corpus, "--classes", classes, *options, "--out", run, "--quiet")
    print(f"    ({run.name}: {grown.seconds:.0f} s)", flush=True)
    return run


def class_accuracy(bench: Bench, name: str, title: str, *options: object, least: float | None = None) -> float:
    run, gold = _grown(bench, name, title, *options), _file(bench, name, "test.jsonl")
    scores = json.loads(sensegrow("sentences", "evaluate", run, gold, "--json").output)
    bench.figure(run.name, 100 * scores["accuracy"], least)
    bench.figure("    calibration error", scores["calibration_error"], most=None if least is None else _MOST_ERROR)
    return float(100 * scores["accuracy"])


def several_f1(
    bench: Bench, title: str, *options: object, least: float | None = None, worst: float | None = None
) -> None:
    run = _grown(bench, "several", title, "--multi-label", *options)
    scores = json.loads(sensegrow("sentences", "evaluate", run, _file(bench, "several", "test.jsonl"), "--json").output)
    bench.figure(f"{run.name}: micro F1", 100 * scores["f1"], least)
    errors = [label["calibration_error"] for label in scores["labels"].values()]
    bench.figure("    calibration error of the classes given", scores["calibration_error"])
    bench.figure("    of a class's probability: the mean", fmean(errors))
    bench.figure("    the worst class", max(errors), most=worst)


def several(bench: Bench) -> None:
    teacher = bench.work / "gold_sets.py"
    teacher.write_text(_TEACHER.format(gold=str(_file(bench, "several", "corpus-gold.jsonl"))))
    several_f1(bench, "no answers", least=50, worst=_MOST_ERROR)
    several_f1(bench, "200 answers", "--teacher", teacher, least=77, worst=_MOST_ERROR)
    several_f1(bench, "no answers, no encoder", "--no-encoder")
    several_f1(bench, "200 answers, no encoder", "--no-encoder", "--teacher", teacher)


def several_audits(bench: Bench) -> None:
    """Simulate audits of 200 answers on the corpus of `several`, and count how often an interval holds the truth."""
    run = open_run(str(_grown(bench, "several", "audited", "--multi-label")))
    tagged = bench.work / "several-tagged"
    sensegrow("tag", _file(bench, "several", "corpus.jsonl"), "--run", run.folder, "--out", tagged)
    table = pq.read_table(tagged / "labels")
    gold = {row["id"]: row["label"] for row in read_records(_file(bench, "several", "corpus-gold.jsonl"))}
    uses = Counter(label for cell in gold.values() for label in split_cell(cell))
    rows = [row for row in table.to_pylist() if row["label"]]
    right = [row for row in rows if row["label"] in split_cell(gold[row["doc_id"]])]
    given = Counter(row["label"] for row in rows)
    found = Counter(row["label"] for row in right)
    holds = defaultdict(list)
    inventory = run.model().load(INVENTORY)
    blank = AuditResult("", "", False, 0, [], Precision.of([], []))
    for seed in range(_AUDITS):
        audit = MultiLabelAudit.of_tables([table], inventory, (), OneGroup(), AuditOptions(precision=0.9), blank, seed)
        assert audit is not None
        result = audit.result({item.id: Judgement(gold[item.doc_id] or None) for item in audit.items})
        holds["the precision of all"].append(result.precision.low <= len(right) / len(rows) <= result.precision.high)
        sure, sure_right = (
            [row for row in some if row["confidence"] >= (result.min_confidence or 2)] for some in (rows, right)
        )
        holds["a certified 0.9"].append(len(sure_right) >= 0.9 * len(sure))
        for sense in result.senses:
            name = sense.sense
            truths = found[name] / max(given[name], 1), found[name] / uses[name], uses[name]
            for figure, truth in zip(("precision", "recall", "count"), truths, strict=True):
                interval = getattr(sense, figure)
                holds[f"a class's {figure}"].append(interval.low <= truth <= interval.high)
    for figure, outcomes in holds.items():
        bench.figure(f"several: audits that hold {figure}, %", 100 * fmean(outcomes), 93)


def spanish(bench: Bench) -> None:
    """The baseline gives each text the class of the nearest description, by the run's own encoder."""
    ours = class_accuracy(bench, "spanish", "default", "--language", "es", least=0)
    network = Network(open_run(str(bench.work / "spanish, default")).model().load(ENCODER_FILES), cores())
    with _file(bench, "spanish", "classes.csv").open(newline="") as stream:
        classes = list(csv.DictReader(stream))
    test = read_records(_file(bench, "spanish", "test.jsonl"))
    texts = network.embed([Passage(row["text"]) for row in test]).passages
    descriptions = network.embed([Passage(row["description"]) for row in classes]).passages
    nearest = (texts @ descriptions.T).argmax(axis=1)
    theirs = 100 * fmean(classes[label]["label"] == row["label"] for label, row in zip(nearest, test, strict=True))
    bench.figure("    the nearest description", theirs)
    bench.figure("    our lead", ours - theirs, 3)

    english = bench.work / "english.csv"
    english.write_text("label,description\n" + "".join(f"{row['label']},{row['label']}\n" for row in classes))
    class_accuracy(bench, "spanish", "descriptions in English", "--language", "es", "--classes", english)
    class_accuracy(bench, "spanish", "no encoder", "--language", "es", "--no-encoder")


def plain(bench: Bench) -> None:
    for name in _MUST:
        first = class_accuracy(bench, name, "round 0", "--no-encoder", "--rounds", 0)
        class_accuracy(bench, name, "no encoder", "--no-encoder", least=first + 3)
    class_accuracy(bench, "trec", "no encoder", "--no-encoder")
    class_accuracy(bench, "trec", "rules, no encoder", "--no-encoder", "--rules", _file(bench, "trec", "rules.csv"))


def encoder(bench: Bench) -> None:
    for name, least in _MUST.items():
        class_accuracy(bench, name, "MiniLM", least=least)
    class_accuracy(bench, "trec", "MiniLM")


def snorkel(bench: Bench) -> None:
    """Logistic regression on the vectors of the run's own encoder, taught by Snorkel's two ways to join the rules."""
    from sklearn.linear_model import LogisticRegression
    from snorkel.labeling.model import LabelModel, MajorityLabelVoter

    rules_file = _file(bench, "trec", "rules.csv")
    ours = class_accuracy(bench, "trec", "rules, MiniLM", "--rules", rules_file)
    model = SentenceModel.open(str(bench.work / "trec, rules, MiniLM"))
    corpus, test = (read_records(_file(bench, "trec", f"{part}.jsonl")) for part in ("corpus", "test"))
    featuriser, labels = model.sources.featuriser(CLASSIFY), model.task.labels
    vectors, test_vectors = (
        block_of(featuriser(Items(([row["text"] for row in rows],))), "encoder.text") for rows in (corpus, test)
    )
    with rules_file.open(newline="") as stream:
        rules = [(labels.index(row["label"]), re.compile(row["regex"], re.I)) for row in csv.DictReader(stream)]
    votes = np.array([[label if regex.search(row["text"]) else -1 for label, regex in rules] for row in corpus])
    label_model = LabelModel(len(labels), verbose=False)
    label_model.fit(votes, n_epochs=500, seed=0, progress_bar=False)
    gold = [labels.index(row["label"]) for row in test]
    for name, voter in ("LabelModel", label_model), ("majority", MajorityLabelVoter(len(labels))):
        guess = voter.predict(votes, tie_break_policy="abstain")
        regression = LogisticRegression(C=10, max_iter=1000).fit(vectors[guess >= 0], guess[guess >= 0])
        bench.figure(f"trec, Snorkel's {name}", theirs := 100 * regression.score(test_vectors, gold))
        bench.figure("    our lead", ours - theirs, 3)


def confidence(bench: Bench) -> None:
    """The rows whose texts are in the dev file, which join the corpus if they are not in it."""
    for name in (*_MUST, "trec"):
        gold = {each["text"].strip(): each["label"] for each in read_records(_file(bench, name, "dev.jsonl"))}
        held = {each["text"].strip() for each in read_records(_file(bench, name, "corpus.jsonl"))}
        (dev := bench.work / "dev.jsonl").write_text(
            "".join(json.dumps({"text": text}) + "\n" for text in gold if text not in held)
        )
        more = [dev] if gold.keys() - held else []
        rules = ("--rules", _file(bench, name, "rules.csv")) if name == "trec" else ()
        for title, options in ("no encoder", ("--no-encoder",)), ("MiniLM", ()):
            run = _grown(bench, name, f"{title}, with dev", *more, *rules, *options)
            rows = [each for each in pq.read_table(run / "labels").to_pylist() if each["text"] in gold]
            precision = 100 * fmean(each["label"] == gold[each["text"]] for each in rows)
            bench.figure(f"{run.name}: precision of {len(rows)} rows", precision)
            stated = 100 * fmean(each["confidence"] for each in rows)
            bench.figure("    mean confidence less that", stated - precision, -7, 7)


if __name__ == "__main__":
    main(
        {each.__name__: each for each in (plain, encoder, several, several_audits, spanish, confidence, snorkel)},
        __doc__,
    )
