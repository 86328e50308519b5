import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ("grow a.txt --out run --words zzyzx", ["not in the inventory", "near spellings", "--inventory", "induce"]),
        ("grow a.txt --out run --topk 5", ["no such option: --topk", "--top-k"]),
        ("grow a.txt --out run --top-k 0", ["--top-k 0: must be 1 or more"]),
        ("grow a.txt --out run --top-k many", ["--top-k", "integer"]),
        ("grow a.txt --out run --model forest", ["auto, nb, loglinear"]),
        ("grow a.txt --out run --encoding klingon", ["--encoding klingon"]),
        ("grow a.txt --out run --runner Nonsense", ["--runner Nonsense"]),
        ("grow a.txt --out run --workers 0", ["--workers 0"]),
        ("grow a.txt --out run --inventory absent.csv", ["absent.csv: no such file"]),
        ("grow *.md --out run", ["matches no file"]),
        ("grow absent --out run", ["absent: no such file"]),
        ("grow a.txt --out a.txt", ["not a run"]),
        ("grow a.txt", ["--out"]),
        ("grow a.txt --out a.txt/run", ["a.txt/run", "another path"]),
        ("grow a.txt --out run --keep id,record_id", ["the same column"]),
        ("tag a.txt --out run --keep id,record_id", ["the same column"]),
        ("tag a.txt --out run --num_workers many", ["--num_workers", "many"]),
        ("tag a.txt", ["--out DIR"]),
        ("tag --text x --run run", ["run is not a run"]),
        ("senses bankk", ["near spellings: bank"]),
        ("status . --jsn", ["--jsn"]),
        ("grwo", ["grwo"]),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, write, tmp_path, monkeypatch, arguments, parts):
    write("a.txt", "A bank.")
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments.split())
    assert [part for part in parts if part not in result.refusal()] == []
    assert len(result.err.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


def test_beam_options_are_passed_on(cli, write, tmp_path):
    options = "--runner", "DirectRunner", "--profile_cpu", f"--profile_location={tmp_path}/profiles/"
    assert cli("tag", *options, write("a.txt", "A bank."), "--out", tmp_path / "out").status == 0
    assert list((tmp_path / "profiles").iterdir())


def test_senses_lists_keys_for_a_word_or_its_inflection(cli):
    rows = cli("senses", "bank.n", "--json").rows()
    assert (len(rows), rows[0]["sense"], rows[0]["synset"], rows[0]["count"]) == (10, "bank%1:17:01::", "bank.n.01", 25)
    assert "goose%1:05:00::" in cli("senses", "geese").out
    assert "bank%1:14:00::" in cli("senses", "banks").out


def test_status_shows_the_rounds_and_refuses_a_newer_format(cli, demo_run, write, tmp_path):
    shown = cli("status", demo_run).out
    assert "documents 63" in shown
    assert "Finished" in shown
    write("manifest.json", json.dumps({"format_version": 99}))
    assert "upgrade sensegrow" in cli("status", tmp_path).refusal()


def test_run_pipeline_runs_the_demo_with_no_logs_in_sight(model, tmp_path):
    script = Path(__file__).parents[2] / "run_pipeline.py"
    done = subprocess.run([sys.executable, script, "demo"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "crane_bird" in done.stdout
    assert done.stderr == ""
    assert list(tmp_path.iterdir()) == []
