"""PubMed's MEDLINE format: a document is a record's title and abstract."""

import re
from collections.abc import Iterator

from Bio import Medline

from sensegrow.bootstrap.corpus.delimited import Record
from sensegrow.bootstrap.corpus.markup.formats import PROSE
from sensegrow.bootstrap.corpus.problems import visible_length
from sensegrow.bootstrap.corpus.source import Source
from sensegrow.bootstrap.corpus.streams import paragraphs

_LINE = re.compile(r"[A-Z][A-Z ]{3}-| {6}")
_TAG_WIDTH = len("PMID- ")


def read(source: Source) -> Iterator[Record]:
    for number, own in paragraphs(source.text()):
        if own[0][0] == " " or not all(map(_LINE.match, own)):
            source.report(
                number,
                'a record that is not MEDLINE is left out; each line starts as "AB  - " or with six spaces',
                True,
            )
            continue
        record = Medline.read(iter(own))
        prose = [record.get("TI", ""), record.get("AB", "")]
        if source.options.text_field == PROSE:
            values = "".join(line[_TAG_WIDTH:] for line in own)
            source.leave_out("metadata", visible_length(values) - visible_length("".join(prose)))
        yield number, dict(record) | {"id": record.get("PMID"), PROSE: prose}
