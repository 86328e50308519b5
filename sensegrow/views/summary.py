"""Sum up a run, and what its last command did, for the terminal and as JSON."""

import dataclasses
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sensegrow import terminal
from sensegrow.api.run_warnings import warnings
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.run.manifest import Intake, Round
from sensegrow.bootstrap.run.state import RunState
from sensegrow.terminal import format_share
from sensegrow.views.tasks import views_of, wordnet_coverage

_STOPS = {
    "rounds": "Finished: all the rounds asked for are done.",
    "no_change": "Stopped early: the last round added no row and dropped none.",
    "settled": "Stopped early: the last round changed hardly any row.",
    "labelled": "Finished: the model has read every text.",
    "no_new_text": "Finished: there was no new text to label.",
    None: "Not finished: the same command goes on from here.",
}
_WEAK_SPOTS_SHOWN = 15
_LEFT_OUT_SHOWN = 5
_WARNINGS_SHOWN = 10


def show_outcome(run: RunState, intakes: Sequence[Intake], seen: Counts, folder: str, json: bool, quiet: bool) -> None:
    """Print the result of a command that grows a run, and then its warnings.

    `intakes` are the updates that the command made to the run, and `seen` counts the files that it did not need to
    read.
    """
    if json:
        terminal.show_json(_growth_json(run, intakes, seen))
    elif not quiet:
        show_growth(run, intakes, folder)
    if intakes:
        for warning in warnings(run):
            terminal.TerminalReporter().warn(warning)


def show_growth(run: RunState, intakes: Sequence[Intake], folder: str) -> None:
    """Print what these updates of a run read, the rounds that they ran, and a summary of the resulting labels."""
    if not intakes:
        terminal.show_line(f"Nothing new: {folder} is up to date, with {amount(run.published_rows, 'row')}.")
        return
    for intake in intakes:
        skipped = _skipped_line(intake.read)
        terminal.show(f"Read: {_read_line(intake.read)}" + (f". Skipped: {skipped}" if skipped else ""))
        show_left_out(intake.read)
        if intake.edited:
            terminal.show(views_of(run).edit_line(intake))
        taught = _teaching_line(intake)
        if taught:
            terminal.show(f"Teacher: {taught}")
    _show_rounds(run, folder, intakes[0].first_round, _WEAK_SPOTS_SHOWN)


def _growth_json(run: RunState, intakes: Sequence[Intake], seen: Counts) -> dict[str, Any]:
    read = dataclasses.asdict(sum((intake.read for intake in intakes), seen))
    return {
        "run": run.folder,
        "changed": bool(intakes),
        "rows": run.published_rows,
        "admitted": sum(intake.admitted for intake in intakes),
        "dropped": sum(intake.dropped for intake in intakes),
        "round": run.kept.round if run.kept else None,
        "rounds_run": len(run.rounds[intakes[0].first_round :]) if intakes else 0,
        "changed_words": sum(intake.changed_words for intake in intakes),
        "wordnet_coverage": wordnet_coverage(run),
        "stopped": run.stopped if intakes else None,
        **{name: value for name, value in read.items() if name not in ("fields_seen", "unopened")},
        "teacher": next((dataclasses.asdict(intake.teacher) for intake in reversed(intakes) if intake.teacher), None),
        "weak_spots": [dataclasses.asdict(spot) for spot in run.findings.weak_spots],
        "warnings": read["warnings"] + list(warnings(run) if intakes else ()),
    } | views_of(run).outcome_json(run)


def show_status(run: RunState, folder: str, activity: Mapping[str, str], audits: Sequence[str]) -> None:
    """Print the output of `sensegrow status`: what a run has read, its settings and its latest rounds.

    `activity` has the text of the lines "steps left", "streamed" and "reviewed", and `audits` a line for each audit.
    """
    settings = run.settings
    read = run.read
    intakes = run.intakes
    origins = run.published.figures.origins if run.published else {}
    duplicate_files = len(run.inputs) - len({file.sha256 for file in run.inputs})
    limit = f", of at most {settings.max_prepared}" if settings.max_prepared else ""
    lines = {
        "intakes": f"{len(intakes):,}, the last at {intakes[-1].started}" if intakes else "",
        "steps left": activity["steps left"],
        "read": _read_line(read),
        "skipped": _skipped_line(dataclasses.replace(read, known_files=duplicate_files)),
        "removed": counted(
            replaced_documents=read.replaced_documents, forgotten_files=sum(len(intake.forgotten) for intake in intakes)
        ),
        "rows": counted(
            admitted=sum(intake.admitted for intake in intakes), dropped=sum(intake.dropped for intake in intakes)
        ),
        "streamed": activity["streamed"],
        "reviewed": activity["reviewed"],
        "decided by": ", ".join(f"{origin} {count:,}" for origin, count in origins.items()),
        "prepared": f"{sum(shard.size for shard in run.shards) / 1e6:,.1f} MB{limit}",
        **dict.fromkeys(("senses", "words", "method"), ""),  # the task's lines go here
        "ids": "a record replaces the earlier ones with its id" if settings.replace_by_id else "",
        "seeds": settings.seeds,
        "rules": ", ".join(settings.rules),
        "aligned": " and ".join(settings.aligned),
        "encoder": settings.encoder,
        "teacher": settings.teacher,
        "taught": next(filter(None, map(_teaching_line, reversed(intakes))), ""),
        **views_of(run).status_lines(run),
    }
    if run.exported:  # it keeps no other setting
        lines = {"words": lines["words"]}
    for name, value in [
        *lines.items(),
        *(("audit", audit) for audit in audits),
        *(("warning", warning) for warning in read.warnings[:_WARNINGS_SHOWN]),
    ]:
        if value:
            terminal.show_line(f"{name:<11} {value}")
    if run.exported:
        terminal.show("\nThis is an exported model: it tags, and has no labels.")
        return
    terminal.show()
    starts = [intake.first_round for intake in intakes if intake.first_round < len(run.rounds)]
    _show_rounds(run, folder, max(starts, default=1))


