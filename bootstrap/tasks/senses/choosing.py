"""The steps of a round that choose its rows."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...core.arrays import Array, distinct
from ...evidence.adaptation import NEIGHBOURS, SampleVotes, StoredVotes
from ...evidence.teacher import is_taught
from ...rounds.asking.pool import doubted
from ...rounds.selection import CANDIDATES, DOUBTFUL_SHARE, EARLIER, WIDE_SHARE, select, shortlist
from ...rounds.tournament import Match
from ...storage import bundles, files
from ...storage.parts import Part, read_parts, write_parts
from ...tagging.sample_scores import with_stored_teacher
from ...tagging.tagger import Tagger
from ...text.shards import read_prepared
from .earlier import read_selection, selection_files, write_selection
from .plan import RoundPlan
from .rows import REPEAT, SENSE, collect_rows
from .scoring import Scored, Scorer

Parts = list[tuple[int, Part]]
_COMPARED = pa.schema([EARLIER.field(name) for name in ("id", "sense", "round")])


def deal_earlier(plan: RoundPlan, path: str) -> Parts:
    """A file of the last round's selection, by shard."""
    rows = read_selection(path)
    number = int(files.name_of(path).partition(".")[0])
    return write_parts(rows.select(_COMPARED.names), rows["shard"].to_numpy(), plan.file("earlier", number))


def _with_stored_evidence(plan: RoundPlan, tagger: Tagger) -> Tagger:
    """The tagger with what an encoder and the neighbours have said of some of this text."""
    if votes := plan.model.load_part(NEIGHBOURS, SampleVotes):
        tagger = dataclasses.replace(
            tagger, evidence=[StoredVotes(votes, tagger.inventory, NEIGHBOURS), *tagger.evidence]
        )
    return with_stored_teacher(tagger, plan.model)


def _taken(plan: RoundPlan) -> Array:
    """The sorted `Places.repeats` of the settled rows, and of the last round's."""
    carried = plan.carried()
    taken = [each.settled[REPEAT].to_numpy() for each in carried.every_bucket([REPEAT])] if carried else []
    taken += [read_selection(path)["repeat"].to_numpy() for path in selection_files(plan.earlier)]
    return distinct(np.concatenate([np.zeros(0, np.uint64), *taken]))


def load_scorer(plan: RoundPlan, tagger: Tagger) -> Scorer:
    """A scorer with the tagger that may score each fold. A model that has seen none of this text scores all."""
    tagger = _with_stored_evidence(plan, tagger)
    classifiers = map(plan.model.load_classifier, plan.held_out)
    taggers = [dataclasses.replace(tagger, classifier=classifier) for classifier in classifiers] or [tagger]
    return Scorer(taggers, plan.settings.random_seed, [each.group for each in plan.frozen], _taken(plan))


def score(plan: RoundPlan, scorer: Scorer, shard: int, earlier: Sequence[Part]) -> tuple[Parts, Scored]:
    """The shard's candidates by bucket, and what else scoring found. Its tally is left in a file."""
    task = plan.shards[shard]
    inventory = scorer.taggers[0].inventory
    rows = pa.concat_tables([_COMPARED.empty_table(), *read_parts(earlier)])
    scored = scorer.score(read_prepared(task.path), shard, rows, plan.quota, None if task.new else plan.changed)
    files.write(plan.file("tally-0", shard), bundles.encode(scored.tally))
    bucket = inventory.bucket[inventory.sense_group[scored.candidates["sense"].to_numpy()]]
    return write_parts(scored.candidates, bucket, plan.file("candidates", shard)), scored


def doubts(plan: RoundPlan, scorer: Scorer, shard: int) -> pa.Table:
    """The shard's pool of questions."""
    task = plan.shards[shard]
    reading, found, _, decided = scorer.decide(read_prepared(task.path), None if task.new else plan.changed)
    return doubted(scorer.taggers[0], reading, found, decided, scorer.random_seed)


def _pooled(plan: RoundPlan, candidates: Sequence[Part]) -> pa.Table:
    """The candidates, without some that no shortlist would have."""
    pool = CANDIDATES.empty_table()
    chosen = 0
    for table in read_parts(candidates):
        pool = pa.concat_tables([pool, table])
        if len(pool) > 2 * chosen + 1_000_000:  # memory then depends on the quota, and not on the corpus
            pool = shortlist(pool, plan.quota)
            chosen = len(pool)
    return pool


def _doubtful(plan: RoundPlan) -> Array | None:
    """How many of its best rows each sense admits even if they are doubtful. None where only the floor counts."""
    if not plan.settings.by_rank:
        return None
    adaptation = plan.model.load_adaptation()
    share = WIDE_SHARE if is_taught(plan.model) else DOUBTFUL_SHARE
    return np.rint(share * plan.tally().given * (adaptation.attested if adaptation else 1))


def thin(plan: RoundPlan, match: Match, candidates: Sequence[Part]) -> pa.Table:
    """The best of some shards' candidates for a bucket. The first bucket's matches also add up the shards' tallies."""
    if match.key == 0:
        tally = plan.tally(match.level - 1, match.entrants)
        files.write(plan.file(f"tally-{match.level}", match.number), bundles.encode(tally))
    return shortlist(_pooled(plan, candidates), plan.quota)


def choose(plan: RoundPlan, bucket: int, candidates: Sequence[Part]) -> Parts:
    """The bucket's chosen rows, by shard."""
    pool = select(_pooled(plan, candidates), plan.quota, _doubtful(plan) if candidates else None)
    write_selection(pool, plan.folder, bucket)
    return write_parts(pool, pool["shard"].to_numpy(), plan.file("chosen", bucket))


def collect(plan: RoundPlan, tagger: Tagger, shard: int, chosen: Sequence[Part]) -> Parts:
    """The shard's chosen rows with their text and features, by bucket."""
    path = plan.file("rows", shard)
    inventory = tagger.inventory
    settings = plan.settings
    if not chosen:
        return write_parts(CANDIDATES.empty_table(), np.zeros(0, np.int8), path)
    text = read_prepared(plan.shards[shard].path)
    rows = collect_rows(tagger, text, pa.concat_tables(read_parts(chosen)), settings.corpus.keep, settings.random_seed)
    return write_parts(rows, inventory.bucket[inventory.sense_group[rows[SENSE].to_numpy()]], path)


def split(plan: RoundPlan, buckets: Array, lot: int, rows: Sequence[Part]) -> Parts:
    """Some shards' rows for one of the first buckets, by the plan's. `buckets` has that of each sense."""
    table = pa.concat_tables(read_parts(rows))
    return write_parts(table, buckets[table[SENSE].to_numpy()], plan.file("split", lot))
