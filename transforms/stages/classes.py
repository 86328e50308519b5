"""The Beam stages of text classification: make candidates (texts or pairs), add features and votes, learn on a sample.

Candidates stay in files, and only their names are shuffled.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.hashing import hash_pair, hash_text
from sensegrow.bootstrap.run.manifest import CandidateFile, Shard
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.ownership import scratch_file
from sensegrow.bootstrap.storage.parts import TablePart, read_parts, write_parts, write_whole
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.classes import adapting, mining
from sensegrow.bootstrap.tasks.classes.candidates import (
    PARTNER,
    CandidatePlan,
    PendingCandidates,
    with_columns,
    with_features,
    with_votes,
)
from sensegrow.bootstrap.tasks.classes.parts import PAIRS, Voters
from sensegrow.bootstrap.tasks.classes.plan import ClassPlan
from sensegrow.bootstrap.tasks.sentences.features import Featuriser, stems
from sensegrow.bootstrap.tasks.sentences.sources import Scheme, sources_of
from sensegrow.bootstrap.tasks.sentences.units import document_dedup_keys
from sensegrow.bootstrap.text.languages import language_named
from sensegrow.bootstrap.text.prepared import prepare_texts
from sensegrow.bootstrap.text.shards import read_prepared
from sensegrow.rules.pairs import PairMaker
from sensegrow.rules.text_rules import RuleTexts, TextRule, load_text_rules, votes_for

from .plumbing import Distribute, Enumerate, Gather, Pool, Stage, WithLoaded, offered_to_pool, write_receipt

_MAX_REWRITTEN = 3000  # sentences of each shard


@dataclass(frozen=True)
class ShardTask:
    """A shard of tokenised text, with any existing files of its candidates (the texts to be classified)."""

    shard: Shard
    path: str
    earlier: Sequence[CandidateFile] = ()


def _read_texts(number: int, task: ShardTask, plan: CandidatePlan) -> tuple[ShardTask, pa.Table]:
    return task, plan.units(read_prepared(task.path))


@dataclass(eq=False)
class ReadTexts(Stage):
    """Start a pipeline that pairs each `ShardTask` with the table of its shard's texts: sentences or documents."""

    plan: CandidatePlan
    tasks: Sequence[ShardTask]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        return begin | Enumerate(self.tasks) | "Cut" >> beam.MapTuple(partial(_read_texts, plan=self.plan))


class _CandidateFinisher:
    """Adds rule votes and features to texts. Rules load lazily, since `forget` must run no user's code."""

    def __init__(self, plan: CandidatePlan) -> None:
        self._plan = plan

    @cached_property
    def _featuriser(self) -> Featuriser:
        return sources_of(self._plan.model).featuriser(Scheme.of(self._plan.model).name, spells=True)

    @cached_property
    def _rules(self) -> list[TextRule]:
        return load_text_rules(self._plan.model)

    def finish(self, waiting: PendingCandidates) -> Iterator[CandidateFile]:
        plan = self._plan
        texts = waiting.part.read()
        errors = {}
        if "vote" not in texts.column_names:
            read = RuleTexts(
                texts["text"].to_pylist(), texts["doc_id"].to_pylist(), language_named(plan.model.language_name)
            )
            votes = [rule.votes(read) for rule in self._rules]
            errors = {
                rule.name: rule_votes.error
                for rule, rule_votes in zip(self._rules, votes, strict=True)
                if rule_votes.errors
            }
            texts = with_votes(texts, dict(enumerate(votes)))
        path = plan.path(waiting.name)
        if files.exists(path):  # from a job that was cut off
            texts = with_columns(texts, features=TablePart(path).read(["features"])["features"])
        elif "features" not in texts.column_names:
            texts = with_features(texts, self._featuriser)
        write_whole(texts.select(sorted(texts.column_names)), path)
        yield CandidateFile(waiting.name, waiting.shard, len(texts), plan.features, plan.votes, errors)


@dataclass(eq=False)
class Featurise(Stage):
    """Store the features and rule votes of texts or pairs, once for all rounds. List each file under `receipts`."""

    plan: CandidatePlan
    receipts: str

    def expand(self, waiting: beam.PCollection) -> beam.PCollection:
        receipts = self.receipts
        spread = waiting | "Name" >> beam.Map(lambda piece: (piece.name, piece)) | Distribute()
        finish = WithLoaded(partial(_CandidateFinisher, self.plan), _CandidateFinisher.finish)
        written = spread | beam.Values() | beam.ParDo(finish)
        return written | "Report" >> beam.Map(lambda file: write_receipt(receipts, file.name, file))


def _write_bands(batch: tuple[ShardTask, pa.Table], work: str, buckets: int) -> list[tuple[int, TablePart]]:
    """Store a shard's texts under `work`, and return their MinHash band keys as `(hash bucket, table slice)` pairs."""
    task, texts = batch
    number = task.shard.number
    if not len(texts):
        return []
    write_whole(texts, scratch_file(files.join(work, "texts"), number))
    bands = mining.band_rows(stems(prepare_texts(texts["text"].combine_chunks())), texts["repeat"].to_numpy(), number)
    band_buckets = bands["key"].to_numpy() % np.uint64(buckets)
    return write_parts(bands, band_buckets, scratch_file(files.join(work, "bands"), number))


def _pair_in_bucket(bucket: tuple[int, list[TablePart]], work: str, most: int) -> Iterator[tuple[int, TablePart]]:
    number, parts = bucket
    if not parts:
        return
    pairs = mining.neighbours(pa.concat_tables(read_parts(parts)), most)
    if len(pairs):
        yield 0, write_whole(pairs, scratch_file(files.join(work, "pairs"), number))


