"""The task of `sentences grow`. Each intake grows all the labels anew, from the features that the run keeps."""

from itertools import takewhile

from ....analysis.fitting import least_characters
from ....rounds.asking import budgets
from ....rounds.steps import Step
from ....run.manifest import Manifest, Pending


def _refits(manifest: Manifest, pending: Pending) -> bool:
    """Whether the word vectors are to be fitted on the corpus: once it is large enough, and whenever it has doubled."""
    assert manifest.classifying is not None
    has_own = manifest.classifying.run is None and not manifest.classifying.of_pairs
    enough = max(least_characters(manifest.language), 2 * manifest.fitted_characters, 1)
    return has_own and manifest.characters >= enough and not manifest.intakes[-1].forgotten


def _rounds(manifest: Manifest, pending: Pending) -> list[Step]:
    """The steps that are left of the next round, and the later rounds. Their questions are planned in their turn."""
    left = pending.last_round - pending.done.count(Step.ROUND)
    if left <= 0:
        return []
    done = list(takewhile(lambda step: step != Step.ROUND, reversed(pending.done)))
    asks = Step.ASK in done or budgets.for_questions(manifest, pending) > 0
    return [step for step in (Step.ASK, Step.READAPT) if asks and step not in done] + [Step.ROUND] * left


class ClassTask:
    commits_each_step = True

    def steps(self, manifest: Manifest, pending: Pending) -> list[Step]:
        first = [*[Step.FIT] * _refits(manifest, pending), Step.FEATURISE, Step.ADAPT, Step.START]
        return [*(step for step in first if step not in pending.done), *_rounds(manifest, pending), Step.TRAIN]

    def possible_steps(self, manifest: Manifest) -> list[Step]:
        asking = [Step.ASK, Step.READAPT] if manifest.settings.teacher else []
        rounds = [*asking, Step.ROUND] * manifest.settings.rounds
        return [Step.FIT, Step.FEATURISE, Step.ADAPT, Step.START, *rounds, Step.TRAIN]
