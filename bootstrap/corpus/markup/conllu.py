"""Read CoNLL-U treebank files."""

from collections.abc import Iterator
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ..decoding import SourceFile
from ..lines import paragraphs
from ..problems import Report
from ..records import Record
from .formats import PROSE


def _detokenise(sentence: conllu.TokenList) -> str:
    """Rebuild a sentence's text from its tokens, for one that has no `# text` comment."""
    pieces = []
    covered = 0
    for token in sentence:
        first, kind, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
        if kind == "-" and first > covered:  # not an empty node, or a part of "don't"
            pieces += [token["form"], "" if (token.get("misc") or {}).get("SpaceAfter") == "No" else " "]
            covered = last
    return "".join(pieces).strip()


def _sentences(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each sentence's first line number and its comments as fields, with its text among them."""
    for number, lines in paragraphs(blocks):
        try:
            for sentence in conllu.parse("\n".join(lines)):
                newdoc = {"newdoc": True} if any(line.startswith("# newdoc") for line in lines) else {}
                yield (
                    number,
                    sentence.metadata | newdoc | {PROSE: sentence.metadata.get("text") or _detokenise(sentence)},
                )
        except (ParseException, KeyError, TypeError) as error:
            report(number, f"a sentence that is not CoNLL-U is left out ({error}); give each word ten fields", True)


def read(source: SourceFile) -> Iterator[Record]:
    """Yield a record for each `# newdoc` of a CoNLL-U file. A sentence before any `# newdoc` is a record by itself."""
    document: Record | None = None
    for number, fields in _sentences(source.text(), source.report):
        if "newdoc" in fields:
            if document is not None:
                yield document
            document = number, fields | {"id": fields.get("newdoc id"), PROSE: [fields[PROSE]]}
        elif document is not None:
            document[1][PROSE].append(fields[PROSE])
        else:
            yield number, fields | {"id": fields.get("sent_id")}
    if document is not None:
        yield document
