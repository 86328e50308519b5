"""Choose the rows to export, and assign them to train, dev and test without leakage between the splits."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Floats, Ints, Mask, distinct, offsets_of, rank_in_run
from ..core.errors import InputError
from ..core.hashing import from_hex, hash_pair, hash_strings, mix
from ..evidence.model_parts import INVENTORY
from ..run.folder import label_files
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.labels import as_occurrences, with_rounded_confidence
from ..text.shards import read_parquet
from .groups import Groups, group_rows, line_numbered_sources, record_keys

SPLITS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(len(SPLITS))
_TOLERANCE = 0.25  # of a split's rows. Beyond it, and beyond one row, the split has missed its share
_LEFT_OUT = -1  # in place of a row's split


@dataclass(frozen=True)
class Selection:
    """The options of `export` that choose and split rows. Its `str` describes them for the data card."""

    min_confidence: float = 0.0
    per_sense: int | None = None
    balance: bool = False
    shares: tuple[float, ...] = ()  # of train, dev and test; empty if the rows are not split
    random_seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence {self.min_confidence}: must be from 0 to 1")

    @property
    def is_random(self) -> bool:
        """Whether rows are sampled or split, and not only filtered by their confidence."""
        return bool(self.per_sense or self.balance or self.shares)

    def __str__(self) -> str:
        parts = [
            f"Rows have a confidence of {self.min_confidence} or more." if self.min_confidence else "",
            f"A sense has at most {self.per_sense} rows." if self.per_sense else "",
            "The senses of a word have equally many rows." if self.balance else "",
            "The splits share no document, and no duplicate or near-duplicate text." if self.shares else "",
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Split:
    """The rows of one split, such as train. Iterating reads them one label file at a time, and can be repeated."""

    masks: dict[str, Mask]  # by the path of a label file: which of its rows are in the split

    @property
    def rows(self) -> int:
        return sum(int(mask.sum()) for mask in self.masks.values())

    def __iter__(self) -> Iterator[pa.Table]:
        for path, mask in self.masks.items():
            table = read_parquet(path)
            yield with_rounded_confidence(table if mask.all() else table.filter(mask))


@dataclass(frozen=True)
class Selected:
    """The rows that were chosen for an export, by split."""

    splits: dict[str, Split]  # by name. Without `--split`, the one name is empty
    missed_shares: str  # why the splits are far from the shares that were asked for, if they are


def parse_shares(written: str) -> tuple[float, ...]:
    """Parse a value of `--split`, such as "80,10,10", into shares of train, dev and test that add up to one."""
    parts = re.split("[,/:]", written)
    are_numbers = all(re.fullmatch(r"\s*\d*\.?\d+\s*", part) for part in parts)
    if len(parts) != len(SPLITS) or not are_numbers or not float(parts[TRAIN]):
        raise InputError(f"--split {written}: give the shares of train, dev and test, such as 80,10,10")
    return tuple(float(part) / sum(map(float, parts)) for part in parts)


def _read_labels(run: RunState, path: str, with_texts: bool) -> pa.Table:
    """Read the columns of a label file that choose and split rows. A class is read as a sense of the empty lemma."""
    if "lemma" in task_of(run).label_schema(()).names:
        columns = ["id", "lemma", "pos", "sense", "confidence"]
        return read_parquet(path, [*columns, "text", "source", "doc_id"] if with_texts else columns)
    table = read_parquet(path)
    occurrences = as_occurrences(table).select(["id", "lemma", "pos", "sense", "confidence"])
    for name in ("text", "text_a", "text_b", "source", "source_b", "doc_id", "doc_id_b"):
        if name in table.column_names:
            occurrences = occurrences.append_column(name, table[name])
    return occurrences


def _word_keys(run: RunState, rows: pa.Table) -> Ints:
    """Hash each row's lemma and part of speech, or only its lemma if the user defined the senses."""
    lemma = hash_strings(rows["lemma"].combine_chunks())
    if run.model().load(INVENTORY).custom:
        return lemma
    return hash_pair(lemma, hash_strings(rows["pos"].combine_chunks()))


