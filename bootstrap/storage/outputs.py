"""Recognise the folders that sensegrow's commands write, so that none is read as a corpus."""

import re
from collections.abc import Collection

from . import files

WORK = "_sensegrow_work"  # in an output folder, until its command has finished
CLAIM = "sentences-"  # how a file there starts that says which sentence command is at work
LABELS = "labels"
SUCCESS = "_SUCCESS"
OF_TAG = {LABELS, SUCCESS, WORK}
PART = re.compile(r"part-(\d{6,}-\d{6,}|empty)(\.\d+)?\.parquet")  # a file of `tag`
SIGNATURE = "sensegrow tag"  # in its `_SUCCESS`
_MANIFEST = re.compile(rb'\{\s*"(format_version": *\d+,\s*"stopped|sentences": *"\w+",\s*"format_version)"')


def _start(path: str) -> bytes:
    return b"".join(files.blocks(path, 200)) if files.entry(path).is_file else b""


def is_run_or_model(folder: str, names: Collection[str]) -> bool:
    """Whether a folder that holds `names` is a run or a model, of words or of sentences, finished or not."""
    if "manifest.json" in names and _MANIFEST.match(_start(files.join(folder, "manifest.json"))):
        return True
    return WORK in names and any(name.startswith(CLAIM) for name in files.names(files.join(folder, WORK)))


def is_signed_by_tag(folder: str) -> bool:
    return SIGNATURE.encode() in _start(files.join(folder, SUCCESS))


def has_tagged(folder: str, names: Collection[str]) -> bool:
    """Whether `tag` wrote to the folder's `labels/`, or is doing so."""
    return LABELS in names and (WORK in names or (SUCCESS in names and is_signed_by_tag(folder)))
