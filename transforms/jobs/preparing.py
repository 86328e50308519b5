"""Add new files to a run's tokenised text, and remove replaced or forgotten documents.

New files are tokenised into shards. The ledger, which has a line for each document read, is then revised, and shards
that lost documents are rewritten. A ledger that fits in one file is revised by the driver, without a job.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import StoreError
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts, NewDocumentFilter, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.documents import DocumentSet
from sensegrow.bootstrap.corpus.ledger import LEDGER, PART_BYTES, Ledger, LedgerInputs, StoredLedger, ledger_part_count
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import open_run, sweep
from sensegrow.bootstrap.run.inputs import (
    LedgerLines,
    LedgerRevision,
    NewFiles,
    RevisedParts,
    digests,
    has_changed,
    latest_inputs,
)
from sensegrow.bootstrap.run.manifest import InputFile, Shard
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.storage.parts import list_whole_parts, read_parts
from sensegrow.bootstrap.text.languages import expected_code, language_named
from sensegrow.bootstrap.text.prepared import select_documents
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared

from ..runners.runner import JobPlan, Runner
from ..stages.plumbing import (
    UNREADABLE_COUNTER,
    Enumerate,
    Gather,
    Total,
    WithLoaded,
    read_named_receipts,
    read_receipt,
    read_receipts,
    receipt_file,
    write_receipt,
)
from ..stages.text import counted_and_prepared, largest_first

_MAX_DRIVER_DIGEST_BYTES = 5 * 10**9
_PARTS_PER_GROUP = 16  # one task partitions new lines of up to this many ledger parts' size
_Rewrite = tuple[int, str, str]  # a shard's number, its file, and its new one


@lru_cache(1)
def _skipped_documents(ledger: StoredLedger) -> tuple[Ints, DocumentSet]:
    """Load the documents to skip when reading: the sorted hashes of those in the run, and the set of forgotten ones."""
    return ledger.held(), DocumentSet(ledger.forgotten())


@lru_cache(1)
def _all_documents(ledger: StoredLedger) -> DocumentSet:
    return DocumentSet(ledger.keys())


def _changed_error(source: str) -> StoreError:
    return StoreError(f"{source} was changed or moved while it was read")


@dataclass(frozen=True)
class _ReadReceipt:
    counts: Counts
    batches: list[str]
    with_text: Sequence[str] = ()  # the digests of the files that had any


@dataclass(frozen=True)
class Preparer:
    """Tokenises corpus files into shards. A shard is named by its content, so an interrupted job can resume."""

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
        """Return the path of the file in which a read task lists its new documents, for the run's ledger."""
        return ownership.scratch_file(self.lines_folder, task.name)

    def unfinished_tasks(self, tasks: Sequence[ReadTask]) -> list[ReadTask]:
        done = set(ownership.scratch_files(self.receipts))
        return [task for task in tasks if receipt_file(self.receipts, task.receipt) not in done]

    def prepare(self, task: ReadTask) -> None:
        """Write a read task's new documents as shards, then their list, and last a file that marks the task done."""
        counts = Counts()
        admission = NewDocumentFilter(task, *_skipped_documents(self.ledger))
        known = _all_documents(self.ledger) if self.has_earlier_reading else None
        language = expected_code(self.language)
        for name, documents in read_batches(task, self.options, counts, admission.wanted, language, known):
            path = f"{self.prefix}{name}.parquet"
            if not counts.unopened and not files.exists(path):
                write_prepared(counted_and_prepared(documents, language_named(self.language)), path)
        if counts.unopened:  # it was readable when hashed, and the batches' names assume its content
            raise _changed_error(counts.unopened[0])
        if task.stripe == 0:
            UNREADABLE_COUNTER.inc(counts.lost)
            files.write(self.lines(task), bundles.encode(admission.ledger()))
        receipt = _ReadReceipt(counts, list(admission.batches), admission.digests_with_text())
        write_receipt(self.receipts, task.receipt, receipt)

    def job(self, tasks: Sequence[ReadTask], workers: int, done: int = 0) -> JobPlan:
        """Plan the job that tokenises these tasks' files. `done` counts tasks finished earlier, to show progress."""

        def build(pipeline: beam.Pipeline) -> None:
            _ = pipeline | Enumerate(tasks) | beam.Values() | "Prepare" >> beam.Map(self.prepare).with_output_types(Any)

        return JobPlan("Preparing text", build, min(workers, len(tasks)), {self.receipts: done + len(tasks)})


