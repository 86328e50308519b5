"""Turn one file into documents: choose its reader, and cut its records or its plain text into discourses."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..core.errors import InputError
from ..core.hashing import hash_text
from ..core.settings import CorpusOptions
from . import limits, records
from .delimited import Record, column_name, delimited_records
from .documents import BREAKS, WINDOW, Breaks, Document, windows
from .fasttext import fasttext_records, looks_like_fasttext
from .fields import ABSENT, as_paragraphs, field_names, field_of
from .json_files import json_records, looks_like_json
from .limits import NotText, Unreadable
from .listed_records import corpus_records
from .markup.formats import markup_format, markup_reader
from .parsed import read_parsed
from .paths import CorpusFile
from .problems import Harm, LeftOut, Problem, visible_length
from .records import as_text
from .scripts import UNSPACED
from .source import Source
from .streams import ends_line, fragments, lines, too_long

TABLES = ("csv", "tsv")
_NOT_MARKUP = (None, "json", "fasttext", "wikiextractor", *TABLES)  # these readers leave nothing out
_SPACE = re.compile(r"\s")
_FIELDS_NAMED = 12


def _text_of(fields: dict[str, Any], name: str) -> str | None:
    value = field_of(fields, name)
    return None if value is ABSENT else as_text(value)


def _parts(blocks: Iterator[str], paragraphs: bool) -> Iterator[tuple[int, int, Iterator[str]]]:
    """Each line or paragraph: the number of its first line, its offset, and its text in pieces."""

    def placed() -> Iterator[tuple[int, int, int, str]]:
        part = 0
        number = 1
        offset = 0
        starts_line = True
        for fragment in fragments(blocks):
            is_blank = starts_line and fragment.isspace() and ends_line(fragment)
            if not is_blank:
                yield part, number, offset, fragment
            starts_line = ends_line(fragment)
            part += is_blank if paragraphs else starts_line
            number += starts_line
            offset += len(fragment)

    for _, group in itertools.groupby(placed(), lambda piece: piece[0]):
        _, number, offset, first = next(group)
        yield number, offset, itertools.chain([first], (piece[3] for piece in group))  # noqa: B031


def _is_one_token(window: str) -> bool:
    return len(window) >= limits.TOKEN and not _SPACE.search(window) and not UNSPACED.search(window)


class FileReader:
    """Reads one file once. What is wrong goes to `tell`; with `options.strict`, a loss is raised."""

    breaks: Breaks = BREAKS

    def __init__(self, file: CorpusFile, options: CorpusOptions, tell: Callable[[Problem], None]) -> None:
        self.file = file
        self.options = options
        self._tell = tell
        self._unit = "line"
        self._markup: Source | None = None  # if text may be left out on purpose
        self._read = 0  # of its characters

    def open(self) -> Source:
        return Source(self.file.location, self.file.size, self.options, self.report)

    def format_of(self, source: Source) -> str | None:
        """The name of the format of a file of text; None for plain text."""
        if looks_like_fasttext(source.start):
            return "fasttext"
        named = records.named_format(source.path)
        return named or ("json" if looks_like_json(source.start) else markup_format(source))

    def records_of(self, source: Source, kind: str) -> Iterator[Record]:
        """The records of a file in this format."""
        options = self.options
        if kind == "json":
            unwrap = partial(corpus_records, text_field=options.text_field, id_field=options.id_field)
            return json_records(source.text(), self.report, unwrap)
        if kind == "fasttext":
            return fasttext_records(source.text())
        if kind in TABLES:
            wanted = [column_name(options.text_field), column_name(options.id_field)]
            return delimited_records(lines(source.text()), wanted, kind == "tsv", self.report)
        return markup_reader(kind)(source)

    def _say(self, line: int | None, what: str, harm: Harm) -> None:
        problem = Problem(self.file.source, line, what, harm, self._unit)
        if self.options.strict and harm != Harm.NONE:
            raise InputError(str(problem))
        self._tell(problem)

    def report(self, line: int | None, what: str, lost: bool = True) -> None:
        self._say(line, what, Harm.LOST if lost else Harm.NONE)

    def left_out(self) -> LeftOut | None:
        """What was left out on purpose, once `documents` has ended."""
        if self._markup is None or not self._markup.left_out:
            return None
        return LeftOut(self.file.source, self._read, dict(self._markup.left_out))

    def documents(self) -> Iterator[Document]:
        try:
            yield from self._without_endless_tokens(self._documents())
        except NotText as error:
            self._say(None, f"skipped: {error}", Harm.SKIPPED)
        except Unreadable as error:
            self.report(None, str(error))
        except OSError as error:
            problem = f"cannot be read ({error.strerror or error}); check that it is there, and its permissions"
            self._say(None, problem, Harm.UNOPENED)
        else:
            if not self._read and (left_out := self.left_out()):
                self.report(None, f"it has no text but {', '.join(left_out.reasons)}, and so gives nothing", False)

    def _without_endless_tokens(self, documents: Iterator[Document]) -> Iterator[Document]:
        in_token = False
        for document in documents:
            if not _is_one_token(document.text):
                in_token = False
                if document.text and not document.text.isspace():
                    yield document
            elif not in_token:
                in_token = True
                where = f"character {document.offset:,}"
                if document.doc_id is not None:
                    where += f' of "{document.doc_id}"'
                self.report(None, f"a token of over {limits.TOKEN:,} characters is left out, near {where}; remove it")

    def _documents(self) -> Iterator[Document]:
        options = self.options
        path = self.file.location
        if self.file.is_parsed:
            return read_parsed(path, options.keep, self.report)
        if kind := records.binary_format(path):
            self._unit = "row"
            wanted = [column_name(name) for name in (options.text_field, options.id_field, *options.keep)]
            rows = records.binary_records(kind, path, wanted, self.report, only_wanted=True)
            return self._record_documents(rows, is_table=True)
        source = self.open()
        kind = self.format_of(source)
        if kind is None:
            return self._plain_documents(source.text())
        self._unit = "row" if kind in TABLES else "record" if kind == "warc" else "line"
        self._markup = None if kind in _NOT_MARKUP else source
        return self._record_documents(self.records_of(source, kind), is_table=kind in TABLES)

    def _plain_documents(self, blocks: Iterator[str]) -> Iterator[Document]:
        empty = Document("", self.file.source, None, (None,) * len(self.options.keep))
        if self.options.documents in ("auto", "file"):
            yield from windows(empty, blocks, self.breaks)
            return
        for number, _, pieces in _parts(blocks, self.options.documents == "paragraph"):
            yield from windows(dataclasses.replace(empty, doc_id=str(number)), pieces, self.breaks)

    def _whole_document(self, fields: dict[str, Any], text: str) -> Document:
        doc_id = _text_of(fields, self.options.id_field)
        kept = [_text_of(fields, name) for name in self.options.keep]
        if not doc_id or doc_id.isspace():
            return Document(text, self.file.source, None, tuple(kept))
        version = hash_text(f"{doc_id}\0{kept}\0{text}") | 1
        return Document(text, self.file.source, doc_id, tuple(kept), version=version)

    def _lines_or_paragraphs(self, whole: Document) -> Iterator[Document]:
        """The discourses that `--documents` makes of a record. They keep its id, and their place in it."""
        part = 0
        for _, offset, pieces in _parts(iter([whole.text]), self.options.documents == "paragraph"):
            for window in windows(dataclasses.replace(whole, text="", offset=offset, part=part), pieces, self.breaks):
                yield window
                part += 1

    def _record_text(self, number: int, record: dict[str, Any], is_table: bool) -> str | None:
        """The text of a record; None, with a report, if it has no such field."""
        wanted = self.options.text_field
        stand_in = self.options.stand_in()
        value = field_of(record, wanted)
        if stand_in:
            is_empty = "_id" in record if value is ABSENT else not (as_text(value) or "").strip()
            if is_empty and (other := field_of(record, stand_in)) is not ABSENT:
                value = other
        value = as_paragraphs(value)
        if (
            value is None
            or isinstance(value, str)
            or (is_table and not (value is ABSENT or isinstance(value, dict | list)))
        ):
            return as_text(value) or ""
        choices = as_text(", ".join(name[:40] for name in field_names(record)[:_FIELDS_NAMED]))
        what = f'no text in a field "{wanted}"' if value is ABSENT else f'the field "{wanted}" is not a string'
        what += f"; choose among {choices} with --text-field"
        if is_table and value is ABSENT:
            raise Unreadable(what)
        self.report(number, what)
        return None

    def _record_documents(self, found: Iterator[Record], is_table: bool) -> Iterator[Document]:
        is_cut = self.options.documents not in ("auto", "file")
        for number, record in found:
            text = self._record_text(number, record, is_table)
            if text is None:
                continue
            if len(text) > limits.RECORD:
                raise too_long(number)
            if self._markup is not None:
                self._read += visible_length(text)
            whole = self._whole_document(record, text)
            if is_cut:
                yield from self._lines_or_paragraphs(whole)
            elif len(text) <= WINDOW:
                yield whole
            else:
                yield from windows(whole, breaks=self.breaks)
