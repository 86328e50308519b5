"""`forget`: take files' text and rows out of a run, for good."""

import dataclasses
import difflib
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from sensegrow.bootstrap.core.arrays import Array
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.corpus.paths import CorpusFile, list_corpus
from sensegrow.bootstrap.corpus.readers import readable_documents
from sensegrow.bootstrap.inventory.verdicts import deciding
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.run.answers import read_answers
from sensegrow.bootstrap.run.folder import RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Input, Intake
from sensegrow.bootstrap.run.new_files import latest_inputs
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.ownership import is_report
from sensegrow.bootstrap.streaming.arrivals import Arrivals
from sensegrow.bootstrap.streaming.forgetting import StreamedText
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.induction.edited_tables import edited_tables, examples_in

from ..runners.runner import Runner
from .class_decisions import anchor_decisions
from .class_knowledge import unlearned_classes
from .driver import finish_intake
from .knowledge import with_examples
from .ledger import forget_lines
from .locating import quotations_of, search_prepared


def _named(name: str, run: RunFolder, known: Sequence[Input]) -> list[CorpusFile]:
    """The known files that were read under this name or from this folder, and those there now that are copies of any.

    Each has its digest, and only those that are there now have a size.
    """
    inside = files.join(files.absolute(name), "")
    read = [file for file in known if any(f"{path}/".startswith(inside) for path in run.places(file))]
    read = read or [file for file in known if f"{file.source}/".startswith(files.join(name, ""))]
    named = [CorpusFile(file.path, file.source, 0, sha256=file.sha256) for file in read]
    if files.exists(name):
        named += [dataclasses.replace(file, sha256=file.digest()) for file in list_corpus([name]).files]
    digests = {file.sha256 for file in known} - {""}
    if named := [file for file in named if file.sha256 in digests]:
        return named
    sources = sorted({file.source for file in known})
    near = [source for source in sources if source.endswith(f"/{name}")] or difflib.get_close_matches(name, sources, 1)
    hint = f"did you mean {near[0]}?" if near else '"sensegrow status RUN --json" lists its inputs'
    raise InputError(f"{name}: the run has read no file of this name or content; {hint}")


def _with_shorter_versions(digests: set[str], run: RunFolder, arrivals: Arrivals) -> set[str]:
    """These digests, and those of the files that they start with. Such a file may have ended in half a row."""
    starts = {file.sha256: file.extends for file in run.inputs if file.extends}
    shards = {
        arrival.shard for arrival in arrivals.by_digest.values() if arrival.sha256 in digests and not arrival.replaced
    }
    found = digests | {arrival.sha256 for arrival in arrivals.by_digest.values() if arrival.shard in shards}
    while more := {starts[digest] for digest in found & starts.keys()} - found:
        found |= more
    return found


def _warn_of_longer_versions(run: RunFolder, digests: Collection[str], runner: Runner) -> None:
    """A longer version of a plain file is another document, and so keeps the text."""
    longer = [file for file in run.inputs if file.extends in digests and not file.forgotten]
    for file in longer:
        if CorpusFile(file.path, file.source, 0).is_one_document(run.settings.corpus):
            runner.reporter.warn(f"{file.source} was read with that text and more, and stays; forget it too")


def _keys_of_old_versions(run: RunFolder, named: Sequence[CorpusFile]) -> Array:
    """The keys of the documents in the copies of files that have been overwritten since they were read.

    A ledger of format 2 knew only the first and the last version of a file that had a document.
    """
    latest = latest_inputs(run)
    digests = {file.sha256 for file in named}
    old = {file.sha256 for file in run.inputs if latest[file.path].sha256 not in digests}
    copies = [file for file in named if file.size and file.sha256 in old]
    known = run.known_from_earlier() if copies else None
    documents = (document for copy in copies for document in readable_documents(copy, run.settings.corpus, known))
    return np.array([document.key for document in documents], np.uint64)


