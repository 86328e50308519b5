"""Read the tables and texts that a caller passes in memory.

A table is a DataFrame, an Arrow table, a `datasets.Dataset`, a list of dictionaries or a dictionary of columns.
Throughout, `what` is the name by which error messages call the argument, such as "seeds" or "tag".
"""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.documents import encodable
from sensegrow.bootstrap.corpus.records import (
    as_paragraphs,
    as_text,
    column_name,
    decode_bytes,
    undecodable_column_message,
)
from sensegrow.bootstrap.corpus.tables import TEXT_COLUMNS
from sensegrow.bootstrap.tasks.sentences.tables import Items, text_columns

TOKENS_EXPECTED = "with tokens=True, give a list of tokens, or a list of such lists"


class Frame(Protocol):
    """A table of pandas, Arrow or `datasets`."""

    @property
    def shape(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Record: TypeAlias = dict[str, Any]
Records: TypeAlias = Sequence[Mapping[str, Any]]
Table: TypeAlias = Path | Frame | Mapping[str, Any] | Records
Corpus: TypeAlias = Path | Iterable[Path] | Frame | Mapping[str, Sequence[Any]] | Records
# Expands one key and value of a dictionary such as `{text: label}` into rows.
Shorthand: TypeAlias = Callable[[Any, Any], Iterable[Record]]


def _is_instance(value: object, module: str, class_name: str) -> bool:
    """Test `isinstance` against a class of an optional library, without importing that library."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def optional_path(path: Path | None) -> str | None:
    return None if path is None else os.fspath(path)


def _is_frame(value: object) -> bool:
    if _is_instance(value, "datasets", "DatasetDict"):
        raise InputError('that is a dictionary of data sets; give one split, such as data["train"]')
    is_arrow = isinstance(value, pa.Table | pa.RecordBatch)
    return is_arrow or _is_instance(value, "pandas", "DataFrame") or _is_instance(value, "datasets", "Dataset")


def is_table(value: object) -> bool:
    """Tell whether a value is a table of pandas, Arrow or `datasets`, a dictionary, or a list of dictionaries."""
    is_records = isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)
    return _is_frame(value) or is_records or isinstance(value, Mapping)


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def materialised(value: Any) -> Any:
    """Turn an iterable with no length, such as a generator, into a list, so that its first item can be inspected."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, Sized) else value


def squeezed(value: Any) -> Any:
    """Return the only column of an array or table of shape (rows, 1). Return any other value unchanged."""
    if getattr(value, "shape", ())[1:] != (1,):
        return value
    return next(iter(columns_of(value, "the table").values())) if _is_frame(value) else value[:, 0]


def _to_builtin(value: Any) -> Any:
    if type(value) is str:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_to_builtin(item) for item in value]
    if isinstance(value, dict):
        return {name: _to_builtin(item) for name, item in value.items()}
    pandas = sys.modules.get("pandas")
    is_missing = pandas is not None and (value is pandas.NA or value is pandas.NaT)
    return None if is_missing or (isinstance(value, float) and math.isnan(value)) else value


def values_of(column: Any) -> list[Any]:
    """Convert a column to a list of built-in Python values. NaN, `pandas.NA` and `NaT` become None."""
    values = column.to_pylist() if isinstance(column, pa.Array | pa.ChunkedArray) else column
    return [_to_builtin(value) for value in values]


def _decode_cell(value: Any, name: str, location: str) -> Any:
    try:
        return decode_bytes(value)
    except UnicodeDecodeError:
        raise InputError(f"{location}: {undecodable_column_message(name)}") from None


def text_values(column: Any, name: str, what: str) -> list[Any]:
    """Convert a column to a list of built-in Python values, decoding bytes as UTF-8 and refusing any that are not."""
    return [
        value if isinstance(value, str) else _decode_cell(value, name, f"{what}, row {number}")
        for number, value in enumerate(values_of(column), 1)
    ]


def _dataset_column(dataset: Any, name: str) -> Any:
    """Return a column of a `datasets.Dataset`, with the numbers of a `ClassLabel` replaced by their names."""
    column = dataset.select_columns(name).with_format("arrow")[:][name]
    class_names = getattr(dataset.features[name], "names", None)
    if not class_names:
        return column
    return [None if number is None or number < 0 else class_names[number] for number in column.to_pylist()]


