"""Documents that were read from a file, as JSON Lines. Unlike the file, this can be rewritten without some of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from .documents import Document
from .problems import Report
from .streams import lines, text_blocks


@dataclass(frozen=True)
class _Line:
    document: Document
    keep: Sequence[str]  # the names of its kept fields


def parsed_lines(documents: Iterable[Document], keep: Sequence[str]) -> Iterator[bytes]:
    """The content of a file of these documents, which were read with the fields of `keep`."""
    return (msgspec.json.encode(_Line(document, keep)) + b"\n" for document in documents)


def read_parsed(path: str, keep: Sequence[str], report: Report) -> Iterator[Document]:
    """The documents of such a file, with the fields of `keep`."""
    for text in lines(text_blocks(path, "utf-8", report)):
        line = msgspec.json.decode(text, type=_Line)
        values = dict(zip(line.keep, line.document.kept, strict=True))
        yield replace(line.document, kept=tuple(values.get(name) for name in keep))
