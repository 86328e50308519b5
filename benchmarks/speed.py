"""More of speed and memory than `benchmarks.interfaces` has, as ratios to a baseline in the same run.

Every time includes the command's start-up.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import Bench, Measured, main, sensegrow
from benchmarks.lesk import Lesk
from benchmarks.sets import grow_all_words
from benchmarks.varied import write_varied
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, LEXICON, WORDNET
from sensegrow.bootstrap.knowledge.compiler import open_reader
from sensegrow.bootstrap.knowledge.sources import default_folder
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.rules.scope import Scope
from sensegrow.rules.word_rules import load_toml

_SENTENCE = "She paid her wages into the bank to earn interest."
_LESK_SCRIPT = f"from nltk.wsd import lesk; assert lesk({_SENTENCE.split()!r}, 'bank', 'n')"


@contextlib.contextmanager
def _scratch(bench: Bench) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        yield Path(folder)


def _grow(corpus: Path, run: Path, *options: object, watch_memory: bool = True) -> Measured:
    shutil.rmtree(run, ignore_errors=True)
    return sensegrow("grow", corpus, "--out", run, "--workers", 2, *options, watch_memory=watch_memory)


def _against_lesk(bench: Bench, name: str, most: float, *options: object) -> None:
    """Memory is watched in a run of its own: the watching needs a core, which Lesk leaves free and `grow` does not."""
    with _scratch(bench) as scratch:
        watched = _grow(bench.data / "wikipedia", bench.work / name, *options)
        lesk = Lesk(min((bench.data / "wikipedia").iterdir()), scratch)
        grown = _grow(bench.data / "wikipedia", bench.work / name, *options, watch_memory=False)
        figures, baseline = open_run(str(bench.work / name)).rounds[-1].figures, lesk.rate()
    bench.figure(f"grow, {name}, two workers, seconds", grown.seconds)
    bench.figure(f"    warm Lesk on its {figures.occurrences:,} occurrences, seconds", figures.occurrences / baseline)
    bench.figure("    ratio", grown.seconds * baseline / figures.occurrences, most=most)
    bench.figure("    rows in labels/", figures.rows)
    bench.figure("    seconds while its memory is watched", watched.seconds)
    bench.figure("    peak proportional set size, GB", watched.peak_bytes / 1e9, most=2.5)


def large(bench: Bench) -> None:
    with _scratch(bench) as scratch:
        small = _grow(bench.data / "wikipedia", scratch / "run")
        write_varied(bench.data / "wikipedia", scratch / "text", copies=10)
        large = _grow(scratch / "text", scratch / "run")
        run = open_run(str(scratch / "run"))
    bench.figure(
        f"grow on {run.characters / 1e6:,.0f} MB, to {run.rounds[-1].figures.rows:,} rows, seconds", large.seconds
    )
    bench.figure("    against the smaller: time", large.seconds / small.seconds, most=11)
    bench.figure("    against the smaller: memory", large.peak_bytes / small.peak_bytes, most=1.5)


def loglinear(bench: Bench) -> None:
    _against_lesk(bench, "loglinear", 1, "--model", "loglinear")


def _floor(corpus: Path, out: Path) -> float:
    """Seconds to decompress, cut into words with Arrow, and write the words as Parquet, on one thread."""
    started = time.perf_counter()
    for path in corpus.iterdir():
        with pa.input_stream(path) as stream:
            words = pc.utf8_split_whitespace(pa.array([stream.read()], pa.binary()).cast(pa.string())).flatten()
        pq.write_table(pa.table({"word": words}), out, compression="zstd", compression_level=1)
    return time.perf_counter() - started


def _side_by_side(run: Path, corpus: Path, scratch: Path) -> float:
    """The seconds of two commands at once, each with one worker and half of the files."""
    for half in range(2):
        shutil.rmtree(scratch / f"half-{half}", ignore_errors=True)
    paths, started = sorted(corpus.iterdir()), time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        options = "tag", "--run", run, "--workers", 1, "--out"
        list(pool.map(lambda half: sensegrow(*options, scratch / f"half-{half}", *paths[half::2]), range(2)))
    return time.perf_counter() - started


def tag(bench: Bench) -> None:
    corpus, run, rates = bench.data / "wikipedia", grow_all_words(bench), {1: list[float](), 2: list[float]()}
    with _scratch(bench) as scratch:
        lesk, baselines, pairs = Lesk(min(corpus.iterdir()), scratch), [], []
        for _ in range(3):
            for workers, own in rates.items():
                shutil.rmtree(scratch / "out", ignore_errors=True)
                tagged = sensegrow(
                    "tag", "--run", run, corpus, "--out", scratch / "out", "--workers", workers, "--json"
                )
                own.append((rows := json.loads(tagged.output)["rows"]) / tagged.seconds)
            pairs.append(rows / _side_by_side(run, corpus, scratch))
            baselines.append(lesk.rate())
        floor = _floor(corpus, scratch / "floor.parquet")
    one, two, baseline = median(rates[1]), median(rates[2]), median(baselines)
    bench.figure("tag, one worker, occurrences a second: median of 3", round(one))
    bench.figure("    warm Lesk", round(baseline))
    bench.figure("    ratio", one / baseline, least=12)
    bench.figure("    the floor, seconds", floor)
    bench.figure("    tag takes that many times as long", rows / one / floor)
    bench.figure("tag, two workers, occurrences a second", round(two))
    bench.figure("    two independent jobs, against one worker", independent := median(pairs) / one)
    bench.figure("    two workers, against one", two / one, least=min(1.75, 0.9 * independent))


def one_command(bench: Bench) -> None:
    ours, theirs = [], []
    with _scratch(bench) as scratch:
        (scratch / "corpora").mkdir()
        shutil.copytree(default_folder(scratch, offline=False, say=lambda _: None), scratch / "corpora/wordnet")
        if not (names := scratch / "corpora/wordnet/lexnames").exists():  # NLTK needs it, and Debian ships none
            names.write_text(open_reader(names.parent).open("lexnames").read())
        for _ in range(7):
            ours.append(sensegrow("tag", "--text", _SENTENCE).seconds)
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", _LESK_SCRIPT], env=os.environ | {"NLTK_DATA": str(scratch)}, check=True
            )
            theirs.append(time.perf_counter() - started)
    bench.figure("tag --text, seconds: median of 7", median(ours))
    bench.figure("    a script that calls lesk once", median(theirs))
    bench.figure("    ratio", median(ours) / median(theirs), most=0.5)


def rules(bench: Bench) -> None:
    """Each rule has two cues and a pattern, of words that no other has."""
    model = dictionary_model()
    scope = Scope(wordnet := model.load(WORDNET), model.load(LEXICON), inventory := model.load(INVENTORY))
    words = iter(each for each in wordnet.lemma.to_pylist()[::19] if each.isalpha())
    source = "".join(
        f'[[rule]]\nword = "{inventory.lemma[group]}"\nsense = "{inventory.sense[inventory.sense_offsets[group]]}"\n'
        f'cues = ["{next(words)}", "{next(words)} rod"]\npatterns = ["catch|{next(words)} ... _"]\n'
        for group in range(100, 20_100, 20)
    )
    started = time.perf_counter()
    count = len(load_toml(source, "rules.toml", scope)[0])
    bench.figure(f"loading {count:,} TOML rules, seconds", time.perf_counter() - started, most=1.5)


def demo(bench: Bench) -> None:
    bench.figure("demo, seconds", sensegrow("demo").seconds, most=60)


if __name__ == "__main__":
    main({each.__name__: each for each in (large, loglinear, tag, one_command, rules, demo)}, __doc__)
