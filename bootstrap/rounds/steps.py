"""The steps of an intake, and the pure function that plans them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from ..run.manifest import Manifest, Pending


class Step(StrEnum):
    """A step of an intake. The values are stored in the manifest, and shown by `status`."""

    PREPARE = "prepare"  # check the edits, and tokenise the new text into shards
    FIT = "fit"  # the word vectors and the gloss model
    FEATURISE = "featurise"  # whole texts or pairs, and ask the rules about them
    SURVEY = "survey"  # count the target words
    DISTIL = "distil"  # the gloss model of all words learns from an encoder
    TEACH = "teach"  # an encoder reads a sample of a user's words
    SETTLE = "settle"  # retrain on the seeds, and on the earlier rows that still hold
    PRIOR = "prior"  # estimate it on the corpus
    WEIGH = "weigh"  # the rules that the user gave no weight
    ADAPT = "adapt"  # a user's senses to a sample of the corpus, with their prior
    START = "start"  # publish the state that the rounds start from
    CHECK = "check"  # an encoder reads some of the rows that the round would choose
    ASK = "ask"  # the user's teacher answers some questions
    READAPT = "readapt"  # a user's senses, with those answers
    ROUND = "round"
    TRAIN = "train"  # the model of whole texts, on the last round's rows; and publish both
    TARGETS = "targets"  # of `induce`: the words to cluster
    VECTORS = "vectors"  # of `induce`: fit them, if the text has doubled
    CLUSTER = "cluster"
    ASSIGN = "assign"


class Task(Protocol):
    """What is labelled, and by which steps it is learned."""

    commits_each_step: bool  # else only its last, so that a refusal on the way leaves the run as it was

    def steps(self, manifest: Manifest, pending: Pending) -> list[Step]:
        """The steps that are left of an intake whose text is prepared. No file is read."""

    def possible_steps(self, manifest: Manifest) -> list[Step]:
        """All the steps that can follow `PREPARE`, before it is known what the text and the edits hold."""


@dataclass(frozen=True)
class Inputs:
    """What a command brings to a run."""

    new_files: bool = False
    edits: bool = False  # of the files that the settings name


def plan_intake(task: Task, manifest: Manifest, inputs: Inputs) -> list[Step]:
    """The rest of an unfinished intake, or else the intake that the inputs call for.

    Only the first step is certain. The driver plans again after each, since later ones depend on its result.
    """
    if manifest.pending is not None:
        return task.steps(manifest, manifest.pending)
    text_waits = manifest.settings.rounds > 0 and any(shard.number in manifest.unscored for shard in manifest.shards)
    if inputs.new_files or inputs.edits or text_waits:
        return [Step.PREPARE, *task.possible_steps(manifest)]
    return []
