"""The plan of a round over whole texts: its quota, its shards of candidates, and where its files are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ...core.settings import Settings
from ...rounds.plan import RoundPlan
from ...rounds.selection import SURE, SURE_ENOUGH, Quota
from ...run.folder import CANDIDATES
from ...run.state import RunState
from ...storage import files
from ...storage.parts import TablePart
from ...tagging.model import Model
from .candidates import GivenFeatures
from .parts import GIVEN, Voters
from .self_training import ClassScorer, HeadTrainer

_FEWEST_TASKS = 4
_TASK_ROWS = 50_000
_CHARACTERS_OF_A_CANDIDATE = 100  # as much work as scoring one
# In a round's `features/`: its rows with their features, and its questions.
ROWS = "00.arrow"
DOUBTS = "01.arrow"


def most_makers(model: Model) -> int:
    """Return the largest number of rules that write pairs for any one label, or 1 if no rule writes pairs."""
    return max(Counter(Voters.of(model).makers.values()).values(), default=1)


def quota_of(settings: Settings, number: int) -> Quota:
    """Return the limits on the rows that round `number` selects.

    Unless the user set a confidence floor, the best rows of each class are trained on however doubtful they are, and
    the floor applies only to the labels. Otherwise a hard class would lose its texts to the others.
    """
    if not settings.by_rank:
        return Quota(number, settings.top_k, settings.min_confidence, sure=settings.min_confidence)
    sure = SURE if settings.inventory else settings.min_confidence
    return Quota(number, settings.top_k, 0, ceiling=SURE_ENOUGH, sure=sure)


def round_name(run: RunState, number: int) -> str:
    """Return a round's folder name: its number, then that of the run's update, as each counts its rounds anew."""
    return f"{number:04}-{len(run.intakes):04}"


def kept_path(folder: str, name: str) -> str:
    """Return the path of a round's selected rows (`name` is `ROWS`) or its candidate questions (`DOUBTS`)."""
    return files.join(folder, "features", name)


def read_kept(folder: str, name: str, columns: tuple[str, ...] = ()) -> pa.Table | None:
    """Read a round's selected rows (`name` is `ROWS`) or candidate questions (`DOUBTS`); None if missing or empty."""
    if not folder:
        return None
    path = kept_path(folder, name)
    return (TablePart(path).read(columns) or None) if files.exists(path) else None


def published_doubts(run: RunState) -> pa.Table | None:
    """Read the active learning candidates stored with a run's current output labels, or None if there are none."""
    return read_kept(run.path("rounds", run.published.name), DOUBTS) if run.published else None


@dataclass(frozen=True, kw_only=True)
class ClassPlan(RoundPlan):
    """The settings, input files and model for one round of self-training on whole texts or pairs."""

    SHARD: ClassVar[Any] = tuple[TablePart, ...]

    shards: Sequence[tuple[TablePart, ...]]  # the files of candidates, dealt out to the workers
    given: tuple[TablePart, ...]  # the files of the texts that a person gave
    head: str  # the kind of classifier, as --model names it
    earlier: str  # the folder of the last round

    @staticmethod
    def of(run: RunState) -> "ClassPlan":
        """Plan the next round of self-training for the update that a run has under way."""
        assert run.classifying is not None
        model = run.working_model
        latest = run.progress.latest
        number = model.round + 1
        given = [TablePart(run.path(CANDIDATES, file.name)) for file in run.candidates if file.shard == GIVEN]
        texts = [TablePart(run.path(CANDIDATES, file.name)) for file in run.candidates if file.shard != GIVEN]
        rows = sum(file.rows for file in run.candidates)
        shards = min(len(texts), max(_FEWEST_TASKS, rows // _TASK_ROWS))
        return ClassPlan(
            model=model,
            settings=run.settings,
            quota=quota_of(run.settings, number),
            shards=tuple(tuple(texts[first::shards]) for first in range(shards)),
            characters=_CHARACTERS_OF_A_CANDIDATE * rows,
            folder=run.path("rounds", round_name(run, number)),
            scratch=run.path("work", "step"),
            held_out=latest.held_out if latest else (),
            given=tuple(given),
            head=run.classifying.model,
            earlier=run.path("rounds", latest.name) if latest else "",
        )

    def labelled(self, rows: pa.Table | None) -> pa.Table | None:
        """Keep those of a round's rows that are confident enough to become labels. The rest only train."""
        if not rows:
            return None
        return rows.filter(rows["confidence"].to_numpy() >= np.float32(self.settings.min_confidence))

    def load_scorer(self) -> ClassScorer:
        return ClassScorer(self.model, self.held_out)

    def load_learning(self) -> HeadTrainer:
        return HeadTrainer(self.model, self.head, GivenFeatures.load(self.model, self.given))
