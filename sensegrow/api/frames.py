"""The one reader of tables in memory: a DataFrame, an Arrow table, a `datasets.Dataset`, or dictionaries and lists."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.records import column_name, decode_bytes, undecodable_column_message
from sensegrow.bootstrap.corpus.tables import TEXT_COLUMNS


class Frame(Protocol):
    """A table of pandas, Arrow or `datasets`."""

    @property
    def shape(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Records: TypeAlias = Sequence[Mapping[str, Any]]
Table: TypeAlias = Path | Frame | Mapping[str, Any] | Records
Corpus: TypeAlias = Path | Iterable[Path] | Frame | Mapping[str, Sequence[Any]] | Records
Record: TypeAlias = dict[str, Any]
# Makes the rows of one item of a dictionary that is not one of columns.
Shorthand: TypeAlias = Callable[[Any, Any], Iterable[Record]]


def _is_a(value: object, module: str, name: str) -> bool:
    """As `isinstance`, without importing a library that the caller does not use."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_frame(value: object) -> bool:
    if _is_a(value, "datasets", "DatasetDict"):
        raise InputError('that is a dictionary of data sets; give one split, such as data["train"]')
    is_arrow = isinstance(value, pa.Table | pa.RecordBatch)
    return is_arrow or _is_a(value, "pandas", "DataFrame") or _is_a(value, "datasets", "Dataset")


def is_table(value: object) -> bool:
    is_records = isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)
    return is_frame(value) or is_records or isinstance(value, Mapping)


def collected(value: Any) -> Any:
    """An iterable that has no length, such as a generator, as a list: `is_table` must see its first item."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, Sized) else value


def flattened(value: Any) -> Any:
    """An array or a DataFrame of one column as that column. Anything else stays as it is."""
    if getattr(value, "shape", ())[1:] != (1,):
        return value
    return next(iter(columns_of(value, "the table").values())) if is_frame(value) else value[:, 0]


def index_of(column: Any) -> Any:
    """The index of a pandas column, or None."""
    return column.index if _is_a(column, "pandas", "Series") else None


def has_empty_cells(column: Any) -> bool:
    """Whether this is a column of pandas or Arrow, in which a missing value is an empty cell and no mistake."""
    return isinstance(column, pa.Array | pa.ChunkedArray) or _is_a(column, "pandas", "Series")


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _plain(value: Any) -> Any:
    """A value in Python's own types, with None for whatever stands for a missing one."""
    if type(value) is str:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    pandas = sys.modules.get("pandas")
    is_missing = pandas is not None and (value is pandas.NA or value is pandas.NaT)
    return None if is_missing or (isinstance(value, float) and math.isnan(value)) else value


def values_of(column: Any) -> list[Any]:
    """A column's values in Python's own types, with None for a missing one."""
    values = column.to_pylist() if isinstance(column, pa.Array | pa.ChunkedArray) else column
    return [_plain(value) for value in values]


def _text_cell(value: Any, name: str, place: str) -> Any:
    try:
        return decode_bytes(value)
    except UnicodeDecodeError:
        raise InputError(f"{place}: {undecodable_column_message(name)}") from None


def text_values(column: Any, name: str, what: str) -> list[Any]:
    """`values_of` a column whose bytes must be UTF-8 text. Errors name the column and `what` table it is of."""
    return [
        value if isinstance(value, str) else _text_cell(value, name, f"{what}, row {number}")
        for number, value in enumerate(values_of(column), 1)
    ]


