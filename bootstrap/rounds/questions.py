"""Active learning: choose the questions whose answers, from a person or a teacher, would help the model most.

They come from a *pool*: a table of the most uncertain occurrences or texts, and a random sample of all. Its column
`doubt` is the uncertainty, `lot` the key of the random draw, `number` the predicted sense, and `population` the
number of items that the sample is drawn from, the same in every row.

An `Interview` prefers uncertain rows that resemble many other uncertain ones, so that an answer decides a kind of
context and not just one sentence. Between small batches, the answers so far update the uncertainty. Some questions are
drawn at random, since only those can calibrate the confidence.
"""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..analysis.features import context_vectors, local_vectors
from ..core.arrays import Floats, Ints, Mask, rank_in_run, run_offsets, runs, softmax, unit_rows
from ..core.hashing import hash_pair
from ..core.matrices import unit_sparse_rows
from ..evidence.scoring import Reading
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..inventory.verdicts import ITEM_COLUMNS, Item
from ..learners.calibration import log_odds
from ..learners.evidence_model import CERTAIN, Answers, KernelRidge
from ..storage.parts import column_matrix, matrix_column
from ..tagging.decisions import Abstention, Decisions
from ..tagging.labels import OccurrencePositions, decode_dictionaries, label_table
from ..tagging.tagger import Tagger
from .selection import SURE

# Columns of a pool.
POPULATION = "population"
PROBABILITIES = "chances"  # of every class, in a pool of texts
IS_UNLISTED = "is_unlisted"  # likewise only in a pool of texts

_POOL_PER_WORD = 800  # uncertain occurrences
_POOL_OF_TEXTS = 2000  # the most uncertain few hundred are of a few classes. Chosen on Banking77 and TREC.
_MAX_WORDS = 300  # those with the most uncertainty in all
_RANDOM_SAMPLE = 300
_RARITY = 0.5  # the power of a sense's share, by which its uncertainty is divided. Chosen on four-words' corpus.
_UNLISTED_FACTOR = 0.25  # scales the uncertainty of a use that seems to have no sense: a few questions decide that
_MIN_UNCERTAINTY = 1e-4  # so that the random sample may have any open row

BATCH = 10  # questions that are put before any of their answers is heard
_AT_RANDOM = 16  # one question in so many is drawn at random; and for a teacher as many are tests
_MIN_TESTS = 2
_TOKEN_SHARE = 0.45  # in the similarity of two occurrences; the rest is the topic's. Chosen on four-words' corpus.


def is_of_texts(pool: pa.Table) -> bool:
    """Tell whether a table of candidate questions holds whole texts, and not occurrences of words."""
    return "tokens" not in pool.column_names


def sampling_keys(dedup_keys: Ints, random_seed: int) -> Ints:
    """Hash deduplication keys into the keys of a random draw, in which the lowest are drawn first."""
    return hash_pair(dedup_keys, random_seed)


def random_sample(keys: Ints) -> Ints:
    """Return the indices of the lowest random `keys`, lowest first: a random sample of bounded size."""
    return np.argsort(keys, kind="stable")[:_RANDOM_SAMPLE]


def pool_rows(group: Ints, uncertainty: Floats, keys: Ints, of_texts: bool) -> Ints:
    """Return the indices of the rows to keep as candidate questions: the most uncertain, and a random sample.

    They are sorted by word (`group`), then by falling uncertainty. A row with zero uncertainty is never kept. `keys`
    order the random draw, and `of_texts` says that the rows are whole texts.
    """
    rows = np.lexsort((-uncertainty, group))
    rows = rows[uncertainty[rows] > 0]
    kept = rank_in_run(group[rows]) < (_POOL_OF_TEXTS if of_texts else _POOL_PER_WORD)
    groups = np.argsort(-np.bincount(group[rows], uncertainty[rows] * kept), kind="stable")[:_MAX_WORDS]
    kept &= np.isin(group[rows], groups)
    kept[random_sample(keys[rows])] = True
    return rows[kept]


