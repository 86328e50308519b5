"""The readers of earlier releases, for the files that they read to another text than today's."""

import codecs
import importlib
from collections.abc import Iterator

from .. import records
from ..decoding import UTF_8, WINDOWS_1252
from ..delimited import Record
from ..documents import SPACED_BREAKS
from ..file_reader import FileReader
from ..json_files import json_records, looks_like_json
from ..limits import Damaged
from ..markup.formats import markup_format
from ..source import Source

_BLOCK = 1 << 16  # bytes
_READ_AS_PLAIN_TEXT = ("warc", "mail", "captions", "tweets")
_READ_OTHERWISE = ("html", "xml", "markdown")


def _is_windows_1252(block: bytes, as_utf_8: str) -> bool:
    has_no_utf_8 = "\ufffd" in as_utf_8 and as_utf_8.replace("\ufffd", "").isascii()
    return has_no_utf_8 and "\ufffd" not in block.decode(WINDOWS_1252, "replace")


class _EarlierSource(Source):
    """Ignores a declared encoding, and reads each block that has no UTF-8 but ASCII as Windows-1252."""

    def text(self) -> Iterator[str]:
        if self.options.encoding or self.encoding.startswith(("utf-8-sig", "utf-16", "utf-32")):
            return super().text()
        return self._utf_8_or_windows_1252()

    def _utf_8_or_windows_1252(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(UTF_8)("replace")
        blocks = (whole[at : at + _BLOCK] for whole in self.bytes() for at in range(0, len(whole), _BLOCK))
        try:
            for block in blocks:
                pending, _ = decoder.getstate()
                text = decoder.decode(block)
                if _is_windows_1252(pending + block, text):
                    decoder.reset()
                    text = (pending + block).decode(WINDOWS_1252)
                yield text
        except Damaged as error:
            self.report(None, str(error), True)
        else:
            yield decoder.getstate()[0].decode(WINDOWS_1252, "replace")


class Format2Reader(FileReader):
    """Reads as the releases of format 2 did, before `READING` was 2."""

    breaks = SPACED_BREAKS

    def open(self) -> Source:
        return _EarlierSource(self.file.location, self.file.size, self.options, self.report)

    def format_of(self, source: Source) -> str | None:
        named = records.named_format(source.path)
        kind = named or ("json" if looks_like_json(source.start) else markup_format(source))
        if kind == "mediawiki":
            return "xml"
        return None if kind in _READ_AS_PLAIN_TEXT else kind

    def records_of(self, source: Source, kind: str) -> Iterator[Record]:
        if kind == "json":
            return json_records(source.text(), self.report)
        if kind in _READ_OTHERWISE:
            return importlib.import_module(f"{__package__}.{kind}").read(source)
        return super().records_of(source, kind)


class PlainTextReader(Format2Reader):
    """Reads any text as prose. Format 1 did so with markup, and both with a rotated name that they did not know."""

    def format_of(self, source: Source) -> str | None:
        return None