def _texts_at(addresses: Ints, work: str) -> pa.Table:
    """Fetch texts from `work`. An address has the shard's number in its high 32 bits and the row in the low."""
    wanted, inverse = np.unique(addresses, return_inverse=True)
    tables = []
    for shard in np.unique(wanted >> 32):
        rows = wanted[wanted >> 32 == shard] & 0xFFFFFFFF
        tables.append(TablePart(scratch_file(files.join(work, "texts"), shard)).read().take(rows))
    return pa.concat_tables(tables).take(inverse)


def _mined_candidates(
    gathered: tuple[int, list[TablePart]], plan: CandidatePlan, stem: str, most: int
) -> list[PendingCandidates]:
    if not gathered[1]:
        return []
    pairs = mining.sample_pairs(pa.concat_tables(read_parts(gathered[1])), most)
    texts = _texts_at(np.concatenate([pairs["first"].to_numpy(), pairs["second"].to_numpy()]), plan.scratch)
    first = texts[: len(pairs)]
    second = texts[len(pairs) :]
    ids = hash_pair(first["id"].to_numpy(), second["id"].to_numpy())
    table = with_columns(first, id=ids, repeat=pairs["repeat"], **{new: second[old] for old, new in PARTNER.items()})
    return plan.pieces(with_votes(table, {}), f"{stem}mined-", PAIRS)


@dataclass(eq=False)
class MinePairs(Stage):
    """Find up to `most` pairs of texts that share many words, by locality-sensitive hashing (MinHash).

    It takes the output of `ReadTexts`, and gives `PendingCandidates` candidates whose names start with `stem`.
    """

    plan: CandidatePlan
    stem: str
    buckets: int
    most: int

    def expand(self, texts: beam.PCollection) -> beam.PCollection:
        work = self.plan.scratch
        bands = texts | "Band" >> beam.FlatMap(_write_bands, work, self.buckets) | "By bucket" >> Gather(self.buckets)
        pairs = bands | "Meet" >> beam.FlatMap(_pair_in_bucket, work, self.most) | "Together" >> Gather(1)
        return pairs | "Fetch" >> beam.FlatMap(_mined_candidates, self.plan, self.stem, self.most)


def _rewritten_candidates(
    maker: PairMaker, batch: tuple[ShardTask, pa.Table], plan: CandidatePlan, stem: str, most: int
) -> Iterator[PendingCandidates]:
    texts = batch[1].sort_by("id")[:_MAX_REWRITTEN]
    voters = Voters.of(plan.model)
    pairs = sorted(maker(texts["text"].to_pylist()), key=lambda pair: -pair.confidence) if len(texts) else []
    for rule in sorted({pair.rule for pair in pairs}):
        rule_pairs = [pair for pair in pairs if pair.rule == rule][:most]
        first = texts.take([pair.sentence for pair in rule_pairs])
        rewritten = [pair.text for pair in rule_pairs]
        table = with_columns(
            first,
            id=hash_pair(first["id"].to_numpy(), hash_text(rule)),
            repeat=mining.pair_dedup_keys(first["repeat"].to_numpy(), document_dedup_keys(prepare_texts(rewritten))),
            **{
                new: rewritten if old == "text" else pa.nulls(len(rule_pairs), pa.string())
                for old, new in PARTNER.items()
            },
            made=np.array([pair.confidence for pair in rule_pairs], np.float32),
        )
        votes = {voters.names.index(rule): votes_for([voters.makers[rule]], range(len(rule_pairs)))}
        yield from plan.pieces(with_votes(table, votes), f"{stem}{batch[0].shard.number}-{rule}-", PAIRS)


@dataclass(eq=False)
class MakePairs(Stage):
    """Pair texts with their rewritings by rules: up to `most` pairs for each rule and shard.

    It takes the output of `ReadTexts`, and gives `PendingCandidates` candidates whose names start with `stem`.
    """

    plan: CandidatePlan
    stem: str
    rewriter: Model  # tags WordNet's senses
    most: int

    def expand(self, texts: beam.PCollection) -> beam.PCollection:
        load = partial(PairMaker, self.rewriter, list(Voters.of(self.plan.model).makers))
        rewrite = partial(_rewritten_candidates, plan=self.plan, stem=self.stem, most=self.most)
        return texts | beam.ParDo(WithLoaded(load, rewrite))


@dataclass(eq=False)
class LearnFromSample(Stage):
    """Start a pipeline that samples up to `most` texts or pairs, and gives the model that `learn` fits to them.

    Those with the sorted deduplication keys that `first` gives for the model are drawn first.
    """

    plan: ClassPlan
    most: int
    learn: Callable[[ClassPlan, pa.Table | None], Model]
    scratch: str
    first: Callable[[Model], Ints]

    def expand(self, begin: beam.Pipeline) -> beam.PCollection:
        plan = self.plan
        learn = self.learn
        scratch = self.scratch
        merge = partial(adapting.sample_candidates, first=self.first(plan.model), most=self.most)

        def offer(_: None, shard: tuple[int, int]) -> list[tuple[int, TablePart]]:
            return offered_to_pool(merge(read_parts(plan.shards[shard[0]])), scratch, shard[0])

        def conclude(_: None, parts: list[TablePart]) -> list[Model]:
            return [learn(plan, merge(read_parts(parts)))]

        offered = begin | Enumerate(range(len(plan.shards))) | "Offer" >> beam.ParDo(WithLoaded(lambda: None, offer))
        sample = offered | Pool(len(plan.shards), merge, plan.scratch)
        return sample | "Conclude" >> beam.ParDo(WithLoaded(lambda: None, conclude))
