"""The run folder. Files are written once, and the manifest commits them."""

import dataclasses
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from ..core.errors import DamageError, InputError
from ..core.settings import Settings
from ..corpus.batches import Counts
from ..corpus.document_set import DocumentSet
from ..corpus.paths import CorpusFile
from ..corpus.readers import READING
from ..corpus.stored_ledger import LEDGER, StoredLedger, store_index
from ..inventory.inventory import BUCKETS, Inventory
from ..inventory.verdicts import StoredVerdict, Verdict
from ..storage import bundles, files, ownership
from ..tagging.labels import SCHEMA, bucket_file
from ..tagging.model import Model
from ..text.shards import read_parquet
from .card import data_card, is_card, write_card
from .manifest import CandidateFile, Given, Input, Intake, Manifest, Pending, Shard, State
from .manifest_file import (
    FORMAT_VERSION,
    MANIFEST,
    as_stored,
    check_names,
    check_version,
    has_manifest,
    parsing,
    read_manifest,
    write_manifest,
)
from .sheet import SHEET

T = TypeVar("T")
# Only in a run of whole texts.
CANDIDATES = "candidates"
TEXT_LABELS = "labels.parquet"
_FOLDERS = (CANDIDATES, "labels", "models", "prepared", "rounds", "work")
# A manifest of format 1 has every other field.
_OPTIONAL = {"folder", "exported", "induction", "language_name", "classifying", "candidates", "ledger_parts"}
_OLD_WARNINGS = 20  # kept of each earlier intake
# The names that a run gives, in `labels/`, `prepared/`, `candidates/` and `rounds/`.
_LABELS = re.compile(r"bucket-(0\d|1[0-5]|\d{6}|examples|empty)\.parquet")
_SHARD = re.compile(r"\d{4,}-(rest|\d{6}|[0-9a-f]{16})-\d{6,}\.parquet")
_CANDIDATE = re.compile(r"[0-9a-f]{16}-[\w-]+\.arrow")
_ROUND = re.compile(r"\d{4,}(-\d{4,})?")
_IN_A_ROUND = re.compile(
    rf"labels/({_LABELS.pattern}|{TEXT_LABELS})|features/(0\d|1[0-5]|\d{{6}})\.arrow|selection/\d{{6}}\.arrow"
)


