"""Bytes to text. chardet tells the encoding, and Python's codecs decode."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np

from .limits import Damaged
from .problems import Report

UTF_8 = "utf-8"
WINDOWS_1252 = "cp1252"
_WITH_A_MARK = ("utf-8-sig", "utf-16", "utf-32")
_CANDIDATES = (UTF_8, *_WITH_A_MARK, "utf-16-le", "utf-16-be", WINDOWS_1252)
# chardet is shown the first line that is not ASCII. Shown more, it takes UTF-8 with one stray byte for Windows-1252.
_FIRST_NOT_ASCII = re.compile(rb"[\x80-\xff][^\n]{0,200}")
_SAMPLE = 200  # bytes before that place, or of a file that has none
_WORD_OF_ANOTHER_SCRIPT = re.compile(rb"[\xc0-\xff]{4}")  # no Western word has four accented letters in a row
_DECLARATION = re.compile(
    rb"""\s*(?:<\?xml[^>]*?encoding|(?=<).{0,4096}?<meta[^>]{0,200}?charset)\s*=\s*["']?([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_HOLE = "\0" * 16  # a crash or a broken copy leaves zeros where the text was


def codec_for(label: str | None) -> str | None:
    """The codec for an encoding that markup or a header declares; None if it is unknown, or cannot be true.

    As in browsers, Latin-1 is read as Windows-1252. A label that was itself read as ASCII is not in UTF-16.
    """
    try:
        name = codecs.lookup(label or "ascii").name
        keeps_ascii = b"<a.\\u0041>".decode(name) == "<a.\\u0041>"
    except (LookupError, ValueError):
        return None
    if name in ("ascii", "idna") or not keeps_ascii:
        return None
    return {"iso8859-1": WINDOWS_1252, "gb2312": "gb18030"}.get(name, name)


def declared_encoding(start: bytes) -> str | None:
    """The codec that an XML declaration or an HTML `<meta>` element names, unless that is UTF-8."""
    declaration = _DECLARATION.match(start)
    codec = codec_for(declaration[1].decode()) if declaration else None
    return None if codec == UTF_8 else codec


def _detected(start: bytes) -> str | None:
    """Which of the `_CANDIDATES` a text starts in; None if its start is ASCII, or fits none."""
    if start.isascii() and b"\0" not in start[:_SAMPLE]:
        return None
    import chardet  # slow to import

    line = _FIRST_NOT_ASCII.search(start)
    sample = start[:_SAMPLE]
    if line and b"\0" not in sample:
        sample = start[max(line.start() - _SAMPLE, 0) : line.end()]
    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)["encoding"]
    return None if found == WINDOWS_1252 and _WORD_OF_ANOTHER_SCRIPT.search(sample) else found


def encoding_of(start: bytes, given: str | None = None, declared: str | None = None) -> str:
    """The codec for a text that starts with these bytes.

    In order of precedence: a byte order mark; the user's `given` encoding; Unicode that is plain to see, since a
    declaration often outlasts a conversion; the `declared` one; Windows-1252; UTF-8.
    """
    detected = _detected(start)
    if detected in _WITH_A_MARK:
        return detected
    if given is not None:
        name = codecs.lookup(given).name
        if name in ("utf-16", "utf-32"):  # Python's decoders for these two need a mark
            return f"{name}-{'be' if start.startswith(bytes(1)) else 'le'}"
        return name
    if detected in (None, WINDOWS_1252):
        return declared or detected or UTF_8
    return detected


def undecodable(error: UnicodeError, encoding: str) -> str:
    """What to say of bytes that `encoding` refuses."""
    first = f" (0x{error.object[error.start]:02X} is the first)" if isinstance(error, UnicodeDecodeError) else ""
    name = "Windows-1252" if encoding == WINDOWS_1252 else encoding.removesuffix("-sig").upper()
    return f"undecodable bytes{first}, here and perhaps further on; if the file is not {name}, set --encoding"


def _line_feeds(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def decoded_blocks(blocks: Iterable[bytes], encoding: str, report: Report) -> Iterator[str]:
    """Decode a file, with U+FFFD for what does not decode. Reports the first such byte, the first hole, and damage."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    has_hole = False
    is_wide = encoding.startswith(
        ("utf-16", "utf-32")
    )  # in any other, lines are counted in the bytes, which is quicker

    def decode(block: bytes) -> str:
        state = decoder.getstate()
        try:
            return decoder.decode(block, final=not block)
        except UnicodeError as error:
            decoder.setstate(state)
            decoder.errors = "replace"
            text = decoder.decode(block, final=not block)
            report(line + text.partition("\ufffd")[0].count("\n"), undecodable(error, encoding), True)
            return text

    try:
        for block in filter(None, blocks):
            text = decode(block)
            if not has_hole and b"\0" in block and _HOLE in text:
                has_hole = True
                place = line + text.partition(_HOLE)[0].count("\n")
                report(place, "NUL bytes stand where text was, here and perhaps further on; copy it again", True)
            line += text.count("\n") if is_wide else _line_feeds(block)
            yield text
    except Damaged as error:
        report(line, str(error), True)
    else:
        yield from filter(None, [decode(b"")])
