"""The objects of a JSON file: one on each line, in an array, or spread over lines."""

import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from . import limits
from .delimited import Record
from .listed_records import Fields
from .problems import Report
from .streams import FIRST_BLOCK, bare_lines, too_long

# The records inside an object; none if it is a record itself.
Unwrap = Callable[[Fields], list[Fields]]

_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_SPREAD = re.compile(r"\s*(\[\s*(\{|\]\s*$)|\{[ \t]*[\r\n]+\s*\")")
_OPENS_A_LIST = re.compile(r'\s*\{[^\r\n]{0,1000}"\s*:\s*\[[ \t]*[\r\n]\s*\{')
_NO_SEPARATOR = re.compile(r"[^\s,]")
_CONTAINERS = frozenset({dict, list})
_MOST_LISTS_TRIED = 100  # each try looks at the whole object
_JSON = json.JSONDecoder(strict=False)
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep; flatten the record"


def looks_like_json(start: str) -> bool:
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


def _broken(error: ValueError) -> str:
    return f"broken JSON ({getattr(error, 'msg', error)})"


def _parsed(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except (
        msgspec.DecodeError,
        ValueError,
    ):  # Python's slower parser also takes NaN, raw tabs and half a surrogate pair
        return _JSON.decode(line)


def _values_on_lines(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, Any]]:
    for number, written in enumerate(bare_lines(blocks), 1):
        if line := written.strip("\ufeff\x1a \t\r\n"):
            try:
                yield number, _parsed(line)
            except RecursionError:
                report(number, _TOO_DEEP, True)
            except ValueError as error:
                report(number, f"{_broken(error)}; write one object a line", True)


class _Cursor:
    """A place in JSON that comes in blocks."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = blocks
        self._text = next(blocks, "")
        self._at = 0
        self.line = 1
        self.passed = 0  # characters

    def _move_to(self, end: int) -> None:
        first_break = self._text.find("\n", self._at, end)  # far quicker than to count
        if first_break >= 0:
            self.line += self._text.count("\n", first_break, end)
        self.passed += end - self._at
        self._at = end

    def _read_more(self) -> bool:
        """At least double the text that lies ahead. False at the end of the file."""
        ahead = len(self._text) - self._at
        if ahead > limits.RECORD:
            raise too_long(self.line)
        more = list(itertools.islice(self._blocks, 8 + ahead // 50_000))
        self._text = "".join([self._text[self._at :], *more])
        self._at = 0
        return bool(more)

    def peek(self) -> str:
        """The next character but for spaces and commas; empty at the end of the file."""
        while not (found := _NO_SEPARATOR.search(self._text, self._at)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        if found.start() > self._at:
            self._move_to(found.start())
        return found[0]

    def take(self, character: str) -> bool:
        """Pass the next character, if it is this one."""
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def has_whole_value(self) -> bool:
        """Whether the next value ends within the text that is read so far."""
        try:
            _JSON.raw_decode(self._text, self._at)
        except ValueError:
            return False
        return True

    def value(self) -> Any:
        """The value that `peek` saw the start of. Raises `ValueError` if it is broken."""
        while True:
            try:
                value, end = _JSON.raw_decode(self._text, self._at)
            except ValueError:
                if not self._read_more():
                    raise
                continue
            size = end - self._at
            may_go_on = isinstance(value, int | float) and len(self._text) - end < 3  # as "1" may in "1e-5"
            if not (may_go_on and self._read_more()):
                self._move_to(self._at + size)
                return value


class _LargeObject:
    """Reads an object a member at a time, and hands on the records in its lists without keeping them."""

    def __init__(self, cursor: _Cursor, unwrap: Unwrap) -> None:
        self._cursor = cursor
        self._unwrap = unwrap
        self._whole: Fields = {}
        self._first_line = cursor.line
        self._last_record_end = 0
        self._other_lists = 0  # of objects that are no records

    def records(self) -> Iterator[Record]:
        yield from self._members(self._whole)
        if not self._last_record_end or self._unwrap(self._whole):
            yield self._first_line, self._whole

    def _value(self) -> Any:
        if self._cursor.passed - self._last_record_end > limits.RECORD:
            raise too_long(self._first_line)
        return self._cursor.value()

    def _members(self, holder: Fields) -> Iterator[Record]:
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
        """Fill a list; but if its first item is a record, hand on each item instead."""
        holds_records = False
        while not self._cursor.take("]"):
            line = self._cursor.line
            item = self._value()
            items.append(item)
            records = []
            if len(items) == 1 and isinstance(item, dict) and self._other_lists < _MOST_LISTS_TRIED:
                records = self._unwrap(self._whole)
                holds_records = holds_records or bool(records)
                self._other_lists += not holds_records
            if holds_records:
                yield from ((line, record) for record in records or [item])
                items.clear()
                self._last_record_end = self._cursor.passed


def _spread_values(blocks: Iterator[str], report: Report, unwrap: Unwrap | None) -> Iterator[tuple[int, Any]]:
    """The items of an array, or values that are spread over lines. A fault ends the reading."""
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
        report(cursor.line, f"{_broken(error)}; the rest of the file is not read", True)
    else:
        if open_arrays > 0:
            report(cursor.line, "the JSON array is never closed, so its end may be missing; copy the file again", True)


def json_records(blocks: Iterator[str], report: Report, unwrap: Unwrap | None = None) -> Iterator[Record]:
    """Each object with its line. With `unwrap`, the records inside an object stand for it."""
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
        elif unwrap and (inside := unwrap(value)):
            yield from ((number, record) for record in inside)
        else:
            yield number, value
