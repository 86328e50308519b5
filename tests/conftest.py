import contextlib
import gc
import io
import json
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import settings

import sensegrow
from sensegrow import cli as command_line
from sensegrow.bootstrap.evidence.model_parts import WORDNET
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.rules import load_tagger

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As on the command line: the collector need not go through all that was imported, again and again."""
    gc.freeze()
    gc.set_threshold(100_000)


@dataclass
class Result:
    status: int
    out: str
    err: str

    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refusal(self):
        """The one line that a user's mistake gets."""
        assert self.status == 2, self.err
        assert self.out == ""
        assert "Traceback" not in self.err
        last = self.err.splitlines()[-1]
        assert last.startswith("error: ")
        return last


@pytest.fixture(scope="session")
def model():
    return dictionary_model()


@pytest.fixture(scope="session")
def wordnet(model):
    return model.load(WORDNET)


@pytest.fixture(scope="session")
def tagger(model):
    return load_tagger(model)


@pytest.fixture(scope="session")
def cli(model):
    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = command_line.run([str(argument) for argument in arguments])
        return Result(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def demo_data():
    return Path(sensegrow.__file__).parent / "demo_data"


@pytest.fixture(scope="session")
def demo_records(demo_data):
    return [json.loads(line) for line in (demo_data / "corpus.jsonl").read_text().splitlines()]


@pytest.fixture(scope="session")
def demo_run(cli, tmp_path_factory):
    """Shared: tests that change a run copy it first."""
    folder = tmp_path_factory.mktemp("demo") / "run"
    result = cli("demo", "--out", folder)
    assert result.status == 0, result.err
    return folder


@pytest.fixture(scope="session")
def examples_corpus(wordnet, tmp_path_factory):
    """A corpus of many words, large enough for vectors of its own: WordNet's examples, in three files."""
    folder, sentences = tmp_path_factory.mktemp("corpus"), wordnet.examples.flatten().to_pylist()[::3]
    for part in range(3):
        own = sentences[part::3]
        records = ({"id": f"{part}-{at}", "text": ". ".join(own[at : at + 5])} for at in range(0, len(own), 5))
        (folder / f"{part}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


@pytest.fixture
def grow_demo(cli, demo_data, tmp_path):
    """Grow the demo's corpus into `tmp_path / out`, for the demo's inventory unless another is given."""

    def grow(*options, out="run", corpus=(demo_data / "corpus.jsonl",), inventory=demo_data / "inventory.csv"):
        return cli("grow", *corpus, "--out", tmp_path / out, *["--inventory", inventory] * bool(inventory), *options)

    return grow


@pytest.fixture
def labels(tmp_path):
    """The rows of a folder under `tmp_path`, by id."""
    return lambda out="run": pq.read_table(tmp_path / out / "labels").sort_by("id").to_pylist()


@pytest.fixture
def manifest(tmp_path):
    return lambda out="run": json.loads((tmp_path / out / "manifest.json").read_text())


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def benchmark_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public benchmark data is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and give its value. The limit only keeps a failure from hanging."""

    def until(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.03)
        return value

    return until


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


@dataclass
class Background:
    process: psutil.Popen
    log: Path

    @property
    def err(self):
        return self.log.read_text()

    def alive(self):
        assert self.process.poll() is None, self.err
        return True

    def stop(self, how=signal.SIGTERM):
        family = self.process.children(recursive=True)
        self.process.send_signal(how)
        out, _ = self.process.communicate(timeout=120)
        for each in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                while each.status() != psutil.STATUS_ZOMBIE:
                    with contextlib.suppress(psutil.TimeoutExpired):
                        each.wait(0.1)
        return Result(self.process.returncode, out, self.err)


@pytest.fixture
def background(model, tmp_path):
    """Start the command line as a process, after some lines of Python."""
    started = []

    def start(*arguments, prelude="", **options):
        code = f"{prelude}\nfrom sensegrow.cli import main\nmain()"
        with (log := tmp_path / f".log-{len(started)}").open("w") as errors:
            command = [sys.executable, "-c", code, *map(str, arguments)]
            process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, **options)
        started.append(process)
        return Background(process, log)

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
            process.communicate()


@pytest.fixture(scope="session")
def hostile_run(cli, demo_data, demo_records, tmp_path_factory):
    """Shared. Every sentence has markup, a formula, an escape code and an emoji before its word."""
    folder = tmp_path_factory.mktemp("hostile")
    attack = "=1+1 🏦 \x1b[2J </script><img src=x onerror='window.attacked=1'> & "
    records = [
        each | {"id": f"@{each['id']}", "text": attack + each["text"].replace(". ", "; ")} for each in demo_records
    ]
    (folder / "a.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    result = cli(
        "grow", folder / "a.jsonl", "--inventory", demo_data / "inventory.csv", "--out", folder / "run", "--rounds", 2
    )
    assert result.status == 0, result.err
    return folder / "run"


@dataclass
class Served:
    """A running `review`, as its page sees it."""

    job: Background
    address: str

    def ask(self, path, action=None):
        """The status of the answer, and its body."""
        root, query = self.address.split("/?")
        body = action and json.dumps(action).encode()
        url = f"{root}{path}{'&' if '?' in path else '?'}{query}"
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            is_json = response.headers.get_content_type() == "application/json"
            return response.status, json.load(response) if is_json else response.read().decode()

    def get(self, path):
        status, answer = self.ask(path)
        assert status == 200, answer
        return answer

    def act(self, action, **fields):
        status, view = self.ask("/state", {"action": action, **fields})
        assert status == 200, view
        return view

    def decide(self, choose=lambda view: view["item"]["sense"]):
        """Answer the question, and give its item and the answer."""
        view = self.get("/state")
        self.act("decide", id=view["item"]["id"], sense=(sense := choose(view)))
        return view["item"], sense


@pytest.fixture
def review(background):
    """Start `review`, and give the job and its address."""

    def start(run, *options):
        job = background("review", run, *options)
        line = job.process.stdout.readline()
        assert line.startswith("Open http://127.0.0.1:"), job.err
        return job, line.split()[1]

    return start


@pytest.fixture
def served():
    """The page of a job that has been started, such as `audit`."""
    return lambda job: Served(job, job.process.stdout.readline().split()[1])


@pytest.fixture
def serve(review):
    return lambda run, *options: Served(*review(run, *options))


@pytest.fixture(scope="session")
def text_in():
    """All that can be read out of a folder's files, by file. WordNet and the word vectors are passed over."""

    def content(path):
        if path.suffix == ".parquet":
            return str(pq.read_table(path).to_pylist())
        raw = path.read_bytes()
        if not raw.startswith(b"ARROW1"):
            return raw.decode(errors="replace")
        table = pa.ipc.open_file(raw).read_all()
        return str([column.to_pylist() for column in table.columns if "string" in str(column.type)])

    def read(folder):
        paths = (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size < 2_000_000)
        return {str(path.relative_to(folder)): content(path) for path in paths}

    return read


@pytest.fixture
def stream_until(cli):
    """Run `stream` in this process until a condition holds."""

    def run(condition, *arguments):
        ended = threading.Event()

        def watch():
            deadline = time.monotonic() + 240
            while not ended.wait(0.05):
                with contextlib.suppress(OSError, sensegrow.SensegrowError):  # the stream is changing the files
                    if time.monotonic() > deadline or (signal.getsignal(signal.SIGTERM) != before and condition()):
                        return signal.raise_signal(signal.SIGTERM)

        before = signal.getsignal(signal.SIGTERM)
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            result = cli("stream", *arguments, "--poll", 0.05, "--workers", 1)
        finally:
            ended.set()
            watcher.join()
        assert result.status == 0, result.err
        assert condition()

    return run
