"""Score every sense of a batch of occurrences: the inputs and the result of `kernel`, and the document's vote."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.features import ContextReader, context_vectors
from ..analysis.frames import verb_frames
from ..analysis.vectors import DIMENSIONS
from ..analysis.written import Case
from ..core.arrays import Floats, Ints, Mask, offsets_of, ranges, run_offsets
from ..core.kernels.compiling import aligned_zeros, flat
from ..core.kernels.indexing import gather, mark_used
from ..core.kernels.scoring import add_discourse_votes, subtract_row_max, sum_ragged_rows
from ..core.kernels.simd import LANES
from ..core.parts_of_speech import VERB
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..learners.linear import Classifier, WeightTable
from . import kernel
from .gloss_model import GlossModel
from .sharing import RANK, SharedModel

_INT16_SCALE = 16_000  # turns word vectors, whose norms are under two, into 16-bit integers
_TOO_FEW_WORDS = 5  # a document with no more context words than this has no known topic
_AT_ONCE = 16_384  # occurrences, whose scores then stay in the processor's cache
# The log odds that a unanimous document adds, for nouns, verbs, adjectives and adverbs. Two occurrences in a
# document agree far more often for nouns and adjectives. Chosen on semeval2007, semeval2015 and the coarse corpus.
DISCOURSE_STRENGTH = np.array([2.5, 0.6, 2.5, 0.6], np.float32)


def _padded(matrix: Floats, width: int) -> Floats:
    """Pad a matrix with columns of zeros up to `width`, and flatten it for the kernel."""
    if matrix.shape[1] != width:
        matrix = np.pad(matrix, [(0, 0), (0, width - matrix.shape[1])])
    return flat(matrix, np.float32)


@dataclass(frozen=True)
class Reading:
    """An analysed batch of text, which caches what every scoring of that text needs."""

    analysis: Analysis

    @property
    def reader(self) -> ContextReader:
        return self.analysis.reader

    @cached_property
    def for_kernel(self) -> kernel.TextArrays:
        """The text as the scoring kernel's arrays. Word vectors, its main cost, are only those used, and in 16 bits."""
        reader = self.reader
        vectors = reader.vectors
        used_words = mark_used(reader.padded_words, len(vectors.keys)).nonzero()[0]
        word_row = np.empty(len(vectors.keys), np.int32)
        word_row[used_words] = np.arange(len(used_words))
        table = vectors.vectors.take(used_words, axis=0)
        table *= _INT16_SCALE
        quantised = aligned_zeros(len(used_words) * DIMENSIONS, np.int16)
        quantised.reshape(-1, DIMENSIONS)[:, : table.shape[1]] = np.rint(table, out=table)
        return kernel.TextArrays(
            flat(reader.padded_tokens, np.uint32),
            flat(gather(word_row, reader.padded_words), np.int32),
            flat(reader.padded_words, np.int32),
            flat(vectors.idf[used_words], np.float32),
            flat(quantised, np.int16),
            _padded(reader.document_vectors, DIMENSIONS),
        )

    def fit(self, occurrences: Occurrences, sense_vectors: Floats) -> Floats:
        """Given a sense vector for each occurrence, return its cosine with the context plus that with the document."""
        reader = self.reader
        document = self.analysis.text.document[occurrences.start]
        contexts = context_vectors(reader.words(occurrences.start, occurrences.stop), reader.vectors)
        return np.vecdot(contexts + reader.document_vectors[document], sense_vectors)

    def has_topic(self, occurrences: Occurrences) -> Mask:
        """Tell whether each occurrence's document has enough words to judge whether a sense fits its topic."""
        return self.reader.document_words[self.analysis.text.document[occurrences.start]] > _TOO_FEW_WORDS


class SenseOdds(NamedTuple):
    """An unnormalised softmax of `Scores`, in the same order. A sense's probability is its `odds` over the `total`."""

    odds: Floats  # (values,) against the occurrence's best sense
    total: Floats  # (occurrences,)
    best: Ints  # (occurrences,) the best sense's index within its group


