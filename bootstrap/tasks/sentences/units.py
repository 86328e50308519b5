"""Read a corpus as the texts that get labelled or indexed: whole documents, or their sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, Mask
from ...core.errors import InputError
from ...core.hashing import hash_pair, hash_rows
from ...core.settings import CorpusOptions
from ...corpus.batches import Counts, plan_tasks, read_batches
from ...corpus.documents import CLASSIFIED_CHARACTERS, WINDOW, Document, holds_records
from ...corpus.paths import list_corpus, require_files
from ...inventory.verdicts import QuoteLocation
from ...text.prepared import Documents, Prepared, prepare
from .features import token_keys

_SHORTEST_CUT = WINDOW // 2  # the least characters in any window but a document's last

UNITS = ("auto", "sentence", "document")

_SAMPLE_CHARACTERS = 200_000_000  # more than a network reads in an hour on a CPU


def _text_of(windows: Documents, window: int) -> str:
    """Return a window's text, without the line feed that `Documents` adds."""
    return windows.text[window].as_py()[:-1]


def _is_continued(windows: Documents, window: int, by_line: bool) -> bool:
    """Tell whether the next window belongs to the same document as this one, which is long enough to have been cut."""
    following = window + 1
    if windows.source[window] != windows.source[following] or windows.doc_id[window] != windows.doc_id[following]:
        return False
    text = _text_of(windows, window)
    if by_line and text.endswith(("\n", "\r")):
        return False
    # A short gap is the blank line between two paragraphs. A long one is a window that the reader left out.
    gap = int(windows.offset[following] - windows.offset[window]) - len(text)
    return gap == 0 or gap >= _SHORTEST_CUT


@dataclass(frozen=True)
class JoinedWindows:
    """The documents of a batch, put together again from the consecutive windows that the reader cut them into."""

    windows: Documents
    offsets: Ints  # (documents + 1,) among the windows

    @staticmethod
    def singly(windows: Documents) -> "JoinedWindows":
        """Treat each window as a whole document."""
        return JoinedWindows(windows, np.arange(len(windows) + 1))

    @staticmethod
    def of(windows: Documents, joinable: Mask, by_line: bool) -> "JoinedWindows":
        """Join the consecutive windows of each document. Only those in the mask `joinable` can be continued."""
        is_long = pc.utf8_length(windows.text).to_numpy() > _SHORTEST_CUT
        is_edge = np.ones(len(windows) + 1, bool)
        for window in np.flatnonzero((joinable & is_long)[:-1]).tolist():
            is_edge[window + 1] = not _is_continued(windows, window, by_line)
        return JoinedWindows(windows, np.flatnonzero(is_edge))

    @property
    def first(self) -> Ints:
        """The index of each document's first window."""
        return self.offsets[:-1]

    @property
    def is_remainder(self) -> Mask:
        """Which documents start past the length that a classifier reads, so that an earlier batch had their start."""
        return self.windows.offset[self.first] >= CLASSIFIED_CHARACTERS

    def texts(self) -> pa.Array:
        """Return the whole text of each document."""
        texts = self.windows.text.take(self.first)
        is_cut = np.diff(self.offsets) > 1
        whole = []
        for document in np.flatnonzero(is_cut).tolist():
            window_range = range(self.offsets[document], self.offsets[document + 1])
            whole.append("".join(_text_of(self.windows, window) for window in window_range))
        return pc.replace_with_mask(texts, pa.array(is_cut), pa.array(whole, texts.type))


def document_dedup_keys(text: Prepared) -> Ints:
    """Return a deduplication key for each document: a hash of its tokens that ignores case and spacing."""
    return hash_rows(token_keys(text), text.document_offsets)


