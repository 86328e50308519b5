"""`--config`: the settings of `grow` in a TOML file."""

import os
from typing import Any

from sensegrow.bootstrap.core.settings import FILE_SETTINGS, Settings, named_files
from sensegrow.bootstrap.core.validation import converted, parse_toml, refuse_unknown
from sensegrow.bootstrap.corpus.tables import read_text
from sensegrow.bootstrap.storage import files

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", tuple: "a list of strings", str: "a string"}


def read_config(path: str) -> dict[str, Any]:
    """The settings in a TOML file. Keys are named as the options are. Paths start at the file's folder."""
    settings = checked_settings(parse_toml(read_text(path), path), path)
    teacher = {"teacher": [settings["teacher"]]} if "teacher" in settings else {}
    for name, paths in (named_files(settings) | teacher).items():
        paths = [os.path.join(os.path.dirname(path), each) if files.is_local(each) else each for each in paths]
        settings[name] = paths[0] if isinstance(settings[name], str) else tuple(paths)
    return settings


def checked_settings(written: dict[str, Any], place: str) -> dict[str, Any]:
    """The written settings, each value in the type that `Settings` has for it."""
    defaults = Settings().flat()
    settings = {}
    for key, value in written.items():
        name = key.replace("-", "_")
        if name not in defaults:
            refuse_unknown([key], defaults, place, "is no setting")
        kind = int if name == "teacher_budget" else str if defaults[name] is None else type(defaults[name])
        complaint = f'{place}: "{key}" must be {_KINDS[kind]}'
        value = converted(value, str | tuple[str, ...] if kind is tuple else kind, complaint)
        if kind is tuple:
            items = (value,) if isinstance(value, str) else value
            value = items if name in FILE_SETTINGS else split(",".join(items))
        settings[name] = value
    return settings


def split(items: str | None) -> tuple[str, ...] | None:
    return None if items is None else tuple(dict.fromkeys(item.strip() for item in items.split(",") if item.strip()))
