"""Deal files into tasks, and their documents into batches. The batches do not depend on the number of workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ..core.errors import InputError
from ..core.hashing import hash_text
from ..core.settings import CorpusOptions
from .document_set import DocumentSet
from .documents import Document
from .languages import EXCERPT, language_warning
from .long_texts import may_start_batch
from .paths import CorpusFile, Listing
from .problems import Harm, LeftOut, Problem
from .readers import read_documents

# A large batch spreads the cost of each word's model over more occurrences, and takes more memory.
# A small corpus gets small batches, so that there are enough for several workers.
MIN_BATCH_CHARACTERS = 2_000_000
MAX_BATCH_CHARACTERS = 17_000_000
_FEWEST_BATCHES = 8
_BATCH_DOCUMENTS = 200_000
_EXCERPTS = 6000  # characters of a file that its language is told from
# Problems; the rest are only counted.
_NAMED_IN_A_FILE = 20
_NAMED = 1000
_NAMED_FOR_LEFT_OUT = 20  # files


@dataclass(frozen=True)
class ReadTask:
    """Files to read together. Workers share a large one: each reads it all, which is quick, and keeps its batches."""

    number: int
    files: tuple[CorpusFile, ...]
    batch_characters: int
    stripe: int = 0
    stripes: int = 1

    @property
    def name(self) -> str:
        """The task's name, which all its stripes share: a hash of the files' content, where that is known."""
        if not all(file.sha256 for file in self.files):
            return f"{self.number:06}"
        content = [(file.sha256, file.source, file.by_line) for file in self.files]
        return f"{hash_text(f'{content} {self.batch_characters}'):016x}"

    @property
    def receipt(self) -> str:
        return f"{self.name}-{self.stripe}-of-{self.stripes}"


def _greatest_shares(files: list[LeftOut]) -> list[LeftOut]:
    return sorted(files, key=lambda file: (-file.share, file.source))[:_NAMED_FOR_LEFT_OUT]


@dataclass
class Counts:
    """What was read, and what was not."""

    files: int = 0
    documents: int = 0
    characters: int = 0
    known_files: int = 0  # read before, under any name
    known_documents: int = 0
    replaced_documents: int = 0  # by one with the same id, or by the whole of one that was cut short
    repeated_ids: int = 0  # new documents that have the id of an earlier one, which stays
    skipped_files: int = 0  # hidden, or not text
    lost: int = 0  # places: files, lines or the ends of files
    warnings: list[str] = field(default_factory=list)
    fields_seen: list[str] = field(default_factory=list)  # of the id field and the kept ones
    unopened: list[str] = field(default_factory=list)  # the sources of the files to try again
    left_out_files: int = 0  # those with text that is no prose, and is left out on purpose
    left_out_characters: int = 0  # of that text
    left_out: list[LeftOut] = field(default_factory=list)  # the files where its share is greatest

    def __add__(self, other: "Counts") -> "Counts":
        total = Counts(**{name: value + getattr(other, name) for name, value in vars(self).items()})
        total.warnings, total.fields_seen = total.warnings[:_NAMED], sorted(set(total.fields_seen))
        total.left_out = _greatest_shares(total.left_out)
        return total

    def count_left_out(self, file: LeftOut) -> None:
        self.left_out_files += 1
        self.left_out_characters += file.characters
        self.left_out = _greatest_shares([*self.left_out, file])

    @staticmethod
    def of_listing(listing: Listing) -> "Counts":
        """What was left out before any file was opened."""
        return Counts(skipped_files=listing.passed_over, lost=len(listing.warnings), warnings=list(listing.warnings))

    def stop_if(self, strict: bool) -> "Counts":
        """With `--strict`, a loss is an error."""
        if strict and self.lost:
            raise InputError(self.warnings[0])
        return self


def plan_tasks(corpus: Sequence[CorpusFile], workers: int = 1) -> list[ReadTask]:
    """Deal files into tasks. Small files share one, so that their text is worked on in large arrays."""
    total = sum(file.characters for file in corpus)
    batch = min(max(total // _FEWEST_BATCHES, MIN_BATCH_CHARACTERS), MAX_BATCH_CHARACTERS)
    groups: list[list[CorpusFile]] = []
    size = 0
    for file in corpus:
        if not groups or size + file.characters > batch:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.characters
    tasks = []
    for number, group in enumerate(groups):
        size = sum(file.characters for file in group)
        stripes = max(min(workers, size // batch, 2 * workers * size // max(total, 1)), 1)
        tasks += [ReadTask(number, tuple(group), batch, stripe, stripes) for stripe in range(stripes)]
    return tasks


def _documents(
    task: ReadTask, options: CorpusOptions, counts: Counts, language: str | None, known: DocumentSet | None
) -> Iterator[tuple[CorpusFile, Document]]:
    unseen = {options.id_field, *options.keep}
    for file in task.files:
        counts.files, room = counts.files + 1, len(counts.warnings) + _NAMED_IN_A_FILE

        def tell(problem: Problem, room: int = room) -> None:
            counts.skipped_files += problem.harm == Harm.SKIPPED
            counts.files -= problem.harm in (Harm.SKIPPED, Harm.UNOPENED)
            counts.lost += problem.harm in (Harm.LOST, Harm.UNOPENED)
            if problem.harm == Harm.UNOPENED:
                counts.unopened.append(problem.source)
            if len(counts.warnings) < min(room, _NAMED):
                counts.warnings.append(str(problem))

        excerpts = []
        wanted = _EXCERPTS if language else 0
        for document in read_documents(file, options, tell, counts.count_left_out, known):
            if wanted > 0:
                excerpts.append(document.text[:EXCERPT])
                wanted -= len(excerpts[-1])
            if unseen:
                values = zip((options.id_field, *options.keep), (document.doc_id, *document.kept), strict=True)
                unseen -= {name for name, value in values if value is not None}
            yield file, document
        if warning := language_warning(excerpts, language):
            tell(Problem(file.source, None, warning, Harm.NONE))
    counts.fields_seen = sorted({options.id_field, *options.keep} - unseen)


def read_batches(
    task: ReadTask,
    options: CorpusOptions,
    counts: Counts,
    wanted: Callable[[CorpusFile, Document, str], bool] | None = None,
    language: str | None = None,
    known: DocumentSet | None = None,
) -> Iterator[tuple[str, list[Document]]]:
    """The stripe's batches, with names that sort in the order of the files. All are counted into `counts`.

    `wanted` is asked about each document, with the name of the batch that it would be in. A file that starts in
    another language than the one with this code gets a warning. `known` is as for `read_documents`.
    """
    pending: list[Document] = []
    size = 0
    number = 0
    name = task.name
    for file, document in _documents(task, options, counts, language, known):
        is_full = size >= task.batch_characters or len(pending) >= _BATCH_DOCUMENTS
        if is_full and may_start_batch(document):
            if number % task.stripes == task.stripe:
                yield f"{name}-{number:06}", pending
            pending = []
            size = 0
            number += 1
        if wanted is not None and not wanted(file, document, f"{name}-{number:06}"):
            continue
        counts.documents += document.part == 0
        counts.characters += len(document.text)
        pending.append(document)
        size += len(document.text)
    if pending and number % task.stripes == task.stripe:
        yield f"{name}-{number:06}", pending
