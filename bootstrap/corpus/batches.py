"""Group files into read tasks, and their documents into batches. The batches do not depend on the number of workers."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..core.arrays import Ints, contains_hash
from ..core.errors import InputError
from ..core.hashing import hash_text
from ..core.settings import CorpusOptions
from .documents import Document, DocumentSet, may_start_batch
from .languages import EXCERPT, language_warning
from .ledger import NO_SHARD, Ledger, Standing
from .paths import CorpusFile, CorpusListing
from .problems import Harm, LeftOut, Problem
from .readers import read_documents

# A large batch spreads the cost of each word's model over more occurrences, and takes more memory.
# A small corpus gets small batches, so that there are enough for several workers.
MIN_BATCH_CHARACTERS = 2_000_000
MAX_BATCH_CHARACTERS = 17_000_000
_MIN_BATCHES = 8
_MAX_BATCH_DOCUMENTS = 200_000
_LANGUAGE_SAMPLE = 6000  # characters of a file from which its language is guessed
# Beyond these numbers, problems and files are only counted.
_MAX_WARNINGS_PER_FILE = 20
_MAX_WARNINGS = 1000
_MAX_LEFT_OUT_FILES = 20


@dataclass(frozen=True)
class ReadTask:
    """Files that are read together as one unit of work.

    Several workers can share a large task. Each reads all of it, which is fast, and keeps only its stripe: the batches
    whose number modulo `stripes` is `stripe`.
    """

    number: int
    files: tuple[CorpusFile, ...]
    batch_characters: int
    stripe: int = 0
    stripes: int = 1

    @property
    def name(self) -> str:
        """An id that all workers on this task share: a hash of its files if they are hashed, or else its number."""
        if not all(file.sha256 for file in self.files):
            return f"{self.number:06}"
        content = [(file.sha256, file.source, file.by_line) for file in self.files]
        return f"{hash_text(f'{content} {self.batch_characters}'):016x}"

    @property
    def receipt(self) -> str:
        """The name of the marker file that records that this worker's share of the task is done."""
        return f"{self.name}-{self.stripe}-of-{self.stripes}"


def _most_left_out(files: list[LeftOut]) -> list[LeftOut]:
    return sorted(files, key=lambda file: (-file.share, file.source))[:_MAX_LEFT_OUT_FILES]


@dataclass
class Counts:
    """Totals of what was read from a corpus and what was skipped, with the warnings. They can be added."""

    files: int = 0
    documents: int = 0
    characters: int = 0
    known_files: int = 0  # read before, under any name
    known_documents: int = 0
    replaced_documents: int = 0  # by one with the same id, or by the whole of one that was cut short
    repeated_ids: int = 0  # new documents that have the id of an earlier one, which stays
    skipped_files: int = 0  # hidden, or not text
    lost: int = 0  # files, lines and ends of files that could not be read
    warnings: list[str] = field(default_factory=list)
    fields_seen: list[str] = field(default_factory=list)  # those of the id and `--keep` fields that had a value
    unopened: list[str] = field(default_factory=list)  # the sources of the files to try again
    left_out_files: int = 0  # files with text that is not prose, and was left out on purpose
    left_out_characters: int = 0  # of that text
    left_out: list[LeftOut] = field(default_factory=list)  # the files where its share is greatest

    def __add__(self, other: "Counts") -> "Counts":
        total = Counts(**{name: value + getattr(other, name) for name, value in vars(self).items()})
        total.warnings = total.warnings[:_MAX_WARNINGS]
        total.fields_seen = sorted(set(total.fields_seen))
        total.left_out = _most_left_out(total.left_out)
        return total

    def count_problem(self, problem: Problem, max_warnings: int) -> None:
        """Count a problem with a file, and keep its message if there are fewer than `max_warnings` so far."""
        if problem.harm == Harm.SKIPPED:
            self.skipped_files += 1
            self.files -= 1
        elif problem.harm == Harm.UNOPENED:
            self.unopened.append(problem.source)
            self.files -= 1
            self.lost += 1
        elif problem.harm == Harm.LOST:
            self.lost += 1
        if len(self.warnings) < max_warnings:
            self.warnings.append(str(problem))

    def count_left_out(self, file: LeftOut) -> None:
        """Add one file's deliberately skipped text, such as code or boilerplate, to the totals."""
        self.left_out_files += 1
        self.left_out_characters += file.characters
        self.left_out = _most_left_out([*self.left_out, file])

    @staticmethod
    def of_listing(listing: CorpusListing) -> "Counts":
        """Count what was skipped while listing the corpus, before any file was opened."""
        return Counts(skipped_files=listing.passed_over, lost=len(listing.warnings), warnings=list(listing.warnings))

    def raise_if_strict(self, strict: bool) -> "Counts":
        """Raise the first warning as an `InputError` if `strict` is set and any text was lost; else return self."""
        if strict and self.lost:
            raise InputError(self.warnings[0])
        return self