def margin_uncertainty(probabilities: Floats) -> Floats:
    """Return one minus the margin between the two likeliest labels of each row of probabilities.

    Among many labels, a close pair teaches more than a vague text.
    """
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return np.maximum(1 - first + second, _MIN_UNCERTAINTY).astype(np.float32)


def occurrence_pool(
    tagger: Tagger, reading: Reading, occurrences: Occurrences, decided: Decisions, random_seed: int
) -> pa.Table:
    """Return a table of candidate questions about one text's occurrences. Uncertainty on a rare sense counts more."""
    sizes = tagger.inventory.sizes[occurrences.group]
    reader = reading.reader
    text = reading.analysis.text
    share = np.bincount(decided.sense)[decided.sense] / np.bincount(occurrences.group)[occurrences.group]
    is_open = (decided.abstention != Abstention.NAME) & ~decided.by_person & (sizes > 1)
    is_open &= tagger.inventory.custom | (decided.abstention == Abstention.NONE)
    uncertainty = (
        np.maximum(1 - decided.confidence, _MIN_UNCERTAINTY) * is_open / (sizes * share).astype(np.float32) ** _RARITY
    )
    uncertainty[decided.abstention == Abstention.NO_FIT] *= _UNLISTED_FACTOR
    keys = sampling_keys(text.dedup_keys(occurrences.start), random_seed)
    rows = np.sort(pool_rows(occurrences.group, uncertainty, keys, of_texts=False))

    occurrences = occurrences[rows]
    places = OccurrencePositions(text, occurrences)
    best = Decisions.of(decided.sense[rows], decided.confidence[rows], decided.origin[rows])
    table = decode_dictionaries(label_table(places, best, tagger.inventory, tagger.origins, 0))
    contexts = reader.contexts(occurrences.start, occurrences.stop)
    topics = context_vectors(contexts.words, tagger.statistics.vectors) + reader.document_vectors[places.document] / 2
    columns = {
        "group": occurrences.group.astype(np.int32),
        "number": best.sense.astype(np.int32),
        "doubt": uncertainty[rows],
        "repeat": places.dedup_keys(),
        "lot": keys[rows],
        "topic": matrix_column(unit_rows(topics).astype(np.float16)),
        "tokens": matrix_column(contexts.local),
        POPULATION: np.full(len(rows), is_open.sum()),
    }
    return pa.table({name: table[name] for name in ITEM_COLUMNS} | columns)


def merge_pools(pools: Iterable[pa.Table]) -> pa.Table | None:
    """Merge tables of candidate questions into one of bounded size, deduplicated and sorted by word; None if none."""
    merged = None
    population = 0
    for pool in pools:
        population += pool[POPULATION][0].as_py() if len(pool) else 0
        merged = pool if merged is None else pa.concat_tables([merged, pool])
        merged = merged.sort_by([("repeat", "ascending"), ("id", "ascending")])
        merged = merged.take(run_offsets(merged["repeat"].to_numpy())[:-1])
        group, uncertainty, keys = (merged[name].to_numpy() for name in ("group", "doubt", "lot"))
        merged = merged.take(pool_rows(group, uncertainty, keys, is_of_texts(pool)))
    if merged is None:
        return None
    return merged.drop_columns(POPULATION).append_column(POPULATION, pa.repeat(population, len(merged)))


def items_of(rows: pa.Table) -> list[Item]:
    """Convert rows of a table of occurrences or texts to the items that a person or a teacher is shown."""
    columns = [*ITEM_COLUMNS, "matches"] if "matches" in rows.column_names else ITEM_COLUMNS
    return [Item(**row) for row in rows.select(columns).to_pylist()]


def _similarity(pool: pa.Table) -> Floats:
    """Return the (rows, rows) similarity of the contexts of one word's candidate questions."""
    topics = column_matrix(pool["topic"]).astype(np.float32)
    if is_of_texts(pool):
        return topics @ topics.T
    beside = unit_sparse_rows(local_vectors(column_matrix(pool["tokens"])))
    return _TOKEN_SHARE * (beside @ beside.T).toarray() + (1 - _TOKEN_SHARE) * topics @ topics.T


