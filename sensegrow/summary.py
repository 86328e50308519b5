"""What a run and its last command did, as people and scripts read it."""

import dataclasses
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sensegrow import terminal
from sensegrow.bootstrap.core.reporter import amount, amount_is
from sensegrow.bootstrap.corpus.batches import Counts
from sensegrow.bootstrap.evidence.model_parts import WORD_STATISTICS
from sensegrow.bootstrap.evidence.votes import failure_message
from sensegrow.bootstrap.rounds.selection import CAP_IN_KS
from sensegrow.bootstrap.run.findings import WeakSpot
from sensegrow.bootstrap.run.manifest import Intake, LabelSet, Round, TeacherReport
from sensegrow.bootstrap.run.sheet import SHEET
from sensegrow.bootstrap.run.state import RunState
from sensegrow.bootstrap.run.task import task_of
from sensegrow.bootstrap.storage import files
from sensegrow.rules.loading import BUILT_IN

_STOPS = {
    "rounds": "Finished: all the rounds asked for are done.",
    "no_change": "Stopped early: the last round added no row and dropped none.",
    "settled": "Stopped early: the last round changed hardly any row.",
    "no_new_text": "Finished: there was no new text to label.",
    None: "Not finished: the same command goes on from here.",
}
_WORDS_NAMED = 10
_WEAK_SPOTS_SHOWN = 15
_LEFT_OUT_SHOWN = 5
_POOR_TEACHER = 0.6


def _cells(finished: Round, with_dev: bool, with_words: bool) -> list[str]:
    figures = finished.figures
    counts = finished.round, figures.rows, figures.added, figures.dropped, *[figures.words] * with_words, figures.senses
    dev = ["-" if finished.dev is None else f"{finished.dev:.1%}"] if with_dev else []
    return [*(f"{count:,}" for count in counts), f"{figures.mean_confidence:.3f}", *dev, f"{finished.seconds:.1f}"]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _WORDS_NAMED
    return ", ".join(names[:_WORDS_NAMED]) + (f", and {more:,} more in manifest.json" if more > 0 else "")


def counted(**counts: int) -> str:
    """A line of counts, such as "files 3, documents 1,200". Zeros are left out."""
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count)


def read_line(counts: Counts) -> str:
    return counted(files=counts.files, documents=counts.documents, characters=counts.characters) or "nothing"


def skipped_line(counts: Counts) -> str:
    return counted(
        known_files=counts.known_files,
        known_documents=counts.known_documents,
        files_with_no_text=counts.skipped_files,
        unreadable_places=counts.lost,
    )


def left_out_lines(counts: Counts) -> list[str]:
    """What was left out on purpose: the files that lost the greatest shares of their text, and the total."""
    lines = [f"Left out as no prose: {file}" for file in counts.left_out[:_LEFT_OUT_SHOWN]]
    if more := counts.left_out_files - len(lines):
        total = amount(counts.left_out_characters, "character")
        lines.append(f"  and no greater a share of {amount(more, 'more file')}: {total} in all")
    return [terminal.safe(line) for line in lines]


def teaching_line(intake: Intake) -> str:
    """What the intake's teachers did; empty if it had none."""
    parts = [f"the encoder read {amount(intake.encoded, 'occurrence')}"] if intake.encoded else []
    taught = intake.teacher
    if taught and taught.asked:
        answered = taught.asked - taught.unknown - taught.failed
        parts.append(counted(questions=taught.asked, answered=answered, not_known=taught.unknown, failed=taught.failed))
        parts += (
            [] if taught.reliability is None else [f"an estimated {taught.reliability:.0%} of the answers are right"]
        )
    return "; ".join(parts)


def _teacher_warnings(taught: TeacherReport) -> Iterator[str]:
    if taught.failed:
        causes = "; ".join(f"{count:,} with {cause}" for cause, count in taught.causes.items())
        again = "the same command" if taught.failed == taught.asked else "an edit of its file or another budget"
        yield (
            f"the teacher failed on {taught.failed:,} of {amount(taught.asked, 'question')}: {causes}. "
            f"Once it is mended, {again} has it asked again"
        )
    if taught.reliability is not None and taught.reliability < _POOR_TEACHER:
        yield (
            f"the teacher's answers fit neither each other nor the model: about {taught.reliability:.0%} are right, "
            "so they count for little. Read some in the run's answers/, and mend its prompt or the definitions. "
            "Then delete answers/, or the old ones stand"
        )


def coverage(run: RunState) -> float | None:
    """For a wordnet that is not Princeton's, the share of the corpus's content words that it has."""
    return run.model().load(WORD_STATISTICS).coverage if run.kept and run.has_dictionary else None


def _unlisted(run: RunState, folder: str) -> Iterator[str]:
    """What fits none of the user's senses or classes."""
    withheld = run.findings.withheld
    kind = "class" if task_of(run).labels_texts else "sense"
    for word in withheld[:_WORDS_NAMED]:
        about = f": {', '.join(word.keywords)}" if word.keywords else ""
        yield f"About {word.share:.0%} of the {f'uses of {word.word}' if word.word else 'texts'} fit no {kind}{about}"
    if more := withheld[_WORDS_NAMED:]:
        yield f"So do some of {_some([word.word for word in more])}"
    if withheld:
        report = f'"sensegrow report {shlex.quote(folder)}" shows some'
        yield f"  They get no rows; {report}. Add a {kind} for them, or give --closed"


