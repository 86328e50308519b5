"""The interface through which the driver updates a run of any task: the handling of options, and the steps."""

import pkgutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from sensegrow.bootstrap.core.arrays import Ints
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import UnusedInput
from sensegrow.bootstrap.core.settings import OnChange, Overrides, Settings
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.paths import CorpusListing, list_corpus, require_files
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.run.edits import Edits, find_edits
from sensegrow.bootstrap.run.manifest import Pending
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_named
from sensegrow.bootstrap.run.written_examples import EXAMPLES, has_edited_examples
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.bootstrap.text.languages import ENGLISH, missing_profile_note
from sensegrow.rules.llm.teacher import LlmTeacher

from ..runners.runner import Runner
from .asking import check_teaching, with_teaching
from .preparing import forget_lines
from .request import Request, reopen
from .steps import Step


@dataclass(frozen=True)
class Knowledge:
    """The run and its model once the user's inventory, seeds, rules and review decisions are read, before fitting."""

    run: RunState  # with any copies of their files that it now stores
    model: Model  # that the steps start from
    changed_groups: Sequence[int] = ()  # the words whose rows must be scored again
    unused: Counts = field(default_factory=Counts)  # the parts of their files that could not be used


def unused_counts(unused: UnusedInput) -> Counts:
    """Convert the unusable rows of a user's tables to `Counts`, to report them with the corpus's read errors."""
    return Counts(lost=unused.lost, warnings=unused.warnings)


def refuse_max_prepared(overrides: Overrides) -> None:
    """Refuse `--max-prepared`, for a task that reads all its text in each update of the run."""
    if overrides.max_prepared is not None:
        raise InputError("--max-prepared: this kind of run needs all its text in each intake; leave it out")


def _steps_after(steps: Sequence[Step[Any]], done: Collection[str]) -> list[Step[Any]]:
    """Return the steps that follow the last one that is done."""
    return list(takewhile(lambda step: step.name not in done, reversed(steps)))[::-1]


