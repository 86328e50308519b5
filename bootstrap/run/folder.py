"""Open, commit and clean a run's folder. Files are written once, and deleted when the manifest no longer names them."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import msgspec

from ..core.errors import DamageError, InputError
from ..core.settings import Settings
from ..storage import bundles, files, ownership
from .card import data_card, is_card, write_card
from .formats import (
    FORMAT_VERSION,
    MANIFEST,
    as_stored,
    check_names,
    current_run,
    has_manifest,
    parsing,
    read_manifest,
    write_manifest,
)
from .manifest import CandidateFile, LabelSet, Shard
from .sheet import SHEET
from .state import RunState
from .task import TASKS, Task, task_of
from .written_examples import ASKED_FILE, EXAMPLES_FILE

T = TypeVar("T")
CANDIDATES = "candidates"  # the folder of a run of classes that holds its texts with their features
TEXT_LABELS = "labels.parquet"  # the one label file of such a run
_FOLDERS = (CANDIDATES, "labels", "models", "prepared", "rounds", "work")
_TABLES = ("inventory.csv", "inventory.new.csv", SHEET, EXAMPLES_FILE, ASKED_FILE)
# All that commands write directly into a run's folder.
OWN_NAMES = (*_FOLDERS, *_TABLES, MANIFEST, "README.md", "review", "answers", "audits", "stream", "tagged")
# The names that a run gives, in `prepared/`, `candidates/` and `rounds/`.
_SHARD = re.compile(r"\d{4,}-(rest|\d{6}|[0-9a-f]{16})-\d{6,}\.parquet")
_CANDIDATE = re.compile(r"[0-9a-f]{16}-[\w-]+\.arrow")
_ROUND = re.compile(r"\d{4,}(-\d{4,})?")
_ROUND_DATA = re.compile(r"features/(0\d|1[0-5]|\d{6})\.arrow|selection/\d{6}\.arrow")


def open_run(folder: str) -> RunState:
    """Read the last committed state of a run, of any format version."""
    if not has_manifest(folder):
        raise InputError(
            f'{folder} is not a run: it has no {MANIFEST}; make one with "sensegrow grow CORPUS --out {folder}"'
        )
    folder = files.absolute(folder)
    values = read_manifest(folder)
    with parsing(folder):
        if "sentences" in values:
            upgrade = (
                'run its "sentences grow" command again to upgrade it, or ' if values["sentences"] == "run" else ""
            )
            raise InputError(f'{folder} is a sentence {values["sentences"]}; {upgrade}see "sensegrow sentences --help"')
        values = current_run(folder, values) | {"settings": Settings.nested(values["settings"]), "folder": folder}
        run = msgspec.convert(values, RunState)
        records: list[Shard | CandidateFile | LabelSet] = [*run.shards, *run.candidates, *_label_sets(run)]
        check_names([*_model_files(run), *(record.name for record in records)])
        if not values.keys() >= vars(run).keys():
            raise ValueError("some of it is missing")
    if run.task not in TASKS:
        raise InputError(f'{folder} is a run of the task "{run.task}", which this version lacks; upgrade sensegrow')
    return run


def despite_commits(folder: str | None, read: Callable[[], T]) -> T:
    """Return `read()` without locking the run, and retry if a concurrent commit deletes the files being read."""
    if folder is None:
        return read()
    manifest = files.join(folder, MANIFEST)
    while True:
        before = files.entry(manifest).stamp
        try:
            return read()
        except (DamageError, FileNotFoundError):
            if files.entry(manifest).stamp == before:
                raise


def require_empty(folder: str) -> None:
    """Refuse a folder for a new run if it holds any file that is not hidden."""
    if any(not name.startswith(".") for name in files.names(folder)):
        raise InputError(f"--out {folder} is not a run, and is not empty; choose a new folder")


def label_files(run: RunState) -> list[str]:
    """Return the paths of the run's files in `labels/`. Refuse a run that has none yet, and an exported model."""
    run.require_whole()
    run.model()
    names = filter(task_of(run).is_label_file, files.names(run.path("labels")))
    return [run.path("labels", name) for name in names]


def foreign_labels(run: RunState) -> list[str]:
    """Return the files in `labels/` that sensegrow did not write, and that a dataset loader would read as labels."""
    task = task_of(run)
    visible = (name for name in files.names(run.path("labels")) if not name.startswith((".", "_")))
    return [run.path("labels", name) for name in visible if not task.is_label_file(name)]


def _label_sets(run: RunState) -> list[LabelSet]:
    unpublished = [run.pending.carried, run.pending.latest] if run.pending else []
    return [labels for labels in (run.published, *unpublished) if labels is not None]


def _model_files(run: RunState) -> set[str]:
    """Return the names of all the files in `models/` that the manifest needs."""
    models = [run.kept, *(record.model for record in run.rounds)]
    names = {*run.stored.values(), *run.ledger_parts}
    if run.pending:
        models += [run.pending.model, run.pending.carried_model]
        names.add(run.pending.drift_baseline)
        # Only the next round needs held-out weights, so those of the published labels may be gone.
        for labels in filter(None, [run.pending.carried, run.pending.latest]):
            names.update(name for fold in labels.held_out for name in fold)
    names.update(name for model in models if model for name in model.names())
    return names - {""}


