"""What a round is to do, and where its files are.

score (a shard) → select (a bucket) → collect (a shard) → retrain (a bucket), share (counts of each shard)

Each step reads files, writes files, and returns only names and counts. An intake that must change the rows or models
that it starts from first *settles*: it runs the last two steps alone.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

from ...core.arrays import doubled_until
from ...core.settings import Settings
from ...evidence.teacher import is_taught
from ...inventory.inventory import BUCKETS
from ...rounds import tournament
from ...rounds.selection import CAP_IN_KS, SURE, SURE_ENOUGH, Quota
from ...rounds.tally import Tally
from ...run.findings import Frozen
from ...run.folder import RunFolder, open_run
from ...run.manifest import Pending, State
from ...storage import bundles, files
from ...storage.ownership import scratch_file
from ...tagging.model import Model
from .carried import Carried, Source

BUCKET_ROWS = 400_000  # which take a worker about a gigabyte
_CHARACTERS_FOR_A_ROW = 80  # at the least, as on Wikipedia before any sense has its quota


@dataclass(frozen=True)
class ShardTask:
    number: int
    path: str
    new: bool  # an older shard is scored for the reopened words alone


def _buckets(run: RunFolder, model: Model, base: State | None) -> int:
    """Enough buckets for the rows that the run may get. They are only ever halved."""
    by_text = run.characters // _CHARACTERS_FOR_A_ROW
    if by_text <= BUCKETS * BUCKET_ROWS:
        return base.buckets if base else BUCKETS
    rounds = min(run.intakes[-1].first_round - 1 + run.settings.rounds, CAP_IN_KS)
    by_senses = len(model.load_inventory().sense) * run.settings.top_k * rounds
    return doubled_until(base.buckets if base else BUCKETS, min(by_text, by_senses) / BUCKET_ROWS)


@dataclass(frozen=True)
class RoundPlan:
    model: Model
    settings: Settings
    quota: Quota
    folder: str
    scratch: str
    shards: Sequence[ShardTask]
    source: Source | None  # None in the first intake
    changed: tuple[int, ...]  # groups whose old rows are not trained on until they are scored again
    frozen: tuple[Frozen, ...]
    buckets: int = BUCKETS  # that its rows are written and trained in
    settling: bool = False
    with_folds: bool = False  # also the models that the next round scores with
    held_out: tuple[tuple[str, ...], ...] = ()
    earlier: str = ""  # the folder of the last round's selection
    baseline: str = ""  # the tally of the intake's first round, among the models

    @staticmethod
    def _of(run: RunFolder, pending: Pending, model: Model, base: State | None, name: str, number: int) -> "RoundPlan":
        intake = run.intakes[-1]
        settings = run.settings
        reopened = range(len(model.load_inventory().lemma)) if intake.refitted else pending.changed
        source = None
        if base is not None and (len(run.intakes) > 1 or run.pending is None):  # there are rows from before
            labels = base.labels if base.figures.rows else ()
            ledger = run.ledger()
            stored = run.path("rounds", base.name), labels, base.buckets, run.located(base.model)
            source = Source(*stored, ledger.name if reopened or pending.latest is None else "", tuple(reopened))
        new = {shard.number for shard in run.shards} if intake.refitted else set(pending.new)
        # A teacher has shown the borders, so the rows near those are as good as the plainest, and teach more.
        ceiling = (SURE if is_taught(model) else SURE_ENOUGH) if settings.by_rank else 1.0
        return RoundPlan(
            model.without_encoder(),
            settings,
            Quota(
                number,
                settings.top_k,
                settings.min_confidence,
                intake.first_round,
                ceiling,
                rounds=pending.rounds_at_once,
            ),
            run.path("rounds", name),
            run.path("work", "step"),
            tuple(
                ShardTask(shard.number, run.shard_path(shard), shard.number in new)
                for shard in run.shards
                if reopened or shard.number in new
            ),
            source,
            tuple(pending.changed),
            tuple(run.frozen),
            _buckets(run, model, base),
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
        number = len(run.rounds)
        pending = run.pending
        if pending is None or pending.latest is None:
            state = (
                State("", run.model())
                if run.published is None
                else dataclasses.replace(run.published, model=run.model(), held_out=())
            )
            run = dataclasses.replace(run, pending=None, intakes=[dataclasses.replace(run.intakes[-1], refitted=False)])
            pending = Pending(state.model, [shard.number for shard in run.shards], [], False, number, state, state)
        assert pending.latest is not None
        model = dataclasses.replace(run.located(pending.latest.model), run_code=trust_rules)
        plan = RoundPlan._of(run, pending, model, pending.base, f"{number:04}", number)
        rescores = number > plan.quota.first_round or (plan.source is not None and bool(plan.source.reopened))
        return dataclasses.replace(
            plan,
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
        """What a step hands on for a shard or a bucket."""
        return scratch_file(files.join(self.scratch, step), f"{number:06}")

    def outputs(self) -> dict[str, int]:
        """The folders that the first three steps write to, with the number of files that each will have."""
        steps = {"candidates": len(self.shards), "chosen": BUCKETS, "rows": len(self.shards)}
        return {self.file(step, 0).rpartition("/")[0]: count for step, count in steps.items() if not self.settling}

    def tally(self, level: int | None = None, entrants: range | None = None) -> Tally:
        """The tally of all the shards, once their rows are chosen; or of some entrants at a level of the tournament."""
        counts = tournament.entrants_by_level(len(self.shards))
        level = len(counts) - 1 if level is None else level
        paths = (self.file(f"tally-{level}", each) for each in entrants or range(counts[level]))
        return reduce(add, (bundles.load(Tally, path) for path in paths))
