"""The speed of word senses through each interface, against a baseline in the same run. Commands are timed whole."""

import csv
import gzip
import json
import re
import shutil
import time
from pathlib import Path
from statistics import median

from benchmarks.harness import CHECKOUT, Bench, Measured, python, sensegrow
from benchmarks.lesk import Lesk
from benchmarks.sets import read_records
from sensegrow.bootstrap.inventory.verdicts import ITEM_COLUMNS, Item, Verdict, save_verdict
from sensegrow.bootstrap.run.folder import label_files, open_run
from sensegrow.bootstrap.text.shards import read_parquet

_ANSWERS = 20
_SENTENCES = 200  # with a target word, and as many without
_ONE_PROCESS = "import sys, sensegrow; assert sensegrow.load(sys.argv[1]).tag('She paid her wages into the bank.')"
_EACH_CALL = """
import json, sys, time, sensegrow
run = sensegrow.load(sys.argv[1])
def seconds(texts):
    started = time.perf_counter()
    for text in texts:
        run.tag(text)
    return (time.perf_counter() - started) / len(texts)
print(json.dumps([min(seconds(texts) for _ in range(3)) for texts in json.load(open(sys.argv[2]))]))
"""


def _fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def _tag(bench: Bench, run: Path, workers: int, code: Path = CHECKOUT) -> Measured:
    options = "--run", run, "--out", _fresh(bench.work / "tagged"), "--workers", workers, "--json"
    return sensegrow("tag", bench.data / "wikipedia", *options, code=code)


def all_words(bench: Bench) -> None:
    """Memory is watched in a run of its own, since the watching needs some of a core."""
    corpus = bench.data / "wikipedia"
    release = bench.code_of()
    run = bench.work / "all-words"
    old_run = bench.work / "all-words-release"
    grow = "grow", corpus, "--workers", 2, "--quiet", "--out"
    watched = sensegrow(*grow, _fresh(run), watch_memory=True)
    lesk = Lesk(min(corpus.iterdir()), _fresh(bench.work / "scratch"))
    old_grown = sensegrow(*grow, _fresh(old_run), code=release)
    grown = sensegrow(*grow, _fresh(run))
    old_tagged = _tag(bench, old_run, 1, release)
    tagged = _tag(bench, run, 1)
    baseline = lesk.rate()

    rate = json.loads(tagged.output)["rows"] / tagged.seconds
    old_rate = json.loads(old_tagged.output)["rows"] / old_tagged.seconds
    bench.figure("tag, all words, one worker: occurrences a second", round(rate))
    bench.figure("    times warm Lesk", rate / baseline, least=12)
    bench.figure("    times the release", rate / old_rate, least=1.3)
    bench.figure("grow on Wikipedia, two workers: seconds", grown.seconds)
    bench.figure("    of a Lesk pass", grown.seconds * baseline / open_run(str(run)).rounds[-1].figures.occurrences)
    bench.figure("    of the release's time", grown.seconds / old_grown.seconds, most=0.75)
    bench.figure("    peak memory, GB", watched.peak_bytes / 1e9, most=2.4)


def _ten_words(bench: Bench, code: Path = CHECKOUT) -> Path:
    data = bench.data / "coarse"
    run = bench.work / f"ten-words-{code.name}"
    sensegrow("grow", data / "corpus.jsonl", "--inventory", data / "inventory.csv", "--out", run, "--quiet", code=code)
    return run


def _ten_lemmas(bench: Bench) -> str:
    """Return a regular expression for the start of any of the ten words, in lower case."""
    with (bench.data / "coarse/inventory.csv").open() as table:
        return "|".join(sorted({row["lemma"] for row in csv.DictReader(table)}))


