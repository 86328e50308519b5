"""CPU seconds and bytes for each stage of the all-words job, in one process. docs/scale.md rests on these."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.harness import Bench, main
from sensegrow.bootstrap.core.settings import Settings
from sensegrow.bootstrap.corpus.ledger import LEDGER
from sensegrow.bootstrap.run import folder as run_folder
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.tagging.dictionaries import dictionary_model
from sensegrow.bootstrap.tasks.senses import retraining, round_zero, sharing
from sensegrow.bootstrap.tasks.senses.round import SenseRound
from sensegrow.transforms.jobs import preparing, tag
from sensegrow.transforms.jobs.grow import grow
from sensegrow.transforms.jobs.request import Request
from sensegrow.transforms.runners.runner import Runner
from sensegrow.transforms.tasks.senses import SenseWorkflow

_STAGES = {
    "prepare": (preparing.Preparer, "prepare"),
    "fit the vectors and seeds": (round_zero, "fit_seed_model"),
    "score": (SenseRound, "score"),
    "select": (SenseRound, "select"),
    "collect": (SenseRound, "collect"),
    "retrain": (retraining.Retrainer, "retrain"),
    "count what words share": (sharing, "count"),
    "fit it": (sharing, "share"),
}


def _megabytes(path: str | Path) -> float:
    return sum(each.stat().st_size for each in [Path(path), *Path(path).rglob("*")] if each.is_file()) / 1e6


def stages(bench: Bench) -> None:
    seconds, sizes, sweep = Counter[str](), dict[str, float](), run_folder.sweep
    dictionary_model()

    def timed(name: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            started = time.process_time()
            try:
                return work(*arguments)
            finally:
                seconds[name] += time.process_time() - started  # type: ignore[assignment]

        return call

    def measure_and_sweep(run: RunState, recorded: Collection[str] = ()) -> None:
        sizes.update({step: _megabytes(run.path("work", "step", step)) for step in ("candidates", "rows")})
        sweep(run, recorded)

    for name, (owner, attribute) in _STAGES.items():
        call = timed(name, work := getattr(owner, attribute))
        # With its old name, Beam finds it by that, and does not copy the counter.
        call.__module__, call.__qualname__, call.__name__ = work.__module__, work.__qualname__, attribute
        setattr(owner, attribute, call)
    corpus = [str(bench.data / "wikipedia")]
    with (
        tempfile.TemporaryDirectory(dir=bench.work) as folder,
        mock.patch.object(run_folder, "sweep", measure_and_sweep),
    ):
        started = time.process_time()
        run = grow(Request(corpus, f"{folder}/run"), SenseWorkflow(), Runner(workers=1)).run
        whole = time.process_time() - started
        for name, own in [*seconds.items(), ("the rest", whole - seconds.total())]:
            bench.figure(f"{name}, CPU seconds ({own / whole:.0%})", float(own))
        started = time.process_time()
        tag.tag(corpus, f"{folder}/out", run.model(), Settings(min_confidence=0), Runner(workers=1))
        bench.figure("tag, CPU seconds", time.process_time() - started)
        sizes |= {name: _megabytes(run.path(name)) for name in ("prepared", "labels", "rounds", "models")}
        sizes |= {
            "ledger": _megabytes(run.path("models", run.stored[LEDGER])),
            "tag's rows": _megabytes(f"{folder}/out"),
        }
        for name, size in {"text": run.characters / 1e6, **sizes}.items():
            bench.figure(f"{name}, MB", size)


if __name__ == "__main__":
    main({"stages": stages}, __doc__)
