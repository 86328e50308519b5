"""`stream`, as a real process."""

import dataclasses
import gzip
import json
import os
import shutil
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus.paths import CorpusFile, list_corpus
from sensegrow.bootstrap.streaming.arrivals import Arrival, Arrivals
from sensegrow.bootstrap.streaming.tickets import StreamSettings, Ticket, TicketDesk
from sensegrow.rules.serving import Follower
from sensegrow.transforms.stages import streaming

CRANE = "The crane lifted steel beams at the building site."
TINY_SHARDS = "from sensegrow.bootstrap.streaming import tickets; tickets.SHARD_CHARACTERS = 600"


@pytest.fixture
def run(demo_run, tmp_path):
    (tmp_path / "in").mkdir()
    return shutil.copytree(demo_run, tmp_path / "run", copy_function=os.link)


@pytest.fixture
def stream(background, run, tmp_path):
    def start(*options, workers=1, **more):
        arguments = "--watch", tmp_path / "in", "--run", run, "--poll", 0.1, "--workers", workers, "--json"
        return background("stream", *arguments, *options, **more)

    return start


@pytest.fixture
def labelled(run, until):
    def wait(job, files):
        def count():
            try:
                return sum(
                    each.rows is not None and not each.replaced for each in Arrivals(str(run)).by_digest.values()
                )
            except OSError:
                return 0

        until(lambda: job.alive() and count() >= files)

    return wait


def rows(folder):
    # A running stream may replace a shard at any time. Given a path, `read_table` opens it once for the footer and
    # again for the pages, and so may mix two versions.
    shards = [pq.read_table(pa.BufferReader(path.read_bytes())) for path in sorted(folder.glob("*.parquet"))]
    return sorted((row for shard in shards for row in shard.to_pylist()), key=lambda row: row["id"])


@pytest.fixture
def as_tag_would(cli, demo_run, tmp_path):
    def tag(*options):
        assert cli("tag", "--run", demo_run, tmp_path / "in", "--out", tmp_path / "batch", *options).status == 0
        return rows(tmp_path / "batch/labels")

    return tag


