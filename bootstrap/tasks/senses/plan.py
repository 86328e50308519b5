"""What an update of a run (an *intake*: new text or an edit) must learn again, and the plans of its rounds.

Rows from earlier intakes are *carried*: they are trained on, but not scored again unless their word is *reopened*.
Where an intake changes those rows or their models, it first runs a round's retraining alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...analysis.fitting import min_sample_characters
from ...core.arrays import doubled_until
from ...evidence.model_parts import INVENTORY
from ...evidence.votes import is_taught
from ...inventory.changes import Renumbering
from ...inventory.inventory import BUCKETS
from ...rounds.plan import RoundPlan
from ...rounds.selection import CAP_IN_KS, SURE, SURE_ENOUGH, Quota
from ...run.findings import FrozenWord
from ...run.manifest import LabelSet, Pending, Shard
from ...run.state import RunState
from ...storage import files
from ...tagging.model import Model
from .rows import Carried, CarriedSource

BUCKET_ROWS = 400_000  # which take a worker about a gigabyte
_CHARACTERS_FOR_A_ROW = 80  # at the least, as on Wikipedia before any sense has its quota


@dataclass(frozen=True)
class Outdated:
    """The reasons to refit parts of the model in this update of a run. Valid until the step "start" replaces it."""

    is_first: bool  # the run has no model yet
    text_doubled: bool  # since the word vectors and the prior were fitted
    word_vectors: bool  # and there is enough of it to fit them on
    senses_edited: bool  # or what is known of them

    @staticmethod
    def of(run: RunState) -> "Outdated":
        progress = run.progress
        doubled = bool(progress.new_shards) and run.characters >= 2 * run.fitted_characters
        has_new_inventory = run.kept is not None and progress.model.file(INVENTORY) != run.kept.file(INVENTORY)
        return Outdated(
            is_first=run.kept is None,
            text_doubled=doubled,
            word_vectors=doubled and progress.prepared_characters >= min_sample_characters(run.language),
            senses_edited=run.kept is not None and (bool(progress.changed_groups) or has_new_inventory),
        )

    @property
    def glosses(self) -> bool:
        """Whether the gloss model must be fitted."""
        return self.is_first or self.word_vectors or self.senses_edited

    @property
    def corpus_estimates(self) -> bool:
        """Whether what is estimated on the corpus, such as the prior, must be estimated again."""
        return self.text_doubled or self.senses_edited


def shards_to_score(run: RunState) -> Sequence[Shard]:
    """Return the shards to score in this update of the run: the new ones, or all after an edit or new word vectors."""
    if run.progress.changed_groups or Outdated.of(run).word_vectors:
        return run.shards
    return [shard for shard in run.shards if shard.number in run.progress.new_shards]


def shards_to_sample(run: RunState) -> Sequence[Shard]:
    """Return the shards to sample for adapting senses: those to be scored, or all if any are and there is a teacher.

    A teacher's labels cause every word to be adapted again, on all the text.
    """
    scored = shards_to_score(run)
    return run.shards if scored and run.intake.teacher else scored


def has_rounds(run: RunState) -> bool:
    """Tell whether this update of the run has any round: there is text to score, and `--rounds` allows one."""
    progress = run.progress
    has_text = bool(progress.new_shards or (progress.changed_groups and run.shards))
    return has_text and progress.last_round >= run.intake.first_round


@dataclass(frozen=True)
class ShardToScore:
    """A file of prepared text in a round's plan."""

    number: int
    path: str
    is_new: bool  # an older shard is scored for the reopened words alone


@dataclass(frozen=True, kw_only=True)
class SensePlan(RoundPlan):
    """The plan of a round over the occurrences of words."""

    shards: Sequence[ShardToScore]
    source: CarriedSource | None  # of the carried rows; None in the first intake
    changed: tuple[int, ...]  # the groups whose carried rows are not trained on until they are scored again
    frozen: tuple[FrozenWord, ...]
    only_retrains: bool = False  # on the seeds and the carried rows, with no scoring
    with_folds: bool = False  # whether it also trains the held-out models that the next round scores with
    drift_baseline: str = ""  # the file of the tally of the intake's first round

    def carried(self) -> Carried | None:
        """Open the rows and weights from before this update of the run, renumbered for the plan's model; or None."""
        return None if self.source is None else Carried(self.source, self.model)

    def outputs(self) -> dict[str, int]:
        if self.only_retrains:
            return {}
        counts = {"candidates": len(self.shards), "chosen": BUCKETS, "rows": len(self.shards)}
        return {files.join(self.scratch, stage): count for stage, count in counts.items()}


def _bucket_count(run: RunState, model: Model, at_least: int) -> int:
    """Return how many partitions of the words the run's rows may need: `at_least`, doubled as often as necessary."""
    most_by_text = run.characters // _CHARACTERS_FOR_A_ROW
    if most_by_text <= BUCKETS * BUCKET_ROWS:
        return at_least
    rounds = min(run.intake.first_round - 1 + run.settings.rounds, CAP_IN_KS)
    most_by_quota = len(model.load(INVENTORY).sense) * run.settings.top_k * rounds
    return doubled_until(at_least, min(most_by_text, most_by_quota) / BUCKET_ROWS)


