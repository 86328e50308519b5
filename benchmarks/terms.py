"""Terminologies: F1 with no answers and with 200, the speed of tagging beside spaCy's, and a million names."""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import sensegrow as api
from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.sets import ENCODER, read_records
from benchmarks.term_sets import TERM_SETS, TermSet
from benchmarks.term_teacher import OFFERED, GoldTeacher
from sensegrow.bootstrap.core.machine import cache_folder
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tasks.terms.linking import TERMINOLOGY

_ANSWERS = 200
_TAGGED_BYTES = 100_000_000
_SPACY_SHARE = 10  # spaCy reads one document in so many
_MILLION = 1_000_000


def grow_terms(bench: Bench, terms: TermSet, name: str, *options: object) -> Path:
    run = bench.work / f"{terms.name}-{name}"
    corpus = terms.folder(bench.data) / "corpus.jsonl"
    sensegrow("grow", corpus, *terms.options(bench.data), *options, "--out", run, "--quiet")
    return run


def _figures(bench: Bench, terms: TermSet, run: Path, title: str, least: float | None) -> None:
    scores = evaluate(terms.folder(bench.data) / "test.jsonl", "--run", run)
    bench.figure(f"{terms.name}, {title}: F1", 100 * scores["f1"], least)
    bench.figure("    precision", 100 * scores["precision"])
    bench.figure("    F1 by document", 100 * scores["by_document"]["f1"])
    bench.figure("    calibration error", scores["calibration_error"], most=0.10)


def untaught(bench: Bench) -> None:
    for terms in TERM_SETS:
        _figures(bench, terms, grow_terms(bench, terms, "untaught"), "no answers", terms.must)


def taught(bench: Bench) -> None:
    for terms in TERM_SETS:
        known = [record for path in terms.tuning_files(bench.data) for record in read_records(path)]
        teacher = GoldTeacher(known, grow_terms(bench, terms, "untaught"), _ANSWERS)
        folder = terms.folder(bench.data)
        run = bench.work / f"{terms.name}-taught"
        settings = {"terms": folder / terms.file, "under": terms.under, "teacher_budget": OFFERED}
        api.grow(folder / "corpus.jsonl", run, teacher=teacher, quiet=True, **settings)  # type: ignore[arg-type]
        _figures(bench, terms, run, f"{_ANSWERS - teacher.left} answers", terms.must_taught)


def encoder(bench: Bench) -> None:
    for terms in TERM_SETS:
        _figures(bench, terms, grow_terms(bench, terms, "encoded", *ENCODER), "MiniLM", None)


def _spacy_rate(run: Path, texts: list[str]) -> float:
    """Characters a second of spaCy's tokeniser and `PhraseMatcher`, once the names are loaded."""
    import spacy
    from spacy.matcher import PhraseMatcher

    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    matcher.add("terms", list(nlp.tokenizer.pipe(open_run(str(run)).model().load(TERMINOLOGY).name.to_pylist())))
    started = time.perf_counter()
    for doc in nlp.tokenizer.pipe(texts):
        matcher(doc)
    return sum(map(len, texts)) / (time.perf_counter() - started)


def _own_corpus(bench: Bench, terms: TermSet) -> list[str]:
    """The set's corpus, repeated with a number that makes each document distinct."""
    texts = [record["text"] for record in read_records(terms.folder(bench.data) / "corpus.jsonl")]
    return [f"{copy}. {text}" for copy in range(_TAGGED_BYTES // sum(map(len, texts))) for text in texts]


def _wikipedia(bench: Bench) -> list[str]:
    """The articles, each with its line of markup."""
    paths = sorted((bench.data / "wikipedia").iterdir())
    return [text for path in paths for text in gzip.decompress(path.read_bytes()).decode().split("</doc>")]


def speed(bench: Bench) -> None:
    """Our time is of the whole command, from start-up to Parquet. spaCy's is of tokenising and matching alone."""
    for terms in TERM_SETS:
        run = grow_terms(bench, terms, "untaught")
        for title, texts in (("its own corpus", _own_corpus(bench, terms)), ("Wikipedia", _wikipedia(bench))):
            corpus = bench.work / "speed.jsonl"
            corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            ours = sensegrow("tag", corpus, "--run", run, "--out", bench.work / "tagged", "--workers", 1)
            rate = sum(map(len, texts)) / ours.seconds
            bench.figure(f"{terms.name}, on {title}: MB a second", rate / 1e6)
            bench.figure("    times as fast as spaCy", rate / _spacy_rate(run, texts[::_SPACY_SHARE]), 5)


_READY = """
import sys, time
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tasks.terms.concepts import ConceptTraits
from sensegrow.bootstrap.tasks.terms.index import build_index
from sensegrow.bootstrap.terminology.reading import read_terminology
started = time.perf_counter()
terminology = read_terminology(sys.argv[1], note=lambda _: None)
ConceptTraits.of(terminology, build_index(terminology, dictionary_model().load(WORDNET)).vocabulary)
print(time.perf_counter() - started)
"""


def ready(bench: Bench) -> None:
    """Read and index all of HPO, with a cache that has only WordNet, and again. Then tag a sentence with a run."""
    cache = bench.work / "cache"
    cache.mkdir()
    for folder in cache_folder().glob("v*"):
        (cache / folder.name).symlink_to(folder)
    command = [sys.executable, "-c", _READY, str(TERM_SETS[0].folder(bench.data) / TERM_SETS[0].file)]
    with mock.patch.dict(os.environ, SENSEGROW_CACHE=str(cache)):
        bench.figure(
            "HPO is read and indexed: seconds, the first time", float(subprocess.check_output(command)), most=30
        )
        bench.figure("    after that", float(subprocess.check_output(command)), most=2)
    run = grow_terms(bench, TERM_SETS[0], "untaught")
    bench.figure(
        "    tag --text, the whole command", sensegrow("tag", "--run", run, "--text", "Short stature.").seconds
    )


def million(bench: Bench) -> None:
    """Made-up names of one to five words of HPO's and the places', four to a concept, in a tree."""
    draw = random.Random(0)
    runs = [open_run(str(grow_terms(bench, terms, "untaught"))) for terms in (TERM_SETS[0], TERM_SETS[-1])]
    words = [word for run in runs for name in run.model().load(TERMINOLOGY).name.to_pylist() for word in name.split()]
    table = bench.work / "million.csv"
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "synonyms", "parents"])
        for number in range(_MILLION // 4):
            shared = draw.choices(words, k=draw.randrange(5))
            name, *synonyms = (" ".join([draw.choice(words), *shared]).replace("|", "") for _ in range(4))
            writer.writerow([f"T:{number}", name, "|".join(synonyms), f"T:{number // 10}" if number else ""])
    corpus = TERM_SETS[2].folder(bench.data) / "corpus.jsonl"
    grown = sensegrow("grow", corpus, "--terms", table, "--out", bench.work / "million", "--quiet", watch_memory=True)
    bench.figure("a million names: GB", grown.peak_bytes / 1e9, most=4)
    bench.figure("    seconds of grow", grown.seconds)


if __name__ == "__main__":
    main({part.__name__: part for part in (untaught, taught, encoder, speed, ready, million)}, __doc__)
