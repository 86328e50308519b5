"""Read PubMed's MEDLINE format."""

import re
from collections.abc import Iterator

from Bio import Medline

from ..decoding import SourceFile
from ..lines import paragraphs
from ..records import Record
from .formats import PROSE

_LINES = re.compile(r"[A-Z][A-Z ]{3}-.*+(?:\n(?:[A-Z][A-Z ]{3}-| {6}).*+)*+")
_PROSE_TAGS = ("TI", "AB")


def read(source: SourceFile) -> Iterator[Record]:
    """Yield each MEDLINE record, with its title and abstract as the text and its PMID as the id."""
    for number, lines in paragraphs(source.text()):
        if not _LINES.fullmatch("\n".join(lines)):
            problem = 'a record that is not MEDLINE is left out; each line starts as "AB  - " or with six spaces'
            source.report(number, problem, True)
            continue
        record = next(Medline.parse(lines))
        if source.options.text_field == PROSE:
            others = ["".join(value) for tag, value in record.items() if tag not in _PROSE_TAGS]
            source.leave_out("metadata", "".join(others))
        record["id"] = record.get("PMID")
        record[PROSE] = [record.get(tag, "") for tag in _PROSE_TAGS]
        yield number, record
