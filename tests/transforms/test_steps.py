from dataclasses import replace

import pytest

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.evidence.encoder.runtimes import ENCODER_FILES
from sensegrow.bootstrap.evidence.model_parts import INVENTORY, SEEDS
from sensegrow.bootstrap.run.edits import Edits
from sensegrow.bootstrap.run.inputs import NewFiles
from sensegrow.bootstrap.run.manifest import (
    ClassOptions,
    InductionOptions,
    Intake,
    LabelSet,
    Pending,
    Shard,
    TeacherReport,
)
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.transforms.jobs.driver import steps_left
from sensegrow.transforms.jobs.grow import Changes

MODEL = Model().with_file(INVENTORY, "senses")
SHARDS = (Shard(0, "a", 1),)
FIRST = RunState(Settings(words=("bank",)), "3.0", shards=SHARDS, characters=100, intakes=(Intake("", 1),))
LATER = replace(FIRST, kept=MODEL, published=LabelSet("0000"), fitted_characters=90)
INDUCED = replace(LATER, task="induction", induction=InductionOptions(("bank",)))
CLASSES = replace(FIRST, task="classes", classifying=ClassOptions())
TAUGHT = CLASSES.with_intake(teacher=TeacherReport("1"))
NEW = {"new_shards": (0,)}


@pytest.mark.parametrize(
    ("run", "pending", "steps"),
    [
        (FIRST, NEW, "fit survey start round round"),
        (FIRST, NEW | {"done": ("fit",)}, "survey start round round"),
        (FIRST, NEW | {"done": ("fit", "survey", "start", "round")}, "round"),
        (
            FIRST,
            NEW | {"model": Model().with_file(ENCODER_FILES, "a").with_file(SEEDS, "b")},
            "fit survey settle start check round check round",
        ),
        (FIRST, NEW | {"last_round": 0}, "fit survey start"),
        (LATER, NEW, "start round round"),
        (LATER, {"changed_groups": (0,)}, "fit settle start round round"),
        (
            LATER,
            {"changed_groups": (0,), "model": MODEL.with_file(INVENTORY, "edited")},
            "fit survey settle start round round",
        ),
        (LATER, {"removes_rows": True, "last_round": 0}, "settle start"),
        (INDUCED, NEW, "assign"),
        (INDUCED, {"changed_groups": (0,)}, "targets vectors cluster assign"),
        (CLASSES, NEW, "featurise adapt start round round train"),
        (TAUGHT, NEW | {"done": ("featurise", "adapt", "start", "ask")}, "readapt round ask readapt round train"),
    ],
)
def test_an_intake_has_only_the_steps_that_its_changes_need(run, pending, steps):
    run = replace(run, pending=Pending(**{"model": MODEL, "last_round": 2} | pending))
    assert " ".join(steps_left(run)) == steps


def test_only_edits_new_files_or_waiting_text_begin_an_intake():
    nothing = NewFiles([], [], Counts())
    assert not Changes(LATER, nothing, Edits())
    assert Changes(LATER, nothing, Edits().with_changed("seeds"))
    assert Changes(LATER, replace(nothing, new=[CorpusFile("a", "a", 1)]), Edits())
    assert Changes(replace(LATER, unscored=(0,)), nothing, Edits())