def _digest(number: int, task: ReadTask, receipts: str) -> None:
    write_receipt(receipts, f"{number:06}", digests(task.files))


def _digest_job(tasks: Sequence[ReadTask], receipts: str) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Enumerate(tasks) | "Digest" >> beam.MapTuple(partial(_digest, receipts=receipts))

    return JobPlan("Comparing files", build, 1, {receipts: len(tasks)})


def digest_corpus(corpus: Sequence[CorpusFile], run: RunState, runner: Runner) -> list[str]:
    """Return the SHA-256 of each file. On a cluster the workers hash a large corpus, which is quicker."""
    if runner.is_local or sum(file.size for file in corpus if not file.sha256) < _MAX_DRIVER_DIGEST_BYTES:
        return digests(corpus)
    tasks = plan_tasks(corpus)
    receipts = run.path("work", "digests")
    ownership.clear(receipts)
    runner.run(*_digest_job(runner.listed(tasks, ReadTask, run.path("work", "lists")), receipts))
    return [digest for task_digests in read_receipts(receipts, list[str]) for digest in task_digests]


def _preparer(run: RunState, options: CorpusOptions) -> Preparer:
    prefix = run.path("prepared", f"{len(run.intakes):04}-")
    return Preparer(options, run.ledger(), prefix, run.path("work", "read"), run.language_name, run.has_earlier_reading)


def possible_jobs(run: RunState, corpus: Sequence[CorpusFile]) -> list[JobPlan]:
    """Plan every job that preparing these files may need, for a dry run."""
    tasks = plan_tasks(corpus)
    scratch = run.path("work", LEDGER)
    shard = run.shard_path(run.shards[0])
    revision = LedgerRevision(run.ledger(), 2, scratch, scratch, False)
    return [
        _digest_job(tasks, run.path("work", "digests")),
        _preparer(run, run.settings.corpus).job(tasks, 1),
        _revising_job(revision, [[LedgerLines(scratch, 0)]], 1),
        _rewriting_job([(0, shard, shard)], revision.lost, 1),
    ]


def _run_preparing(run: RunState, new_files: NewFiles, runner: Runner) -> tuple[Preparer, list[ReadTask]]:
    """Tokenise the new files, and check that none changed meanwhile.

    Return the `Preparer` and its read tasks; of the tasks that share one large file, only the first.
    """
    preparer = _preparer(run, new_files.options or run.settings.corpus)
    characters = sum(file.characters for file in new_files.new)
    tasks = plan_tasks(new_files.new, runner.readers_for(characters))
    unfinished = preparer.unfinished_tasks(tasks)
    if unfinished:
        listed = runner.listed(largest_first(unfinished), ReadTask, run.path("work", "lists"))
        runner.run(*preparer.job(listed, runner.workers_for(characters), len(tasks) - len(unfinished)))
    by_location = {file.location: file for file in new_files.new}
    changed = files.map_paths(lambda location: has_changed(by_location[location]), list(by_location))
    for file in itertools.compress(by_location.values(), changed):
        sweep(open_run(run.folder))
        raise _changed_error(file.source)
    return preparer, [task for task in tasks if task.stripe == 0]


@dataclass(frozen=True)
class TakenIn:
    """An uncommitted run with its new files added, the counts of what was read, and the new shards' numbers."""

    run: RunState
    read: Counts
    new_shards: list[int]


