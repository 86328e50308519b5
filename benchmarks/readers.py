"""Each reader's speed beside its bare library, and its memory on a file ten times the usual size.

The ratio is of the reader itself, from the file to its records. "Documents" adds what every format then shares: the
SHA-256 of each text, and its windows. Speed is in processor time, the best of several turns, on text from Wikipedia.
"""

import itertools
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.harness import Bench, main
from benchmarks.reader_formats import FORMATS, Format
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.binary_tables import binary_format, binary_records
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.corpus.file_reader import FileReader
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.readers import read_documents

_TURNS = 7
_PEAK_MEMORY = """
import collections, re, sys
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.corpus.readers import read_documents

collections.deque(read_documents(list_corpus(sys.argv[1:]).files[0], CorpusOptions(strict=True), print), 0)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _documents(path: Path) -> Iterator[Document]:
    for file in list_corpus([str(path)]).files:
        yield from read_documents(file, CorpusOptions(strict=True), print)


def _records(path: Path) -> Iterator[object]:
    (file,) = list_corpus([str(path)]).files
    reader = FileReader(file, CorpusOptions(strict=True), print)
    if binary := binary_format(file.path):
        return binary_records(binary, file.path, ["text", "id"], reader.report, only_wanted=True)
    source = reader.open()
    kind = reader.format_of(source)
    return source.text() if kind is None else reader.records_of(source, kind)


@cache
def _wikipedia(data: Path) -> list[list[str]]:
    documents = _documents(min((data / "wikipedia").iterdir()))
    return [[line for line in document.text.splitlines() if " " in line.strip()] for document in documents]


def _written(bench: Bench, known: Format, characters: int) -> Path:
    articles = []
    for article in itertools.cycle(_wikipedia(bench.data)):
        articles.append(article)
        characters -= sum(map(len, article))
        if characters <= 0:
            break
    content = known.write(articles)
    path = bench.work / known.file_name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def _seconds(read: Callable[[Path], Iterator[object]], path: Path) -> float:
    started = time.process_time()
    deque(read(path), 0)
    return time.process_time() - started


def _peak_megabytes(path: Path) -> float:
    """Of a new process that only reads the file."""
    return int(subprocess.check_output([sys.executable, "-c", _PEAK_MEMORY, path])) / 1000


def measure(name: str, bench: Bench) -> None:
    known = FORMATS[name]
    path = _written(bench, known, known.usual_size)
    turns = [[_seconds(read, path) for read in (_records, known.bare, _documents)] for _ in range(_TURNS)]
    megabytes = path.stat().st_size / 1e6
    ours, bare, documents = (megabytes / min(seconds) for seconds in zip(*turns, strict=True))
    bench.figure(f"{name}: {ours:.3g} MB/s, bare {bare:.3g}, documents {documents:.3g}", ours / bare, least=0.5)
    usual = _peak_megabytes(path)
    larger = _peak_megabytes(_written(bench, known, 10 * known.usual_size))
    bench.figure(f"    peak {usual:.0f} MB at {megabytes:.2g} MB, {larger:.0f} at ten times", larger / usual, most=1.2)


if __name__ == "__main__":
    main({name: partial(measure, name) for name in FORMATS}, __doc__)
