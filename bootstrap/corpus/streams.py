"""A file as a stream of text: decompressed and decoded, with every loss reported."""

import bz2
import contextlib
import gzip
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from isal import igzip, igzip_lib

from ..storage import files
from ..storage.reading import OpenFile
from ..storage.store import REQUEST
from . import limits
from .decoding import WINDOWS_1252, declared_encoding, decoded_blocks, encoding_of
from .limits import Damaged, NotText, Unreadable
from .other_files import refuse_other_files
from .problems import Report

_BLOCK = 1 << 16
_FEW_LINES = 1000  # of a paragraph, whose size is then not worth counting
FIRST_BLOCK = 1 << 20  # bytes, from which the encoding is told
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(pa.PythonFile(raw, "r"), "zstd"),
}
# What the decompressors raise. An open file itself raises only `StoreError`.
_DAMAGE: tuple[Any, ...] = (EOFError, OSError, zlib.error, igzip_lib.IsalError, lzma.LZMAError)
_ENDLESS = f"it expands more than {limits.EXPANSION} times, which text does not; if it is text, unpack it first"


class _Start(io.RawIOBase):
    """The first bytes of a file, with a count of those that were read."""

    def __init__(self, file: OpenFile, size: int) -> None:
        self._file = file
        self._size = size
        self.taken = 0
        self._ahead = io.BytesIO()  # a store sends much in one request

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        size = size if size >= 0 else _BLOCK
        block = self._ahead.read(size)
        if len(block) < size:
            at = self.taken + len(block)
            self._ahead = io.BytesIO(self._file.read_at(min(max(REQUEST, size), self._size - at), at))
            block += self._ahead.read(size - len(block))
        self.taken += len(block)
        return block

    def readinto(self, buffer: Any) -> int:
        block = self.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def _expanded(raw: _Start, opener: Callable[[Any], Any]) -> Iterator[bytes]:
    stream = opener(raw)
    total = 0
    # `read1` hands over what it has, where `read` would drop it along with a broken end.
    read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
    while block := read(_BLOCK):
        total = total + len(block)
        if total > limits.EXPANDED and total > limits.EXPANSION * raw.taken:
            raise Unreadable(_ENDLESS)
        yield block


def _pieces(file: OpenFile, size: int) -> Iterator[bytes]:
    start = file.read_at(10, 0)
    opener = next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)), None)
    raw = _Start(file, size)
    if opener is None:
        yield from iter(lambda: raw.read(_BLOCK), b"")
        return
    # Try its start first, so that nothing at all is taken from an endless archive.
    with contextlib.suppress(*_DAMAGE):
        for _ in _expanded(raw, opener):
            if raw.taken > limits.EXPANDED / limits.EXPANSION:
                break
    given = 0
    try:
        for block in _expanded(_Start(file, size), opener):
            given += len(block)
            yield block
    except _DAMAGE:
        if opener is not igzip.open:
            raise
        # ISA-L is the quicker, but drops the block in which it meets damage. zlib hands that over.
        for block in _expanded(_Start(file, size), gzip.open):
            yield from filter(None, [block[given:]])
            given = max(given - len(block), 0)


def unpacked_blocks(path: str, size: int) -> Iterator[bytes]:
    """The first `size` bytes of a file, decompressed. Damage ends them in silence: `text_blocks` reports it."""
    with files.open_file(path) as file, contextlib.suppress(Unreadable, *_DAMAGE):
        yield from _pieces(file, size)


def byte_blocks(path: str, size: int | None = None) -> Iterator[bytes]:
    """The first `size` bytes of a file, decompressed. The first block has at least `FIRST_BLOCK` bytes, or all.

    Raises `Damaged` after the last good byte, `Unreadable` at a limit, and `OSError` if the file cannot be opened.
    """
    with files.open_file(path) as file:
        pieces = _pieces(file, file.size if size is None else size)
        first = bytearray()
        try:
            try:
                while len(first) < FIRST_BLOCK and (piece := next(pieces, b"")):
                    first += piece
            except _DAMAGE:
                file.check()
                yield bytes(first)
                raise
            refuse_other_files(bytes(first[:1024]))
            yield bytes(first)
            yield from pieces
        except _DAMAGE as error:
            file.check()
            raise Damaged(f"the file is damaged, and the rest of it is lost ({error}); copy it again") from error


