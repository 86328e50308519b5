"""The stages of a round over whole texts, and the two jobs on a sample that come before and after the rounds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...core.arrays import Floats, find
from ...core.errors import InputError
from ...core.hashing import to_hex
from ...core.threads import ONE_BLAS_THREAD
from ...evidence.model_parts import INVENTORY
from ...rounds.diagnostics import Rivalry, Tally, find_weak_spots, sum_of_figures, with_keywords
from ...rounds.questions import IS_UNLISTED, merge_pools
from ...rounds.round import Growable, KeyedParts, ScoredShard, Trained
from ...rounds.selection import COMPARED, WIDE_SHARE, select
from ...run.findings import ClassFigures, Findings, RuleFigures, WithheldWord
from ...run.folder import TEXT_LABELS
from ...run.manifest import WELL_COVERED, Figures
from ...run.state import RunState
from ...run.task import LoadTagger
from ...storage import files
from ...storage.parts import TablePart, list_whole_parts, read_parts, write_parts, write_whole
from ...tagging.decisions import ORIGINS, REVIEW, SEED, Abstention
from ...tagging.model import Model
from ..sentences.model import kept_columns
from ..sentences.sources import Scheme
from ..sentences.tables import CLASSIFY, LabelScheme, text_columns
from .adapting import adapt
from .candidates import PARTNER, with_columns
from .distilling import with_student
from .given import GIVEN_TEXTS, GivenTexts, Role
from .parts import BELIEFS
from .plan import DOUBTS, ROWS, ClassPlan, kept_path, most_makers, read_kept
from .self_training import SMALL_SAMPLE_SIZE, ClassScorer, ScoredTexts

_CONVERGED = 0.01  # the share of the rows that a round may change, and still be the last
_POOLS = "pools"  # the scratch folder in which each shard leaves its questions


def label_table(
    task: LabelScheme, given: GivenTexts, rows: pa.Table | None, origins: Sequence[str], keep: Sequence[str]
) -> pa.Table:
    """Build a run's labels, as a table that `sentences train` can read: a person's rows, then the selected ones."""
    names = pa.array(task.labels)
    columns = text_columns(task.name)
    count = len(given.label)
    partners = [] if task.name == CLASSIFY else [PARTNER["source"], PARTNER["doc_id"]]
    by_person = pa.table(
        {
            "id": given.id,
            **dict(zip(columns, (given.text, given.text_b), strict=False)),
            "label": names.take(given.label),
            "confidence": np.ones(count, np.float32),
            "round": np.zeros(count, np.int16),
            "origin": pa.array(ORIGINS).take(np.where(given.role == Role.SEED, SEED, REVIEW)),
            **{name: getattr(given, name) for name in ("source", "doc_id", "doc_start")},
            **{name: pa.nulls(count, pa.string()) for name in (*partners, *keep)},
            **({} if given.kept is None else kept_columns(pa.table({"kept": given.kept}), keep)),
        }
    ).filter(given.role <= Role.REVIEWED)
    if not rows:
        return by_person
    rows = rows.drop_columns("features").sort_by([("round", "ascending"), ("id", "ascending")])
    grown = {
        "id": to_hex(rows["id"].to_numpy()),
        **{name: rows[side] for name, side in zip(columns, ("text", PARTNER["text"]), strict=False)},
        "label": names.take(rows["sense"]),
        "origin": pa.array(origins).take(rows["origin"]),
    } | kept_columns(rows, keep)
    table = pa.table({name: grown[name] if name in grown else rows[name] for name in by_person.column_names})
    return pa.concat_tables([by_person, table.cast(by_person.schema)])


def _as_rows(scored: ScoredTexts, earlier: pa.Table | None, number: int) -> pa.Table:
    """Return scored candidates with their label, confidence, origin, and the round since which they had that label.

    `earlier` holds the last round's selected rows, sorted by id. Any other candidate gets this round's `number`.
    """
    decided = scored.decided
    admitted = np.full(len(scored.candidates), number, np.int32)
    if earlier:
        index = find(earlier["id"].to_numpy(), scored.candidates["id"].to_numpy())
        is_unchanged = (index >= 0) & (earlier["sense"].to_numpy()[index] == decided.sense)
        admitted = np.where(is_unchanged, earlier["round"].to_numpy()[index], admitted)
    confidence = np.where(decided.abstention == Abstention.NONE, decided.confidence, np.float32(-1))  # below any floor
    return with_columns(
        scored.candidates, sense=decided.sense, confidence=confidence, round=admitted, origin=decided.origin
    )


def _scored_files(scorer: ClassScorer, shard: Sequence[TablePart]) -> Iterator[ScoredTexts]:
    return filter(None, map(scorer.score, read_parts(shard)))


def _write_unless_empty(table: pa.Table | None, path: str) -> None:
    if table:
        write_whole(table, path)


def _labels(model: Model, rows: pa.Table | None, origins: Sequence[str], keep: Sequence[str]) -> pa.Table:
    return label_table(Scheme.of(model).task, model.load(GIVEN_TEXTS), rows, origins, keep)


def count_changes(before: pa.Table | None, after: pa.Table | None, column: str = "sense") -> tuple[int, int]:
    """Count the rows added and dropped between two selections. A row that changes its label counts as both."""

    def pairs(rows: pa.Table | None) -> set[tuple[object, object]]:
        return set(zip(rows["id"].to_pylist(), rows[column].to_pylist(), strict=True)) if rows else set()

    old = pairs(before)
    new = pairs(after)
    return len(new - old), len(old - new)


def _count_labels(model: Model, labels: pa.Table) -> tuple[Figures, dict[str, int]]:
    counts = Counter(labels["label"].to_pylist())
    figures = Figures(
        rows=len(labels),
        senses=len(counts),
        senses_with_ten_rows=sum(count >= WELL_COVERED for count in counts.values()),
        confidence=int(np.rint(labels["confidence"].to_numpy() * 10_000.0).sum()),
        origins=dict(Counter(labels["origin"].to_pylist())),
    )
    return figures, {label: counts[label] for label in Scheme.of(model).task.labels}


def count_given(model: Model) -> tuple[Figures, dict[str, int]]:
    """Return summary counts of the rows that a person has labelled, and their number in each class."""
    return _count_labels(model, _labels(model, None, (), ()))


@dataclass(frozen=True)
class ClassRound(Growable[ClassPlan, ClassScorer]):
    """One round of self-training on whole texts. Candidates carry their features, so selected ones train directly."""

    shard_type = ClassPlan.SHARD

    @staticmethod
    def next_round(run: RunState, trust_rules: bool) -> ClassPlan:
        if run.pending is None:
            raise InputError(f'{run.folder} grows its classes anew in each intake; use "sensegrow sentences grow"')
        return ClassPlan.of(run)

    @cached_property
    def _most_makers(self) -> int:
        return most_makers(self.plan.model)

    def _select(self, rows: pa.Table, by_rank: Floats | None = None) -> pa.Table:
        """Keep each label's best rows within the quota. Rule-generated pairs come first, up to half of `top_k`.

        With `by_rank`, a count for each label, a row of low confidence must be among that many best rows of its label.
        """
        quota = self.plan.quota
        ranked = with_columns(rows.select(["id", "repeat", "sense", "confidence", "round"]), row=np.arange(len(rows)))
        is_made = rows["made"].to_numpy() > 0
        if is_made.any():
            rule_quota = replace(quota, top_k=max(quota.top_k // (2 * self._most_makers), 1))
            # Each rule stands in for a sense here, and so gets a quota of its own.
            made = select(with_columns(ranked, sense=rows["origin"]).filter(is_made), rule_quota)["row"]
            first = with_columns(ranked.take(made), confidence=np.ones(len(made), np.float32))
            ranked = pa.concat_tables([first, ranked.filter(~is_made)])
        return rows.take(select(ranked, quota, by_rank)["row"])

    def _merge(self, best: pa.Table | None, rows: pa.Table) -> pa.Table:
        return self._select(rows if best is None else pa.concat_tables([best, rows]))

    def load_scorer(self, load_tagger: LoadTagger) -> ClassScorer:
        return self.plan.load_scorer()

    def score(self, scorer: ClassScorer, shard: int, earlier: Sequence[TablePart]) -> ScoredShard:
        """Score a shard's candidates, a file at a time to bound memory, and return the best with counts of decisions.

        The candidates for active learning are written to a scratch file.
        """
        plan = self.plan
        earlier_rows = read_kept(plan.earlier, ROWS, tuple(COMPARED.names))
        best = None
        tally = Tally.empty(scorer.inventory)
        rules = []
        pools = []
        for scored in _scored_files(scorer, plan.shards[shard]):
            best = self._merge(best, _as_rows(scored, earlier_rows, plan.number))
            tally += scorer.tally(scored)
            rules.append(scorer.rule_figures(scored))
            pools.append(scorer.question_pool(scored, plan.settings.random_seed))
        if best is None:
            return ScoredShard([], tally, None)
        _write_unless_empty(merge_pools(pools), plan.file(_POOLS, shard))
        candidates = write_parts(best, np.zeros(len(best), np.int8), plan.file("candidates", shard))
        return ScoredShard(candidates, tally, sum_of_figures(rules, None))

    def doubts(self, scorer: ClassScorer, shard: int) -> pa.Table | None:
        seed = self.plan.settings.random_seed
        return merge_pools(
            scorer.question_pool(scored, seed) for scored in _scored_files(scorer, self.plan.shards[shard])
        )

    def shortlist(self, candidates: Sequence[TablePart]) -> pa.Table | None:
        best = None
        for rows in read_parts(candidates):
            best = self._merge(best, rows)
        return best

    def select(self, bucket: int, candidates: Sequence[TablePart]) -> KeyedParts:
        """Select the round's training rows, and write them and the active learning candidates to the round's folder."""
        plan = self.plan
        pool = merge_pools(read_parts(list_whole_parts(files.join(plan.scratch, _POOLS))))
        _write_unless_empty(pool, kept_path(plan.folder, DOUBTS))
        rows = self.shortlist(candidates)
        if rows and plan.settings.by_rank:
            rows = self._select(rows, np.rint(WIDE_SHARE * plan.tally().given))
        return [(bucket, write_whole(rows.sort_by("id"), kept_path(plan.folder, ROWS)))] if rows else []

    def load_trainer(self) -> "ClassRound":
        return self

    def retrain(self, bucket: int, parts: Sequence[TablePart]) -> Trained:
        """Count the round's labels, and train the held-out classifiers that the next round scores with."""
        plan = self.plan
        rows = parts[0].read() if parts else None
        earlier = read_kept(plan.earlier, ROWS, (*COMPARED.names, "confidence"))
        labels = _labels(plan.model, plan.labelled(rows), plan.load_scorer().origins, plan.settings.corpus.keep)
        figures, by_class = _count_labels(plan.model, labels)
        added, dropped = count_changes(plan.labelled(earlier), plan.labelled(rows))
        return Trained(
            replace(figures, added=added, dropped=dropped),
            held_out=plan.load_learning().held_out(rows),
            by_class=by_class,
            converged=sum(count_changes(earlier, rows)) <= _CONVERGED * len(rows or ()),
        )


