"""Read and write the *sheet*: `review.csv`, which lists a text classification run's uncertain texts for labelling.

Whatever a person adds to it stays. The labels that they write become stored review decisions, and the run remembers
which texts of the corpus its rows show.
"""

import codecs
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..core.errors import InputError
from ..core.hashing import hash_text
from ..corpus.delimited import TITLE_ROWS, header_index
from ..corpus.records import column_name
from ..corpus.tables import read_cells
from ..inventory import verdicts
from ..inventory.verdicts import BETWEEN_SIDES, Item, SheetEntry, Verdict, sides_of, text_ids
from ..storage import files
from ..storage.sheets import csv_bytes
from .state import RunState

SHEET = "review.csv"
_LABEL_COLUMNS = ("label", "suggested", "confidence")
TEXT_COLUMNS = ("text", "text_a", "text_b")
# A row's key, by which the run knows it whatever a spreadsheet does to its text. A star says that it had a label.
_ROW_ID = "sensegrow_row"
_WRITTEN_ID = re.compile(r"r([0-9a-f]{16})(\*?)")
_RUN_COLUMNS = (*_LABEL_COLUMNS, *TEXT_COLUMNS, _ROW_ID)

# Keys of `RunState.stored`.
_SHOWN = "shown"
_FORMAT_2_LABELS = "sheet"  # the label and the texts of each row that a run of format 2 had read
_REMEMBERED = 10_000  # rows of earlier sheets, since a person may bring back an old copy
_COMPARED_CHARACTERS = 300  # of a cell and of the text that the run wrote there
_MIN_SIMILARITY = 0.8  # the share of those that must match

Shown = dict[str, tuple[str, ...]]  # the `text_ids` of each row that the run has written, by its key; the newest last


def text_key(sides: Sequence[str]) -> str:
    """Hash a text or a pair of texts, ignoring case, spacing and line ends."""
    plain = "\0".join(" ".join(side.casefold().split()) for side in sides)
    return f"{hash_text(plain):016x}"


@dataclass(frozen=True)
class SheetRow:
    """One row of `review.csv`."""

    number: int  # as a spreadsheet counts; 0 for a new row
    cells: dict[str, str]  # its cells in the columns that the run writes
    notes: dict[int, str] = field(default_factory=dict)  # its other cells that are filled, by column index

    @property
    def label(self) -> str:
        return self.cells.get("label", "").strip()

    @cached_property
    def sides(self) -> tuple[str, ...]:
        """The row's text, or the two texts of its pair."""
        return tuple(filter(None, (self.cells.get(name, "").strip() for name in TEXT_COLUMNS)))

    @cached_property
    def _written_id(self) -> re.Match[str] | None:
        return _WRITTEN_ID.fullmatch(self.cells.get(_ROW_ID, "").strip())

    @cached_property
    def key(self) -> str:
        """The hash that identifies the row: of its text as the run wrote it, or as it stands if a person added it."""
        return self._written_id[1] if self._written_id else text_key(self.sides)

    @property
    def is_emptied(self) -> bool:
        """Whether a person has erased the row's label. False in an older copy of the file that never had the label."""
        return not self.label and bool(self._written_id and self._written_id[2])

    def with_id(self) -> "SheetRow":
        """Fill in the row's id column, with a star if it has a label."""
        if not self.sides:
            return self
        return replace(self, cells=self.cells | {_ROW_ID: f"r{self.key}{'*' if self.label else ''}"})


@dataclass(frozen=True)
class Sheet:
    """The contents of `review.csv`."""

    path: str
    title: Sequence[Sequence[str]] = ()  # the rows above the header
    header: Sequence[str] = ()
    rows: Sequence[SheetRow] = ()

    def with_waiting(self, items: Iterable[Item], texts: Sequence[str]) -> "Sheet":
        """Keep the rows that a person has written in, and append these items. `texts` names the text columns."""
        rows = [row for row in self.rows if row.label or row.notes]
        shown = {row.key for row in rows}
        for item in items:
            cells = "", item.sense, f"{item.confidence:.2f}", *sides_of(item)
            row = SheetRow(0, dict(zip((*_LABEL_COLUMNS, *texts), cells, strict=True)))
            if row.key not in shown:
                rows.append(row)
        header = self._full_header()
        header += [name for name in (*_LABEL_COLUMNS, *texts, _ROW_ID) if name not in map(column_name, self.header)]
        return replace(self, header=header, rows=[row.with_id() for row in rows])

    def _full_header(self) -> list[str]:
        """Return the header, with an empty name for each column beyond it that holds a note."""
        width = max([len(self.header), *(column + 1 for row in self.rows for column in row.notes)])
        return [*self.header, *[""] * (width - len(self.header))]

    def write(self) -> None:
        header = self._full_header()
        names = list(map(column_name, header))
        rows = [
            [row.cells.get(name, row.notes.get(column, "")) for column, name in enumerate(names)] for row in self.rows
        ]
        files.write(self.path, codecs.BOM_UTF8 + csv_bytes([*self.title, header, *rows]))


