"""What must stay flat with ten times the shards, or the records: the job graph, the driver's memory, the requests."""

import gzip
import json
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import Bench, main
from sensegrow.bootstrap.run.folder import open_run

_SMALL_SHARD, _FEW_SHARDS = 50_000, 12  # characters
_FEW_RECORDS, _RECORDS_OF_A_FILE = 200_000, 50_000
_MOST = {"graph": 1.2, "memory": 1.5, "requests": 1.2}
_NAMES = {"graph": "largest job graph, bytes", "memory": "driver's peak memory", "requests": "requests for each shard"}


def _words(bench: Bench) -> list[str]:
    with gzip.open(min((bench.data / "wikipedia").iterdir()), "rt", encoding="utf-8") as lines:
        return [word for line in lines if not line.startswith("<") for word in line.split()]


def _metered(shard: int, workers: int, *command: object) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("r") as result:
        arguments = map(str, (result.name, shard, *command, "--workers", workers))
        subprocess.run([sys.executable, "-m", "benchmarks.metered", *arguments], check=True, stdout=subprocess.DEVNULL)
        return dict(json.load(result))


def _measure(folder: Path, shard: int, *options: object) -> dict[str, dict[str, float]]:
    """With two workers the driver does none of their work. With one, all the requests are its own."""
    measured = {}
    for name, own in (("grow", options), ("tag", ("--run", folder / "grow-1"))):
        one, two = (
            _metered(shard, each, name, folder / "text", "--out", folder / f"{name}-{each}", *own) for each in (1, 2)
        )
        measured[name] = two | {"requests": one["requests"] / len(open_run(str(folder / "grow-1")).shards)}
    return measured


def _compare(bench: Bench, few: dict[str, dict[str, float]], many: dict[str, dict[str, float]]) -> None:
    for command, before in few.items():
        for what, most in _MOST.items():
            after = many[command][what]
            bench.figure(
                f"{command}: {_NAMES[what]}, {before[what]:,.0f} to {after:,.0f}", after / before[what], most=most
            )


def shards(bench: Bench) -> None:
    """A file for each shard, grown over all words."""
    text, measured = " ".join(_words(bench)), []
    for count in (_FEW_SHARDS, 10 * _FEW_SHARDS):
        with tempfile.TemporaryDirectory(dir=bench.work) as folder:
            Path(folder, "text").mkdir()
            for number in range(count):
                Path(folder, "text", f"{number}.txt").write_text(text[number * _SMALL_SHARD :][: _SMALL_SHARD - 5000])
            measured.append(_measure(Path(folder), _SMALL_SHARD, "--rounds", 2))
    _compare(bench, *measured)


def records(bench: Bench) -> None:
    """Records of five words, each with an id."""
    words, measured = _words(bench), []
    for count in (_FEW_RECORDS, 10 * _FEW_RECORDS):
        with tempfile.TemporaryDirectory(dir=bench.work) as folder:
            Path(folder, "text").mkdir()
            source = cycle(words)
            for first in range(0, count, _RECORDS_OF_A_FILE):
                own = ({"id": first + at, "text": " ".join(islice(source, 5))} for at in range(_RECORDS_OF_A_FILE))
                Path(folder, "text", f"{first}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in own))
            measured.append(_measure(Path(folder), 3_000_000, "--words", "bank,line,play", "--rounds", 1))
    _compare(bench, *measured)


if __name__ == "__main__":
    main({each.__name__: each for each in (shards, records)}, __doc__)
