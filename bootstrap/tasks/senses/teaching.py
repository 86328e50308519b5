"""An encoder as teacher: choose the occurrences that it reads, have it score them, and distil it into the gloss model.

It reads *excerpts*: a table of occurrences with their sentences, which needs nothing else of the corpus.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, find, offsets_of, run_aligned_chunks, unit_rows
from ...core.hashing import hash_pair, hash_text
from ...core.threads import ONE_BLAS_THREAD
from ...evidence.encoder.encoder import Encoder
from ...evidence.encoder.network import EncoderViews, TargetSentences
from ...evidence.gloss_model import GlossModel
from ...evidence.scoring import Reading
from ...inventory.occurrences import Occurrences
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from ...storage.parts import TablePart, matrix_column, read_parts
from ...tagging.labels import OccurrencePositions
from ...tagging.sample_scores import SAMPLE_SCORES, SampleScores
from ...tagging.tagger import Tagger
from ...text.prepared import Prepared
from ...text.shards import read_prepared
from .plan import SensePlan

_MAX_PER_WORD = 2000  # occurrences in the sample that is read before the rounds
_DISPUTED = 0.5  # added to the uncertainty of a row that its context alone disputes
_CHUNK_OCCURRENCES = 1000  # that are scored between checkpoints

DISTILLING_SAMPLE = 40_000  # occurrences, in some 5,000 sentences
# Chosen on semeval2007 and semeval2015.
_PENALTY = 0.1  # of the ridge regression, as a share of the mean variance
_DISTILLED_WEIGHT = 0.72  # of a sense's distilled vector
_DESCRIBED_DECAY = 0.45  # the share of its old vector that it loses
_HALF_TRUSTED_SAMPLE = 2000  # occurrences, which move a sense half as far as an endless sample would


def _highest(priority: Floats, ids: Ints, most: int) -> Ints:
    return np.lexsort((ids, -priority))[:most]


def excerpts(reading: Reading, occurrences: Occurrences, priority: Floats, most: int) -> pa.Table:
    """Return a table of the `most` occurrences with the highest priority, with their sentences and context words."""
    text = reading.analysis.text
    priority = priority.astype(np.float32)
    rows = np.sort(_highest(priority, OccurrencePositions(text, occurrences).ids(), most))
    occurrences = occurrences[rows]
    places = OccurrencePositions(text, occurrences)
    sentences, start, end = places.in_sentences(np.arange(len(rows)))
    return pa.table(
        {
            "id": places.ids(),
            "priority": priority[rows],
            "group": occurrences.group.astype(np.int32),
            "document": text.documents.key[places.document],
            "doc_start": places.doc_start,
            "text": pa.array(sentences, pa.string()),
            "start": pa.array(start, pa.int32()),
            "end": pa.array(end, pa.int32()),
            "words": matrix_column(reading.reader.words(occurrences.start, occurrences.stop)),
        }
    )


def merge_excerpts(tables: Iterable[pa.Table], most: int) -> pa.Table | None:
    """Merge tables of excerpts, keeping the `most` with the highest priority; None if there are no tables."""
    merged = None
    for table in tables:
        merged = table if merged is None else pa.concat_tables([merged, table])
        merged = merged.take(_highest(merged["priority"].to_numpy(), merged["id"].to_numpy(), most))
    return merged


def sampling_rates(counts: Sequence[int], most: int) -> Floats:
    """Return each word's sampling rate for at most `most` occurrences in all, with one cap on every word's count."""
    totals = np.array(counts)
    cap = float(_MAX_PER_WORD * (most > 0))
    while np.minimum(totals, cap).sum() > most:
        cap *= 0.95
    return np.minimum(cap / np.maximum(totals, 1), 1)


def sample_sentences(tagger: Tagger, text: Prepared, rates: Floats | None, most: int, random_seed: int) -> pa.Table:
    """Draw sentences by hash, at each word's rate or else uniformly, and return their occurrences as excerpts."""
    reading = tagger.read(text)
    occurrences = tagger.find(reading)
    sentence = text.sentence[occurrences.start]
    uniform = hash_pair(hash_pair(text.sentence_keys, random_seed), 1)[sentence] / 2.0**64
    if rates is None:
        return excerpts(reading, occurrences, -uniform, most)
    best_draw = np.full(len(text.sentence_keys), np.inf)  # below 1 for a sentence that any of its words has drawn
    np.minimum.at(best_draw, sentence, uniform / np.maximum(rates[occurrences.group], 1e-12))
    is_drawn = best_draw[sentence] < 1
    return excerpts(reading, occurrences[is_drawn], -best_draw[sentence[is_drawn]], most)


