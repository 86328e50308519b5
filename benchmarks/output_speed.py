"""The speed of `report` and `export` on a run of all words, against the release. Times are of whole commands."""

import filecmp
import tempfile
from pathlib import Path

from benchmarks.harness import CHECKOUT, Bench, main, python, sensegrow
from benchmarks.sets import grow_all_words
from sensegrow.bootstrap.run.folder import open_run


def _release_run(bench: Bench) -> Path:
    run = bench.work / "all-words-release"
    if not run.exists():
        sensegrow("grow", bench.data / "wikipedia", "--out", run, code=bench.code_of())
    return run


def report_and_export(bench: Bench) -> None:
    """Each version reads the run that it grew."""
    release = bench.code_of()
    python("-m", "compileall", "-q", *(CHECKOUT / top for top in ("sensegrow", "bootstrap", "rules", "transforms")))
    old_run = _release_run(bench)
    run = grow_all_words(bench)
    bench.figure("rows in labels/, of all words on Wikipedia", open_run(str(run)).published_rows)
    bench.figure("    in the release's run", open_run(str(old_run)).published_rows)
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        scratch = Path(folder)
        sensegrow("report", run, "--words", "bank", "--out", scratch / "warm.html")  # compiles the kernels
        for ending, command, *options in (("html", "report"), ("jsonl", "export", "--format", "jsonl")):
            old = sensegrow(command, old_run, *options, "--out", scratch / f"old.{ending}", code=release)
            new = sensegrow(command, run, *options, "--out", scratch / f"new.{ending}")
            bench.figure(f"{' '.join([command, *options])}, seconds", new.seconds)
            bench.figure("    the release, seconds", old.seconds)
            bench.figure("    times as fast", old.seconds / new.seconds, least=2)
        sensegrow("export", old_run, "--format", "jsonl", "--out", scratch / "again.jsonl")
        is_same = filecmp.cmp(scratch / "old.jsonl", scratch / "again.jsonl", shallow=False)
        bench.figure("    gives the release's bytes for the release's run", int(is_same), least=1)


if __name__ == "__main__":
    main({"report_and_export": report_and_export}, __doc__)
