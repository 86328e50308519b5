"""Turn the folder of a format 1 `sentences grow` into a run. It keeps its model, labels and sheet, and has no text."""

import dataclasses
from collections import Counter
from dataclasses import dataclass

from ....core.settings import Settings
from ....run.folder import TEXT_LABELS, RunFolder
from ....run.manifest import Classifying, Figures, Intake, Round, State
from ....storage import files
from ....text.languages import ENGLISH
from ....text.shards import read_parquet
from .. import folder
from ..model import SentenceModel
from ..scheme import CLASSIFIER, as_model
from ..tables import CLASSIFY
from .classes import Class, as_inventory


@dataclass(frozen=True)
class _Round:
    round: int
    rows: dict[str, int]
    added: int
    dropped: int

    def upgraded(self) -> Round:
        return Round(
            self.round, Figures(0, sum(self.rows.values()), self.added, self.dropped), 0, None, None, self.rows
        )


@dataclass(frozen=True)
class _Stored(SentenceModel):
    rounds: tuple[_Round, ...] = ()


def upgrade(path: str) -> None:
    """Replace the folder's manifest. No other file is changed."""
    rounds = [each.upgraded() for each in folder.read_folder(path, _Stored, folder.RUN).rounds]
    old = SentenceModel.open(path)
    model = as_model(old.sources, old.task, "auto", "").with_parts(
        inventory=as_inventory(list(map(Class, old.task.labels)))
    )
    model = dataclasses.replace(model, more=(*model.more, (CLASSIFIER, old.head)), round=rounds[-1].round)
    run = RunFolder(Settings(), model.load_wordnet().version, language_name=ENGLISH.name, folder=files.absolute(path))
    run.classifying = Classifying(of_pairs=old.task.name != CLASSIFY)
    run.intakes = [Intake("", 1, stopped="rounds")]
    run.rounds = [*rounds[:-1], dataclasses.replace(rounds[-1], model=model)]
    run.kept = model
    labels = run.path("labels", TEXT_LABELS)
    if files.exists(labels):
        origins = dict(Counter(read_parquet(labels)["origin"].to_pylist()))
        files.share(labels, run.path("rounds", "0000", "labels", TEXT_LABELS))
        run.published = State("0000", model, (TEXT_LABELS,), dataclasses.replace(rounds[-1].figures, origins=origins))
    run.commit()