@dataclass
class RunFolder(Manifest):
    folder: str = ""

    def path(self, *names: str) -> str:
        return files.join(self.folder, *names)

    def beside(self, path: str) -> str:
        local = files.is_local(path) and files.is_local(self.folder)
        return os.path.relpath(files.absolute(path), self.folder) if local else ""

    def places(self, file: Input | Given) -> list[str]:
        """Where a file is if it has moved with the run, and where it was."""
        moved = [files.absolute(self.path(file.beside))] if file.beside and files.is_local(self.folder) else []
        return [*moved, file.path]

    def given_places(self) -> list[str]:
        """The `places` of every file that the run's settings name."""
        return [path for own in self.given.values() for each in own for path in self.places(each)]

    def as_input(self, file: CorpusFile, forgotten: bool = False, extends: str = "") -> Input:
        return Input(
            file.source,
            file.path,
            self.beside(file.path),
            file.size,
            file.stamp,
            file.sha256,
            len(self.intakes),
            forgotten,
            extends,
            READING,
        )

    def located(self, model: Model) -> Model:
        return dataclasses.replace(model, folder=self.path("models"))

    def shard_path(self, shard: Shard) -> str:
        return self.path("prepared", f"{shard.name}.parquet")

    @property
    def read(self) -> Counts:
        """The counts of what all the intakes read."""
        return sum((intake.read for intake in reversed(self.intakes)), Counts())

    @property
    def stopped(self) -> str | None:
        return self.intakes[-1].stopped if self.intakes else None

    @property
    def is_forgetting(self) -> bool:
        """Whether `forget` has begun and not ended. The labels may then still have the forgotten text."""
        return self.pending is not None and bool(self.intakes[-1].forgotten)

    def model(self, number: int | None = None) -> Model:
        """The model of this round, or else the one that is kept."""
        if self.kept is None:
            raise InputError(f"{self.folder}: this run has no model yet; run its grow command again to finish it")
        held = {each.round: each.model for each in self.rounds if each.model is not None}
        if number is not None and number not in held:
            raise InputError(
                f"--round {number}: {self.folder} has the models of the rounds {', '.join(map(str, held))}"
            )
        model = self.located(self.kept if number is None else held[number])
        if missing := set(model.names()) - set(files.names(model.folder)):
            raise files.damaged(model.path(min(missing)))
        return model

    @staticmethod
    def own_names() -> tuple[str, ...]:
        tables = "inventory.csv", "inventory.new.csv"
        return (*_FOLDERS, MANIFEST, "README.md", *tables, SHEET, "review", "answers", "stream", "tagged")

    def require_whole(self) -> None:
        if self.exported:
            raise InputError(f"{self.folder} is an exported model, which has no text and no labels; use its run")

    def _is_labels(self, name: str) -> bool:
        return name == TEXT_LABELS if self.traits.labels_texts else bool(_LABELS.fullmatch(name))

    def label_files(self) -> list[str]:
        self.require_whole()
        self.model()
        return [self.path("labels", name) for name in files.names(self.path("labels")) if self._is_labels(name)]

    def foreign_labels(self) -> list[str]:
        """What somebody put in `labels/`, and a reader of that folder would take for rows."""
        names = (name for name in files.names(self.path("labels")) if not name.startswith((".", "_")))
        return [self.path("labels", name) for name in names if not self._is_labels(name)]

    def new_intake(self) -> Intake:
        for intake in self.intakes:
            del intake.read.warnings[_OLD_WARNINGS:]
        first_round = 1 if self.traits.labels_texts else max(len(self.rounds), 1)
        self.intakes.append(Intake(datetime.now(UTC).isoformat(timespec="seconds"), first_round))
        return self.intakes[-1]

    def set_pending(self, target: Model, new: list[int], changed: list[int], removes: bool, last_round: int) -> None:
        """Leave the last intake, whose text is prepared, to the driver. `Pending` describes the arguments."""
        prepared = self.characters_in(shard.number for shard in self.shards)
        self.pending = Pending(target.without_samples(), new, changed, removes, last_round, prepared=prepared)

    def characters_in(self, shards: Iterable[int]) -> int:
        """The text in the shards with these numbers. One of format 1 counts by its size, until the next intake."""
        wanted = set(shards)
        return sum(shard.characters or shard.size for shard in self.shards if shard.number in wanted)

    def ledger(self) -> StoredLedger:
        return StoredLedger(self.path("models"), self.stored.get(LEDGER, ""))

    def forgotten(self) -> DocumentSet:
        """The documents that the run was told to forget."""
        if any(file.forgotten for file in self.inputs):
            return DocumentSet(self.ledger().forgotten())
        return DocumentSet()

    @property
    def has_earlier_reading(self) -> bool:
        """Whether a release that read some formats to another text took in any of the run's files."""
        return any(file.reading < READING for file in self.inputs)

    def known_from_earlier(self) -> DocumentSet:
        """The `known` of `read_documents`: every document of a run that `has_earlier_reading`, and else none."""
        return DocumentSet(self.ledger().keys()) if self.has_earlier_reading else DocumentSet()

    def keep_ledger(self, parts: list[str]) -> None:
        """Make these files of `models/` the run's ledger."""
        self.ledger_parts = parts
        self.stored.pop(LEDGER, None)
        if parts:
            self.stored[LEDGER] = store_index(parts, self.path("models"))

    def load_stored(self, what: str, kind: type[T]) -> T:
        """Load a JSON file that `stored` names."""
        path = self.path("models", self.stored[what])
        with files.our_own(path):
            return msgspec.json.decode(files.read(path).to_pybytes(), type=kind)

    def store(self, what: str, content: bytes) -> None:
        """Keep some JSON among the files that `stored` names."""
        self.stored[what] = bundles.store_file(content, self.path("models"), what, "json")

    def learned_verdicts(self) -> list[Verdict]:
        """The decisions that the run has learned from, in the order of their ids. `review/` may have newer ones."""
        stored = self.load_stored("review", list[StoredVerdict]) if "review" in self.stored else []
        return [verdict.upgraded() for verdict in stored]

    def keep_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        """Make these the `learned_verdicts`."""
        self.store("review", msgspec.json.encode(sorted(verdicts, key=lambda verdict: verdict.item.id)))

    def read_labels(self, inventory: Inventory, group: int) -> pa.Table:
        """The labels of the bucket that has this group."""
        bucket = inventory.bucket_among(self.published.buckets if self.published else BUCKETS)[group]
        path = self.path("labels", bucket_file(int(bucket)))
        return read_parquet(path) if files.exists(path) else SCHEMA.empty_table()

    def to_json(self) -> dict[str, Any]:
        summary = {"format_version": FORMAT_VERSION, "stopped": self.stopped, "read": dataclasses.asdict(self.read)}
        return summary | as_stored(self) | {"settings": self.settings.flat()}

    def commit(self) -> None:
        write_manifest(self.folder, self.to_json())

    def _states(self) -> list[State]:
        pending = [self.pending.base, self.pending.latest] if self.pending else []
        return [each for each in (self.published, *pending) if each is not None]

    def _model_files(self) -> set[str]:
        models = [self.kept, *(each.model for each in self.rounds), self.pending and self.pending.target]
        names = {
            name for each in (*models, *(state.model for state in self._states())) if each for name in each.names()
        }
        if self.pending:
            names.update([self.pending.baseline], *(fold for state in self._states() for fold in state.held_out))
        return {*names, *self.stored.values(), *self.ledger_parts} - {""}

    def _files(self) -> Iterator[str]:
        yield from (self.path("models", name) for name in sorted(self._model_files()))
        yield from map(self.shard_path, self.shards)
        yield from (self.path(CANDIDATES, candidate.name) for candidate in self.candidates)
        yield from (
            self.path("rounds", state.name, "labels", name) for state in self._states() for name in state.labels
        )

    def check(self, content: bool = False) -> None:
        """Refuse a run that lacks a file; with `content`, also one whose models are not as they were written."""
        sizes = cache(files.sizes)
        written = {self.shard_path(shard): shard.size for shard in self.shards}
        for path in self._files():
            folder, _, name = path.rpartition("/")
            if name not in sizes(folder) or sizes(folder)[name] != written.get(path, sizes(folder)[name]):
                raise files.damaged(path)
        for name in self._model_files() if content else ():
            bundles.verify(self.path("models", name))

    def publish(self) -> None:
        """Bring `labels/` up to date, a whole file at a time. Safe to repeat."""
        if self.published is None:
            return
        folder = self.path("rounds", self.published.name, "labels")

        def show(own: str) -> None:
            shown = self.path("labels", files.name_of(own))
            if not files.same(own, shown):
                files.share(own, shown)

        list(files.for_each(show, [files.join(folder, name) for name in self.published.labels]))
        current = self.published.labels
        ownership.remove_ours(self.path("labels"), lambda name: self._is_labels(name) and name not in current)
        write_card(self.path("README.md"), data_card(self, {"train": "labels/*.parquet"}, self.published.figures.rows))

    def _clear_round(self, folder: str) -> None:
        ownership.clear(folder, lambda path: _IN_A_ROUND.fullmatch(path.removeprefix(f"{folder}/")))

    def clear_uncommitted_rounds(self) -> None:
        """Remove what was written for the rounds that the manifest does not name."""
        named = {each.name for each in self._states()}
        for name in files.names(self.path("rounds")):
            if _ROUND.fullmatch(name) and name not in named:
                self._clear_round(self.path("rounds", name))

    def sweep(self, recorded: Collection[str] = ()) -> None:
        """Remove what a run wrote and the manifest does not name. `recorded` are model files that it once named."""
        shards = {f"{shard.name}.parquet" for shard in self.shards}
        ownership.sweep_models(self.path("models"), self._model_files(), recorded)
        ownership.remove_ours(self.path("prepared"), lambda name: _SHARD.fullmatch(name) and name not in shards)
        named = {candidate.name for candidate in self.candidates}
        ownership.remove_ours(self.path(CANDIDATES), lambda name: _CANDIDATE.fullmatch(name) and name not in named)
        self.clear_uncommitted_rounds()
        ownership.remove_ours(self.folder, ownership.is_partial)
        ownership.clear(self.path("work"))

    def save(self) -> None:
        recorded = open_run(self.folder)._model_files()
        self.commit()
        self.publish()
        self.sweep(recorded)

    def clear(self) -> None:
        """Remove everything that a run writes. At no point does the manifest name a file that is gone.

        If somebody's files stay, so does an empty manifest: the folder is then still one to grow in.
        """
        empty = RunFolder(Settings(), self.wordnet_version, language_name=self.language_name, folder=self.folder)
        (empty).commit()
        empty.sweep(self._model_files())
        ownership.remove_ours(self.path("labels"), self._is_labels)
        for name in _FOLDERS:
            ownership.clear(self.path(name))
        if is_card(self.path("README.md")):
            files.remove(self.path("README.md"))
        if all(name == MANIFEST or name.startswith(".") for name in files.names(self.folder)):
            files.remove(self.path(MANIFEST))


def despite_commits(folder: str | None, read: Callable[[], T]) -> T:
    """Read a run without its lock, and again if a commit sweeps its files away meanwhile."""
    if folder is None:
        return read()
    while True:
        manifest = files.join(folder, MANIFEST)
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


def open_run(folder: str) -> RunFolder:
    if not has_manifest(folder):
        raise InputError(
            f'{folder} is not a run: it has no {MANIFEST}; make one with "sensegrow grow CORPUS --out {folder}"'
        )
    folder = files.absolute(folder)
    values = read_manifest(folder)
    with parsing(folder):
        if "sentences" in values:
            upgrade = 'run its "sentences grow" command again to upgrade it, or ' * (values["sentences"] == "run")
            raise InputError(f'{folder} is a sentence {values["sentences"]}; {upgrade}see "sensegrow sentences --help"')
        check_version(folder, values)
        run = msgspec.convert(values | {"settings": Settings.nested(values["settings"]), "folder": folder}, RunFolder)
        named: list[Shard | CandidateFile | State] = [*run.shards, *run.candidates, *run._states()]
        check_names([*run._model_files(), *(each.name for each in named)])
        if not values.keys() >= vars(run).keys() - _OPTIONAL:
            raise ValueError("some of it is missing")
    return run