def take_in_files(run: RunState, new_files: NewFiles, runner: Runner) -> TakenIn:
    """Tokenise the new files into shards and add them to the run, whose current update has just begun."""
    preparer, tasks = _run_preparing(run, new_files, runner)
    counts = new_files.counts
    inputs = list(run.inputs)
    shards = list(run.shards)
    lines = []
    first_shard = max([shard.number + 1 for shard in shards], default=0)
    next_shard = first_shard
    sizes = files.sizes(preparer.lines_folder)
    receipts = read_named_receipts(preparer.receipts, [task.receipt for task in tasks], _ReadReceipt)
    for task, receipt in zip(tasks, receipts, strict=True):
        # A longer version of a file supersedes the shorter one only if it had readable text.
        extended = {digest: new_files.extended.get(digest, "") for digest in receipt.with_text}
        path = preparer.lines(task)
        lines.append(LedgerLines(path, sizes.get(files.name_of(path), 0), len(inputs), next_shard))
        for number, name in enumerate(receipt.batches, next_shard):
            shards.append(Shard(number, f"{len(run.intakes):04}-{name}", 0))
        inputs += [run.as_input(file, extends=extended.get(file.sha256, "")) for file in task.files]
        counts = counts + receipt.counts
        next_shard += len(receipt.batches)
    latest_before = latest_inputs(run)
    run = new_files.with_moved_inputs(replace(run, inputs=tuple(inputs), shards=tuple(shards)))
    run, added = _revise(run, _plan_revision(run, lines, latest_before), lines, runner)
    read = replace(counts, documents=0, characters=0) + added
    return TakenIn(run, read, [shard.number for shard in run.shards if shard.number >= first_shard])


