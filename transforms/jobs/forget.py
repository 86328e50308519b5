"""`forget`: permanently remove the text and the labels of given files from a run."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from sensegrow.bootstrap.audit.results import drop_groups
from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.corpus.paths import CorpusFile, list_corpus
from sensegrow.bootstrap.corpus.readers import readable_documents
from sensegrow.bootstrap.inventory.verdicts import verdict_lock
from sensegrow.bootstrap.run.folder import check_files, open_run, publish, save, sweep
from sensegrow.bootstrap.run.inputs import latest_inputs
from sensegrow.bootstrap.run.manifest import InputFile, Intake
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.ownership import is_report
from sensegrow.bootstrap.streaming.arrivals import Arrivals
from sensegrow.bootstrap.streaming.forgetting import StreamedText

from ..runners.runner import Runner
from .driver import run_steps, with_new_intake
from .locating import quotations_of
from .workflow import workflow_of


def _files_named(name: str, run: RunState, known: Sequence[InputFile]) -> list[CorpusFile]:
    """Return the `known` files that were read from the path `name`, or whose content equals a file now at that path.

    `name` may be a folder. Each result has its digest, but only files that exist now have a size.
    """
    inside = files.join(files.absolute(name), "")
    read = [file for file in known if any(f"{path}/".startswith(inside) for path in run.places(file))]
    read = read or [file for file in known if f"{file.source}/".startswith(files.join(name, ""))]
    named = [CorpusFile(file.path, file.source, 0, sha256=file.sha256) for file in read]
    if files.exists(name):
        named += [replace(file, sha256=file.digest()) for file in list_corpus([name]).files]
    digests = {file.sha256 for file in known} - {""}
    named = [file for file in named if file.sha256 in digests]
    if named:
        return named
    sources = sorted({file.source for file in known})
    near = [source for source in sources if source.endswith(f"/{name}")] or difflib.get_close_matches(name, sources, 1)
    hint = f"did you mean {near[0]}?" if near else '"sensegrow status RUN --json" lists its inputs'
    raise InputError(f"{name}: the run has read no file of this name or content; {hint}")


def _with_shorter_versions(digests: set[str], run: RunState, arrivals: Arrivals) -> set[str]:
    """Return `digests` plus those of the files' earlier, shorter versions, which may have ended in half a record."""
    prefix_of = {file.sha256: file.extends for file in run.inputs if file.extends}
    shards = {arrival.shard for arrival in arrivals.current() if arrival.sha256 in digests}
    versions = digests | {arrival.sha256 for arrival in arrivals.by_digest.values() if arrival.shard in shards}
    while shorter := {prefix_of[digest] for digest in versions & prefix_of.keys()} - versions:
        versions |= shorter
    return versions


def _warn_of_longer_versions(run: RunState, digests: Collection[str], runner: Runner) -> None:
    """Warn of one-document files that begin with a forgotten file's text: they count as other documents, and stay."""
    longer = [file for file in run.inputs if file.extends in digests and not file.forgotten]
    for file in longer:
        if CorpusFile(file.path, file.source, 0).is_one_document(run.settings.corpus):
            runner.reporter.warn(f"{file.source} was read with that text and more, and stays; forget it too")


def _keys_of_old_versions(run: RunState, named: Sequence[CorpusFile]) -> Ints:
    """Return the document keys of the `named` files that are copies of inputs overwritten since the run read them.

    Runs of format 2 recorded only the first and the last version of a file that held a document.
    """
    latest = latest_inputs(run)
    digests = {file.sha256 for file in named}
    old = {file.sha256 for file in run.inputs if latest[file.path].sha256 not in digests}
    copies = [file for file in named if file.size and file.sha256 in old]
    known = run.known_from_earlier() if copies else None
    documents = (document for copy in copies for document in readable_documents(copy, run.settings.corpus, known))
    return np.array([document.key for document in documents], np.uint64)


def _with_inputs_forgotten(
    run: RunState, streamed: Sequence[InputFile], digests: Collection[str]
) -> tuple[RunState, list[int]]:
    """Mark the inputs with these digests as forgotten, and return the run and the indices of the newly marked.

    A file that only a stream has read is first added to the inputs.
    """
    unlearned = set(digests) - {file.sha256 for file in run.inputs}
    inputs = [*run.inputs, *(file for file in streamed if file.sha256 in unlearned)]
    marked = [index for index, file in enumerate(inputs) if file.sha256 in digests and not file.forgotten]
    for index in marked:
        inputs[index] = replace(inputs[index], forgotten=True)
    sources = tuple(inputs[index].source for index in marked)
    intakes = []
    for intake in run.intakes:  # a warning may quote a file
        warnings = [warning for warning in intake.read.warnings if not warning.startswith(sources)]
        intakes.append(replace(intake, read=replace(intake.read, warnings=warnings)))
    return replace(run, inputs=tuple(inputs), intakes=tuple(intakes)), marked


def _begin_forgetting(run: RunState, names: Sequence[str], runner: Runner) -> RunState | None:
    """Remove the named files' documents and all quotations of them, and commit a pending update that retrains.

    Return the run, or None if there was nothing to remove.
    """
    workflow = workflow_of(run)
    arrivals = Arrivals(run.folder)
    streamed = [run.as_input(arrival.file(run.folder)) for arrival in arrivals.sightings()]
    named = [file for name in names for file in _files_named(name, run, [*run.inputs, *streamed])]
    digests = _with_shorter_versions({file.sha256 for file in named}, run, arrivals)
    run = with_new_intake(workflow.before_forgetting(run, runner))
    streamed_text = StreamedText(arrivals, run.settings.corpus, run.known_from_earlier())
    run, marked = _with_inputs_forgotten(run, streamed, digests)
    if marked:
        hashes = np.concatenate([streamed_text.hashes_of(digests), _keys_of_old_versions(run, named)])
        run = workflow.remove_documents(run, marked, hashes, runner)
    _warn_of_longer_versions(run, digests, runner)
    streamed_text.forget(digests, run.forgotten())
    if is_report(run.path("report.html")):  # it quotes the text
        files.remove(run.path("report.html"))
    drop_groups(run.folder)
    requoted = quotations_of(run, runner).drop_forgotten()
    run = requoted.run
    if not (marked or requoted.outdated):
        return None
    newly_forgotten = {run.inputs[index].sha256 for index in marked}
    forgotten = [file for file in named if file.sha256 in newly_forgotten] or named
    first_source_of_path = {file.path: file.source for file in reversed(forgotten)}
    run = run.with_intake(forgotten=tuple(sorted(set(first_source_of_path.values()))))
    run = run.with_pending(workflow.after_forgetting(run, runner))
    save(run)
    return run


def forget(folder: str, names: Sequence[str], runner: Runner) -> Intake | None:
    """Remove the named files from the run in `folder`, and return the record of that update; None if already done."""
    runner.check_job([folder])
    open_run(folder).require_whole()
    with sole_writer(folder):
        run = open_run(folder)
        check_files(run, content=True)
        if run.kept is None or (run.pending is not None and not run.is_forgetting):
            raise InputError(f"{folder} was cut off while it grew; run its grow command again, and then forget")
        is_resumed = run.is_forgetting
        publish(run)
        run = run_steps(run, runner)
        sweep(run)  # a `grow` that was cut off before its first commit may have left text of the files
        with verdict_lock(run.folder):
            begun = _begin_forgetting(run, names, runner)
        if begun is None:
            sweep(run)
            return run.intake if is_resumed else None
        run = run_steps(begun, runner)
        quotations_of(run, runner).drop_forgotten()  # what a server saved meanwhile, where a store has no lock
        return run.intake
