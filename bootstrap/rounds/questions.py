"""The pool that questions are chosen from: the occurrences that the model doubts most, and a random sample of all.

Its `population` is the number of occurrences that the sample is drawn from. It is the same in every row.

Choose the questions whose answers, from a person or a teacher, would help the model most (active learning).

Those are the ones that the model doubts, and of them the ones that resemble many others which it doubts: an answer
then settles a kind of context, and not just one sentence. Between small batches, the answers so far correct the doubts.
Some questions are drawn at random, since only those can show how far the confidence is to be believed.
"""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..analysis.features import context_vectors, local_vectors
from ..core.arrays import Array, rank_in_run, run_offsets, runs, softmax, unit_rows
from ..core.hashing import hash_pair
from ..core.matrices import unit_sparse_rows
from ..evidence.reading import Reading
from ..inventory.inventory import Inventory
from ..inventory.occurrences import Occurrences
from ..inventory.verdicts import ITEM_COLUMNS, Item
from ..learners.calibration import log_odds
from ..learners.evidence_model import CERTAIN, Answers, KernelRidge
from ..storage.parts import column_matrix, matrix_column
from ..tagging.decisions import Abstention, Decisions
from ..tagging.labels import Places, label_table, plain
from ..tagging.tagger import Tagger
from .selection import SURE

_OF_A_WORD = 800  # doubtful occurrences
_OF_TEXTS = 2000  # the most doubtful few hundred are of a few classes. Chosen on Banking77 and TREC.
_MOST_WORDS = 300  # those with the most doubt in all
_DRAWN = 300  # at random
_RARITY = 0.5  # the power of a sense's share, by which the doubt about it is divided. Chosen on four-words' corpus.
POPULATION = "population"
PROBABILITIES = "chances"  # of every class, in a pool of texts
IS_UNLISTED = "is_unlisted"  # flags, in such a pool
_OF_UNLISTED = 0.25  # the factor of the doubt about a use that seems to have no sense: a few questions settle that
_LEAST_DOUBT = 1e-4  # so that the random sample may have any open row


def is_of_texts(pool: pa.Table) -> bool:
    return "tokens" not in pool.column_names


def sampling_keys(repeat: Array, random_seed: int) -> Array:
    """A hash of each occurrence. The lowest are the random sample."""
    return hash_pair(repeat, random_seed)


def random_sample(lot: Array) -> Array:
    """The rows of the random sample, in the order of their drawing."""
    return np.argsort(lot, kind="stable")[:_DRAWN]


def pool_rows(group: Array, doubt: Array, lot: Array, of_texts: bool) -> Array:
    """The rows of the pool, by group and then by falling doubt. A row with no doubt is closed to questions."""
    rows = np.lexsort((-doubt, group))
    rows = rows[doubt[rows] > 0]
    kept = rank_in_run(group[rows]) < (_OF_TEXTS if of_texts else _OF_A_WORD)
    groups = np.argsort(-np.bincount(group[rows], doubt[rows] * kept), kind="stable")[:_MOST_WORDS]
    kept &= np.isin(group[rows], groups)
    kept[random_sample(lot[rows])] = True
    return rows[kept]


def margin_uncertainty(chances: Array) -> Array:
    """One less the margin between the two likeliest labels. Among many, a close pair teaches more than a vague text."""
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    return np.maximum(1 - first + second, _LEAST_DOUBT).astype(np.float32)


def occurrence_pool(
    tagger: Tagger, reading: Reading, found: Occurrences, decided: Decisions, random_seed: int
) -> pa.Table:
    """One text's pool. The doubt about a rare sense counts for more."""
    sizes = tagger.inventory.sizes[found.group]
    reader = reading.reader
    text = reading.analysis.text
    share = np.bincount(decided.sense)[decided.sense] / np.bincount(found.group)[found.group]
    is_open = (decided.abstention != Abstention.NAME) & ~decided.by_person & (sizes > 1)
    is_open &= tagger.inventory.custom | (decided.abstention == Abstention.NONE)
    doubt = np.maximum(1 - decided.confidence, _LEAST_DOUBT) * is_open / (sizes * share).astype(np.float32) ** _RARITY
    doubt[decided.abstention == Abstention.NO_FIT] *= _OF_UNLISTED
    lot = sampling_keys(text.repeats(found.start), random_seed)
    rows = np.sort(pool_rows(found.group, doubt, lot, of_texts=False))

    found = found[rows]
    places = Places(text, found)
    best = Decisions.of(decided.sense[rows], decided.confidence[rows], decided.origin[rows])
    table = plain(label_table(places, best, tagger.inventory, tagger.origins, 0))
    contexts = reader.contexts(found.start, found.stop)
    topics = context_vectors(contexts.words, tagger.statistics.vectors) + reader.document_vectors[places.document] / 2
    own = {
        "group": found.group.astype(np.int32),
        "number": best.sense.astype(np.int32),
        "doubt": doubt[rows],
        "repeat": places.repeats(),
        "lot": lot[rows],
        "topic": matrix_column(unit_rows(topics).astype(np.float16)),
        "tokens": matrix_column(contexts.local),
        POPULATION: np.full(len(rows), is_open.sum()),
    }
    return pa.table({name: table[name] for name in ITEM_COLUMNS} | own)


def merge_pools(pools: Iterable[pa.Table]) -> pa.Table | None:
    """The pool of all the texts, sorted by group. A repeated sentence counts once."""
    merged = None
    population = 0
    for pool in pools:
        population += pool[POPULATION][0].as_py() if len(pool) else 0
        merged = pool if merged is None else pa.concat_tables([merged, pool])
        merged = merged.sort_by([("repeat", "ascending"), ("id", "ascending")])
        merged = merged.take(run_offsets(merged["repeat"].to_numpy())[:-1])
        group, doubt, lot = (merged[name].to_numpy() for name in ("group", "doubt", "lot"))
        merged = merged.take(pool_rows(group, doubt, lot, is_of_texts(pool)))
    if merged is None:
        return None
    return merged.drop_columns(POPULATION).append_column(POPULATION, pa.repeat(population, len(merged)))


def items_of(rows: pa.Table) -> list[Item]:
    return [Item(**row) for row in rows.select(ITEM_COLUMNS).to_pylist()]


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
    if PROBABILITIES in pool.column_names:
        return np.log(column_matrix(pool[PROBABILITIES]) + 1e-6)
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
    before, after = (margin_uncertainty(softmax(each, axis=1)) for each in (scores, mended))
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
