"""Prepare the files that are new to a run, and add them to its ledger."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import apache_beam as beam

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import StoreError
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts, NewDocumentFilter, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.documents import DocumentSet
from sensegrow.bootstrap.corpus.ledger import StoredLedger
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import open_run, sweep
from sensegrow.bootstrap.run.manifest import Shard
from sensegrow.bootstrap.run.new_files import NewFiles, digests, has_changed, latest_inputs
from sensegrow.bootstrap.run.revising import Lines
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.text.languages import expected_code, language_named
from sensegrow.bootstrap.text.shards import write_prepared

from ..runners.runner import JobPlan, Runner
from ..stages import metrics
from ..stages.plumbing import Each, read_named_receipts, read_receipts, receipt_file, write_receipt
from ..stages.text import counted_and_prepared, largest_first
from . import ledger

_DRIVER_DIGESTS = 5 * 10**9  # bytes


@lru_cache(1)
def _known(ledger: StoredLedger) -> tuple[Array, DocumentSet]:
    """What is not to be taken in again: the sorted entries that are held, and the forgotten documents."""
    return ledger.held(), DocumentSet(ledger.forgotten())


@lru_cache(1)
def _all_documents(ledger: StoredLedger) -> DocumentSet:
    return DocumentSet(ledger.keys())


def _changed(source: str) -> StoreError:
    return StoreError(f"{source} was changed or moved while it was read")


@dataclass(frozen=True)
class _Receipt:
    counts: Counts
    batches: list[str]
    with_text: Sequence[str] = ()  # the digests of the files that had any


@dataclass(frozen=True)
class Preparer:
    """Turns read tasks into shards. The content fixes their names, so a job that was cut off finds its work again."""

    options: CorpusOptions
    ledger: StoredLedger
    prefix: str  # of the shards' paths
    receipts: str
    language: str
    has_earlier_reading: bool

    @property
    def lines_folder(self) -> str:
        return self.receipts + "-lines"

    def lines(self, task: ReadTask) -> str:
        return ownership.scratch_file(self.lines_folder, task.name)

    def left(self, tasks: Sequence[ReadTask]) -> list[ReadTask]:
        """The tasks that no earlier job has done."""
        done = set(ownership.scratch_files(self.receipts))
        return [task for task in tasks if receipt_file(self.receipts, task.receipt) not in done]

    def prepare(self, task: ReadTask) -> None:
        counts = Counts()
        admission = NewDocumentFilter(task, *_known(self.ledger))
        known = _all_documents(self.ledger) if self.has_earlier_reading else None
        language = expected_code(self.language)
        for name, documents in read_batches(task, self.options, counts, admission.wanted, language, known):
            if not counts.unopened and not files.exists(path := f"{self.prefix}{name}.parquet"):
                write_prepared(counted_and_prepared(documents, language_named(self.language)), path)
        if counts.unopened:  # it was there for its digest, and the batches are named for a content that has it
            raise _changed(counts.unopened[0])
        if task.stripe == 0:
            metrics.UNREADABLE.inc(counts.lost)
            files.write(self.lines(task), bundles.encode(admission.ledger()))
        receipt = _Receipt(counts, list(admission.batches), admission.digests_with_text())
        write_receipt(self.receipts, task.receipt, receipt)

    def job(self, tasks: Sequence[ReadTask], workers: int, done: int = 0) -> JobPlan:
        def build(pipeline: beam.Pipeline) -> None:
            _ = pipeline | Each(tasks) | beam.Values() | "Prepare" >> beam.Map(self.prepare).with_output_types(Any)

        return JobPlan("Preparing text", build, min(workers, len(tasks)), {self.receipts: done + len(tasks)})


def _digest(number: int, task: ReadTask, receipts: str) -> None:
    write_receipt(receipts, f"{number:06}", digests(task.files))


def _digest_job(tasks: Sequence[ReadTask], receipts: str) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Each(tasks) | "Digest" >> beam.MapTuple(partial(_digest, receipts=receipts))

    return JobPlan("Comparing files", build, 1, {receipts: len(tasks)})


def digest_corpus(corpus: Sequence[CorpusFile], run: RunState, runner: Runner) -> list[str]:
    """The digest of each file. A cluster's workers read a large corpus, which is quicker than its driver."""
    if runner.is_local or sum(file.size for file in corpus if not file.sha256) < _DRIVER_DIGESTS:
        return digests(corpus)
    tasks = plan_tasks(corpus)
    receipts = run.path("work", "digests")
    ownership.clear(receipts)
    runner.run(*_digest_job(runner.listed(tasks, ReadTask, run.path("work", "lists")), receipts))
    return [digest for some in read_receipts(receipts, list[str]) for digest in some]


