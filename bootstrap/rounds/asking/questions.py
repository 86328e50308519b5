"""Choose the questions whose answers, from a person or a teacher, would help the model most (active learning).

Those are the ones that the model doubts, and of them the ones that resemble many others which it doubts: an answer
then settles a kind of context, and not just one sentence. Between small batches, the answers so far correct the doubts.
Some questions are drawn at random, since only those can show how far the confidence is to be believed.
"""

import heapq
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ...analysis.features import local_vectors
from ...core.arrays import Array, rank_in_run, runs, softmax
from ...core.matrices import unit_sparse_rows
from ...inventory.inventory import Inventory
from ...learners.calibration import log_odds
from ...learners.evidence_model import CERTAIN, Answers, KernelRidge
from ...storage.parts import column_matrix
from ..selection import SURE
from .pool import CHANCES, POPULATION, is_of_texts, margin_doubt, random_sample

BATCH = 10  # questions that are put before any of their answers is heard
_AT_RANDOM = 16  # one question in so many is drawn at random; and for a teacher as many are tests
_FEWEST_TESTS = 2
_TOKENS = 0.45  # their share in how alike two occurrences are; the rest is the topic's. Chosen on four-words' corpus.


def _likeness(pool: pa.Table) -> Array:
    """(rows, rows), of one word's rows."""
    topics = column_matrix(pool["topic"]).astype(np.float32)
    if is_of_texts(pool):
        return topics @ topics.T
    beside = unit_sparse_rows(local_vectors(column_matrix(pool["tokens"])))
    return _TOKENS * (beside @ beside.T).toarray() + (1 - _TOKENS) * topics @ topics.T


def _in_order(likeness: Array, doubt: Array, closed: Array, most: int) -> list[int]:
    """The rows to ask about, chosen greedily by how much doubt each settles that those before it leave."""
    reach = np.maximum(likeness, 0)
    settled = reach[closed].max(axis=0, initial=0)

    def entry(row: int) -> tuple[float, int]:
        return -float(doubt[row] * (np.maximum(reach[row] - settled, 0) @ doubt)), row

    # A row's gain only falls, so one that still leads once it is brought up to date is the best.
    waiting = sorted(map(entry, np.flatnonzero(~closed).tolist()))
    chosen: list[int] = []
    while waiting and len(chosen) < most:
        current = entry(heapq.heappop(waiting)[1])
        if waiting and current > waiting[0]:
            heapq.heappush(waiting, current)
        else:
            chosen.append(current[1])
            settled = np.maximum(settled, reach[current[1]])
    return chosen


def _log_odds(pool: pa.Table, senses: slice) -> Array:
    """(rows, senses). Where the pool has only the confidence, the other senses share the rest alike."""
    if CHANCES in pool.column_names:
        return np.log(column_matrix(pool[CHANCES]) + 1e-6)
    size = senses.stop - senses.start
    lead = np.maximum(log_odds(pool["confidence"].to_numpy()) + np.log(size - 1), 0)
    return lead[:, None] * np.eye(size)[pool["number"].to_numpy() - senses.start]


def _doubt_after(pool: pa.Table, likeness: Array, answers: Answers, senses: slice) -> Array:
    """The doubt about a word's rows, once the errors at the answers are carried to the rows that are like them."""
    scores = _log_odds(pool, senses)
    kernel = likeness[:, answers.row]
    mended = scores + kernel @ KernelRidge(kernel, answers, scores.shape[1]).correction_coefficients(
        scores[answers.row]
    )
    before, after = (margin_doubt(softmax(each, axis=1)) for each in (scores, mended))
    return (pool["doubt"].to_numpy() * after / before).astype(np.float32)


