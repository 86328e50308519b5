"""Tell a marked-up file by its name or its start."""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sensegrow.bootstrap.corpus.delimited import Record
from sensegrow.bootstrap.corpus.records import file_ending
from sensegrow.bootstrap.corpus.streams import Report

# From a file's blocks of text, and the `--text-field`. Unless that names another, a record's prose is `PROSE`.
Reader = Callable[[Iterator[str], str, Report], Iterator[Record]]
PROSE = "text"


@dataclass(frozen=True)
class _Format:
    module: str  # with `read`. Its library is imported only if it is needed
    endings: str
    start: str | None = None  # a pattern


_PROLOG = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*"
_FORMATS = (
    _Format("html", "html htm xhtml", rf"(?i){_PROLOG}<(?:!doctype\s+html|html[\s>]|head>|body[\s>])"),
    _Format("xml", "xml nxml rss atom tei", r"\s*<\?xml\s"),
    _Format("conllu", "conllu", r"\s*(?:#[^\r\n]*[\r\n]+)*1(?:-\d+)?(?:\t[^\t\r\n]+){9}[\r\n]"),
    _Format("medline", "nbib medline", r"\s*PMID- \d"),
    _Format("markdown", "md markdown"),
)


def markup_reader(path: str, start: str) -> Reader | None:
    by_start = (each for each in _FORMATS if each.start and re.match(each.start, start))
    by_name = (each for each in _FORMATS if file_ending(path) in each.endings.split())
    found = next(by_start, None) or next(by_name, None)
    return importlib.import_module(f"{__package__}.{found.module}").read if found else None
