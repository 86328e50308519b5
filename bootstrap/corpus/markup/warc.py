"""A web archive: the pages of a WARC file, or the texts of a WET file. A document's id is its address."""

import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from .. import limits
from ..delimited import Record
from ..limits import Unreadable
from ..source import Source, decoded_part
from .formats import PROSE
from .web_page import read_page

_WITH_CONTENT = ("conversion", "response", "resource")  # the other types are the crawler's own notes
_PAGES = ("text/html", "application/xhtml+xml")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""")
_READABLE_ENCODINGS = ("", "identity", "gzip", "x-gzip", "deflate")
_LONGEST_HEADERS = 1_000_000  # bytes


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file. Reading more than the `allowance` is an error."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self.allowance: float = _LONGEST_HEADERS

    def read(self, size: int = -1) -> bytes:
        """The next block. warcio takes one of any size."""
        if self.allowance < 0:
            raise ArchiveLoadFailed("headers without an end")
        block = next(self._blocks, b"")
        self.allowance -= len(block)
        return block


def _content(record: ArcWarcRecord, number: int, source: Source) -> bytes | None:
    """A record's content, unpacked; None if it cannot be read."""
    packing = record.http_headers.get_header("Content-Encoding", "").lower() if record.http_headers else ""
    if packing not in _READABLE_ENCODINGS:
        source.report(number, f'a page that is packed as "{packing[:20]}" is not read; crawl it unpacked', True)
        return None
    content = record.content_stream().read(limits.RECORD + 1)
    if len(content) > limits.RECORD:
        source.report(number, f"a page of over {limits.RECORD:,} bytes is not read; remove it", True)
        return None
    return content


def _fields(record: ArcWarcRecord, number: int, source: Source) -> dict[str, Any] | None:
    """The fields of a record that has prose; None for any other."""
    if record.rec_type not in _WITH_CONTENT:
        return None
    response = record.http_headers
    content_type = (response or record.rec_headers).get_header("Content-Type", "text/html").lower()
    is_page = content_type.startswith(_PAGES)
    is_error = response is not None and not response.get_statuscode().startswith("2")
    if is_error or not (is_page or content_type.startswith("text/plain")):
        source.leave_out("error pages and redirects" if is_error else "other media", record.length or 0)
        return None
    content = _content(record, number, source)
    if content is None:
        return None
    declared = _CHARSET.search(content_type)
    usual = "utf-8" if record.rec_type == "conversion" else None
    text = decoded_part(source, number, content, declared[1] if declared else usual)
    address = record.rec_headers.get_header("WARC-Target-URI")
    prose = read_page(text, source, number).text if is_page else text
    return {**dict(record.rec_headers.headers), "id": address, "url": address, PROSE: prose}


def read(source: Source) -> Iterator[Record]:
    stream = _Stream(source.bytes())
    archive = WARCIterator(stream)
    archive.INC_RECORD = ""  # which it would print; `err_count` tells the same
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
