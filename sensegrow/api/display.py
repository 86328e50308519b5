"""HTML for notebooks. Every string is escaped here, and nowhere else."""

import html
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sensegrow.bootstrap.corpus.documents import encodable

_LONGEST = 5000  # characters of a text that are shown
_PLAIN = 'class="tex2jax_ignore mathjax_ignore"'  # or "$5 and $6" would be set as a formula


class Mark(NamedTuple):
    start: int
    end: int
    name: str
    hint: str


def _text(value: object) -> str:
    return html.escape(encodable(str(value)))


def note(text: str) -> str:
    return f"<p {_PLAIN}>{_text(text)}</p>"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{_text(cell)}</{tag}>' for cell in cells) + "</tr>"

    return f"<table {_PLAIN}>{line('th', headers)}{''.join(line('td', row) for row in rows)}</table>"


def marked(text: str, marks: Iterable[Mark]) -> str:
    """The text with a name under each marked word. Of marks that overlap, the first is shown."""
    parts = []
    done = 0
    for start, end, name, hint in sorted(marks):
        if done <= start and end <= _LONGEST:
            parts.append(
                f'{_text(text[done:start])}<span title="{_text(hint)}" style="display: inline-block; '
                f'vertical-align: top; text-align: center"><mark>{_text(text[start:end])}</mark>'
                f'<small style="display: block; opacity: .7; padding: 0 .2em">{_text(name)}</small></span>'
            )
            done = end
    rest = _text(text[done:_LONGEST]) + "…" * (len(text) > _LONGEST)
    return f'<p {_PLAIN} style="white-space: pre-wrap">{"".join(parts)}{rest}</p>'


def progress(title: str, done: int, steps: int | None) -> str:
    value = f' value="{done}" max="{steps}"' if steps else ""
    return f"<progress{value}></progress> {_text(title)}"