@pytest.mark.parametrize("workers", [1, 3])
def test_files_are_labelled_as_tag_would_and_bad_ones_survived(
    stream, labelled, run, write, demo_records, as_tag_would, cli, tmp_path, workers
):
    write("in/first.jsonl", demo_records[:10])
    job = stream(
        "--no-learn",
        workers=workers,
        prelude="from sensegrow.bootstrap.streaming import tickets; tickets._WORTH_A_LANE = 1",
    )
    labelled(job, 1)
    assert "another sensegrow is writing" in cli("grow", tmp_path / "in", "--out", run).refusal()
    for number, record in enumerate(demo_records[10:40]):
        write(f".more/{number}.jsonl", [record])
    (tmp_path / ".more").rename(tmp_path / "in/more")
    write("in/_my notes é.TXT", CRANE)
    write("in/none.txt", "No target here.")
    write("in/broken.jsonl", '{"text": "a steep river bank"}\nbroken\n')
    write("in/cut.txt.gz", gzip.compress(b"The bass swam. " * 9000)[:-30])
    write("in/picture.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
    labelled(job, 36)
    result = job.stop()
    assert rows(run / "tagged") == as_tag_would()
    assert result.rows() == [{"files": 36, "rows": len(rows(run / "tagged")), "lost": 2, "intakes": 0}]
    assert all(name in result.err for name in ("broken.jsonl, line 2", "cut.txt.gz", "picture.png"))
    assert {path.name.split("-")[0] for path in (run / "tagged").iterdir()} >= {"first.jsonl", "7.jsonl", "my"}
    assert pq.read_table(run / "tagged").num_rows == len(rows(run / "tagged"))
    assert list(run.glob("stream/waiting/*")) == []
    assert cli("status", run, "--json").rows()[0]["streamed"]["files"] == 36


def test_a_kill_in_the_middle_of_a_file_loses_no_row_and_repeats_none(
    stream, labelled, run, write, demo_records, as_tag_would, until, tmp_path
):
    write("in/long.jsonl", [each | {"id": f"{copy}-{each['id']}"} for copy in range(4) for each in demo_records])
    job = stream("--no-learn", prelude=TINY_SHARDS)
    until(lambda: job.alive() and len(list(run.glob("tagged/*.parquet"))) > 2)
    job.stop(signal.SIGKILL)
    wanted = as_tag_would()
    assert 0 < len(rows(run / "tagged")) < len(wanted)
    (tmp_path / "in/long.jsonl").rename(tmp_path / "moved away")
    labelled(job := stream("--no-learn", prelude=TINY_SHARDS), 1)
    assert job.stop().status == 0
    assert rows(run / "tagged") == wanted

    (tmp_path / "moved away").rename(tmp_path / "in/renamed.jsonl")
    write("in/z.txt", CRANE)
    labelled(job := stream("--no-learn"), 2)
    assert job.stop().rows()[0]["files"] == 1
    assert len(rows(run / "tagged")) == len(wanted) + 1


def test_a_file_that_is_written_slowly_or_grows_is_labelled_once(
    stream, labelled, run, write, demo_records, as_tag_would, until, tmp_path
):
    job = stream("--no-learn")
    with (tmp_path / "in/open.txt").open("w") as still_open:
        print("She paid money into the bank", end="", file=still_open, flush=True)
        write("in/plain.txt", CRANE)
        write("in/log.jsonl", demo_records[:3])
        write("in/table.csv", "text\nThe bass swam to the rocks\nThe bass")
        labelled(job, 3)
        assert not list(run.glob("tagged/open*"))
        still_open.write(" on Friday.")
    first = {path: path.stat().st_ino for path in run.glob("tagged/log*")}
    write("in/plain.txt", f"{CRANE} Another crane waded in the marsh.")
    write("in/log.jsonl", demo_records[:6])
    write("in/table.csv", "text\nThe bass swam to the rocks\nThe bass took the bait\n")
    wanted = as_tag_would()
    until(lambda: job.alive() and rows(run / "tagged") == wanted)
    assert job.stop().status == 0
    assert {path: path.stat().st_ino for path in first} == first != {}


def test_a_file_that_is_renamed_and_then_grows_repeats_no_row(stream, labelled, run, write, until):
    first = write("in/a.txt", CRANE)
    labelled(job := stream("--no-learn"), 1)
    renamed = first.rename(first.with_name("b.txt"))
    until(lambda: job.alive() and str(renamed) in Arrivals(str(run)).stamps)
    write("in/b.txt", f"{CRANE} Another crane waded in the marsh.")
    until(lambda: job.alive() and any("marsh" in row["text"] for row in rows(run / "tagged")))
    assert len(rows(run / "tagged")) == 2


def test_a_stream_that_does_not_learn_keeps_what_waits_for_one_that_does(stream, labelled, run, write):
    for count, options in enumerate([(), ("--no-learn",)], 1):
        write(f"in/{count}.txt", f"{CRANE} It was number {count}.")
        labelled(job := stream(*options), count)
        assert job.stop().status == 0
    assert [each.name[-5:] for each in (run / "stream/waiting").iterdir()] == ["1.txt"]


def test_it_learns_and_takes_up_the_new_model_and_shares_its_ledger(
    stream, labelled, run, write, cli, until, manifest, labels, tmp_path
):
    before, job = manifest()["kept"]["round"], stream("--learn-after", "0.1KB", "--text-field", "body")
    write("in/a.jsonl", [{"body": CRANE}])
    labelled(job, 1)
    (tmp_path / "in/a.jsonl").unlink()
    assert len(manifest()["intakes"]) == 1
    write("in/b.txt", "The tall crane hoisted a container of steel from the ship.")
    until(lambda: job.alive() and len((now := manifest())["intakes"]) == 2 and now["stopped"])
    until(lambda: not list(run.glob("stream/waiting/*")))
    write("in/c.txt", "A bass swam.")
    labelled(job, 3)
    assert job.stop().rows()[0]["intakes"] == 1
    rounds = {row["source"].rpartition("/")[2]: row["round"] for row in rows(run / "tagged")}
    assert rounds == {"a.jsonl": before, "b.txt": before, "c.txt": manifest()["kept"]["round"]}
    assert manifest()["kept"]["round"] > before
    assert {CRANE} < {row["text"] for row in labels()}
    grown = cli("grow", tmp_path / "in", "--out", run, "--json").rows()[0]
    assert (grown["known_files"], grown["files"]) == (1, 1)


def test_an_intake_that_a_stop_cut_off_is_finished_by_the_next_stream(stream, run, write, until, manifest, labels):
    write("in/a.txt", CRANE)
    job = stream("--learn-every", "0.1s")
    until(lambda: job.alive() and manifest()["pending"])
    assert job.stop().status == 0
    job = stream()
    until(lambda: job.alive() and manifest()["stopped"])
    assert job.stop().rows()[0]["files"] == 0
    assert [row["text"] for row in labels()].count(CRANE) == 1


def test_forget_reaches_what_was_streamed(stream, labelled, run, write, cli, demo_records, tmp_path):
    secret = {"text": "The secret crane lifted steel."}
    write("in/secret.jsonl", [secret])
    write("in/kept.txt", CRANE)
    labelled(job := stream(), 2)
    job.stop()
    assert cli("forget", run, tmp_path / "in/secret.jsonl").status == 0
    assert not [path for path in run.glob("stream/**/*") if path.is_file() and b"secret crane" in path.read_bytes()]
    write("in/secret.jsonl", [secret, {"text": "A bass swam."}])
    labelled(job := stream(), 3)
    job.stop()
    assert {row["text"] for row in rows(run / "tagged")} == {CRANE, "A bass swam."}


def test_an_unforeseen_failure_costs_one_file_until_the_next_start(stream, labelled, run, write):
    faulty = """
from sensegrow.transforms.stages import streaming
label = streaming._label
def failing(documents, **rest):
    assert not any("bass" in each.text for each in documents), "a fault"
    return label(documents, **rest)
failing.__module__, failing.__qualname__, streaming._label = label.__module__, "_label", failing
"""
    write("in/a.txt", "A bass swam.")
    write("in/b.txt", CRANE)
    labelled(job := stream("--no-learn", prelude=faulty), 1)
    assert "a.txt: labelling failed (AssertionError: a fault)" in job.stop().err
    labelled(job := stream("--no-learn"), 2)
    job.stop()
    assert len(rows(run / "tagged")) == 2


def test_strict_stops_at_a_loss_and_goes_on_once_the_file_is_gone(cli, stream, labelled, run, write, tmp_path):
    bad = write("in/a.jsonl", "{broken\n")
    write("in/b.txt", CRANE)
    arguments = "--watch", tmp_path / "in", "--run", run, "--poll", 0.1, "--workers", 1, "--strict"
    assert "a.jsonl, line 1" in cli("stream", *arguments).refusal()
    assert [row["text"] for row in rows(run / "tagged")] == [CRANE]
    bad.unlink()
    write("in/c.txt", "A bass swam.")
    labelled(job := stream("--strict"), 2)
    assert job.stop().rows()[0]["lost"] == 0


def test_a_file_that_cannot_be_copied_is_named_and_holds_up_no_other(stream, labelled, run, write, tmp_path):
    failing = f"""
import os
from sensegrow.bootstrap.storage.disk import Disk
write = Disk.write
def failing(disk, path, blocks):
    if path.endswith("-a.txt") and not os.path.exists({str(tmp_path / "mended")!r}):
        raise OSError(27, "File too large")
    write(disk, path, blocks)
Disk.write = failing
"""
    write("in/a.txt", "A bass swam.")
    write("in/b.txt", CRANE)
    labelled(job := stream("--no-learn", prelude=failing), 1)
    write("mended", "")
    labelled(job, 2)
    result = job.stop()
    assert (result.rows()[0]["lost"], result.err.count("a.txt: it cannot be copied into the run")) == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--watch", "absent"], "no such folder"),
        (["--watch", "run/labels"], "lies in it"),
        (["--watch", "in", "--poll", "0"], "more than 0"),
        (["--watch", "in", "--learn-every", "often"], "a time such as"),
        (["--watch", "in", "--learn-after", "12"], "a size such as"),
        (["--watch", "in", "--run", "in"], "is not a run"),
    ],
)
def test_mistakes(cli, run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("stream", "--run", "run", *options).refusal()


def test_the_journal_is_the_same_after_it_is_made_one_file(tmp_path, monkeypatch):
    from sensegrow.bootstrap.streaming.arrivals import Arrival

    monkeypatch.setattr("sensegrow.bootstrap.streaming.arrivals._LONGEST_JOURNAL", 3)
    journal = Arrivals(str(tmp_path))
    for number in range(11):
        arrival = Arrival("a", f"/{number % 4}", 1, f"stamp {number}", f"digest {number % 7}", "a", rows=number)
        journal.record([arrival], [arrival.file("")])
        again = Arrivals(str(tmp_path))
        assert (again.by_digest, again.stamps, again.last_at(arrival.path)) == (
            journal.by_digest,
            journal.stamps,
            arrival,
        )
    assert len(list(tmp_path.glob("stream/journal/*"))) <= 3
    assert json.loads(max(tmp_path.glob("stream/journal/*")).read_text())["arrivals"][-1]["rows"] == 10


def test_a_file_that_was_passed_over_is_not_journalled(tmp_path, monkeypatch):
    monkeypatch.setattr("sensegrow.bootstrap.streaming.arrivals._LONGEST_JOURNAL", 1)
    (arrivals := Arrivals(str(tmp_path))).pass_over(CorpusFile("/locked", "locked", 1, "stamp"))
    for name in "ab":
        arrivals.record([], [CorpusFile(f"/{name}", name, 1, "stamp", sha256=name)])
    assert Arrivals(str(tmp_path)).stamps.keys() == {"/a", "/b"}


def test_a_cluster_that_retries_for_ever_loses_only_the_file_at_fault(run, write, tmp_path, monkeypatch):
    orders, arrivals, label = StreamSettings(str(run), CorpusOptions()), Arrivals(str(run)), streaming._label
    for name, text in {"a": CRANE, "b": "Poison for the crane.", "c": "A bass swam."}.items():
        write(f"in/{name}.txt", text)
    listed = [dataclasses.replace(each, sha256=each.digest()) for each in list_corpus([str(tmp_path / "in")]).files]
    (desk := TicketDesk(str(run), "0" * 32, 1)).open()
    desk.issue(0, 0, Ticket(list(filter(arrivals.take_copy, map(Arrival.of, listed)))))

    def dying(documents, **more):
        if any("Poison" in each.text for each in documents):
            raise SystemExit  # which nothing catches, as if the worker had died
        return label(documents, **more)

    monkeypatch.setattr(streaming, "_label", dying)
    for _ in range(4):
        with pytest.raises(SystemExit):
            streaming._work(Follower(str(run)), (0, 0), desk, orders, local=False)
    streaming._work(Follower(str(run)), (0, 0), desk, orders, local=False)
    results = desk.collect(0, 0)
    assert [(each.rows, each.failed) for each in results] == [(1, False), (0, True), (1, False)]
    assert "b.txt: labelling failed (it stopped its worker each time)" in results[1].warnings[0]
    desk.clear()
    assert not list(run.glob("stream/sessions/*"))
