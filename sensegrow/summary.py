"""A run's rounds, as people read them."""

from bootstrap.storage import files
from bootstrap.storage.run import Round, Run
from sensegrow import terminal

_STOPS = {
    "rounds": "Finished: all the rounds asked for are done.",
    "no_change": "Stopped early: the last round added no row and dropped none.",
    None: "Not finished: the same grow command goes on from here.",
}


def round_line(finished: Round) -> str:
    number, figures = finished.model.round, finished.figures
    done = f"{figures.rows:,} rows (+{figures.added:,}, -{figures.dropped:,})" if number else "the seed model is ready"
    return f"Round {number}: {done}, in {finished.seconds:.1f} s"


def _cells(finished: Round) -> list[str]:
    figures = finished.figures
    counts = finished.model.round, figures.rows, figures.added, figures.dropped, figures.words, figures.senses
    return [*(f"{count:,}" for count in counts), f"{figures.mean_confidence:.3f}", f"{finished.seconds:.1f}"]


def show_rounds(run: Run, folder: str) -> None:
    if len(run.rounds) > 1:
        headers = ["round", "rows", "added", "dropped", "words", "senses", "confidence", "seconds"]
        terminal.show_table(headers, map(_cells, run.rounds[1:]))
        figures = run.rounds[-1].figures
        terminal.show(
            f"{figures.rows:,} of {figures.occurrences:,} occurrences are labelled, in {files.join(folder, 'labels')}"
        )
    terminal.show(_STOPS[run.stopped])