def _mark_inputs(run: RunFolder, streamed: Sequence[Input], digests: Collection[str]) -> list[int]:
    """Mark the inputs with these digests as forgotten, and give the numbers of those that were not yet.

    A file that only a stream has read becomes an input for that.
    """
    unlearned = set(digests) - {file.sha256 for file in run.inputs}
    run.inputs += [file for file in streamed if file.sha256 in unlearned]
    chosen = [number for number, file in enumerate(run.inputs) if file.sha256 in digests and not file.forgotten]
    for number in chosen:
        run.inputs[number] = dataclasses.replace(run.inputs[number], forgotten=True)
    sources = tuple(run.inputs[number].source for number in chosen)
    for intake in run.intakes:  # a warning may quote a file
        intake.read.warnings = [warning for warning in intake.read.warnings if not warning.startswith(sources)]
    return chosen


def _in_corpus(run: RunFolder, examples: Collection[str], runner: Runner) -> set[str]:
    """Those of an inventory's examples that are sentences of the run's prepared text."""
    if not examples:
        return set()
    return set().union(*search_prepared(run, runner, partial(examples_in, examples=sorted(examples)), list[str]))


def _remove_documents(run: RunFolder, inputs: Sequence[int], hashes: Array, runner: Runner) -> None:
    """Take the documents out of the ledger and the prepared text, and their sentences out of edited inventories."""
    tables = edited_tables(run)
    quoted = _in_corpus(run, {example for table in tables for example in table.examples()}, runner)
    forget_lines(run, inputs, hashes, runner)
    gone = quoted - _in_corpus(run, quoted, runner)
    for table in tables:
        table.remove(gone)


def _relearning_model(run: RunFolder, runner: Runner) -> Model:
    """The model to go on from. It quotes only the decisions and answers that the run still has."""
    model = run.model()
    if run.traits.labels_texts:
        model = unlearned_classes(run, model, runner)
    elif "review" in run.stored:
        finder = dataclasses.replace(model.without_encoder(), taught="").load_tagger()
        model = with_examples(run, model, finder, Unused(runner.reporter.warn), runner)
    return with_answers(model, read_answers(run.folder))


def _begin(run: RunFolder, names: Sequence[str], runner: Runner) -> Intake | None:
    """Remove the documents and all that quotes them, and commit an intake that retrains; None if nothing is left."""
    arrivals = Arrivals(run.folder)
    streamed = [run.as_input(arrival.file(run.folder)) for arrival in arrivals.sightings()]
    named = [file for name in names for file in _named(name, run, run.inputs + streamed)]
    digests = _with_shorter_versions({file.sha256 for file in named}, run, arrivals)
    if run.traits.labels_texts:
        anchor_decisions(run, runner)
    intake = run.new_intake()
    streamed_text = StreamedText(arrivals, run.settings.corpus, run.known_from_earlier())
    if chosen := _mark_inputs(run, streamed, digests):
        hashes = np.concatenate([streamed_text.hashes_of(digests), _keys_of_old_versions(run, named)])
        _remove_documents(run, chosen, hashes, runner)
    _warn_of_longer_versions(run, digests, runner)
    streamed_text.forget(digests, run.forgotten())
    if is_report(run.path("report.html")):  # it quotes the text
        files.remove(run.path("report.html"))
    outdated = quotations_of(run, runner).drop_forgotten()
    if not (chosen or outdated):
        return None
    newly = {run.inputs[number].sha256 for number in chosen}
    forgotten = [file for file in named if file.sha256 in newly] or named
    sources = {file.path: file.source for file in reversed(forgotten)}
    intake.forgotten = sorted(set(sources.values()))
    last_round = run.settings.rounds if run.traits.labels_texts else 0
    run.set_pending(_relearning_model(run, runner), [], [], removes=True, last_round=last_round)
    run.save()
    return intake


def forget(folder: str, names: Sequence[str], runner: Runner) -> Intake | None:
    """Forget the named files, and give the intake that did so; None if they are forgotten already."""
    runner.check_job([folder])
    open_run(folder).require_whole()
    with sole_writer(folder):
        run = open_run(folder)
        run.check(content=True)
        if run.kept is None or (run.pending is not None and not run.is_forgetting):
            raise InputError(f"{folder} was cut off while it grew; run its grow command again, and then forget")
        resumed = run.intakes[-1] if run.is_forgetting else None
        run.publish()
        finish_intake(run, runner)
        with deciding(run.folder):
            intake = _begin(run, names, runner)
        if intake is None:
            open_run(folder).sweep()
            return resumed
        finish_intake(run, runner)
        quotations_of(run, runner).drop_forgotten()  # what a server saved meanwhile, where a store has no lock
        return intake