def _refuse_binary(start: str) -> None:
    """Text has hardly any NUL characters, except in a hole."""
    before_any_hole = start[:_BLOCK].partition("\0" * 16)[0]
    if before_any_hole.count("\0") > max(len(before_any_hole) / 50, 1):
        raise NotText("not text; if it is, name its --encoding")


def decoded_file(blocks: Iterator[bytes], encoding: str, is_guessed: bool, report: Report) -> Iterator[str]:
    """The text of `byte_blocks`, in at least one block. `is_guessed` says that nobody named the encoding."""
    first = next(blocks)
    start = first[:_BLOCK].decode(encoding, "replace")
    _refuse_binary(start)
    if is_guessed and encoding == WINDOWS_1252 and "\ufffd" not in start:
        place = first.decode("ascii", "replace").partition("\ufffd")[0].count("\n") + 1
        report(place, "not UTF-8, so it is read as Windows-1252; --encoding names another", False)
    if not first:
        yield ""
    yield from decoded_blocks(itertools.chain([first], blocks), encoding, report)


def text_blocks(path: str, encoding: str | None, report: Report, size: int | None = None) -> Iterator[str]:
    """The text of the first `size` bytes, line ends untouched. Raises `Unreadable`, and `OSError` if it cannot open."""
    blocks = byte_blocks(path, size)
    first = next(blocks)
    declared = declared_encoding(first)
    codec = encoding_of(first, encoding, declared)
    yield from decoded_file(itertools.chain([first], blocks), codec, not (encoding or declared), report)


def fragments(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their own ends, which may be LF, CRLF or CR. A long line comes in parts, the last with its end."""
    pending = ""
    for block in blocks:
        *whole, pending = list(io.StringIO(pending + block, newline="")) or [""]
        yield from whole
        if len(pending) > _BLOCK and not pending.endswith("\r"):  # which may be half of a CRLF
            yield pending
            pending = ""
    if pending:
        yield pending


def ends_line(fragment: str) -> bool:
    return fragment[-1] in "\r\n"


def too_long(number: int) -> Unreadable:
    return Unreadable(
        f"the record at line {number} is longer than {limits.RECORD:,} characters, and the rest of the file is not "
        "read; split it, or give it as plain text"
    )


def count_lines(text: str) -> int:
    """The number of lines in a text, of which the last need not have an end."""
    ends = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    return ends + (bool(text) and not ends_line(text))


def whole_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Blocks that end where a line does. Raises `Unreadable` at a line that is longer than a record may be."""
    pending: list[str] = []
    size = 0
    number = 1
    for block in blocks:
        if end := max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1:  # a last CR may be half of a CRLF
            whole = "".join([*pending, block[:end]])
            yield whole
            pending = []
            size = 0
            number = number + count_lines(whole)
        pending.append(block[end:])
        size = size + len(pending[-1])
        if size > limits.RECORD:
            raise too_long(number)
    yield "".join(pending)


def lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their own ends, which may be LF, CRLF or CR."""
    return itertools.chain.from_iterable(io.StringIO(block, newline="") for block in whole_lines(blocks))


def _with_line_feeds(block: str) -> str:
    return block.replace("\r\n", "\n").replace("\r", "\n") if "\r" in block else block


def bare_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines without their ends. This is quicker than `lines`."""
    for block in filter(None, whole_lines(blocks)):
        own = _with_line_feeds(block).split("\n")
        yield from own if own[-1] else own[:-1]


def _within_limit(own: Iterator[str], number: int) -> Iterator[str]:
    """The lines of the record that starts at line `number`. Raises `Unreadable` once they are too many characters."""
    size = 0
    for line in own:
        size += len(line) + 1
        if size > limits.RECORD:
            raise too_long(number)
        yield line


def paragraphs(blocks: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """The lines between blank ones, without white space at their ends, with the number of the first."""
    number = 1
    for is_filled, group in itertools.groupby(map(str.rstrip, bare_lines(blocks)), bool):
        own = list(itertools.islice(group, _FEW_LINES))
        if len(own) == _FEW_LINES:
            own += _within_limit(group, number)  # noqa: B031
        if is_filled:
            yield number, own
        number += len(own)


def whole_text(blocks: Iterator[str]) -> str:
    """A file that is one record."""
    parts = []
    size = 0
    for block in blocks:
        parts.append(block)
        size = size + len(block)
        if size > limits.RECORD:
            raise too_long(1)
    return "".join(parts)
