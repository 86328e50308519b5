"""The stages of a round over the occurrences of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...core.arrays import Floats, Ints, distinct
from ...core.machine import release_memory
from ...evidence.adaptation import ADAPTATION, NEIGHBOURS, StoredVotes
from ...evidence.votes import is_taught
from ...inventory.inventory import BUCKETS
from ...rounds.questions import occurrence_pool
from ...rounds.round import Growable, KeyedParts, ScoredShard
from ...rounds.selection import (
    CANDIDATES,
    COMPARED,
    DOUBTFUL_SHARE,
    WIDE_SHARE,
    read_selection,
    select,
    selection_files,
    shortlist,
    write_selection,
)
from ...run.state import RunState
from ...run.task import LoadTagger
from ...storage import files
from ...storage.parts import TablePart, read_parts, write_parts
from ...tagging.sample_scores import with_stored_teacher
from ...tagging.tagger import Tagger
from ...text.shards import read_prepared
from .plan import SensePlan, ShardToScore, plan_next_round
from .retraining import Retrainer
from .rows import DEDUP_KEY, SENSE, collect_rows
from .scoring import OccurrenceScorer

_POOL_ROWS = 1_000_000  # candidates that a bucket gathers before it drops the hopeless ones


def _hand_on(rows: pa.Table, keys: Ints, path: str) -> KeyedParts:
    """Write rows for the round's next stage. A round that is cut off starts again, so they need not reach the disk."""
    with files.not_durable():
        return write_parts(rows, keys, path)


@dataclass(frozen=True)
class SenseRound(Growable[SensePlan, OccurrenceScorer]):
    """One round of self-training on word occurrences: score them, select the best, and retrain.

    Candidates are only positions and confidences. The selected ones fetch their sentences from their shards.
    """

    shard_type = ShardToScore
    selection_buckets = BUCKETS
    needs_collecting = True

    @staticmethod
    def next_round(run: RunState, trust_rules: bool) -> SensePlan:
        return plan_next_round(run, trust_rules)

    def _with_stored_evidence(self, tagger: Tagger) -> Tagger:
        """Add to a tagger the stored scores that an encoder and label propagation gave to a sample of the text."""
        if votes := self.plan.model.get(NEIGHBOURS):
            stored = StoredVotes(votes, tagger.inventory, NEIGHBOURS.name)
            tagger = replace(tagger, evidence=[stored, *tagger.evidence])
        return with_stored_teacher(tagger, self.plan.model)

    def _taken_keys(self) -> Ints:
        """Return the sorted deduplication keys of the last round's rows, and of earlier updates' settled rows."""
        keys = [np.zeros(0, np.uint64)]
        if carried := self.plan.carried():
            keys += [rows.fixed[DEDUP_KEY].to_numpy() for rows in carried.every_bucket([DEDUP_KEY])]
        keys += [read_selection(path)["repeat"].to_numpy() for path in selection_files(self.plan.earlier_selection)]
        return distinct(np.concatenate(keys))

    def load_scorer(self, load_tagger: LoadTagger) -> OccurrenceScorer:
        """Load a scorer with a tagger for each held-out fold, or with the model's own tagger if there are none."""
        plan = self.plan
        tagger = self._with_stored_evidence(load_tagger(plan.model))
        by_fold = [replace(tagger, classifier=plan.model.load_classifier(weights)) for weights in plan.held_out]
        frozen_groups = [word.group for word in plan.frozen]
        return OccurrenceScorer(by_fold or [tagger], plan.settings.random_seed, frozen_groups, self._taken_keys())

    def _groups_to_score(self, shard: int) -> Sequence[int] | None:
        """Return the only words to score in a shard, or None for all."""
        return None if self.plan.shards[shard].is_new else self.plan.changed

    def score(self, scorer: OccurrenceScorer, shard: int, earlier: Sequence[TablePart]) -> ScoredShard:
        plan = self.plan
        inventory = scorer.taggers[0].inventory
        earlier_rows = pa.concat_tables([COMPARED.empty_table(), *read_parts(earlier)])
        text = read_prepared(plan.shards[shard].path)
        scored = scorer.score(text, shard, earlier_rows, plan.quota, self._groups_to_score(shard))
        bucket = inventory.bucket[inventory.sense_group[scored.candidates["sense"].to_numpy()]]
        candidates = _hand_on(scored.candidates, bucket, plan.file("candidates", shard))
        return ScoredShard(candidates, scored.tally, scored.rules, scored.rejects)

    def doubts(self, scorer: OccurrenceScorer, shard: int) -> pa.Table:
        text = read_prepared(self.plan.shards[shard].path)
        reading, occurrences, _, decided = scorer.decide(text, self._groups_to_score(shard))
        return occurrence_pool(scorer.taggers[0], reading, occurrences, decided, scorer.random_seed)

    def _pooled(self, candidates: Sequence[TablePart]) -> pa.Table:
        """Read candidates into one table, shortlisting as it grows, so that memory depends only on the quota."""
        pool = CANDIDATES.empty_table()
        shortlisted = 0
        for table in read_parts(candidates):
            pool = pa.concat_tables([pool, table])
            if len(pool) > 2 * shortlisted + _POOL_ROWS:
                pool = shortlist(pool, self.plan.quota)
                shortlisted = len(pool)
        return pool

    def shortlist(self, candidates: Sequence[TablePart]) -> pa.Table:
        return shortlist(self._pooled(candidates), self.plan.quota)

    def _admitted_by_rank(self) -> Floats | None:
        """Return how many of its best rows each sense admits even at low confidence; None if rank is not used."""
        plan = self.plan
        if not plan.settings.by_rank:
            return None
        adaptation = plan.model.get(ADAPTATION)
        share = WIDE_SHARE if is_taught(plan.model) else DOUBTFUL_SHARE
        return np.rint(share * plan.tally().given * (adaptation.attested if adaptation else 1))

    def select(self, bucket: int, candidates: Sequence[TablePart]) -> KeyedParts:
        plan = self.plan
        release_memory()  # what scoring freed
        rows = select(self._pooled(candidates), plan.quota, self._admitted_by_rank() if candidates else None)
        write_selection(rows, plan.folder, bucket)
        return _hand_on(rows, rows["shard"].to_numpy(), plan.file("chosen", bucket))

    def collect(self, tagger: Tagger, shard: int, selected: Sequence[TablePart]) -> KeyedParts:
        plan = self.plan
        path = plan.file("rows", shard)
        if not selected:
            return write_parts(CANDIDATES.empty_table(), np.zeros(0, np.int8), path)
        release_memory()  # what the last shard freed
        text = read_prepared(plan.shards[shard].path)
        candidates = pa.concat_tables(read_parts(selected))
        rows = collect_rows(tagger, text, candidates, plan.settings.corpus.keep, plan.settings.random_seed)
        inventory = tagger.inventory
        return _hand_on(rows, inventory.bucket[inventory.sense_group[rows[SENSE].to_numpy()]], path)

    def split(self, bucket_of_sense: Ints, number: int, rows: Sequence[TablePart]) -> KeyedParts:
        table = pa.concat_tables(read_parts(rows))
        return write_parts(table, bucket_of_sense[table[SENSE].to_numpy()], self.plan.file("split", number))

    def load_trainer(self) -> Retrainer:
        return Retrainer(self.plan)
