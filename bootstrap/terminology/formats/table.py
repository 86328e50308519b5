"""Read a user's table of terms, with one row for each concept."""

import math
import re

from ...core.reporter import UnusedInput
from ...corpus.tables import Columns, Row, read_table
from ..records import ConceptDefinition, ConceptName, ConceptRecord, ReadingNotes
from ..terminology import NameScope

_NAMES = ("id", "name", "synonyms", "parents", "definition", "weight", "former_ids")
_COLUMNS = Columns(read=_NAMES, lists=("synonyms", "parents", "former_ids"), header=_NAMES)
_NUMBER = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def _weight(row: Row) -> float:
    """Return a row's weight, or NaN if it has none."""
    written = row.text("weight")
    if not written:
        return math.nan
    if not _NUMBER.fullmatch(written) or math.isinf(float(written)):
        raise row.error(f'the weight is "{written}"; write a number of 0 or more, such as 1200 or 0.5, or nothing')
    return float(written)


def _record(row: Row) -> ConceptRecord:
    concept_id = row.required("id")
    names = [ConceptName(row.required("name"), NameScope.PREFERRED)]
    names += [ConceptName(text, NameScope.EXACT) for text in row.items("synonyms")]
    definition = row.text("definition")
    return ConceptRecord(
        id=concept_id,
        line=row.number,
        names=names,
        definitions=(ConceptDefinition(definition),) if definition else (),
        parents=row.items("parents"),
        weight=_weight(row),
        alternative_ids=row.items("former_ids"),
    )


def read(path: str, notes: ReadingNotes) -> list[ConceptRecord]:
    """Return a record for each row of a table in any format that `read_table` knows."""
    rows = read_table(path, _COLUMNS, UnusedInput(notes.lines.append))
    rows.reverse()
    return [_record(rows.pop()) for _ in range(len(rows))]  # each row is freed as its record is made
