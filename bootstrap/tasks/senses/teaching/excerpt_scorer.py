"""Have an encoder read excerpts. Each portion is kept as it is done, so that work which is cut off goes on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ....core.arrays import Array, offsets_of, run_aligned_chunks
from ....core.hashing import hash_text
from ....core.threads import ONE_BLAS_THREAD
from ....evidence.encoder.contexts import Sentences, Views
from ....evidence.encoder.encoder import Encoder
from ....storage import bundles, files
from ....storage.ownership import scratch_file
from ....tagging.sample_scores import SampleScores

_PORTION = 1000  # occurrences


@dataclass(frozen=True)
class ExcerptScorer:
    encoder: Encoder
    folder: str  # for the portions, until the step is committed
    title: str
    keeps_contexts: bool

    def _read(self, rows: pa.Table) -> SampleScores:
        scorer = self.encoder.scorer
        group = rows["group"].to_numpy()
        spans = zip(*(rows[name].to_pylist() for name in ("text", "start", "end")), strict=True)
        views = Views.of(self.encoder.network, Sentences.of_spans(spans, rows["document"].to_numpy()))
        contexts = scorer.contexts(views, group).astype(np.float16) if self.keeps_contexts else None
        offsets = offsets_of(self.encoder.reader.inventory.sizes[group])
        return SampleScores(rows["id"].to_numpy(), offsets, scorer.scores(views, group), contexts)

    def _portions(self, rows: pa.Table, ids: Array) -> Iterator[SampleScores]:
        with self.encoder.reporter.stage(self.title, len(rows)) as advance, ONE_BLAS_THREAD:
            for first, stop in run_aligned_chunks(rows["document"].to_numpy(), _PORTION):
                path = scratch_file(self.folder, f"{hash_text(f'{self.title} {ids[first:stop].tolist()}'):016x}")
                if not files.exists(path):
                    files.write(path, bundles.encode(self._read(rows[first:stop])))
                yield bundles.load(SampleScores, path)
                advance(stop)

    def of(self, excerpts: pa.Table) -> SampleScores:
        """The encoder's scores of the excerpts, of which there must be some."""
        rows = excerpts.sort_by([("document", "ascending"), ("doc_start", "ascending")])
        self.encoder.scorer.prepare(rows["group"].to_numpy())
        return SampleScores.join(list(self._portions(rows, rows["id"].to_numpy())))
