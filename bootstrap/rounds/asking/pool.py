"""The pool that questions are chosen from: the occurrences that the model doubts most, and a random sample of all.

Its `population` is the number of occurrences that the sample is drawn from. It is the same in every row.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ...analysis.features import context_vectors
from ...core.arrays import Array, rank_in_run, run_offsets, unit_rows
from ...core.hashing import hash_pair
from ...evidence.reading import Reading
from ...inventory.occurrences import Occurrences
from ...inventory.verdicts import ITEM_COLUMNS, Item
from ...storage.parts import matrix_column
from ...tagging.decisions import Abstention, Decisions
from ...tagging.labels import Places, label_table, plain
from ...tagging.tagger import Tagger

_OF_A_WORD = 800  # doubtful occurrences
_OF_TEXTS = 2000  # the most doubtful few hundred are of a few classes. Chosen on Banking77 and TREC.
_MOST_WORDS = 300  # those with the most doubt in all
_DRAWN = 300  # at random
_RARITY = 0.5  # the power of a sense's share, by which the doubt about it is divided. Chosen on four-words' corpus.
POPULATION = "population"
CHANCES = "chances"  # of every class, in a pool of texts
IS_UNLISTED = "is_unlisted"  # flags, in such a pool
_OF_UNLISTED = 0.25  # the factor of the doubt about a use that seems to have no sense: a few questions settle that
_LEAST_DOUBT = 1e-4  # so that the random sample may have any open row


def is_of_texts(pool: pa.Table) -> bool:
    return "tokens" not in pool.column_names


def lots(repeat: Array, random_seed: int) -> Array:
    """A hash of each occurrence. The lowest are the random sample."""
    return hash_pair(repeat, random_seed)


def random_sample(lot: Array) -> Array:
    """The rows of the random sample, in the order of their drawing."""
    return np.argsort(lot, kind="stable")[:_DRAWN]


def pooled(group: Array, doubt: Array, lot: Array, of_texts: bool) -> Array:
    """The rows of the pool, by group and then by falling doubt. A row with no doubt is closed to questions."""
    rows = np.lexsort((-doubt, group))
    rows = rows[doubt[rows] > 0]
    kept = rank_in_run(group[rows]) < (_OF_TEXTS if of_texts else _OF_A_WORD)
    groups = np.argsort(-np.bincount(group[rows], doubt[rows] * kept), kind="stable")[:_MOST_WORDS]
    kept &= np.isin(group[rows], groups)
    kept[random_sample(lot[rows])] = True
    return rows[kept]


def margin_doubt(chances: Array) -> Array:
    """One less the margin between the two likeliest labels. Among many, a close pair teaches more than a vague text."""
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    return np.maximum(1 - first + second, _LEAST_DOUBT).astype(np.float32)


def doubted(tagger: Tagger, reading: Reading, found: Occurrences, decided: Decisions, random_seed: int) -> pa.Table:
    """One text's pool. The doubt about a rare sense counts for more."""
    sizes = tagger.inventory.sizes[found.group]
    reader = reading.reader
    text = reading.analysis.text
    share = np.bincount(decided.sense)[decided.sense] / np.bincount(found.group)[found.group]
    is_open = (decided.abstention != Abstention.NAME) & ~decided.by_person & (sizes > 1)
    is_open &= tagger.inventory.custom | (decided.abstention == Abstention.NONE)
    doubt = np.maximum(1 - decided.confidence, _LEAST_DOUBT) * is_open / (sizes * share).astype(np.float32) ** _RARITY
    doubt[decided.abstention == Abstention.NO_FIT] *= _OF_UNLISTED
    lot = lots(text.repeats(found.start), random_seed)
    rows = np.sort(pooled(found.group, doubt, lot, of_texts=False))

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
        merged = merged.take(pooled(group, doubt, lot, is_of_texts(pool)))
    if merged is None:
        return None
    return merged.drop_columns(POPULATION).append_column(POPULATION, pa.repeat(population, len(merged)))


def items_of(rows: pa.Table) -> list[Item]:
    return [Item(**row) for row in rows.select(ITEM_COLUMNS).to_pylist()]
