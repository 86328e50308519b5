"""`forget`: take files' text and rows out of a run, for good."""

import dataclasses
import difflib
from collections.abc import Sequence

from bootstrap.corpus.paths import list_corpus
from bootstrap.errors import InputError
from bootstrap.storage import files
from bootstrap.storage.lock import sole_writer
from bootstrap.storage.manifest import Intake, Pending
from bootstrap.storage.run import Run, open_run
from transforms.jobs.preparing import keep_ledger
from transforms.jobs.rounds import finish_intake
from transforms.runner import Runner


def _digests(name: str, run: Run) -> set[str]:
    """Of every file that was read under this name or from this folder, and of what is there now if that was read."""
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


def forget(folder: str, names: Sequence[str], runner: Runner) -> Intake | None:
    """None if they are forgotten already."""
    open_run(folder)
    with sole_writer(folder):
        run = open_run(folder)
        run.check(content=True)
        if run.kept is None or (run.pending is not None and not run.intakes[-1].forgotten):
            raise InputError(f"{folder} was cut off while it grew; run its grow command again, and then forget")
        digests, resumed = {digest for name in names for digest in _digests(name, run)}, run.pending is not None
        run.publish()
        list(finish_intake(run, runner))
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
        keep_ledger(run, run.ledger().forgetting(chosen), runner)
        run.pending = Pending(run.model(), [], [], removes=True, last_round=0)
        run.save()
        list(finish_intake(run, runner))
        return intake
