"""Tables in memory: a DataFrame, an Arrow table, a `datasets.Dataset`, or plain dictionaries and lists."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from sensegrow.bootstrap.core.errors import InputError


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


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def values_of(column: Any) -> list[Any]:
    """A column's values, with None for whatever stands for a missing one."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.to_pylist()
    if _is_a(column, "pandas", "Series"):
        column = column.astype(object).where(column.notna(), None)
    return [
        each.tolist() if _is_a(each, "numpy", "ndarray") or _is_a(each, "numpy", "generic") else each for each in column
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
    if not all(_is_column(table[name]) for name in names) or len({len(table[name]) for name in names}) > 1:
        raise InputError(f"{what}: each key must name a column, and all columns must be lists of one length")
    return {str(name): table[name] for name in names}


def _with_names(dataset: Any, name: str) -> Any:
    """A column of a `Dataset`. One of class labels holds their names, and not their numbers."""
    column, names = (
        dataset.select_columns(name).with_format("arrow")[:][name],
        getattr(dataset.features[name], "names", None),
    )
    return [None if each is None or each < 0 else names[each] for each in column.to_pylist()] if names else column


def rows_of(columns: Mapping[str, Any]) -> Iterator[Record]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*map(values_of, columns.values()), strict=True))


def records_of(table: Any, what: str, shorthand: Shorthand) -> Iterator[Record]:
    if not is_table(table):
        raise TypeError(f"{what} must be a path, a table or a dictionary, not {type(table).__name__}")
    if isinstance(table, Mapping) and not any(map(_is_column, table.values())):
        return (row for key, value in table.items() for row in shorthand(key, value))
    return rows_of(columns_of(table, what))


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
