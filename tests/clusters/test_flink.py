"""The commands on a Flink cluster, behind Beam's job server. `make test-flink` runs this."""

import io
import ipaddress
import shutil
import signal
import uuid

import boto3
import pandas as pd
import pytest

# It names the node that ran it, and whether that could see the driver's files.
RULES = """
import os
from sensegrow import rule

@rule(words=["crane"], weight=9)
def on_a_site(context):
    print("chatter " * 5000)
    return "crane_machine" if "site" in context.sentence else None

@rule(words=["bass"], weight=1)
def where(context):
    if "SENSEGROW_NODE" in os.environ and os.path.exists({private!r}):
        raise RuntimeError("a worker sees the driver's files")
"""
# A node waits in its first round until the bucket has the object "go". It says so with one named after it.
WAITING = """
import os, time
import boto3
from sensegrow import rule

@rule(words=["crane"], weight=1)
def waits(context):
    if node := os.environ.get("SENSEGROW_NODE"):
        client = boto3.client("s3")
        def has(prefix):
            return client.list_objects_v2(Bucket={bucket!r}, Prefix=prefix)["KeyCount"]
        while has("run/rounds/0000/") and not has("go"):
            client.put_object(Bucket={bucket!r}, Key="waiting/" + node, Body=b"")
            time.sleep(0.3)
"""


class Bucket:
    def __init__(self):
        self.client, self.name = boto3.client("s3"), uuid.uuid4().hex
        self.client.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content=b""):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def keys(self, prefix):
        found = self.client.list_objects_v2(Bucket=self.name, Prefix=prefix).get("Contents", [])
        return [each["Key"] for each in found if not each["Key"].endswith("/")]

    def rows(self, prefix):
        bodies = (self.client.get_object(Bucket=self.name, Key=key)["Body"].read() for key in self.keys(prefix))
        return pd.concat([pd.read_parquet(io.BytesIO(each)) for each in bodies]).sort_values("id", ignore_index=True)


@pytest.fixture
def bucket(cluster, demo_records, write):
    """With the demo's text in `text/`. Each file is taken for a whole batch, so that both nodes get some."""
    bucket = Bucket()
    for part in range(4):
        bucket.put(f"text/{part}.jsonl", b"\n" * 1_100_000 + write("part", demo_records[part::4]).read_bytes())
    return bucket


@pytest.fixture
def sensegrow(background):
    def run(*arguments, status=0):
        job = background(*arguments)
        job.process.communicate(timeout=600)
        assert job.process.returncode == status, job.err
        return job.err

    return run


def assert_same(one, folder, least):
    assert len(one) >= least
    pd.testing.assert_frame_equal(one, pd.read_parquet(folder).sort_values("id", ignore_index=True), atol=1e-4)


def test_a_task_manager_dies_in_a_round_and_the_labels_are_the_local_runners(
    cluster, bucket, background, sensegrow, demo_data, write, until, tmp_path
):
    rules = write("mine.py", RULES.format(private=str(tmp_path)) + WAITING.format(bucket=bucket.name))
    grow = "grow", bucket / "text", "--inventory", demo_data / "inventory.csv", "--rules", rules, "--rounds", 2
    job = background(*grow, "--out", bucket / "run", *cluster.options())
    node = int(until(lambda: job.alive() and bucket.keys("waiting/"))[0].removeprefix("waiting/"))
    assert [each["state"] for each in cluster.jobs("round-1")] == ["RUNNING"]
    cluster.kill(cluster.task_managers[node])
    cluster.kill(cluster.pools[node])
    bucket.put("go")
    cluster.fill()
    job.process.communicate(timeout=600)
    assert job.process.returncode == 0, job.err
    assert "sees the driver's files" not in job.err
    assert cluster.ask(f"jobs/{cluster.jobs('round-1')[0]['jid']}/exceptions")["exceptionHistory"]["entries"]
    sensegrow(*grow, "--out", tmp_path / "run")
    assert_same(rows := bucket.rows("run/labels/"), tmp_path / "run/labels", 60)
    assert "rule:on_a_site" in set(rows.origin)

    tag = "tag", bucket / "text", "--run", tmp_path / "run", "--trust-rules"
    logged = sensegrow(*tag, "--out", bucket / "tags", *cluster.options(), "--verbose")
    assert "labels 87, occurrences 87" in logged
    sensegrow(*tag, "--out", tmp_path / "tags")
    assert_same(bucket.rows("tags/labels/"), tmp_path / "tags/labels", 87)


