"""Parse the settings that users write in the TOML file of `--config`, or as keywords in Python."""

import os
import typing
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.settings import FILE_SETTINGS, Overrides, option_name
from sensegrow.bootstrap.core.validation import convert_or_refuse, parse_toml, refuse_unknown
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.storage import files

_LLM_OPTIONS = ("llm", "llm_url", "llm_concurrency")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", tuple: "a list of strings", str: "a string"}


def read_config(path: str) -> Overrides:
    """Read the settings in a TOML file. Keys are the options' names; paths are relative to the file's folder."""
    written = parse_toml(read_text(path), path)
    for key in written:
        if key.replace("-", "_") in _LLM_OPTIONS:
            raise InputError(
                f'{path}: "{key}" is not read from a file, so that none can send your text and key anywhere; '
                f"give {option_name(key)} in the command"
            )
    overrides = checked_overrides(written, path)

    def from_folder(named: str) -> str:
        return os.path.join(os.path.dirname(path), named) if files.is_local(named) else named

    moved: dict[str, Any] = {}
    for name, value in overrides.given().items():
        if name in (*FILE_SETTINGS, "teacher") and value:
            moved[name] = from_folder(value) if isinstance(value, str) else tuple(map(from_folder, value))
    return replace(overrides, **moved)


def checked_overrides(written: Mapping[str, Any], place: str) -> Overrides:
    """Convert each written value to its setting's type. Errors start with `place`, and suggest near spellings."""
    hints = typing.get_type_hints(Overrides)
    values = {}
    for key, value in written.items():
        name = key.replace("-", "_")
        if name not in hints:
            refuse_unknown([key], hints, place, "is no setting")
        hint = typing.get_args(hints[name])[0]  # the type beside None
        kind = typing.get_origin(hint) or hint
        complaint = f'{place}: "{key}" must be {_KINDS[kind]}'
        value = convert_or_refuse(value, str | tuple[str, ...] if kind is tuple else kind, complaint)
        if kind is tuple:
            items = (value,) if isinstance(value, str) else value
            value = items if name in FILE_SETTINGS else split(",".join(items))
        values[name] = value
    return Overrides(**values)


def split(items: str | None) -> tuple[str, ...] | None:
    """Split a list with commas, such as "bank, bass", into its distinct items."""
    return None if items is None else tuple(dict.fromkeys(item.strip() for item in items.split(",") if item.strip()))
