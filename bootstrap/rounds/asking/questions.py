"""Choose the occurrences whose answers, from a person or a teacher, would help the model most.

Those are the ones that the model doubts, and of them the ones that resemble many others which it doubts: an answer
then settles a kind of context, and not just one sentence.
"""

import heapq
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.analysis.features import context_vectors, local_vectors
from sensegrow.bootstrap.core.arrays import Array, rank_in_run, run_offsets, runs, unit_rows
from sensegrow.bootstrap.core.matrices import unit_sparse_rows
from sensegrow.bootstrap.evidence.reading import Reading
from sensegrow.bootstrap.inventory.occurrences import Occurrences
from sensegrow.bootstrap.inventory.verdicts import ITEM_COLUMNS, Item
from sensegrow.bootstrap.storage.parts import column_matrix, matrix_column
from sensegrow.bootstrap.tagging.decisions import Abstention, Decisions
from sensegrow.bootstrap.tagging.labels import Places, label_table, plain
from sensegrow.bootstrap.tagging.tagger import Tagger

_POOL = 400  # doubtful occurrences of a word
POOL_OF_TEXTS = 2000  # the most doubtful few hundred are of a few classes. Chosen on Banking77 and TREC.
_MOST_WORDS = 300  # those with the most doubt in all
_SURE, _SURE_ROWS = 0.9, 10  # the confidence of a row that tests a teacher, and the most of one sense
_TESTS = 8  # one question in so many
# Chosen on the corpus of four-words.
_TOKENS = 0.45  # the share, in how alike two occurrences are, of the tokens beside them; the rest is their topic
_NEAR = 2.0  # the power of that, in how far one answer carries
_RARITY = 0.25  # the power of a sense's share, by which the doubt about its occurrences is divided


def _doubt(tagger: Tagger, found: Occurrences, decided: Decisions) -> Array:
    """The chance that each decision is wrong, weighed up where its sense is rare."""
    sizes = tagger.inventory.sizes[found.group]
    share = np.bincount(decided.sense)[decided.sense] / np.bincount(found.group)[found.group]
    is_open = (decided.abstention == Abstention.NONE) & ~decided.by_person & (sizes > 1)
    return ((1 - decided.confidence) * is_open / (sizes * share) ** _RARITY).astype(np.float32)


def _by_certainty(sense: Array, confidence: Array) -> Array:
    """The surest rows of each sense: every sense's first, and then every sense's second."""
    rows = np.lexsort((-confidence, sense))
    rows = rows[confidence[rows] >= np.float32(_SURE)]
    rank = rank_in_run(sense[rows])
    return rows[np.lexsort((-confidence[rows], rank))][: (rank < _SURE_ROWS).sum()]


def pooled(group: Array, sense: Array, confidence: Array, doubt: Array, most: int = _POOL) -> Array:
    """The rows of the pool, by group and then by falling doubt: the most doubted, and a few of the surest."""
    rows = np.lexsort((-doubt, group))
    rows = rows[doubt[rows] > 0]
    doubtful = rank_in_run(group[rows]) < most
    groups = np.argsort(-np.bincount(group[rows], doubt[rows] * doubtful), kind="stable")[:_MOST_WORDS]
    doubtful[_by_certainty(sense[rows], confidence[rows])] = True
    return rows[doubtful & np.isin(group[rows], groups)]


def doubted(tagger: Tagger, reading: Reading, found: Occurrences, decided: Decisions) -> pa.Table:
    """One text's pool of doubtful occurrences."""
    doubt, reader = _doubt(tagger, found, decided), reading.reader
    rows = np.sort(pooled(found.group, decided.sense, decided.confidence, doubt))
    places = Places(reading.analysis.text, found := found[rows])
    best = Decisions.of(decided.sense[rows], decided.confidence[rows], decided.origin[rows])
    table, contexts = (
        plain(label_table(places, best, tagger.inventory, tagger.origins, 0)),
        reader.contexts(found.start, found.stop),
    )
    topics = context_vectors(contexts.words, tagger.statistics.vectors) + reader.document_vectors[places.document] / 2
    own = {
        "group": found.group.astype(np.int32),
        "number": best.sense.astype(np.int32),
        "doubt": doubt[rows],
        "repeat": places.repeats(),
        "topic": matrix_column(unit_rows(topics).astype(np.float16)),
        "tokens": matrix_column(contexts.local),
    }
    return pa.table({name: table[name] for name in ITEM_COLUMNS} | own)