def _row(number: int, cells: Sequence[str], names: Sequence[str]) -> SheetRow:
    row = SheetRow(number, {})
    for column, cell in enumerate(cells):
        if column < len(names) and names[column] in _RUN_COLUMNS:
            row.cells[names[column]] = cell
        elif cell.strip():
            row.notes[column] = cell
    return row


def _without_copied_ids(rows: Sequence[SheetRow]) -> list[SheetRow]:
    """Clear the id of each row that a person copied, id and all, to add a text of their own."""
    intact = {row.key for row in rows if row.key == text_key(row.sides)}
    distinct = []
    texts: dict[str, str] = {}  # of the first row with each id
    for row in rows:
        current_key = text_key(row.sides)
        is_owner = current_key == row.key or (
            row.key not in intact and texts.setdefault(row.key, current_key) == current_key
        )
        distinct.append(row if is_owner else replace(row, cells=row.cells | {_ROW_ID: ""}))
    return distinct


def _check_header(path: str, names: Sequence[str]) -> None:
    if "label" not in names or not set(names) & set(TEXT_COLUMNS):
        raise InputError(f'{path}: its header needs the columns "label" and "text"; mend it, or move the file away')
    for name in _RUN_COLUMNS:
        if names.count(name) > 1:
            raise InputError(f'{path}: two columns are named "{name}"; rename one')


def read_sheet(folder: str) -> Sheet:
    """Read a run's `review.csv`, or return an empty sheet if there is no such file."""
    path = files.join(folder, SHEET)
    filled = read_cells(path, _RUN_COLUMNS) if files.exists(path) else []
    if not filled:
        return Sheet(path)
    header_row = header_index(filled[:TITLE_ROWS], _RUN_COLUMNS)
    title = [cells for _, cells in filled[:header_row]]
    header = filled[header_row][1]
    names = list(map(column_name, header))
    _check_header(path, names)
    body = [
        _row(number, cells, names)
        for number, cells in filled[header_row + 1 :]
        if list(map(column_name, cells)) != names
    ]
    return Sheet(path, title, header, _without_copied_ids(body))


def load_shown(run: RunState) -> Shown:
    """Load the corpus ids of the texts that `review.csv` has listed, keyed by the hash of each row's text."""
    return run.load_stored(_SHOWN, Shown) if _SHOWN in run.stored else {}


def with_shown(run: RunState, shown: Shown) -> RunState:
    return run.with_stored(_SHOWN, shown)


def item_of(row: SheetRow, sheet: Sheet, shown: Shown) -> Item:
    """Convert a row of `review.csv` that has a text to an `Item`. `shown` supplies its corpus ids, by row key."""
    text = BETWEEN_SIDES.join(row.sides)
    ids = shown.get(row.key, ())
    ids = ids if len(ids) == len(row.sides) else ()
    return Item(row.key, sheet.path, None, text, 0, len(row.sides[0]), None, "", "", "", 0, ids)


def refill_sheet(run: RunState, waiting: Sequence[Item], texts: Sequence[str]) -> RunState:
    """Replace the untouched rows of `review.csv` with the `waiting` items, and return a state that records them.

    `texts` names the text columns.
    """
    sheet = read_sheet(run.folder).with_waiting(waiting, texts)
    sheet.write()
    shown = load_shown(run) | {text_key(sides_of(item)): text_ids(item) for item in waiting}
    current = {row.key: shown.get(row.key, ()) for row in sheet.rows}
    gone = [(key, ids) for key, ids in shown.items() if key not in current]
    return with_shown(run, dict(gone[-_REMEMBERED:]) | current)


@dataclass(frozen=True)
class SheetNews:
    """The labels that a person has written or erased in `review.csv` since the run last read it."""

    sheet: Sheet
    labelled: Sequence[SheetRow] = ()  # with a label that is new
    emptied: Sequence[Verdict] = ()  # whose label is gone from its row

    def __bool__(self) -> bool:
        return bool(self.labelled or self.emptied)


def _by_key(decided: Sequence[Verdict]) -> dict[str, Verdict]:
    """Index the latest review decision on each text by the hash that identifies the text's row in `review.csv`."""
    return {verdict.sheet.key if verdict.sheet else text_key(sides_of(verdict.item)): verdict for verdict in decided}


