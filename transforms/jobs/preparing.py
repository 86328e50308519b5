"""Prepare the files that are new to a run, and add them to its ledger.

Bring a run's ledger up to date, and then its shards. A ledger of one part needs no job.
"""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import StoreError
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.batches import Counts, NewDocumentFilter, ReadTask, plan_tasks, read_batches
from sensegrow.bootstrap.corpus.documents import DocumentSet
from sensegrow.bootstrap.corpus.ledger import LEDGER, PART_BYTES, Ledger, LedgerInputs, StoredLedger, ledger_part_count
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.run.folder import open_run, sweep
from sensegrow.bootstrap.run.manifest import InputFile, Shard
from sensegrow.bootstrap.run.new_files import NewFiles, digests, has_changed, latest_inputs
from sensegrow.bootstrap.run.revising import Lines, Revised, Revision
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.storage.parts import list_whole_parts, read_parts
from sensegrow.bootstrap.text.languages import expected_code, language_named
from sensegrow.bootstrap.text.prepared import select_documents
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared

from ..runners.runner import JobPlan, Runner
from ..stages import plumbing
from ..stages.plumbing import (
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
            plumbing.UNREADABLE_COUNTER.inc(counts.lost)
            files.write(self.lines(task), bundles.encode(admission.ledger()))
        receipt = _Receipt(counts, list(admission.batches), admission.digests_with_text())
        write_receipt(self.receipts, task.receipt, receipt)

    def job(self, tasks: Sequence[ReadTask], workers: int, done: int = 0) -> JobPlan:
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
        *_possible_ledger_jobs(run),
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
    run, added = _add_to_ledger(run, lines, latest_before, runner)
    read = replace(counts, documents=0, characters=0) + added
    return TakenIn(run, read, [shard.number for shard in run.shards if shard.number >= first_shard])


_PARTS_DEALT_AT_ONCE = 16
_Rewrite = tuple[int, str, str]  # a shard's number, its file, and its new one


def _in_lots(lines: Sequence[Lines]) -> list[list[Lines]]:
    """Many small files are dealt together, or each would cost a request for every part."""
    lots: dict[int, list[Lines]] = {}
    for each, before in zip(lines, np.cumsum([0, *(line.size for line in lines)]).tolist(), strict=False):
        lots.setdefault(before // (_PARTS_DEALT_AT_ONCE * PART_BYTES), []).append(each)
    return list(lots.values())


def _revising_job(revision: Revision, lots: Sequence[list[Lines]], workers: int) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        scratch = revision.scratch
        revise = WithLoaded(lambda: revision, lambda own, part: [own.revise(*part)])
        dealt = pipeline | Enumerate(lots) | "Deal" >> beam.FlatMapTuple(lambda *lot: revision.deal(*lot))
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


def _possible_ledger_jobs(run: RunState) -> list[JobPlan]:
    """The jobs that a revision may take, for a dry run."""
    scratch = run.path("work", LEDGER)
    shard = run.shard_path(run.shards[0])
    revision = Revision(run.ledger(), 2, scratch, scratch, False)
    return [_revising_job(revision, [[Lines(scratch, 0)]], 1), _rewriting_job([(0, shard, shard)], revision.lost, 1)]


def _with_revised_shards(run: RunState, revised: Revised, revision: Revision, runner: Runner) -> RunState:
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


def _revise(run: RunState, revision: Revision, lines: Sequence[Lines], runner: Runner) -> tuple[RunState, Counts]:
    """Carry out a revision. Return the run with its new ledger and shards, and the counts of the new documents."""
    if revision.parts == 1:
        revised = revision.revise(0, [part for _, part in revision.deal(0, lines)] if lines else [])
    else:
        lots = runner.listed(_in_lots(lines), list[Lines], revision.scratch)
        runner.run(*_revising_job(revision, lots, runner.workers_for(revision.parts * PART_BYTES)))
        revised = read_receipt(revision.scratch, "revised", Revised)
    run = _with_revised_shards(run, revised, revision, runner)
    run = run.with_ledger([revised.parts[number] for number in range(revision.parts)])
    return replace(run, characters=sum(revised.characters.values())), revised.counts


def _revision(run: RunState, lines: Sequence[Lines], latest: Mapping[str, InputFile]) -> Revision:
    """`latest` is what had last been read at each path."""
    scratch = run.path("work", LEDGER)
    ownership.clear(scratch)
    ledger = run.ledger()
    sizes = files.sizes(run.path("models"))
    size = sum(sizes.get(name, 0) for name in ledger.parts) + sum(line.size for line in lines)
    starts = [file.extends if file.intake == len(run.intakes) else "" for file in run.inputs]
    inputs = LedgerInputs(
        hash_strings([each.path for each in run.inputs]),
        hash_strings([each.sha256 for each in run.inputs]),
        hash_strings([latest[each.path].sha256 if each.path in latest else "none" for each in run.inputs]),
        hash_strings(starts) * np.array([bool(digest) for digest in starts], bool),
    )
    path = ownership.scratch_file(scratch, "inputs")
    files.write(path, bundles.encode(inputs))
    has_forgotten = any(each.forgotten for each in run.inputs)
    parts = ledger_part_count(size, len(ledger.parts))
    return Revision(ledger, parts, path, scratch, has_forgotten, run.settings.replace_by_id)


def _add_to_ledger(
    run: RunState, lines: Sequence[Lines], latest: Mapping[str, InputFile], runner: Runner
) -> tuple[RunState, Counts]:
    """Add an intake's documents to the ledger of a run that has its inputs already, and count them."""
    return _revise(run, _revision(run, lines, latest), lines, runner)


def forget_lines(run: RunState, inputs: Sequence[int], hashes: Array, runner: Runner) -> RunState:
    """Forget these inputs' documents, and any others with these entries or keys. Commits nothing."""
    content = bundles.encode(Ledger.of_forgotten(hashes, inputs[0]))
    lines = Lines(ownership.scratch_file(run.path("work"), "forgotten"), len(content))
    files.write(lines.path, content)
    revision = dataclasses.replace(_revision(run, [lines], {}), forgets=inputs, forgotten_lines=lines)
    return _revise(run, revision, [lines], runner)[0]


def bound_prepared(run: RunState) -> RunState:
    """Drop the oldest prepared text until the rest is within `--max-prepared`. Text that waits for a round stays."""
    bytes_from = np.cumsum([shard.size for shard in reversed(run.shards)])[::-1]
    limit = run.settings.prepared_bytes
    beyond = {shard.number for shard, size in zip(run.shards, bytes_from, strict=True) if size > limit}
    dropped = beyond - set(run.unscored)
    if not dropped:
        return run
    parts = (part.unprepared(np.isin(part.shard, list(dropped))) for part in run.ledger())
    run = run.with_ledger([bundles.store(part, run.path("models"), LEDGER) for part in parts])
    return replace(run, shards=tuple(shard for shard in run.shards if shard.number not in dropped))
