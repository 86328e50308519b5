"""An intake that fails in one of its steps is finished by the next command."""

import pytest

from sensegrow.transforms.tasks.induction_steps import AssignSenses
from sensegrow.transforms.tasks.sense_steps import RetrainCarried

CRANE = "A crane waded in the marsh."


@pytest.fixture
def failing(monkeypatch, cli):
    def run(step, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(step, "job", lambda *_: 1 / 0)
            assert cli(*arguments).status == 1

    return run


def test_after_an_intake_that_stopped_early(cli, failing, write, demo_data, manifest, labels, tmp_path):
    run, secret = tmp_path / "run", write("secret.txt", CRANE)
    assert cli("grow", demo_data / "corpus.jsonl", secret, "--words", "crane", "--rounds", 8, "--out", run).status == 0
    assert manifest()["stopped"] == "no_change"
    assert manifest()["published"]["held_out"]
    failing(RetrainCarried, "forget", run, secret)
    assert cli("status", run, "--json").rows()[0]["steps_left"] == ["settle", "start"]
    assert cli("forget", run, secret).status == 0
    assert CRANE not in {row["text"] for row in labels()}


def test_new_text_for_an_induced_run_need_not_be_named_again(cli, failing, write, demo_data, labels, tmp_path):
    run = tmp_path / "run"
    assert cli("induce", demo_data / "corpus.jsonl", "--words", "crane", "--out", run).status == 0
    failing(AssignSenses, "grow", write("later.txt", CRANE), "--out", run)
    assert cli("grow", "--out", run).status == 0
    assert CRANE in {row["text"] for row in labels()}
