"""Resuming, `status` and the dry run all go by the driver's plan."""

import types

import pytest

from sensegrow.bootstrap.core.errors import StoreError
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.transforms.jobs.dry_run import dry_run
from sensegrow.transforms.runners.runner import Runner


@pytest.fixture
def jobs(monkeypatch):
    """The titles of the jobs that ran. The job named by `failing` fails."""
    seen, run = types.SimpleNamespace(titles=[], failing=None), Runner.run

    def recorded(self, title, *rest):
        if title == seen.failing:
            raise StoreError("the store is away")
        seen.titles.append(title)
        run(self, title, *rest)

    monkeypatch.setattr(Runner, "run", recorded)
    return seen


def test_status_names_the_steps_left_and_a_rerun_does_only_those(jobs, cli, grow_demo, labels, tmp_path):
    options, jobs.failing = ("--rounds", 2, "--prior", "corpus"), "Adapting the senses"
    assert grow_demo(*options).status == 1
    assert "steps left  adapt, start, round, round\n" in cli("status", tmp_path / "run").out
    jobs.titles, jobs.failing = [], None
    assert grow_demo(*options).status == 0
    assert jobs.titles == ["Adapting the senses", "Round 1", "Round 2"]
    assert cli("status", tmp_path / "run", "--json").rows()[0]["steps_left"] == []
    assert grow_demo(*options, out="undisturbed").status == 0
    assert labels() == labels("undisturbed")


def test_the_dry_run_builds_every_job_that_real_commands_run(
    jobs, monkeypatch, cli, grow_demo, demo_records, write, tmp_path
):
    corpus = write("in/a.jsonl", demo_records)
    assert grow_demo("--rounds", 1, "--prior", "corpus", corpus=[corpus]).status == 0
    write("in/a.jsonl", [demo_records[0] | {"text": "A crane flew."}, *demo_records[1:]])
    assert grow_demo("--replace-by-id", corpus=[corpus]).status == 0
    grown, jobs.titles = set(jobs.titles) - {"Round 2"}, []
    assert {"Taking documents out", "Retraining"} <= grown
    assert cli("induce", corpus, "--words", "crane", "--out", tmp_path / "induced").status == 0

    monkeypatch.setitem(vars(runner := Runner()), "is_dry", True)
    monkeypatch.setattr(Runner, "submit", lambda *_, **__: types.SimpleNamespace(job=None))
    text, out = str(tmp_path / "absent/text"), str(tmp_path / "absent/run")
    for command, titles in ("grow", grown), ("induce", set(jobs.titles)):
        assert titles <= set(dry_run(command, [text], out, Settings(inventory="a.csv"), runner))
    assert not (tmp_path / "absent").exists()
