"""Tell the user about progress, warnings and input that goes unused."""

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from .errors import InputError

_LOG = logging.getLogger("sensegrow")
_PROGRESS_INTERVAL = 30  # seconds
_MAX_LISTED = 5  # warnings of one kind that are shown; the rest are only counted


class Reporter:
    """Logs progress and warnings. The command line has a subclass that draws them on the terminal."""

    def say(self, message: str) -> None:
        _LOG.info(message)

    def warn(self, message: str) -> None:
        _LOG.warning(message)

    @contextlib.contextmanager
    def stage(self, title: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        """Announce a stage of work, and yield a callback that takes the number of steps done so far.

        If the total `steps` is known, the callback logs the estimated time left at intervals.
        """
        self.say(title)
        started = time.monotonic()
        last_logged = started

        def advance(done: int) -> None:
            nonlocal last_logged
            if not steps or not 0 < done < steps:
                return
            now = time.monotonic()
            if now - last_logged >= _PROGRESS_INTERVAL:
                last_logged = now
                left = timedelta(seconds=round((now - started) * (steps - done) / done))
                self.say(f"{title}: {done / steps:.0%}, about {left} left")

        yield advance


class Silent(Reporter):
    """A reporter that logs progress but drops warnings, for work whose warnings are shown elsewhere."""

    def warn(self, message: str) -> None:
        pass


@dataclass
class UnusedInput:
    """Warns of entries in the user's tables that a command does not use, and keeps the warnings for the manifest."""

    warn: Callable[[str], None] = lambda _: None
    strict: bool = False
    lost: int = 0  # how many problems were given to `lose`
    warnings: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        """Record and show a warning about something that may be intended, so `--strict` does not fail on it."""
        self.warnings.append(message)
        self.warn(message)

    def lose(self, problems: Sequence[str], outcome: str = "") -> None:
        """Count and warn of input that cannot be used, or raise the first problem under `--strict`.

        The problems are of one kind. `outcome` is appended to each warning, and says what happens to the input instead.
        """
        if problems and self.strict:
            raise InputError(problems[0])
        self.lost += len(problems)
        self.note_some([f"{problem}. {outcome}" if outcome else problem for problem in problems])

    def note_some(self, messages: Sequence[str]) -> None:
        """Record and show the first few of these warnings, and sum up the rest in one line."""
        for message in messages[:_MAX_LISTED]:
            self.note(message)
        if len(messages) > _MAX_LISTED:
            self.note(f"and {len(messages) - _MAX_LISTED:,} more like these, the last being {messages[-1]}")


def amount(count: int, noun: str) -> str:
    """Format a count with its noun in the right number, such as "1 file" or "1,200 rows"."""
    stem = re.sub("(?<=ch)$", "e", re.sub("(?<=r)y$", "ie", noun))
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {stem}s"


def amount_is(count: int, noun: str) -> str:
    """Format a count, its noun and the verb "to be" in agreement, such as "1 file is" or "1,200 rows are"."""
    return f"{amount(count, noun)} {'is' if count == 1 else 'are'}"
