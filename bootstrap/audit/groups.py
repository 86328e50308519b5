"""Find the value of a corpus field, such as a year, for each row of an audit's population."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..core.arrays import Ints
from ..core.errors import InputError
from ..core.reporter import Reporter, amount
from ..corpus.documents import documents_of_rows
from ..corpus.paths import CorpusFile
from ..corpus.readers import readable_documents
from ..corpus.records import column_name
from ..run.state import RunState
from ..storage import files

_OWN_COLUMNS = "source", "doc_id"


class Grouping(Protocol):
    """Divides rows of labels into groups. A row whose record lacks the field is in the group ""."""

    @property
    def field(self) -> str | None: ...

    def values(self, rows: pa.Table) -> pa.Array:
        """Return the group of each row, as strings."""


class OneGroup:
    """The `Grouping` of an audit without `--by`."""

    field = None

    def values(self, rows: pa.Table) -> pa.Array:
        return pa.repeat("", len(rows))


@dataclass(frozen=True)
class ByColumn:
    """A `Grouping` by a column that the labels have."""

    field: str
    column: str | int

    def values(self, rows: pa.Table) -> pa.Array:
        return rows[self.column].cast(pa.string()).combine_chunks().fill_null("")


@dataclass(frozen=True)
class _ByDocument:
    """A `Grouping` by a field that the run did not keep, as read again from its corpus files."""

    field: str
    keys: Ints  # (documents,)
    document_values: pa.Array  # (documents + 1,) the last is for a document that was not found

    def values(self, rows: pa.Table) -> pa.Array:
        document = documents_of_rows(self.keys, rows["id"].combine_chunks())
        return self.document_values.take(document % len(self.document_values))


def _present_files(run: RunState) -> tuple[list[CorpusFile], list[str]]:
    """Return the run's corpus files that still exist, and the names of those that do not."""
    present = {}
    gone = []
    for file in (file for file in run.inputs if not file.forgotten):
        path = next(filter(files.exists, run.places(file)), None)
        if path is None:
            gone.append(file.source)
        else:
            present[path] = CorpusFile(path, file.source, files.entry(path).size)
    return list(present.values()), gone


def _read_field(run: RunState, field: str, reporter: Reporter) -> _ByDocument:
    corpus, gone = _present_files(run)
    if gone:
        raise InputError(
            f"--by {field}: the run did not keep that field, and {gone[0]} is gone; "
            f"put it back, or grow a new run with --keep {field}"
        )
    options = replace(run.settings.corpus, keep=(field,))
    known = run.known_from_earlier()
    by_key = {}
    with reporter.stage(f"Reading the field {field}", len(corpus)) as advance:
        for done, file in enumerate(corpus, 1):
            for document in readable_documents(file, options, known):
                by_key[document.key] = document.kept[0] if document.kept else None
            advance(done)
    if not any(by_key.values()):
        raise InputError(
            f"--by {field}: no record in {amount(len(corpus), 'corpus file')} has that field; "
            'name one of theirs, or "source" for the file'
        )
    values = pa.array([*(value or "" for value in by_key.values()), ""], pa.string())
    return _ByDocument(field, np.fromiter(by_key, np.uint64), values)


def grouping_by(run: RunState, field: str | None, reporter: Reporter) -> Grouping:
    """Return the grouping of a run's rows by a corpus field. One that the run did not `--keep` is read again."""
    if field is None:
        return OneGroup()
    kept = list(map(column_name, run.settings.corpus.keep))
    if column_name(field) in kept:
        return ByColumn(field, kept.index(column_name(field)) - len(kept))  # kept fields are the last columns
    if field in _OWN_COLUMNS:
        return ByColumn(field, field)
    return _read_field(run, field, reporter)
