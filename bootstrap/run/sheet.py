"""`review.csv` in a run of whole texts: the doubtful ones, for a person to label. Whatever they add to it stays."""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..core.errors import InputError
from ..core.hashing import hash_text
from ..corpus.delimited import TITLE_ROWS, header_index
from ..corpus.records import column_name
from ..corpus.tables import read_cells
from ..inventory.verdicts import Item, sides_of
from ..storage import files
from ..storage.sheets import csv_bytes

SHEET = "review.csv"
_ABOUT = ("label", "suggested", "confidence")
TEXT_COLUMNS = ("text", "text_a", "text_b")
# A row's key, by which the run knows it whatever a spreadsheet does to its text. A star says that it had a label.
_ROW_ID = "sensegrow_row"
_WRITTEN_ID = re.compile(r"r([0-9a-f]{16})(\*?)")
_OWN = (*_ABOUT, *TEXT_COLUMNS, _ROW_ID)


def text_key(sides: Sequence[str]) -> str:
    """A hash of a text or a pair, whatever its case, spacing and line ends."""
    plain = "\0".join(" ".join(side.casefold().split()) for side in sides)
    return f"{hash_text(plain):016x}"


@dataclass(frozen=True)
class SheetRow:
    number: int  # as a spreadsheet counts; 0 for a new row
    own: dict[str, str]  # its cells in the columns that the run writes
    notes: dict[int, str] = field(default_factory=dict)  # its other cells that are filled, by place

    @property
    def label(self) -> str:
        return self.own.get("label", "").strip()

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """Its text, or the two of its pair."""
        return tuple(filter(None, (self.own.get(name, "").strip() for name in TEXT_COLUMNS)))

    @cached_property
    def _written_id(self) -> re.Match[str] | None:
        return _WRITTEN_ID.fullmatch(self.own.get(_ROW_ID, "").strip())

    @cached_property
    def key(self) -> str:
        """The `text_key` of its text as the run wrote it; or as it stands, in a row that a person added."""
        return self._written_id[1] if self._written_id else text_key(self.sides)

    @property
    def is_emptied(self) -> bool:
        """Whether it has no label, but had one when the run wrote it. In an older copy of the sheet it had none."""
        return not self.label and bool(self._written_id and self._written_id[2])

    def with_id(self) -> "SheetRow":
        """The row as the run writes it."""
        if not self.sides:
            return self
        return replace(self, own=self.own | {_ROW_ID: f"r{self.key}{'*' if self.label else ''}"})


@dataclass(frozen=True)
class Sheet:
    path: str
    title: Sequence[Sequence[str]] = ()  # the rows above the header
    header: Sequence[str] = ()
    rows: Sequence[SheetRow] = ()

    def with_waiting(self, items: Iterable[Item], texts: Sequence[str]) -> "Sheet":
        """The rows that a person has written in, and then these items. `texts` names the columns of text."""
        rows = [row for row in self.rows if row.label or row.notes]
        shown = {row.key for row in rows}
        for item in items:
            cells = "", item.sense, f"{item.confidence:.2f}", *sides_of(item)
            row = SheetRow(0, dict(zip((*_ABOUT, *texts), cells, strict=True)))
            if row.key not in shown:
                rows.append(row)
        header = self._full_header()
        header += [name for name in (*_ABOUT, *texts, _ROW_ID) if name not in map(column_name, self.header)]
        return replace(self, header=header, rows=[row.with_id() for row in rows])

    def _full_header(self) -> list[str]:
        """The header, with an empty name for each column beyond it that holds a note."""
        width = max([len(self.header), *(place + 1 for row in self.rows for place in row.notes)])
        return [*self.header, *[""] * (width - len(self.header))]

    def write(self) -> None:
        header = self._full_header()
        names = list(map(column_name, header))
        rows = [[row.own.get(name, row.notes.get(place, "")) for place, name in enumerate(names)] for row in self.rows]
        files.write(self.path, codecs.BOM_UTF8 + csv_bytes([*self.title, header, *rows]))


def _row(number: int, cells: Sequence[str], names: Sequence[str]) -> SheetRow:
    row = SheetRow(number, {})
    for place, cell in enumerate(cells):
        if place < len(names) and names[place] in _OWN:
            row.own[names[place]] = cell
        elif cell.strip():
            row.notes[place] = cell
    return row


def _without_copied_ids(rows: Sequence[SheetRow]) -> list[SheetRow]:
    """A person may copy a row, id and all, to add a text of their own. The id is that of the row with its text."""
    intact = {row.key for row in rows if row.key == text_key(row.sides)}
    distinct = []
    texts: dict[str, str] = {}  # of the first row with each id
    for row in rows:
        own = text_key(row.sides)
        is_owner = own == row.key or (row.key not in intact and texts.setdefault(row.key, own) == own)
        distinct.append(row if is_owner else replace(row, own=row.own | {_ROW_ID: ""}))
    return distinct


def _check_header(path: str, names: Sequence[str]) -> None:
    if "label" not in names or not set(names) & set(TEXT_COLUMNS):
        raise InputError(f'{path}: its header needs the columns "label" and "text"; mend it, or move the file away')
    for name in _OWN:
        if names.count(name) > 1:
            raise InputError(f'{path}: two columns are named "{name}"; rename one')


def read_sheet(folder: str) -> Sheet:
    """The run's sheet with every cell that is filled; an empty one if there is no such file."""
    path = files.join(folder, SHEET)
    filled = read_cells(path, _OWN) if files.exists(path) else []
    if not filled:
        return Sheet(path)
    at = header_index(filled[:TITLE_ROWS], _OWN)
    title = [cells for _, cells in filled[:at]]
    header = filled[at][1]
    names = list(map(column_name, header))
    _check_header(path, names)
    body = [_row(number, cells, names) for number, cells in filled[at + 1 :] if list(map(column_name, cells)) != names]
    return Sheet(path, title, header, _without_copied_ids(body))
