"""Prepare the files that are new to a run, and bring its ledger and its shards up to date."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import apache_beam as beam
import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import StoreError
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.admission import Admission
from sensegrow.bootstrap.corpus.batches import Counts, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.ledger import NO_SHARD, Ledger, Standing
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import LEDGER, RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Shard
from sensegrow.bootstrap.run.new_files import NewFiles, digests, has_changed, latest_inputs
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.text.languages import expected_code, language_named
from sensegrow.bootstrap.text.prepared import with_only
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared
from sensegrow.transforms.runners.runner import JobPlan, Runner
from sensegrow.transforms.stages import metrics
from sensegrow.transforms.stages.plumbing import Spread, read_receipt, read_receipts, receipt_file, write_receipt
from sensegrow.transforms.stages.text import counted_and_prepared, spread_tasks

_DRIVER_DIGESTS = 5 * 10**9  # bytes


@lru_cache(1)
def _known(ledger: str | None) -> Array:
    return (Ledger.empty() if ledger is None else bundles.load(Ledger, ledger)).known


def _changed(source: str) -> StoreError:
    return StoreError(f"{source} was changed or moved while it was read")


@dataclass(frozen=True)
class _Receipt:
    counts: Counts
    batches: list[str]


@dataclass(frozen=True)
class Preparer:
    """Turns read tasks into shards. The content fixes their names, so a job that was cut off finds its work again."""

    options: CorpusOptions
    ledger: str | None
    prefix: str  # of the shards' paths
    receipts: str
    language: str

    def lines(self, task: ReadTask) -> str:
        return ownership.scratch_file(self.receipts + "-lines", task.name)

    def is_done(self, task: ReadTask) -> bool:
        return files.exists(receipt_file(self.receipts, task.receipt))

    def prepare(self, task: ReadTask) -> None:
        counts, admission = Counts(), Admission(task, _known(self.ledger))
        for name, documents in read_batches(task, self.options, counts, admission.wanted, expected_code(self.language)):
            if not counts.unopened and not files.exists(path := f"{self.prefix}{name}.parquet"):
                write_prepared(counted_and_prepared(documents, language_named(self.language)), path)
        if counts.unopened:  # it was there for its digest, and the batches are named for a content that has it
            raise _changed(counts.unopened[0])
        if task.stripe == 0:
            metrics.UNREADABLE.inc(counts.lost)
            files.write(self.lines(task), bundles.encode(admission.ledger()))
        write_receipt(self.receipts, task.receipt, _Receipt(counts, list(admission.batches)))

    def job(self, tasks: Sequence[ReadTask], workers: int, done: int = 0) -> JobPlan:
        def build(pipeline: beam.Pipeline) -> None:
            _ = spread_tasks(pipeline, tasks) | "Prepare" >> beam.Map(self.prepare).with_output_types(Any)

        return JobPlan("Preparing text", build, min(workers, len(tasks)), {self.receipts: done + len(tasks)})


def _digest(number: int, some: Sequence[CorpusFile], receipts: str) -> None:
    write_receipt(receipts, f"{number:06}", digests(some))


def _digest_job(tasks: Sequence[ReadTask], receipts: str) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = spread_tasks(pipeline, tasks) | "Digest" >> beam.Map(
            lambda task: _digest(task.number, task.files, receipts)
        )

    return JobPlan("Comparing files", build, 1, {receipts: len(tasks)})


def digest_corpus(corpus: Sequence[CorpusFile], run: RunFolder, runner: Runner) -> list[str]:
    """The digest of each file. A cluster's workers read a large corpus, which is quicker than its driver."""
    if runner.is_local or sum(file.size for file in corpus if not file.sha256) < _DRIVER_DIGESTS:
        return digests(corpus)
    tasks, receipts = plan_tasks(corpus), run.path("work", "digests")
    ownership.clear(receipts)
    runner.run(*_digest_job(tasks, receipts))
    return [digest for some in read_receipts(receipts, list[str]) for digest in some]


def _shard(run: RunFolder, number: int, name: str) -> Shard:
    return Shard(number, name, files.entry(run.shard_path(Shard(number, name, 0))).size)


def _rewrite(source: str, target: str, documents: Array) -> None:
    write_prepared(with_only(read_prepared(source), documents), target)


def _rewrite_job(work: Sequence[tuple[int, tuple[str, str, Array]]], workers: int) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | beam.Create(work, reshuffle=False) | Spread() | beam.Values() | beam.MapTuple(_rewrite)

    return JobPlan("Taking documents out", build, workers, {})


