"""Check what a user wrote in TOML, or gave as keywords, against typed fields."""

import difflib
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from .errors import InputError


def parse_toml(source: str, path: str) -> dict[str, Any]:
    """Parse TOML text, or raise an `InputError` that names the file `path`."""
    try:
        return tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: broken TOML ({error})") from error


def refuse_unknown(keys: Iterable[str], known: Collection[str], place: str, problem: str = "is unknown") -> None:
    """Raise an `InputError` for the first key not in `known`, suggesting a close match. `place` starts the message."""
    for key in keys:
        if key not in known:
            suggestions = difflib.get_close_matches(key, known, 1) or known
            raise InputError(f'{place}: "{key}" {problem}; use {", ".join(suggestions)}')


def convert_or_refuse(value: object, kind: Any, complaint: str) -> Any:
    """Convert a value to the type `kind`, or raise an `InputError` with the message `complaint`."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(complaint) from error
