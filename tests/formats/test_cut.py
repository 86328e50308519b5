"""An intake that an earlier release left unfinished goes on. The archives are of `make_cut_fixture.py`."""

import json
import shlex
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest


def cuts():
    for archive in sorted(Path(__file__).with_name("cut").glob("*.tar.xz")):
        with tarfile.open(archive) as tar:
            for run, (line, finished) in json.load(tar.extractfile("./cuts.json")).items():
                yield pytest.param(archive, run, line, finished, id=f"{archive.name}-{run}")


def answers(folder):
    return {row["id"]: row.get("sense") or row["label"] for row in pq.read_table(folder).to_pylist()}


@pytest.mark.parametrize(("archive", "run", "line", "finished"), list(cuts()))
def test_it_resumes_to_the_labels_of_the_run_that_was_not_cut(cli, tmp_path, monkeypatch, archive, run, line, finished):
    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    (before,) = cli("status", run, "--json").rows()
    assert before["steps_left"]
    resumed = cli(*shlex.split(line), "--out", run)
    assert resumed.status == 0, resumed.err
    assert answers(f"{run}/labels") == answers(finished)
    (after,) = cli("status", run, "--json").rows()
    assert len(after["intakes"]) == len(before["intakes"])
    assert after["stopped"]
