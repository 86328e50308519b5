"""Learn the weights of a user's rules for senses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import apache_beam as beam

from sensegrow.bootstrap.evidence.votes import LEARNED
from sensegrow.bootstrap.storage.parts import TablePart, read_parts
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tagging.sample_scores import with_stored_teacher
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.tasks.senses import weighing
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.rules.loading import load_tagger, unweighted

from .plumbing import Gather, Stage, WithLoaded
from .tournament import offered_to_pool


def independent_tagger(model: Model) -> Tagger:
    """The tagger without all that the rules have taught it, which would only agree with them."""
    plain = model.unadapted().without(LEARNED).without_classifier()
    return with_stored_teacher(load_tagger(plain.without_encoder()), plain)


def _sample(tagger: Tagger, batch: tuple[str, Prepared], folder: str) -> list[tuple[int, TablePart]]:
    return offered_to_pool(weighing.sample_votes(tagger, unweighted(tagger), batch[1]), folder, int(batch[0]))


def _weigh(tagger: Tagger, samples: tuple[int, list[TablePart]], model: Model) -> Iterator[Model]:
    yield model.with_part(LEARNED, weighing.weigh(tagger, unweighted(tagger), read_parts(samples[1])))


@dataclass(eq=False)
class WeighRules(Stage):
    """Takes a few batches of prepared text that are named by numbers, and gives the model with the learned weights."""

    model: Model
    scratch: str

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        load = partial(independent_tagger, self.model)
        samples = prepared | "Sample" >> beam.ParDo(WithLoaded(load, partial(_sample, folder=self.scratch)))
        return samples | Gather(1) | "Weigh" >> beam.ParDo(WithLoaded(load, partial(_weigh, model=self.model)))
