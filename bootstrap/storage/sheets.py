"""Write CSV that a spreadsheet shows as it is, and read it back.

A cell that a spreadsheet would run as a formula is escaped with a leading apostrophe. So is a cell that looks escaped
already, which makes the escape reversible. Any other apostrophe, as in "'Tis", is part of the text.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")  # after any number of apostrophes
_SIGNED_NUMBER = re.compile(r"[+-](?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?%?")
_OFFSET = re.compile(r"\s*([0-9]{1,18})(?:\.0)?\s*")


def needs_apostrophe(cell: object) -> bool:
    """Whether `csv_bytes` escapes this cell. A number, such as -1, is no formula."""
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """The rows as UTF-8 CSV, with formulas escaped."""
    sink = io.StringIO()
    writer = csv.writer(sink, quoting=csv.QUOTE_MINIMAL)
    for row in rows:
        writer.writerow([f"'{cell}" if needs_apostrophe(cell) else cell for cell in row])
    return sink.getvalue().encode()


def _is_escaped(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith("'") and bool(_FORMULA.match(cell))


def unescape_cell(cell: Any) -> Any:
    """A cell without the apostrophe that `csv_bytes` gave it. Apply it once: it takes one off each time."""
    return cell[1:] if _is_escaped(cell) else cell


def unescape_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """A row of a sheet with its names and cells unescaped. Where `text` is escaped, `start` and `end` move with it."""
    meant = {unescape_cell(name): unescape_cell(cell) for name, cell in record.items()}
    if not any(name.lower() == "text" and _is_escaped(cell) for name, cell in record.items()):
        return meant
    for name, cell in meant.items():
        offset = _OFFSET.fullmatch(str(cell))
        if offset and name.lower() in ("start", "end"):
            meant[name] = str(max(int(offset[1]) - 1, 0))
    return meant
