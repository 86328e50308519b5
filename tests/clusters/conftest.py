"""A Flink cluster of separate processes. `make test-flink` runs it in a network namespace that has only loopback.

Each worker pool has a mount namespace in which the temporary folders and the cache are empty and its own. So the
driver and the pools share the installed code and an S3 server, and nothing else.
"""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from sensegrow.bootstrap.core.machine import cache_folder

STORE = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
CONFIGURATION = """
jobmanager.rpc.address: localhost
jobmanager.rpc.port: {rpc}
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
taskmanager.host: localhost
rest.address: localhost
rest.bind-address: localhost
rest.port: {rest}
classloader.resolve-order: parent-first
io.tmp.dirs: {folder}
web.refresh-interval: 200
metrics.fetcher.update-interval: 200
heartbeat.interval: 250
heartbeat.timeout: 30000
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 3
restart-strategy.fixed-delay.delay: 1500 ms
taskmanager.numberOfTaskSlots: 1
taskmanager.cpu.cores: 1
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.task.heap.size: 512m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.network.min: 128m
taskmanager.memory.network.max: 128m
taskmanager.memory.managed.size: 256m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
"""
OPENED = ("java.lang", "java.util", "java.nio", "java.util.concurrent.atomic")
CLASSPATH = os.environ.get("FLINK_CLASSPATH", "")
RUNTIME = "org.apache.flink.runtime"


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return not probe.connect_ex((host, port))


def job_server_classes():
    """It uploads each jar of its class path with each job, for 15 s in all, so the libraries are kept off it."""
    jars = CLASSPATH.split(os.pathsep)
    own = [each for each in jars if re.match("(beam|flink)-(?!vendor|shaded|rpc-akka)", Path(each).name)]
    others = (each for each in jars if each not in own)
    return f"-Xbootclasspath/a:{os.pathsep.join(others)}", "-cp", os.pathsep.join(own)


class Cluster:
    def __init__(self, folder, stack, free_port, until):
        self.folder, self._stack, self._until = folder, stack, until
        self.rest, self.endpoint, self.pool_port = free_port(), free_port(), free_port()
        self.task_managers, self.pools = [], []
        (folder / "flink-conf.yaml").write_text(CONFIGURATION.format(rpc=free_port(), rest=self.rest, folder=folder))

    def start(self, name, *command, **variables):
        log = self._stack.enter_context((self.folder / f"{name}.log").open("a"))
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=os.environ | variables, cwd="/")
        self._stack.callback(self.kill, process)
        return process

    @staticmethod
    def kill(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()

    def _java(self, name, *arguments, classes=("-cp", CLASSPATH)):
        options = "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={self.folder}"
        options += ("-Dorg.slf4j.simpleLogger.showDateTime=true", "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss")
        opened = (f"--add-opens=java.base/{each}=ALL-UNNAMED" for each in OPENED)
        return self.start(name, "java", *options, *opened, *classes, *arguments)

    def start_flink(self):
        self._java("jobmanager", f"{RUNTIME}.entrypoint.StandaloneSessionClusterEntrypoint", "-c", self.folder)
        self._java(
            "jobserver",
            "org.apache.beam.runners.flink.FlinkJobServerDriver",
            *("--job-host=localhost", f"--job-port={self.endpoint}", "--artifact-port=0", "--expansion-port=0"),
            *(f"--flink-master=localhost:{self.rest}", f"--flink-conf-dir={self.folder}"),
            f"--artifacts-dir={self.folder}/artifacts",
            classes=job_server_classes(),
        )
        self.fill()
        self._until(lambda: listens(self.endpoint))

    def _start_node(self):
        """A TaskManager, and the pool that the name "pool" means to it alone."""
        host = f"127.0.0.{10 + (number := len(self.pools))}"
        checkout, python = Path(__file__).parents[2], Path(sys.executable)
        hidden = {self.folder.parent, cache_folder(), Path(tempfile.gettempdir())}
        hidden = [each for each in hidden if not (checkout.is_relative_to(each) or python.is_relative_to(each))]
        mounts = "".join(f"mount -t tmpfs none {shlex.quote(str(each))} && " for each in sorted(hidden, reverse=True))
        pool = python, Path(__file__).with_name("pool.py"), host, self.pool_port
        path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
        unshared = "unshare", "--map-root-user", "--mount", "sh", "-c", f'{mounts}exec "$@"', "sh"
        self.pools.append(self.start(f"pool-{number}", *unshared, *pool, PATH=path, SENSEGROW_NODE=str(number)))
        (hosts := self.folder / f"hosts-{number}").write_text(
            f"127.0.0.1 localhost {socket.gethostname()}\n{host} pool\n"
        )
        main = f"-Djdk.net.hosts.file={hosts}", f"{RUNTIME}.taskexecutor.TaskManagerRunner"
        self.task_managers.append(self._java(f"taskmanager-{number}", *main, "-c", self.folder))
        return host

    def fill(self):
        """Start TaskManagers until there are two, as a cluster's manager would."""
        alive = sum(each.poll() is None for each in self.task_managers)
        for host in [self._start_node() for _ in range(2 - alive)]:
            self._until(lambda host=host: listens(self.pool_port, host))
        self._until(lambda: self._registered() >= 2)

    def _registered(self):
        try:
            return self.ask("overview")["taskmanagers"]
        except urllib.error.URLError:  # it is still starting
            return 0

    def ask(self, route):
        with urllib.request.urlopen(f"http://localhost:{self.rest}/{route}") as answer:
            return json.load(answer)

    def jobs(self, title):
        return [each for each in self.ask("jobs/overview")["jobs"] if title in each["name"]]

    def options(self, environment="EXTERNAL", parallelism=2):
        return (
            *("--flink_master", f"localhost:{self.rest}", "--environment_cache_millis", 3000),
            *(
                "--runner",
                "PortableRunner",
                "--job_endpoint",
                f"localhost:{self.endpoint}",
                "--parallelism",
                parallelism,
            ),
            *("--environment_type", environment),
            *(("--environment_config", f"pool:{self.pool_port}") if environment == "EXTERNAL" else ()),
        )


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, free_port, until, model):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        pytest.skip("this system allows no mount namespaces")
    with contextlib.ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        cluster, port = Cluster(tmp_path_factory.mktemp("flink"), stack, free_port, until), free_port()
        for name, value in (STORE | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}).items():
            patch.setenv(name, value)
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        patch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
        cluster.start("s3", sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", port)
        cluster.start_flink()
        until(lambda: listens(port))
        yield cluster