def greedy_coverage(similarity: Floats, uncertainty: Floats, closed: Mask, most: int) -> list[int]:
    """Greedily choose up to `most` uncertain rows that resemble many uncertain rows which are not yet covered.

    A row is covered as far as it resembles a chosen row or one in the mask `closed`. Closed rows are never chosen.
    """
    reach = np.maximum(similarity, 0)
    covered = reach[closed].max(axis=0, initial=0)

    def entry(row: int) -> tuple[float, int]:
        return -float(uncertainty[row] * (np.maximum(reach[row] - covered, 0) @ uncertainty)), row

    # Lazy greedy: a row's gain only falls, so one that still leads once it is brought up to date is the best.
    heap = sorted(map(entry, np.flatnonzero(~closed).tolist()))
    chosen: list[int] = []
    while heap and len(chosen) < most:
        current = entry(heapq.heappop(heap)[1])
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            chosen.append(current[1])
            covered = np.maximum(covered, reach[current[1]])
    return chosen


def _log_odds(pool: pa.Table, senses: slice) -> Floats:
    """Return candidate questions' (rows, senses) log odds. Given only a confidence, other senses share the rest."""
    if PROBABILITIES in pool.column_names:
        return np.log(column_matrix(pool[PROBABILITIES]) + 1e-6)
    size = senses.stop - senses.start
    lead = np.maximum(log_odds(pool["confidence"].to_numpy()) + np.log(size - 1), 0)
    return lead[:, None] * np.eye(size)[pool["number"].to_numpy() - senses.start]


def _updated_uncertainty(pool: pa.Table, similarity: Floats, answers: Answers, senses: slice) -> Floats:
    """Re-estimate the uncertainty of a word's candidate questions, by kernel regression on the answers' residuals."""
    scores = _log_odds(pool, senses)
    kernel = similarity[:, answers.row]
    coefficients = KernelRidge(kernel, answers, scores.shape[1]).correction_coefficients(scores[answers.row])
    before = margin_uncertainty(softmax(scores, axis=1))
    after = margin_uncertainty(softmax(scores + kernel @ coefficients, axis=1))
    return (pool["doubt"].to_numpy() * after / before).astype(np.float32)


