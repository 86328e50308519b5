"""PubMed's MEDLINE format: a document is a record's title and abstract."""

import re
from collections.abc import Iterator

from Bio import Medline

from sensegrow.bootstrap.corpus.delimited import Record
from sensegrow.bootstrap.corpus.markup.formats import PROSE
from sensegrow.bootstrap.corpus.streams import Report, paragraphs

_LINE = re.compile(r"[A-Z][A-Z ]{3}-| {6}")


def read(blocks: Iterator[str], field: str, report: Report) -> Iterator[Record]:
    for number, own in paragraphs(blocks):
        if own[0][0] == " " or not all(map(_LINE.match, own)):
            report(
                number,
                'a record that is not MEDLINE is left out; each line starts as "AB  - " or with six spaces',
                True,
            )
            continue
        record = Medline.read(iter(own))
        yield number, dict(record) | {"id": record.get("PMID"), PROSE: [record.get("TI", ""), record.get("AB", "")]}
