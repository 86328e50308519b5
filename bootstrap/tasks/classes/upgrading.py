"""Convert the folder of a format 1 `sentences grow` to a run. It keeps its model, labels and sheet, and has no text."""

from collections import Counter
from dataclasses import dataclass, replace

from ...core.settings import Settings
from ...evidence.model_parts import INVENTORY, WORDNET
from ...run.folder import TEXT_LABELS, commit
from ...run.manifest import ClassOptions, Figures, Intake, LabelSet, Round
from ...run.state import RunState
from ...storage import files
from ...text.languages import ENGLISH
from ...text.shards import read_parquet
from ..sentences import folder
from ..sentences.model import SentenceModel
from ..sentences.sources import FINAL_HEAD, as_model
from ..sentences.tables import CLASSIFY
from .given import ClassEntry, as_inventory


@dataclass(frozen=True)
class _OldRound:
    round: int
    rows: dict[str, int]
    added: int
    dropped: int

    def upgraded(self) -> Round:
        return Round(
            self.round, Figures(0, sum(self.rows.values()), self.added, self.dropped), 0, None, None, self.rows
        )


@dataclass(frozen=True)
class _OldManifest(SentenceModel):
    rounds: tuple[_OldRound, ...] = ()


def upgrade(path: str) -> None:
    """Rewrite the manifest of a format 1 run of classes in the current format. No other existing file is changed."""
    rounds = [old_round.upgraded() for old_round in folder.read_folder(path, _OldManifest, folder.RUN).rounds]
    old = SentenceModel.open(path)
    model = as_model(old.sources, old.task, "auto", "", "classes")
    model = model.with_part(INVENTORY, as_inventory(list(map(ClassEntry, old.task.labels))))
    model = replace(model.with_file(FINAL_HEAD, old.head), round=rounds[-1].round)
    run = RunState(
        Settings(),
        model.load(WORDNET).version,
        model.task,
        intakes=(Intake("", 1, stopped="rounds"),),
        rounds=(*rounds[:-1], replace(rounds[-1], model=model)),
        kept=model,
        language_name=ENGLISH.name,
        classifying=ClassOptions(of_pairs=old.task.name != CLASSIFY),
        folder=files.absolute(path),
    )
    labels = run.path("labels", TEXT_LABELS)
    if files.exists(labels):
        figures = replace(rounds[-1].figures, origins=dict(Counter(read_parquet(labels)["origin"].to_pylist())))
        files.link_or_copy(labels, run.path("rounds", "0000", "labels", TEXT_LABELS))
        run = replace(run, published=LabelSet("0000", model.round, (TEXT_LABELS,), figures))
    commit(run)
