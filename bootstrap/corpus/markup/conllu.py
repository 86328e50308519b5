"""The sentences of a CoNLL-U file. A document starts at `# newdoc`; in a file with none, each sentence is one."""

from collections.abc import Iterator
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ..delimited import Record
from ..problems import Report
from ..source import Source
from ..streams import paragraphs
from .formats import PROSE


def _written(sentence: conllu.TokenList) -> str:
    """A sentence's text from its tokens, where no comment gives it."""
    pieces = []
    covered = 0
    for token in sentence:
        first, kind, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
        if kind == "-" and first > covered:  # not an empty node, or a part of "don't"
            pieces += [token["form"], "" if (token.get("misc") or {}).get("SpaceAfter") == "No" else " "]
            covered = last
    return "".join(pieces).strip()


def _sentences(blocks: Iterator[str], report: Report) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each sentence's comments, its text among them, with its first line."""
    for number, own in paragraphs(blocks):
        try:
            for sentence in conllu.parse("\n".join(own)):
                opens = {"newdoc": True} if any(line.startswith("# newdoc") for line in own) else {}
                yield number, sentence.metadata | opens | {PROSE: sentence.metadata.get("text") or _written(sentence)}
        except (ParseException, KeyError, TypeError) as error:
            report(number, f"a sentence that is not CoNLL-U is left out ({error}); give each word ten fields", True)


def read(source: Source) -> Iterator[Record]:
    document: Record | None = None
    for number, fields in _sentences(source.text(), source.report):
        if "newdoc" in fields:
            yield from filter(None, [document])
            document = number, fields | {"id": fields.get("newdoc id"), PROSE: [fields[PROSE]]}
        elif document is not None:
            document[1][PROSE].append(fields[PROSE])
        else:
            yield number, fields | {"id": fields.get("sent_id")}
    yield from filter(None, [document])
