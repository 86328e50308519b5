"""CSV and TSV as people save them, and the header of any sheet."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from . import limits
from .limits import Unreadable
from .problems import Report
from .streams import too_long

Record = tuple[int, dict[str, Any]]  # with its row, as a spreadsheet or an editor counts

_SEPARATORS = ",\t;|"
TITLE_ROWS = 30  # the header is among these
_COMPLETE_SHARE = 2 / 3  # of unquoted rows: some lack their last cells, but of two or three lines none may
_DOUBTFUL_LINES = 3  # so few could be a cell that happens to hold tabs
csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD))


def _trimmed(written: object) -> str:
    return "" if written is None else str(written).strip("\ufeff \t\xa0\r\n")


def column_name(written: object) -> str:
    """A column's name without case, outer spaces or a byte order mark."""
    return _trimmed(written).lower()


def is_header(cells: Sequence[Any], wanted: Collection[str]) -> bool:
    return any(column_name(cell) in wanted for cell in cells)


def _empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_place(start: Sequence[tuple[int, Sequence[Any]]], wanted: Collection[str]) -> int:
    """Which of a table's first numbered rows is its header: the first of those that name the most wanted columns."""
    return max(range(len(start)), key=lambda at: len({column_name(cell) for cell in start[at][1]} & set(wanted)))


def under_header(
    rows: Iterator[tuple[int, Sequence[Any]]], wanted: Collection[str], report: Report
) -> Iterator[Record]:
    """The rows that are not empty. The header is the fullest of the first rows that name a wanted column."""
    start = list(
        itertools.islice(((number, cells) for number, cells in rows if not all(map(_empty, cells))), TITLE_ROWS)
    )
    if not start:
        return
    at = header_place(start, wanted)
    written = [_trimmed(cell) for cell in start[at][1]]
    header = [column_name(name) for name in written]
    for name in wanted:
        if header.count(name) > 1:
            raise Unreadable(f'two columns of row {start[at][0]} are named "{name}"; rename one')
    for number, cells in itertools.chain(start[at + 1 :], rows):
        if all(map(_empty, cells)) or (is_header(cells[:1], header[:1]) and list(map(column_name, cells)) == header):
            continue  # the header comes again where files were joined
        if not all(map(_empty, cells[len(header) :])):
            report(number, "more cells than columns; put quotes round text that holds the separator", True)
        else:
            yield number, {name: cell for name, cell in itertools.zip_longest(written, cells) if name}


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


def _separator(start: Sequence[str], wanted: Collection[str], usual: str) -> tuple[str, int]:
    """The separator, and the number of columns in the header."""
    stated = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', start[0]) if start else None
    options = [
        (len(set(map(column_name, cells)) & set(wanted)), -row, len(cells), separator)
        for row, line in enumerate(start[1:] if stated else start)
        for separator in (stated[1] if stated else _SEPARATORS)
        if (cells := _cells(line[:10_000], separator))
    ]
    _, _, columns, separator = max(options, default=(0, 0, 1, usual))
    if stated:
        return separator, max(columns, 2)
    return (separator, columns) if columns > 1 else (usual, 1)


def _is_complete_row(line: str, columns: int) -> bool:
    """Whether a line of TSV has a cell for each column. A tab that only indents it makes no cell."""
    return line.strip().count("\t") < columns <= line.lstrip("\t").count("\t") + 1


def _are_unquoted_rows(lines: Sequence[str], cells: Sequence[str], columns: int) -> bool:
    """Whether lines of TSV that parse as one row of these `cells` are really rows whose quotes are part of the text.

    Many programs write TSV with no quoting. A text that starts with a quote then seems to open a cell, and a later one
    that ends in a quote seems to close it. But the lines of a true cell do not each have a tab for each column.
    """
    if len(lines) == 1 and len(cells) >= columns:
        return False
    filled = [line for line in lines if line.strip()]
    widths = {columns, len(cells)} - {1}  # all the rows may lack their last cells
    complete = sum(any(_is_complete_row(line, width) for width in widths) for line in filled)
    return complete > _COMPLETE_SHARE * len(filled)


def _ends_in_inches(lines: Sequence[str]) -> bool:
    """Whether the lines of a seeming cell are rows, of which the last ends in a measure. A letter has blank lines."""
    is_list = len(lines) > _DOUBTFUL_LINES and all(map(str.strip, lines))
    return is_list and re.search(r'\d"\s*$', lines[-1]) is not None


def _rows(lines: Iterator[str], separator: str, columns: int, report: Report) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows. One with a stray quote costs its own line, and not those that the quote would swallow."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            size = (size if taken else 0) + len(line)
            if size > limits.RECORD:
                raise too_long(number)
            taken.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)

    first = next(lines, "")
    again.append(first)
    is_tsv = separator == "\t"
    spaced = f"{separator} " in first and not is_tsv
    reader = parser()
    has_warned = False

    def first_line_unquoted() -> list[str]:
        """The cells of the first line taken, with its quotes as text. The other lines are put back."""
        nonlocal reader
        again.extendleft(reversed(taken[1:]))
        reader = parser()
        line = taken[0].rstrip("\r\n")
        return line.split(separator) if columns > 1 else [line]

    def remark(reading: str) -> None:
        """Say, once in a file, how lines that could be read in two ways are read."""
        nonlocal has_warned
        if not has_warned:
            report(number, f"{len(taken):,} lines between quotes {reading}", False)
        has_warned = True

    for number in itertools.count(1):
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error as error:
            cells = first_line_unquoted()
            if columns > 1 and not is_tsv:
                report(number, f"{error}; close each quote, and double one inside a cell", True)
            else:
                yield number, cells
            continue
        if cells is None:
            return
        if columns == 1 and len(cells) > 1:  # one column, with commas that are not quoted
            cells = [taken[0].rstrip("\r\n")]
        elif is_tsv and columns > 1 and _are_unquoted_rows(taken, cells, columns):
            if 1 < len(taken) <= _DOUBTFUL_LINES:
                remark("are read as rows, as each has a cell for each column; if they are one cell, save it as CSV")
            cells = first_line_unquoted()
        elif is_tsv and columns == 1 and _ends_in_inches(taken):
            remark("are read as rows, as the last quote follows a number; if they are one cell, add a second column")
            cells = first_line_unquoted()
        elif is_tsv and columns == 1 and len(taken) > 1:  # no tab tells the two readings apart
            remark("are read as one cell; if each is a text of its own, add a second column")
        yield number, cells


def delimited_rows(
    lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report
) -> Iterator[tuple[int, list[str]]]:
    """The cells of every row, with its number. The separator is the one that gives the header the wanted columns."""
    lines = iter(lines)
    start = list(itertools.islice(lines, TITLE_ROWS))
    separator, columns = _separator(start, wanted, "\t" if tabs else ",")
    return _rows(itertools.chain(start, lines), separator, columns, report)


def delimited_records(lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report) -> Iterator[Record]:
    return under_header(delimited_rows(lines, wanted, tabs, report), wanted, report)
