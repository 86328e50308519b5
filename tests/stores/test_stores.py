"""Whole commands on local files, `s3://` and `gs://`."""

import contextlib
import gzip
import io
import json
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.storage import files, lock
from sensegrow.bootstrap.storage.lock import sole_writer

CRANE = "The crane lifted steel beams at the building site."


def grow(store):
    return "grow", store / "text", "--inventory", store / "inventory.csv", "--out", store / "run", "--rounds", 2


def without_source(rows):
    return sorted((row | {"source": None} for row in rows), key=lambda row: row["id"])


@pytest.fixture(scope="module")
def calm(cli, demo_data, tmp_path_factory):
    """The rows that `grow` and `tag` give on a disk that never fails."""
    folder, corpus = tmp_path_factory.mktemp("calm"), demo_data / "corpus.jsonl"
    options = "--inventory", demo_data / "inventory.csv", "--rounds", 2
    assert cli("grow", corpus, "--out", folder / "run", *options).status == 0
    assert cli("tag", corpus, "--run", folder / "run", "--out", folder / "out").status == 0
    return {name: without_source(pq.read_table(folder / name / "labels").to_pylist()) for name in ("run", "out")}


def succeeds(result):
    assert result.status == 0, result.err
    return result


def test_grow_tag_export_stream_and_forget(store, calm, cli, background, until):
    succeeds(cli(*grow(store), "--workers", 2))
    assert store.rows("run/labels/") == calm["run"] != []
    assert store.keys("run/work/") == store.keys("run/.") == []
    mine = [f"run/{folder}/mine.txt" for folder in ("models", "work", "rounds/0002", "prepared")]
    for key in mine:
        store.put(key, b"mine")
    assert not cli(*grow(store), "--json").rows()[0]["changed"]

    store.put("new/a.txt", CRANE.encode())
    succeeds(cli("tag", store / "new", "--run", store / "run", "--out", store / "out"))
    store.put("out/labels/mine.txt", b"mine")
    succeeds(cli("tag", store / "text/**/*.jsonl", "--run", store / "run", "--out", store / "out"))
    assert store.rows("out/labels/") == calm["out"]
    assert store.keys("out/_") == ["out/_SUCCESS"]

    export = "export", store / "run", "--format", "jsonl", "--split", "80,0,20", "--out", store / "set"
    succeeds(cli(*export)), succeeds(cli(*export))
    assert store.keys("set/") == ["set/README.md", "set/test.jsonl", "set/train.jsonl"]
    assert len((store.get("set/train.jsonl") + store.get("set/test.jsonl")).splitlines()) == len(calm["run"])
    succeeds(cli("export", store / "run", "--format", "model", "--out", store / "model"))
    assert cli("tag", "--run", store / "model", "--text", CRANE, "--json").rows()[0]["sense"] == "crane_machine"

    job = background("stream", "--watch", store / "new", "--run", store / "run", "--workers", 1, "--learn-after", "0")
    until(lambda: job.alive() and store.keys("run/tagged/a") and not store.keys("run/stream/waiting/"))
    succeeds(job.stop())
    assert [row["sense"] for row in store.rows("run/tagged/")] == ["crane_machine"]
    assert CRANE in [row["text"] for row in store.rows("run/labels/")]

    succeeds(cli("forget", store / "run", store / "new/a.txt"))
    assert store.rows("run/tagged/") == []
    assert {row["source"] for row in store.rows("run/labels/") if row["text"] == CRANE} == set()
    assert {store.get(key) for key in [*mine, "out/labels/mine.txt"]} == {b"mine"}


def test_a_killed_grow_is_resumed(store, calm, cli, background, until):
    job = background(*grow(store))
    until(lambda: job.alive() and store.keys("run/manifest.json"))
    assert "another sensegrow is writing" in cli(*grow(store)).refusal()
    until(lambda: job.alive() and store.keys("run/rounds/0002/"))
    job.stop(signal.SIGKILL)
    assert json.loads(store.get("run/manifest.json"))["stopped"] is None
    succeeds(cli(*grow(store)))
    assert store.rows("run/labels/") == calm["run"]
    assert store.keys("run/.") == []


def test_errors_that_pass_are_outlasted_and_those_that_last_lose_nothing(store, calm, cli, monkeypatch):
    monkeypatch.setenv("SENSEGROW_RETRY_SECONDS", "0")
    for request in [("LIST", "text"), ("GET", "corpus.jsonl"), ("GET", "/prepared/0", *store.download)]:
        store.outage.start(*request)
        result = cli(*grow(store))
        assert (result.status, "damaged" in result.err) == (1, False), result.err
        assert result.err.splitlines()[-1].startswith("error: cannot ")
    assert store.keys("run/prepared/")

    monkeypatch.delenv("SENSEGROW_RETRY_SECONDS")
    store.outage.start("GET", "/prepared/0", *store.download, requests=5)
    assert cli(*grow(store), "--json").rows()[0]["lost"] == 0
    assert (store.outage.failed, store.rows("run/labels/")) == (5, calm["run"])


