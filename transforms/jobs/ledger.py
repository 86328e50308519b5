"""Bring a run's ledger up to date, and then its shards. A ledger of one part needs no job."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.ledger import LEDGER, PART_BYTES, Ledger, LedgerInputs, ledger_part_count
from sensegrow.bootstrap.run.manifest import InputFile, Shard
from sensegrow.bootstrap.run.revising import Lines, Revised, Revision
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.storage.parts import list_whole_parts, read_parts
from sensegrow.bootstrap.text.prepared import select_documents
from sensegrow.bootstrap.text.shards import read_prepared, write_prepared

from ..runners.runner import JobPlan, Runner
from ..stages.plumbing import Each, Gather, Total, WithLoaded, read_receipt, write_receipt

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
        dealt = pipeline | Each(lots) | "Deal" >> beam.FlatMapTuple(lambda *lot: revision.deal(*lot))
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
        _ = pipeline | Each(tasks) | "Rewrite" >> beam.ParDo(WithLoaded(partial(_load_lost, lost), _rewrite))

    return JobPlan("Taking documents out", build, workers, {})


def possible_jobs(run: RunState) -> list[JobPlan]:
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


def add_lines(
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
