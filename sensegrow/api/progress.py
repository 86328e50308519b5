"""A progress bar in Jupyter."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from sensegrow.api import display
from sensegrow.bootstrap.core.reporter import Reporter


class _NotebookReporter(Reporter):
    """One bar, which each stage takes over in its turn. It needs no widgets."""

    def __init__(self) -> None:
        self._bar: Any = None

    def _show(self, content: str) -> None:
        from IPython.display import display as show

        if self._bar is None:
            self._bar = show({"text/html": content}, raw=True, display_id=True)
        else:
            self._bar.update({"text/html": content}, raw=True)

    @contextlib.contextmanager
    def stage(self, title: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        self.say(title)
        self._show(display.progress(title, 0, steps))
        try:
            yield lambda done: self._show(display.progress(title, done, steps))
        finally:
            self._show("")


def reporter(quiet: bool = False) -> Reporter:
    """It logs progress and warnings; in a notebook it shows a bar too."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _NotebookReporter() if hasattr(shell, "kernel") and not quiet else Reporter()
