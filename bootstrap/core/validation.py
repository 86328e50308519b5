"""Check what a user wrote in TOML, or gave as keywords, against typed fields."""

import difflib
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from .errors import InputError


def parse_toml(source: str, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: broken TOML ({error})") from error


def refuse_unknown(keys: Iterable[str], known: Collection[str], place: str, problem: str = "is unknown") -> None:
    for key in keys:
        if key not in known:
            raise InputError(
                f'{place}: "{key}" {problem}; use {", ".join(difflib.get_close_matches(key, known, 1) or known)}'
            )


def convert_or_refuse(value: object, kind: Any, complaint: str) -> Any:
    """The value as this type. The complaint says, in a user's words, what it must be."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(complaint) from error
