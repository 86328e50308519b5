"""A table in memory is readable by its user alone, and is not left behind when the call is terminated."""

import contextlib
import os
import signal
import stat
import subprocess
import sys
import uuid
from pathlib import Path

import pandas as pd
import pytest

import sensegrow
from sensegrow.bootstrap.core.machine import cache_folder

# The call stops for good once its table is on disk: where it first stores a part of a model.
PROGRAM = """
import sys, time, pandas, sensegrow
from sensegrow.bootstrap.storage import bundles

def wait(*_):
    print("waiting", flush=True)
    time.sleep(600)

bundles.store = bundles.store_file = wait
out, secret = sys.argv[1:]
frame = pandas.DataFrame({"text": [f"a crane {secret}", "a bird"], "label": ["a", "b"]})
"""
CALLS = {
    "corpus": "sensegrow.grow(frame, out, words=['crane'])",
    "training table": "sensegrow.train_sentences(frame, out, task='classify')",
    "estimator": "sensegrow.SentenceClassifier(encoder=False).fit(frame, frame['label'])",
}


def files_with(secret, folders):
    paths = (os.path.join(inner, name) for folder in folders for inner, _, names in os.walk(folder) for name in names)
    found = []
    for path in map(Path, paths):
        with contextlib.suppress(FileNotFoundError):  # it is being removed
            if secret.encode() in path.read_bytes():
                found.append(path)
    return found


def is_open_to_others(path, folders):
    """Whether neither the file nor a folder of ours above it keeps other users out."""
    ours = [parent for parent in path.parents if any(folder in parent.parents for folder in folders)]
    return all(place.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for place in (path, *ours))


@pytest.mark.parametrize(
    ("call", "how"),
    [("corpus", "SIGTERM"), ("corpus", "SIGKILL"), ("training table", "SIGKILL"), ("estimator", "SIGTERM")],
)
def test_the_text_is_private_and_is_not_left_behind(model, until, tmp_path, call, how):
    folders = tmp_path / "temporary", cache_folder() / "tables"
    folders[0].mkdir()
    secret = uuid.uuid4().hex
    command = [sys.executable, "-c", PROGRAM + CALLS[call], tmp_path / "run", secret]
    environment = os.environ | {"TMPDIR": str(folders[0])}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, umask=0, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            paths = files_with(secret, folders)
            readable = [path for path in paths if is_open_to_others(path, folders)]
        finally:
            os.killpg(process.pid, signal.Signals[how])
    assert process.returncode == -signal.Signals[how]
    assert paths
    assert readable == []
    if how == "SIGKILL":
        until(lambda: not files_with(secret, folders), seconds=20)
    assert files_with(secret, folders) == []


def test_a_program_keeps_its_own_handler(model, tmp_path):
    def handler(*_):
        raise AssertionError("no signal is sent")

    table = pd.DataFrame({"text": ["a crane", "a bird"], "label": ["a", "b"]})
    for own in handler, signal.SIG_DFL:
        before = signal.signal(signal.SIGTERM, own)
        sensegrow.train_sentences(table, tmp_path / "model", task="classify")
        assert signal.signal(signal.SIGTERM, before) is own