def keep_ledger(run: RunFolder, ledger: Ledger, runner: Runner) -> None:
    """Make a ledger the run's, and rewrite the shards with documents that it does not hold. Commits nothing."""
    outdated = ledger.outdated_shards()
    names = {number: f"{len(run.intakes):04}-rest-{number:06}" for number, rest in outdated.items() if len(rest)}
    work = [
        (each.number, (run.shard_path(each), run.shard_path(Shard(0, names[each.number], 0)), outdated[each.number]))
        for each in run.shards
        if each.number in names
    ]
    if work:
        characters = ledger.characters_in(list(names)) if len(work) > 2 else 0
        runner.run(*_rewrite_job(work, runner.workers_for(characters)))
    run.shards = [
        _shard(run, each.number, names[each.number]) if each.number in names else each
        for each in run.shards
        if each.number in names or each.number not in outdated
    ]
    ledger = ledger.unprepared(~ledger.held).without_old_copies(hash_strings([each.path for each in run.inputs]))
    run.stored[LEDGER] = bundles.store(ledger, run.path("models"), LEDGER)
    run.characters = int(ledger.characters[ledger.held].sum())


def bound_prepared(run: RunFolder) -> None:
    """Drop the oldest prepared text until the rest is within the user's bound. Text that waits for a round stays."""
    later = np.cumsum([each.size for each in reversed(run.shards)])[::-1]
    beyond = [each.number for each, size in zip(run.shards, later, strict=True) if size > run.settings.prepared_bytes]
    if dropped := [number for number in beyond if number not in run.unscored]:
        run.shards, ledger = [each for each in run.shards if each.number not in dropped], run.ledger()
        ledger = ledger.unprepared(np.isin(ledger.shard, dropped))
        run.stored[LEDGER] = bundles.store(ledger, run.path("models"), LEDGER)


def _preparer(run: RunFolder, options: CorpusOptions) -> Preparer:
    ledger = run.path("models", run.stored[LEDGER]) if LEDGER in run.stored else None
    prefix = run.path("prepared", f"{len(run.intakes):04}-")
    return Preparer(options, ledger, prefix, run.path("work", "read"), run.language_name)


def possible_jobs(run: RunFolder, corpus: Sequence[CorpusFile]) -> list[JobPlan]:
    """Every job that preparing these files may take, for a dry run."""
    tasks, shard = plan_tasks(corpus), run.shard_path(run.shards[0])
    return [
        _digest_job(tasks, run.path("work", "digests")),
        _preparer(run, run.settings.corpus).job(tasks, 1),
        _rewrite_job([(0, (shard, shard, np.zeros(1, np.int64)))], 1),
    ]


def _read(run: RunFolder, news: NewFiles, runner: Runner) -> tuple[Preparer, list[ReadTask]]:
    preparer = _preparer(run, news.options or run.settings.corpus)
    tasks = plan_tasks(news.new, runner.readers_for(characters := sum(file.characters for file in news.new)))
    if left := [task for task in tasks if not preparer.is_done(task)]:
        runner.run(*preparer.job(left, runner.workers_for(characters), len(tasks) - len(left)))
    for file in news.new:
        if has_changed(file):
            open_run(run.folder).sweep()
            raise _changed(file.source)
    return preparer, [task for task in tasks if task.stripe == 0]


def take_in_files(run: RunFolder, news: NewFiles, runner: Runner) -> tuple[Counts, list[int]]:
    """What was read, and the numbers of the new shards. The run must have the new intake already. Commits nothing."""
    (preparer, tasks), before = _read(run, news, runner), run.ledger()
    counts, lines, first_shard = news.counts, [], max([each.number + 1 for each in run.shards], default=0)
    number, latest = first_shard, latest_inputs(run)
    versions = {run.inputs[at].sha256: at for at in np.unique(before.file).tolist()}
    for task in tasks:
        receipt = read_receipt(preparer.receipts, task.receipt, _Receipt)
        own = bundles.load(Ledger, preparer.lines(task))
        shard = np.where(own.shard == NO_SHARD, NO_SHARD, own.shard + number).astype(np.int32)
        lines.append(dataclasses.replace(own, file=own.file + len(run.inputs), shard=shard))
        run.shards += [
            _shard(run, at, f"{len(run.intakes):04}-{name}") for at, name in enumerate(receipt.batches, number)
        ]
        run.inputs += map(run.as_input, task.files)
        counts, number = counts + receipt.counts, number + len(receipt.batches)
    predecessors = [versions.get(latest[each.path].sha256, -1) if each.path in latest else -1 for each in run.inputs]
    ledger = before.with_new(Ledger.join(lines), np.array(predecessors, np.int64))
    news.remember_moved(run)
    old, new = ledger[np.arange(len(before.entry))], ledger[np.arange(len(before.entry), len(ledger.entry))]
    counts.documents, counts.known_documents = int((new.first & new.held).sum()), int((new.first & ~new.held).sum())
    counts.characters = int(new.characters[new.held].sum())
    counts.replaced_documents = int((before.first & before.held & (old.standing == Standing.REPLACED)).sum())
    keep_ledger(run, ledger, runner)
    return counts, [each.number for each in run.shards if each.number >= first_shard]
