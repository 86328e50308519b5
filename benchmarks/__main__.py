"""The main figures of accuracy and speed, in about ten minutes: python -m benchmarks DATA

An accuracy may be half a point below that of the docs, which is more than another processor moves it. A ratio of
speed may be a quarter worse, since that is the noise of a shared machine.
"""

import json
import shutil

from benchmarks.answers import names
from benchmarks.classes import class_accuracy, several_f1
from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.inventories import grow_inventory, student
from benchmarks.lesk import Lesk
from benchmarks.sets import all_f1
from benchmarks.term_sets import TERM_SETS
from benchmarks.terms import grow_terms
from sensegrow.bootstrap.run.folder import open_run


def all_words(bench: Bench) -> None:
    """Grow on Wikipedia and tag it, each beside Lesk."""
    corpus = bench.data / "wikipedia"
    run = bench.work / "all-words"
    scratch = bench.work / "scratch"
    for folder in (run, scratch):
        shutil.rmtree(folder, ignore_errors=True)
    scratch.mkdir()
    lesk = Lesk(min(corpus.iterdir()), scratch)
    grown = sensegrow("grow", corpus, "--out", run, "--workers", 2, "--quiet")
    tagged = sensegrow("tag", corpus, "--run", run, "--out", scratch / "tagged", "--workers", 1, "--json")
    baseline = lesk.rate()
    occurrences = open_run(str(run)).rounds[-1].figures.occurrences
    bench.figure("ALL F1", all_f1(bench, "--run", run), least=71.9)
    bench.figure("grow, as a share of Lesk's time", grown.seconds * baseline / occurrences, most=0.46)
    rate = json.loads(tagged.output)["rows"] / tagged.seconds
    bench.figure("tag with one worker, times as fast as Lesk", rate / baseline, least=7.3)


def inventories(bench: Bench) -> None:
    for name, measure, least in (
        ("four-words", "mean_accuracy_per_word", 83.5),
        ("coarse", "mean_accuracy_per_word", 91.5),
        ("acronyms", "accuracy", 71.1),
    ):
        test = bench.data / name / "test.jsonl"
        run = grow_inventory(bench, name, "definitions")
        bench.figure(f"{name}: accuracy", 100 * evaluate(test, "--run", run)[measure], least)
        if name == "four-words":
            bench.figure("    the student's macro F1", student(bench, run, test), 63.1)


def terms(bench: Bench) -> None:
    for term_set, least in zip(TERM_SETS, (68.7, 63.6, 77.9, 57.5), strict=True):
        scores = evaluate(term_set.folder(bench.data) / "test.jsonl", "--run", grow_terms(bench, term_set, "untaught"))
        bench.figure(f"{term_set.name}: F1", 100 * scores["f1"], least)


def classes(bench: Bench) -> None:
    class_accuracy(bench, "agnews", "no encoder", "--no-encoder", least=87.7)
    class_accuracy(bench, "banking", "default", least=72.5)
    several_f1(bench, "no answers", least=65)


if __name__ == "__main__":
    parts = {"all-words": all_words, "inventories": inventories, "names": names, "terms": terms, "classes": classes}
    main(parts, __doc__)
