"""The speed and the memory of class models. Times are processor time, each beside a baseline from the same run."""

import csv
import json
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.harness import Bench, main, python
from benchmarks.sets import read_records
from sensegrow import load_sentences
from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES, library
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel, TextLabeller
from sensegrow.bootstrap.text.prepared import prepare_texts

_BARE_BATCH = 32
_TIMED_WITH_ENCODER = 1000  # texts
_ANSWERS = 20
# Runs the command line, and prints the fields of `_Cost`.
_METERED = """
import psutil, runpy, threading, time
private, watching = [0], [0]
def watch():
    while True:
        memory = psutil.Process().memory_info()
        private[0] = max(private[0], memory.rss - memory.shared)
        watching[0] = time.thread_time()
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
try:
    runpy.run_module("sensegrow", run_name="__main__")
finally:
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    print(time.process_time() - watching[0], 1024 * int(peak.split()[1]), private[0])
"""


def _file(bench: Bench, name: str, file: str) -> Path:
    return bench.data / "classes" / name / file


def _texts(bench: Bench, name: str, part: str) -> list[str]:
    return [row["text"] for row in read_records(_file(bench, name, f"{part}.jsonl"))]


@dataclass(frozen=True)
class _Cost:
    seconds: float  # of processor time
    resident: float  # bytes, at the peak
    private: float  # bytes that no file backs, at their peak


def _sentences(*arguments: object) -> _Cost:
    """Run a command of `sentences` that needs only one process."""
    return _Cost(*map(float, python("-c", _METERED, "sentences", *arguments).output.split()[-3:]))


def _grow(*arguments: object) -> _Cost:
    return _sentences("grow", *arguments, "--workers", 1, "--quiet")


def _grown(bench: Bench, name: str, *options: str) -> Path:
    """Grow a run on a set's corpus unless that is done, and keep the time that it took in a file beside it."""
    run = bench.work / "".join([name, *options])
    if not run.with_suffix(".seconds").exists():
        classes = _file(bench, name, "classes.csv")
        seconds = _grow(_file(bench, name, "corpus.jsonl"), "--classes", classes, *options, "--out", run).seconds
        run.with_suffix(".seconds").write_text(str(seconds))
    return run


def _seconds(work: Callable[[list[str]], object], texts: list[str], times: int) -> float:
    """Return the least processor time of so many calls, after one on a few texts."""
    taken = []
    with threadpool_limits(1):
        work(texts[:100])
        for _ in range(times):
            started = time.process_time()
            work(texts)
            taken.append(time.process_time() - started)
    return min(taken)


def _tagging(run: Path) -> Callable[[list[str]], object]:
    """Return what a worker of `tag` does with a batch of records: tokenise them, and build their rows."""
    labeller = TextLabeller(replace(open_run(str(run)).model(), corpus_documents="line"))

    def tag(texts: list[str]) -> object:
        text = prepare_texts(texts)
        named = text.documents.source.fill_null("texts")
        return labeller.label(replace(text, documents=replace(text.documents, source=named, doc_id=named)))

    return tag


def _tf_idf(bench: Bench, name: str) -> Callable[[list[str]], object]:
    rows = read_records(_file(bench, name, "corpus-gold.jsonl"))
    pipeline = make_pipeline(TfidfVectorizer(), RidgeClassifier(max_iter=5))
    return pipeline.fit([row["text"] for row in rows], [row["label"] for row in rows]).predict


def _bare_encoder(run: Path) -> Callable[[list[str]], object]:
    """Return a function that only runs the run's encoder on every text, in padded batches of like lengths."""
    files = open_run(str(run)).model().load(ENCODER_FILES)
    config = json.loads(files.tokenizer[0].as_py()) | {"padding": None, "truncation": None}
    tokenizer = library("tokenizers").Tokenizer.from_str(json.dumps(config))
    onnx = library("onnxruntime")
    options = onnx.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnx.InferenceSession(files.network.tobytes(), options, providers=["CPUExecutionProvider"])

    def encode(texts: Sequence[str]) -> None:
        pieces = sorted((list(tokenizer.encode(text).ids) for text in texts), key=len)
        for first in range(0, len(pieces), _BARE_BATCH):
            batch = pieces[first : first + _BARE_BATCH]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids})

    return encode


def _accuracy(bench: Bench, name: str, run: Path, most_lost: float) -> None:
    """Compare the model with itself when it has no student."""
    model = SentenceModel.open(str(run))
    gold = str(_file(bench, name, "test.jsonl"))
    scores, whole = (vars(own.evaluate(gold, Reporter())[1]) for own in (model, replace(model, student="")))
    bench.figure("    accuracy", 100 * scores["accuracy"])
    bench.figure("    less that of the whole model", 100 * (scores["accuracy"] - whole["accuracy"]), -most_lost)
    bench.figure("    calibration error", scores["calibration_error"], most=0.08)