def columns_of(table: Any, what: str) -> dict[str, Any]:
    """The table's columns by name, each still of its own kind."""
    if isinstance(table, list | tuple):
        if not all(isinstance(row, Mapping) for row in table):
            raise InputError(f"{what}: some rows are no dictionaries; give a dictionary for each")
        return {
            str(name): [row.get(name) for row in table] for name in dict.fromkeys(name for row in table for name in row)
        }
    if _is_a(table, "datasets", "Dataset"):
        return {name: _with_names(table, name) for name in table.column_names}
    names = table.column_names if isinstance(table, pa.Table | pa.RecordBatch) else list(table)
    if len(set(names)) < len(names):
        raise InputError(f"{what}: two columns have one name; rename or drop one")
    columns = {str(name): collected(table[name]) for name in names}
    if not all(map(_is_column, columns.values())) or len(set(map(len, columns.values()))) > 1:
        raise InputError(f"{what}: each key must name a column, and all columns must be lists of one length")
    return columns


def find_column(columns: Mapping[str, Any], name: str, what: str) -> Any:
    """The column of this name, or None. As in a file, names count without case or outer spaces."""
    found = [column for written, column in columns.items() if column_name(written) == column_name(name)]
    if len(found) > 1:
        raise InputError(f'{what}: two columns have one name, "{name}"; rename or drop one')
    return found[0] if found else None


def named_columns(table: Any, names: Sequence[str], what: str) -> list[Any]:
    """These columns of a table, which must have them."""
    columns = columns_of(table, what)
    found = [find_column(columns, name, what) for name in names]
    for name, column in zip(names, found, strict=True):
        if column is None:
            raise InputError(f'{what}: the table has no column "{name}"; rename one of {", ".join(columns)}')
    return found


def _with_names(dataset: Any, name: str) -> Any:
    """A column of a `Dataset`. One of class labels holds their names, and not their numbers."""
    column = dataset.select_columns(name).with_format("arrow")[:][name]
    names = getattr(dataset.features[name], "names", None)
    return [None if each is None or each < 0 else names[each] for each in column.to_pylist()] if names else column


def rows_of(columns: Mapping[str, Any], what: str) -> Iterator[Record]:
    """The rows of columns whose bytes must all be text."""
    values = [text_values(column, name, what) for name, column in columns.items()]
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))


def records_of(table: Any, what: str, shorthand: Shorthand) -> Iterator[Record]:
    """The rows of a person's table, with bytes as text."""
    table = collected(table)
    if not is_table(table):
        raise TypeError(f"{what} must be a path, a table or a dictionary, not {type(table).__name__}")
    rows: Iterable[Record]
    if isinstance(table, Mapping) and not any(map(_is_column, table.values())):
        rows = (_plain(row) for key, value in table.items() for row in shorthand(key, value))
    else:
        columns = columns_of(table, what)
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*map(values_of, columns.values()), strict=True))
    for number, row in enumerate(rows, 1):
        for name, value in row.items():
            is_text = column_name(name) in TEXT_COLUMNS
            row[name] = _text_cell(value, name, f"{what}, row {number}") if is_text else decode_bytes(value, "replace")
        yield row


def inventory_rows(lemma: str, senses: Any) -> Iterator[Record]:
    """`{lemma: {sense: definition}}`. A dictionary of the inventory's columns may stand for the definition."""
    if not isinstance(senses, Mapping):
        raise InputError(
            f'inventory: "{lemma}" needs a dictionary of its senses; write {{lemma: {{sense: definition}}}}'
        )
    for sense, own in senses.items():
        yield {"lemma": lemma, "sense": sense} | (dict(own) if isinstance(own, Mapping) else {"definition": own})


def class_rows(label: str, own: Any) -> Iterator[Record]:
    """`{label: description}`, or a dictionary of the other columns."""
    yield {"label": label} | (dict(own) if isinstance(own, Mapping) else {"description": own})


def sense_rows(text: str, sense: Any) -> Iterator[Record]:
    """`{"The [[bank]] lends.": sense}`"""
    yield {"text": text, "sense": sense}


def label_rows(text: str | tuple[str, str], label: Any) -> Iterator[Record]:
    """`{text: label}`, or a pair of texts for the key. A pair's label may be a score."""
    if isinstance(text, tuple):
        yield dict(zip(("text_a", "text_b"), text, strict=False)) | {"label": label, "score": label}
    else:
        yield {"text": text, "label": label}
