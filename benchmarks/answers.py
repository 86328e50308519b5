"""What a teacher's answers buy, on names of which the inventory lists one bearer.

The teacher reads the corpus's gold, and only what it was not asked is scored.
"""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.harness import Bench, evaluate, main
from benchmarks.inventories import grow_inventory
from benchmarks.sets import ENCODER, read_records
from benchmarks.teachers import write_teacher

_ANSWERS, _SURE = 120, 0.9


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


def _without_and_with_answers(bench: Bench, kind: str, *options: object) -> None:
    teacher = write_teacher(bench, "names", read_records(bench.data / "names/corpus-gold.jsonl"))
    for answers, taught in ((0, ()), (_ANSWERS, ("--teacher", teacher, "--teacher-budget", _ANSWERS))):
        f1, sure = _names(bench, f"{kind}-{answers}", *options, *taught)
        bench.figure(f"names, {kind}, {answers} answers: F1 of the listed names", f1)
        bench.figure(f"    right at {_SURE} or more, %", sure)


def names(bench: Bench) -> None:
    _without_and_with_answers(bench, "fast")


def names_encoded(bench: Bench) -> None:
    _without_and_with_answers(bench, "MiniLM", *ENCODER)


if __name__ == "__main__":
    main({each.__name__: each for each in (names, names_encoded)}, __doc__)
