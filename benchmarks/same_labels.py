"""Whether the working tree gives the labels that a commit gave: python -m benchmarks.same_labels DATA COMMIT

Run it at each step of a change that should alter no result. Five runs are grown by both versions, and must have the
same `(id, sense)`, with confidence within 1e-4. With `--work`, the commit's runs are kept for the next time.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.harness import CHECKOUT, Bench, sensegrow
from benchmarks.sets import ENCODER

_TOLERANCE = 1e-4


def _commands(data: Path) -> dict[str, list[object]]:
    def with_inventory(name: str) -> list[object]:
        return ["grow", data / name / "corpus.jsonl", "--inventory", data / name / "inventory.csv"]

    banking = data / "classes" / "banking"
    return {
        "four-words": with_inventory("four-words"),
        "acronyms": with_inventory("acronyms"),
        "banking": ["sentences", "grow", banking / "corpus.jsonl", "--classes", banking / "classes.csv", *ENCODER],
        "induced": ["induce", data / "coarse" / "corpus.jsonl", "--words", "apple,bass,crane"],
        "wikipedia": ["grow", min((data / "wikipedia").iterdir())],
    }


def _grow(code: Path, command: list[object], out: Path) -> float:
    """Make a run with the code in a folder. Gives the seconds that it took."""
    shutil.rmtree(out, ignore_errors=True)
    return sensegrow(*command, "--quiet", "--out", out, code=code).seconds


def _confidences(run: Path) -> dict[tuple[int, str], float]:
    """The confidence of each row, by its id and its sense or class."""
    table = pq.read_table(run / "labels")
    answer = "sense" if "sense" in table.column_names else "label"
    keys = zip(table["id"].to_pylist(), table[answer].to_pylist(), strict=True)
    return dict(zip(keys, table["confidence"].to_pylist(), strict=True))


def compare(bench: Bench, name: str, before: Path, after: Path) -> None:
    expected = _confidences(before)
    found = _confidences(after)
    gaps = [abs(expected[key] - found[key]) for key in expected.keys() & found.keys()]
    bench.figure(f"{name}: rows", len(expected), least=1)
    bench.figure("    rows that only one version has", len(expected.keys() ^ found.keys()), most=0)
    bench.figure("    the greatest change of confidence", max(gaps, default=0.0), most=_TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("commit", help="the commit to compare with")
    parser.add_argument("--work", type=Path, help="keep the runs in this folder")
    arguments = parser.parse_args()
    commit = subprocess.check_output(["git", "rev-parse", arguments.commit], cwd=CHECKOUT, text=True).strip()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data.resolve(), (arguments.work or Path(scratch)).resolve())
        earlier = bench.work / commit
        earlier.mkdir(parents=True, exist_ok=True)
        for name, command in _commands(bench.data).items():
            if not (earlier / f"{name}.done").exists():
                print(f"{name} at {commit[:7]}: {_grow(bench.code_of(commit), command, earlier / name):.1f} s")
                (earlier / f"{name}.done").touch()
            print(f"{name} now: {_grow(CHECKOUT, command, bench.work / name):.1f} s")
            compare(bench, name, earlier / name, bench.work / name)
    sys.exit(bool(bench.missed))


if __name__ == "__main__":
    main()
