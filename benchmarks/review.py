"""What ten answers for each word are worth: those that `review` asks for, against random ones.

The answers are simulated from corpus-gold.jsonl. Each draw grows on another four fifths of corpus.jsonl.
"""

import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import read_records
from sensegrow.bootstrap.inventory.verdicts import ITEM_COLUMNS, Item, Verdict, save_verdict
from sensegrow.bootstrap.review.session import Session
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.rules import load_tagger

_ANSWERS, _DRAWS = 10, 5
Gold = dict[tuple[str, int], str]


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
    return (
        gold.get((item.doc_id or "", item.doc_start or 0)) if (item.doc_id or "").startswith(f"{item.lemma}.") else None
    )


def _at_random(run: Path, gold: Gold, corpus: Path, draw: int) -> None:
    sensegrow("tag", corpus, "--run", run, "--out", out := run.with_name("tagged"))
    words: dict[str, list[Item]] = defaultdict(list)
    for path in sorted((out / "labels").iterdir()):
        for item in (Item(**row) for row in read_parquet(str(path), ITEM_COLUMNS).to_pylist()):
            words[item.lemma] += [item] * bool(_answer(item, gold))
    for item in (each for own in words.values() for each in random.Random(draw).sample(own, _ANSWERS)):
        save_verdict(str(run), Verdict(item, _answer(item, gold), ""))


def review(bench: Bench) -> None:
    data, scores = bench.data / "coarse", defaultdict(list)
    gold = {(each["id"], each["start"]): each["sense"] for each in read_records(data / "corpus-gold.jsonl")}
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
    main({"review": review}, __doc__)
