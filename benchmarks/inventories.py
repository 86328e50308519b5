"""Users' own inventories: what the labels are worth as a training set, and whether the confidence can be believed.

Each set is grown on its own corpus.jsonl, with the default settings. The student is `student.py`, beside the folder
of data.
"""

import csv
import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import ENCODER, read_records

_DRAWS = 5
# Model-written senses of the words of four-words and the coarse set, which their corpora do not use.
_DECOYS = {
    "four-words": {
        "line": "a wrinkle or crease in the skin of the face or the palm",
        "hard": "of water: containing dissolved calcium and magnesium salts",
        "serve": "put the ball into play in tennis, badminton or volleyball",
        "interest": "a small migratory songbird of marshes and reed beds",
    },
    "coarse": {
        "apple": "a volcanic island in the Pacific Ocean",
        "bank": "the sideways tilt of an aircraft in a turn",
        "bass": "a freshwater or sea fish that anglers catch",
        "chair": "an iron socket that holds a rail to a railway sleeper",
        "crane": "a stance in karate or kung fu, on one leg",
        "deck": "a pack of playing cards, shuffled and dealt in poker",
        "java": "coffee, a hot drink brewed from roasted beans",
        "mole": "a small dark spot or growth on the skin",
        "pound": "an enclosure where stray dogs and cats are kept",
        "spring": "a sudden leap or jump of an athlete or a cat",
    },
}


def grow_inventory(
    bench: Bench, folder: str, name: str, *options: object, inventory: Path | str = "inventory.csv"
) -> Path:
    data, run = bench.data / folder, bench.work / f"{folder}-{name}"
    sensegrow("grow", data / "corpus.jsonl", "--inventory", data / inventory, *options, "--out", run, "--quiet")
    return run


def student(bench: Bench, run: Path, gold: Path) -> float:
    command = [sys.executable, *map(str, (bench.data.parent / "student.py", run, gold))]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def _judge_labels(bench: Bench, run: Path, gold: Path) -> int:
    """Hold the rows' confidence against their precision. Gives the number of senses with three right rows."""
    texts = {each["id"]: each["text"] for each in read_records(gold.with_name("corpus.jsonl"))}
    truth = {(each["text"], each["start"]): each["sense"] for each in read_records(gold)}
    rows = [
        row for row in pq.read_table(run / "labels").to_pylist() if (texts[row["doc_id"]], row["doc_start"]) in truth
    ]
    right = [row for row in rows if truth[texts[row["doc_id"]], row["doc_start"]] == row["sense"]]
    bench.figure(
        f"    of {len(rows):,} rows that the gold can judge, right, %", precision := 100 * len(right) / len(rows)
    )
    bench.figure(
        "    their mean confidence less that", 100 * fmean(row["confidence"] for row in rows) - precision, -6, 6
    )
    return sum(count >= 3 for count in Counter((row["lemma"], row["sense"]) for row in right).values())


def _judge_confidence(bench: Bench, scores: dict[str, Any], error: float | None, right: float | None) -> None:
    rated = scores["reliability"]
    bench.figure("    calibration error", rated["calibration_error"], most=error)
    share = rated["confident"]["instances"] / rated["instances"]
    bench.figure(
        f"    right among the {share:.0%} of answers at 0.9 or more, %", 100 * rated["confident"]["accuracy"], right
    )


def four_words(bench: Bench) -> None:
    test = bench.data / "four-words/test.jsonl"
    for name, options, inventory, least in (
        ("definitions", (), "inventory.csv", (75, 53, 53)),
        ("encoder", ENCODER, "inventory.csv", (81, 64, 62)),
        ("wordnet", (), "inventory-wordnet.csv", (None, None, None)),
    ):
        scores = evaluate(
            test, "--run", run := grow_inventory(bench, "four-words", name, *options, inventory=inventory)
        )
        bench.figure(f"four-words, {name}: mean accuracy per word", 100 * scores["mean_accuracy_per_word"], least[0])
        bench.figure("    macro F1", 100 * scores["macro"]["f_beta"], least[1])
        bench.figure("    the student's macro F1", student(bench, run, test), least[2])
        _judge_confidence(bench, scores, 0.08, 90)
        served = _judge_labels(bench, run, test.with_name("corpus-gold.jsonl"))
        bench.figure("    senses, of 19, with three right rows", served, None if options else 17)


def acronyms(bench: Bench) -> None:
    test = bench.data / "acronyms/test.jsonl"
    for name, options, least in (("expansions", (), 64), ("encoder", ENCODER, 72)):
        scores = evaluate(test, "--run", run := grow_inventory(bench, "acronyms", name, *options))
        bench.figure(f"acronyms, {name}: accuracy", accuracy := 100 * scores["accuracy"], least)
        bench.figure(
            "    gain over round 0", accuracy - 100 * evaluate(test, "--run", run, "--round", 0)["accuracy"], 3
        )
        _judge_confidence(bench, scores, 0.1, 90)
        _judge_labels(bench, run, test)