def chosen_words(bench: Bench) -> None:
    """The baseline searches lower-cased bytes, which is several times as fast as a search for whole words."""
    pattern = re.compile(_ten_lemmas(bench).encode())
    run = _ten_words(bench)
    old_run = _ten_words(bench, bench.code_of())
    started = time.perf_counter()
    for path in (bench.data / "wikipedia").iterdir():
        pattern.findall(gzip.decompress(path.read_bytes()).lower())
    floor = time.perf_counter() - started
    for workers in (1, 2):
        seconds = _tag(bench, run, workers).seconds
        bench.figure(f"tag of ten words on Wikipedia, --workers {workers}: seconds", seconds)
        bench.figure("    times as long as inflating and searching with re", seconds / floor, most=2.5)
        bench.figure("    the same for the release", _tag(bench, old_run, workers, bench.code_of()).seconds / floor)


def one_sentence(bench: Bench) -> None:
    """The sentences are Wikipedia's. One that has no target is any other of them."""
    text = gzip.decompress(max((bench.data / "wikipedia").iterdir()).read_bytes()).decode()
    sentences = [sentence for sentence in re.split(r"(?<=\.)\s+|\n", text) if 40 < len(sentence) < 300]
    is_target = re.compile(rf"\b(?:{_ten_lemmas(bench)})s?\b", re.IGNORECASE).search
    with_target = list(filter(is_target, sentences))[:_SENTENCES]
    without = [sentence for sentence in sentences[: 2 * _SENTENCES] if not is_target(sentence)][:_SENTENCES]
    listed = bench.work / "sentences.json"
    listed.write_text(json.dumps([with_target, without]))
    new, old = (
        json.loads(python("-c", _EACH_CALL, _ten_words(bench, code), listed, code=code).output)
        for code in (CHECKOUT, bench.code_of())
    )
    for index, (name, least) in enumerate((("one sentence", 4), ("a sentence with no target", 30))):
        bench.figure(f"Run.tag of {name}, with ten words: ms", 1000 * new[index])
        bench.figure("    times as fast as the release", old[index] / new[index], least)


def exported_model(bench: Bench) -> None:
    versions = {"new": CHECKOUT, "old": bench.code_of()}
    models = {name: _fresh(bench.work / f"model-{name}") for name in versions}
    seconds: dict[str, list[float]] = {name: [] for name in versions}
    for name, code in versions.items():
        sensegrow("export", _ten_words(bench, code), "--format", "model", "--out", models[name], code=code)
    for _ in range(5):
        for name, code in versions.items():
            seconds[name].append(python("-c", _ONE_PROCESS, models[name], code=code).seconds)
    size = sum(path.stat().st_size for path in models["new"].rglob("*") if path.is_file())
    bench.figure("an exported model of ten words: MB", size / 1e6, most=15)
    bench.figure("    a process that tags one sentence with it: seconds, median of 5", median(seconds["new"]))
    bench.figure("    of the release's time", median(seconds["new"]) / median(seconds["old"]), most=1)


def _answer_some(run: Path, gold_file: Path) -> None:
    """Store a reviewer's decisions on some of a run's rows, which are spread over all its words."""
    gold = {(record["doc_id"], record["start"]): record["sense"] for record in read_records(gold_file)}
    rows = [row for path in label_files(open_run(str(run))) for row in read_parquet(path, ITEM_COLUMNS).to_pylist()]
    known = sorted((row for row in rows if (row["doc_id"], row["doc_start"]) in gold), key=lambda row: row["id"])
    for row in known[:_ANSWERS]:
        save_verdict(str(run), Verdict(Item(**row), gold[row["doc_id"], row["doc_start"]], ""))


def grow_again(bench: Bench) -> None:
    data = bench.data / "four-words"
    run = _fresh(bench.work / "answered")
    first = sensegrow("grow", data / "corpus.jsonl", "--inventory", data / "inventory.csv", "--out", run, "--quiet")
    _answer_some(run, data / "corpus-gold.jsonl")
    again = sensegrow("grow", "--out", run, "--quiet")
    bench.figure("grow on four-words again after twenty answers: seconds", again.seconds)
    bench.figure("    of the first grow", again.seconds / first.seconds, most=0.25)
