"""`manifest.json`, which commits a run of any task: reading it, checking it, and replacing it."""

import contextlib
import dataclasses
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ..core.errors import InputError
from ..storage import files, lease
from ..tagging.model import NOT_STORED

FORMAT_VERSION = 2
MANIFEST = "manifest.json"


def has_manifest(folder: str) -> bool:
    return files.entry(files.join(folder, MANIFEST)).is_file


@contextlib.contextmanager
def parsing(folder: str) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a manifest as its damage."""
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, msgspec.ValidationError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{files.join(folder, MANIFEST)} is damaged, or not sensegrow's ({cause}); restore it or use another folder"
        ) from error


def read_manifest(folder: str) -> Any:
    with parsing(folder):
        return json.loads(files.read(files.join(folder, MANIFEST)).to_pybytes())


def check_version(folder: str, values: dict[str, Any]) -> None:
    """Refuse a format that this version cannot read. Call it within `parsing`."""
    version = values["format_version"]
    if version > FORMAT_VERSION:
        path = files.join(folder, MANIFEST)
        raise InputError(f"{path} has format {version}, newer than {FORMAT_VERSION}; upgrade sensegrow")
    if version < 1:
        raise ValueError(f"there is no format {version}")


def check_names(names: Iterable[str]) -> None:
    """Refuse a manifest that names a file outside its own folders. Call it within `parsing`."""
    for name in names:
        if "/" in name:
            raise ValueError(f"{name} is outside its folder")


def as_stored(described: Any) -> dict[str, Any]:
    """A dataclass as a manifest stores it. Its models lose their folder, so that the run may move."""
    return dataclasses.asdict(
        described, dict_factory=lambda pairs: {name: each for name, each in pairs if name not in NOT_STORED}
    )


def write_manifest(folder: str, values: dict[str, Any]) -> None:
    content = json.dumps(values, indent=1).encode()

    def confirmed() -> list[bytes]:
        lease.confirm(folder)  # at each attempt: the lease may have lapsed since the last
        return [content]

    files.write_blocks(files.join(folder, MANIFEST), confirmed)
