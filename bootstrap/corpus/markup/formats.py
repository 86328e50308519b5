"""Detect a markup format from a file's start or its name, and load its reader."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..decoding import SourceFile
from ..file_names import file_ending
from ..records import Record

PROSE = "text"  # the field in which readers put a record's prose; `--text-field` may choose another


@dataclass(frozen=True)
class _Format:
    module: str  # of this package, with a `read` function
    endings: str  # file extensions, separated by spaces
    start: str | None = None  # a regular expression for the start of such a file


_PROLOG = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*"
_HEADERS = r"(?:[!-9;-~]+:[^\r\n]*+(?:\r?\n[ \t][^\r\n]*+)*+\r?\n)*"
_SENDER = r"From:[^\r\n]*(?:\r?\n[ \t][^\r\n]*)?(?:@| at \w+\.)"
# A memo may start with "From:" too, but has neither an address and a time, nor the headers that programs add.
_MAIL = (
    rf"(?i)(?:From \S[^\r\n]*\r?\n)?(?:{_HEADERS}(?:Message-ID:\s*<|MIME-Version: *1|Received: from )"
    rf"|(?={_HEADERS}{_SENDER}){_HEADERS}(?:Content-Type:|Newsgroups:|Lines:|Date:[^\r\n]*\d:\d\d))"
)
_FORMATS = (
    _Format("warc", "warc wet", r"WARC/\d\.\d+\r?\n"),
    _Format("mail", "eml mbox mbx", _MAIL),
    _Format(
        "captions", "vtt srt", r"WEBVTT(?:[ \t]*[\r\n]|[ \t](?=[\s\S]{0,2000}\d --> \d))|\s*\d+\s+[\d:,.]{9,} --> \d"
    ),
    _Format("tweets", "", r"\s*window\.YTD\.\w+\.part\d+\s*="),
    _Format("mediawiki", "", rf"{_PROLOG}<mediawiki[\s>]"),
    _Format("html", "html htm xhtml", rf"(?i){_PROLOG}<(?:!doctype\s+html|html[\s>]|head>|body[\s>])"),
    _Format("xml", "xml nxml rss atom tei", r"\s*<\?xml\s"),
    _Format("conllu", "conllu", r"\s*(?:#[^\r\n]*[\r\n]+)*1(?:-\d+)?(?:\t[^\t\r\n]+){9}[\r\n]"),
    _Format("medline", "nbib medline", r"\s*PMID- \d"),
    _Format("markdown", "md markdown"),
)
_DOC_TAG = re.compile(r"\s*<doc[ >]")
_DOC_WITH_ELEMENTS = re.compile(r"\s*<doc[^<>]*>\s*<(?!/?doc\b)\w+[^<>]*>[^<>]*<")  # XML whose root has that name


def markup_format(source: SourceFile) -> str | None:
    """Return the name of the module that reads this file's markup, or None if it has none."""
    ending = file_ending(source.path)
    if _DOC_TAG.match(source.start) and not (ending == "xml" and _DOC_WITH_ELEMENTS.match(source.start)):
        return "wikiextractor"
    by_start = (known.module for known in _FORMATS if known.start and re.match(known.start, source.start))
    by_name = (known.module for known in _FORMATS if ending in known.endings.split())
    return next(by_start, None) or next(by_name, None)


def markup_reader(name: str) -> Callable[[SourceFile], Iterator[Record]]:
    """Import the module for the markup format `name`, such as "html", and return its `read` function."""
    return importlib.import_module(f"{__package__}.{name}").read
