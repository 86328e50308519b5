"""Teachers: encoders on WordNet's senses, and a user's own function on four-words.

The parts with a large model take long, the first time: `best` and `no_counts` share some twenty minutes of encoding.
"""

import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.accuracy import all_words_f1
from benchmarks.harness import Bench, evaluate, main
from benchmarks.inventories import student
from benchmarks.sets import ENCODER, LARGE_ENCODER, all_f1, all_gold, coarse_accuracy, read_records
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.inventory.gold import read_keys
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model

_ANSWERS, _WRONG, _DRAWS, _SUREST = 200, 0.1, 3, 324
_TEACHER = """
import json
from sensegrow import teacher

with open({answers!r}) as file:
    ANSWERS = {{(each["id"], each["start"]): each["sense"] for each in map(json.loads, file)}}

@teacher
def ask(questions):
    return [ANSWERS.get((each.doc_id, each.doc_start)) for each in questions]
"""


def write_teacher(bench: Bench, name: str, gold: list[dict[str, Any]]) -> Path:
    """The file of a teacher that answers with this gold."""
    answers, file = bench.work / f"{name}-answers.jsonl", bench.work / f"{name}-teacher.py"
    answers.write_text("".join(json.dumps(each) + "\n" for each in gold))
    file.write_text(_TEACHER.format(answers=str(answers)))
    return file


def _surest_rare(bench: Bench) -> float:
    """The share that is right of the surest answers, among the last predictions, that are not the first sense."""
    wordnet, gold = dictionary_model().load(WORDNET), read_keys(str(all_gold(bench)[2]))
    first = set(wordnet.key.take(wordnet.sense_offsets[:-1]).to_pylist())
    rows = [row for row in read_records(bench.work / "predictions.jsonl") if row["sense"] not in first]
    rows.sort(key=lambda row: -row["confidence"])
    return 100 * fmean(row["sense"] in gold[row["id"]] for row in rows[:_SUREST])


def quick(bench: Bench) -> None:
    run = bench.costed("all-words-quick", "grow", bench.data / "wikipedia", *ENCODER)
    all_words_f1(bench, "MiniLM", "--run", run, least=75, costed=True)
    bench.figure(f"    right among the {_SUREST} surest that are not the first sense", _surest_rare(bench), 87)
    bench.figure("    the fast model that it taught (--no-encoder)", all_f1(bench, "--run", run, "--no-encoder"), 72.7)


def best(bench: Bench) -> None:
    run = bench.costed("all-words-best", "grow", bench.data / "wikipedia", *LARGE_ENCODER, "--teacher-budget", 0)
    all_words_f1(bench, "mpnet", "--run", run, least=76.8, untuned=76.2, costed=True)
    bench.figure(f"    right among the {_SUREST} surest that are not the first sense", _surest_rare(bench))


def no_counts(bench: Bench) -> None:
    options = *LARGE_ENCODER, "--teacher-budget", 0, "--prior", "uniform"
    run = bench.costed("all-words-uniform", "grow", bench.data / "wikipedia", *options)
    all_words_f1(bench, "mpnet, no sense counts", "--run", run, least=71, costed=True)


def coarse(bench: Bench) -> None:
    folder = bench.data / "coarse"
    options = folder / "corpus.jsonl", bench.data / "wikipedia", "--inventory", folder / "inventory.csv"
    run = bench.costed("coarse-quick", "grow", *options, *ENCODER)
    bench.figure("coarse, MiniLM", coarse_accuracy(bench, run))
    bench.figure("    the fast model that it taught", coarse_accuracy(bench, run, "--no-encoder"))


def coarse_best(bench: Bench) -> None:
    folder = bench.data / "coarse"
    options = folder / "corpus.jsonl", bench.data / "wikipedia", "--inventory", folder / "inventory.csv"
    run = bench.costed("coarse-best", "grow", *options, *LARGE_ENCODER, "--teacher-budget", 6000)
    bench.figure("coarse, mpnet", coarse_accuracy(bench, run), 95.2)
    bench.figure("    the fast model that it taught", coarse_accuracy(bench, run, "--no-encoder"))


def noisy_gold(bench: Bench, draw: int) -> list[str]:
    """The corpus's gold as JSON Lines, with a tenth of the senses changed to another of their word's."""
    chooser, senses = random.Random(draw), defaultdict(set)
    records = read_records(bench.data / "four-words/corpus-gold.jsonl")
    for record in records:
        senses[record["lemma"]].add(record["sense"])
    for record in chooser.sample(records, round(_WRONG * len(records))):
        record["sense"] = chooser.choice(sorted(senses[record["lemma"]] - {record["sense"]}))
    return [json.dumps(record) + "\n" for record in records]


def _four_words(bench: Bench, name: str, *options: object) -> tuple[float, float]:
    """The macro F1 of the student, and of the run's own model."""
    folder = bench.data / "four-words"
    run = bench.costed(name, "grow", folder / "corpus.jsonl", "--inventory", folder / "inventory.csv", *options)
    own = 100 * evaluate(folder / "test.jsonl", "--run", run)["macro"]["f_beta"]
    return student(bench, run, folder / "test.jsonl"), own


def function(bench: Bench) -> None:
    scores = defaultdict(list, {"no teacher": [_four_words(bench, "four-words")]})
    for draw in range(_DRAWS):
        lines = noisy_gold(bench, draw)
        seeds = bench.work / f"{draw}-seeds.jsonl"
        seeds.write_text("".join(random.Random(draw + _DRAWS).sample(lines, _ANSWERS)))
        file = write_teacher(bench, str(draw), list(map(json.loads, lines)))
        scores["answers at random as seeds"].append(_four_words(bench, f"seeded-{draw}", "--seeds", seeds))
        scores["the teacher"].append(_four_words(bench, f"taught-{draw}", "--teacher", file))
    means = {name: [fmean(each) for each in zip(*own, strict=True)] for name, own in scores.items()}
    for name, (of_student, own) in means.items():
        others = max(value[0] for other, value in means.items() if other != name)
        bench.figure(
            f"four-words, {name}: the student's macro F1", of_student, others if name == "the teacher" else None
        )
        bench.figure("    the run's own macro F1", own)


def language_model(bench: Bench) -> None:
    scores = _four_words(bench, "flan-t5", "--teacher", Path(__file__).with_name("flan_teacher.py"))
    bench.figure("four-words, flan-t5-base as the teacher: the student's macro F1", scores[0])
    bench.figure("    the run's own macro F1", scores[1])
    run, gold = bench.work / "flan-t5", read_records(bench.data / "four-words/corpus-gold.jsonl")
    truth = {(each["id"], each["start"]): each["sense"] for each in gold}
    answers = [each for path in (run / "answers").iterdir() for each in json.loads(path.read_text())]
    judged = [(each, truth.get((each["item"]["doc_id"], each["item"]["doc_start"]))) for each in answers]
    judged = [(each, sense) for each, sense in judged if sense]
    bench.figure("    its answers that are right, %", 100 * fmean(each["sense"] == sense for each, sense in judged))
    estimate = json.loads((run / "manifest.json").read_text())["intakes"][0]["teacher"]["reliability"]
    bench.figure("    the run's estimate of that", 100 * estimate)
    before = fmean(each["item"]["sense"] == sense for each, sense in judged)
    bench.figure("    the fast model's own answers to those questions", 100 * before)


if __name__ == "__main__":
    parts = quick, best, no_counts, coarse, coarse_best, function, language_model
    main({each.__name__: each for each in parts}, __doc__)
