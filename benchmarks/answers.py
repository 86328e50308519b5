"""What a teacher's answers buy, on names of which the inventory lists one bearer, on four-words and on classes.

The teacher reads the corpus's gold, and only what it was not asked is scored. A required figure with answers is the
mean of three random seeds. The curves stand beside logistic regression on as many answers, drawn at random.
"""

import json
import random
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.inventories import grow_inventory, student
from benchmarks.sets import ENCODER, read_records
from benchmarks.teachers import noisy_gold, write_teacher
from sensegrow.bootstrap.core.machine import cores
from sensegrow.bootstrap.tasks.sentences.features import block_of
from sensegrow.bootstrap.tasks.sentences.model import SentenceModel
from sensegrow.bootstrap.tasks.sentences.tables import CLASSIFY, Items

T = TypeVar("T")
_SEEDS = range(3)
_CURVE = 0, 20, 50, 100, 200, 400
_ON_NAMES, _SURE = 120, 0.9
_TEACHER_OF_CLASSES = """
import json
from sensegrow import teacher

with open({gold!r}) as file:
    LABELS = {{each["text"].strip(): each["label"] for each in map(json.loads, file)}}

@teacher
def ask(questions):
    return [LABELS.get(each.text) for each in questions]
"""


def _each_seed(
    measure: Callable[[int, int], T], budgets: Sequence[int], repeated: Collection[int]
) -> dict[int, list[T]]:
    """What each budget gives, in runs side by side: with each seed if it is `repeated`, and else with the first."""
    with ThreadPoolExecutor(cores()) as pool:
        runs = {
            budget: [pool.submit(measure, budget, seed) for seed in (_SEEDS if budget in repeated else [0])]
            for budget in budgets
        }
    return {budget: [run.result() for run in own] for budget, own in runs.items()}


def _teaching(teacher: Path, budget: int, seed: int) -> tuple[object, ...]:
    asking = ("--teacher", teacher, "--teacher-budget", budget, "--random-seed", seed) if budget else ()
    return "--workers", 1, *asking


def _curve(
    bench: Bench,
    title: str,
    ours: Callable[[int, int], float],
    regression: Callable[[int, int], float],
    least: Mapping[int, float],
) -> None:
    baselines = _each_seed(regression, _CURVE[1:], _CURVE)
    for budget, figures in _each_seed(ours, _CURVE, least).items():
        baseline = fmean(baselines.get(budget, [0]))
        bench.figure(f"{title}, {budget} answers", fmean(figures), max(least.get(budget, 0), baseline) or None)
        if budget in least:
            bench.figure("    the lowest seed", min(figures))
        if budget:
            bench.figure("    logistic regression", baseline)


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

    def measure(budget: int, seed: int) -> tuple[float, float]:
        return _names(bench, f"{kind}-{budget}-{seed}", *options, *_teaching(teacher, budget, seed))

    for (budget, figures), least_f1 in zip(
        _each_seed(measure, (0, _ON_NAMES), [_ON_NAMES]).items(), least, strict=True
    ):
        f1, sure = map(fmean, zip(*figures, strict=True))
        bench.figure(f"names, {kind}, {budget} answers: F1 of the listed names", f1, least_f1)
        bench.figure(f"    right at {_SURE} or more, %", sure, 88)


def names(bench: Bench) -> None:
    _without_and_with_answers(bench, "no encoder", (72, 90))


def names_encoded(bench: Bench) -> None:
    _without_and_with_answers(bench, "MiniLM", (82, 94), *ENCODER)


def one_bearer(bench: Bench) -> None:
    """What allowing for namesakes costs, on the passages that are about the listed bearers."""
    gold = [each for each in read_records(bench.data / "names/corpus-gold.jsonl") if each["sense"] != "other"]
    (path := bench.work / "one-bearer.jsonl").write_text("".join(json.dumps(each) + "\n" for each in gold))
    run = bench.work / "one-bearer"
    sensegrow("grow", path, "--inventory", bench.data / "names/inventory.csv", "--out", run, "--quiet")
    bench.figure("names, only the listed bearers: accuracy", 100 * evaluate(path, "--run", run)["accuracy"])


