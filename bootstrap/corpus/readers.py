"""Read a file's documents, for a run that may know some of them as an earlier release read them."""

import dataclasses
from collections.abc import Callable, Iterator

from ..core.settings import CorpusOptions
from .document_set import DocumentSet
from .documents import Document
from .earlier.readers import Format2Reader, PlainTextReader
from .file_reader import FileReader
from .paths import CorpusFile
from .problems import Harm, LeftOut, Problem

__all__ = ["READING", "Harm", "Problem", "read_documents", "readable_documents"]

# Raise this when a reader gives another text for a file than before, and keep its old way in `earlier/`.
READING = 2

_AS_BEFORE = (
    "it has documents that the run knows from an earlier release, and so is read as that release read it; "
    "to have it read anew, grow in a new --out"
)
_MIXED = (
    "it is not read, since the run knows some of its documents from an earlier release, which read them otherwise, "
    "and some from this one; give its new documents in a file of their own"
)


def _known_keys(kind: type[FileReader], file: CorpusFile, options: CorpusOptions, known: DocumentSet) -> set[int]:
    """The keys of the `known` documents that a kind of reader finds in the file."""
    reader = kind(file, dataclasses.replace(options, strict=False), lambda _: None)
    return {document.key for document in reader.documents() if document in known}


def _fitting_reader(file: CorpusFile, options: CorpusOptions, known: DocumentSet) -> type[FileReader] | None:
    """Today's reader, unless an earlier one finds known documents that it does not. None if each misses some."""
    for earlier in (Format2Reader, PlainTextReader):
        if found_before := _known_keys(earlier, file, options, known):
            found_today = _known_keys(FileReader, file, options, known)
            if found_before <= found_today:
                return FileReader
            return earlier if found_today <= found_before else None
    return FileReader


def read_documents(
    file: CorpusFile,
    options: CorpusOptions,
    tell: Callable[[Problem], None],
    count: Callable[[LeftOut], None] = lambda _: None,
    known: DocumentSet | None = None,
) -> Iterator[Document]:
    """The file's discourses. What is wrong goes to `tell`; with `options.strict`, a loss is raised.

    `count` is told what was left out on purpose. `known` has the documents of a run that an earlier release began:
    read to another text, they would be taken for new, and a forgotten one would come back.
    """
    options = dataclasses.replace(options, documents="line") if file.by_line else options
    kind = _fitting_reader(file, options, known) if known else FileReader
    reader = (kind or FileReader)(file, options, tell)
    if kind is None:
        reader.report(None, _MIXED)
        return
    if kind is not FileReader:
        reader.report(None, _AS_BEFORE, lost=False)
    yield from reader.documents()
    if left_out := reader.left_out():
        count(left_out)


def readable_documents(
    file: CorpusFile, options: CorpusOptions, known: DocumentSet | None = None
) -> Iterator[Document]:
    """The documents of a file that was read before, when its problems were reported."""
    return read_documents(file, dataclasses.replace(options, strict=False), lambda _: None, known=known)
