"""How long jobs talk to whoever started them.

Name and count what a person's tables hold and a command does not use.
"""

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from .errors import InputError

_LOG = logging.getLogger("sensegrow")
_TELL_EVERY = 30  # seconds


class Reporter:
    """Sends progress and warnings to the log. The command line has its own, which draws on the terminal."""

    def say(self, message: str) -> None:
        _LOG.info(message)

    def warn(self, message: str) -> None:
        _LOG.warning(message)

    @contextlib.contextmanager
    def stage(self, title: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        """Gives a function to call with the number of steps done. Long work says now and then how much is left."""
        self.say(title)
        started = told = time.monotonic()

        def advance(done: int) -> None:
            nonlocal told
            if steps and 0 < done < steps and (now := time.monotonic()) - told >= _TELL_EVERY:
                told = now
                left = timedelta(seconds=round((now - started) * (steps - done) / done))
                self.say(f"{title}: {done / steps:.0%}, about {left} left")

        yield advance


class Silent(Reporter):
    """For work whose warnings are given elsewhere."""

    def warn(self, message: str) -> None:
        pass


def amount(count: int, noun: str) -> str:
    """A count with its noun, such as "1 file" or "1,200 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {re.sub('(?<=r)y$', 'ie', noun)}s"


def amount_is(count: int, noun: str) -> str:
    """The start of a sentence, such as "1 file is" or "1,200 rows are"."""
    return f"{amount(count, noun)} {'is' if count == 1 else 'are'}"


_NAMED = 5  # losses of one kind; the rest are only counted


@dataclass
class UnusedInput:
    """Warns at once of input that is not used, and keeps the account for the run's manifest."""

    warn: Callable[[str], None] = lambda _: None
    strict: bool = False
    lost: int = 0
    warnings: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        """Tell of something that may well be meant. It does not stop `--strict`."""
        self.warnings.append(message)
        self.warn(message)

    def lose(self, problems: Sequence[str], outcome: str = "") -> None:
        """Tell of losses of one kind. `outcome` is what becomes of each, if the command goes on."""
        if problems and self.strict:
            raise InputError(problems[0])
        self.lost += len(problems)
        self.note_some([f"{problem}. {outcome}" if outcome else problem for problem in problems])

    def note_some(self, messages: Sequence[str]) -> None:
        for message in messages[:_NAMED]:
            self.note(message)
        if len(messages) > _NAMED:
            self.note(f"and {len(messages) - _NAMED:,} more like these, the last being {messages[-1]}")
