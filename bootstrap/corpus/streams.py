"""A corpus file as a stream of text: decompressed and decoded, with every loss reported."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

import pyarrow as pa

from bootstrap.storage import files

_BLOCK = 1 << 16
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_OTHER_FILES = {b"%PDF": "a PDF", b"\x89PNG": "a picture", b"\xff\xd8\xff": "a picture", b"PK\x03\x04": "a zip archive"}


class NotText(Exception):
    """The file is something else; the message says what."""


@contextlib.contextmanager
def _decompressed(path: str) -> Iterator[IO[bytes]]:
    with files.open_file(path) as raw:
        start = raw.read(10)
        raw.seek(0)
        opener = next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)), None)
        yield opener(raw) if opener else raw


def _encoding(start: bytes, given: str | None) -> str:
    marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    if kind := next((kind for magic, kind in _OTHER_FILES.items() if start.startswith(magic)), None):
        raise NotText(f"{kind}, not text; extract its text first")
    if b"\0" in start[:1024] and not (marked or given):
        raise NotText("not plain text; if it is UTF-16, say --encoding utf-16-le")
    return marked or given or "utf-8"


def text_blocks(path: str, encoding: str | None, lost: Callable[[int, str], None]) -> Iterator[str]:
    """The text, line ends untouched. `lost` is called with a line number and what went wrong there."""
    decoder, line, warned = None, 1, False
    with _decompressed(path) as stream:
        # `read1` hands over what it has, where `read` would drop it along with a broken end.
        read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
        while True:
            try:
                block = read(_BLOCK)
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                lost(line, f"the file is damaged, and the rest of it is lost ({error}); copy it again")
                return
            decoder = decoder or codecs.getincrementaldecoder(_encoding(block, encoding))()
            state = decoder.getstate()
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError:
                decoder.setstate(state)
                decoder.errors = "replace"
                text = decoder.decode(block, final=not block)
            if decoder.errors == "replace" and not warned:
                warned, before = True, text.partition("\ufffd")[0]
                lost(line + before.count("\n"), "undecodable bytes, from here on, are read as \ufffd; set --encoding")
            line += text.count("\n")
            yield text
            if not block:
                return


def lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their own ends, which may be LF, CRLF or CR."""
    pending: list[str] = []
    for block in blocks:
        pending.append(block)
        if "\n" in block or "\r" in block:
            *whole, last = io.StringIO("".join(pending), newline="")
            yield from whole
            pending = [last]  # it may go on, or be the CR of a CRLF
    yield from io.StringIO("".join(pending), newline="")