@dataclass(frozen=True)
class Units:
    """Cuts documents into the texts to label or index. With "auto", records and lines stay whole and prose is split."""

    unit: str
    options: CorpusOptions
    joins_windows: bool = False  # a long document gets one label, whereas a search scores each of its windows

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f"--unit {self.unit}: must be one of {', '.join(UNITS)}")

    def _whole(self, text: Prepared) -> Mask:
        if self.unit != "auto" or self.options.documents == "line":
            return np.full(len(text.documents), self.unit != "sentence")
        sources = text.documents.source.dictionary_encode()
        records = np.array([holds_records(source) for source in sources.dictionary.to_pylist()], bool)
        return records[sources.indices.to_numpy()]

    def __call__(self, text: Prepared) -> pa.Table:
        """Return a row for each text that has a word.

        The columns are `id`, `repeat` (the deduplication key), `text`, `source`, `doc_id`, `doc_start` and `kept`.
        """
        return self.with_documents(text)[0]

    def with_documents(self, text: Prepared) -> tuple[pa.Table, Ints]:
        """Return the table of texts, and for each row the index in `text.documents` of its first window."""
        windows = text.documents
        is_whole = self._whole(text)
        is_word = (text.spelling.letter | text.spelling.digit)[text.tokens.type]

        joined = JoinedWindows.singly(windows)
        if self.joins_windows:
            joined = JoinedWindows.of(windows, is_whole, by_line=self.options.documents == "line")
        token_offsets = text.document_offsets[joined.offsets]
        words_before = np.concatenate([[0], np.cumsum(is_word)])
        is_text = is_whole[joined.first] & (np.diff(words_before[token_offsets]) > 0)
        if self.joins_windows and self.options.documents in ("auto", "file"):
            is_text &= ~joined.is_remainder
        documents = np.flatnonzero(is_text)

        sentence_starts = text.sentence_offsets[:-1]
        has_words = np.diff(words_before[text.sentence_offsets]) > 0
        sentences = np.flatnonzero(has_words & ~is_whole[text.document[sentence_starts]])

        token = np.concatenate([token_offsets[documents], sentence_starts[sentences]])
        order = np.argsort(token)
        token = token[order]
        window = text.document[token]
        texts = [pc.utf8_trim_whitespace(joined.texts().take(documents)), text.sentence_texts(sentences)]
        dedup_keys = [hash_rows(token_keys(text), token_offsets)[documents], text.sentence_keys[sentences]]
        start = text.code_points(text.tokens.start[token]) - text.code_points(text.document_bytes)[window]
        table = pa.table(
            {
                "id": hash_pair(windows.key[window], token - text.document_offsets[window]),
                "repeat": np.concatenate(dedup_keys)[order],
                "text": pa.concat_arrays(texts).take(order),
                "source": windows.source.take(window),
                "doc_id": windows.doc_id.take(window),
                "doc_start": windows.offset[window] + start,
                "kept": windows.kept.take(window),
            }
        )
        return table, window


@dataclass(frozen=True)
class TextLocator:
    """Finds where given whole texts, such as the user's seeds, occur in a corpus, by their deduplication keys."""

    keys: Ints  # (quotes,)
    units: Units

    def find(self, text: Prepared) -> dict[int, QuoteLocation]:
        """Map the index of each sought text that occurs in the corpus text `text` to its first location there."""
        texts = self.units(text)
        rows = pc.index_in(pa.array(self.keys), texts["repeat"].combine_chunks())
        locations = {}
        for quote, row in enumerate(texts.take(rows).to_pylist()):
            if row["id"] is not None:
                in_corpus = f"{row['id']:016x}", row["source"], row["doc_id"], row["doc_start"]
                locations[quote] = QuoteLocation(*in_corpus, row["text"], 0, len(row["text"]))
        return locations


def require_text(counts: Counts, patterns: Sequence[str]) -> None:
    """Raise `InputError` if reading the corpus gave no document."""
    if not counts.documents:
        raise InputError(
            f"nothing in the corpus could be read ({counts.warnings[0]})"
            if counts.warnings
            else f"{', '.join(patterns)}: there is no text; give a folder or files that hold some"
        )


def read_sample(patterns: Sequence[str], options: CorpusOptions) -> tuple[Prepared, Counts]:
    """Read a corpus into this process's memory. Of a large one, keep a sample of documents chosen by hash."""
    listing = list_corpus(patterns)
    require_files(listing, patterns)
    counts = Counts.of_listing(listing).raise_if_strict(options.strict)
    share = _SAMPLE_CHARACTERS / max(sum(file.characters for file in listing.files), 1)

    def documents() -> Iterator[Document]:
        for task in plan_tasks(listing.files):
            for _, batch in read_batches(task, options, counts):
                yield from (document for document in batch if document.key < share * 2**64)

    text = prepare(list(documents()))
    require_text(counts, patterns)
    return text, counts
