"""Read a corpus as tables of texts, for a job that writes to one folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import apache_beam as beam

from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts, ReadTask, plan_tasks
from sensegrow.bootstrap.corpus.paths import CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.tasks.sentences.corpus import require_text
from sensegrow.bootstrap.tasks.sentences.folder import Output
from sensegrow.bootstrap.tasks.sentences.units import Units

from ..jobs.warnings import warn_of
from ..runners.runner import Runner
from ..stages.text import Prepare, ReadTasks, largest_first, total_read

_ENCODER_COST = 100  # so many times slower than the rest, that worker processes pay on a small corpus too


@dataclass(frozen=True)
class TextReader:
    patterns: Sequence[str]
    units: Units
    output: Output
    runner: Runner
    encoded: bool
    exclude: Sequence[str] = ()

    @cached_property
    def listing(self) -> CorpusListing:
        listing = list_corpus(self.patterns, [self.output.folder, *self.exclude])
        require_files(listing, self.patterns)
        Counts.of_listing(listing).raise_if_strict(self.units.options.strict)
        return listing

    @property
    def characters(self) -> int:
        return sum(file.characters for file in self.listing.files)

    @property
    def workers(self) -> int:
        return self.runner.workers_for(self.characters * (_ENCODER_COST if self.encoded else 1))

    @cached_property
    def _tasks(self) -> Sequence[ReadTask]:
        tasks = largest_first(plan_tasks(self.listing.files, self.runner.readers_for(self.characters)))
        return self.runner.listed(tasks, ReadTask, self.output.work("lists"))

    @property
    def progress(self) -> dict[str, int]:
        return {self.output.work("read"): len(self._tasks)}

    def texts(self, pipeline: beam.Pipeline) -> beam.PCollection:
        """Pairs of a batch's name and the table that `Units` makes of it, which is never empty."""
        units = self.units
        prepared = pipeline | ReadTasks(self._tasks, units.options, self.output.work("read")) | Prepare()
        tables = prepared | "Cut" >> beam.MapTuple(lambda name, text: (name, units(text)))
        return tables | "Not empty" >> beam.Filter(lambda batch: len(batch[1]) > 0)

    def counts(self, options: CorpusOptions | None = None) -> Counts:
        """What the finished pipeline read. Warns of what was lost, and of the fields of `options` that never came."""
        total = total_read(self.output.work("read"), self.listing)
        require_text(total, self.patterns)
        warn_of(total, options or self.units.options, self.runner.reporter)
        return total