def show_left_out(counts: Counts) -> None:
    """Print the files that lost the greatest shares of their text for not being prose, and the total."""
    shown = counts.left_out[:_LEFT_OUT_SHOWN]
    for file in shown:
        terminal.show_line(f"Left out as no prose: {file}")
    more = counts.left_out_files - len(shown)
    if more:
        total = amount(counts.left_out_characters, "character")
        terminal.show_line(f"  and no greater a share of {amount(more, 'more file')}: {total} in all")


def counted(**counts: int) -> str:
    """Format counts as a line such as "files 3, documents 1,200", leaving out the zeros."""
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count)


def _read_line(counts: Counts) -> str:
    return counted(files=counts.files, documents=counts.documents, characters=counts.characters) or "nothing"


def _skipped_line(counts: Counts) -> str:
    return counted(
        known_files=counts.known_files,
        known_documents=counts.known_documents,
        files_with_no_text=counts.skipped_files,
        unreadable_places=counts.lost,
    )


def _teaching_line(intake: Intake) -> str:
    """Return a line on how much the encoder read and the teacher answered in one update of a run, or ""."""
    parts = [f"the encoder read {amount(intake.encoded, 'occurrence')}"] if intake.encoded else []
    taught = intake.teacher
    if taught and taught.asked:
        answered = taught.asked - taught.unknown - taught.failed
        parts.append(counted(questions=taught.asked, answered=answered, not_known=taught.unknown, failed=taught.failed))
        if taught.none_of_them:
            parts.append(f'{amount_is(taught.none_of_them, "answer")} "none of them"')
        if taught.reliability is not None:
            parts.append(f"an estimated {taught.reliability:.0%} of the answers are right")
    return "; ".join(parts)


def _show_rounds(run: RunState, folder: str, first: int, limit: int | None = None) -> None:
    """Print a table of a run's rounds from `first` on, a summary of its labels, and why it stopped.

    At most `limit` classes, and `limit` weak spots (words or senses with poor labels), are listed.
    """
    rounds = list(run.rounds[first:])
    if first == 1 and run.rounds and (run.rounds[0].figures.rows or run.rounds[0].dev is not None):
        rounds.insert(0, run.rounds[0])  # round 0 goes with the first intake, if it has rows or a score
    if rounds:
        rows = [_round_cells(run, record) for record in rounds]
        terminal.show_table(list(rows[0]), (list(row.values()) for row in rows))
    _show_classes(run, limit)
    if run.published:
        for line in [*views_of(run).outcome_lines(run, run.published, folder), *_weak_spot_lines(run, folder, limit)]:
            terminal.show_line(line)
    terminal.show(_STOPS[run.stopped])


def _round_cells(run: RunState, record: Round) -> dict[str, str]:
    figures = record.figures
    counts = {"round": record.round, "rows": figures.rows, "added": figures.added, "dropped": figures.dropped}
    counts |= views_of(run).label_counts(figures)
    cells = {header: f"{count:,}" for header, count in counts.items()}
    cells["confidence"] = f"{figures.mean_confidence:.3f}"
    if run.settings.dev is not None:
        cells["dev"] = format_share(record.dev)
    cells["seconds"] = f"{record.seconds:.1f}"
    return cells


def _show_classes(run: RunState, limit: int | None) -> None:
    """Print the run's classes, if it has any, from the lowest estimated precision up."""
    classes = sorted(run.findings.classes, key=lambda label: label.precision or 0)
    if not classes:
        return
    terminal.show()
    cells = (
        [label.label, f"{label.rows:,}", f"{label.texts:,}", format_share(label.precision, 0)]
        for label in classes[:limit]
    )
    terminal.show_table(["class", "rows", "texts in all", "estimated precision of those"], cells)
    terminal.show(f"and {len(classes) - limit:,} more\n" if limit is not None and len(classes) > limit else "")


def _weak_spot_lines(run: RunState, folder: str, limit: int | None) -> Iterator[str]:
    spots = run.findings.weak_spots
    if not spots:
        return
    yield f"Weak spots: {counted(**Counter(spot.kind for spot in spots))}"
    for spot in spots[:limit]:
        estimate = "" if spot.precision is None else f" (estimated precision {spot.precision:.0%})"
        next_step = re.sub(r" RUN\b", lambda _: f" {shlex.quote(folder)}", spot.next_step, count=1)
        word = f"{spot.word}: " if spot.word else ""
        yield f"  {spot.kind:<9}  {word}{spot.problem}{estimate}; {next_step}"
    if limit is not None and len(spots) > limit:
        yield f'  and {len(spots) - limit:,} more; "sensegrow status {shlex.quote(folder)}" lists them all'
