"""Find a record's field by its name, or by a path such as `meta.body`."""

from typing import Any

from .delimited import column_name

ABSENT: Any = object()


def field_of(value: Any, path: str) -> Any:
    """The field, or `ABSENT`. A name counts without case, and may hold dots. A path through a list gives a list."""
    if isinstance(value, list):
        found = [each for item in value if (each := field_of(item, path)) is not ABSENT]
        return found if found or not value else ABSENT
    if not isinstance(value, dict):
        return None if value is None else ABSENT
    if path in value:
        return value[path]
    names = {column_name(name): name for name in reversed(value)}
    wanted = column_name(path)
    if wanted in names:
        return value[names[wanted]]
    holders = (name for name in names if wanted.startswith(f"{name}."))
    inside = (field_of(value[names[name]], wanted[len(name) + 1 :]) for name in holders)
    return next((each for each in inside if each is not ABSENT), ABSENT)


def as_paragraphs(value: Any) -> Any:
    """A list of strings as one text, with a blank line between them. Anything else stays as it is."""
    if not isinstance(value, list):
        return value
    parts = [as_paragraphs(each) for each in value if each]
    return "\n\n".join(parts) if all(isinstance(part, str) for part in parts) else value


def field_names(record: dict[str, Any]) -> list[str]:
    """The paths that lead to a record's values, two levels deep."""
    names = []
    for name, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        names += [f"{name}.{each}" for each in inner] if isinstance(inner, dict) and inner else [name]
    return names
