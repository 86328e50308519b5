"""The job that looks for quotes in a run's prepared text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.inventory.quotes import Locator, Place, Quote
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.quotations import Quotations
from sensegrow.bootstrap.storage import ownership
from sensegrow.bootstrap.tasks.senses.locating import OccurrenceLocator
from sensegrow.bootstrap.tasks.sentences.locating import TextLocator
from sensegrow.bootstrap.tasks.sentences.scheme import Scheme
from sensegrow.bootstrap.tasks.sentences.units import Units
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.transforms.runners.runner import Runner
from sensegrow.transforms.stages.plumbing import Each, read_receipts, write_receipt


def _locator(run: RunFolder, quotes: Sequence[Quote]) -> Locator:
    if not run.traits.labels_texts:
        return OccurrenceLocator.of(quotes, run.language)
    return TextLocator.of(quotes, Units(Scheme.of(run.model()).unit, run.settings.corpus, joins_windows=True))


def _search(number: int, path: str, locator: Locator, receipts: str) -> None:
    write_receipt(receipts, f"{number:06}", locator.find(read_prepared(path)))


def locate(run: RunFolder, runner: Runner, quotes: Sequence[Quote]) -> list[Place | None]:
    """The first place of each quote in the run's prepared text, or None."""
    if not (quotes and run.shards and run.kept):
        return [None] * len(quotes)
    scratch = run.path("work", "locating")
    receipts = run.path("work", "locating", "places")
    ownership.clear(scratch)
    paths = runner.listed(list(map(run.shard_path, run.shards)), str, scratch)
    search = partial(_search, locator=_locator(run, quotes), receipts=receipts)

    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Each(paths) | "Search" >> beam.MapTuple(search).with_output_types(Any)

    runner.run("Finding quoted texts", build, runner.workers_for(run.characters), {receipts: len(paths)})
    places: dict[int, Place] = {}
    for found in read_receipts(receipts, dict[int, Place]):
        places = found | places
    ownership.clear(scratch)
    return list(map(places.get, range(len(quotes))))


def quotations_of(run: RunFolder, runner: Runner) -> Quotations:
    """The run's quotations, which this runner looks for."""
    return Quotations(run, partial(locate, run, runner))