def senseval2(bench: Bench) -> None:
    gold, untuned = bench.data / "senseval2/gold.jsonl", bench.work / "senseval2-untuned.jsonl"
    untuned.write_text("".join(json.dumps(each) + "\n" for each in read_records(gold) if each["lemma"] >= "m"))
    for name, options in (("linked", ()), ("unlinked", ("--no-link",))):
        scores = evaluate(gold, "--run", run := grow_inventory(bench, "senseval2", name, *options))
        bench.figure(
            f"senseval2, {name}: mean accuracy per word", accuracy := 100 * scores["mean_accuracy_per_word"], 48
        )
        bench.figure('    the lemmas from "m" on', 100 * evaluate(untuned, "--run", run)["mean_accuracy_per_word"])
        seed = 100 * evaluate(gold, "--run", run, "--round", 0)["mean_accuracy_per_word"]
        bench.figure("    gain over round 0", accuracy - seed, None if options else 1)
        _judge_confidence(bench, scores, *((None, None) if options else (0.1, 85)))
        _judge_labels(bench, run, gold)


def coarse(bench: Bench) -> None:
    test = bench.data / "coarse/test.jsonl"
    scores = evaluate(test, "--run", run := grow_inventory(bench, "coarse", "definitions"))
    bench.figure("coarse: mean accuracy per word", 100 * scores["mean_accuracy_per_word"])
    bench.figure("    macro F1", 100 * scores["macro"]["f_beta"])
    bench.figure("    the student's macro F1", student(bench, run, test))
    _judge_confidence(bench, scores, 0.06, 90)
    bench.figure(
        "    senses, of 25, with three right rows", _judge_labels(bench, run, test.with_name("corpus-gold.jsonl"))
    )


def decoys(bench: Bench) -> None:
    counts = []
    for folder, definitions in _DECOYS.items():
        with (bench.data / folder / "inventory.csv").open() as file:
            senses = list(csv.DictReader(file))
        with (inventory := bench.work / f"{folder}-decoys.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(senses[0]))
            writer.writeheader()
            writer.writerows(senses)
            writer.writerows(
                {"lemma": word, "sense": "decoy", "definition": text} for word, text in definitions.items()
            )
        labels = pq.read_table(
            grow_inventory(bench, folder, "decoys", inventory=inventory.absolute()) / "labels"
        ).to_pylist()
        rows = Counter(row["lemma"] for row in labels if row["sense"] == "decoy")
        counts += [rows[word] for word in definitions]
        for word, count in rows.items():
            bench.figure(f"    rows of the decoy of {word}", count)
    bench.figure(f"decoys, of {len(counts)}, that have no rows", counts.count(0))


def seeds(bench: Bench) -> None:
    """More knowledge must not hurt: the mean over random draws of right seeds is held against none."""
    for folder in ("four-words", "coarse"):
        test, by_sense = bench.data / folder / "test.jsonl", defaultdict(list)
        for record in read_records(test.with_name("corpus-gold.jsonl")):
            by_sense[record["lemma"], record["sense"]].append(json.dumps(record) + "\n")
        none = evaluate(test, "--run", grow_inventory(bench, folder, "definitions"))
        for count in (1, 3, 10):
            scores = []
            for draw in range(_DRAWS):
                chooser, path = random.Random(draw), bench.work / f"{folder}-seeds-{count}-{draw}.jsonl"
                drawn = (chooser.sample(lines, min(count, len(lines))) for lines in by_sense.values())
                path.write_text("".join(line for lines in drawn for line in lines))
                scores.append(
                    evaluate(test, "--run", grow_inventory(bench, folder, f"seeds-{count}-{draw}", "--seeds", path))
                )
            accuracy = 100 * fmean(each["mean_accuracy_per_word"] for each in scores)
            bench.figure(f"{folder}, {count} seeds a sense: accuracy", accuracy, 100 * none["mean_accuracy_per_word"])
            macro = 100 * fmean(each["macro"]["f_beta"] for each in scores)
            bench.figure("    macro F1", macro, 100 * none["macro"]["f_beta"])


def models(bench: Bench) -> None:
    """The default is held against each `--model`."""
    for folder, gold, measure in (
        ("four-words", "test.jsonl", "mean_accuracy_per_word"),
        ("coarse", "test.jsonl", "mean_accuracy_per_word"),
        ("senseval2", "gold.jsonl", "mean_accuracy_per_word"),
        ("acronyms", "test.jsonl", "accuracy"),
        ("names", "corpus-gold.jsonl", "accuracy"),
    ):
        accuracies: list[float] = []
        for model in ("nb", "loglinear", "svm", "auto"):
            run = grow_inventory(bench, folder, model, "--model", model)
            least = max(accuracies) - 0.3 if model == "auto" else None
            accuracies.append(100 * evaluate(bench.data / folder / gold, "--run", run)[measure])
            bench.figure(f"{folder}, --model {model}", accuracies[-1], least)


def recalibration(bench: Bench) -> None:
    data = bench.data / "acronyms"
    run = grow_inventory(bench, "acronyms", "dev", "--dev", data / "dev.jsonl")
    scores = evaluate(data / "test.jsonl", "--run", run)
    bench.figure("acronyms with --dev: accuracy", 100 * scores["accuracy"])
    _judge_confidence(bench, scores, 0.1, 90)
    _judge_labels(bench, run, data / "test.jsonl")


if __name__ == "__main__":
    parts = four_words, acronyms, senseval2, coarse, decoys, seeds, models, recalibration
    main({each.__name__: each for each in parts}, __doc__)
