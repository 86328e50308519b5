"""Classes from descriptions and rules, with no labelled row. The part `snorkel` needs that package."""

import csv
import json
import re
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import Bench, main, sensegrow
from benchmarks.sets import read_records
from sensegrow.bootstrap.tasks.sentences.features import block_of
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items

_MINI_LM = "Xenova/all-MiniLM-L6-v2"
_MUST = {"agnews": 83, "banking": 72}  # with an encoder


def _file(bench: Bench, name: str, file: str) -> Path:
    return bench.data / "classes" / name / file


def _grown(bench: Bench, name: str, title: str, *options: object) -> Path:
    run, classes = bench.work / f"{name}, {title}", _file(bench, name, "classes.csv")
    corpus = _file(bench, name, "corpus.jsonl")
    grown = sensegrow("sentences", "grow", corpus, *options, "--classes", classes, "--out", run, "--quiet")
    print(f"    ({run.name}: {grown.seconds:.0f} s)", flush=True)
    return run


def class_accuracy(bench: Bench, name: str, title: str, *options: object, least: float | None = None) -> float:
    run, gold = _grown(bench, name, title, *options), _file(bench, name, "test.jsonl")
    accuracy = 100 * json.loads(sensegrow("sentences", "evaluate", run, gold, "--json").output)["accuracy"]
    bench.figure(run.name, accuracy, least)
    return accuracy


def plain(bench: Bench) -> None:
    for name in _MUST:
        class_accuracy(bench, name, "no encoder", least=class_accuracy(bench, name, "round 0", "--rounds", 0) + 3)
    class_accuracy(bench, "trec", "no encoder")
    class_accuracy(bench, "trec", "rules, no encoder", "--rules", _file(bench, "trec", "rules.csv"))


def encoder(bench: Bench) -> None:
    for name, least in _MUST.items():
        class_accuracy(bench, name, "MiniLM", "--encoder", _MINI_LM, least=least)
    class_accuracy(bench, "trec", "MiniLM", "--encoder", _MINI_LM)


def snorkel(bench: Bench) -> None:
    """Logistic regression on the vectors of the run's own encoder, taught by Snorkel's two ways to join the rules."""
    from sklearn.linear_model import LogisticRegression
    from snorkel.labeling.model import LabelModel, MajorityLabelVoter

    rules_file = _file(bench, "trec", "rules.csv")
    ours = class_accuracy(bench, "trec", "rules, MiniLM", "--rules", rules_file, "--encoder", _MINI_LM)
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
        for title, options in ("no encoder", ()), ("MiniLM", ("--encoder", _MINI_LM)):
            run = _grown(bench, name, f"{title}, with dev", *more, *rules, *options)
            rows = [each for each in pq.read_table(run / "labels").to_pylist() if each["text"] in gold]
            precision = 100 * fmean(each["label"] == gold[each["text"]] for each in rows)
            bench.figure(f"{run.name}: precision of {len(rows)} rows", precision)
            stated = 100 * fmean(each["confidence"] for each in rows)
            bench.figure("    mean confidence less that", stated - precision, -7, 7)


if __name__ == "__main__":
    main({each.__name__: each for each in (plain, encoder, confidence, snorkel)}, __doc__)
