"""Read a task for a run: leave out the documents that it knows, and note them all for its ledger."""

from array import array
from dataclasses import dataclass, field

from ..core.arrays import Array, holds
from ..core.hashing import hash_text
from .batches import ReadTask
from .document_set import DocumentSet
from .documents import Document
from .ledger import NO_SHARD, Ledger, Standing
from .paths import CorpusFile


@dataclass
class Admission:
    """Picks a task's new documents. Its ledger numbers files among the task's, and shards among `batches`."""

    task: ReadTask
    held: Array  # sorted entries
    forgotten: DocumentSet
    batches: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._files = {file.location: number for number, file in enumerate(self.task.files)}
        self._seen: set[int] = set()
        self._columns = [array(code) for code in "qQQQqbqb"]

    def wanted(self, file: CorpusFile, document: Document, batch: str) -> bool:
        entry = document.entry
        new = entry not in self._seen and not holds(self.held, entry) and document not in self.forgotten
        self._seen.add(entry)
        name = hash_text(document.doc_id or "") | 1 if document.version else 0
        shard = self.batches.setdefault(batch, len(self.batches)) if new else NO_SHARD
        line = self._files[file.location], entry, name, document.version, len(document.text), not document.part, shard
        for column, value in zip(self._columns, (*line, Standing.HELD), strict=True):
            column.append(value)
        return new

    def digests_with_text(self) -> list[str]:
        """Those of the task's files that had any document, new or known."""
        return [self.task.files[number].sha256 for number in sorted(set(self._columns[0]))]

    def ledger(self) -> Ledger:
        return Ledger.of(self._columns)
