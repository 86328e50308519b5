"""Label every occurrence with a finished model."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import pyarrow as pa

from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.cache import dictionary_model
from sensegrow.bootstrap.tagging.labelling import Labelled, Labeller
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.prepared import Prepared
from sensegrow.rules.serving import load_labeller

from . import metrics
from .coders import TABLE_BATCH
from .plumbing import Stage, WithLoaded, write_receipt


def stage_model(folder: str, run: str | None = None, trust_rules: bool = False, encoder: bool = True) -> Model:
    """Copy a run's model, or WordNet's gloss model, to a folder that the workers can read.

    The run's Python rules are run only with `trust_rules`.
    """
    model = dictionary_model() if run is None else open_run(run).model()
    return model.for_tagging(trust_rules, encoder).copied_to(files.absolute(folder))


def log_failures(labelled: Labelled) -> None:
    for rule, (errors, error) in labelled.failures.items():
        logging.getLogger(__name__).warning(failure_message(rule, errors, error))


def _tag(
    labeller: Labeller,
    batch: tuple[str, Prepared],
    keep: Sequence[str],
    min_confidence: float,
    receipts: str | None,
) -> Iterator[tuple[str, pa.Table]]:
    name, text = batch
    labelled = labeller.label(text, keep, min_confidence)
    metrics.count_rows(labelled.table)
    if receipts is None:
        log_failures(labelled)
    elif labelled.failures:
        write_receipt(receipts, name, labelled.failures)
    yield name, labelled.table


@dataclass(eq=False)
class Tag(Stage):
    """Give each prepared batch an Arrow table, with a row for every occurrence. It shuffles nothing.

    `keep` names the documents' kept values. The sense is null where the confidence is below `min_confidence`.
    The failures of rules are written as JSON under `receipts`; without that folder, they are logged.
    """

    model: Model
    keep: Sequence[str] = ()
    min_confidence: float = 0.0
    receipts: str | None = None

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        work = partial(_tag, keep=self.keep, min_confidence=self.min_confidence, receipts=self.receipts)
        tag = beam.ParDo(WithLoaded(partial(load_labeller, self.model), work))
        return prepared | "Label" >> tag.with_output_types(TABLE_BATCH)


def _write(batch: tuple[str, pa.Table], folder: str) -> tuple[str, int]:
    name, table = batch
    if len(table):
        write_labels(table, files.join(folder, f"part-{name}.parquet"))
    return name, len(table)


@dataclass(eq=False)
class WriteLabels(Stage):
    """Write each table that has rows as a zstd Parquet shard named after its batch, and give the number of rows."""

    folder: str

    def expand(self, tables: beam.PCollection) -> beam.PCollection:
        return tables | "Write" >> beam.Map(_write, files.absolute(self.folder))