def _preparer(run: RunState, options: CorpusOptions) -> Preparer:
    prefix = run.path("prepared", f"{len(run.intakes):04}-")
    return Preparer(options, run.ledger(), prefix, run.path("work", "read"), run.language_name, run.has_earlier_reading)


def possible_jobs(run: RunState, corpus: Sequence[CorpusFile]) -> list[JobPlan]:
    """Every job that preparing these files may take, for a dry run."""
    tasks = plan_tasks(corpus)
    return [
        _digest_job(tasks, run.path("work", "digests")),
        _preparer(run, run.settings.corpus).job(tasks, 1),
        *ledger.possible_jobs(run),
    ]


def _read(run: RunState, news: NewFiles, runner: Runner) -> tuple[Preparer, list[ReadTask]]:
    preparer = _preparer(run, news.options or run.settings.corpus)
    characters = sum(file.characters for file in news.new)
    tasks = plan_tasks(news.new, runner.readers_for(characters))
    if left := preparer.left(tasks):
        listed = runner.listed(largest_first(left), ReadTask, run.path("work", "lists"))
        runner.run(*preparer.job(listed, runner.workers_for(characters), len(tasks) - len(left)))
    by_place = {file.location: file for file in news.new}
    changed = files.map_paths(lambda place: has_changed(by_place[place]), list(by_place))
    for file in itertools.compress(by_place.values(), changed):
        sweep(open_run(run.folder))
        raise _changed(file.source)
    return preparer, [task for task in tasks if task.stripe == 0]


@dataclass(frozen=True)
class TakenIn:
    """A run with the files that are new to it among its inputs, shards and ledger. The state is not committed."""

    run: RunState
    read: Counts
    new_shards: list[int]


def take_in_files(run: RunState, new_files: NewFiles, runner: Runner) -> TakenIn:
    """Tokenise the new files into shards, for a run whose last intake has just begun."""
    preparer, tasks = _read(run, new_files, runner)
    counts = new_files.counts
    inputs = list(run.inputs)
    shards = list(run.shards)
    lines = []
    first_shard = max([shard.number + 1 for shard in shards], default=0)
    next_shard = first_shard
    sizes = files.sizes(preparer.lines_folder)
    receipts = read_named_receipts(preparer.receipts, [task.receipt for task in tasks], _Receipt)
    for task, receipt in zip(tasks, receipts, strict=True):
        # A longer file that cannot be read completes nothing.
        extended = {digest: new_files.extended.get(digest, "") for digest in receipt.with_text}
        path = preparer.lines(task)
        lines.append(Lines(path, sizes.get(files.name_of(path), 0), len(inputs), next_shard))
        for number, name in enumerate(receipt.batches, next_shard):
            shards.append(Shard(number, f"{len(run.intakes):04}-{name}", 0))
        inputs += [run.as_input(file, extends=extended.get(file.sha256, "")) for file in task.files]
        counts = counts + receipt.counts
        next_shard += len(receipt.batches)
    latest_before = latest_inputs(run)
    run = new_files.with_moved_inputs(replace(run, inputs=tuple(inputs), shards=tuple(shards)))
    run, added = ledger.add_lines(run, lines, latest_before, runner)
    read = replace(counts, documents=0, characters=0) + added
    return TakenIn(run, read, [shard.number for shard in run.shards if shard.number >= first_shard])
