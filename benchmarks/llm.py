"""`--llm`: asking a mock server that has faults, what a good LLM buys, and what a weak one costs.

The part `weak` needs a real server at $OPENAI_BASE_URL that serves HuggingFaceTB/SmolLM2-135M-Instruct.
"""

import csv
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.harness import Bench, main, sensegrow
from benchmarks.inventories import student
from benchmarks.mock_llm import Call, MockLlm
from benchmarks.sets import ENCODER, read_records

_WEAK_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_DELAY, _FAULTS, _QUESTIONS, _DRAWS = 0.5, 0.05, 200, 5
_NEAR = 30  # characters on each side of a word, by which the mock finds its gold


def _place(before: str, after: str) -> tuple[str, str]:
    return before[-_NEAR:], after[:_NEAR]


def gold_of_four_words(bench: Bench, with_examples: bool = True) -> Callable[[Call], str]:
    """A mock LLM that answers with the corpus's gold, and writes the examples of `inventory-examples.csv`."""
    folder = bench.data / "four-words"
    records = read_records(folder / "corpus-gold.jsonl")
    with (folder / "inventory-examples.csv").open() as file:
        examples = {row["sense"]: row["examples"].split("|") for row in csv.DictReader(file)}
    by_start: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        by_start.setdefault(record["text"][record["start"] : record["end"]], []).append(record)

    def answer(call: Call) -> str:
        if not call.is_question:
            sense = re.findall(r"in this sense:\n(.+?): ", call.prompt)[0]
            return json.dumps({"examples": examples[sense] if with_examples else []})
        before, word, after = re.split(r"\[\[|\]\]", call.marked)
        before, after = _place(before, after)
        for record in by_start.get(word, ()):
            if record["text"].endswith(before, 0, record["start"]) and record["text"].startswith(after, record["end"]):
                return json.dumps({"answer": record["sense"]})
        return "do not know"

    return answer


def gold_of_classes(bench: Bench, name: str) -> Callable[[Call], str]:
    """A mock LLM that answers with the corpus's gold if that is offered, and else with "none of them"."""
    gold = read_records(bench.data / "classes" / name / "corpus-gold.jsonl")
    labels = {record["text"].strip(): record["label"] for record in gold}

    def answer(call: Call) -> str:
        if not call.is_question:
            return json.dumps({"examples": []})
        label = labels.get(call.marked, "do not know")
        return label if label in call.options else "none of them"

    return answer


def _grow_four_words(bench: Bench, name: str, *options: object) -> dict[str, Any]:
    folder = bench.data / "four-words"
    command = "grow", folder / "corpus.jsonl", "--inventory", folder / "inventory.csv", "--out", bench.work / name
    return json.loads(sensegrow(*command, *options, "--json").output)


def _student(bench: Bench, name: str) -> float:
    return student(bench, bench.work / name, bench.data / "four-words/test.jsonl")


def _grow_classes(bench: Bench, data: str, run: Path, *options: object) -> tuple[float, dict[str, Any]]:
    """The accuracy on the test file, and what the command printed."""
    folder = bench.data / "classes" / data
    command = "sentences", "grow", folder / "corpus.jsonl", "--classes", folder / "classes.csv", *ENCODER
    outcome = json.loads(sensegrow(*command, *options, "--out", run, "--json").output)
    scores = json.loads(sensegrow("sentences", "evaluate", run, folder / "test.jsonl", "--json").output)
    return 100 * scores["accuracy"], outcome


def _asking_seconds(calls: list[Call]) -> float:
    """The time in which some question was sent and not yet answered, waits before retries included."""
    spans: dict[str, tuple[float, float]] = {}
    for call in calls:
        if call.is_question:
            spans[call.prompt] = spans.get(call.prompt, (call.started,))[0], call.ended
    total, reached = 0.0, 0.0
    for started, ended in sorted(spans.values()):
        total += max(ended - max(started, reached), 0)
        reached = max(reached, ended)
    return total


def faults(bench: Bench) -> None:
    """Every fault comes after the full delay, and a 429 says to wait a second."""
    answer = gold_of_four_words(bench)
    seconds, stored = [], []
    for draw, share in enumerate([0] + [_FAULTS] * _DRAWS):
        with MockLlm(answer, _DELAY, share, seed=draw) as server:
            _grow_four_words(bench, f"faults-{draw}", "--llm", "mock", "--llm-url", server.url, "--quiet")
        seconds.append(_asking_seconds(server.calls))
        files = (bench.work / f"faults-{draw}").glob("answers/" + "?" * 16 + ".json")
        stored.append(sum(not row["failure"] for path in files for row in json.loads(path.read_text())))
    bench.figure("answers stored, in the worst draw of faults", min(stored), _QUESTIONS)
    bench.figure("seconds of asking with no faults", seconds[0])
    bench.figure("    with faults, as a multiple of that: the median", median(seconds[1:]) / seconds[0], most=2)
    bench.figure("    the slowest draw", max(seconds[1:]) / seconds[0])


def good(bench: Bench) -> None:
    for title, with_examples in (("gold answers", False), ("gold answers and examples", True)):
        scores = []
        for seed in range(3):
            with MockLlm(gold_of_four_words(bench, with_examples)) as server:
                options = "--llm", "mock", "--llm-url", server.url, "--random-seed", seed, "--quiet"
                _grow_four_words(bench, f"good-{with_examples}-{seed}", *options)
            scores.append(_student(bench, f"good-{with_examples}-{seed}"))
        bench.figure(f"four-words, 200 {title}: the student", fmean(scores))


def good_classes(bench: Bench) -> None:
    with MockLlm(gold_of_classes(bench, "banking")) as server:
        options = "--llm", "mock", "--llm-url", server.url, "--teacher-budget", 400, "--quiet"
        accuracy, _ = _grow_classes(bench, "banking", bench.work / "banking", *options)
    bench.figure("Banking77, MiniLM, 400 gold answers from a short list: accuracy", accuracy)


def weak(bench: Bench) -> None:
    if not os.environ.get("OPENAI_BASE_URL"):
        return print(f"weak: not run; serve {_WEAK_MODEL}, and set $OPENAI_BASE_URL")
    asking = "--llm", _WEAK_MODEL, "--llm-concurrency", 4, "--quiet"

    def figures(title: str, before: float, after: float, outcome: dict[str, Any]) -> None:
        bench.figure(f"{title}, no teacher", before)
        bench.figure("    with SmolLM2-135M", after, before - 1)
        bench.figure("    the run's estimate of its right answers, %", 100 * outcome["teacher"]["reliability"])
        bench.figure("    warnings that name it as weak", sum("is weak" in line for line in outcome["warnings"]), 1)

    _grow_four_words(bench, "untaught")
    outcome = _grow_four_words(bench, "weak", *asking)
    figures("four-words: the student", _student(bench, "untaught"), _student(bench, "weak"), outcome)
    for name in ("agnews", "trec"):
        before, _ = _grow_classes(bench, name, bench.work / f"{name}-untaught")
        figures(f"{name}, MiniLM: accuracy", before, *_grow_classes(bench, name, bench.work / f"{name}-weak", *asking))


if __name__ == "__main__":
    main({part.__name__: part for part in (faults, good, good_classes, weak)}, __doc__)