def columns_of(table: Any, what: str) -> dict[str, Any]:
    """Return a table's columns by name. They are not converted, so each may be a list, a Series or an array."""
    if isinstance(table, list | tuple):
        if not all(isinstance(row, Mapping) for row in table):
            raise InputError(f"{what}: some rows are no dictionaries; give a dictionary for each")
        keys = dict.fromkeys(key for row in table for key in row)
        return {str(key): [row.get(key) for row in table] for key in keys}
    if _is_instance(table, "datasets", "Dataset"):
        return {name: _dataset_column(table, name) for name in table.column_names}
    names = table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else list(table)
    if len(set(names)) < len(names):
        raise InputError(f"{what}: two columns have one name; rename or drop one")
    columns = {str(name): materialised(table[name]) for name in names}
    if not all(map(_is_column, columns.values())) or len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{what}: each key must name a column, and all columns must be lists of one length")
    return columns


def find_column(columns: Mapping[str, Any], name: str, what: str) -> Any:
    """Return the column of this name, ignoring case and surrounding spaces, or None if there is none."""
    matches = [column for header, column in columns.items() if column_name(header) == column_name(name)]
    if len(matches) > 1:
        raise InputError(f'{what}: two columns have one name, "{name}"; rename or drop one')
    return matches[0] if matches else None


def _required_columns(table: Any, names: Sequence[str], what: str) -> list[Any]:
    columns = columns_of(table, what)
    required = [find_column(columns, name, what) for name in names]
    for name, column in zip(names, required, strict=True):
        if column is None:
            raise InputError(f'{what}: the table has no column "{name}"; rename one of {", ".join(columns)}')
    return required


def rows_of(columns: Mapping[str, Any], what: str) -> Iterator[Record]:
    """Transpose columns into one dictionary per row. Bytes in any column must be UTF-8."""
    values = [text_values(column, name, what) for name, column in columns.items()]
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))


def records_of(table: Any, what: str, shorthand: Shorthand) -> Iterator[Record]:
    """Yield the rows of an in-memory table, such as an inventory or seeds, as dictionaries.

    For a dictionary whose values are not columns, `shorthand(key, value)` gives each item's rows. `what` names the
    table in errors. Bytes are decoded as UTF-8: strictly in text columns, and with replacement characters elsewhere.
    """
    table = materialised(table)
    if not is_table(table):
        raise TypeError(f"{what} must be a path, a table or a dictionary, not {type(table).__name__}")
    rows: Iterable[Record]
    if isinstance(table, Mapping) and not any(map(_is_column, table.values())):
        rows = (_to_builtin(row) for key, value in table.items() for row in shorthand(key, value))
    else:
        columns = columns_of(table, what)
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*map(values_of, columns.values()), strict=True))
    for number, row in enumerate(rows, 1):
        for name, value in row.items():
            if column_name(name) in TEXT_COLUMNS:
                row[name] = _decode_cell(value, name, f"{what}, row {number}")
            else:
                row[name] = decode_bytes(value, "replace")
        yield row


def inventory_rows(lemma: str, senses: Any) -> Iterator[Record]:
    """Expand an item of `{lemma: {sense: definition}}` into rows. A definition may be a dictionary of columns."""
    if not isinstance(senses, Mapping):
        raise InputError(
            f'inventory: "{lemma}" needs a dictionary of its senses; write {{lemma: {{sense: definition}}}}'
        )
    for sense, definition in senses.items():
        cells = dict(definition) if isinstance(definition, Mapping) else {"definition": definition}
        yield {"lemma": lemma, "sense": sense} | cells


def class_rows(label: str, description: Any) -> Iterator[Record]:
    """Expand an item of `{label: description}` into a row. The description may be a dictionary of columns."""
    yield {"label": label} | (dict(description) if isinstance(description, Mapping) else {"description": description})


def sense_rows(text: str, sense: Any) -> Iterator[Record]:
    """Expand an item of `{"The [[bank]] lends.": sense}` into a row."""
    yield {"text": text, "sense": sense}


def term_table(terms: Any) -> Any:
    """Expand a dictionary from ids to names into rows, unless its keys are the columns of a table of terms."""
    if isinstance(terms, Mapping) and not {"id", "name"} & {column_name(str(key)) for key in terms}:
        return [row for concept, names in terms.items() for row in term_rows(concept, names)]
    return terms


def term_rows(concept: str, names: Any) -> Iterator[Record]:
    """Expand an item of `{id: name}` or `{id: [name, synonym, ...]}` into a row of a table of terms."""
    name, *synonyms = names if isinstance(names, list | tuple) and names else [names or None]
    yield {"id": concept, "name": name, "synonyms": synonyms}


def label_rows(text: str | tuple[str, str], label: Any) -> Iterator[Record]:
    """Expand an item of `{text: label}` into a row. The key may be a pair of texts, whose label may be a score."""
    if isinstance(text, tuple):
        yield dict(zip(("text_a", "text_b"), text, strict=False)) | {"label": label, "score": label}
    else:
        yield {"text": text, "label": label}