def _sample(word: Ints, sense_key: Ints, random_key: Ints, selection: Selection) -> Ints:
    """Return the indices of the rows that `--per-sense` and `--balance` keep: each sense's lowest random keys."""
    _, first, sense, counts = np.unique(sense_key, return_index=True, return_inverse=True, return_counts=True)
    quota = np.minimum(counts, selection.per_sense or len(sense))
    if selection.balance:
        _, word_index = np.unique(word[first], return_inverse=True)
        fewest = np.full(len(first), len(sense))
        np.minimum.at(fewest, word_index, quota)
        quota = fewest[word_index]
    order = np.lexsort((random_key, sense))
    return np.sort(order[rank_in_run(sense[order]) < quota[sense[order]]])


def _leakage_groups(run: RunState, rows: pa.Table) -> Groups:
    line_numbered = line_numbered_sources(run)
    first_document = record_keys(rows, line_numbered)
    if "text_a" not in rows.column_names:
        return group_rows([rows["text"]], [first_document], run.language)
    partners = pa.table({"id": rows["id"], "source": rows["source_b"], "doc_id": rows["doc_id_b"]})
    second_document = record_keys(partners, line_numbered)
    return group_rows([rows["text_a"], rows["text_b"]], [first_document, second_document], run.language)


def _is_confident(rows: pa.Table, selection: Selection) -> Mask:
    return with_rounded_confidence(rows)["confidence"].to_numpy() >= selection.min_confidence


def select_rows(run: RunState, selection: Selection) -> Selected:
    """Filter a run's labels by confidence, sample each sense's rows, and assign them to splits."""
    paths = label_files(run)
    if not selection.is_random:
        masks = {path: _is_confident(read_parquet(path, ["confidence"]), selection) for path in paths}
        return Selected({"": Split(masks)}, "")
    tables = [_read_labels(run, path, with_texts=bool(selection.shares)) for path in paths]
    rows = pa.concat_tables(tables)
    word = _word_keys(run, rows)
    sense_key = hash_pair(word, hash_strings(rows["sense"].combine_chunks()))
    ids = from_hex(rows["id"].combine_chunks())
    # The rows of a text with several classes share its id, and equal keys would cancel in `assign_splits`.
    random_key = hash_pair(ids, selection.random_seed) ^ (sense_key * (rank_in_run(ids) > 0))
    confident = np.flatnonzero(_is_confident(rows, selection))
    chosen = confident[_sample(word[confident], sense_key[confident], random_key[confident], selection)]

    split = np.full(len(rows), _LEFT_OUT, np.int8)
    split[chosen] = TRAIN
    missed_shares = ""
    if selection.shares and len(chosen):
        groups = _leakage_groups(run, rows.filter(split != _LEFT_OUT))
        sense = np.unique(sense_key[chosen], return_inverse=True)[1]
        # The random keys are hashed again, since sampling kept the low ones.
        split[chosen] = assign_splits(groups.of_row, sense, mix(random_key[chosen]), selection.shares)
        missed_shares = _explain_missed_shares(split[chosen], groups, selection.shares, task_of(run).label_noun)

    by_file = np.split(split, np.cumsum([len(table) for table in tables])[:-1])
    splits = {}
    for number, name in enumerate(SPLITS if selection.shares else [""]):
        if number == TRAIN or selection.shares[number]:
            splits[name] = Split({path: file_split == number for path, file_split in zip(paths, by_file, strict=True)})
    return Selected(splits, missed_shares)


