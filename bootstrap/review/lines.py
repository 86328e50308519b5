"""A word's lines, for a person who looks for some; and how two sets of labels differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ..inventory.verdicts import ITEM_COLUMNS, Item
from ..rounds.asking.pool import items_of
from ..run.folder import label_files
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.labels import SCHEMA, as_occurrences
from ..text.shards import read_parquet

ITEMS = pa.schema([SCHEMA.field(name) for name in ITEM_COLUMNS])
_PAGE = 50
_WORDS_NAMED = 20
_EXAMPLES = 20


def as_items(table: pa.Table) -> pa.Table:
    return table.select(ITEM_COLUMNS).cast(ITEMS)


def label_items(run: RunState) -> Iterator[pa.Table]:
    """The labels with the columns of items, a file at a time. The first table is empty, so that there is one."""
    yield ITEMS.empty_table()
    yield from (as_items(as_occurrences(read_parquet(path))) for path in label_files(run))


def word_rows(run: RunState, lemma: str, senses: Sequence[str], others: pa.Table) -> pa.Table:
    """The labels of a word's senses, and those of `others` that are no labels; the least confident first."""
    wanted = (pc.field("lemma") == lemma) & pc.field("sense").isin(list(senses))
    rows = pa.concat_tables(each.filter(wanted) for each in label_items(run))
    others = others.filter(wanted & ~pc.field("id").isin(rows["id"].combine_chunks()))
    return pa.concat_tables([rows, others]).sort_by([("confidence", "ascending"), ("id", "ascending")])


def search(rows: pa.Table, sense: str, text: str, first: int) -> tuple[int, list[Item]]:
    """How many rows have this sense and hold this text, where these are given; and a page of them."""
    rows = rows.filter(pc.field("sense") == sense) if sense else rows
    rows = rows.filter(pc.match_substring(rows["text"], text, ignore_case=True)) if text and len(rows) else rows
    return len(rows), items_of(rows.slice(min(first, len(rows)), _PAGE))


def with_id(rows: pa.Table, occurrence: str) -> Item | None:
    return next(iter(items_of(rows.filter(pc.field("id") == occurrence))), None)


def senses_by_id(run: RunState) -> pa.Table:
    return pa.concat_tables(each.select(["id", "lemma", "sense"]) for each in label_items(run))


@dataclass(frozen=True)
class LabelChanges:
    added: int
    dropped: int
    relabelled: int
    words: list[tuple[str, int, int, int]]  # those that changed most, or classes, each with the same three counts
    examples: list[tuple[Item, str]]  # of relabelled rows, with their earlier senses


def changes(before: pa.Table, run: RunState) -> LabelChanges:
    """From the labels that `senses_by_id` gave to the run's."""
    both = senses_by_id(run).join(
        before.rename_columns(["id", "lemma", "was"]), ["id", "lemma"], join_type="full outer"
    )
    was = pc.field("was")
    now = pc.field("sense")
    kinds = [both.filter(each) for each in (was.is_null(), now.is_null(), was != now)]
    named = task_of(run).grouping_column
    counts = [Counter(pc.coalesce(kind[named], kind["was"]).to_pylist()) for kind in kinds]
    words = [
        (word, counts[0][word], counts[1][word], counts[2][word])
        for word, _ in sum(counts, Counter()).most_common(_WORDS_NAMED)
    ]
    earlier = {row["id"]: row["was"] for row in kinds[2].sort_by("id")[:_EXAMPLES].to_pylist()}
    relabelled = (each.filter(pc.field("id").isin(list(earlier))) for each in (label_items(run) if earlier else ()))
    examples = [(item, earlier[item.id]) for rows in relabelled for item in items_of(rows)]
    return LabelChanges(len(kinds[0]), len(kinds[1]), len(kinds[2]), words, examples)