def rows_to_check(plan: SensePlan, tagger: Tagger, shard: int, chosen: Sequence[TablePart], most: int) -> pa.Table:
    """Return as excerpts the selected rows of a shard that the encoder should check, of those it has not read.

    Rare senses come first, and rows that are uncertain or disputed. A row is disputed if its context alone, with no
    prior, rule or discourse, favours another sense.
    """
    rows = pa.concat_tables(read_parts(chosen)).sort_by("start")
    if already_read := plan.model.get(SAMPLE_SCORES):
        rows = rows.filter(find(already_read.id, rows["id"].to_numpy()) < 0)
    sense, confidence, start, stop, pos = (
        rows[name].to_numpy() for name in ("sense", "confidence", "start", "stop", "pos")
    )
    occurrences = Occurrences(start, stop, tagger.inventory.sense_group[sense], pos)
    reading = tagger.read(read_prepared(plan.shards[shard].path))
    scores = tagger.base_scores(reading, occurrences, with_prior=False)
    _, _, best = scores.odds()
    disputed = tagger.inventory.sense_offsets[occurrences.group] + best[scores.place] != sense
    priority = (1 - confidence + _DISPUTED * disputed) / np.sqrt(plan.tally().given[sense] + 1)
    return excerpts(reading, occurrences, priority, most)


@dataclass(frozen=True)
class ExcerptScorer:
    """Scores excerpts with an encoder, and stores each chunk as it is done, so that interrupted work resumes."""

    encoder: Encoder
    folder: str  # for the chunks, until the step is committed
    title: str  # of the progress bar
    keeps_contexts: bool  # whether the result has the embeddings as well as the scores

    def _read(self, rows: pa.Table) -> SampleScores:
        scorer = self.encoder.scorer
        group = rows["group"].to_numpy()
        spans = zip(*(rows[name].to_pylist() for name in ("text", "start", "end")), strict=True)
        views = EncoderViews.of(self.encoder.network, TargetSentences.of_spans(spans, rows["document"].to_numpy()))
        contexts = scorer.contexts(views, group).astype(np.float16) if self.keeps_contexts else None
        offsets = offsets_of(self.encoder.reader.inventory.sizes[group])
        return SampleScores(rows["id"].to_numpy(), offsets, scorer.scores(views, group), contexts)

    def _score_in_chunks(self, rows: pa.Table, ids: Ints) -> Iterator[SampleScores]:
        with self.encoder.reporter.stage(self.title, len(rows)) as advance, ONE_BLAS_THREAD:
            for first, stop in run_aligned_chunks(rows["document"].to_numpy(), _CHUNK_OCCURRENCES):
                path = scratch_file(self.folder, f"{hash_text(f'{self.title} {ids[first:stop].tolist()}'):016x}")
                if not files.exists(path):
                    files.write(path, bundles.encode(self._read(rows[first:stop])))
                yield bundles.load(SampleScores, path)
                advance(stop)

    def of(self, excerpts: pa.Table) -> SampleScores:
        """Return the encoder's scores for a table of excerpts, which must not be empty."""
        rows = excerpts.sort_by([("document", "ascending"), ("doc_start", "ascending")])
        self.encoder.scorer.prepare(rows["group"].to_numpy())
        return SampleScores.join(list(self._score_in_chunks(rows, rows["id"].to_numpy())))


def distil_glosses(glosses: GlossModel, fast: Floats, slow: Floats, meanings: Floats) -> GlossModel:
    """Mix into the gloss model's sense vectors the encoder's, mapped into the space of the word vectors.

    A ridge regression predicts a sample's encoder contexts (`slow`) from its word-vector contexts (`fast`). Each of
    the encoder's sense vectors (`meanings`), taken back through that map, gives the scores nearest to the encoder's.
    """
    fast = fast - fast.mean(axis=0)
    gram = (fast.T @ fast).astype(np.float64)
    penalty = (_PENALTY * np.trace(gram) / len(gram) + 1e-6) * np.eye(len(gram))
    to_slow = np.linalg.solve(gram + penalty, fast.T @ slow.astype(np.float32)).astype(np.float32)
    distilled = unit_rows(meanings.astype(np.float32) @ to_slow.T)
    trust = len(fast) / (len(fast) + _HALF_TRUSTED_SAMPLE)
    vectors = (1 - trust * _DESCRIBED_DECAY) * glosses.described + trust * _DISTILLED_WEIGHT * distilled
    return dataclasses.replace(glosses, vectors=vectors.astype(np.float32), untaught=glosses.described)
