"""Which rows are exported, and in which split."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensegrow.bootstrap.core.arrays import Array, flags, rank_in_run
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import chain, from_hex, hash_strings, unmix
from sensegrow.bootstrap.corpus.records import named_format
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.tagging.labels import as_occurrences
from sensegrow.bootstrap.text.shards import read_parquet

SPLITS = ("train", "dev", "test")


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
            "The splits share no document." if self.shares else "",
        ]
        return " ".join(filter(None, parts))


def parse_shares(written: str) -> tuple[float, ...]:
    parts = re.split("[,/:]", written)
    if (
        len(parts) != len(SPLITS)
        or not all(re.fullmatch(r"\s*\d*\.?\d+\s*", each) for each in parts)
        or not float(parts[0])
    ):
        raise InputError(f"--split {written}: give the shares of train, dev and test, such as 80,10,10")
    return tuple(float(each) / sum(map(float, parts)) for each in parts)


def document_keys(table: pa.Table) -> Array:
    """A key for each row, equal for the rows of one document."""
    source, doc_id = (table[name].combine_chunks() for name in ("source", "doc_id"))
    coded = source.fill_null("").dictionary_encode()
    records = np.array([named_format(each) is not None for each in coded.dictionary.to_pylist()], bool)
    named = chain(hash_strings(coded.dictionary)[coded.indices.to_numpy()], hash_strings(doc_id.fill_null("")))
    # A record with no id is known by its rows' ids, which mix its hash plus a small number.
    by_content = unmix(from_hex(table["id"].combine_chunks())) >> np.uint64(32)
    return np.where(flags(doc_id.is_null()) & records[coded.indices.to_numpy()], by_content, named)


def _chosen(run: RunFolder, wanted: Selection) -> list[Array]:
    """Flags of the rows to export, for each label file. Only their ids and senses are in memory at once."""
    columns = ["id", "lemma", "pos", "sense", "confidence"]
    tables = [
        as_occurrences(read_parquet(path)).select(columns) if run.traits.labels_texts else read_parquet(path, columns)
        for path in run.label_files()
    ]
    rows = pa.concat_tables(tables)
    lemma, pos, name = (rows[each].combine_chunks() for each in ("lemma", "pos", "sense"))
    word = hash_strings(lemma) if run.model().load_inventory().custom else chain(hash_strings(lemma), hash_strings(pos))
    kept = np.flatnonzero(rows["confidence"].to_numpy() >= wanted.min_confidence)
    _, first, sense, counts = np.unique(
        chain(word, hash_strings(name))[kept], return_index=True, return_inverse=True, return_counts=True
    )
    most = np.minimum(counts, wanted.per_sense or len(rows))
    if wanted.balance:
        _, owner = np.unique(word[kept[first]], return_inverse=True)
        np.minimum.at(fewest := np.full(len(first), len(rows)), owner, most)
        most = fewest[owner]
    order = np.lexsort((chain(from_hex(rows["id"].combine_chunks())[kept], wanted.random_seed), sense))
    chosen = np.zeros(len(rows), bool)
    chosen[kept[order[rank_in_run(sense[order]) < most[sense[order]]]]] = True
    return np.split(chosen, np.cumsum([len(each) for each in tables])[:-1])


@dataclass
class Split:
    """Some of the chosen rows, a label file at a time. It can be read more than once."""

    chosen: dict[str, Array]  # by label file
    wanted: Selection
    number: int
    rows: int = 0  # once it has been read

    def __iter__(self) -> Iterator[pa.Table]:
        self.rows, edges = 0, np.cumsum(self.wanted.shares)[:-1]
        for path, own in self.chosen.items():
            table = read_parquet(path).filter(own)
            chance = chain(document_keys(table), self.wanted.random_seed) / 2.0**64
            table = table.filter(pc.equal(np.searchsorted(edges, chance, side="right"), self.number))
            self.rows += len(table)
            yield table


def select_rows(run: RunFolder, wanted: Selection) -> dict[str, Split]:
    """The rows to export, by the name of their split. With no splits, the one name is empty."""
    chosen = dict(zip(run.label_files(), _chosen(run, wanted), strict=True))
    return {
        name: Split(chosen, wanted, at)
        for at, name in enumerate(SPLITS if wanted.shares else [""])
        if not wanted.shares or wanted.shares[at]
    }
