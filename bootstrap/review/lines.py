"""Fetch the lines, or occurrences in their sentences, that a reviewer is shown.

They come from the label files, or from tagging a bounded part of the run's prepared text in this process.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import rank_in_run
from ..evidence.scoring import Reading, Scores
from ..inventory.verdicts import ITEM_COLUMNS, Item
from ..rounds.diagnostics import with_keywords
from ..rounds.questions import items_of, merge_pools, occurrence_pool
from ..run.findings import WithheldWord
from ..run.folder import label_files
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.decisions import Abstention, Decisions
from ..tagging.labels import SCHEMA, OccurrencePositions, as_occurrences
from ..tagging.model import Model
from ..tagging.tagger import Tagger
from ..text.shards import read_parquet, read_prepared

ITEMS = pa.schema([SCHEMA.field(name) for name in ITEM_COLUMNS])
_PAGE_ROWS = 50
_CHANGED_WORDS_SHOWN = 20
_CHANGED_ROWS_SHOWN = 20
# A scan of the prepared text stops at whichever of these comes first.
_MAX_SCAN_BYTES = 150_000_000
_MAX_SCAN_OCCURRENCES = 500_000
# Keywords come from so many shards; and in each, from so many of a word's unlisted uses and as many of its others.
_KEYWORD_SHARDS = 4
_KEYWORD_LINES = 200


def as_items(table: pa.Table) -> pa.Table:
    """Keep the columns of a table of occurrences that are the fields of `Item`, cast to one schema."""
    return table.select(ITEM_COLUMNS).cast(ITEMS)


def label_items(run: RunState) -> Iterator[pa.Table]:
    """Yield an empty table, so that there is always one, and then each label file with the columns of `Item`."""
    yield ITEMS.empty_table()
    for path in label_files(run):
        yield as_items(as_occurrences(read_parquet(path)))


def word_rows(run: RunState, lemma: str, senses: Sequence[str], others: pa.Table) -> pa.Table:
    """Return the run's labels with this lemma and one of these senses, the least confident first.

    Matching rows of the table `others` are included, unless their occurrence is already among those labels.
    """
    wanted = (pc.field("lemma") == lemma) & pc.field("sense").isin(list(senses))
    rows = pa.concat_tables(table.filter(wanted) for table in label_items(run))
    others = others.filter(wanted & ~pc.field("id").isin(rows["id"].combine_chunks()))
    return pa.concat_tables([rows, others]).sort_by([("confidence", "ascending"), ("id", "ascending")])


def search_rows(rows: pa.Table, sense: str, text: str, first: int) -> tuple[int, list[Item]]:
    """Return how many rows have this `sense` and contain `text`, and one page of them from index `first`.

    An empty `sense` or `text` matches every row.
    """
    if sense:
        rows = rows.filter(pc.field("sense") == sense)
    if text and len(rows):
        rows = rows.filter(pc.match_substring(rows["text"], text, ignore_case=True))
    return len(rows), items_of(rows.slice(min(first, len(rows)), _PAGE_ROWS))


def item_with_id(rows: pa.Table, occurrence: str) -> Item | None:
    """Return the row with this occurrence id as an `Item`, or None if there is none."""
    return next(iter(items_of(rows.filter(pc.field("id") == occurrence))), None)


def senses_by_id(run: RunState) -> pa.Table:
    """Read the id, lemma and sense of all a run's labels: the snapshot that `label_changes` later compares with."""
    return pa.concat_tables(table.select(["id", "lemma", "sense"]) for table in label_items(run))


class WordChanges(NamedTuple):
    """How many labels of one word or class were added, dropped and given another sense."""

    word: str
    added: int
    dropped: int
    relabelled: int


@dataclass(frozen=True)
class LabelChanges:
    """The difference between two versions of a run's labels."""

    added: int
    dropped: int
    relabelled: int
    words: list[WordChanges]  # those that changed most
    examples: list[tuple[Item, str]]  # of relabelled rows, with their earlier senses


