"""The population of an audit: every row that `tag` gives for a run's corpus, or every row of its `labels/`.

One pass keeps counts of all the rows, and the text of only a bounded random subsample, so memory does not grow with
the corpus.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, to_numpy_mask
from ..core.errors import InputError
from ..core.hashing import from_hex, hash_pair
from ..core.machine import cores
from ..core.parts_of_speech import POS
from ..core.threads import ONE_BLAS_THREAD, map_ahead
from ..inventory.inventory import ANY_POS, Inventory
from ..inventory.verdicts import ITEM_COLUMNS
from ..run.folder import label_files
from ..run.manifest import Shard
from ..run.state import RunState
from ..tagging.labeller import CorpusLabeller
from ..tagging.labels import as_occurrences, decode_dictionaries
from ..text.shards import read_parquet, read_prepared
from .groups import Grouping
from .strata import CONFIDENCE_STEPS, NO_SENSE, Strata

_SUBSAMPLE = 50_000  # rows whose text is kept
_MAX_GROUPS = 500
BY_PEOPLE = pa.array(["seed", "review"])  # the origins of the rows that are taken to be right
_STRATUM = ["lemma", "pos", "sense", "group"]
_SUMS = ["rows", "given", "confidence"]


@dataclass(frozen=True)
class Population:
    """Counts of all the rows of an audit, and a simple random subsample of the machine-made ones to draw from."""

    strata: Strata
    groups: list[str]  # the values of the field of `--by`, in order; one empty value without it
    by_confidence: Ints  # (CONFIDENCE_STEPS + 1,) how many machine-made rows with a sense have each confidence
    subsample: pa.Table  # the columns of `Item`, and the indices `word`, `label` and `group`; in random order


def tagged_tables(run: RunState, labeller: CorpusLabeller, advance: Callable[[int], None]) -> Iterator[pa.Table]:
    """Tag a run's prepared text on all cores, and yield each shard's rows. `advance` is told how many are done."""

    def label(shard: Shard) -> pa.Table:
        with ONE_BLAS_THREAD:
            return labeller.label(read_prepared(run.shard_path(shard)), run.settings.corpus.keep).table

    labeller.warm()
    for done, table in enumerate(map_ahead(label, run.shards, cores()), 1):
        yield table
        advance(done)


def label_tables(run: RunState) -> Iterator[pa.Table]:
    """Yield the rows of each file of a run's `labels/`."""
    return map(read_parquet, label_files(run))


def _summed(counts: list[pa.Table]) -> pa.Table:
    """Add up the rows of tables of counts that are of the same stratum."""
    sums = pa.concat_tables(counts).group_by(_STRATUM, use_threads=False).aggregate([(name, "sum") for name in _SUMS])
    return pa.table({name: sums[name] for name in _STRATUM} | {name: sums[f"{name}_sum"] for name in _SUMS})


def _group_order(value: str) -> tuple[bool, int, str]:
    """Sort whole numbers, such as years, by their size, and before any other value."""
    is_number = value.isdecimal() and len(value) < 20
    return not is_number, int(value) if is_number else 0, value


class _Census:
    """Counts tables of rows by stratum, and keeps those with the lowest random keys."""

    def __init__(self, salt: int) -> None:
        self.counts: list[pa.Table] = []
        self.by_confidence = np.zeros(CONFIDENCE_STEPS + 1, np.int64)
        self.subsample: pa.Table | None = None
        self._salt = salt
        self._highest_key = np.uint64(2**64 - 1)  # that may still enter the subsample

    def add(self, rows: pa.Table) -> None:
        is_given = to_numpy_mask(pc.is_in(rows["origin"], BY_PEOPLE).combine_chunks())
        steps = np.rint(rows["confidence"].to_numpy() * CONFIDENCE_STEPS).astype(np.int64)
        is_labelled = ~is_given & to_numpy_mask(rows["sense"].is_valid().combine_chunks())
        self.by_confidence += np.bincount(steps[is_labelled], minlength=len(self.by_confidence))

        sums = {
            "rows": (~is_given).astype(np.int64),
            "given": is_given.astype(np.int64),
            "confidence": steps * ~is_given,
        }
        counts = decode_dictionaries(_summed([pa.table({name: rows[name] for name in _STRATUM} | sums)]))
        self.counts = [_summed([*self.counts, counts])]

        keys = hash_pair(from_hex(rows["id"].combine_chunks()), self._salt)
        entering = np.flatnonzero(~is_given & (keys <= self._highest_key))
        entering = entering[np.argsort(keys[entering])[:_SUBSAMPLE]]
        new = decode_dictionaries(rows.select([*ITEM_COLUMNS, "group"]).take(entering))
        new = new.append_column("key", pa.array(keys[entering]))
        merged = new if self.subsample is None else pa.concat_tables([self.subsample, new])
        self.subsample = merged.take(pc.sort_indices(merged["key"])[:_SUBSAMPLE])
        if len(self.subsample) == _SUBSAMPLE:
            self._highest_key = np.uint64(self.subsample["key"][-1].as_py())


