"""Bring a run's ledger up to date, and then its shards. A ledger of one part needs no job."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial

import apache_beam as beam
import numpy as np
import pyarrow as pa

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.hashing import hash_strings
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.ledger import Inputs, Ledger
from sensegrow.bootstrap.corpus.stored_ledger import LEDGER, PART_BYTES, parts_for
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Input, Shard
from sensegrow.bootstrap.run.revising import Lines, Revised, Revision
from sensegrow.bootstrap.storage import bundles, files, ownership
from sensegrow.bootstrap.storage.parts import read_parts, wholes_in
from sensegrow.bootstrap.text.prepared import with_only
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
    write_prepared(with_only(text, np.flatnonzero(~np.isin(text.documents.entry, entries))), target)
    return []


def _load_lost(folder: str) -> pa.Table:
    return pa.concat_tables(read_parts(wholes_in(folder)))


def _rewriting_job(tasks: Sequence[_Rewrite], lost: str, workers: int) -> JobPlan:
    def build(pipeline: beam.Pipeline) -> None:
        _ = pipeline | Each(tasks) | "Rewrite" >> beam.ParDo(WithLoaded(partial(_load_lost, lost), _rewrite))

    return JobPlan("Taking documents out", build, workers, {})


def possible_jobs(run: RunFolder) -> list[JobPlan]:
    """The jobs that a revision may take, for a dry run."""
    scratch = run.path("work", LEDGER)
    shard = run.shard_path(run.shards[0])
    revision = Revision(run.ledger(), 2, scratch, scratch, False)
    return [_revising_job(revision, [[Lines(scratch, 0)]], 1), _rewriting_job([(0, shard, shard)], revision.lost, 1)]


def _keep_shards(run: RunFolder, revised: Revised, revision: Revision, runner: Runner) -> None:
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
    run.shards = [
        Shard(each.number, each.name, each.size or sizes[f"{each.name}.parquet"], revised.characters[each.number])
        for each in kept
    ]


def _revise(run: RunFolder, revision: Revision, lines: Sequence[Lines], runner: Runner) -> Counts:
    if revision.parts == 1:
        revised = revision.revise(0, [part for _, part in revision.deal(0, lines)] if lines else [])
    else:
        lots = runner.listed(_in_lots(lines), list[Lines], revision.scratch)
        runner.run(*_revising_job(revision, lots, runner.workers_for(revision.parts * PART_BYTES)))
        revised = read_receipt(revision.scratch, "revised", Revised)
    _keep_shards(run, revised, revision, runner)
    run.keep_ledger([revised.parts[number] for number in range(revision.parts)])
    run.characters = sum(revised.characters.values())
    return revised.counts


def _revision(run: RunFolder, lines: Sequence[Lines], latest: Mapping[str, Input]) -> Revision:
    """`latest` is what had last been read at each path."""
    scratch = run.path("work", LEDGER)
    ownership.clear(scratch)
    ledger = run.ledger()
    sizes = files.sizes(run.path("models"))
    size = sum(sizes.get(name, 0) for name in ledger.parts) + sum(line.size for line in lines)
    starts = [file.extends if file.intake == len(run.intakes) else "" for file in run.inputs]
    inputs = Inputs(
        hash_strings([each.path for each in run.inputs]),
        hash_strings([each.sha256 for each in run.inputs]),
        hash_strings([latest[each.path].sha256 if each.path in latest else "none" for each in run.inputs]),
        hash_strings(starts) * np.array([bool(digest) for digest in starts], bool),
    )
    path = ownership.scratch_file(scratch, "inputs")
    files.write(path, bundles.encode(inputs))
    has_forgotten = any(each.forgotten for each in run.inputs)
    parts = parts_for(size, len(ledger.parts))
    return Revision(ledger, parts, path, scratch, has_forgotten, run.settings.replace_by_id)


def add_lines(run: RunFolder, lines: Sequence[Lines], latest: Mapping[str, Input], runner: Runner) -> Counts:
    """Add an intake's lines, and give the counts of its documents. The run has its inputs already. Commits nothing."""
    return _revise(run, _revision(run, lines, latest), lines, runner)


def forget_lines(run: RunFolder, inputs: Sequence[int], hashes: Array, runner: Runner) -> None:
    """Forget these inputs' documents, and any others with these entries or keys. Commits nothing."""
    content = bundles.encode(Ledger.of_forgotten(hashes, inputs[0]))
    lines = Lines(ownership.scratch_file(run.path("work"), "forgotten"), len(content))
    files.write(lines.path, content)
    revision = dataclasses.replace(_revision(run, [lines], {}), forgets=inputs, forgotten_lines=lines)
    _revise(run, revision, [lines], runner)


def bound_prepared(run: RunFolder) -> None:
    """Drop the oldest prepared text until the rest is within the user's bound. Text that waits for a round stays."""
    later = np.cumsum([shard.size for shard in reversed(run.shards)])[::-1]
    beyond = {each.number for each, size in zip(run.shards, later, strict=True) if size > run.settings.prepared_bytes}
    if dropped := beyond - set(run.unscored):
        run.shards = [shard for shard in run.shards if shard.number not in dropped]
        parts = (each.unprepared(np.isin(each.shard, list(dropped))) for each in run.ledger())
        run.keep_ledger([bundles.store(part, run.path("models"), LEDGER) for part in parts])
