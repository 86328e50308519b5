"""Remove forgotten documents from what `stream` has stored: its label files, and its copies of input files."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.parquet as pq

from ..core.arrays import Ints, distinct
from ..core.hashing import from_hex
from ..core.settings import CorpusOptions
from ..corpus.documents import Document, DocumentSet
from ..corpus.file_reader import parsed_lines
from ..corpus.readers import readable_documents
from ..storage import files
from ..tagging.labels import write_labels
from ..text.shards import read_parquet
from .arrivals import SHARD, TAGGED, Arrival, Arrivals, entries_path, read_entries

_NO_HASHES = np.zeros(0, np.uint64)


@dataclass
class StreamedText:
    """The text that `stream` has left in a run, as `forget` needs to search and delete it."""

    arrivals: Arrivals
    options: CorpusOptions  # the run's, which may differ from the stream's
    known: DocumentSet  # from `RunState.known_from_earlier`

    @cached_property
    def _reading(self) -> CorpusOptions:
        """The options for reading copies of streamed files: the last stream's, plus the run's `--keep` fields."""
        reading = self.arrivals.reading or self.options
        return replace(reading, keep=tuple(dict.fromkeys(reading.keep + self.options.keep)))

    @cached_property
    def _shards(self) -> dict[str, list[str]]:
        """The paths of the label files in `tagged/`, keyed by the name prefix that identifies their streamed file."""
        folder = files.join(self.arrivals.run, TAGGED)
        shards: dict[str, list[str]] = {}
        for match in filter(None, map(SHARD.fullmatch, files.names(folder))):
            shards.setdefault(match[1], []).append(files.join(folder, match[0]))
        return shards

    def _documents_in_copy(self, arrival: Arrival) -> Iterator[Document]:
        """Read the documents in the run's copy of a streamed file; none if the copy is gone."""
        known = self.known and self.known.with_hashes([read_entries(self.arrivals.run, arrival.sha256)])
        return readable_documents(arrival.file(self.arrivals.run), self._reading, known)

    def hashes_of(self, digests: Collection[str]) -> Ints:
        """Return the sorted hashes of the documents in the streamed files with these digests.

        Hashes that are read from a file's copy are also stored, so that they outlast the copy.
        """
        hashes = [_NO_HASHES]
        for digest in self.arrivals.by_digest.keys() & digests:
            keys = [document.key for document in self._documents_in_copy(self.arrivals.by_digest[digest])]
            file_hashes = distinct(np.concatenate([read_entries(self.arrivals.run, digest), np.array(keys, "<u8")]))
            if keys:  # they must outlast the copy, should forgetting be cut off
                files.write(entries_path(self.arrivals.run, digest), file_hashes.tobytes())
            hashes.append(file_hashes)
        return distinct(np.concatenate(hashes))

    def _row_ids(self, arrival: Arrival) -> Iterator[Ints]:
        for path in self._shards.get(arrival.shard, ()):
            ids = files.parse_selectively(path, lambda file: pq.ParquetFile(file).read(["id"]))["id"]
            yield from_hex(ids.combine_chunks())

    def _drop_rows(self, arrival: Arrival, forgotten: DocumentSet) -> int:
        """Rewrite a streamed file's labels without the forgotten documents' rows, and return how many rows are left."""
        left = 0
        for path in self._shards.get(arrival.shard, ()):
            rows = read_parquet(path)
            rest = rows.filter(~forgotten.has_rows(rows["id"].combine_chunks()))
            left += len(rest)
            if not len(rest):
                files.remove(path)
            elif len(rest) < len(rows):
                write_labels(rest, path)
        return left

    def _prune_copy(self, arrival: Arrival, forgotten: DocumentSet) -> Arrival:
        """Remove any forgotten documents from the run's copy of a streamed file, and return the file's new record."""
        if not any(document in forgotten for document in self._documents_in_copy(arrival)):
            return arrival

        def lines() -> Iterator[bytes]:
            others = (document for document in self._documents_in_copy(arrival) if document not in forgotten)
            return parsed_lines(others, self._reading.keep)

        pruned = replace(arrival, is_parsed=True)
        files.write_blocks(pruned.copy(self.arrivals.run), lines)
        return pruned

    def _without(self, arrival: Arrival, forgotten: DocumentSet) -> Arrival:
        """Remove the forgotten documents from a streamed file's labels and copy, and return the file's new record."""
        hashes = read_entries(self.arrivals.run, arrival.sha256)
        if len(hashes) and not forgotten.has_any(hashes):
            return arrival
        rows = self._drop_rows(arrival, forgotten)
        return replace(self._prune_copy(arrival, forgotten), rows=None if arrival.rows is None else rows)

    def forget(self, digests: Collection[str], documents: DocumentSet) -> None:
        """Delete the labels and copies of the streamed files with these digests, and `documents` from all others.

        It is safe to repeat.
        """
        current = self.arrivals.current()
        gone = [arrival for arrival in current if arrival.sha256 in digests]
        # A stream of format 2 noted no keys, so there only the rows tell which documents those arrivals had.
        rows = np.concatenate([_NO_HASHES, *(ids for arrival in gone for ids in self._row_ids(arrival))])
        forgotten = DocumentSet(documents.hashes, rows)
        revised = [self._without(arrival, forgotten) for arrival in current if arrival.sha256 not in digests]
        revised += [replace(arrival, rows=0) for arrival in gone]
        self.arrivals.record([arrival for arrival in revised if arrival != self.arrivals.by_digest[arrival.sha256]])
        for arrival in gone:
            for path in (*self._shards.get(arrival.shard, ()), arrival.copy(self.arrivals.run)):
                files.remove(path)
        self.arrivals.sweep()
