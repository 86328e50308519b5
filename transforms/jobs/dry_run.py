"""`--dry_run`: build a command's Dataflow jobs as the command would, but read, write and submit nothing.

What a job takes from the one before it is not there, so names stand in for it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.batches import plan_tasks
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.rounds.steps import Inputs, Step, plan_intake
from sensegrow.bootstrap.rounds.tournament import FAN_IN
from sensegrow.bootstrap.run.folder import RunFolder
from sensegrow.bootstrap.run.manifest import Figures, Induction, Intake, Pending, Round, Shard, State
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.streaming.tickets import Desk, Orders
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.tasks.registry import task_of

from ..runners.runner import Build, JobPlan, Runner
from ..stages.streaming import build_stream
from . import preparing
from .steps.table import code_of
from .steps.work import Work
from .tag import build_tag

_SHARDS = FAN_IN + 1  # enough for a tournament of two levels


def _stand_in(command: str, out: str, settings: Settings) -> tuple[RunFolder, Pending]:
    """A run as it is when its first text is prepared."""
    model = Model(files.join(out, "models"))
    shards = [Shard(number, str(number), 0) for number in range(_SHARDS)]
    run = RunFolder(settings, "", shards=shards, intakes=[Intake("", 1)], folder=out)
    run.rounds = [Round(0, Figures(), 0, None, model)]
    if command == "induce":
        run.induction = Induction(words=("word",))
    state = State("0000", model)
    return run, Pending(model, list(range(_SHARDS)), [], False, settings.rounds, state, state, occurrences=[1])


def _intake_jobs(
    command: str, corpus: list[CorpusFile], out: str, settings: Settings, runner: Runner
) -> Iterator[JobPlan]:
    """The jobs of the steps that the driver plans for new files. The first round stands for all."""
    run, pending = _stand_in(command, out, settings)
    steps = plan_intake(task_of(run), run, Inputs(new_files=True))
    run.pending = pending
    for step in dict.fromkeys(steps):
        if step is Step.PREPARE:
            yield from preparing.possible_jobs(run, corpus)
        elif job := code_of(step, run).job(Work(run, pending, runner)):
            yield job


def dry_run(command: str, patterns: Sequence[str], out: str, settings: Settings, runner: Runner) -> dict[str, Any]:
    """The Dataflow jobs that a command would submit, by title."""
    runner.check_paths([out, *patterns])
    corpus = [CorpusFile(pattern, pattern, 1) for pattern in patterns]
    builds: dict[str, Build]
    if command == "tag":
        model = Model(files.join(out, "models"))
        builds = {"Tagging": partial(build_tag, tasks=plan_tasks(corpus), model=model, settings=settings, work=out)}
    else:
        builds = {job.title: job.build for job in _intake_jobs(command, corpus, out, settings, runner)}
    if command == "stream":
        builds["Streaming"] = partial(build_stream, desk=Desk(out, "session", 2), orders=Orders(out, settings.corpus))
    return {title: runner.submit(title, build, streaming=title == "Streaming").job for title, build in builds.items()}