def grow_runs(bench: Bench) -> None:
    """Grow the runs two at a time. Without this, each part grows those that it needs."""
    runs = [("agnews",), ("banking",), ("several", "--multi-label")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda run: _grown(bench, *run), [*runs, *((*run, "--no-encoder") for run in runs)]))


def without_encoder(bench: Bench) -> None:
    for name in "agnews", "banking":
        run = _grown(bench, name, "--no-encoder")
        texts = _texts(bench, name, "test")
        theirs = _seconds(_tf_idf(bench, name), texts, 7)
        predict = load_sentences(run).predict
        bench.figure(f"{name}, no encoder: predict, times scikit-learn", theirs / _seconds(predict, texts, 7), 0.5)
        bench.figure("    a worker of tag", theirs / _seconds(_tagging(run), texts, 7))
        _accuracy(bench, name, run, 0.1)


def with_encoder(bench: Bench) -> None:
    for name in "agnews", "banking":
        run = _grown(bench, name)
        texts = _texts(bench, name, "test")
        texts = texts[:: len(texts) // _TIMED_WITH_ENCODER]
        bare = _seconds(_bare_encoder(run), texts, 1)
        predict = load_sentences(run).predict
        bench.figure(f"{name}: predict, times the bare encoder", bare / _seconds(predict, texts, 1), 2)
        bench.figure("    a worker of tag", bare / _seconds(_tagging(run), texts, 1), 2)
        _accuracy(bench, name, run, 0.3)


def several_labels(bench: Bench) -> None:
    texts = _texts(bench, "several", "corpus")
    ours = _seconds(load_sentences(_grown(bench, "several", "--multi-label", "--no-encoder")).predict, texts, 3)
    theirs = _seconds(TfidfVectorizer().fit(texts).transform, texts, 3)
    bench.figure("multi-label, no encoder: predict, times TF-IDF alone", theirs / ours)
    run = _grown(bench, "several", "--multi-label")
    bare = _seconds(_bare_encoder(run), texts, 1)
    bench.figure("multi-label: predict, times the bare encoder", bare / _seconds(load_sentences(run).predict, texts, 1))


def growing_again(bench: Bench) -> None:
    first = _grown(bench, "banking")
    run = Path(shutil.copytree(first, bench.work / "banking, answered", dirs_exist_ok=True))
    gold = {row["text"].strip(): row["label"] for row in read_records(_file(bench, "banking", "corpus-gold.jsonl"))}
    with (run / "review.csv").open(newline="", encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    for row in [row for row in rows if row["text"] in gold][:_ANSWERS]:
        row["label"] = gold[row["text"]]
    with (run / "review.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    share = _grow("--out", run).seconds / float(first.with_suffix(".seconds").read_text())
    bench.figure("banking: grow after twenty answers, of the first grow", share, most=0.25)


def many_classes(bench: Bench) -> None:
    corpus = _file(bench, "banking", "corpus.jsonl")
    classes = bench.work / "thousand.csv"
    with classes.open("w", newline="") as stream:
        described = enumerate(_texts(bench, "banking", "corpus")[:10_000:10])
        csv.writer(stream).writerows([("label", "description"), *((f"c{number}", text) for number, text in described)])
    run = bench.work / "thousand"
    shutil.rmtree(run, ignore_errors=True)
    grown = _grow(corpus, "--classes", classes, "--no-encoder", "--rounds", 1, "--out", run)
    predicted = _sentences("predict", run, corpus, "--out", bench.work / "out.csv")
    bench.figure("1,000 classes: grow, GB", grown.resident / 1e9, most=1.5)
    bench.figure("    predict", predicted.resident / 1e9, most=1.5)


def long_records(bench: Bench) -> None:
    news = " ".join(_texts(bench, "agnews", "corpus"))
    for size in 100, 5_000_000, 20_000_000:
        (bench.work / f"{size}.jsonl").write_text(json.dumps({"text": (news * 20)[:size]}) + "\n")
    for name, *options in ("banking", "--no-encoder"), ("banking",), ("several", "--multi-label", "--no-encoder"):
        run = _grown(bench, name, *options)
        predict = partial(_sentences, "predict", run, "--out", bench.work / "out.jsonl")
        short = predict(bench.work / "100.jsonl")
        for size in 5_000_000, 20_000_000:
            long = predict(bench.work / f"{size}.jsonl")
            title = f"{run.name}, {size // 10**6} M characters: bytes for each"
            bench.figure(title, (long.resident - short.resident) / size, most=10)
            bench.figure("    without the mapped pages of the model's files", (long.private - short.private) / size)


PARTS = grow_runs, without_encoder, with_encoder, several_labels, growing_again, many_classes, long_records

if __name__ == "__main__":
    main({part.__name__: part for part in PARTS}, __doc__)
