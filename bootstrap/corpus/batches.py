"""Deal files into tasks, and their documents into batches. Neither depends on the number of workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bootstrap.corpus.documents import Document
from bootstrap.corpus.paths import CorpusFile
from bootstrap.corpus.readers import Loss, read_documents
from bootstrap.settings import CorpusOptions

# A large batch spreads the cost of each word's model over more occurrences, and takes more memory.
# A small corpus gets small batches, so that there are enough for several workers.
MIN_BATCH_CHARACTERS, _MAX_BATCH_CHARACTERS, _FEWEST_BATCHES = 2_000_000, 17_000_000, 8
_BATCH_DOCUMENTS = 200_000
_LOSSES_NAMED = 20  # in a task; the rest are only counted


@dataclass(frozen=True)
class Task:
    number: int
    files: tuple[CorpusFile, ...]
    batch_characters: int


@dataclass
class Intake:
    """What was read, and what could not be."""

    documents: int = 0
    characters: int = 0
    lost: int = 0  # places: files, lines or the ends of files
    losses: list[str] = field(default_factory=list)
    fields_seen: list[str] = field(default_factory=list)  # of the id field and the kept ones

    def lose(self, loss: Loss) -> None:
        self.lost += 1
        if len(self.losses) < _LOSSES_NAMED:
            self.losses.append(str(loss))

    def __add__(self, other: "Intake") -> "Intake":
        return Intake(
            self.documents + other.documents,
            self.characters + other.characters,
            self.lost + other.lost,
            self.losses + other.losses,
            sorted({*self.fields_seen, *other.fields_seen}),
        )


def plan_tasks(corpus: Sequence[CorpusFile]) -> list[Task]:
    """Small files share a task, so that their text is worked on in large arrays."""
    even_share = sum(file.characters for file in corpus) // _FEWEST_BATCHES
    batch = min(max(even_share, MIN_BATCH_CHARACTERS), _MAX_BATCH_CHARACTERS)
    groups: list[list[CorpusFile]] = []
    size = 0
    for file in corpus:
        if not groups or size + file.characters > batch:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.characters
    return [Task(number, tuple(group), batch) for number, group in enumerate(groups)]


def read_batches(task: Task, options: CorpusOptions, intake: Intake) -> Iterator[tuple[str, list[Document]]]:
    """Batches, with names that sort in the order of the corpus. They are counted into `intake` as they are read."""
    pending: list[Document] = []
    size, number, unseen = 0, 0, {options.id_field, *options.keep}
    for file in task.files:
        for document in read_documents(file, options, intake.lose):
            if not document.text or document.text.isspace():
                continue
            intake.documents += document.offset == 0
            intake.characters += len(document.text)
            if unseen:
                values = zip((options.id_field, *options.keep), (document.doc_id, *document.kept), strict=True)
                unseen -= {name for name, value in values if value is not None}
            pending.append(document)
            size += len(document.text)
            if size >= task.batch_characters or len(pending) >= _BATCH_DOCUMENTS:
                yield f"{task.number:06}-{number:06}", pending
                pending, size, number = [], 0, number + 1
    intake.fields_seen = sorted({options.id_field, *options.keep} - unseen)
    if pending:
        yield f"{task.number:06}-{number:06}", pending
