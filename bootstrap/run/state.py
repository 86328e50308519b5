"""The state of a run: its manifest as a frozen value. A change makes a new state, which `folder.save` commits."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from ..core.errors import InputError
from ..core.settings import Settings
from ..corpus.batches import Counts
from ..corpus.documents import DocumentSet
from ..corpus.ledger import LEDGER, StoredLedger, store_index
from ..corpus.paths import CorpusFile
from ..corpus.readers import READING
from ..inventory.inventory import BUCKETS, Inventory
from ..inventory.verdicts import StoredVerdict, Verdict
from ..knowledge.database import NO_VERSION, language_of
from ..storage import bundles, files
from ..tagging.labels import SCHEMA, bucket_file
from ..tagging.model import Model
from ..text.language import Language
from ..text.languages import language_named
from ..text.shards import read_parquet
from .findings import Findings, FrozenWord
from .manifest import (
    CandidateFile,
    ClassOptions,
    InductionOptions,
    InputFile,
    Intake,
    LabelSet,
    NamedFile,
    Pending,
    Round,
    Shard,
)

T = TypeVar("T")
ROUND = "round"  # the name of that step, in `Pending.done`
_VERDICTS = "review"  # the key in `stored` of the decisions that the run has learned from


@dataclass(frozen=True)
class RunState:
    """All that a run's manifest says, and the folder that it describes."""

    settings: Settings
    wordnet_version: str
    task: str = "senses"  # the name of its `Task`
    given: Mapping[str, tuple[NamedFile, ...]] = field(default_factory=dict)  # the files that each setting names
    stored: Mapping[str, str] = field(default_factory=dict)  # files of `models/` that belong to no model, by key
    ledger_parts: tuple[str, ...] = ()  # the files of `models/` that list the run's documents
    inputs: tuple[InputFile, ...] = ()
    shards: tuple[Shard, ...] = ()
    unscored: tuple[int, ...] = ()  # the shards that were taken in with `--rounds 0`
    characters: int = 0  # of the documents that it holds, prepared or not
    fitted_characters: int = 0  # the same, when the word vectors and the prior were last fitted
    intakes: tuple[Intake, ...] = ()
    rounds: tuple[Round, ...] = ()  # from round 0
    kept: Model | None = None  # the model that serves: the last, or the best on `--dev`
    published: LabelSet | None = None  # what `labels/` holds
    frozen: tuple[FrozenWord, ...] = ()
    findings: Findings = field(default_factory=Findings)
    pending: Pending | None = None
    exported: bool = False  # whether it is only a model, which `export` wrote
    language_name: str = ""  # of the `Language` that its text is prepared in
    induction: InductionOptions | None = None  # of the task "induction"
    classifying: ClassOptions | None = None  # of the task "classes"
    candidates: tuple[CandidateFile, ...] = ()  # of the task "classes"
    folder: str = ""  # absolute; not stored, so that the run may move

    # Paths

    def path(self, *names: str) -> str:
        """Return the path of a file or folder in the run."""
        return files.join(self.folder, *names)

    def shard_path(self, shard: Shard) -> str:
        return self.path("prepared", f"{shard.name}.parquet")

    def relative_path(self, path: str) -> str:
        """Return the path from the run's folder to a file, or "" unless both are local."""
        is_local = files.is_local(path) and files.is_local(self.folder)
        return os.path.relpath(files.absolute(path), self.folder) if is_local else ""

    def places(self, file: InputFile | NamedFile) -> list[str]:
        """Return a file's possible paths: the one that it has if it moved with the run's folder, then its old one."""
        if file.beside and files.is_local(self.folder):
            return [files.absolute(self.path(file.beside)), file.path]
        return [file.path]

    def given_places(self) -> list[str]:
        """Return the possible paths of all the files that the run's settings name."""
        return [path for named in self.given.values() for file in named for path in self.places(file)]

    # The corpus

    @property
    def language(self) -> Language:
        """The language in which the run tokenises and analyses text."""
        return language_named(self.language_name) if self.language_name else language_of(self.wordnet_version)

    @property
    def has_dictionary(self) -> bool:
        return self.wordnet_version != NO_VERSION

    @property
    def read(self) -> Counts:
        """The counts of files, documents and characters read, summed over all updates of the run."""
        return sum((intake.read for intake in reversed(self.intakes)), Counts())

    def as_input(self, file: CorpusFile, forgotten: bool = False, extends: str = "") -> InputFile:
        """Return the manifest's record of a corpus file that the run's last update reads.

        `extends` is the digest of an earlier input that the file starts with.
        """
        return InputFile(
            source=file.source,
            path=file.path,
            beside=self.relative_path(file.path),
            size=file.size,
            stamp=file.stamp,
            sha256=file.sha256,
            intake=len(self.intakes),
            forgotten=forgotten,
            extends=extends,
            reading=READING,
        )

    def characters_in(self, shards: Iterable[int]) -> int:
        """Count the characters in the shards with these numbers."""
        wanted = set(shards)
        return sum(shard.characters for shard in self.shards if shard.number in wanted)

    def ledger(self) -> StoredLedger:
        """Open the list of every document that the run has seen."""
        return StoredLedger(self.path("models"), self.stored.get(LEDGER, ""))

    def with_ledger(self, parts: Sequence[str]) -> "RunState":
        """Return a state whose record of documents consists of these files of `models/`, and write their index."""
        index = store_index(list(parts), self.path("models")) if parts else ""
        return replace(self.with_stored_file(LEDGER, index), ledger_parts=tuple(parts))

    def forgotten(self) -> DocumentSet:
        """Load the documents that the run was told to forget."""
        if any(file.forgotten for file in self.inputs):
            return DocumentSet(self.ledger().forgotten())
        return DocumentSet()

    @property
    def has_earlier_reading(self) -> bool:
        """Whether an older sensegrow, which extracted different text from some formats, read any of the corpus."""
        return any(file.reading < READING for file in self.inputs)

    def known_from_earlier(self) -> DocumentSet:
        """Load the hashes of the run's documents if an older sensegrow read any of the corpus; else an empty set.

        File readers use them to recognise a file whose text must be extracted as that release did.
        """
        return DocumentSet(self.ledger().keys()) if self.has_earlier_reading else DocumentSet()

    # Models and other stored files

    def located(self, model: Model) -> Model:
        """Return a copy of a model from the manifest, with its folder set to the run's `models/`."""
        return replace(model, folder=self.path("models"))

    def model(self, number: int | None = None) -> Model:
        """Return the model of round `number`, or by default the one that the run tags with. Raise if a file is gone."""
        if self.kept is None:
            raise InputError(f"{self.folder}: this run has no model yet; run its grow command again to finish it")
        by_round = {record.round: record.model for record in self.rounds if record.model is not None}
        if number is not None and number not in by_round:
            rounds = ", ".join(map(str, by_round))
            raise InputError(f"--round {number}: {self.folder} has the models of the rounds {rounds}")
        model = self.located(self.kept if number is None else by_round[number])
        if missing := set(model.names()) - set(files.names(model.folder)):
            raise files.damaged(model.path(min(missing)))
        return model

    def load_stored(self, key: str, kind: type[T]) -> T:
        """Load the JSON file of `models/` that the manifest lists under `key`, as a value of type `kind`."""
        path = self.path("models", self.stored[key])
        with files.reporting_damage(path):
            return msgspec.json.decode(files.read(path).to_pybytes(), type=kind)

    def with_stored(self, key: str, value: object) -> "RunState":
        """Write a value to `models/` as JSON, and return a state that has the file under this key."""
        name = bundles.store_file(msgspec.json.encode(value), self.path("models"), key, "json")
        return self.with_stored_file(key, name)

    def with_stored_file(self, key: str, name: str) -> "RunState":
        """Return a state that lists the file `name` of `models/` under `key`. An empty name removes the key."""
        stored = {**self.stored, key: name}
        return replace(self, stored={key: file for key, file in stored.items() if file})

    def learned_verdicts(self) -> list[Verdict]:
        """Load the review decisions that the run has learned from, sorted by id. `review/` may have newer ones."""
        stored = self.load_stored(_VERDICTS, list[StoredVerdict]) if _VERDICTS in self.stored else []
        return [verdict.upgraded() for verdict in stored]

    def with_verdicts(self, verdicts: Iterable[Verdict]) -> "RunState":
        """Write these review decisions to `models/`, and return a state that has them as the ones to learn from."""
        return self.with_stored(_VERDICTS, sorted(verdicts, key=lambda verdict: verdict.item.id))

    # Labels

    def require_whole(self) -> None:
        """Refuse an exported model, where a command needs a run's text or labels."""
        if self.exported:
            raise InputError(f"{self.folder} is an exported model, which has no text and no labels; use its run")

    def read_labels(self, inventory: Inventory, group: int) -> pa.Table:
        """Read the file of `labels/` that has the rows of the inventory's word number `group`, among other words'."""
        bucket = inventory.bucket_among(self.published.buckets if self.published else BUCKETS)[group]
        path = self.path("labels", bucket_file(int(bucket)))
        return read_parquet(path) if files.exists(path) else SCHEMA.empty_table()

    @property
    def published_rows(self) -> int:
        return self.published.figures.rows if self.published else 0

    # The last intake

    @property
    def intake(self) -> Intake:
        """The record of the run's last update by `grow` or `forget`, finished or not."""
        return self.intakes[-1]

    @property
    def stopped(self) -> str | None:
        """Why the run's last update ended, or None if it has not."""
        return self.intake.stopped if self.intakes else None

    @property
    def is_forgetting(self) -> bool:
        """Whether `forget` has begun and not ended. The labels may then still have the forgotten text."""
        return self.pending is not None and bool(self.intake.forgotten)

    @property
    def forgettings(self) -> int:
        """How many times `forget` has begun to remove text from the run."""
        return sum(bool(intake.forgotten) for intake in self.intakes)

    @property
    def progress(self) -> Pending:
        """The progress of the run's unfinished update. Use it only while there is one."""
        assert self.pending is not None
        return self.pending

    @property
    def working_model(self) -> Model:
        """The model being trained, as the finished steps of the run's current update have left it."""
        return self.located(self.progress.model)

    @property
    def rounds_done(self) -> int:
        """How many rounds the run's unfinished update has completed."""
        return self.progress.done.count(ROUND)

    @property
    def rounds_left(self) -> int:
        """How many more rounds the run's unfinished update may take."""
        return max(self.progress.last_round - self.intake.first_round + 1 - self.rounds_done, 0)

    @property
    def done_this_round(self) -> list[str]:
        """The names of the steps that the run's unfinished update has done since its last round, the latest first."""
        return list(takewhile(lambda step: step != ROUND, reversed(self.progress.done)))

    def with_pending(self, pending: Pending) -> "RunState":
        """Return a state that records the start of an update: its text is tokenised, and its steps have yet to run."""
        characters = sum(shard.characters for shard in self.shards)
        pending = replace(pending, model=pending.model.without_samples(), prepared_characters=characters)
        return replace(self, pending=pending)

    def with_intake(self, **changes: Any) -> "RunState":
        """Return a state with these fields replaced in the record of the run's last update, an `Intake`."""
        return replace(self, intakes=(*self.intakes[:-1], replace(self.intake, **changes)))

    def with_progress(self, **changes: Any) -> "RunState":
        """Return a state with these fields replaced in the progress of the run's unfinished update, a `Pending`."""
        return replace(self, pending=replace(self.progress, **changes))

    def with_published(self, labels: LabelSet, model: Model) -> "RunState":
        """Return a state with these labels and this model as the run's output, and the net change in rows recorded."""
        gained = labels.figures.rows - self.published_rows
        run = self.with_intake(admitted=max(gained, 0), dropped=max(-gained, 0))
        return replace(run, published=labels, kept=model)
