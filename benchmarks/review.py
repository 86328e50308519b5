"""What a person's answers are worth: those that `review` asks for, random ones, and corrections of wrong lines.

The answers are simulated from corpus-gold.jsonl.
"""

import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import read_records
from sensegrow.bootstrap.inventory.verdicts import ITEM_COLUMNS, Item, Verdict, save_verdict
from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.rules import load_tagger

_ANSWERS, _DRAWS = 10, 5
Gold = dict[tuple[str | None, int | None, str], str]  # the sense of each document, offset and lemma


def _gold(data: Path) -> Gold:
    return {(own["id"], own["start"], own["lemma"]): own["sense"] for own in read_records(data / "corpus-gold.jsonl")}


def _asked(run: Path, gold: Gold) -> None:
    """What has no gold is skipped."""
    session = Session(opened := open_run(str(run)), load_tagger(opened.model()))
    given: dict[str, int] = defaultdict(int)
    for _ in range(session.view().left):
        item = session.view().item
        assert item is not None
        if given[item.lemma] < _ANSWERS and (sense := _answer(item, gold)):
            session.decide(item.id, sense)
            given[item.lemma] += 1
        else:
            session.skip(item.id)


def _answer(item: Item, gold: Gold) -> str | None:
    return gold.get((item.doc_id, item.doc_start, item.lemma))


def _at_random(run: Path, gold: Gold, corpus: Path, draw: int) -> None:
    sensegrow("tag", corpus, "--run", run, "--out", out := run.with_name("tagged"))
    words: dict[str, list[Item]] = defaultdict(list)
    for path in sorted((out / "labels").iterdir()):
        for item in (Item(**row) for row in read_parquet(str(path), ITEM_COLUMNS).to_pylist()):
            words[item.lemma] += [item] * bool(item.sense and _answer(item, gold))
    for item in (each for own in words.values() for each in random.Random(draw).sample(own, _ANSWERS)):
        save_verdict(str(run), Verdict(item, _answer(item, gold), ""))


def _rows(run: Path, gold: Gold) -> dict[Item, str]:
    """The machine-made rows that the gold can judge, each with its right sense."""
    rows = pq.read_table(run / "labels", filters=pc.field("origin") != "review").sort_by("id").select(ITEM_COLUMNS)
    items = (Item(**row) for row in rows.to_pylist())
    return {item: sense for item in items if (sense := _answer(item, gold))}


def _figures(rows: dict[Item, str]) -> dict[str, float]:
    return {
        "rows": len(rows),
        "mean confidence, %": 100 * fmean(item.confidence for item in rows),
        "precision, %": 100 * fmean(item.sense == sense for item, sense in rows.items()),
    }


def corrections(bench: Bench) -> None:
    """Thirty wrong rows of the coarse run are put right, as from the report. No other row should suffer for it."""
    for name in ("coarse", "four-words"):
        data = bench.data / name
        gold = _gold(data)
        first = bench.work / f"{name}-definitions"
        sensegrow("grow", data / "corpus.jsonl", "--inventory", data / "inventory.csv", "--out", first, "--quiet")
        rows = _rows(first, gold)
        wrong = [item for item, sense in rows.items() if item.sense != sense]
        after = []
        for draw in range(3):
            subprocess.run(["cp", "-alT", first, run := bench.work / f"{name}-corrected-{draw}"], check=True)
            session = Session(opened := open_run(str(run)), load_tagger(opened.model()))
            for item in random.Random(draw).sample(wrong, 30):
                session.correct(item, rows[item])
            sensegrow("grow", "--out", run, "--quiet")
            accuracy = 100 * evaluate(data / "test.jsonl", "--run", run)["mean_accuracy_per_word"]
            after.append(_figures(_rows(run, gold)) | {"test": accuracy})
        accuracy = 100 * evaluate(data / "test.jsonl", "--run", first)["mean_accuracy_per_word"]
        for figure, before in (_figures(rows) | {"test": accuracy}).items():
            bench.figure(f"{name}: {figure}", before)
            bench.figure("    after thirty corrections, mean of 3 draws", fmean(own[figure] for own in after))


def review(bench: Bench) -> None:
    """Ten answers for each word. Each draw grows on another four fifths of corpus.jsonl."""
    data, scores = bench.data / "coarse", defaultdict(list)
    gold = _gold(data)
    records = read_records(data / "corpus.jsonl")
    for draw in range(_DRAWS):
        (folder := bench.work / f"review-{draw}").mkdir(exist_ok=True)
        some = random.Random(draw).sample(records, len(records) * 4 // 5)
        (corpus := folder / "corpus.jsonl").write_text("".join(json.dumps(each) + "\n" for each in some))
        sensegrow("grow", corpus, "--inventory", data / "inventory.csv", "--out", folder / "none")
        for name in ("none", "random", "asked"):
            if not (run := folder / name).exists():
                subprocess.run(["cp", "-al", folder / "none", run], check=True)
                _asked(run, gold) if name == "asked" else _at_random(run, gold, corpus, draw)
            sensegrow("grow", "--out", run)
            scores[name].append(100 * evaluate(data / "test.jsonl", "--run", run)["mean_accuracy_per_word"])
    bench.figure(f"no answers, mean of {_DRAWS} draws", fmean(scores["none"]))
    bench.figure("ten random answers for each word", fmean(scores["random"]))
    bench.figure("the ten that review asks for", fmean(scores["asked"]), least=fmean(scores["random"]))
    bench.figure("    draws in which they are better", sum(map(float.__gt__, scores["asked"], scores["random"])))


if __name__ == "__main__":
    main({"review": review, "corrections": corrections}, __doc__)