class Interview:
    """Orders a table of candidate questions for asking, as row indices. Rows in the mask `closed` are not asked."""

    def __init__(self, pool: pa.Table, inventory: Inventory, closed: Mask) -> None:
        self.pool = pool
        self._inventory = inventory
        self._closed = closed.copy()
        self._group = pool["group"].to_numpy()
        self._spans = dict(runs(self._group))
        self._drawn: set[int] = set()

    def probability(self, row: int) -> float | None:
        """Return the probability that one random draw gives this row, or None if it was not drawn at random."""
        return 1 / self.pool[POPULATION][row].as_py() if row in self._drawn else None

    def _sample(self) -> list[int]:
        """Return the randomly sampled rows that may still be asked. Candidates stored in format 2 have no sample."""
        if "lot" not in self.pool.column_names:
            return []
        return [row for row in random_sample(self.pool["lot"].to_numpy()).tolist() if not self._closed[row]]

    def _surest(self) -> list[int]:
        """Return the confident rows that may still be asked: each sense's most confident, then its second, etc."""
        confidence = self.pool["confidence"].to_numpy()
        sense = self.pool["number"].to_numpy()
        rows = np.lexsort((-confidence, sense))
        rows = rows[~self._closed[rows] & (confidence[rows] >= SURE)]
        return rows[np.lexsort((-confidence[rows], rank_in_run(sense[rows])))].tolist()

    def _by_uncertainty(self, per_word: int) -> list[int]:
        """Choose up to `per_word` informative rows of each word, and interleave them, the most uncertain word first."""
        uncertainty = self.pool["doubt"].to_numpy()
        turns = []
        for span in self._spans.values():
            rows = greedy_coverage(_similarity(self.pool[span]), uncertainty[span], self._closed[span], per_word)
            turns += [(turn, -uncertainty[span].sum(), span.start + row) for turn, row in enumerate(rows)]
        return [row for _, _, row in sorted(turns)]

    def initial_order(self, per_word: int, for_teacher: bool = False) -> list[int]:
        """Return the rows to ask about in order, up to `per_word` of each word, with random ones between.

        A teacher gets `per_word` in all. A few of those are confident rows, which test how far it can be trusted.
        """
        count = min(per_word * (1 if for_teacher else len(self._spans)), len(self.pool))
        drawn = self._sample()[: round(count / _AT_RANDOM)]
        self._drawn = set(drawn)
        self._closed[drawn] = True
        # With no test, a good teacher of a poor model cannot be told from one that guesses.
        test_count = max(round(count / _AT_RANDOM), min(count // 3, _MIN_TESTS))
        tests = self._surest()[:test_count] if for_teacher else []
        self._closed[tests] = True
        order = (tests + self._by_uncertainty(per_word))[: count - len(drawn)]
        for number, row in enumerate(drawn, 1):
            order.insert(number * _AT_RANDOM - 1, row)
        return order

    def substitutes(self, count: int, taken: Collection[int]) -> list[int]:
        """Choose up to `count` more rows, to ask in place of some that got no reply. `taken` rows are left out."""
        self._closed[list(taken)] = True
        return self._by_uncertainty(count)[:count]

    def revised(
        self,
        waiting: Sequence[int],
        asked: Collection[int],
        heard: Mapping[int, str],
        news: Collection[int],
        count: int = BATCH,
    ) -> list[int]:
        """Reorder the `waiting` rows, choosing anew the next `count` questions about the words of the rows in `news`.

        `asked` rows are not put again. `heard` maps some of them to the name of the sense that was answered.
        """
        order = list(waiting)
        closed = self._closed.copy()
        closed[list(asked)] = True
        for group in {int(self._group[row]) for row in news}:
            span = self._spans[group]
            senses = self._inventory.senses(group)
            slots = [slot for slot, row in enumerate(order) if self._group[row] == group and not closed[row]]
            answers = self._answers(heard, span, senses)
            if slots and len(answers):
                similarity = _similarity(self.pool[span])
                uncertainty = _updated_uncertainty(self.pool[span], similarity, answers, senses)
                best = [span.start + row for row in greedy_coverage(similarity, uncertainty, closed[span], count)]
                rows = dict.fromkeys(best + [order[slot] for slot in slots])
                for slot, row in zip(slots, rows, strict=False):
                    order[slot] = row
        return order

    def _answers(self, heard: Mapping[int, str], span: slice, senses: slice) -> Answers:
        names = self._inventory.sense[senses].to_pylist()
        rows = [row for row, name in sorted(heard.items()) if span.start <= row < span.stop and name in names]
        labels = [names.index(heard[row]) for row in rows]
        return Answers.asked(np.array(rows, np.int64) - span.start, np.array(labels, np.int64), CERTAIN)


class RankedQuestions:
    """Asks in the order of its table, as `Interview` would if no answer told anything of another question."""

    def __init__(self, pool: pa.Table, closed: Mask) -> None:
        self.pool = pool
        self._open = np.flatnonzero(~closed).tolist()

    def probability(self, row: int) -> float | None:
        return None

    def initial_order(self, per_word: int, for_teacher: bool = False) -> list[int]:
        return self._open[:per_word]

    def substitutes(self, count: int, taken: Collection[int]) -> list[int]:
        return sorted(set(self._open) - set(taken))[:count]

    def revised(
        self,
        waiting: Sequence[int],
        asked: Collection[int],
        heard: Mapping[int, str],
        news: Collection[int],
        count: int = BATCH,
    ) -> list[int]:
        return list(waiting)


QuestionOrder = Interview | RankedQuestions


def question_order(pool: pa.Table, inventory: Inventory, closed: Mask) -> QuestionOrder:
    """Return what orders a table of candidate questions. One with no column of uncertainty is ranked already."""
    return Interview(pool, inventory, closed) if "doubt" in pool.column_names else RankedQuestions(pool, closed)
