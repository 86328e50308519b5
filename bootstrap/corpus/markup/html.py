"""An HTML file as one document."""

from collections.abc import Iterator

from sensegrow.bootstrap.corpus.delimited import Record
from sensegrow.bootstrap.corpus.markup.web_page import read_page
from sensegrow.bootstrap.corpus.source import Source
from sensegrow.bootstrap.corpus.streams import whole_text


def read(source: Source) -> Iterator[Record]:
    page = read_page(whole_text(source.text()), source)
    yield 1, {source.options.text_field: page.text, "title": page.title}