def _format_2_rows(run: RunState) -> list[SheetRow]:
    stored = run.load_stored(_FORMAT_2_LABELS, list[list[str]]) if _FORMAT_2_LABELS in run.stored else []
    return [SheetRow(0, dict(zip(("label", *TEXT_COLUMNS), cells, strict=True))) for cells in stored]


def _newly_labelled(rows: Sequence[SheetRow], decided: Sequence[Verdict]) -> list[SheetRow]:
    """Return the rows whose label is not yet among the review decisions. Of several with one text, keep the last."""
    read = {key: verdict.sheet for key, verdict in _by_key(decided).items()}
    labelled = {row.key: row for row in rows if row.label}
    return [row for key, row in labelled.items() if read.get(key) != SheetEntry(key, row.label)]


def format_2_news(run: RunState, decided: Sequence[Verdict]) -> SheetNews:
    """Return the labels that a run of manifest format 2 read from `review.csv` and never stored as review decisions."""
    return SheetNews(read_sheet(run.folder), _newly_labelled(_format_2_rows(run), decided))


def find_sheet_news(run: RunState, decided: Sequence[Verdict]) -> SheetNews:
    """Find the labels written or erased in `review.csv`, by comparing it with the stored review decisions.

    Deleting a row, or the whole file, retracts nothing.
    """
    sheet = read_sheet(run.folder)
    labelled = _newly_labelled([*_format_2_rows(run), *sheet.rows], decided)
    empty = {row.key for row in sheet.rows if row.is_emptied} - {row.key for row in sheet.rows if row.label}
    emptied = [
        verdict for verdict in decided if verdict.drawn == "sheet" and verdict.sheet and verdict.sheet.key in empty
    ]
    return SheetNews(sheet, labelled, emptied)


def _verdict(entry: SheetEntry, label: str | None, item: Item, before: Verdict | None) -> Verdict:
    """Return the review decision for a newly labelled row of `review.csv`, given any earlier one, `before`.

    A decision made in `review` before the row's label was first read takes precedence.
    """
    if before is None:
        return Verdict(item, label, verdicts.verdict_time(), drawn="sheet", sheet=entry)
    if before.sheet is None or before.sense == label:
        return replace(before, sheet=entry)
    return Verdict(before.item, label, verdicts.verdict_time(), drawn="sheet", earlier_draws=before.draws, sheet=entry)


def _is_alike(cell: str, written: str) -> bool:
    """Tell whether a spreadsheet cell is still the text `written`, despite truncation, edits or lossy encoding."""
    one, other = (text[:_COMPARED_CHARACTERS].encode("ascii", "replace") for text in (cell, written))
    return difflib.SequenceMatcher(None, one, other, autojunk=False).ratio() >= _MIN_SIMILARITY


def labelled_items(run: RunState, news: SheetNews, written: Sequence[Item]) -> list[Item]:
    """Return an `Item` for each newly labelled row of `review.csv`.

    `written` are the items that the run put in the file. A row that still shows one gets it, and any other a new one.
    """
    shown = load_shown(run)
    originals = {text_key(sides_of(item)): item for item in written}
    items = []
    for row in news.labelled:
        item = item_of(row, news.sheet, shown)
        original = originals.get(row.key)
        items.append(original if original and _is_alike(item.text, original.text) else item)
    return items


def store_sheet_news(
    run: RunState, news: SheetNews, items: Sequence[Item], labels: Sequence[str | None]
) -> list[SheetRow]:
    """Store the changes to `review.csv` as review decisions, given the item and the class of each labelled row.

    Return the rows that a decision made in `review` overrules. Such a decision stands until the row's label is changed.
    """
    overruled = []
    with verdicts.verdict_lock(run.folder):
        decided = verdicts.read_verdicts(run.folder)
        by_key = _by_key(decided)
        taken = {verdict.item.id for verdict in decided}
        for row, item, label in zip(news.labelled, items, labels, strict=True):
            if item.id in taken:  # by another spelling of the text
                item = replace(item, id=row.key, text_ids=text_ids(item))
            verdict = _verdict(SheetEntry(row.key, row.label), label, item, by_key.get(row.key))
            verdicts.save_verdict(run.folder, verdict)
            taken.add(verdict.item.id)
            if verdict.sense != label:
                overruled.append(row)
        for verdict in set(news.emptied) & set(decided):
            verdicts.remove_verdict(run.folder, verdict.item.id)
    return overruled


def without_format_2_labels(run: RunState) -> RunState:
    """Drop the copy of `review.csv`'s labels that manifest format 2 kept. Store them as review decisions first."""
    return run.with_stored_file(_FORMAT_2_LABELS, "")