class _Assignment:
    """The split of each group of rows. All start in train; one may leave only if train keeps each of its senses."""

    def __init__(self, group: Ints, sense: Ints) -> None:
        sense_count = sense.max() + 1
        pair_group, self._senses = np.divmod(distinct(group.astype(np.int64) * sense_count + sense), sense_count)
        self._offsets = offsets_of(np.bincount(pair_group))  # of each group's distinct senses
        self._groups_in_train = np.bincount(self._senses)  # of each sense
        self.sizes = np.bincount(group)
        self.split = np.full(len(self.sizes), TRAIN, np.int8)
        self.rows = [len(group), 0, 0]  # of each split

    def try_move(self, group: int, split: int) -> None:
        senses = self._senses[self._offsets[group] : self._offsets[group + 1]]
        if self.split[group] != TRAIN or self._groups_in_train[senses].min() == 1:
            return
        self._groups_in_train[senses] -= 1
        self.split[group] = split
        self.rows[TRAIN] -= int(self.sizes[group])
        self.rows[split] += int(self.sizes[group])


def assign_splits(group: Ints, sense: Ints, random_key: Ints, shares: Sequence[float]) -> Ints:
    """Return each row's split, such that no group is divided and every sense has a row in train.

    `group` and `sense` number the rows' groups and senses from 0. `random_key` is a random uint64 for each row.
    """
    assignment = _Assignment(group, sense)
    group_key = np.zeros(len(assignment.sizes), np.uint64)
    np.bitwise_xor.at(group_key, group, random_key)  # unlike a minimum, this does not favour large groups
    shuffled = np.argsort(group_key, kind="stable")
    targets = [share * len(group) for share in shares]
    held_out = [split for split in (TEST, DEV) if shares[split]]

    def shortfall(split: int) -> float:
        return targets[split] - assignment.rows[split]

    if not held_out:
        return assignment.split[group]

    # Draw groups at random, for as long as they fit.
    for candidate in shuffled:
        furthest_behind = max(held_out, key=shortfall)
        if shortfall(furthest_behind) < 1:
            break
        if assignment.sizes[candidate] <= shortfall(furthest_behind):
            assignment.try_move(candidate, furthest_behind)

    # Then let a small group overshoot, if that comes nearer to the share or if the split would be empty.
    smallest_first = shuffled[np.argsort(assignment.sizes[shuffled], kind="stable")]
    for split in held_out:
        for candidate in smallest_first:
            size = assignment.sizes[candidate]
            comes_nearer = size < 2 * shortfall(split)
            fills_empty_split = not assignment.rows[split] and 2 * size <= assignment.rows[TRAIN]
            if not (comes_nearer or fills_empty_split):
                break
            assignment.try_move(candidate, split)
    return assignment.split[group]


def _percentages(shares: Floats) -> str:
    return ",".join(f"{100 * share:.3g}" for share in shares)


def _meets_shares(split: Ints, shares: Sequence[float]) -> bool:
    rows = np.bincount(split, minlength=len(SPLITS))
    targets = np.array(shares) * len(split)
    return bool((np.abs(rows - targets) <= np.maximum(_TOLERANCE * targets, 1)).all())


def _explain_missed_shares(split: Ints, groups: Groups, shares: Sequence[float], label_noun: str) -> str:
    """Return a warning that says why the splits missed their shares, or "" if they are close enough."""
    if _meets_shares(split, shares):
        return ""
    reached = np.bincount(split, minlength=len(SPLITS)) / len(split)
    missed = f"the split is {_percentages(reached)} and not {_percentages(np.array(shares))}"
    one_sense = np.zeros(len(split), np.int64)
    if _meets_shares(assign_splits(groups.of_row, one_sense, mix(np.arange(len(split))), shares), shares):
        return (
            f"{missed}: every {label_noun} keeps a row in train, with the rest of its document and any near "
            f"duplicates; grow on more text, so that each {label_noun} is in several documents"
        )
    if groups.boilerplate_documents > 2:
        excerpt = textwrap.shorten(groups.boilerplate, 80, placeholder="...")
        advice = f'{groups.boilerplate_documents:,} documents have "{excerpt}" or nearly; take it out of the corpus'
    else:
        advice = "grow on more documents (a plain file is one, unless grown with --documents)"
    return (
        f"{missed}: rows stay together if they share a document or nearly the same text, and the largest such group "
        f"has {np.bincount(groups.of_row).max():,} of the {len(split):,} rows; {advice}"
    )
