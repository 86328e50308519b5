"""The command line, with meters on its driver: `python -m benchmarks.metered RESULT SHARD_CHARACTERS COMMAND...`."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sensegrow import cli
from sensegrow.bootstrap.corpus import batches
from sensegrow.bootstrap.storage.disk import Disk
from sensegrow.transforms.runners.runner import Build, Runner

_REQUESTS = ("entry", "entries", "open", "read_at", "write", "copy", "remove", "clear")  # `read` calls `open`


def _peak_bytes() -> int:
    """`getrusage` would give the parent's peak, if that is higher."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def main(result: str, shard_characters: str, *command: str) -> int:
    requests, graphs, submit = Counter[str](), [0], Runner.submit

    def counted(name: str, request: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            requests[name] += 1
            return request(*arguments)

        return call

    def weighed(runner: Runner, title: str, build: Build, *rest: Any) -> Any:
        def build_and_weigh(pipeline: Any) -> None:
            build(pipeline)
            graphs.append(pipeline.to_runner_api().ByteSize())

        return submit(runner, title, build_and_weigh, *rest)

    for name in _REQUESTS:
        setattr(Disk, name, counted(name, getattr(Disk, name)))
    setattr(Runner, "submit", weighed)  # noqa: B010
    batches.MIN_BATCH_CHARACTERS = batches.MAX_BATCH_CHARACTERS = int(shard_characters)
    status, peak = cli.run(command), _peak_bytes()
    Path(result).write_text(json.dumps({"graph": max(graphs), "memory": peak, "requests": requests.total()}))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
