"""What a round is to do, and where its files are.

score (a shard) → select (a bucket) → collect (a shard) → retrain (a bucket), share (all buckets)

Each step reads files, writes files, and returns only names and counts. An intake that must change the rows or models
that it starts from first *settles*: it runs the last two steps alone.
"""

import dataclasses
from dataclasses import dataclass
from functools import reduce
from operator import add

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.inventory.inventory import BUCKETS
from sensegrow.bootstrap.rounds import tournament
from sensegrow.bootstrap.rounds.selection import SURE_ENOUGH, Quota
from sensegrow.bootstrap.rounds.tally import Tally
from sensegrow.bootstrap.run.findings import Frozen
from sensegrow.bootstrap.run.folder import LEDGER, RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Pending, State
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.senses.carried import Carried, Source


@dataclass(frozen=True)
class ShardTask:
    number: int
    path: str
    new: bool  # an older shard is scored for the reopened words alone


@dataclass(frozen=True)
class RoundPlan:
    model: Model
    settings: Settings
    quota: Quota
    folder: str
    scratch: str
    shards: tuple[ShardTask, ...]
    source: Source | None  # None in the first intake
    changed: tuple[int, ...]  # groups whose old rows are not trained on until they are scored again
    frozen: tuple[Frozen, ...]
    settling: bool = False
    trains: bool = True
    with_folds: bool = False  # also the models that the next round scores with
    held_out: tuple[tuple[str, ...], ...] = ()
    earlier: str = ""  # the folder of the last round's selection
    baseline: str = ""  # the tally of the intake's first round, among the models

    @staticmethod
    def _of(run: RunFolder, pending: Pending, model: Model, base: State | None, name: str, number: int) -> "RoundPlan":
        intake, settings = run.intakes[-1], run.settings
        reopened = range(len(model.load_inventory().lemma)) if intake.refitted else pending.changed
        source = None
        if base is not None and (len(run.intakes) > 1 or run.pending is None):  # there are rows from before
            labels, ledger = base.labels if base.figures.rows else (), model.path(run.stored[LEDGER])
            source = Source(run.path("rounds", base.name), labels, run.located(base.model), ledger, tuple(reopened))
        new = {each.number: intake.refitted or each.number in pending.new for each in run.shards}
        ceiling = SURE_ENOUGH if settings.by_rank else 1.0
        return RoundPlan(
            model.without_encoder(),
            settings,
            Quota(number, settings.top_k, settings.min_confidence, intake.first_round, ceiling),
            run.path("rounds", name),
            run.path("work", "step"),
            tuple(
                ShardTask(each.number, run.shard_path(each), new[each.number])
                for each in run.shards
                if reopened or new[each.number]
            ),
            source,
            tuple(pending.changed),
            tuple(run.frozen),
        )

    @staticmethod
    def settle(run: RunFolder, pending: Pending, model: Model) -> "RoundPlan":
        """The plan for settling an intake. `model` is the intake's gloss model."""
        number = max(len(run.rounds) - 1, 0)
        base = run.published and dataclasses.replace(run.published, model=run.model())
        plan = RoundPlan._of(run, pending, model, base, f"{number:04}-{len(run.intakes):04}", number)
        return dataclasses.replace(plan, settling=True, with_folds=base is not None and run.intakes[-1].refitted)

    @staticmethod
    def after(run: RunFolder | str, trust_rules: bool = False) -> "RoundPlan":
        """The next round of this run, or of the run in this folder. For a finished run, one over all its text.

        The run's Python rules are run only with `trust_rules`.
        """
        run = open_run(run) if isinstance(run, str) else run
        number, pending = len(run.rounds), run.pending
        if pending is None or pending.latest is None:
            state = (
                State("", run.model())
                if run.published is None
                else dataclasses.replace(run.published, model=run.model(), held_out=())
            )
            run = dataclasses.replace(run, pending=None, intakes=[dataclasses.replace(run.intakes[-1], refitted=False)])
            pending = Pending(state.model, [each.number for each in run.shards], [], False, number, state, state)
        assert pending.latest is not None
        model = dataclasses.replace(run.located(pending.latest.model), run_code=trust_rules)
        plan = RoundPlan._of(run, pending, model, pending.base, f"{number:04}", number)
        rescores = number > plan.quota.first_round or (plan.source is not None and bool(plan.source.reopened))
        return dataclasses.replace(
            plan,
            trains=not pending.light or number >= pending.last_round,
            with_folds=number < pending.last_round,
            held_out=pending.latest.held_out,
            earlier=run.path("rounds", pending.latest.name) if rescores and run.pending is not None else "",
            baseline=pending.baseline,
        )

    @property
    def number(self) -> int:
        return self.quota.round

    def carried(self) -> Carried | None:
        return None if self.source is None else Carried(self.source, self.model)

    def file(self, step: str, number: int) -> str:
        """What a step writes for a shard or a bucket. The selection outlives the round, for the next one."""
        if step == "selection":
            return files.join(self.folder, step, f"{number:06}.arrow")
        return scratch_file(files.join(self.scratch, step), f"{number:06}")

    def outputs(self) -> dict[str, int]:
        """The folders that the first three steps write to, with the number of files that each will have."""
        steps = {"candidates": len(self.shards), "selection": BUCKETS, "rows": len(self.shards)}
        return {self.file(step, 0).rpartition("/")[0]: count for step, count in steps.items() if not self.settling}

    def tally(self, level: int | None = None, entrants: range | None = None) -> Tally:
        """The tally of all the shards, once their rows are chosen; or of some entrants at a level of the tournament."""
        counts = tournament.entrants_by_level(len(self.shards))
        level = len(counts) - 1 if level is None else level
        paths = (self.file(f"tally-{level}", each) for each in entrants or range(counts[level]))
        return reduce(add, (bundles.load(Tally, path) for path in paths))
