"""Text that is not used is named and counted, and stops `--strict`."""

import json
import os
import signal
import subprocess
import sys

import pytest

from sensegrow.bootstrap.corpus.batches import Counts

CRANE = "The crane lifted steel beams at the building site."


@pytest.fixture
def unprivileged():
    """Run the command line as a user whom a folder's permissions bind."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return lambda *arguments: subprocess.run(
        [*drop, sys.executable, "-m", "sensegrow", *map(str, arguments)], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("pattern", ["in", "in/**/*.txt"])
def test_a_folder_that_cannot_be_read(unprivileged, demo_run, write, tmp_path, pattern):
    write("in/a.txt", CRANE)
    (closed := write("in/closed/b.txt", CRANE).parent).chmod(0)
    try:
        strict = unprivileged("grow", tmp_path / pattern, "--out", tmp_path / "run", "--strict")
        lenient = unprivileged("tag", tmp_path / pattern, "--run", demo_run, "--out", tmp_path / "out", "--json")
    finally:
        closed.chmod(0o700)
    assert (strict.returncode, "closed: skipped: Permission denied" in strict.stderr) == (2, True), strict.stderr
    assert (json.loads(lenient.stdout)["lost"], lenient.stderr.count("closed: skipped")) == (1, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CRANE.encode() + bytes(4096) + CRANE.encode(), "NUL bytes"),
        (f"{CRANE}\n".encode() * 200 + bytes(4096) + CRANE.encode(), "line 201: NUL bytes"),
        (b"%PDF-1.7 A crane.", "PDF"),
    ],
    ids=["hole", "late hole", "PDF"],
)
def test_bytes_that_are_no_text(grow_demo, write, content, message):
    corpus = [write("in/a.txt", content), write("in/b.txt", "A bass swam.")]
    assert message in grow_demo("--strict", corpus=corpus).refusal()
    (summary,) = grow_demo("--json", "--rounds", 0, corpus=corpus).rows()
    assert summary["lost"] + summary["skipped_files"] == 1
    assert message in summary["warnings"][0]


def test_text_beside_the_remains_of_a_killed_tag_is_read(background, until, grow_demo, demo_run, write, tmp_path):
    news = write("corpus/news/a.txt", CRANE).parent
    hang = "import time, sensegrow.transforms.jobs.tag as job; job.total_read = lambda *_: time.sleep(600)"
    job = background("tag", news, "--run", demo_run, "--out", news, prelude=hang)
    until(lambda: job.alive() and list(news.rglob("*.parquet")))
    job.stop(signal.SIGKILL)
    (summary,) = grow_demo("--json", "--strict", "--rounds", 0, corpus=[tmp_path / "corpus"]).rows()
    assert (summary["files"], summary["characters"]) == (1, len(CRANE))


def test_text_beside_finished_labels_is_read_and_the_labels_are_not(cli, grow_demo, demo_run, write, tmp_path):
    news = write("corpus/news/a.txt", CRANE).parent
    assert cli("tag", news, "--run", demo_run, "--out", news).status == 0
    write("corpus/mine/manifest.json", [{"text": "A bass."}]), write("corpus/mine/models/a.txt", "A bank.")
    assert grow_demo("--json", "--strict", "--rounds", 0, corpus=[tmp_path / "corpus"]).rows()[0]["files"] == 3


def test_a_file_that_only_a_later_stripe_cannot_open_is_counted(tmp_path):
    from sensegrow.bootstrap.corpus.paths import CorpusListing
    from sensegrow.transforms.stages.plumbing import write_receipt
    from sensegrow.transforms.stages.text import total_read

    for stripe, counts in enumerate([Counts(files=1), Counts(unopened=["a.txt"]), Counts(unopened=["a.txt"])]):
        write_receipt(str(tmp_path), f"000000-{stripe}", counts)
    total = total_read(str(tmp_path), CorpusListing())
    assert (total.lost, total.warnings[0].startswith("a.txt: a part of it cannot be read")) == (1, True)


def test_senses_at_their_cap_are_told_of(grow_demo, write):
    def night(number):
        records = [{"text": f"{CRANE[:-1]} number {number}{at}."} for at in range(30)]
        return grow_demo("--top-k", 1, "--rounds", 10, corpus=[write(f"{number}.jsonl", records)])

    assert night(1).status == 0
    assert "is reached by 1 sense, where new rows only take the place of worse ones" in night(2).err