def label_changes(before: pa.Table, run: RunState) -> LabelChanges:
    """Compare a run's present labels with an earlier snapshot of them from `senses_by_id`."""
    before = before.rename_columns(["id", "lemma", "was"])
    both = senses_by_id(run).join(before, ["id", "lemma"], join_type="full outer")
    added = both.filter(pc.field("was").is_null())
    dropped = both.filter(pc.field("sense").is_null())
    relabelled = both.filter(pc.field("was") != pc.field("sense"))
    column = task_of(run).grouping_column
    counts = [Counter(pc.coalesce(rows[column], rows["was"]).to_pylist()) for rows in (added, dropped, relabelled)]
    most_changed = sum(counts, Counter()).most_common(_CHANGED_WORDS_SHOWN)
    words = [WordChanges(word, *(counter[word] for counter in counts)) for word, _ in most_changed]
    old_senses = {row["id"]: row["was"] for row in relabelled.sort_by("id")[:_CHANGED_ROWS_SHOWN].to_pylist()}
    examples = []
    if old_senses:
        for table in label_items(run):
            items = items_of(table.filter(pc.field("id").isin(list(old_senses))))
            examples += [(item, old_senses[item.id]) for item in items]
    return LabelChanges(len(added), len(dropped), len(relabelled), words, examples)


@dataclass(frozen=True)
class ScannedShard:
    """One shard of prepared text, analysed, with its occurrences and the tagger's decision on each."""

    reading: Reading
    places: OccurrencePositions
    decisions: Decisions
    scores: Scores  # after one sense per discourse


def scan_shards(run: RunState, tagger: Tagger, only: list[int] | None = None) -> Iterator[ScannedShard]:
    """Tag a run's shards, newest first, up to a limit on bytes and occurrences.

    `only` restricts the tagging to the words with these indices in the inventory.
    """
    bytes_read = 0
    occurrences_read = 0
    for shard in reversed(run.shards):
        text = read_prepared(run.shard_path(shard))
        reading = tagger.read(text)
        occurrences = tagger.find(reading)
        if only is not None:
            occurrences = occurrences[np.isin(occurrences.group, only)]
        advice = tagger.advise(reading, occurrences)
        scores = tagger.weigh(reading, occurrences, advice)
        decisions = tagger.decide_by(scores, reading, occurrences, advice)
        yield ScannedShard(reading, OccurrencePositions(text, occurrences), decisions, scores)
        bytes_read += shard.size
        occurrences_read += len(occurrences)
        if bytes_read >= _MAX_SCAN_BYTES or occurrences_read >= _MAX_SCAN_OCCURRENCES:
            return


def pool_of_words(run: RunState, tagger: Tagger, only: list[int] | None) -> pa.Table | None:
    """Return candidate questions from a run's newest text: uncertain occurrences, and a random sample.

    `only` restricts them to the words with these indices in the inventory.
    """
    seed = run.settings.random_seed
    return merge_pools(
        occurrence_pool(tagger, shard.reading, shard.places.occurrences, shard.decisions, seed)
        for shard in scan_shards(run, tagger, only)
    )


def with_unlisted_keywords(withheld: Sequence[WithheldWord], run: RunState, model: Model) -> list[WithheldWord]:
    """Give each word that the tagger often abstains on the keywords typical of its uses that fit no listed sense."""
    if not (withheld and run.shards and run.settings.inventory):
        return list(withheld)
    tagger = model.without_encoder().load_tagger()
    inventory = tagger.inventory
    index_of_word = {word.word: index for index, word in enumerate(withheld)}
    word_of_group = np.array([index_of_word.get(inventory.name(group), -1) for group in range(len(inventory.lemma))])
    tables = []
    for shard in islice(scan_shards(run, tagger, np.flatnonzero(word_of_group >= 0).tolist()), _KEYWORD_SHARDS):
        word = word_of_group[shard.places.occurrences.group]
        is_unlisted = shard.decisions.abstention == Abstention.NO_FIT
        stratum = 2 * word + is_unlisted
        order = np.lexsort((shard.places.ids(), stratum))
        rows = np.sort(order[rank_in_run(stratum[order]) < _KEYWORD_LINES])
        if len(rows):
            text, start, end = shard.places.in_sentences(rows)
            columns = {"text": text, "start": start, "end": end, "word": word[rows], "is_unlisted": is_unlisted[rows]}
            tables.append(pa.table(columns))
    return with_keywords(withheld, pa.concat_tables(tables), model) if tables else list(withheld)