def _outcome(run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
    figures = published.figures
    yield f"{amount_is(figures.rows, 'row')} in {files.join(folder, 'labels')}"
    of_wordnet = run.settings.inventory is None and run.model().has_named_senses
    rare = f"; {amount_is(figures.not_first_sense, 'row')} not of WordNet's first sense" if of_wordnet else ""
    yield f"Senses with ten or more rows: {figures.senses_with_ten_rows:,}{rare}"
    covered = coverage(run)
    if covered is not None:
        yield f"The wordnet has {covered:.0%} of the corpus's content words, and may lack some of their senses"
    if run.settings.inventory is not None:
        yield from _unlisted(run, folder)
    elif withheld := run.findings.withheld:
        shares = [f"{each.word} {each.share:.0%}" for each in withheld]
        yield f"Often a name, or a use that WordNet lacks, and then left out: {_some(shares)}"
    if len(run.frozen) > _WORDS_NAMED:
        yield f"Frozen for drift: {_some([each.word for each in run.frozen])}"
    else:
        yield from (f"Frozen for drift in round {each.round}: {each.word}, where {each.why}" for each in run.frozen)
    if run.settings.dev and run.kept:
        yield f"Kept, as best on --dev: the model of round {run.kept.round}, the labels of round {run.findings.round}"


def weak_spot_line(spot: WeakSpot, folder: str) -> str:
    estimate = "" if spot.precision is None else f" (estimated precision {spot.precision:.0%})"
    next_step = re.sub(r" RUN\b", lambda _: f" {shlex.quote(folder)}", spot.next_step, count=1)
    word = f"{spot.word}: " if spot.word else ""
    return f"{spot.kind:<9}  {word}{spot.problem}{estimate}; {next_step}"


def _weak_spots(run: RunState, folder: str, most: int | None) -> Iterator[str]:
    if spots := run.findings.weak_spots:
        yield f"Weak spots: {counted(**Counter(spot.kind for spot in spots))}"
        yield from (f"  {weak_spot_line(spot, folder)}" for spot in spots[:most])
        if most is not None and len(spots) > most:
            yield f'  and {len(spots) - most:,} more; "sensegrow status {shlex.quote(folder)}" lists them all'


def _rounds_from(run: RunState, first: int) -> list[Round]:
    """The rounds to show. Round 0 goes with the first intake, if it has rows or a score."""
    round_zero = [each for each in run.rounds[:1] if first == 1 and (each.figures.rows or each.dev is not None)]
    return [*round_zero, *run.rounds[first:]]


def _show_classes(run: RunState, most: int | None) -> None:
    """The classes, the least reliable first."""
    classes = sorted(run.findings.classes, key=lambda each: each.precision or 0)
    if classes:
        terminal.show()
        cells = (
            [
                label.label,
                f"{label.rows:,}",
                f"{label.texts:,}",
                "-" if label.precision is None else f"{label.precision:.0%}",
            ]
            for label in classes[:most]
        )
        terminal.show_table(["class", "rows", "texts in all", "estimated precision of those"], cells)
        terminal.show(f"and {len(classes) - most:,} more\n" if most is not None and len(classes) > most else "")


def _outcome_of_texts(run: RunState, published: LabelSet, folder: str) -> Iterator[str]:
    origins = Counter[str]()
    for origin, count in published.figures.origins.items():
        origins[
            "by rules" if origin.startswith("rule:") and len(published.figures.origins) > _WORDS_NAMED else origin
        ] += count
    by_origin = ", ".join(f"{count:,} {origin}" for origin, count in origins.items())
    whole = f"{amount_is(published.figures.rows, 'row')} in {files.join(folder, 'labels')}"
    yield f"{whole}: {by_origin}" if by_origin else whole
    yield from _unlisted(run, folder)
    if waiting := run.findings.to_review:
        yield f"{waiting:,} doubtful ones are in {files.join(folder, SHEET)}; fill in labels there, and run this again"


def show_rounds(run: RunState, folder: str, first: int, most_weak_spots: int | None = None) -> None:
    if shown := _rounds_from(run, first):
        with_dev = run.settings.dev is not None
        dev = ["dev"] if with_dev else []
        kinds = ["classes"] if task_of(run).labels_texts else ["words", "senses"]
        headers = ["round", "rows", "added", "dropped", *kinds, "confidence", *dev, "seconds"]
        terminal.show_table(headers, (_cells(each, with_dev, not task_of(run).labels_texts) for each in shown))
    _show_classes(run, most_weak_spots)
    outcome = _outcome_of_texts if task_of(run).labels_texts else _outcome
    for line in (
        [*outcome(run, run.published, folder), *_weak_spots(run, folder, most_weak_spots)] if run.published else ()
    ):
        terminal.show(terminal.safe(line))
    terminal.show(_STOPS[run.stopped])


def show_growth(run: RunState, intakes: Sequence[Intake], folder: str) -> None:
    if not intakes:
        terminal.show(terminal.safe(f"Nothing new: {folder} is up to date, with {amount(rows(run), 'row')}."))
        return
    for intake in intakes:
        skipped = skipped_line(intake.read)
        terminal.show(f"Read: {read_line(intake.read)}" + (f". Skipped: {skipped}" if skipped else ""))
        for line in left_out_lines(intake.read):
            terminal.show(line)
        if intake.edited and task_of(run).labels_texts:
            terminal.show(f"Edited: {', '.join('classes' if name == 'inventory' else name for name in intake.edited)}")
        elif intake.edited:
            terminal.show(f"Edited: {', '.join(intake.edited)}; words that changed: {intake.changed_words:,}")
        if taught := teaching_line(intake):
            terminal.show(f"Teacher: {taught}")
    show_rounds(run, folder, intakes[0].first_round, _WEAK_SPOTS_SHOWN)


def rows(run: RunState) -> int:
    return run.published.figures.rows if run.published else 0


def growth_json(run: RunState, intakes: Sequence[Intake], seen: Counts) -> dict[str, Any]:
    """What one `grow` command did, for `--json`."""
    read = dataclasses.asdict(sum((intake.read for intake in intakes), seen))
    return {
        "run": run.folder,
        "changed": bool(intakes),
        "rows": rows(run),
        "admitted": sum(intake.admitted for intake in intakes),
        "dropped": sum(intake.dropped for intake in intakes),
        "round": run.kept.round if run.kept else None,
        "rounds_run": len(run.rounds[intakes[0].first_round :]) if intakes else 0,
        "changed_words": sum(intake.changed_words for intake in intakes),
        "wordnet_coverage": coverage(run),
        "stopped": run.stopped if intakes else None,
        **{name: value for name, value in read.items() if name not in ("fields_seen", "unopened")},
        "teacher": next((dataclasses.asdict(intake.teacher) for intake in reversed(intakes) if intake.teacher), None),
        "weak_spots": [dataclasses.asdict(spot) for spot in run.findings.weak_spots],
        "warnings": read["warnings"] + list(warnings(run) if intakes else ()),
    } | (_json_of_texts(run) if task_of(run).labels_texts else {})


def _json_of_texts(run: RunState) -> dict[str, Any]:
    return {
        "rounds": [
            {"round": each.round, "rows": each.by_class, "added": each.figures.added, "dropped": each.figures.dropped}
            for each in run.rounds
        ],
        "origins": run.published.figures.origins if run.published else {},
        "to_review": run.findings.to_review,
        "classes": [dataclasses.asdict(label) for label in run.findings.classes],
    }


def show_outcome(run: RunState, intakes: Sequence[Intake], seen: Counts, folder: str, json: bool, quiet: bool) -> None:
    """Tell what a command that grows has done."""
    if json:
        terminal.show_json(growth_json(run, intakes, seen))
    elif not quiet:
        show_growth(run, intakes, folder)
    for warning in warnings(run) if intakes else ():
        terminal.TerminalReporter().warn(warning)


def warnings(run: RunState) -> Iterator[str]:
    """What whoever ran the last intake must not miss."""
    intake = run.intakes[-1]
    yield from _teacher_warnings(intake.teacher) if intake.teacher else ()
    if intake.orphaned:
        yield f"{amount_is(intake.orphaned, 'row')} dropped, for senses that the edited inventory no longer has"
    is_bounded_edit = intake.changed_words and run.settings.max_prepared
    if is_bounded_edit and any((part.shard[part.held] < 0).any() for part in run.ledger()):
        yield "the edit is not applied to the text that --max-prepared let go of; a new --out would read it again"
    if len(run.rounds) <= intake.first_round or run.kept is None:
        return
    yield from (failure_message(each.name, each.errors, each.error) for each in run.findings.rules if each.errors)
    if len(run.intakes) == 1 or "rules" in intake.edited:
        for rule in run.findings.rules:
            if rule.weight and not (rule.votes or rule.errors or rule.name in BUILT_IN):
                hint = '; "sensegrow tag --explain" shows how a sentence is decided' * (not task_of(run).labels_texts)
                yield f'the rule "{rule.name}" never voted{hint}'
    if len(run.intakes) > 1 and run.published and (full := run.published.figures.senses_at_cap):
        yield (
            f"the cap of {CAP_IN_KS * run.settings.top_k:,} rows is reached by {amount(full, 'sense')}, where new rows "
            "only take the place of worse ones; for more, grow in a new --out with a higher --top-k"
        )
    best = run.rounds[run.kept.round]
    last = run.rounds[-1]
    if best is not last:
        scores = f"{best.dev:.1%} in round {best.round}, and " if best.dev is not None else ""
        yield (
            f"growing made things worse on --dev: {scores}{last.dev:.1%} in round {last.round}; "
            f"the model of round {best.round} is kept"
        )
    if not rows(run):
        what, senses = ("text", "classes") if task_of(run).labels_texts else ("occurrence", "senses")
        yield f"no {what} was confident enough; lower --min-confidence, or describe the {senses} more fully"
