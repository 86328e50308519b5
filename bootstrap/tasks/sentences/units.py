"""The texts of a corpus that get a label or a place in an index: whole documents, or their sentences."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.errors import InputError
from ...core.hashing import hash_pair, hash_rows
from ...core.settings import CorpusOptions
from ...corpus.documents import holds_records
from ...text.prepared import Prepared
from .joining import Joined
from .representations import token_keys

UNITS = ("auto", "sentence", "document")


def repeat_keys(text: Prepared) -> np.ndarray:
    """A hash of each document that ignores case and spacing."""
    return hash_rows(token_keys(text), text.document_offsets)


@dataclass(frozen=True)
class Units:
    """Cuts documents into texts. With "auto", a record or a line is one, and running text is cut into sentences."""

    unit: str
    options: CorpusOptions
    joins_windows: bool = False  # a long document gets one label, whereas a search scores each of its windows

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f"--unit {self.unit}: must be one of {', '.join(UNITS)}")

    def _whole(self, text: Prepared) -> np.ndarray:
        if self.unit != "auto" or self.options.documents == "line":
            return np.full(len(text.documents), self.unit != "sentence")
        sources = text.documents.source.dictionary_encode()
        records = np.array([holds_records(source) for source in sources.dictionary.to_pylist()], bool)
        return records[sources.indices.to_numpy()]

    def __call__(self, text: Prepared) -> pa.Table:
        """`id`, `repeat`, `text`, `source`, `doc_id`, `doc_start` and `kept`, for each text that has a word."""
        return self.with_documents(text)[0]

    def with_documents(self, text: Prepared) -> tuple[pa.Table, np.ndarray]:
        """That table, and for each row the first window of its text among `text.documents`."""
        windows = text.documents
        is_whole = self._whole(text)
        is_word = (text.spelling.letter | text.spelling.digit)[text.tokens.type]

        joined = Joined.singly(windows)
        if self.joins_windows:
            joined = Joined.of(windows, is_whole, by_line=self.options.documents == "line")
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
        repeats = [hash_rows(token_keys(text), token_offsets)[documents], text.sentence_keys[sentences]]
        start = text.code_points(text.tokens.start[token]) - text.code_points(text.document_bytes)[window]
        table = pa.table(
            {
                "id": hash_pair(windows.key[window], token - text.document_offsets[window]),
                "repeat": np.concatenate(repeats)[order],
                "text": pa.concat_arrays(texts).take(order),
                "source": windows.source.take(window),
                "doc_id": windows.doc_id.take(window),
                "doc_start": windows.offset[window] + start,
                "kept": windows.kept.take(window),
            }
        )
        return table, window
