"""A run in another language goes on cutting text as its release did. The archive is of `make_language_fixture.py`."""

import json
import tarfile
from pathlib import Path

import pyarrow.parquet as pq


def rows(run):
    return pq.read_table(f"{run}/labels").to_pylist()


def reviewed(run):
    return {(row["text"], row["start"]): row["sense"] for row in rows(run) if row["origin"] == "review"}


def test_decisions_and_forgotten_documents_still_match(cli, write, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("languages") / "format-2.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    before = reviewed("run")
    assert len(before) == 4
    later = {"id": "later", "text": "जून लाग्यो। सरकार पैसा आय कर तिर्नु भन्छ।"}
    write("later.jsonl", [later, json.loads(Path("secret.jsonl").read_text())])

    assert cli("grow", "later.jsonl", "--out", "run").status == 0
    assert reviewed("run") == before
    assert not any("xylophone" in row["text"] for row in rows("run"))
    (old,) = cli("tag", "--run", "run", "--text", later["text"], "--json").rows()
    assert old["text"] == later["text"]

    cli("grow", "all.jsonl", "--language", "ne", "--inventory", "senses.csv", "--rounds", 1, "--out", "new")
    (new,) = cli("tag", "--run", "new", "--text", later["text"], "--json").rows()
    assert new["text"] == later["text"].partition("। ")[2]
