"""What the Beam stages share: loading once per worker, distributing and merging work, receipts, counters and coders.

A *receipt* is a small JSON file in which a worker leaves a result for the driver. That works alike on every runner.
"""

import logging
import operator
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import apache_beam as beam
import msgspec
import numpy as np
import pyarrow as pa
from apache_beam.metrics import Metrics, MetricsFilter

from sensegrow.bootstrap.core.machine import release_memory
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.corpus.documents import Document
from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.rounds import selection
from sensegrow.bootstrap.rounds.selection import TournamentMatch
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.ownership import scratch_file, scratch_files
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts
from sensegrow.bootstrap.tagging.labels import has_text_labels
from sensegrow.bootstrap.text.prepared import Prepared

T = TypeVar("T")
Thin = Callable[[TournamentMatch, Sequence[TablePart]], pa.Table | None]

NAMESPACE = "sensegrow"
_LOG = logging.getLogger(NAMESPACE)
DOCUMENT_COUNTER = Metrics.counter(NAMESPACE, "documents")
UNREADABLE_COUNTER = Metrics.counter(NAMESPACE, "unreadable")
OCCURRENCE_COUNTER = Metrics.counter(NAMESPACE, "occurrences")
LABEL_COUNTER = Metrics.counter(NAMESPACE, "labels")
REJECT_COUNTER = Metrics.counter(NAMESPACE, "rejects")

PREPARED_BATCH = tuple[str, Prepared]
TABLE_BATCH = tuple[str, pa.Table]


class Stage(beam.PTransform):
    """A base for Beam transforms that are dataclasses of their settings."""

    def __post_init__(self) -> None:
        super().__init__()


class WithLoaded(beam.DoFn):
    """Call `load()` once on each worker, then `work(loaded, element)` for each element.

    BLAS is held to one thread, so that results are reproducible.
    """

    def __init__(self, load: Callable[[], Any], work: Callable[[Any, Any], Iterable[Any]]) -> None:
        self._load = load
        self._work = work

    def setup(self) -> None:
        release_memory()  # what the stage before this one freed
        self._loaded = self._load()

    def process(self, element: Any) -> Iterable[Any]:
        with ONE_BLAS_THREAD:
            return list(self._work(self._loaded, element))

    def teardown(self) -> None:
        self._loaded = None


class Distribute(beam.PTransform):
    """Spread pairs with distinct keys over the workers. `Reshuffle` would do so at random, and so unevenly."""

    def expand(self, pairs: beam.PCollection) -> beam.PCollection:
        return pairs | beam.GroupByKey() | beam.FlatMapTuple(lambda key, values: [(key, value) for value in values])


def _numbers(pipeline: beam.Pipeline, count: int) -> beam.PCollection:
    """Emit `(number, None)` for each number below `count`. The job's graph holds only the count."""
    counted = pipeline | beam.Create([count], reshuffle=False)
    return counted | "Count" >> beam.FlatMap(lambda count: ((number, None) for number in range(count)))


@dataclass(eq=False)
class Enumerate(Stage):
    """Start a pipeline with the `(index, item)` pairs of a list, spread over the workers.

    A long list should be a `range` or a `StoredList`, which keep the job's graph small.
    """

    items: Sequence[Any]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        items = self.items
        dealt = _numbers(begin, len(self.items)) | beam.GroupByKey()
        return dealt | "Look up" >> beam.MapTuple(lambda number, _: (number, items[number]))


class Total(beam.CombineFn):
    """Sum values with `add`, which must be associative and commutative. The sum of no values is None."""

    def __init__(self, add: Callable[[Any, Any], Any] = operator.add) -> None:
        self._add = add

    def create_accumulator(self) -> Any:
        return None

    def add_input(self, total: Any, value: Any) -> Any:
        if total is None:
            return value
        return total if value is None else self._add(total, value)

    def merge_accumulators(self, totals: Iterable[Any]) -> Any:
        return reduce(self.add_input, totals, None)

    def extract_output(self, total: Any) -> Any:
        return total


@dataclass(eq=False)
class Gather(Stage):
    """Group the values of the keys `0` to `keys - 1`. A key with none gets an empty list."""

    keys: int

    def expand(self, pairs: beam.PCollection) -> beam.PCollection:
        every = _numbers(pairs.pipeline, self.keys)
        grouped = (every, pairs) | beam.Flatten() | beam.GroupByKey().with_input_types(tuple[int, Any])
        return grouped | beam.MapTuple(lambda key, values: (key, [value for value in values if value is not None]))


def receipt_file(folder: str, name: object) -> str:
    return scratch_file(folder, name, "json")


def write_receipt(folder: str, name: object, content: Any) -> None:
    """Store a small result as JSON in `folder`, for the driver to read after the job."""
    files.write(receipt_file(folder, name), msgspec.json.encode(content))


def _read_json(path: str, kind: type[T]) -> T:
    with files.reporting_damage(path):
        return msgspec.json.decode(files.read(path).to_pybytes(), type=kind)


def read_receipt(folder: str, name: object, kind: type[T]) -> T:
    return _read_json(receipt_file(folder, name), kind)


