"""Decode files to text. chardet detects the encoding, Python's codecs decode, and every loss is reported."""

import codecs
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ..core.settings import CorpusOptions
from .problems import Damaged, NotText, Report, visible_length
from .streams import byte_blocks

UTF_8 = "utf-8"
WINDOWS_1252 = "cp1252"
BOM_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")  # these start with a byte order mark
_CANDIDATES = (UTF_8, *BOM_ENCODINGS, "utf-16-le", "utf-16-be", WINDOWS_1252)
# chardet is shown the first line that is not ASCII. Shown more, it takes UTF-8 with one stray byte for Windows-1252.
_FIRST_NOT_ASCII = re.compile(rb"[\x80-\xff][^\n]{0,200}")
_SAMPLE = 200  # bytes shown to chardet before the first that is not ASCII; or from the start, if all are
_WORD_OF_ANOTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4}")  # no Western word has four accented letters in a row
_DECLARATION = re.compile(
    rb"""\s*(?:<\?xml[^>]*?encoding|(?=<).{0,4096}?<meta[^>]{0,200}?charset)\s*=\s*["']?([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_HOLE = "\0" * 16  # a crash or a broken copy leaves zeros where the text was
_START = 1 << 16  # the length of the start of a file from which its format is detected


def _codec_for(label: str | None) -> str | None:
    """Map an encoding label from markup or a header to a Python codec; None if it is unknown or implausible.

    As in browsers, Latin-1 is read as Windows-1252. A label that was itself readable as ASCII cannot mean UTF-16.
    """
    try:
        name = codecs.lookup(label or "ascii").name
        keeps_ascii = b"<a.\\u0041>".decode(name) == "<a.\\u0041>"
    except (LookupError, ValueError):
        return None
    if name in ("ascii", "idna") or not keeps_ascii:
        return None
    return {"iso8859-1": WINDOWS_1252, "gb2312": "gb18030"}.get(name, name)


def _declared_encoding(start: bytes) -> str | None:
    """Return the codec that an XML declaration or an HTML `<meta>` element names; None for none, or for UTF-8."""
    declaration = _DECLARATION.match(start)
    codec = _codec_for(declaration[1].decode()) if declaration else None
    return None if codec == UTF_8 else codec


def _detect_encoding(start: bytes) -> str | None:
    """Detect a file's encoding from its first bytes; None if they are ASCII, or fit none of `_CANDIDATES`."""
    if start.isascii() and b"\0" not in start[:_SAMPLE]:
        return None
    import chardet  # slow to import

    line = _FIRST_NOT_ASCII.search(start)
    sample = start[:_SAMPLE]
    if line and b"\0" not in sample:
        sample = start[max(line.start() - _SAMPLE, 0) : line.end()]
    encoding = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)["encoding"]
    return None if encoding == WINDOWS_1252 and _WORD_OF_ANOTHER_SCRIPT.search(sample) else encoding


def _choose_encoding(start: bytes, given: str | None = None, declared: str | None = None) -> str:
    """Choose the codec for a file that starts with these bytes.

    In order of precedence: a byte order mark; the user's `given` encoding; detected UTF-8 or UTF-16, since a
    declaration often outlasts a conversion; the `declared` encoding; Windows-1252; UTF-8.
    """
    detected = _detect_encoding(start)
    if detected in BOM_ENCODINGS:
        return detected
    if given is not None:
        name = codecs.lookup(given).name
        if name in ("utf-16", "utf-32"):  # Python's decoders for these two need a mark
            return f"{name}-{'be' if start.startswith(bytes(1)) else 'le'}"
        return name
    if detected in (None, WINDOWS_1252):
        return declared or detected or UTF_8
    return detected


def _undecodable_message(error: UnicodeError, encoding: str) -> str:
    """Return the message for bytes that are not valid in `encoding`."""
    first = f" (0x{error.object[error.start]:02X} is the first)" if isinstance(error, UnicodeDecodeError) else ""
    name = "Windows-1252" if encoding == WINDOWS_1252 else encoding.removesuffix("-sig").upper()
    return f"undecodable bytes{first}, here and perhaps further on; if the file is not {name}, set --encoding"