class Interview:
    """The order of the questions about a pool, as numbers of its rows. `closed` flags those that are not to be put."""

    def __init__(self, pool: pa.Table, inventory: Inventory, closed: Array) -> None:
        self.pool = pool
        self._inventory = inventory
        self._closed = closed.copy()
        self._group = pool["group"].to_numpy()
        self._words = dict(runs(self._group))
        self._drawn: set[int] = set()

    def probability(self, row: int) -> float | None:
        """The chance that one draw gives this row; None if it was chosen for its doubt."""
        return 1 / self.pool[POPULATION][row].as_py() if row in self._drawn else None

    def _sample(self) -> list[int]:
        """The open rows of the random sample. A pool of format 2 has none."""
        if "lot" not in self.pool.column_names:
            return []
        return [row for row in random_sample(self.pool["lot"].to_numpy()).tolist() if not self._closed[row]]

    def _surest(self) -> list[int]:
        """The open rows by falling confidence: every sense's first, and then every sense's second."""
        confidence = self.pool["confidence"].to_numpy()
        sense = self.pool["number"].to_numpy()
        rows = np.lexsort((-confidence, sense))
        rows = rows[~self._closed[rows] & (confidence[rows] >= SURE)]
        return rows[np.lexsort((-confidence[rows], rank_in_run(sense[rows])))].tolist()

    def _by_doubt(self, of_a_word: int) -> list[int]:
        """One row of each word in turn, starting with the word that is most in doubt."""
        doubt = self.pool["doubt"].to_numpy()
        turns = []
        for place in self._words.values():
            rows = _in_order(_likeness(self.pool[place]), doubt[place], self._closed[place], of_a_word)
            turns += [(turn, -doubt[place].sum(), place.start + row) for turn, row in enumerate(rows)]
        return [row for _, _, row in sorted(turns)]

    def first_order(self, of_a_word: int, for_teacher: bool = False) -> list[int]:
        """The rows to ask about, with random ones between.

        A teacher gets `of_a_word` in all. A few of those are sure ones, which test how far it can be trusted.
        """
        count = min(of_a_word * (1 if for_teacher else len(self._words)), len(self.pool))
        drawn = self._sample()[: round(count / _AT_RANDOM)]
        self._drawn = set(drawn)
        self._closed[drawn] = True
        # With no test, a good teacher of a poor model cannot be told from one that guesses.
        tests = self._surest()[: max(round(count / _AT_RANDOM), min(count // 3, _FEWEST_TESTS)) * for_teacher]
        self._closed[tests] = True
        order = (tests + self._by_doubt(of_a_word))[: count - len(drawn)]
        for number, row in enumerate(drawn, 1):
            order.insert(number * _AT_RANDOM - 1, row)
        return order

    def revised(
        self, waiting: Sequence[int], asked: Collection[int], heard: Mapping[int, str], news: Collection[int]
    ) -> list[int]:
        """The `waiting` rows, where the words of the rows in `news` have their next questions chosen anew.

        `asked` rows are not put again. `heard` has the sense that was answered for some of them.
        """
        order = list(waiting)
        closed = self._closed.copy()
        closed[list(asked)] = True
        for group in {int(self._group[row]) for row in news}:
            place = self._words[group]
            senses = self._inventory.senses(group)
            slots = [at for at, row in enumerate(order) if self._group[row] == group and not closed[row]]
            answers = self._answers(heard, place, senses)
            if slots and len(answers):
                likeness = _likeness(self.pool[place])
                doubt = _doubt_after(self.pool[place], likeness, answers, senses)
                best = [place.start + row for row in _in_order(likeness, doubt, closed[place], BATCH)]
                rows = dict.fromkeys(best + [order[at] for at in slots])
                for at, row in zip(slots, rows, strict=False):
                    order[at] = row
        return order

    def _answers(self, heard: Mapping[int, str], place: slice, senses: slice) -> Answers:
        names = self._inventory.sense[senses].to_pylist()
        rows = [row for row, name in sorted(heard.items()) if place.start <= row < place.stop and name in names]
        labels = [names.index(heard[row]) for row in rows]
        return Answers.asked(np.array(rows, np.int64) - place.start, np.array(labels, np.int64), CERTAIN)
