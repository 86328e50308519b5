"""The two test sets, and the runs that are grown for them. A run that `--work` holds already is used again."""

import json
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, evaluate, sensegrow

ENCODER = "--encoder", "Xenova/all-MiniLM-L6-v2"
LARGE_ENCODER = "--encoder", "sentence-transformers/all-mpnet-base-v2"
MASKED_MODEL = "--encoder", "google-bert/bert-base-uncased"


def read_records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def all_gold(bench: Bench) -> tuple[Path, str, Path]:
    return bench.data / "all-words/ALL.data.xml", "--keys", bench.data / "all-words/ALL.gold.key.txt"


def grow_all_words(bench: Bench, name: str = "all-words", *options: object) -> Path:
    sensegrow("grow", bench.data / "wikipedia", *options, "--out", bench.work / name)
    return bench.work / name


def grow_coarse(bench: Bench, name: str = "coarse", *options: object, inventory: Path | None = None) -> Path:
    corpus = bench.data / "coarse/corpus.jsonl", bench.data / "wikipedia"
    inventory = inventory or bench.data / "coarse/inventory.csv"
    sensegrow("grow", *corpus, "--inventory", inventory, *options, "--out", bench.work / name)
    return bench.work / name


def all_f1(bench: Bench, *options: object) -> float:
    return 100 * evaluate(*all_gold(bench), *options)["f1"]


def coarse_accuracy(bench: Bench, run: Path, *options: object) -> float:
    return 100 * evaluate(bench.data / "coarse/test.jsonl", "--run", run, *options)["mean_accuracy_per_word"]
