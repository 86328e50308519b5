"""What any run's folder tells, whether it labels words or whole texts."""

import pyarrow as pa

from sensegrow.api import display
from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.run.folder import despite_commits, label_files, open_run
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.text.shards import read_parquet

_SPOTS_SHOWN = 10


def labels_of(path: str | None) -> pa.Table:
    if path is None:
        raise InputError("WordNet's seed model has no labels; load a run")
    return despite_commits(path, lambda: pa.concat_tables(map(read_parquet, label_files(open_run(path)))))


def weak_spots_of(path: str | None) -> list[WeakSpot]:
    return [] if path is None else list(open_run(path).findings.weak_spots)


def summary_html(path: str) -> str:
    run = open_run(path)
    if not run.published:
        return display.note(f"{path}: a model with no labels")
    figures = run.published.figures
    spots = run.findings.weak_spots
    facts = [
        ("read", amount(run.read.documents, "document")),
        ("rows", f"{figures.rows:,}, machine-made but for seeds and reviews"),
        (f"{task_of(run).label_plural} with rows", f"{figures.senses:,}"),
        ("mean confidence", f"{figures.mean_confidence:.2f}"),
        ("round", run.published.round),
    ]
    rows = [(spot.word, spot.problem, spot.next_step) for spot in spots[:_SPOTS_SHOWN]]
    more = display.note(f"weak_spots() has all {len(spots):,}.") if len(spots) > _SPOTS_SHOWN else ""
    weak = display.table(["word", "weak spot", "next step"], rows) + more if spots else ""
    return display.table(["run", path], facts) + weak