class Workflow:
    """How the runs of one task are created and updated. The defaults suit a task that starts from a wordnet's model.

    An intake (one update) runs the steps of `setup`, then `each_round` once a round, then `wrap_up`, where needed.
    """

    task: str  # its name in `TASKS`
    setup: Sequence[Step[Any]] = ()
    each_round: Sequence[Step[Any]] = ()
    wrap_up: Sequence[Step[Any]] = ()
    commits_each_step = True  # or else only the last, where nothing of the others serves by itself
    commits_before_steps = True  # or else a refusal in one of them leaves the run as it was before the command

    # From a command to a run

    def check_request(self, request: Request) -> None:
        """Refuse bad options, before the output folder is touched."""
        task_named(self.task).label_schema(request.overrides.keep or ())
        # The run may have the one of these two that the command leaves out.
        Settings().updated(replace(request.overrides, aligned=None, lexicon=None))

    def open(self, request: Request, runner: Runner) -> RunState:
        """Return the output folder's run, which may be of another task; or else a new, uncommitted run."""
        return reopen(request) or self.create(request, runner)

    def create(self, request: Request, runner: Runner) -> RunState:
        """Make the state of a new run."""
        wordnet = request.dictionary(say=runner.reporter.say).load(WORDNET)
        if note := missing_profile_note(wordnet.language):
            runner.reporter.warn(note)
        overrides = request.overrides
        if wordnet.language is not ENGLISH:
            overrides = replace(overrides, language=wordnet.language.code)
        return RunState(Settings.for_new_run(overrides), wordnet.version, self.task, folder=files.absolute(request.out))

    def check_overrides(self, run: RunState, overrides: Overrides) -> None:
        """Refuse settings that this run has no use for."""
        check_teaching(run.settings, overrides)

    def without_outdated_intake(self, run: RunState, request: Request) -> RunState:
        """Return the run without its unfinished update, if this command would redo that work anyway."""
        return run

    def before_resuming(self, run: RunState, edits: Edits, runner: Runner) -> RunState:
        """Apply to an interrupted update, before it resumes, those of the user's edits that cannot wait."""
        return run

    def apply_overrides(self, run: RunState, request: Request, runner: Runner) -> RunState:
        """Return the run with the command's changeable settings applied. `--strict` holds for one command only."""
        changeable = request.overrides.only(OnChange.REGROW, OnChange.NEXT_INTAKE, OnChange.STORE)
        settings = with_teaching(run.settings, request.overrides).updated(Overrides(strict=False) | changeable)
        return replace(run, settings=settings)

    def find_edits(self, run: RunState, request: Request) -> Edits:
        """Find what the user has changed since the run's last update, apart from the corpus."""
        edits = find_edits(run, request.overrides.named_files())
        return edits.with_changed(EXAMPLES) if has_edited_examples(run) else edits

    def list_corpus(self, run: RunState, request: Request, edits: Edits) -> CorpusListing:
        """List the corpus files, leaving out those that settings name, and adding the source side of aligned text."""
        named = [path for paths in edits.paths.values() for path in paths]
        named += filter(None, [run.settings.teacher, request.overrides.teacher, *self.borrowed_folders(run)])
        listing = list_corpus(request.corpus, exclude=[request.out, *named])
        listing.files += request.arrived
        if "aligned" in edits.changed:
            listing.files += [replace(file, by_line=True) for file in list_corpus(edits.paths["aligned"][:1]).files]
        if not run.inputs:
            require_files(listing, request.corpus or ["CORPUS"])
        return listing

    def borrowed_folders(self, run: RunState) -> Sequence[str | None]:
        """Return the folders of other runs and models that the options name, so that they are not read as corpus."""
        return ()

    # Beginning an intake

    def first_round(self, run: RunState) -> int:
        """Return the number of the first round of the run's next update."""
        return max(len(run.rounds), 1)

    def base_model(self, run: RunState, request: Request) -> Model:
        """Return the model that a new run starts from. The driver copies it into the run."""
        return request.dictionary(run)

    def build_model(self, run: RunState, model: Model, edits: Edits, request: Request, runner: Runner) -> Knowledge:
        """Check the user's edited files, and put what they say into the model. This may run their Python rules."""
        return Knowledge(run, model)

    def has_own_text(self, run: RunState) -> bool:
        """Tell whether the run has text to label even without a corpus."""
        return False

    def after_new_text(self, knowledge: Knowledge, runner: Runner) -> Knowledge:
        """Return the run and model in `knowledge`, revised once new text is tokenised and before any step runs."""
        return knowledge

    def with_llm_examples(self, knowledge: Knowledge, llm: LlmTeacher, runner: Runner) -> Knowledge:
        """Return `knowledge` with any examples that this task has an LLM write, once the new text is tokenised."""
        return knowledge

    # Running its steps

    def rounds_left(self, run: RunState) -> int:
        """Return how many more rounds the run's current update may take."""
        return run.rounds_left

    def plan(self, run: RunState) -> list[Step[Any]]:
        """Return the remaining steps of the run's current update. Only the first is certain. No file is read."""
        done = run.progress.done
        steps = _steps_after(self.setup, done)
        if rounds := self.rounds_left(run):
            steps += _steps_after(self.each_round, run.done_this_round)
            steps += list(self.each_round) * (rounds - 1)
        steps += _steps_after(self.wrap_up, done)
        needed = {step for step in set(steps) if step.needed(run)}
        return [step for step in steps if step in needed]

    def stop_reason(self, run: RunState) -> str:
        """Return the code for why a finished update of the run stopped, such as "rounds" or "no_change"."""
        return "rounds"

    # Forgetting

    def before_forgetting(self, run: RunState, runner: Runner) -> RunState:
        """Record which document each of the run's stored excerpts comes from, before any document is removed."""
        return run

    def remove_documents(self, run: RunState, inputs: Sequence[int], hashes: Ints, runner: Runner) -> RunState:
        """Remove from the run's text the documents of the input files at these indices, and any with these hashes."""
        return forget_lines(run, inputs, hashes, runner)

    def after_forgetting(self, run: RunState, runner: Runner) -> Pending:
        """Return the pending work of retraining after `forget`, with a model that holds none of the removed text."""
        return Pending(run.model(), removes_rows=True)


def workflow_named(task: str) -> Workflow:
    """Return the workflow of the task of this name."""
    workflow: Workflow = pkgutil.resolve_name(task_named(task).workflow)()
    return workflow


def workflow_of(run: RunState) -> Workflow:
    """Return the workflow of a run's task."""
    return workflow_named(run.task)
