"""Store the example sentences that an LLM wrote for a user's senses or classes, in a table to edit.

The run's `examples.csv` has the sentences. `examples-asked.json` lists the senses that were paid for, so that a sense
whose rows the user has deleted is not asked about again.
"""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields

import msgspec

from ..core.errors import DamageError
from ..core.hashing import hash_text
from ..core.reporter import UnusedInput
from ..corpus.records import column_name
from ..corpus.tables import Columns, NoRows, read_cells, read_table
from ..storage import files
from ..storage.sheets import csv_bytes
from .state import RunState

EXAMPLES_FILE = "examples.csv"
EXAMPLES = "examples"  # the name of an edit of that file, and the key of its copy in a run's `stored`
ASKED_FILE = "examples-asked.json"


@dataclass(frozen=True)
class WrittenExample:
    """A row of `examples.csv`."""

    word: str  # such as bank.n; empty for a class
    sense: str
    example: str
    written_by: str = ""  # the model; empty in a row that the user added or vouches for


_COLUMNS = tuple(field.name for field in fields(WrittenExample))


@dataclass(frozen=True)
class _AskedSense:
    word: str
    sense: str
    hashes: tuple[str, ...] = ()  # of the sentences that were stored, by which an edited one is known


def _hash(sentence: str) -> str:
    return f"{hash_text(sentence):016x}"


def _asked_senses(run: str) -> list[_AskedSense]:
    path = files.join(run, ASKED_FILE)
    if not files.exists(path):
        return []
    try:
        return msgspec.json.decode(files.read(path).to_pybytes(), type=list[_AskedSense])
    except msgspec.DecodeError as error:
        raise DamageError(f"{path} is damaged ({error}); mend it, or delete it") from error


def read_written_examples(run: str, unused: UnusedInput | None = None) -> list[WrittenExample]:
    """Read the examples in a run's folder, if it has any. A sentence that the user has changed has no `written_by`."""
    path = files.join(run, EXAMPLES_FILE)
    if not files.entry(path).size:
        return []
    try:
        rows = read_table(path, Columns(_COLUMNS), unused)
    except NoRows:
        return []
    if not any("example" in row.cells for row in rows):
        rows[0].required("example")
    hashes = {(asked.word, asked.sense): asked.hashes for asked in _asked_senses(run)}
    examples = []
    for row in rows:
        sentence = " ".join(row.text("example").split())
        if sentence:
            names = row.text("word"), row.required("sense")
            is_edited = names in hashes and _hash(sentence) not in hashes[names]
            examples.append(WrittenExample(*names, sentence, "" if is_edited else row.text("written_by")))
    return sorted(examples, key=lambda row: (row.word, row.sense))  # the rows are in the order of their arrival


def has_edited_examples(run: RunState) -> bool:
    """Tell whether the table differs from the copy that the run has learned from."""
    learned = run.load_stored(EXAMPLES, list[WrittenExample]) if EXAMPLES in run.stored else []
    return run.settings.inventory is not None and read_written_examples(run.folder) != learned


def with_examples_copy(run: RunState, examples: Sequence[WrittenExample]) -> RunState:
    """Return a state that has these rows of the table as the ones that it has learned from."""
    return run.with_stored(EXAMPLES, examples) if examples else run.with_stored_file(EXAMPLES, "")


def covered_senses(run: str) -> set[tuple[str, str]]:
    """Return the (word, sense) pairs whose examples have been paid for, or that have rows in the table."""
    asked = {(record.word, record.sense) for record in _asked_senses(run)}
    return asked | {(row.word, row.sense) for row in read_written_examples(run)}


def _append_rows(path: str, examples: Sequence[WrittenExample]) -> None:
    """Add rows to the table, and keep the columns that the user has added or moved."""
    rows = [cells for _, cells in read_cells(path, _COLUMNS)] if files.entry(path).size else []
    rows = rows or [list(_COLUMNS)]
    header = next((cells for cells in rows if "sense" in map(column_name, cells)), rows[0])
    header += [name for name in _COLUMNS if name not in map(column_name, header)]
    for example in examples:
        rows.append([vars(example).get(column_name(name), "") for name in header])
    files.write(path, codecs.BOM_UTF8 + csv_bytes(rows))  # without the mark, Excel guesses the encoding


def save_written_examples(run: str, word: str, sense: str, examples: Sequence[WrittenExample]) -> None:
    """Add one sense's examples to the run's table, and record that it has been paid for, even if there are none."""
    if examples:
        _append_rows(files.join(run, EXAMPLES_FILE), examples)
    asked = [*_asked_senses(run), _AskedSense(word, sense, tuple(_hash(row.example) for row in examples))]
    files.write(files.join(run, ASKED_FILE), msgspec.json.encode(asked))
