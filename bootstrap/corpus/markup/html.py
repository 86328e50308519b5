"""An HTML file as one document."""

from collections.abc import Iterator

from ..delimited import Record
from ..source import Source
from ..streams import whole_text
from .web_page import read_page


def read(source: Source) -> Iterator[Record]:
    page = read_page(whole_text(source.text()), source)
    yield 1, {source.options.text_field: page.text, "title": page.title}
