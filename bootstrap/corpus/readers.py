"""Read documents from plain text, WikiExtractor files and JSON Lines."""

import dataclasses
import itertools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import unescape

from bootstrap.corpus.documents import Document, windows
from bootstrap.corpus.paths import COMPRESSED_ENDINGS, CorpusFile
from bootstrap.corpus.streams import NotText, lines, text_blocks
from bootstrap.errors import InputError
from bootstrap.settings import CorpusOptions

_COMPRESSED = f"({'|'.join(map(re.escape, COMPRESSED_ENDINGS))})?$"
_JSON_NAME = re.compile(r"\.(jsonl|ndjson|json)" + _COMPRESSED, re.IGNORECASE)
_TABLE_NAME = re.compile(r"\.(csv|tsv|parquet|xlsx)" + _COMPRESSED, re.IGNORECASE)
_JSON_START = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_WIKI_START = re.compile(r"\s*<doc[ >]")
_ATTRIBUTE = re.compile(r'(\w+)="(.*?)"(?= \w+="|>\s*$)')
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Loss:
    """Text that could not be read."""

    source: str
    line: int | None  # None for the whole file
    problem: str

    def __str__(self) -> str:
        return f"{self.source}{'' if self.line is None else f', line {self.line}'}: {self.problem}"


def _clean(text: str) -> str:
    """JSON can spell half a surrogate pair, which no encoding can store."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _attributes(tag: str) -> dict[str, str]:
    return {name: unescape(value, {"&quot;": '"'}) for name, value in _ATTRIBUTE.findall(tag)}


def _cell(value: Any) -> str | None:
    return None if value is None else _clean(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


@dataclass(frozen=True)
class _FileReader:
    file: CorpusFile
    options: CorpusOptions
    report: Callable[[Loss], None]

    def lost(self, line: int | None, problem: str) -> None:
        loss = Loss(self.file.source, line, problem)
        if self.options.strict:
            raise InputError(str(loss))
        self.report(loss)

    def documents(self) -> Iterator[Document]:
        try:
            if _TABLE_NAME.search(self.file.path):
                raise NotText("a table, which is not read as a corpus; write it as JSON Lines")
            blocks = text_blocks(self.file.path, self.options.encoding, self.lost)
            start = next(blocks, "")
        except (NotText, OSError) as error:
            self.lost(None, f"skipped: {error}")
            return
        blocks = itertools.chain([start], blocks)
        if _JSON_NAME.search(self.file.path) or _JSON_START.match(start):
            yield from self._json_records(lines(blocks))
        elif _WIKI_START.match(start):
            yield from self._wiki_records(lines(blocks))
        else:
            yield from self._record({}, blocks)

    def _record(self, fields: dict[str, Any], blocks: Iterator[str]) -> Iterator[Document]:
        """A record or a plain file, as the discourses that `--documents` makes of it."""
        kept = tuple(_cell(fields.get(name)) for name in self.options.keep)
        doc_id = _cell(fields.get(self.options.id_field))
        if self.options.documents in ("auto", "file"):
            yield from windows(Document("", self.file.source, doc_id, kept), blocks)
            return
        # The parts of a record with an id keep their place in it; other parts are named by their first line.
        offset, number = 0, 1
        paragraphs = self.options.documents == "paragraph"
        for _, group in itertools.groupby(
            enumerate(lines(blocks)), lambda line: line[1].isspace() if paragraphs else line[0]
        ):
            part = [line for _, line in group]
            text = "".join(part)
            if not text.isspace():
                named = doc_id is not None or bool(fields)
                yield from windows(
                    Document(text, self.file.source, doc_id if named else str(number), kept, offset * named)
                )
            offset, number = offset + len(text), number + len(part)

    def _json_records(self, text: Iterator[str]) -> Iterator[Document]:
        field = self.options.text_field
        for number, line in enumerate(text, 1):
            if line.isspace():
                continue
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                self.lost(
                    number, f"broken JSON ({getattr(error, 'msg', 'nested too deeply')}); write one object a line"
                )
                continue
            if not isinstance(record, dict):
                self.lost(number, "not a JSON object; write one object a line")
            elif not isinstance(record.get(field), str):
                self.lost(number, f'no text in a field "{field}"; choose among {", ".join(record)} with --text-field')
            else:
                yield from self._record(record, iter([_clean(record[field])]))

    def _wiki_records(self, text: Iterator[str]) -> Iterator[Document]:
        fields: dict[str, str] | None = None
        body: list[str] = []
        for number, line in enumerate(itertools.chain(text, [None]), 1):
            opens = line is not None and line.startswith("<doc") and _WIKI_START.match(line)
            if line is None or opens or line.startswith("</doc>"):
                if fields is not None:
                    if line is None or opens:
                        self.lost(number - 1, "a <doc> is never closed, so its end may be missing; extract it again")
                    yield from self._record(fields, iter(["".join(body)]))
                fields, body = _attributes(line) if line and opens else None, []
            elif fields is not None:
                body.append(line)
            elif not line.isspace():
                self.lost(number, "text outside any <doc> is skipped; move it to a file of its own")


def read_documents(file: CorpusFile, options: CorpusOptions, report: Callable[[Loss], None]) -> Iterator[Document]:
    """The file's discourses. What is lost goes to `report`, or with `options.strict` is raised."""
    options = dataclasses.replace(options, documents="line") if file.by_line else options
    return _FileReader(file, options, report).documents()
