"""Other languages: F1 on XL-WSD, after growing on each language's own text with no labels."""

import gzip
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, evaluate, main, sensegrow
from benchmarks.running_text import as_written, running_f1
from sensegrow.bootstrap.evidence.model_parts import WORD_STATISTICS, WORDNET
from sensegrow.bootstrap.inventory.gold import read_gold
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BYTES = 60_000_000  # of each language, for timing


@dataclass(frozen=True)
class Task:
    corpus: str
    gold: str
    least: tuple[float, float]  # without and with the encoder
    over_counts: bool = False  # whether those are margins over English counts alone
    open_wordnet: str | None = None
    least_running: float | None = None  # as running text


TASKS = {
    "es": Task("europarl.txt.gz", "test", (61, 69), open_wordnet="es/wn-data-spa.tab", least_running=66),
    "fr": Task("europarl.txt.gz", "test", (72, 77), open_wordnet="../aligned/wn-data-fra.tab", least_running=73),
    "zh": Task("passages.jsonl", "dev", (1, 4), over_counts=True, open_wordnet="zh/wn-data-cmn.tab"),
}


def _gold(bench: Bench, code: str) -> Path:
    return bench.data / "languages" / code / f"{TASKS[code].gold}.data.xml"


def _grown(bench: Bench, code: str, name: str, *options: object, wordnet: str | None = None) -> Path:
    folder = bench.data / "languages"
    if not (run := bench.work / name).exists():
        corpus, senses = folder / code / TASKS[code].corpus, folder / (wordnet or f"{code}/candidates.tab")
        sensegrow("grow", corpus, "--wordnet", senses, "--out", run, *options)
    return run


def _english_counts(xml: Path, run: Path) -> float:
    """The F1 of each word's synset that English WordNet counted most; of equal ones, the first by its name."""
    wordnet, english = open_run(str(run)).model().load(WORDNET), dictionary_model().load(WORDNET)
    counts, instances = np.bincount(english.synset, english.count, len(wordnet.name)), read_gold(str(xml)).instances
    right = answered = 0
    for each in instances:
        for entry in (entry for entry in wordnet.entries(each.lemma or "") if wordnet.pos[entry] == each.pos):
            _, name = min((-counts[wordnet.synset[sense]], str(wordnet.key[sense])) for sense in wordnet.senses(entry))
            right, answered = right + (name in each.senses), answered + 1
    return 200 * right / (answered + len(instances))


def _f1(xml: Path, run: Path, *options: object) -> float:
    return 100 * evaluate(xml, "--run", run, *options)["f1"]


def _least(bench: Bench, code: str) -> list[float]:
    bench.figure(
        f"{code}, English counts alone", counts := _english_counts(_gold(bench, code), _grown(bench, code, code))
    )
    return [each + counts * TASKS[code].over_counts for each in TASKS[code].least]


def fast(bench: Bench, code: str) -> None:
    xml, run, (least, _) = _gold(bench, code), _grown(bench, code, code), _least(bench, code)
    bench.figure(f"{code}, round 0", _f1(xml, run, "--round", 0))
    bench.figure(f"{code}, last round", _f1(xml, run), least)
    running_f1(bench, code, as_written(read_gold(str(xml)), spaced=code != "zh"), run, TASKS[code].least_running)


def with_encoder(bench: Bench, code: str) -> None:
    run = _grown(bench, code, f"{code}-encoder", "--encoder", ENCODER, "--teacher-budget", 0)
    bench.figure(f"{code}, with the encoder", _f1(_gold(bench, code), run), _least(bench, code)[1])


def open_wordnets(bench: Bench) -> None:
    for code, task in TASKS.items():
        run = _grown(bench, code, f"{code}-open", wordnet=task.open_wordnet)
        bench.figure(f"{code}, open wordnet", _f1(_gold(bench, code), run))
        bench.figure(
            "    content words that it has", 100 * (open_run(str(run)).model().load(WORD_STATISTICS).coverage or 0)
        )


def speed(bench: Bench) -> None:
    """Both texts are tagged by a run that was grown on a few megabytes of them."""
    english = gzip.decompress(min((bench.data / "wikipedia").iterdir()).read_bytes())
    spanish = gzip.decompress((bench.data / "languages" / "es" / TASKS["es"].corpus).read_bytes())
    (sample := bench.work / "en.txt").write_bytes(english[: english.index(b"</doc>\n", len(spanish)) + 7])
    sensegrow("grow", sample, "--out", bench.work / "en")
    rates = {}
    for code, text in (("en", sample.read_bytes()), ("es", spanish)):
        (folder := bench.work / f"{code}-text").mkdir(exist_ok=True)
        for copy in range(copies := _BYTES // len(text)):
            (folder / f"{copy}.txt").write_bytes(text)
        run = bench.work / "en" if code == "en" else _grown(bench, code, code)
        seconds = sensegrow("tag", "--run", run, folder, "--workers", 1, "--out", bench.work / "tagged").seconds
        bench.figure(f"tag on {code}, MB a second", rate := copies * len(text) / seconds / 1e6)
        rates[code] = rate
    bench.figure("Spanish against English", rates["es"] / rates["en"], 0.5)


if __name__ == "__main__":
    parts = {code: partial(fast, code=code) for code in TASKS}
    parts |= {f"{code}-encoder": partial(with_encoder, code=code) for code in TASKS}
    main({**parts, "open": open_wordnets, "speed": speed}, __doc__)
