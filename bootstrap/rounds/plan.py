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
    """The model, text, settings and folders that the workers need for one round. A task may add fields."""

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
        """Plan the next round of a run, given as a state or a folder. For a finished run it covers all the text.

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
        """Map each scratch folder that the progress display watches to the number of files that it will have."""
        return {files.join(self.scratch, "candidates"): len(self.shards)}

    def write_tally(self, tally: Tally, level: int, entrant: int) -> None:
        """Store the counts of the tagger's decisions for node number `entrant` of the merge tree. Level 0 is shards."""
        files.write(self.file(f"tally-{level}", entrant), bundles.encode(tally))

    def tally(self, level: int | None = None, entrants: range | None = None) -> Tally:
        """Sum the stored counts of the tagger's decisions over all shards, once they are scored.

        With `level` and `entrants`, sum only those nodes at that level of the tree that merges the shards' results.
        """
        counts = entrants_by_level(len(self.shards))
        level = len(counts) - 1 if level is None else level
        paths = (self.file(f"tally-{level}", entrant) for entrant in entrants or range(counts[level]))
        tallies = [bundles.load(Tally, path) for path in paths]
        return reduce(add, tallies) if tallies else Tally.empty(self.model.load(INVENTORY))
