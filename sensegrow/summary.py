"""A run's rounds, as people read them."""

from collections.abc import Iterator, Sequence

from bootstrap.storage import files
from bootstrap.storage.run import Round, Run
from bootstrap.votes import failure_message
from sensegrow import terminal

_STOPS = {
    "rounds": "Finished: all the rounds asked for are done.",
    "no_change": "Stopped early: the last round added no row and dropped none.",
    None: "Not finished: the same grow command goes on from here.",
}
_WORDS_NAMED = 10


def round_line(finished: Round) -> str:
    number, figures = finished.model.round, finished.figures
    done = f"{figures.rows:,} rows (+{figures.added:,}, -{figures.dropped:,})" if number else "the seed model is ready"
    dev = "" if finished.dev is None else f", {finished.dev:.1%} right on --dev"
    return f"Round {number}: {done}{dev}, in {finished.seconds:.1f} s"


def _cells(finished: Round) -> list[str]:
    figures = finished.figures
    counts = finished.model.round, figures.rows, figures.added, figures.dropped, figures.words, figures.senses
    dev = [] if finished.dev is None else [f"{finished.dev:.1%}"]
    return [*(f"{count:,}" for count in counts), f"{figures.mean_confidence:.3f}", *dev, f"{finished.seconds:.1f}"]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _WORDS_NAMED
    return ", ".join(names[:_WORDS_NAMED]) + (f", and {more:,} more in manifest.json" if more > 0 else "")


def _outcome(run: Run, folder: str) -> Iterator[str]:
    figures = run.rounds[run.labelled].figures
    yield f"{figures.rows:,} rows, from {figures.occurrences:,} occurrences, are in {files.join(folder, 'labels')}"
    rare = f"; {figures.not_first_sense:,} rows are not of WordNet's first sense" * (run.settings.inventory is None)
    yield f"{figures.senses_with_ten_rows:,} senses have ten or more rows{rare}"
    if withheld := run.findings.withheld:
        shares = [f"{each.word} {(each.names + each.no_fit) / each.occurrences:.0%}" for each in withheld]
        yield f"Often a name, or a use that WordNet lacks, and then left out: {_some(shares)}"
    if len(run.frozen) > _WORDS_NAMED:
        yield f"Frozen for drift: {_some([each.word for each in run.frozen])}"
    else:
        yield from (f"Frozen for drift in round {each.round}: {each.word}, where {each.why}" for each in run.frozen)
    if run.dev:
        yield f"Kept: the model of round {run.kept}, the best on --dev, and the labels of round {run.labelled}"


def show_rounds(run: Run, folder: str) -> None:
    if shown := [each for each in run.rounds if each.model.round or each.figures.rows or run.dev]:
        headers = [
            "round",
            "rows",
            "added",
            "dropped",
            "words",
            "senses",
            "confidence",
            *["dev"] * bool(run.dev),
            "seconds",
        ]
        terminal.show_table(headers, map(_cells, shown))
        for line in _outcome(run, folder):
            terminal.show(terminal.safe(line))
    terminal.show(_STOPS[run.stopped])


def warnings(run: Run) -> Iterator[str]:
    """What whoever grew the run must not miss."""
    yield from (failure_message(each.name, each.errors, each.error) for each in run.findings.rules if each.errors)
    best, last = run.rounds[run.kept], run.rounds[-1]
    if best is not last:
        yield (
            f"growing made things worse on --dev: {best.dev:.1%} in round {run.kept}, and {last.dev:.1%} in round "
            f"{last.model.round}; the model of round {run.kept} is kept"
        )