def _four_words(bench: Bench, title: str, golds: list[list[dict[str, Any]]], least: float, *options: object) -> None:
    """`golds` has the teacher's answers for each seed."""
    test = bench.data / "four-words/test.jsonl"
    teachers = [write_teacher(bench, f"{title}-{seed}", gold) for seed, gold in enumerate(golds)]

    def ours(budget: int, seed: int) -> float:
        teaching = _teaching(teachers[seed], budget, seed)
        return student(
            bench, grow_inventory(bench, "four-words", f"{title}-{budget}-{seed}", *options, *teaching), test
        )

    def regression(budget: int, seed: int) -> float:
        (folder := bench.work / f"{title}-random-{budget}-{seed}" / "labels").mkdir(parents=True, exist_ok=True)
        drawn = random.Random(seed + len(_SEEDS)).sample(golds[seed], budget)  # the seed itself chose the wrong ones
        pq.write_table(pa.Table.from_pylist(drawn), folder / "0.parquet")
        return student(bench, folder.parent, test)

    _curve(bench, f"four-words, {title}: the student", ours, regression, {200: least})


def four_words(bench: Bench) -> None:
    _four_words(
        bench, "MiniLM", [read_records(bench.data / "four-words/corpus-gold.jsonl") for _ in _SEEDS], 77, *ENCODER
    )


def four_words_noisy(bench: Bench) -> None:
    _four_words(bench, "a tenth wrong", [list(map(json.loads, noisy_gold(bench, seed))) for seed in _SEEDS], 73)


def write_class_teacher(bench: Bench, name: str) -> Path:
    """The file of a teacher that answers with the corpus gold of a set of classes."""
    teacher = bench.work / f"{name}-teacher.py"
    teacher.write_text(_TEACHER_OF_CLASSES.format(gold=str(bench.data / "classes" / name / "corpus-gold.jsonl")))
    return teacher


def _classes(bench: Bench, name: str, least: Mapping[int, float]) -> None:
    """Each run with answers starts as a copy of the one with none, so that the texts are encoded once."""
    from sklearn.linear_model import LogisticRegression

    data, untaught = bench.data / "classes" / name, bench.work / name
    teacher = write_class_teacher(bench, name)
    growing = "sentences", "grow", data / "corpus.jsonl", "--classes", data / "classes.csv", *ENCODER, "--quiet"
    sensegrow(*growing, "--out", untaught)

    def ours(budget: int, seed: int) -> float:
        run = shutil.copytree(untaught, bench.work / f"{name}-{budget}-{seed}", symlinks=True)
        sensegrow(*growing, *_teaching(teacher, budget, seed), "--out", run)
        accuracy = json.loads(sensegrow("sentences", "evaluate", run, data / "test.jsonl", "--json").output)["accuracy"]
        shutil.rmtree(run)
        return 100 * accuracy

    featuriser = SentenceModel.open(str(untaught)).sources.featuriser(CLASSIFY)
    gold, test = read_records(data / "corpus-gold.jsonl"), read_records(data / "test.jsonl")
    drawn = [random.Random(seed).sample(gold, max(_CURVE)) for seed in _SEEDS]
    *vectors, of_test = (
        block_of(featuriser(Items(([row["text"] for row in rows],))), "encoder.text") for rows in (*drawn, test)
    )

    def regression(budget: int, seed: int) -> float:
        labels = [row["label"] for row in drawn[seed][:budget]]
        fitted = LogisticRegression(C=10, max_iter=1000).fit(vectors[seed][:budget], labels)
        return 100 * fitted.score(of_test, [row["label"] for row in test])

    _curve(bench, f"{name}, MiniLM: accuracy", ours, regression, least)


def banking(bench: Bench) -> None:
    _classes(bench, "banking", {200: 81, 400: 85})


def trec(bench: Bench) -> None:
    _classes(bench, "trec", {400: 83})


if __name__ == "__main__":
    parts = names, names_encoded, one_bearer, four_words, four_words_noisy, banking, trec
    main({each.__name__: each for each in parts}, __doc__)