def _numbered(rows: pa.Table, inventory: Inventory, groups: list[str]) -> tuple[Ints, Ints, Ints]:
    """Return the index of each row's word and sense in the inventory, and of its group in `groups`."""

    @cache
    def word_of(lemma: str, pos: str) -> int:
        return inventory.groups(lemma, POS.index(pos))[0] if len(inventory.lemma) > 1 else 0

    @cache
    def senses_of(word: int) -> dict[str | None, int]:
        senses = inventory.senses(word)
        return {name: senses.start + offset for offset, name in enumerate(inventory.sense[senses].to_pylist())}

    words = list(map(word_of, rows["lemma"].to_pylist(), rows["pos"].to_pylist()))
    senses = zip(words, rows["sense"].to_pylist(), strict=True)
    labels = [senses_of(word).get(sense, NO_SENSE) for word, sense in senses]
    group = pc.index_in(rows["group"], pa.array(groups, pa.string())).to_numpy()
    return np.array(words, np.int64), np.array(labels, np.int64), group.astype(np.int64)


def _of_words(rows: pa.Table, inventory: Inventory, words: Collection[int]) -> pa.Table:
    """Keep the rows of some of the inventory's words."""
    wanted = [
        f"{inventory.lemma[word]} {pos}"
        for word in words
        for number, pos in enumerate(POS)
        if inventory.pos[word] in (number, ANY_POS)
    ]
    lemma_and_pos = pc.binary_join_element_wise(rows["lemma"].cast(pa.string()), rows["pos"].cast(pa.string()), " ")
    return rows.filter(pc.is_in(lemma_and_pos, pa.array(wanted)))


def survey(
    tables: Iterable[pa.Table], inventory: Inventory, words: Collection[int], grouping: Grouping, salt: int
) -> Population | None:
    """Count and subsample tables of labels, or return None if they have no machine-made row.

    With `words`, which are indices into the inventory, only their rows count. `salt` seeds the subsample.
    """
    census = _Census(salt)
    groups: set[str] = set()
    for table in tables:
        rows = as_occurrences(table).append_column("group", grouping.values(table))
        if words:
            rows = _of_words(rows, inventory, words)
        groups.update(rows["group"].unique().to_pylist())
        if len(groups) > _MAX_GROUPS:
            raise InputError(
                f"--by {grouping.field}: it has more than {_MAX_GROUPS} values; give a coarser field, such as a year"
            )
        if len(rows):
            census.add(rows.combine_chunks())
    if not census.subsample:
        return None

    ordered_groups = sorted(groups, key=_group_order)
    (counts,) = census.counts
    strata = Strata(
        *_numbered(counts, inventory, ordered_groups),
        rows=counts["rows"].to_numpy(),
        given=counts["given"].to_numpy(),
        confidence=counts["confidence"].to_numpy() / CONFIDENCE_STEPS,
    )
    word, label, group = _numbered(census.subsample, inventory, ordered_groups)
    columns = {name: census.subsample[name] for name in ITEM_COLUMNS}
    columns["sense"] = columns["sense"].fill_null("")
    subsample = pa.table(columns | {"word": word, "label": label, "group": group})
    return Population(strata, ordered_groups, census.by_confidence, subsample)
