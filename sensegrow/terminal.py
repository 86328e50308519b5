"""Print to the terminal. Results go to standard output; progress, warnings and errors to standard error."""

import contextlib
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sensegrow.bootstrap.core.reporter import Reporter

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+\d,.% s]*")
_WIDTH_OF_A_FILE = 160  # columns, when the output is not a terminal


def safe(text: str) -> str:
    """Replace line breaks, control codes and bidirectional overrides with spaces, so that text is safe to print."""
    return _CONTROL.sub(" ", text)


def show(content: str | Text | Table = "") -> None:
    """Print trusted text or a table to standard output."""
    console = Console(
        highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else _WIDTH_OF_A_FILE
    )
    if isinstance(content, Table) and not console.is_terminal:
        with console.capture() as captured:
            console.print(content)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    else:
        console.print(content, soft_wrap=not isinstance(content, Table))


def show_line(text: str) -> None:
    """Print one line that may hold untrusted text, such as a file's name or a passage of the corpus."""
    show(safe(text))


def format_share(share: float | None, digits: int = 1) -> str:
    """Format a share as a percentage, or as "-" if it is unknown."""
    return "-" if share is None else f"{share:.{digits}%}"


def show_json(value: Any) -> None:
    print(json.dumps(value, default=str))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    """Print a table, with its numeric columns aligned to the right."""
    rows = [[cell if isinstance(cell, Text) else Text(safe(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, header in enumerate(headers):
        numeric = all(_NUMBER.fullmatch(str(row[column])) for row in rows)
        table.add_column(Text(safe(header)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    show(table)


def in_context(text: str, start: int, end: int, width: int = 40) -> Text:
    """Return `text[start:end]` in bold brackets, with up to `width` characters on each side.

    An empty span gives the start of the text.
    """
    if start == end:
        return Text(safe(text if len(text) <= 2 * width else text[: 2 * width] + "…"))
    before = safe(text[:start])
    after = safe(text[end:])
    before = before if len(before) <= width else "…" + before[-width:]
    after = after if len(after) <= width else after[:width] + "…"
    return Text.assemble(before, (f"[{safe(text[start:end])}]", "bold"), after)


def error(message: str) -> None:
    print(f"error: {safe(message)}", file=sys.stderr)


class TerminalReporter(Reporter):
    """Draws progress bars on a terminal, and elsewhere prints only warnings. `verbose` prints a line per stage."""

    def __init__(self, verbose: bool = False, quiet: bool = False) -> None:
        self._draws = sys.stderr.isatty() and not quiet and not verbose
        self._talks = self._draws or verbose

    def say(self, message: str) -> None:
        if self._talks:
            print(safe(message), file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        print(safe(f"warning: {message}"), file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def stage(self, title: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        if not self._draws:
            with super().stage(title, steps) as advance:
                yield advance
            return
        columns = (
            progress.SpinnerColumn(),
            title,
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("left:" if steps else ""),
            progress.TimeRemainingColumn() if steps else progress.TextColumn(""),
        )
        bar = progress.Progress(
            *columns, console=Console(stderr=True), transient=True, refresh_per_second=5, speed_estimate_period=600
        )
        with bar:
            task = bar.add_task(title, total=steps)
            yield lambda done: bar.update(task, completed=done)
