"""The task of `induce`: find the senses of words by clustering their contexts, and give every occurrence one."""

from ...run.manifest import InductionOptions
from ...run.state import RunState
from ...run.task import RunSummary, Task


def options_of(run: RunState) -> InductionOptions:
    """Return the options that `induce` was given for a run of this task."""
    assert run.induction is not None
    return run.induction


class InductionTask(Task):
    """Word sense induction."""

    workflow = "sensegrow.transforms.tasks.induction:InductionWorkflow"
    views = "sensegrow.views.tasks:InductionViews"

    def describe(self, run: RunState) -> RunSummary:
        settings = vars(options_of(run)) | {"encoder": run.settings.encoder}
        return RunSummary("clustering", settings, is_selection=False)
