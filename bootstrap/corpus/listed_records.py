"""Find the records inside a JSON object that only wraps them, as a web service's answer or a table of columns does."""

import itertools
from collections.abc import Collection
from typing import Any

from .delimited import column_name
from .fields import ABSENT, field_of

Fields = dict[str, Any]
_MOST_SHARED = 100


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _shared(wrapper: Fields) -> Fields:
    """The plain values of an object, which each record inside it gets too."""
    plain = ((name, value) for name, value in wrapper.items() if not isinstance(value, dict | list))
    return dict(itertools.islice(plain, _MOST_SHARED))


def _rows_of_columns(wrapper: Fields, column: Any) -> list[Fields]:
    """The rows of `{"id": [1, 2], "text": ["a", "b"]}`, or of pandas' `{"id": {"0": 1}, "text": {"0": "a"}}`."""
    shaped_alike = (name for name, value in wrapper.items() if type(value) is type(column))
    columns = [name for name in shaped_alike if len(wrapper[name]) == len(column)]
    shared = _shared(wrapper)
    if isinstance(column, list):
        return [shared | {name: wrapper[name][row] for name in columns} for row in range(len(column))]
    return [shared | {name: wrapper[name].get(row) for name in columns} for row in column]


def _is_column_of_pandas(wrapper: Fields, value: Any) -> bool:
    is_numbered = isinstance(value, dict) and bool(value) and all(map(str.isdigit, value))
    return is_numbered and all(isinstance(other, dict) for other in wrapper.values())


def _items_with(wrapper: Fields, field: str) -> list[Fields]:
    """The objects that have `field`, from lists at any depth. Each also gets the plain values of what holds it."""
    shared = _shared(wrapper)
    found = []
    for value in wrapper.values():
        if isinstance(value, dict):
            found += [shared | item for item in _items_with(value, field)]
        elif _is_list_of_objects(value):
            items = [item for item in value if isinstance(item, dict)]
            if all(field_of(item, field) is ABSENT for item in items):
                items = [inner for item in items for inner in _items_with(item, field)]
            found += [shared | item for item in items]
    return found


def _items_along(holder: Fields, path: str) -> list[tuple[Fields, Fields]]:
    """Each object of the first list on a path such as `data.tickets.body`, and `holder` with it in the list's place."""
    shared = _shared(holder)
    for name, value in holder.items():
        step = f"{column_name(name)}."
        if not column_name(path).startswith(step):
            continue
        if _is_list_of_objects(value):
            return [(item, shared | {name: item}) for item in value if isinstance(item, dict)]
        if isinstance(value, dict):
            return [(item, shared | {name: inner}) for item, inner in _items_along(value, path[len(step) :])]
    return []


def corpus_records(wrapper: Fields, text_field: str, id_field: str) -> list[Fields]:
    """The records in an object; none if the object is a record itself, as one with an id of its own always is."""
    if isinstance(wrapper.get(text_field), str):
        return []
    ids = field_of(wrapper, id_field)
    text = field_of(wrapper, text_field)
    if _is_column_of_pandas(wrapper, text):
        return _rows_of_columns(wrapper, text)
    has_many_ids = isinstance(ids, list)
    if ids is not ABSENT and not has_many_ids:
        return []
    if text is ABSENT:
        return _items_with(wrapper, text_field)
    if not isinstance(text, list):
        return []
    if items := _items_along(wrapper, text_field):
        if not has_many_ids and all(field_of(item, id_field) is ABSENT for item, _ in items):
            return []  # the paragraphs of one document
        records = [item | alone for item, alone in items]
        return [inner for record in records for inner in corpus_records(record, text_field, id_field) or [record]]
    return _rows_of_columns(wrapper, text) if has_many_ids and len(ids) == len(text) else []


def table_rows(wrapper: Fields, columns: Collection[str]) -> list[Fields]:
    """The rows in an object that holds a whole table, which has some of these `columns`; none if it is one row."""
    known = [value for name, value in wrapper.items() if column_name(name) in columns]
    if not known:
        return next(filter(None, (_items_with(wrapper, column) for column in columns)), [])
    is_all_lists = all(
        isinstance(value, list) and len(value) == len(known[0]) > 1 for value in [*known, *wrapper.values()]
    )
    return _rows_of_columns(wrapper, known[0]) if is_all_lists or _is_column_of_pandas(wrapper, known[0]) else []
