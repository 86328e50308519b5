"""Records, the dictionaries that readers yield: look up their fields, convert values, and unwrap nested records."""

import itertools
import json
import math
import re
from collections.abc import Collection
from typing import Any

Fields = dict[str, Any]
Record = tuple[int, Fields]  # with the number of its line or row, as an editor or a spreadsheet counts

ABSENT: Any = object()  # a missing field, as opposed to one that is null
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_INHERITED_FIELDS = 100


def trim_name(written: object) -> str:
    """Return a header cell as a string, without surrounding white space or a byte order mark."""
    return "" if written is None else str(written).strip("\ufeff \t\xa0\r\n")


def column_name(written: object) -> str:
    """Normalise a column's name: lower case, without surrounding white space or a byte order mark."""
    return trim_name(written).lower()


def _without_surrogates(text: str) -> str:
    try:
        text.encode("utf-16")  # much quicker than a search
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def int_if_whole(value: Any) -> Any:
    """Convert a float such as 3.0 to an int. Any other value is returned unchanged."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def as_text(value: Any) -> str | None:
    """Convert any value to a string that UTF-8 can encode; None and NaN give None.

    JSON can spell half of a surrogate pair, which becomes U+FFFD.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, str):
        is_json = isinstance(value, dict | list | int | float)
        value = json.dumps(int_if_whole(value), ensure_ascii=False, default=str) if is_json else str(value)
    return value if value.isascii() else _without_surrogates(value)


def decode_bytes(value: Any, errors: str = "strict") -> Any:
    """Decode bytes as UTF-8, also inside lists and dictionaries. Other values are returned unchanged."""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors=errors)
    if isinstance(value, list | tuple):
        return [decode_bytes(item, errors) for item in value]
    if isinstance(value, dict):
        return {name: decode_bytes(item, errors) for name, item in value.items()}
    return value


def undecodable_column_message(column: str) -> str:
    """Return the message for a column whose bytes are not UTF-8."""
    return f'the column "{column}" has bytes that are not UTF-8; decode them, and give the text'


def as_paragraphs(value: Any) -> Any:
    """Join a (nested) list of strings into one text, with blank lines between. Other values are returned unchanged."""
    if not isinstance(value, list):
        return value
    parts = [as_paragraphs(item) for item in value if item]
    return "\n\n".join(parts) if all(isinstance(part, str) for part in parts) else value


def field_of(value: Any, path: str) -> Any:
    """Look up a record's field by name, or by a dotted path such as `meta.body`; `ABSENT` if there is none.

    Case is ignored, and a name may itself contain dots. A path that passes through a list gives a list.
    """
    if isinstance(value, list):
        fields = [field for item in value if (field := field_of(item, path)) is not ABSENT]
        return fields if fields or not value else ABSENT
    if not isinstance(value, dict):
        return None if value is None else ABSENT
    if path in value:
        return value[path]
    names = {column_name(name): name for name in reversed(value)}
    wanted = column_name(path)
    if wanted in names:
        return value[names[wanted]]
    parents = (name for name in names if wanted.startswith(f"{name}."))
    nested = (field_of(value[names[name]], wanted[len(name) + 1 :]) for name in parents)
    return next((field for field in nested if field is not ABSENT), ABSENT)


def field_names(record: dict[str, Any]) -> list[str]:
    """List the dotted paths of a record's fields, up to two levels deep."""
    names = []
    for name, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        names += [f"{name}.{inner_name}" for inner_name in inner] if isinstance(inner, dict) and inner else [name]
    return names


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _scalar_fields(wrapper: Fields) -> Fields:
    """Return the fields of an object that are neither lists nor objects. The records nested in it inherit these."""
    scalars = ((name, value) for name, value in wrapper.items() if not isinstance(value, dict | list))
    return dict(itertools.islice(scalars, _MAX_INHERITED_FIELDS))


def _rows_of_columns(wrapper: Fields, column: Any) -> list[Fields]:
    """Transpose `{"id": [1, 2], "text": ["a", "b"]}`, or pandas' `{"id": {"0": 1}, "text": {"0": "a"}}`, to rows.

    `column` is one of the values of `wrapper`; those of its type and length are the columns.
    """
    shaped_alike = (name for name, value in wrapper.items() if type(value) is type(column))
    columns = [name for name in shaped_alike if len(wrapper[name]) == len(column)]
    shared = _scalar_fields(wrapper)
    if isinstance(column, list):
        return [shared | {name: wrapper[name][row] for name in columns} for row in range(len(column))]
    return [shared | {name: wrapper[name].get(row) for name in columns} for row in column]


def _is_pandas_column(wrapper: Fields, value: Any) -> bool:
    is_numbered = isinstance(value, dict) and bool(value) and all(map(str.isdigit, value))
    return is_numbered and all(isinstance(other, dict) for other in wrapper.values())


def _items_with(wrapper: Fields, field: str) -> list[Fields]:
    """Collect the objects of every nested list in which some have `field`. They inherit their parents' scalars."""
    shared = _scalar_fields(wrapper)
    records = []
    for value in wrapper.values():
        if isinstance(value, dict):
            records += [shared | item for item in _items_with(value, field)]
        elif _is_list_of_objects(value):
            items = [item for item in value if isinstance(item, dict)]
            if all(field_of(item, field) is ABSENT for item in items):
                items = [inner for item in items for inner in _items_with(item, field)]
            records += [shared | item for item in items]
    return records


def _items_along(holder: Fields, path: str) -> list[tuple[Fields, Fields]]:
    """Follow a path such as `data.tickets.body` to its first list of objects.

    Return a pair for each object: the object, and a version of `holder` that has it in place of the list.
    """
    shared = _scalar_fields(holder)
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
    """Return the records that a JSON object wraps, as an API response or a table of columns does.

    The list is empty if the object is itself a record, as one with a single id always is.
    """
    if isinstance(wrapper.get(text_field), str):
        return []
    ids = field_of(wrapper, id_field)
    text = field_of(wrapper, text_field)
    if _is_pandas_column(wrapper, text):
        return _rows_of_columns(wrapper, text)
    has_many_ids = isinstance(ids, list)
    if ids is not ABSENT and not has_many_ids:
        return []
    if text is ABSENT:
        return _items_with(wrapper, text_field)
    if not isinstance(text, list):
        return []
    items = _items_along(wrapper, text_field)
    if items:
        if not has_many_ids and all(field_of(item, id_field) is ABSENT for item, _ in items):
            return []  # the paragraphs of one document
        records = [item | in_context for item, in_context in items]
        return [inner for record in records for inner in corpus_records(record, text_field, id_field) or [record]]
    return _rows_of_columns(wrapper, text) if has_many_ids and len(ids) == len(text) else []


def table_rows(wrapper: Fields, columns: Collection[str]) -> list[Fields]:
    """Return the rows of a JSON object that holds a whole table with some of these `columns`; [] if it is one row."""
    known = [value for name, value in wrapper.items() if column_name(name) in columns]
    if not known:
        return next(filter(None, (_items_with(wrapper, column) for column in columns)), [])
    is_all_lists = all(
        isinstance(value, list) and len(value) == len(known[0]) > 1 for value in [*known, *wrapper.values()]
    )
    return _rows_of_columns(wrapper, known[0]) if is_all_lists or _is_pandas_column(wrapper, known[0]) else []
