"""What one round of bootstrapping is to do, and where its files are."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

from ..core.errors import InputError
from ..core.settings import Settings
from ..evidence.model_parts import INVENTORY
from ..run.folder import open_run
from ..run.state import RunState
from ..run.task import task_of
from ..storage import bundles, files
from ..storage.ownership import scratch_file
from ..tagging.model import Model
from .diagnostics import Tally
from .selection import Quota, entrants_by_level


@dataclass(frozen=True, kw_only=True)
class RoundPlan:
    """All that the workers of a round are told. A task's plan adds fields of its own."""

    model: Model  # that scores the text
    settings: Settings
    quota: Quota
    shards: Sequence[Any]  # the pieces of text to score, each by one worker
    characters: int  # how much work scoring them is, as a length of text
    folder: str  # in `rounds/`, for the files that outlast the round
    scratch: str  # for the files that its stages hand on
    buckets: int = 1  # that its rows are written and trained in
    held_out: tuple[tuple[str, ...], ...] = ()  # for each fold, the files of the weights trained without it
    earlier_selection: str = ""  # the folder of a round whose selected rows are scored again, and stay if they hold

    @staticmethod
    def after(run: RunState | str, trust_rules: bool = False) -> "RoundPlan":
        """Plan the next round of this run, or of the run in this folder. For a finished run, one over all its text.

        The run's Python rules are run only with `trust_rules`.
        """
        run = open_run(run) if isinstance(run, str) else run
        growable = task_of(run).growable
        if not growable:
            raise InputError(f"{run.folder} is not grown in rounds; give a run of grow")
        plan: RoundPlan = pkgutil.resolve_name(growable).next_round(run, trust_rules)
        return plan

    @property
    def number(self) -> int:
        return self.quota.round

    def file(self, stage: str, number: int) -> str:
        """Return the path of the scratch file that a stage writes for one shard or bucket."""
        return scratch_file(files.join(self.scratch, stage), f"{number:06}")

    def outputs(self) -> dict[str, int]:
        """Return the scratch folders by which progress is shown, with the number of files that each will have."""
        return {files.join(self.scratch, "candidates"): len(self.shards)}

    def write_tally(self, tally: Tally, level: int, entrant: int) -> None:
        """Store the tally of one shard, at level 0, or of one match at a higher level of the tournament."""
        files.write(self.file(f"tally-{level}", entrant), bundles.encode(tally))

    def tally(self, level: int | None = None, entrants: range | None = None) -> Tally:
        """Sum the tallies of all the shards, once they are scored; or of some entrants at a level of the tournament."""
        counts = entrants_by_level(len(self.shards))
        level = len(counts) - 1 if level is None else level
        paths = (self.file(f"tally-{level}", entrant) for entrant in entrants or range(counts[level]))
        tallies = [bundles.load(Tally, path) for path in paths]
        return reduce(add, tallies) if tallies else Tally.empty(self.model.load(INVENTORY))
