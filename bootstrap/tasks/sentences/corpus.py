"""Read a corpus in this process, for the commands that hold it in memory."""

from collections.abc import Iterator, Sequence

from ...core.errors import InputError
from ...core.settings import CorpusOptions
from ...corpus.batches import Counts, plan_tasks, read_batches
from ...corpus.documents import Document
from ...corpus.paths import list_corpus, require_files
from ...text.prepared import Prepared, prepare

_SAMPLE_CHARACTERS = 200_000_000  # more than a network reads in an hour on a CPU


def require_text(counts: Counts, patterns: Sequence[str]) -> None:
    if not counts.documents:
        raise InputError(
            f"nothing in the corpus could be read ({counts.warnings[0]})"
            if counts.warnings
            else f"{', '.join(patterns)}: there is no text; give a folder or files that hold some"
        )


def read_sample(patterns: Sequence[str], options: CorpusOptions) -> tuple[Prepared, Counts]:
    """The corpus; of a large one, documents that are chosen by their hash."""
    listing = list_corpus(patterns)
    require_files(listing, patterns)
    counts = Counts.of_listing(listing).raise_if_strict(options.strict)
    share = _SAMPLE_CHARACTERS / max(sum(file.characters for file in listing.files), 1)

    def documents() -> Iterator[Document]:
        for task in plan_tasks(listing.files):
            for _, batch in read_batches(task, options, counts):
                yield from (each for each in batch if each.key < share * 2**64)

    text = prepare(list(documents()))
    require_text(counts, patterns)
    return text, counts