def _count_line_feeds(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _decode_blocks(blocks: Iterable[bytes], encoding: str, report: Report) -> Iterator[str]:
    """Decode blocks, with U+FFFD for invalid bytes. Report the first of those, the first NUL run, and corruption."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    has_hole = False
    # In any other encoding, lines are counted in the bytes, which is faster.
    is_wide = encoding.startswith(("utf-16", "utf-32"))

    def decode(block: bytes) -> str:
        state = decoder.getstate()
        try:
            return decoder.decode(block, final=not block)
        except UnicodeError as error:
            decoder.setstate(state)
            decoder.errors = "replace"
            text = decoder.decode(block, final=not block)
            report(line + text.partition("\ufffd")[0].count("\n"), _undecodable_message(error, encoding), True)
            return text

    try:
        for block in filter(None, blocks):
            text = decode(block)
            if not has_hole and b"\0" in block and _HOLE in text:
                has_hole = True
                hole_line = line + text.partition(_HOLE)[0].count("\n")
                report(hole_line, "NUL bytes stand where text was, here and perhaps further on; copy it again", True)
            line += text.count("\n") if is_wide else _count_line_feeds(block)
            yield text
    except Damaged as error:
        report(line, str(error), True)
    else:
        yield from filter(None, [decode(b"")])


def _refuse_binary(start: str) -> None:
    """Raise `NotText` if over 2% of a file's start is NUL characters, not counting from the first long run of them."""
    before_any_hole = start[:_START].partition(_HOLE)[0]
    if before_any_hole.count("\0") > max(len(before_any_hole) / 50, 1):
        raise NotText("not text; if it is, name its --encoding")


def _decode_file(blocks: Iterator[bytes], encoding: str, is_guessed: bool, report: Report) -> Iterator[str]:
    """Decode a file's byte blocks into at least one block of text. Raises `NotText` if the file is binary.

    `is_guessed` says that the encoding was detected, not named; a guess of Windows-1252 is reported.
    """
    first = next(blocks)
    start = first[:_START].decode(encoding, "replace")
    _refuse_binary(start)
    if is_guessed and encoding == WINDOWS_1252 and "\ufffd" not in start:
        line = first.decode("ascii", "replace").partition("\ufffd")[0].count("\n") + 1
        report(line, "not UTF-8, so it is read as Windows-1252; --encoding names another", False)
    if not first:
        yield ""
    yield from _decode_blocks(itertools.chain([first], blocks), encoding, report)


def text_blocks(path: str, encoding: str | None, report: Report, size: int | None = None) -> Iterator[str]:
    """Yield the text of a file, or of its first `size` bytes, in blocks: decompressed, decoded, line ends untouched.

    With no `encoding`, it is detected. Raises `Unreadable`, or `OSError` if the file cannot be opened.
    """
    blocks = byte_blocks(path, size)
    first = next(blocks)
    declared = _declared_encoding(first)
    codec = _choose_encoding(first, encoding, declared)
    yield from _decode_file(itertools.chain([first], blocks), codec, not (encoding or declared), report)


class SourceFile:
    """An open, decompressed file, as the reader of a format receives it. Read it once, through `text` or `bytes`."""

    def __init__(self, path: str, size: int, options: CorpusOptions, report: Report) -> None:
        self.path = path
        self.options = options
        self.report = report
        self.left_out = Counter[str]()  # characters, by reason
        rest = byte_blocks(path, size)
        self._first = next(rest)
        self._blocks = itertools.chain([self._first], rest)
        self.encoding = _choose_encoding(self._first, options.encoding, _declared_encoding(self._first))
        self.start = self._first[:_START].decode(self.encoding, "replace")  # for detecting the format

    def text(self) -> Iterator[str]:
        """Return the file's text in blocks, with its line ends untouched."""
        is_guessed = self.options.encoding is None and _declared_encoding(self._first) is None
        return _decode_file(self._blocks, self.encoding, is_guessed, self.report)

    def bytes(self) -> Iterator[bytes]:
        """Return the file's bytes in blocks, for a format in which each part names its own encoding."""
        return self._blocks

    def leave_out(self, reason: str, text: str | int) -> None:
        """Record that a text, or a number of characters, was deliberately skipped for `reason`, such as "metadata"."""
        size = text if isinstance(text, int) else visible_length(text)
        if size > 0:
            self.left_out[reason] += size


def decode_part(source: SourceFile, line: int, content: bytes, charset: str | None) -> str:
    """Decode one part of a file, such as a mail's body. `charset` is the encoding that the part's header names."""
    encoding = _codec_for(charset) or _choose_encoding(content, source.options.encoding, _declared_encoding(content))
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        if source.options.encoding and charset:  # the header is wrong
            return decode_part(source, line, content, None)
        source.report(line, _undecodable_message(error, encoding), True)
        return content.decode(encoding, "replace")
