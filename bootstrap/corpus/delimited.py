"""Tables in text files: CSV and TSV as people save them, and fastText's labelled lines. Also finds a sheet's header."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from . import limits
from .lines import bare_lines
from .problems import Report, Unreadable, too_long
from .records import Record, column_name, trim_name

_SEPARATORS = ",\t;|"
TITLE_ROWS = 30  # the header is searched for in this many first rows, as a title may stand above it
# Quoted lines of TSV are separate rows if more than this share have every column. Of two or three lines, all must.
_COMPLETE_SHARE = 2 / 3
_DOUBTFUL_LINES = 3  # this few lines could also be one cell that happens to hold tabs

_LABEL_PREFIX = "__label__"
# fastText's own scripts put a comma after a label.
_LABEL = re.compile(rf"{_LABEL_PREFIX}(?<!\S{_LABEL_PREFIX})(\S+)[ \t]*(?:, )?")
_LABEL_AT_AN_END = re.compile(rf"^{_LABEL_PREFIX}\S+\s|\s{_LABEL_PREFIX}\S+$")
_LINES_LOOKED_AT = 5


csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD))


def is_header(cells: Sequence[Any], wanted: Collection[str]) -> bool:
    """Return whether any cell of a row names one of the `wanted` columns."""
    return any(column_name(cell) in wanted for cell in cells)


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_index(start: Sequence[tuple[int, Sequence[Any]]], wanted: Collection[str]) -> int:
    """Return the header's index among a table's first rows: the earliest with the most `wanted` column names."""
    return max(range(len(start)), key=lambda row: len({column_name(cell) for cell in start[row][1]} & set(wanted)))


def _distinct_names(written: Sequence[str]) -> list[str]:
    """Name each column that has no name or an earlier one's, as pandas does: "Unnamed: 0", "note.1"."""
    names: list[str] = []
    for column, name in enumerate(written):
        first = name or f"Unnamed: {column}"
        numbered = (f"{first}.{number}" for number in itertools.count(1))
        names.append(next(new for new in numbered if new not in (*names, *written)) if first in names else first)
    return names


def records_under_header(
    rows: Iterator[tuple[int, Sequence[Any]]], wanted: Collection[str], report: Report, whole: bool = False
) -> Iterator[Record]:
    """Find a table's header, and yield each non-empty row below it as a record keyed by the header's names.

    With `whole`, columns that have no name, or the same as another, are kept too.
    """
    filled = ((number, cells) for number, cells in rows if not all(map(_is_empty, cells)))
    start = list(itertools.islice(filled, TITLE_ROWS))
    if not start:
        return
    header_row = header_index(start, wanted)
    written = [trim_name(cell) for cell in start[header_row][1]]
    header = [column_name(name) for name in written]
    for name in wanted:
        if header.count(name) > 1:
            raise Unreadable(f'two columns of row {start[header_row][0]} are named "{name}"; rename one')
    written = _distinct_names(written) if whole else written
    for number, cells in itertools.chain(start[header_row + 1 :], rows):
        if all(map(_is_empty, cells)) or (is_header(cells[:1], header[:1]) and list(map(column_name, cells)) == header):
            continue  # the header comes again where files were joined
        if not all(map(_is_empty, cells[len(header) :])):
            report(number, "more cells than columns; put quotes round text that holds the separator", True)
        else:
            yield number, {name: cell for name, cell in itertools.zip_longest(written, cells) if name}


def _split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


def _detect_separator(start: Sequence[str], wanted: Collection[str], usual: str) -> tuple[str, int]:
    """Return the separator under which some line names the most wanted columns, and that line's number of cells.

    Excel's first line `sep=;` overrides the search. A table of one column gets the `usual` separator.
    """
    stated = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', start[0]) if start else None
    options = [
        (len(set(map(column_name, cells)) & set(wanted)), -row, len(cells), separator)
        for row, line in enumerate(start[1:] if stated else start)
        for separator in (stated[1] if stated else _SEPARATORS)
        if (cells := _split_line(line[:10_000], separator))
    ]
    _, _, columns, separator = max(options, default=(0, 0, 1, usual))
    if stated:
        return separator, max(columns, 2)
    return (separator, columns) if columns > 1 else (usual, 1)


def _is_complete_row(line: str, columns: int) -> bool:
    """Return whether a line of TSV has a cell for each column. A tab that only indents the line makes no cell."""
    return line.strip().count("\t") < columns <= line.lstrip("\t").count("\t") + 1


