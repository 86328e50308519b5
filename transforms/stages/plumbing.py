"""Small pieces that the stages share."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import apache_beam as beam
import msgspec

from sensegrow.bootstrap.core.machine import release_memory
from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.ownership import scratch_file, scratch_files

T = TypeVar("T")


class Stage(beam.PTransform):
    """A transform that is a dataclass of its settings."""

    def __post_init__(self) -> None:
        super().__init__()


class WithLoaded(beam.DoFn):
    """Call `work(loaded, element)`, where `load` ran once on the worker. BLAS has one thread, so results repeat."""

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


class Spread(beam.PTransform):
    """Deal pairs with distinct keys out to the workers. `Reshuffle` would deal at random, and so unevenly."""

    def expand(self, pairs: beam.PCollection) -> beam.PCollection:
        return pairs | beam.GroupByKey() | beam.FlatMapTuple(lambda key, values: [(key, value) for value in values])


def _numbers(pipeline: beam.Pipeline, count: int) -> beam.PCollection:
    """Each number below `count`, paired with None. The job's graph holds only the count."""
    counted = pipeline | beam.Create([count], reshuffle=False)
    return counted | "Count" >> beam.FlatMap(lambda count: ((number, None) for number in range(count)))


@dataclass(eq=False)
class Each(Stage):
    """Deal the items of a list out to the workers, each paired with its number. It starts a pipeline.

    A long list should be a `range` or a `StoredList`.
    """

    items: Sequence[Any]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        items = self.items
        dealt = _numbers(begin, len(self.items)) | beam.GroupByKey()
        return dealt | "Look up" >> beam.MapTuple(lambda number, _: (number, items[number]))


class Total(beam.CombineFn):
    """The sum of values that `add` joins in any order; None if there are none."""

    def __init__(self, add: Callable[[Any, Any], Any] = operator.add) -> None:
        self._add = add

    def create_accumulator(self) -> Any:
        return None

    def add_input(self, total: Any, value: Any) -> Any:
        return value if total is None else total if value is None else self._add(total, value)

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
    """Leave a small result for the driver. Files work the same way on every runner."""
    files.write(receipt_file(folder, name), msgspec.json.encode(content))


def _decoded(path: str, kind: type[T]) -> T:
    with files.reporting_damage(path):
        return msgspec.json.decode(files.read(path).to_pybytes(), type=kind)


def read_receipt(folder: str, name: object, kind: type[T]) -> T:
    return _decoded(receipt_file(folder, name), kind)


def read_named_receipts(folder: str, names: Sequence[str], kind: type[T]) -> Iterator[T]:
    return files.map_paths(lambda path: _decoded(path, kind), [receipt_file(folder, name) for name in names])


def read_receipts(folder: str, kind: type[T]) -> Iterator[T]:
    return files.map_paths(lambda path: _decoded(path, kind), scratch_files(folder))