def _in_groups(lines: Sequence[LedgerLines]) -> list[list[LedgerLines]]:
    """Group small files of new document records: splitting each alone would cost a request for every ledger file."""
    groups: dict[int, list[LedgerLines]] = {}
    offset = 0
    for file in lines:
        groups.setdefault(offset // (_PARTS_PER_GROUP * PART_BYTES), []).append(file)
        offset += file.size
    return list(groups.values())


def _revising_job(revision: LedgerRevision, groups: Sequence[list[LedgerLines]], workers: int) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        scratch = revision.scratch
        revise = WithLoaded(lambda: revision, lambda loaded, part: [loaded.revise(*part)])
        dealt = pipeline | Enumerate(groups) | "Deal" >> beam.FlatMapTuple(lambda *group: revision.deal(*group))
        revised = dealt | Gather(revision.parts) | "Revise" >> beam.ParDo(revise) | beam.CombineGlobally(Total())
        _ = revised | "Report" >> beam.Map(lambda total: write_receipt(scratch, "revised", total))

    return JobPlan("Noting the documents", build, workers, {})


def _rewrite(lost: pa.Table, task: tuple[int, _Rewrite]) -> list[None]:
    number, source, target = task[1]
    text = read_prepared(source)
    entries = lost["entry"].to_numpy()[lost["shard"].to_numpy() == number]
    write_prepared(select_documents(text, np.flatnonzero(~np.isin(text.documents.entry, entries))), target)
    return []


def _load_lost(folder: str) -> pa.Table:
    return pa.concat_tables(read_parts(list_whole_parts(folder)))


def _rewriting_job(tasks: Sequence[_Rewrite], lost: str, workers: int) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Enumerate(tasks) | "Rewrite" >> beam.ParDo(WithLoaded(partial(_load_lost, lost), _rewrite))

    return JobPlan("Taking documents out", build, workers, {})


def _with_revised_shards(run: RunState, revised: RevisedParts, revision: LedgerRevision, runner: Runner) -> RunState:
    """Rewrite the shards that have lost documents, and drop those that have none left."""
    kept = []
    tasks = []
    for old in run.shards:
        if old.number in revised.outdated and old.number in revised.characters:
            new = Shard(old.number, f"{len(run.intakes):04}-rest-{old.number:06}", 0)
            kept.append(new)
            tasks.append((old.number, run.shard_path(old), run.shard_path(new)))
        elif old.number not in revised.outdated:
            kept.append(old)
    if tasks:
        characters = sum(revised.characters[task[0]] for task in tasks) if len(tasks) > 2 else 0
        listed = runner.listed(tasks, _Rewrite, revision.scratch)
        runner.run(*_rewriting_job(listed, revision.lost, runner.workers_for(characters)))
    sizes = files.sizes(run.path("prepared"))
    shards = [
        replace(shard, size=shard.size or sizes[f"{shard.name}.parquet"], characters=revised.characters[shard.number])
        for shard in kept
    ]
    return replace(run, shards=tuple(shards))


def _revise(
    run: RunState, revision: LedgerRevision, lines: Sequence[LedgerLines], runner: Runner
) -> tuple[RunState, Counts]:
    """Revise the run's ledger of documents and its shards. Return the run and the new documents' counts."""
    if revision.parts == 1:
        revised = revision.revise(0, [part for _, part in revision.deal(0, lines)] if lines else [])
    else:
        groups = runner.listed(_in_groups(lines), list[LedgerLines], revision.scratch)
        runner.run(*_revising_job(revision, groups, runner.workers_for(revision.parts * PART_BYTES)))
        revised = read_receipt(revision.scratch, "revised", RevisedParts)
    run = _with_revised_shards(run, revised, revision, runner)
    run = run.with_ledger([revised.parts[number] for number in range(revision.parts)])
    return replace(run, characters=sum(revised.characters.values())), revised.counts


def _plan_revision(run: RunState, lines: Sequence[LedgerLines], latest: Mapping[str, InputFile]) -> LedgerRevision:
    """Plan how new `lines` revise the ledger of documents. `latest` maps each path to the file last read there."""
    scratch = run.path("work", LEDGER)
    ownership.clear(scratch)
    ledger = run.ledger()
    sizes = files.sizes(run.path("models"))
    size = sum(sizes.get(name, 0) for name in ledger.parts) + sum(line.size for line in lines)
    prefixes = [file.extends if file.intake == len(run.intakes) else "" for file in run.inputs]
    inputs = LedgerInputs(
        hash_strings([file.path for file in run.inputs]),
        hash_strings([file.sha256 for file in run.inputs]),
        hash_strings([latest[file.path].sha256 if file.path in latest else "none" for file in run.inputs]),
        np.where([bool(digest) for digest in prefixes], hash_strings(prefixes), np.uint64(0)),
    )
    path = ownership.scratch_file(scratch, "inputs")
    files.write(path, bundles.encode(inputs))
    has_forgotten = any(file.forgotten for file in run.inputs)
    parts = ledger_part_count(size, len(ledger.parts))
    return LedgerRevision(ledger, parts, path, scratch, has_forgotten, run.settings.replace_by_id)


def forget_lines(run: RunState, inputs: Sequence[int], hashes: Ints, runner: Runner) -> RunState:
    """Return the run, uncommitted, without the documents of these inputs and any others with these hashes.

    `inputs` are indices into the run's input files. `hashes` may hold documents' `entry` or `key` hashes.
    """
    content = bundles.encode(Ledger.of_forgotten(hashes, inputs[0]))
    lines = LedgerLines(ownership.scratch_file(run.path("work"), "forgotten"), len(content))
    files.write(lines.path, content)
    revision = replace(_plan_revision(run, [lines], {}), forgets=inputs, forgotten_lines=lines)
    return _revise(run, revision, [lines], runner)[0]


def bound_prepared(run: RunState) -> RunState:
    """Drop the oldest prepared text until the rest is within `--max-prepared`. Text not yet scored stays."""
    bytes_from = np.cumsum([shard.size for shard in reversed(run.shards)])[::-1]
    limit = run.settings.prepared_bytes
    beyond = {shard.number for shard, size in zip(run.shards, bytes_from, strict=True) if size > limit}
    dropped = beyond - set(run.unscored)
    if not dropped:
        return run
    parts = (part.unprepared(np.isin(part.shard, list(dropped))) for part in run.ledger())
    run = run.with_ledger([bundles.store(part, run.path("models"), LEDGER) for part in parts])
    return replace(run, shards=tuple(shard for shard in run.shards if shard.number not in dropped))
