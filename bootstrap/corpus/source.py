"""An open file of text, as the reader of a format gets it."""

import itertools
from collections import Counter
from collections.abc import Iterator

from ..core.settings import CorpusOptions
from .decoding import (
    codec_for,
    declared_encoding,
    encoding_of,
    undecodable,
)
from .problems import Report, visible_length
from .streams import byte_blocks, decoded_file

_START = 1 << 16  # bytes by which a format is told


class Source:
    """A decompressed file that can be read once, as `text` or as `bytes`, and the count of what is left out of it."""

    def __init__(self, path: str, size: int, options: CorpusOptions, report: Report) -> None:
        self.path = path
        self.options = options
        self.report = report
        self.left_out = Counter[str]()
        rest = byte_blocks(path, size)
        self._first = next(rest)
        self._blocks = itertools.chain([self._first], rest)
        self.encoding = encoding_of(self._first, options.encoding, declared_encoding(self._first))
        self.start = self._first[:_START].decode(self.encoding, "replace")

    def text(self) -> Iterator[str]:
        """The text in blocks, with its line ends untouched."""
        is_guessed = self.options.encoding is None and declared_encoding(self._first) is None
        return decoded_file(self._blocks, self.encoding, is_guessed, self.report)

    def bytes(self) -> Iterator[bytes]:
        """The bytes in blocks, for a format whose parts each name their encoding."""
        return self._blocks

    def leave_out(self, reason: str, text: str | int) -> None:
        """Count a text, or so many characters, as left out on purpose."""
        size = text if isinstance(text, int) else visible_length(text)
        if size > 0:
            self.left_out[reason] += size


def decoded_part(source: Source, line: int, content: bytes, charset: str | None) -> str:
    """Decode one part of a file, such as a mail's body. `charset` is the encoding that its header names."""
    encoding = codec_for(charset) or encoding_of(content, source.options.encoding, declared_encoding(content))
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        if source.options.encoding and charset:  # the header is wrong
            return decoded_part(source, line, content, None)
        source.report(line, undecodable(error, encoding), True)
        return content.decode(encoding, "replace")
