"""Search a run's tokenised text with a Beam job: for quotations, or for the `--keep` fields of reviewed rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import apache_beam as beam

from sensegrow.bootstrap.corpus.documents import documents_of_rows
from sensegrow.bootstrap.inventory.verdicts import KeptFields, Quote, QuoteLocation, text_ids
from sensegrow.bootstrap.run.quotations import Quotations
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import ownership
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.bootstrap.text.shards import read_prepared

from ..runners.runner import Runner
from ..stages.plumbing import Enumerate, read_receipts, write_receipt

T = TypeVar("T")


def _search(number: int, path: str, find: Callable[[Prepared], Any], receipts: str) -> None:
    write_receipt(receipts, f"{number:06}", find(read_prepared(path)))


def search_prepared(run: RunState, runner: Runner, find: Callable[[Prepared], T], kind: type[T]) -> list[T]:
    """Apply `find` to each shard of the run's prepared text on the workers. Results return as JSON of type `kind`."""
    if not run.shards:
        return []
    scratch = run.path("work", "locating")
    receipts = run.path("work", "locating", "places")
    ownership.clear(scratch)
    paths = runner.listed(list(map(run.shard_path, run.shards)), str, scratch)
    search = partial(_search, find=find, receipts=receipts)

    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Enumerate(paths) | "Search" >> beam.MapTuple(search).with_output_types(Any)

    runner.run("Finding quoted texts", build, runner.workers_for(run.characters), {receipts: len(paths)})
    results = list(read_receipts(receipts, kind))
    ownership.clear(scratch)
    return results


def locate(run: RunState, runner: Runner, quotes: Sequence[Quote]) -> list[QuoteLocation | None]:
    """Return the first location of each quote in the run's prepared text, or None where it has none."""
    if not (quotes and run.kept):
        return [None] * len(quotes)
    locations: dict[int, QuoteLocation] = {}
    for in_shard in search_prepared(run, runner, task_of(run).locator(run, quotes).find, dict[int, QuoteLocation]):
        locations = in_shard | locations
    return list(map(locations.get, range(len(quotes))))


def _kept_in(text: Prepared, rows: dict[str, str]) -> KeptFields:
    """Return the `--keep` fields, by row id, of the rows found in `text`. `rows` maps those ids to first texts' ids."""
    documents = documents_of_rows(text.documents.key, list(rows.values())).tolist()
    return {row: text.documents.kept[index].as_py() for row, index in zip(rows, documents, strict=True) if index >= 0}


def kept_fields(run: RunState, runner: Runner) -> KeptFields:
    """Return the `--keep` fields of the rows that a person has reviewed, where the run still has their documents."""
    if not run.settings.corpus.keep:
        return {}
    items = [verdict.item for verdict in run.learned_verdicts()]
    first_text_ids = ((item.id, text_ids(item)[0]) for item in items)
    rows = {row: text_id for row, text_id in first_text_ids if text_id}
    if not rows:
        return {}
    shards = search_prepared(run, runner, partial(_kept_in, rows=rows), KeptFields)
    return {row: values for in_shard in shards for row, values in in_shard.items()}


def quotations_of(run: RunState, runner: Runner) -> Quotations:
    """Return the object that traces the run's stored excerpts to their documents, searching with this runner."""
    return Quotations(run, partial(locate, run, runner))