def plan_tasks(corpus: Sequence[CorpusFile], workers: int = 1) -> list[ReadTask]:
    """Group files into read tasks. Small files share one, so that arrays are large; workers share a large file."""
    total = sum(file.characters for file in corpus)
    batch_characters = min(max(total // _MIN_BATCHES, MIN_BATCH_CHARACTERS), MAX_BATCH_CHARACTERS)
    groups: list[list[CorpusFile]] = []
    size = 0
    for file in corpus:
        if not groups or size + file.characters > batch_characters:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.characters
    tasks = []
    for number, group in enumerate(groups):
        size = sum(file.characters for file in group)
        stripes = max(min(workers, size // batch_characters, 2 * workers * size // max(total, 1)), 1)
        tasks += [ReadTask(number, tuple(group), batch_characters, stripe, stripes) for stripe in range(stripes)]
    return tasks


def _task_documents(
    task: ReadTask, options: CorpusOptions, counts: Counts, language: str | None, known: DocumentSet | None
) -> Iterator[tuple[CorpusFile, Document]]:
    """Yield each (file, document) of a task. Problems, and files that are not in `language`, go into `counts`.

    `known` has the documents that the run read under an earlier release, whose text must be extracted unchanged.
    """
    unseen = {options.id_field, *options.keep}
    for file in task.files:
        counts.files += 1
        max_warnings = min(len(counts.warnings) + _MAX_WARNINGS_PER_FILE, _MAX_WARNINGS)
        on_problem = partial(counts.count_problem, max_warnings=max_warnings)
        excerpts = []
        sample_left = _LANGUAGE_SAMPLE if language else 0
        for document in read_documents(file, options, on_problem, counts.count_left_out, known):
            if sample_left > 0:
                excerpts.append(document.text[:EXCERPT])
                sample_left -= len(excerpts[-1])
            if unseen:
                values = zip((options.id_field, *options.keep), (document.doc_id, *document.kept), strict=True)
                unseen -= {name for name, value in values if value is not None}
            yield file, document
        warning = language_warning(excerpts, language)
        if warning:
            on_problem(Problem(file.source, None, warning, Harm.NONE))
    counts.fields_seen = sorted({options.id_field, *options.keep} - unseen)


def read_batches(
    task: ReadTask,
    options: CorpusOptions,
    counts: Counts,
    wanted: Callable[[CorpusFile, Document, str], bool] | None = None,
    language: str | None = None,
    known: DocumentSet | None = None,
) -> Iterator[tuple[str, list[Document]]]:
    """Yield the name and documents of each batch in this worker's share of a task. The names sort in file order.

    The documents of all shares are counted into `counts`. `wanted` filters documents, and is given the name of the
    batch that each would be in. A file that does not start in `language` gets a warning. `known` has the documents that
    the run read under an earlier release, whose text must be extracted unchanged.
    """
    pending: list[Document] = []
    size = 0
    number = 0
    name = task.name
    for file, document in _task_documents(task, options, counts, language, known):
        is_full = size >= task.batch_characters or len(pending) >= _MAX_BATCH_DOCUMENTS
        if is_full and may_start_batch(document):
            if number % task.stripes == task.stripe:
                yield f"{name}-{number:06}", pending
            pending = []
            size = 0
            number += 1
        if wanted is not None and not wanted(file, document, f"{name}-{number:06}"):
            continue
        if document.part == 0:
            counts.documents += 1
        counts.characters += len(document.text)
        pending.append(document)
        size += len(document.text)
    if pending and number % task.stripes == task.stripe:
        yield f"{name}-{number:06}", pending


@dataclass
class NewDocumentFilter:
    """Picks the documents of a read task that are new to a run, and lists every document seen in a `Ledger`.

    In that ledger, files are numbered within the task, and shards by `batches`.
    """

    task: ReadTask
    held: Ints  # the sorted entries of the documents that the run has
    forgotten: DocumentSet
    batches: dict[str, int] = field(default_factory=dict)  # the shard number of each batch with a new document

    def __post_init__(self) -> None:
        self._files = {file.location: number for number, file in enumerate(self.task.files)}
        self._seen: set[int] = set()
        self._columns = [array(code) for code in "qQQQqbqb"]  # one for each field of `Ledger`

    def wanted(self, file: CorpusFile, document: Document, batch: str) -> bool:
        """Record the document as seen, and return whether the run has never had it and it is no duplicate."""
        entry = document.entry
        is_new = entry not in self._seen and not contains_hash(self.held, entry) and document not in self.forgotten
        self._seen.add(entry)
        name = hash_text(document.doc_id or "") | 1 if document.version else 0
        shard = self.batches.setdefault(batch, len(self.batches)) if is_new else NO_SHARD
        line = self._files[file.location], entry, name, document.version, len(document.text), not document.part, shard
        for column, value in zip(self._columns, (*line, Standing.HELD), strict=True):
            column.append(value)
        return is_new

    def digests_with_text(self) -> list[str]:
        """Return the SHA-256 of each file in the task that had any document, new or known."""
        return [self.task.files[number].sha256 for number in sorted(set(self._columns[0]))]

    def ledger(self) -> Ledger:
        """Return the table of all the documents seen so far, new or not."""
        return Ledger.of(self._columns)
