"""The inventories in an induced run that a person has edited. Their examples are sentences of the corpus."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...corpus.delimited import TITLE_ROWS, header_index
from ...corpus.records import column_name
from ...corpus.tables import read_cells
from ...run.state import RunState
from ...storage import files
from ...storage.sheets import csv_bytes
from ...text.prepared import Prepared
from .stored import inventory_table, load_words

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
