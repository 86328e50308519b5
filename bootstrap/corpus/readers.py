"""Read a file's documents, falling back on an earlier release's reader where a stored run needs it."""

import dataclasses
from collections.abc import Callable, Iterator

from ..core.settings import CorpusOptions
from .documents import Document, DocumentSet
from .file_reader import FileReader
from .paths import CorpusFile
from .problems import LeftOut, Problem

# The version of the readers. Raise it when the text that one gives changes, and keep the old code in `earlier.py`.
READING = 2

_READ_AS_BEFORE = (
    "it has documents that the run knows from an earlier release, and so is read as that release read it; "
    "to have it read anew, grow in a new --out"
)
_MIXED_RELEASES = (
    "it is not read, since the run knows some of its documents from an earlier release, which read them otherwise, "
    "and some from this one; give its new documents in a file of their own"
)


def _known_keys(
    reader_class: type[FileReader], file: CorpusFile, options: CorpusOptions, known: DocumentSet
) -> set[int]:
    """Read a file with `reader_class`, and return the hashes (`key`) of its documents that are in `known`."""
    reader = reader_class(file, dataclasses.replace(options, strict=False), lambda _: None)
    return {document.key for document in reader.documents() if document in known}


def _choose_reader(file: CorpusFile, options: CorpusOptions, known: DocumentSet) -> type[FileReader] | None:
    """Return the reader class that reproduces the file's documents in `known`, preferring the current release's.

    Return None if the current reader and an earlier release's each miss some that the other finds.
    """
    from .earlier import Format2Reader, PlainTextReader  # imports lxml, which is slow

    for earlier in (Format2Reader, PlainTextReader):
        found_before = _known_keys(earlier, file, options, known)
        if found_before:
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
    """Yield a file's documents. Problems go to the callback `tell`; with `options.strict`, lost text raises an error.

    `count` is told how much text was skipped on purpose. `known` has the documents of a run that an earlier release
    began. If their text were extracted differently now, they would be taken for new, and a removed one would come back.
    """
    options = dataclasses.replace(options, documents="line") if file.by_line else options
    reader_class = _choose_reader(file, options, known) if known else FileReader
    reader = (reader_class or FileReader)(file, options, tell)
    if reader_class is None:
        reader.report(None, _MIXED_RELEASES)
        return
    if reader_class is not FileReader:
        reader.report(None, _READ_AS_BEFORE, lost=False)
    yield from reader.documents()
    left_out = reader.left_out()
    if left_out:
        count(left_out)


def readable_documents(
    file: CorpusFile, options: CorpusOptions, known: DocumentSet | None = None
) -> Iterator[Document]:
    """Yield a file's documents and ignore its problems, which were reported when it was first read."""
    return read_documents(file, dataclasses.replace(options, strict=False), lambda _: None, known=known)
