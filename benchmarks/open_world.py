"""What becomes of uses that the user's list lacks. A sense or a class is dropped from the list, and not the corpus."""

import csv
import json
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.inventories import grow_inventory
from benchmarks.sets import read_records

_SURE = 0.9


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def _written(rows: list[dict[str, str]], path: Path) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path.absolute()


def _second_commonest(gold: list[dict[str, Any]]) -> dict[str, str]:
    """That sense of each word which has three or more."""
    ranked: dict[str, list[str]] = {}
    for (lemma, sense), _ in Counter((row["lemma"], row["sense"]) for row in gold).most_common():
        ranked.setdefault(lemma, []).append(sense)
    return {lemma: senses[1] for lemma, senses in ranked.items() if len(senses) > 2}


def _dropped_senses(bench: Bench, folder: str) -> None:
    data = bench.data / folder
    dropped = _second_commonest(read_records(data / "corpus-gold.jsonl"))
    listed = [row for row in _rows(data / "inventory.csv") if row["sense"] != dropped.get(row["lemma"])]
    inventory = _written(listed, bench.work / f"{folder}-dropped.csv")
    test = [row for row in read_records(data / "test.jsonl") if row["lemma"] in dropped]
    # `evaluate` refuses a gold sense that the inventory lacks, so it gets any listed one.
    any_sense = {row["lemma"]: row["sense"] for row in listed}
    asked = bench.work / f"{folder}-asked.jsonl"
    asked.write_text("".join(json.dumps(row | {"sense": any_sense[row["lemma"]]}) + "\n" for row in test))

    for title, options, most, least in ("open", (), 20, 45), ("--closed", ("--closed",), None, None):
        run = grow_inventory(bench, folder, title, *options, inventory=inventory)
        evaluate(asked, "--run", run, "--predictions", predictions := bench.work / "predictions.jsonl")
        pairs = list(zip(read_records(predictions), test, strict=True))
        unlisted = [own["confidence"] >= _SURE for own, true in pairs if true["sense"] == dropped[true["lemma"]]]
        others = [
            own["confidence"] >= _SURE and own["sense"] == true["sense"]
            for own, true in pairs
            if true["sense"] != dropped[true["lemma"]]
        ]
        bench.figure(f"{folder}, {title}: dropped uses with a sense at {_SURE}, %", 100 * fmean(unlisted), most=most)
        bench.figure(f"    the other uses that are right at {_SURE}, %", 100 * fmean(others), least)


def senses(bench: Bench) -> None:
    for folder in ("four-words", "coarse"):
        _dropped_senses(bench, folder)


def classes(bench: Bench) -> None:
    """Each class of AG News is dropped in turn, and then none."""
    data = bench.data / "classes/agnews"
    gold = {row["text"].strip(): row["label"] for row in read_records(data / "test.jsonl")}
    every = _rows(data / "classes.csv")
    for dropped in [*(row["label"] for row in every), "nothing"]:
        listed = _written([row for row in every if row["label"] != dropped], bench.work / "classes.csv")
        run, tagged = bench.work / f"without-{dropped}", bench.work / f"tagged-{dropped}"
        sensegrow("sentences", "grow", data / "corpus.jsonl", "--classes", listed, "--no-encoder", "--out", run)
        sensegrow("tag", data / "test.jsonl", "--run", run, "--out", tagged)
        rows = pq.read_table(tagged / "labels").to_pylist()
        abstains = [(gold[row["text"]] == dropped, row["label"] is None) for row in rows if row["text"] in gold]
        others = 100 * fmean(has_none for is_dropped, has_none in abstains if not is_dropped)
        bench.figure(f"AG News without {dropped}: listed texts that get no class, %", others)
        if own := [has_none for is_dropped, has_none in abstains if is_dropped]:
            bench.figure("    texts of the dropped class that get none, %", 100 * fmean(own))


if __name__ == "__main__":
    main({each.__name__: each for each in (senses, classes)}, __doc__)
