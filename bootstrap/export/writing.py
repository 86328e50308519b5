"""Write an export: label rows with their data card, or a model without the corpus.

The data card lists each file with its SHA-256 digest, and a later export replaces only files that still match.
"""

import dataclasses
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import pyarrow as pa

from ..core.errors import InputError
from ..core.settings import Settings
from ..evidence.model_parts import INVENTORY
from ..inventory.gold import key_file
from ..run.card import data_card, is_card, write_card
from ..run.folder import OWN_NAMES, commit, open_run, save
from ..run.formats import has_manifest
from ..run.manifest import ClassOptions, InductionOptions
from ..run.state import RunState
from ..run.task import task_of
from ..storage import bundles, files
from ..storage.lock import sole_writer
from ..storage.ownership import scratch_file
from ..storage.retrying import best_effort
from .all_words import SIGNATURE
from .formats import FORMATS, SplitFile
from .recognisers import Omissions
from .selection import Selection, select_rows
from .small_model import smaller_parts

_HUB_SPLIT_NAMES = {"": "train", "dev": "validation"}  # the Hugging Face Hub's names for splits
_DIGEST_LINE = re.compile(r"^<!-- sha256 ([0-9a-f]{64}) (\S+) -->$", re.MULTILINE)
_SPLIT_PATH_LINE = re.compile(r'^    path: (".*")$', re.MULTILINE)


@dataclass(frozen=True)
class Exported:
    """What an export of label rows wrote, and what the user should be warned of."""

    rows: dict[str, int]  # their number, by the path of the file
    left_over: list[str]  # the files of an earlier export to this folder, whose rows may now stand in another split
    missed_shares: str  # why the splits are far from the shares that were asked for, if they are
    left_out: Omissions


@dataclass(frozen=True)
class _DataCard:
    """The data card of an export's folder, with the digests of the files that earlier exports recorded in it."""

    folder: str
    path: str
    digests: dict[str, str]  # by file name

    @staticmethod
    def read(path: str, names: Collection[str]) -> "_DataCard":
        """Load the digests in the data card at `path`, before an export writes the files `names`.

        If `path` is a user's own file, the card is kept beside it, with the ending `.sensegrow.md`.
        """
        folder = path.rpartition("/")[0] or "/"
        beside = f"{path.removesuffix('.md')}.sensegrow.md"
        digests: dict[str, str] = {}
        for card in (path, beside):
            text = files.read(card).to_pybytes().decode(errors="replace") if files.entry(card).is_file else ""
            listed = {unquote(name): digest for digest, name in _DIGEST_LINE.findall(text)}
            if not listed and is_card(card):
                listed = _digests_for_old_card(folder, text, names)
            digests |= listed
        is_taken = files.exists(beside) or (files.exists(path) and not is_card(path))
        return _DataCard(folder, beside if is_taken else path, digests)

    def require_replaceable(self, name: str, new_digest: str) -> None:
        """Refuse to replace a file unless it is empty, unchanged since an export wrote it, or equal to the new one."""
        path = files.join(self.folder, name)
        entry = files.entry(path)
        if not entry.exists:
            return
        if entry.is_file and (not entry.size or files.digest(path) in (self.digests.get(name), new_digest)):
            return
        why = "was changed after export wrote it" if name in self.digests else "is no file that export has recorded"
        raise InputError(f"{path} {why}, and would be replaced; move it, or choose another --out")

    def left_over(self, names: Collection[str]) -> dict[str, str]:
        """Return the digests of the files of earlier exports that still exist and are not among `names`."""
        rest = {name: digest for name, digest in self.digests.items() if name not in names}
        return {name: digest for name, digest in rest.items() if files.exists(files.join(self.folder, name))}

    def write(self, text: str, digests: dict[str, str]) -> None:
        """Write the card's text, followed by the digests of the new files and of those left from earlier exports."""
        listed = sorted((self.left_over(digests) | digests).items())
        lines = [f"<!-- sha256 {digest} {quote(name)} -->" for name, digest in listed]
        write_card(self.path, "\n".join([text, *lines, ""]))