def test_every_kind_of_file_is_read_to_its_end_and_no_further(store, cli, demo_run):
    pq.write_table(pa.table({"text": ["A bass swam."]}), parquet := io.BytesIO())
    corpus = {
        "empty.txt": b"",
        "short.txt": b"A crane.",
        "a b é+&%20.txt": b"A bank.",
        "a/b/c.txt.gz": gzip.compress(b"A river bank."),
        "table.parquet": parquet.getvalue(),
    }
    for name, content in corpus.items():
        store.put(f"kinds/{name}", content)
    store.put("kinds-too/not.txt", b"A plant.")
    succeeds(cli("tag", store / "kinds", "--run", demo_run, "--out", store / "out", "--strict"))
    assert {row["text"] for row in store.rows("out/labels/")} == {
        "A bass swam.",
        "A crane.",
        "A bank.",
        "A river bank.",
    }


def test_an_object_that_is_marked_as_gzip_is_read_whole_or_refused(bucket, cli, demo_run, monkeypatch):
    monkeypatch.setenv("SENSEGROW_RETRY_SECONDS", "0")
    bucket.put("packed/a.txt", gzip.compress(f"{CRANE}\n".encode() * 50), encoding="gzip")
    result = cli("tag", bucket / "packed", "--run", demo_run, "--out", bucket / "out", "--json")
    if bucket.root.startswith("s3"):
        assert result.rows()[0]["rows"] == 50
    else:
        assert (result.status, "remove the object's Content-Encoding" in result.err) == (1, True)


def test_sentence_runs_and_indexes(store, cli):
    rows = [
        {"text": f"The {thing} was {word}.", "label": label}
        for thing in ("film", "meal", "book", "hotel")
        for label, word in (("good", "wonderful"), ("bad", "terrible"))
    ]
    for name in ("reviews.jsonl", "seeds.jsonl"):
        store.put(name, "".join(json.dumps(row) + "\n" for row in rows).encode())
    corpus, seeds = store / "reviews.jsonl", store / "seeds.jsonl"
    for _ in range(2):
        succeeds(
            cli("sentences", "grow", "--no-encoder", corpus, "--seeds", seeds, "--rounds", 1, "--out", store / "run")
        )
    held = {key.split("/")[1] for key in store.keys("run/")}
    assert held == {"README.md", "candidates", "labels", "manifest.json", "models", "prepared", "review.csv", "rounds"}
    assert cli("sentences", "evaluate", store / "run", corpus, "--json").rows()[0]["accuracy"] == 1
    succeeds(cli("sentences", "index", corpus, "--out", store / "index"))
    assert "hotel" in cli("sentences", "search", store / "index", "hotels", "--json").rows()[0]["text"]


def test_a_writer_that_was_silent_past_its_lease_commits_nothing_more(bucket, background, until):
    job = background(*grow(bucket))
    until(lambda: job.alive() and bucket.keys("run/prepared/") and bucket.keys("run/work/step/sampled"))
    job.process.suspend()
    with sole_writer(bucket / "run"):
        manifest = bucket.get("run/manifest.json")
        result = job.stop(signal.SIGCONT)
        assert (result.status, bucket.get("run/manifest.json")) == (1, manifest)
        assert "another took its place" in result.err


def test_a_writer_that_stalls_within_a_renewal_does_not_get_its_lease_back(bucket, monkeypatch):
    folder = bucket / "run"
    stalled = lock._Lease(folder, f".lease-{'0' * 32}-3")
    assert stalled.take()
    exists = files.exists
    with contextlib.ExitStack() as stack:

        def exists_and_is_then_replaced(path):
            monkeypatch.setattr(files, "exists", exists)
            found = exists(path)
            stack.enter_context(sole_writer(folder))
            return found

        monkeypatch.setattr(files, "exists", exists_and_is_then_replaced)
        stalled.renew()
    assert stalled.lost


def test_a_missing_bucket_or_folder_is_named(bucket, cli, tmp_path):
    absent = bucket.root.partition("://")[0] + "://absent"
    assert f"{absent}: no such bucket" in cli("grow", f"{absent}/text", "--out", tmp_path / "run").refusal()
    assert "no such file or folder" in cli("grow", bucket / "tex", "--out", tmp_path / "run").refusal()
