"""Real processes, cut off for real. CI tries a seeded sample of the kills, and `SENSEGROW_EVERY_FAULT=1` every one."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from sensegrow.bootstrap.run.folder import open_run
from sensegrow.bootstrap.storage.lock import sole_writer

SAMPLED = 6  # kills of a command

# The command line, in a process that kills itself just before its n-th change to a file that is not scratch.
# Numba's cache is scratch too: only the first process after an installation writes it.
DOOMED = """
import os, signal, sys
from sensegrow.bootstrap.corpus import batches
from sensegrow import cli
batches.MIN_BATCH_CHARACTERS = 1000
left, replace = int(sys.argv[1]), os.replace
def counted(source, target):
    global left
    if not any(part in target for part in ("/work/step", "/selection/", "/features/", "/weights-", ".nbi", ".nbc")):
        print(target, file=sys.__stderr__)
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)
os.replace = counted
sys.exit(cli.run(sys.argv[2:]))
"""


def doomed(changes, *arguments):
    """The files that it wrote, and its status."""
    done = subprocess.run(
        [sys.executable, "-c", DOOMED, *map(str, [changes, *arguments])], capture_output=True, text=True, check=False
    )
    return [line for line in done.stderr.splitlines() if line.startswith("/")], done.returncode


def read_labels(run):
    """As any reader would, at any time."""
    if not any((run / "labels").glob("[!.]*")):
        return []
    rows = pq.read_table(run / "labels").sort_by("id").to_pylist()
    assert len({row["id"] for row in rows}) == len(rows)
    return rows


def listing(run):
    return sorted(str(path.relative_to(run)) for path in run.rglob("*") if path.is_file())


def turning_points(written):
    """Before each commit and just after it, and in the middle of each kind of file."""
    kinds = {}
    for number, path in enumerate(written, 1):
        kinds.setdefault(Path(path).parent.name, []).append(number)
    commits = [number for number, path in enumerate(written, 1) if path.endswith("manifest.json")]
    middles = [
        numbers[len(numbers) // 2] for name, numbers in kinds.items() if name in ("prepared", "labels", "models")
    ]
    return sorted({*commits, *middles, *(number + 1 for number in commits[:-1])})


@pytest.fixture
def grow(demo_data, demo_records, write, tmp_path, model):
    for part in range(3):
        write(f"incoming/{part}.jsonl", demo_records[part:48:3])
    shutil.copy(demo_data / "inventory.csv", tmp_path)
    options = "--inventory", tmp_path / "inventory.csv", "--rounds", 2, "--top-k", 3
    return lambda run: ("grow", tmp_path / "incoming", "--out", run, *options)


def survives_kills(command, start, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("sensegrow.bootstrap.corpus.batches.MIN_BATCH_CHARACTERS", 1000)

    def fresh(name):
        return shutil.copytree(start, tmp_path / name, copy_function=os.link) if start else tmp_path / name

    written, status = doomed(-1, *command(calm := fresh("calm")))
    assert status == 0
    points = turning_points(written)
    assert len(points) >= 4
    if not os.environ.get("SENSEGROW_EVERY_FAULT"):
        points = random.Random(0).sample(points, min(SAMPLED, len(points)))
    for point in points:
        run = fresh(str(point))
        assert doomed(point, *command(run))[1] == -signal.SIGKILL
        read_labels(run)
        if (run / "manifest.json").exists() and open_run(str(run)).kept:
            assert cli("tag", "--run", run, "--text", "A crane.").status == 0
        prepared = {path: path.stat().st_ino for path in run.glob("prepared/*.parquet")}
        assert cli(*command(run)).status == 0, point
        assert read_labels(run) == read_labels(calm), point
        assert listing(run) == listing(calm), point
        assert all(
            path.stat().st_ino == inode for path, inode in prepared.items() if path.exists() and "rest" not in path.name
        )
        shutil.rmtree(run)


def test_a_first_grow_survives_kills(grow, tmp_path, cli, monkeypatch):
    survives_kills(grow, None, tmp_path, cli, monkeypatch)


def test_an_intake_with_a_replacement_and_an_edit_survives_kills(grow, write, demo_records, tmp_path, cli, monkeypatch):
    assert doomed(-1, *grow(tmp_path / "start"))[1] == 0
    write("incoming/new.jsonl", [*demo_records[48:], demo_records[0] | {"text": "The river bank was muddy."}])
    write("inventory.csv", (tmp_path / "inventory.csv").read_text().replace("crane_machine", "hoist"))
    survives_kills(grow, tmp_path / "start", tmp_path, cli, monkeypatch)


def test_forget_survives_kills(grow, tmp_path, cli, monkeypatch):
    assert cli(*grow(tmp_path / "start")).status == 0
    survives_kills(
        lambda run: ("forget", run, tmp_path / "incoming/1.jsonl"), tmp_path / "start", tmp_path, cli, monkeypatch
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_job_with_workers_is_stopped_in_a_round_and_holds_its_lock_no_longer(cli, grow, tmp_path, stop):
    command = [sys.executable, "-m", "sensegrow", *map(str, grow(run := tmp_path / "run")), "--workers", "2"]
    # A shell that runs the tests in the background makes its children ignore SIGINT.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "start_new_session": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **heed) as job:
        try:
            while job.poll() is None and not (run / "rounds/0002").exists():
                time.sleep(0.01)
            job.send_signal(signal.SIGSTOP)
            assert "another sensegrow is writing" in cli(*grow(run)).refusal()
            os.killpg(job.pid, stop)
            job.send_signal(signal.SIGCONT)
            _, errors = job.communicate(timeout=60)
        finally:
            job.kill()
    assert (job.returncode, "error: interrupted" in errors) == ((1, True) if stop == signal.SIGINT else (-stop, False))
    assert {row["round"] for row in read_labels(run)} == {1}
    assert [cli(*grow(each)).status for each in (run, tmp_path / "calm")] == [0, 0]
    assert read_labels(run) == read_labels(tmp_path / "calm")


def test_forget_and_tag_wait_their_turn_too(cli, demo_run, demo_data, tmp_path):
    with sole_writer(str(demo_run)), sole_writer(str(tmp_path / "out")):
        assert "is locked" in cli("forget", demo_run, demo_data / "corpus.jsonl").refusal()
        assert "is locked" in cli("tag", demo_data / "corpus.jsonl", "--out", tmp_path / "out").refusal()


needs_mounts = pytest.mark.skipif(
    subprocess.run("unshare -rm mount -t tmpfs none /tmp", shell=True, capture_output=True, check=False).returncode
    != 0,
    reason="this system lets no user mount a small disk",
)


@needs_mounts
def test_a_first_grow_onto_a_full_disk_goes_on_once_there_is_room(cli, grow, tmp_path):
    script = """
        disk=$1; shift
        mkdir "$disk" && mount -t tmpfs -o size=5m none "$disk"
        "$@"; echo "status $?"
        mount -o remount,size=1g "$disk" && "$@"; echo "status $?"; cp -r "$disk/run" "$disk-run"
    """
    command = "unshare", "-rm", "sh", "-c", script, "-", tmp_path / "disk", sys.executable, "-m", "sensegrow"
    arguments = *command, *grow(tmp_path / "disk/run"), "--quiet"
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=True)
    assert (done.stdout, "error: the disk is full" in done.stderr) == ("status 1\nstatus 0\n", True), done.stderr
    assert cli(*grow(tmp_path / "calm")).status == 0
    assert read_labels(tmp_path / "disk-run") == read_labels(tmp_path / "calm")


@needs_mounts
def test_a_full_disk_loses_nothing(cli, grow, tmp_path, write, demo_records):
    calm, full = tmp_path / "calm", tmp_path / "calm-full"
    assert cli(*grow(calm)).status == 0
    before, disk = read_labels(calm), tmp_path / "disk"
    write("incoming/new.jsonl", demo_records[48:])
    script = """
        calm=$1 disk=$2; shift 2
        mkdir "$disk" && mount -t tmpfs -o size=SIZE none "$disk" && cp -r "$calm" "$disk/run"
        cat /dev/zero > "$disk/filler" 2> /dev/null; truncate -s -100k "$disk/filler"
        "$@"; echo "status $?"; cp -r "$disk/run" "$calm-full"
    """.replace("SIZE", str(sum(path.stat().st_size for path in calm.rglob("*")) + 10**7))
    command = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        script,
        "-",
        calm,
        disk,
        sys.executable,
        "-m",
        "sensegrow",
        *grow(disk / "run"),
    ]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr.splitlines()[-1].startswith("error: the disk is full")) == ("status 1\n", True)
    assert read_labels(full) == before
    assert [cli(*grow(each)).status for each in (calm, full)] == [0, 0]
    assert read_labels(full) == read_labels(calm) != before


def test_paths_with_spaces_work_the_interpreters_too(demo_run, demo_data, tmp_path):
    (home := tmp_path / "my env's folder").symlink_to(sys.prefix)
    python = home / Path(sys.executable).relative_to(sys.prefix)
    corpus, out = shutil.copy(demo_data / "corpus.jsonl", tmp_path / "my text.jsonl"), tmp_path / "my tags"
    subprocess.run(
        [python, "-m", "sensegrow", "tag", "--run", demo_run, corpus, "--out", out, "--workers", "2"], check=True
    )
    assert len(read_labels(out)) == 87
