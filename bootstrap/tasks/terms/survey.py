"""One pass over a corpus: the counts, the sample and the figures of the labels that each round works from."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...core.arrays import Ints
from ...core.hashing import mix
from ...run.manifest import WELL_COVERED, Figures
from ...run.state import RunState
from ...storage import bundles
from ...text.shards import read_parquet
from .counting import count_statistics
from .linking import ORIGINS, Linker, Links
from .sample import MatchSampler, merge_samples
from .statistics import CorpusStatistics, KeyedSums

STATISTICS = "term_statistics"  # the keys, in a run's `stored`, of what the last pass gave
SAMPLE = "term_sample"
QUESTIONS = "term_questions"


@dataclass(frozen=True)
class CorpusSurvey:
    """What one model makes of some text. The surveys of two texts add up."""

    statistics: CorpusStatistics
    sample: pa.Table
    counts: Figures  # without those of distinct names and concepts
    by_name: KeyedSums  # rows
    by_concept: KeyedSums

    @staticmethod
    def of(linker: Linker, links: Links, rows: Ints, sampler: MatchSampler) -> "CorpusSurvey":
        """Survey a linked text, of which the spans at `rows` are the labels."""
        origins = Counter(ORIGINS[origin] for origin in links.origin[rows].tolist())
        confidence = int(np.rint(links.confidence[rows] * 10_000).sum())
        ones = np.ones(len(rows))
        return CorpusSurvey(
            count_statistics(links.scored, linker.terminology, linker.scorer.evidence.statistics),
            sampler.sample(linker, links),
            Figures(int(links.is_shown.sum()), len(rows), confidence=confidence, origins=dict(sorted(origins.items()))),
            KeyedSums.of(mix(links.scored.candidates.name[links.best[rows]]), ones),
            KeyedSums.of(mix(links.concept[rows]), ones),
        )

    def __add__(self, other: "CorpusSurvey") -> "CorpusSurvey":
        return CorpusSurvey(
            self.statistics + other.statistics,
            merge_samples(self.sample, other.sample),
            self.counts + other.counts,
            self.by_name + other.by_name,
            self.by_concept + other.by_concept,
        )

    @property
    def figures(self) -> Figures:
        """The figures of the labels, whose words are names and whose senses are concepts."""
        well_covered = int((self.by_concept.total >= WELL_COVERED).sum())
        distinct = Figures(
            words=len(self.by_name.key), senses=len(self.by_concept.key), senses_with_ten_rows=well_covered
        )
        return self.counts + distinct


def store_table(table: pa.Table, folder: str, stem: str) -> str:
    """Write a table to a folder as Parquet, under a name that has its content's hash, and return the name."""
    stream = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), stream, compression="zstd")
    return bundles.store_file(stream.getvalue(), folder, stem, "parquet")


def stored_table(run: RunState, key: str) -> pa.Table:
    """Read the table that a run has stored under `key`."""
    return read_parquet(run.path("models", run.stored[key]))
