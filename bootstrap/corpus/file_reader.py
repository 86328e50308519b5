"""Turn one file into documents: detect its format, read its records or plain text, and cut them into windows."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from ..core.errors import InputError
from ..core.hashing import hash_text
from ..core.settings import CorpusOptions
from . import binary_tables, file_names, limits
from .decoding import SourceFile, text_blocks
from .delimited import delimited_records, fasttext_records, looks_like_fasttext
from .documents import BREAKS, WINDOW, Breaks, Document, windows
from .json_files import json_records, looks_like_json
from .languages import UNSPACED
from .lines import ends_line, line_fragments, split_lines
from .markup.formats import markup_format, markup_reader
from .paths import CorpusFile
from .problems import Harm, LeftOut, NotText, Problem, Report, Unreadable, too_long, visible_length
from .records import ABSENT, Record, as_paragraphs, as_text, column_name, corpus_records, field_names, field_of

_TABLES = ("csv", "tsv")
_UNITS = {"csv": "row", "tsv": "row", "warc": "record"}  # what messages count in, where that is not lines
_NOT_MARKUP = (None, "json", "fasttext", "wikiextractor", *_TABLES)  # these readers leave nothing out
_SPACE = re.compile(r"\s")
_MAX_FIELDS_NAMED = 12  # in the message about a missing text field


def _text_of(fields: dict[str, Any], name: str) -> str | None:
    value = field_of(fields, name)
    return None if value is ABSENT else as_text(value)


@dataclass(slots=True)
class _Segment:
    """A line or a paragraph of a longer text."""

    line: int  # the number of its first line
    offset: int  # in characters
    pieces: Iterator[str]  # its text, to be consumed before the next segment


def _split_text(blocks: Iterator[str], by_paragraph: bool) -> Iterator[_Segment]:
    """Split text into its non-blank lines, or into paragraphs, without holding a long one in memory."""

    def located_fragments() -> Iterator[tuple[int, int, int, str]]:
        """Yield the segment number, line number, offset and text of each fragment that is not a blank line."""
        segment = 0
        line = 1
        offset = 0
        starts_line = True
        for fragment in line_fragments(blocks):
            is_blank = starts_line and fragment.isspace() and ends_line(fragment)
            if not is_blank:
                yield segment, line, offset, fragment
            starts_line = ends_line(fragment)
            if starts_line:
                line += 1
                if is_blank or not by_paragraph:
                    segment += 1
            offset += len(fragment)

    for _, group in itertools.groupby(located_fragments(), lambda located: located[0]):
        _, line, offset, first = next(group)
        yield _Segment(line, offset, itertools.chain([first], (located[3] for located in group)))  # noqa: B031


def _is_one_token(window: str) -> bool:
    """Return whether a window is one huge run of characters with no white space, in a script that uses spaces."""
    return len(window) >= limits.TOKEN and not _SPACE.search(window) and not UNSPACED.search(window)


class FileReader:
    """Reads the documents of one file, once. Problems go to `on_problem`; with `options.strict`, a loss is raised."""

    breaks: Breaks = BREAKS

    def __init__(self, file: CorpusFile, options: CorpusOptions, on_problem: Callable[[Problem], None]) -> None:
        self.file = file
        self.options = options
        self._on_problem = on_problem
        self._unit = "line"
        self._markup: SourceFile | None = None  # set for a format whose reader may leave text out on purpose
        self._kept_characters = 0  # counted only for such a format

    def open(self) -> SourceFile:
        return SourceFile(self.file.location, self.file.size, self.options, self.report)

    def format_of(self, source: SourceFile) -> str | None:
        """Detect the format of a text file from its start and its name. Return None for plain text."""
        if looks_like_fasttext(source.start):
            return "fasttext"
        named = file_names.named_format(source.path)
        return named or ("json" if looks_like_json(source.start) else markup_format(source))

    def records_of(self, source: SourceFile, kind: str) -> Iterator[Record]:
        """Read the records of a text file in the format `kind`: json, fasttext, csv, tsv or a markup format."""
        options = self.options
        if kind == "json":
            unwrap = partial(corpus_records, text_field=options.text_field, id_field=options.id_field)
            return json_records(source.text(), self.report, unwrap)
        if kind == "fasttext":
            return fasttext_records(source.text())
        if kind in _TABLES:
            wanted = [column_name(options.text_field), column_name(options.id_field)]
            return delimited_records(split_lines(source.text()), wanted, kind == "tsv", self.report)
        return markup_reader(kind)(source)

    def _report_problem(self, line: int | None, what: str, harm: Harm) -> None:
        problem = Problem(self.file.source, line, what, harm, self._unit)
        if self.options.strict and harm != Harm.NONE:
            raise InputError(str(problem))
        self._on_problem(problem)

    def report(self, line: int | None, what: str, lost: bool = True) -> None:
        """Report a problem at a line of the file, or with the whole file if `line` is None."""
        self._report_problem(line, what, Harm.LOST if lost else Harm.NONE)

    def left_out(self) -> LeftOut | None:
        """Return how much text was left out on purpose, or None if none was. Call this after `documents` has ended."""
        if self._markup is None or not self._markup.left_out:
            return None
        return LeftOut(self.file.source, self._kept_characters, dict(self._markup.left_out))

    def documents(self) -> Iterator[Document]:
        """Yield the file's non-blank documents. An error that ends the reading is reported as a problem."""
        try:
            yield from self._without_endless_tokens(self._documents())
        except NotText as error:
            self._report_problem(None, f"skipped: {error}", Harm.SKIPPED)
        except Unreadable as error:
            self.report(None, str(error))
        except OSError as error:
            problem = f"cannot be read ({error.strerror or error}); check that it is there, and its permissions"
            self._report_problem(None, problem, Harm.UNOPENED)
        else:
            left_out = self.left_out()
            if left_out and not self._kept_characters:
                self.report(None, f"it has no text but {', '.join(left_out.reasons)}, and so gives nothing", False)

    def _without_endless_tokens(self, documents: Iterator[Document]) -> Iterator[Document]:
        """Drop blank windows, and those inside an overlong token, which is reported once."""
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
            return _read_parsed(path, options.keep, self.report)
        kind = binary_tables.binary_format(path)
        if kind:
            self._unit = "row"
            wanted = [column_name(name) for name in (options.text_field, options.id_field, *options.keep)]
            rows = binary_tables.binary_records(kind, path, wanted, self.report, only_wanted=True)
            return self._record_documents(rows, is_table=True)
        source = self.open()
        kind = self.format_of(source)
        if kind is None:
            return self._plain_documents(source.text())
        self._unit = _UNITS.get(kind, "line")
        self._markup = None if kind in _NOT_MARKUP else source
        return self._record_documents(self.records_of(source, kind), is_table=kind in _TABLES)

    def _plain_documents(self, blocks: Iterator[str]) -> Iterator[Document]:
        """Cut plain text into documents. A line or a paragraph gets the number of its first line as its id."""
        empty = Document("", self.file.source, None, (None,) * len(self.options.keep))
        if self.options.documents in ("auto", "file"):
            yield from windows(empty, blocks, self.breaks)
            return
        for segment in _split_text(blocks, self.options.documents == "paragraph"):
            yield from windows(dataclasses.replace(empty, doc_id=str(segment.line)), segment.pieces, self.breaks)

    def _whole_document(self, fields: dict[str, Any], text: str) -> Document:
        """Build the uncut document for a record. If it has an id, `version` hashes the id, `--keep` fields and text."""
        doc_id = _text_of(fields, self.options.id_field)
        kept = [_text_of(fields, name) for name in self.options.keep]
        if not doc_id or doc_id.isspace():
            return Document(text, self.file.source, None, tuple(kept))
        version = hash_text(f"{doc_id}\0{kept}\0{text}") | 1
        return Document(text, self.file.source, doc_id, tuple(kept), version=version)

    def _lines_or_paragraphs(self, whole: Document) -> Iterator[Document]:
        """Split a record into the lines or paragraphs that `--documents` asks for. They keep its id and offsets."""
        part = 0
        for segment in _split_text(iter([whole.text]), self.options.documents == "paragraph"):
            empty = dataclasses.replace(whole, text="", offset=segment.offset, part=part)
            for window in windows(empty, segment.pieces, self.breaks):
                yield window
                part += 1

    def _record_text(self, number: int, record: dict[str, Any], is_table: bool) -> str | None:
        """Return a record's text. If that field is missing or is not text, report it and return None."""
        wanted = self.options.text_field
        stand_in = self.options.stand_in()
        value = field_of(record, wanted)
        if stand_in:
            is_empty = "_id" in record if value is ABSENT else not (as_text(value) or "").strip()
            fallback = field_of(record, stand_in) if is_empty else ABSENT
            if fallback is not ABSENT:
                value = fallback
        value = as_paragraphs(value)
        if value is None or isinstance(value, str):
            return as_text(value) or ""
        if is_table and value is not ABSENT and not isinstance(value, dict | list):  # such as a number or a date
            return as_text(value) or ""
        choices = as_text(", ".join(name[:40] for name in field_names(record)[:_MAX_FIELDS_NAMED]))
        what = f'no text in a field "{wanted}"' if value is ABSENT else f'the field "{wanted}" is not a string'
        what += f"; choose among {choices} with --text-field"
        if is_table and value is ABSENT:
            raise Unreadable(what)
        self.report(number, what)
        return None

    def _record_documents(self, records: Iterator[Record], is_table: bool) -> Iterator[Document]:
        is_cut = self.options.documents not in ("auto", "file")
        for number, record in records:
            text = self._record_text(number, record, is_table)
            if text is None:
                continue
            if len(text) > limits.RECORD:
                raise too_long(number)
            if self._markup is not None:
                self._kept_characters += visible_length(text)
            whole = self._whole_document(record, text)
            if is_cut:
                yield from self._lines_or_paragraphs(whole)
            elif len(text) <= WINDOW:
                yield whole
            else:
                yield from windows(whole, breaks=self.breaks)


@dataclass(frozen=True)
class _ParsedLine:
    document: Document
    keep: Sequence[str]  # the names of its kept fields


def parsed_lines(documents: Iterable[Document], keep: Sequence[str]) -> Iterator[bytes]:
    """Encode documents as JSON Lines, each with the names `keep` of the extra fields that it has values for.

    Unlike the file that they were read from, this copy can be rewritten without some of the documents.
    """
    return (msgspec.json.encode(_ParsedLine(document, keep)) + b"\n" for document in documents)


def _read_parsed(path: str, keep: Sequence[str], report: Report) -> Iterator[Document]:
    """Read documents from sensegrow's own JSON Lines copy of a file, with their values for the fields in `keep`."""
    for text in split_lines(text_blocks(path, "utf-8", report)):
        line = msgspec.json.decode(text, type=_ParsedLine)
        values = dict(zip(line.keep, line.document.kept, strict=True))
        yield dataclasses.replace(line.document, kept=tuple(values.get(name) for name in keep))
