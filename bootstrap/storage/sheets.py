"""Write CSV that a spreadsheet cannot run as formulas, and undo the escaping when it is read back.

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
    """Return whether a cell looks like a spreadsheet formula, or an escaped one. A signed number does not."""
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and not _SIGNED_NUMBER.fullmatch(cell)


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """Return the rows as UTF-8 CSV, with an apostrophe before each cell that a spreadsheet would run as a formula."""
    sink = io.StringIO()
    writer = csv.writer(sink, quoting=csv.QUOTE_MINIMAL)
    for row in rows:
        writer.writerow([f"'{cell}" if needs_apostrophe(cell) else cell for cell in row])
    return sink.getvalue().encode()


def _is_escaped(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith("'") and bool(_FORMULA.match(cell))


def unescape_cell(cell: Any) -> Any:
    """Remove the apostrophe that escapes a spreadsheet formula in a cell. Call it once: each call removes another."""
    return cell[1:] if _is_escaped(cell) else cell


def unescape_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Remove the apostrophes that escape spreadsheet formulas from a CSV row's column names and cells.

    If the `text` cell was escaped, the character offsets `start` and `end` move back by one.
    """
    if not [cell for cell in (*record, *record.values()) if isinstance(cell, str) and cell[:1] == "'"]:
        return dict(record)  # as nearly always, and several times as quick
    unescaped = {unescape_cell(name): unescape_cell(cell) for name, cell in record.items()}
    if not any(name.lower() == "text" and _is_escaped(cell) for name, cell in record.items()):
        return unescaped
    for name, cell in unescaped.items():
        offset = _OFFSET.fullmatch(str(cell))
        if offset and name.lower() in ("start", "end"):
            unescaped[name] = str(max(int(offset[1]) - 1, 0))
    return unescaped
