"""What a teacher's answers buy, on names of which the inventory lists one bearer, and on classes.

The teacher reads the corpus's gold, and only what it was not asked is scored.
"""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.classes import class_accuracy
from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.inventories import grow_inventory
from benchmarks.sets import ENCODER, read_records
from benchmarks.teachers import write_teacher

_ANSWERS, _SURE = 120, 0.9
_ANSWERS_ON_CLASSES = 400
_TEACHER_OF_CLASSES = """
import json
from sensegrow import teacher

with open({gold!r}) as file:
    LABELS = {{each["text"].strip(): each["label"] for each in map(json.loads, file)}}

@teacher
def ask(questions):
    return [LABELS.get(each.text) for each in questions]
"""


def _unasked(run: Path, gold: Path) -> list[dict[str, Any]]:
    answers = [each for path in run.glob("answers/*.json") for each in json.loads(path.read_text())]
    asked = {(each["item"]["doc_id"], each["item"]["doc_start"]) for each in answers}
    return [each for each in read_records(gold) if (each["id"], each["start"]) not in asked]


def _names(bench: Bench, name: str, *options: object) -> tuple[float, float]:
    """The F1 of the listed names, and the share that is right of all the answers at 0.9 or more."""
    run = grow_inventory(bench, "names", name, *options)
    gold = _unasked(run, bench.data / "names/corpus-gold.jsonl")
    (path := bench.work / f"{name}-gold.jsonl").write_text("".join(json.dumps(each) + "\n" for each in gold))
    evaluate(path, "--run", run, "--predictions", predictions := bench.work / f"{name}-predictions.jsonl")
    pairs = list(zip(read_records(predictions), gold, strict=True))
    given = [own["sense"] == true["sense"] for own, true in pairs if own["sense"] != "other"]
    listed = sum(each["sense"] != "other" for each in gold)
    sure = [own["sense"] == true["sense"] for own, true in pairs if own["confidence"] >= _SURE]
    return 200 * sum(given) / (len(given) + listed), 100 * fmean(sure or [0])


def _without_and_with_answers(bench: Bench, kind: str, least: tuple[float, float], *options: object) -> None:
    teacher = write_teacher(bench, "names", read_records(bench.data / "names/corpus-gold.jsonl"))
    for answers, least_f1 in zip((0, _ANSWERS), least, strict=True):
        taught = ("--teacher", teacher, "--teacher-budget", answers) if answers else ()
        f1, sure = _names(bench, f"{kind}-{answers}", *options, *taught)
        bench.figure(f"names, {kind}, {answers} answers: F1 of the listed names", f1, least_f1)
        bench.figure(f"    right at {_SURE} or more, %", sure, 88)


def names(bench: Bench) -> None:
    _without_and_with_answers(bench, "no encoder", (89.4, 96.2))


def names_encoded(bench: Bench) -> None:
    _without_and_with_answers(bench, "MiniLM", (82, 94), *ENCODER)


def one_bearer(bench: Bench) -> None:
    """What allowing for namesakes costs, on the passages that are about the listed bearers."""
    gold = [each for each in read_records(bench.data / "names/corpus-gold.jsonl") if each["sense"] != "other"]
    (path := bench.work / "one-bearer.jsonl").write_text("".join(json.dumps(each) + "\n" for each in gold))
    run = bench.work / "one-bearer"
    sensegrow("grow", path, "--inventory", bench.data / "names/inventory.csv", "--out", run, "--quiet")
    bench.figure("names, only the listed bearers: accuracy", 100 * evaluate(path, "--run", run)["accuracy"])


def classes(bench: Bench) -> None:
    for name, least in (("banking", 85), ("trec", 83)):
        teacher = bench.work / f"{name}-teacher.py"
        teacher.write_text(_TEACHER_OF_CLASSES.format(gold=str(bench.data / "classes" / name / "corpus-gold.jsonl")))
        taught = "--teacher", teacher, "--teacher-budget", _ANSWERS_ON_CLASSES
        class_accuracy(bench, name, f"MiniLM, {_ANSWERS_ON_CLASSES} answers", *ENCODER, *taught, least=least)


if __name__ == "__main__":
    main({each.__name__: each for each in (names, names_encoded, one_bearer, classes)}, __doc__)
