"""Read the objects of a JSON file, whether they are one to a line, in an array, or pretty-printed."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from . import limits
from .lines import bare_lines
from .problems import Report, too_long
from .records import Fields, Record
from .streams import FIRST_BLOCK

# Returns the records that an object wraps, or [] if the object is itself a record.
Unwrap = Callable[[Fields], list[Fields]]

_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_SPREAD = re.compile(r"\s*(\[\s*(\{|\]\s*$)|\{[ \t]*[\r\n]+\s*\")")
_OPENS_A_LIST = re.compile(r'\s*\{[^\r\n]{0,1000}"\s*:\s*\[[ \t]*[\r\n]\s*\{')
_NO_SEPARATOR = re.compile(r"[^\s,]")
_CONTAINERS = frozenset({dict, list})
_MAX_LISTS_TRIED = 100  # each try looks at the whole object
_JSON = json.JSONDecoder(strict=False)
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep; flatten the record"


def looks_like_json(start: str) -> bool:
    """Return whether a text starts as a JSON object, or an array of objects, does."""
    return bool(_START.match(start))


def _is_too_deep(value: Fields) -> bool:
    if _CONTAINERS.isdisjoint(map(type, value.values())):
        return False
    level: list[Any] = [value]
    for _ in range(limits.NESTING):
        level = [
            child
            for holder in level
            for child in (holder.values() if type(holder) is dict else holder)
            if type(child) in _CONTAINERS
        ]
        if not level:
            return False
    return True


def _broken_message(error: ValueError) -> str:
    return f"broken JSON ({getattr(error, 'msg', error)})"


def _parse_line(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, ValueError):
        # Python's slower parser also takes NaN, raw tabs and half a surrogate pair.
        return _JSON.decode(line)


def _values_on_lines(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, Any]]:
    """Parse JSON Lines into numbered values. A broken line is reported and skipped."""
    for number, written in enumerate(bare_lines(blocks), 1):
        line = written.strip("\ufeff\x1a \t\r\n")
        if line:
            try:
                yield number, _parse_line(line)
            except RecursionError:
                report(number, _TOO_DEEP, True)
            except ValueError as error:
                report(number, f"{_broken_message(error)}; write one object a line", True)


class _Cursor:
    """A read position in JSON text that arrives in blocks."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._text = next(blocks, "")
        self._position = 0
        self.line = 1
        self.consumed = 0  # characters

    def _move_to(self, end: int) -> None:
        first_break = self._text.find("\n", self._position, end)  # far quicker than to count
        if first_break >= 0:
            self.line += self._text.count("\n", first_break, end)
        self.consumed += end - self._position
        self._position = end

    def _read_more(self) -> bool:
        """Read more blocks, enough to about double the buffered text. Return False at the end of the file."""
        ahead = len(self._text) - self._position
        if ahead > limits.RECORD:
            raise too_long(self.line)
        more = list(itertools.islice(self._blocks, 8 + ahead // 50_000))
        self._text = "".join([self._text[self._position :], *more])
        self._position = 0
        return bool(more)

    def peek(self) -> str:
        """Skip white space and commas, and return the next character without consuming it; "" at the end."""
        while not (match := _NO_SEPARATOR.search(self._text, self._position)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        if match.start() > self._position:
            self._move_to(match.start())
        return match[0]

    def take(self, character: str) -> bool:
        """Consume the next character if it is this one, and return whether it was."""
        is_next = self.peek() == character
        if is_next:
            self._position += 1
        return is_next

    def has_whole_value(self) -> bool:
        """Return whether the next JSON value ends within the buffered text."""
        try:
            _JSON.raw_decode(self._text, self._position)
        except ValueError:
            return False
        return True

    def value(self) -> Any:
        """Parse and consume the JSON value at the cursor. Raises `ValueError` if it is broken."""
        while True:
            try:
                value, end = _JSON.raw_decode(self._text, self._position)
            except ValueError:
                if not self._read_more():
                    raise
                continue
            size = end - self._position
            may_be_cut = isinstance(value, int | float) and len(self._text) - end < 3  # as "1" may in "1e-5"
            if not (may_be_cut and self._read_more()):
                self._move_to(self._position + size)
                return value


class _LargeObject:
    """Parses a large JSON object member by member, and yields the records in its lists without keeping them."""

    def __init__(self, cursor: _Cursor, unwrap: Unwrap) -> None:
        self._cursor = cursor
        self._unwrap = unwrap
        self._whole: Fields = {}
        self._first_line = cursor.line
        self._last_record_end = 0
        self._other_lists = 0  # lists of objects that proved not to be records

    def records(self) -> Iterator[Record]:
        """Yield the records in the object's lists, then the remaining object if it wraps more or no list had any."""
        yield from self._members(self._whole)
        if not self._last_record_end or self._unwrap(self._whole):
            yield self._first_line, self._whole

    def _value(self) -> Any:
        if self._cursor.consumed - self._last_record_end > limits.RECORD:
            raise too_long(self._first_line)
        return self._cursor.value()

    def _members(self, holder: Fields) -> Iterator[Record]:
        """Parse an object's members into `holder`, yielding the records found in its lists."""
        cursor = self._cursor
        cursor.take("{")
        while not cursor.take("}"):
            name = self._value()
            if not (isinstance(name, str) and cursor.take(":")):
                raise ValueError("Expecting a name and ':'")
            if cursor.peek() == "{":
                holder[name] = {}
                yield from self._members(holder[name])
            elif cursor.take("["):
                holder[name] = []
                yield from self._items(holder[name])
            else:
                holder[name] = self._value()
            if self._last_record_end and holder[name] in ([], {}):
                del holder[name]

    def _items(self, items: list[Any]) -> Iterator[Record]:
        """Parse a list into `items`; but if its first item is a record, yield the items instead of keeping them."""
        holds_records = False
        while not self._cursor.take("]"):
            line = self._cursor.line
            item = self._value()
            items.append(item)
            records = []
            if len(items) == 1 and isinstance(item, dict) and self._other_lists < _MAX_LISTS_TRIED:
                records = self._unwrap(self._whole)
                holds_records = holds_records or bool(records)
                if not holds_records:
                    self._other_lists += 1
            if holds_records:
                yield from ((line, record) for record in records or [item])
                items.clear()
                self._last_record_end = self._cursor.consumed


def _spread_values(blocks: Iterator[str], report: Report, unwrap: Unwrap | None) -> Iterator[tuple[int, Any]]:
    """Yield the items of a JSON array, or values that span several lines. A syntax error ends the reading."""
    cursor = _Cursor(blocks)
    open_arrays = 0
    try:
        if unwrap and cursor.peek() == "{" and not cursor.has_whole_value():
            yield from _LargeObject(cursor, unwrap).records()
        while ahead := cursor.peek():
            if ahead in "[]":
                cursor.take(ahead)
                open_arrays += 1 if ahead == "[" else -1
            else:
                yield cursor.line, cursor.value()
    except RecursionError:
        report(cursor.line, f"{_TOO_DEEP}; the rest of the file is not read", True)
    except ValueError as error:
        report(cursor.line, f"{_broken_message(error)}; the rest of the file is not read", True)
    else:
        if open_arrays > 0:
            report(cursor.line, "the JSON array is never closed, so its end may be missing; copy the file again", True)


def json_records(blocks: Iterator[str], report: Report, unwrap: Unwrap | None = None) -> Iterator[Record]:
    """Yield (line number, object) for each object of a JSON file.

    If `unwrap(object)` returns records that are nested in the object, they are yielded in its place.
    """
    start = next(blocks, "")
    blocks = itertools.chain([start], blocks)
    is_one_long_line = len(start) > FIRST_BLOCK // 4 and "\n" not in start and "\r" not in start
    if _SPREAD.match(start) or _OPENS_A_LIST.match(start) or is_one_long_line:
        values = _spread_values(blocks, report, unwrap)
    else:
        values = _values_on_lines(blocks, report)
    for number, value in values:
        if not isinstance(value, dict):
            report(number, "not a JSON object; write one object a line", True)
        elif _is_too_deep(value):
            report(number, _TOO_DEEP, True)
        elif unwrap and (wrapped := unwrap(value)):
            yield from ((number, record) for record in wrapped)
        else:
            yield number, value
