"""Keep the windows of a long document in one batch, so that a classifier of whole texts can join them again."""

from collections.abc import Iterator

from .documents import Document, windows
from .records import named_format

# A classifier reads so many characters of a text. Each token gets a vector, so this bounds its memory.
CLASSIFIED_CHARACTERS = 1_000_000


def holds_records(source: str) -> bool:
    """Whether the documents of this source are records. Those of a user's own pipeline, which have none, are."""
    return not source or named_format(source) is not None


def may_start_batch(window: Document) -> bool:
    """Whether a batch may end before this window.

    A record is bounded, and stays whole. Running text is not, and is cut once a classifier has all that it reads.
    """
    if window.part == 0:
        return True
    return window.offset >= CLASSIFIED_CHARACTERS and not holds_records(window.source)


def window_groups(document: Document) -> Iterator[list[Document]]:
    """Cut a document into windows, in groups that must each stay in one batch."""
    group: list[Document] = []
    for window in windows(document):
        if group and may_start_batch(window):
            yield group
            group = []
        group.append(window)
    yield group
