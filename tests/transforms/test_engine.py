"""The seams of the engine: a new task, the settings' types, and steps that are pure functions of a frozen state."""

import copy
import dataclasses
import pkgutil
from pathlib import Path

import pytest

from sensegrow.bootstrap.core.settings import ON_CHANGE, CorpusOptions, Overrides, Settings
from sensegrow.bootstrap.rounds.round import Growable
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import TASKS, task_named
from sensegrow.bootstrap.tagging.model import Model
from sensegrow.transforms.jobs.grow import grow
from sensegrow.transforms.jobs.request import Request
from sensegrow.transforms.runners.runner import Runner
from sensegrow.views.tasks import WordViews


def test_a_new_task_takes_one_file_and_one_line(monkeypatch, cli, write, labels, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setitem(TASKS, "toy", "toy_task:ToyTask")
    run = tmp_path / "run"
    first = write("a.txt", "The bank raised its rates.")
    grow(Request([str(first)], str(run)), pkgutil.resolve_name("toy_task:ToyWorkflow")(), Runner())
    assert "bank" in {row["lemma"] for row in labels()}

    assert cli("grow", write("b.txt", "A crane waded in the marsh."), "--out", run).status == 0
    assert {"bank", "crane"} <= {row["lemma"] for row in labels()}
    assert cli("status", run, "--json").rows()[0]["rows"] == len(labels())
    status = cli("status", run).out
    assert "glosses alone" in status
    assert "prior" not in status
    assert cli("tag", "--run", run, "--text", "The bank.", "--json").rows()[0]["lemma"] == "bank"
    assert cli("export", run, "--format", "csv", "--out", tmp_path / "rows.csv").status == 0
    assert cli("report", run).status == 0
    assert cli("forget", run, first).status == 0
    assert "bank" not in {row["lemma"] for row in labels()}
    assert cli("forget", run, tmp_path / "b.txt").status == 0
    assert (labels(), cli("export", run, "--format", "csv", "--out", tmp_path / "none.csv").status) == ([], 0)


@pytest.mark.parametrize("name", TASKS)
def test_the_classes_that_a_task_names_are_there(name):
    task = task_named(name)
    assert pkgutil.resolve_name(task.workflow).task == name
    assert issubclass(pkgutil.resolve_name(task.views), WordViews)
    assert not task.growable or issubclass(pkgutil.resolve_name(task.growable), Growable)


def test_every_setting_can_be_given_and_says_what_a_change_does():
    assert ON_CHANGE.keys() == Settings().flat().keys()
    assert Settings().updated(Overrides(top_k=7, keep=("day",))) == Settings(
        top_k=7, corpus=CorpusOptions(keep=("day",))
    )
    assert Overrides(top_k=7, rounds=1) | Overrides(rounds=0) == Overrides(top_k=7, rounds=0)


@pytest.mark.parametrize(
    "command",
    [
        ("grow", "--words", "crane,bank", "--prior", "corpus", "--rounds", 1),
        ("induce", "--words", "crane"),
        ("sentences", "grow", "--no-encoder", "--classes", "classes.csv", "--rounds", 1),
    ],
    ids=lambda command: command[0],
)
def test_applying_a_result_touches_no_file_and_leaves_the_state_as_it_was(
    command, monkeypatch, cli, write, demo_data, tmp_path
):
    write("classes.csv", "label,description\nanimal,a bird or a fish\nmoney,a bank loan\n")
    monkeypatch.chdir(tmp_path)
    applied = []

    def checked(step):
        apply = step.apply

        def apply_twice(run, result):
            before = copy.deepcopy(run)
            with monkeypatch.context() as patch:
                patch.setattr(RunState, "path", lambda *_: pytest.fail(f"{step.name} looks for a file"))
                patch.setattr(Model, "path", lambda *_: pytest.fail(f"{step.name} loads a part"))
                after = apply(run, result)
            assert (run, apply(run, result)) == (before, after)
            applied.append(step.name)
            return after

        return apply_twice

    workflows = [pkgutil.resolve_name(task_named(name).workflow) for name in TASKS]
    for step in (step for own in workflows for step in (*own.setup, *own.each_round, *own.wrap_up)):
        monkeypatch.setitem(vars(step), "apply", checked(step))
    assert cli(*command, demo_data / "corpus.jsonl", "--out", "run").status == 0
    assert len(applied) >= 4
    with pytest.raises(dataclasses.FrozenInstanceError):
        open_run("run").kept = None
