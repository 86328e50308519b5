"""What the jobs of a run of whole texts are to do, and where their files are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ....core.settings import Settings
from ....rounds.selection import SURE, SURE_ENOUGH, Quota
from ....run.folder import CANDIDATES, RunFolder
from ....run.manifest import State
from ....storage import files
from ....storage.parts import Part
from ....tagging.model import Model
from .choosing import Chooser
from .judge import Judge
from .learning import Learning
from .parts import GIVEN, Known, Voters

_FEWEST_TASKS = 4
_TASK_ROWS = 50_000
# In a round's `features/`: its rows with their features, and its questions.
ROWS = "00.arrow"
DOUBTS = "01.arrow"


def most_makers(model: Model) -> int:
    return max(Counter(Voters.of(model).makers.values()).values(), default=1)


def quota_of(settings: Settings, number: int) -> Quota:
    """Unless the user set the floor, the best of each class teach however doubtful they are: the floor is for labels.

    Or else a class that is hard to be sure of would lose its texts to the others.
    """
    if not settings.by_rank:
        return Quota(number, settings.top_k, settings.min_confidence, sure=settings.min_confidence)
    sure = SURE if settings.inventory else settings.min_confidence
    return Quota(number, settings.top_k, 0, ceiling=SURE_ENOUGH, sure=sure)


def state_name(run: RunFolder, number: int) -> str:
    """Rounds are counted anew in each intake."""
    return f"{number:04}-{len(run.intakes):04}"


def kept_path(folder: str, name: str) -> str:
    return files.join(folder, "features", name)


def read_kept(folder: str, name: str, columns: tuple[str, ...] = ()) -> pa.Table | None:
    """The rows or the doubts that a round keeps in its folder; None if it has none."""
    if not (folder and files.exists(path := kept_path(folder, name))):
        return None
    return Part(path).read(columns) or None


def published_doubts(run: RunFolder) -> pa.Table | None:
    return read_kept(run.path("rounds", run.published.name), DOUBTS) if run.published else None


@dataclass(frozen=True)
class ClassPlan:
    model: Model
    kind: str  # of head
    tasks: Sequence[tuple[Part, ...]]  # the files of candidates, dealt out
    given: tuple[Part, ...]
    chooser: Chooser
    by_rank: bool
    floor: float  # of the rows that become labels
    keep: tuple[str, ...]
    held_out: tuple[tuple[str, ...], ...]
    earlier: str  # the folder of the last round
    folder: str  # of the next
    scratch: str
    random_seed: int

    @staticmethod
    def of(run: RunFolder, model: Model, latest: State | None) -> "ClassPlan":
        assert run.classifying is not None
        settings = run.settings
        number = model.round + 1
        given, parts = (
            [
                Part(run.path(CANDIDATES, candidate.name))
                for candidate in run.candidates
                if (candidate.shard == GIVEN) == is_given
            ]
            for is_given in (True, False)
        )
        tasks = min(len(parts), max(_FEWEST_TASKS, sum(candidate.rows for candidate in run.candidates) // _TASK_ROWS))
        return ClassPlan(
            model,
            run.classifying.model,
            tuple(tuple(parts[number::tasks]) for number in range(tasks)),
            tuple(given),
            Chooser(quota_of(settings, number), most_makers(model)),
            settings.by_rank,
            settings.min_confidence,
            settings.corpus.keep,
            latest.held_out if latest else (),
            run.path("rounds", latest.name) if latest else "",
            run.path("rounds", state_name(run, number)),
            run.path("work", "step"),
            settings.random_seed,
        )

    def labelled(self, rows: pa.Table | None) -> pa.Table | None:
        """Those of a round's rows that become labels."""
        return rows.filter(rows["confidence"].to_numpy() >= np.float32(self.floor)) if rows else None

    def judge(self) -> Judge:
        return Judge(self.model, self.held_out)

    def learning(self) -> Learning:
        return Learning(self.model, self.kind, Known.load(self.model, self.given))
