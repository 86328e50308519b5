"""The folder of a sentence model or a search index. Files are written once, and the manifest commits them."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import msgspec

from ...core.errors import InputError
from ...run.folder import OWN_NAMES
from ...run.formats import (
    FORMAT_VERSION,
    as_stored,
    check_names,
    current_sentence_folder,
    has_manifest,
    parsing,
    read_manifest,
    write_manifest,
)
from ...storage import files, lock, ownership
from ...storage.lock import sole_writer
from ...storage.ownership import CLAIM_PREFIX, WORK
from ...storage.retrying import best_effort

MODEL = "model"
RUN = "run"  # only format 1 kept a run in such a folder
INDEX = "index"
_COMMANDS = {MODEL: "train", RUN: "grow", INDEX: "index"}
_KIND = "sentences"  # the manifest's key for what the folder holds
_MODELS = "models"


class Described(Protocol):
    """The content of the manifest of a sentence model or an index."""

    def names(self) -> list[str]:
        """Return the names of the files in `models/` that the manifest needs."""


T = TypeVar("T", bound=Described)


def _manifest(folder: str) -> dict[str, Any] | None:
    """Read a folder's manifest in the current format, or return None unless it is of a sentence model or index."""
    values = read_manifest(folder) if has_manifest(folder) else None
    if not isinstance(values, dict) or values.get(_KIND) not in tuple(_COMMANDS):
        return None
    with parsing(folder):
        return current_sentence_folder(folder, values)


def kind_of(folder: str) -> str | None:
    """Return `MODEL`, `INDEX` or `RUN` according to a folder's manifest, or None for any other folder."""
    values = _manifest(folder)
    return values[_KIND] if values else None


def is_run_of_texts(folder: str) -> bool:
    """Tell whether a folder holds a run of `sentences grow` in the current format."""
    values = read_manifest(folder) if has_manifest(folder) else None
    return isinstance(values, dict) and bool(values.get("classifying"))


def _visible(folder: str) -> list[str]:
    return [name for name in files.names(folder) if not name.startswith(".")]


def foreign_names(folder: str, kind: str) -> list[str]:
    """List the visible names in a folder with no manifest, or none if an interrupted write of this `kind` made them."""
    is_claimed = any(name.startswith(CLAIM_PREFIX + kind) for name in files.names(files.join(folder, WORK)))
    return [] if is_claimed else _visible(folder)


def models_of(folder: str) -> str:
    """Return the absolute path of a folder's `models/`."""
    return files.join(files.absolute(folder), _MODELS)


def own_paths(folder: str) -> list[str]:
    """Return the paths within an output folder that sensegrow writes to."""
    return [files.join(folder, name) for name in OWN_NAMES]


def read_folder(folder: str, shape: type[T], *kinds: str) -> T:
    """Read a folder's manifest as a `shape`. Fail unless the folder is of one of these kinds and has all its files."""
    values = _manifest(folder)
    if values is None or values[_KIND] not in kinds:
        raise InputError(
            f'{folder} is no sentence {kinds[0]}; make one with "sensegrow sentences {_COMMANDS[kinds[0]]} ... --out"'
        )
    with parsing(folder):
        described = msgspec.convert(values, shape)
        check_names(described.names())
    missing = set(described.names()) - set(files.names(models_of(folder)))
    if missing:
        raise files.damaged(files.join(models_of(folder), min(missing)))
    return described


@dataclass(frozen=True)
class Output:
    """A locked folder to which a sentence model or an index is being written."""

    folder: str
    kind: str

    @property
    def models(self) -> str:
        return models_of(self.folder)

    def work(self, *names: str) -> str:
        """Return a path in the work folder, for a file that is needed only until the commit."""
        return files.join(self.folder, WORK, *names)

    def keep_only(self, names: list[str]) -> None:
        """Delete the stored model files other than these."""
        ownership.sweep_models(self.models, names)

    def clear_work(self, *names: str, but: str = "") -> None:
        """Delete the scratch files in the work folder or in a folder within it, except the path `but`."""
        ownership.clear(self.work(*names), lambda path: path != but and ownership.is_scratch(path))

    def commit(self, described: Any) -> None:
        """Write the manifest, and delete the model files that it does not name."""
        write_manifest(self.folder, {_KIND: self.kind, "format_version": FORMAT_VERSION} | as_stored(described))
        self.keep_only(described.names())


@contextlib.contextmanager
def writing(folder: str, kind: str) -> Iterator[Output]:
    """Lock a folder to write to: a new or empty one, or one of this kind. What it held stays whole until `commit`."""
    output = Output(files.absolute(folder), kind)
    # This file claims a folder that has no manifest yet.
    mark = ownership.scratch_file(output.work(), f"{CLAIM_PREFIX}{kind}", "txt")
    with sole_writer(folder):
        earlier = _manifest(folder)
        if earlier and earlier[_KIND] != kind:
            raise InputError(f"--out {folder} holds a sentence {earlier[_KIND]}; choose a new or empty folder")
        foreign = [] if earlier else foreign_names(folder, kind)
        if foreign:
            what = f'"{foreign[0]}", which this command did not write'
            raise InputError(f"--out {folder} holds {what}; choose a new or empty folder")
        files.write(mark, b"")
        output.clear_work(but=mark)
        before = files.names(output.models) if earlier else []
        try:
            yield output
        except BaseException:
            with best_effort():
                lock.confirm_lease(output.folder)  # if it is lost, the files are its successor's
                if _manifest(folder) == earlier:
                    output.keep_only(before)
                    ownership.clear(output.models)
                output.clear_work(but="" if _manifest(folder) or _visible(folder) == [WORK] else mark)
            raise
        lock.raise_if_lease_lost()
        output.clear_work()
