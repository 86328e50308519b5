"""Read documents from plain text, WikiExtractor files, files of records and marked-up files."""

import dataclasses
import io
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any
from xml.sax.saxutils import unescape

from sensegrow.bootstrap.core.errors import InputError
from sensegrow.bootstrap.core.hashing import hash_text
from sensegrow.bootstrap.core.settings import CorpusOptions
from sensegrow.bootstrap.corpus import limits, records
from sensegrow.bootstrap.corpus.delimited import Record, column_name
from sensegrow.bootstrap.corpus.documents import Document, windows
from sensegrow.bootstrap.corpus.fields import ABSENT, as_paragraphs, field_names, field_of
from sensegrow.bootstrap.corpus.limits import NotText, Unreadable
from sensegrow.bootstrap.corpus.markup.formats import markup_reader
from sensegrow.bootstrap.corpus.parsed import read_parsed
from sensegrow.bootstrap.corpus.paths import CorpusFile
from sensegrow.bootstrap.corpus.records import as_text
from sensegrow.bootstrap.corpus.streams import count_lines, ends_line, fragments, text_blocks, too_long, whole_lines

_WIKI_START = re.compile(r"\s*<doc[ >]")
_WITH_ELEMENTS = re.compile(r"\s*<doc[^<>]*>\s*<(?!/?doc\b)\w+[^<>]*>[^<>]*<")  # XML whose root has that name
_WIKI_TAG = re.compile(r"<(?:doc[ >]|/doc>)[^\r\n]*(?:\r\n?|\n)?")
_ATTRIBUTE = re.compile(r'(\w{1,100})="(.*?)"(?= \w+="|>\s*$)')
_SPACE = re.compile(r"\s")
_LONGEST_TAG = 10_000
_FIELDS_NAMED = 12


class Harm(Enum):
    NONE = "a remark"
    SKIPPED = "a file that holds no text"
    LOST = "text that could not be read"
    UNOPENED = "a file that may be readable another time"


@dataclass(frozen=True)
class Problem:
    source: str
    line: int | None  # None for the whole file
    what: str
    harm: Harm
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.source}{'' if self.line is None else f', {self.unit} {self.line}'}: {self.what}"


def _attributes(tag: str) -> dict[str, str]:
    return {name: unescape(value, {"&quot;": '"'}) for name, value in _ATTRIBUTE.findall(tag[:_LONGEST_TAG])}


def _text_of(fields: dict[str, Any], name: str) -> str | None:
    return None if (value := field_of(fields, name)) is ABSENT else as_text(value)


def _parts(blocks: Iterator[str], paragraphs: bool) -> Iterator[tuple[int, int, Iterator[str]]]:
    """Each line or paragraph: the number of its first line, its offset, and its text in pieces."""

    def placed() -> Iterator[tuple[int, int, int, str]]:
        part, number, offset, whole = 0, 1, 0, True
        for fragment in fragments(blocks):
            blank = whole and fragment.isspace() and ends_line(fragment)
            if not blank:
                yield part, number, offset, fragment
            whole = ends_line(fragment)
            part, number, offset = part + (blank if paragraphs else whole), number + whole, offset + len(fragment)

    for _, group in itertools.groupby(placed(), lambda each: each[0]):
        _, number, offset, first = next(group)
        yield number, offset, itertools.chain([first], (each[3] for each in group))  # noqa: B031


def _tags_and_text(blocks: Iterator[str]) -> Iterator[tuple[int, bool, str]]:
    """A WikiExtractor file's lines that are tags, and the text between them, each with its line's number.

    An empty tag ends the file.
    """
    number = 1
    for block in whole_lines(blocks):
        done = 0
        for tag in _WIKI_TAG.finditer(block):
            if tag.start() == 0 or block[tag.start() - 1] in "\r\n":
                if text := block[done : tag.start()]:
                    yield number, False, text
                yield (number := number + count_lines(text)), True, tag[0]
                done, number = tag.end(), number + 1
        if text := block[done:]:
            yield number, False, text
            number += count_lines(text)
    yield number, True, ""


