"""The run folder. Files are written once, and the manifest commits them."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bootstrap.corpus.batches import Intake
from bootstrap.corpus.paths import Input
from bootstrap.errors import InputError
from bootstrap.model import Model
from bootstrap.rounds.drift import Frozen
from bootstrap.rounds.findings import Findings
from bootstrap.settings import Settings
from bootstrap.storage import files
from bootstrap.storage.labels import SCHEMA, bucket_file

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_FOLDERS = ("labels", "models", "prepared", "rounds", "work")


@dataclass(frozen=True)
class Figures:
    """What a round did."""

    occurrences: int = 0
    rows: int = 0
    added: int = 0
    dropped: int = 0  # a row that changes its sense is dropped and added
    words: int = 0
    senses: int = 0
    senses_with_ten_rows: int = 0
    not_first_sense: int = 0  # rows, under WordNet
    confidence: int = 0  # the sum over the rows, in ten-thousandths: integers add up in any order
    origins: dict[str, int] = field(default_factory=dict)

    def __add__(self, other: "Figures") -> "Figures":
        counts = {name: value + getattr(other, name) for name, value in vars(self).items() if name != "origins"}
        names = sorted({*self.origins, *other.origins})
        return Figures(
            **counts, origins={name: self.origins.get(name, 0) + other.origins.get(name, 0) for name in names}
        )

    @property
    def mean_confidence(self) -> float:
        return self.confidence / 10_000 / max(self.rows, 1)


@dataclass(frozen=True)
class Round:
    model: Model
    figures: Figures
    seconds: float
    held_out: tuple[tuple[str, ...], ...] = ()  # for each fold, the weights trained without it
    labels: tuple[str, ...] = ()  # the files of `labels/`
    baseline: str = ""  # the tally that drift is measured from
    dev: float | None = None  # the model's accuracy on `--dev`


@dataclass
class Run:
    folder: str
    settings: Settings
    wordnet_version: str
    fingerprints: dict[str, list[str]]  # of the files that settings name
    inputs: list[Input] = field(default_factory=list)
    intake: Intake = field(default_factory=Intake)
    rounds: list[Round] = field(default_factory=list)  # from round 0
    dev: str = ""  # the gold of `--dev`, among the models
    kept: int = 0  # the round whose model serves: the last, or the best on `--dev`
    labelled: int = 0  # the round whose rows are in `labels/`
    frozen: list[Frozen] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    stopped: str | None = None  # why, once it has: "rounds" or "no_change"

    def path(self, *names: str) -> str:
        return files.join(self.folder, *names)

    def round_folder(self, number: int) -> str:
        """The round's selection, and its labels until they are published."""
        return self.path("rounds", f"{number:04}")

    def shards(self) -> dict[str, str]:
        """The paths of the prepared text, by name. Rows refer to a shard by its place in this order."""
        names = [name for name in files.names(self.path("prepared")) if name.endswith(".parquet")]
        return {name.removesuffix(".parquet"): self.path("prepared", name) for name in names}

    def model(self, number: int | None = None) -> Model:
        """Of this round, or of the one that is kept."""
        if not self.rounds:
            raise InputError(f"{self.folder}: this run has no model yet; run its grow command again to finish it")
        if number is not None and not 0 <= number < len(self.rounds):
            raise InputError(f"--round {number}: {self.folder} has the rounds 0 to {len(self.rounds) - 1}")
        model = self.rounds[self.kept if number is None else number].model
        if missing := sorted(set(model.names()) - set(files.names(model.folder))):
            raise InputError(f"{model.path(missing[0])} is missing; restore it, or grow the run again in a new folder")
        return model

    def read_labels(self, bucket: int) -> pa.Table:
        path = self.path("labels", bucket_file(bucket))
        return pq.read_table(pa.BufferReader(files.read(path))) if files.exists(path) else SCHEMA.empty_table()

    def to_json(self) -> dict[str, Any]:
        rounds = [
            {"round": each.model.round, **dataclasses.asdict(each), "model": each.model.to_json()}
            for each in self.rounds
        ]
        return {
            "format_version": FORMAT_VERSION,
            "settings": self.settings.flat(),
            "wordnet_version": self.wordnet_version,
            "fingerprints": self.fingerprints,
            "inputs": [dataclasses.asdict(each) for each in self.inputs],
            "intake": dataclasses.asdict(self.intake),
            "rounds": rounds,
            "dev": self.dev,
            "kept": self.kept,
            "labelled": self.labelled,
            "frozen": [dataclasses.asdict(each) for each in self.frozen],
            "findings": dataclasses.asdict(self.findings),
            "stopped": self.stopped,
        }

    def commit(self) -> None:
        files.write(self.path(_MANIFEST), json.dumps(self.to_json(), indent=1).encode())

    def add(self, finished: Round) -> None:
        """Take a round in. With `--dev`, its model and labels serve only if none before it did better."""
        number = len(self.rounds)
        self.rounds.append(finished)
        if (finished.dev or 0) >= (self.rounds[self.kept].dev or 0):
            self.kept = number
        if self.kept == number or number == 1:  # round 1 has the labels that the seed model gives
            self.labelled = number
        if number > 0 and finished.figures.added == finished.figures.dropped == 0:
            self.stopped = "no_change"
        elif number == self.settings.rounds:
            self.stopped = "rounds"

    def publish(self) -> None:
        """Bring `labels/` up to date, a file at a time, and drop what no round needs. Safe to repeat."""
        last, labels = self.rounds[-1], self.rounds[self.labelled].labels
        staged = files.join(self.round_folder(self.labelled), "labels")
        for name in files.names(staged):
            files.move(files.join(staged, name), self.path("labels", name))
        used = {name for each in self.rounds for name in each.model.names()}.union(
            *last.held_out, [last.baseline, self.dev]
        )
        stale = [self.path("labels", name) for name in files.names(self.path("labels")) if name not in labels]
        stale += [self.path("models", name) for name in files.names(self.path("models")) if name not in used]
        stale += [
            self.path("rounds", name) for name in files.names(self.path("rounds")) if name != f"{last.model.round:04}"
        ]
        for path in [*stale, files.join(self.round_folder(last.model.round), "labels"), self.path("work")]:
            files.remove(path)

    def clear(self) -> None:
        """Remove everything that a run writes, the manifest last."""
        for name in (*_FOLDERS, _MANIFEST):
            files.remove(self.path(name))