def _digests_for_old_card(folder: str, card: str, names: Collection[str]) -> dict[str, str]:
    """Hash the files exported with an old card that lists no digests: its splits, and sensegrow's XML in `names`."""
    exported = [json.loads(name) for name in _SPLIT_PATH_LINE.findall(card)]
    for name in names:
        path = files.join(folder, name)
        is_xml = name.endswith(".xml") and files.entry(path).is_file
        if is_xml and SIGNATURE.encode() in b"".join(files.blocks(path, 200)):
            exported += [name, key_file(name)]
    paths = {name: files.join(folder, name) for name in exported}
    return {name: files.digest(path) for name, path in paths.items() if files.entry(path).is_file}


def _refuse_run_files(run: RunState, paths: Iterable[str]) -> None:
    input_paths = {*run.given_places(), *(path for file in run.inputs for path in run.places(file))}
    for path in paths:
        inside = files.absolute(path).removeprefix(run.path(""))
        if files.absolute(path) in input_paths or inside.partition("/")[0] in OWN_NAMES:
            raise InputError(f"{path} would replace a file that the run reads or holds; choose another --out")


def _staging_path(path: str) -> str:
    """Return the hidden path where an exported file is kept until all files of the export are complete."""
    return scratch_file(files.absolute(path).rpartition("/")[0], f".{files.name_of(path)}", "part")


def _write_staged(path: str, make_blocks: Callable[[], Iterable[bytes]]) -> str:
    """Write the blocks to the staging path of an exported file, and return their hexadecimal SHA-256."""
    digest = hashlib.sha256()

    def hashed_blocks() -> Iterator[bytes]:
        nonlocal digest
        digest = hashlib.sha256()  # a write that is retried starts again
        for block in make_blocks():
            digest.update(block)
            yield block

    files.write_blocks(_staging_path(path), hashed_blocks)
    return digest.hexdigest()


def _stage_split(file: SplitFile, format: str, path: str) -> dict[str, str]:
    """Write the files of one split to their staging paths, and return their digests by file name."""
    digests = {files.name_of(path): _write_staged(path, lambda: FORMATS[format].blocks(file))}
    if format == "xml":
        keys = key_file(path)
        digests[files.name_of(keys)] = _write_staged(keys, lambda: ["".join(file.keys).encode()])
    return digests


def _check_format(run: RunState, format: str, selection: Selection) -> None:
    task = task_of(run)
    if format not in task.exports:
        raise InputError(
            f"--format {format} is for {FORMATS[format].purpose}, and {run.folder} labels {task.item_plural}; "
            f"use {' or '.join(task.exports)}"
        )
    if format in ("conll", "spacy") and (selection.per_sense or selection.balance):
        raise InputError(f"--format {format} marks every mention of a sentence; leave out --per-sense and --balance")
    if format == "synonyms" and selection.is_random:
        raise InputError("--format synonyms is one list; leave out --per-sense, --balance and --split")


