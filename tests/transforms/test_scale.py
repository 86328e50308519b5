"""What is split by the size of the work gives what it would whole. The sizes are made tiny here."""

import bz2
import json
import os
import shutil
import stat

import pandas as pd
import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.corpus import batches, ledger
from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.storage import files
from sensegrow.bootstrap.tasks.senses import plan
from sensegrow.transforms.runners.runner import Runner


def held(folder):
    run = open_run(str(folder))
    lines = [
        zip(*(each.tolist() for each in (own.file, own.entry, own.shard, own.standing)), strict=True)
        for own in run.ledger()
    ]
    texts = [text.strip() for each in run.shards for text in pq.read_table(run.shard_path(each))["text"].to_pylist()]
    return sorted(line for part in lines for line in part), texts, run.characters, run.read


def test_a_ledger_in_parts_knows_copies_versions_and_forgotten_files(
    cli, grow_demo, demo_records, write, labels, manifest, tmp_path, monkeypatch
):
    monkeypatch.setattr(batches, "MIN_BATCH_CHARACTERS", 2000)
    write("1/a.jsonl", demo_records[:30])
    write("1/b.jsonl", demo_records[20:40])
    write("2/c.jsonl", [*demo_records[35:], demo_records[0] | {"text": "The crane waded in the marsh."}])
    parts = []
    for out, part_bytes in (("whole", ledger.PART_BYTES), ("parts", 2000)):
        monkeypatch.setattr(ledger, "PART_BYTES", part_bytes)
        for folder in "12":
            assert grow_demo("--rounds", 1, "--replace-by-id", corpus=[tmp_path / folder], out=out).status == 0
            parts.append(len(manifest(out)["ledger_parts"]))
        assert cli("forget", tmp_path / out, tmp_path / "1/b.jsonl").status == 0
    assert parts[0] == parts[1] == 1 < parts[2] < parts[3]
    assert held(tmp_path / "parts") == held(tmp_path / "whole")
    assert labels("parts") == labels("whole")
    kept = [each["text"] for each in demo_records[1:20] + demo_records[40:]]
    assert sorted(held(tmp_path / "parts")[1]) == sorted([*kept, "The crane waded in the marsh."])
    assert (manifest("parts")["read"]["replaced_documents"], manifest("parts")["read"]["known_documents"]) == (1, 15)
    files = {each.name for each in (tmp_path / "parts/models").glob("ledger-*")}
    assert files == {*manifest("parts")["ledger_parts"], manifest("parts")["stored"]["ledger"]}


def test_buckets_are_halved_as_a_run_grows_and_the_labels_stay(
    cli, examples_corpus, write, manifest, tmp_path, monkeypatch
):
    records = (examples_corpus / "0.jsonl").read_text().splitlines(keepends=True)
    first, second = write("a.jsonl", "".join(records[:500])), write("b.jsonl", "".join(records[500:600]))
    assert cli("grow", first, "--out", tmp_path / "few", "--rounds", 1, "--top-k", 3).status == 0
    shutil.copytree(tmp_path / "few", tmp_path / "many")
    for out, rows in (("few", plan.BUCKET_ROWS), ("many", 30)):
        monkeypatch.setattr(plan, "BUCKET_ROWS", rows)
        assert cli("grow", first, second, "--out", tmp_path / out, "--rounds", 2).status == 0
    few, many = (
        pd.read_parquet(tmp_path / each / "labels").sort_values("id", ignore_index=True) for each in ("few", "many")
    )
    assert [manifest(each)["published"]["buckets"] for each in ("few", "many")] == [16, 64]
    assert len(list((tmp_path / "many/labels").iterdir())) == 64
    pd.testing.assert_frame_equal(few, many)
    assert dict(manifest("few")["kept"]["parts"])["shared"] == dict(manifest("many")["kept"]["parts"])["shared"]
    assert [each["round"] for each in manifest("many")["rounds"]] == [0, 1, 2]  # a small intake is one round
    assert few[few["round"] == 2].groupby("sense").size().max() == 2 * 3  # with the rows of two
    tagged = [cli("tag", "--run", tmp_path / each, "--text", records[0], "--json").rows() for each in ("few", "many")]
    assert tagged[0] == tagged[1] != []
    assert cli("rules", tmp_path / "many", "--word", "be").out == cli("rules", tmp_path / "few", "--word", "be").out


@pytest.mark.parametrize("command", ["grow", "tag"])
def test_no_job_graph_names_the_files_or_the_shards(
    command, cli, demo_run, demo_data, demo_records, write, monkeypatch
):
    monkeypatch.setattr(batches, "MIN_BATCH_CHARACTERS", 1)
    monkeypatch.setattr(batches, "MAX_BATCH_CHARACTERS", 1)
    for name in ("compress", "decompress"):  # Beam compresses its pickles, whose sizes then vary with their paths
        monkeypatch.setattr(bz2, name, lambda data, **_: data)
    sizes, submit = {}, Runner.submit

    def weighed(runner, title, build, *rest):
        result = submit(
            runner, title, lambda pipeline: (build(pipeline), built.append(pipeline.to_runner_api())), *rest
        )
        sizes.setdefault(title, []).append(built[-1].ByteSize())
        return result

    built = []
    monkeypatch.setattr(Runner, "submit", weighed)
    options = ("--inventory", demo_data / "inventory.csv", "--rounds", 1) if command == "grow" else ("--run", demo_run)
    for count in (16, 32):
        corpus = [write(f"{count}/{at}.jsonl", json.dumps(each)) for at, each in enumerate(demo_records[:count])]
        assert cli(command, corpus[0].parent, "--out", corpus[0].parent.with_name(f"out-{count}"), *options).status == 0
    assert {title: own for title, own in sizes.items() if abs(own[1] - own[0]) > 100} == {}


def test_files_written_together_share_one_flush_of_their_folder(tmp_path, monkeypatch):
    flushed, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(stat.S_ISDIR(os.fstat(file).st_mode)) or fsync(file))
    files.write_all({str(tmp_path / name): name.encode() for name in "abc"})
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: name for name in "abc"}
    assert flushed == [False, False, False, True]
    files.write(str(tmp_path / "d"), b"")
    assert flushed[4:] == [False, True]


def test_only_a_file_that_need_not_last_is_not_waited_for(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(stat.S_ISREG(os.fstat(file).st_mode)))
    with files.not_durable():
        files.write(str(tmp_path / "passing"), b"a")
    assert not any(flushed)
    files.write(str(tmp_path / "lasting"), b"b")
    assert flushed.count(True) == 1
    assert (tmp_path / "passing").read_bytes() == b"a"