@dataclass(frozen=True)
class Scores:
    """The score of every sense of some occurrences, as a ragged array whose rows are stably sorted by group."""

    order: Ints  # (rows,) the occurrence of each row
    starts: Ints  # (rows + 1,) offsets into `values`
    values: Floats
    entry: Ints  # (rows,) the strongest matching entry of the group's decision list, or 0
    runs: Ints  # the offsets of the runs of rows that have one group in one document

    @cached_property
    def place(self) -> Ints:
        """The row of each occurrence: the inverse of `order`."""
        row = np.empty(len(self.order), np.int32)
        row[self.order] = np.arange(len(self.order), dtype=np.int32)
        return row

    def of(self, occurrence: int) -> Floats:
        """Return the scores of one occurrence's senses."""
        row = self.place[occurrence]
        return self.values[self.starts[row] : self.starts[row + 1]]

    def by_occurrence(self) -> Floats:
        """Return all the scores, concatenated in the original order of the occurrences."""
        first = self.starts[self.place]
        return self.values[ranges(first, self.starts[self.place + 1] - first)]

    def best_except(self, occurrences: Ints, excluded: Ints) -> Ints:
        """Return the best sense of each of these occurrences but its `excluded` one. Both count within the group."""
        rows = self.place[occurrences]
        others = self.copy()
        others.values[self.starts[rows] + excluded] = -np.inf
        return others.odds().best[rows]

    def margins(self) -> Floats:
        """Return by how much each occurrence's best sense leads its second best; infinity if it has only one."""
        firsts = self.starts[:-1]
        best = firsts + self.odds().best
        others = self.values.copy()
        others[best] = -np.inf
        return (self.values[best] - np.maximum.reduceat(others, firsts))[self.place]

    def parts(self) -> Iterator[tuple[slice, "Scores"]]:
        """Yield (slice of rows, their scores) in chunks that fit a CPU cache, never splitting a word in a document."""
        if 0 < len(self.order) <= _AT_ONCE:
            yield slice(None), self
            return
        cuts = np.union1d(np.searchsorted(self.runs, np.arange(0, len(self.order), _AT_ONCE)), len(self.runs) - 1)
        for first, stop in pairwise(cuts.tolist()):
            runs = self.runs[first : stop + 1]
            rows = slice(runs[0], runs[-1])
            starts = self.starts[runs[0] : runs[-1] + 1]
            values = self.values[starts[0] : starts[-1]]
            yield rows, Scores(self.order[rows], starts - starts[0], values, self.entry[rows], runs - runs[0])

    def odds(self, inverse_temperature: Floats | float = 1.0) -> SenseOdds:
        """Compute each row's unnormalised softmax, with one inverse temperature for all rows or one for each."""
        count = len(self.order)
        starts = flat(self.starts, np.int64)
        scales = flat(np.full(count, inverse_temperature, np.float32), np.float32)
        odds = np.empty_like(self.values)
        total = np.empty(count, np.float32)
        best = np.empty(count, np.int32)
        subtract_row_max(flat(self.values, np.float32), starts, scales, odds, best)
        np.exp(np.maximum(odds, -60, out=odds), out=odds)  # smaller numbers would be slow, and count for nothing
        sum_ragged_rows(flat(odds, np.float32), starts, total)
        return SenseOdds(odds, total, best)

    def copy(self) -> "Scores":
        return replace(self, values=self.values.copy())


def cue_rows(reading: Reading, occurrences: Occurrences, glosses: GlossModel) -> Ints:
    """Return each occurrence's row of `glosses.by_cue`: a verb's frame, if frames are used, or its capitalisation."""
    cue = reading.reader.case(occurrences.start)
    if len(glosses.by_cue) > len(Case):
        verbs = np.flatnonzero(occurrences.pos == VERB)
        cue[verbs] = len(Case) + verb_frames(reading.analysis, occurrences.start[verbs], occurrences.stop[verbs])
    return cue


def _kernel_records(reading: Reading, occurrences: Occurrences, cue: Ints) -> Ints:
    reader = reading.reader
    text = reading.analysis.text
    start = occurrences.start
    records = np.empty((len(occurrences), kernel.RECORD), np.int32)
    records[:, kernel.FIRST_TOKEN], records[:, kernel.LAST_TOKEN] = reader.token_indices(start, occurrences.stop)
    records[:, kernel.FIRST_WORD], records[:, kernel.WORD_AFTER] = reader.word_indices(start, occurrences.stop)
    records[:, kernel.DOCUMENT] = text.document.take(start)
    records[:, kernel.CASE] = reader.case(start)
    records[:, kernel.INITIAL] = text.initial.take(start)
    records[:, kernel.CUE] = cue
    return records


def _kernel_classifier(table: WeightTable, dimensions: int) -> kernel.ClassifierArrays:
    # The kernel reads `LANES` weights at once. The dimensions' rows follow the features', but may be too few.
    weights = table.weights if dimensions >= LANES else np.pad(table.weights, (0, LANES))
    return kernel.ClassifierArrays(
        table.weighted,
        flat(table.feature_offsets, np.int64),
        flat(table.features, np.int32),
        flat(table.entries, np.int32),
        flat(table.weight_offsets, np.int64),
        flat(weights, np.float32),
    )


