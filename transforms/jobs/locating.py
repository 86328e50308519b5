"""The job that searches a run's prepared text: for quotes, or for the records of decided rows."""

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
    """What `find` gives for each shard of the run's prepared text."""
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
    found = list(read_receipts(receipts, kind))
    ownership.clear(scratch)
    return found


def locate(run: RunState, runner: Runner, quotes: Sequence[Quote]) -> list[QuoteLocation | None]:
    """The first place of each quote in the run's prepared text, or None."""
    if not (quotes and run.kept):
        return [None] * len(quotes)
    places: dict[int, QuoteLocation] = {}
    for found in search_prepared(run, runner, task_of(run).locator(run, quotes).find, dict[int, QuoteLocation]):
        places = found | places
    return list(map(places.get, range(len(quotes))))


def _kept_in(text: Prepared, rows: dict[str, str]) -> KeptFields:
    """The kept fields of those of the rows that the text has. `rows` has the id of each one's text, by its own id."""
    documents = documents_of_rows(text.documents.key, list(rows.values())).tolist()
    return {row: text.documents.kept[at].as_py() for row, at in zip(rows, documents, strict=True) if at >= 0}


def kept_fields(run: RunState, runner: Runner) -> KeptFields:
    """The fields of `--keep` for the decisions that the run learns from, as far as it still has their records."""
    if not run.settings.corpus.keep:
        return {}
    items = [verdict.item for verdict in run.learned_verdicts()]
    rows = {item.id: first for item in items if (first := text_ids(item)[0])}
    if not rows:
        return {}
    shards = search_prepared(run, runner, partial(_kept_in, rows=rows), KeptFields)
    return {row: values for found in shards for row, values in found.items()}


def quotations_of(run: RunState, runner: Runner) -> Quotations:
    """The run's quotations, which this runner looks for."""
    return Quotations(run, partial(locate, run, runner))
