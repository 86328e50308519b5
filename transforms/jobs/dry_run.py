"""`--dry_run`: build a command's Dataflow jobs as the command would, but read, write and submit nothing.

The outputs of earlier jobs do not exist, so made-up file names stand in for them.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.batches import plan_tasks
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.rounds.selection import FAN_IN
from sensegrow.bootstrap.run.manifest import Figures, InductionOptions, Intake, LabelSet, Pending, Round, Shard
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_to_grow
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.streaming.tickets import StreamSettings, TicketDesk
from sensegrow.bootstrap.tagging.model import Model

from ..runners.runner import Build, JobPlan, Runner
from ..stages.streaming import build_stream
from . import preparing
from .steps import StepContext
from .tag import build_tag
from .workflow import workflow_of

_SHARDS = FAN_IN + 1  # enough for a tournament of two levels


def _made_up_run(task: str, out: str, settings: Settings) -> RunState:
    """Return a dummy run in the state that follows the tokenising of its first text."""
    model = Model(files.join(out, "models"), task)
    labels = LabelSet("0000")
    pending = Pending(model, settings.rounds, tuple(range(_SHARDS)), carried=labels, latest=labels, occurrences=(1,))
    return RunState(
        settings,
        "",
        task,
        shards=tuple(Shard(number, str(number), 0) for number in range(_SHARDS)),
        intakes=(Intake("", 1),),
        rounds=(Round(0, Figures(), 0, None, model),),
        pending=pending,
        induction=InductionOptions(words=("word",)),
        folder=out,
    )


def _intake_jobs(run: RunState, corpus: list[CorpusFile], runner: Runner) -> Iterator[JobPlan]:
    """Plan every job that updating a run with its settings may need. Only the first round's jobs are included."""
    yield from preparing.possible_jobs(run, corpus)
    workflow = workflow_of(run)
    context = StepContext(run.folder, runner)
    one_round = workflow.each_round if run.settings.rounds else ()
    possible = [step for step in (*workflow.setup, *one_round, *workflow.wrap_up) if step.possible(run.settings)]
    yield from filter(None, (step.job(run, context) for step in possible))


def dry_run(command: str, patterns: Sequence[str], out: str, settings: Settings, runner: Runner) -> dict[str, Any]:
    """Build the Dataflow jobs that a command would submit, and return them by title."""
    runner.check_paths([out, *patterns])
    corpus = [CorpusFile(pattern, pattern, 1) for pattern in patterns]
    builds: dict[str, Build]
    if command == "tag":
        model = Model(files.join(out, "models"))
        builds = {"Tagging": partial(build_tag, tasks=plan_tasks(corpus), model=model, settings=settings, work=out)}
    else:
        run = _made_up_run("induction" if command == "induce" else task_to_grow(settings), out, settings)
        builds = {job.title: job.build for job in _intake_jobs(run, corpus, runner)}
    if command == "stream":
        desk = TicketDesk(out, "session", 2)
        builds["Streaming"] = partial(build_stream, desk=desk, settings=StreamSettings(out, settings.corpus))
    return {title: runner.submit(title, build, streaming=title == "Streaming").job for title, build in builds.items()}