def _are_unquoted_rows(lines: Sequence[str], cells: Sequence[str], columns: int) -> bool:
    """Return whether lines of TSV that parse as one row of `cells` are really rows with literal quotes.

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
    """Return whether the lines of an apparent quoted cell are really rows, the last ending in inches such as `12"`.

    A true cell of many lines, such as a letter, usually has blank ones.
    """
    is_list = len(lines) > _DOUBTFUL_LINES and all(map(str.strip, lines))
    return is_list and re.search(r'\d"\s*$', lines[-1]) is not None


def _parse_rows(lines: Iterator[str], separator: str, columns: int, report: Report) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number and cells. A stray quote costs its own line, not the lines that it would swallow."""
    put_back: deque[str] = deque()  # lines to parse again
    row_lines: list[str] = []  # the lines that the parser has consumed for the current row

    def feed() -> Iterator[str]:
        size = 0
        while line := put_back.popleft() if put_back else next(lines, ""):
            size = (size if row_lines else 0) + len(line)
            if size > limits.RECORD:
                raise too_long(number)
            row_lines.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)

    first = next(lines, "")
    put_back.append(first)
    is_tsv = separator == "\t"
    spaced = f"{separator} " in first and not is_tsv
    reader = parser()
    has_warned = False

    def first_line_unquoted() -> list[str]:
        """Split the current row's first line with its quotes as text, and put its other lines back."""
        nonlocal reader
        put_back.extendleft(reversed(row_lines[1:]))
        reader = parser()
        line = row_lines[0].rstrip("\r\n")
        return line.split(separator) if columns > 1 else [line]

    def warn_once(reading: str) -> None:
        """Warn, once per file, of lines between ambiguous quotes. `reading` ends the message: how they were parsed."""
        nonlocal has_warned
        if not has_warned:
            report(number, f"{len(row_lines):,} lines between quotes {reading}", False)
        has_warned = True

    for number in itertools.count(1):
        row_lines.clear()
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
            cells = [row_lines[0].rstrip("\r\n")]
        elif is_tsv and columns > 1 and _are_unquoted_rows(row_lines, cells, columns):
            if 1 < len(row_lines) <= _DOUBTFUL_LINES:
                warn_once("are read as rows, as each has a cell for each column; if they are one cell, save it as CSV")
            cells = first_line_unquoted()
        elif is_tsv and columns == 1 and _ends_in_inches(row_lines):
            warn_once("are read as rows, as the last quote follows a number; if they are one cell, add a second column")
            cells = first_line_unquoted()
        elif is_tsv and columns == 1 and len(row_lines) > 1:  # no tab tells the two readings apart
            warn_once("are read as one cell; if each is a text of its own, add a second column")
        yield number, cells


def delimited_rows(
    lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report
) -> Iterator[tuple[int, list[str]]]:
    """Parse CSV or TSV into numbered rows of cells, detecting the separator. `tabs` makes a tab the default."""
    lines = iter(lines)
    start = list(itertools.islice(lines, TITLE_ROWS))
    separator, columns = _detect_separator(start, wanted, "\t" if tabs else ",")
    return _parse_rows(itertools.chain(start, lines), separator, columns, report)


def delimited_records(
    lines: Iterable[str], wanted: Collection[str], tabs: bool, report: Report, whole: bool = False
) -> Iterator[Record]:
    """Parse CSV or TSV into records, keyed by the header that names the most `wanted` columns."""
    return records_under_header(delimited_rows(lines, wanted, tabs, report), wanted, report, whole)


def looks_like_fasttext(start: str) -> bool:
    """Return whether the first line, and most of the first few, start or end with a label such as `__label__x`."""
    if _LABEL_PREFIX not in start:
        return False
    first_lines = [line.strip() for line in start.splitlines() if line.strip()][:_LINES_LOOKED_AT]
    labelled = [bool(_LABEL_AT_AN_END.search(line)) for line in first_lines]
    return labelled[0] and 2 * sum(labelled) > len(labelled)


def fasttext_records(blocks: Iterator[str]) -> Iterator[Record]:
    """Yield each fastText line as `text` and `label`. The label is a list if there are several, and None if none."""
    for number, line in enumerate(bare_lines(blocks), 1):
        parts = _LABEL.split(line)
        labels = parts[1::2]
        text = "".join(parts[::2]).strip()
        if text or labels:
            yield number, {"text": text, "label": labels if len(labels) > 1 else next(iter(labels), None)}
