"""The task of `grow`: label the occurrences of words whose senses WordNet or the user describes."""

from ...run.state import RunState
from ...run.task import RunSummary, Task


class SenseTask(Task):
    """Word sense disambiguation, bootstrapped from glosses."""

    workflow = "sensegrow.transforms.tasks.senses:SenseWorkflow"
    growable = "sensegrow.bootstrap.tasks.senses.round:SenseRound"
    views = "sensegrow.views.tasks:SenseViews"

    def describe(self, run: RunState) -> RunSummary:
        settings = {name: value for name, value in run.settings.flat().items() if value not in (None, ())}
        return RunSummary(run.settings.inventory or f"WordNet {run.wordnet_version}", settings)