@dataclass
class _FileReader:
    file: CorpusFile
    options: CorpusOptions
    tell: Callable[[Problem], None]
    unit: str = "line"

    def _say(self, line: int | None, what: str, harm: Harm) -> None:
        problem = Problem(self.file.source, line, what, harm, self.unit)
        if self.options.strict and harm != Harm.NONE:
            raise InputError(str(problem))
        self.tell(problem)

    def report(self, line: int | None, what: str, lost: bool = True) -> None:
        self._say(line, what, Harm.LOST if lost else Harm.NONE)

    def documents(self) -> Iterator[Document]:
        in_token = False
        try:
            for document in self._documents():
                endless = len(document.text) >= limits.TOKEN and not _SPACE.search(document.text)
                if endless and not in_token:
                    where = f"character {document.offset:,}"
                    if document.doc_id is not None:
                        where += f' of "{document.doc_id}"'
                    self.report(
                        None, f"a token of over {limits.TOKEN:,} characters is left out, near {where}; remove it"
                    )
                if not (in_token := endless) and document.text and not document.text.isspace():
                    yield document
        except NotText as error:
            self._say(None, f"skipped: {error}", Harm.SKIPPED)
        except Unreadable as error:
            self.report(None, str(error))
        except OSError as error:
            self._say(
                None,
                f"cannot be read ({error.strerror or error}); check that it is there, and its permissions",
                Harm.UNOPENED,
            )

    def _documents(self) -> Iterator[Document]:
        options, path = self.options, self.file.location
        if self.file.is_parsed:
            yield from read_parsed(path, options.keep, self.report)
            return
        wanted = [column_name(name) for name in (options.text_field, options.id_field, *options.keep)]
        if kind := records.binary_format(path):
            self.unit = "row"
            yield from self._records(
                records.binary_records(kind, path, wanted, self.report, only_wanted=True), table=True
            )
            return
        start = next(blocks := text_blocks(path, options.encoding, self.report, self.file.size))
        if kind := records.named_format(path) or ("json" if records.looks_like_json(start) else None):
            self.unit = "line" if kind == "json" else "row"
            yield from self._records(
                records.text_records(kind, start, blocks, wanted[:2], self.report), table=kind != "json"
            )
        elif _WIKI_START.match(start) and not (_WITH_ELEMENTS.match(start) and records.file_ending(path) == "xml"):
            yield from self._wiki_records(itertools.chain([start], blocks))
        elif read := markup_reader(path, start):
            yield from self._records(
                read(itertools.chain([start], blocks), options.text_field, self.report), table=False
            )
        elif options.documents in ("auto", "file"):
            yield from windows(Document(start, self.file.source, None, (None,) * len(options.keep)), blocks)
        else:
            for number, _, text in _parts(itertools.chain([start], blocks), options.documents == "paragraph"):
                yield from windows(Document("", self.file.source, str(number), (None,) * len(options.keep)), text)

    def _record(self, fields: dict[str, Any], text: str) -> Iterator[Document]:
        """The discourses that `--documents` makes of a record. They keep its id, and their place in it."""
        doc_id, *kept = (_text_of(fields, name) for name in (self.options.id_field, *self.options.keep))
        doc_id = doc_id if doc_id and not doc_id.isspace() else None
        version = 0 if doc_id is None else hash_text(f"{doc_id}\0{kept}\0{text}") | 1
        whole = Document(text, self.file.source, doc_id, tuple(kept), version=version)
        if self.options.documents in ("auto", "file"):
            yield from windows(whole)
            return
        part = 0
        for _, offset, pieces in _parts(iter([text]), self.options.documents == "paragraph"):
            for window in windows(dataclasses.replace(whole, text="", offset=offset, part=part), pieces):
                yield window
                part += 1

    def _records(self, found: Iterator[Record], table: bool) -> Iterator[Document]:
        wanted, stand_in = self.options.text_field, self.options.stand_in()
        for number, record in found:
            value = field_of(record, wanted)
            is_empty = "_id" in record if value is ABSENT else stand_in and not (as_text(value) or "").strip()
            if stand_in and is_empty and (other := field_of(record, stand_in)) is not ABSENT:
                value = other
            value = as_paragraphs(value)
            if value is ABSENT or isinstance(value, dict | list) or not (table or isinstance(value, str | None)):
                choices = as_text(", ".join(each[:40] for each in field_names(record)[:_FIELDS_NAMED]))
                what = f'no text in a field "{wanted}"' if value is ABSENT else f'the field "{wanted}" is not a string'
                what += f"; choose among {choices} with --text-field"
                if table and value is ABSENT:
                    raise Unreadable(what)
                self.report(number, what)
            elif len(text := as_text(value) or "") > limits.RECORD:
                raise too_long(number)
            else:
                yield from self._record(record, text)

    def _wiki_records(self, blocks: Iterator[str]) -> Iterator[Document]:
        fields: dict[str, str] | None = None
        body: list[str] = []
        size = opened = 0
        for number, is_tag, text in _tags_and_text(blocks):
            opens = is_tag and text.startswith("<doc")
            if is_tag:
                if fields is not None:
                    if not text.startswith("</doc>"):
                        self.report(number - 1, "a <doc> is never closed, so its end may be missing; extract it again")
                    yield from self._record(fields, "".join(body))
                fields, body, size, opened = _attributes(text) if opens else None, [], 0, number
            elif fields is not None:
                body.append(text)
                if (size := size + len(text)) > limits.RECORD:
                    raise too_long(opened)
            elif not text.isspace():
                for at, line in enumerate(io.StringIO(text, newline=""), number):
                    if not line.isspace():
                        self.report(at, "text outside any <doc> is skipped; move it to a file of its own")


def read_documents(file: CorpusFile, options: CorpusOptions, tell: Callable[[Problem], None]) -> Iterator[Document]:
    """The file's discourses. What is wrong goes to `tell`; with `options.strict`, a loss is raised."""
    options = dataclasses.replace(options, documents="line") if file.by_line else options
    return _FileReader(file, options, tell).documents()


def readable_documents(file: CorpusFile, options: CorpusOptions) -> Iterator[Document]:
    """The documents of a file that was read before, when its problems were reported."""
    return read_documents(file, dataclasses.replace(options, strict=False), lambda _: None)
