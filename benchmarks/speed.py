"""Speed and memory, as ratios to warm Lesk in the same run. Every time includes the command's start-up."""

import tempfile
import time
from functools import cache
from pathlib import Path

import nltk.wsd
import pyarrow.parquet as pq

from benchmarks.harness import Bench, main, sensegrow
from bootstrap.storage.run import open_run
from bootstrap.text.prepared import prepare_texts
from bootstrap.wordnet.compiler import open_reader
from bootstrap.wordnet.sources import default_folder


def _lesk_calls(file: Path, out: Path) -> list[tuple[list[str], str, str]]:
    """The tokens, lemma and part of speech of every occurrence that sensegrow finds in the file."""
    sensegrow("tag", file, "--out", out)
    rows = pq.read_table(out / "labels", columns=["text", "lemma", "pos"])
    sentences = rows["text"].combine_chunks().dictionary_encode()
    text = prepare_texts(sentences.dictionary)
    words = text.tokens.spellings.take(text.tokens.type).to_pylist()
    tokens = [words[first:stop] for first, stop in zip(text.document_offsets, text.document_offsets[1:], strict=False)]
    columns = sentences.indices.to_pylist(), rows["lemma"].to_pylist(), rows["pos"].to_pylist()
    return [(tokens[sentence], lemma, pos) for sentence, lemma, pos in zip(*columns, strict=True)]


@cache
def _lesk_rate(data: Path, work: Path) -> float:
    """Occurrences a second on the first Wikipedia file, with NLTK's cache full. Tokenising is not counted."""
    calls = _lesk_calls(min((data / "wikipedia").iterdir()), work / "lesk")
    with tempfile.TemporaryDirectory() as scratch:
        nltk.wsd.wordnet = open_reader(default_folder(Path(scratch), offline=False, say=lambda _: None))
        for call in {call[1]: call for call in calls}.values():
            nltk.wsd.lesk(*call)
        started = time.perf_counter()
        for call in calls:
            nltk.wsd.lesk(*call)
        return len(calls) / (time.perf_counter() - started)


def wikipedia(bench: Bench) -> None:
    corpus, run, lesk = bench.data / "wikipedia", bench.work / "speed", _lesk_rate(bench.data, bench.work)
    if run.exists():
        open_run(str(run)).clear()
    bench.figure("warm Lesk, occurrences a second", round(lesk))
    grown = sensegrow("grow", corpus, "--out", run, "--workers", 2, watch_memory=True)
    figures = open_run(str(run)).rounds[-1].figures
    bench.figure("occurrences", figures.occurrences)
    bench.figure("rows in labels/", figures.rows)
    bench.figure("grow, two workers, seconds", grown.seconds)
    bench.figure("    against one pass of warm Lesk", grown.seconds / (figures.occurrences / lesk), most=1)
    bench.figure("    peak proportional set size, GB", grown.peak_bytes / 1e9, most=6)
    for name, options in (("the grown model", ["--run", run]), ("the seed model", [])):
        tagged = sensegrow("tag", *options, corpus, "--out", bench.work / "tagged", "--workers", 1)
        rate = pq.read_table(bench.work / "tagged/labels", columns=["round"]).num_rows / tagged.seconds
        bench.figure(f"tag with {name}, one worker, occurrences a second", round(rate))
        bench.figure("    against warm Lesk", rate / lesk, least=5)


def demo(bench: Bench) -> None:
    bench.figure("demo, seconds", sensegrow("demo").seconds, most=60)


if __name__ == "__main__":
    main({each.__name__: each for each in (wikipedia, demo)}, __doc__)
