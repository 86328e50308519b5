"""What induction found, as a run stores it.

A run's induced senses, and the `inventory.csv` that shows them.

The inventories in an induced run that a person has edited. Their examples are sentences of the corpus.
"""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...corpus.delimited import TITLE_ROWS, header_index
from ...corpus.records import column_name
from ...corpus.tables import read_cells
from ...inventory.instances import Gold
from ...inventory.table import CLUSTER
from ...run.state import RunState
from ...storage import bundles, files
from ...storage.sheets import csv_bytes
from ...text.prepared import Prepared


@dataclass(frozen=True)
class Snippet:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Nearest:
    """The WordNet sense that is nearest to a cluster."""

    key: str
    definition: str
    cosine: float


@dataclass(frozen=True)
class InducedSense:
    name: str
    words: list[str] = field(default_factory=list)  # its keywords, the best first
    typical: list[Snippet] = field(default_factory=list)
    nearest: Nearest | None = None  # None for a sense that is new
    rows: int = 0
    substitutes: list[str] = field(default_factory=list)  # what could stand in the word's place, the best first

    @property
    def naming_words(self) -> list[str]:
        """The words that it is named by."""
        return self.substitutes or self.words

    @property
    def definition(self) -> str:
        return ", ".join(dict.fromkeys([*self.substitutes, *self.words]))


@dataclass(frozen=True)
class Point:
    """A sampled context on the word's map, which runs from 0 to 1."""

    x: float
    y: float
    sense: int
    snippet: Snippet


@dataclass(frozen=True)
class InducedWord:
    lemma: str
    pos: str  # empty for any
    forms: list[str]  # empty for the lemma's inflections
    senses: list[InducedSense]
    points: list[Point] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.lemma}.{self.pos}" if self.pos else self.lemma

    @property
    def rows(self) -> int:
        return sum(sense.rows for sense in self.senses)


# Keys of `RunFolder.stored`.
SENSES = "induced_senses"
NEW_SENSES = "clustered_senses"  # between clustering and assigning, before they have rows
EXAMPLES = "induced_examples"
NETWORK = "induced_network"
INPUTS = (EXAMPLES, NETWORK)
_HEADER = "lemma", "pos", "sense", "share", "nearest_wordnet", "definition", "cues", "examples", "forms", CLUSTER
_CUES = 3


def load_words(run: RunState) -> list[InducedWord]:
    return run.load_stored(SENSES, list[InducedWord]) if SENSES in run.stored else []


def load_examples(run: RunState) -> Gold | None:
    return run.load_stored(EXAMPLES, Gold) if EXAMPLES in run.stored else None


def with_examples(run: RunState, examples: Gold) -> RunState:
    """Store the marked occurrences of `--examples` in the run."""
    name = bundles.store_file(msgspec.json.encode(examples), run.path("models"), "examples", "json")
    return run.with_stored_file(EXAMPLES, name)


def store_words(run: RunState, words: Sequence[InducedWord]) -> str:
    """Write induced senses to the run's `models/`, and return the name of their file."""
    return bundles.store_file(msgspec.json.encode(words), run.path("models"), "senses", "json")


def inventory_table(words: Sequence[InducedWord], has_dictionary: bool) -> bytes:
    unmatched = "new" if has_dictionary else ""
    rows = [
        (
            word.lemma,
            word.pos,
            sense.name,
            f"{sense.rows / word.rows:.3f}",
            f"{sense.nearest.key} {sense.nearest.definition}" if sense.nearest else unmatched,
            sense.definition,
            "|".join(sense.words[:_CUES]),
            "|".join(" ".join(each.text.replace("|", " ").split()) for each in sense.typical),
            "|".join(word.forms),
            number,
        )
        for word in words
        for number, sense in enumerate(word.senses if word.rows else (), 1)
    ]
    return csv_bytes([_HEADER, *rows])


def publish_inventory(run: RunState, earlier: bytes, table: bytes) -> str:
    """Write the inventory, and give its path. A table that the user has edited stays; the new one goes beside it."""
    names = itertools.chain(
        ["inventory.csv", "inventory.new.csv"], (f"inventory.new{at}.csv" for at in itertools.count(2))
    )
    paths = map(run.path, names)
    path = next(path for path in paths if not files.exists(path) or files.read(path).to_pybytes() in (earlier, table))
    files.write(path, table)
    return path


_NAME = re.compile(r"inventory(\.new\d*)?\.csv")
_COLUMNS = ("lemma", "sense", "examples")


def _bare(sentences: pa.Array) -> pa.Array:
    """The sentences without case, spacing or bars, which a cell of examples does not keep."""
    return pc.utf8_lower(pc.replace_substring_regex(sentences.cast(pa.string()), r"[\pZ\pC|]+", ""))


def examples_in(text: Prepared, examples: Sequence[str]) -> list[str]:
    """Those of the examples that are sentences of the text."""
    sentences = text.sentence_texts(np.arange(len(text.sentence_offsets) - 1))
    cells = pa.array(examples, pa.string())
    found: list[str] = cells.filter(pc.is_in(_bare(cells), _bare(sentences))).to_pylist()
    return found


@dataclass(frozen=True)
class EditedTable:
    path: str
    rows: list[list[str]]
    header: int  # its place among the rows
    column: int  # of the examples

    def _cells(self) -> list[list[str]]:
        """The rows that reach the column of examples."""
        return [row for row in self.rows[self.header + 1 :] if len(row) > self.column]

    def examples(self) -> set[str]:
        return {example.strip() for row in self._cells() for example in row[self.column].split("|")} - {""}

    def remove(self, examples: Collection[str]) -> None:
        """Write the table without these examples, if it has any of them."""
        if self.examples().isdisjoint(examples):
            return
        for row in self._cells():
            row[self.column] = "|".join(own for own in row[self.column].split("|") if own.strip() not in examples)
        files.write(self.path, csv_bytes(self.rows))


def edited_tables(run: RunState) -> list[EditedTable]:
    """Those that have examples. The table that the run wrote last is not among them: clustering writes it anew."""
    unedited = inventory_table(load_words(run), run.has_dictionary)
    tables = []
    for path in map(run.path, filter(_NAME.fullmatch, files.names(run.folder))):
        if files.read(path).to_pybytes() == unedited or not (rows := read_cells(path, _COLUMNS)):
            continue
        header = header_index(rows[:TITLE_ROWS], _COLUMNS)
        names = list(map(column_name, rows[header][1]))
        if "examples" in names:
            tables.append(EditedTable(path, [cells for _, cells in rows], header, names.index("examples")))
    return tables
