"""The stream's delay, throughput, memory and idle cost. `endurance` takes about a quarter of an hour."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from benchmarks.harness import Bench, main, memory, sensegrow
from benchmarks.sets import grow_all_words
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.readers import read_documents
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.streaming.arrivals import Arrivals

POLL = 1.0


@dataclass
class _Stream:
    process: psutil.Popen
    run: Path
    folder: Path
    sent: int = 0

    def send(self, name: str, content: bytes) -> None:
        files.write(str(self.folder / name), content)
        self.sent += 1

    def send_all(self, contents: dict[str, bytes]) -> float:
        """Write the files elsewhere, since `tag` is not timed while they are written either. Gives when they came."""
        files.write_all({str(self.folder.with_name("batch") / name): content for name, content in contents.items()})
        self.folder.with_name("batch").rename(self.folder / "batch")
        self.sent += len(contents)
        return time.perf_counter()

    def wait(self) -> int:
        """Until all that was sent is labelled. Gives the number of rows."""
        while self.process.poll() is None:
            time.sleep(0.1)
            if files.names(str(self.run / "stream/waiting")):  # reading the journal each time would slow the stream
                continue
            with contextlib.suppress(Exception):  # the journal may be rewritten while it is read
                rows = [each.rows for each in Arrivals(str(self.run)).by_digest.values() if each.rows is not None]
                if len(rows) == self.sent:
                    return sum(rows)
        raise RuntimeError("the stream has ended")

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in [self.process, *self.process.children(recursive=True)])


@contextlib.contextmanager
def _stream(bench: Bench) -> Iterator[_Stream]:
    """On a copy of the all-words run, with two workers, once it has labelled a first file."""
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        run, folder = Path(scratch, "run"), Path(scratch, "incoming")
        subprocess.run(["cp", "-al", grow_all_words(bench), run], check=True)
        folder.mkdir()
        options = "--watch", folder, "--run", run, "--poll", POLL, "--workers", 2, "--no-learn"
        with psutil.Popen(
            [sys.executable, "-m", "sensegrow", "stream", *map(str, options)], stdout=subprocess.DEVNULL
        ) as process:
            try:
                (stream := _Stream(process, run, folder)).send("first.txt", b"She paid money into the bank.")
                stream.wait()
                yield stream
            finally:
                process.terminate()


def _articles(bench: Bench, count: int) -> list[bytes]:
    """One record each."""
    texts = (
        each.text
        for file in list_corpus([str(bench.data / "wikipedia")]).files
        for each in read_documents(file, CorpusOptions(), print)
    )
    return [
        json.dumps({"id": number, "text": text}).encode() for number, text in zip(range(count), texts, strict=False)
    ]


def delay(bench: Bench) -> None:
    delays = []
    with _stream(bench) as stream:
        for number, article in enumerate(_articles(bench, 20)):
            time.sleep(number % 10 * POLL / 10)
            started = time.perf_counter()
            stream.send(f"{number}.jsonl", article)
            while not (shards := list(stream.run.glob(f"tagged/{number}.jsonl-*"))):
                time.sleep(0.01)
            pq.read_table(shards[0])
            delays.append(time.perf_counter() - started)
    bench.figure("an article's rows are readable after, seconds: mean of 20", sum(delays) / len(delays))
    bench.figure("    longest", max(delays), most=2 * POLL + 2)


def _against_tag(bench: Bench, name: str, contents: dict[str, bytes]) -> None:
    with _stream(bench) as stream:
        before, started = stream.wait(), stream.send_all(contents)
        rate = (stream.wait() - before) / (time.perf_counter() - started)
        tagged = sensegrow(
            "tag", stream.folder, "--run", stream.run, "--out", stream.run.with_name("out"), "--workers", 2, "--json"
        )
    baseline = json.loads(tagged.output)["rows"] / tagged.seconds
    bench.figure(f"{name}: stream, rows a second", round(rate))
    bench.figure("    tag, rows a second", round(baseline))
    bench.figure("    ratio", rate / baseline, least=0.75)


def throughput(bench: Bench) -> None:
    _against_tag(
        bench, "Wikipedia's ten files", {path.name: path.read_bytes() for path in (bench.data / "wikipedia").iterdir()}
    )
    _against_tag(
        bench, "4,000 files of one article", {f"{at}.jsonl": each for at, each in enumerate(_articles(bench, 4000))}
    )


def endurance(bench: Bench) -> None:
    """Ten files a second. It is warm after the first 200, which are not among the 1,000."""
    levels = []
    with _stream(bench) as stream:
        for number, article in enumerate(_articles(bench, 1200), 1):
            stream.send(f"{number}.jsonl", article)
            time.sleep(0.1)
            if number >= 200 and number % 50 == 0:
                levels.append(memory(stream.process))
        stream.wait()
        started, used = time.perf_counter(), stream.cpu_seconds()
        for _ in range(60):
            time.sleep(10)
            levels.append(memory(stream.process))
        idle = (stream.cpu_seconds() - used) / (time.perf_counter() - started)
    bench.figure("warm, proportional set size, GB", levels[0] / 1e9)
    bench.figure("    the most over 1,000 files and ten idle minutes, against that", max(levels) / levels[0], most=1.2)
    bench.figure("idle, % of one core", 100 * idle, most=5)


if __name__ == "__main__":
    main({each.__name__: each for each in (delay, throughput, endurance)}, __doc__)