def export_rows(run: RunState, format: str, out: str, selection: Selection) -> Exported:
    """Write a selection of a run's labels, and a data card. `out` is a file, or a folder for one file per split."""
    _check_format(run, format, selection)
    is_folder = (
        bool(selection.shares)
        or files.is_folder(out)
        or out.endswith("/")
        or (format == "xml" and not out.lower().endswith(".xml"))
    )
    if is_folder and files.entry(out).is_file:
        other_way = "" if selection.shares else ", or a name that ends in .xml"
        raise InputError(f"--out {out} is a file; give a folder{other_way}")
    selected = select_rows(run, selection)
    splits = {
        name: SplitFile(run, split, name in ("", "train"), selection.min_confidence)
        for name, split in selected.splits.items()
    }
    ending = FORMATS[format].ending
    paths = {name: files.join(out, (name or "labels") + ending) if is_folder else out for name in splits}
    written = [*paths.values(), *(key_file(path) for path in paths.values() if format == "xml")]
    _refuse_run_files(run, written)
    has_own_folder = is_folder and files.absolute(out) != run.folder
    card_path = files.join(out, "README.md") if has_own_folder else f"{written[0]}.README.md"
    card = _DataCard.read(files.absolute(card_path), list(map(files.name_of, written)))
    try:
        digests: dict[str, str] = {}
        for name, split in splits.items():
            digests |= _stage_split(split, format, paths[name])
        for name, digest in digests.items():
            card.require_replaceable(name, digest)
        for path in written:
            files.link_or_copy(_staging_path(path), path)
    finally:
        with best_effort():
            for path in written:
                files.remove(_staging_path(path))
    loadable = {
        _HUB_SPLIT_NAMES.get(name, name): files.name_of(paths[name])
        for name, split in splits.items()
        if split.rows and FORMATS[format].is_table_of_labels
    }
    rows = {paths[name]: split.rows for name, split in splits.items()}
    card.write(data_card(run, loadable, sum(rows.values()), str(selection)), digests)
    left_over = [files.join(out, name) for name in card.left_over(digests)] if has_own_folder else []
    left_out = sum((split.left_out for split in splits.values()), Omissions())
    return Exported(rows, left_over, selected.missed_shares, left_out)


_SMALL_ZSTD_LEVEL = 12


def _with_new_names(value: Any, names: dict[str, str]) -> Any:
    """Rename the files in a model's field, which may be nested tuples. `names` maps old names to new ones."""
    if isinstance(value, tuple):
        return tuple(_with_new_names(item, names) for item in value)
    return names.get(value, value) if isinstance(value, str) else value


def export_model(run: RunState, folder: str, encoder: bool = True) -> None:
    """Write a folder that `--run` can tag with, and that has no sentence of the corpus. Replace any earlier export.

    The inventory's examples are left out, since they may be quotations.
    """
    existing = [name for name in files.names(folder) if not name.startswith(".")]
    if files.absolute(folder) == run.folder or (existing and not (has_manifest(folder) and open_run(folder).exported)):
        raise InputError(f"--out {folder} is not empty; choose a new folder")
    model = run.model().for_tagging(False, encoder)
    inventory = run.model().load(INVENTORY)
    settings = Settings(words=run.settings.words, discourse=run.settings.discourse, corpus=run.settings.corpus)
    exported = RunState(
        settings,
        run.wordnet_version,
        run.task,
        exported=True,
        language_name=run.language_name,
        induction=run.induction and InductionOptions(),
        classifying=run.classifying and ClassOptions(),
        folder=files.absolute(folder),
    )
    no_examples = pa.array([[]] * len(inventory.sense), inventory.examples.type)
    descriptions = inventory.description.to_pylist()
    definitions = [text and "\n\n".join(inventory.definitions(sense)) for sense, text in enumerate(descriptions)]
    with sole_writer(folder):
        if not has_manifest(folder):  # it marks the folder as ours, should this be cut off
            commit(exported)
        names = {
            model.file(part): bundles.store_file(
                bundles.encode(value, _SMALL_ZSTD_LEVEL), exported.path("models"), part.name, "arrow"
            )
            for part, value in smaller_parts(model)
        }
        for name in set(model.names()) - {model.file(INVENTORY), *names}:
            stem = name.partition("-")[0]
            ending = name.rpartition(".")[2]
            content = bundles.compressed(model.path(name)) if ending == "arrow" else files.read(model.path(name))
            names[name] = bundles.store_file(content, exported.path("models"), stem, ending)
        fields = {field: _with_new_names(value, names) for field, value in vars(model).items()}
        renamed = dataclasses.replace(model, **fields)
        bare = dataclasses.replace(inventory, examples=no_examples, description=pa.array(definitions, pa.string()))
        save(dataclasses.replace(exported, kept=exported.located(renamed).with_part(INVENTORY, bare)))
