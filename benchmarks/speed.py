"""Speed and memory, as ratios to warm Lesk in the same run. Every time includes the command's start-up."""

import tempfile
import time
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


class _Lesk:
    """`nltk.wsd.lesk` on the occurrences of one file, with NLTK's cache full. Tokenising is not counted."""

    def __init__(self, file: Path, scratch: Path) -> None:
        self._calls = _lesk_calls(file, scratch / "lesk")
        nltk.wsd.wordnet = open_reader(default_folder(scratch, offline=False, say=lambda _: None))
        for call in {call[1]: call for call in self._calls}.values():
            nltk.wsd.lesk(*call)
        self._last = self._pass()

    def _pass(self) -> float:
        started = time.perf_counter()
        for call in self._calls:
            nltk.wsd.lesk(*call)
        return time.perf_counter() - started

    def rate(self) -> float:
        """Occurrences a second, over the last pass and a new one: a shared machine's speed drifts."""
        before, self._last = self._last, self._pass()
        return 2 * len(self._calls) / (before + self._last)


def wikipedia(bench: Bench) -> None:
    corpus = bench.data / "wikipedia"
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        run, out, lesk = Path(folder, "run"), Path(folder, "tagged"), _Lesk(min(corpus.iterdir()), Path(folder))
        grown = sensegrow("grow", corpus, "--out", run, "--workers", 2, watch_memory=True)
        figures, baseline = open_run(str(run)).rounds[-1].figures, lesk.rate()
        bench.figure("occurrences", figures.occurrences)
        bench.figure("rows in labels/", figures.rows)
        bench.figure("grow, two workers, seconds", grown.seconds)
        bench.figure("    one pass of warm Lesk, seconds", figures.occurrences / baseline)
        bench.figure("    ratio", grown.seconds * baseline / figures.occurrences, most=1)
        bench.figure("    peak proportional set size, GB", grown.peak_bytes / 1e9, most=6)
        for name, options in (("the grown model", ["--run", run]), ("the seed model", [])):
            tagged = sensegrow("tag", *options, corpus, "--out", out, "--workers", 1)
            rate, baseline = pq.read_table(out / "labels", columns=["round"]).num_rows / tagged.seconds, lesk.rate()
            bench.figure(f"tag with {name}, one worker, occurrences a second", round(rate))
            bench.figure("    warm Lesk, occurrences a second", round(baseline))
            bench.figure("    ratio", rate / baseline, least=5)


def demo(bench: Bench) -> None:
    bench.figure("demo, seconds", sensegrow("demo").seconds, most=60)


if __name__ == "__main__":
    main({each.__name__: each for each in (wikipedia, demo)}, __doc__)