def _kernel_senses(
    inventory: Inventory, glosses: GlossModel, prior: Floats, shared: SharedModel | None
) -> kernel.SenseArrays:
    if shared is None:
        shared = SharedModel(np.zeros(0, np.int32), np.zeros((0, RANK), np.float32), np.zeros((0, RANK), np.float32))
    heads = np.zeros(kernel.HEADS, np.uint16)
    keys = np.zeros(len(shared.features) + 1, np.int32)
    chain = np.zeros(len(keys), np.uint16)
    kernel.index_features(flat(shared.features, np.int32), heads, keys, chain)
    return kernel.SenseArrays(
        flat(inventory.sense_offsets, np.int64),
        _padded(glosses.vectors, DIMENSIONS),
        flat(glosses.by_cue, np.float32),
        flat(prior, np.float32),
        np.float32(glosses.similarity.context),
        flat(glosses.document_weights(len(inventory.lemma)), np.float32),
        _padded(shared.weights, RANK),
        _padded(shared.embedding, RANK),
        (heads, keys, chain),
    )


@dataclass(frozen=True)
class BaseScorer:
    """Sums the prior, the gloss model, the classifier and the shared model. It keeps their arrays for the kernel."""

    inventory: Inventory
    glosses: GlossModel
    classifier: Classifier
    shared: SharedModel | None
    prior: Floats  # (senses,) log odds

    @cached_property
    def _senses(self) -> kernel.SenseArrays:
        return _kernel_senses(self.inventory, self.glosses, self.prior, self.shared)

    @cached_property
    def _tables(self) -> list[kernel.ClassifierArrays]:
        """Each of the classifier's tables, and last an empty one for the words that it lacks."""
        tables = [*self.classifier.tables, WeightTable.pack([], False)]
        for table in tables:  # the kernel checks nothing
            if (table.classes != self.inventory.sizes.take(table.group, mode="clip")).any():
                raise ValueError("the classifier was trained for another inventory")
        return [_kernel_classifier(table, self.glosses.vectors.shape[1]) for table in tables]

    @cached_property
    def _most_senses(self) -> int:
        return int(self.inventory.sizes.max(initial=1))

    def scores(self, reading: Reading, occurrences: Occurrences, with_prior: bool = True) -> Scores:
        """Score each sense of each occurrence."""
        narrow_type = np.min_scalar_type(len(self.inventory.lemma))  # sorts faster
        order = occurrences.group.astype(narrow_type).argsort(kind="stable")
        group = occurrences.group.take(order)
        cue = cue_rows(reading, occurrences, self.glosses)
        records = _kernel_records(reading, occurrences, cue).take(order, axis=0)
        starts = offsets_of(self.inventory.sizes.take(group))
        values = np.empty(starts[-1], np.float32)
        entry = np.empty(len(order), np.int32)

        group_offsets = run_offsets(group)
        groups = group[group_offsets[:-1]]
        table_numbers, model_index = self.classifier.places(groups)
        all_work = np.array([groups, group_offsets[:-1], group_offsets[1:], model_index], np.int64).T
        senses = self._senses
        if not with_prior:
            senses = senses._replace(prior=flat(np.zeros_like(self.prior), np.float32))
        text = reading.for_kernel._replace(documents=_padded(self.glosses.topics(reading.reader), DIMENSIONS))
        arrays = flat(records, np.int32), flat(starts, np.int64), text, senses
        scratch = kernel.scratch_for(self._most_senses)
        for number in set(table_numbers.tolist()):
            work = np.ascontiguousarray(all_work[table_numbers == number])
            kernel.score_groups(work, *arrays, self._tables[number], values, entry, scratch)
        return Scores(order, starts, values, entry, run_offsets(group, records[:, kernel.DOCUMENT]))


def apply_discourse_vote(scores: Scores, pos: Ints) -> Ints:
    """Apply one sense per discourse (Gale, Church and Yarowsky 1992) in place. Return each row's best sense before it.

    Each occurrence gains the sense probabilities of its word's other occurrences in the document. That lifts an
    uncertain one that they agree with, and lowers the confidence of one that they dispute. The sum is divided by the
    number of all the occurrences, and not of the others, so a single other has half the weight.
    """
    odds, total, best = scores.odds()
    if len(best):
        add_discourse_votes(
            flat(odds, np.float32),
            flat(total, np.float32),
            flat(scores.starts, np.int64),
            flat(scores.runs, np.int64),
            flat(DISCOURSE_STRENGTH[pos[scores.order]], np.float32),
            scores.values,
        )
    return best