def _unlisted(plan: ClassPlan, tally: Tally) -> list[WithheldWord]:
    """Report how many texts fit no class, if many do, with keywords from those that are active learning candidates."""
    withheld = tally.withheld(plan.model.load(INVENTORY))
    pool = read_kept(plan.folder, DOUBTS) if withheld else None
    if pool is None:
        return withheld
    zeros = np.zeros(len(pool), np.int64)
    lines = {"text": pool["text"], "start": zeros, "end": zeros, "word": zeros, "is_unlisted": pool[IS_UNLISTED]}
    with ONE_BLAS_THREAD:
        return with_keywords(withheld, pa.table(lines), plan.model)


def class_findings(plan: ClassPlan, tally: Tally, rules: Sequence[RuleFigures], by_class: dict[str, int]) -> Findings:
    """Sum up a finished round: the estimated precision of each class, the weak spots, and what fits no class."""
    texts_seen = int(tally.outcomes.sum())
    if not texts_seen:
        return Findings(plan.number)
    model = plan.model
    beliefs = model.get(BELIEFS)
    rivalry = Rivalry(np.ones(len(by_class), bool), beliefs.signs.rival, beliefs.signs.likeness) if beliefs else None
    spots = find_weak_spots(model.load(INVENTORY), np.array([*by_class.values()]), tally, rivalry, ())
    confidence_sums = np.broadcast_to(tally.confidence, len(by_class)).tolist()
    classes = [
        ClassFigures(label, rows, texts, round(total / texts / 10_000, 2) if texts else None)
        for (label, rows), texts, total in zip(by_class.items(), tally.given.tolist(), confidence_sums, strict=True)
    ]
    return Findings(plan.number, texts_seen, rules, _unlisted(plan, tally), spots, classes)


