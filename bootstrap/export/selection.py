"""Which rows are exported, and in which split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..core.arrays import Array, rank_in_run
from ..core.errors import InputError
from ..core.hashing import from_hex, hash_pair, hash_strings, mix
from ..evidence.model_parts import INVENTORY
from ..run.folder import label_files
from ..run.state import RunState
from ..run.task import task_of
from ..tagging.labels import as_occurrences
from ..text.shards import read_parquet
from .documents import line_numbered_sources, record_keys
from .groups import Groups, group_rows
from .splits import SPLITS, TRAIN, assign_splits, explain_missed_shares

_LEFT_OUT = -1  # in place of a row's split


@dataclass(frozen=True)
class Selection:
    min_confidence: float = 0.0
    per_sense: int | None = None
    balance: bool = False
    shares: tuple[float, ...] = ()  # of the splits; none for one whole
    random_seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence {self.min_confidence}: must be from 0 to 1")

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
    """Some of the chosen rows, a label file at a time. It can be read more than once."""

    chosen: dict[str, Array]  # flags of its rows, by label file

    @property
    def rows(self) -> int:
        return sum(int(flags.sum()) for flags in self.chosen.values())

    def __iter__(self) -> Iterator[pa.Table]:
        for path, flags in self.chosen.items():
            yield read_parquet(path).filter(flags)


@dataclass(frozen=True)
class Selected:
    splits: dict[str, Split]  # by name. Without `--split`, the one name is empty
    missed_shares: str  # why the splits are far from the shares that were asked for, if they are


def _read_labels(run: RunState, path: str, with_texts: bool) -> pa.Table:
    """The columns of a label file by which rows are chosen. A class is read as the sense of a word with no name."""
    if "lemma" in task_of(run).label_schema(()).names:
        columns = ["id", "lemma", "pos", "sense", "confidence"]
        return read_parquet(path, [*columns, "text", "source", "doc_id"] if with_texts else columns)
    table = read_parquet(path)
    occurrences = as_occurrences(table).select(["id", "lemma", "pos", "sense", "confidence"])
    for name in ("text", "text_a", "text_b", "source", "source_b", "doc_id", "doc_id_b"):
        if name in table.column_names:
            occurrences = occurrences.append_column(name, table[name])
    return occurrences


def _word_keys(run: RunState, rows: pa.Table) -> Array:
    """A hash of each row's word. A user's senses are the same in every part of speech."""
    lemma = hash_strings(rows["lemma"].combine_chunks())
    if run.model().load(INVENTORY).custom:
        return lemma
    return hash_pair(lemma, hash_strings(rows["pos"].combine_chunks()))


def _sample(word: Array, sense_key: Array, lot: Array, wanted: Selection) -> Array:
    """The indices of the rows that `--per-sense` and `--balance` keep: in each sense, those with the lowest lots."""
    _, first, sense, counts = np.unique(sense_key, return_index=True, return_inverse=True, return_counts=True)
    most = np.minimum(counts, wanted.per_sense or len(sense))
    if wanted.balance:
        _, owner = np.unique(word[first], return_inverse=True)
        fewest = np.full(len(first), len(sense))
        np.minimum.at(fewest, owner, most)
        most = fewest[owner]
    order = np.lexsort((lot, sense))
    return np.sort(order[rank_in_run(sense[order]) < most[sense[order]]])


def _groups(run: RunState, rows: pa.Table) -> Groups:
    line_numbered = line_numbered_sources(run)
    first_document = record_keys(rows, line_numbered)
    if "text_a" not in rows.column_names:
        return group_rows([rows["text"]], [first_document], run.language)
    partners = pa.table({"id": rows["id"], "source": rows["source_b"], "doc_id": rows["doc_id_b"]})
    second_document = record_keys(partners, line_numbered)
    return group_rows([rows["text_a"], rows["text_b"]], [first_document, second_document], run.language)


def select_rows(run: RunState, wanted: Selection) -> Selected:
    """Choose the rows to export, and their splits."""
    paths = label_files(run)
    tables = [_read_labels(run, path, with_texts=bool(wanted.shares)) for path in paths]
    rows = pa.concat_tables(tables)
    word = _word_keys(run, rows)
    sense_key = hash_pair(word, hash_strings(rows["sense"].combine_chunks()))
    lot = hash_pair(from_hex(rows["id"].combine_chunks()), wanted.random_seed)
    confident = np.flatnonzero(rows["confidence"].to_numpy() >= wanted.min_confidence)
    chosen = confident[_sample(word[confident], sense_key[confident], lot[confident], wanted)]

    split = np.full(len(rows), _LEFT_OUT, np.int8)
    split[chosen] = TRAIN
    missed_shares = ""
    if wanted.shares and len(chosen):
        groups = _groups(run, rows.filter(split != _LEFT_OUT))
        sense = np.unique(sense_key[chosen], return_inverse=True)[1]
        # The lots are drawn again, since sampling kept the low ones.
        split[chosen] = assign_splits(groups.of_row, sense, mix(lot[chosen]), wanted.shares)
        missed_shares = explain_missed_shares(split[chosen], groups, wanted.shares, task_of(run).label_noun)

    by_file = np.split(split, np.cumsum([len(table) for table in tables])[:-1])
    splits = {}
    for number, name in enumerate(SPLITS if wanted.shares else [""]):
        if number == TRAIN or wanted.shares[number]:
            splits[name] = Split({path: own == number for path, own in zip(paths, by_file, strict=True)})
    return Selected(splits, missed_shares)
