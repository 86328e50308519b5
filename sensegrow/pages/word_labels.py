"""Read a run's labels for its report: each sense's rows, its surest and least sure examples, and its keywords."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.analysis.keywords import keywords_of_contexts
from sensegrow.bootstrap.core.arrays import Ints, Mask, rank_in_run, run_offsets
from sensegrow.bootstrap.core.hashing import from_hex
from sensegrow.bootstrap.core.parts_of_speech import POS
from sensegrow.bootstrap.core.threads import map_ahead
from sensegrow.bootstrap.inventory.inventory import Inventory
from sensegrow.bootstrap.tagging.tagger import Tagger
from sensegrow.bootstrap.text.shards import read_parquet
from sensegrow.pages.concordance import Line, quotes, sides
from sensegrow.pages.details import FULL_LINES
from sensegrow.pages.sampling import confidence_keys, lines_by_key, lowest_per_key, of_commonest_words

_KEYWORD_SIDE = 70  # characters
_KEYWORDS = 6
# The rows of a sense that its keywords come from: for the `FULL_WORDS` most labelled words, and for the others.
_FULL_KEYWORD_ROWS = 384
_KEYWORD_ROWS = 24
_KEYWORD_WORDS_AT_ONCE = 1000  # bounds the memory


def _sense_numbers(paths: Sequence[str], inventory: Inventory) -> Iterator[Ints]:
    """Yield, for each label file, the inventory's index of each row's sense, or -1 for a sense that it lacks."""
    known = pc.binary_join_element_wise(inventory.lemma.take(inventory.sense_group), inventory.sense, " ")
    names_are_shared = len(pc.unique(known)) < len(known)  # a name serves two parts of speech
    for path in paths:
        table = read_parquet(path, ["lemma", "pos", "sense"])
        written = pc.binary_join_element_wise(table["lemma"], table["sense"], " ").combine_chunks()
        sense = pc.index_in(written, known).fill_null(-1).to_numpy(zero_copy_only=False, writable=True)
        if names_are_shared:
            columns = (table[column].to_pylist() for column in ("lemma", "pos", "sense"))
            for row, (lemma, pos, name) in enumerate(zip(*columns, strict=True)):
                spans = (inventory.senses(group) for group in inventory.groups(lemma, POS.index(pos)))
                candidates = (index for span in spans for index in range(span.start, span.stop))
                sense[row] = next((index for index in candidates if str(inventory.sense[index]) == name), -1)
        yield sense


def _extremes(table: pa.Table, rows: Ints, sense: Ints) -> pa.Table:
    """Quote each sense's most and least confident among the `rows` of a label file. `sense` is of those rows."""
    confidence = table["confidence"].to_numpy()[rows]
    rank = np.full(len(rows), FULL_LINES)
    for value in (confidence, 1 - confidence):
        lowest = lowest_per_key(sense, confidence_keys(value), FULL_LINES)
        rank[lowest] = np.minimum(rank[lowest], rank_in_run(sense[lowest]))
    chosen = np.flatnonzero(rank < FULL_LINES)
    quoted = quotes(table.take(rows[chosen]))
    return quoted.append_column("key", pa.array(sense[chosen])).append_column("rank", pa.array(rank[chosen]))


def _contexts(table: pa.Table, rows: Ints, sense: Ints, most: Ints) -> pa.Table:
    """Return the `sides` of a random sample of each sense's `rows` of a label file. `most` is indexed by sense."""
    chosen = lowest_per_key(sense, from_hex(table["id"].combine_chunks())[rows], most)
    spans = table.select(["text", "start", "end"]).take(rows[chosen])
    return pa.table({**sides(spans, _KEYWORD_SIDE), "key": sense[chosen]})


def _keywords_of_batch(tagger: Tagger, contexts: pa.Table, rows: Ints) -> dict[int, list[str]]:
    batch = contexts.take(rows)
    senses, sense = np.unique(batch["key"].to_numpy(), return_inverse=True)
    around = pc.binary_join_element_wise(batch["before"], batch["after"], " , ").combine_chunks()
    targets = batch["occurrence"].combine_chunks()
    group = tagger.inventory.sense_group[senses]
    keywords = keywords_of_contexts(around, targets, sense, group, tagger.lexicon, tagger.statistics.vectors, _KEYWORDS)
    return dict(zip(senses.tolist(), keywords, strict=True))


def _keywords(tagger: Tagger, samples: Sequence[pa.Table], most: Ints) -> dict[int, list[str]]:
    """Return, by sense, the words that set its contexts apart from those of its word's other senses."""
    if not any(map(len, samples)):
        return {}
    contexts = pa.concat_tables(samples).combine_chunks()
    sense = contexts["key"].to_numpy()
    rows = lowest_per_key(sense, np.arange(len(sense)), most)
    word_offsets = run_offsets(tagger.inventory.sense_group[sense[rows]])
    batches = np.split(rows, word_offsets[_KEYWORD_WORDS_AT_ONCE:-1:_KEYWORD_WORDS_AT_ONCE])
    keywords: dict[int, list[str]] = {}
    for of_batch in map_ahead(partial(_keywords_of_batch, tagger, contexts), batches):
        keywords |= of_batch
    return keywords


@dataclass(frozen=True)
class WordLabels:
    """What a report shows of the labels of a run of words."""

    rows: Ints  # (senses,) counts
    keywords: dict[int, list[str]]  # of each sense that has rows
    # Quotes, whose `key` is their sense. `rank` counts from the sense's surest or least sure row, whichever is nearer.
    extremes: list[pa.Table]
    by_round: list[pa.Table]  # the `round`, `sense` and `confidence` of the rows; empty if all the words are wanted

    @staticmethod
    def read(paths: Sequence[str], tagger: Tagger, wanted: Mask) -> "WordLabels":
        """Count and sample the rows of these label files. `wanted` is a mask of the inventory's words."""
        inventory = tagger.inventory
        is_wanted = np.append(wanted[inventory.sense_group], False)  # the last is for an unknown sense
        file_senses = list(_sense_numbers(paths, inventory))
        counts = np.zeros(len(inventory.sense), np.int64)
        for sense in file_senses:
            counts += np.bincount(sense[is_wanted[sense]], minlength=len(counts))
        most = np.where(of_commonest_words(inventory, counts, wanted), _FULL_KEYWORD_ROWS, _KEYWORD_ROWS)
        extremes = []
        contexts = []
        by_round = []
        for path, sense in zip(paths, file_senses, strict=True):
            table = read_parquet(path, ["id", "text", "start", "end", "confidence"])
            rows = np.flatnonzero(is_wanted[sense])
            extremes.append(_extremes(table, rows, sense[rows]))
            contexts.append(_contexts(table, rows, sense[rows], most))
            if not wanted.all():
                by_round.append(read_parquet(path, ["round", "sense", "confidence"]).take(rows))
        return WordLabels(counts, _keywords(tagger, contexts, most), extremes, by_round)

    def lines(self, most: Ints, with_ids: bool) -> dict[int, list[Line]]:
        """Return, by sense, its `most[sense]` surest and as many least sure rows of each label file."""
        quoted = (table.filter(table["rank"].to_numpy() < most[table["key"].to_numpy()]) for table in self.extremes)
        return lines_by_key(quoted, with_ids)
