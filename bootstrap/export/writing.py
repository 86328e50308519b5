"""Write an export's files and its data card."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.errors import InputError
from ..inventory.gold import key_file
from ..run.card import data_card
from ..run.folder import OWN_NAMES
from ..run.state import RunState
from ..run.task import task_of
from ..storage import files
from ..storage.ownership import scratch_file
from ..storage.retrying import best_effort
from .all_words import xml_blocks
from .record import Record
from .selection import Selection, Split, select_rows
from .tables import csv_blocks, jsonl_blocks

ENDINGS = {"jsonl": ".jsonl", "csv": ".csv", "xml": ".data.xml"}
_ON_THE_HUB = {"": "train", "dev": "validation"}  # its names for splits


def _check(run: RunState, paths: Iterable[str]) -> None:
    read = {*run.given_places(), *(place for each in run.inputs for place in run.places(each))}
    for path in paths:
        inside = files.absolute(path).removeprefix(run.path(""))
        if files.absolute(path) in read or inside.partition("/")[0] in OWN_NAMES:
            raise InputError(f"{path} would replace a file that the run reads or holds; choose another --out")


@dataclass(frozen=True)
class Exported:
    rows: dict[str, int]  # by file
    left_over: list[str]  # the files of an earlier export to this folder, whose rows may now stand in another split
    missed_shares: str  # why the splits are far from the shares that were asked for, if they are


def _staged(path: str) -> str:
    """Where a file waits until all are whole."""
    return scratch_file(files.absolute(path).rpartition("/")[0], f".{files.name_of(path)}", "part")


def _stage(run: RunState, format: str, split: Split, path: str) -> None:
    if format != "xml":
        files.write_blocks(_staged(path), lambda: jsonl_blocks(split) if format == "jsonl" else csv_blocks(split))
        return
    keys: list[str] = []
    language = run.language.code
    files.write_blocks(_staged(path), lambda: xml_blocks(split, run.model(), language, keys))
    files.write(_staged(key_file(path)), "".join(keys).encode())


def export_rows(run: RunState, format: str, out: str, wanted: Selection) -> Exported:
    """Write the wanted rows and their data card. `out` is a file; or a folder, for splits."""
    task = task_of(run)
    if format in task.refused_exports:
        raise InputError(
            f"--format {format} is for the senses of words, and {run.folder} labels {task.item_noun}s; use jsonl or csv"
        )
    is_folder = (
        bool(wanted.shares)
        or files.is_folder(out)
        or out.endswith("/")
        or (format == "xml" and not out.lower().endswith(".xml"))
    )
    if is_folder and files.entry(out).is_file:
        other_way = "" if wanted.shares else ", or a name that ends in .xml"
        raise InputError(f"--out {out} is a file; give a folder{other_way}")
    selected = select_rows(run, wanted)
    splits = selected.splits
    paths = {name: files.join(out, (name or "labels") + ENDINGS[format]) if is_folder else out for name in splits}
    written = [*paths.values(), *(key_file(path) for path in paths.values() if format == "xml")]
    _check(run, written)
    own_folder = is_folder and files.absolute(out) != run.folder
    card = files.join(out, "README.md") if own_folder else f"{written[0]}.README.md"
    record = Record.read(files.absolute(card), list(map(files.name_of, written)))
    try:
        for name, split in splits.items():
            _stage(run, format, split, paths[name])
        digests = {files.name_of(path): files.digest(_staged(path)) for path in written}
        for name, digest in digests.items():
            record.check(name, digest)
        for path in written:
            files.link_or_copy(_staged(path), path)
    finally:
        with best_effort():
            for path in written:
                files.remove(_staged(path))
    loadable = {
        _ON_THE_HUB.get(name, name): files.name_of(paths[name])
        for name, split in splits.items()
        if split.rows and format != "xml"
    }
    rows = {paths[name]: split.rows for name, split in splits.items()}
    record.write(data_card(run, loadable, sum(rows.values()), str(wanted)), digests)
    left_over = [files.join(out, name) for name in record.others(digests)] if own_folder else []
    return Exported(rows, left_over, selected.missed_shares)
