"""Read a file as blocks of decompressed bytes, and hash its prefixes to recognise a file that has grown."""

import bz2
import contextlib
import gzip
import hashlib
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from isal import igzip, igzip_lib

from ..storage import files
from ..storage.store import REQUEST_BYTES, OpenFile
from . import limits
from .problems import Damaged, NotText, Unreadable

_BLOCK = 1 << 16
FIRST_BLOCK = 1 << 20  # bytes, from which the encoding is detected
_HEAD = 1024  # bytes that `HeadChecksums` covers
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": igzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(pa.PythonFile(raw, "r"), "zstd"),
}
# What the decompressors raise. An open file itself raises only `StoreError`.
_DAMAGE_ERRORS: tuple[Any, ...] = (EOFError, OSError, zlib.error, igzip_lib.IsalError, lzma.LZMAError)
_TOO_LARGE = f"it expands more than {limits.EXPANSION} times, which text does not; if it is text, unpack it first"
# The magic numbers of files that are not text, and what to tell the user of each.
_OTHER_FILES = {
    rb"%PDF": "a PDF, not text; extract its text first",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*": "a picture, not text",
    rb"PK\x03\x04": "a zip archive or an office document; unpack it, or save it as text",
    rb"\xd0\xcf\x11\xe0|\{\\rtf": "an office document; save it as text, CSV or .xlsx",
    rb".{257}ustar[\0 ]": "a tar archive; unpack it",
    rb"\x1f\x8b\x08": "an archive in an archive; unpack it once",
}


class _LimitedReader(io.RawIOBase):
    """A raw stream over the first `size` bytes of a file, which reads ahead and counts the bytes consumed."""

    def __init__(self, file: OpenFile, size: int) -> None:
        self._file = file
        self._size = size
        self.bytes_read = 0
        self._ahead = io.BytesIO()  # an object store is read in large requests

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        size = size if size >= 0 else _BLOCK
        block = self._ahead.read(size)
        if len(block) < size:
            position = self.bytes_read + len(block)
            self._ahead = io.BytesIO(self._file.read_at(min(max(REQUEST_BYTES, size), self._size - position), position))
            block += self._ahead.read(size - len(block))
        self.bytes_read += len(block)
        return block

    def readinto(self, buffer: Any) -> int:
        block = self.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def _decompress(raw: _LimitedReader, opener: Callable[[Any], Any]) -> Iterator[bytes]:
    """Yield decompressed blocks. Raises `Unreadable` if the stream expands far more than text does."""
    stream = opener(raw)
    total = 0
    # `read1` hands over what it has, where `read` would drop it along with a broken end.
    read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
    while block := read(_BLOCK):
        total += len(block)
        if total > limits.EXPANDED and total > limits.EXPANSION * raw.bytes_read:
            raise Unreadable(_TOO_LARGE)
        yield block


def _read_blocks(file: OpenFile, size: int) -> Iterator[bytes]:
    """Yield the first `size` bytes of a file in blocks, decompressed if they start with a known magic number."""
    start = file.read_at(10, 0)
    opener = next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)), None)
    raw = _LimitedReader(file, size)
    if opener is None:
        yield from iter(lambda: raw.read(_BLOCK), b"")
        return
    # Try the start first, so that nothing at all is yielded from a decompression bomb.
    with contextlib.suppress(*_DAMAGE_ERRORS):
        for _ in _decompress(raw, opener):
            if raw.bytes_read > limits.EXPANDED / limits.EXPANSION:
                break
    yielded = 0
    try:
        for block in _decompress(_LimitedReader(file, size), opener):
            yielded += len(block)
            yield block
    except _DAMAGE_ERRORS:
        if opener is not igzip.open:
            raise
        # ISA-L is the quicker, but drops the block in which it meets damage. zlib hands that over.
        for block in _decompress(_LimitedReader(file, size), gzip.open):
            yield from filter(None, [block[yielded:]])
            yielded = max(yielded - len(block), 0)


def unpacked_blocks(path: str, size: int) -> Iterator[bytes]:
    """Yield the first `size` bytes of a file in decompressed blocks. Stop silently where it is damaged or too large."""
    with files.open_file(path) as file, contextlib.suppress(Unreadable, *_DAMAGE_ERRORS):
        yield from _read_blocks(file, size)


def _refuse_other_files(start: bytes) -> None:
    """Raise `NotText`, with advice, if a file starts as a PDF, a picture, an archive or an office document does."""
    for magic, message in _OTHER_FILES.items():
        if re.match(magic, start, re.DOTALL):
            raise NotText(message)


def byte_blocks(path: str, size: int | None = None) -> Iterator[bytes]:
    """Yield a file, or its first `size` bytes, in decompressed blocks.

    The first block has at least `FIRST_BLOCK` bytes, unless the file is shorter. Raises `Damaged` after the last good
    byte, `Unreadable` at a limit, and `OSError` if the file cannot be opened.
    """
    with files.open_file(path) as file:
        pieces = _read_blocks(file, file.size if size is None else size)
        first = bytearray()
        try:
            try:
                while len(first) < FIRST_BLOCK and (piece := next(pieces, b"")):
                    first += piece
            except _DAMAGE_ERRORS:
                file.check()
                yield bytes(first)
                raise
            _refuse_other_files(bytes(first[:1024]))
            yield bytes(first)
            yield from pieces
        except _DAMAGE_ERRORS as error:
            file.check()
            raise Damaged(f"the file is damaged, and the rest of it is lost ({error}); copy it again") from error


@dataclass(frozen=True)
class Prefix:
    """The size and digest of the first bytes of a decompressed file, or of all of them."""

    size: int
    sha256: str
    ends_line: bool  # whether the last byte is LF or CR


def hash_prefixes(blocks: Iterable[bytes], lengths: Iterable[int]) -> Iterator[Prefix]:
    """Yield the SHA-256 of the data's prefix at each of `lengths` that it reaches, ascending, then of all the data."""
    remaining = sorted({length for length in lengths if length}, reverse=True)
    digest = hashlib.sha256()
    offset = 0
    ends_line = False
    for block in blocks:
        while remaining and remaining[-1] <= offset + len(block):
            length = remaining.pop()
            part = block[: length - offset]
            partial_digest = digest.copy()
            partial_digest.update(part)
            yield Prefix(length, partial_digest.hexdigest(), part[-1] in b"\r\n")
        digest.update(block)
        offset += len(block)
        ends_line = block[-1] in b"\r\n" if block else ends_line
    yield Prefix(offset, digest.hexdigest(), ends_line)


@dataclass(frozen=True)
class HeadChecksums:
    """CRC-32 checksums of a file's first lines: keys by which to look up earlier files that it may extend."""

    own: int  # of all the whole lines in the first kilobyte, or of that kilobyte if it has none
    shorter: list[int]  # of the first line, the first two, and so on: the values that `own` had as the file grew

    @property
    def opening(self) -> int | None:
        """The checksum of the first two lines, or None if there are fewer. One line might be only a table's header."""
        return [*self.shorter, self.own][1] if self.shorter else None

    @staticmethod
    def of(path: str, size: int) -> "HeadChecksums":
        """Compute the checksums of the first lines of a file, after decompressing it."""
        start = b""
        for block in unpacked_blocks(path, size):
            start += block
            if len(start) >= _HEAD:
                break
        checksums = [0]
        for line in io.BytesIO(start[:_HEAD]):
            if line.endswith(b"\n") or len(checksums) == 1:
                checksums.append(zlib.crc32(line, checksums[-1]))
        return HeadChecksums(checksums[-1], checksums[1:-1])
