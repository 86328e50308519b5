"""Read web archives: the pages of a WARC file, or the extracted texts of a WET file."""

import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from .. import limits
from ..decoding import SourceFile, decode_part
from ..problems import Unreadable
from ..records import Record
from .formats import PROSE
from .html import read_page

_WITH_CONTENT = ("conversion", "response", "resource")  # the other types are the crawler's own notes
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""")
_READABLE_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate")
_LONGEST_HEADERS = 1_000_000  # bytes


class _BlockStream(io.RawIOBase):
    """A file-like view of blocks of bytes, which raises once more than `allowance` bytes have been read."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self.allowance: float = _LONGEST_HEADERS

    def read(self, size: int = -1) -> bytes:
        """Return the next block, whatever `size` is: warcio accepts any length."""
        if self.allowance < 0:
            raise ArchiveLoadFailed("headers without an end")
        block = next(self._blocks, b"")
        self.allowance -= len(block)
        return block


def _content(record: ArcWarcRecord, number: int, source: SourceFile) -> bytes | None:
    """Return a WARC record's decompressed content; or report why it cannot be read, and return None."""
    packing = record.http_headers.get_header("Content-Encoding", "").lower() if record.http_headers else ""
    if packing not in _READABLE_ENCODINGS:
        source.report(number, f'a page that is packed as "{packing[:20]}" is not read; crawl it unpacked', True)
        return None
    content = record.content_stream().read(limits.RECORD + 1)
    if len(content) > limits.RECORD:
        source.report(number, f"a page of over {limits.RECORD:,} bytes is not read; remove it", True)
        return None
    return content


def _fields(record: ArcWarcRecord, number: int, source: SourceFile) -> dict[str, Any] | None:
    """Return the headers and text of a WARC record that holds HTML or plain text; None for any other."""
    if record.rec_type not in _WITH_CONTENT:
        return None
    response = record.http_headers
    content_type = (response or record.rec_headers).get_header("Content-Type", "text/html").lower()
    is_page = content_type.startswith(_HTML_TYPES)
    is_error = response is not None and not response.get_statuscode().startswith("2")
    if is_error or not (is_page or content_type.startswith("text/plain")):
        source.leave_out("error pages and redirects" if is_error else "other media", record.length or 0)
        return None
    content = _content(record, number, source)
    if content is None:
        return None
    declared = _CHARSET.search(content_type)
    usual = "utf-8" if record.rec_type == "conversion" else None
    text = decode_part(source, number, content, declared[1] if declared else usual)
    address = record.rec_headers.get_header("WARC-Target-URI")
    prose = read_page(text, source, number).text if is_page else text
    return {**dict(record.rec_headers.headers), "id": address, "url": address, PROSE: prose}


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each page or text of a web archive as a record, with its URL as the id."""
    stream = _BlockStream(source.bytes())
    archive = WARCIterator(stream)
    archive.INC_RECORD = ""  # silence a warning that it would print; `err_count` tells the same
    for number in itertools.count(1):
        try:
            stream.allowance = _LONGEST_HEADERS
            record = next(archive, None)
            if record is None:
                return
            if record.length is None:
                raise ArchiveLoadFailed("no Content-Length")
            stream.allowance = record.length + _LONGEST_HEADERS
            fields = _fields(record, number, source)
            archive.read_to_end()
        except (ArchiveLoadFailed, AttributeError, ValueError) as error:  # the last two at some broken headers
            cause = " ".join(str(error).split())[:100]
            problem = f"broken WARC at record {number} ({cause}), and the rest of it is not read; copy it again"
            raise Unreadable(problem) from error
        if archive.err_count or record.raw_stream.limit > 0:
            archive.err_count = 0
            source.report(number, "the record is not as long as it says, so text may be missing; copy it again", True)
        if fields is not None:
            yield number, fields
