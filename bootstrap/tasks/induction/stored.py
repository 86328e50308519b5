"""The induced senses as a run stores them, and the `inventory.csv` that shows them.

A person may edit that table. The run then leaves it alone, except to remove examples that quote forgotten text.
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

# Keys of `RunState.stored`.
SENSES = "induced_senses"
NEW_SENSES = "clustered_senses"  # between clustering and assigning, before they have rows
EXAMPLES = "induced_examples"
NETWORK = "induced_network"
INPUTS = (EXAMPLES, NETWORK)

_TABLE_NAME = re.compile(r"inventory(\.new\d*)?\.csv")
_HEADER = "lemma", "pos", "sense", "share", "nearest_wordnet", "definition", "cues", "examples", "forms", CLUSTER
_COLUMNS = ("lemma", "sense", "examples")  # by which the header of an edited table is found
_CUES = 3  # keywords of a sense that the table gives as cues


@dataclass(frozen=True)
class Snippet:
    """A sentence in which `text[start:end]` is the target word."""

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
    """One cluster of a word's contexts, with the words and sentences that describe it."""

    name: str
    words: list[str] = field(default_factory=list)  # its keywords, the best first
    typical: list[Snippet] = field(default_factory=list)
    nearest: Nearest | None = None  # None for a sense that is new
    rows: int = 0
    substitutes: list[str] = field(default_factory=list)  # what could stand in the word's place, the best first

    @property
    def naming_words(self) -> list[str]:
        """The words that the sense's name is chosen from."""
        return self.substitutes or self.words

    @property
    def definition(self) -> str:
        return ", ".join(dict.fromkeys([*self.substitutes, *self.words]))


@dataclass(frozen=True)
class Point:
    """A sampled context on a word's two-dimensional map, with coordinates from 0 to 1."""

    x: float
    y: float
    sense: int
    snippet: Snippet


@dataclass(frozen=True)
class InducedWord:
    """A target word with the senses that clustering found for it."""

    lemma: str
    pos: str  # empty for any
    forms: list[str]  # empty for the lemma's inflections
    senses: list[InducedSense]
    points: list[Point] = field(default_factory=list)
    has_true_map: bool = False  # earlier releases pulled each point towards the centre of its cluster

    @property
    def name(self) -> str:
        return f"{self.lemma}.{self.pos}" if self.pos else self.lemma

    @property
    def rows(self) -> int:
        return sum(sense.rows for sense in self.senses)


def load_words(run: RunState) -> list[InducedWord]:
    """Load a run's induced words, or none if it has not finished clustering and labelling."""
    return run.load_stored(SENSES, list[InducedWord]) if SENSES in run.stored else []


def load_examples(run: RunState) -> Gold | None:
    """Load the marked occurrences of `--examples`, if the run has any."""
    return run.load_stored(EXAMPLES, Gold) if EXAMPLES in run.stored else None


def with_examples(run: RunState, examples: Gold) -> RunState:
    """Store the marked occurrences of `--examples` in the run."""
    name = bundles.store_file(msgspec.json.encode(examples), run.path("models"), "examples", "json")
    return run.with_stored_file(EXAMPLES, name)


def store_words(run: RunState, words: Sequence[InducedWord]) -> str:
    """Write induced senses to the run's `models/`, and return the name of their file."""
    return bundles.store_file(msgspec.json.encode(words), run.path("models"), "senses", "json")


def inventory_table(words: Sequence[InducedWord], has_dictionary: bool) -> bytes:
    """Format induced senses as the bytes of `inventory.csv`, leaving out words that have no rows."""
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
            "|".join(" ".join(snippet.text.replace("|", " ").split()) for snippet in sense.typical),
            "|".join(word.forms),
            number,
        )
        for word in words
        for number, sense in enumerate(word.senses if word.rows else (), 1)
    ]
    return csv_bytes([_HEADER, *rows])


def publish_inventory(run: RunState, earlier: bytes, table: bytes) -> str:
    """Write `table` to `inventory.csv`, or to a new file beside it if the user has edited it. Return the path.

    `earlier` is the content that the run wrote last: a file that still equals it is not edited.
    """
    names = itertools.chain(
        ["inventory.csv", "inventory.new.csv"], (f"inventory.new{number}.csv" for number in itertools.count(2))
    )
    paths = map(run.path, names)
    path = next(path for path in paths if not files.exists(path) or files.read(path).to_pybytes() in (earlier, table))
    files.write(path, table)
    return path


def _normalised(sentences: pa.Array) -> pa.Array:
    """Lowercase sentences and strip their spacing and bars, which a cell of examples does not keep."""
    return pc.utf8_lower(pc.replace_substring_regex(sentences.cast(pa.string()), r"[\pZ\pC|]+", ""))


def examples_in(text: Prepared, examples: Sequence[str]) -> list[str]:
    """Return those of the examples that are sentences of the text, ignoring case and spacing."""
    sentences = text.sentence_texts(np.arange(len(text.sentence_offsets) - 1))
    cells = pa.array(examples, pa.string())
    matches: list[str] = cells.filter(pc.is_in(_normalised(cells), _normalised(sentences))).to_pylist()
    return matches


@dataclass(frozen=True)
class EditedTable:
    """An inventory table in an induced run's folder that a person has edited."""

    path: str
    rows: list[list[str]]
    header: int  # the index of the header row
    column: int  # of the examples

    def _example_rows(self) -> list[list[str]]:
        return [row for row in self.rows[self.header + 1 :] if len(row) > self.column]

    def examples(self) -> set[str]:
        return {example.strip() for row in self._example_rows() for example in row[self.column].split("|")} - {""}

    def remove(self, examples: Collection[str]) -> None:
        """Rewrite the table without these examples, if it has any of them."""
        if self.examples().isdisjoint(examples):
            return
        for row in self._example_rows():
            row[self.column] = "|".join(
                example for example in row[self.column].split("|") if example.strip() not in examples
            )
        files.write(self.path, csv_bytes(self.rows))


def edited_tables(run: RunState) -> list[EditedTable]:
    """Find the run's inventory tables that have a column of examples, except the one that it wrote last."""
    unedited = inventory_table(load_words(run), run.has_dictionary)
    tables = []
    for path in map(run.path, filter(_TABLE_NAME.fullmatch, files.names(run.folder))):
        if files.read(path).to_pybytes() == unedited:  # clustering writes this one anew
            continue
        rows = read_cells(path, _COLUMNS)
        if not rows:
            continue
        header = header_index(rows[:TITLE_ROWS], _COLUMNS)
        names = list(map(column_name, rows[header][1]))
        if "examples" in names:
            tables.append(EditedTable(path, [cells for _, cells in rows], header, names.index("examples")))
    return tables