def adapt_to_sample(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """Fit the model that the rounds score with, on a sample of the candidates.

    Classes of pairs have no descriptions, so only the feature scaling and the seeds' classifier are fitted for them.
    """
    learning = plan.load_learning()
    model = learning.first(sample)
    return adapt(model, learning.known, sample) if Scheme.of(model).name == CLASSIFY else model


def train_final(plan: ClassPlan, sample: pa.Table | None) -> Model:
    """Write the last round's labels and active learning candidates to the plan's folder, and train the final model."""
    rows = read_kept(plan.earlier, ROWS)
    scorer = plan.load_scorer()
    learning = plan.load_learning()
    labelled = plan.labelled(rows)
    labels = _labels(plan.model, labelled, scorer.origins, plan.settings.corpus.keep)
    with files.create(files.join(plan.folder, "labels", TEXT_LABELS)) as stream:
        pq.write_table(labels, stream, compression="zstd")
    doubts = read_kept(plan.earlier, DOUBTS)
    if doubts:
        row_keys = labelled["repeat"].to_numpy() if labelled else np.zeros(0, np.uint64)
        is_row = np.isin(doubts["repeat"].to_numpy(), row_keys)
        write_whole(doubts.append_column("is_row", pa.array(is_row)), kept_path(plan.folder, DOUBTS))
    scored = scorer.score(sample[:SMALL_SAMPLE_SIZE]) if sample else None
    if not rows:
        return learning.untrained(scored)
    model = learning.trained(rows, scored)
    if scored is None or plan.head != "auto" or Scheme.of(model).name != CLASSIFY:
        return model
    return with_student(model, sample, scored, learning.known)