def _is_of_texts(pool: pa.Table) -> bool:
    return "tokens" not in pool.column_names


def merge_pools(pools: Iterable[pa.Table]) -> pa.Table | None:
    """The pool of all the texts, sorted by group. A repeated sentence counts once."""
    merged = None
    for pool in pools:
        merged = pool if merged is None else pa.concat_tables([merged, pool])
        merged = merged.sort_by([("repeat", "ascending"), ("id", "ascending")])
        merged = merged.take(run_offsets(merged["repeat"].to_numpy())[:-1])
        group, sense, confidence, doubt = (
            merged[name].to_numpy() for name in ("group", "number", "confidence", "doubt")
        )
        merged = merged.take(pooled(group, sense, confidence, doubt, POOL_OF_TEXTS if _is_of_texts(pool) else _POOL))
    return merged


def _reach(pool: pa.Table) -> Array:
    """(rows, rows): how far the answer about one settles another."""
    topics = column_matrix(pool["topic"]).astype(np.float32)
    if _is_of_texts(pool):
        return np.maximum(topics @ topics.T, 0) ** _NEAR
    beside = unit_sparse_rows(local_vectors(column_matrix(pool["tokens"])))
    return np.maximum(_TOKENS * (beside @ beside.T).toarray() + (1 - _TOKENS) * topics @ topics.T, 0) ** _NEAR


def _in_order(reach: Array, doubt: Array, answered: Array, most: int) -> list[int]:
    """The rows to ask about, chosen greedily by how much doubt each settles that those before it leave."""
    settled = reach[answered].max(axis=0, initial=0)

    def entry(row: int) -> tuple[float, int]:
        return -float(doubt[row] * (np.maximum(reach[row] - settled, 0) @ doubt)), row

    # A row's gain only falls, so one that still leads once it is brought up to date is the best.
    waiting = sorted(map(entry, np.flatnonzero(~answered).tolist()))
    chosen: list[int] = []
    while waiting and len(chosen) < most:
        current = entry(heapq.heappop(waiting)[1])
        if waiting and current > waiting[0]:
            heapq.heappush(waiting, current)
        else:
            chosen.append(current[1])
            settled = np.maximum(settled, reach[current[1]])
    return chosen


def in_turn(pool: pa.Table, answered: Array, of_a_word: int) -> pa.Table:
    """The pool's rows to ask about: one of each word in turn, starting with the word that is most in doubt."""
    doubt, turns = pool["doubt"].to_numpy(), []
    for group, place in runs(pool["group"].to_numpy()):
        rows = _in_order(_reach(pool[place]), doubt[place], answered[place], of_a_word)
        turns += [(turn, -doubt[place].sum(), group, place.start + row) for turn, row in enumerate(rows)]
    return pool.take(pa.array([each[-1] for each in sorted(turns)], pa.int64()))


def for_a_teacher(pool: pa.Table, answered: Array, most: int) -> pa.Table:
    """The rows to ask a teacher about. A few are sure ones of every sense, which show how far it can be trusted."""
    unasked = np.flatnonzero(~answered)
    sure = unasked[_by_certainty(*(pool[name].to_numpy()[unasked] for name in ("number", "confidence")))]
    sure = sure[: most // _TESTS]
    doubtful = in_turn(pool, answered | np.isin(np.arange(len(pool)), sure), most)
    return pa.concat_tables([pool.take(sure), doubtful])[:most]


def items_of(rows: pa.Table) -> list[Item]:
    return [Item(**row) for row in rows.select(ITEM_COLUMNS).to_pylist()]
