"""Queries and relevance judgements in BEIR's layout, and the scores of rankings against them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ....core.errors import InputError
from ....corpus.tables import Row, read_table
from ....evaluation.metrics import Measures

DEPTH = 1000  # of a ranking, for MAP
_CUTOFFS = (1, 5, 10, 100)


@dataclass(frozen=True)
class Query:
    """A search query with its relevance judgements."""

    id: str
    text: str
    grades: Mapping[str, float]  # of the relevant documents, by id; all above zero


def _grade(row: Row) -> float:
    try:
        grade = float(row.text("score") or 1)
        if math.isfinite(grade):
            return grade
    except ValueError:
        pass
    raise row.error(f'the score "{row.text("score")}" is no number; write 0 for not relevant, or 1 and up')


def read_queries(path: str, qrels: str | None = None) -> list[Query]:
    """Read a file of queries. With the judgements `qrels`, keep only the queries that have a relevant document."""
    texts: dict[str, str] = {}
    for number, row in enumerate(read_table(path), 1):
        name = row.text("_id") or row.text("id") or str(number)
        if name in texts:
            raise row.error(f'another query has the id "{name}"; give each its own')
        texts[name] = row.required("text")
    grades: dict[str, dict[str, float]] = {name: {} for name in texts}
    if qrels is None:
        return [Query(name, text, {}) for name, text in texts.items()]
    for row in read_table(qrels):
        query = row.required("query-id")
        document = row.required("corpus-id")
        grade = _grade(row)
        if grade > 0 and query in grades:
            grades[query][document] = grade
    if not any(grades.values()):
        raise InputError(f"{qrels} gives no relevant document for any query of {path}; check the ids in query-id")
    return [Query(name, text, grades[name]) for name, text in texts.items() if grades[name]]


def _dcg(grades: Sequence[float]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1))


def _score_ranking(ranked: Sequence[str], grades: Mapping[str, float], top_k: int) -> dict[str, float]:
    ranks = [rank for rank, name in enumerate(ranked, 1) if name in grades]
    shown = Measures.of(sum(rank <= top_k for rank in ranks), len(ranked[:top_k]), len(grades), 1)
    scores = {
        "map": sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(grades),
        "precision": shown.precision,
        "recall": shown.recall,
    }
    for cut in sorted({*_CUTOFFS, top_k}):
        at_cut = Measures.of(sum(rank <= cut for rank in ranks), cut, len(grades), 1)
        ideal = _dcg(sorted(grades.values(), reverse=True)[:cut])
        scores |= {
            f"precision@{cut}": at_cut.precision,
            f"recall@{cut}": at_cut.recall,
            f"hit@{cut}": float(at_cut.recall > 0),
            f"ndcg@{cut}": _dcg([grades.get(name, 0) for name in ranked[:cut]]) / ideal,
        }
    return scores


def score_rankings(rankings: Sequence[Sequence[str]], queries: Sequence[Query], top_k: int) -> dict[str, float]:
    """Return MAP, precision, recall, hit rate and nDCG, each averaged over the queries.

    `precision` and `recall` with no cutoff in their names are of the results shown: at most `top_k`.
    """
    rows = [
        _score_ranking([*dict.fromkeys(ranked)], query.grades, top_k)
        for ranked, query in zip(rankings, queries, strict=True)
    ]
    return {name: fmean(row[name] for row in rows) for name in rows[0]}
