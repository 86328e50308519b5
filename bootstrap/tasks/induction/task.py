"""The task of `induce`: find the senses of words by clustering, and give every occurrence one."""

from ...rounds.steps import Step
from ...run.manifest import Manifest, Pending


class InductionTask:
    commits_each_step = False  # senses and labels change together

    def steps(self, manifest: Manifest, pending: Pending) -> list[Step]:
        """`induce` and `forget` cluster again. The intakes of `grow` and `stream` keep the senses."""
        if manifest.published is None or pending.changed or manifest.intakes[-1].forgotten:
            return [step for step in self.possible_steps(manifest) if step not in pending.done]
        return [Step.ASSIGN]

    def possible_steps(self, manifest: Manifest) -> list[Step]:
        return [Step.TARGETS, Step.VECTORS, Step.CLUSTER, Step.ASSIGN]
