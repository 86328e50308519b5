"""Occurrences for an encoder to read, as a table that needs nothing else of the corpus.

A bounded sample of the corpus's sentences, for an encoder to read before the rounds.

Which of the rows that a round would choose an encoder should check first.

Have an encoder read excerpts. Each portion is kept as it is done, so that work which is cut off goes on.

Teach the gloss model what an encoder knows of every sense.

A ridge regression on a sample predicts the encoder's context from the fast one. The encoder's vector of a sense, taken
back through that map, is the fast vector whose scores come nearest to the encoder's.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, find, offsets_of, run_aligned_chunks, unit_rows
from ...core.hashing import hash_pair, hash_text
from ...core.threads import ONE_BLAS_THREAD
from ...evidence.encoder.contexts import Sentences, Views
from ...evidence.encoder.encoder import Encoder
from ...evidence.gloss_model import GlossModel
from ...evidence.reading import Reading
from ...inventory.occurrences import Occurrences
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, matrix_column, read_parts
from ...tagging.labels import Places
from ...tagging.sample_scores import SAMPLE_SCORES, SampleScores
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared
from ...text.shards import read_prepared
from .plan import SensePlan


def _first(priority: Array, ids: Array, most: int) -> Array:
    return np.lexsort((ids, -priority))[:most]


def excerpts(reading: Reading, found: Occurrences, priority: Array, most: int) -> pa.Table:
    """The `most` occurrences with the highest priority."""
    text = reading.analysis.text
    priority = priority.astype(np.float32)
    rows = np.sort(_first(priority, Places(text, found).ids(), most))
    found = found[rows]
    places = Places(text, found)
    sentences, start, end = places.in_sentences(np.arange(len(rows)))
    return pa.table(
        {
            "id": places.ids(),
            "priority": priority[rows],
            "group": found.group.astype(np.int32),
            "document": text.documents.key[places.document],
            "doc_start": places.doc_start,
            "text": pa.array(sentences, pa.string()),
            "start": pa.array(start, pa.int32()),
            "end": pa.array(end, pa.int32()),
            "words": matrix_column(reading.reader.words(found.start, found.stop)),
        }
    )


def merge_excerpts(tables: Iterable[pa.Table], most: int) -> pa.Table | None:
    merged = None
    for table in tables:
        merged = table if merged is None else pa.concat_tables([merged, table])
        merged = merged.take(_first(merged["priority"].to_numpy(), merged["id"].to_numpy(), most))
    return merged


_OF_A_WORD = 2000


def sampling_rates(counts: Sequence[int], most: int) -> Array:
    """The share to read of each group's occurrences: all of a rare word's, and equally many of the common ones'."""
    found = np.array(counts)
    cap = float(_OF_A_WORD * (most > 0))
    while np.minimum(found, cap).sum() > most:
        cap *= 0.95
    return np.minimum(cap / np.maximum(found, 1), 1)


def sample_sentences(tagger: Tagger, text: Prepared, rates: Array | None, most: int, random_seed: int) -> pa.Table:
    """Every occurrence in sentences that are drawn by hash: at these rates for each group, or else evenly."""
    reading = tagger.read(text)
    found = tagger.find(reading)
    sentence = text.sentence[found.start]
    chance = hash_pair(hash_pair(text.sentence_keys, random_seed), 1)[sentence] / 2.0**64
    if rates is None:
        return excerpts(reading, found, -chance, most)
    luck = np.full(len(text.sentence_keys), np.inf)  # below 1 for a sentence that any of its words has drawn
    np.minimum.at(luck, sentence, chance / np.maximum(rates[found.group], 1e-12))
    drawn = luck[sentence] < 1
    return excerpts(reading, found[drawn], -luck[sentence[drawn]], most)


_DISPUTED = 0.5  # counts as much as a confidence of a half


def rows_to_check(plan: SensePlan, tagger: Tagger, shard: int, chosen: Sequence[TablePart], most: int) -> pa.Table:
    """The shard's chosen rows that the encoder has not read: first those of rare senses, and the disputed.

    A row is disputed if the context alone, with no prior, rule or discourse, speaks for another sense.
    """
    rows = pa.concat_tables(read_parts(chosen)).sort_by("start")
    if read := plan.model.get(SAMPLE_SCORES):
        rows = rows.filter(find(read.id, rows["id"].to_numpy()) < 0)
    sense, confidence, start, stop, pos = (
        rows[name].to_numpy() for name in ("sense", "confidence", "start", "stop", "pos")
    )
    found = Occurrences(start, stop, tagger.inventory.sense_group[sense], pos)
    reading = tagger.read(read_prepared(plan.shards[shard].path))
    scores = tagger.base_scores(reading, found, with_prior=False)
    disputed = tagger.inventory.sense_offsets[found.group] + scores.odds()[2][scores.place] != sense
    priority = (1 - confidence + _DISPUTED * disputed) / np.sqrt(plan.tally().given[sense] + 1)
    return excerpts(reading, found, priority, most)


_CHUNK_OCCURRENCES = 1000  # occurrences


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
            for first, stop in run_aligned_chunks(rows["document"].to_numpy(), _CHUNK_OCCURRENCES):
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


DISTILLING_SAMPLE = 40_000  # occurrences, in some 5,000 sentences
# Chosen on semeval2007 and semeval2015.
_PENALTY = 0.1  # as a share of the mean variance
# The weight of the new vector, and what the old one loses.
_TAUGHT = 0.72
_FORGOTTEN = 0.45
_FEW = 2000  # occurrences, which move a sense half as far as many do


def distil_glosses(glosses: GlossModel, fast: Array, slow: Array, meanings: Array) -> GlossModel:
    """`fast` and `slow` are the two vectors of each occurrence in the sample, and `meanings` the encoder's senses."""
    fast = fast - fast.mean(axis=0)
    gram = (fast.T @ fast).astype(np.float64)
    penalty = (_PENALTY * np.trace(gram) / len(gram) + 1e-6) * np.eye(len(gram))
    to_slow = np.linalg.solve(gram + penalty, fast.T @ slow.astype(np.float32)).astype(np.float32)
    taught = unit_rows(meanings.astype(np.float32) @ to_slow.T)
    trust = len(fast) / (len(fast) + _FEW)
    vectors = (1 - trust * _FORGOTTEN) * glosses.described + trust * _TAUGHT * taught
    return dataclasses.replace(glosses, vectors=vectors.astype(np.float32), untaught=glosses.described)
