"""Dataflow's job graphs, by dry run. `make test-dataflow` runs this with no network."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from apache_beam.portability.api import beam_runner_api_pb2 as graph

from sensegrow.bootstrap.core.settings import Settings
from sensegrow.transforms.jobs.dry_run import dry_run
from sensegrow.transforms.runners.clusters import build_wheel
from sensegrow.transforms.runners.runner import Runner

ROOT = Path(__file__).parents[2]
REQUIRED = {"--project": "my-project", "--region": "europe-west1", "--temp_location": "gs://my-bucket/temp"}
COMMANDS = {
    "grow": ["grow", "gs://my-bucket/text", "--out", "gs://my-bucket/run"],
    "tag": ["tag", "gs://my-bucket/text", "--run", "gs://my-bucket/run", "--out", "gs://my-bucket/out"],
    "stream": ["stream", "--watch", "gs://my-bucket/text", "--run", "gs://my-bucket/run"],
}


@pytest.fixture(autouse=True)
def no_store(monkeypatch):
    monkeypatch.setattr(
        "sensegrow.bootstrap.storage.files.open_bucket", lambda *where: pytest.fail(f"it opened {where}")
    )


def options(given=REQUIRED):
    return ["--runner", "DataflowRunner", "--dry_run", "true", *(f"{name}={value}" for name, value in given.items())]


@pytest.mark.parametrize(("command", "title"), [("grow", "Round 1"), ("tag", "Tagging"), ("stream", "Streaming")])
def test_the_job_graphs(cli, command, title):
    result = cli(*COMMANDS[command], *options())
    assert (result.status, f"{title}: a valid job" in result.out) == (0, True), result.err
    settings = Settings(encoder="any", teacher="any.py")
    jobs = dry_run(command, ["gs://my-bucket/text"], "gs://my-bucket/run", settings, Runner(options()))
    assert len({job.proto.name for job in jobs.values()}) == len(jobs)
    for name, job in jobs.items():
        parts = job.proto_pipeline.components
        unbounded = any(each.is_bounded == graph.IsBounded.UNBOUNDED for each in parts.pcollections.values())
        assert unbounded == (job.proto.type_.name == "JOB_TYPE_STREAMING") == (name == "Streaming")
        for environment in parts.environments.values():
            assert any(b"sensegrow-" in each.role_payload for each in environment.dependencies)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", REQUIRED)
def test_a_missing_option_is_named_before_any_work(cli, command, name):
    given = {other: value for other, value in REQUIRED.items() if other != name}
    without_dry_run = [each for each in options(given) if each not in ("--dry_run", "true")]
    assert f"needs {name}," in cli(*COMMANDS[command], *without_dry_run).refusal()


def test_other_mistakes(cli, tmp_path):
    assert (
        "must be a folder in a bucket"
        in cli(*COMMANDS["grow"], *options(REQUIRED | {"--temp_location": "/tmp"})).refusal()
    )
    assert "Project ID" in cli(*COMMANDS["grow"], *options(REQUIRED | {"--project": "My Project"})).refusal()
    assert "cannot reach it" in cli("grow", "gs://my-bucket/text", "--out", tmp_path / "run", *options()).refusal()
    assert "cannot reach it" in cli("tag", tmp_path, "--out", "gs://my-bucket/out", *options()).refusal()
    assert list(tmp_path.iterdir()) == []


def test_the_documented_commands(cli):
    block = re.search(r"```sh\n(DATAFLOW=.*?)```", (ROOT / "docs/clusters.md").read_text(), re.DOTALL)[1]
    setting, *lines = block.splitlines()
    for line in lines:
        words = shlex.split(line.replace("$DATAFLOW", setting.split('"')[1]), comments=True)
        assert "dry run" in cli(*words[1:], "--dry_run", "true").out
    assert len(lines) == 3


def test_the_shipped_wheel_installs_and_serves_a_worker(demo_run, tmp_path):
    wheel = build_wheel(str(tmp_path), with_requirements=True)
    about = zipfile.ZipFile(wheel).read(f"sensegrow-{metadata.version('sensegrow')}.dist-info/METADATA").decode()
    assert f"Requires-Dist: numpy=={metadata.version('numpy')}\n" in about
    assert "pytest" not in about
    install = "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", tmp_path / "site", wheel
    subprocess.run([sys.executable, *install], check=True)
    shutil.copytree(demo_run, tmp_path / "run")
    worker = "from sensegrow.rules import serving; serving.Follower('../run').latest(); print(serving.__file__)"
    done = subprocess.run(
        [sys.executable, "-c", worker], cwd=tmp_path / "site", capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith(str(tmp_path / "site"))


def test_the_dockerfile_has_the_pinned_beam_and_all_that_a_build_needs(tmp_path):
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert f"apache-beam=={re.search('ARG BEAM=(.*)', dockerfile)[1]}\n" in (ROOT / "constraints.txt").read_text()
    copied = {name for line in re.findall("COPY (.*) /opt", dockerfile) for name in line.split()}
    assert copied == {
        "pyproject.toml",
        "constraints.txt",
        "README.md",
        "LICENSE",
        "sensegrow",
        *(path.resolve().name for path in (ROOT / "sensegrow").iterdir() if path.is_symlink()),
    }


def test_the_job_graphs_of_a_terminology(cli):
    result = cli(*COMMANDS["grow"], "--terms", "hp.obo", "--encoder", "any", *options())
    assert result.status == 0, result.err
    assert all(f"{title}: a valid job" in result.out for title in ("Finding phrases", "Finding names", "Round 1"))
