"""Run the command line as a user would, and print figures beside what they must reach."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
CHECKOUT = Path(__file__).resolve().parent.parent
RELEASE = "600c7ab"  # the commit that speed is compared with, where no other tool does the job


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int  # proportional set size, of all the processes together
    output: str
    processor_seconds: float = 0.0  # of all the cores together


def _of_each(process: psutil.Process, measure: Callable[[psutil.Process], T]) -> dict[int, T]:
    """The measure of the process and of each descendant that still lives, by process id."""
    found = {}
    with contextlib.suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                found[each.pid] = measure(each)
    return found


def memory(process: psutil.Process) -> int:
    return sum(_of_each(process, lambda each: each.memory_full_info().pss).values())


def _processor_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def python(*arguments: object, code: Path = CHECKOUT, watch_memory: bool = False) -> Measured:
    """Run Python in a new process that imports sensegrow from the folder `code`."""
    command = [sys.executable, "-P", *map(str, arguments)]
    taken: dict[int, float] = {}
    peak = 0
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, env=os.environ | {"PYTHONPATH": str(code)})
        while watch_memory and process.poll() is None:
            peak, taken = max(peak, memory(process)), taken | _of_each(process, _processor_seconds)
            time.sleep(0.25)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Measured(seconds, peak, output.read(), sum(taken.values()))


def sensegrow(*arguments: object, code: Path = CHECKOUT, watch_memory: bool = False) -> Measured:
    """Run the command line of the working tree, or of the version in the folder `code`."""
    return python("-m", "sensegrow", *arguments, code=code, watch_memory=watch_memory)


def evaluate(*arguments: object) -> dict[str, Any]:
    return json.loads(sensegrow("evaluate", *arguments, "--json").output)


@dataclass
class Bench:
    data: Path
    work: Path
    missed: list[str] = field(default_factory=list)

    def figure(self, name: str, value: float, least: float | None = None, most: float | None = None) -> None:
        met = (least is None or value >= least) and (most is None or value <= most)
        bounds = [f"{sign} {bound:.5g}" for sign, bound in ((">=", least), ("<=", most)) if bound is not None]
        verdict = f"  {'met' if met else 'MISSED'}: {' and '.join(bounds)}" if bounds else ""
        digits = "d" if isinstance(value, int) else ".3f" if abs(value) < 0.1 else ".2f"
        print(f"{name:<66}{value:>14,{digits}}{verdict}", flush=True)
        self.missed += [] if met else [name]

    def code_of(self, commit: str = RELEASE) -> Path:
        """Return a folder with the files of a commit, ready to run: its WordNet is cached and its kernels compiled."""
        folder = self.work / f"code-{commit}"
        if not folder.exists():
            folder.mkdir()
            archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
            subprocess.run(["tar", "--extract"], input=archive, cwd=folder, check=True)
            python("-m", "compileall", "-q", folder)
            sensegrow("demo", code=folder)
        return folder

    def cost(self, name: str, measured: Measured) -> None:
        times = f"{measured.seconds:,.0f} s, {measured.processor_seconds:,.0f} s of processor time"
        print(f"    ({name}: {times}, {measured.peak_bytes / 1e9:.1f} GB)", flush=True)

    def costed(self, name: str, *command: object) -> Path:
        """Make a run of this name, and print the time and the memory that it took."""
        self.cost(name, sensegrow(*command, "--out", self.work / name, watch_memory=True))
        return self.work / name


def main(parts: Mapping[str, Callable[[Bench], None]], description: str | None) -> None:
    """Exit with status 1 if a required figure is missed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--work", type=Path, help="keep the runs in this folder")
    arguments = parser.parse_args()
    sensegrow("senses", "bank")  # WordNet is cached before any clock starts
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.work or Path(scratch))
        bench.work.mkdir(parents=True, exist_ok=True)
        for name in arguments.only:
            parts[name](bench)
    sys.exit(bool(bench.missed))
