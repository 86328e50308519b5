"""CSV and TSV as people save them, and the header of any sheet."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sensegrow.bootstrap.corpus import limits
from sensegrow.bootstrap.corpus.limits import Unreadable
from sensegrow.bootstrap.corpus.streams import Report, too_long

Record = tuple[int, dict[str, Any]]  # with its row, as a spreadsheet or an editor counts

_SEPARATORS = ",\t;|"
TITLE_ROWS = 30  # the header is among these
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


def _separator(start: Sequence[str], wanted: Collection[str], usual: str) -> tuple[str, bool]:
    """The separator, and whether the header has it."""
    if start and (stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', start[0])):
        return stated[1], True
    options = [
        (len(set(map(column_name, cells)) & set(wanted)), -row, len(cells), each)
        for row, line in enumerate(start)
        for each in _SEPARATORS
        if (cells := _cells(line[:10_000], each))
    ]
    _, _, columns, separator = max(options, default=(0, 0, 0, usual))
    return (separator, True) if columns > 1 else (usual, False)


def _rows(lines: Iterator[str], separator: str, several: bool, report: Report) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows. One with a stray quote costs its own line, and not those that the quote would swallow."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.popleft() if again else next(lines, ""):
            if (size := (size if taken else 0) + len(line)) > limits.RECORD:
                raise too_long(number)
            taken.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)

    first = next(lines, "")
    again.append(first)
    spaced = f"{separator} " in first and separator != "\t"
    reader = parser()
    for number in itertools.count(1):
        taken.clear()
        cells: list[str] | None = None
        try:
            if (cells := next(reader, None)) is None:
                return
            raw = len(cells) > 1 and not several  # one column, with commas that are not quoted
        except csv.Error as error:
            again.extendleft(reversed(taken[1:]))
            reader, raw = parser(), True
            if several and separator != "\t":  # many programs write TSV with no quoting
                report(number, f"{error}; close each quote, and double one inside a cell", True)
                continue
        line = taken[0].rstrip("\r\n")
        yield number, (cells or []) if not raw else line.split(separator) if several else [line]


def delimited_rows(
    lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report
) -> Iterator[tuple[int, list[str]]]:
    """The cells of every row, with its number. The separator is the one that gives the header the wanted columns."""
    lines = iter(lines)
    start = list(itertools.islice(lines, TITLE_ROWS))
    separator, several = _separator(start, wanted, "\t" if tabs else ",")
    return _rows(itertools.chain(start, lines), separator, several, report)


def delimited_records(lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report) -> Iterator[Record]:
    return under_header(delimited_rows(lines, wanted, tabs, report), wanted, report)
