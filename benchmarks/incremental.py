"""What a scheduled job pays for one more file, as a share of a fresh run on all of them."""

import tempfile
from pathlib import Path

from benchmarks.harness import Bench, main, sensegrow
from benchmarks.sets import all_f1


def tenth_file(bench: Bench) -> None:
    corpus = sorted((bench.data / "wikipedia").iterdir())
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        fresh, nightly = Path(folder, "fresh"), Path(folder, "nightly")
        sensegrow("grow", *corpus[:-1], "--out", nightly)
        whole, added, idle = (sensegrow("grow", *corpus, "--out", run).seconds for run in (fresh, nightly, nightly))
        bench.figure("a fresh run on all the files, seconds", whole)
        bench.figure("the last file added to a run of the others, seconds", added)
        bench.figure("    ratio", added / whole, most=0.25)
        bench.figure("the same command with nothing new, seconds", idle)
        bench.figure("ALL F1, fresh", f1 := all_f1(bench, "--run", fresh))
        bench.figure("ALL F1, with the last file added", all_f1(bench, "--run", nightly), f1 - 0.3, f1 + 0.3)


if __name__ == "__main__":
    main({"tenth_file": tenth_file}, __doc__)
