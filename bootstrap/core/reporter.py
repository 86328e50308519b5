"""How long jobs talk to whoever started them."""

import contextlib
import logging
import re
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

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
