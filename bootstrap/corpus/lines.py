"""Split text that arrives in blocks into lines and paragraphs. A line may end in LF, CRLF or CR."""

import io
import itertools
from collections.abc import Iterator

from . import limits
from .problems import too_long

_LONG_LINE = 1 << 16  # characters, beyond which `line_fragments` yields a line in parts
_FEW_LINES = 1000  # a paragraph's size is checked only after this many lines


def ends_line(fragment: str) -> bool:
    """Return whether a non-empty string ends in LF or CR."""
    return fragment[-1] in "\r\n"


def count_lines(text: str) -> int:
    """Count the lines in a text, including a last one that has no line end."""
    ends = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    return ends + 1 if text and not ends_line(text) else ends


def with_line_feeds(text: str) -> str:
    """Replace each CRLF and each lone CR with LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def line_fragments(blocks: Iterator[str]) -> Iterator[str]:
    """Yield lines with their line ends. A very long line comes in several parts, and only the last has the end."""
    pending = ""
    for block in blocks:
        *whole, pending = list(io.StringIO(pending + block, newline="")) or [""]
        yield from whole
        if len(pending) > _LONG_LINE and not pending.endswith("\r"):  # which may be half of a CRLF
            yield pending
            pending = ""
    if pending:
        yield pending


def whole_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Regroup blocks of text so that none cuts a line. Raises `Unreadable` at a line over `limits.RECORD`."""
    pending: list[str] = []
    size = 0
    number = 1
    for block in blocks:
        end = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1  # a last CR may be half of a CRLF
        if end:
            whole = "".join([*pending, block[:end]])
            yield whole
            pending = []
            size = 0
            number += count_lines(whole)
        pending.append(block[end:])
        size += len(pending[-1])
        if size > limits.RECORD:
            raise too_long(number)
    yield "".join(pending)


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Split blocks of text into lines, keeping each line's LF, CRLF or CR."""
    return itertools.chain.from_iterable(io.StringIO(block, newline="") for block in whole_lines(blocks))


def bare_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Split blocks of text into lines without their line ends. This is faster than `split_lines`."""
    for block in filter(None, whole_lines(blocks)):
        lines = with_line_feeds(block).split("\n")
        yield from lines if lines[-1] else lines[:-1]


def _within_limit(lines: Iterator[str], first_line: int) -> Iterator[str]:
    """Yield the lines of one record, and raise `Unreadable` once they exceed `limits.RECORD` characters."""
    size = 0
    for line in lines:
        size += len(line) + 1
        if size > limits.RECORD:
            raise too_long(first_line)
        yield line


def paragraphs(blocks: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of non-blank lines, stripped of trailing white space, with the number of its first line."""
    number = 1
    for is_filled, group in itertools.groupby(map(str.rstrip, bare_lines(blocks)), bool):
        lines = list(itertools.islice(group, _FEW_LINES))
        if len(lines) == _FEW_LINES:
            lines += _within_limit(group, number)  # noqa: B031
        if is_filled:
            yield number, lines
        number += len(lines)


def whole_text(blocks: Iterator[str]) -> str:
    """Join blocks of text into one string. Raises `Unreadable` if it exceeds `limits.RECORD` characters."""
    parts = []
    size = 0
    for block in blocks:
        parts.append(block)
        size += len(block)
        if size > limits.RECORD:
            raise too_long(1)
    return "".join(parts)
