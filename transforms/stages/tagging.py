"""Label every occurrence with a finished model: in batches of prepared text, or in a user's own documents."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.options.pipeline_options import StandardOptions
from apache_beam.utils.windowed_value import WindowedValue

from sensegrow.bootstrap.core.threads import ONE_BLAS_THREAD
from sensegrow.bootstrap.corpus.batches import MIN_BATCH_CHARACTERS
from sensegrow.bootstrap.corpus.documents import Document, encodable, window_groups
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tagging.labeller import CorpusLabeller, LabelledBatch
from sensegrow.bootstrap.tagging.labels import write_labels
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.prepared import Prepared, prepare
from sensegrow.rules.serving import Follower, Serving, load_labeller

from .plumbing import TABLE_BATCH, UNREADABLE_COUNTER, Stage, WithLoaded, count_documents, count_rows, write_receipt

_ASIDE = "aside"
# Between checks for a newer model. A bundle may be one message, which is quicker to label than a manifest is to fetch.
_FRESH_SECONDS = 1.0


def stage_model(folder: str, run: str | None = None, trust_rules: bool = False, encoder: bool = True) -> Model:
    """Copy a run's model, or WordNet's gloss model, to a folder that the workers can read.

    The run's Python rules are run only with `trust_rules`.
    """
    model = dictionary_model() if run is None else open_run(run).model()
    return model.for_tagging(trust_rules, encoder).copied_to(files.absolute(folder))


def _log_rule_failures(labelled: LabelledBatch) -> None:
    for rule, (errors, error) in labelled.failures.items():
        logging.getLogger(__name__).warning(failure_message(rule, errors, error))


def _tag(
    labeller: CorpusLabeller,
    batch: tuple[str, Prepared],
    keep: Sequence[str],
    min_confidence: float,
    receipts: str | None,
) -> Iterator[tuple[str, pa.Table]]:
    name, text = batch
    labelled = labeller.label(text, keep, min_confidence)
    count_rows(labelled.table)
    if receipts is None:
        _log_rule_failures(labelled)
    elif labelled.failures:
        write_receipt(receipts, name, labelled.failures)
    yield name, labelled.table


@dataclass(eq=False)
class Tag(Stage):
    """Label each tokenised batch as an Arrow table, with a row for every occurrence. Nothing is shuffled.

    `keep` names the document fields to copy. The sense is null where the confidence is below `min_confidence`.
    The failures of rules are written as JSON under `receipts`; without that folder, they are logged.
    """

    model: Model
    keep: Sequence[str] = ()
    min_confidence: float = 0.0
    receipts: str | None = None
    threads: int = 1  # of each worker, for an encoder of senses

    def expand(self, prepared: beam.PCollection) -> beam.PCollection:
        work = partial(_tag, keep=self.keep, min_confidence=self.min_confidence, receipts=self.receipts)
        tag = beam.ParDo(WithLoaded(partial(load_labeller, self.model, self.threads), work))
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


def _input_error(element: Any, keep: Sequence[str]) -> Exception | None:
    """Return the error that says why an element is no valid document, or None if it is one."""
    if not isinstance(element, Document):
        return TypeError(f"LabelDocuments takes Document or str, not {type(element).__name__}; decode it first")
    if not isinstance(element.text, str):
        return TypeError(f"a document's text must be a str, not {type(element.text).__name__}")
    if len(element.kept) != len(keep):
        return ValueError(f"a document has {len(element.kept)} kept values, but `keep` names {len(keep)}")
    return None


class _LabelInBatches(beam.DoFn):
    """Label documents in batches. A batch never outlasts its bundle, so a quiet source holds no document back."""

    def __init__(self, model: Model | Follower, keep: Sequence[str], min_confidence: float, sets_aside: bool) -> None:
        self._model = model
        self._keep = keep
        self._min_confidence = min_confidence
        self._sets_aside = sets_aside

    def setup(self) -> None:
        self._serving = self._model.latest() if isinstance(self._model, Follower) else Serving.of(self._model)
        self._loaded_at = time.monotonic()

    def start_bundle(self) -> None:
        self._waiting: list[WindowedValue] = []
        self._characters = 0

    def process(
        self,
        element: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        document = Document(element) if isinstance(element, str) else element
        error = _input_error(document, self._keep)
        if error:
            yield self._set_aside(WindowedValue(element, timestamp, [window], pane), error)
            return
        for group in window_groups(replace(document, text=encodable(document.text))):
            for part in group:
                self._waiting.append(WindowedValue(part, timestamp, [window], pane))
                self._characters += len(part.text) + 1
            if self._characters >= MIN_BATCH_CHARACTERS:
                yield from self.finish_bundle()

    def _set_aside(self, record: WindowedValue, error: Exception) -> Any:
        if not self._sets_aside:
            raise error
        cause = f"{type(error).__name__}: {error}"
        UNREADABLE_COUNTER.inc()
        logging.getLogger(__name__).warning("a record is set aside (%s): %.200r", cause, record.value)
        return beam.pvalue.TaggedOutput(_ASIDE, record.with_value((record.value, cause)))

    def finish_bundle(self) -> Iterator[Any]:
        waiting = self._waiting
        if not waiting:
            return
        self.start_bundle()
        if isinstance(self._model, Follower) and time.monotonic() - self._loaded_at > _FRESH_SECONDS:
            self.setup()
        yield from self._rows_or_set_aside(waiting)

    def _rows_or_set_aside(self, waiting: list[WindowedValue]) -> list[Any]:
        """Label a batch. If that fails, bisect it to set aside only the documents at fault."""
        try:
            return list(self._rows(waiting))
        except MemoryError:
            raise
        except Exception as error:
            if len(waiting) == 1 or not self._sets_aside:
                return [self._set_aside(waiting[0], error)]
        half = len(waiting) // 2
        return self._rows_or_set_aside(waiting[:half]) + self._rows_or_set_aside(waiting[half:])

    def _rows(self, waiting: list[WindowedValue]) -> Iterator[WindowedValue]:
        serving = self._serving
        documents = [record.value for record in waiting]
        text = prepare(documents, serving.labeller.language)
        with ONE_BLAS_THREAD:
            labelled = serving.labeller.label(text, self._keep, self._min_confidence)
        count_documents(documents)
        count_rows(labelled.table)
        _log_rule_failures(labelled)
        rows = labelled.table.to_pylist()
        for record, first, stop in zip(waiting, labelled.offsets, labelled.offsets[1:], strict=False):
            yield from map(record.with_value, rows[first:stop])


@dataclass(eq=False)
class LabelDocuments(Stage):
    """Give a dictionary for every occurrence in `Document`s or strings, with its document's window and timestamp.

    `model` comes from `stage_model`; or it is a run's folder, and then the run's latest model is always used.
    `trust_rules` allows such a run's Python rules. Nothing is shuffled.

    A record that cannot be labelled fails a batch job. A streaming runner would try it again for ever, so there it is
    logged and left out. `set_aside` is applied to pairs of such a record and the cause, in either kind of job.
    """

    model: Model | str
    keep: Sequence[str] = ()
    min_confidence: float = 0.0
    trust_rules: bool = False
    set_aside: beam.PTransform | None = None

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        model = Follower(files.absolute(self.model), self.trust_rules) if isinstance(self.model, str) else self.model
        is_stream = documents.pipeline.options.view_as(StandardOptions).streaming or not documents.is_bounded
        label = _LabelInBatches(model, self.keep, self.min_confidence, is_stream or self.set_aside is not None)
        outputs = documents | "Label" >> beam.ParDo(label).with_outputs(_ASIDE, main="rows")
        if self.set_aside is not None:
            _ = outputs[_ASIDE] | "Set aside" >> self.set_aside
        outputs.rows.element_type = beam.typehints.Dict[str, beam.typehints.Any]
        return outputs.rows
