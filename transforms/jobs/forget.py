"""`forget`: take files' text and rows out of a run, for good."""

import dataclasses
import difflib
from collections.abc import Sequence

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.unused import Unused
from sensegrow.bootstrap.corpus.ledger import NO_SHARD, Ledger, Standing
from sensegrow.bootstrap.corpus.paths import list_corpus
from sensegrow.bootstrap.inventory import verdicts
from sensegrow.bootstrap.rounds.asking.reliability import with_answers
from sensegrow.bootstrap.run.answers import forget_answers, read_answers
from sensegrow.bootstrap.run.folder import RunFolder, open_run
from sensegrow.bootstrap.run.manifest import Intake
from sensegrow.bootstrap.run.revising import Lines
from sensegrow.bootstrap.storage import bundles, files
from sensegrow.bootstrap.storage.lock import sole_writer
from sensegrow.bootstrap.storage.ownership import is_report, scratch_file
from sensegrow.bootstrap.streaming.arrivals import Arrivals, read_entries
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.sentences.growing.forgetting import without_texts
from sensegrow.transforms.jobs.driver import finish_intake
from sensegrow.transforms.jobs.knowledge import with_examples
from sensegrow.transforms.jobs.ledger import forget_lines
from sensegrow.transforms.runners.runner import Runner


def _with_arrivals(run: RunFolder, arrivals: Arrivals) -> RunFolder:
    """The run as if it had taken in all that the stream has seen."""
    known = {each.sha256 for each in run.inputs}
    more = [run.as_input(each.file(run.folder)) for each in arrivals.by_digest.values() if each.sha256 not in known]
    return dataclasses.replace(run, inputs=run.inputs + more)


def _unlearned_lines(run: RunFolder, first: int) -> Lines:
    """Write ledger lines for the inputs from `first` on, which only the stream has read."""
    lines = []
    for number, each in enumerate(run.inputs[first:], first):
        count = len(entries := read_entries(run.folder, each.sha256))
        nothing, marks = [0] * count, ([NO_SHARD] * count, [Standing.FORGOTTEN] * count)
        lines.append(Ledger.of([[number] * count, entries.tolist(), nothing, nothing, nothing, nothing, *marks]))
    files.write(path := scratch_file(run.path("work"), "unlearned"), content := bundles.encode(Ledger.join(lines)))
    return Lines(path, len(content))


def _digests(name: str, run: RunFolder) -> set[str]:
    """The digests of the files read under this name or from this folder, and of those there now that were read."""
    inputs, inside = run.inputs, files.join(files.absolute(name), "")
    known = {each.sha256 for each in inputs} - {""}
    found = {each.sha256 for each in inputs for path in run.places(each) if f"{path}/".startswith(inside)}
    found = found or {each.sha256 for each in inputs if f"{each.source}/".startswith(files.join(name, ""))}
    if files.exists(name):
        found |= {file.digest() for file in list_corpus([name]).files}
    if not found & known:
        sources = sorted({each.source for each in inputs})
        near = [each for each in sources if each.endswith(f"/{name}")] or difflib.get_close_matches(name, sources, 1)
        hint = f"did you mean {near[0]}?" if near else '"sensegrow status RUN --json" lists its inputs'
        raise InputError(f"{name}: the run has read no file of this name or content; {hint}")
    return found & known


def _without_verdicts(run: RunFolder, sources: Sequence[str], runner: Runner) -> Model:
    """Remove the verdicts on these sources, since each holds its sentence, and give the model without them."""
    verdicts.forget_verdicts(run.folder, sources)
    if "review" in run.stored:
        rest = [each for each in run.load_stored("review", list[verdicts.Verdict]) if each.item.source not in sources]
        run.store("review", verdicts.encoded(rest))
    if run.traits.labels_texts:
        return without_texts(run, sources)
    if "review" not in run.stored:
        return run.model()
    finder = dataclasses.replace(run.model().without_encoder(), taught="").load_tagger()
    return with_examples(run, run.model(), finder, Unused(runner.reporter.warn))


def forget(folder: str, names: Sequence[str], runner: Runner) -> Intake | None:
    """Forget the named files, and give the intake that did so; None if they are forgotten already."""
    runner.check_job([folder])
    open_run(folder).require_whole()
    with sole_writer(folder):
        run = open_run(folder)
        run.check(content=True)
        if run.kept is None or (run.pending is not None and not run.intakes[-1].forgotten):
            raise InputError(f"{folder} was cut off while it grew; run its grow command again, and then forget")
        streamed, resumed = _with_arrivals(run, arrivals := Arrivals(run.folder)), run.pending is not None
        digests, first = {digest for name in names for digest in _digests(name, streamed)}, len(run.inputs)
        run.publish()
        finish_intake(run, runner)
        arrivals.forget(digests)
        if is_report(run.path("report.html")):  # it quotes the text
            files.remove(run.path("report.html"))
        run.inputs = run.inputs + [each for each in streamed.inputs[first:] if each.sha256 in digests]
        chosen = [number for number, each in enumerate(run.inputs) if each.sha256 in digests and not each.forgotten]
        if not chosen:
            run.sweep()
            return run.intakes[-1] if resumed else None
        for intake in run.intakes:  # a warning may quote a file
            sources = tuple(run.inputs[number].source for number in chosen)
            intake.read.warnings = [each for each in intake.read.warnings if not each.startswith(sources)]
        intake = run.new_intake()
        intake.forgotten = sorted({run.inputs[number].source for number in chosen})
        run.inputs = [
            dataclasses.replace(each, forgotten=each.forgotten or each.sha256 in digests) for each in run.inputs
        ]
        forget_lines(run, chosen, _unlearned_lines(run, first), runner)
        forget_answers(run.folder, intake.forgotten)
        model = with_answers(_without_verdicts(run, intake.forgotten, runner), read_answers(run.folder))
        run.set_pending(model, [], [], removes=True, last_round=run.settings.rounds if run.traits.labels_texts else 0)
        run.save()
        finish_intake(run, runner)
        return intake
