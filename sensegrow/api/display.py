"""HTML and a progress bar for notebooks. Every string is escaped here, and nowhere else."""

import contextlib
import html
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sensegrow.bootstrap.core.reporter import Reporter
from sensegrow.bootstrap.corpus.documents import encodable

_MAX_CHARACTERS = 5000  # of a text that are shown
_NO_MATHJAX = 'class="tex2jax_ignore mathjax_ignore"'  # or "$5 and $6" would be set as a formula


class Highlight(NamedTuple):
    """A span of characters to highlight, with the caption to print under it and a tooltip."""

    start: int
    end: int
    caption: str
    tooltip: str


def _escape(value: object) -> str:
    return html.escape(encodable(str(value)))


def note(text: str) -> str:
    """Return plain text as an HTML paragraph."""
    return f"<p {_NO_MATHJAX}>{_escape(text)}</p>"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a left-aligned HTML table."""

    def line(tag: str, cells: Sequence[object]) -> str:
        content = "".join(f'<{tag} style="text-align: left">{_escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{content}</tr>"

    return f"<table {_NO_MATHJAX}>{line('th', headers)}{''.join(line('td', row) for row in rows)}</table>"


def highlighted(text: str, highlights: Iterable[Highlight]) -> str:
    """Return a text as HTML with captioned highlights. Of highlights that overlap, only the first is shown."""
    parts = []
    position = 0
    for start, end, caption, tooltip in sorted(highlights):
        if position <= start and end <= _MAX_CHARACTERS:
            parts.append(
                f'{_escape(text[position:start])}<span title="{_escape(tooltip)}" style="display: inline-block; '
                f'vertical-align: top; text-align: center"><mark>{_escape(text[start:end])}</mark>'
                f'<small style="display: block; opacity: .7; padding: 0 .2em">{_escape(caption)}</small></span>'
            )
            position = end
    parts.append(_escape(text[position:_MAX_CHARACTERS]))
    if len(text) > _MAX_CHARACTERS:
        parts.append("…")
    return f'<p {_NO_MATHJAX} style="white-space: pre-wrap">{"".join(parts)}</p>'


def _progress_bar(title: str, done: int, steps: int | None) -> str:
    value = f' value="{done}" max="{steps}"' if steps else ""
    return f"<progress{value}></progress> {_escape(title)}"


class _NotebookReporter(Reporter):
    """Shows every stage in one progress bar, which is plain HTML and needs no Jupyter widgets."""

    def __init__(self) -> None:
        self._bar: Any = None

    def _show(self, content: str) -> None:
        from IPython.display import display

        if self._bar is None:
            self._bar = display({"text/html": content}, raw=True, display_id=True)
        else:
            self._bar.update({"text/html": content}, raw=True)

    @contextlib.contextmanager
    def stage(self, title: str, steps: int | None) -> Iterator[Callable[[int], None]]:
        self.say(title)
        self._show(_progress_bar(title, 0, steps))
        try:
            yield lambda done: self._show(_progress_bar(title, done, steps))
        finally:
            self._show("")


def reporter(quiet: bool = False) -> Reporter:
    """Return a reporter that logs progress and warnings. In a notebook it also shows a bar, unless `quiet`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _NotebookReporter() if hasattr(shell, "kernel") and not quiet else Reporter()
