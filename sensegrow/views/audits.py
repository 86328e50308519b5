"""Print the result of an audit."""

import shlex
from collections.abc import Iterator, Sequence

from sensegrow import terminal
from sensegrow.bootstrap.audit.results import AuditedSense, AuditResult, Interval
from sensegrow.bootstrap.core.reporter import amount
from sensegrow.bootstrap.run.task import Task

_ROWS_SHOWN = 100
_GROUP_COLUMNS = 4  # senses side by side in a table of counts by group
_GROUP_TABLES = 6


def _share(interval: Interval) -> str:
    if interval.estimate is None:
        return "-"
    return f"{interval.estimate:4.0%} ({100 * interval.low:.0f} to {100 * interval.high:.0f})"


def _count(interval: Interval) -> str:
    return f"{interval.estimate:,} ({interval.low:,} to {interval.high:,})"


def _word(sense: AuditedSense) -> str:
    return ".".join(filter(None, [sense.lemma, sense.pos]))


def _show_senses(senses: Sequence[AuditedSense], task: Task) -> None:
    has_words = any(sense.lemma for sense in senses)
    headers = [task.label_noun, "labelled", "answers", "precision"]
    if task.finds_every_item:
        headers += ["recall", "true count"]
    if len(senses) > _ROWS_SHOWN:
        shown = set(sorted(senses, key=lambda sense: (-sense.answers, -sense.labelled))[:_ROWS_SHOWN])
    else:
        shown = set(senses)
    rows = []
    for sense in filter(shown.__contains__, senses):
        cells = [sense.sense, f"{sense.labelled:,}", f"{sense.answers:,}", _share(sense.precision)]
        if sense.recall and sense.count:
            cells += [_share(sense.recall), _count(sense.count)]
        rows.append([_word(sense), *cells] if has_words else cells)
    terminal.show_table(["word", *headers] if has_words else headers, rows)
    if len(senses) > len(shown):
        terminal.show(f"and {len(senses) - len(shown):,} more, with fewer answers; --json has all")


def _show_groups(result: AuditResult) -> None:
    """Print tables of true counts with a row for each group, and a column for each of a word's senses."""
    columns: dict[str, dict[str, dict[str, Interval]]] = {}  # by word, sense and group
    for sense in result.senses:
        if sense.group is not None and sense.count:
            columns.setdefault(_word(sense), {}).setdefault(sense.sense, {})[sense.group] = sense.count
    tables = [
        (word, list(senses.items())[first : first + _GROUP_COLUMNS])
        for word, senses in columns.items()
        for first in range(0, len(senses), _GROUP_COLUMNS)
    ]
    for word, senses in tables[:_GROUP_TABLES]:
        terminal.show_line("")
        terminal.show_line(f"True counts of {word}:" if word else "True counts:")
        rows = ([group or "(none)", *(_count(counts[group]) for _, counts in senses)] for group in senses[0][1])
        terminal.show_table([result.by or "", *(name for name, _ in senses)], rows)
    if len(tables) > _GROUP_TABLES:
        terminal.show(f"and {amount(len(tables) - _GROUP_TABLES, 'more table')}; --json and the report have all")


def _threshold_lines(result: AuditResult, folder: str, task: Task, tag_flags: Sequence[str]) -> Iterator[str]:
    if result.min_confidence is None:
        yield (
            f"No confidence is certified for a precision of {result.target}: too many labels are wrong, or the answers "
            "are too few. Teach the run, or audit with more --answers."
        )
        return
    items = "rows" if result.labels or task.multi_label else task.item_plural
    of_words = f" of {', '.join(result.words)}" if result.words else ""
    yield (
        f"A precision of {result.target} is certified from a confidence of {result.min_confidence}, "
        f"which keeps {result.kept:.0%} of the {items}{of_words}:"
    )
    run = shlex.quote(folder)
    command = f"export {run} --format csv --out FILE" if result.labels else f"tag CORPUS --run {run} --out DIR"
    flags = [] if result.labels else tag_flags
    yield " ".join([f"  sensegrow {command} --min-confidence {result.min_confidence}", *flags])


def _closing_lines(result: AuditResult, folder: str, task: Task, tag_flags: Sequence[str]) -> Iterator[str]:
    yield f"In all, {result.precision}."
    if result.answered_by:
        yield f"These figures measure agreement with {result.answered_by}, and are as true as its answers."
    if result.not_known:
        counted = ", and as wrong for --precision" if result.target else ""
        yield (
            f'{result.not_known:,} of the replies were "do not know" or failed. They count as like the others '
            f"for the intervals{counted}."
        )
    if not task.finds_every_item:
        yield "Only precision is measured, since an audit cannot see what was never matched; evaluate gives recall."
    elif result.labels:
        yield "Recall and counts are among the rows of labels/ only; without --labels they are of the whole corpus."
    if result.target is not None:
        yield from _threshold_lines(result, folder, task, tag_flags)


def show_audit(result: AuditResult, folder: str, task: Task, tag_flags: Sequence[str] = ()) -> None:
    """Print an audit's figures. `tag_flags` are the options with which `tag` uses the model that was audited."""
    of_labels = "texts of labels/" if task.multi_label else "rows of labels/"
    subject = of_labels if result.labels else f"{task.item_plural}, as tag labels them"
    terminal.show_line(f"Audit of {result.rows:,} {subject}: {amount(result.answers, 'answer')}, 95% intervals.")
    _show_senses([sense for sense in result.senses if sense.group is None], task)
    _show_groups(result)
    terminal.show()
    for line in _closing_lines(result, folder, task, tag_flags):
        terminal.show_line(line)