def is_run(folder: str) -> bool:
    return files.is_folder(folder) and files.exists(files.join(folder, _MANIFEST))


def _round(values: dict[str, Any], models: str) -> Round:
    model, figures = Model.from_json(models, values["model"]), Figures(**values["figures"])
    held_out, labels = tuple(map(tuple, values["held_out"])), tuple(values["labels"])
    return Round(model, figures, values["seconds"], held_out, labels, values["baseline"], values["dev"])


def open_run(folder: str) -> Run:
    if not is_run(folder):
        raise InputError(
            f'{folder} is not a run: it has no {_MANIFEST}; make one with "sensegrow grow CORPUS --out {folder}"'
        )
    folder = files.absolute(folder)
    path = files.join(folder, _MANIFEST)
    try:
        values = json.loads(files.read(path).to_pybytes())
        if values["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format {values['format_version']}, newer than {FORMAT_VERSION}; upgrade sensegrow"
            )
        return Run(
            folder,
            Settings.from_flat(values["settings"]),
            values["wordnet_version"],
            values["fingerprints"],
            [Input(**each) for each in values["inputs"]],
            Intake(**values["intake"]),
            [_round(each, files.join(folder, "models")) for each in values["rounds"]],
            values["dev"],
            values["kept"],
            values["labelled"],
            [Frozen(**each) for each in values["frozen"]],
            Findings.from_json(values["findings"]),
            values["stopped"],
        )
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or not sensegrow's ({error!r}); restore it or use another folder"
        ) from error
