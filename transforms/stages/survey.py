"""Count the chosen words in a corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import apache_beam as beam

from sensegrow.bootstrap.inventory.occurrences import OccurrenceCounts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.prepared import Prepared

from .plumbing import Stage, WithLoaded


def _look(tagger: Tagger, batch: tuple[str, Prepared]) -> Iterator[OccurrenceCounts]:
    yield OccurrenceCounts.of(tagger.read(batch[1]).analysis, tagger.inventory)


def _merge(parts: Iterable[OccurrenceCounts]) -> OccurrenceCounts:
    return sum(parts, OccurrenceCounts())


@dataclass(eq=False)
class Survey(Stage):
    """Gives one `OccurrenceCounts` for all the prepared text."""

    model: Model

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        return prepared | "Look" >> beam.ParDo(WithLoaded(self.model.load_tagger, _look)) | beam.CombineGlobally(_merge)