def _needed_files(run: RunState) -> Iterator[str]:
    yield from (run.path("models", name) for name in sorted(_model_files(run)))
    yield from map(run.shard_path, run.shards)
    yield from (run.path(CANDIDATES, candidate.name) for candidate in run.candidates)
    for labels in _label_sets(run):
        yield from (run.path("rounds", labels.name, "labels", name) for name in labels.files)


def check_files(run: RunState, content: bool = False) -> None:
    """Refuse a run that lacks a file. With `content`, also refuse one whose models are not as they were written."""
    sizes_in = cache(files.sizes)
    shard_sizes = {run.shard_path(shard): shard.size for shard in run.shards}
    for path in _needed_files(run):
        folder, _, name = path.rpartition("/")
        size = sizes_in(folder).get(name)
        if size is None or size != shard_sizes.get(path, size):
            raise files.damaged(path)
    if content:
        for name in _model_files(run):
            bundles.verify(run.path("models", name))


def manifest_values(run: RunState) -> dict[str, Any]:
    """Convert a run's state to the JSON object that is stored as `manifest.json`."""
    summary = {"format_version": FORMAT_VERSION, "stopped": run.stopped, "read": dataclasses.asdict(run.read)}
    return summary | as_stored(run) | {"settings": run.settings.flat()}


def commit(run: RunState) -> None:
    """Commit a run's state by atomically replacing its manifest."""
    write_manifest(run.folder, manifest_values(run))


def publish(run: RunState) -> None:
    """Bring `labels/` and the data card up to date with a committed state, a whole file at a time. Safe to repeat."""
    if run.published is None:
        return
    folder = run.path("rounds", run.published.name, "labels")
    current = run.published.files
    task = task_of(run)

    def show(path: str) -> None:
        shown = run.path("labels", files.name_of(path))
        if not files.same_content(path, shown):
            files.link_or_copy(path, shown)

    list(files.map_paths(show, [files.join(folder, name) for name in current]))
    ownership.remove_ours(run.path("labels"), lambda name: task.is_label_file(name) and name not in current)
    write_card(run.path("README.md"), data_card(run, {"train": "labels/*.parquet"}, run.published_rows))


def _clear_round(folder: str, task: Task) -> None:
    def is_ours(path: str) -> bool:
        inner = path.removeprefix(f"{folder}/")
        subfolder, _, name = inner.partition("/")
        return task.is_label_file(name) if subfolder == "labels" else bool(_ROUND_DATA.fullmatch(inner))

    ownership.clear(folder, is_ours)


def clear_uncommitted_rounds(run: RunState) -> None:
    """Remove the run's files from the folders of `rounds/` that its state does not refer to."""
    named = {labels.name for labels in _label_sets(run)}
    for name in files.names(run.path("rounds")):
        if _ROUND.fullmatch(name) and name not in named:
            _clear_round(run.path("rounds", name), task_of(run))


def sweep(run: RunState, recorded: Collection[str] = ()) -> None:
    """Delete the files that a run wrote and that its committed state no longer refers to.

    `recorded` are the model files that an earlier manifest named, which are so known to be the run's own.
    """
    shards = {f"{shard.name}.parquet" for shard in run.shards}
    candidates = {candidate.name for candidate in run.candidates}
    ownership.sweep_models(run.path("models"), _model_files(run), recorded)
    ownership.remove_ours(run.path("prepared"), lambda name: _SHARD.fullmatch(name) and name not in shards)
    ownership.remove_ours(run.path(CANDIDATES), lambda name: _CANDIDATE.fullmatch(name) and name not in candidates)
    clear_uncommitted_rounds(run)
    ownership.remove_ours(run.folder, ownership.is_partial)
    ownership.clear(run.path("work"))


def save(run: RunState) -> None:
    """Commit a run's state, update `labels/` and the data card, and remove the files that are no longer needed."""
    recorded = _model_files(open_run(run.folder))
    commit(run)
    publish(run)
    sweep(run, recorded)


def clear_run(run: RunState) -> None:
    """Remove everything that a run has written. At no point does the manifest name a file that is gone.

    If a user's files remain in the folder, so does an empty manifest, so that `grow` still accepts the folder.
    """
    empty = RunState(Settings(), run.wordnet_version, language_name=run.language_name, folder=run.folder)
    commit(empty)
    sweep(replace(empty, task=run.task), _model_files(run))
    ownership.remove_ours(run.path("labels"), task_of(run).is_label_file)
    for name in _FOLDERS:
        ownership.clear(run.path(name))
    if is_card(run.path("README.md")):
        files.remove(run.path("README.md"))
    if all(name == MANIFEST or name.startswith(".") for name in files.names(run.folder)):
        files.remove(run.path(MANIFEST))
