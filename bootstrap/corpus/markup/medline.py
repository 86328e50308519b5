"""PubMed's MEDLINE format: a document is a record's title and abstract."""

import re
from collections.abc import Iterator

from Bio import Medline

from ..delimited import Record
from ..source import Source
from ..streams import paragraphs
from .formats import PROSE

_LINES = re.compile(r"[A-Z][A-Z ]{3}-.*+(?:\n(?:[A-Z][A-Z ]{3}-| {6}).*+)*+")
_PROSE_TAGS = ("TI", "AB")


def read(source: Source) -> Iterator[Record]:
    for number, own in paragraphs(source.text()):
        if not _LINES.fullmatch("\n".join(own)):
            problem = 'a record that is not MEDLINE is left out; each line starts as "AB  - " or with six spaces'
            source.report(number, problem, True)
            continue
        record = next(Medline.parse(own))
        if source.options.text_field == PROSE:
            others = ["".join(value) for tag, value in record.items() if tag not in _PROSE_TAGS]
            source.leave_out("metadata", "".join(others))
        record["id"] = record.get("PMID")
        record[PROSE] = [record.get(tag, "") for tag in _PROSE_TAGS]
        yield number, record
