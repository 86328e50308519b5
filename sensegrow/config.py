"""`--config`: the settings of `grow` in a TOML file."""

import difflib
import os
import tomllib
from typing import Any

from bootstrap.errors import InputError
from bootstrap.settings import Settings
from bootstrap.storage import files
from bootstrap.storage.tables import read_text
from sensegrow.commands.options import split

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", tuple: "a list of strings", str: "a string"}


def read_config(path: str) -> dict[str, Any]:
    """Keys are named as the options are. The inventory's path starts at the file's folder."""
    try:
        written = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: broken TOML ({error})") from error
    defaults, settings = Settings().flat(), {}
    for key, value in written.items():
        if (name := key.replace("-", "_")) not in defaults:
            near = difflib.get_close_matches(name, defaults, 1) or defaults
            raise InputError(f'{path}: "{key}" is no setting; use {", ".join(near)}')
        kind = str if defaults[name] is None else type(defaults[name])
        if kind is tuple and isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = ",".join(value)
        if kind is tuple and isinstance(value, str):
            value = split(value)
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise InputError(f'{path}: "{key}" must be {_KINDS[kind]}')
        settings[name] = value
    if "inventory" in settings and files.is_local(settings["inventory"]):
        settings["inventory"] = os.path.join(os.path.dirname(path), settings["inventory"])
    return settings
