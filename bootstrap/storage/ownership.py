"""Recognise what sensegrow wrote, so that only its own files are deleted and its output is never read as a corpus.

A file is sensegrow's if a manifest names it, or by its name: a scratch file's contains `.sensegrow.`, a model file's
contains a hash of its content, and the others have the fixed forms that docs/formats.md gives.
"""

import re
from collections.abc import Callable, Collection

from . import files
from .disk import PARTIAL

WORK = "_sensegrow_work"  # the subfolder that an output folder has until its command has finished
CLAIM_PREFIX = "sentences-"  # starts the name of a file in WORK that says which sentence command is running
LABELS = "labels"
SUCCESS = "_SUCCESS"
TAG_OUTPUTS = {LABELS, SUCCESS, WORK}  # all that `tag` puts in its output folder
TAG_PART = re.compile(r"part-(\d{6,}-\d{6,}|empty)(\.\d+)?\.parquet")  # a file of labels from `tag`
TAG_SIGNATURE = "sensegrow tag"  # in the SUCCESS file that `tag` writes
_MANIFEST = re.compile(rb'\{\s*"(format_version": *\d+,\s*"stopped|sentences": *"\w+",\s*"format_version)"')
_SCRATCH = re.compile(r".+\.sensegrow\.[a-z]+")
_NAMED_BY_CONTENT = re.compile(r".+-([0-9a-f]{16})\.[a-z]+")


def scratch_file(folder: str, name: object, ending: str = "arrow") -> str:
    """Return the path for a temporary file, which is needed only while a command runs or until the next one."""
    return files.join(folder, f"{name}.sensegrow.{ending}")


def is_scratch(path: str) -> bool:
    """Return whether a path has the name of a sensegrow temporary file: `NAME.sensegrow.ENDING`."""
    return bool(_SCRATCH.fullmatch(files.name_of(path)))


def scratch_files(folder: str) -> list[str]:
    """Return the paths of sensegrow's temporary files directly in a folder, sorted by name."""
    return [files.join(folder, name) for name in files.names(folder) if is_scratch(name)]


def is_partial(path: str) -> bool:
    """Return whether a path has the hidden name that a file has while it is written, or after an interrupted write."""
    return bool(PARTIAL.fullmatch(files.name_of(path)))


def is_named_by_content(path: str) -> bool:
    """Return whether a file's name ends in the hash of its content, as a model file's does. This reads the file."""
    match = _NAMED_BY_CONTENT.fullmatch(files.name_of(path))
    return match is not None and files.entry(path).is_file and files.digest(path).startswith(match[1])


def _first_bytes(path: str, size: int = 200) -> bytes:
    return b"".join(files.blocks(path, size)) if files.entry(path).is_file else b""


def is_report(path: str) -> bool:
    """Return whether a file is an HTML report that sensegrow wrote."""
    return b"<title>sensegrow report</title>" in _first_bytes(path, 1000)


def clear(folder: str, is_ours: Callable[[str], object] = is_scratch) -> None:
    """Delete half-written files and those whose paths satisfy `is_ours`, at any depth, and then the empty folders."""
    files.clear(folder, lambda path: is_partial(path) or bool(is_ours(path)))


def remove_ours(folder: str, is_ours: Callable[[str], object]) -> None:
    """Delete half-written files and those whose names satisfy `is_ours`, directly in a folder."""
    paths = [files.join(folder, name) for name in files.names(folder) if is_partial(name) or is_ours(name)]
    list(files.map_paths(files.remove, paths))


def sweep_models(folder: str, used: Collection[str], recorded: Collection[str] = ()) -> None:
    """Delete a folder's model files, except those named in `used`.

    A model file is one in `recorded`, the names that a manifest listed, or one whose name has the hash of its content.
    """
    remove_ours(
        folder, lambda name: name not in used and (name in recorded or is_named_by_content(files.join(folder, name)))
    )


def is_run_or_model(folder: str, names: Collection[str]) -> bool:
    """Return whether a folder is a sensegrow run or model, finished or not. `names` is the folder's listing."""
    if "manifest.json" in names and _MANIFEST.match(_first_bytes(files.join(folder, "manifest.json"))):
        return True
    return WORK in names and any(name.startswith(CLAIM_PREFIX) for name in files.names(files.join(folder, WORK)))


def is_signed_by_tag(folder: str) -> bool:
    """Return whether the folder has a `_SUCCESS` file that the `tag` command wrote."""
    return TAG_SIGNATURE.encode() in _first_bytes(files.join(folder, SUCCESS))


def has_tagged(folder: str, names: Collection[str]) -> bool:
    """Return whether the `tag` command wrote, or is writing, a folder's `labels/`. `names` is the folder's listing."""
    return LABELS in names and (WORK in names or (SUCCESS in names and is_signed_by_tag(folder)))