def test_the_workers_cannot_read_the_drivers_files(cluster, bucket, sensegrow, demo_run, write):
    corpus = write("a.txt", "A crane lifted it.")
    refusal = sensegrow("tag", corpus, "--run", demo_run, "--out", bucket / "tags", *cluster.options(), status=2)
    assert "nothing in the corpus could be read" in refusal


def test_ctrl_c_cancels_the_job(cluster, bucket, background, demo_run, write, until, tmp_path):
    rules = write("mine.py", WAITING.format(bucket=bucket.name).replace("run/rounds/0000/", "text/"))
    run = shutil.copytree(demo_run, tmp_path / "run")
    (job := background("grow", "--out", run, "--rules", rules)).process.communicate(timeout=600)
    assert job.process.returncode == 0, job.err
    options = "--run", run, "--trust-rules", "--out", bucket / "tags", "--job_name", "unwanted"
    job = background("tag", bucket / "text", *options, *cluster.options())
    until(lambda: job.alive() and bucket.keys("waiting/"))
    assert [each["state"] for each in cluster.jobs("unwanted")] == ["RUNNING"]
    result = job.stop(signal.SIGINT)
    assert (result.status, "error: interrupted" in result.err) == (1, True), result.err
    try:
        until(lambda: cluster.jobs("unwanted")[0]["state"] == "CANCELED", 30)
    finally:
        bucket.put("go")


def test_a_users_mistake_is_one_line(cluster, bucket, sensegrow, demo_run):
    bucket.put("a.jsonl", b'{"text": "a bank"}\nbroken\n')
    options = "--run", demo_run, "--out", bucket / "out", "--strict", *cluster.options()
    refusal = sensegrow("tag", corpus := bucket / "a.jsonl", *options, status=2)
    assert refusal.endswith(f"error: {corpus}, line 2: broken JSON (Expecting value); write one object a line\n")


def test_a_stream_on_loopback_workers_prints_and_learns(
    cluster, grow_demo, background, write, until, manifest, tmp_path
):
    assert grow_demo("--rules", write("mine.py", RULES.format(private="")), "--rounds", 1).status == 0
    run = tmp_path / "run"
    write("in/a.txt", "The crane lifted steel beams at the building site. " * 5)
    options = "--run", run, "--workers", 1, "--learn-after", "0.1KB", "--trust-rules"
    job = background("stream", "--watch", tmp_path / "in", *options, *cluster.options("LOOPBACK", parallelism=1))
    until(lambda: job.alive() and list(run.glob("tagged/a.txt*")))
    listening = [each for each in job.process.net_connections() if each.status == "LISTEN"]
    addresses = [ipaddress.ip_address(each.laddr.ip) for each in listening]
    assert all((getattr(each, "ipv4_mapped", None) or each).is_loopback for each in addresses), listening
    until(lambda: job.alive() and len((now := manifest())["intakes"]) == 2 and now["stopped"])
    write("in/b.txt", "Cranes nest in the marsh.")
    until(lambda: job.alive() and list(run.glob("tagged/b.txt*")))
    assert job.stop().status == 0
    rows = pd.read_parquet(run / "tagged")
    assert rows.sense.tolist() == ["crane_machine"] * 5 + ["crane_bird"]
    assert rows["round"][0] < rows["round"][5]


def test_a_round_over_all_words_gives_the_local_runners_labels_and_model(
    cluster, bucket, sensegrow, examples_corpus, manifest, tmp_path
):
    bucket.put("words.jsonl", (examples_corpus / "0.jsonl").read_bytes())
    grow = "grow", bucket / "words.jsonl", "--rounds", 1
    sensegrow(*grow, "--out", bucket / "run", *cluster.options())
    sensegrow(*grow, "--out", tmp_path / "run")
    assert_same(bucket.rows("run/labels/"), tmp_path / "run/labels", 2000)
    assert bucket.keys(f"run/models/{dict(manifest()['kept']['parts'])['shared']}")[0].startswith("run/models/shared-")


def test_a_terminology_gives_the_local_runners_labels(cluster, bucket, sensegrow, write, tmp_path):
    terms = write("terms.csv", "id,name\nB:1,crane\nB:2,steel beam\n")
    grow = "grow", bucket / "text", "--terms", terms, "--rounds", 0
    sensegrow(*grow, "--out", bucket / "run", *cluster.options())
    sensegrow(*grow, "--out", tmp_path / "run")
    for run, name in ((bucket / "run", "there.jsonl"), (tmp_path / "run", "here.jsonl")):
        sensegrow("export", run, "--format", "jsonl", "--out", tmp_path / name)
    assert '"B:1"' in (tmp_path / "here.jsonl").read_text()
    assert (tmp_path / "there.jsonl").read_text() == (tmp_path / "here.jsonl").read_text()
