"""Label a user's own collection of documents, bounded or not."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

from sensegrow.bootstrap.core.blas import ONE_BLAS_THREAD
from sensegrow.bootstrap.corpus.batches import MIN_BATCH_CHARACTERS
from sensegrow.bootstrap.corpus.documents import Document, encodable, windows
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.rules.serving import Follower, Serving
from sensegrow.transforms.stages import metrics
from sensegrow.transforms.stages.plumbing import Stage
from sensegrow.transforms.stages.tagging import log_failures
from sensegrow.transforms.stages.text import counted_and_prepared

_FRESH_SECONDS = 1.0  # a bundle may be one message, and a look at a store's manifest takes longer than labelling it


class _Label(beam.DoFn):
    """Label documents in batches. A batch never outlasts its bundle, so a quiet source holds no document back."""

    def __init__(self, model: Model | Follower, keep: Sequence[str], floor: float) -> None:
        self._model, self._keep, self._floor = model, keep, floor

    def setup(self) -> None:
        self._serving = self._model.latest() if isinstance(self._model, Follower) else Serving.of(self._model)
        self._looked = time.monotonic()

    def start_bundle(self) -> None:
        self._waiting: list[WindowedValue] = []
        self._characters = 0

    def process(
        self,
        element: Document | str,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[WindowedValue]:
        document = Document(element) if isinstance(element, str) else element
        if not isinstance(document, Document):
            raise TypeError(f"LabelDocuments takes Document or str, not {type(element).__name__}; decode it first")
        if len(document.kept) != len(self._keep):
            raise ValueError(f"a document has {len(document.kept)} kept values, but `keep` names {len(self._keep)}")
        for part in windows(replace(document, text=encodable(document.text))):
            self._waiting.append(WindowedValue(part, timestamp, [window], pane))
            self._characters += len(part.text) + 1
            if self._characters >= MIN_BATCH_CHARACTERS:
                yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if not (waiting := self._waiting):
            return
        self.start_bundle()
        if isinstance(self._model, Follower) and time.monotonic() - self._looked > _FRESH_SECONDS:
            self.setup()
        serving = self._serving
        text = counted_and_prepared([each.value for each in waiting], serving.labeller.language)
        with ONE_BLAS_THREAD:
            labelled = serving.labeller.label(text, self._keep, self._floor)
        metrics.count_rows(labelled.table)
        log_failures(labelled)
        rows = labelled.table.to_pylist()
        for each, first, stop in zip(waiting, labelled.offsets, labelled.offsets[1:], strict=False):
            yield from map(each.with_value, rows[first:stop])


@dataclass(eq=False)
class LabelDocuments(Stage):
    """Give a dictionary for every occurrence in `Document`s or strings, with its document's window and timestamp.

    `model` comes from `stage_model`; or it is a run's folder, and each new model of that run is then taken up.
    `trust_rules` allows such a run's Python rules. Nothing is shuffled.
    """

    model: Model | str
    keep: Sequence[str] = ()
    min_confidence: float = 0.0
    trust_rules: bool = False

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        model = Follower(files.absolute(self.model), self.trust_rules) if isinstance(self.model, str) else self.model
        rows = beam.ParDo(_Label(model, self.keep, self.min_confidence)).with_output_types(dict[str, Any])
        return documents | "Label" >> rows