@dataclass(frozen=True)
class IndexedTexts:
    """A caller's texts, with their pandas index if they came from a Series or a DataFrame."""

    strings: list[str]
    index: Any = None


def _require_collection(given: Any, what: str) -> Any:
    """Return a table or a sized collection. Refuse a lone string, which would be read one character at a time."""
    if isinstance(given, str):
        raise TypeError(f"{what} takes many texts; put this one in a list")
    if isinstance(given, bytes) or not (isinstance(given, Iterable) or _is_frame(given)):
        raise TypeError(f"{what} takes strings, or a table of them, not {type(given).__name__}")
    return materialised(given)


def _text_cells(column: Any, name: str, what: str) -> list[Any]:
    """Read a table's column of texts. As in a corpus file, a cell with a list of strings holds paragraphs."""
    return [as_paragraphs(cell) for cell in text_values(column, name, what)]


def texts_of(given: Any, what: str) -> IndexedTexts:
    """Read texts from an iterable, a column, or the column `text` of a table. An empty cell is an empty text."""
    given = _require_collection(given, what)
    if is_table(given):
        (column,) = _required_columns(given, ["text"], what)
        values = _text_cells(column, "text", what)
    else:
        column = squeezed(given)
        values = text_values(column, "text", what)
    is_series = _is_instance(column, "pandas", "Series")
    if is_table(given) or is_series or isinstance(column, pa.Array | pa.ChunkedArray):  # in a list, None is a mistake
        values = ["" if cell is None else cell for cell in values]
    for value in values:
        if not isinstance(value, str):
            advice = "; for lists of tokens, add tokens=True" if isinstance(value, list) and what == "tag" else ""
            raise TypeError(f"{what} takes strings, not {type(value).__name__}{advice}")
    return IndexedTexts(values, column.index if is_series else None)


def items_of(given: Any, task: str) -> Items:
    """Read the texts or pairs for `predict` from an iterable, a column, or a table with the task's text columns."""
    given = _require_collection(given, "predict")
    names = text_columns(task)
    if is_table(given):
        columns = _required_columns(given, names, "predict")
        sides = [_text_cells(column, name, "predict") for name, column in zip(names, columns, strict=True)]
        values = sides[0] if len(sides) == 1 else list(zip(*sides, strict=True))
    else:
        values = text_values(given, "text", "predict")
    if len(names) == 1:
        texts = [item if isinstance(item, str) else _sides(item, number, task)[0] for number, item in enumerate(values)]
        return Items((list(map(encodable, texts)),))
    pairs = [_sides(pair, number, task) for number, pair in enumerate(values)]
    return Items(tuple([encodable(pair[side]) for pair in pairs] for side in range(len(names))))


def _sides(item: Any, number: int, task: str) -> Sequence[str]:
    """Return an item that lists the task's one or two texts. Raise `InputError` for any other."""
    count = len(text_columns(task))
    if isinstance(item, list | tuple) and len(item) == count and all(isinstance(side, str) for side in item):
        return item
    shown = tuple(item) if isinstance(item, list) else item
    wanted = "a string" if count == 1 else "a pair of strings"
    raise InputError(f"item {number} is {shown!r:.60}; for {task}, each must be {wanted}")


def blank_or_filled_items(table: Any, names: Sequence[str], what: str) -> Items:
    """Read a table's texts or pairs from the columns of these names. An empty cell is an empty text."""
    columns = _required_columns(table, names, what)
    sides = (_text_cells(column, name, what) for name, column in zip(names, columns, strict=True))
    return Items(tuple([encodable(as_text(cell) or "") for cell in side] for side in sides))


def with_added(table: Any, renamed: Mapping[str, str], added: Mapping[str, list[Any]]) -> Any:
    """Return a copy of a table with some columns renamed and others added. Only a DataFrame stays of its kind."""
    if _is_instance(table, "pandas", "DataFrame"):
        return table.rename(columns=renamed).assign(**added)
    columns = {renamed[name]: column for name, column in columns_of(table, "the table").items()}
    try:
        return pa.table({**columns, **added})
    except pa.ArrowException as error:
        raise InputError(f"a column has values of several types ({error}); give a DataFrame") from error


def tokens_of(given: Any) -> list[Any]:
    """Read one text's list of tokens, or such a list for each of many texts. A table has them in its column `text`."""
    if isinstance(given, str):
        raise TypeError(TOKENS_EXPECTED)
    given = _require_collection(given, "tag")
    if not is_table(given):
        return text_values(given, "text", "tag")
    (column,) = _required_columns(given, ["text"], "tag")
    return [[] if cell is None else cell for cell in text_values(column, "text", "tag")]