def _reopened_groups(run: RunState) -> tuple[int, ...]:
    """Return the words whose rows from earlier updates are scored again: those edited, or all with new word vectors."""
    if run.intake.refitted:
        return tuple(range(len(run.working_model.load(INVENTORY).lemma)))
    return run.progress.changed_groups


def _source(run: RunState, labels: LabelSet, model: Model) -> CarriedSource:
    """Describe where the rows from the run's earlier updates are stored, and the model that was trained on them."""
    reopened = _reopened_groups(run)
    needs_ledger = bool(reopened) or run.progress.latest is None
    return CarriedSource(
        folder=run.path("rounds", labels.name),
        labels=labels.files if labels.figures.rows else (),
        buckets=labels.buckets,
        model=run.located(model),
        ledger=run.ledger().name if needs_ledger else "",
        reopened=reopened,
    )


def _quota(run: RunState, number: int) -> Quota:
    settings = run.settings
    ceiling = 1.0
    if settings.by_rank:
        # Once a teacher has shown the borders, rows near them are as good as the plainest, and teach more.
        ceiling = SURE if is_taught(run.working_model) else SURE_ENOUGH
    rounds = run.progress.rounds_at_once
    return Quota(number, settings.top_k, settings.min_confidence, run.intake.first_round, ceiling, rounds=rounds)


def _plan(run: RunState, name: str, number: int, source: CarriedSource | None) -> SensePlan:
    model = run.working_model
    new = {shard.number for shard in run.shards} if run.intake.refitted else set(run.progress.new_shards)
    shards = run.shards if _reopened_groups(run) else [shard for shard in run.shards if shard.number in new]
    return SensePlan(
        model=model.without_encoder(),
        settings=run.settings,
        quota=_quota(run, number),
        shards=tuple(ShardToScore(shard.number, run.shard_path(shard), shard.number in new) for shard in shards),
        characters=sum(shard.characters for shard in shards),
        folder=run.path("rounds", name),
        scratch=run.path("work", "step"),
        buckets=_bucket_count(run, model, source.buckets if source else _buckets_so_far(run)),
        source=source,
        changed=run.progress.changed_groups,
        frozen=run.frozen,
    )


def _buckets_so_far(run: RunState) -> int:
    return run.progress.carried.buckets if run.progress.carried else BUCKETS


def _still_frozen(run: RunState) -> tuple[FrozenWord, ...]:
    """Return the words that stay frozen for semantic drift. A change of its senses or the word vectors frees a word."""
    if run.intake.refitted or not run.frozen:
        return ()
    new_group = Renumbering.between(run.model().load(INVENTORY), run.working_model.load(INVENTORY)).group
    renumbered = (replace(word, group=int(new_group[word.group])) for word in run.frozen)
    return tuple(word for word in renumbered if word.group not in (-1, *run.progress.changed_groups))


def plan_retraining(run: RunState) -> SensePlan:
    """Plan to retrain on the seeds and the earlier rows that are still valid, before this update's first round."""
    number = max(len(run.rounds) - 1, 0)
    source = _source(run, run.published, run.model()) if run.published else None
    plan = _plan(run, f"{number:04}-{len(run.intakes):04}", number, source)
    with_folds = source is not None and run.intake.refitted
    return replace(plan, only_retrains=True, with_folds=with_folds, frozen=_still_frozen(run))


def _plan_over_all_text(run: RunState, trust_rules: bool) -> SensePlan:
    """Plan a round that adds to a finished run's labels, for a user's own pipeline."""
    number = len(run.rounds)
    model = replace(run.model(), run_code=trust_rules)
    labels = run.published or LabelSet("")
    progress = Pending(model, number, tuple(shard.number for shard in run.shards), latest=labels)
    run = replace(run, pending=progress).with_intake(refitted=False)
    return _plan(run, f"{number:04}", number, _source(run, labels, model))


def plan_next_round(run: RunState, trust_rules: bool) -> SensePlan:
    """Plan the next round of the update under way, or if there is none, a round over all the run's text."""
    progress = run.pending
    if progress is None or progress.latest is None:
        return _plan_over_all_text(run, trust_rules)
    run = run.with_progress(model=replace(progress.model, run_code=trust_rules))
    number = len(run.rounds)
    source = None
    if progress.carried and progress.carried_model and len(run.intakes) > 1:
        source = _source(run, progress.carried, progress.carried_model)
    rescores = number > run.intake.first_round or (source is not None and bool(source.reopened))
    return replace(
        _plan(run, f"{number:04}", number, source),
        with_folds=number < progress.last_round,
        held_out=progress.latest.held_out,
        earlier_selection=run.path("rounds", progress.latest.name) if rescores else "",
        drift_baseline=progress.drift_baseline,
    )