def read_named_receipts(folder: str, names: Sequence[str], kind: type[T]) -> Iterator[T]:
    """Read the workers' JSON results with these names from `folder`, as type `kind`, in the order of `names`."""
    return files.map_paths(lambda path: _read_json(path, kind), [receipt_file(folder, name) for name in names])


def read_receipts(folder: str, kind: type[T]) -> Iterator[T]:
    """Read all the workers' JSON results in `folder`, as type `kind`, in the order of their names."""
    return files.map_paths(lambda path: _read_json(path, kind), scratch_files(folder))


def enter_match(entrant: tuple[int, TablePart], fan_in: int) -> tuple[int, TablePart]:
    """Re-key a `(bucket, table slice)` pair so that a bucket's slices from `fan_in` consecutive files share a key."""
    bucket, part = entrant
    number = int(part.path.rpartition("/")[2].partition(".")[0])
    return number // fan_in * BUCKETS + bucket, part


def _merge_node(
    match: tuple[int, list[TablePart]], level: int, entrants: int, fan_in: int, thin: Thin, scratch: str
) -> list[tuple[int, TablePart]]:
    number, bucket = divmod(match[0], BUCKETS)
    parts = match[1]
    best = thin(TournamentMatch(bucket, level, number, range(entrants)[number * fan_in :][:fan_in]), parts)
    path = scratch_file(files.join(scratch, f"matches-{level}-{bucket:02}"), f"{number:06}")
    return [] if best is None else write_parts(best, np.full(len(best), bucket), path)


@dataclass(eq=False)
class Tournament(Stage):
    """Merge many shards' table slices in a tree, until each bucket (key) has at most `FAN_IN` for one worker to read.

    It takes and gives `(bucket, slice)` pairs. The input files are named by their shards' numbers. `thin` merges the
    slices that meet at one node of the tree, and keeps the rows that may still be chosen.
    """

    shards: int
    thin: Thin
    scratch: str

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        counts = selection.entrants_by_level(self.shards)
        fan_in = selection.FAN_IN
        for level, winners in enumerate(counts[1:], 1):
            merge = beam.FlatMap(
                _merge_node,
                level=level,
                entrants=counts[level - 1],
                fan_in=fan_in,
                thin=self.thin,
                scratch=self.scratch,
            )
            entered = parts | f"Enter {level}" >> beam.Map(enter_match, fan_in=fan_in)
            parts = entered | f"Gather {level}" >> Gather(winners * BUCKETS) | f"Level {level}" >> merge
        return parts


def offered_to_pool(table: pa.Table | None, folder: str, shard: int) -> list[tuple[int, TablePart]]:
    """Write one shard's table to `folder`, and return references to it under key 0, as input for the `Pool` stage."""
    if table is None:
        return []
    return write_parts(table, np.zeros(len(table), np.int8), scratch_file(folder, f"{shard:06}"))


@dataclass(eq=False)
class Pool(Stage):
    """Reduce one table from each shard with `merge`, in a tree. Give one sorted list of the few table slices left."""

    shards: int
    merge: Callable[[Iterable[pa.Table]], pa.Table | None]
    scratch: str

    def expand(self, offered: beam.PCollection) -> beam.PCollection:
        merge = self.merge
        scratch = files.join(self.scratch, "merged")
        merged = offered | Tournament(self.shards, lambda _, parts: merge(read_parts(parts)), scratch)
        return merged | Gather(1) | beam.MapTuple(lambda _, parts: sorted(parts))


def count_documents(documents: Iterable[Document]) -> None:
    """Add to Beam's counter of documents. One that was cut into windows counts once."""
    DOCUMENT_COUNTER.inc(sum(not document.part for document in documents))


def count_rows(table: pa.Table) -> None:
    """Add a table of labels to Beam's counters of occurrences, labels and rejects (abstentions)."""
    OCCURRENCE_COUNTER.inc(len(table))
    unanswered = table["label" if has_text_labels(table) else "sense"].null_count
    REJECT_COUNTER.inc(unanswered)
    LABEL_COUNTER.inc(len(table) - unanswered)


def counter_totals(result: Any) -> dict[str, int]:
    """Return the total of each of our Beam counters, from the result of a pipeline that has ended."""
    totals: Counter[str] = Counter()
    for counter in result.metrics().query(MetricsFilter().with_namespace(NAMESPACE))["counters"]:
        totals[counter.key.metric.name] += counter.result
    return dict(sorted(totals.items()))


def log_counters(title: str, result: Any) -> None:
    """Log the counters of a pipeline that has ended, at the level INFO."""
    if _LOG.isEnabledFor(logging.INFO) and (totals := counter_totals(result)):
        _LOG.info("%s: %s", title, ", ".join(f"{name} {count}" for name, count in totals.items()))


class _SizedCoder(beam.coders.Coder):
    """Pickles a batch, but reports its size from `nbytes`.

    Beam measures some elements between fused steps by encoding them, which would copy a batch whole.
    """

    def encode(self, value: Any) -> bytes:
        return pickle.dumps(value)

    def decode(self, encoded: bytes) -> Any:
        return pickle.loads(encoded)

    def estimate_size(self, value: Prepared | pa.Table) -> int:
        return value.nbytes


beam.coders.registry.register_coder(Prepared, _SizedCoder)
beam.coders.registry.register_coder(pa.Table, _SizedCoder)
