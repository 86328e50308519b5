"""Tell the files that sensegrow wrote from those that people keep beside them. Only the first are ever deleted.

A file is ours if a manifest names it, or by its name: a scratch file's has a mark, a model file's is a hash of its
content, and the others have a fixed form that docs/formats.md gives.

Recognise the folders that sensegrow's commands write, so that none is read as a corpus.
"""

import re
from collections.abc import Callable, Collection

from . import files
from .disk import PARTIAL

_SCRATCH = re.compile(r".+\.sensegrow\.[a-z]+")
_NAMED_BY_CONTENT = re.compile(r".+-([0-9a-f]{16})\.[a-z]+")


def scratch_file(folder: str, name: object, ending: str = "arrow") -> str:
    """The path of a file that is needed only while a command runs, or until the next one."""
    return files.join(folder, f"{name}.sensegrow.{ending}")


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.fullmatch(files.name_of(path)))


def scratch_files(folder: str) -> list[str]:
    """The scratch files directly in a folder, sorted by name."""
    return [files.join(folder, name) for name in files.names(folder) if is_scratch(name)]


def is_partial(path: str) -> bool:
    """Whether the file was left behind by a write that was cut off."""
    return bool(PARTIAL.fullmatch(files.name_of(path)))


def is_named_by_content(path: str) -> bool:
    named = _NAMED_BY_CONTENT.fullmatch(files.name_of(path))
    return named is not None and files.entry(path).is_file and files.digest(path).startswith(named[1])


def is_report(path: str) -> bool:
    return files.entry(path).is_file and b"<title>sensegrow report</title>" in b"".join(files.blocks(path, 1000))


def clear(folder: str, is_ours: Callable[[str], object] = is_scratch) -> None:
    """Delete our files at any depth, and the folder if nothing else is in it."""
    files.clear(folder, lambda path: is_partial(path) or bool(is_ours(path)))


def remove_ours(folder: str, is_ours: Callable[[str], object]) -> None:
    """Delete our files directly in a folder. `is_ours` is asked about their names."""
    doomed = [files.join(folder, name) for name in files.names(folder) if is_partial(name) or is_ours(name)]
    list(files.map_paths(files.remove, doomed))


def sweep_models(folder: str, used: Collection[str], recorded: Collection[str] = ()) -> None:
    """Delete the model files that are not used. Those that a manifest has recorded need not be read for that."""
    remove_ours(
        folder, lambda name: name not in used and (name in recorded or is_named_by_content(files.join(folder, name)))
    )


WORK = "_sensegrow_work"  # in an output folder, until its command has finished
CLAIM_PREFIX = "sentences-"  # how a file there starts that says which sentence command is at work
LABELS = "labels"
SUCCESS = "_SUCCESS"
TAG_OUTPUTS = {LABELS, SUCCESS, WORK}
TAG_PART = re.compile(r"part-(\d{6,}-\d{6,}|empty)(\.\d+)?\.parquet")  # a file of `tag`
TAG_SIGNATURE = "sensegrow tag"  # in its `_SUCCESS`
_MANIFEST = re.compile(rb'\{\s*"(format_version": *\d+,\s*"stopped|sentences": *"\w+",\s*"format_version)"')


def _start(path: str) -> bytes:
    return b"".join(files.blocks(path, 200)) if files.entry(path).is_file else b""


def is_run_or_model(folder: str, names: Collection[str]) -> bool:
    """Whether a folder that holds `names` is a run or a model, of words or of sentences, finished or not."""
    if "manifest.json" in names and _MANIFEST.match(_start(files.join(folder, "manifest.json"))):
        return True
    return WORK in names and any(name.startswith(CLAIM_PREFIX) for name in files.names(files.join(folder, WORK)))


def is_signed_by_tag(folder: str) -> bool:
    return TAG_SIGNATURE.encode() in _start(files.join(folder, SUCCESS))


def has_tagged(folder: str, names: Collection[str]) -> bool:
    """Whether `tag` wrote to the folder's `labels/`, or is doing so."""
    return LABELS in names and (WORK in names or (SUCCESS in names and is_signed_by_tag(folder)))
